"""Turns a tape into steps: what fuses, what is stored, and what is updated in place.

One pass goes over the instructions in order. An elementwise result *floats* while it is only an
expression that its consumer will take in. Otherwise it is *placed*: it becomes a statement of a
group, and is stored only if something outside that group reads it. Steps run in the order in
which they are made, and a statement only joins a group that is not earlier than its inputs.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import reduce
from itertools import product
from math import prod
from typing import Any, NamedTuple

from glarray._gl.texture_config import TextureConfig
from glarray._graph import operation as ops
from glarray._graph.access import count, covers, dense, footprint, is_nested, separate
from glarray._graph.expression import (
    POSITIONS,
    Apply,
    Constant,
    Expression,
    Leaf,
    Load,
    Parameter,
    Whole,
    cost_of,
    loads_of,
    loops_of,
    reads_of,
    substitute,
    with_loads,
)
from glarray._graph.steps import Call, Extent, Factors, Group, Prepare, Statement, Step
from glarray._graph.tape import Instruction, source_of, sources_of
from glarray._kernels.calls import from_zero
from glarray._schedule.grouping import Limits, OpenGroup, seen_through

MAX_RECOMPUTED_COST = 16  # of a broadcast expansion that each of its consumers computes anew
MIN_EXPANSION = 4  # how much larger than its inputs a result must be to count as one
MIN_PARKED_SIZE = 1 << 16  # a live expansion this large stays unstored until it is asked for
MAX_PARKED_LENGTH = 64  # instructions behind a parked node, which each of its uses records again
MAX_REPEATED_WORK = 1 << 19  # below this, repeating work under a broadcast beats a launch
MAX_UNROLLED = 8  # a reduction over so few elements is elementwise work
MAX_UPDATE_DISTANCE = 64  # instructions over which a value floats to the write that takes it
MIN_KERNEL_COPY = 1 << 16  # NVIDIA's own copy of a buffer is 15 times slower than a kernel's
NEIGHBOURS = 4  # the latest groups, which a statement joins if it shares an input


class Schedule(NamedTuple):
    """The steps, the extent of each node, and the instructions that are left for later."""

    steps: list[Step]
    extents: list[Extent]
    kept: list[int]  # nodes whose storage outlives the plan
    parked: list[int]


class Planner:
    """Plans one tape. ``live`` nodes are still needed; ``wanted`` ones must be stored now."""

    def __init__(
        self,
        code: Sequence[Instruction],
        live: Collection[int],
        wanted: Collection[int],
        config: TextureConfig,
        *,
        fuse: bool,
        tuned: bool,
    ) -> None:
        self.code, self.live, self.wanted = code, set(live), set(wanted)
        self.fuse = fuse
        self.fragment = config.pipeline == "fragment"
        self.tuned = tuned and not self.fragment
        self.extents = [Extent(op.layout.dtype, op.layout.size) for op, *_ in code]
        self.limits = Limits(config, self.extents)
        self.consumers: list[list[int]] = [[] for _ in code]  # latest first
        self.update_fed: dict[int, int] = {}
        self.results: dict[tuple[int, int], int] = {}
        self.steps: list[Step] = []
        self.open: dict[int, OpenGroup] = {}  # by step
        self.step_of: dict[int, int] = {}
        self.statements: dict[int, Statement] = {}
        self.floating: dict[int, Expression] = {}
        self.floating_readers: defaultdict[int, list[int]] = defaultdict(list)
        self.now = -1  # the last instruction whose operands have all been taken in

    def run(self) -> Schedule:
        """Make the schedule."""
        visitors: dict[type, Callable[[int, Any, Sequence[Any]], None]] = {
            ops.Empty: lambda index, _, __: self._append(Prepare(index)),
            ops.Map: self._map,
            ops.Reduce: self._reduce,
            ops.Product: self._product,
            ops.Update: self._update,
            ops.Cooperative: self._cooperative,
        }
        for index in self._needed():
            operation, *references = self.code[index]
            self.now = index - 1
            if visit := visitors.get(type(operation)):
                visit(index, operation, references)
        parked, pinned = self._park()
        kept = sorted((self.live - parked) | pinned)
        self._store(kept)
        return Schedule(self.steps, self.extents, kept, sorted(parked))

    def _needed(self) -> list[int]:
        """The instructions that live nodes depend on. Also notes who reads each."""
        needed = []
        for index in reversed(range(len(self.code))):
            consumers, instruction = self.consumers[index], self.code[index]
            if isinstance(instruction[0], ops.Result):
                self.results[instruction[1], instruction[0].number] = index
            if not consumers and index not in self.live:
                continue
            needed.append(index)
            if isinstance(instruction[0], ops.Update):
                self.update_fed[index] = index
            elif len(consumers) == 1 and consumers[0] in self.update_fed:
                self.update_fed[index] = self.update_fed[consumers[0]]
            for source in dict.fromkeys(sources_of(instruction)):
                self.consumers[source].append(index)
        return needed[::-1]

    def _park(self) -> tuple[set[int], set[int]]:
        """The instructions behind live nodes that still float, and the nodes that those read."""
        stack = [node for node in self.live if node in self.floating]
        pinned = {r.source for node in stack for r in reads_of(self.floating[node])} - {POSITIONS}
        return self._recipes(stack, pinned)[0], pinned

    def _recipes(self, nodes: Sequence[int], pinned: Collection[int]) -> tuple[set[int], set[int]]:
        """The instructions that make ``nodes`` again, and the stored nodes that they start from."""
        stack, instructions, stored = list(nodes), set(), set()
        while stack:
            node = stack.pop()
            if node in pinned or (node in self.live and node not in self.floating):
                stored.add(node)
            elif node not in instructions:
                instructions.add(node)
                stack += sources_of(self.code[node])
        return instructions, stored

    def _is_cheap_to_park(self, node: int, sources: Collection[int]) -> bool:
        """Whether a node's recipe is short, and holds no more memory than its value would."""
        instructions, stored = self._recipes(sources_of(self.code[node]), sources)
        held = sum(self._bytes_of(source) for source in stored)
        return len(instructions) < MAX_PARKED_LENGTH and held <= self._bytes_of(node)

    def _bytes_of(self, node: int) -> int:
        dtype, size = self.extents[node]
        return size * dtype.itemsize

    # Which nodes are still needed.

    def _has_later_use(self, node: int) -> bool:
        if node >= len(self.code):
            return False
        consumers = self.consumers[node]
        return node in self.live or bool(consumers and consumers[0] > self.now)

    def _pending_readers(self, node: int) -> list[int]:
        """The floating nodes that read ``node`` and are yet to be evaluated."""
        readers = self.floating_readers[node]
        readers[:] = [r for r in readers if r in self.floating and self._has_later_use(r)]
        return readers

    def _is_needed(self, node: int) -> bool:
        return self._has_later_use(node) or bool(self._pending_readers(node))

    # Taking operands in.

    def _bind(
        self,
        templates: Sequence[Expression],
        references: Sequence[Any],
        accepts: Callable[[list[Expression]], bool] = lambda _: True,
    ) -> list[Expression]:
        """Put the operands into an operation's expressions, placing those that cannot float in."""
        reads = [r for t in templates for r in reads_of(t) if r.source != POSITIONS]
        while True:
            operands: dict[Leaf, Expression] = {}
            floating = []
            for read in reads:
                node, offset = source_of(references[read.source])
                bound = read._replace(source=node, offset=offset)
                value = self._inline(bound) if node in self.floating else bound
                if value is None:
                    self._land(node)
                    break
                if value is not bound:
                    floating.append(node)
                operands[read] = value
            else:

                def replace(leaf: Leaf, operands: dict[Leaf, Expression] = operands) -> Expression:
                    if isinstance(leaf, Parameter):
                        return Parameter(leaf.dtype, references[leaf.slot])
                    return operands.get(leaf, leaf) if isinstance(leaf, Load | Whole) else leaf

                values = [substitute(template, replace) for template in templates]
                if not floating or (self.limits.holds(values) and accepts(values)):
                    return values
                self._land(max(floating, key=lambda node: cost_of(self.floating[node])))

    def _inline(self, read: Load | Whole) -> Expression | None:
        """A floating node's value as ``read`` sees it, unless it is better stored."""
        if isinstance(read, Whole):
            return None
        value, size = self.floating[read.source], self.extents[read.source].size
        if read.access == dense(size):
            return value
        if loads_of(value) and (read.offset or not covers(read.access, size)):
            return None
        cost, repeats = cost_of(value), count(read.access)
        if repeats > size and (
            loops_of(value) or (cost > 2 and cost * repeats > MAX_REPEATED_WORK)
        ):
            return None
        return seen_through(value, read.access)

    def _stored(self, read: Whole, references: Sequence[Any]) -> Whole:
        node, offset = source_of(references[read.source])
        self._land(node)
        self._store([node])
        return read._replace(source=node, offset=offset)

    # Placing.

    def _append(self, step: Step) -> None:
        self.steps.append(step)
        for node in step.writes():
            self.step_of[node] = len(self.steps) - 1
        self._store(step.reads())

    def _store(self, nodes: Collection[int]) -> None:
        for node in nodes:
            if node in self.statements:
                self.statements[node].stored = True

    def _land(self, node: int) -> None:
        if node in self.floating:
            self._place_map(node, self.floating.pop(node))

    def _dense(self, node: int) -> Load:
        dtype, size = self.extents[node]
        return Load(dtype, node, dense(size))

    def _place_map(self, node: int, value: Expression) -> None:
        wanted = Group(self.extents[node].size, tuned=self.tuned)
        self._place(Statement(self._dense(node), value), wanted)

    def _place(self, statement: Statement, wanted: Group) -> None:
        """Put a statement in an existing group if one takes it, or else start ``wanted``."""
        node, reads = statement.place.source, reads_of(statement.value)
        statement.stored = node in self.live
        latest = max((self.step_of.get(read.source, -1) for read in reads), default=-1)
        nearby = range(max(latest + 1, len(self.steps) - NEIGHBOURS), len(self.steps))
        for step in (latest, *nearby) if self.fuse and wanted.factors is None else ():
            group = self.open.get(step)
            if group is None or not (step == latest or group.shares_input(statement.value)):
                continue
            if joined := group.join(statement, wanted, self._is_needed):
                self.statements[node], self.step_of[node] = joined, step
                self._store([r.source for r in reads if r.source not in group.by_node])
                return
        self.open[len(self.steps)] = OpenGroup(wanted, self.limits, statement)
        self.statements[node], self.step_of[node] = statement, len(self.steps)
        self._append(wanted)

    def _is_expansion(self, value: Expression, size: int) -> bool:
        """Whether computing ``value`` again costs less than reading it back would."""
        return cost_of(value) <= MAX_RECOMPUTED_COST and all(
            isinstance(read, Load)
            and (read.source == POSITIONS or footprint(read.access) * MIN_EXPANSION <= size)
            for read in reads_of(value)
        )

    def _floats(self, node: int, value: Expression) -> bool:
        size = self.extents[node].size
        if not self.fuse or node in self.wanted:
            return False
        sources = {read.source for read in reads_of(value)} - {POSITIONS}
        if self._is_expansion(value, size) and not loops_of(value):
            if node not in self.live:
                return True
            worthwhile = not sources or size >= MIN_PARKED_SIZE
            return worthwhile and self._is_cheap_to_park(node, sources)
        if node in self.live or len(self.consumers[node]) > 1:
            return False
        if self.update_fed.get(node, len(self.code) + node) - node <= MAX_UPDATE_DISTANCE:
            return True
        # Floating past two computed inputs could store both where one result would do.
        computed = [s for s in sources if s in self.step_of and self.extents[s].size >= size]
        return len(computed) <= 1

    def _define(self, node: int, value: Expression) -> None:
        self.now = node
        if self._floats(node, value):
            self.floating[node] = value
            for source in {read.source for read in reads_of(value)}:
                self.floating_readers[source].append(node)
        else:
            self._place_map(node, value)

    # One method for each kind of operation.

    def _map(self, node: int, operation: ops.Map, references: Sequence[Any]) -> None:
        self._define(node, *self._bind([operation.value], references))

    def _reduce(self, node: int, operation: ops.Reduce, references: Sequence[Any]) -> None:
        kept = operation.kept
        wanted = Group(count(kept), [], operation.tuned, kept, operation.parts)
        (value,) = self._bind(
            [operation.value], references, lambda values: self.limits.reduces(wanted, values, [])
        )
        if wanted.size <= MAX_UNROLLED * wanted.rows:
            unrolled = _unroll(operation, value)
            if self.limits.holds([unrolled]):
                self._define(node, unrolled)
                return
        self.now = node
        place = Load(operation.layout.dtype, node, kept)
        self._place(Statement(place, value, per_row=True, combine=operation.combine), wanted)

    def _product(self, node: int, operation: ops.Product, references: Sequence[Any]) -> None:
        factors = Factors(*(self._stored(x, references) for x in (operation.left, operation.right)))
        self.now = node
        wanted = Group(operation.layout.size, [], True, None, operation.parts, factors)
        self._place(Statement(self._dense(node), Constant(operation.layout.dtype, 0)), wanted)

    def _can_overwrite(self, base: int) -> bool:
        """Run the earlier readers of ``base``, and tell whether that leaves it unneeded."""
        if self._has_later_use(base):
            return False
        for reader in list(self._pending_readers(base)):
            # Copying the base costs less than storing what was expanded from it.
            if self.extents[reader].size > self.extents[base].size:
                return False
        for reader in list(self._pending_readers(base)):
            self._land(reader)
        return True

    def _temporary(self, extent: Extent) -> int:
        self.extents.append(extent)
        return len(self.extents) - 1

    def _staged(self, value: Expression, size: int) -> Load:
        node = self._temporary(Extent(value.dtype, size))
        statement = Statement(self._dense(node), value, stored=True)
        self._append(Group(size, [statement], self.tuned))
        return statement.place

    def _prepare(self, node: int, base: int, *, overwrite: bool) -> None:
        """Start ``node`` off with the elements of ``base``, ahead of a write into it."""
        if overwrite or not self.tuned or self.extents[base].size < MIN_KERNEL_COPY:
            self._append(Prepare(node, base, copy=not overwrite))
        else:
            statement = Statement(self._dense(node), self._dense(base), stored=True)
            self._append(Group(self.extents[base].size, [statement], tuned=True))

    def _update(self, node: int, operation: ops.Update, references: Sequence[Any]) -> None:
        base, offset = source_of(references[0])
        region = operation.region._replace(source=base, offset=offset)
        self._land(base)
        scattered = [] if operation.index is None else [operation.index]
        size = count((loads_of(scattered[0])[0] if scattered else region).access)
        values = self._bind(
            [operation.value, *scattered],
            references,
            lambda values: self.limits.holds([*values, *([] if scattered else [region])]),
        )
        # What the value reads must be stored before anything else can take its place in a group.
        self._store({base, *(read.source for value in values for read in reads_of(value))})
        self.now = node
        own = [] if scattered or self.fragment else [region]
        if own and operation.apart:
            own = loads_of(values[0])
        clashes = [any(r.source == base and r not in own for r in reads_of(v)) for v in values]
        overwrite = self._can_overwrite(base)
        statement = Statement(region._replace(source=node), values[0], stored=True)
        if (
            not scattered
            and (clashes[0] or not overwrite or self.fragment)
            and 2 * size > self.extents[base].size
            and is_nested(region.access)
            and self.limits.unsplit([self._dense(base), *loads_of(values[0])])
        ):
            statement.background = self._dense(base)
        else:
            if overwrite:
                values = [
                    self._staged(value, size) if clash else value
                    for value, clash in zip(values, clashes, strict=True)
                ]
            self._prepare(node, base, overwrite=overwrite)
            statement.in_place, statement.value = True, values[0]
            if scattered:
                statement.index, statement.atomic = values[1], operation.combine
        self._append(Group(size, [statement], self.tuned))

    def _cooperative(
        self, node: int, operation: ops.Cooperative, references: Sequence[Any]
    ) -> None:
        arguments = tuple(
            self._stored(argument, references)
            if isinstance(argument, Whole)
            else Parameter(argument.dtype, references[argument.slot])
            for argument in operation.arguments
        )
        starts = [self._stored(o, references) if o.source >= 0 else o for o in operation.outputs]
        self.now = node
        sources = [read.source for read in (*arguments, *starts) if isinstance(read, Whole)]
        outputs = []
        for number, start in enumerate(starts):
            base = start.source
            result = self.results.get((node, number))
            if result is None:
                extent = self.extents[base] if base >= 0 else Extent(start.dtype, prod(start.shape))
                result = self._temporary(extent)
            if base >= 0:
                overwrite = sources.count(base) == 1 and self._can_overwrite(base)
                self._prepare(result, base, overwrite=overwrite)
            outputs.append(start._replace(source=result))
        self._append(
            Call(operation.function, arguments, tuple(outputs), operation.groups, operation.work)
        )


def _unroll(operation: ops.Reduce, value: Expression) -> Expression:
    """A short reduction as one expression over its rows."""
    walks = {load: separate(load.access, operation.kept) for load in loads_of(value)}
    length = count(operation.kept) // footprint(operation.kept)
    columns: list[dict[Load, Load]] = [{} for _ in range(length)]
    for load, walk in walks.items():
        if walk is None:
            raise AssertionError(f"{load} does not separate")
        steps = product(*([k * stride for k in range(size)] for size, stride in walk[1]))
        for column, step in zip(columns, steps, strict=True):
            column[load] = load._replace(access=walk[0], shift=load.shift + sum(step))
    terms = [with_loads(value, column) for column in columns]
    if operation.combine.name == "add":
        terms[0] = from_zero(terms[0])
    return reduce(lambda a, b: Apply(operation.combine, value.dtype, a, b), terms)
