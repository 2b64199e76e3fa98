"""The standard's functions that count their way to a place: nonzero, searchsorted and repeat."""

from __future__ import annotations

from typing import Literal

from glarray import _dtypes as dtypes
from glarray._algorithms import search
from glarray._api.arguments import axis_of, integer_of, require_dtype, tensor_of, tensors_of
from glarray._api.array import SCALAR_TYPES, Array, wrap
from glarray._api.conversion import convert
from glarray._dtypes import NEEDS_DOUBLES
from glarray._recording.indexing import bounds
from glarray._recording.reductions import reduce
from glarray._recording.signatures import device_of
from glarray._recording.tensor import Tensor, full
from glarray._recording.transfer import item

_MOST_ELEMENTS = 1 << 62


def nonzero(x: Array, /) -> tuple[Array, ...]:
    """For each axis, the indices of the non-zero elements. Waits for their number."""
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


def searchsorted(
    x1: Array,
    x2: Array | float,
    /,
    side: Literal["left", "right"] = "left",
    sorter: Array | None = None,
) -> Array:
    """Where each of ``x2`` would go in the sorted vector ``x1``: left or right of its equals.

    ``sorter`` gives the indices that sort ``x1``, if it is not sorted itself.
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


def repeat(x: Array, repeats: int | Array, /, axis: int | None = None) -> Array:
    """Repeat each slice on ``axis``, or each element of the flattened array.

    ``repeats`` is one count, or a vector of them, whose sum is then waited for.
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
