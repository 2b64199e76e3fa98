"""Piecewise linear interpolation."""

from __future__ import annotations

from glarray import _dtypes as dtypes
from glarray._algorithms import search, sort
from glarray._kernels.library import read_glsl
from glarray._kernels.primitive import Primitive
from glarray._recording.creation import concatenate
from glarray._recording.indexing import gather
from glarray._recording.primitives import compute, make_complex
from glarray._recording.replay import replayed
from glarray._recording.tensor import Tensor, apply

_LINE = Primitive("interp", read_glsl(__package__, "interpolation.glsl"))


def _between(x: Tensor, knots: Tensor, heights: Tensor) -> Tensor:
    """The line through the knots on either side of each of ``x``."""
    if knots.size == 1:
        return heights[0].broadcast_to(x.shape).copy()
    before = apply("maximum", search.searchsorted(knots, x, right=True) - 1, 0)
    after = apply("minimum", before + 1, knots.size - 1)
    ends = [gather(v, [i], x.shape) for v in (knots, heights) for i in (before, after)]
    return compute(_LINE, x.shape, x.dtype, operands=[x, *ends], axes=(), constants={"T": x.dtype})


@replayed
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
