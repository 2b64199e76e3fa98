"""The elements that an array and its views share: on the device, on the host, or on both."""

from __future__ import annotations

import threading
import weakref
from typing import Any

import numpy as np

import glarray as xp
from glarray._api.conventions.scalars import wrap_mutable
from glarray._graph.layout import layout_of
from glarray._graph.node import Host
from glarray._offload import report
from glarray._recording.lenses import byte_places, whole
from glarray._recording.tensor import Tensor

# Held while elements move, and from the check of where they are until a write to them ends.
lock = threading.RLock()


def address(x: Host) -> int:
    """Where the first element lies."""
    return x.__array_interface__["data"][0]  # type: ignore[no-any-return]


def rebased(view: Host, base: Host) -> Host:
    """The same view with another base, which is flat and holds its bytes."""
    offset = (address(view) - address(base)) * bool(view.size)
    result: Host = np.ndarray(view.shape, view.dtype, base, offset, view.strides)
    result.flags.writeable = view.flags.writeable
    return result


def cell_of(x: xp.Array) -> object | None:
    """What a device array has in common with its views. ``x[mask]`` has none yet."""
    return byte_places(x._value)[0] if type(x._value) is Tensor else None


def most_elements(x: xp.Array) -> int:
    """Its size, or for ``x[mask]`` that of ``x``, which takes no read-back."""
    return x._value.layout.size


def upload(host: Host) -> xp.Array:
    """A copy on the device."""
    report.moved(uploaded=host.nbytes)
    return xp.asarray(host)


def download(x: xp.Array) -> Host:
    """A copy on the host."""
    report.moved(downloaded=x.nbytes)
    return x.to_numpy()


class Memory:
    """A flat run of elements. Each side is made when first needed, and then stays where it is.

    Code that glarray cannot watch gets views of an ``export``. While that lives, the host's side
    may change at any time, so the device's does not count.
    """

    device: xp.Array | None = None  # any view of it
    host: Host | None = None
    on_device = on_host = False
    export: weakref.ref[Host] | None = None
    pinned: Host | None = None  # the export, for good, once its address is known
    version = 0  # counts the times that the host's side may have been written to

    @property
    def is_lent(self) -> bool:
        """Whether other code still holds a view of the host's side."""
        return self.export is not None and self.export() is not None

    @property
    def nbytes(self) -> int:
        """What a move carries."""
        return (self._whole() if self.host is None else self.host).nbytes

    def _whole(self) -> xp.Array:
        if self.device is None:
            raise AssertionError("the elements have never been on the device")
        return wrap_mutable(whole(byte_places(self.device._tensor)[0]))

    def fetch(self) -> Host:
        """The host's side, up to date."""
        with lock:
            if self.host is None:
                self.host = download(self._whole())
            elif not self.on_host:
                self.host[...] = download(self._whole())
            self.on_host = True
            return self.host

    def send(self) -> None:
        """Bring the device's side up to date. It must not be lent."""
        with lock:
            if not self.on_device:
                elements = upload(self.fetch())
                if self.device is None:
                    self.device = elements
                else:
                    self._whole()[...] = elements
                self.on_device = True

    def lend(self) -> Host:
        """The export, whose views other code may keep and write to."""
        with lock:
            host = self.fetch()
            export = self.export() if self.export else None
            if export is None:
                export = np.frombuffer(host.data, host.dtype)  # its views name it as their base
                self.export = weakref.ref(export)
            self.note_host_write()
            return export

    def note_host_write(self) -> None:
        """The device's side is out of date from now on."""
        self.on_device = False
        self.version += 1

    def host_view(self, x: xp.Array) -> Host:
        """The view of the host's side that matches one of the device's."""
        _, offset, strides = byte_places(x._tensor)
        view: Host = np.ndarray(
            x.shape, x.dtype.dtype, self.fetch(), offset * bool(x.size), strides
        )
        view.flags.writeable = x.flags.writeable
        return view

    def device_view(self, view: Host) -> xp.Array:
        """The view of the device's side that matches one of the host's. See ``can_mirror``."""
        flat, size = self._whole().view(view.dtype)._tensor, view.itemsize
        offset = (address(view) - address(self._host_side())) // size * bool(view.size)
        steps = [step // size * (n > 1) for n, step in zip(view.shape, view.strides, strict=True)]
        layout = layout_of(view.shape, tuple(steps), flat.dtype, flat.device, view.flags.writeable)
        return wrap_mutable(Tensor(flat.cell, layout, offset))

    def can_mirror(self, view: Host) -> bool:
        """Whether a view of the host's side lies on whole elements, and writes none twice."""
        host = self._host_side()
        distances = (address(view) - address(host), host.nbytes, *view.strides)
        repeats = any(n > 1 and not step for n, step in zip(view.shape, view.strides, strict=True))
        is_aligned = not any(distance % view.itemsize for distance in distances)
        is_exact = view.dtype != np.bool or host.dtype == np.bool
        return is_aligned and is_exact and not (repeats and view.flags.writeable)

    def _host_side(self) -> Host:
        if self.host is None:
            raise AssertionError("the elements have never been on the host")
        return self.host


def on_device(x: xp.Array | None) -> Memory:
    """The memory of an array that the device has computed."""
    memory = Memory()
    memory.device, memory.on_device = x, True
    return memory


def on_host(owner: np.ndarray[Any, Any]) -> Memory:
    """The memory of a NumPy array that nothing else refers to."""
    memory = Memory()
    memory.host, memory.on_host = owner.ravel("K"), True
    return memory
