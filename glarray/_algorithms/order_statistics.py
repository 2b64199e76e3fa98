"""Medians and quantiles of the rows of a matrix, by sorting. A row that holds NaN gives NaN.

The ranks to read depend only on the levels and the shape, so the host works them out, at the
precision of the levels on any device.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glarray import _dtypes as dtypes
from glarray._algorithms import search, sort
from glarray._algorithms.scan import scan
from glarray._dtypes import DType
from glarray._recording.creation import arange
from glarray._recording.indexing import gather
from glarray._recording.reductions import reduce
from glarray._recording.tensor import Tensor, apply, full, where
from glarray._recording.transfer import from_host, item

Ranks = NDArray[Any]
Rule = Callable[[int, Ranks], Ranks]


def _plotting_position(alpha: float) -> Rule:
    return lambda n, q: n * q + (alpha + q * (1 - alpha - alpha)) - 1


def _between(lower: Ranks, upper: Ranks) -> Ranks:
    return np.asarray((lower + upper) / 2)


# The rank, from 0, of quantile q among n values. The names with an underscore, "hazen", "weibull"
# and "linear" are the nine definitions of Hyndman and Fan (1996).
_CHOOSING: dict[str, Rule] = {
    "inverted_cdf": lambda n, q: np.ceil(n * q - 1),
    "closest_observation": lambda n, q: np.rint(n * q) - 1,
    "lower": lambda n, q: np.floor((n - 1) * q),
    "higher": lambda n, q: np.ceil((n - 1) * q),
    "nearest": lambda n, q: np.rint((n - 1) * q),
}
_INTERPOLATING: dict[str, Rule] = {
    "averaged_inverted_cdf": lambda n, q: _between(np.ceil(n * q - 1), np.floor(n * q - 1) + 1),
    "interpolated_inverted_cdf": lambda n, q: n * q - 1,
    "hazen": _plotting_position(1 / 2),
    "weibull": _plotting_position(0),
    "linear": lambda n, q: (n - 1) * q,
    "median_unbiased": _plotting_position(1 / 3),
    "normal_unbiased": _plotting_position(3 / 8),
    "midpoint": lambda n, q: _between(np.floor((n - 1) * q), np.ceil((n - 1) * q)),
}

METHODS = _CHOOSING | _INTERPOLATING


def float_dtype(x: Tensor) -> DType:
    """The dtype of a value between two elements of ``x``."""
    return x.dtype if x.dtype in dtypes.FLOATING else x.device.config.default_float


def _with_nans(result: Tensor, ordered: Tensor) -> Tensor:
    last = ordered[:, -1]
    return where(apply("isnan", last), last, result)


def medians(rows: Tensor) -> Tensor:
    """The median of each row of a matrix."""
    ordered, dtype = sort.sort(rows), float_dtype(rows)
    count, length = ordered.shape
    if not length:
        return full((count,), math.nan, dtype, rows.device)
    middle = ordered[:, length // 2].astype(dtype)
    if length % 2 == 0:
        middle = (ordered[:, length // 2 - 1].astype(dtype) + middle) * 0.5
    return _with_nans(middle, ordered)


def _at_ranks(ordered: Tensor, ranks: Ranks) -> Tensor:
    places = from_host(ranks.astype(np.int64), ordered.device)
    return search.take(ordered.mT, places)


def _interpolated(ordered: Tensor, ranks: Ranks, dtype: DType) -> Tensor:
    lower = np.floor(ranks)
    below = _at_ranks(ordered, lower).astype(dtype)
    above = _at_ranks(ordered, np.ceil(ranks)).astype(dtype)
    share = from_host((ranks - lower).astype(dtype.dtype), ordered.device)[:, None]
    # From the nearer end, so that the result never passes the farther one.
    gap = above - below
    between = where(share < 0.5, below + gap * share, above - gap * (1 - share))
    return where(below == above, below, between)


def quantiles(rows: Tensor, levels: Ranks, method: str, dtype: DType) -> Tensor:
    """Quantile ``levels[i]`` of row j, at (i, j). A method that interpolates gives ``dtype``."""
    ordered, length = sort.sort(rows), rows.shape[1]
    fractions = levels if levels.dtype == np.float32 else levels.astype(float)
    ranks = np.clip(METHODS[method](length, fractions).astype(float), 0, length - 1)
    if method in _CHOOSING or (method == "linear" and levels.dtype.kind != "f"):
        return _with_nans(_at_ranks(ordered, ranks), ordered)
    return _with_nans(_interpolated(ordered, ranks, dtype), ordered)


def weighted_quantiles(name: str, rows: Tensor, weights: Tensor, levels: Ranks) -> Tensor:
    """``quantiles`` by "inverted_cdf", with a weight for each element. Waits to check those."""
    (count, length), device = rows.shape, rows.device
    dtype = device.promote(dtypes.float32, dtypes.int64)
    order = sort.argsort(rows)
    weights = gather(weights, [0, order], rows.shape).astype(dtype)
    running = where(weights > 0, scan("add", weights, 1, dtype), 0)
    total = reduce("maximum", running, [1], keepdims=True)
    valid = (weights >= 0) & (total > 0) & apply("isfinite", total)
    if not item(reduce("logical_and", valid, [0, 1])):
        raise ValueError(f"{name}: weights must be finite and not negative, and not all zero")
    if levels.dtype == np.float32:
        dtype = dtypes.float32
    wanted = from_host(levels.astype(dtype.dtype), device)[:, None, None]
    reached = (weights > 0) & ((running / total).astype(dtype) >= wanted)
    ranks = reduce("minimum", where(reached, arange(length, dtypes.int64, device), length - 1), [2])
    ordered = gather(rows, [0, order], rows.shape)
    return _with_nans(gather(ordered, [1, ranks], (levels.size, count)), ordered)
