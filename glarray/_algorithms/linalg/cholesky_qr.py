"""QR of tall, well-conditioned matrices by matrix products alone (CholeskyQR2).

The first pass squares the condition number, so its result is checked and not trusted. Once its
basis is known to be nearly orthonormal and to reproduce the matrix, the second pass is as accurate
as Householder's.
"""

import math
from typing import NamedTuple

import numpy as np

from glarray import _dtypes as dtypes
from glarray._algorithms.linalg.cholesky import cholesky
from glarray._algorithms.linalg.matrices import conjugate, diagonal, eye
from glarray._algorithms.linalg.triangular import solve_triangular
from glarray._algorithms.matmul import matmul
from glarray._recording.reductions import reduce
from glarray._recording.tensor import Tensor, apply
from glarray._recording.transfer import is_violated

_MOST_SKEW = 0.25  # the first basis then has a condition number under 1.3


class QrFactors(NamedTuple):
    """``a = Q @ r``, where Q is ``basis`` times the inverse of the upper triangular ``skew``."""

    basis: Tensor
    skew: Tensor
    r: Tensor

    def q_times(self, x: Tensor) -> Tensor:
        """``Q @ x``."""
        return matmul(self.basis, solve_triangular(self.skew, x, lower=False))


def _gram(x: Tensor) -> Tensor:
    return matmul(conjugate(x).mT, x)


def _sum_of_squares(x: Tensor) -> Tensor:
    return reduce("add", apply("real", conjugate(x) * x), [1, 2])


def cholesky_qr(a: Tensor) -> QrFactors | None:
    """The factors, or None unless all are accurate. The largest entries must be near 1."""
    batch, _, columns = a.shape
    unit = eye((batch, columns, columns), a.dtype, a.device)
    gram = _gram(a)
    first = conjugate(cholesky(gram)).mT
    basis = matmul(a, solve_triangular(first, unit, lower=False))
    overlaps = _gram(basis)

    tolerance = (2 + math.sqrt(columns)) * float(np.finfo(dtypes.real_part(a.dtype).dtype).eps)
    allowed = reduce("add", apply("real", diagonal(gram)), [1]) * tolerance**2
    reproduces = _sum_of_squares(matmul(basis, first) - a) <= allowed
    straight = _sum_of_squares(overlaps - unit) <= _MOST_SKEW**2
    if is_violated(~(reproduces & straight)):
        return None
    second = conjugate(cholesky(overlaps)).mT
    return QrFactors(basis, second, matmul(second, first))
