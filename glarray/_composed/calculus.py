"""Differences and integrals of sampled functions."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from glarray._api.array import Array
from glarray._api.conventions.arguments import Axes, axes_of, axis_of
from glarray._composed import core as xp
from glarray._composed.conventions import along, beside, composed, inexact

__all__ = ["ediff1d", "gradient", "trapezoid", "unwrap"]


def _even_slopes(f: Array, step: Any, order: int) -> list[Array]:
    """The derivative at the first point, inside and at the last point, along the last axis."""
    inside = (f[..., 2:] - f[..., :-2]) / (2 * step)
    if order == 1:
        return [(f[..., 1:2] - f[..., :1]) / step, inside, (f[..., -1:] - f[..., -2:-1]) / step]
    first = (2 * f[..., 1:2] - 1.5 * f[..., :1] - 0.5 * f[..., 2:3]) / step
    last = (1.5 * f[..., -1:] - 2 * f[..., -2:-1] + 0.5 * f[..., -3:-2]) / step
    return [first, inside, last]


def _uneven_slopes(f: Array, steps: Array, order: int) -> list[Array]:
    """Likewise, of the parabola through each three points."""
    chords = xp.diff(f) / steps
    bends = xp.diff(chords) / (steps[:-1] + steps[1:])
    before, after = steps[:-1], steps[1:]
    weights = -after / before, (after / before - before / after), before / after
    points = f[..., :-2], f[..., 1:-1], f[..., 2:]
    inside = (weights[0] * points[0] + weights[1] * points[1] + weights[2] * points[2]) / (
        before + after
    )
    first, last = chords[..., :1], chords[..., -1:]
    if order == 1:
        return [first, inside, last]
    return [first - bends[..., :1] * steps[0], inside, last + bends[..., -1:] * steps[-1]]


def _derivative(f: Array, spacing: Any, order: int) -> Array:
    if f.shape[-1] <= order:
        raise ValueError(f"an axis needs more than {order} elements, got {f.shape[-1]}")
    given = inexact(beside(f, spacing))
    if not given.ndim:
        parts = _even_slopes(f, spacing if type(spacing) in (int, float) else given, order)
    elif given.shape == f.shape[-1:]:
        steps = xp.diff(given)
        # As in NumPy, even steps leave the middle point out, and with it any NaN there.
        pairs = zip(_even_slopes(f, steps[0], order), _uneven_slopes(f, steps, order), strict=True)
        parts = [xp.where((steps == steps[0]).all(), *pair) for pair in pairs]
    else:
        raise ValueError(f"coordinates need shape {f.shape[-1:]}, got {given.shape}")
    return xp.concat(parts, -1).astype(f.dtype, copy=False)


@composed
def gradient(f: Array, *varargs: Any, axis: Axes = None, edge_order: int = 1) -> Any:
    """The derivative along each axis by central differences: an array, or a tuple of several.

    ``varargs`` has one step for all axes, or for each a step or the coordinates.

    >>> gradient(asarray([1.0, 2, 4, 7]), 0.5).tolist()
    [2.0, 3.0, 5.0, 6.0]
    """
    values = inexact(f)
    axes = axes_of("gradient", axis, values.ndim)
    spacings = varargs or (1,)
    if len(spacings) == 1 and not np.ndim(spacings[0]):
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"{len(axes)} axes need as many spacings, got {len(spacings)}")
    if edge_order not in (1, 2):
        raise ValueError(f"edge_order must be 1 or 2, got {edge_order!r}")
    slopes = [
        xp.moveaxis(_derivative(xp.moveaxis(values, k, -1), spacing, edge_order), -1, k)
        for k, spacing in zip(axes, spacings, strict=True)
    ]
    return slopes[0] if len(slopes) == 1 else tuple(slopes)


@composed
def trapezoid(y: Array, x: Array | None = None, dx: Any = 1.0, axis: int = -1) -> Array:
    """The trapezoidal integral along ``axis``, over coordinates ``x`` or steps ``dx``.

    >>> print(trapezoid([0, 1, 4]))
    3.0
    """
    heights = xp.asarray(y)
    number = axis_of("trapezoid", axis, heights.ndim)
    if x is not None:
        points = beside(heights, x)
        trailing = (None,) * (heights.ndim - number - 1)
        dx = xp.diff(points)[(..., *trailing)] if points.ndim == 1 else xp.diff(points, axis=axis)
    sums = heights[along(number, slice(1, None))] + heights[along(number, slice(-1))]
    return (xp.multiply(sums, dx) / 2.0).sum(axis)


@composed
def unwrap(
    p: Array, discont: float | None = None, axis: int = -1, *, period: float = math.tau
) -> Array:
    """``p`` plus whole periods, so that no step is over both half a period and ``discont``.

    >>> print(unwrap([0, 3, 1], period=4))
    [ 0 -1 -3]
    """
    phases = xp.asarray(p)
    axis, dtype = axis_of("unwrap", axis, phases.ndim), xp.result_type(phases, period)
    steps, half = xp.diff(phases, axis=axis), period // 2 if dtype.kind in "iu" else period / 2
    wrapped = (steps + half) % period - half
    if 2 * half == period:  # a step of just half keeps its direction
        wrapped = xp.where((wrapped == -half) & (steps > 0), half, wrapped)
    is_small = abs(steps) < (period / 2 if discont is None else discont)
    result = phases.astype(dtype)
    result[along(axis, slice(1, None))] += xp.where(is_small, 0, wrapped - steps).cumsum(axis)
    return result


@composed
def ediff1d(ary: Array, to_end: Any = None, to_begin: Any = None) -> Array:
    """The differences of neighbours in flat order, between ``to_begin`` and ``to_end``.

    >>> print(ediff1d([1, 4, 9], to_end=0))
    [3 5 0]
    """
    flat = xp.ravel(ary)
    parts = [to_begin, flat[1:] - flat[:-1], to_end]
    return xp.concat([beside(flat, x) for x in parts if x is not None], None, dtype=flat.dtype)
