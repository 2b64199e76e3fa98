"""Ranks, pseudo-inverses and least-squares fits, from the singular value decomposition."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from glarray._algorithms.floats import exponents, largest_parts, ldexp
from glarray._algorithms.linalg import svd as singular
from glarray._algorithms.linalg.matrices import conjugate
from glarray._algorithms.linalg.norms import largest
from glarray._algorithms.matmul import matmul
from glarray._recording.reductions import reduce
from glarray._recording.tensor import Tensor, full, where
from glarray._recording.transfer import any_true, item


def is_negligible(values: Tensor, tolerance: Tensor) -> Tensor:
    """Whether each singular value is at most ``tolerance`` times the largest of its matrix."""
    return values <= tolerance[..., None] * largest(values, (values.ndim - 1,))


def rank_of(negligible: Tensor) -> Tensor:
    """How many singular values are not negligible."""
    return reduce("add", ~negligible, [negligible.ndim - 1], negligible.device.config.default_int)


def pseudo_inverse(u: Tensor, values: Tensor, vh: Tensor, tolerance: Tensor) -> Tensor:
    """The pseudo-inverse of the matrices with this singular value decomposition."""
    inverses = where(is_negligible(values, tolerance), 0, 1 / values)
    return conjugate(matmul(u, inverses[..., None] * vh)).mT


class Fit(NamedTuple):
    """A solution, its product with the matrix, and the rank and singular values of that."""

    solution: Tensor
    fitted: Tensor
    rank: Tensor
    values: Tensor


def fit_by_svd(matrix: Tensor, targets: Tensor, cutoff: float) -> Fit:
    """The shortest best solution. Singular values up to ``cutoff`` times the largest count as 0."""
    u, values, vh = (part[0] for part in singular.svd("lstsq", matrix[None], complete=False))
    negligible = is_negligible(values, full((), cutoff, values.dtype, values.device))
    weights = matmul(conjugate(u).mT, targets)
    solution = matmul(conjugate(vh).mT, where(negligible[:, None], 0, weights / values[:, None]))
    return Fit(solution, matmul(u, weights), rank_of(negligible), values)


def refit_with_scaled_columns(fit: Fit, matrix: Tensor, targets: Tensor, cutoff: float) -> Fit:
    """A fit of full rank, if it was only the columns' units that cost ``fit`` its own.

    Single precision takes a column of years beside a column of ones for a repetition.
    """
    rows, columns = matrix.shape
    if rows < columns or item(fit.rank) == columns:
        return fit
    if any_true(fit.values[-1] < rows * float(np.finfo(np.float64).eps) * fit.values[0]):
        return fit  # NumPy drops it too
    powers = -exponents(reduce("maximum", largest_parts(matrix), [0]))
    scaled = fit_by_svd(ldexp(matrix, powers), targets, cutoff)
    if item(scaled.rank) != columns:
        return fit
    solution = ldexp(scaled.solution, powers[:, None])
    return scaled._replace(solution=solution, values=fit.values)
