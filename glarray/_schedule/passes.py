"""Split-K: cuts long reductions and products into passes, before anything is fused.

    s = sum(x)        becomes        t = partial sums of x, one for each run
                                     s = sum(t)

That keeps loops short and a large device busy. The runs depend only on the shapes and the target,
and are added in a fixed order, so a result has the same bits every time.
"""

from __future__ import annotations

from glarray._gl.texture_config import TextureConfig
from glarray._graph.access import dense, merged
from glarray._graph.expression import Load, loads_of
from glarray._graph.layout import dense_layout
from glarray._graph.operation import Matmul, Operation, Partial, Reduce
from glarray._graph.program import ArrayOperand, Instruction, Program
from glarray._kernels import reduction
from glarray._kernels.ops import OPS


def count_splits(operation: Operation, config: TextureConfig, *, tuned: bool) -> int:
    """How many partial results an operation is to make of each of its elements."""
    if isinstance(operation, Matmul):
        return operation.method.count_splits(config, operation.left, operation.right)
    if isinstance(operation, Reduce):
        accesses = [load.access for load in loads_of(operation.value)]
        return reduction.count_splits(config, accesses, operation.output_map, tuned=tuned)
    return 1


def _two_passes(whole: Reduce | Matmul, splits: int) -> tuple[Partial, Reduce]:
    layout = whole.layout
    partials = dense_layout((splits, layout.size), layout.dtype, layout.device)
    terms = Load(layout.dtype, 0, dense(partials.size))
    combine = whole.combine if isinstance(whole, Reduce) else OPS["add"]
    columns = merged([(splits, 0), (layout.size, 1)])
    return (
        Partial(partials, whole, splits),
        Reduce(layout, terms, combine, columns),
    )


def in_passes(program: Program, config: TextureConfig, *, tuned: bool) -> dict[int, Instruction]:
    """The instructions by node, in order. Partial results are numbered on from the program's."""
    result: dict[int, Instruction] = {}
    partial_node = len(program.instructions)
    for node, (operation, operands) in enumerate(program.instructions):
        while isinstance(operation, Reduce | Matmul):
            splits = count_splits(operation, config, tuned=tuned)
            if splits == 1:
                break
            first, operation = _two_passes(operation, splits)
            result[partial_node] = Instruction(first, operands)
            operands, partial_node = (ArrayOperand(partial_node),), partial_node + 1
        result[node] = Instruction(operation, operands)
    return result
