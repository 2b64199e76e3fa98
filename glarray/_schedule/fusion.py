"""Merging statements into one kernel.

Inlining (see ``scheduler``) fuses a value into its only consumer. This module fuses the rest:
statements whose results are named, or are read more than once.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from glarray._graph.access import Access, common_shape, dense
from glarray._graph.expression import (
    POSITIONS,
    Apply,
    Load,
    RandomAccess,
    doubles_cost_of,
    loops_of,
    reads_of,
    seen_through,
    uniform_words,
)
from glarray._graph.steps import (
    Accumulate,
    EpilogueKernel,
    FusedKernel,
    MapKernel,
    ReduceKernel,
    RegionWrite,
    RowAssign,
    RowWrite,
    Statement,
    is_per_row,
)
from glarray._kernels import splitter
from glarray._schedule import limits
from glarray._schedule.limits import Limits


class OpenKernel:
    """A kernel that later statements may still join, with running totals of what it takes."""

    def __init__(self, kernel: FusedKernel, target: Limits) -> None:
        self.kernel = kernel
        self.by_node: dict[int, Statement] = {}
        self._limits = target
        self._outputs: list[Statement] = []  # those that are, or may yet have to be, stored
        self._reads: set[Load | RandomAccess] = set()
        if isinstance(kernel, EpilogueKernel):
            self._reads = set(kernel.operand_reads())
        self._accesses: set[Access] = set()
        self._cost = self._doubles_cost = self._count = self._loops = self._words = 0
        (first,) = kernel.statements
        self._account_for(first)

    def shares_input(self, statement: Statement) -> bool:
        """Whether a statement reads a node that this kernel reads too."""
        sources = {read.source for read in self._reads} - {POSITIONS}
        return any(read.source in sources for read in statement.reads())

    def join(self, other: FusedKernel, is_needed: Callable[[int], bool]) -> Statement | None:
        """Take in the one statement of ``other`` if that is possible, and return it as it is here.

        ``is_needed`` tells whether anything that is not yet in a kernel still reads a node. A
        MapKernel that takes in a reduction becomes a ReduceKernel.
        """
        statement = self._translated(other)
        phase = None if statement is None else self._phase_of(statement)
        if statement is None or phase is None:
            return None
        outputs = [s for s in self._outputs if s.stored or is_needed(s.node)]
        if not self._has_room(statement, len(outputs) + 1):
            return None
        kernel = self.kernel
        if isinstance(kernel, MapKernel) and isinstance(other, ReduceKernel):
            phases = dict.fromkeys(self.by_node, 0)
            kernel = replace(other, statements=kernel.statements, phases=phases)
        if isinstance(kernel, ReduceKernel):
            members = [*kernel.statements, statement]
            stores = [s.target for s in members if not is_per_row(s)]
            if not self._limits.can_reduce(kernel, [s.value for s in members], stores):
                return None
            kernel.phases[statement.node] = phase
        self.kernel, self._outputs = kernel, outputs
        kernel.statements.append(statement)
        self._account_for(statement)
        return statement

    def _translated(self, other: FusedKernel) -> Statement | None:
        """The statement of ``other`` over this kernel's positions, if it has a form there."""
        kernel, (statement,) = self.kernel, other.statements
        same_positions = other.size == kernel.size
        if isinstance(kernel, EpilogueKernel):
            # c = a @ b; d = tanh(c)    ->    tanh is applied to each sum before it is stored
            return statement if same_positions and type(other) is MapKernel else None
        if isinstance(other, ReduceKernel):
            # e = exp(x); s = sum(e); m = max(e)    ->    one walk stores e and keeps both totals
            same_rows = not isinstance(kernel, ReduceKernel) or (
                (kernel.output_map, kernel.splits) == (other.output_map, other.splits)
            )
            return statement if kernel.tuned and same_positions and same_rows else None
        if not isinstance(kernel, ReduceKernel):
            # y = x + 1; z = y * y    ->    one kernel with two outputs
            return statement if same_positions else None
        if same_positions:
            # m = max(x, axis=1); y = x - m[:, None]    ->    each row is walked twice
            return statement if kernel.tuned else None
        # s = sum(x, axis=1); r = sqrt(s)    ->    the root is taken where the total is
        if kernel.splits > 1 or other.size != kernel.rows:
            return None
        value = seen_through(statement.value, kernel.output_map)
        if value is None:
            return None
        if isinstance(statement, RegionWrite):
            return RowWrite(statement.target, value, statement.stored)
        target = statement.target._replace(access=kernel.output_map)
        return RowAssign(target, value, statement.stored)

    def _phase_of(self, statement: Statement) -> int | None:
        """The earliest walk of a row that has all the statement reads.

        There is none if it reads a result of this kernel that another invocation computes.
        """
        kernel, phase = self.kernel, 0
        walks_row = isinstance(statement, Accumulate) or not is_per_row(statement)
        for read in statement.reads():
            source = self.by_node.get(read.source)
            if source is None:
                continue
            if read != source.target:
                return None
            if isinstance(kernel, ReduceKernel):
                if is_per_row(source) and kernel.splits > 1:  # it is only a partial total
                    return None
                phase = max(phase, kernel.phases[source.node] + (is_per_row(source) and walks_row))
        return phase if phase < limits.MAX_PHASES else None

    def _new_reads(self, statement: Statement) -> set[Load | RandomAccess]:
        return {read for read in reads_of(statement.value) if read.source not in self.by_node}

    def _has_room(self, statement: Statement, outputs: int) -> bool:
        target, value, reads = self._limits, statement.value, self._new_reads(statement)
        loads = [read for read in reads if isinstance(read, Load)]
        cost, count = (value.cost, value.count) if isinstance(value, Apply) else (0, 1)
        cost, count = self._cost + cost, self._count + count
        if isinstance(self.kernel, EpilogueKernel):
            small = cost <= limits.most_epilogue_cost(self.kernel) and not loops_of(value)
            small = small and target.reaches([*loads, statement.target])
        else:
            small = cost <= limits.MAX_COST or count <= limits.MAX_TREE_OPS
        doubles_cost = doubles_cost_of(value)
        words = self._words + uniform_words([value], reads - self._reads) + 4 * outputs
        return (
            small
            and count <= limits.MAX_COST
            and (not doubles_cost or target.can_emulate(self._doubles_cost + doubles_cost))
            and self._loops + loops_of(value) <= splitter.MAX_LOOPS
            and target.can_bind(target.count_bindings(self._reads | reads), outputs)
            and target.has_uniforms(words)
            and common_shape([*self._accesses, *(load.access for load in loads)]) is not None
        )

    def _account_for(self, statement: Statement) -> None:
        value, reads = statement.value, self._new_reads(statement)
        self._words += uniform_words([value], reads - self._reads)
        self._reads |= reads
        self._accesses.update(read.access for read in reads if isinstance(read, Load))
        self._accesses.add(dense(self.kernel.size))
        if isinstance(value, Apply):
            self._cost += value.cost
            self._doubles_cost += value.doubles_cost
            self._count += value.count
            self._loops += value.loops
        self.by_node[statement.node] = statement
        self._outputs.append(statement)
