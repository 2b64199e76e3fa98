"""Inlining a value into a consumer that reads only a part of it, or reads it in its own order.

The consumer then computes the elements that it reads, and the value is never stored.
"""

from __future__ import annotations

from glarray._graph.access import count, dense, footprint, span
from glarray._graph.expression import (
    FETCH,
    POSITIONS,
    Apply,
    Computed,
    Expression,
    Load,
    RandomAccess,
    cost_of,
    loads_of,
    loops_of,
    reads_of,
    with_loads,
)
from glarray._kernels.primitive import Routine
from glarray._kernels.splitter import MAX_LOOPS
from glarray._schedule.limits import MAX_COST

MAX_REPEATED_COST = 16  # of a value whose elements a consumer may compute more than once
MAX_FACTOR_READS = 2
_SCATTERED_LOAD = 8  # takes as long as so many loads in order


def through_slice(value: Expression, size: int, read: Load) -> Expression:
    """A value of ``size`` elements as any view of it sees it."""
    loads = loads_of(value)
    moving = [load for load in loads if any(stride for _, stride in load.access)]
    # (x * 2)[1:]    ->    x[1:] * 2
    if reads_of(value) == tuple(loads) and all(_is_whole(load, size) for load in moving):
        repeated = tuple([(count(read.access), 0)] * bool(read.access))
        moved = {load: load._replace(access=repeated) for load in loads}
        moved |= {x: x._replace(access=read.access, offset=read.offset) for x in moving}
        return with_loads(value, moved)
    # (x[:, 1:] * 2)[1:]    ->    for each place that the slice reads, x[:, 1:] * 2 there
    place = Load(FETCH.place_dtype, POSITIONS, read.access)
    view = RandomAccess(read.dtype, read.source, (span(read.access),), (1,), read.offset)
    return Apply(FETCH, read.dtype, place, Computed(view, value))


def _is_whole(load: Load, size: int) -> bool:
    return load.source != POSITIONS and load.offset is None and load.access == dense(size)


def suits_slices(value: Expression, size: int, reads: list[Load]) -> bool:
    """Whether these slices are better computed than loaded: ``t[1:] - t[:-1]`` computes t twice."""
    computed = sum(count(read.access) for read in reads)
    cheap = cost_of(value) <= MAX_REPEATED_COST and computed <= 2 * size
    return not loops_of(value) and (computed <= size or cheap)


def suits_primitive(value: Expression, size: int, consumer: Expression, positions: int) -> bool:
    """Whether a primitive of so many positions had better compute an array than load it."""
    routine = consumer.function if isinstance(consumer, Apply) else None
    if not isinstance(routine, Routine) or loops_of(value):
        return False
    if routine.primitive.reads == "each once":
        return True
    # Each of the value's loads becomes a scattered one, and storing it would take them in order.
    loads = sum(
        isinstance(read, RandomAccess) or (read.source != POSITIONS and footprint(read.access) > 1)
        for read in reads_of(value)
    )
    pays = _SCATTERED_LOAD * (loads - 1) * positions <= (loads + 1) * size
    affordable = positions <= size or cost_of(value) <= MAX_REPEATED_COST
    return routine.primitive.reads == "one a call" and pays and affordable


def suits_prologue(value: Expression, routine: Routine, name: str) -> bool:
    """Whether a tuned primitive had better compute the array of this name than load it."""
    primitive = routine.primitive
    return (
        name in primitive.prologue
        and cost_of(value) * primitive.copies <= MAX_COST
        and (loops_of(value) + 1) * max(routine.iterations, primitive.copies) <= MAX_LOOPS
    )


def suits_product(value: Expression, times_read: int) -> bool:
    """Whether a tiled product, which loads each element so often, had better compute a factor."""
    cheap = cost_of(value) <= MAX_REPEATED_COST and not loops_of(value)
    return times_read <= 2 and cheap and len(reads_of(value)) <= MAX_FACTOR_READS
