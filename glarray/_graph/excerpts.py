"""Excerpts: instructions in a form that goes onto a tape again all at once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any

from glarray._graph.tape import Encoded, Tape

Argument = tuple[int, int]  # a node's index on a tape, and the offset of its view


@lru_cache(maxsize=1 << 12)  # so the excerpts of a loop share theirs
def _picker(*places: int) -> Callable[[list[Any]], Encoded]:
    return itemgetter(*places) if len(places) > 1 else lambda parts: (parts[places[0]],)


class Excerpt:
    """Each instruction picks its operation and operands out of one list, which is quick to fill.

    ``instructions`` go by their indices on ``tape``, and read only each other and ``arguments``.
    """

    def __init__(
        self, tape: Tape, instructions: dict[int, Encoded], arguments: Sequence[Argument]
    ) -> None:
        outer = {index: (number, start) for number, (index, start) in enumerate(arguments)}
        inner = {index: number for number, index in enumerate(instructions)}
        count = len(instructions)
        self.scalars: list[bytes] = []
        self._operations = [encoded[0] for encoded in instructions.values()]
        self._pickers = []
        views: dict[tuple[bool, int, int], int] = {}  # whether it is given, its number, an offset
        for number, encoded in enumerate(instructions.values()):
            places = [number]
            for operand in encoded[1:]:
                if type(operand) is tuple:
                    source, offset = operand[0], tape.offsets[operand[1].number]
                elif operand in inner:
                    places.append(count + inner[operand])
                    continue
                elif operand < 0:
                    self.scalars.append(tape.scalars[~operand])
                    places.append(-len(self.scalars))
                    continue
                else:
                    source, offset = operand, 0
                own, start = outer.get(source) or (inner[source], 0)
                key = source in outer, own, offset - start
                places.append(2 * count + views.setdefault(key, len(views)))
            self._pickers.append(_picker(*places))
        self._views = list(views)

    def encoded(self, tape: Tape, arguments: Sequence[Argument]) -> list[Encoded]:
        """The instructions for the end of a tape, which gains their offsets but not ``scalars``."""
        first, scalars = len(tape.code), len(tape.scalars)
        parts: list[Any] = [*self._operations, *range(first, first + len(self._operations))]
        for is_given, number, offset in self._views:
            if is_given:
                index, start = arguments[number]
                parts.append(tape.view_of(index, start + offset))
            else:
                parts.append(tape.view_of(first + number, offset))
        parts += range(-scalars - len(self.scalars), -scalars)
        return [pick(parts) for pick in self._pickers]
