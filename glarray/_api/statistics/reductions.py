"""Sums, products, extremes and tests of truth. Sums are blocked, and the same on every run."""

from __future__ import annotations

from glarray import _dtypes as dtypes
from glarray._algorithms.products import product
from glarray._algorithms.selection import Selection
from glarray._algorithms.variance import count_over
from glarray._api.array import Array
from glarray._api.conventions.arguments import (
    Axes,
    DTypeLike,
    array_of,
    axes_of,
    dtype_of,
    require_dtype,
    tensor_of,
)
from glarray._api.conventions.conversion import cast
from glarray._api.conventions.keywords import Out, call_into
from glarray._api.conventions.masks import is_selection, reduced_under_mask
from glarray._api.conventions.scalars import wrap
from glarray._api.marker import composite
from glarray._dtypes import DType
from glarray._recording.reductions import reduce
from glarray._recording.tensor import Tensor
from glarray._recording.transfer import any_true

__all__ = ["all", "any", "max", "min", "prod", "ptp", "sum"]

_ORDERED = dtypes.REAL | dtypes.BOOLEAN


def accumulator(name: str, x: Tensor, dtype: DTypeLike | None) -> DType:
    """The dtype of a sum or product: narrow integers widen to the default integer's size."""
    if dtype is not None:
        return dtype_of(name, dtype)
    own, default = x.layout.dtype, x.layout.device.config.default_int
    if own in dtypes.FLOATING or own.itemsize >= default.itemsize:
        return own
    return dtypes.BY_NAME[f"u{default}"] if own in dtypes.UNSIGNED else default


def accumulate(
    name: str, op: str, x: Array, axis: Axes, dtype: DTypeLike | None, keepdims: bool
) -> Array:
    """The sum or the product, as the function called ``name``."""
    if is_selection(x) and (op == "add" or x.dtype in _ORDERED):

        def of_chosen(chosen: Selection, axes: tuple[int, ...]) -> Tensor:
            return accumulate(name, op, wrap(chosen.padded(op)), axes, dtype, False)._tensor

        if (result := reduced_under_mask(of_chosen, x, axis, keepdims)) is not None:
            return result
    source = tensor_of(name, x)
    axes, wanted = axes_of(name, axis, len(source.layout.shape)), accumulator(name, source, dtype)
    if op == "multiply" and wanted in dtypes.FLOATING:
        source.device.require(name, wanted)
        return wrap(product(cast(name, source, wanted), axes, keepdims=keepdims))
    if source.layout.dtype.category == "complex":
        source = cast(name, source, wanted)
    return wrap(reduce(op, source, axes, wanted, keepdims=keepdims))


@composite
def sum(
    x: Array,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
) -> Array:
    """The sum over ``axis``, or over all axes."""
    if out is not None:
        return call_into("sum", out, sum, x, axis, dtype=dtype, keepdims=keepdims)
    return accumulate("sum", "add", x, axis, dtype, keepdims)


@composite
def prod(
    x: Array,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
) -> Array:
    """The product over ``axis``, or over all axes."""
    if out is not None:
        return call_into("prod", out, prod, x, axis, dtype=dtype, keepdims=keepdims)
    return accumulate("prod", "multiply", x, axis, dtype, keepdims)


def extreme(name: str, op: str, x: Array, axis: Axes, keepdims: bool) -> Array:
    """The maximum or the minimum, as the function called ``name``."""
    if is_selection(x) and x.dtype in _ORDERED:

        def of_chosen(chosen: Selection, axes: tuple[int, ...]) -> Tensor | None:
            best = reduce(op, chosen.padded(op), axes)
            return best if any_true(chosen.mask) else None  # to raise below

        if (result := reduced_under_mask(of_chosen, x, axis, keepdims)) is not None:
            return result
    source = tensor_of(name, x)
    require_dtype(name, source, _ORDERED)
    axes = axes_of(name, axis, len(source.layout.shape))
    if not source.layout.size and not count_over(source, axes):
        raise ValueError(f"{name}: there is no element to choose in shape {source.shape}")
    return wrap(reduce(op, source, axes, keepdims=keepdims))


@composite
def max(x: Array, /, axis: Axes = None, out: Out = None, keepdims: bool = False) -> Array:
    """The greatest element over ``axis``, or NaN if there is one."""
    if out is not None:
        return call_into("max", out, max, x, axis, keepdims=keepdims)
    return extreme("max", "maximum", x, axis, keepdims)


@composite
def min(x: Array, /, axis: Axes = None, out: Out = None, keepdims: bool = False) -> Array:
    """The least element over ``axis``, or NaN if there is one."""
    if out is not None:
        return call_into("min", out, min, x, axis, keepdims=keepdims)
    return extreme("min", "minimum", x, axis, keepdims)


@composite
def ptp(a: Array, axis: Axes = None, out: Out = None, keepdims: bool = False) -> Array:
    """The greatest element over ``axis`` less the least. Integers wrap around."""
    if out is not None:
        return call_into("ptp", out, ptp, a, axis, keepdims=keepdims)
    x = array_of("ptp", a)
    require_dtype("ptp", x._tensor, dtypes.REAL)
    high, low = (extreme("ptp", op, x, axis, keepdims) for op in ("maximum", "minimum"))
    return high - low


def _test(name: str, op: str, x: Array, axis: Axes, keepdims: bool) -> Array:
    def of_chosen(chosen: Selection, axes: tuple[int, ...]) -> Tensor:
        return reduce(op, chosen.padded(op), axes, dtypes.bool)

    if (result := reduced_under_mask(of_chosen, x, axis, keepdims)) is not None:
        return result
    source = tensor_of(name, x)
    return wrap(
        reduce(op, source, axes_of(name, axis, source.ndim), dtypes.bool, keepdims=keepdims)
    )


@composite
def all(x: Array, /, axis: Axes = None, out: Out = None, keepdims: bool = False) -> Array:
    """Whether every element over ``axis`` is true. NaN is true."""
    if out is not None:
        return call_into("all", out, all, x, axis, keepdims=keepdims)
    return _test("all", "logical_and", x, axis, keepdims)


@composite
def any(x: Array, /, axis: Axes = None, out: Out = None, keepdims: bool = False) -> Array:
    """Whether any element over ``axis`` is true. NaN is true."""
    if out is not None:
        return call_into("any", out, any, x, axis, keepdims=keepdims)
    return _test("any", "logical_or", x, axis, keepdims)
