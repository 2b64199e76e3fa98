"""The platforms: how to enter each, which driver it must give, and what runs on it."""

import functools
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import provision


class Entrance(NamedTuple):
    """How to run a command on a platform."""

    prefix: list[str]  # the words to put before it
    variables: dict[str, str]
    search_first: dict[str, Path]  # what to put at the head of PATH and its like


class Row(NamedTuple):
    prepare: Callable[[], Entrance]
    driver: str  # a pattern for what identify.py prints
    steps: tuple[str, ...]  # each the arguments of one run of Python
    facts: tuple[tuple[str, object], ...] = ()  # that `glarray info` must report


def _debian(packages="", **variables):
    python = provision.debian_python()
    if packages:
        provision.debian(packages)
    return Entrance(provision.inside_debian(), variables, {"PATH": python / "bin"})


def _mesa():
    return _debian(GLARRAY_DEVICE="llvmpipe")


def _zink():
    return _debian(
        "mesa-vulkan-drivers libvulkan1",
        GALLIUM_DRIVER="zink",
        LIBGL_ALWAYS_SOFTWARE="1",
        VK_LOADER_DRIVERS_SELECT="lvp*",
    )


def _amd(chip):
    entrance = _debian("mesa-drm-shim", AMDGPU_GPU_ID=chip)
    entrance.search_first["LD_PRELOAD"] = Path("libamdgpu_noop_drm_shim.so")
    return entrance


def _intel(chip):
    entrance = _debian(INTEL_STUB_GPU_PLATFORM=chip)
    entrance.search_first["LD_PRELOAD"] = provision.intel_shim() / "libintel_noop_drm_shim.so"
    return entrance


def _angle():
    return Entrance(
        [],
        {"ANGLE_DEFAULT_PLATFORM": "swiftshader"},
        {"PATH": Path(sys.executable).parent, "LD_LIBRARY_PATH": provision.angle()},
    )


def _windows():
    scripts = provision.HERE / "wine"
    session = ["xvfb-run", "-a", os.fspath(scripts / "session"), os.fspath(provision.wine_prefix())]
    return Entrance(
        [*provision.inside_debian(), *session],
        {"WINDOWS_PYTHON": os.fspath(provision.windows_python()), "LIBGL_ALWAYS_SOFTWARE": "1"},
        {"PATH": scripts},
    )


def _pytest(*files, jobs=None):
    jobs = jobs or os.environ.get("JOBS", "2")
    return f"-m pytest -q --tb=short -n {jobs} {' '.join(files)}"


WORKLOADS = "tests/benchmarks/test_workloads.py"
FIELD_CASES = ("tests/ops/test_field_cases.py", "tests/test_field_processes.py")
ON_WINDOWS = ("tests/windows", "tests/controls/test_kernel_cache.py")
ORDERING = "tests/gl/test_ordering.py"
CHECK = "-m glarray check"
COMPILE = ("tests/platforms/compile_only.py",)
LLVMPIPE_25 = r"llvmpipe.* Mesa 25\."

ROWS = {
    "mesa-25": Row(
        _mesa,
        f"linux: {LLVMPIPE_25}",
        (_pytest(WORKLOADS, *FIELD_CASES, ORDERING), f"{CHECK} --thorough"),
    ),
    "windows": Row(
        _windows, f"win32: {LLVMPIPE_25}", (_pytest(WORKLOADS, *FIELD_CASES, *ON_WINDOWS), CHECK)
    ),
    "angle": Row(
        _angle,
        "ANGLE .*SwiftShader",
        (_pytest(WORKLOADS, *FIELD_CASES), CHECK),
        (("es", True), ("glsl_version", 310), ("pipeline", "compute")),
    ),
    # In one process, so that the workloads reuse each other's kernels.
    "zink": Row(_zink, r"zink .*llvmpipe.* Mesa 25\.", (_pytest(WORKLOADS, jobs=1), CHECK)),
    "renoir": Row(functools.partial(_amd, "renoir"), "radeonsi, renoir", COMPILE),
    "navi21": Row(functools.partial(_amd, "navi21"), "radeonsi, navi21", COMPILE),
    "iris-xe": Row(
        functools.partial(_intel, "tgl"), r"Intel.*\(TGL", (*COMPILE, f"{COMPILE[0]} --doubles")
    ),
    "hd-630": Row(functools.partial(_intel, "kbl"), r"Intel.*\(KBL", COMPILE),
}
