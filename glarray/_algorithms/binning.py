"""Choosing the bins of a histogram, and filling them. Every run gives the same sums of weights."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from glarray import _dtypes as dtypes
from glarray._algorithms import bin_sums, search
from glarray._algorithms.order_statistics import float_dtype, quantiles
from glarray._algorithms.scatter_add import count, scatter_add
from glarray._dtypes import DType
from glarray._recording.creation import arange, place_dtype
from glarray._recording.reductions import reduce
from glarray._recording.replay import replayed
from glarray._recording.tensor import Tensor, full, where
from glarray._recording.transfer import extremes, item
from glarray._runtime.device import Device

Range = tuple[float, float]


def wide_float(x: Tensor) -> DType:
    """A floating dtype that holds ``x``, and is at least the default one."""
    return x.device.promote(x.dtype, x.device.config.default_float)


def weight_totals(places: Tensor, length: int, weights: Tensor, dtype: DType) -> Tensor:
    """The sum of the weights at each of ``length`` places."""
    if bin_sums.suits(places, length, dtype):
        return bin_sums.bin_sums(places.astype(dtypes.int32), weights.astype(dtype), length)
    totals = full((length,), 0, dtype, places.device)
    scatter_add(totals, [places], places.shape, weights.astype(dtype))
    return totals


def read_reduced(name: str, x: Tensor) -> float:
    """The reduction of a vector by the op called ``name``, read back."""
    return item(reduce(name, x, [0])).real


def _extent(x: Tensor) -> float:
    low, high = extremes(x)
    return float(high - low)


def _moment(x: Tensor, power: int) -> float:
    x = x.astype(wide_float(x))
    return read_reduced("add", (x - read_reduced("add", x) / x.size) ** power) / x.size


def _freedman_diaconis(x: Tensor) -> float:
    rows, dtype = x.reshape((1, x.size)), float_dtype(x)
    lower, upper = (
        float(item(quantiles(rows, np.array([q]), "linear", dtype)).real) for q in (0.25, 0.75)
    )
    return 2 * (upper - lower) / math.cbrt(x.size)


def _doane(x: Tensor) -> float:
    variance, n = _moment(x, 2), x.size
    if n <= 2 or not variance:
        return 0
    skewness = abs(_moment(x, 3)) / variance / math.sqrt(variance)
    error = math.sqrt(6 * (n - 2) / ((n + 1) * (n + 3)))
    return _extent(x) / (1 + math.log2(n) + math.log2(1 + skewness / error))


def _automatic(x: Tensor) -> float:
    return min(max(_freedman_diaconis(x), _WIDTHS["sqrt"](x) / 2), _WIDTHS["sturges"](x))


_WIDTHS: dict[str, Callable[[Tensor], float]] = {
    "auto": _automatic,
    "doane": _doane,
    "fd": _freedman_diaconis,
    "rice": lambda x: _extent(x) / (2 * x.size ** (1 / 3)),
    "scott": lambda x: math.cbrt(24 * math.sqrt(math.pi) / x.size) * math.sqrt(_moment(x, 2)),
    "sqrt": lambda x: _extent(x) / math.sqrt(x.size),
    "sturges": lambda x: _extent(x) / (math.log2(x.size) + 1),
}


def estimate_bins(x: Tensor, rule: str, limits: Range) -> int:
    """How many equal bins one of NumPy's rules gives the elements within ``limits``."""
    if rule not in _WIDTHS:
        raise ValueError(f"histogram: bins={rule!r} is not one of {', '.join(_WIDTHS)}")
    low, high = limits
    x = search.take(x, search.true_indices((x >= low) & (x <= high)))
    width = _WIDTHS[rule](x) if x.size else 0
    if not width:
        return 1
    return math.ceil((high - low) / (max(width, 1) if x.dtype in dtypes.INTEGER else width))


def equal_edges(limits: Range, bins: int, dtype: DType, device: Device) -> Tensor:
    """The edges of so many equal bins. The last is exactly the upper limit."""
    low, high = (full((), float(limit), dtype, device) for limit in limits)
    numbers = arange(bins + 1, place_dtype(bins + 1), device)
    return where(numbers == bins, high, numbers.astype(dtype) * ((high - low) / bins) + low)


@replayed
def _bins_of(x: Tensor, edges: Tensor) -> Tensor:
    """Counted from 1. Places 0 and ``edges.size`` are for what lies outside."""
    return where(x == edges[-1], edges.size - 1, search.searchsorted(edges, x, right=True))


def bin_totals(x: Tensor, edges: Tensor, weights: Tensor | None) -> Tensor:
    """The count or the weight in each bin, for a vector and edges of one dtype."""
    places = _bins_of(x, edges)
    if weights is None:
        totals = count(places, edges.size + 1)
    else:
        totals = weight_totals(places, edges.size + 1, weights, weights.dtype)
    return totals[1:-1].copy()


def densities(totals: Tensor, edges: Tensor) -> Tensor:
    """The bins' totals, scaled so that their integral is 1."""
    widths = (edges[1:] - edges[:-1]).astype(wide_float(edges))
    wide = totals.device.promote(totals.dtype, widths.dtype)
    return totals / widths / reduce("add", totals, [0], wide)
