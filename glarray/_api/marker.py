"""Marks where a call of a public function begins and ends.

The outermost marked call of a thread is the one that the user made. Its name starts the message
of a ``MemoryError`` and labels its kernels in a profile, and ``CHECK_NUMERICS`` compares its
results with its arguments.

``@composite`` marks a function. Ufuncs, operators, ``where`` and indexing are too quick to pay for
its wrapper, and have no label because they fuse into other kernels. They write out its steps::

    if flags.CHECK_NUMERICS and is_outermost():
        return call_checked(name, this_function, *its_arguments)
    try:
        ...
    except MemoryError as error:
        name_memory_error(name, error)
        raise
"""

from __future__ import annotations

import contextlib
import functools
import inspect
import re
import sys
import threading
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from glarray._api.numerics import check_results
from glarray._api.numpy_signatures import signature_of
from glarray._dtypes import DType
from glarray._errors import is_interrupt
from glarray._flags import flags
from glarray._recording.tensor import Tensor
from glarray._runtime.profile import active as open_profiles
from glarray._runtime.profile import labelled
from glarray._runtime.tracing import active as open_traces

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Result = TypeVar("_Result")
_NAME_PREFIX = re.compile(r"^[\w.]+: ")


class _Call(NamedTuple):
    name: str
    arguments: tuple[object, ...]


class _ThreadState(threading.local):
    call: _Call | None = None


_thread = _ThreadState()


def _parameters_of(function: Callable[..., Any]) -> tuple[frozenset[str] | None, int]:
    """Its keywords, unless it takes any, and how many arguments it takes by position."""
    code = inspect.unwrap(function).__code__
    if code.co_flags & inspect.CO_VARKEYWORDS:
        return None, sys.maxsize
    names = code.co_varnames[code.co_posonlyargcount : code.co_argcount + code.co_kwonlyargcount]
    return frozenset(names), sys.maxsize if code.co_flags & inspect.CO_VARARGS else code.co_argcount


def composite(function: _Function) -> _Function:
    """Mark a public function, so that all that it records counts as one op with its name.

    A call that does not fit its parameters is read by those of NumPy's function.
    """
    name = function.__qualname__
    own_keywords, most_positional = _parameters_of(function)

    @functools.wraps(function)
    def marked(*arguments: Any, **keywords: Any) -> Any:
        is_foreign = keywords and own_keywords is not None and not own_keywords.issuperset(keywords)
        if is_foreign or len(arguments) > most_positional:
            arguments, keywords = signature_of(name).translate(name, arguments, keywords)
        for trace in open_traces:  # at most one, which another thread may end at any time
            return call_marked(name, trace.call_public, function, arguments, keywords)
        if (flags.CHECK_NUMERICS or open_profiles) and is_outermost():
            return _call_labelled(name, function, *arguments, **keywords)
        try:
            return function(*arguments, **keywords)
        except MemoryError as error:
            name_memory_error(name, error)
            raise

    return marked  # type: ignore[return-value]


def call_marked(
    name: str, function: Callable[..., _Result], /, *arguments: Any, **keywords: Any
) -> _Result:
    """Make one marked call, for a function whose name is only known at run time."""
    if (flags.CHECK_NUMERICS or open_profiles) and is_outermost():
        return _call_labelled(name, function, *arguments, **keywords)
    try:
        return function(*arguments, **keywords)
    except MemoryError as error:
        name_memory_error(name, error)
        raise


def is_outermost() -> bool:
    """Whether this thread is not yet inside a call that is checked or labelled."""
    return _thread.call is None


def call_checked(
    name: str, function: Callable[..., _Result], /, *arguments: Any, **keywords: Any
) -> _Result:
    """Make the outermost call, and under CHECK_NUMERICS check its results."""
    call = _Call(name, (*arguments, *keywords.values()))
    try:
        _thread.call = call
        results = function(*arguments, **keywords)
        if flags.CHECK_NUMERICS:
            check_results(name, call.arguments, results)
        return results
    except MemoryError as error:
        name_memory_error(name, error)
        raise
    finally:
        _thread.call = None


def _call_labelled(
    name: str, function: Callable[..., _Result], /, *arguments: Any, **keywords: Any
) -> _Result:
    with labelled(name) if open_profiles else contextlib.nullcontext():
        return call_checked(name, function, *arguments, **keywords)


def check_write(value: Tensor, dtype: DType) -> None:
    """Under CHECK_NUMERICS, check ``value`` before the current call stores it as ``dtype``.

    The target is one of the call's arguments, so afterwards the fault would seem to be given.
    """
    if flags.CHECK_NUMERICS and (call := _thread.call):
        check_results(call.name, call.arguments, value.astype(dtype))


def name_memory_error(name: str, error: MemoryError) -> None:
    """Start the message with ``name``, in place of any other. The outermost call does so last."""
    if type(error) is MemoryError and error.args and not is_interrupt(error):
        error.args = (f"{name}: {_NAME_PREFIX.sub('', str(error))}",)
