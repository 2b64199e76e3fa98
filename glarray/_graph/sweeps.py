"""Finds the writes of a traced loop that cannot race, as in a sweep over rows or columns.

    x[:, j] += a * x[:, j - 1]    ->    `disjoint`: the value needs no temporary
    y[i] = sum(m[i:i + 3], 0)     ->    `apart`: the launch need not wait for the one before

A schedule does not know where views start, but a trace does. Only a write that follows another is
marked: any other base may turn out to share its node with what the trace takes for another array.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, cast

from glarray._graph.access import are_all_disjoint, are_disjoint
from glarray._graph.expression import Load, loads_of
from glarray._graph.makers import Late, memoize
from glarray._graph.operation import Form, Map, Operation, Reduce, Update
from glarray._graph.tape import Encoded

_LEAST_STEPS = 4  # of equal shapes. The operations of a loop over new shapes are slow to look into

# An operation, the number of its operand, and that operand's offset.
Reader = tuple[Operation, int, int]


class _Sweep(NamedTuple):
    """Writes by one operation, to regions that move one way and do not meet."""

    write: Update
    first: int  # offset
    last: int
    least_step: int = 0

    def extended(self, write: Update, start: int) -> _Sweep | None:
        """The sweep with one more write, if that belongs to it."""
        step = start - self.last
        if write is not self.write or not step or step * (self.last - self.first) < 0:
            return None
        least = min(abs(step), self.least_step or abs(step))
        if not are_all_disjoint(write.region.access, least, abs(start - self.first)):
            return None
        return _Sweep(write, self.first, start, least)


def _marked(form: Form, sizes: tuple[int, ...], disjoint: bool, apart: bool) -> Operation:
    return replace(cast("Update", form(sizes)), disjoint=disjoint, apart=apart)


def _keeps_clear(region: Load, start: int, reader: Reader) -> bool:
    """Whether an operand is the region, misses it, or is not loaded by a write's kernel."""
    operation, operand, offset = reader
    if not isinstance(operation, Map | Reduce | Update):
        return True
    return all(
        load.access == region.access
        if offset == start
        else are_disjoint(region.access, load.access, offset - start)
        for load in loads_of(operation.value)
        if load.source == operand
    )


def mark_writes(code: list[Encoded], order: Sequence[int], offsets: Sequence[int]) -> None:
    """Set ``disjoint`` and ``apart`` on the writes that a loop repeats among these instructions."""

    def view_of(operand: Any) -> tuple[int, int]:
        return (operand[0], offsets[operand[1].number]) if type(operand) is tuple else (operand, 0)

    steps = Counter([code[index][0] for index in order])
    # For the result of each write, until it is written to.
    readers: dict[int, list[Reader]] = {}
    sweeps: dict[int, _Sweep] = {}
    for index in order:
        write, *operands = code[index]
        for number, operand in enumerate(operands):
            if (operand[0] if type(operand) is tuple else operand) in readers:
                source, offset = view_of(operand)
                readers[source].append((write, number, offset))
        if type(write) is not Update:
            continue
        base, start = view_of(operands[0])
        readers[index], earlier, sweep = [], readers.pop(base, []), sweeps.pop(base, None)
        if steps[write] < _LEAST_STEPS or write.positions == 1 or write.index is not None:
            continue
        # The scheduler tells views apart by their offsets, and may give one at 0 that of a slice.
        is_read_elsewhere = start != 0 and any(offset != start for _, _, offset in earlier)
        disjoint = is_read_elsewhere and all(_keeps_clear(write.region, start, x) for x in earlier)
        sweep = sweep.extended(write, start) if sweep and len(earlier) == 1 else None
        sweeps[index] = sweep or _Sweep(write, start, start)
        if disjoint or sweep:
            marked = memoize(_marked, write.form, Late(write.sizes), disjoint, bool(sweep))
            code[index] = (marked, *operands)
