"""A traced function's instructions, pruned and cut into pieces that go onto a tape all at once."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from glarray._graph.cache import Cache
from glarray._graph.node import Node
from glarray._graph.operation import Input, KernelCall, KernelResult, Map, Matmul, Operation, Reduce
from glarray._graph.tape import Tape

_SHORTEST_PIECE, _LONGEST_PIECE = 512, 1024  # instructions
_CUT_CONTEXT = 4
_NEAR = 16  # instructions. A repeated Map further back is cheaper to compute again than to store
_MOST_ENCODINGS = 64


class Variable(bytes):
    """A scalar that each call supplies. Its bytes are those of the trace, and prove nothing."""

    number: int

    def __eq__(self, other: object) -> bool:
        return type(other) is Variable and other.number == self.number

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return self.number


class _Step(NamedTuple):
    operation: Operation
    operands: tuple[bytes | tuple[int, int], ...]  # a scalar, or a node's number and an offset

    @property
    def sources(self) -> list[int]:
        return [operand[0] for operand in self.operands if isinstance(operand, tuple)]


def _without_repeats(tape: Tape) -> tuple[dict[int, _Step], list[int]]:
    """The steps by number, and for each instruction the number of the one that stands for it."""
    steps: dict[int, _Step] = {}
    same: list[int] = []
    latest: dict[_Step, int] = {}
    for index, (operation, *encoded) in enumerate(tape.code):
        step = _Step(
            operation,
            tuple(
                (same[x[0]], tape.offsets[x[1].number])
                if type(x) is tuple
                else (same[x], 0)
                if x >= 0
                else tape.scalars[~x]
                for x in encoded
            ),
        )
        kind, earlier = type(operation), latest.get(step)
        if earlier is not None and (kind is not Map or index - earlier <= _NEAR):
            same.append(earlier)
            continue
        if kind in (Reduce, Matmul) or (kind is Map and step.sources):
            latest[step] = index
        same.append(index)
        steps[index] = step
    return steps, same


def _needed(steps: dict[int, _Step], outputs: Collection[int]) -> list[int]:
    needed = set(outputs)
    for index in reversed(steps):
        if index in needed:
            needed.update(steps[index].sources)
    return [k for k in steps if k in needed and type(steps[k].operation) is not Input]


def _cut(steps: dict[int, _Step], order: list[int]) -> list[list[int]]:
    """A loop is cut at the same point of its body each time, so that its pieces share a plan."""
    runs: list[list[int]] = [[]]
    last_cut: list[object] = []
    for index in order:
        run = runs[-1]
        if len(run) >= _SHORTEST_PIECE and type(steps[index].operation) is not KernelResult:
            forms: list[object] = [steps[k].operation.form for k in run[-_CUT_CONTEXT:]]
            is_whole = type(steps[run[-1]].operation) is not KernelCall
            if is_whole and (forms == last_cut or not last_cut or len(run) >= _LONGEST_PIECE):
                runs.append([])
                last_cut = forms
        runs[-1].append(index)
    return [run for run in runs if run]


class Piece:
    """Some steps. They read the nodes ``inputs``, and later ones need those of ``outputs``."""

    def __init__(self, steps: dict[int, _Step], run: list[int], last_use: dict[int, int]) -> None:
        self._steps = [steps[index] for index in run]
        self._place = {index: place for place, index in enumerate(run)}
        sources = dict.fromkeys(source for step in self._steps for source in step.sources)
        self.inputs = [source for source in sources if source not in self._place]
        self.outputs = [index for index in run if last_use[index] > run[-1]]
        self.finished = [source for source in self.inputs if last_use[source] <= run[-1]]
        given = [x for step in self._steps for x in step.operands if isinstance(x, bytes)]
        self._scalars = list(map(bytes, given))
        self._variables = [(k, x.number) for k, x in enumerate(given) if type(x) is Variable]
        # By the state of the tape: the code, and the offsets that it adds.
        self._encodings: Cache[Any, tuple[list[Any], list[int]]] = Cache(_MOST_ENCODINGS)

    def _encoded(self, tape: Tape, inputs: Sequence[int]) -> tuple[list[Any], list[int]]:
        index_of = dict(zip(self.inputs, inputs, strict=True))
        index_of |= {index: len(tape.code) + place for index, place in self._place.items()}
        scalars = iter(range(~len(tape.scalars), ~len(tape.scalars) - len(self._scalars), -1))
        known = len(tape.offsets)

        def entry(operand: bytes | tuple[int, int]) -> Any:
            if isinstance(operand, bytes):
                return next(scalars)
            return tape.view_of(index_of[operand[0]], operand[1])

        code = [(step.operation, *map(entry, step.operands)) for step in self._steps]
        return code, tape.offsets[known:]

    def paste(self, tape: Tape, nodes: dict[int, Node], variables: Sequence[bytes]) -> None:
        """Append the steps. ``nodes`` gains the outputs, and loses what is no longer needed."""
        for source in self.inputs:
            tape.admit(nodes[source])
        inputs = tuple([nodes[source].index for source in self.inputs])
        first, scalars = len(tape.code), self._scalars.copy()
        key = (first, len(tape.scalars), inputs, *tape.offsets)
        encoding = self._encodings.get(key)
        code, offsets = encoding or self._encodings.remember(key, self._encoded(tape, inputs))
        for offset in offsets:
            tape.view_of(0, offset)
        for place, number in self._variables:
            scalars[place] = variables[number]
        tape.scalars += scalars
        tape.code += code
        for index in self.outputs:
            nodes[index] = tape.node_for(first + self._place[index])
        for source in self.finished:
            del nodes[source]


def pieces_of(tape: Tape, outputs: Sequence[int]) -> tuple[list[Piece], list[int]]:
    """What computes some of a tape's nodes, and the number that each of them then has."""
    steps, same = _without_repeats(tape)
    results = [same[index] for index in outputs]
    order = _needed(steps, results)
    last_use = {source: index for index in order for source in steps[index].sources}
    last_use |= dict.fromkeys(results, len(tape.code))
    return [Piece(steps, run, last_use) for run in _cut(steps, order)], results
