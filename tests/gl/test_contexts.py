"""Finding devices, and living in a process with forks, threads and other people's contexts."""

import json
import os
import shutil
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from gl_support import output_of, run_python, shared_driver

from glarray._errors import DriverError
from glarray._flags import DeviceFlags
from glarray._gl import discovery

COMPUTE = """
import numpy as np
from glarray._dtypes import int32
from glarray._gl.registry import all_drivers, default_driver, open_drivers

def compute(driver=None):
    with driver or default_driver() as driver:
        buffer = driver.upload(np.arange(9, dtype="int32"), int32)
        assert driver.download(buffer, int32, 7, 2).tolist() == [7, 8]
"""
INFO = "from glarray._command_line import main; raise SystemExit(main(['info', '--json']))"
needs_egl = pytest.mark.skipif(os.name != "posix" or os.uname().sysname != "Linux", reason="EGL")
needs_xvfb = pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs Xvfb")


@pytest.fixture
def mesa():
    if "Mesa" not in shared_driver("default").capabilities.version_text:
        pytest.skip("needs Mesa's version overrides")


@pytest.fixture
def devices(monkeypatch):
    names = ["llvmpipe", "Intel Iris Xe", "GeForce RTX 4090"]
    openers = [Mock(return_value=Mock(renderer=name)) for name in names]
    broken = Mock(side_effect=DriverError("no permission"))
    kind = SimpleNamespace(openers=lambda api: [broken, *openers])
    monkeypatch.setitem(discovery._KINDS, "egl", kind)
    return openers


@pytest.mark.parametrize("wanted, index", [(None, 2), (0, 0), (2, 2), ("iris", 1), ("RTX 4090", 2)])
def test_choosing_a_device_opens_no_later_one_and_closes_the_earlier(devices, wanted, index):
    found = discovery.Discovery(DeviceFlags(CONTEXT="egl", DEVICE=wanted))
    assert found.choose() == index
    assert found.open(index) is devices[index].return_value
    found.close_spares()
    assert [opener.call_count for opener in devices] == [int(i <= index) for i in range(3)]
    assert [opener().close.called for opener in devices] == [i < index for i in range(3)]


@pytest.mark.parametrize("wanted", [3, "Radeon"])
def test_an_unknown_device_lists_the_known(devices, wanted):
    with pytest.raises(DriverError, match="0: llvmpipe, 1: Intel Iris Xe, 2: GeForce"):
        discovery.Discovery(DeviceFlags(CONTEXT="egl", DEVICE=wanted)).choose()


def test_importing_opens_nothing_and_a_flag_read_detects():
    code = """
        import sys
        import glarray
        from glarray._flags import flags
        from glarray._gl.registry import default_driver, open_drivers
        assert flags.FUSE and not open_drivers() and not {"OpenGL", "glfw"} & set(sys.modules)
        assert flags.PIPELINE == open_drivers()[0].config.pipeline
        print(default_driver().config.software)
    """
    done = run_python(code, PYTHONWARNINGS="always")
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("SoftwareRendererWarning: ") == (done.stdout == "True\n")


def test_exit_is_silent_with_busy_daemon_threads():
    code = """
import threading
def forever():
    while True:
        compute()
for _ in range(3):
    threading.Thread(target=forever, daemon=True).start()
for _ in range(20):
    compute()
assert len(open_drivers()) == 1
"""
    done = run_python(COMPUTE + code, GLARRAY_DEVICE="0")
    assert (done.returncode, done.stderr) == (0, "")


@needs_egl
def test_a_fork_works_before_first_use_and_says_to_spawn_after():
    code = """
import os, sys
for _ in range(2):
    if os.fork() == 0:
        try:
            compute()
            print("computed")
        except RuntimeError as error:
            print(error)
        sys.exit()
    assert os.wait()[1] == 0
    compute()
"""
    before, after = output_of(COMPUTE + code).splitlines()
    assert before == "computed" and "spawn" in after


