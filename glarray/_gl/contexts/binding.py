"""Making a context current, and putting back whichever one the thread had before.

A thread holds one context across all window-system interfaces: binding EGL over GLX fails, and
binding GLX over EGL ends the process. So a context of another interface is released first.

NVIDIA's implicit flush on release waits for all queued work, so one context at a time may do
without it. Commands that such a context leaves pending corrupt other contexts there. So it is
flushed by hand when released, and finished before it gives way to another or is destroyed.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import re
import sys
from collections.abc import Callable, Iterator
from ctypes import c_int, c_void_p
from typing import Any, NamedTuple

from glarray._errors import DriverError, ignoring
from glarray._gl import constants as c
from glarray._gl.functions import Functions, bind_function

# Newest first, because NVIDIA gives exactly the version asked for. The last of each is too old to
# use, and is only opened so that the refusal can name the version that the driver has.
VERSIONS = {
    "gl": ((4, 6), (4, 5), (4, 4), (4, 3), (4, 2), (4, 1), (4, 0), (3, 3), (1, 0)),
    "gles": ((3, 2), (3, 1), (3, 0), (2, 0)),
}
OLDEST = {"gl": (3, 3), "gles": (3, 0)}

_EGL_DRAW, _EGL_READ = 0x3059, 0x305A


@functools.cache
def load_library(name: str) -> ctypes.CDLL | None:
    """A system library by its short name, such as "EGL", or None if it is not installed."""
    from OpenGL.platform import ctypesloader  # noqa: PLC0415 - importing glarray loads no GL

    with ignoring(OSError):
        library: ctypes.CDLL | None = ctypesloader.loadLibrary(ctypes.cdll, name)
        return library
    return None


def export(library: ctypes.CDLL, name: str, result: Any = c_int) -> Any:
    """A library's function. Pointer arguments must be given as ctypes objects or None."""
    return bind_function(name, ctypes.cast(library[name], c_void_p).value or 0, result)


def parse_version(text: str) -> tuple[int, int]:
    """The first "major.minor" in a version string."""
    found = re.search(r"(\d+)\.(\d+)", text)
    return (int(found[1]), int(found[2])) if found else (0, 0)


class Interface(NamedTuple):
    """A window-system interface's notion of the current context."""

    current: Callable[[], int | None]
    make_current: Callable[..., int]  # true on success
    # The arguments of make_current that bind what is current now, and those that release it.
    arguments: Callable[[], tuple[tuple[object, ...], tuple[object, ...]]]


class ContextBinding(NamedTuple):
    """All that it takes to make one context current again."""

    interface: Interface
    handle: int
    bind: tuple[object, ...]
    release: tuple[object, ...]


def _getter(library: ctypes.CDLL, name: str) -> Callable[..., c_void_p]:
    function = export(library, name, c_void_p)
    return lambda *arguments: c_void_p(function(*arguments))


def _egl(library: ctypes.CDLL) -> Interface:
    display, surface, context = (
        _getter(library, f"eglGetCurrent{name}") for name in ("Display", "Surface", "Context")
    )
    return Interface(
        export(library, "eglGetCurrentContext", c_void_p),
        export(library, "eglMakeCurrent"),
        lambda: (
            (display(), surface(_EGL_DRAW), surface(_EGL_READ), context()),
            (display(), None, None, None),
        ),
    )


def _glx(library: ctypes.CDLL) -> Interface:
    display, draw, read, context = (
        _getter(library, f"glXGetCurrent{name}")
        for name in ("Display", "Drawable", "ReadDrawable", "Context")
    )
    return Interface(
        export(library, "glXGetCurrentContext", c_void_p),
        export(library, "glXMakeContextCurrent"),
        lambda: ((display(), draw(), read(), context()), (display(), None, None, None)),
    )


def _wgl(library: ctypes.CDLL) -> Interface:
    surface, context = (_getter(library, f"wglGetCurrent{name}") for name in ("DC", "Context"))
    return Interface(
        export(library, "wglGetCurrentContext", c_void_p),
        export(library, "wglMakeCurrent"),
        lambda: ((surface(), context()), (None, None)),
    )


