"""NumPy's ``median``, ``quantile`` and ``percentile``, by sorting.

A slice that holds NaN gives NaN. The ranks to read depend only on ``q`` and the shape, so the
host works them out, at the precision of ``q`` on any device.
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
from glarray._api.arguments import Axes, axes_of, require_dtype, tensor_of, tensors_of
from glarray._api.array import Array, wrap, wrap_mutable
from glarray._dtypes import DType
from glarray._recording.creation import arange
from glarray._recording.indexing import gather
from glarray._recording.reductions import as_rows, reduce, reduced_shape
from glarray._recording.tensor import Tensor, apply, assign, full, where
from glarray._recording.transfer import from_host, item, to_host

Levels = float | Sequence[float] | Array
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


def _float_of(x: Tensor) -> DType:
    return x.dtype if x.dtype in dtypes.FLOATING else x.device.config.default_float


def _with_nans(result: Tensor, ordered: Tensor) -> Tensor:
    last = ordered[:, -1]
    return where(apply("isnan", last), last, result)


def _delivered(name: str, result: Tensor, out: Array | None, keepdims: bool) -> Array:
    if out is None:
        return (wrap_mutable if keepdims else wrap)(result.copy())
    if not isinstance(out, Array):
        raise TypeError(f"{name}: out must be a glarray array, got a {type(out).__name__}")
    if out._tensor.shape != result.shape:
        raise ValueError(f"{name}: out needs shape {result.shape}, got {out._tensor.shape}")
    assign(out._tensor, result)
    return out


def median(
    a: Array,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """The middle value over ``axis``, or the mean of the middle two. ``a`` is never changed."""
    x = tensor_of("median", a)
    axes, dtype = axes_of("median", axis, x.ndim), _float_of(x)
    ordered = sort.sort(as_rows(x, axes))
    rows, length = ordered.shape
    if length:
        middle = ordered[:, length // 2].astype(dtype)
        if length % 2 == 0:
            middle = (ordered[:, length // 2 - 1].astype(dtype) + middle) * 0.5
        middle = _with_nans(middle, ordered)
    else:
        middle = full((rows,), math.nan, dtype, x.device)
    return _delivered(
        "median", middle.reshape(reduced_shape(x.shape, axes, keepdims=keepdims)), out, keepdims
    )


def _levels(name: str, q: Levels, whole: int) -> Ranks:
    levels = to_host(q._tensor) if isinstance(q, Array) else np.asarray(q)
    if levels.dtype.kind not in "biuf":
        raise TypeError(f"{name}: q must be real, got {q!r}")
    outside = levels[~((levels >= 0) & (levels <= whole))]
    if outside.size:
        raise ValueError(f"{name}: q must lie in [0, {whole}], got {outside[0]}")
    return levels if whole == 1 else np.asarray(levels / whole)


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


def _aligned_weights(name: str, x: Tensor, axes: Sequence[int], weights: Array) -> Tensor:
    tensor = tensors_of(name, [wrap(x), weights])[1]
    require_dtype(name, tensor, dtypes.ALL - dtypes.COMPLEX)
    if tensor.shape == x.shape:
        return as_rows(tensor, axes)
    if tensor.shape != tuple(x.shape[axis] for axis in axes):
        raise ValueError(
            f"{name}: weights of shape {tensor.shape} fit neither shape {x.shape} nor its axes"
            f" {tuple(axes)}"
        )
    return tensor.reshape((1, tensor.size)).broadcast_to((x.size // tensor.size, tensor.size))


def _weighted(name: str, rows: Tensor, weights: Tensor, levels: Ranks) -> Tensor:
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


def _quantile(
    name: str,
    a: Array,
    q: Levels,
    axis: Axes,
    method: str,
    keepdims: bool,
    weights: Array | None,
) -> Tensor:
    x = tensor_of(name, a)
    require_dtype(name, x, dtypes.ALL - dtypes.COMPLEX)
    rules = _CHOOSING | _INTERPOLATING
    if method not in rules:
        raise ValueError(f"{name}: method {method!r} is not one of {', '.join(rules)}")
    if weights is not None and method != "inverted_cdf":
        raise ValueError(f"{name}: only method 'inverted_cdf' takes weights, got {method!r}")
    axes, levels = axes_of(name, axis, x.ndim), _levels(name, q, 100 if name == "percentile" else 1)
    shape = (*levels.shape, *reduced_shape(x.shape, axes, keepdims=keepdims))
    rows, levels = as_rows(x, axes), levels.reshape(-1)
    length = rows.shape[1]
    if not length:
        raise IndexError(f"{name}: there are no elements on axes {axes} of shape {x.shape}")
    if weights is not None:
        return _weighted(name, rows, _aligned_weights(name, x, axes, weights), levels).reshape(
            shape
        )

    ordered = sort.sort(rows)
    fractions = levels if levels.dtype == np.float32 else levels.astype(float)
    ranks = np.clip(rules[method](length, fractions).astype(float), 0, length - 1)
    if method in _CHOOSING or (method == "linear" and levels.dtype.kind != "f"):
        result = _at_ranks(ordered, ranks)
    else:
        result = _interpolated(ordered, ranks, _interpolation_dtype(x, q, levels))
    return _with_nans(result, ordered).reshape(shape)


def _interpolation_dtype(x: Tensor, q: Levels, levels: Ranks) -> DType:
    if type(q) in (int, float):
        return _float_of(x)
    single = levels.dtype == np.float32
    return x.device.promote(x.dtype, dtypes.float32 if single else x.device.config.default_float)


def quantile(
    a: Array,
    q: Levels,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Array | None = None,
) -> Array:
    """The values below which the shares ``q`` of the data lie. The axes of ``q`` come first.

    ``method`` is any of NumPy's thirteen, and ``weights`` go with "inverted_cdf" alone.
    """
    result = _quantile("quantile", a, q, axis, method, keepdims, weights)
    return _delivered("quantile", result, out, keepdims)


def percentile(
    a: Array,
    q: Levels,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Array | None = None,
) -> Array:
    """``quantile``, with ``q`` from 0 to 100."""
    result = _quantile("percentile", a, q, axis, method, keepdims, weights)
    return _delivered("percentile", result, out, keepdims)
