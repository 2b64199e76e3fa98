"""Chooses the form of a sort, and reduces every dtype and size to what the forms take.

Private functions take a matrix and sort its rows.
"""

from collections.abc import Sequence
from math import prod

from glarray import _dtypes as dtypes
from glarray._algorithms import group_scan
from glarray._algorithms.search import as_index, searchsorted
from glarray._algorithms.sort import forms
from glarray._algorithms.sort.forms import Request, Sorted
from glarray._dtypes import DType
from glarray._integers import ceil_log2, round_up
from glarray._kernels.splitter import binding_elements, halve
from glarray._kernels.types import representation
from glarray._recording.creation import (
    arange,
    concatenate,
    indices,
    place_dtype,
    require_storable,
    unwritten,
)
from glarray._recording.indexing import bounds, gather, scatter
from glarray._recording.primitives import fits, is_tuned
from glarray._recording.ranges import range_of_dtype
from glarray._recording.reductions import reduce
from glarray._recording.tensor import Tensor, apply
from glarray._recording.transfer import items
from glarray._runtime import tracing

# Beyond those that number a row's elements. The exponents of floats use up many of the high bits.
_SPARE_BITS = 8


def sort(x: Tensor, axis: int = -1, descending: bool = False) -> Tensor:
    """The elements of ``x`` in order along ``axis``."""
    rows = as_rows(x, axis)
    return like(x, axis, _sort(rows, Request(descending, values=True, order=False)).values)


def argsort(x: Tensor, axis: int = -1, descending: bool = False) -> Tensor:
    """The indices that put ``x`` in order along ``axis``."""
    order = _sort(as_rows(x, axis), Request(descending, values=False, order=True)).order
    return as_index(like(x, axis, order), x.shape[axis])


def sort_with_order(vector: Tensor) -> Sorted:
    """A vector in ascending order, and where each element was, as int32 or int64."""
    result = _sort(as_rows(vector, 0), Request(descending=False, values=True, order=True))
    return Sorted(result.values[0], result.order[0])


def as_rows(x: Tensor, axis: int) -> Tensor:
    """A matrix whose contiguous rows are the lines of ``x`` along ``axis``."""
    moved = x.move_axis(axis, -1)
    rows = moved.reshape((prod(moved.shape[:-1]), moved.shape[-1]))
    return rows if rows.layout.strides[1] == 1 and fits(rows) else rows.copy()


def like(x: Tensor, axis: int, rows: Tensor) -> Tensor:
    """The inverse of ``as_rows``."""
    return rows.reshape(x.move_axis(axis, -1).shape).move_axis(-1, axis).copy()


def _reordered(x: Tensor, order: Tensor) -> Tensor:
    return gather(x, [0, order], x.shape)


def _sort(x: Tensor, request: Request) -> Sorted:
    """Sort short rows in shared memory, large matrices by radix, and the rest by merging.

    Complex numbers take a stable sort for each part, and what no binding reaches goes in halves.
    """
    (rows, length), device = x.shape, x.device
    if length <= 1 or not rows:
        return Sorted(x, indices(x.shape, 1, dtypes.int32, device))
    if x.dtype in dtypes.COMPLEX:
        real, imaginary = apply("real", x), apply("imag", x)
        nans = apply("isnan", real).astype(dtypes.uint8) * 2 + apply("isnan", imaginary)
        order = _order_by([imaginary, real, ~nans if request.descending else nans], request)
        return Sorted(_reordered(x, order), order)

    wide = x.astype(representation(x.dtype).sorted_as)
    in_shared = is_tuned(device) and forms.row_threads(device, wide.dtype, length)
    is_large = x.size >= device.config.tuning.radix_least_size
    by_radix = not in_shared and is_large and group_scan.is_available(device)
    if x.size > binding_elements(device.config, wide.dtype if by_radix else dtypes.uint64):
        require_storable(x.shape, x.dtype, device)
        return _by_rows(x, request) if rows > 1 else _by_halves(x[0], request)
    if in_shared:
        values, order = forms.shared_sort(wide, request)
    elif by_radix:
        values, order = _by_radix(x, wide, request)
    else:
        order = _portable_order(wide, request)
        return Sorted(_reordered(x, order), order)
    return Sorted(values.astype(x.dtype), order)


