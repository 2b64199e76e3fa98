"""A finished trace, and how a call replays it."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from glarray._api.array import Array
from glarray._api.conventions.scalars import wrap, wrap_mutable
from glarray._api.conventions.traced import Numbers
from glarray._compile import trees
from glarray._compile.arguments import Arguments, Span
from glarray._compile.guards import Guards
from glarray._graph.layout import Layout
from glarray._graph.node import Cell, Host, Node
from glarray._graph.pieces import Piece
from glarray._graph.tape import Tape
from glarray._recording.lenses import byte_places, whole
from glarray._recording.tensor import Tensor, without_elements
from glarray._recording.transfer import item
from glarray._runtime import explanation, runner
from glarray._runtime.device import Device
from glarray._runtime.tracing import Supplier

NOT_REPLAYED = object()


class View(NamedTuple):
    """A result that is an array. Its ``cell`` numbers the spans, and then the new cells."""

    cell: int | None  # None if it has no elements
    layout: Layout
    offset: int
    is_scalar: bool


class Argument(NamedTuple):
    """A result that is one of the arguments."""

    place: int


class Number(NamedTuple):
    """A result that is a float, computed from the arguments."""

    place: int


class NewHostArray(NamedTuple):
    """A result that NumPy computed from constants."""

    values: Host


@dataclass
class Recording:
    """Nodes go by their numbers in the trace. The spans are the arguments', and then ``closed``."""

    device: Device
    guards: Guards
    pieces: list[Piece]
    closed: list[Span]  # of the arrays that the function reaches by itself
    inputs: dict[int, int]  # by node, the number of its span
    constants: dict[int, Node]
    writes: dict[int, int]  # by span, its new node
    new_cells: list[int]
    failure: tuple[int, int] | None  # the node and the offset of whether a check has failed
    numbers: Numbers
    suppliers: list[Supplier]
    drawn: dict[Any, int]
    tree: trees.Tree
    results: list[Any]
    has_run: bool = False  # and so has its plans

    def mismatch(self, call: Arguments) -> str | None:
        """Why it does not hold for a call that has its key, if it does not."""
        if self.numbers.outcomes and not self.numbers.compare_alike(
            [call.leaves[k] for k in call.floats]
        ):
            return "a comparison of a float argument came out otherwise"
        name = self.guards.changed()
        return name and f"{name} changed"

    def aliased(self, call: Arguments) -> list[Cell]:
        """The arguments' cells that the function also reaches by itself, where that can show."""
        found = []
        for place, number in call.arrays.items():
            cell = call.spans[number].cell
            other = self._numbers_of_closed.get(cell)
            is_written = other is not None and (
                number in self.writes or len(call.spans) + other in self.writes
            )
            if is_written or self.guards.has_seen(call.leaves[place]):  # which `is` would tell
                found.append(cell)
        return found

    @functools.cached_property
    def _numbers_of_closed(self) -> dict[Cell, int]:
        return {span.cell: number for number, span in enumerate(self.closed)}

    def replay(self, call: Arguments) -> Any:
        """The function's result, with its writes made.

        It is ``NOT_REPLAYED``, and nothing has changed, if the function itself must run: to raise
        the error of a check, or because of how its arrays are linked.
        """
        spans = call.spans + self.closed
        with self.device.driver.lock:
            if self.writes and _are_linked(spans):
                return NOT_REPLAYED
            try:
                numbers, nodes, variables = self._bound(call, spans)
            except (ArithmeticError, TypeError):  # as of a float argument that is now zero
                return NOT_REPLAYED
            for piece in self.pieces:
                tape = runner.make_room(self.device)
                piece.paste(tape, nodes, variables)
                tape.will_repeat = True
            if self.failure and item(whole(Cell.at(nodes[self.failure[0]]))[self.failure[1]]):
                return NOT_REPLAYED
            for stream, count in self.drawn.items():
                stream.advance(count)
            for number, node in self.writes.items():
                spans[number].write(nodes[node])
        spans += [Span(Cell.at(nodes[node]), 0, 0) for node in self.new_cells]
        return trees.unflatten(self.tree, (_result(x, call, spans, numbers) for x in self.results))

    def _bound(
        self, call: Arguments, spans: list[Span]
    ) -> tuple[list[Any], dict[int, Node], list[bytes]]:
        numbers = self.numbers.of_call([call.leaves[place] for place in call.floats])
        starts = {stream: (stream.key, stream.position) for stream in self.drawn}
        variables = [supplier(numbers, starts) for supplier in self.suppliers]
        nodes = {node: spans[number].node() for node, number in self.inputs.items()}
        return numbers, nodes | self.constants, variables

    def explain(self, call: Arguments) -> str:
        """The launches of a call by itself, and their GLSL."""
        device, plans = self.device, []
        with device.driver.lock:
            _, given, variables = self._bound(call, call.spans + self.closed)
            layouts = {number: node.layout for number, node in given.items()}
            for piece in self.pieces:
                with _on_a_spare_tape(device) as tape:
                    nodes = {number: Node.of(layouts[number]) for number in piece.inputs}
                    piece.paste(tape, nodes, variables)
                    nodes = {number: nodes[number] for number in piece.outputs}
                    layouts |= {number: node.layout for number, node in nodes.items()}
                    plans.append(runner.plan_for(device, list(nodes.values())))
        return explanation.describe(device, plans)


@contextlib.contextmanager
def _on_a_spare_tape(device: Device) -> Iterator[Tape]:
    own = device.tape
    try:
        device.tape = Tape()
        yield device.tape
    finally:
        device.tape = own


def _are_linked(spans: list[Span]) -> bool:
    """Whether two cells show the same elements, as those of ``z`` and ``z.real`` do."""
    linked = [span.cell for span in spans if type(span.cell) is not Cell]
    return len({byte_places(whole(cell))[0] for cell in linked}) < len(linked)


def _result(result: Any, call: Arguments, spans: list[Span], numbers: list[Any]) -> Any:
    kind = type(result)
    if kind is View:
        make: Callable[[Tensor], Array] = wrap if result.is_scalar else wrap_mutable
        if result.cell is None:
            return make(without_elements(result.layout))
        span = spans[result.cell]
        return make(Tensor(span.cell, result.layout, span.start + result.offset))
    if kind is Argument:
        return call.leaves[result.place]
    if kind is Number:
        return numbers[result.place]
    return result.values.copy() if kind is NewHostArray else result
