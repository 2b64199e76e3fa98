"""The calls into Windows: hidden windows, a thread to own them, and the names of the GPUs.

A window is destroyed with the thread that made it, and a program that broadcasts a message hangs
until every window has answered. So one thread that never ends makes them all, and answers.
"""

from __future__ import annotations

import _thread
import ctypes
import functools
import itertools
import queue
import uuid
from collections.abc import Callable
from ctypes import byref, c_int, c_uint, c_void_p, c_wchar_p
from typing import Any, TypeVar

from glarray._errors import DriverError
from glarray._gl.contexts import binding

Result = TypeVar("Result")

_CLASS_NAME = "glarray"
_CS_OWNDC = 0x20
_WS_POPUP = 0x80000000
_WM_NULL = 0
_MESSAGE_BYTES = 64  # room for a MSG
_PFD_DOUBLEBUFFER, _PFD_DRAW_TO_WINDOW, _PFD_SUPPORT_OPENGL = 0x1, 0x4, 0x20
_DISPLAY_ADAPTERS = uuid.UUID("4d36e968-e325-11ce-bfc1-08002be10318")
_DIGCF_PRESENT = 0x2
_SPDRP_DEVICEDESC = 0


class _WindowClass(ctypes.Structure):  # WNDCLASSW
    _fields_ = (
        ("style", c_uint),
        ("procedure", c_void_p),
        ("extra_bytes", c_int * 2),
        ("instance", c_void_p),
        ("looks", c_void_p * 4),
        ("name", c_wchar_p),
    )


class _PixelFormat(ctypes.Structure):  # PIXELFORMATDESCRIPTOR
    _fields_ = (
        ("size", ctypes.c_uint16),
        ("version", ctypes.c_uint16),
        ("flags", c_uint),
        ("pixel_type", ctypes.c_uint8),
        ("color_bits", ctypes.c_uint8),
        ("rest", ctypes.c_uint8 * 30),
    )


class _DeviceInfo(ctypes.Structure):  # SP_DEVINFO_DATA
    _fields_ = (("size", c_uint), ("identity", c_uint * 5), ("reserved", c_void_p))


@functools.cache
def _function(library: str, name: str, result: Any = c_int) -> Any:
    return binding.export(ctypes.CDLL(library), name, result)


def _user(name: str, *arguments: object, result: Any = c_int) -> Any:
    return _function("user32", name, result)(*arguments)


class HiddenWindow:
    """A window that is never shown. Make and destroy it through ``on_window_thread``."""

    def __init__(self) -> None:
        instance = c_void_p(_function("kernel32", "GetModuleHandleW", c_void_p)(None))
        procedure = ctypes.cast(_function("user32", "DefWindowProcW"), c_void_p)
        kind = _WindowClass(_CS_OWNDC, procedure, instance=instance, name=_CLASS_NAME)
        _user("RegisterClassW", byref(kind))  # all but the first call fail, harmlessly
        description = (0, _CLASS_NAME, _CLASS_NAME, c_uint(_WS_POPUP), 0, 0, 1, 1, None, None)
        self._handle = c_void_p(
            _user("CreateWindowExW", *description, instance, None, result=c_void_p)
        )
        if not self._handle:
            raise DriverError("Windows refused to make a hidden window")
        self.surface = c_void_p(_user("GetDC", self._handle, result=c_void_p))
        flags = _PFD_DOUBLEBUFFER | _PFD_DRAW_TO_WINDOW | _PFD_SUPPORT_OPENGL
        wanted = _PixelFormat(ctypes.sizeof(_PixelFormat), 1, flags, color_bits=24)
        number = _function("gdi32", "ChoosePixelFormat")(self.surface, byref(wanted))
        if not _function("gdi32", "SetPixelFormat")(self.surface, number, byref(wanted)):
            self.destroy()
            raise DriverError("the display has no pixel format for OpenGL")

    def destroy(self) -> None:
        """Destroy the window and its surface."""
        _user("DestroyWindow", self._handle)


class _WindowThread:
    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        # Not a Thread, as a program may wait for all that threading.enumerate() lists.
        self._identity = _thread.start_new_thread(self._serve, ())

    def _serve(self) -> None:
        message = ctypes.create_string_buffer(_MESSAGE_BYTES)
        # Posting to a thread fails until this has made its queue, so look for jobs before waiting.
        _user("PeekMessageW", message, None, 0, 0, 0)
        while True:
            while not self._jobs.empty():
                self._jobs.get()()
            _user("GetMessageW", message, None, 0, 0)  # answers sent messages without the GIL
            _user("DispatchMessageW", message)

    def run(self, job: Callable[[], Result]) -> Result:
        if _thread.get_ident() == self._identity:
            return job()
        reply: queue.SimpleQueue[Result | BaseException] = queue.SimpleQueue()

        def answer() -> None:
            try:
                reply.put(job())
            except BaseException as error:  # noqa: BLE001 - the caller raises it
                reply.put(error)

        self._jobs.put(answer)
        _user("PostThreadMessageW", c_uint(self._identity), _WM_NULL, None, None)
        outcome = reply.get()
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome


_window_thread = functools.cache(_WindowThread)
_starting = _thread.allocate_lock()


def on_window_thread(job: Callable[[], Result]) -> Result:
    """The result of ``job``, called in the thread that owns the hidden windows."""
    try:
        with _starting:
            thread = _window_thread()
    except RuntimeError:  # Python starts no thread once it is exiting, and then this one lasts
        return job()
    return thread.run(job)


def adapters() -> list[str]:
    """The names of the GPUs that are plugged in, as the Device Manager has them."""

    def setup(name: str, *arguments: object, result: Any = c_int) -> Any:
        return _function("setupapi", f"SetupDi{name}", result)(*arguments)

    wanted = (_DISPLAY_ADAPTERS.bytes_le, None, None, _DIGCF_PRESENT)
    devices = c_void_p(setup("GetClassDevsW", *wanted, result=c_void_p))
    device, text = _DeviceInfo(ctypes.sizeof(_DeviceInfo)), ctypes.create_unicode_buffer(256)
    names = []
    for index in itertools.count():
        if not setup("EnumDeviceInfo", devices, index, byref(device)):
            break
        asked = (byref(device), _SPDRP_DEVICEDESC, None, text, ctypes.sizeof(text), None)
        if setup("GetDeviceRegistryPropertyW", devices, *asked):
            names.append(text.value)
    setup("DestroyDeviceInfoList", devices)
    return names
