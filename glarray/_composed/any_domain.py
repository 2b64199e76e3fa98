"""Functions whose dtype depends on the values. Each reads back whether any lies outside."""

from __future__ import annotations

from glarray import _dtypes as dtypes
from glarray._api.array import Array
from glarray._composed import core as xp
from glarray._composed.conventions import composed, inexact

__all__ = ["arccos", "arcsin", "arctanh", "log", "log2", "log10", "logn", "power", "sqrt"]


def _complex_if(x: Array, is_outside: Array) -> Array:
    if x.dtype.kind == "c" or not is_outside.any():
        return x
    return x.astype(dtypes.complex_of(x.device.promote(x.dtype, dtypes.float32)))


def _positive(x: Array) -> Array:
    array = xp.asarray(x)
    return _complex_if(array, array.real < 0)


def _within_one(x: Array) -> Array:
    array = xp.asarray(x)
    return _complex_if(array, abs(array) > 1)


@composed
def sqrt(x: Array) -> Array:
    """The square root. Reads back whether any element is negative, and is then complex.

    >>> print(emath.sqrt([-4]))
    [0.+2.j]
    """
    return xp.sqrt(_positive(x))


@composed
def log(x: Array) -> Array:
    """The natural logarithm. Reads back whether any element is negative, and is then complex.

    >>> print(emath.log([-1]))
    [0.+3.14159265j]
    """
    return xp.log(_positive(x))


@composed
def log2(x: Array) -> Array:
    """``log`` to base 2, with its read-back.

    >>> print(emath.log2([-1]).imag)
    [4.53236014]
    """
    return xp.log2(_positive(x))


@composed
def log10(x: Array) -> Array:
    """``log`` to base 10, with its read-back.

    >>> print(emath.log10([100]))
    [2.]
    """
    return xp.log10(_positive(x))


@composed
def logn(n: Array, x: Array) -> Array:
    """``log`` to base ``n``, with its read-back.

    >>> print(emath.logn(2, [8]))
    [3.]
    """
    return log(inexact(x)) / log(inexact(n))


@composed
def power(x: Array, p: Array) -> Array:
    """``x ** p``. Reads back whether any base is negative, and is then complex.

    >>> print(emath.power([2], -1))
    [0.5]
    """
    exponents = xp.asarray(p)
    return _positive(x) ** (inexact(exponents) if (exponents.real < 0).any() else exponents)


@composed
def arccos(x: Array) -> Array:
    """The inverse cosine. Reads back whether any size is over 1, and is then complex.

    >>> emath.arccos([2]).dtype.kind
    'c'
    """
    return xp.acos(_within_one(x))


@composed
def arcsin(x: Array) -> Array:
    """The inverse sine. Reads back whether any size is over 1, and is then complex.

    >>> emath.arcsin([2]).dtype.kind
    'c'
    """
    return xp.asin(_within_one(x))


@composed
def arctanh(x: Array) -> Array:
    """The inverse of ``tanh``. Reads back whether any size is over 1, and is then complex.

    >>> emath.arctanh([2]).dtype.kind
    'c'
    """
    return xp.atanh(_within_one(x))
