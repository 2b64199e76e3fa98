"""Binds operators and indexing to both kinds of array.

These are the hottest paths. Each first tries the cases that need no weighing, written out, and
leaves the rest to ``dispatch``.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from sys import _getframe
from types import EllipsisType, NoneType
from typing import Any

import numpy as np

from glarray._errors import is_interrupt
from glarray._flags import flags
from glarray._offload import dispatch, memory, table
from glarray._offload.dispatch import (
    NUMBERS,
    REFUSALS,
    attempt,
    ready_beside,
    ready_on_device,
    small_on_host,
)
from glarray._offload.kinds import UNSHARED, DeviceArray, HostArray
from glarray._offload.on_device import quick_result, scalar_of
from glarray._offload.on_host import as_small
from glarray._offload.policy import (
    has_opted_in,
    is_worth_moving,
    note_device_work,
    state,
    threshold,
)

Operator = Callable[[Any, Any], Any]

_ARITHMETIC = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "truediv": np.divide,
    "floordiv": np.floor_divide,
    "mod": np.remainder,
    "pow": np.power,
    "matmul": np.matmul,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "lshift": np.left_shift,
    "rshift": np.right_shift,
}
_COMPARISONS = {
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "eq": np.equal,
    "ne": np.not_equal,
}
_UNARY = {"neg": np.negative, "pos": np.positive, "abs": np.absolute, "invert": np.invert}
_BASIC = frozenset({int, slice, EllipsisType, NoneType, np.int64, np.int32})
_ndarray = np.ndarray


def _of_host_arrays(stem: str, ufunc: np.ufunc, *, is_reflected: bool) -> Operator:
    entry = table.of_operator(stem, ufunc)
    own = getattr(_ndarray, f"__r{stem}__" if is_reflected else f"__{stem}__")
    on_device: Any = entry.device
    is_ufunc = stem not in ("pow", "divmod")  # which do more than call theirs
    is_equality = stem in ("eq", "ne")  # which also compare numbers with texts

    def weighed(self: Any, other: Any) -> Any:
        operands, is_users = (other, self) if is_reflected else (self, other), has_opted_in()
        if type(other) is DeviceArray or (
            is_users and dispatch.work_of(entry, operands) >= threshold()
        ):
            return dispatch.call(entry, operands, {}, is_users=is_users)
        return as_small(entry.host(*operands))

    def beside_device_array(self: Any, other: DeviceArray) -> Any:
        if stem != "divmod" and (_getframe(2).f_globals is state.user_globals or has_opted_in()):
            if self.size < threshold() and (view := small_on_host(other)) is not None:
                return method(self, view)
            x = ready_on_device(other) if state.streak < state.quick_until else None
            if x is not None and (copy := ready_beside(self, x)) is not None:
                found = attempt(on_device, *((x, copy) if is_reflected else (copy, x)))
                if found is not NotImplemented:
                    return quick_result(found, x)
        return weighed(self, other)

    def method(self: Any, other: Any) -> Any:
        kind, size = type(other), self.size
        if kind is HostArray or kind is _ndarray:
            if other.shape != self.shape:
                size = size * other.size
        elif kind not in NUMBERS:
            if kind is DeviceArray:
                return beside_device_array(self, other)
            # Python lets a subclass on the right go first, but only against its own base.
            return as_small(own(self, other) if is_reflected else entry.host(self, other))
        if size >= (flags.OFFLOAD_SIZE or state.size):
            return weighed(self, other)
        # NumPy takes three times as long over a subclass, unless it is told not to keep it.
        if not is_ufunc or (is_equality and kind is _ndarray):
            result = own(self.view(_ndarray), other.view(_ndarray) if kind is HostArray else other)
        elif is_reflected:
            result = ufunc(other, self, subok=False)
        else:
            result = ufunc(self, other, subok=False)
        return result.view(HostArray) if type(result) is _ndarray else result

    return method


def _of_device_arrays(stem: str, ufunc: np.ufunc, *, is_reflected: bool) -> Operator:
    entry, on_host = (
        table.of_operator(stem, ufunc),
        _of_host_arrays(stem, ufunc, is_reflected=is_reflected),
    )
    on_device: Any = entry.device

    def method(self: DeviceArray, other: Any) -> Any:
        is_users = _getframe(1).f_globals is state.user_globals or has_opted_in()
        if is_users and stem != "divmod":
            own = self._memory
            first = small_on_host(self) if own.on_host else None
            if first is not None and (second := small_on_host(other)) is not None:
                return on_host(first, second)
            if own.on_device and state.streak < state.quick_until:
                first = self._device
                if first is not None and (second := ready_beside(other, first)) is not None:
                    try:
                        found = (
                            on_device(second, first) if is_reflected else on_device(first, second)
                        )
                    except REFUSALS as error:
                        if is_interrupt(error):
                            raise
                    else:
                        return quick_result(found, first)
        operands = (other, self) if is_reflected else (self, other)
        return dispatch.call(entry, operands, {}, is_users=is_users)

    return method


def _in_place(stem: str, ufunc: np.ufunc) -> Operator:
    entry = table.of_operator(stem, ufunc, in_place=True)
    on_device: Any = entry.device

    def method(self: DeviceArray, other: Any) -> Any:
        is_users = _getframe(1).f_globals is state.user_globals or has_opted_in()
        with memory.lock:
            own, target = self._memory, self._device
            if is_users and own.on_device and state.streak < state.quick_until:
                value = None if target is None else ready_beside(other, target)
                if value is not None and attempt(on_device, target, value) is target:
                    own.on_host = False
                    note_device_work(self._most_elements())
                    return self
            view = None if own.on_device else small_on_host(self)
            if view is not None and (value := small_on_host(other)) is not None:
                own.note_host_write()
                entry.host(view, value)
                return self
        return dispatch.call(entry, (self, other), {}, is_users=is_users)

    return method


def _in_place_on_host(stem: str, ufunc: np.ufunc) -> Operator:
    own = getattr(_ndarray, f"__i{stem}__")

    def method(self: HostArray, other: Any) -> Any:
        if type(other) is DeviceArray:
            other = other._snapshot()
        elif type(other) is not HostArray and type(other) not in NUMBERS:
            return own(self, other)
        ufunc(self, other, self.view(_ndarray), subok=False)
        return self

    return method


def _unary(stem: str, ufunc: np.ufunc) -> Callable[[DeviceArray], Any]:
    entry = table.of_operator(stem, ufunc)
    on_device: Any = entry.device

    def method(self: DeviceArray) -> Any:
        is_users = has_opted_in()
        if is_users and (view := small_on_host(self)) is not None:
            return ufunc(view.view(HostArray))
        if is_users and state.streak < state.quick_until:
            x = ready_on_device(self)
            if x is not None and (found := attempt(on_device, x)) is not NotImplemented:
                return quick_result(found, x)
        return dispatch.call(entry, (self,), {}, is_users=is_users)

    return method


def _get_item(self: DeviceArray, key: Any) -> Any:
    is_users = _getframe(1).f_globals is state.user_globals or has_opted_in()
    kind, own = type(key), self._memory
    if is_users and (kind in _BASIC or (kind is tuple and _BASIC.issuperset(map(type, key)))):
        view = DeviceArray()
        if own.on_host:
            found = (self._on_host() if self._host is None else self._host)[key]
            if type(found) is not _ndarray:
                return found
            view._host = found
            if not own.on_device or self._device is None:
                view._memory, view._base = own, self if self._base is None else self._base
                return view
        elif self._device is None:
            self._on_device()
        try:
            part = self._device[key]  # type: ignore[index]
        except REFUSALS as error:
            if is_interrupt(error):
                raise
        else:
            if part._value.layout.shape or not part._scalar_if_0d:
                view._device = part
                view._memory = self._own_memory() if own is UNSHARED else own
                view._base = self if self._base is None else self._base
                return view
            if not (is_worth_moving(0) and is_worth_moving(self._own_memory().nbytes)):
                return scalar_of(part)
    elif is_users and kind is DeviceArray and state.streak < state.quick_until:
        x, index = ready_on_device(self), ready_on_device(key)
        is_ready = x is not None and index is not None and key.ndim
        if is_ready and (found := attempt(operator.getitem, x, index)) is not NotImplemented:
            return quick_result(found, found)
    return dispatch.call(table.GET_ITEM, (self, key), {}, is_users=is_users)


def _set_item_of_device_array(self: DeviceArray, key: Any, value: Any) -> None:
    is_users = _getframe(1).f_globals is state.user_globals or has_opted_in()
    kind = type(key)
    is_basic = kind in _BASIC or (kind is tuple and _BASIC.issuperset(map(type, key)))
    with memory.lock:
        own = self._memory
        if is_users and own.on_device and state.streak < state.quick_until:
            target, source = self._device, ready_on_device(value)
            index = key if is_basic else ready_on_device(key)
            is_ready = target is not None and source is not None and (is_basic or index is not None)
            if is_ready and attempt(operator.setitem, target, index, source) is None:
                own.on_host = False
                note_device_work(value._most_elements() if type(value) is DeviceArray else 1)
                return
        elif is_basic and not own.on_device and (source := small_on_host(value)) is not None:
            own.note_host_write()
            (self._on_host() if self._host is None else self._host)[key] = source
            return
    dispatch.call(table.SET_ITEM, (self, key, value), {}, is_users=is_users)


def _bind(kind: type, stem: str, method: Callable[..., Any]) -> None:
    method.__name__ = method.__qualname__ = f"__{stem}__"
    setattr(kind, method.__name__, method)


for _kind, _make in ((HostArray, _of_host_arrays), (DeviceArray, _of_device_arrays)):
    for _stem, _ufunc in (_ARITHMETIC | {"divmod": np.divmod}).items():
        _bind(_kind, _stem, _make(_stem, _ufunc, is_reflected=False))
        _bind(_kind, f"r{_stem}", _make(_stem, _ufunc, is_reflected=True))
    for _stem, _ufunc in _COMPARISONS.items():
        _bind(_kind, _stem, _make(_stem, _ufunc, is_reflected=False))
for _stem, _ufunc in _ARITHMETIC.items():
    _bind(DeviceArray, f"i{_stem}", _in_place(_stem, _ufunc))
    if _stem not in ("pow", "matmul"):
        _bind(HostArray, f"i{_stem}", _in_place_on_host(_stem, _ufunc))
for _stem, _ufunc in _UNARY.items():
    _bind(DeviceArray, _stem, _unary(_stem, _ufunc))
_bind(DeviceArray, "getitem", _get_item)
_bind(DeviceArray, "setitem", _set_item_of_device_array)
