"""NumPy's ``interp``."""

from __future__ import annotations

from glarray import _dtypes as dtypes
from glarray._algorithms import search, sort
from glarray._api.arguments import real_of, require_dtype, tensors_of
from glarray._api.array import Array, wrap
from glarray._api.conversion import convert
from glarray._recording.creation import concatenate
from glarray._recording.indexing import gather
from glarray._recording.primitives import make_complex
from glarray._recording.tensor import Tensor, apply, where


def _between(x: Tensor, knots: Tensor, heights: Tensor) -> Tensor:
    """The line through the knots on either side of each of ``x``."""
    last = knots.size - 1
    before = apply("maximum", search.searchsorted(knots, x, right=True) - 1, 0)
    after = apply("minimum", before + 1, last)
    x0, x1, y0, y1 = (gather(v, [i], x.shape) for v in (knots, heights) for i in (before, after))
    slope = (y1 - y0) / (x1 - x0)
    y = slope * (x - x0) + y0
    # An infinite knot or height spoils one end's formula, or both.
    y = where(apply("isnan", y), slope * (x - x1) + y1, y)
    y = where((x == x0) | (apply("isnan", y) & (y0 == y1)), y0, y)
    return where(apply("isnan", x), x, y) if last else y0


def _around(knots: Tensor, heights: Tensor, period: float) -> tuple[Tensor, Tensor]:
    """One period of the data in order, with a knot more at each end."""
    knots, order = sort.sort_with_order(knots % period)
    heights = search.take(heights, order)
    return (
        concatenate([knots[-1:] - period, knots, knots[:1] + period], 0, knots.dtype),
        concatenate([heights[-1:], heights, heights[:1]], 0, heights.dtype),
    )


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
        points, (knots, heights) = points % period, _around(knots, heights, period)

    if dtype is real:
        result = _between(points, knots, heights)
    else:
        parts = [_between(points, knots, apply(part, heights)) for part in ("real", "imag")]
        result = make_complex(*parts)
    for end, given, outside in ((0, left, points < knots[0]), (-1, right, points > knots[-1])):
        value = heights[end] if given is None else convert("interp", given, dtype, device)
        if value.ndim:
            raise TypeError(f"interp: left and right must be numbers, got shape {value.shape}")
        result = where(outside, value, result)
    return wrap(result)
