"""Records an algorithm again without running its Python, where that costs more than its kernels."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from glarray._flags import flags
from glarray._graph.excerpts import Excerpt, excerpt_of
from glarray._graph.layout import Layout
from glarray._graph.node import Cell, Node
from glarray._recording.tensor import Tensor
from glarray._runtime import runner

_Function = TypeVar("_Function", bound=Callable[..., Tensor])

_PATIENCE = 16  # misses in a row, after which a loop over new shapes keeps only one in so many


class _Recording(NamedTuple):
    excerpt: Excerpt
    layout: Layout  # of the result's view
    offset: int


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
            if known := device.recordings.get(key):
                misses = 0
                return Tensor(Cell.at(known.excerpt.paste(tape, given)), known.layout, known.offset)
            misses, first = misses + 1, len(tape.code)
            result = function(*arguments, **keywords)
            made = result.cell.node
            is_new = device.tape is tape and made.epoch is tape.epoch and made.index >= first
            is_worth_keeping = is_new and (misses < _PATIENCE or not misses % _PATIENCE)
            if is_worth_keeping and (excerpt := excerpt_of(tape, given, made, first)):
                device.recordings.remember(key, _Recording(excerpt, result.layout, result.offset))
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
