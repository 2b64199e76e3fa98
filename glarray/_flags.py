"""Settings, each read from ``GLARRAY_<NAME>`` on first use and assignable from Python.

A value that has been read sits in the instance's ``__dict__``, so reading it again is a plain
attribute look-up. The flags that shape a device are fixed once one is open.
"""

from __future__ import annotations

import contextlib
import dataclasses
import operator
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from glarray._dtypes import DType

Pipeline = Literal["compute", "fragment"]

_TRUTH = {"1": True, "true": True, "on": True, "0": False, "false": False, "off": False}


@dataclasses.dataclass(frozen=True)
class DeviceFlags:
    """What the user asked of a device. None leaves the choice to detection."""

    API: str | None = None
    CONTEXT: str | None = None
    DEFAULT_FLOAT: str | None = None
    DEVICE: int | str | None = None
    DISABLE_EXTENSIONS: frozenset[str] = frozenset()
    DOWNLOAD_FLOAT: bool | None = None
    EMULATE_FLOAT64: bool = False
    FORCE_F16: bool = False
    MAX_BINDING_BYTES: int | None = None
    MAX_SHARED_BYTES: int | None = None
    MAX_TEXTURE_SIZE: int | None = None
    MAX_TEXTURES_IN_SHADER: int | None = None
    MAX_UNIFORM_ELEMENTS: int = 4
    MAX_WORK_GROUPS: int | None = None
    PACK: bool = True
    PIPELINE: Pipeline | None = None
    RENDER_FLOAT: bool | None = None
    TEXEL_READS: bool | None = None


class _Flag(NamedTuple):
    parse: Callable[[Any], Any]
    valid: str
    default: object = None
    detected: bool = False  # whether, left unset, it reads as what the default device chose


def _switch(default: bool | None) -> _Flag:
    return _Flag(
        lambda value: _TRUTH[str(value).lower()],
        "1, true, on, 0, false or off",
        default,
        detected=default is None,
    )


def _choice(*names: str, detected: bool = True) -> _Flag:
    return _Flag(
        lambda value: names[names.index(str(value) if isinstance(value, DType) else value)],
        " or ".join(map(repr, names)),
        detected=detected,
    )


def _integer(least: int, default: int | None = None, *, detected: bool = False) -> _Flag:
    def parse(value: Any) -> int:
        number = int(value) if isinstance(value, str) else operator.index(value)
        if number < least:
            raise ValueError(number)
        return number

    return _Flag(parse, f"an integer of at least {least}", default, detected)


def _device(value: Any) -> int | str:
    if isinstance(value, str) and value and not value.lstrip("-").isdecimal():
        return value
    index: int = _integer(0).parse(value)
    return index


def _directory(value: Any) -> str:
    path = os.fsdecode(value)
    if not path or "\0" in path:
        raise ValueError(path)
    return path if path == "off" else str(Path(path).expanduser().absolute())


def _extensions(value: Any) -> frozenset[str]:
    parts = value.split(",") if isinstance(value, str) else value
    names = frozenset(map(str.strip, parts)) - {""}
    if not all(name == "all" or name.startswith("GL_") for name in names):
        raise ValueError(value)
    return names


_FLAGS = {
    "API": _choice("gl", "gles"),
    "CACHE_DIR": _Flag(_directory, "a directory's path, or 'off'"),
    "CANARY": _switch(default=True),
    "CHECK_NUMERICS": _switch(default=False),
    "CONTEXT": _choice("egl", "cgl", "wgl", "glfw"),
    "CPU_FORWARD": _switch(default=False),
    "DEBUG": _integer(0, default=0),
    "DEFAULT_FLOAT": _choice("float32", "float64", detected=False),
    "DEVICE": _Flag(_device, "a device's index or a part of its name"),
    "DEVICE_RANDOM": _switch(default=False),
    "DISABLE_EXTENSIONS": _Flag(
        _extensions, "'all' or comma-separated names that start with GL_", frozenset()
    ),
    "DOWNLOAD_FLOAT": _switch(default=None),
    "EMULATE_FLOAT64": _switch(default=False),
    "FORCE_F16": _switch(default=False),
    "FUSE": _switch(default=True),
    "MAX_BINDING_BYTES": _integer(1024, detected=True),
    "MAX_SHARED_BYTES": _integer(0, detected=True),
    "MAX_TEXTURE_SIZE": _integer(4, detected=True),
    "MAX_TEXTURES_IN_SHADER": _integer(2, detected=True),
    "MAX_UNIFORM_ELEMENTS": _integer(0, default=4),
    "MAX_WORK_GROUPS": _integer(1, detected=True),
    "MEMORY_LIMIT": _integer(0),
    "OFFLOAD_FLOAT32": _switch(default=False),
    "OFFLOAD_SIZE": _integer(1),
    "PACK": _switch(default=True),
    "PIPELINE": _choice("compute", "fragment"),
    "RENDER_FLOAT": _switch(default=None),
    "TEXEL_READS": _switch(default=None),
    "TUNED": _switch(default=True),
}
_DEVICE_FLAGS = tuple(field.name for field in dataclasses.fields(DeviceFlags))


def _parse(name: str, value: object, label: str) -> object:
    flag = _FLAGS[name]
    if value is None:
        return flag.default
    try:
        return flag.parse(value)
    except (KeyError, RuntimeError, TypeError, ValueError):
        raise ValueError(f"{label} must be {flag.valid}, got {value!r}") from None


