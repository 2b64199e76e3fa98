"""Piecewise linear interpolation."""

from __future__ import annotations

from glarray import _dtypes as dtypes
from glarray._algorithms import search, sort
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


def piecewise_linear(x: Tensor, knots: Tensor, heights: Tensor) -> Tensor:
    """The function through ascending ``knots`` and their ``heights``, where ``x`` is among them."""
    if heights.dtype not in dtypes.COMPLEX:
        return _between(x, knots, heights)
    return make_complex(*[_between(x, knots, apply(part, heights)) for part in ("real", "imag")])


def one_period(knots: Tensor, heights: Tensor, period: float) -> tuple[Tensor, Tensor]:
    """One period of the data in order, with a knot more at each end."""
    knots, order = sort.sort_with_order(knots % period)
    heights = search.take(heights, order)
    return (
        concatenate([knots[-1:] - period, knots, knots[:1] + period], 0, knots.dtype),
        concatenate([heights[-1:], heights, heights[:1]], 0, heights.dtype),
    )
