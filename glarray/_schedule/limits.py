"""What one kernel can hold on a target."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from glarray._gl.texture_config import TextureConfig
from glarray._graph.access import common_shape, separate, span
from glarray._graph.expression import (
    POSITIONS,
    Apply,
    Expression,
    Load,
    RandomAccess,
    cost_of,
    doubles_cost_of,
    loads_of,
    loops_of,
    reads_of,
    uniform_words,
)
from glarray._graph.operation import KernelCall
from glarray._graph.steps import EpilogueKernel, Extent, MatmulKernel, PrimitiveKernel, ReduceKernel
from glarray._kernels import reduction, splitter
from glarray._kernels.primitive import Routine

MAX_TREE_OPS = 48  # in one expression; a kernel of no more ops than this is never cut for size
MAX_COST = 512  # code size of a kernel, which bounds compile time and register use
MAX_EPILOGUE_COST = 160  # code size of what follows a matrix product in its kernel
MAX_OUTPUTS = 8
MAX_PHASES = 4
_RESERVED_WORDS = 32  # uniforms for a kernel's own geometry


def most_epilogue_cost(kernel: EpilogueKernel) -> int:
    """The code size of what may follow a kernel's own result, or -1 if nothing may."""
    if isinstance(kernel, MatmulKernel):
        return MAX_EPILOGUE_COST if kernel.method.has_epilogue and kernel.splits == 1 else -1
    routine = kernel.call.function if isinstance(kernel, PrimitiveKernel) else None
    return MAX_COST // routine.primitive.copies if isinstance(routine, Routine) else -1


class Limits:
    """Answers whether some work fits one kernel."""

    def __init__(self, config: TextureConfig, extents: Sequence[Extent]) -> None:
        self.config = config
        self.extents = extents

    def count_bindings(self, reads: Iterable[Load | RandomAccess]) -> int:
        """The bindings that these reads need: one a node, or one a view if it is bound in part."""
        return len(
            {
                read
                if splitter.is_bound_in_part(self.config, self.extents[read.source])
                else read.source
                for read in reads
                if read.source != POSITIONS
            }
        )

    def can_bind(self, inputs: int, outputs: int) -> bool:
        """Whether a kernel can have so many inputs and outputs."""
        able = self.config.abilities
        return (
            inputs <= able.most_inputs
            and outputs <= min(able.most_outputs, MAX_OUTPUTS)
            and inputs + outputs <= able.most_arrays
        )

    def has_uniforms(self, words: int) -> bool:
        """Whether a kernel can have so many words of uniforms for its expressions."""
        return words + _RESERVED_WORDS <= 4 * self.config.max_uniform_vectors

    def can_emulate(self, doubles_cost: int) -> bool:
        """Whether so much work on doubles still compiles quickly, where they are emulated."""
        return doubles_cost * self.config.emulation_weight <= MAX_COST

    def reaches(self, loads: Iterable[Load]) -> bool:
        """Whether a launch reaches all of these without being cut."""
        return all(span(load.access) <= splitter.reach_of(self.config, load) for load in loads)

    def binds_whole(self, value: Expression, size: int) -> bool:
        """Whether any element of a value can be computed from buffers that are bound whole."""
        sources = [self.extents[r.source] for r in reads_of(value) if r.source != POSITIONS]
        extents = [*sources, Extent(value.dtype, size)]
        in_part = any(splitter.is_bound_in_part(self.config, extent) for extent in extents)
        return size <= splitter.MAX_ELEMENTS and not in_part

    def holds(self, values: Sequence[Expression]) -> bool:
        """Whether these expressions make a kernel, with a binding to spare."""
        trees = [value for value in values if isinstance(value, Apply)]
        reads = {read for value in values for read in reads_of(value)}
        return (
            sum(tree.count for tree in trees) <= MAX_TREE_OPS
            and self.can_emulate(sum(map(doubles_cost_of, values)))
            and sum(tree.loops for tree in trees) <= splitter.MAX_LOOPS
            and self.can_bind(self.count_bindings(reads) + 1, 1)
            and self.has_uniforms(uniform_words(values, reads))
            and common_shape([r.access for r in reads if isinstance(r, Load)]) is not None
        )

    def holds_beside(self, values: Sequence[Expression], call: KernelCall) -> bool:
        """Whether a hand-written kernel can compute these values in place of as many arrays."""
        reads = {read for value in values for read in reads_of(value)}
        arrays = sum(isinstance(argument, RandomAccess) for argument in call.arguments)
        inputs = arrays - len(values) + self.count_bindings(reads)
        own = [x for x in (*call.arguments, *call.outputs) if isinstance(x, RandomAccess)]
        words = uniform_words([*values, *call.arguments], [*reads, *own])
        return self.can_bind(inputs, len(call.outputs)) and self.has_uniforms(words)

    def can_reduce(
        self, kernel: ReduceKernel, values: Sequence[Expression], stores: Sequence[Load]
    ) -> bool:
        """Whether a kernel's loops over its rows can evaluate these values and make the stores."""
        loads = [*stores, *(load for value in values for load in loads_of(value))]
        loops = sum(map(loops_of, values)) * MAX_PHASES
        return (
            loops * reduction.most_steps(kernel) <= splitter.MAX_LOOPS
            and not reduction.is_too_serial(self.config, kernel, sum(map(cost_of, values)))
            and self.reaches(loads)
            and all(separate(load.access, kernel.output_map) for load in loads)
        )