@needs_egl
def test_a_child_forked_from_a_gpu_keeps_its_output_and_status_but_skips_native_exit_handlers():
    code = """
import ctypes, dataclasses, os, sys
compute()
driver, libc = default_driver(), ctypes.CDLL(None)
driver.config = dataclasses.replace(driver.config, software=False)
libc.on_exit(libc.abort, None)
if os.fork() == 0:
    print("child", flush=True)
    libc.printf(b"native")
    sys.exit(3)
print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
os._exit(0)
"""
    assert output_of(COMPUTE + code).split() == ["child", "native3"]


@needs_egl
def test_two_devices_are_open_side_by_side():
    code = """
from glarray._gl.contexts import egl
real = egl.openers
egl.openers = lambda api: real(api)[:1] * 2
assert default_driver().index == 1 and open_drivers() == (default_driver(),)
first, second = all_drivers()
assert first.index == 0 and second is default_driver() and all_drivers() == (first, second)
with first:
    compute(second)
    compute(first)
"""
    output_of(COMPUTE + code, GLARRAY_DEVICE="1")


@needs_egl
def test_with_no_driver_the_error_says_what_was_tried_and_what_to_install():
    done = run_python(INFO, __EGL_VENDOR_LIBRARY_FILENAMES="", DISPLAY="", WAYLAND_DISPLAY="")
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert all(word in done.stderr for word in ("egl: ", "glfw: ", "apt-get install"))


@pytest.mark.parametrize(
    "api, variable, version", [("gl", "GL", "3.1"), ("gl", "GL", "2.1"), ("gles", "GLES", "2.0")]
)
def test_an_old_version_is_refused_by_name(mesa, api, variable, version):
    override = {f"MESA_{variable}_VERSION_OVERRIDE": version}
    done = run_python(INFO, GLARRAY_API=api, GLARRAY_CONTEXT="egl", **override)
    assert done.returncode == 1
    assert f"{version} " in done.stderr and "needs OpenGL 3.3 or OpenGL ES 3.0" in done.stderr


def test_opengl_es_stands_in_for_an_old_desktop_version(mesa):
    report = json.loads(output_of(INFO, MESA_GL_VERSION_OVERRIDE="3.1"))
    assert report["version"].startswith("OpenGL ES 3") and report["context"] == "egl"
    assert "float64" in report["dtypes"] and report["float64"] == "emulated"


@needs_xvfb
def test_a_glfw_context_outlives_its_thread_and_is_flushed_by_hand(tmp_path):
    code = """
import os, threading
from glarray._gl.contexts import binding
thread = threading.Thread(target=compute)
thread.start()
thread.join()
compute()
print(binding.may_flush_by_hand(), [n for n in os.listdir(os.environ["TMPDIR"]) if "glarray" in n])
"""
    options = {"GLARRAY_CONTEXT": "glfw", "TMPDIR": str(tmp_path)}
    assert output_of(COMPUTE + code, prefix=["xvfb-run", "-a"], **options) == "False []"


@needs_xvfb
@pytest.mark.parametrize(
    "ours, theirs, compute_first",
    [
        ("egl", "NATIVE", True),
        ("egl", "NATIVE", False),
        ("egl", "EGL", False),
        ("glfw", "NATIVE", True),
        ("glfw", "EGL", False),
    ],
)
def test_an_application_keeps_its_context_and_may_terminate_glfw(ours, theirs, compute_first):
    code = f"""
import ctypes, threading
import glfw
if {compute_first}:
    compute()
assert glfw.init()
glfw.window_hint(glfw.CONTEXT_CREATION_API, glfw.{theirs}_CONTEXT_API)
window = glfw.create_window(32, 24, "application", None, None)
glfw.make_context_current(window)
def call(name, *types):
    return ctypes.CFUNCTYPE(None, *types)(glfw.get_proc_address(name))
call("glViewport", *[ctypes.c_int] * 4)(1, 2, 3, 4)
compute()
viewport = (ctypes.c_int * 4)()
call("glGetIntegerv", ctypes.c_int, ctypes.c_void_p)(0x0BA2, viewport)
glfw.swap_buffers(window)
glfw.terminate()
compute()
thread = threading.Thread(target=lambda: print(compute() or list(viewport)))
thread.start()
thread.join()
print(default_driver().context.kind)
"""
    output = output_of(COMPUTE + code, prefix=["xvfb-run", "-a"], GLARRAY_CONTEXT=ours)
    assert output == f"[1, 2, 3, 4]\n{ours}"
