"""Turns a program into steps: what fuses, what is stored, and what is updated in place.

One pass goes over the instructions in order. An elementwise result is *inlined* while it is only an
expression that its consumer will take in. Otherwise it is *materialized*: it becomes a statement of
a kernel, and is stored only if something outside that kernel reads it. An output that is still
inlined at the end is *deferred*: it is not computed in this run at all.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from math import prod
from typing import NamedTuple

from glarray._gl.texture_config import TextureConfig
from glarray._graph import operation as ops
from glarray._graph.access import count, covers, dense, dense_strides, is_nested
from glarray._graph.expression import (
    POSITIONS,
    Computed,
    Expression,
    Leaf,
    Load,
    Parameter,
    RandomAccess,
    cost_of,
    loads_of,
    loops_of,
    nodes_read,
    reads_of,
    seen_through,
    substitute,
)
from glarray._graph.program import Instruction, Program
from glarray._graph.steps import (
    Accumulate,
    Allocate,
    Assign,
    Copy,
    Extent,
    FusedKernel,
    HandWrittenKernel,
    MapKernel,
    MatmulKernel,
    Overlay,
    OwnResult,
    PrimitiveKernel,
    ReduceKernel,
    RegionWrite,
    Scatter,
    Statement,
    Step,
    TakeOver,
)
from glarray._kernels.primitive import Routine
from glarray._schedule import inlining, passes, unrolling, writes
from glarray._schedule.emitter import Emitter
from glarray._schedule.limits import Limits
from glarray._schedule.liveness import Liveness

MAX_RECOMPUTED_COST = 16  # of an expansion that each of its consumers computes anew
MIN_DEFERRED_SIZE = 1 << 16  # an output that is an expansion this large waits until it is read
MAX_DEFERRED_LENGTH = 64  # instructions behind a deferred node, which each use records again
MAX_REPEATED_WORK = 1 << 19  # below this, repeating work under a broadcast beats a launch
MAX_INLINE_DISTANCE = 64  # instructions over which a consumer counts as near


class Schedule(NamedTuple):
    """The steps, and what they leave behind."""

    steps: list[Step]
    extents: list[Extent]  # of every node
    inputs: list[int]
    stored: list[int]  # the nodes whose storage outlives the steps
    deferred: list[int]  # the instructions that make the other outputs from those nodes
    origins: list[list[int]]  # for each step, the nodes of the program that led to it


def schedule(program: Program, config: TextureConfig, *, fuse: bool, tuned: bool) -> Schedule:
    """How to run a program on a target."""
    tuned = tuned and config.abilities.work_groups
    instructions = passes.in_passes(program, config, tuned=tuned)
    return _Scheduler(program, instructions, config, fuse=fuse, tuned=tuned).run()


class _Scheduler:
    def __init__(
        self,
        program: Program,
        instructions: dict[int, Instruction],
        config: TextureConfig,
        *,
        fuse: bool,
        tuned: bool,
    ) -> None:
        self.program, self.instructions, self.config = program, instructions, config
        self.fuse, self.tuned = fuse, tuned
        layouts = [instructions[node].operation.layout for node in range(len(instructions))]
        self.extents = [Extent(layout.dtype, layout.size) for layout in layouts]
        self.limits = Limits(config, self.extents)
        self.liveness = Liveness(instructions, program.outputs)
        self.emitter = Emitter(self.limits, self._is_needed, fuse=fuse)
        self.made_for: dict[int, int] = {}  # the instruction that needed each temporary
        self.inlined: dict[int, Expression] = {}
        self.inlined_readers: defaultdict[int, list[int]] = defaultdict(list)
        self.current = 0  # the node being scheduled
        self.unread_from = 0  # the time of the first instruction that has yet to take its operands

    def run(self) -> Schedule:
        for node in self.liveness.needed:
            self.current, self.unread_from = node, self.liveness.time[node]
            self._visit(node, self.instructions[node])
        lazy = [node for node in self.program.outputs if node in self.inlined]
        pinned = {source for node in lazy for source in nodes_read(self.inlined[node])}
        behind = self._thunk_of(lazy, pinned)[0]
        stored = sorted((self.program.outputs - behind) | pinned)
        self.emitter.store(stored)
        steps, inputs = self.emitter.steps, self.program.inputs
        origins = [[*map(self._origin_of, _nodes_of(step))] for step in steps]
        return Schedule(steps, self.extents, inputs, stored, sorted(behind), origins)

    def _origin_of(self, node: int) -> int:
        """A node of the program, or the one that a partial result or a temporary is for."""
        while node >= len(self.program.instructions):
            node = (
                self.made_for[node] if node in self.made_for else self.liveness.consumers[node][0]
            )
        return node

    def _visit(self, node: int, instruction: Instruction) -> None:
        given = instruction.operation
        operation, splits = (
            (given.whole, given.splits) if type(given) is ops.Partial else (given, 1)
        )
        match operation:
            case ops.Empty():
                self.emitter.append(Allocate(node))
            case ops.Map():
                self._define(node, *self._bind([operation.value], instruction))
            case ops.Reduce():
                self._reduce(node, operation, instruction, splits)
            case ops.Matmul():
                self._matmul(node, operation, instruction, splits)
            case ops.Update():
                self._update(node, operation, instruction)
            case ops.KernelCall():
                self._call(node, operation, instruction)

    # Which nodes are still needed.

    def _operands_taken(self, node: int) -> None:
        self.unread_from = self.liveness.time[node] + 1

    def _has_later_use(self, node: int) -> bool:
        return node in self.program.outputs or self.liveness.is_read_from(node, self.unread_from)

    def _pending_readers(self, node: int) -> list[int]:
        """The inlined nodes that read ``node`` and are yet to be evaluated."""
        readers = self.inlined_readers[node]
        readers[:] = [r for r in readers if r in self.inlined and self._has_later_use(r)]
        return list(readers)

    def _is_needed(self, node: int) -> bool:
        return self._has_later_use(node) or bool(self._pending_readers(node))

    # Inlining.

    def _define(self, node: int, value: Expression) -> None:
        """Note an elementwise result, as an expression or as a statement."""
        self._operands_taken(node)
        if self._stays_inlined(node, value):
            self.inlined[node] = value
            for source in nodes_read(value):
                self.inlined_readers[source].append(node)
        else:
            self._emit_map(node, value)

    def _stays_inlined(self, node: int, value: Expression) -> bool:
        """Whether a result is to be computed inside its consumers' kernels."""
        size, is_output = self.extents[node].size, node in self.program.outputs
        if not self.fuse or node in self.program.wanted:
            return False
        sources = nodes_read(value)
        # d = x[:, None] - x; sum(d * d) + max(d)    ->    both compute d, and it is never stored
        if self._is_expansion(value, size) and not loops_of(value):
            worth_deferring = not sources or size >= MIN_DEFERRED_SIZE
            return not is_output or (worth_deferring and self._is_cheap_to_defer(node, sources))
        if is_output or len(self.liveness.consumers[node]) > 1:
            return False
        # x[1:] = exp(y) + z    ->    one kernel, since a write joins no elementwise kernel
        if self.liveness.feeds_write_within(node, MAX_INLINE_DISTANCE):
            return True
        if len(self.instructions) <= MAX_INLINE_DISTANCE:  # no consumer is far ahead
            return True
        # With two computed inputs, both might have to be stored for a consumer far ahead. Joining
        # their kernel now stores one result in their place.
        computed = [
            s for s in sources if s in self.emitter.step_of and self.extents[s].size >= size
        ]
        return len(computed) <= 1

    def _is_expansion(self, value: Expression, size: int) -> bool:
        """Whether a value is cheap and its inputs small, so that computing it beats loading it."""
        return cost_of(value) <= MAX_RECOMPUTED_COST and all(
            ops.is_spread(read, size) for read in reads_of(value)
        )

    def _bind(
        self,
        templates: Sequence[Expression],
        instruction: Instruction,
        accepts: Callable[[list[Expression]], bool] = lambda _: True,
    ) -> list[Expression]:
        """An operation's expressions with the instruction's operands put in.

        Inlined operands come as their expressions. While the result is too much for one kernel, or
        is not what ``accepts`` wants, the costliest of those is materialized.
        """
        reads = [r for t in templates for r in reads_of(t) if r.source != POSITIONS]
        while True:
            operands: dict[Leaf, Expression] = {}
            taken_in = []
            for read in reads:
                node, offset = instruction.array(read.source)
                bound = read._replace(source=node, offset=offset)
                value: Expression | None = bound
                if node in self.inlined:
                    alike = [r for r in reads if instruction.array(r.source).node == node]
                    value = self._inlined_into(templates[0], bound, alike)
                if value is None:
                    self._materialize(node)
                    break
                if value is not bound:
                    taken_in.append(node)
                operands[read] = value
            else:
                values = [_with_operands(t, operands, instruction) for t in templates]
                if not taken_in or (self.limits.holds(values) and accepts(values)):
                    return values
                self._materialize(max(taken_in, key=lambda node: cost_of(self.inlined[node])))

    def _may_compute_anywhere(self, node: int) -> bool:
        """Whether an inlined node is for one consumer, which may pick its elements."""
        only_use = node not in self.program.outputs and len(self.liveness.consumers[node]) == 1
        return only_use and self.limits.binds_whole(self.inlined[node], self.extents[node].size)

    def _inlined_into(
        self, consumer: Expression, read: Load | RandomAccess, alike: Sequence[Load | RandomAccess]
    ) -> Expression | None:
        """An inlined node's value as ``read`` sees it, unless it is better stored.

        ``alike`` are all of the consumer's reads of that node.
        """
        node = read.source
        value, size = self.inlined[node], self.extents[node].size
        if isinstance(read, RandomAccess):  # (x * 2)[index]    ->    x[index] * 2
            positions = self.extents[self.current].size
            suits = len(alike) == 1 and inlining.suits_primitive(value, size, consumer, positions)
            return Computed(read, value) if suits and self._may_compute_anywhere(node) else None
        if read.access == dense(size):
            return value
        if loads_of(value) and (read.offset or not covers(read.access, size)):
            slices = [r for r in alike if isinstance(r, Load)]
            suits = inlining.suits_slices(value, size, slices) and self._may_compute_anywhere(node)
            return inlining.through_slice(value, size, read) if suits else None
        # exp(v) * matrix    ->    exp(v) is stored, unless computing it for each row costs little
        cost, repeats = cost_of(value), count(read.access)
        costly = loops_of(value) or (cost > 2 and cost * repeats > MAX_REPEATED_WORK)
        if repeats > size and costly:
            return None
        return seen_through(value, read.access)  # (x * 2).T + 1    ->    x.T * 2 + 1

    # Deferring.

    def _thunk_of(self, nodes: Sequence[int], pinned: Collection[int]) -> tuple[set[int], set[int]]:
        """The instructions that make ``nodes`` again, and the stored nodes that they start from."""
        stack, instructions, stored = list(nodes), set(), set()
        while stack:
            node = stack.pop()
            if node in pinned or (node in self.program.outputs and node not in self.inlined):
                stored.add(node)
            elif node not in instructions:
                instructions.add(node)
                stack += self.instructions[node].sources
        return instructions, stored

    def _is_cheap_to_defer(self, node: int, sources: Collection[int]) -> bool:
        """Whether a node's thunk is short, and holds no more memory than its value would."""
        instructions, stored = self._thunk_of(self.instructions[node].sources, sources)
        if max({node, *instructions, *stored}) >= len(self.program.instructions):
            return False  # a thunk comes from the tape, which has no partial results
        held = sum(self._bytes_of(source) for source in stored)
        return len(instructions) < MAX_DEFERRED_LENGTH and held <= self._bytes_of(node)

    def _bytes_of(self, node: int) -> int:
        dtype, size = self.extents[node]
        return size * dtype.itemsize

    # Materializing.

    def _dense(self, node: int) -> Load:
        dtype, size = self.extents[node]
        return Load(dtype, node, dense(size))

    def _temporary(self, extent: Extent) -> int:
        self.made_for[len(self.extents)] = self.current
        self.extents.append(extent)
        return len(self.extents) - 1

    def _materialize(self, node: int) -> None:
        if node in self.inlined:
            self._emit_map(node, self.inlined.pop(node))

    def _emit_map(self, node: int, value: Expression) -> None:
        statement = Assign(self._dense(node), value, stored=node in self.program.outputs)
        self.emitter.fuse_or_append(MapKernel(self.extents[node].size, [statement], self.tuned))

    def _emit_alone(self, size: int, statement: Statement) -> None:
        statement.stored = True
        self.emitter.append(MapKernel(size, [statement], self.tuned))

    def _in_memory(self, read: RandomAccess, instruction: Instruction) -> RandomAccess:
        """An operand that a kernel reads wherever it likes, and that is therefore stored."""
        node, offset = instruction.array(read.source)
        self._materialize(node)
        self.emitter.store([node])
        return read._replace(source=node, offset=offset)

    # Reductions and products.

    def _reduce(
        self, node: int, operation: ops.Reduce, instruction: Instruction, splits: int
    ) -> None:
        rows = operation.output_map
        kernel = ReduceKernel(count(rows), [], self.tuned, rows, splits, {node: 0})
        (value,) = self._bind(
            [operation.value],
            instruction,
            lambda values: self.limits.can_reduce(kernel, values, []),
        )
        if unrolling.is_short(operation):
            unrolled = unrolling.unrolled(operation, value)
            if self.limits.holds([unrolled]):
                self._define(node, unrolled)
                return
        self._operands_taken(node)
        target, stored = Load(operation.layout.dtype, node, rows), node in self.program.outputs
        kernel.statements.append(Accumulate(target, value, stored, combine=operation.combine))
        self.emitter.fuse_or_append(kernel)

    def _matmul(
        self, node: int, operation: ops.Matmul, instruction: Instruction, splits: int
    ) -> None:
        views = operation.left, operation.right
        times = operation.method.times_read(self.config, *views) or (None, None)
        (left, first), (right, second) = map(self._factor, [instruction] * 2, views, times)
        self._operands_taken(node)
        result, size = OwnResult.into(self._dense(node)), self.extents[node].size
        result.stored = node in self.program.outputs
        kernel = MatmulKernel(
            size, [result], self.tuned, left, right, operation.method, splits, (first, second)
        )
        self.emitter.fuse_or_append(kernel)

    def _factor(
        self, instruction: Instruction, read: RandomAccess, times_read: int | None
    ) -> tuple[RandomAccess, Computed | None]:
        """A product's view of a factor, and its value if the product is to compute that."""
        node, offset = instruction.array(read.source)
        value, is_repeated = self.inlined.get(node), 0 in read.strides[:-2]
        # (x - mean) @ w    ->    one kernel, if w has few columns
        if value is not None and times_read and len(set(instruction.sources)) == 2:
            suits = inlining.suits_product(value, times_read) and not is_repeated
            room = self.limits.can_bind(2 * inlining.MAX_FACTOR_READS, 1)
            if suits and room and self._may_compute_anywhere(node):
                view = read._replace(source=node, offset=offset)
                return view, Computed(view, value)
        return self._in_memory(read, instruction), None

    # Writes.

    def _release(self, base: int) -> bool:
        """Run the inlined readers of ``base``, if that leaves it dead. Returns whether it does."""
        if self._has_later_use(base):
            return False
        # Copying the base costs less than storing what was expanded from it.
        if any(self.extents[r].size > self.extents[base].size for r in self._pending_readers(base)):
            return False
        for reader in self._pending_readers(base):
            self._materialize(reader)
        return True

    def _start_from(self, node: int, base: int, *, base_is_dead: bool) -> None:
        """Give ``node`` storage with the elements of ``base``, ahead of a write into it."""
        size = self.extents[base].size
        if base_is_dead:
            self.emitter.append(TakeOver(node, base))
        elif self.tuned and size >= self.config.tuning.least_kernel_copy:
            self._emit_alone(size, Assign(self._dense(node), self._dense(base)))
        else:
            self.emitter.append(Copy(node, base))

    def _staged(self, value: Expression, size: int) -> Load:
        target = self._dense(self._temporary(Extent(value.dtype, size)))
        self._emit_alone(size, Assign(target, value))
        return target

    def _update(self, node: int, operation: ops.Update, instruction: Instruction) -> None:
        """Schedule a write: bind its value and index, and emit what ``writes.choose`` asks for."""
        base, offset = instruction.array(0)
        region = operation.region._replace(source=base, offset=offset)
        self._materialize(base)
        if operation.index is None:
            templates, size, own = [operation.value], count(region.access), [region]
        else:
            templates, own = [operation.value, operation.index], []
            size = count(loads_of(operation.index)[0].access)
        values = self._bind(templates, instruction, lambda bound: self.limits.holds([*bound, *own]))
        self._operands_taken(node)
        target = region._replace(source=node)
        # x[i] = (b[i] - row @ x) / d    ->    the kernel that sums also writes
        if (
            own
            and not self._is_needed(base)
            and self.limits.reaches([region, *loads_of(values[0])])
        ):
            elsewhere = any(r.source == base and r != region for r in reads_of(values[0]))
            write = RegionWrite(target, values[0], stored=True)
            if self.emitter.write_totals(write, base, reads_elsewhere=elsewhere):
                return
        # What the value reads must be stored before anything else can take its place in a kernel.
        self.emitter.store([base, *(source for value in values for source in nodes_read(value))])

        # An invocation may read the element that it writes, and any that no invocation writes.
        able = self.config.abilities
        safe = own if able.reads_own_output else []
        if safe and operation.disjoint:
            safe = [*own, *(load for load in loads_of(values[0]) if load.offset != offset)]
        hazards = [any(r.source == base and r not in safe for r in reads_of(v)) for v in values]
        if size == 1 and able.reads_own_output:  # one invocation races with no other
            hazards = [False] * len(values)
        method = writes.choose(
            writes.Write(
                base_is_dead=self._release(base),
                hazard=any(hazards),
                can_overlay=operation.index is None
                and is_nested(region.access)
                and self.limits.reaches([self._dense(base), *loads_of(values[0])]),
                mostly_overwritten=2 * size > self.extents[base].size,
                draws_points=not able.buffers,
            )
        )

        if method is writes.Method.OVERLAY:
            self._emit_alone(size, Overlay(target, values[0], background=self._dense(base)))
            return
        if method is writes.Method.STAGED:
            pairs = zip(values, hazards, strict=True)
            values = [self._staged(value, size) if hazard else value for value, hazard in pairs]
        self._start_from(node, base, base_is_dead=method is not writes.Method.COPY_THEN_WRITE)
        if operation.index is None:
            self._emit_alone(size, RegionWrite(target, values[0]))
        else:
            value, index = values
            self._emit_alone(size, Scatter(target, value, index=index, atomic=operation.combine))

    # Hand-written kernels.

    def _arguments(
        self, operation: ops.KernelCall, instruction: Instruction
    ) -> tuple[RandomAccess | Computed | Parameter, ...]:
        """A call's arguments, with the values of those arrays that it is to compute."""
        routine, arrays = operation.function, instruction.sources
        arguments: list[RandomAccess | Computed | Parameter] = []
        taken_in: list[Expression] = []
        for number, argument in enumerate(operation.arguments):
            if isinstance(argument, Parameter):
                arguments.append(Parameter(argument.dtype, instruction.scalar(argument.number)))
                continue
            node, offset = instruction.array(argument.source)
            value = self.inlined.get(node)
            # fft(x * window)    ->    the first pass multiplies as it loads
            if (
                value is not None
                and isinstance(routine, Routine)
                and inlining.suits_prologue(value, routine, routine.names[number])
                and arrays.count(node) == 1
                and self._may_compute_anywhere(node)
                and self.limits.holds_beside([*taken_in, value], operation)
            ):
                taken_in.append(value)
                arguments.append(Computed(argument._replace(source=node, offset=offset), value))
            else:
                arguments.append(self._in_memory(argument, instruction))
        return tuple(arguments)

    def _call(self, node: int, operation: ops.KernelCall, instruction: Instruction) -> None:
        arguments = self._arguments(operation, instruction)
        starts = [
            self._in_memory(output, instruction) if isinstance(output, RandomAccess) else output
            for output in operation.outputs
        ]
        self._operands_taken(node)
        sources = [read.source for argument in arguments for read in reads_of(argument)]
        self.emitter.store(sources)
        sources += [start.source for start in starts if isinstance(start, RandomAccess)]
        outputs = []
        for number, start in enumerate(starts):
            if isinstance(start, ops.NewArray):
                result = self._result_of(node, number, Extent(start.dtype, prod(start.shape)))
                outputs.append(
                    RandomAccess(start.dtype, result, start.shape, dense_strides(start.shape))
                )
            else:
                base = start.source
                result = self._result_of(node, number, self.extents[base])
                dead = sources.count(base) == 1 and self._release(base)
                self._start_from(result, base, base_is_dead=dead)
                outputs.append(start._replace(source=result))
        routine, geometry = operation.function, (operation.groups, operation.work)
        call = HandWrittenKernel(routine, arguments, tuple(outputs), *geometry)
        if isinstance(routine, Routine) and routine.primitive.epilogue:
            own = OwnResult.into(self._dense(result))
            own.stored = result in self.program.outputs
            size = self.extents[result].size
            self.emitter.fuse_or_append(PrimitiveKernel(size, [own], self.tuned, call))
        else:
            self.emitter.append(call)

    def _result_of(self, call: int, number: int, extent: Extent) -> int:
        """The node of a kernel's output, or a temporary if the program has none for it."""
        result = self.liveness.kernel_results.get((call, number))
        return self._temporary(extent) if result is None else result


def _nodes_of(step: Step) -> list[int]:
    return [s.node for s in step.statements] if isinstance(step, FusedKernel) else step.writes()


def _with_operands(
    template: Expression, operands: dict[Leaf, Expression], instruction: Instruction
) -> Expression:
    def replace(leaf: Leaf) -> Expression:
        if isinstance(leaf, Parameter):
            return Parameter(leaf.dtype, instruction.scalar(leaf.number))
        return operands.get(leaf, leaf) if isinstance(leaf, Load | RandomAccess) else leaf

    return substitute(template, replace)
