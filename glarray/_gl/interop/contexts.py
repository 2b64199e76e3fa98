"""The application's current context, and new contexts that share their objects with it."""

from __future__ import annotations

import atexit
import ctypes
import functools
import sys
from collections.abc import Callable, Iterator
from ctypes import Array, byref, c_int, c_void_p
from typing import Any

from glarray._errors import DriverError
from glarray._gl.contexts import binding, egl, wgl
from glarray._gl.contexts.binding import Context
from glarray._gl.functions import bind_function

_EGL_CONFIG_ID = 0x3028
_GLX_FBCONFIG_ID, _GLX_SCREEN = 0x8013, 0x800C
_XCallback = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p)


def _integers(*values: int) -> Array[c_int]:
    return (c_int * len(values))(*values)


def _requests(api: str, *, for_egl: bool = False) -> Iterator[Array[c_int]]:
    """Attribute lists to try, newest version first. Sharers must react alike to a GPU reset."""
    for major, minor in binding.VERSIONS[api][:-1]:
        if for_egl:
            profile = egl.CORE_PROFILE if api == "gl" else ()
            version = (egl.MAJOR_VERSION, major, egl.MINOR_VERSION, minor, *profile)
            for reset in ((), egl.LOSE_CONTEXT_ON_RESET[api]):
                yield _integers(*version, *reset, egl.NONE)
        else:
            version = (wgl.MAJOR_VERSION, major, wgl.MINOR_VERSION, minor, *wgl.PROFILE[api])
            for reset in ((), wgl.LOSE_CONTEXT_ON_RESET):
                yield _integers(*version, *reset, 0)


def _created(handles: Iterator[int | None]) -> c_void_p:
    if handle := next(filter(None, handles), None):
        return c_void_p(handle)
    raise DriverError("the driver gave no context that shares with this one: use adopt_context")


class WindowSystem:
    """The interface that made the current context. ``is_open`` turns false with its display."""

    kind = ""

    def __init__(self, library: ctypes.CDLL, current: binding.ContextBinding) -> None:
        self.is_open = True
        self._library = library
        self._current = current

    def _call(self, name: str, *arguments: object, result: Any = c_int) -> Any:
        return binding.export(self._library, name, result)(*arguments)

    def _extension(self, name: str) -> Any:
        if address := self.address_of(name.encode()):
            return bind_function(name, address, c_void_p)
        raise DriverError(f"the driver has no {name}: use adopt_context")

    def address_of(self, name: bytes) -> int | None:
        """Where an OpenGL function is."""
        return ctypes.cast(getattr(self._library, name.decode(), c_void_p()), c_void_p).value

    def _share(self, api: str) -> Callable[[], object]:
        """Make a sharing context current, and return the function that destroys it."""
        raise NotImplementedError

    def adopted(self) -> Context:
        """The current context itself. Closing it does nothing."""
        try:
            return Context(self.kind, self.address_of, lambda: None)
        except DriverError:  # a context that is too old has been released
            binding.switch(None, self._current)
            raise

    def shared(self, api: str) -> Context:
        """A new context that sees the current one's textures and buffers."""
        try:
            return Context(self.kind, self.address_of, self._share(api))
        finally:
            binding.switch(binding.current_binding(), self._current)


class _Egl(WindowSystem):
    kind = "egl"

    def address_of(self, name: bytes) -> int | None:
        address: int | None = self._call("eglGetProcAddress", name, result=c_void_p)
        return address

    def _share(self, api: str) -> Callable[[], object]:
        display, *_, theirs = self._current.bind
        number, config = c_int(), c_void_p()  # a context may have no config
        self._call("eglQueryContext", display, theirs, _EGL_CONFIG_ID, byref(number))
        if number.value:
            wanted = _integers(_EGL_CONFIG_ID, number.value, egl.NONE)
            self._call("eglChooseConfig", display, wanted, byref(config), 1, byref(c_int()))
        previous_api = self._call("eglQueryAPI")
        self._call("eglBindAPI", egl.API[api])
        try:
            create = functools.partial(self._call, "eglCreateContext", result=c_void_p)
            ours = _created(
                create(display, config, theirs, r) for r in _requests(api, for_egl=True)
            )
        finally:
            self._call("eglBindAPI", previous_api)
        binding.switch(self._current, None)
        self._call("eglMakeCurrent", display, None, None, ours)
        return lambda: self._call("eglDestroyContext", display, ours)


