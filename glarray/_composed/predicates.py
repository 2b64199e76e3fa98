"""Questions about values and their types."""

from __future__ import annotations

from typing import Any

import numpy as np

from glarray._api.array import Array
from glarray._api.conventions.arguments import DTypeLike, arrays_of, dtype_of
from glarray._api.conventions.scalars import is_scalar
from glarray._composed import core as xp
from glarray._composed.conventions import composed
from glarray._dtypes import DType, promote

__all__ = [
    "array_equiv",
    "iscomplex",
    "isfortran",
    "isreal",
    "isscalar",
    "promote_types",
    "real_if_close",
]


@composed
def iscomplex(x: Array) -> Array:
    """Whether each element has an imaginary part.

    >>> print(iscomplex([1, 1j]))
    [False  True]
    """
    return xp.asarray(x).imag != 0


@composed
def isreal(x: Array) -> Array:
    """Whether each element has no imaginary part.

    >>> print(isreal([1, 1j]))
    [ True False]
    """
    return xp.asarray(x).imag == 0


@composed
def real_if_close(a: Array, tol: float = 100) -> Array:
    """The real parts, if every imaginary one is under ``tol``: in epsilons, if that is over 1.

    Waits for the answer.

    >>> print(real_if_close([1 + 1e-20j]))
    [1.]
    """
    x = xp.asarray(a)
    if x.dtype.kind != "c":
        return x
    return xp.real(x) if (abs(x.imag) < (tol * xp.finfo(x).eps if tol > 1 else tol)).all() else x


@composed
def array_equiv(a1: Array, a2: Array) -> bool:
    """Whether two arrays broadcast together and are then equal.

    Waits for the answer.

    >>> array_equiv([[1, 1]], 1)
    True
    """
    first, second = arrays_of("array_equiv", (a1, a2))
    sizes = zip(first.shape[::-1], second.shape[::-1], strict=False)
    return all(m == n or 1 in (m, n) for m, n in sizes) and bool((first == second).all())


@composed
def isfortran(a: Array) -> bool:
    """Whether the elements lie in Fortran's order, and not in C's.

    >>> isfortran(ones((2, 3)).T)
    True
    """
    flags = xp.asarray(a).flags
    return flags.f_contiguous and not flags.c_contiguous


def isscalar(element: Any) -> bool:
    """Whether it is a number, a text, or a 0-d result where NumPy gives a scalar.

    >>> isscalar(sum([1, 2]))
    True
    """
    return is_scalar(element) if isinstance(element, Array) else np.isscalar(element)


def promote_types(type1: DTypeLike, type2: DTypeLike, /) -> DType:
    """The narrowest dtype that both promote to.

    >>> promote_types(int8, uint8)
    glarray.int16
    """
    return promote(dtype_of("promote_types", type1), dtype_of("promote_types", type2))
