"""Reductions that skip NaN. Where every element is NaN, nothing warns."""

from __future__ import annotations

import math
from typing import Any

from glarray import _dtypes as dtypes
from glarray._algorithms.variance import masked_mean, nan_replaced
from glarray._api.array import Array
from glarray._api.conventions.arguments import Axes, DTypeLike, axes_of, reduced_axes, tensor_of
from glarray._api.conventions.keywords import Out, call_into, mask_of
from glarray._api.conventions.scalars import wrap
from glarray._api.marker import composite
from glarray._api.statistics.cumulative import running_or_flat
from glarray._api.statistics.moments import floating, spread
from glarray._api.statistics.reductions import accumulate_some, extreme, extreme_of_some
from glarray._recording import tensor
from glarray._recording.reductions import reduce
from glarray._recording.tensor import Tensor, apply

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
    initial: Any = None,
    where: Any = True,
) -> Array:
    """The sum over ``axis``, with NaN counted as 0.

    >>> print(nansum([2, nan, 3]))
    5.0
    """
    if out is not None:
        return call_into(
            "nansum",
            out,
            nansum,
            a,
            axis,
            dtype=dtype,
            keepdims=keepdims,
            initial=initial,
            where=where,
        )
    x = wrap(nan_replaced(tensor_of("nansum", a), 0))
    return accumulate_some("nansum", "add", x, axis, dtype, keepdims, initial, where)


@composite
def nanprod(
    a: Array,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """The product over ``axis``, with NaN counted as 1.

    >>> print(nanprod([2, nan, 3]))
    6.0
    """
    if out is not None:
        return call_into(
            "nanprod",
            out,
            nanprod,
            a,
            axis,
            dtype=dtype,
            keepdims=keepdims,
            initial=initial,
            where=where,
        )
    x = wrap(nan_replaced(tensor_of("nanprod", a), 1))
    return accumulate_some("nanprod", "multiply", x, axis, dtype, keepdims, initial, where)


@composite
def nancumsum(
    a: Array, axis: int | None = None, dtype: DTypeLike | None = None, out: Out = None
) -> Array:
    """The running sum along ``axis``, or in flat order, with NaN counted as 0.

    >>> print(nancumsum([2, nan, 3]))
    [2. 2. 5.]
    """
    if out is not None:
        return call_into("nancumsum", out, nancumsum, a, axis, dtype=dtype)
    x = wrap(nan_replaced(tensor_of("nancumsum", a), 0))
    return running_or_flat("nancumsum", "add", x, axis, dtype)


@composite
def nancumprod(
    a: Array, axis: int | None = None, dtype: DTypeLike | None = None, out: Out = None
) -> Array:
    """The running product along ``axis``, or in flat order, with NaN counted as 1.

    >>> print(nancumprod([2, nan, 3]))
    [2. 2. 6.]
    """
    if out is not None:
        return call_into("nancumprod", out, nancumprod, a, axis, dtype=dtype)
    x = wrap(nan_replaced(tensor_of("nancumprod", a), 1))
    return running_or_flat("nancumprod", "multiply", x, axis, dtype)


def _extreme(
    name: str, op: str, a: Array, axis: Axes, keepdims: bool, initial: Any, mask: Any
) -> Array:
    x, far = tensor_of(name, a), math.inf if op == "minimum" else -math.inf
    filled = wrap(nan_replaced(x, complex(far, far) if x.dtype in dtypes.COMPLEX else far))
    if initial is not None or mask is not True:
        return extreme_of_some(name, op, filled, axis, keepdims, initial, mask)
    result = extreme(name, op, filled, axis, keepdims)
    if x.dtype not in dtypes.FLOATING:
        return result
    axes = reduced_axes(name, axis, x.ndim)
    only_nan = reduce("logical_and", apply("isnan", x), axes, keepdims=keepdims)
    return wrap(tensor.where(only_nan, math.nan, result._tensor))


@composite
def nanmin(
    a: Array,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """The least element over ``axis`` that is not NaN, or NaN if there is none.

    >>> print(nanmin([2, nan, 3]))
    2.0
    """
    if out is not None:
        return call_into("nanmin", out, nanmin, a, axis, None, keepdims, initial, where)
    return _extreme("nanmin", "minimum", a, axis, keepdims, initial, where)


@composite
def nanmax(
    a: Array,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """The greatest element over ``axis`` that is not NaN, or NaN if there is none.

    >>> print(nanmax([2, nan, 3]))
    3.0
    """
    if out is not None:
        return call_into("nanmax", out, nanmax, a, axis, None, keepdims, initial, where)
    return _extreme("nanmax", "maximum", a, axis, keepdims, initial, where)


def _numbers(name: str, x: Tensor, mask: Any) -> Tensor:
    """Which elements count."""
    is_number = ~apply("isnan", x)
    return is_number if mask is True else is_number & mask_of(name, x, mask)


@composite
def nanmean(
    a: Array,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: Any = True,
) -> Array:
    """The mean over ``axis`` of the elements that are not NaN.

    >>> print(nanmean([2, nan, 3]))
    2.5
    """
    if out is not None:
        return call_into(
            "nanmean", out, nanmean, a, axis, dtype=dtype, keepdims=keepdims, where=where
        )
    x = floating("nanmean", a, dtype)
    axes = axes_of("nanmean", axis, x.ndim)
    return wrap(masked_mean(x, _numbers("nanmean", x, where), axes, keepdims=keepdims))


@composite
def nanvar(
    a: Array,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Any = True,
    mean: Array | None = None,
    correction: float = 0.0,
) -> Array:
    """The variance over ``axis`` of the elements that are not NaN.

    >>> print(nanvar([2, nan, 3]))
    0.25
    """
    x = tensor_of("nanvar", a)
    numbers = wrap(_numbers("nanvar", x, where))
    return spread("nanvar", wrap(x), axis, dtype, out, ddof, keepdims, numbers, mean, correction)


@composite
def nanstd(
    a: Array,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Any = True,
    mean: Array | None = None,
    correction: float = 0.0,
) -> Array:
    """The standard deviation over ``axis`` of the elements that are not NaN.

    >>> print(nanstd([2, nan, 3]))
    0.5
    """
    x = tensor_of("nanstd", a)
    numbers = wrap(_numbers("nanstd", x, where))
    return spread("nanstd", wrap(x), axis, dtype, out, ddof, keepdims, numbers, mean, correction)
