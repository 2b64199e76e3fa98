"""Finding and counting elements."""

from __future__ import annotations

from typing import Literal, overload

from glarray import _dtypes as dtypes
from glarray._algorithms import search
from glarray._api import joining
from glarray._api.array import Array
from glarray._api.conventions.arguments import (
    Axes,
    array_of,
    axes_of,
    axis_of,
    require_dtype,
    tensor_of,
    tensors_of,
)
from glarray._api.conventions.conversion import (
    READY,
    SCALAR_TYPES,
    convert,
    device_among,
    has_doubles,
    operand,
)
from glarray._api.conventions.keywords import Out, call_into
from glarray._api.conventions.masks import under_mask
from glarray._api.conventions.scalars import wrap, wrap_mutable
from glarray._api.conventions.traced_operands import resolved
from glarray._api.marker import (
    call_checked,
    composite,
    is_outermost,
    name_memory_error,
)
from glarray._dtypes import NEEDS_DOUBLES, Scalar
from glarray._flags import flags
from glarray._recording import tensor
from glarray._recording.creation import place_dtype
from glarray._recording.indexing import bounds
from glarray._recording.reductions import arg_reduce, reduce
from glarray._recording.signatures import device_of
from glarray._recording.tensor import Tensor, full

__all__ = [
    "argmax",
    "argmin",
    "argwhere",
    "count_nonzero",
    "flatnonzero",
    "nonzero",
    "searchsorted",
    "where",
]

_NESTED = (list, tuple)


def _index_of_extreme(name: str, op: str, x: Array, axis: int | None, keepdims: bool) -> Array:
    source = tensor_of(name, x)
    axis = None if not source.ndim and axis in (0, -1) else axis
    lines = source.reshape((source.size,)) if axis is None else source
    along = 0 if axis is None else axis_of(name, axis, source.ndim)
    if not lines.shape[along]:
        raise ValueError(f"{name}: there is no element to choose in shape {source.shape}")
    result = arg_reduce(op, lines, along, source.device.config.default_int, keepdims=keepdims)
    return wrap(result.reshape((1,) * source.ndim) if keepdims and axis is None else result)


@composite
def argmax(
    x: Array, /, axis: int | None = None, out: Out = None, *, keepdims: bool = False
) -> Array:
    """The index of the first NaN or else the first greatest element; flat if ``axis`` is None.

    >>> print(argmax([3, 9, 9]))
    1
    """
    if out is not None:
        return call_into("argmax", out, argmax, x, axis, keepdims=keepdims)
    return _index_of_extreme("argmax", "maximum", x, axis, keepdims)


@composite
def argmin(
    x: Array, /, axis: int | None = None, out: Out = None, *, keepdims: bool = False
) -> Array:
    """The index of the first NaN or else the first least element; flat if ``axis`` is None.

    >>> print(argmin([3, 1, 1]))
    1
    """
    if out is not None:
        return call_into("argmin", out, argmin, x, axis, keepdims=keepdims)
    return _index_of_extreme("argmin", "minimum", x, axis, keepdims)


