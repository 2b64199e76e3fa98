"""Products of stacks of matrices with stacks of vectors."""

from __future__ import annotations

from glarray._api.array import Array
from glarray._api.conventions.arguments import arrays_of
from glarray._api.conventions.keywords import Out, call_into
from glarray._api.ufuncs import as_ufunc
from glarray._composed.conventions import composed

__all__ = ["matvec", "vecmat"]


def _require_axes(matrices: Array, vectors: Array) -> None:
    if matrices.ndim < 2 or not vectors.ndim:
        raise ValueError(f"needs matrices and vectors, got {matrices.shape} and {vectors.shape}")


@as_ufunc(2, signature="(m,n),(n)->(m)")
@composed
def matvec(x1: Array, x2: Array, /, out: Out = None) -> Array:
    """Each matrix of ``x1`` times the vector along the last axis of ``x2``.

    >>> print(matvec([[1, 2], [3, 4]], [1, 1]))
    [3 7]
    """
    if out is not None:
        return call_into("matvec", out, matvec, x1, x2)
    matrices, vectors = arrays_of("matvec", (x1, x2))
    _require_axes(matrices, vectors)
    return (matrices @ vectors[..., None])[..., 0]


@as_ufunc(2, signature="(n),(n,m)->(m)")
@composed
def vecmat(x1: Array, x2: Array, /, out: Out = None) -> Array:
    """The conjugate of each vector along the last axis of ``x1`` times the matrix of ``x2``.

    >>> print(vecmat([1, 1], [[1, 2], [3, 4]]))
    [4 6]
    """
    if out is not None:
        return call_into("vecmat", out, vecmat, x1, x2)
    vectors, matrices = arrays_of("vecmat", (x1, x2))
    _require_axes(matrices, vectors)
    return (vectors.conj()[..., None, :] @ matrices)[..., 0, :]
