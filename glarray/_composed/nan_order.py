"""Order statistics that skip NaN. A slice of only NaN gives NaN, with no warning."""

from __future__ import annotations

import math
from typing import Any

from glarray._api.array import Array
from glarray._api.conventions.arguments import Axes, axes_of
from glarray._api.conventions.keywords import Out, call_into
from glarray._composed import core as xp
from glarray._composed.conventions import beside, composed, scalar_if_0d
from glarray._recording.transfer import is_violated

__all__ = ["nanargmax", "nanargmin", "nanmedian", "nanpercentile", "nanquantile"]

# Hyndman and Fan's: level q lies at rank q * (n + 1 - alpha - beta) + alpha, counted from 1.
_ALPHA_BETA = {
    "interpolated_inverted_cdf": (0, 1),
    "hazen": (1 / 2, 1 / 2),
    "weibull": (0, 0),
    "median_unbiased": (1 / 3, 1 / 3),
    "normal_unbiased": (3 / 8, 3 / 8),
}


def _nan_filled(a: Array, axis: int | None, filler: float) -> Array:
    x = xp.asarray(a)
    if x.dtype.kind not in "fc" or not x.size:
        return x
    if is_violated(xp.isnan(x).all(axis)._tensor):
        raise ValueError("a slice has only NaN")
    return xp.where(xp.isnan(x), filler, x)


@composed
def nanargmax(
    a: Array, axis: int | None = None, out: Out = None, *, keepdims: bool = False
) -> Array:
    """``argmax`` without NaN. It reads a flag back, to raise for a slice with nothing else.

    >>> print(nanargmax([2, nan, 3]))
    2
    """
    return xp.argmax(_nan_filled(a, axis, -math.inf), axis, out, keepdims=keepdims)


@composed
def nanargmin(
    a: Array, axis: int | None = None, out: Out = None, *, keepdims: bool = False
) -> Array:
    """``argmin`` without NaN. It reads a flag back, to raise for a slice with nothing else.

    >>> print(nanargmin([2, nan, 3]))
    0
    """
    return xp.argmin(_nan_filled(a, axis, math.inf), axis, out, keepdims=keepdims)


def _rank(method: str, q: Array, n: Array) -> Array:
    """Where level ``q`` lies among ``n`` sorted values, from 0. A fraction interpolates."""
    if method in _ALPHA_BETA:
        alpha, beta = _ALPHA_BETA[method]
        return n * q + (alpha + q * (1 - alpha - beta)) - 1
    linear, share = (n - 1) * q, n * q
    ranks = {
        "linear": lambda: linear,
        "lower": lambda: xp.floor(linear),
        "higher": lambda: xp.ceil(linear),
        "nearest": lambda: xp.round(linear),
        "midpoint": lambda: (xp.floor(linear) + xp.ceil(linear)) / 2,
        "inverted_cdf": lambda: xp.ceil(share) - 1,
        "averaged_inverted_cdf": lambda: (xp.ceil(share) + xp.floor(share) - 1) / 2,
        "closest_observation": lambda: xp.round(share) - 1,
    }
    return ranks[method]()


def _skipping_nan(x: Array, q: Array, axis: Axes, method: str) -> Array:
    """The quantiles, with the axes of ``q`` first and the reduced ones gone."""
    axes = axes_of("quantile", axis, x.ndim)
    kept = [size for k, size in enumerate(x.shape) if k not in axes]
    lines = xp.moveaxis(x, axes, range(-len(axes), 0)).reshape(math.prod(kept), -1)
    ordered, counts = xp.sort(lines), (~xp.isnan(lines)).sum(1, keepdims=True)
    last = xp.maximum(counts - 1, 0)
    ranks = xp.maximum(_rank(method, q.reshape(1, -1), counts.astype(q.dtype)), 0)
    low, high = (
        xp.take_along_axis(ordered, xp.minimum(rounded(ranks).astype(last.dtype), last), 1)
        for rounded in (xp.floor, xp.ceil)
    )
    share, gap = ranks - xp.floor(ranks), high - low
    between = xp.where(share < 0.5, low + gap * share, high - gap * (1 - share))
    return xp.where(low == high, low, between).T.reshape(*q.shape, *kept)


def _quantile(
    a: Array, q: Any, whole: int, axis: Axes, method: str, keepdims: bool, weights: Array | None
) -> Array:
    x, plain = xp.asarray(a), xp.quantile if whole == 1 else xp.percentile
    if x.dtype.kind != "f" or not x.size:
        return plain(x, q, axis, None, False, method, keepdims, weights=weights)
    if weights is not None:
        axes, shares = axes_of("quantile", axis, x.ndim), beside(x, weights)
        if shares.shape != x.shape:
            shares = xp.moveaxis(xp.array(shares, ndmin=x.ndim), range(-len(axes), 0), axes)
        is_nan = xp.isnan(x)
        is_empty = is_nan.all(axes, keepdims=True)
        shares = xp.where(is_nan, is_empty, shares)
        filled = xp.where(is_nan & ~is_empty, math.inf, x)
        return plain(filled, q, axis, None, False, method, keepdims, weights=shares)
    # Nothing keeps this result, so it never runs. It checks the arguments.
    model = plain(xp.zeros_like(x[(slice(1),) * x.ndim + (...,)]), q, axis, method=method)
    levels = xp.asarray(q, xp.result_type(x, float), device=x.device) / whole
    result = _skipping_nan(x, levels, axis, method).astype(model.dtype)
    if keepdims:
        return xp.expand_dims(result, [levels.ndim + k for k in axes_of("quantile", axis, x.ndim)])
    return scalar_if_0d(result)


@composed
def nanquantile(
    a: Array,
    q: Any,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Array | None = None,
) -> Array:
    """``quantile`` of the elements that are not NaN. It sorts them.

    May wait, to check the indices that it computes.

    >>> print(nanquantile([2, nan, 3], 0.25))
    2.25
    """
    given = a, q, 1, axis, method, keepdims, weights
    return _quantile(*given) if out is None else call_into("nanquantile", out, _quantile, *given)


@composed
def nanpercentile(
    a: Array,
    q: Any,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Array | None = None,
) -> Array:
    """``nanquantile``, with ``q`` from 0 to 100.

    May wait, to check the indices that it computes.

    >>> print(nanpercentile([2, nan, 3], 25))
    2.25
    """
    given = a, q, 100, axis, method, keepdims, weights
    return _quantile(*given) if out is None else call_into("nanpercentile", out, _quantile, *given)


@composed
def nanmedian(
    a: Array,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """``median`` of the elements that are not NaN. It sorts them.

    May wait, to check the indices that it computes.

    >>> print(nanmedian([2, nan, 3]))
    2.5
    """
    if out is not None:
        return call_into("nanmedian", out, nanmedian, a, axis, keepdims=keepdims)
    x = xp.asarray(a)
    if x.dtype.kind == "c":
        raise TypeError(f"not defined for {x.dtype}")
    if x.dtype.kind != "f" or not x.size:
        return xp.median(x, axis, keepdims=keepdims)
    low, high = (_quantile(x, 0.5, 1, axis, side, keepdims, None) for side in ("lower", "higher"))
    return scalar_if_0d(xp.where(low == high, low, (low + high) / 2))