class _Glx(WindowSystem):
    kind = "glx"

    def address_of(self, name: bytes) -> int | None:
        address: int | None = self._call("glXGetProcAddressARB", name, result=c_void_p)
        return address

    def _config(self, x11: ctypes.CDLL) -> c_void_p:
        display, *_, theirs = self._current.bind
        number, screen = c_int(), c_int()
        self._call("glXQueryContext", display, theirs, _GLX_FBCONFIG_ID, byref(number))
        self._call("glXQueryContext", display, theirs, _GLX_SCREEN, byref(screen))
        wanted = _integers(_GLX_FBCONFIG_ID, number.value, 0)
        listed = self._call(
            "glXChooseFBConfig", display, screen, wanted, byref(c_int()), result=c_void_p
        )
        if not listed:
            return c_void_p()
        config = c_void_p(c_void_p.from_address(listed).value)
        binding.export(x11, "XFree")(c_void_p(listed))
        return config

    def _watch(self, x11: ctypes.CDLL) -> Callable[[], None]:
        """Notice when the display closes, after which any GLX call on it would crash."""
        display = self._current.bind[0]
        extension = c_int.from_address(binding.export(x11, "XAddExtension", c_void_p)(display))
        set_hook = functools.partial(
            binding.export(x11, "XESetCloseDisplay"), display, extension.value
        )

        def closing(*_: object) -> int:
            self.is_open = False
            return 0

        def stop() -> None:
            atexit.unregister(stop)
            if self.is_open:
                set_hook(None)

        self._hook = _XCallback(closing)
        set_hook(self._hook)
        atexit.register(stop)  # the display may outlive the interpreter
        return stop

    def _share(self, api: str) -> Callable[[], object]:
        display, *_, theirs = self._current.bind
        x11, create = binding.load_library("X11"), self._extension("glXCreateContextAttribsARB")
        if x11 is None:
            raise DriverError("libX11 did not load: use adopt_context")
        # A version that the driver lacks is an X error, which by default ends the process.
        set_handler, sync = binding.export(x11, "XSetErrorHandler", c_void_p), x11.XSync
        ignore = _XCallback(lambda *_: 0)
        sync(display, 0)
        previous = c_void_p(set_handler(ignore))
        try:
            config = self._config(x11)
            ours = _created(create(display, config, theirs, 1, r) for r in _requests(api))
            binding.switch(self._current, None)
            self._call("glXMakeContextCurrent", display, None, None, ours)
        finally:
            sync(display, 0)
            set_handler(previous)
        stop_watching = self._watch(x11)

        def destroy() -> None:
            stop_watching()
            if self.is_open:
                self._call("glXDestroyContext", display, ours)

        return destroy


class _Wgl(WindowSystem):
    kind = "wgl"

    def address_of(self, name: bytes) -> int | None:
        return wgl.address_of(self._library, name)

    def _share(self, api: str) -> Callable[[], object]:
        surface, theirs = self._current.bind
        create = self._extension("wglCreateContextAttribsARB")
        ours = _created(create(surface, theirs, request) for request in _requests(api))
        binding.switch(self._current, None)
        self._call("wglMakeCurrent", surface, ours)
        return lambda: self._call("wglDeleteContext", ours)


class _Cgl(WindowSystem):
    kind = "cgl"

    def _share(self, api: str) -> Callable[[], object]:
        (theirs,), handle = self._current.bind, c_void_p()
        pixel_format = c_void_p(self._call("CGLGetPixelFormat", theirs, result=c_void_p))
        self._call("CGLCreateContext", pixel_format, theirs, byref(handle))
        ours = _created(iter([handle.value]))
        binding.switch(self._current, None)
        self._call("CGLSetCurrentContext", ours)
        return lambda: self._call("CGLDestroyContext", ours)


_SYSTEMS: dict[str, list[tuple[type[WindowSystem], str, str]]] = {
    "darwin": [(_Cgl, "OpenGL", "CGLGetCurrentContext")],
    "win32": [(_Wgl, "opengl32", "wglGetCurrentContext")],
}
_OTHER_SYSTEMS: list[tuple[type[WindowSystem], str, str]] = [
    (_Egl, "EGL", "eglGetCurrentContext"),
    (_Glx, "GLX", "glXGetCurrentContext"),
    (_Glx, "GL", "glXGetCurrentContext"),  # without libglvnd
]


def current_system() -> WindowSystem:
    """The window system of the calling thread's context."""
    if current := binding.current_binding():
        for system, name, getter in _SYSTEMS.get(sys.platform, _OTHER_SYSTEMS):
            library = binding.load_library(name)
            if library and binding.export(library, getter, c_void_p)() == current.handle:
                return system(library, current)
    raise DriverError(
        "no OpenGL context is current in this thread. Open the window, and make its context"
        " current, first"
    )
