"""Sums, products, extremes and tests of truth. Sums are blocked, and the same on every run."""

from __future__ import annotations

from typing import Any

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
    reduced_axes,
    require_dtype,
    tensor_of,
)
from glarray._api.conventions.conversion import cast, convert
from glarray._api.conventions.keywords import Out, call_into, mask_of
from glarray._api.conventions.masks import is_selection, reduced_under_mask
from glarray._api.conventions.scalars import wrap
from glarray._api.marker import composite
from glarray._dtypes import DType
from glarray._recording import tensor
from glarray._recording.reductions import reduce, reduced_shape
from glarray._recording.tensor import Tensor
from glarray._recording.transfer import is_violated
from glarray._runtime.device import Device

__all__ = ["all", "any", "max", "min", "prod", "ptp", "sum"]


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
    if is_selection(x) and (op == "add" or x.dtype not in dtypes.COMPLEX):

        def of_chosen(chosen: Selection, axes: tuple[int, ...]) -> Tensor:
            return accumulate(name, op, wrap(chosen.padded(op)), axes, dtype, False)._tensor

        if (result := reduced_under_mask(of_chosen, x, axis, keepdims)) is not None:
            return result
    source = tensor_of(name, x)
    axes, wanted = (
        reduced_axes(name, axis, len(source.layout.shape)),
        accumulator(name, source, dtype),
    )
    if op == "multiply" and wanted in dtypes.FLOATING:
        source.device.require(name, wanted)
        return wrap(product(cast(name, source, wanted), axes, keepdims=keepdims))
    if source.layout.dtype.category == "complex":
        source = cast(name, source, wanted)
    return wrap(reduce(op, source, axes, wanted, keepdims=keepdims))


def _only_where(name: str, x: Tensor, mask: Any, filler: Tensor | bool) -> Array:
    return wrap(x if mask is True else tensor.where(mask_of(name, x, mask), x, filler))


def _start(name: str, initial: Any, dtype: DType, device: Device) -> Tensor:
    start = convert(name, initial, dtype, device)
    if start.ndim:
        raise ValueError(f"{name}: initial must be one number, got shape {start.shape}")
    return start


def accumulate_some(
    name: str,
    op: str,
    x: Array,
    axis: Axes,
    dtype: DTypeLike | None,
    keepdims: bool,
    initial: Any,
    mask: Any,
) -> Array:
    """``accumulate``, with NumPy's ``initial`` and ``where``."""
    chosen = _only_where(name, tensor_of(name, x), mask, op == "multiply")
    total = accumulate(name, op, chosen, axis, dtype, keepdims)._tensor
    if initial is not None:
        total = tensor.apply(op, _start(name, initial, total.dtype, total.device), total)
    return wrap(total)


def extreme_of_some(
    name: str, op: str, x: Array, axis: Axes, keepdims: bool, initial: Any, mask: Any
) -> Array:
    """``extreme``, with NumPy's ``initial`` and ``where``."""
    if initial is None:
        raise ValueError(f"{name}: where needs an initial value, in case it chooses nothing")
    source = tensor_of(name, x)
    start = _start(name, initial, source.dtype, source.device)
    if not source.size:
        shape = reduced_shape(source.shape, axes_of(name, axis, source.ndim), keepdims=keepdims)
        return wrap(start.broadcast_to(shape).copy())
    best = extreme(name, op, _only_where(name, source, mask, start), axis, keepdims)
    return wrap(tensor.apply(op, start, best._tensor))


