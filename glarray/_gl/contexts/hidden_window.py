"""A context in a window that is never shown, through GLFW, on X11 or Wayland.

GLFW's state is global to its library, and an application's ``glfw.terminate()`` destroys every
window. So glarray loads a second copy of the library, which the application cannot disturb.
"""

from __future__ import annotations

import ctypes
import functools
import importlib
import itertools
from ctypes import byref, c_char_p, c_void_p

from glarray._errors import DriverError, is_interrupt
from glarray._gl.contexts import binding
from glarray._gl.contexts.binding import Context, Opener


@functools.cache
def _private_library() -> ctypes.CDLL:
    import shutil  # noqa: PLC0415 - slow to import
    import tempfile  # noqa: PLC0415

    try:
        shared = importlib.import_module("glfw.library").glfw
        with tempfile.TemporaryDirectory(prefix="glarray-", ignore_cleanup_errors=True) as folder:
            return ctypes.CDLL(shutil.copy(shared._name, folder))
    except (ImportError, OSError) as error:
        if is_interrupt(error):
            raise
        raise DriverError(f"the GLFW library did not load ({error})") from error


def _last_error(library: ctypes.CDLL) -> DriverError:
    text = c_char_p()
    library.glfwGetError(byref(text))
    return DriverError((text.value or b"unknown error").decode(errors="replace"))


def _open(api: str) -> Context:
    library = _private_library()
    import glfw  # noqa: PLC0415 - only its constants are used

    library.glfwCreateWindow.restype = library.glfwGetProcAddress.restype = c_void_p
    if not library.glfwInit():
        raise _last_error(library)
    # Without the first strategy, a context that a GPU reset has destroyed reads back as zeros.
    strategies = glfw.LOSE_CONTEXT_ON_RESET, glfw.NO_ROBUSTNESS
    by_hand = binding.may_flush_by_hand()
    on_release = glfw.RELEASE_BEHAVIOR_NONE if by_hand else glfw.ANY_RELEASE_BEHAVIOR
    for version, on_reset in itertools.product(binding.VERSIONS[api], strategies):
        core = api == "gl" and version >= binding.OLDEST[api]
        hints = {
            glfw.VISIBLE: False,
            glfw.CLIENT_API: glfw.OPENGL_API if api == "gl" else glfw.OPENGL_ES_API,
            glfw.CONTEXT_VERSION_MAJOR: version[0],
            glfw.CONTEXT_VERSION_MINOR: version[1],
            glfw.OPENGL_PROFILE: glfw.OPENGL_CORE_PROFILE if core else glfw.OPENGL_ANY_PROFILE,
            glfw.OPENGL_FORWARD_COMPAT: core,
            glfw.CONTEXT_ROBUSTNESS: on_reset,
            glfw.CONTEXT_RELEASE_BEHAVIOR: on_release,
        }
        for hint, value in hints.items():
            library.glfwWindowHint(hint, value)
        if window := c_void_p(library.glfwCreateWindow(1, 1, b"glarray", None, None)):
            library.glfwMakeContextCurrent(window)
            close = functools.partial(library.glfwDestroyWindow, window)
            opened = Context("glfw", library.glfwGetProcAddress, close)
            if by_hand:
                opened.flush_by_hand()
            return opened
    raise _last_error(library)


def openers(api: str | None) -> list[Opener]:
    """The one opener that GLFW has: the window system chooses the GPU."""
    return [lambda: binding.open_with_any_api(_open, api)]
