"""Runs a function on placeholders, and keeps what it recorded."""

from __future__ import annotations

import functools
import gc
import itertools
import operator
from collections.abc import Callable, Mapping
from enum import Enum
from types import NoneType
from typing import Any

import numpy as np

from glarray._api.array import Array
from glarray._api.conventions.scalars import is_scalar, wrap, wrap_mutable
from glarray._api.conventions.traced import Numbers, TracedFloat
from glarray._api.conventions.traced_operands import call_with_floats
from glarray._compile import trees
from glarray._compile.arguments import Arguments, Span
from glarray._compile.guards import Guards
from glarray._compile.recording import Argument, NewHostArray, Number, Recording, View
from glarray._compile.watching import Watch, mark_lost, placeholder, watching
from glarray._dtypes import FLOATING, DType
from glarray._errors import TraceError
from glarray._graph.node import Cell, Node
from glarray._graph.pieces import pieces_of
from glarray._graph.tape import last_uses
from glarray._recording.lenses import unlink
from glarray._recording.tensor import Tensor
from glarray._runtime import runner
from glarray._runtime.device import Device
from glarray._runtime.tracing import Trace, UntraceableError

_IMMUTABLE = (
    int,
    float,
    complex,
    str,
    bytes,
    range,
    type,
    NoneType,
    np.generic,
    np.dtype,
    DType,
    Enum,
)


class RetraceError(BaseException):
    """The function has filled a cache with constants. Another trace will find them there."""

    def __init__(self, cells: list[Cell]) -> None:
        self.cells = cells


class TablesNeededError(BaseException):
    """The function reads the values of these cells, so they are to be constants of the trace."""

    def __init__(self, cells: list[Cell], message: str) -> None:
        self.cells, self.message = cells, message


class ChangedError(UntraceableError):
    """The function changes Python's state. It may do so only once, as to fill a cache."""

    def __init__(self, name: str) -> None:
        super().__init__(f"it changes {name}; write in place, as in x[...] = y, or return it")


class _Tracer:
    """One run of the function. It alone holds what was made for that."""

    def __init__(self, trace: Trace, watch: Watch, call: Arguments, nodes: list[Node]) -> None:
        self.trace, self.watch, self.call = trace, watch, call
        self.numbers = Numbers(len(call.floats))
        self.first = [
            placeholder(trace, node, s.size) for node, s in zip(nodes, call.spans, strict=True)
        ]
        self.cells = list(map(Cell.at, self.first))
        self.leaves = list(call.leaves)
        for number, place in enumerate(call.floats):
            value = call.leaves[place]
            self.leaves[place] = TracedFloat(trace, self.numbers, number, value, frozenset({place}))
        stand_ins: dict[int, Array] = {}
        for place, number in call.arrays.items():
            x = call.leaves[place]
            offset = x._tensor.offset - call.spans[number].start
            view = Tensor(self.cells[number], x._tensor.layout, offset)
            make = wrap if is_scalar(x) else wrap_mutable
            self.leaves[place] = stand_ins.setdefault(id(x), make(view))

    def run(self, function: Callable[..., Any], guards: Guards) -> Recording:
        try:
            return self._recording(self._result(function, guards), guards)
        except TraceError as error:
            if tables := self._tables_wanted():
                raise TablesNeededError(tables, str(error)) from None
            raise

    def _result(self, function: Callable[..., Any], guards: Guards) -> Any:
        call, after = self.call, list[Any]()
        given = trees.unflatten(call.tree, iter(self.leaves))
        views = [x._value for x in self.leaves if type(x) is Array]
        result = function(*given[0], **given[1])
        if self.trace.error is not None:  # the function caught it, and went another way
            raise self.trace.error
        if name := guards.changed():
            raise ChangedError(name)
        is_alike = trees.flatten(given, after) == call.tree and all(
            map(operator.is_, after, self.leaves)
        )
        if not (
            is_alike
            and all(map(operator.is_, views, [x._value for x in after if type(x) is Array]))
        ):
            raise UntraceableError("it changes a list, a dict or a shape among its arguments")
        return result

    def _tables_wanted(self) -> list[Cell]:
        """The arrays behind a failed read-back, if all are small, of integers, and no arguments."""
        tape, watch = self.trace.tape, self.watch
        unwritten = {
            node.index: cell for cell, node in watch.first.items() if watch.latest[cell] is node
        }
        placeholders = {k for k, data in tape.inputs.items() if data is None}
        read = [k for k in last_uses(tape.code, self.trace.wanted) if k in placeholders]
        layouts = [tape.code[k][0].layout for k in read]
        are_tables = all(x.dtype not in FLOATING and runner.is_small(x) for x in layouts)
        return [unwritten[k] for k in read] if are_tables and unwritten.keys() >= {*read} else []

    def _recording(self, result: Any, guards: Guards) -> Recording:
        trace, leaves = self.trace, list[Any]()
        tree = trees.flatten(result, leaves)
        # An earlier array is first touched when its node is read.
        returned = [
            x._tensor.cell for x in leaves if type(x) is Array and x._tensor.cell.node.layout.size
        ]
        cells = [*self.cells, *self.watch.first]
        new = [cell for cell in dict.fromkeys(returned) if cell not in cells]
        if not all(map(unlink, new)):
            raise UntraceableError(
                "it returns a view in another dtype, or at a computed index; return a copy"
            )
        first = [*self.first, *self.watch.first.values()]
        written = [k for k, cell in enumerate(cells) if cell.node is not first[k]]
        outputs = [cell.node for cell in (*[cells[k] for k in written], *new)]
        outputs += [] if trace.failure is None else [trace.failure.cell.node]
        for node in outputs:
            trace.tape.admit(node)
        pieces, numbers = pieces_of(trace.tape, [node.index for node in outputs])
        used = {*numbers, *[source for piece in pieces for source in piece.inputs]}
        inputs = {node.index: k for k, node in enumerate(first)}
        places = {cell: k for k, cell in enumerate(cells + new)}
        return Recording(
            trace.device,
            guards,
            pieces,
            closed=[Span(cell, 0, node.layout.size) for cell, node in self.watch.first.items()],
            inputs={node: k for node, k in inputs.items() if node in used},
            constants={
                k: trace.tape.finished_node(k, trace.tape.inputs[k])
                for k in used & trace.tape.inputs.keys() - inputs.keys()
            },
            writes=dict(zip(written, numbers, strict=False)),
            new_cells=numbers[len(written) : len(written) + len(new)],
            failure=None if trace.failure is None else (numbers[-1], trace.failure.offset),
            numbers=self.numbers,
            suppliers=trace.suppliers,
            drawn=trace.drawn,
            tree=tree,
            results=[self._described(x, places, guards) for x in leaves],
        )

    def _described(self, leaf: Any, numbers: dict[Cell, int], guards: Guards) -> Any:
        if type(leaf) is TracedFloat:
            return Number(leaf._place)
        for place, given in enumerate(self.leaves):
            if leaf is given:
                return Argument(place)
        if type(leaf) is np.ndarray and leaf.base is None and not guards.has_seen(leaf):
            return NewHostArray(leaf.copy())
        if type(leaf) is not Array:
            if not (isinstance(leaf, _IMMUTABLE) or guards.has_seen(leaf)):
                kind = type(leaf).__name__
                raise UntraceableError(f"it returns a {kind}, which is no tuple, list or dict")
            return leaf
        x = leaf._tensor
        return View(numbers.get(x.cell), x.layout, x.offset, is_scalar(leaf))