@composite
def sum(
    x: Array,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """The sum over ``axis``, or over all axes.

    >>> print(sum([1, 2, 4], where=[True, False, True]))
    5
    """
    if out is not None:
        return call_into(
            "sum", out, sum, x, axis, dtype=dtype, keepdims=keepdims, initial=initial, where=where
        )
    if initial is not None or where is not True:
        return accumulate_some("sum", "add", x, axis, dtype, keepdims, initial, where)
    return accumulate("sum", "add", x, axis, dtype, keepdims)


@composite
def prod(
    x: Array,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """The product over ``axis``, or over all axes.

    >>> print(prod([2, 3, 4]))
    24
    """
    if out is not None:
        return call_into(
            "prod", out, prod, x, axis, dtype=dtype, keepdims=keepdims, initial=initial, where=where
        )
    if initial is not None or where is not True:
        return accumulate_some("prod", "multiply", x, axis, dtype, keepdims, initial, where)
    return accumulate("prod", "multiply", x, axis, dtype, keepdims)


def extreme(name: str, op: str, x: Array, axis: Axes, keepdims: bool) -> Array:
    """The maximum or the minimum, as the function called ``name``."""
    if is_selection(x):

        def of_chosen(chosen: Selection, axes: tuple[int, ...]) -> Tensor | None:
            best = reduce(op, chosen.padded(op), axes)
            is_empty = ~reduce("logical_or", chosen.mask, range(chosen.mask.ndim))
            return None if is_violated(is_empty) else best  # to raise below

        if (result := reduced_under_mask(of_chosen, x, axis, keepdims)) is not None:
            return result
    source = tensor_of(name, x)
    axes = reduced_axes(name, axis, len(source.layout.shape))
    if not source.layout.size and not count_over(source, axes):
        raise ValueError(f"{name}: there is no element to choose in shape {source.shape}")
    return wrap(reduce(op, source, axes, keepdims=keepdims))


@composite
def max(
    x: Array,
    /,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """The greatest element over ``axis``, or NaN if there is one.

    >>> print(max([[1, 5], [3, 2]], 0))
    [3 5]
    """
    if out is not None:
        return call_into("max", out, max, x, axis, keepdims=keepdims, initial=initial, where=where)
    if initial is not None or where is not True:
        return extreme_of_some("max", "maximum", x, axis, keepdims, initial, where)
    return extreme("max", "maximum", x, axis, keepdims)


@composite
def min(
    x: Array,
    /,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """The least element over ``axis``, or NaN if there is one.

    >>> print(min([4, 2], initial=3))
    2
    """
    if out is not None:
        return call_into("min", out, min, x, axis, keepdims=keepdims, initial=initial, where=where)
    if initial is not None or where is not True:
        return extreme_of_some("min", "minimum", x, axis, keepdims, initial, where)
    return extreme("min", "minimum", x, axis, keepdims)


@composite
def ptp(a: Array, axis: Axes = None, out: Out = None, keepdims: bool = False) -> Array:
    """The greatest element over ``axis`` less the least. Integers wrap around.

    >>> print(ptp([4, 9, 2]))
    7
    """
    if out is not None:
        return call_into("ptp", out, ptp, a, axis, keepdims=keepdims)
    x = array_of("ptp", a)
    require_dtype("ptp", x._tensor, dtypes.NUMERIC)
    high, low = (extreme("ptp", op, x, axis, keepdims) for op in ("maximum", "minimum"))
    return high - low


def _test(name: str, op: str, x: Array, axis: Axes, keepdims: bool) -> Array:
    def of_chosen(chosen: Selection, axes: tuple[int, ...]) -> Tensor:
        return reduce(op, chosen.padded(op), axes, dtypes.bool)

    if (result := reduced_under_mask(of_chosen, x, axis, keepdims)) is not None:
        return result
    source = tensor_of(name, x)
    return wrap(
        reduce(op, source, reduced_axes(name, axis, source.ndim), dtypes.bool, keepdims=keepdims)
    )


@composite
def all(
    x: Array, /, axis: Axes = None, out: Out = None, keepdims: bool = False, *, where: Any = True
) -> Array:
    """Whether every element over ``axis`` is true. NaN is true.

    >>> print(all([[1, 0], [1, 1]], 1))
    [False  True]
    """
    if out is not None:
        return call_into("all", out, all, x, axis, keepdims=keepdims, where=where)
    if where is not True:
        x = _only_where("all", tensor_of("all", x), where, True)
    return _test("all", "logical_and", x, axis, keepdims)


@composite
def any(
    x: Array, /, axis: Axes = None, out: Out = None, keepdims: bool = False, *, where: Any = True
) -> Array:
    """Whether any element over ``axis`` is true. NaN is true.

    >>> print(any([[1, 0], [0, 0]], 1))
    [ True False]
    """
    if out is not None:
        return call_into("any", out, any, x, axis, keepdims=keepdims, where=where)
    if where is not True:
        x = _only_where("any", tensor_of("any", x), where, False)
    return _test("any", "logical_or", x, axis, keepdims)
