"""Exponents, scaling and widening of floats, which keep intermediate results in range."""

from glarray import _dtypes as dtypes
from glarray._kernels.primitive import Primitive
from glarray._recording.primitives import Constants, compute
from glarray._recording.tensor import Tensor

_LARGEST_PART = Primitive(
    "largest_part", source="$R element($T a) { return largest_part_$T(a); }", size=2
)
_EXPONENT = Primitive(
    "exponent", source="int element($T a) { return exponent_$R(largest_part_$T(a)); }", size=6
)
_LDEXP = Primitive(
    "ldexp", source="$T element($T a, int n) { return shift_exponent_$T(a, n); }", size=12
)


def types_of(x: Tensor) -> Constants:
    """A kernel's constants ``T`` and ``R``: the dtype of ``x``, and that of its real part."""
    return {"T": x.dtype, "R": dtypes.real_part(x.dtype)}


def widened(x: Tensor) -> Tensor:
    """A floating tensor in double precision, if its device has that natively."""
    return x.astype(x.device.widest(x.dtype))


def largest_parts(x: Tensor) -> Tensor:
    """The size of the larger of each element's real and imaginary parts. It cannot overflow."""
    real = dtypes.real_part(x.dtype)
    return compute(_LARGEST_PART, x.shape, real, operands=[x], axes=(), constants=types_of(x))


def exponents(x: Tensor) -> Tensor:
    """The binary exponent of each element's larger part: 0 for zero, infinity and NaN."""
    return compute(_EXPONENT, x.shape, dtypes.int32, operands=[x], axes=(), constants=types_of(x))


def ldexp(x: Tensor, exponent: Tensor) -> Tensor:
    """``x * 2**exponent``, for an int32 ``exponent`` that broadcasts to ``x``."""
    return compute(_LDEXP, x.shape, x.dtype, operands=[x, exponent], axes=(), constants=types_of(x))
