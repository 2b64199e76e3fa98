"""Records an algorithm again without running its Python, where that costs more than its kernels."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from glarray._flags import flags
from glarray._graph.layout import Layout
from glarray._graph.node import Cell, Node
from glarray._graph.operation import Input
from glarray._graph.program import ArrayOperand, Instruction, Program, ScalarOperand
from glarray._graph.tape import Tape
from glarray._recording.tensor import Tensor
from glarray._runtime import runner


class _Trace(NamedTuple):
    """A program whose inputs are the argument and then ``constants``, and whose result is last."""

    program: Program
    constants: tuple[Node, ...]
    scalars: list[bytes]
    offsets: list[int]
    argument_offset: int  # which those into the argument include
    result_layout: Layout
    result_offset: int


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
        result = function(Tensor(Cell.at(node), x.layout, x.offset), *arguments)
        made = result.cell.node
        on_one_tape = device.tape is tape and made.epoch is node.epoch is tape.epoch
        if on_one_tape and made is not node and (trace := _trace(tape, node, x.offset, result)):
            device.tables.remember(key, trace)
        return result


def _trace(tape: Tape, argument: Node, start: int, result: Tensor) -> _Trace | None:
    """Walk back from the result to the nodes that something else keeps alive."""
    live, last = tape.live(), result.cell.node.index
    reached, stack = {argument.index}, [last]
    while stack:
        index = stack.pop()
        if index not in reached:
            reached.add(index)
            if index == last or index not in live:
                stack += tape.decode(index).sources
    constants = sorted(reached & live.keys() - {argument.index, last})
    inputs = [argument.index, *constants]
    recorded = sorted(reached.difference(inputs))
    renumbered = {index: number for number, index in enumerate([*inputs, *recorded])}
    instructions = [Instruction(Input(live[index].layout)) for index in inputs]
    for operation, operands in map(tape.decode, recorded):
        if isinstance(operation, Input):  # a constant that has been dropped since it was read
            return None
        moved = [
            x._replace(node=renumbered[x.node]) if isinstance(x, ArrayOperand) else x
            for x in operands
        ]
        instructions.append(Instruction(operation, tuple(moved)))
    program = Program(tuple(instructions), frozenset({len(instructions) - 1}))
    nodes = tuple(live[index] for index in constants)
    data = list(tape.scalars), list(tape.offsets)
    return _Trace(program, nodes, *data, start, result.layout, result.offset)


def _replay(trace: _Trace, tape: Tape, argument: Node, start: int) -> Tensor:
    nodes, shift = [argument, *trace.constants], start - trace.argument_offset
    for operation, operands in trace.program.instructions[len(nodes) :]:
        given: list[bytes | tuple[Node, int]] = []
        for operand in operands:
            if type(operand) is ScalarOperand:
                given.append(trace.scalars[operand.number])
            elif type(operand) is ArrayOperand:
                number, view = operand
                offset = 0 if view is None else trace.offsets[view.number]
                given.append((nodes[number], offset if number else offset + shift))
        nodes.append(tape.record(operation, given))
    return Tensor(Cell.at(nodes[-1]), trace.result_layout, trace.result_offset)
