"""The decorator, and its cache of traces."""

from __future__ import annotations

import contextlib
import functools
import threading
import weakref
from collections.abc import Callable
from types import MethodType
from typing import Any, TypeVar

from glarray._api.conventions.traced import ValueNeededError
from glarray._api.marker import call_marked
from glarray._compile.arguments import Arguments
from glarray._compile.recording import NOT_REPLAYED, Recording
from glarray._compile.tracer import AliasedError, RetraceError, trace_call
from glarray._errors import TraceError, TraceWarning, warn
from glarray._flags import flags
from glarray._graph.node import Cell
from glarray._runtime import tracing
from glarray._runtime.device import Device, default_device, used_devices
from glarray._runtime.tracing import UntraceableError

__all__ = ["TraceError", "TraceWarning", "compile"]

_Function = TypeVar("_Function", bound=Callable[..., Any])

_MOST_TRACES = 32
_PATIENCE = 8  # traces, after which it warns
_REFUSALS = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


class Compiled:
    """A function that replays its traces."""

    is_compiled = True
    __wrapped__: Callable[..., Any]

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function, updated=())
        self._name = getattr(function, "__name__", type(function).__name__)
        self._recordings: dict[Any, Recording | None] = {}  # None where it cannot be traced
        self._closed: weakref.WeakSet[Cell] = weakref.WeakSet()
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
                result = call_marked(self._name, recording.replay, call)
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
            recording = self._recordings.get(key, False)
            changed = recording.guards.changed() if isinstance(recording, Recording) else None
            if not (isinstance(recording, bool) or changed):
                return call, recording
            with self._lock:
                others = [other[1] for other in self._recordings if other[0] == call.form]
                if not self._is_relative and any(places != call.places for places in others):
                    self._is_relative = True
                    continue
                try:
                    recording = self._traced(call, device)
                except ValueNeededError as error:
                    fixed = fixed | error.arguments
                except AliasedError as error:
                    self._closed |= set(error.cells)
                except (TraceError, *_REFUSALS) as error:
                    if not call.floats and isinstance(error, TraceError):
                        raise
                    if not call.floats:  # the plain call raises it too, after its earlier writes
                        return call, None
                    fixed = fixed.union(call.floats)  # one may have been refused for being traced
                else:
                    self._fixed = fixed
                    self._keep(key, recording, call, changed and f"{changed} changed")
                    return call, recording

    def _traced(self, call: Arguments, device: Device) -> Recording | None:
        try:
            with contextlib.suppress(RetraceError):
                return trace_call(self.__wrapped__, call, device, may_fill_caches=True)
            return trace_call(self.__wrapped__, call, device, may_fill_caches=False)
        except UntraceableError as error:
            reason = str(error)
        self._warn(f"runs as it is, because {reason}")
        return None

    def _keep(
        self, key: Any, recording: Recording | None, call: Arguments, cause: str | None
    ) -> None:
        if recording is not None:
            self._closed |= {span.cell for span in recording.closed}
        self._traces += 1
        if self._traces > _PATIENCE:
            cause = cause or call.cause_of_difference(next(reversed(self._recordings))[0])
            self._warn(f"has been traced {self._traces} times, last because {cause}")
        self._recordings.pop(key, None)
        while len(self._recordings) >= _MOST_TRACES:
            del self._recordings[next(iter(self._recordings))]
        self._recordings[key] = recording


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
