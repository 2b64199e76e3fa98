"""Means, variances and covariances.

A variance takes two passes, the mean and then the squares about it, so that a large mean cancels
no digits.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from glarray import _dtypes as dtypes
from glarray._algorithms.linalg import matrices
from glarray._algorithms.matmul import route
from glarray._recording.creation import place_dtype
from glarray._recording.primitives import make_complex
from glarray._recording.reductions import reduce
from glarray._recording.replay import replayed
from glarray._recording.tensor import Tensor, apply, where


def count_over(x: Tensor, axes: tuple[int, ...]) -> int:
    """How many elements each result of a reduction over ``axes`` combines."""
    shape = x.layout.shape
    return math.prod([shape[axis] for axis in axes])


def _per_element(total: Tensor, count: Tensor | float) -> Tensor:
    if total.layout.dtype.category == "complex":
        # A complex division would spread a NaN to the other part.
        return make_complex(apply("real", total) / count, apply("imag", total) / count)
    return total / count


def mean_over(x: Tensor, axes: tuple[int, ...], keepdims: bool) -> Tensor:
    """The mean of a floating tensor."""
    return _per_element(reduce("add", x, axes, keepdims=keepdims), float(count_over(x, axes)))


def _count_chosen(x: Tensor, mask: Tensor, axes: tuple[int, ...], keepdims: bool) -> Tensor:
    count = reduce("add", mask.broadcast_to(x.shape), axes, place_dtype(x.size), keepdims=keepdims)
    return count.astype(dtypes.real_part(x.dtype))


@replayed
def masked_mean(x: Tensor, mask: Tensor, axes: tuple[int, ...], *, keepdims: bool) -> Tensor:
    """The mean of a floating tensor's elements at which ``mask`` is true."""
    total = reduce("add", where(mask, x, 0), axes, keepdims=keepdims)
    return _per_element(total, _count_chosen(x, mask, axes, keepdims))


def masked_variance(
    x: Tensor, mask: Tensor, axes: tuple[int, ...], correction: float, mean: Tensor | None = None
) -> Tensor:
    """``variance_over`` the elements at which ``mask`` is true, about ``mean`` if that is known."""
    squares = squared_magnitude(
        x - (masked_mean(x, mask, axes, keepdims=True) if mean is None else mean)
    )
    freedom = _count_chosen(x, mask, axes, keepdims=False) - correction
    return reduce("add", where(mask, squares, 0), axes) / where(freedom > 0, freedom, math.nan)


def squared_magnitude(x: Tensor) -> Tensor:
    """``abs(x) ** 2``, without a root."""
    return apply("real", x) ** 2 + apply("imag", x) ** 2 if x.dtype in dtypes.COMPLEX else x * x


@replayed
def variance_over(x: Tensor, axes: tuple[int, ...], correction: float, keepdims: bool) -> Tensor:
    """The variance, which is NaN unless there are more than ``correction`` elements."""
    squares = squared_magnitude(x - mean_over(x, axes, keepdims=True))
    freedom = count_over(x, axes) - correction
    return reduce("add", squares, axes, keepdims=keepdims) / (freedom if freedom > 0 else math.nan)


def mean_and_variance(x: Tensor, axes: Sequence[int]) -> tuple[Tensor, Tensor]:
    """The mean and the variance of a real tensor, with ``axes`` kept at size 1."""
    count = math.prod(x.shape[axis] for axis in axes)
    mean = reduce("add", x, axes, keepdims=True) / count
    return mean, reduce("add", apply("square", x - mean), axes, keepdims=True) / count


def nan_replaced(x: Tensor, value: complex) -> Tensor:
    """``x`` with ``value`` in place of each NaN."""
    return where(apply("isnan", x), value, x) if x.dtype in dtypes.FLOATING else x


def covariance(
    rows: Tensor, correction: float, counts: Tensor | None = None, weights: Tensor | None = None
) -> Tensor:
    """The matrix of covariances between the rows of a floating matrix.

    Each column may have a count of occurrences, and a weight.
    """
    shares = counts if weights is None else weights if counts is None else counts * weights
    freedom: Tensor | float
    if shares is None:
        deviations = other = rows - mean_over(rows, (1,), keepdims=True)
        freedom = max(rows.shape[1] - correction, 0.0)
    else:
        total = reduce("add", shares, [0])
        deviations = rows - reduce("add", rows * shares, [1], keepdims=True) / total
        lost = 1.0 if weights is None else reduce("add", shares * weights, [0]) / total
        other, freedom = deviations * shares, apply("maximum", total - correction * lost, 0)
    other = apply("conj", other) if rows.dtype in dtypes.COMPLEX else other
    return route.matmul(deviations, other.mT) / freedom


def _within_one(x: Tensor) -> Tensor:
    return apply("minimum", apply("maximum", x, -1), 1)


def correlation(rows: Tensor) -> Tensor:
    """The matrix of Pearson's correlations between the rows, which rounding may not take past 1."""
    covariances = covariance(rows, 1.0)
    variances = matrices.diagonal(covariances, 0)
    is_complex = rows.dtype in dtypes.COMPLEX
    spread = apply("sqrt", apply("real", variances) if is_complex else variances)
    result = covariances / spread[:, None] / spread
    if is_complex:
        return make_complex(*[_within_one(apply(part, result)) for part in ("real", "imag")])
    return _within_one(result)
