"""Products of many floats, with no overflow or underflow that the result itself does not have.

Reductions and scans multiply in blocks, so one partial product can reach infinity and another zero
although the whole is near 1. Here the exponents are summed apart from the significands. Long
products run in doubles where they can, because blocks of factors near 1 all round the same way.
"""

from collections.abc import Callable, Sequence
from math import prod

from glarray import _dtypes as dtypes
from glarray._algorithms.floats import exponents, ldexp, types_of, widened
from glarray._dtypes import DType
from glarray._kernels.library import read_glsl
from glarray._kernels.primitive import Primitive
from glarray._recording.creation import concatenate
from glarray._recording.primitives import compute
from glarray._recording.reductions import as_rows, reduce, reduced_shape
from glarray._recording.tensor import Tensor, apply, full

_MAGNITUDE = Primitive("magnitude", read_glsl(__package__, "products.glsl"))

_POINT = 20  # the fraction bits of a magnitude
_RUN = 64  # the product of this many significands, real or complex, cannot overflow
_FAR_EXPONENT = 1 << 20
_MOST_FOR_INT32 = 1 << 20  # factors, whose exponents are under 2^11 each


def _scaled(x: Tensor, exponent: Tensor) -> Tensor:
    """``x * 2**exponent``, for an exponent of any size."""
    near = apply("minimum", apply("maximum", exponent, -_FAR_EXPONENT), _FAR_EXPONENT)
    return ldexp(x, near.astype(dtypes.int32))


def split_product(factors: Tensor) -> tuple[Tensor, Tensor]:
    """The product of each row of a non-empty matrix, as ``value * 2**exponent``."""
    rows, count = factors.shape
    counter = dtypes.int32 if count <= _MOST_FOR_INT32 else dtypes.int64
    exponent = full((rows,), 0, counter, factors.device)
    while (count := factors.shape[1]) > 1:
        powers = exponents(factors)
        exponent = exponent + reduce("add", powers, [1], counter)
        significands, runs = ldexp(factors, -powers), count // _RUN
        if not runs:
            return reduce("multiply", significands, [1]), exponent
        whole, rest = significands[:, : runs * _RUN], significands[:, runs * _RUN :]
        parts = [reduce("multiply", whole.reshape((rows, runs, _RUN)), [2])]
        if rest.size:
            parts.append(reduce("multiply", rest, [1], keepdims=True))
        factors = concatenate(parts, 1, factors.dtype)
    return factors[:, 0], exponent


def product(x: Tensor, axes: Sequence[int], *, keepdims: bool) -> Tensor:
    """The product of a floating tensor over distinct non-negative ``axes``."""
    count = prod([x.shape[axis] for axis in axes])
    if count <= 2 or not x.size:
        return reduce("multiply", x, axes, keepdims=keepdims)
    factors = as_rows(x, axes)
    value, exponent = split_product(widened(factors) if count > _RUN else factors)
    shape = reduced_shape(x.shape, axes, keepdims=keepdims)
    return _scaled(value, exponent).astype(x.dtype).reshape(shape)


def running_product(x: Tensor, running: Callable[[str, Tensor, DType], Tensor]) -> Tensor:
    """What ``running("multiply", x, x.dtype)`` gives, if no block of that scan leaves the range.

    Each element is scaled by the power of two that keeps the running product near 1.
    """
    constants = {**types_of(x), "POINT": _POINT}
    own = compute(_MAGNITUDE, x.shape, dtypes.int32, operands=[x], axes=(), constants=constants)
    logarithms = running("add", own, dtypes.int64)
    steps = ((logarithms - own) >> _POINT) - (logarithms >> _POINT)
    balanced = ldexp(widened(x), steps.astype(dtypes.int32))
    products = running("multiply", balanced, balanced.dtype)
    return _scaled(products, logarithms >> _POINT).astype(x.dtype)
