"""Vector norms whose intermediate powers neither overflow nor underflow."""

import math

from glarray import _dtypes as dtypes
from glarray._algorithms.floats import exponents, largest_parts, ldexp, widened
from glarray._recording.reductions import reduce
from glarray._recording.replay import replayed
from glarray._recording.tensor import Tensor, apply, where

Axes = tuple[int, ...]


def _root_of_squares(x: Tensor, axes: Axes) -> Tensor:
    squares = apply("real", x) ** 2
    if x.dtype in dtypes.COMPLEX:
        squares = squares + apply("imag", x) ** 2
    return apply("sqrt", reduce("add", squares, axes, keepdims=True))


@replayed
def _euclidean(x: Tensor, axes: Axes) -> Tensor:
    real = dtypes.real_part(x.dtype)
    if real is dtypes.float32 and x.device.widens:
        # A double holds the square of any single, which saves the pass that finds the scale.
        return _root_of_squares(widened(x), axes).astype(real)
    shift = exponents(reduce("maximum", largest_parts(x), axes, keepdims=True))
    return ldexp(_root_of_squares(ldexp(x, -shift), axes), shift)


def largest(sizes: Tensor, axes: Axes) -> Tensor:
    """The maximum of non-negative numbers, which is 0 if there are none. The axes are kept."""
    return reduce("maximum" if sizes.size else "add", sizes, axes, keepdims=True)


def vector_norm(x: Tensor, axes: Axes, order: float) -> Tensor:
    """The norm of a floating tensor over distinct non-negative ``axes``, which are kept."""
    if order == 2:
        return _euclidean(x, axes)
    if order == 0:
        count = reduce("add", x != 0, axes, x.device.config.default_int, keepdims=True)
        return count.astype(dtypes.real_part(x.dtype))
    sizes = abs(x)
    if order == 1:
        return reduce("add", sizes, axes, keepdims=True)
    if abs(order) < 1:  # such a power only brings a number nearer to 1
        return reduce("add", sizes**order, axes, keepdims=True) ** (1 / order)
    extreme = largest(sizes, axes) if order > 0 else reduce("minimum", sizes, axes, keepdims=True)
    if math.isinf(order):
        return extreme
    scale = where((extreme > 0) & (extreme < math.inf), extreme, 1)
    return scale * reduce("add", (sizes / scale) ** order, axes, keepdims=True) ** (1 / order)
