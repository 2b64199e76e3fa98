"""Excerpts: the instructions behind a result, in a form that goes onto a tape again all at once."""

from __future__ import annotations

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from glarray._graph.node import Node
from glarray._graph.operation import Input
from glarray._graph.tape import Tape

Argument = tuple[Node, int]  # with the offset of its view


class Excerpt:
    """Each instruction picks its operation and operands out of one list that ``paste`` fills in.

    It reads arguments, and ``constants``: other nodes that something keeps alive.
    """

    def __init__(
        self,
        tape: Tape,
        recorded: Sequence[int],
        arguments: Sequence[Argument],
        constants: Sequence[Node],
    ) -> None:
        self._constants = list(constants)
        given = [*arguments, *((node, 0) for node in constants)]
        outer = {node.index: (number, start) for number, (node, start) in enumerate(given)}
        inner = {index: number for number, index in enumerate(recorded)}
        self._operations = [tape.code[index][0] for index in recorded]
        self._scalars: list[bytes] = []
        views: dict[tuple[bool, int, int], int] = {}  # whether it is given, its number, an offset
        self._pickers: list[Any] = []
        for number, index in enumerate(recorded):
            places = [number]
            for operand in tape.code[index][1:]:
                source, view = operand if type(operand) is tuple else (operand, None)
                offset = 0 if view is None else tape.offsets[view.number]
                if source < 0:
                    self._scalars.append(tape.scalars[~source])
                    places.append(-len(self._scalars))
                elif source in inner and not offset:
                    places.append(len(recorded) + inner[source])
                else:
                    own, start = outer.get(source) or (inner[source], 0)
                    key = source in outer, own, offset - start
                    places.append(2 * len(recorded) + views.setdefault(key, len(views)))
            self._pickers.append(itemgetter(*places) if places[1:] else _alone(number))
        self._views = list(views)

    def paste(self, tape: Tape, arguments: Sequence[Argument]) -> Node:
        """Append the instructions, for arguments that are on the tape. Returns the last's node."""
        for node in self._constants:
            tape.admit(node)
        given = [*arguments, *[(node, 0) for node in self._constants]]
        first, scalars = len(tape.code), len(tape.scalars)
        parts: list[Any] = [*self._operations, *range(first, first + len(self._operations))]
        for is_given, number, offset in self._views:
            if is_given:
                node, start = given[number]
                parts.append(tape.view_of(node.index, start + offset))
            else:
                parts.append(tape.view_of(first + number, offset))
        parts += range(-scalars - len(self._scalars), -scalars)
        tape.scalars += self._scalars
        return tape.extend([pick(parts) for pick in self._pickers])


def _alone(place: int) -> Any:
    return lambda parts: (parts[place],)


def excerpt_of(
    tape: Tape, arguments: Sequence[Argument], result: Node, first: int
) -> Excerpt | None:
    """How instructions from ``first`` on made ``result``, unless they read what has since died."""
    live, given = tape.live(), {node.index for node, _ in arguments}
    varying = set(given)  # such a node may be alive too, as in a debugger, but is no constant
    for index in range(first, result.index):
        if not varying.isdisjoint(tape.decode(index).sources):
            varying.add(index)
    reached, stack, recorded, constants = set(given), [result.index], [], []
    while stack:
        if (index := stack.pop()) in reached:
            continue
        reached.add(index)
        if index in live and index != result.index and index not in varying:
            constants.append(index)
        elif index < first or type(tape.code[index][0]) is Input:
            return None
        else:
            recorded.append(index)
            stack += tape.decode(index).sources
    return Excerpt(tape, sorted(recorded), arguments, [live[index] for index in sorted(constants)])
