"""One-dimensional convolution and correlation, as direct sums over sliding windows."""

from __future__ import annotations

import functools
import operator

from glarray import _dtypes as dtypes
from glarray._algorithms.work_groups import has_tuned_arithmetic, worthwhile_items
from glarray._integers import ceil_div
from glarray._kernels.library import read_glsl
from glarray._kernels.primitive import Primitive
from glarray._kernels.splitter import binding_elements
from glarray._recording.creation import concatenate, indices
from glarray._recording.primitives import fits, record_kernel
from glarray._recording.reductions import reduce, sum_of_products
from glarray._recording.replay import replayed
from glarray._recording.tensor import Tensor, full, where

_GROUP, _ITEM_BYTES, _MOST_ITEMS = 128, 64, 8
_SLIDE = Primitive(
    "convolve",
    read_glsl(__package__, "sliding.glsl"),
    prologue=("x",),
    epilogue=True,
    copies=_MOST_ITEMS + 1,
)

_MOST_TAPS = 1 << 14  # of one launch
_TAPS_PER_RESULT = 8  # with more, there are too few tiles to keep a device busy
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


def _in_tiles(x: Tensor, taps: Tensor, shift: int, count: int) -> Tensor:
    """The tuned form, for ``count`` windows of which the first starts at ``shift``."""
    items = worthwhile_items(x.device, min(_ITEM_BYTES // x.dtype.itemsize, _MOST_ITEMS))
    tile = _GROUP * items
    return record_kernel(
        _SLIDE,
        ceil_div(count, tile),
        arrays={"x": x, "taps": taps},
        outputs={"result": ((count,), x.dtype)},
        values={"length": x.size, "taps_length": taps.size, "shift": shift, "count": count},
        constants={"T": x.dtype, "GROUP": _GROUP, "ITEMS": items},
        loops=taps.size // items + taps.size // _GROUP + min(taps.size, 3 * tile),
        work=2 * tile * taps.size,
    )[0]


@replayed
def sliding_sums(x: Tensor, taps: Tensor, before: int, after: int) -> Tensor:
    """The sums of products with ``taps`` at each place in ``x``, and so many beyond each end."""
    count, device = before + x.size - taps.size + 1 + after, x.device
    if (
        x.dtype in dtypes.FLOATING
        and has_tuned_arithmetic(x)
        and taps.size <= _TAPS_PER_RESULT * count
        and fits(x)
        and fits(taps)
        and count <= binding_elements(device.config, x.dtype)
    ):
        starts = range(0, taps.size, _MOST_TAPS)
        sums = (_in_tiles(x, taps[k : k + _MOST_TAPS], k - before, count) for k in starts)
        return functools.reduce(operator.add, sums)
    windows = _windows(x, taps.size)
    parts = [sum_of_products(windows, taps.broadcast_to(windows.shape), [1], x.dtype)]
    if before:
        parts[:0] = _border(x, taps, before)
    if after:
        parts += [block[::-1] for block in _border(x[::-1], taps[::-1], after)[::-1]]
    return concatenate(parts, 0, x.dtype) if len(parts) > 1 else parts[0]