@composite
def count_nonzero(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """How many elements over ``axis`` are not zero.

    >>> print(count_nonzero([0, 5, 7]))
    2
    """
    source = tensor_of("count_nonzero", x)
    axes, dtype = axes_of("count_nonzero", axis, source.ndim), source.device.config.default_int
    counter = place_dtype(source.size)
    return wrap(
        reduce("add", source.astype(dtypes.bool), axes, counter, keepdims=keepdims).astype(dtype)
    )


@overload
def where(condition: Array, /) -> tuple[Array, ...]: ...


@overload
def where(condition: Array, x1: Array | Scalar, x2: Array | Scalar, /) -> Array: ...


def where(
    condition: Array, x1: Array | Scalar | None = None, x2: Array | Scalar | None = None, /
) -> Array | tuple[Array, ...]:
    """``x1`` where ``condition`` is true, and ``x2`` elsewhere. With neither, ``nonzero``.

    >>> print(where([True, False], [1, 2], 0))
    [1 0]
    """
    if flags.CHECK_NUMERICS and is_outermost():
        return call_checked("where", where, condition, x1, x2)
    try:
        if type(condition) is Array:
            chooser = condition._value
            first = x1._value if type(x1) is Array else x1
            second = x2._value if type(x2) is Array else x2
            if type(chooser) is tensor.Tensor and type(first) in READY and type(second) in READY:
                return wrap_mutable(tensor.where(chooser, first, second))  # type: ignore[arg-type]
            x1, x2 = resolved((x1, x2))
            if (result := under_mask("where", tensor.where, condition, x1, x2)) is not None:
                return result
        return _where_after_conversion(condition, x1, x2)
    except MemoryError as error:
        name_memory_error("where", error)
        raise


def _where_after_conversion(condition: object, x1: object, x2: object) -> Array | tuple[Array, ...]:
    if x1 is None or x2 is None:
        if x1 is not x2:
            raise ValueError("where: give both x1 and x2, or neither")
        return nonzero(wrap(tensor_of("where", condition)))
    device = device_among((condition, x1, x2))
    chooser = operand("where", condition, device)
    if type(chooser) is not tensor.Tensor:
        chooser = operand("where", [condition], device)[0]
    wide = (isinstance(x1, _NESTED) or isinstance(x2, _NESTED)) and has_doubles((x1, x2))
    first, second = operand("where", x1, device, wide=wide), operand("where", x2, device, wide=wide)
    return wrap_mutable(tensor.where(chooser, first, second))


@composite
def nonzero(x: Array, /) -> tuple[Array, ...]:
    """For each axis, the indices of the non-zero elements. Waits for their number.

    >>> print(nonzero([0, 5, 7])[0])
    [1 2]
    """
    tensor = tensor_of("nonzero", x)
    if not tensor.ndim:
        raise ValueError("nonzero: x needs at least 1 axis, got a 0-d array; use x[None]")
    return tuple(map(wrap, search.nonzero(tensor)))


def _sought(ordered: Tensor, value: Array | float) -> Tensor:
    """``value`` as a tensor. A Python scalar takes the width of ``ordered`` if it fits."""
    device = ordered.device
    if isinstance(value, Array):
        return value._tensor
    if type(value) in SCALAR_TYPES:
        dtype = device.promote_scalar(ordered.dtype, type(value))
        dtype = device.promote_to_compare(ordered.dtype, dtype)
        try:
            return full((), value, dtype, device)
        except OverflowError:  # it lies beyond every element, as an infinity does
            return full((), float("inf" if value > 0 else "-inf"), dtypes.float32, device)
    return convert("searchsorted", value, None, device, wide=ordered.dtype in NEEDS_DOUBLES)


def _in_order(ordered: Tensor, sorter: Tensor) -> Tensor:
    require_dtype("searchsorted", sorter, dtypes.INTEGER)
    if sorter.shape != ordered.shape:
        raise ValueError(
            f"searchsorted: sorter needs the shape of x1, {ordered.shape}, got {sorter.shape}"
        )
    if sorter.size:
        low, high = bounds(sorter, (0, sorter.size - 1))
        if low < 0 or high >= sorter.size:
            raise ValueError(
                f"searchsorted: sorter holds {low if low < 0 else high}, which is no index into"
                f" {sorter.size} elements"
            )
    return search.take(ordered, sorter)


@composite
def searchsorted(
    x1: Array,
    x2: Array | float,
    /,
    side: Literal["left", "right"] = "left",
    sorter: Array | None = None,
) -> Array:
    """Where each of ``x2`` would go in the sorted vector ``x1``: left or right of its equals.

    ``sorter`` gives the indices that sort ``x1``, if it is not sorted itself.

    >>> print(searchsorted([1, 3, 5], [3, 4], "right"))
    [2 2]
    """
    if side not in ("left", "right"):
        raise ValueError(f"searchsorted: side must be 'left' or 'right', got {side!r}")
    ordered = tensor_of("searchsorted", x1)
    if ordered.ndim != 1:
        raise ValueError(f"searchsorted: x1 must have 1 axis, got shape {ordered.shape}")
    if sorter is not None:
        ordered = _in_order(*tensors_of("searchsorted", [wrap(ordered), sorter]))
    values = _sought(ordered, x2)
    device = device_of("searchsorted", [ordered.layout, values.layout])
    dtype = device.promote_to_compare(ordered.dtype, values.dtype)
    places = search.searchsorted(ordered.astype(dtype), values.astype(dtype), right=side == "right")
    return wrap(search.as_index(places, ordered.size + 1))


@composite
def flatnonzero(a: Array) -> Array:
    """The flat indices of the non-zero elements. Waits for their number.

    >>> print(flatnonzero([0, 5, 7]))
    [1 2]
    """
    return nonzero(array_of("flatnonzero", a).reshape(-1))[0]


@composite
def argwhere(a: Array) -> Array:
    """A row of indices for each non-zero element. Waits for their number.

    >>> print(argwhere([[0, 5]]))
    [[0 1]]
    """
    return joining.stack(nonzero(array_of("argwhere", a)[None]), axis=1)[:, 1:]
