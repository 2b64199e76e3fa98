"""Small operations on stacks of matrices that the factorizations share."""

from collections.abc import Callable, Sequence

from glarray import _dtypes as dtypes
from glarray._dtypes import DType
from glarray._graph.access import Shape
from glarray._kernels.primitive import Primitive
from glarray._kernels.splitter import window
from glarray._recording.creation import concatenate, indices
from glarray._recording.primitives import Constants, compute, fits, is_tuned
from glarray._recording.tensor import Tensor, apply
from glarray._recording.transfer import any_true
from glarray._runtime.device import Device

_LARGEST_PART = Primitive(
    "largest_part", source="$R element($T a) { return largest_part_$T(a); }", size=2
)
_EXPONENT = Primitive(
    "exponent", source="int element($T a) { return exponent_$R(largest_part_$T(a)); }", size=6
)
_LDEXP = Primitive(
    "ldexp", source="$T element($T a, int n) { return shift_exponent_$T(a, n); }", size=12
)

PORTABLE_WIDTH = 32  # of a panel
WIDEST = 64  # of a panel in a tuned kernel, whose loops it keeps within their limit

_LEAST_SHARED_BYTES = 16 * 1024  # what OpenGL ES guarantees


def is_cooperative(device: Device) -> bool:
    """Whether the tuned forms are to be used, and have the shared memory that they need."""
    return is_tuned(device) and device.config.shared_bytes >= _LEAST_SHARED_BYTES


def largest_group(device: Device, most: int) -> int:
    """The largest power of two up to ``most`` that a work group can have as its size."""
    return 1 << (min(device.config.max_invocations, most).bit_length() - 1)


def most_held(x: Tensor) -> int:
    """How many entries of ``x`` an invocation is to hold in its registers."""
    tuning = x.device.config.tuning
    return min(tuning.held_bytes // x.dtype.itemsize, tuning.held_entries)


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


def conjugate(x: Tensor) -> Tensor:
    """The complex conjugate; a real tensor is returned as it is."""
    return apply("conj", x) if x.dtype in dtypes.COMPLEX else x


def diagonal(x: Tensor, offset: int = 0) -> Tensor:
    """The view of one diagonal of each matrix."""
    x = x[..., max(-offset, 0) :, max(offset, 0) :]
    *strides, down, across = x.layout.strides
    length = min(x.shape[-2:])
    return x.strided((*x.shape[:-2], length), (*strides, down + across if length > 1 else 0))


def depths(shape: Shape, device: Device) -> Tensor:
    """How far below the diagonal each element of a matrix lies."""
    rows, columns = (indices(shape, axis, dtypes.int32, device) for axis in (-2, -1))
    return rows - columns


def identity(shape: Shape, dtype: DType, device: Device) -> Tensor:
    """Matrices with ones on their diagonals."""
    return (depths(shape, device) == 0).astype(dtype)


def has_zero_on_diagonal(x: Tensor) -> bool:
    """Whether any matrix has one. This reads a flag back from the device."""
    return x.size > 0 and any_true(diagonal(x) == 0)


def reachable(x: Tensor) -> Tensor:
    """``x``, or a dense copy if it is spread over more than a kernel can reach."""
    return x if fits(x) else x.copy()


def in_batches(
    function: Callable[..., Sequence[Tensor]], stacks: Sequence[Tensor], footprint: int
) -> Sequence[Tensor]:
    """``function(*stacks)``, on as many matrices at a time as a kernel can reach.

    ``footprint`` is the most elements that any tensor in ``function`` has for each matrix.
    """
    first = stacks[0]
    batch = first.shape[0]
    step = max(window(first.device.config, first.dtype) // max(footprint, 1), 1)
    if batch <= step:
        return function(*stacks)
    pieces = [function(*(x[k : k + step] for x in stacks)) for k in range(0, batch, step)]
    return [concatenate(parts, 0, parts[0].dtype) for parts in zip(*pieces, strict=True)]
