"""Eigenvalues and eigenvectors of Hermitian matrices, of which only the lower triangle is read."""

from collections.abc import Sequence

from glarray import _dtypes as dtypes
from glarray._algorithms.linalg import tridiagonal
from glarray._algorithms.linalg.matrices import conjugate, depths
from glarray._algorithms.linalg.spectral import jacobi
from glarray._recording.tensor import Tensor, apply, full, where


def from_lower(a: Tensor) -> Tensor:
    """The Hermitian matrices that have the lower triangle of ``a``."""
    depth = depths(a.shape[1:], a.device)
    return where(depth > 0, a, where(depth < 0, conjugate(a).mT, apply("real", a)))


def eigh(name: str, a: Tensor, *, vectors: bool) -> Sequence[Tensor]:
    """The eigenvalues in ascending order, and with ``vectors`` their eigenvectors as columns."""
    if not a.size:
        values = full(a.shape[:2], 0, dtypes.real_part(a.dtype), a.device)
        return [values, a.copy()] if vectors else [values]
    whole = from_lower(a)
    if tridiagonal.suits(a, vectors=vectors):
        return tridiagonal.diagonalize(name, whole, vectors=vectors)
    return jacobi.diagonalize(name, whole, hermitian=True, vectors=vectors)
