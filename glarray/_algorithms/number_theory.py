"""Divisors and bits of unsigned integers."""

from glarray import _dtypes as dtypes
from glarray._kernels.library import read_glsl
from glarray._kernels.primitive import Primitive
from glarray._recording.primitives import compute
from glarray._recording.tensor import Tensor

_EUCLID = Primitive("gcd", read_glsl(__package__, "euclid.glsl"), size=100)


def _in_words(x: Tensor) -> Tensor:
    return x if x.dtype.itemsize >= 4 else x.astype(dtypes.uint32)


def greatest_common_divisor(x: Tensor, y: Tensor) -> Tensor:
    """Of two tensors with one shape and dtype."""
    bits, operands = 8 * x.dtype.itemsize, [_in_words(x), _in_words(y)]
    steps = 3 * bits // 2 + 2
    return compute(
        _EUCLID,
        x.shape,
        operands[0].dtype,
        operands=operands,
        axes=(),
        constants={"T": operands[0].dtype, "STEPS": steps},
        loops=steps * (bits + 2 if bits > 32 else 1),  # a wide remainder loops over its bits
    ).astype(x.dtype)


def set_bits(x: Tensor) -> Tensor:
    """How many each element has, as uint8. Neighbouring counts are added, and then all bytes."""
    x = _in_words(x)
    bits = 8 * x.dtype.itemsize
    ones = (1 << bits) - 1
    x = x - (x >> 1 & ones // 3)
    x = (x & ones // 5) + (x >> 2 & ones // 5)
    x = (x + (x >> 4)) & ones // 17
    return (x * (ones // 255) >> bits - 8).astype(dtypes.uint8)
