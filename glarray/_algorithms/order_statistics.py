"""Medians and quantiles of the rows of a matrix. A row that holds NaN gives NaN.

The ranks to read depend only on the levels and the shape, so the host works them out, at the
precision of the levels on any device.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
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

_WHOLE_AT_THE_ENDS = ("averaged_inverted_cdf", "interpolated_inverted_cdf", "linear", "weibull")

METHODS = _CHOOSING | _INTERPOLATING


def float_dtype(x: Tensor) -> DType:
    """The dtype of a value between two elements of ``x``."""
    return x.dtype if x.dtype in dtypes.FLOATING else x.device.config.default_float


def _with_nans(result: Tensor, last: Tensor) -> Tensor:
    return where(apply("isnan", last), last, result)


def _ordered(rows: Tensor, ranks: Sequence[int]) -> tuple[Tensor, dict[int, int]]:
    """A matrix with these ranks of each row and then the last, and the column of each rank."""
    wanted = sorted({*ranks, rows.shape[1] - 1})
    if sort.selects(rows, len(wanted)):
        return sort.select(rows, tuple(wanted)), {
            rank: column for column, rank in enumerate(wanted)
        }
    return sort.sort(rows), {rank: rank for rank in wanted}


def medians(rows: Tensor) -> Tensor:
    """The median of each row of a matrix."""
    (count, length), dtype = rows.shape, float_dtype(rows)
    if not length:
        return full((count,), math.nan, dtype, rows.device)
    lower, upper = (length - 1) // 2, length // 2
    ordered, columns = _ordered(rows, [lower, upper])
    middle = ordered[:, columns[upper]].astype(dtype)
    if lower < upper:
        middle = (ordered[:, columns[lower]].astype(dtype) + middle) * 0.5
    return _with_nans(middle, ordered[:, -1])


def _at_ranks(rows: Tensor, ranks: Ranks) -> tuple[Tensor, Tensor]:
    """The elements of these whole ranks, with a last axis for the rows, and each row's last."""
    listed = ranks.astype(np.int64).ravel().tolist()
    ordered, columns = _ordered(rows, listed)
    places = np.array([columns[rank] for rank in listed], np.int64).reshape(ranks.shape)
    return search.take(ordered.mT, from_host(places, rows.device)), ordered[:, -1]


def _interpolated(rows: Tensor, ranks: Ranks, dtype: DType) -> tuple[Tensor, Tensor]:
    lower = np.floor(ranks)
    ends, last = _at_ranks(rows, np.stack([lower, np.ceil(ranks)]))
    below, above = ends[0].astype(dtype), ends[1].astype(dtype)
    share = from_host((ranks - lower).astype(dtype.dtype), rows.device)[:, None]
    # From the nearer end, so that the result never passes the farther one.
    gap = above - below
    between = where(share < 0.5, below + gap * share, above - gap * (1 - share))
    return where(below == above, below, between), last


def quantiles(rows: Tensor, levels: Ranks, method: str, dtype: DType) -> Tensor:
    """Quantile ``levels[i]`` of row j, at (i, j). A method that interpolates gives ``dtype``."""
    length = rows.shape[1]
    fractions = levels if levels.dtype == np.float32 else levels.astype(float)
    ranks = np.clip(METHODS[method](length, fractions).astype(float), 0, length - 1)
    if method in _CHOOSING or (method in _WHOLE_AT_THE_ENDS and levels.dtype.kind != "f"):
        return _with_nans(*_at_ranks(rows, ranks))
    return _with_nans(*_interpolated(rows, ranks, dtype))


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
    return _with_nans(gather(ordered, [1, ranks], (levels.size, count)), ordered[:, -1])
