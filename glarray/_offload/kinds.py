"""The two kinds of array, without the methods that ``methods`` binds to them."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

import glarray as xp
from glarray._graph.node import Host
from glarray._offload import memory
from glarray._offload.memory import Memory

# They would hand what passes for an ndarray to compiled code. Any other array they convert.
_NOT_TO_BE_MISLED = {"pandas.core.construction": None, "pandas.core.algorithms": "isin"}
UNSHARED = memory.on_device(None)  # stands for the memory of a new result, until that needs its own


class HostArray(np.ndarray[Any, Any]):
    """A NumPy array whose operators go to the device if their result is large."""

    __slots__ = ("_former",)
    __array_priority__ = -1.0  # any other subclass chooses the type of a result
    _baseclass = np.ndarray  # what a masked array holds its data in


class DeviceArray:
    """A large array, or a view of one. Its elements are wherever they were last needed."""

    __array_priority__ = 0.0
    _baseclass = np.ndarray
    __hash__ = None  # type: ignore[assignment]

    # It has at least one of its two views, and makes the other when first needed.
    _device: xp.Array | None = None
    _host: Host | None = None
    _memory = UNSHARED
    _base: DeviceArray | None = None

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """What ``isinstance`` sees. Compiled code is not misled, and so asks for the elements."""
        caller = sys._getframe(1)
        function = _NOT_TO_BE_MISLED.get(caller.f_globals.get("__name__", ""), "")
        return DeviceArray if function in (None, caller.f_code.co_name) else np.ndarray

    def _own_memory(self) -> Memory:
        if self._memory is UNSHARED:
            with memory.lock:
                if self._memory is UNSHARED:
                    self._memory = memory.on_device(self._device)
        return self._memory

    def _either(self) -> Any:
        """A view that knows the shape, and may be out of date."""
        return self._device if self._host is None else self._host

    def _most_elements(self) -> int:
        return (
            memory.most_elements(self._device) if self._device is not None else self._either().size
        )

    def _may_be_masked(self) -> bool:
        """Whether it is an ``x[mask]`` whose shape would take a read-back."""
        return self._device is not None and memory.cell_of(self._device) is None

    def _on_host(self) -> Host:
        """Its own view on the host, to be read. Other code gets ``_lent``."""
        with memory.lock:
            own = self._own_memory()
            own.fetch()
            if self._host is None:
                self._host = own.host_view(self._either())
            return self._host

    def _on_device(self) -> xp.Array:
        """Its view on the device. Its memory must not be lent."""
        if self._device is not None and self._memory.on_device:
            return self._device
        with memory.lock:
            self._memory.send()
            if self._device is None:
                self._device = self._memory.device_view(self._either())
            return self._device

    def _lent(self) -> Host:
        """A NumPy array that shares its elements for as long as it or a view of it lives."""
        with memory.lock:
            return memory.rebased(self._on_host(), self._memory.lend())

    def _snapshot(self) -> Host:
        """Its elements, to be read at once. The rest of its memory stays where it is."""
        return self._on_host() if self._memory.on_host else memory.download(self._on_device())

    def _viewed_by(self, view: DeviceArray) -> DeviceArray:
        view._memory = self._own_memory()
        view._base = self if self._base is None else self._base
        return view


def of_device(x: xp.Array) -> DeviceArray:
    """The array for a new result."""
    result = DeviceArray()
    result._device = x
    return result


def of_host(view: Host, own: Memory = UNSHARED) -> DeviceArray:
    """The array for a view of a memory's host side."""
    result = DeviceArray()
    result._host, result._memory = view, own
    return result
