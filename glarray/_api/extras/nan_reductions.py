"""Reductions that skip NaN. Where every element is NaN, nothing warns."""

from __future__ import annotations

import math

from glarray import _dtypes as dtypes
from glarray._api import statistical
from glarray._api.arguments import Axes, DTypeLike, axes_of, real_of, tensor_of
from glarray._api.array import Array, wrap
from glarray._api.elementwise import add, multiply
from glarray._api.extras.spellings import lines
from glarray._api.searching import count_nonzero
from glarray._recording.reductions import reduce
from glarray._recording.tensor import Tensor, apply, where


def _filled(x: Tensor, value: float) -> Tensor:
    return where(apply("isnan", x), value, x) if x.dtype in dtypes.FLOATING else x


def nansum(
    a: Array, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Array:
    """The sum over ``axis``, with NaN counted as 0."""
    x = wrap(_filled(tensor_of("nansum", a), 0))
    return statistical.accumulate("nansum", "add", x, axis, dtype, keepdims)


def nanprod(
    a: Array, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Array:
    """The product over ``axis``, with NaN counted as 1."""
    x = wrap(_filled(tensor_of("nanprod", a), 1))
    return statistical.accumulate("nanprod", "multiply", x, axis, dtype, keepdims)


def nancumsum(a: Array, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    """The running sum along ``axis``, or in flat order, with NaN counted as 0."""
    x = wrap(_filled(tensor_of("nancumsum", a), 0))
    return add.accumulate(*lines("nancumsum", x, axis, dtype))


def nancumprod(a: Array, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    """The running product along ``axis``, or in flat order, with NaN counted as 1."""
    x = wrap(_filled(tensor_of("nancumprod", a), 1))
    return multiply.accumulate(*lines("nancumprod", x, axis, dtype))


def _extreme(name: str, op: str, a: Array, axis: Axes, keepdims: bool) -> Array:
    x = tensor_of(name, a)
    filled = wrap(_filled(x, math.inf if op == "minimum" else -math.inf))
    result = statistical.extreme(name, op, filled, axis, keepdims)
    if x.dtype not in dtypes.FLOATING:
        return result
    axes = axes_of(name, axis, x.ndim)
    only_nan = reduce("logical_and", apply("isnan", x), axes, keepdims=keepdims)
    return wrap(where(only_nan, math.nan, result._tensor))


def nanmin(a: Array, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The least element over ``axis`` that is not NaN, or NaN if there is none."""
    return _extreme("nanmin", "minimum", a, axis, keepdims)


def nanmax(a: Array, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The greatest element over ``axis`` that is not NaN, or NaN if there is none."""
    return _extreme("nanmax", "maximum", a, axis, keepdims)


def _count(x: Tensor, axes: tuple[int, ...], keepdims: bool) -> Tensor:
    count = count_nonzero(wrap(~apply("isnan", x)), axes, keepdims=keepdims)
    return count._tensor.astype(dtypes.real_part(x.dtype))


def _mean(x: Tensor, axes: tuple[int, ...], keepdims: bool) -> Tensor:
    return reduce("add", _filled(x, 0), axes, keepdims=keepdims) / _count(x, axes, keepdims)


def nanmean(
    a: Array, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Array:
    """The mean over ``axis`` of the elements that are not NaN."""
    x = statistical.floating("nanmean", a, dtype)
    return wrap(_mean(x, axes_of("nanmean", axis, x.ndim), keepdims))


def _variance(
    name: str, a: Array, axis: Axes, dtype: DTypeLike | None, ddof: float, keepdims: bool
) -> Tensor:
    x = statistical.variates(name, a, dtype)
    axes = axes_of(name, axis, x.ndim)
    deviation = where(apply("isnan", x), 0, x - _mean(x, axes, keepdims=True))
    total = reduce("add", statistical.squared_magnitude(deviation), axes, keepdims=keepdims)
    freedom = _count(x, axes, keepdims) - real_of(name, "ddof", ddof)
    return where(freedom > 0, total / freedom, math.nan)


def nanvar(
    a: Array,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
) -> Array:
    """The variance over ``axis`` of the elements that are not NaN."""
    return wrap(_variance("nanvar", a, axis, dtype, ddof, keepdims))


def nanstd(
    a: Array,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
) -> Array:
    """The standard deviation over ``axis`` of the elements that are not NaN."""
    return wrap(apply("sqrt", _variance("nanstd", a, axis, dtype, ddof, keepdims)))
