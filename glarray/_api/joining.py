"""Joining, splitting and repeating arrays."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

from glarray import _dtypes as dtypes
from glarray._algorithms import search
from glarray._api.array import Array
from glarray._api.conventions.arguments import (
    DTypeLike,
    axis_of,
    dtype_of,
    integer_of,
    integers_of,
    require_dtype,
    shape_of,
    tensor_of,
    tensors_of,
    viewed,
)
from glarray._api.conventions.conversion import SCALAR_TYPES, cast
from glarray._api.conventions.keywords import Out, call_into, require_cast
from glarray._api.conventions.scalars import wrap, wrap_mutable
from glarray._api.manipulation import with_axes
from glarray._api.marker import composite
from glarray._recording.indexing import bounds
from glarray._recording.joining import join
from glarray._recording.reductions import reduce
from glarray._recording.signatures import common_dtype, device_of
from glarray._recording.tensor import Tensor
from glarray._recording.transfer import item

__all__ = [
    "append",
    "array_split",
    "column_stack",
    "concat",
    "dstack",
    "hstack",
    "repeat",
    "split",
    "stack",
    "tile",
    "unstack",
    "vstack",
]

_MOST_ELEMENTS = 1 << 62


def _cast_all(
    name: str, parts: list[Tensor], dtype: DTypeLike | None, casting: Any
) -> list[Tensor]:
    if dtype is None and casting == "same_kind":
        return parts
    layouts = [x.layout for x in parts]
    wanted = (
        common_dtype(device_of(name, layouts), layouts) if dtype is None else dtype_of(name, dtype)
    )
    for x in parts:
        require_cast(name, x.dtype, wanted, casting)
    return [cast(name, x, wanted) for x in parts]


def joined(name: str, parts: Sequence[Tensor], axis: int) -> Tensor:
    """The parts, promoted and joined along ``axis``, which is not negative."""
    layouts = [x.layout for x in parts]
    if len({(len(x.shape), x.shape[:axis], x.shape[axis + 1 :]) for x in layouts}) > 1:
        shapes = ", ".join(map(str, dict.fromkeys(x.shape for x in parts)))
        raise ValueError(f"{name}: shapes may differ only on axis {axis}, got {shapes}")
    return join(parts, axis, common_dtype(device_of(name, layouts), layouts))


def parts_of(name: str, arrays: Iterable[Array]) -> list[Tensor]:
    """The tensors of a sequence of at least one array."""
    if not isinstance(arrays, Iterable):
        raise TypeError(f"{name}: arrays must be a sequence, got {arrays!r}")
    parts = tensors_of(name, arrays)
    if not parts:
        raise ValueError(f"{name}: at least one array is needed")
    return parts


@composite
def concat(
    arrays: Sequence[Array],
    /,
    axis: int | None = 0,
    out: Out = None,
    *,
    dtype: DTypeLike | None = None,
    casting: str = "same_kind",
) -> Array:
    """Join arrays along an existing axis. With ``axis=None`` they are flattened first.

    >>> print(concat([[1, 2], [3]]))
    [1 2 3]
    """
    if out is not None:
        return call_into("concat", out, partial(concat, dtype=dtype, casting=casting), arrays, axis)
    parts = _cast_all("concat", parts_of("concat", arrays), dtype, casting)
    if axis is None:
        parts, axis = [x.reshape((x.size,)) for x in parts], 0
    return wrap_mutable(joined("concat", parts, axis_of("concat", axis, parts[0].ndim)))


@composite
def stack(
    arrays: Sequence[Array],
    /,
    axis: int = 0,
    out: Out = None,
    *,
    dtype: DTypeLike | None = None,
    casting: str = "same_kind",
) -> Array:
    """Join arrays of one shape along a new axis.

    >>> stack([[1, 2], [3, 4]], 1).tolist()
    [[1, 3], [2, 4]]
    """
    if out is not None:
        return call_into("stack", out, partial(stack, dtype=dtype, casting=casting), arrays, axis)
    parts = _cast_all("stack", parts_of("stack", arrays), dtype, casting)
    shapes = dict.fromkeys(x.shape for x in parts)
    if len(shapes) > 1:
        raise ValueError(f"stack: the arrays need one shape, got {', '.join(map(str, shapes))}")
    axis = axis_of("stack", axis, parts[0].ndim + 1)
    return wrap_mutable(joined("stack", [x[(*(slice(None),) * axis, None)] for x in parts], axis))


@composite
def unstack(x: Array, /, *, axis: int = 0) -> tuple[Array, ...]:
    """What each index along ``axis`` selects.

    >>> print(unstack(eye(2))[1])
    [0. 1.]
    """
    source = viewed("unstack", x)
    return tuple(wrap_mutable(source.move_axis(axis_of("unstack", axis, source.ndim), 0)))


@composite
def vstack(
    tup: Sequence[Array], *, dtype: DTypeLike | None = None, casting: str = "same_kind"
) -> Array:
    """Join arrays along the first axis. Vectors are rows.

    >>> vstack([[1, 2], [3, 4]]).tolist()
    [[1, 2], [3, 4]]
    """
    parts = _cast_all("vstack", parts_of("vstack", tup), dtype, casting)
    return wrap_mutable(joined("vstack", [with_axes(x, 2) for x in parts], 0))


@composite
def hstack(
    tup: Sequence[Array], *, dtype: DTypeLike | None = None, casting: str = "same_kind"
) -> Array:
    """Join arrays along the second axis, or vectors end to end.

    >>> print(hstack([[1, 2], 3]))
    [1 2 3]
    """
    parts = [with_axes(x, 1) for x in _cast_all("hstack", parts_of("hstack", tup), dtype, casting)]
    return wrap_mutable(joined("hstack", parts, int(parts[0].ndim > 1)))


@composite
def dstack(tup: Sequence[Array]) -> Array:
    """Join arrays along the third axis.

    >>> dstack([[1, 2], [3, 4]]).shape
    (1, 2, 2)
    """
    return wrap_mutable(joined("dstack", [with_axes(x, 3) for x in parts_of("dstack", tup)], 2))


@composite
def column_stack(tup: Sequence[Array]) -> Array:
    """Join arrays along the second axis. Vectors are columns.

    >>> column_stack([[1, 2], [3, 4]]).tolist()
    [[1, 3], [2, 4]]
    """
    parts = [x if x.ndim > 1 else x.reshape((x.size, 1)) for x in parts_of("column_stack", tup)]
    return wrap_mutable(joined("column_stack", parts, 1))


@composite
def append(arr: Array, values: Any, axis: int | None = None) -> Array:
    """A new array with ``values`` after ``arr``: along ``axis``, or with both flattened.

    >>> print(append([1, 2], 3))
    [1 2 3]
    """
    parts = tensors_of("append", (arr, values))
    if axis is None:
        parts, axis = [x.reshape((x.size,)) for x in parts], 0
    return wrap_mutable(joined("append", parts, axis_of("append", axis, parts[0].ndim)))


def _split(name: str, ary: Array, cuts: Any, axis: int, *, evenly: bool) -> list[Array]:
    x = viewed(name, ary)
    axis = axis_of(name, axis, x.ndim)
    length = x.shape[axis]
    if isinstance(cuts, Sequence) or getattr(cuts, "ndim", 0) > 0:
        edges = [0, *integers_of(name, "indices_or_sections", cuts), length]
    else:
        count = integer_of(name, "indices_or_sections", cuts)
        if count < 1 or (evenly and length % count):
            raise ValueError(f"{name}: cannot divide an axis of size {length} into {count} parts")
        edges = [0, *accumulate(length // count + (k < length % count) for k in range(count))]
    return [wrap_mutable(x.along(axis, slice(*ends))) for ends in pairwise(edges)]


@composite
def split(ary: Array, indices_or_sections: int | Sequence[int], axis: int = 0) -> list[Array]:
    """Views of so many equal parts along ``axis``, or of the parts between these indices.

    >>> print(split(arange(4), [1])[1])
    [1 2 3]
    """
    return _split("split", ary, indices_or_sections, axis, evenly=True)


@composite
def array_split(ary: Array, indices_or_sections: int | Sequence[int], axis: int = 0) -> list[Array]:
    """Like ``split``, but the first parts may be one longer than the rest.

    >>> print(array_split(arange(5), 2)[0])
    [0 1 2]
    """
    return _split("array_split", ary, indices_or_sections, axis, evenly=False)


@composite
def tile(x: Array, repetitions: int | Sequence[int], /) -> Array:
    """``x`` repeated so many times along each axis.

    >>> print(tile([1, 2], 2))
    [1 2 1 2]
    """
    source, counts = viewed("tile", x), shape_of("tile", repetitions)
    counts = (1,) * (source.ndim - len(counts)) + counts
    source = source[(None,) * (len(counts) - source.ndim)]
    shape = tuple([count * size for count, size in zip(counts, source.shape, strict=True)])
    walk: list[tuple[int, int]] = []
    for count, size, stride in zip(counts, source.shape, source.layout.strides, strict=True):
        walk += [step for step in ((count, 0), (size, stride)) if step[0] != 1]
    repeated = source.strided(tuple([size for size, _ in walk]), tuple([step for _, step in walk]))
    return wrap_mutable(repeated.copy().reshape(shape))


def _counts(repeats: Tensor, length: int) -> Tensor | int:
    """One count for all slices, or one for each."""
    if repeats.size:  # an empty list has the default float's dtype
        require_dtype("repeat", repeats, dtypes.INTEGER | dtypes.BOOLEAN)
    if repeats.shape not in ((), (1,), (length,)):
        raise ValueError(
            f"repeat: repeats of shape {repeats.shape} do not broadcast to an axis of {length}"
        )
    if repeats.size == 1:
        return int(item(repeats).real)
    if repeats.size:
        low, high = bounds(repeats, (0, _MOST_ELEMENTS // length))
        if low < 0:
            return low
        if high * length > _MOST_ELEMENTS:  # their exact sum might wrap
            total = item(reduce("add", repeats, [0], dtypes.float32)).real
            if total > _MOST_ELEMENTS:
                raise MemoryError(f"repeat: the result would have {total:.3g} slices")
    return repeats


@composite
def repeat(x: Array, repeats: int | Array, /, axis: int | None = None) -> Array:
    """Repeat each slice on ``axis``, or each element of the flattened array.

    ``repeats`` is one count, or a vector of them, whose sum is then waited for.

    >>> print(repeat([1, 2], [2, 1]))
    [1 1 2]
    """
    tensor = tensor_of("repeat", x)
    if axis is None or not tensor.ndim:
        tensor = tensor.reshape((tensor.size,))
    number = 0 if axis is None else axis_of("repeat", axis, tensor.ndim)
    counts: Tensor | int
    if type(repeats) in SCALAR_TYPES:
        counts = integer_of("repeat", "repeats", repeats)
    else:
        counts = _counts(tensors_of("repeat", [wrap(tensor), repeats])[1], tensor.shape[number])
    if isinstance(counts, int) and counts < 0:
        raise ValueError(f"repeat: a count cannot be negative, got {counts}")
    return wrap(search.repeat(tensor, counts, number))
