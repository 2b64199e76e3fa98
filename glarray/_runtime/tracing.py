"""What the engine knows of a function that ``compile`` is tracing."""

from __future__ import annotations

import contextlib
import linecache
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from glarray._callers import calling_frame
from glarray._errors import TraceError
from glarray._graph.pieces import Variable
from glarray._graph.program import ScalarOperand
from glarray._graph.tape import Tape

if TYPE_CHECKING:
    from glarray._runtime.device import Device

# Gives a scalar's bytes, from one call's numbers and the starts of its random streams.
Supplier = Callable[[list[Any], dict[Any, tuple[int, int]]], bytes]


active: list[Trace] = []  # of any thread; hot paths look here before they ask for a device


class UntraceableError(BaseException):
    """The function is to run as it is. No handler of the user's may catch this."""


class Trace:
    """The work that one thread records, on a tape that never runs. It holds the device's lock."""

    def __init__(self, device: Device, call_public: Callable[..., Any]) -> None:
        self.call_public = call_public  # takes a public function, its arguments and its keywords
        self.device, self.thread = device, threading.get_ident()
        self.tape = Tape()
        self.tape.elements = deque(maxlen=1)  # so none is ever detached
        # By id, the cells, floats and random streams that it made. None may outlive it.
        self.born: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
        self.suppliers: list[Supplier] = []  # by the number of their `Variable`
        self.drawn: dict[Any, int] = {}  # the blocks taken from each random stream
        self.failure: Any = None  # a 0-d tensor: whether any check would have raised
        self.error: TraceError | None = None  # of a read-back
        self.wanted: list[int] = []  # the nodes of that read-back
        self._put_aside: tuple[Tape, list[Any]] = self.tape, []

    def swap(self) -> None:
        """Take the place of the device's own pending work, or give that place back."""
        device = self.device
        own = device.tape, device.selections
        device.tape, device.selections = self._put_aside
        device.trace, self._put_aside = self if device.tape is self.tape else None, own

    def varying(self) -> set[int]:
        """The nodes that depend on an array or a scalar that each call supplies."""
        tape = self.tape
        found = {index for index, data in tape.inputs.items() if data is None}
        for index in range(len(tape.code)):
            for operand in tape.decode(index).operands:
                if (
                    type(tape.scalars[operand.number]) is Variable
                    if isinstance(operand, ScalarOperand)
                    else operand.node in found
                ):
                    found.add(index)
        return found

    def variable(self, place: int, supplier: Supplier, number: int | None = None) -> int:
        """Have each call supply a scalar of the tape. Equal ones may share a ``number``."""
        scalar = self.tape.scalars[place] = Variable(self.tape.scalars[place])
        scalar.number = len(self.suppliers) if number is None else number
        if number is None:
            self.suppliers.append(supplier)
        return scalar.number


def of(device: Device) -> Trace | None:
    """The trace that this thread is making on a device, if any."""
    trace = device.trace
    return trace if trace is not None and trace.thread == threading.get_ident() else None


@contextlib.contextmanager
def suspended(device: Device) -> Iterator[None]:
    """Record for real, as for a table that later calls are to share."""
    trace = of(device)
    if trace:
        trace.swap()
    try:
        yield
    finally:
        if trace:
            trace.swap()


def read_back_error() -> TraceError:
    """The error for a value that is needed while there is none."""
    frame = calling_frame()
    file, number = frame.f_code.co_filename, frame.f_lineno
    return TraceError(
        f"compile: {file}, line {number}, needs an array's values while the function is traced:\n"
        f"    {linecache.getline(file, number).strip()}\n"
        "A branch, a print, a slice's bound, a result whose shape depends on the data and an"
        " iteration that converges all need them. Use where in place of a branch, or do this"
        " outside the compiled function."
    )
