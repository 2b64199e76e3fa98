"""Decides whether a statement can join a kernel: the rules and the named limits of fusion."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from glarray._gl.texture_config import TextureConfig
from glarray._graph.access import Access, common_shape, compose, dense, separate, span
from glarray._graph.expression import (
    POSITIONS,
    Apply,
    Expression,
    Load,
    Whole,
    loads_of,
    loops_of,
    reads_of,
    with_loads,
)
from glarray._graph.steps import Extent, Group, Statement
from glarray._kernels import reduction, splitter

MAX_TREE_OPS = 48  # in one expression; a kernel of no more ops than this is never cut for size
MAX_COST = 512  # code size of a kernel, which bounds compile time and register use
MAX_EPILOGUE_COST = 160  # code size of what follows a matrix product in its kernel
MAX_OUTPUTS = 8
MAX_PHASES = 4
_RESERVED_WORDS = 32  # uniforms for a kernel's own geometry


def seen_through(value: Expression, view: Access) -> Expression | None:
    """``value`` as read through a view that covers it, if its loads can follow the view."""
    loads = {}
    for load in loads_of(value):
        access = compose(view, load.access)
        if access is None:
            return None
        loads[load] = load._replace(access=access)
    return with_loads(value, loads)


class Limits:
    """What one kernel can hold on a device."""

    def __init__(self, config: TextureConfig, extents: Sequence[Extent]) -> None:
        self.config = config
        self.extents = extents

    def bindings(self, reads: Iterable[Load | Whole]) -> set[object]:
        """One entry for each binding that these reads need."""
        return {
            read if splitter.is_windowed(self.config, self.extents[read.source]) else read.source
            for read in reads
            if read.source != POSITIONS
        }

    def binds(self, inputs: int, outputs: int) -> bool:
        """Whether a kernel can have so many inputs and outputs."""
        config = self.config
        if config.pipeline == "fragment":
            return inputs <= config.max_textures and outputs <= 1
        if config.texel_reads:
            return inputs <= config.max_textures and outputs <= min(MAX_OUTPUTS, config.max_blocks)
        return inputs + outputs <= config.max_blocks and outputs <= MAX_OUTPUTS

    def has_uniforms(self, words: int) -> bool:
        """Whether a kernel can have so many words of uniforms for its expressions."""
        return words + _RESERVED_WORDS <= 4 * self.config.max_uniform_vectors

    def unsplit(self, loads: Iterable[Load]) -> bool:
        """Whether a launch reaches all of these without being cut."""
        return all(span(load.access) <= splitter.reach_of(self.config, load) for load in loads)

    def holds(self, values: Sequence[Expression]) -> bool:
        """Whether these expressions make a kernel, with a binding to spare."""
        trees = [value for value in values if isinstance(value, Apply)]
        reads = {read for value in values for read in reads_of(value)}
        return (
            sum(tree.count for tree in trees) <= MAX_TREE_OPS
            and sum(tree.loops for tree in trees) <= splitter.MAX_LOOPS
            and self.binds(len(self.bindings(reads)) + 1, 1)
            and self.has_uniforms(_words(values, reads))
            and common_shape([r.access for r in reads if isinstance(r, Load)]) is not None
        )

    def reduces(self, group: Group, values: Sequence[Expression], stores: Sequence[Load]) -> bool:
        """Whether the loops of a group that reduces can evaluate these."""
        loads = [*stores, *(load for value in values for load in loads_of(value))]
        loops = sum(map(loops_of, values)) * MAX_PHASES
        return (
            loops * reduction.most_steps(group) <= splitter.MAX_LOOPS
            and self.unsplit(loads)
            and all(separate(load.access, group.kept or ()) for load in loads)
        )


def _words(values: Iterable[Expression], reads: Iterable[Load | Whole]) -> int:
    """An upper bound on the uniforms of some expressions: scalars, offsets, strides, divisors."""
    words = sum(value.scalars if isinstance(value, Apply) else 4 for value in values)
    return words + sum(3 + 3 * len(read[2]) for read in reads)


class OpenGroup:
    """A group that later statements may still join, with running totals."""

    def __init__(self, group: Group, limits: Limits, first: Statement) -> None:
        self.group = group
        self.limits = limits
        self.by_node: dict[int, Statement] = {}
        self.outputs: list[Statement] = []  # those that are, or may yet have to be, stored
        self.reads: set[Load | Whole] = set(group.factors or ())
        self.accesses: set[Access] = set()
        self.cost = self.count = self.loops = self.words = 0
        self._add(first)

    def shares_input(self, value: Expression) -> bool:
        """Whether ``value`` reads a node that this group reads too."""
        sources = {read.source for read in self.reads} - {POSITIONS}
        return any(read.source in sources for read in reads_of(value))

    def join(
        self,
        statement: Statement,
        wanted: Group,
        is_needed: Callable[[int], bool],
    ) -> Statement | None:
        """Add a statement that would otherwise start the group ``wanted``, if it can be added.

        ``is_needed`` tells whether anything that is not yet in a group still reads a node.
        """
        group = self.group
        joined = self._embed(statement, wanted)
        if joined is None or not self._order(joined):
            return None
        merged = group if wanted.kept is None else replace(group, kept=wanted.kept)
        merged.parts = max(group.parts, wanted.parts)
        outputs = [s for s in self.outputs if s.stored or is_needed(s.place.source)]
        if not self._has_room(joined, len(outputs) + 1):
            return None
        if merged.kept is not None:
            members = [*group.statements, joined]
            places = [s.place for s in members if not s.per_row]
            if not self.limits.reduces(merged, [s.value for s in members], places):
                return None
        group.kept, group.parts = merged.kept, merged.parts
        self.outputs = outputs
        self._add(joined)
        return joined

    def _embed(self, statement: Statement, wanted: Group) -> Statement | None:
        """The statement over this group's positions, if it has a form there."""
        group = self.group
        if group.factors and self.limits.config.pipeline == "fragment":
            return None  # a product in blocks has no epilogue
        if wanted.kept is not None:
            same = group.kept is None or (group.kept, group.parts) == (wanted.kept, wanted.parts)
            tuned = group.tuned and wanted.tuned and group.factors is None
            return replace(statement) if same and tuned and wanted.size == group.size else None
        if wanted.size == group.size:
            whole = group.parts == 1 if group.factors else group.tuned or group.kept is None
            return replace(statement) if whole else None
        if group.kept is None or group.parts > 1 or wanted.size != group.rows:
            return None
        value = seen_through(statement.value, group.kept)
        if value is None:
            return None
        place = statement.place._replace(access=group.kept)
        return replace(statement, value=value, place=place, per_row=True)

    def _order(self, statement: Statement) -> bool:
        """Find the statement's phase. Fails if it needs another invocation's result."""
        walks_row = statement.combine is not None or not statement.per_row
        for read in reads_of(statement.value):
            if source := self.by_node.get(read.source):
                if read != source.place or (source.per_row and self.group.parts > 1):
                    return False
                phase = source.phase + (source.per_row and walks_row)
                statement.phase = max(statement.phase, phase)
        return statement.phase < MAX_PHASES

    def _has_room(self, statement: Statement, outputs: int) -> bool:
        limits, value = self.limits, statement.value
        reads = {read for read in reads_of(value) if read.source not in self.by_node}
        loads = [read for read in reads if isinstance(read, Load)]
        cost, count = (value.cost, value.count) if isinstance(value, Apply) else (0, 1)
        if self.group.factors is None:
            small = self.cost + cost <= MAX_COST or self.count + count <= MAX_TREE_OPS
        else:
            small = self.cost + cost <= MAX_EPILOGUE_COST and not loops_of(value)
            small = small and limits.unsplit([*loads, statement.place])
        return (
            small
            and self.count + count <= MAX_COST
            and self.loops + loops_of(value) <= splitter.MAX_LOOPS
            and limits.binds(len(limits.bindings(self.reads | reads)), outputs)
            and limits.has_uniforms(self.words + _words([value], reads - self.reads) + 4 * outputs)
            and common_shape([*self.accesses, *(load.access for load in loads)]) is not None
        )

    def _add(self, statement: Statement) -> None:
        value = statement.value
        reads = {read for read in reads_of(value) if read.source not in self.by_node}
        self.words += _words([value], reads - self.reads)
        self.reads |= reads
        self.accesses.update(read.access for read in reads if isinstance(read, Load))
        self.accesses.add(dense(self.group.size))
        if isinstance(value, Apply):
            self.cost += value.cost
            self.count += value.count
            self.loops += value.loops
        self.group.statements.append(statement)
        self.by_node[statement.place.source] = statement
        self.outputs.append(statement)