def _settle_survivors(trace: Trace) -> tuple[list[Cell], bool]:
    """Give values to the arrays that outlive a trace if they are constants, and mark the others.

    Returns the constants, and whether anything else survives.
    """
    trace.failure = None
    if trace.born:
        gc.collect()
    alive = list(trace.born.values())
    cells = [x for x in alive if issubclass(type(x), Cell)]
    is_lost, filled = len(cells) < len(alive), [cell for cell in cells if cell.node.layout.size]
    with trace.device.driver.lock:
        values = runner.constants_of(trace, [cell.node for cell in filled])
    for cell, node in zip(filled, values, strict=True):
        if node is None:
            mark_lost(cell)
        else:
            object.__setattr__(cell, "node", node)
    return list(itertools.compress(filled, values)), is_lost or not all(values)


def trace_call(
    function: Callable[..., Any],
    call: Arguments,
    device: Device,
    tables: Mapping[Cell, str],
    filled: list[Cell] | None,
) -> Recording:
    """Trace a call. The user's arrays and the guarded values stay as they were.

    It may read the values of ``tables``, unless it writes to one: then its message is raised.
    ``filled`` are the arrays that an earlier trace has left in caches.
    """
    package = str(getattr(function, "__module__", "")).partition(".")[0]
    constants = [
        x for k, x in enumerate(call.leaves) if type(x) is not Array and k not in call.floats
    ]
    guards, trace = Guards([function, *constants], package), Trace(device, call_with_floats)
    nodes = [span.cell.node for span in call.spans]
    values = {cell: runner.host_copy(cell.node) for cell in tables}
    try:
        with watching(trace, values) as watch:
            recording = _Tracer(trace, watch, call, nodes).run(function, guards)
    except BaseException:
        guards.restore()
        guards.clear_caches()
        _settle_survivors(trace)
        raise
    survivors, is_lost = _settle_survivors(trace)
    if (is_lost or survivors) and (name := guards.clear_caches()):
        raise ChangedError(name)
    # The earlier trace may have written to such an array too, and that cannot be undone.
    is_rewritten = any(watch.latest.get(cell) is not watch.first.get(cell) for cell in filled or ())
    if is_lost or is_rewritten or (survivors and filled is not None):
        raise TraceError(
            "compile: the function keeps an array, a float argument or a generator where a replay"
            " could not update it; return it instead, or write into an existing array"
        )
    if survivors:
        raise RetraceError(survivors)
    for cell in values.keys() & watch.first.keys():
        if watch.latest[cell] is not watch.first[cell]:
            raise TraceError(tables[cell])
        guards.watch("an array whose values it needs", functools.partial(getattr, cell, "node"))
    return recording
