"""Finds every array that a traced function touches, however it reaches it."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

from glarray._errors import TraceError
from glarray._graph.node import Cell, Host, Node
from glarray._recording.lenses import detach
from glarray._runtime import tracing
from glarray._runtime.tracing import Trace, UntraceableError

_SLOT: Any = vars(Cell)["node"]
_one_at_a_time = threading.RLock()


def placeholder(trace: Trace, node: Node, size: int, host: Host | None = None) -> Node:
    """An input of the trace. Without ``host``, nothing is known but its dtype and its size."""
    layout = node.layout
    if layout.device is not trace.device:
        raise UntraceableError("it uses arrays on more than one device")
    result = Node.of(
        layout if size == layout.size else trace.device.layout("compile", (size,), layout.dtype)
    )
    result.host = host
    trace.tape.admit(result)
    return result


class Watch:
    """Takes the place of the attribute ``Cell.node`` during a trace, and costs nothing otherwise.

    The tracing thread sees a node of the trace in each cell that was there before, and other
    threads see the cell's own. A cell is new if its first use is to be given a node.
    """

    def __init__(self, trace: Trace, tables: Mapping[Cell, Host]) -> None:
        self._trace, self._tables = trace, tables
        self.first: dict[Cell, Node] = {}  # the placeholder of each earlier cell
        self.latest: dict[Cell, Node] = {}

    def _is_earlier(self, cell: Cell) -> bool:
        if cell in self.latest:
            return True
        if id(cell) in self._trace.born:
            return False
        try:
            node = _SLOT.__get__(cell)
        except AttributeError:
            self._trace.born[id(cell)] = cell
            return False
        if node.layout.size:
            self.first[cell] = self.latest[cell] = placeholder(
                self._trace, node, node.layout.size, self._tables.get(cell)
            )
        return cell in self.latest

    def __get__(self, cell: Cell, _owner: type | None = None) -> Any:
        if tracing.of(self._trace.device) and self._is_earlier(cell):
            return self.latest[cell]
        return _SLOT.__get__(cell)

    def __set__(self, cell: Cell, node: Node) -> None:
        if tracing.of(self._trace.device):
            if node.layout.device is not self._trace.device:
                raise UntraceableError("it uses arrays on more than one device")
            if self._is_earlier(cell):
                self.latest[cell] = node
                return
        _SLOT.__set__(cell, node)

    def __delete__(self, cell: Cell) -> None:
        _SLOT.__delete__(cell)


@contextlib.contextmanager
def watching(trace: Trace, tables: Mapping[Cell, Host]) -> Iterator[Watch]:
    """Record on the trace's tape, and leave every earlier array as it is.

    The function may read the values of the cells in ``tables``.
    """
    with _one_at_a_time, trace.device.driver.lock:
        watch = Watch(trace, tables)
        try:
            tracing.active.append(trace)
            Cell.node = watch  # type: ignore[assignment, misc]
            trace.swap()
            yield watch
        finally:
            Cell.node = _SLOT  # type: ignore[misc]
            tracing.active.clear()
            if trace.device.trace is trace:
                trace.swap()


class _LostCell(Cell):
    """The cell of an array that outlived its trace, and so has no elements."""

    __slots__ = ()

    @property
    def node(self) -> NoReturn:  # type: ignore[override]
        raise TraceError(
            "compile: this array was made while a function was traced, and has no values"
        )


def mark_lost(cell: Cell) -> None:
    """Make any use of a cell of a finished trace say what is wrong."""
    detach(cell)
    object.__setattr__(cell, "__class__", _LostCell)
