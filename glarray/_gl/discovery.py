"""Finding the devices, and choosing one.

Devices are numbered in the order in which they open, hardware first. They are looked at one by
one and only as far as needed, because a context costs memory on a GPU that others may be using.
"""

from __future__ import annotations

import itertools
import sys
from collections.abc import Iterator

from glarray._errors import DriverError
from glarray._flags import DeviceFlags
from glarray._gl.capabilities import is_software
from glarray._gl.contexts import cgl, egl, hidden_window, wgl
from glarray._gl.contexts.binding import Context, Opener

_KINDS = {"egl": egl, "cgl": cgl, "wgl": wgl, "glfw": hidden_window}
_NATIVE = {"darwin": "cgl", "win32": "wgl"}
_ADVICE = {
    "darwin": "macOS has OpenGL built in, but a sandbox or a remote login may hide it.",
    "win32": "Install your GPU maker's driver. A remote desktop may hide it.",
}.get(
    sys.platform,
    "Install libEGL and your GPU's driver, or Mesa, which also runs without a GPU:\n"
    "  Debian, Ubuntu: sudo apt-get install libegl1 libegl-mesa0 libgl1-mesa-dri\n"
    "  Fedora:         sudo dnf install mesa-libEGL mesa-dri-drivers\n"
    "A container on an NVIDIA GPU also needs NVIDIA_DRIVER_CAPABILITIES=graphics,compute,utility.",
)


def _kinds_to_try(asked: str | None) -> tuple[str, ...]:
    # GLFW adds nothing to the one interface that these systems have, and starting it changes the
    # process: its DPI awareness on Windows, and into a main-thread UI application on macOS.
    if asked in (None, "glfw") and sys.platform in _NATIVE:
        return (_NATIVE[sys.platform],)
    return (asked,) if asked else ("egl", "glfw")


class Discovery:
    """The devices of the first kind of context that has any."""

    def __init__(self, asked: DeviceFlags) -> None:
        self.asked = asked
        self._names: list[str] = []
        self._openers: list[Opener] = []
        self._spare: dict[int, Context] = {}
        self._untried: list[Opener] = []
        self._failures: list[str] = []
        for kind in _kinds_to_try(asked.CONTEXT):
            self._kind = kind
            try:
                self._untried = _KINDS[kind].openers(asked.API)
            except DriverError as error:
                self._failures.append(f"  {kind}: {error}")
            if self._find_another():
                return
        tried = "\n".join(self._failures)
        raise DriverError(f"glarray found no usable OpenGL driver. It tried:\n{tried}\n{_ADVICE}")

    def _find_another(self) -> bool:
        while self._untried:
            opener = self._untried.pop(0)
            try:
                context = opener()
            except DriverError as error:
                self._failures.append(f"  {self._kind}: {error}")
                continue
            self._spare[len(self._names)] = context
            self._names.append(context.renderer)
            self._openers.append(opener)
            return True
        return False

    def devices(self) -> Iterator[tuple[int, str]]:
        """The index and name of each device."""
        for index in itertools.count():
            if index == len(self._names) and not self._find_another():
                return
            yield index, self._names[index]

    def choose(self) -> int:
        """The index of the device that DEVICE names, or else of the first that is hardware."""
        wanted = self.asked.DEVICE
        for index, name in self.devices():
            if wanted is None and not is_software(name):
                return index
            if wanted == index or (isinstance(wanted, str) and wanted.lower() in name.lower()):
                return index
            if wanted is not None:
                self.close_spares()  # the chosen context is to be the one that is flushed by hand
        if wanted is None:
            return 0
        listed = ", ".join(f"{index}: {name}" for index, name in self.devices())
        raise DriverError(f"DEVICE={wanted!r} matches no device. The devices are {listed}")

    def open(self, index: int) -> Context:
        """A context on a device, which is the caller's to keep."""
        return self._spare.pop(index, None) or self._openers[index]()

    def close_spares(self) -> None:
        """Destroy the contexts that were opened only to learn a device's name."""
        while self._spare:
            self._spare.popitem()[1].close()
