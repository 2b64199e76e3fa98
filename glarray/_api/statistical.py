"""The standard's statistical reductions. Sums are blocked, and the same on every run."""

from __future__ import annotations

import math

from glarray import _dtypes as dtypes
from glarray._algorithms.products import product
from glarray._api.arguments import (
    Axes,
    DTypeLike,
    as_floating,
    axes_of,
    dtype_of,
    real_of,
    require_dtype,
    tensor_of,
)
from glarray._api.array import Array, wrap
from glarray._api.conversion import cast
from glarray._dtypes import DType
from glarray._recording.primitives import make_complex
from glarray._recording.reductions import reduce
from glarray._recording.tensor import Tensor, apply


def accumulator(name: str, x: Tensor, dtype: DTypeLike | None) -> DType:
    """The dtype of a sum or product: narrow integers widen to the default integer's size."""
    if dtype is not None:
        return dtype_of(name, dtype)
    default = x.device.config.default_int
    if x.dtype in dtypes.FLOATING or x.dtype.itemsize >= default.itemsize:
        return x.dtype
    return dtypes.BY_NAME[f"u{default}"] if x.dtype in dtypes.UNSIGNED else default


def accumulate(
    name: str, op: str, x: Array, axis: Axes, dtype: DTypeLike | None, keepdims: bool
) -> Array:
    """The sum or the product, as the function called ``name``."""
    source = tensor_of(name, x)
    axes, wanted = axes_of(name, axis, source.ndim), accumulator(name, source, dtype)
    if op == "multiply" and wanted in dtypes.FLOATING:
        source.device.require(name, wanted)
        return wrap(product(cast(name, source, wanted), axes, keepdims=keepdims))
    if source.dtype in dtypes.COMPLEX:
        source = cast(name, source, wanted)
    return wrap(reduce(op, source, axes, wanted, keepdims=keepdims))


def sum(
    x: Array, /, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Array:
    """The sum over ``axis``, or over all axes."""
    return accumulate("sum", "add", x, axis, dtype, keepdims)


def prod(
    x: Array, /, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Array:
    """The product over ``axis``, or over all axes."""
    return accumulate("prod", "multiply", x, axis, dtype, keepdims)


def extreme(name: str, op: str, x: Array, axis: Axes, keepdims: bool) -> Array:
    """The maximum or the minimum, as the function called ``name``."""
    source = tensor_of(name, x)
    require_dtype(name, source, dtypes.REAL | dtypes.BOOLEAN)
    axes = axes_of(name, axis, source.ndim)
    if not _count(source, axes):
        raise ValueError(f"{name}: there is no element to choose in shape {source.shape}")
    return wrap(reduce(op, source, axes, keepdims=keepdims))


def max(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The greatest element over ``axis``, or NaN if there is one."""
    return extreme("max", "maximum", x, axis, keepdims)


def min(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The least element over ``axis``, or NaN if there is one."""
    return extreme("min", "minimum", x, axis, keepdims)


def _count(x: Tensor, axes: tuple[int, ...]) -> int:
    shape = x.layout.shape
    return math.prod([shape[axis] for axis in axes])


def floating(name: str, x: Array, dtype: DTypeLike | None) -> Tensor:
    """``x`` in the floating dtype that its mean has."""
    source = tensor_of(name, x)
    if dtype is not None:
        source = cast(name, source, dtype_of(name, dtype))
        require_dtype(name, source, dtypes.FLOATING)
    return as_floating(source)


def variates(name: str, x: Array, dtype: DTypeLike | None) -> Tensor:
    """``x`` in the dtype that its variance is computed in. A real one keeps the imaginary parts."""
    source = tensor_of(name, x)
    if dtype is not None and source.dtype in dtypes.COMPLEX:
        wanted = dtype_of(name, dtype)
        dtype = dtypes.complex_of(wanted) if wanted in dtypes.FLOATING else wanted
    return floating(name, wrap(source), dtype)


def _mean(x: Tensor, axes: tuple[int, ...], keepdims: bool) -> Tensor:
    total, count = reduce("add", x, axes, keepdims=keepdims), float(_count(x, axes))
    if x.dtype in dtypes.COMPLEX:  # a complex division would spread a NaN to the other part
        return make_complex(apply("real", total) / count, apply("imag", total) / count)
    return total / count


def mean(
    x: Array, /, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Array:
    """The mean over ``axis``. Integers give the default float dtype."""
    source = floating("mean", x, dtype)
    return wrap(_mean(source, axes_of("mean", axis, source.ndim), keepdims))


def squared_magnitude(x: Tensor) -> Tensor:
    """``abs(x) ** 2``, without a root."""
    return apply("real", x) ** 2 + apply("imag", x) ** 2 if x.dtype in dtypes.COMPLEX else x * x


def _variance(
    name: str, x: Tensor, axis: Axes, correction: float, ddof: float, keepdims: bool
) -> Tensor:
    correction, ddof = real_of(name, "correction", correction), real_of(name, "ddof", ddof)
    if correction and ddof:
        raise ValueError(f"{name}: give correction or ddof, not both")
    axes = axes_of(name, axis, x.ndim)
    squares = squared_magnitude(x - _mean(x, axes, keepdims=True))
    freedom = _count(x, axes) - (correction or ddof)
    return reduce("add", squares, axes, keepdims=keepdims) / (freedom if freedom > 0 else math.nan)


def var(
    x: Array,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    *,
    correction: float = 0.0,
    keepdims: bool = False,
    ddof: float = 0,
) -> Array:
    """The variance over ``axis``, in two passes. ``ddof`` is NumPy's name for ``correction``."""
    return wrap(_variance("var", variates("var", x, dtype), axis, correction, ddof, keepdims))


def std(
    x: Array,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    *,
    correction: float = 0.0,
    keepdims: bool = False,
    ddof: float = 0,
) -> Array:
    """The standard deviation over ``axis``: the square root of ``var``."""
    variance = _variance("std", variates("std", x, dtype), axis, correction, ddof, keepdims)
    return wrap(apply("sqrt", variance))
