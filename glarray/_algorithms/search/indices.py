"""Makes index tensors, and takes or repeats slices by them."""

from glarray import _dtypes as dtypes
from glarray._algorithms.scan import scan
from glarray._algorithms.search.binary import searchsorted
from glarray._algorithms.search.compaction import true_indices
from glarray._graph.access import Shape
from glarray._recording.creation import INT32_LIMIT, arange, place_dtype
from glarray._recording.indexing import gather, with_bounds
from glarray._recording.tensor import Tensor
from glarray._recording.transfer import item


def as_index(positions: Tensor, length: int) -> Tensor:
    """Numbers below ``length`` in the index dtype, marked so that indexing need not check them.

    The index dtype is the default integer, or int64 where that is too narrow.
    """
    dtype = positions.device.config.default_int if length < INT32_LIMIT else dtypes.int64
    return with_bounds(positions.astype(dtype).copy(), 0, max(length - 1, 0))


def flat_nonzero(x: Tensor) -> Tensor:
    """The indices of the non-zero elements of the flattened ``x``. Reads their count back."""
    return as_index(true_indices(x.astype(dtypes.bool).reshape((x.size,))), x.size)


def nonzero(x: Tensor) -> tuple[Tensor, ...]:
    """For each axis, the indices of the non-zero elements, in row-major order."""
    positions = true_indices(x.astype(dtypes.bool).reshape((x.size,)))
    return tuple(map(as_index, unravel(positions, x.shape), x.shape))


def unravel(positions: Tensor, shape: Shape) -> list[Tensor]:
    """The index on each axis of these positions in a flattened tensor of ``shape``."""
    coordinates = []
    for length in shape[:0:-1]:
        quotient = positions // max(length, 1)
        coordinates.append(positions - quotient * length)
        positions = quotient
    return [positions, *reversed(coordinates)][: len(shape)]


def take(x: Tensor, index: Tensor, axis: int = 0) -> Tensor:
    """The slices of ``x`` at ``index`` along ``axis``. Does not check bounds."""
    own, chosen = x.layout.shape, index.layout.shape
    after = own[axis + 1 :]
    shape = (*own[:axis], *chosen, *after)
    spread = index[(..., *(None,) * len(after))] if after else index
    return gather(x, [*range(axis), spread, *range(axis + len(chosen), len(shape))], shape)


def repeat(x: Tensor, counts: Tensor | int, axis: int) -> Tensor:
    """Repeat each slice on ``axis``. A vector of counts has one for each, and none is negative."""
    axis %= x.ndim
    before, length, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
    if isinstance(counts, int):
        spread = x[(*(slice(None),) * (axis + 1), None)]
        repeated = spread.broadcast_to((*before, length, counts, *after)).copy()
        return repeated.reshape((*before, length * counts, *after))
    if not length:
        return x.copy()
    ends = scan("add", counts, 0, dtypes.int64)
    total = int(item(ends[-1]).real)
    dtype = place_dtype(total)
    sources = searchsorted(ends.astype(dtype), arange(total, dtype, x.device), right=True)
    return take(x, sources, axis)
