"""Small operations on stacks of matrices that the factorizations share."""

from collections.abc import Callable, Sequence

from glarray import _dtypes as dtypes
from glarray._dtypes import DType
from glarray._graph.access import Shape
from glarray._kernels.splitter import binding_elements
from glarray._recording.creation import concatenate, indices
from glarray._recording.tensor import Tensor, apply
from glarray._recording.transfer import is_violated
from glarray._runtime.device import Device

PORTABLE_WIDTH = 32  # of a panel
WIDEST = 64  # of a panel in a tuned kernel, whose loops it keeps within their limit


def most_held(x: Tensor) -> int:
    """How many entries of ``x`` an invocation is to hold in its registers."""
    tuning = x.device.config.tuning
    return min(tuning.held_bytes // x.dtype.itemsize, tuning.held_entries)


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


def eye(shape: Shape, dtype: DType, device: Device) -> Tensor:
    """Matrices with ones on their diagonals."""
    return (depths(shape, device) == 0).astype(dtype)


def has_zero_on_diagonal(x: Tensor) -> bool:
    """Whether any matrix has one, which is an error. This reads a flag back."""
    return x.size > 0 and is_violated(diagonal(x) == 0)


def in_batches(
    function: Callable[..., Sequence[Tensor]], stacks: Sequence[Tensor], footprint: int
) -> Sequence[Tensor]:
    """``function(*stacks)``, on as many matrices at a time as a kernel can reach.

    ``footprint`` is the most elements that any tensor in ``function`` has for each matrix.
    """
    first = stacks[0]
    batch = first.shape[0]
    step = max(binding_elements(first.device.config, first.dtype) // max(footprint, 1), 1)
    if batch <= step:
        return function(*stacks)
    pieces = [function(*(x[k : k + step] for x in stacks)) for k in range(0, batch, step)]
    return [concatenate(parts, 0, parts[0].dtype) for parts in zip(*pieces, strict=True)]
