"""Medians, quantiles and percentiles. A slice that holds NaN gives NaN."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from glarray import _dtypes as dtypes
from glarray._algorithms.order_statistics import (
    METHODS,
    Ranks,
    float_dtype,
    medians,
    quantiles,
    weighted_quantiles,
)
from glarray._api.array import Array
from glarray._api.conventions.arguments import Axes, axes_of, require_dtype, tensor_of, tensors_of
from glarray._api.conventions.keywords import Out, call_into
from glarray._api.conventions.scalars import wrap, wrap_mutable
from glarray._api.marker import composite
from glarray._dtypes import DType
from glarray._recording.reductions import as_rows, reduced_shape
from glarray._recording.tensor import Tensor
from glarray._recording.transfer import to_host

__all__ = ["median", "percentile", "quantile"]

Levels = float | Sequence[float] | Array


def _wrapped(result: Tensor, keepdims: bool) -> Array:
    return (wrap_mutable if keepdims else wrap)(result.copy())


@composite
def median(
    a: Array,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """The middle value over ``axis``, or the mean of the middle two. ``a`` is never changed.

    >>> print(median([1, 2, 4, 9]))
    3.0
    """
    if out is not None:
        return call_into(
            "median", out, median, a, axis, overwrite_input=overwrite_input, keepdims=keepdims
        )
    x = tensor_of("median", a)
    axes = axes_of("median", axis, x.ndim)
    shape = reduced_shape(x.shape, axes, keepdims=keepdims)
    return _wrapped(medians(as_rows(x, axes)).reshape(shape), keepdims)


def _levels(name: str, q: Levels, whole: int) -> Ranks:
    levels = to_host(q._tensor) if isinstance(q, Array) else np.asarray(q)
    if levels.dtype.kind not in "biuf":
        raise TypeError(f"{name}: q must be real, got {q!r}")
    outside = levels[~((levels >= 0) & (levels <= whole))]
    if outside.size:
        raise ValueError(f"{name}: q must lie in [0, {whole}], got {outside[0]}")
    return levels if whole == 1 else np.asarray(levels / whole)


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
    if method not in METHODS:
        raise ValueError(f"{name}: method {method!r} is not one of {', '.join(METHODS)}")
    if weights is not None and method != "inverted_cdf":
        raise ValueError(f"{name}: only method 'inverted_cdf' takes weights, got {method!r}")
    axes, levels = axes_of(name, axis, x.ndim), _levels(name, q, 100 if name == "percentile" else 1)
    shape = (*levels.shape, *reduced_shape(x.shape, axes, keepdims=keepdims))
    rows, levels = as_rows(x, axes), levels.reshape(-1)
    if not rows.shape[1]:
        raise IndexError(f"{name}: there are no elements on axes {axes} of shape {x.shape}")
    if weights is not None:
        return weighted_quantiles(
            name, rows, _aligned_weights(name, x, axes, weights), levels
        ).reshape(shape)
    return quantiles(rows, levels, method, _interpolation_dtype(x, q, levels)).reshape(shape)


def _interpolation_dtype(x: Tensor, q: Levels, levels: Ranks) -> DType:
    if type(q) in (int, float):
        return float_dtype(x)
    single = levels.dtype == np.float32
    return x.device.promote(x.dtype, dtypes.float32 if single else x.device.config.default_float)


@composite
def quantile(
    a: Array,
    q: Levels,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Array | None = None,
) -> Array:
    """The values below which the shares ``q`` of the data lie. The axes of ``q`` come first.

    ``method`` is any of NumPy's thirteen, and ``weights`` go with "inverted_cdf" alone.

    >>> print(quantile([1, 2, 4], [0.25, 0.5]))
    [1.5 2. ]
    """
    if out is not None:
        return call_into(
            "quantile",
            out,
            quantile,
            a,
            q,
            axis,
            overwrite_input=overwrite_input,
            method=method,
            keepdims=keepdims,
            weights=weights,
        )
    result = _quantile("quantile", a, q, axis, method, keepdims, weights)
    return _wrapped(result, keepdims)


@composite
def percentile(
    a: Array,
    q: Levels,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Array | None = None,
) -> Array:
    """``quantile``, with ``q`` from 0 to 100.

    >>> print(percentile([1, 2, 4], [25, 50]))
    [1.5 2. ]
    """
    if out is not None:
        return call_into(
            "percentile",
            out,
            percentile,
            a,
            q,
            axis,
            overwrite_input=overwrite_input,
            method=method,
            keepdims=keepdims,
            weights=weights,
        )
    result = _quantile("percentile", a, q, axis, method, keepdims, weights)
    return _wrapped(result, keepdims)
