"""The decorator, and its cache of traces."""

from __future__ import annotations

import contextlib
import functools
import gc
import signal
import threading
import weakref
from collections.abc import Callable, Iterator
from traceback import walk_tb
from types import MethodType
from typing import Any, TypeVar

from glarray._api.conventions.traced import ValueNeededError
from glarray._api.marker import call_marked
from glarray._compile.arguments import Arguments
from glarray._compile.guards import OffloadedError
from glarray._compile.recording import NOT_REPLAYED, Recording
from glarray._compile.tracer import ChangedError, RetraceError, TablesNeededError, trace_call
from glarray._errors import REFUSALS, DriverError, TraceError, TraceWarning, warn
from glarray._flags import flags
from glarray._graph.node import Cell
from glarray._runtime import tracing
from glarray._runtime.device import Device, default_device, used_devices
from glarray._runtime.tracing import UntraceableError

__all__ = ["TraceError", "TraceWarning", "compile"]

_Function = TypeVar("_Function", bound=Callable[..., Any])

_MOST_TRACES = 32
_MOST_ALIKE = 4  # traces for the same arguments; each keeps alive the arrays that it reached
_MOST_PUT_OFF = 8  # first calls that changed state, and whose second has yet to come
_PATIENCE = 8  # traces, after which it warns


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """Tracing and planning keep most objects that they make, so collecting doubles their time."""
    was_enabled = gc.isenabled()
    try:
        gc.disable()
        yield
    finally:
        if was_enabled:
            gc.enable()


def _is_the_functions(error: Exception) -> bool:
    """Whether an error in a trace came from its code, and not from the device or a signal."""
    handlers = [getattr(signal.getsignal(k), "__code__", None) for k in signal.valid_signals()]
    is_signal = any(frame.f_code in handlers for frame, _ in walk_tb(error.__traceback__))
    return not (is_signal or isinstance(error, DriverError | MemoryError | TraceWarning))


class Compiled:
    """A function that replays its traces."""

    is_compiled = True
    __wrapped__: Callable[..., Any]

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function, updated=())
        self._name = getattr(function, "__name__", type(function).__name__)
        self._recordings: dict[Any, tuple[Recording, ...]] = {}  # none where it cannot be traced
        self._closed: weakref.WeakSet[Cell] = weakref.WeakSet()  # arguments that it also reaches
        self._put_off: set[int] = set()  # hashes of the keys whose first call changed state
        self._fixed = frozenset[int]()  # the places of the floats whose values it needs
        self._is_relative = self._has_warned = False
        self._traces = 0
        self._lock = threading.RLock()

    def __repr__(self) -> str:
        return f"<compiled {self.__wrapped__!r}>"

    def __get__(self, instance: object, _owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> str:
        return self.__wrapped__.__qualname__

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        if not (flags.CHECK_NUMERICS or flags.CPU_FORWARD or any(map(tracing.of, used_devices()))):
            call, recording = self._prepared((arguments, keywords))
            if recording is not None:
                replay = recording.replay
                if not recording.has_run:
                    recording.has_run, replay = True, _collector_paused()(replay)
                result = call_marked(self._name, replay, call)
                if result is not NOT_REPLAYED:
                    return result
        return self.__wrapped__(*arguments, **keywords)

    def _explain(self, *arguments: Any) -> str:
        call, recording = self._prepared((arguments, {}))
        if recording is None:
            raise TraceError(f"explain: {self._name} cannot be traced, and runs as it is")
        return recording.explain(call)

    def _warn(self, message: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            warn(f"compile: {self._name} {message}", TraceWarning)

    def _prepared(self, given: Any) -> tuple[Arguments, Recording | None]:
        """The call, and its recording, which is made if need be."""
        fixed = self._fixed
        while True:
            call = Arguments(given, self._closed, fixed, is_relative=self._is_relative)
            device = call.spans[0].cell.node.layout.device if call.spans else default_device()
            key = (call.form, call.places, device, flags.TUNED)
            if (known := self._recordings.get(key)) == ():
                return call, None
            recording = next((each for each in known or () if not each.mismatch(call)), None)
            if recording is not None and not recording.aliased(call):
                return call, recording
            with self._lock:
                others = [other[1] for other in self._recordings if other[0] == call.form]
                if not self._is_relative and any(places != call.places for places in others):
                    self._is_relative = True
                    continue
                try:
                    recording = recording or self._traced(key, call, device)
                except ValueNeededError as error:
                    fixed = fixed | error.arguments
                except Exception as error:
                    if not _is_the_functions(error):
                        raise
                    if call.floats and isinstance(error, (TraceError, *REFUSALS)):
                        fixed = fixed.union(call.floats)  # one may be refused for being traced
                    elif isinstance(error, TraceError):
                        raise
                    else:  # the plain call raises it too, after its earlier writes
                        return call, None
                else:
                    self._fixed = fixed
                    if recording is None or not (aliased := recording.aliased(call)):
                        return call, recording
                    self._closed |= set(aliased)

    @_collector_paused()
    def _traced(self, key: Any, call: Arguments, device: Device) -> Recording | None:
        """Trace a call, and keep the outcome if it is to last."""
        tables: dict[Cell, str] = {}
        filled: list[Cell] | None = None
        recording = None
        while recording is None:
            try:
                recording = trace_call(self.__wrapped__, call, device, tables, filled)
            except RetraceError as error:
                filled = error.cells
            except TablesNeededError as error:
                tables |= dict.fromkeys(error.cells, error.message)
            except UntraceableError as error:
                may_wait = hash(key) not in self._put_off and len(self._put_off) < _MOST_PUT_OFF
                if type(error) is ChangedError and may_wait:
                    self._put_off.add(hash(key))  # the plain call may leave nothing to change
                    return None
                self._warn(f"runs as it is, because {error}")
                if type(error) is not OffloadedError:  # whose key would keep large arrays alive
                    self._keep(key, call, None)
                return None
        self._put_off.discard(hash(key))
        self._keep(key, call, recording)
        return recording

    def _keep(self, key: Any, call: Arguments, recording: Recording | None) -> None:
        earlier = self._recordings.get(key, ())
        self._traces += 1
        if self._traces > _PATIENCE:
            cause = earlier and earlier[0].mismatch(call)
            cause = cause or call.cause_of_difference(next(reversed(self._recordings))[0])
            self._warn(f"has been traced {self._traces} times, last because {cause}")
        self._recordings.pop(key, None)
        self._recordings[key] = (recording, *earlier[: _MOST_ALIKE - 1]) if recording else ()
        while sum(len(alike) or 1 for alike in self._recordings.values()) > _MOST_TRACES:
            del self._recordings[next(iter(self._recordings))]


def compile(function: _Function, /) -> _Function:
    """A decorator: trace the function once, and then replay it with no Python for each op.

    It is traced again for other shapes, dtypes, aliasing and constant arguments. It may write to
    arrays and draw random numbers, but not read a value back. See docs/compile.md.

    >>> @compile
    ... def relax(u, rate):
    ...     u[1:-1] += rate * (u[:-2] - 2 * u[1:-1] + u[2:])
    >>> u = asarray([0.0, 4.0, 0.0])
    >>> relax(u, 0.25)
    >>> u.tolist()
    [0.0, 2.0, 0.0]
    """
    if not callable(function):
        raise TypeError(f"compile: needs a function, got {function!r}")
    return Compiled(function)  # type: ignore[return-value]
