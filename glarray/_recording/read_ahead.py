"""Reads elements of large arrays back without a launch, and ahead of a loop that steps evenly."""

from __future__ import annotations

from glarray._graph.expression import Load
from glarray._graph.node import Cell, Host, Node, Reads
from glarray._graph.operation import Map
from glarray._graph.tape import Tape
from glarray._recording.tensor import Tensor
from glarray._runtime import runner

_GROWTH = 8  # of the elements that each fetch takes


def _fetch(node: Node, offset: int, step: int, count: int) -> Host:
    if count == 1 or step == 1:
        return runner.download(node, offset, count)
    run = Tensor(Cell.at(node), node.layout).strided((count,), (step,), offset).copy()
    return runner.download(run.cell.node, 0, count)


def _element(node: Node, offset: int) -> Host:
    """A finished node's element, as a vector of one. Nodes never change, so old reads stay true."""
    step, count = 0, 1
    if (reads := node.reads) is not None:
        if (known := reads.at(offset)) is not None:
            return known
        first, step, values = reads
        if step and offset == first + step * values.size:
            left = (node.layout.size - 1 - offset) // step if step > 0 else offset // -step
            count = min(_GROWTH * values.size, left + 1, runner.SMALL_BYTES // values.itemsize)
        else:
            step = offset - first - (values.size - 1) * step
    values = _fetch(node, offset, step, count)
    node.reads = Reads(offset, step, values)
    return values[:1].copy()


def resolve(node: Node) -> None:
    """Give a node its host copy, if all that is pending is to copy it out of a finished array."""
    device = node.layout.device
    with device.driver.lock:
        tape = device.tape
        if len(tape.code) != 2 or node.epoch is not tape.epoch or node.layout.size != 1:
            return
        operation = tape.code[node.index][0]
        if type(operation) is not Map or type(operation.value) is not Load:
            return
        source = tape.live().get(0)
        if operation.value.source != 0 or source is None or source.buffer is None:
            return
        node.host = _element(source, tape.offsets[0] if tape.offsets else 0)
        if device.tape is tape:
            device.tape = Tape(tape)
