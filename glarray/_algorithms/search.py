"""Finds things: the true elements of a mask, and places in a sorted tensor."""

import functools
import operator

from glarray import _dtypes as dtypes
from glarray._algorithms import teams
from glarray._algorithms.scan import scan
from glarray._dtypes import DType
from glarray._graph.access import Shape
from glarray._integers import ceil_div
from glarray._kernels.primitive import Primitive
from glarray._kernels.splitter import halve, window
from glarray._recording.creation import INT32_LIMIT, arange, concatenate, place_dtype, unwritten
from glarray._recording.indexing import gather, with_bounds
from glarray._recording.primitives import compute, fits, launch
from glarray._recording.reductions import in_halves
from glarray._recording.tensor import Tensor, full
from glarray._recording.transfer import item

_SEARCH = Primitive("searchsorted", file="sort/search.glsl")
_COMPACT = teams.team_primitive("compact", "scan/compact.glsl")

_COMPACT_ITEMS = 16


def comparison_of(dtype: DType) -> str:
    """The GLSL function, without its dtype, that tells whether one value sorts before another."""
    return "precedes" if dtype in dtypes.FLOATING else "less"


def searchsorted(ordered: Tensor, values: Tensor, *, right: bool = False) -> Tensor:
    """How many elements of a sorted vector are below each value, or with ``right`` not above it.

    Both have one dtype. The result has the ``place_dtype`` of the vector's length.
    """
    length, dtype = ordered.size, place_dtype(ordered.size)
    if not length:
        return full(values.shape, 0, dtype, values.device)
    if not fits(ordered):
        halves = in_halves([ordered], 0, lambda half: searchsorted(half, values, right=right))
        return functools.reduce(operator.add, [half.astype(dtype) for half in halves])
    return compute(
        _SEARCH,
        values.shape,
        dtype,
        operands=[values],
        axes=(),
        arrays={"sorted": ordered},
        values={"length": length, "right": int(right)},
        constants={"T": values.dtype, "LESS": comparison_of(values.dtype)},
        loops=32,
    )


def true_places(mask: Tensor) -> Tensor:
    """The indices at which a boolean vector is true, in the ``place_dtype`` of its length."""
    length, dtype, device = mask.size, place_dtype(mask.size), mask.device
    if not length:
        return unwritten((0,), dtype, device)
    if length > window(device.config, dtypes.int32) or not fits(mask):
        first, second = in_halves([mask], 0, true_places)
        return concatenate([first, second.astype(dtype) + halve(length)], 0, dtype)
    if teams.has_teams(device):
        return _compact(mask)
    ends = scan("add", mask, 0, dtype)
    return searchsorted(ends, arange(int(item(ends[-1]).real), dtype, device), right=True)


def _compact(mask: Tensor) -> Tensor:
    items = teams.items_that_fit(mask.device, 4, _COMPACT_ITEMS)
    tiles = ceil_div(mask.size, teams.THREADS * items)

    def run(ends: Tensor, size: int, *, totals_only: bool) -> Tensor:
        return launch(
            _COMPACT,
            tiles,
            arrays={"mask": mask, "ends": ends},
            outputs={"result": ((size,), dtypes.int32)},
            values={"length": mask.size, "totals_only": int(totals_only)},
            constants={"ITEMS": items},
            loops=3 * items + 32,
            work=32 * teams.THREADS * items,
        )[0]

    counts = run(unwritten((1,), dtypes.int32, mask.device), tiles, totals_only=True)
    ends = scan("add", counts, 0, dtypes.int32)
    total = int(item(ends[-1]).real)
    return run(ends, total, totals_only=False) if total else counts[:0].copy()


def as_index(places: Tensor, length: int) -> Tensor:
    """Numbers below ``length`` in the index dtype, marked so that indexing need not check them.

    The index dtype is the default integer, or int64 where that is too narrow.
    """
    dtype = places.device.config.default_int if length < INT32_LIMIT else dtypes.int64
    return with_bounds(places.astype(dtype), 0, max(length - 1, 0))


def flat_nonzero(x: Tensor) -> Tensor:
    """The indices of the non-zero elements of the flattened ``x``. Reads their count back."""
    return as_index(true_places(x.astype(dtypes.bool).reshape((x.size,))), x.size)


def nonzero(x: Tensor) -> tuple[Tensor, ...]:
    """For each axis, the indices of the non-zero elements, in row-major order."""
    places = true_places(x.astype(dtypes.bool).reshape((x.size,)))
    return tuple(map(as_index, unravel(places, x.shape), x.shape))


def unravel(places: Tensor, shape: Shape) -> list[Tensor]:
    """The index on each axis of these places in a flattened tensor of ``shape``."""
    coordinates = []
    for length in shape[:0:-1]:
        quotient = places // max(length, 1)
        coordinates.append(places - quotient * length)
        places = quotient
    return [places, *reversed(coordinates)][: len(shape)]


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
