"""Finding the devices, and choosing one.

Devices are numbered in the order in which they open, hardware first. They are looked at one by
one and only as far as needed, because a context costs memory on a GPU that others may be using.
"""

from __future__ import annotations

import itertools
import os
import sys
from collections.abc import Iterator

from glarray._errors import DriverError
from glarray._flags import DeviceFlags
from glarray._gl import advice, hybrid
from glarray._gl.contexts import cgl, egl, hidden_window, wgl
from glarray._gl.contexts.binding import Context, Opener
from glarray._gl.contexts.environment import suggested
from glarray._gl.families import is_software

_KINDS = {"egl": egl, "cgl": cgl, "wgl": wgl, "glfw": hidden_window}
_NATIVE = {"darwin": "cgl", "win32": "wgl"}


def _kinds_to_try(asked: str | None) -> tuple[str, ...]:
    # GLFW adds nothing to the one interface that these systems have, and starting it changes the
    # process: its DPI awareness on Windows, and into a main-thread UI application on macOS.
    if asked in (None, "glfw") and sys.platform in _NATIVE:
        return (_NATIVE[sys.platform],)
    return (asked,) if asked else ("egl", "glfw")


def _workarounds() -> dict[str, str]:
    """The variables that keep a driver from a fault."""
    # On a CPU, Zink compiles uniforms into a kernel, and then reuses it with others.
    zink = any(os.environ.get(name) == "zink" for name in egl.MESA_VARIABLES)
    return {"ZINK_INLINE_UNIFORMS": "0"} if zink else {}


class Discovery:
    """The devices of the first kind of context that has any."""

    def __init__(self, asked: DeviceFlags) -> None:
        self.asked = asked
        self._names: list[str] = []
        self._openers: list[Opener] = []
        self._spare: dict[int, Context] = {}
        self._untried: list[Opener] = []
        self._failures: list[str] = []
        self._preferences = _workarounds() | (hybrid.preferences() if asked.DEVICE is None else {})
        for kind in _kinds_to_try(asked.CONTEXT):
            self._kind = kind
            try:
                self._untried = _KINDS[kind].openers(asked.API)
            except DriverError as error:
                self._failures.append(f"  {kind}: {error}")
            if self._find_another():
                return
        tried = "\n".join(self._failures)
        steps = advice.for_no_gpu(has_software=False)
        raise DriverError(f"glarray found no usable OpenGL driver. It tried:\n{tried}\n{steps}")

    def _find_another(self) -> bool:
        while self._untried:
            opener = self._untried.pop(0)
            try:
                with suggested(self._preferences):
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
        """The index of the device that DEVICE names, or else of the best GPU."""
        wanted = self.asked.DEVICE
        index = self._best() if wanted is None else self._named(wanted)
        self.close_spares(but=index)  # the chosen context is to be the one that is flushed by hand
        return index

    def _candidates(self) -> Iterator[tuple[int, str]]:
        """Like ``devices``, but a device that was passed over is closed before the next opens."""
        for device in self.devices():
            yield device
            if self._untried:
                self.close_spares()

    def _best(self) -> int:
        """The first GPU, unless that is integrated and a later one is discrete."""
        first = None
        for index, name in self._candidates():
            if hybrid.is_discrete(name) and not is_software(name):
                return index
            if first is None and not is_software(name):
                first = index
                if not hybrid.is_integrated(name):
                    break
        return first or 0

    def _named(self, wanted: int | str) -> int:
        for index, name in self._candidates():
            if wanted == index or (isinstance(wanted, str) and wanted.lower() in name.lower()):
                return index
        listed = ", ".join(f"{index}: {name}" for index, name in self.devices())
        problem = f"DEVICE={wanted!r} matches no device. The devices are {listed}"
        if all(map(is_software, self._names)):
            problem += f"\n{advice.for_no_gpu(has_software=True)}"
        raise DriverError(problem)

    def open(self, index: int) -> Context:
        """A context on a device, which is the caller's to keep."""
        return self._spare.pop(index, None) or self._openers[index]()

    def close_spares(self, but: int | None = None) -> None:
        """Destroy the contexts that were opened only to learn a device's name."""
        for index in self._spare.keys() - {but}:
            self._spare.pop(index).close()