def _cgl(library: ctypes.CDLL) -> Interface:
    current = export(library, "CGLGetCurrentContext", c_void_p)
    set_current = export(library, "CGLSetCurrentContext")
    return Interface(
        current,
        lambda context: set_current(context) == 0,
        lambda: ((c_void_p(current()),), (None,)),
    )


@functools.cache
def _interfaces() -> tuple[Interface, ...]:
    platform: str = sys.platform
    if platform == "darwin":
        found = [(_cgl, load_library("OpenGL"))]
    elif platform == "win32":
        found = [(_wgl, load_library("opengl32"))]
    else:
        # Without libglvnd, GLX is part of libGL.
        found = [(_egl, load_library("EGL")), (_glx, load_library("GLX") or load_library("GL"))]
    return tuple(wrap(library) for wrap, library in found if library)


def current_binding() -> ContextBinding | None:
    """The calling thread's current context, whoever made it."""
    for interface in _interfaces():
        if handle := interface.current():
            return ContextBinding(interface, handle, *interface.arguments())
    return None


_flushed_by_hand: dict[int, Functions] = {}  # by the context's handle


def may_flush_by_hand() -> bool:
    """Whether a new context may do without the implicit flush on release."""
    return not _flushed_by_hand


def switch(old: ContextBinding | None, new: ContextBinding | None) -> None:
    """Replace the current context ``old`` by ``new``. On failure ``old`` stays current."""
    if old is not None and (gl := _flushed_by_hand.get(old.handle)):
        (gl.Flush if new is None else gl.Finish)()
    if old is not None and (new is None or new.interface is not old.interface):
        old.interface.make_current(*old.release)
    if new is not None and not new.interface.make_current(*new.bind):
        if old is not None:
            old.interface.make_current(*old.bind)
        raise DriverError("an OpenGL context could not be made current: it was lost or destroyed")


@contextlib.contextmanager
def nothing_current() -> Iterator[None]:
    """Set the thread's context aside, and put it back over whatever the block leaves current."""
    previous = current_binding()
    switch(previous, None)
    try:
        yield
    finally:
        switch(current_binding(), previous)


class Context:
    """A context of glarray's own. Construct it while it is current; it refuses old versions."""

    def __init__(
        self, kind: str, address_of: Callable[[bytes], int | None], close: Callable[[], object]
    ) -> None:
        binding = current_binding()
        if binding is None:
            close()
            raise DriverError("the new context could not be made current")
        self.kind = kind
        self.binding = binding
        self._destroy = close
        self.gl = Functions(address_of)
        self.renderer = self.gl.string(c.RENDERER)
        version = self.gl.string(c.VERSION)
        self.api = "gles" if version.startswith("OpenGL ES") else "gl"
        self.version = parse_version(version)
        if self.version < OLDEST[self.api]:
            switch(binding, None)
            close()
            raise DriverError(
                f"{self.renderer} has version {version!r}, "
                "but glarray needs OpenGL 3.3 or OpenGL ES 3.0"
            )

    def flush_by_hand(self) -> None:
        """Note that this context was created without the implicit flush on release."""
        _flushed_by_hand[self.binding.handle] = self.gl

    def close(self) -> None:
        """Destroy the context, which is not current."""
        if self.binding.handle in _flushed_by_hand:
            with nothing_current(), contextlib.suppress(DriverError):  # it may have been lost
                switch(None, self.binding)
                self.gl.Finish()
            del _flushed_by_hand[self.binding.handle]
        self._destroy()


Opener = Callable[[], Context]


def open_with_any_api(open_api: Callable[[str], Context], api: str | None) -> Context:
    """Open a context of the given API; if none is given, desktop OpenGL or else OpenGL ES."""
    reasons = []
    for name in [api] if api else VERSIONS:
        try:
            with nothing_current():
                return open_api(name)
        except DriverError as error:
            reasons.append(str(error))
    raise DriverError("; ".join(dict.fromkeys(reasons)))
