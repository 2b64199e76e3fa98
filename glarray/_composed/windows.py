"""Windows for spectral analysis, and the two special functions that go with them."""

from __future__ import annotations

import math

from glarray._api.array import Array
from glarray._api.conventions.arguments import real_of
from glarray._composed import core as xp
from glarray._composed.conventions import composed, inexact, scalar_if_0d

__all__ = ["bartlett", "blackman", "hamming", "hanning", "i0", "kaiser", "sinc"]

_SERIES_UP_TO = 20  # beyond it the asymptotic series reaches a double's precision
_SERIES_TERMS, _ASYMPTOTIC_TERMS = 36, 24


def _positions(points: int) -> Array:
    """So many points from -1 to 1, or 0 if there is only one."""
    count = real_of("window", "M", points)
    if count <= 1:
        return xp.zeros(int(count == 1))
    return xp.arange(1 - count, count, 2) / (count - 1)


@composed
def bartlett(M: int) -> Array:  # noqa: N803
    """The triangular window of ``M`` points.

    >>> print(bartlett(5))
    [0.  0.5 1.  0.5 0. ]
    """
    return 1 - abs(_positions(M))


@composed
def blackman(M: int) -> Array:  # noqa: N803
    """Blackman's window of ``M`` points.

    >>> print(blackman(5)[1:4])
    [0.34 1.   0.34]
    """
    angle = math.pi * _positions(M)
    return 0.42 + 0.5 * xp.cos(angle) + 0.08 * xp.cos(2 * angle)


@composed
def hamming(M: int) -> Array:  # noqa: N803
    """Hamming's window of ``M`` points.

    >>> print(hamming(3))
    [0.08 1.   0.08]
    """
    return 0.54 + 0.46 * xp.cos(math.pi * _positions(M))


@composed
def hanning(M: int) -> Array:  # noqa: N803
    """Hann's window of ``M`` points.

    >>> print(hanning(5))
    [0.  0.5 1.  0.5 0. ]
    """
    return 0.5 + 0.5 * xp.cos(math.pi * _positions(M))


@composed
def kaiser(M: int, beta: float) -> Array:  # noqa: N803
    """Kaiser's window of ``M`` points, which a larger ``beta`` makes narrower.

    >>> print(kaiser(3, 1))
    [0.78984831 1.         0.78984831]
    """
    width = xp.asarray(real_of("kaiser", "beta", beta))
    return i0(width * xp.sqrt(1 - _positions(M) ** 2)) / i0(width)


@composed
def i0(x: Array) -> Array:
    """The modified Bessel function of the first kind, of order 0.

    >>> print(i0([0, 1]))
    [1.         1.26606588]
    """
    real = inexact(x)
    if real.dtype.kind == "c":
        raise TypeError(f"not defined for {real.dtype}")
    size = abs(real)
    quarter, inverse = size * size / 4, 1 / size
    near = far = xp.ones_like(size)
    for k in range(_SERIES_TERMS, 0, -1):
        near = 1 + near * quarter * (1 / k**2)
    for k in range(_ASYMPTOTIC_TERMS, 0, -1):
        far = 1 + far * inverse * ((2 * k - 1) ** 2 / (8 * k))
    root = xp.exp(size / 2)  # so that only the result can overflow
    return xp.where(size < _SERIES_UP_TO, near, root * far * xp.sqrt(inverse / math.tau) * root)


@composed
def sinc(x: Array) -> Array:
    """``sin(pi * x) / (pi * x)``, which is 1 at 0.

    >>> print(sinc([0, 0.5]))
    [1.         0.63661977]
    """
    angle = math.pi * inexact(x)
    return scalar_if_0d(xp.where(angle == 0, 1, xp.sin(angle) / angle))
