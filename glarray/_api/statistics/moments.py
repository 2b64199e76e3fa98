"""Means, variances and covariances."""

from __future__ import annotations

import math
from typing import Any

from glarray import _dtypes as dtypes
from glarray._algorithms.selection import Selection
from glarray._algorithms.variance import (
    correlation,
    covariance,
    masked_mean,
    masked_variance,
    mean_over,
    variance_over,
)
from glarray._api.array import Array
from glarray._api.conventions.arguments import (
    Axes,
    DTypeLike,
    array_of,
    arrays_of,
    as_floating,
    axes_of,
    dtype_of,
    real_of,
    require_dtype,
    tensor_of,
    tensors_of,
)
from glarray._api.conventions.conversion import cast
from glarray._api.conventions.keywords import Out, call_into, mask_of
from glarray._api.conventions.masks import is_selection, reduced_under_mask
from glarray._api.conventions.scalars import wrap, wrap_mutable
from glarray._api.joining import joined
from glarray._api.marker import composite
from glarray._api.subscripts import assigned
from glarray._recording.reductions import reduced_shape
from glarray._recording.tensor import Tensor, apply, full
from glarray._recording.transfer import is_violated

__all__ = ["average", "corrcoef", "cov", "mean", "std", "var"]


def floating(name: str, x: Array, dtype: DTypeLike | None) -> Tensor:
    """``x`` in the floating dtype that its mean has."""
    source = x._tensor if type(x) is Array else tensor_of(name, x)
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


@composite
def mean(
    x: Array,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: Any = True,
) -> Array:
    """The mean over ``axis``. Integers give the default float dtype.

    >>> print(mean([[1, 2], [3, 6]], 0))
    [2. 4.]
    """
    if out is not None:
        return call_into("mean", out, mean, x, axis, dtype=dtype, keepdims=keepdims, where=where)
    if dtype is not None and dtype_of("mean", dtype) in dtypes.INTEGER:
        whole = array_of("mean", x).astype(dtype)
        return mean(whole, axis, keepdims=keepdims, where=where).astype(dtype)
    if where is not True:
        source = floating("mean", x, dtype)
        axes = axes_of("mean", axis, source.ndim)
        return wrap(masked_mean(source, mask_of("mean", source, where), axes, keepdims=keepdims))
    if is_selection(x):

        def of_chosen(chosen: Selection, axes: tuple[int, ...]) -> Tensor:
            source = floating("mean", wrap(chosen.values), dtype)
            return masked_mean(source, chosen.spread_mask(), axes, keepdims=False)

        if (result := reduced_under_mask(of_chosen, x, axis, keepdims)) is not None:
            return result
    source = floating("mean", x, dtype)
    return wrap(mean_over(source, axes_of("mean", axis, len(source.layout.shape)), keepdims))


def _variance(
    name: str,
    x: Array,
    axis: Axes,
    dtype: DTypeLike | None,
    correction: float,
    ddof: float,
    keepdims: bool,
    mask: Any,
    mean: Array | None,
) -> Tensor:
    correction, ddof = real_of(name, "correction", correction), real_of(name, "ddof", ddof)
    if correction and ddof:
        raise ValueError(f"{name}: give correction or ddof, not both")
    if mask is not True or mean is not None:
        source = variates(name, x, dtype)
        axes, chosen = axes_of(name, axis, source.ndim), mask_of(name, source, mask)
        centre = None if mean is None else assigned(name, source, mean, source.shape)
        variance = masked_variance(source, chosen, axes, correction or ddof, centre)
        return variance.reshape(reduced_shape(source.shape, axes, keepdims=keepdims))

    def of_chosen(chosen: Selection, axes: tuple[int, ...]) -> Tensor:
        source = variates(name, wrap(chosen.values), dtype)
        return masked_variance(source, chosen.spread_mask(), axes, correction or ddof)

    if (result := reduced_under_mask(of_chosen, x, axis, keepdims)) is not None:
        return result._tensor
    source = variates(name, x, dtype)
    return variance_over(source, axes_of(name, axis, source.ndim), correction or ddof, keepdims)


def spread(
    name: str,
    x: Array,
    axis: Axes,
    dtype: DTypeLike | None,
    out: Out,
    ddof: float,
    keepdims: bool,
    mask: Any,
    mean: Array | None,
    correction: float,
) -> Array:
    """The variance, or its root if ``name`` ends in "std"."""

    def compute(dtype: DTypeLike | None) -> Array:
        variance = _variance(name, x, axis, dtype, correction, ddof, keepdims, mask, mean)
        return wrap(apply("sqrt", variance) if name.endswith("std") else variance)

    return compute(dtype) if out is None else call_into(name, out, compute, dtype=dtype)


