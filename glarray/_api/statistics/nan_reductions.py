"""Reductions that skip NaN. Where every element is NaN, nothing warns."""

from __future__ import annotations

import math

from glarray import _dtypes as dtypes
from glarray._algorithms.variance import nan_mean_over, nan_replaced, nan_variance_over
from glarray._api.array import Array
from glarray._api.conventions.arguments import Axes, DTypeLike, axes_of, real_of, tensor_of
from glarray._api.conventions.keywords import Out, call_into
from glarray._api.conventions.scalars import wrap
from glarray._api.marker import composite
from glarray._api.statistics.cumulative import running_or_flat
from glarray._api.statistics.moments import floating, variates
from glarray._api.statistics.reductions import accumulate, extreme
from glarray._recording.reductions import reduce
from glarray._recording.tensor import Tensor, apply, where

__all__ = [
    "nancumprod",
    "nancumsum",
    "nanmax",
    "nanmean",
    "nanmin",
    "nanprod",
    "nanstd",
    "nansum",
    "nanvar",
]


@composite
def nansum(
    a: Array,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
) -> Array:
    """The sum over ``axis``, with NaN counted as 0."""
    if out is not None:
        return call_into("nansum", out, nansum, a, axis, dtype=dtype, keepdims=keepdims)
    x = wrap(nan_replaced(tensor_of("nansum", a), 0))
    return accumulate("nansum", "add", x, axis, dtype, keepdims)


@composite
def nanprod(
    a: Array,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
) -> Array:
    """The product over ``axis``, with NaN counted as 1."""
    if out is not None:
        return call_into("nanprod", out, nanprod, a, axis, dtype=dtype, keepdims=keepdims)
    x = wrap(nan_replaced(tensor_of("nanprod", a), 1))
    return accumulate("nanprod", "multiply", x, axis, dtype, keepdims)


@composite
def nancumsum(
    a: Array, axis: int | None = None, dtype: DTypeLike | None = None, out: Out = None
) -> Array:
    """The running sum along ``axis``, or in flat order, with NaN counted as 0."""
    if out is not None:
        return call_into("nancumsum", out, nancumsum, a, axis, dtype=dtype)
    x = wrap(nan_replaced(tensor_of("nancumsum", a), 0))
    return running_or_flat("nancumsum", "add", x, axis, dtype)


@composite
def nancumprod(
    a: Array, axis: int | None = None, dtype: DTypeLike | None = None, out: Out = None
) -> Array:
    """The running product along ``axis``, or in flat order, with NaN counted as 1."""
    if out is not None:
        return call_into("nancumprod", out, nancumprod, a, axis, dtype=dtype)
    x = wrap(nan_replaced(tensor_of("nancumprod", a), 1))
    return running_or_flat("nancumprod", "multiply", x, axis, dtype)


def _extreme(name: str, op: str, a: Array, axis: Axes, keepdims: bool) -> Array:
    x = tensor_of(name, a)
    filled = wrap(nan_replaced(x, math.inf if op == "minimum" else -math.inf))
    result = extreme(name, op, filled, axis, keepdims)
    if x.dtype not in dtypes.FLOATING:
        return result
    axes = axes_of(name, axis, x.ndim)
    only_nan = reduce("logical_and", apply("isnan", x), axes, keepdims=keepdims)
    return wrap(where(only_nan, math.nan, result._tensor))


@composite
def nanmin(a: Array, axis: Axes = None, out: Out = None, keepdims: bool = False) -> Array:
    """The least element over ``axis`` that is not NaN, or NaN if there is none."""
    if out is not None:
        return call_into("nanmin", out, nanmin, a, axis, keepdims=keepdims)
    return _extreme("nanmin", "minimum", a, axis, keepdims)


@composite
def nanmax(a: Array, axis: Axes = None, out: Out = None, keepdims: bool = False) -> Array:
    """The greatest element over ``axis`` that is not NaN, or NaN if there is none."""
    if out is not None:
        return call_into("nanmax", out, nanmax, a, axis, keepdims=keepdims)
    return _extreme("nanmax", "maximum", a, axis, keepdims)


@composite
def nanmean(
    a: Array,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
) -> Array:
    """The mean over ``axis`` of the elements that are not NaN."""
    if out is not None:
        return call_into("nanmean", out, nanmean, a, axis, dtype=dtype, keepdims=keepdims)
    x = floating("nanmean", a, dtype)
    return wrap(nan_mean_over(x, axes_of("nanmean", axis, x.ndim), keepdims))


def _variance(
    name: str, a: Array, axis: Axes, dtype: DTypeLike | None, ddof: float, keepdims: bool
) -> Tensor:
    x = variates(name, a, dtype)
    return nan_variance_over(x, axes_of(name, axis, x.ndim), real_of(name, "ddof", ddof), keepdims)


@composite
def nanvar(
    a: Array,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: float = 0,
    keepdims: bool = False,
) -> Array:
    """The variance over ``axis`` of the elements that are not NaN."""
    if out is not None:
        return call_into("nanvar", out, nanvar, a, axis, dtype=dtype, ddof=ddof, keepdims=keepdims)
    return wrap(_variance("nanvar", a, axis, dtype, ddof, keepdims))


@composite
def nanstd(
    a: Array,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: float = 0,
    keepdims: bool = False,
) -> Array:
    """The standard deviation over ``axis`` of the elements that are not NaN."""
    if out is not None:
        return call_into("nanstd", out, nanstd, a, axis, dtype=dtype, ddof=ddof, keepdims=keepdims)
    return wrap(apply("sqrt", _variance("nanstd", a, axis, dtype, ddof, keepdims)))
