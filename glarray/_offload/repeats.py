"""Calls on the device that need no weighing: views, and those like one that was weighed before."""

from __future__ import annotations

from typing import Any

import glarray as xp
from glarray._offload.kinds import DeviceArray, of_device
from glarray._offload.on_device import scalar_of
from glarray._offload.policy import note_device_work
from glarray._offload.table import Entry

_MOST_KEYS = 256
_SHAPING = frozenset({bool, int, type(None)})  # none of them names a dtype or an order
_BY_VALUE = _SHAPING | {str, type}


def key_of(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, ...] | None:
    """What decides a call's place and its result's type, if its arrays are on the device alone."""
    parts: list[Any] = [*keywords]
    for value in (*arguments, *keywords.values()) if keywords else arguments:
        kind = type(value)
        if kind is DeviceArray:
            if value._device is None or not value._memory.on_device:
                return None
            parts.append((type(value._device._value), value._device._value.layout))
        elif kind in _BY_VALUE or (kind is tuple and _BY_VALUE.issuperset(map(type, value))):
            parts.append((kind, value))
        elif kind is float:
            parts.append(kind)
        else:
            return None
    return tuple(parts)


def remember(entry: Entry, key: tuple[Any, ...], work: int) -> None:
    """Note a call whose result was one new array or scalar, as glarray gave it."""
    if len(entry.repeats) >= _MOST_KEYS:
        entry.repeats.clear()
    entry.repeats[key] = work


def _on_device(value: Any) -> Any:
    return value._device if type(value) is DeviceArray else value


def call_again(
    entry: Entry, work: int, arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    """The result of a call that was remembered."""
    named = {name: _on_device(value) for name, value in keywords.items()}
    found = entry.device(*map(_on_device, arguments), **named)  # type: ignore[misc]
    note_device_work(work)
    return of_device(found) if found._value.layout.shape else scalar_of(found)


def view(entry: Entry, x: DeviceArray, options: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """The result of a call that gives a view of ``x``, or else ``NotImplemented``."""
    if x._device is None or not x._memory.on_device:
        return NotImplemented
    for value in (*options, *keywords.values()) if keywords else options:
        kind = type(value)
        if kind not in _SHAPING and not (kind is tuple and _SHAPING.issuperset(map(type, value))):
            return NotImplemented
    found = entry.device(x._device, *options, **keywords)  # type: ignore[misc]
    if found is x._device:
        return x
    is_view = type(found) is xp.Array and found._tensor.cell is x._device._tensor.cell
    return x._viewed_by(of_device(found)) if is_view and not xp.isscalar(found) else NotImplemented