@composite
def var(
    x: Array,
    /,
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
    """The variance over ``axis``, in two passes. ``ddof`` is NumPy's name for ``correction``.

    >>> print(var([1, 5], ddof=1))
    8.0
    """
    return spread("var", x, axis, dtype, out, ddof, keepdims, where, mean, correction)


@composite
def std(
    x: Array,
    /,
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
    """The standard deviation over ``axis``: the square root of ``var``.

    >>> print(std([1, 5]))
    2.0
    """
    return spread("std", x, axis, dtype, out, ddof, keepdims, where, mean, correction)


@composite
def average(
    a: Array,
    axis: Axes = None,
    weights: Array | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """The weighted mean over ``axis``. Waits for the sums of the weights, to refuse a zero.

    ``weights`` has the shape of ``a``, or of the axes that ``axis`` names.
    ``returned`` adds those sums to the result.

    >>> print(average([1, 3], weights=[3, 1]))
    1.5
    """
    x = array_of("average", a)
    axes = axes_of("average", axis, x.ndim)
    if weights is None:
        means = x.mean(axes, keepdims=keepdims)
        count = math.prod([x.shape[k] for k in axes])
        return (means, wrap(full(means.shape, count, means.dtype, x.device))) if returned else means
    x, shares = arrays_of("average", (x, weights))
    if shares.shape != x.shape:
        message = f"average: weights of shape {shares.shape} do not fit axis {axis} of {x.shape}"
        if axis is None:
            raise TypeError(message)
        if shares.shape != tuple([x.shape[k] for k in axes]):
            raise ValueError(message)
        shares = shares.transpose(sorted(range(len(axes)), key=axes.__getitem__))
        shares = shares.reshape([size if k in axes else 1 for k, size in enumerate(x.shape)])
    floats = floating("average", x, None)
    shares = shares.astype(x.device.promote(floats.dtype, shares.dtype), copy=False)
    total = shares.sum(axes, keepdims=keepdims)
    if is_violated(total._tensor == 0):
        raise ZeroDivisionError("average: the weights sum to zero")
    means = (x * shares).sum(axes, keepdims=keepdims) / total
    return (means, wrap(total._tensor.broadcast_to(means.shape).copy())) if returned else means


def _variables(
    name: str, m: Array, y: Array | None, rowvar: bool, dtype: DTypeLike | None
) -> Tensor:
    """A floating matrix with a row for each variable."""
    parts = []
    for x in tensors_of(name, [m] if y is None else [m, y]):
        if x.ndim > 2:
            raise ValueError(f"{name}: the data may have at most 2 axes, got shape {x.shape}")
        parts.append(x.mT if x.ndim == 2 and not rowvar else x[(None,) * (2 - x.ndim)])
    rows = parts[0] if y is None else joined(name, parts, 0)
    if dtype is not None:
        return floating(name, wrap(rows), dtype)
    return rows.astype(rows.device.promote(rows.dtype, rows.device.config.default_float))


def _squeezed(matrix: Tensor) -> Tensor:
    return matrix.reshape(()) if matrix.size == 1 else matrix


def _column_weights(label: str, given: Array | None, rows: Tensor) -> Tensor | None:
    if given is None:
        return None
    weights = tensors_of("cov", (wrap(rows), given))[1]
    require_dtype("cov", weights, dtypes.ALL - dtypes.COMPLEX)
    if weights.shape != rows.shape[1:]:
        raise ValueError(f"cov: {label} needs shape {rows.shape[1:]}, got {weights.shape}")
    if is_violated(weights < 0):
        raise ValueError(f"cov: {label} cannot be negative")
    if label == "fweights" and is_violated(weights != apply("round", weights)):
        raise TypeError("cov: fweights must be whole numbers")
    return weights.astype(dtypes.real_part(rows.dtype))


@composite
def cov(
    m: Array,
    y: Array | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: Array | None = None,
    aweights: Array | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Array:
    """The covariance matrix of the rows of ``m`` and ``y``, or of their columns.

    ``fweights`` counts each observation and ``aweights`` weighs it. Checking them waits.

    >>> print(cov([0, 1, 2], [4, 2, 0])[0])
    [ 1. -2.]
    """
    rows = _variables("cov", m, y, rowvar, dtype)
    correction = real_of("cov", "ddof", (not bias) if ddof is None else ddof)
    counts, weights = (
        _column_weights("fweights", fweights, rows),
        _column_weights("aweights", aweights, rows),
    )
    return wrap_mutable(_squeezed(covariance(rows, correction, counts, weights)))


@composite
def corrcoef(
    x: Array, y: Array | None = None, rowvar: bool = True, *, dtype: DTypeLike | None = None
) -> Array:
    """The matrix of Pearson's correlations between the rows of ``x`` and ``y``, or the columns.

    >>> print(corrcoef([0, 1, 2], [2, 1, 0])[0])
    [ 1. -1.]
    """
    return wrap(_squeezed(correlation(_variables("corrcoef", x, y, rowvar, dtype))))
