"""``x[key]`` and ``x[key] = value``, by NumPy's rules.

Integers, slices, ``...`` and ``None`` give views. Arrays and sequences of integers or booleans
give copies. One mask over the leading axes gives a selection, and any other reads its count back.
"""

from __future__ import annotations

import operator
from math import prod
from typing import Any, NamedTuple

import numpy as np

from glarray import _dtypes as dtypes
from glarray._algorithms import search, selection
from glarray._algorithms.selection import Selection
from glarray._api.array import Array
from glarray._api.conventions.conversion import SCALAR_TYPES, cast, convert, scalar_tensor
from glarray._api.conventions.masks import is_selection
from glarray._api.conventions.scalars import base_of_views, is_scalar, wrap, wrap_mutable
from glarray._api.conventions.traced import TracedFloat
from glarray._flags import flags
from glarray._graph.access import Shape
from glarray._graph.layout import BASIC_TYPES, NotBasicError, broadcast_shapes
from glarray._recording.creation import arange, place_dtype
from glarray._recording.indexing import (
    Coordinate,
    assumed_within,
    bounds,
    gather,
    is_unreadable,
    scatter,
)
from glarray._recording.lenses import is_window, shifted
from glarray._recording.tensor import (
    Tensor,
    assign,
    element,
    exclusive,
    full,
    require_writable,
    where,
)
from glarray._recording.transfer import item
from glarray._runtime.device import Device

_new = object.__new__
_WHOLE = slice(None)


class Chosen(NamedTuple):
    """The elements that a key with arrays chooses: those of ``view`` at ``coordinates``."""

    view: Tensor
    coordinates: list[Coordinate]
    shape: Shape
    unique: bool


def index_tensor(name: str, given: Any, device: Device) -> Tensor:
    """An array or a sequence of indices as a tensor. An empty sequence counts as integers."""
    index = convert(name, given, None, None if isinstance(given, Array) else device)
    return (
        index.astype(dtypes.int32) if isinstance(given, list | tuple) and not index.size else index
    )


def checked(name: str, index: Tensor, axis: int, size: int) -> Tensor:
    """The indices to use. Raises unless every one lies on an axis of this size."""
    if size and index.size and is_unreadable(index):
        return assumed_within(index, -size, size - 1)
    for extreme in bounds(index, (-size, size - 1)) if index.size else ():
        if not -size <= extreme < size:
            raise IndexError(
                f"{name}: index {extreme} is out of bounds for axis {axis} with size {size}"
            )
    return index


def _item(given: Any, device: Device) -> Any:
    if type(given) in BASIC_TYPES:
        return given
    if isinstance(given, Array | np.ndarray | list | tuple | range | bool | np.bool_):
        index = index_tensor("indexing", given, device)
        if index.dtype not in dtypes.FLOATING:
            return index
        raise IndexError(
            f"indexing: an index array must hold integers or booleans, got {index.dtype}"
        )
    try:
        return operator.index(given)
    except TypeError:
        raise IndexError(
            "indexing: an index is an integer, a slice, ..., None, or an array of integers or"
            f" booleans, got {given!r}"
        ) from None


def parse(x: Tensor, key: Any) -> tuple[tuple[Any, ...], bool]:
    """The items of a key, and whether they select a view."""
    items = key if isinstance(key, tuple) else (key,)
    if BASIC_TYPES.issuperset(map(type, items)):
        return items, True
    items = tuple([_item(given, x.device) for given in items])
    return items, Tensor not in map(type, items)


def _is_mask(given: Any) -> bool:
    return type(given) is Tensor and given.dtype is dtypes.bool


def _axes_used(given: Any) -> int:
    if given is None or given is ...:
        return 0
    return int(given.ndim) if _is_mask(given) else 1


def _locate(x: Tensor, items: tuple[Any, ...]) -> tuple[Tensor, list[tuple[int, Tensor]], int]:
    """Apply the basic items, leaving whole the axes that arrays index.

    Returns that view, each array with its first axis there, and the axis of the result where the
    arrays' own axes go: in their place if they and the integers stand together, or else first.
    """
    spare = x.ndim - sum(map(_axes_used, items))
    if spare < 0:
        raise IndexError(f"too many indices for an array of shape {x.shape}")
    basic: list[Any] = []
    arrays, advanced, axis = [], [], 0
    for position, given in enumerate(items):
        if type(given) is Tensor or type(given) is int:
            advanced.append((position, axis))
        if type(given) is Tensor:
            arrays.append((axis, given))
            added: list[Any] = [_WHOLE] * _axes_used(given) or [None]
            basic += added
            axis += len(added)
        else:
            basic.append(given)
            axis += spare if given is ... else type(given) is not int
    view = x[tuple(basic)]
    for axis, given in arrays:
        if _is_mask(given):
            covered = view.shape[axis : axis + given.ndim]
            if any(size not in (0, own) for size, own in zip(given.shape, covered, strict=True)):
                raise IndexError(
                    f"indexing: a mask of shape {given.shape} does not fit axes of shape {covered}"
                )
    together = advanced[-1][0] - advanced[0][0] == len(advanced) - 1
    return view, arrays, advanced[0][1] if together else 0


