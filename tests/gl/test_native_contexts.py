"""The code for Windows and macOS, against imitations of those systems.

tests/windows/ has the tests that need Windows itself.
"""

import ctypes
import itertools
import queue
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from glarray._errors import DriverError
from glarray._flags import DeviceFlags
from glarray._gl import constants as c
from glarray._gl import discovery, functions
from glarray._gl.contexts import binding, wgl, win32

NO_FLUSH, ON_RESET = 0x2097, 0x8256


def address(callback):
    return ctypes.cast(callback, ctypes.c_void_p).value


@pytest.mark.parametrize("convention", [functions._STDCALL, functions._CDECL])
def test_either_calling_convention_takes_undeclared_arguments(convention, monkeypatch):
    monkeypatch.setattr(functions, "_CONVENTION", convention)
    subtract = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_int)(lambda a, b: a - b)
    for declared in ((), (ctypes.c_int, ctypes.c_int)):
        function = functions.bind_function("subtract", address(subtract), ctypes.c_int, *declared)
        assert (function(7, 9), function._flags_) == (-2, convention)


@pytest.mark.parametrize("platform, native", [("darwin", "cgl"), ("win32", "wgl")])
@pytest.mark.parametrize("asked", [None, "glfw"])
def test_glfw_never_starts_on_macos_or_windows(monkeypatch, platform, native, asked):
    kinds = {name: Mock() for name in discovery._KINDS}
    kinds[native].openers.side_effect = DriverError("refused")
    monkeypatch.setattr(discovery, "_KINDS", kinds)
    monkeypatch.setattr(discovery, "sys", SimpleNamespace(platform=platform))
    with pytest.raises(DriverError, match=f"{native}: refused"):
        discovery.Discovery(DeviceFlags(CONTEXT=asked))
    assert [name for name, kind in kinds.items() if kind.mock_calls] == [native]


class Windows:
    """One driver, and one thread's message queue. ``threads`` are those that made or destroyed."""

    def __init__(self):
        self.newest, self.refuses = (4, 6), set()
        self.contexts, self.windows, self.threads = {}, set(), set()
        self.flushes = 0
        self._handles = itertools.count(100)
        self._local = threading.local()
        self._messages = queue.SimpleQueue()
        self._text = ctypes.create_string_buffer(64)
        pointer, integers = ctypes.c_void_p, ctypes.POINTER(ctypes.c_int)
        self._callbacks = {
            b"glGetString": ctypes.CFUNCTYPE(pointer, ctypes.c_int)(self._string),
            b"glFlush": ctypes.CFUNCTYPE(None)(self._flush),
            b"glFinish": ctypes.CFUNCTYPE(None)(self._flush),
            b"wglCreateContextAttribsARB": ctypes.CFUNCTYPE(pointer, pointer, pointer, integers)(
                self._create
            ),
        }

    def function(self, _library, name, _result=None):
        calls = {
            "CreateWindowExW": lambda *_: self._made(self.windows.add),
            "DestroyWindow": lambda window: self._destroyed(self.windows.remove, window),
            "DefWindowProcW": ctypes.c_void_p(1),
            "GetMessageW": lambda *_: self._messages.get(),
            "PostThreadMessageW": lambda *_: self._messages.put(0),
            "wglCreateContext": lambda _: self._context({}),
            "wglDeleteContext": lambda context: self._destroyed(self.contexts.pop, context),
            "wglGetCurrentContext": self.current,
            "wglGetProcAddress": self._address,
            "wglMakeCurrent": self._make_current,
        }
        return calls.get(name, lambda *_: 1)

    def current(self):
        handle = getattr(self._local, "current", None)
        return handle if handle in self.contexts else None

    def _make_current(self, _surface, context):
        self._local.current = context and context.value
        return 1

    def _made(self, keep):
        self.threads.add(threading.get_ident())
        keep(handle := next(self._handles))
        return handle

    def _destroyed(self, drop, handle):
        self.threads.add(threading.get_ident())
        drop(handle.value)

    def _context(self, attributes):
        return self._made(lambda handle: self.contexts.update({handle: attributes}))

    def _address(self, name):
        known = name in self._callbacks and (name.startswith(b"gl") or self.newest >= (3, 0))
        return address(self._callbacks[name]) if known else 3  # as some drivers say "none"

    def _create(self, _surface, _shared, listed):
        keys = itertools.takewhile(lambda index: listed[index], itertools.count(0, 2))
        wanted = {listed[index]: listed[index + 1] for index in keys}
        version = wanted[wgl.MAJOR_VERSION], wanted[wgl.MINOR_VERSION]
        refused = version > self.newest or self.refuses & wanted.keys()
        return None if refused else self._context(wanted)

    def _string(self, name):
        renderer = "GDI Generic" if self.newest == (1, 1) else "A GPU"
        version = "{}.{}.0".format(*self.newest)
        self._text.value = (renderer if name == c.RENDERER else version).encode()
        return ctypes.addressof(self._text)

    def _flush(self):
        self.flushes += 1


