"""One-dimensional convolution and correlation, as direct sums over sliding windows."""

from __future__ import annotations

from glarray import _dtypes as dtypes
from glarray._recording.creation import concatenate, indices
from glarray._recording.reductions import reduce, sum_of_products
from glarray._recording.tensor import Tensor, full, where

_MOST_PRODUCTS = 1 << 26  # in one block of a convolution's border


def _windows(x: Tensor, length: int) -> Tensor:
    step = x.layout.strides[0]
    return x.strided((x.size - length + 1, length), (step, step))


def _border(x: Tensor, taps: Tensor, count: int) -> list[Tensor]:
    """The ``count`` sums whose windows start before ``x``, in blocks."""
    length = taps.size
    padded = concatenate([full((count,), 0, x.dtype, x.device), x[: length - 1]], 0, x.dtype)
    rows, blocks = max(_MOST_PRODUCTS // length, 1), []
    for start in range(0, count, rows):
        windows = _windows(padded, length)[start : start + rows]
        row, column = (indices(windows.shape, axis, dtypes.int32, x.device) for axis in (0, 1))
        # Zeros are not enough: one times an infinite tap would be NaN.
        products = where(row + column >= count - start, windows * taps, False)
        blocks.append(reduce("add", products, [1]))
    return blocks


def sliding_sums(x: Tensor, taps: Tensor, before: int, after: int) -> Tensor:
    """The sums of products with ``taps`` at each place in ``x``, and so many beyond each end."""
    windows = _windows(x, taps.size)
    parts = [sum_of_products(windows, taps.broadcast_to(windows.shape), [1], x.dtype)]
    if before:
        parts[:0] = _border(x, taps, before)
    if after:
        parts += [block[::-1] for block in _border(x[::-1], taps[::-1], after)[::-1]]
    return concatenate(parts, 0, x.dtype) if len(parts) > 1 else parts[0]
