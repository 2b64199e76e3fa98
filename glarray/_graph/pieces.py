"""A traced function's instructions, pruned and cut into pieces that go onto a tape all at once."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from typing import Any

from glarray._graph.cache import Cache
from glarray._graph.excerpts import Excerpt
from glarray._graph.node import Node
from glarray._graph.operation import Input, KernelCall, KernelResult, Map, Matmul, Reduce
from glarray._graph.sweeps import mark_writes
from glarray._graph.tape import Encoded, Tape, last_uses

_SHORTEST_PIECE, _LONGEST_PIECE = 512, 1024  # instructions
_CUT_CONTEXT = 4
_NEAR = 16  # instructions. A repeated Map further back is cheaper to compute again than to store
_MOST_ENCODINGS = 64

Code = tuple[Encoded, ...]


class Variable(bytes):
    """A scalar that each call supplies. Its bytes are those of the trace, and prove nothing."""

    number: int

    def __eq__(self, other: object) -> bool:
        return type(other) is Variable and other.number == self.number

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return self.number


def _without_repeats(tape: Tape) -> tuple[list[Encoded], dict[int, int]]:
    """The code, with each repeated instruction left unread, and the one that stands for each."""
    code, scalars = tape.code.copy(), tape.scalars
    same: dict[int, int] = {}
    latest: dict[tuple[Any, ...], int] = {}
    maps: deque[tuple[Any, ...]] = deque()  # those in `latest`, oldest first
    for index, encoded in enumerate(code):
        kind, parts, reads_array = type(encoded[0]), [encoded[0]], False
        for place, operand in enumerate(encoded[1:], 1):
            source = operand[0] if type(operand) is tuple else operand
            if source in same:
                renamed = (same[source], operand[1]) if type(operand) is tuple else same[source]
                code[index] = (*code[index][:place], renamed, *encoded[place + 1 :])
            parts.append(scalars[~source] if source < 0 else code[index][place])
            reads_array = reads_array or source >= 0
        while maps and index - latest[maps[0]] > _NEAR:
            del latest[maps.popleft()]
        if kind is Reduce or kind is Matmul or (kind is Map and reads_array):
            key = tuple(parts)
            if (earlier := latest.setdefault(key, index)) != index:
                same[index] = earlier
            elif kind is Map:
                maps.append(key)
    return code, same


def _cut(code: Sequence[Encoded], order: list[int]) -> list[list[int]]:
    """A loop is cut at the same point of its body each time, so that its pieces share a plan."""
    runs: list[list[int]] = [[]]
    last_cut: list[object] = []
    for index in order:
        run = runs[-1]
        if len(run) >= _SHORTEST_PIECE and type(code[index][0]) is not KernelResult:
            forms: list[object] = [code[k][0].form for k in run[-_CUT_CONTEXT:]]
            is_whole = type(code[run[-1]][0]) is not KernelCall
            if is_whole and (forms == last_cut or not last_cut or len(run) >= _LONGEST_PIECE):
                runs.append([])
                last_cut = forms
        runs[-1].append(index)
    return [run for run in runs if run]


class Piece:
    """Some instructions. They read the nodes ``inputs``, and later ones need those of ``outputs``.

    A loop's pieces mostly have equal code, of which ``shared`` keeps one copy.
    """

    def __init__(
        self,
        tape: Tape,
        instructions: dict[int, Encoded],
        last_use: dict[int, int],
        shared: Cache[Code, Code],
    ) -> None:
        end = next(reversed(instructions))
        sources = [
            operand[0] if type(operand) is tuple else operand
            for encoded in instructions.values()
            for operand in encoded[1:]
        ]
        self.inputs = [k for k in dict.fromkeys(sources) if k >= 0 and k not in instructions]
        # By node, its place among the instructions.
        self.outputs = {k: place for place, k in enumerate(instructions) if last_use[k] > end}
        self._finished = [source for source in self.inputs if last_use[source] <= end]
        self._excerpt = Excerpt(tape, instructions, [(source, 0) for source in self.inputs])
        given = self._excerpt.scalars
        self._variables = [(k, x.number) for k, x in enumerate(given) if type(x) is Variable]
        # By the state of the tape: the code, and the offsets that it adds.
        self._encodings: Cache[Any, tuple[Code, list[int]]] = Cache(_MOST_ENCODINGS)
        self._shared = shared

    def _encoded(self, tape: Tape, inputs: Sequence[int]) -> tuple[Code, list[int]]:
        known = len(tape.offsets)
        code = tuple(self._excerpt.encoded(tape, [(index, 0) for index in inputs]))
        return self._shared.get(code) or self._shared.remember(code, code), tape.offsets[known:]

    def paste(self, tape: Tape, nodes: dict[int, Node], variables: Sequence[bytes]) -> None:
        """Append the instructions. ``nodes`` gains the outputs, and loses what is now finished."""
        for source in self.inputs:
            tape.admit(nodes[source])
        inputs = tuple([nodes[source].index for source in self.inputs])
        first, scalars = len(tape.code), self._excerpt.scalars.copy()
        key = (first, len(tape.scalars), inputs, *tape.offsets)
        encoding = self._encodings.get(key)
        code, offsets = encoding or self._encodings.remember(key, self._encoded(tape, inputs))
        for offset in offsets:
            tape.view_of(0, offset)
        for place, number in self._variables:
            scalars[place] = variables[number]
        tape.scalars += scalars
        tape.code += code
        for index, place in self.outputs.items():
            nodes[index] = tape.node_for(first + place)
        for source in self._finished:
            del nodes[source]


def pieces_of(tape: Tape, outputs: Sequence[int]) -> tuple[list[Piece], list[int]]:
    """What computes some of a tape's nodes, and the number that each of them then has."""
    code, same = _without_repeats(tape)
    results = [same.get(index, index) for index in outputs]
    last_use = last_uses(code, results)
    order = [k for k in sorted(last_use) if type(code[k][0]) is not Input]
    mark_writes(code, order, tape.offsets)
    runs = _cut(code, order)
    shared: Cache[Code, Code] = Cache(len(runs) + _MOST_ENCODINGS)
    return [Piece(tape, {k: code[k] for k in run}, last_use, shared) for run in runs], results
