"""Records an algorithm again without running its Python, where that costs more than its kernels."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from glarray._flags import flags
from glarray._graph.layout import Layout
from glarray._graph.operation import Cooperative, Input, Operation
from glarray._graph.tape import Cell, Node, Tape, source_of, sources_of
from glarray._recording.tensor import Tensor
from glarray._runtime import runner

# A packed scalar, or a node's number and an offset. Node 0 is the argument's, and its offsets count
# from the argument's own. The constants' nodes come next, then one for each step.
_Operand = bytes | tuple[int, int]


class _Trace(NamedTuple):
    constants: tuple[Node, ...]
    steps: list[tuple[Operation, list[_Operand]]]  # the last gives the result
    layout: Layout
    offset: int


def replayed(function: Callable[..., Tensor], x: Tensor, *arguments: Hashable) -> Tensor:
    """``function(x, *arguments)``, which gives a new tensor.

    What it records must depend only on the layout of ``x``, the arguments and ``flags.TUNED``.
    It may not write to ``x``, and any other tensor that it reads must be a small constant.
    """
    device = x.layout.device
    with device.driver.lock:
        node, tape = x.cell.node, runner.make_room(device)
        key = (function, x.layout, node.layout, flags.TUNED, *arguments)
        trace = device.tables.get(key)
        if trace is not None:
            return _replay(trace, tape, node, x.offset)
        result = function(Tensor(Cell(node), x.layout, x.offset), *arguments)
        made = result.cell.node
        if device.tape is tape and made is not node and made.epoch is node.epoch is tape.epoch:
            trace = _trace(tape, node, x.offset, result)
            # An input among the steps is a constant that has been dropped since it was read.
            if not any(isinstance(operation, Input) for operation, _ in trace.steps):
                device.tables.remember(key, trace)
        return result


def _trace(tape: Tape, argument: Node, start: int, result: Tensor) -> _Trace:
    """Walk back from the result to the nodes that something else keeps alive."""
    live, last = tape.live(), result.cell.node.index
    reached, stack = {argument.index}, [last]
    while stack:
        index = stack.pop()
        if index not in reached:
            reached.add(index)
            if index == last or index not in live:
                stack += sources_of(tape.code[index])
    constants = sorted(reached & live.keys() - {argument.index, last})
    recorded = sorted(reached - {argument.index, *constants})
    numbers = {index: k for k, index in enumerate([argument.index, *constants, *recorded])}
    offsets = [*tape.offsets]

    def operand(operation: Operation, place: int, reference: int) -> _Operand:
        if place in operation.scalars:
            return tape.scalars[reference]
        index, offset = source_of(reference)
        shift = 0 if offset is None else offsets[offset.slot]
        return numbers[index], shift - start if index == argument.index else shift

    steps = [
        (operation, [operand(operation, *reference) for reference in enumerate(references)])
        for operation, *references in map(tape.code.__getitem__, recorded)
    ]
    return _Trace(tuple(live[index] for index in constants), steps, result.layout, result.offset)


def _replay(trace: _Trace, tape: Tape, argument: Node, start: int) -> Tensor:
    nodes = [argument, *trace.constants]
    for operation, operands in trace.steps:
        references = [
            tape.scalar(operand)
            if isinstance(operand, bytes)
            else tape.reference(nodes[operand[0]], operand[1] + (0 if operand[0] else start))
            for operand in operands
        ]
        if isinstance(operation, Cooperative):  # it has no value, so it must never count as live
            nodes.append(Node(operation.layout, tape.epoch, len(tape.code)))
            tape.code.append((operation, *references))
        else:
            nodes.append(tape.append((operation, *references)))
    return Tensor(Cell(nodes[-1]), trace.layout, trace.offset)