@pytest.fixture
def windows(monkeypatch):
    system = Windows()
    monkeypatch.setattr(wgl, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(win32, "_function", system.function)
    monkeypatch.setattr(binding, "export", system.function)
    monkeypatch.setattr(binding, "load_library", lambda name: SimpleNamespace())
    interfaces, thread = (binding._wgl(None),), win32._WindowThread()
    monkeypatch.setattr(binding, "_interfaces", lambda: interfaces)
    monkeypatch.setattr(binding, "_flushed_by_hand", {})
    monkeypatch.setattr(win32, "_window_thread", lambda: thread)
    yield system
    parked = threading.Event()  # or it could wake to find the real functions back
    thread._jobs.put(lambda: (parked.set(), threading.Event().wait()))
    system._messages.put(0)
    parked.wait()


def open_context():
    (opener,) = wgl.openers(None)
    return opener()


def test_one_lasting_thread_makes_and_destroys_every_window_and_context(windows):
    with ThreadPoolExecutor(1) as pool:
        context, caller = pool.submit(lambda: (open_context(), threading.get_ident())).result()
    assert (len(windows.contexts), len(windows.windows), windows.current()) == (1, 1, None)
    context.close()
    open_context().close()
    assert not windows.contexts and not windows.windows
    (owner,) = windows.threads
    assert owner not in (caller, threading.get_ident())


@pytest.mark.parametrize("refuses", [set(), {NO_FLUSH}, {ON_RESET}, {NO_FLUSH, ON_RESET}])
def test_the_newest_version_is_opened_with_what_the_driver_accepts(windows, refuses):
    windows.newest, windows.refuses = (4, 4), refuses
    context = open_context()
    (attributes,) = windows.contexts.values()
    assert (attributes[wgl.MAJOR_VERSION], attributes[wgl.MINOR_VERSION]) == (4, 4)
    assert attributes.keys() & {NO_FLUSH, ON_RESET} == {NO_FLUSH, ON_RESET} - refuses
    windows.flushes = 0
    binding.switch(None, context.binding)
    binding.switch(context.binding, None)
    assert windows.flushes == (NO_FLUSH not in refuses)


def test_only_one_context_at_a_time_skips_the_flush_on_release(windows):
    open_context(), open_context()
    assert [NO_FLUSH in attributes for attributes in windows.contexts.values()] == [True, False]


def test_windows_own_renderer_is_refused_by_name_and_leaves_nothing(windows):
    windows.newest = (1, 1)
    with pytest.raises(DriverError, match=r"GDI Generic has version '1\.1\.0', but glarray needs"):
        open_context()
    assert not windows.contexts and not windows.windows


def test_a_context_opens_while_python_exits(windows, monkeypatch):
    refusal = RuntimeError("can't create new thread at interpreter shutdown")
    monkeypatch.setattr(win32, "_window_thread", Mock(side_effect=refusal))
    assert open_context().renderer == "A GPU" and windows.threads == {threading.get_ident()}