def _require_known(name: str) -> None:
    if name not in _FLAGS:
        raise AttributeError(f"there is no flag {name!r}; the flags are {', '.join(_FLAGS)}")


@dataclasses.dataclass(eq=False)
class _Request:
    """The value asked of a flag, for good or by one ``override``."""

    value: Any


class Flags:
    """glarray's settings. Assigning None gives a flag its default; docs/devices.md lists them."""

    API: Literal["gl", "gles"]
    CACHE_DIR: str | os.PathLike[str] | None
    CANARY: bool
    CHECK_NUMERICS: bool
    CONTEXT: Literal["egl", "cgl", "wgl", "glfw"]
    CPU_FORWARD: bool
    DEBUG: int
    DEFAULT_FLOAT: Literal["float32", "float64"] | None
    DEVICE: int | str | None
    DEVICE_RANDOM: bool
    DISABLE_EXTENSIONS: frozenset[str]
    DOWNLOAD_FLOAT: bool
    EMULATE_FLOAT64: bool
    FORCE_F16: bool
    FUSE: bool
    MAX_BINDING_BYTES: int
    MAX_SHARED_BYTES: int
    MAX_TEXTURE_SIZE: int
    MAX_TEXTURES_IN_SHADER: int
    MAX_UNIFORM_ELEMENTS: int
    MAX_WORK_GROUPS: int
    MEMORY_LIMIT: int | None
    OFFLOAD_FLOAT32: bool
    OFFLOAD_SIZE: int | None
    PACK: bool
    PIPELINE: Pipeline
    RENDER_FLOAT: bool
    TEXEL_READS: bool
    TUNED: bool

    # For each flag, its lasting request and then those of the open overrides. The last one counts.
    _requests: dict[str, list[_Request]]
    _detected: dict[str, object]  # empty until a device is open
    _open_device: Callable[[], object]

    def __init__(self) -> None:
        vars(self).update(_requests={}, _detected={})

    if not TYPE_CHECKING:  # type checkers are to reject a misspelt name

        def __getattr__(self, name: str) -> object:
            _require_known(name)
            value = asked = self._request(name)
            if value is None and _FLAGS[name].detected:
                if not self._detected:
                    self._open_device()
                value = self._detected[name]
            vars(self)[name] = value
            if self._request(name) is not asked:  # another thread has set it meanwhile
                vars(self).pop(name, None)
            return value

        def __setattr__(self, name: str, value: object) -> None:
            self._assign(name, value)

    def __dir__(self) -> list[str]:
        return [*_FLAGS, "override"]

    def __repr__(self) -> str:
        values = {name: self._request(name) for name in _FLAGS}
        shown = (f"{name}={value!r}" for name, value in values.items() if value is not None)
        return f"Flags({', '.join(shown)})"

    @contextlib.contextmanager
    def override(self, **values: object) -> Iterator[None]:
        """Set flags for the length of a ``with`` block, in every thread.

        Blocks may overlap, and the latest to begin wins. A flag that shapes a device keeps its
        value if the device opened inside the block.
        """
        own: dict[str, _Request] = {}
        try:
            for name, value in values.items():
                own[name] = _Request(self._accepted(name, value))
                self._requests_of(name).append(own[name])
                vars(self).pop(name, None)
            yield
        finally:
            for name, request in own.items():
                self._withdraw(name, request)

    def _withdraw(self, name: str, request: _Request) -> None:
        requests = self._requests_of(name)
        if self._is_fixed(name):
            for earlier in requests:
                earlier.value = requests[-1].value
        if request in requests:
            requests.remove(request)
        vars(self).pop(name, None)

    def _requests_of(self, name: str) -> list[_Request]:
        if name not in self._requests:
            variable = f"GLARRAY_{name}"
            value = _parse(name, os.environ.get(variable) or None, variable)
            self._requests.setdefault(name, [_Request(value)])
        return self._requests[name]

    def _request(self, name: str) -> Any:
        return self._requests_of(name)[-1].value

    def _is_fixed(self, name: str) -> bool:
        return bool(self._detected) and name in _DEVICE_FLAGS

    def _accepted(self, name: str, value: object) -> object:
        """The request that follows from setting a flag to ``value``, which may be refused."""
        _require_known(name)
        parsed = _parse(name, value, f"flags.{name}")
        if not self._is_fixed(name):
            return parsed
        if parsed not in (self._request(name), getattr(self, name)):
            raise RuntimeError(
                f"flags.{name} cannot change to {value!r}: the device is already open. Set it "
                f"before the first array is made or after shutdown(), or set GLARRAY_{name}"
            )
        return self._request(name)

    def _assign(self, name: str, value: object) -> None:
        accepted = self._accepted(name, value)
        self._requests.setdefault(name, [_Request(accepted)])[-1].value = accepted
        vars(self).pop(name, None)


flags = Flags()


def device_flags() -> DeviceFlags:
    """The requests for a device that is about to open. Detects nothing."""
    return DeviceFlags(**{name: flags._request(name) for name in _DEVICE_FLAGS})


def detect_with(open_device: Callable[[], object]) -> None:
    """Name the function that opens a device, and so leads to a call of ``fix_device_flags``."""
    vars(flags)["_open_device"] = open_device


def fix_device_flags(detected: Mapping[str, object]) -> None:
    """Record what the default device chose, and refuse later changes to the flags it read."""
    flags._detected.update(detected)


def release_device_flags() -> None:
    """Forget what was detected, now that no device is open."""
    flags._detected.clear()
    for name in _DEVICE_FLAGS:
        vars(flags).pop(name, None)
