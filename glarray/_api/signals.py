"""Functions of sampled data: convolution, interpolation and polynomials."""

from __future__ import annotations

from typing import Literal

from glarray import _dtypes as dtypes
from glarray._algorithms.interpolation import one_period, piecewise_linear
from glarray._algorithms.sliding import sliding_sums
from glarray._api.array import Array
from glarray._api.conventions.arguments import real_of, require_dtype, tensors_of
from glarray._api.conventions.conversion import convert
from glarray._api.conventions.scalars import wrap
from glarray._api.marker import composite
from glarray._graph.layout import broadcast_shapes
from glarray._recording.signatures import device_of
from glarray._recording.tensor import Tensor, apply, full, where

__all__ = ["convolve", "correlate", "interp", "polyval"]

Mode = Literal["full", "same", "valid"]


def _vectors(name: str, a: Array, v: Array, mode: str) -> tuple[Tensor, Tensor, int, int]:
    """The operands in one dtype, and how many sums ``mode`` adds at each end."""
    given = tensors_of(name, (a, v))
    if any(x.ndim > 1 or not x.size for x in given):
        raise ValueError(
            f"{name}: needs two non-empty vectors, got shapes {given[0].shape} and {given[1].shape}"
        )
    dtype = device_of(name, [x.layout for x in given]).promote(given[0].dtype, given[1].dtype)
    first, second = (x.reshape((x.size,)).astype(dtype) for x in given)
    reach = min(first.size, second.size) - 1
    borders = {"full": (reach, reach), "same": (reach - reach // 2, reach // 2), "valid": (0, 0)}
    if mode not in tuple(borders):
        raise ValueError(f"{name}: mode must be 'full', 'same' or 'valid', got {mode!r}")
    return first, second, *borders[mode]


@composite
def convolve(a: Array, v: Array, mode: Mode = "full") -> Array:
    """The convolution of two vectors, summed directly: its cost is the product of their sizes.

    >>> convolve([1, 2, 3], [1, 1]).tolist()
    [1, 3, 5, 3]
    """
    first, second, before, after = _vectors("convolve", a, v, mode)
    x, taps = (second, first) if second.size > first.size else (first, second)
    return wrap(sliding_sums(x, taps[::-1], before, after))


@composite
def correlate(a: Array, v: Array, mode: Mode = "valid") -> Array:
    """The sums of ``a[n + k] * conj(v[n])`` for each ``k``, summed directly.

    >>> print(correlate([1, 2, 3], [1, 1]))
    [3 5]
    """
    first, second, before, after = _vectors("correlate", a, v, mode)
    second = apply("conj", second) if second.dtype in dtypes.COMPLEX else second
    if second.size > first.size:
        return wrap(sliding_sums(second, first, before, after)[::-1])
    return wrap(sliding_sums(first, second, before, after))


@composite
def interp(
    x: Array | float,
    xp: Array,
    fp: Array,
    left: complex | None = None,
    right: complex | None = None,
    period: float | None = None,
) -> Array:
    """The piecewise linear function through ``(xp, fp)`` at ``x``. ``xp`` must ascend.

    Beyond the ends it is ``left`` and ``right``, by default the end values. With a ``period`` it
    repeats instead, and ``xp`` may be in any order.

    >>> print(interp([0.5, 9], [0, 1], [10, 20]))
    [15. 20.]
    """
    points, knots, heights = tensors_of("interp", [x, xp, fp])
    for tensor in (points, knots):
        require_dtype("interp", tensor, dtypes.ALL - dtypes.COMPLEX)
    if knots.ndim != 1 or knots.shape != heights.shape or not knots.size:
        raise ValueError(
            "interp: xp and fp must be vectors of one length, and not empty, got shapes"
            f" {knots.shape} and {heights.shape}"
        )
    device = points.device
    real = device.config.default_float
    for tensor in (points, knots, heights):
        real = device.promote(real, dtypes.real_part(tensor.dtype))
    dtype = dtypes.complex_of(real) if heights.dtype in dtypes.COMPLEX else real
    points, knots, heights = points.astype(real), knots.astype(real), heights.astype(dtype)
    if period is not None:
        period = abs(real_of("interp", "period", period))
        if not period:
            raise ValueError("interp: the period cannot be 0")
        points, (knots, heights) = points % period, one_period(knots, heights, period)
    result = piecewise_linear(points, knots, heights)
    for end, given, outside in ((0, left, points < knots[0]), (-1, right, points > knots[-1])):
        value = heights[end] if given is None else convert("interp", given, dtype, device)
        if value.ndim:
            raise TypeError(f"interp: left and right must be numbers, got shape {value.shape}")
        result = where(outside, value, result)
    return wrap(result)


@composite
def polyval(p: Array, x: Array) -> Array:
    """The polynomial with coefficients ``p``, highest power first, at each of ``x``.

    >>> print(polyval([1, 0, -1], [2, 3]))
    [3 8]
    """
    coefficients, points = tensors_of("polyval", (p, x))
    if not coefficients.ndim:
        raise TypeError("polyval: p must be a sequence of coefficients, got a 0-d array")
    broadcast_shapes("polyval", coefficients.shape[1:], points.shape)
    result = full(points.shape, 0, points.dtype, points.device)
    for k in range(coefficients.shape[0]):
        result = result * points + coefficients[k]
    return wrap(result)