def _by_radix(x: Tensor, wide: Tensor, request: Request) -> Sorted:
    """Wide keys mostly differ in their high bits, so those alone are tried first."""
    least, bits = _key_range(x, wide.dtype, request)
    high_bits = round_up(ceil_log2(x.shape[1]) + _SPARE_BITS, forms.DIGIT_BITS)
    saves_passes = wide.dtype.itemsize == 8 and bits > high_bits + 2 * forms.DIGIT_BITS
    if saves_passes and not tracing.of(x.device):
        nearly = forms.radix_sort(
            wide, request._replace(values=True), least, bits, bits - high_bits
        )
        if result := forms.settled(nearly, request, least, bits - high_bits):
            return result
        del nearly
    return forms.radix_sort(wide, request, least, bits)


def _extreme_key(name: str, x: Tensor, request: Request) -> Tensor:
    return reduce(name, forms.keys_of(x, descending=request.descending), [0, 1])


def _key_range(x: Tensor, wide: DType, request: Request) -> tuple[int, int]:
    """The least key that ``x`` may have as ``wide``, and the bits of the others' distances."""
    if x.dtype is dtypes.float32:
        return 0, 32
    if tracing.of(x.device):  # which cannot look at the keys
        return 0, 8 * wide.itemsize
    if x.dtype is dtypes.float64:
        low, high = items(*[_extreme_key(name, x, request) for name in ("minimum", "maximum")])
        return low, max((high - low).bit_length(), 1)
    low, high = range_of_dtype(x.dtype)
    if (high - low).bit_length() > forms.DIGIT_BITS:  # a narrower range would save passes
        narrow = min(high, 1 << 31) // 2  # beyond this, a loose range is worth measuring
        low, high = bounds(x, (-narrow, narrow))
    lowest, highest = range_of_dtype(wide)
    least = highest - high if request.descending else low - lowest
    return least, max((high - low).bit_length(), 1)


def _portable_order(x: Tensor, request: Request) -> Tensor:
    keys = forms.keys_of(x, descending=request.descending)
    order = forms.merge_order(keys.astype(dtypes.uint32))
    if keys.dtype is dtypes.uint32:
        return order
    high_words = _reordered((keys >> 32).astype(dtypes.uint32), order)
    return _reordered(order, forms.merge_order(high_words))


def _order_by(keys: Sequence[Tensor], request: Request) -> Tensor:
    """The order by the last of ``keys``, with ties broken by those before it."""
    request = request._replace(values=False, order=True)
    order = _sort(keys[0], request).order
    for key in keys[1:]:
        order = _reordered(order, _sort(_reordered(key, order), request).order)
    return order


def _by_rows(x: Tensor, request: Request) -> Sorted:
    half = halve(x.shape[0])
    first, second = _sort(x[:half], request), _sort(x[half:], request)
    parts = zip((request.values, request.order), first, second, strict=True)
    return Sorted(*(concatenate([a, b], 0, a.dtype) if wanted else a for wanted, a, b in parts))


def _by_halves(vector: Tensor, request: Request) -> Sorted:
    """Sort a row that no binding reaches: each element of a half finds its rank in the other."""
    half, dtype, device = halve(vector.size), place_dtype(vector.size), vector.device
    parts = vector[:half], vector[half:]
    halves = [_sort(part[None], request._replace(values=True)) for part in parts]
    wide = representation(vector.dtype).sorted_as
    keys = [
        forms.keys_of(part.values[0].astype(wide), descending=request.descending) for part in halves
    ]
    values = unwritten((1, vector.size), vector.dtype, device)
    order = unwritten((1, vector.size), dtype, device)
    for number, part in enumerate(halves):
        own, other = keys[number], keys[1 - number]
        ranks = arange(own.size, dtype, device) + searchsorted(other, own, right=number == 1)
        scatter(values[0], [ranks], own.shape, part.values[0], unique=True)
        if request.order:
            origins = part.order[0].astype(dtype) + number * half
            scatter(order[0], [ranks], own.shape, origins, unique=True)
    return Sorted(values, order)
