"""Records an algorithm again without running its Python, where that costs more than its kernels."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from glarray._flags import flags
from glarray._graph.excerpts import Excerpt
from glarray._graph.layout import Layout
from glarray._graph.node import Cell, Node
from glarray._graph.operation import Input
from glarray._graph.tape import Tape
from glarray._recording.tensor import Tensor
from glarray._runtime import runner

_Function = TypeVar("_Function", bound=Callable[..., Tensor])

_PATIENCE = 16  # misses in a row, after which a loop over new shapes keeps only one in so many


class _Recording(NamedTuple):
    excerpt: Excerpt
    constants: list[Node]  # other nodes that it reads, which something keeps alive
    layout: Layout  # of the result's view
    offset: int

    def paste(self, tape: Tape, given: list[tuple[Node, int]]) -> Tensor:
        """The result, for arguments that are on the tape."""
        arguments = [(node.index, offset) for node, offset in given]
        for node in self.constants:
            tape.admit(node)
            arguments.append((node.index, 0))
        code = self.excerpt.encoded(tape, arguments)
        tape.scalars += self.excerpt.scalars
        tape.code += code
        return Tensor(Cell.at(tape.node_for(len(tape.code) - 1)), self.layout, self.offset)


def _recording_of(
    tape: Tape, given: list[tuple[Node, int]], result: Tensor, first: int
) -> _Recording | None:
    """How instructions from ``first`` on made ``result``, unless they read what has since died."""
    live, last = tape.live(), result.cell.node.index
    arguments = [(node.index, offset) for node, offset in given]
    reached = {index for index, _ in arguments}
    varying = set(reached)  # such a node may be alive too, as in a debugger, but is no constant
    for index in range(first, last):
        if not varying.isdisjoint(tape.decode(index).sources):
            varying.add(index)
    stack, recorded, constants = [last], [], []
    while stack:
        if (index := stack.pop()) in reached:
            continue
        reached.add(index)
        if index in live and index != last and index not in varying:
            constants.append(index)
        elif index < first or type(tape.code[index][0]) is Input:
            return None
        else:
            recorded.append(index)
            stack += tape.decode(index).sources
    constants.sort()
    arguments += [(index, 0) for index in constants]
    excerpt = Excerpt(tape, {index: tape.code[index] for index in sorted(recorded)}, arguments)
    return _Recording(excerpt, [live[index] for index in constants], result.layout, result.offset)


def replayed(function: _Function) -> _Function:
    """Mark a function that gives a new tensor, from tensors and other hashable arguments.

    What it records must depend only on the tensors' layouts, the other arguments and
    ``flags.TUNED``: not on elements or their bounds. It takes tensors by position and writes to
    none, and any other that it reads must be a small constant.
    """
    misses = 0

    @functools.wraps(function)
    def replaying(*arguments: Any, **keywords: Any) -> Tensor:
        nonlocal misses
        tensors = [x for x in arguments if type(x) is Tensor]
        device = tensors[0].layout.device
        with device.driver.lock:
            if device.trace is not None:
                return function(*arguments, **keywords)
            given = [(x.cell.node, x.offset) for x in tensors]
            for node, _ in given:
                if node.origin or node.layout.device is not device or not node.layout.size:
                    return function(*arguments, **keywords)
            tape = device.tape
            if tape.length >= runner.SOFT_CAP:
                tape = runner.make_room(device)
            for node, _ in given:
                tape.admit(node)
            key = (function, flags.TUNED, *_described(arguments), *keywords.items())
            known: _Recording | None = device.recordings.get(key)
            if known:
                misses = 0
                return known.paste(tape, given)
            misses, first = misses + 1, len(tape.code)
            result = function(*arguments, **keywords)
            made = result.cell.node
            is_new = device.tape is tape and made.epoch is tape.epoch and made.index >= first
            is_worth_keeping = is_new and (misses < _PATIENCE or not misses % _PATIENCE)
            if is_worth_keeping and (recording := _recording_of(tape, given, result, first)):
                device.recordings.remember(key, recording)
            return result

    return replaying  # type: ignore[return-value]


def _described(arguments: Sequence[Any]) -> list[Any]:
    """The arguments, with each tensor's layouts and its place against the first on its node."""
    described: list[Any] = []
    firsts: dict[Node, tuple[int, int]] = {}
    for number, x in enumerate(arguments):
        if type(x) is Tensor:
            node = x.cell.node
            earlier, start = firsts.setdefault(node, (number, x.offset))
            described.append((x.layout, node.layout, earlier, x.offset - start))
        else:
            described.append(x)
    return described
