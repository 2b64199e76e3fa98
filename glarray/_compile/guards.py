"""What a function reads besides its arguments, so that a change to it is noticed.

They are found by name: in its globals and closure, in the attributes of the user's objects and
modules, in containers, and in the same way in the user's functions among all those.
"""

from __future__ import annotations

import array
import contextlib
import copy
import dataclasses
import functools
import inspect
import operator
import sys
from collections import ChainMap, UserDict, UserList, deque
from collections.abc import Callable, Iterable, MappingView
from types import (
    BuiltinMethodType,
    CellType,
    CodeType,
    FunctionType,
    MappingProxyType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, NamedTuple

import numpy as np

from glarray._api.array import Array
from glarray._callers import is_users
from glarray._runtime.tracing import UntraceableError

_MISSING = object()
_BY_VALUE = (bool, int, float, complex, str, bytes, np.number, np.bool, np.datetime64)
_CACHE = type(functools.cache(len))
_BY_LITERAL = frozenset({"attrgetter", "getattr", "globals", "hasattr"})  # they take a name as text
_ALL_AT_ONCE = frozenset({"__dict__", "asdict", "astuple", "vars"})
# Other people's objects that only pass on to others.
_PARTS: dict[type, tuple[str, ...]] = {
    MethodType: ("__func__", "__self__"),
    BuiltinMethodType: ("__self__",),
    functools.partial: ("func", "args", "keywords"),
    functools.partialmethod: ("func", "args", "keywords"),
    functools.singledispatchmethod: ("dispatcher",),
    property: ("fget", "fset"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    np.vectorize: ("pyfunc",),
}


class OffloadedError(UntraceableError):
    """An array of ``glarray.numpy`` may be on either side, and so cannot be traced."""


def is_same(first: Any, second: Any) -> bool:
    """Whether a function cannot tell two values apart, as it can 0.0 and -0.0, or 1 and 1.0."""
    if first is second:
        return True
    if type(first) is not type(second):
        return False
    if type(first) is tuple:
        return len(first) == len(second) and all(map(is_same, first, second))
    if type(first) is bytes:  # which may be long
        return bool(first == second)
    return (
        issubclass(type(first), _BY_VALUE)
        and repr(first) == repr(second)
        and _is_equal(first, second)
    )


def _is_equal(first: Any, second: Any) -> bool:
    return bool(first == second or (first != first and second != second))


class _Guard(NamedTuple):
    label: str
    read: Callable[[], Any]
    value: Any
    restore: Callable[[Any], object]


def _put(mapping: dict[Any, Any], key: Any, value: Any) -> None:
    if value is _MISSING:
        mapping.pop(key, None)
    else:
        mapping[key] = value


def _set(owner: Any, name: str, value: Any) -> None:
    delattr(owner, name) if value is _MISSING else setattr(owner, name, value)


def _contents(cell: CellType) -> Any:
    with contextlib.suppress(ValueError):
        return cell.cell_contents
    return _MISSING


def _refill(container: Any, items: tuple[Any, ...]) -> None:
    container.clear()
    if isinstance(container, dict):
        container.update(dict(items))  # a Counter would count pairs
    else:
        container.extend(items) if isinstance(container, list | deque) else container.update(items)


def _is_compiled(value: Any) -> bool:
    return getattr(type(value), "is_compiled", False)


def _literals(constants: Iterable[Any]) -> set[str]:
    inner = [_literals(x) for x in constants if isinstance(x, tuple | frozenset)]
    return {x for x in constants if type(x) is str and x.isidentifier()}.union(*inner)


def _names(code: CodeType) -> set[str]:
    inner = [_names(x) for x in code.co_consts if isinstance(x, CodeType)]
    names = set(code.co_names).union(*inner)
    return names if names.isdisjoint(_BY_LITERAL) else names | _literals(code.co_consts)


def _is_table(value: Any) -> bool:
    """Whether it is one of pandas' objects or of NumPy's, with an array inside."""
    kind = type(value)
    return kind.__module__.partition(".")[0] in ("numpy", "pandas") and hasattr(kind, "__array__")


def _contents_of(value: Any) -> tuple[Any, ...]:
    host = np.asanyarray(value)
    elements = host.ravel().tolist() if host.dtype.hasobject else [host.tobytes()]
    return host.shape, host.dtype.str, *elements


def _fingerprint(value: Any) -> tuple[Any, ...]:
    """The present contents of anything that NumPy converts. Objects stand for themselves."""
    # As one array, a frame's columns would lose their dtypes.
    parts = [column for _, column in value.items()] if hasattr(type(value), "columns") else [value]
    labels = getattr(value, "axes", ())  # pandas replaces them, and never changes them
    return *labels, *map(_contents_of, parts)


def _leave(_: Any) -> None:
    """Restores nothing."""


class Guards:
    """The values that some functions and objects lead to, as they are now."""

    def __init__(self, roots: Iterable[Any], package: str) -> None:
        self._guards: list[_Guard] = []
        # The compiled function's package counts as the user's code.
        self._package = package.replace("glarray", "")
        self._seen: dict[int, Any] = {}
        self._names: set[str] = set()
        self._empty_caches: list[Any] = []
        self._owners: list[tuple[Any, set[str]]] = []  # each with the names that were looked up
        self._waiting = [("an argument", root) for root in roots]
        while self._waiting:
            while self._waiting:
                self._visit(*self._waiting.pop())
            for owner, tried in self._owners:
                if tried.isdisjoint(_ALL_AT_ONCE) and not self._names.isdisjoint(_ALL_AT_ONCE):
                    self._all_attributes(owner)
                for name in sorted(self._names - tried):
                    self._attribute(owner, name)
                tried |= self._names
        del self._owners

    def has_seen(self, value: Any) -> bool:
        """Whether an object is among those that were found, and so is older than the trace."""
        return id(value) in self._seen

    def changed(self) -> str | None:
        """The name of something that is no longer as it was."""
        for label, read, value, _ in self._guards:
            if (now := read()) is not value and not is_same(now, value):
                return label
        return None

    def restore(self) -> None:
        """Undo every change."""
        for _, read, value, restore in self._guards:
            if not is_same(read(), value):
                restore(value)

    def clear_caches(self) -> str | None:
        """Empty each ``functools.cache`` that was empty before. Returns the name of one."""
        filled = [cache for cache in self._empty_caches if cache.cache_info().currsize]
        for cache in filled:
            cache.cache_clear()
        return getattr(filled[0], "__name__", "a cache") if filled else None

    def watch(self, label: str, read: Callable[[], Any]) -> None:
        """Guard one more value."""
        self._guards.append(_Guard(label, read, read(), _leave))

    def _add(self, label: str, read: Callable[[], Any], restore: Callable[[Any], object]) -> None:
        self._guards.append(_Guard(label, read, value := read(), restore))
        self._waiting.append((label, value))

    def _entry(self, mapping: dict[Any, Any], name: str) -> None:
        read = functools.partial(mapping.get, name, _MISSING)
        self._add(name, read, functools.partial(_put, mapping, name))

    def _is_own(self, module: str | None) -> bool:
        names = vars(sys.modules[module]) if module in sys.modules else {}
        return str(module).partition(".")[0] == self._package or is_users(names)

    def _attribute(self, owner: Any, name: str) -> None:
        if isinstance(owner, type):
            if hasattr(owner, name) or not self._names.isdisjoint(_BY_LITERAL):
                self._add(
                    name,
                    lambda: vars(owner).get(name, _MISSING),
                    functools.partial(_set, owner, name),
                )
        elif inspect.ismemberdescriptor(getattr(type(owner), name, None)):  # a slot
            self._add(
                name, lambda: getattr(owner, name, _MISSING), functools.partial(_set, owner, name)
            )
        elif hasattr(owner, "__dict__"):
            self._entry(vars(owner), name)

    def _all_attributes(self, owner: Any) -> None:
        if not isinstance(owner, type | ModuleType | FunctionType):
            for field in dataclasses.fields(owner) if dataclasses.is_dataclass(owner) else ():
                self._attribute(owner, field.name)  # which may be a slot
            self._visit("an attribute", getattr(owner, "__dict__", ()))

    def _visit(self, label: str, value: Any) -> None:
        if id(value) in self._seen or value is _MISSING or issubclass(type(value), _BY_VALUE):
            return
        self._seen[id(value)] = value
        if type(value) is Array:
            self._add(label, lambda: value._tensor, functools.partial(setattr, value, "_value"))
        elif issubclass(type(value), np.ndarray | np.void | array.array | bytearray):
            self._guard_host_array(label, value)
        elif isinstance(value, np.ndarray):  # it only passes for one
            raise OffloadedError("it uses a large array of glarray.numpy; use glarray's own")
        elif _is_table(value):
            self._guard_table(label, value)
        elif isinstance(value, MappingProxyType | MappingView):
            items: Any = value.items() if isinstance(value, MappingProxyType) else value
            self._add(label, lambda: tuple(items), _leave)
        elif isinstance(value, tuple | frozenset):
            self._waiting += [(label, item) for item in value]
            self._visit_object(label, value)
        elif isinstance(value, list | deque | set | dict):
            items = value.items() if isinstance(value, dict) else value
            self._add(label, lambda: tuple(items), functools.partial(_refill, value))
            self._visit_object(label, value)
        elif isinstance(value, FunctionType):
            self._visit_function(value)
        else:
            self._visit_object(label, value)

    def _guard_host_array(self, label: str, value: Any) -> None:
        held = np.asanyarray(value).copy()

        def restore(_: Any) -> None:
            if isinstance(value, array.array):
                value[:] = array.array(value.typecode, held.tobytes())
            elif isinstance(value, bytearray):
                value[:] = held.tobytes()
            elif isinstance(value, np.void):
                value.setfield(held, value.dtype)
            else:
                value[...] = held

        self._add(label, functools.partial(_fingerprint, value), restore)

    def _guard_table(self, label: str, value: Any) -> None:
        state = getattr(value, "__dict__", {})
        held = vars(copy.deepcopy(value)) if state else {}
        self._add(label, functools.partial(_fingerprint, value), lambda _: state.update(held))

    def _visit_function(self, function: FunctionType) -> None:
        code = function.__code__
        if self._is_own(function.__module__) or is_users(function.__globals__):
            names = _names(code)
            self._names |= names
            for name in sorted(names):
                self._entry(function.__globals__, name)
            imported = [(name, sys.modules.get(name)) for name in names]  # perhaps inside it
            self._waiting += [pair for pair in imported if pair[1] is not None]
            if vars(function):
                self._owners.append((function, set()))
            self._waiting += [
                (code.co_name, function.__defaults__),
                (code.co_name, function.__kwdefaults__),
            ]
            for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
                self._add(
                    name,
                    functools.partial(_contents, cell),
                    functools.partial(_set, cell, "cell_contents"),
                )
        # A library's decorator, which may have taken the name of the user's module.
        self._waiting.append((code.co_name, vars(function).get("__wrapped__")))
        if isinstance(registry := vars(function).get("registry"), MappingProxyType):
            self._waiting.append((code.co_name, registry))  # of `singledispatch`

    def _visit_object(self, label: str, value: Any) -> None:
        parts = _PARTS.get(type(value), ("__wrapped__",) if _is_compiled(value) else ())
        self._waiting += [(label, operator.attrgetter(part)(value)) for part in parts]
        if isinstance(value, type):
            for base in filter(lambda base: self._is_own(base.__module__), value.__mro__):
                self._owners.append((base, set()))
                # Operators and statements call these without naming them.
                special = [x for name, x in vars(base).items() if name.startswith("__")]
                self._waiting += [
                    (label, x) for x in special if isinstance(x, FunctionType) or _is_compiled(x)
                ]
        elif isinstance(value, ChainMap):
            self._entry(vars(value), "maps")
        elif type(value) is _CACHE:
            self._empty_caches += [] if value.cache_info().currsize else [value]
        elif isinstance(value, ModuleType):
            if self._is_own(value.__name__):
                self._owners.append((value, set()))
        elif (
            self._is_own(type(value).__module__)
            or type(value).__name__ == "Namespace"
            or isinstance(value, SimpleNamespace)
        ):
            self._owners.append((value, set()))
            self._waiting.append((label, type(value)))
            if hasattr(value, "__dict__"):
                read = functools.partial(vars, value)
                put = functools.partial(_set, value, "__dict__")
                self._guards.append(_Guard("__dict__", read, read(), put))
            if isinstance(value, UserDict | UserList):
                self._entry(vars(value), "data")