def _mask_indices(mask: Tensor) -> tuple[Tensor, ...]:
    return (
        search.nonzero(mask)
        if mask.ndim
        else (arange(1 if item(mask) else 0, dtypes.int32, mask.device),)
    )


def select(x: Tensor, items: tuple[Any, ...]) -> Chosen:
    """What a key with at least one array chooses. Checks bounds."""
    view, arrays, place = _locate(x, items)
    indices: dict[int, Tensor] = {}
    for axis, given in arrays:
        indices.update(
            enumerate(_mask_indices(given), axis) if _is_mask(given) else [(axis, given)]
        )
    try:
        common = broadcast_shapes("indexing", *[index.shape for index in indices.values()])
    except ValueError as error:
        raise IndexError(str(error)) from None
    for axis, given in arrays if prod(common) else ():
        if not _is_mask(given):
            indices[axis] = checked("indexing", given, axis, view.shape[axis])
    others = [axis for axis in range(view.ndim) if axis not in indices]
    sizes = [view.shape[axis] for axis in others]
    trailing = (..., *(None,) * (len(others) - place))
    coordinates: dict[int, Coordinate] = {axis: index[trailing] for axis, index in indices.items()}
    for k, axis in enumerate(others):
        coordinates[axis] = k if k < place else k + len(common)
    unique = prod(common) == 1 or (len(arrays) == 1 and _is_mask(arrays[0][1]))
    shape = (*sizes[:place], *common, *sizes[place:])
    return Chosen(view, [coordinates[axis] for axis in range(view.ndim)], shape, unique)


def _selects_view(x: Tensor, key: Any, items: tuple[Any, ...]) -> bool:
    """Whether a key's arrays all stand for NumPy's integer scalars, and it leaves a view."""
    given = key if isinstance(key, tuple) else (key,)
    for original, parsed in zip(given, items, strict=True):
        if type(parsed) is Tensor and (
            parsed.ndim
            or _is_mask(parsed)
            or type(original) is not Array
            or not is_scalar(original)
        ):
            return False
    return len(items) < x.ndim or not {int, Tensor}.issuperset(map(type, items))


def _traced_view(x: Tensor, items: tuple[Any, ...]) -> Tensor | None:
    """The view that integer scalars select in a trace, if a lens can show it."""
    view, arrays, _ = _locate(x, items)
    if not view.size:
        return None
    dtype, key = place_dtype(x.cell.node.layout.size), [_WHOLE] * view.ndim
    distance = full((), 0, dtype, x.device)
    for axis, given in arrays:
        key[axis], size = 0, view.shape[axis]  # type: ignore[call-overload]
        index = checked("indexing", given, axis, size).astype(dtype)
        distance = distance + where(index < 0, index + size, index) * view.layout.strides[axis]
    return shifted(view[tuple(key)], distance)


def _sole_mask(x: Tensor, items: tuple[Any, ...]) -> tuple[Tensor, int, Tensor] | None:
    """For a key whose only array is a mask: the other items' view, its axis there, and itself."""
    arrays = [given for given in items if type(given) is Tensor]
    if len(arrays) > 1 or not (_is_mask(arrays[0]) and arrays[0].size):
        return None
    if len(items) == 1 and arrays[0].ndim and arrays[0].shape == x.shape[: arrays[0].ndim]:
        return x, 0, arrays[0]
    view, ((axis, mask),), _ = _locate(x, items)
    return view, axis, mask


def read(array: Array, key: Any) -> Array:
    """``array[key]``. One element chosen by integers alone is a copy, as NumPy's scalars are."""
    x = base_of_views(array)
    result = _read(x, key)
    is_view = type(result) is Tensor and (result.cell is x.cell or is_window(result.cell))
    return wrap_mutable(result) if is_view else wrap(result)  # type: ignore[arg-type]


def _read(x: Tensor, key: Any) -> Tensor | Selection:
    is_index = type(key) is Array and key._value.layout.dtype in dtypes.INTEGER
    if is_index and x.layout.shape and (key._tensor.layout.shape or x.ndim == 1):
        return search.take(x, checked("indexing", key._tensor, 0, x.layout.shape[0]), 0)
    items, is_basic = parse(x, key)
    if not is_basic:
        if not flags.CHECK_NUMERICS and (masked := _sole_mask(x, items)):
            view, axis, mask = masked
            if not axis and selection.can_wait(view, mask):
                return selection.select(view, mask)
        if not _selects_view(x, key, items):
            return gather(*select(x, items)[:3])
        is_traced = any(type(given) is Tensor and is_unreadable(given) for given in items)
        if is_traced and (moving := _traced_view(x, items)) is not None:
            return moving
        items = tuple([item(given) if type(given) is Tensor else given for given in items])
    layout, offset = x.layout.indexed(items)
    if layout.shape or ... in items:
        return Tensor(x.cell, layout, x.offset + offset)
    return element(x.cell.node, layout, x.offset + offset)


