"""What only Windows can show. Each case has a process of its own, which must end in silence."""

import ctypes
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from isolation import isolated, output_of

import glarray as xp
from glarray import interop
from glarray._gl.contexts import binding, win32

either_context = pytest.mark.parametrize("context", [None, "glfw"])


def total(n):
    return int(xp.sum(xp.arange(n, dtype=xp.int32)))


def in_a_thread_that_ends(function, *arguments):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def our_window():
    find = ctypes.WinDLL("user32").FindWindowExW
    find.restype = ctypes.c_void_p
    window, process = ctypes.c_void_p(), ctypes.c_uint()
    while window := ctypes.c_void_p(find(None, window, "glarray", None)):
        ctypes.windll.user32.GetWindowThreadProcessId(window, ctypes.byref(process))
        if process.value == os.getpid():
            return window
    return None


@either_context
@isolated
def test_any_thread_may_open_use_and_shut_down_the_device(context):
    xp.flags.CONTEXT = context
    for _ in range(3):
        x = in_a_thread_that_ends(lambda: xp.arange(4, dtype=xp.int32) * 2)
        assert (x + 1).tolist() == in_a_thread_that_ends((x + 1).tolist) == [1, 3, 5, 7]
        assert (context or "wgl") == xp.flags.CONTEXT
        in_a_thread_that_ends(xp.shutdown)
        assert our_window() is None
    assert threading.enumerate() == [threading.main_thread()]


@either_context
@isolated
def test_the_program_may_still_choose_its_dpi_awareness(context):
    xp.flags.CONTEXT = context
    assert total(5) == 10
    shcore, awareness = ctypes.windll.shcore, ctypes.c_int(-1)
    shcore.GetProcessDpiAwareness(None, ctypes.byref(awareness))
    assert (awareness.value, shcore.SetProcessDpiAwareness(1)) == (0, 0)


@pytest.mark.parametrize("context", ["", "glfw"])
def test_the_temporary_folder_and_the_environment_stay_as_they_were(context, tmp_path):
    code = """
        import os, glarray as xp
        before = dict(os.environ)
        print(int(xp.sum(xp.arange(5))), dict(os.environ) == before)
    """
    folders = dict.fromkeys(("TMP", "TEMP", "TMPDIR"), str(tmp_path))
    assert output_of(code, GLARRAY_CONTEXT=context, **folders) == "10 True"
    assert not list(tmp_path.iterdir())


@isolated
def test_the_hidden_window_answers_messages_while_python_is_busy():
    assert total(5) == 10
    window, milliseconds = our_window(), 20_000
    assert window and not ctypes.windll.user32.IsWindowVisible(window)
    holding_the_gil = ctypes.PyDLL("user32")
    assert holding_the_gil.SendMessageTimeoutW(window, 0, None, None, 0, milliseconds, None)


def test_the_first_array_may_be_made_at_exit():
    code = """
        import atexit, glarray as xp
        atexit.register(lambda: print(int(xp.sum(xp.arange(5)))))
    """
    assert output_of(code) == "10"


def test_exit_is_silent_with_busy_daemon_threads():
    code = """
        import threading, glarray as xp
        def total():
            return int(xp.sum(xp.arange(5)))
        def forever():
            while True:
                total()
        for _ in range(3):
            threading.Thread(target=forever, daemon=True).start()
        print(sum(total() for _ in range(20)))
    """
    assert output_of(code) == "200"


@isolated
def test_a_driver_that_is_too_old_is_refused_by_name_with_advice_for_windows():
    binding.OLDEST["gl"] = (9, 0)  # which makes every driver what GDI Generic is
    xp.flags.API = "gl"
    with pytest.raises(xp.DriverError, match=r"(?s)wgl: .* has version '\d\.\d.*maker's"):
        total(5)
    assert our_window() is None


def test_the_adapters_have_names():
    names = win32.adapters()
    assert names and all(name.isprintable() and len(name) > 3 for name in names)


@pytest.mark.parametrize("mode", ["share", "adopt"])
@pytest.mark.parametrize("compute_first", [True, False])
@isolated
def test_an_application_exchanges_buffers_and_may_close_its_window(mode, compute_first):
    import glfw  # noqa: PLC0415 - the other cases must run without it

    assert not compute_first or total(4) == 6
    assert glfw.init()
    glfw.window_hint(glfw.VISIBLE, False)
    glfw.make_context_current(glfw.create_window(32, 24, "application", None, None))
    from OpenGL import GL  # noqa: PLC0415

    GL.glViewport(1, 2, 3, 4)
    assert total(5) == 10
    with getattr(interop, f"{mode}_context")():
        x = xp.arange(4, dtype=xp.float32) * 2
        GL.glBindBuffer(GL.GL_ARRAY_BUFFER, name := interop.to_buffer(x))
        seen = np.frombuffer(GL.glGetBufferSubData(GL.GL_ARRAY_BUFFER, 0, 16), np.float32)
        assert seen.tolist() == interop.from_buffer(name, xp.float32).tolist() == [0, 2, 4, 6]
        assert mode == "adopt" or in_a_thread_that_ends((x + 1).tolist) == [1, 3, 5, 7]
    assert list(GL.glGetIntegerv(GL.GL_VIEWPORT)) == [1, 2, 3, 4]
    glfw.terminate()
    assert total(6) == 15
