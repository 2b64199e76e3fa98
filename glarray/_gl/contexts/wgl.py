"""A context in a hidden window on Windows, through WGL. The system chooses the GPU.

Drivers make windows of their own for a context, so all of it is made and destroyed in the thread
of ``win32``. Any thread may then make it current.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import itertools
import sys
from ctypes import c_int, c_void_p

from glarray._errors import DriverError
from glarray._gl.contexts import binding, win32
from glarray._gl.contexts.binding import Context, Opener
from glarray._gl.functions import bind_function

# GLX numbers these attributes alike.
MAJOR_VERSION, MINOR_VERSION = 0x2091, 0x2092
PROFILE = {"gl": (0x9126, 0x1), "gles": (0x9126, 0x4)}
# Without this attribute, a context that a GPU reset has destroyed reads back as zeros.
LOSE_CONTEXT_ON_RESET = (0x8256, 0x8252)
_NO_FLUSH_ON_RELEASE = (0x2097, 0)
_NO_FUNCTION = (None, 1, 2, 3, c_void_p(-1).value)  # drivers differ in how they say so


def address_of(library: ctypes.CDLL, name: bytes) -> int | None:
    """Where a function of the current context is."""
    # The library exports OpenGL 1.1, and wglGetProcAddress knows only what came later.
    exported = ctypes.cast(getattr(library, name.decode(), c_void_p()), c_void_p).value
    address = exported or binding.export(library, "wglGetProcAddress", c_void_p)(name)
    return None if address in _NO_FUNCTION else address


def _create(library: ctypes.CDLL, surface: c_void_p, api: str) -> tuple[c_void_p, bool] | None:
    """A context, and whether it flushes when it is released. An old-style one must be current."""
    address = address_of(library, b"wglCreateContextAttribsARB")
    if address is None:
        return None
    create = bind_function("wglCreateContextAttribsARB", address, c_void_p)
    versions = [version for version in binding.VERSIONS[api] if version >= binding.OLDEST[api]]
    releases = [_NO_FLUSH_ON_RELEASE, ()] if binding.may_flush_by_hand() else [()]
    for (major, minor), reset, release in itertools.product(
        versions, (LOSE_CONTEXT_ON_RESET, ()), releases
    ):
        wanted = (MAJOR_VERSION, major, MINOR_VERSION, minor, *PROFILE[api], *reset, *release, 0)
        if context := create(surface, None, (c_int * len(wanted))(*wanted)):
            return c_void_p(context), not release
    return None


def _open(library: ctypes.CDLL, api: str) -> Context:
    make_current = binding.export(library, "wglMakeCurrent")
    delete = binding.export(library, "wglDeleteContext")  # which releases a current context first
    with contextlib.ExitStack() as undo:
        window = win32.HiddenWindow()
        undo.callback(window.destroy)
        handle = c_void_p(binding.export(library, "wglCreateContext", c_void_p)(window.surface))
        undo.callback(lambda: delete(handle))
        if not handle or not make_current(window.surface, handle):
            raise DriverError("the driver gave no context")
        # With nothing better the old-style context stays, so that the refusal names its version.
        flushes = True
        if created := _create(library, window.surface, api):
            make_current(None, None)
            delete(handle)
            handle, flushes = created
            make_current(window.surface, handle)
        elif api == "gles":
            raise DriverError("the driver gave no gles context")
        close = functools.partial(win32.on_window_thread, undo.pop_all().close)
    opened = Context("wgl", functools.partial(address_of, library), close)
    if not flushes:
        opened.flush_by_hand()
    return opened


def openers(api: str | None) -> list[Opener]:
    """The one opener that WGL has."""
    library = binding.load_library("opengl32") if sys.platform == "win32" else None
    if library is None:
        raise DriverError("WGL exists only on Windows, and needs opengl32.dll")
    job = functools.partial(binding.open_with_any_api, functools.partial(_open, library), api)
    return [lambda: win32.on_window_thread(job)]