def assigned(name: str, x: Tensor, value: Any, shape: Shape) -> Tensor:
    """``value`` in the dtype of ``x``, checked to broadcast to ``shape``."""
    if type(value) in SCALAR_TYPES:
        return scalar_tensor(name, (), value, x.dtype, x.device)
    source = convert(name, value, x.dtype, None if isinstance(value, Array) else x.device)
    if source.shape == shape:
        return source
    extra = max(source.ndim - len(shape), 0)
    sizes = zip(source.shape[::-1], (*shape[::-1], *(1,) * extra), strict=False)
    if any(size not in (1, wanted) for size, wanted in sizes):
        raise ValueError(f"{name}: cannot broadcast shape {source.shape} to {shape}")
    return source[(0,) * extra]


def storable(name: str, x: Tensor, value: Any) -> Any:
    """``value``, unless it is a NumPy scalar that NumPy would not store in a view of ``x``."""
    if not (x.dtype in dtypes.INTEGER and isinstance(value, np.integer | np.floating)):
        return value
    holder = np.empty(1, x.dtype.dtype)
    try:
        holder[0] = value
    except (OverflowError, ValueError) as error:
        raise type(error)(f"{name}: cannot store {value!r} as {x.dtype}") from None
    return holder.item()


def _same_selection(view: Tensor, mask: Tensor, value: Any) -> Tensor | None:
    """The values of a selection under ``mask``, if they can be written to ``view[mask]``."""
    chosen = value._value if type(value) is Array else None
    if type(chosen) is not Selection or not chosen.is_waiting or chosen.values.ndim != view.ndim:
        return None
    fits = all(size in (1, own) for size, own in zip(chosen.layout.shape, view.shape, strict=True))
    return chosen.values if fits and selection.are_same(chosen.mask, mask) else None


def _write_under_mask(x: Tensor, items: tuple[Any, ...], value: Any) -> bool:
    """Write under one mask without reading its count back, if the value allows that."""
    if (masked := _sole_mask(x, items)) is None:
        return False
    view, axis, mask = masked
    trailing = view.shape[axis + mask.ndim :]
    shape = value._value.layout.shape if type(value) is Array else getattr(value, "shape", None)
    selected = is_selection(value)
    source = None
    if type(value) in SCALAR_TYPES or shape == ():
        source = assigned("assignment", x, value, ())
    elif not (axis or selected) and shape and shape == trailing[-len(shape) :]:
        source = assigned("assignment", x, value, trailing)
    with exclusive(view):
        if selected and not axis and (values := _same_selection(view, mask, value)) is not None:
            source = cast("assignment", values, x.dtype)
        if source is not None:
            assign(view, where(mask[(..., *(None,) * len(trailing))], source, view))
    return source is not None


def write(x: Tensor, key: Any, value: Any) -> None:
    """``x[key] = value``. Where an index repeats, the last value wins."""
    try:
        layout, offset = x.layout.indexed(key if type(key) is tuple else (key,))
    except NotBasicError:
        value = wrap(value.tensor(x.dtype)) if type(value) is TracedFloat else value
        items, is_basic = parse(x, key)
        if not is_basic:
            _write_chosen(x, items, value)
            return
        layout, offset = x.layout.indexed(items)
    view = _new(Tensor)  # loops write all the time, so the constructor is written out
    view.cell, view.layout, view.offset = x.cell, layout, x.offset + offset
    if type(value) is Array:
        source = value._value
        own = source.layout
        if type(source) is not Tensor or own.shape != layout.shape or own.dtype is not layout.dtype:
            source = assigned("assignment", x, value, layout.shape)
        assign(view, source)
    elif type(value) in SCALAR_TYPES:
        assign(view, value)
    elif type(value) is layout.dtype.type:  # a NumPy scalar then needs no upload
        assign(view, value.item())
    elif type(value) is TracedFloat:
        assign(view, value.tensor(layout.dtype))
    else:
        assign(view, assigned("assignment", x, storable("assignment", x, value), layout.shape))


def _write_chosen(x: Tensor, items: tuple[Any, ...], value: Any) -> None:
    require_writable(x)
    if not _write_under_mask(x, items, value):
        view, coordinates, shape, unique = select(x, items)
        scatter(view, coordinates, shape, assigned("assignment", x, value, shape), unique=unique)
