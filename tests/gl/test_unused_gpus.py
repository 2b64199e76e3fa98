"""Machines whose GPU is present but not offered: made-up files, and the real libEGL and Mesa."""

import ctypes
import json
import os
import sys
import warnings
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from gl_support import output_of

from glarray._errors import DriverError
from glarray._flags import DeviceFlags
from glarray._gl import advice, discovery, hybrid, machine, registry
from glarray._gl.contexts import binding, egl, egl_vendors, win32

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="imitates machines with Linux")

IRIS = "Mesa Intel(R) Iris(R) Xe Graphics (TGL GT2)"
RENOIR = "AMD Radeon Graphics (radeonsi, renoir, ACO, DRM 3.49, 6.1.0)"
RTX = "NVIDIA GeForce RTX 4060 Laptop GPU/PCIe/SSE2"
RX = "AMD Radeon RX 6800 (radeonsi, navi21, LLVM 19.1.7, DRM 3.49, 6.1.0)"
ARC = "Mesa Intel(R) Arc(tm) A370M Graphics (DG2)"
LLVMPIPE = "llvmpipe (LLVM 19.1.7, 256 bits)"

# Prints the devices and the warnings of a machine whose files are under ROOT.
ON_MACHINE = """
import json, os, pathlib, warnings
from glarray._gl import machine
from glarray._gl.contexts import binding, egl
machine.ROOT = pathlib.Path(os.environ["ROOT"])
{first}
import glarray as xp
before = dict(os.environ)
with warnings.catch_warnings(record=True, action="always") as caught:
    assert int(xp.sum(xp.arange(5))) == 10
names = [device.driver.name for device in xp.devices()]
assert dict(os.environ) == before and not os.listdir(os.environ["TMPDIR"])
print(json.dumps([names, "".join(str(warning.message) for warning in caught)]))
"""


def make(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def run_on(root, first="", **variables):
    (root / "tmp").mkdir(exist_ok=True)
    code = ON_MACHINE.format(first=first)
    return json.loads(output_of(code, ROOT=str(root), TMPDIR=str(root / "tmp"), **variables))


def renamed(library, names):
    """The bytes of a system library, with the names of libraries in it changed."""
    ctypes.CDLL(library)
    maps = Path("/proc/self/maps").read_text().split()
    data = Path(next(word for word in maps if library in word)).read_bytes()
    for old, new in names.items():
        assert old in data
        data = data.replace(old, new.ljust(len(old), b"\0"))
    return data


@pytest.fixture
def only_mesa():
    if machine.has_nvidia() or machine.render_nodes() or machine.has_wsl_gpu():
        pytest.skip("needs a machine whose only device is Mesa's software one")


@pytest.fixture
def container(tmp_path, only_mesa):
    """A copy of Mesa's EGL driver poses as NVIDIA's, and needs a library that lies beside it."""
    make(tmp_path, {"dev/nvidiactl": "", ".dockerenv": ""})
    folder = tmp_path / "usr/local/nvidia/lib64"
    folder.mkdir(parents=True)
    part = {b"libwayland-client.so.0": b"libnvidia-glsi.so.1"}
    driver = renamed("libEGL_mesa.so.0", part | {b"libEGL_mesa.so.0": b"libEGL_nv.so.0"})
    (folder / "libnvidia-glsi.so.1").write_bytes(renamed("libwayland-client.so.0", part))
    (folder / "libEGL_nvidia.so.0").write_bytes(driver)
    return tmp_path


@pytest.mark.parametrize("on_the_loaders_path", [True, False])
def test_nvidias_driver_is_reached_with_no_vendor_file(container, on_the_loaders_path):
    path = str(container / "usr/local/nvidia/lib64") if on_the_loaders_path else ""
    names, _ = run_on(container, LD_LIBRARY_PATH=path)
    assert len(names) == 2  # Mesa's own is still there


def test_the_users_choice_of_vendors_stands(container):
    folders = ":".join(egl_vendors.folders(binding.load_library("EGL")))
    names, warning = run_on(container, __EGL_VENDOR_LIBRARY_DIRS=folders)
    assert len(names) == 1 and "Unset __EGL_VENDOR_LIBRARY_DIRS" in warning


def test_after_another_use_of_egl_the_warning_gives_the_vendor_file(container):
    names, warning = run_on(container, "binding.load_library('EGL').eglQueryString(None, 0x3055)")
    assert len(names) == 1
    text = warning.partition("egl_vendor.d/10_nvidia.json: ")[2].splitlines()[0]
    assert Path(json.loads(text)["ICD"]["library_path"]).name == "libEGL_nvidia.so.0"


def test_wsl_falls_back_to_llvmpipe_where_d3d12_does_not_start(tmp_path, only_mesa):
    make(tmp_path, {"dev/dxg": ""})
    (name,), warning = run_on(tmp_path)
    assert name.startswith("llvmpipe") and "d3d12" in warning and "wsl --update" in warning


@pytest.mark.parametrize(
    "variables, expected",
    [({}, ["softpipe", "llvmpipe"]), ({"GALLIUM_DRIVER": "llvmpipe"}, ["llvmpipe"])],
)
def test_wsl_gets_its_own_driver_first_unless_the_user_chose(
    tmp_path, only_mesa, variables, expected
):
    make(tmp_path, {"dev/dxg": ""})
    names, _ = run_on(tmp_path, "egl._WSL_DRIVER = 'softpipe'", **variables)
    assert [name.split()[0] for name in names] == expected


@pytest.fixture
def root(tmp_path, monkeypatch):
    """An empty machine with libEGL, and none of NVIDIA's libraries."""
    monkeypatch.setattr(machine, "ROOT", tmp_path)
    monkeypatch.setattr(egl_vendors, "load_nvidia", lambda: None)
    hosts = ("KUBERNETES_SERVICE_HOST", "COLAB_RELEASE_TAG")
    for name in (*hosts, *egl_vendors.VARIABLES, *egl.MESA_VARIABLES):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


UBUNTU = {"etc/os-release": "ID=ubuntu\nID_LIKE=debian\n"}
ROCKY = {"etc/os-release": 'ID="rocky"\nID_LIKE="rhel centos fedora"\n'}
NVIDIA = {
    "dev/nvidiactl": "",
    "proc/driver/nvidia/version": "NVRM version: NVIDIA UNIX x86_64 Kernel Module  550.54.15  Tue",
}
DOCKER = {".dockerenv": ""}
WSL = {"proc/sys/kernel/osrelease": "5.15.167.4-microsoft-standard-WSL2"}
NODE = {"dev/dri/renderD128": ""}
MOUNTED = {"usr/lib64-nvidia/libEGL_nvidia.so.0": ""}


@pytest.mark.parametrize(
    "files, expected",
    [
        ({}, "Linux shows no GPU"),
        (DOCKER, "--gpus all"),
        (DOCKER | NVIDIA, "-e NVIDIA_DRIVER_CAPABILITIES=graphics,compute,utility, on a host"),
        (DOCKER | NVIDIA | MOUNTED, "start Python with LD_LIBRARY_PATH="),
        (UBUNTU | NVIDIA, "sudo apt-get install libnvidia-gl-550"),
        (ROCKY | NVIDIA, "the graphics part of its driver 550.54.15"),
        (ROCKY | NODE, "sudo dnf install libglvnd-egl mesa-libEGL mesa-dri-drivers"),
        (WSL, "wsl --update"),
        (WSL | DOCKER, "--device /dev/dxg"),
        (WSL | DOCKER | {"dev/dxg": ""}, "-e LD_LIBRARY_PATH=/usr/lib/wsl/lib"),
    ],
)
def test_the_advice_is_one_line_for_this_machine(root, files, expected):
    make(root, files)
    (line,) = advice.for_no_gpu(has_software=True).splitlines()
    assert expected in line


def test_a_container_with_nvidias_driver_is_told_to_install_libegl(root, monkeypatch):
    make(root, UBUNTU | DOCKER | NVIDIA)
    monkeypatch.setattr(egl_vendors, "load_nvidia", lambda: machine.NVIDIA_EGL)
    monkeypatch.setattr(binding, "load_library", lambda name: None)
    with pytest.raises(DriverError, match="\nInstall libEGL: sudo apt-get install libegl1\n"):
        discovery.Discovery(DeviceFlags(CONTEXT="egl"))


@pytest.mark.parametrize("files, way", [({}, "usermod -aG"), (DOCKER, "--group-add")])
def test_a_forbidden_render_node_is_named(root, monkeypatch, files, way):
    make(root, files | NODE)
    monkeypatch.setattr(machine, "may_use", lambda node: False)  # root may open anything
    (line,) = advice.for_no_gpu(has_software=True).splitlines()
    assert "dev/dri/renderD128" in line and way in line


@pytest.mark.parametrize(
    "name, expected", [("COLAB_RELEASE_TAG", "runtime type"), ("LIBGL_ALWAYS_SOFTWARE", "without")]
)
def test_the_advice_knows_the_environment(root, monkeypatch, name, expected):
    monkeypatch.setenv(name, "1")
    assert expected in advice.for_no_gpu(has_software=True).splitlines()[0]


@pytest.mark.parametrize(
    "adapter, expected",
    [
        ("Intel(R) UHD Graphics 620", "newest driver for Intel(R) UHD Graphics 620"),
        ("Microsoft Basic Display Adapter", "Compatibility Pack"),
    ],
)
def test_the_advice_on_windows_goes_by_the_adapter(monkeypatch, adapter, expected):
    monkeypatch.setattr(advice, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(win32, "adapters", lambda: [adapter])
    assert expected in advice.for_no_gpu(has_software=False)


def offer(monkeypatch, openers):
    monkeypatch.setitem(discovery._KINDS, "egl", SimpleNamespace(openers=lambda api: openers[:]))


@pytest.mark.parametrize(
    "names, best",
    [
        ([IRIS, RTX, LLVMPIPE], 1),
        ([RENOIR, LLVMPIPE, RX], 2),
        ([IRIS, ARC], 1),
        ([IRIS, "Tesla T4/PCIe/SSE2"], 1),
        ([RX, RTX], 0),
        ([RTX, IRIS], 0),
        ([IRIS, "NV137", LLVMPIPE], 0),
        (["Mesa Intel(R) Arc(tm) Graphics (MTL)", RTX], 1),
        (["AMD Radeon RX Vega 11 Graphics", RTX], 1),
        (["V3D 7.1", RTX], 0),
        ([LLVMPIPE], 0),
    ],
)
def test_the_discrete_gpu_is_the_default_and_the_indices_stay(monkeypatch, names, best):
    offer(monkeypatch, [lambda name=name: Mock(renderer=name) for name in names])
    found = discovery.Discovery(DeviceFlags(CONTEXT="egl"))
    assert found.choose() == best
    assert list(found.devices()) == list(enumerate(names))
    assert discovery.Discovery(DeviceFlags(CONTEXT="egl", DEVICE=0)).choose() == 0


@pytest.mark.parametrize(
    "platform, variable, value",
    [
        ("win32", "SHIM_MCCOMPAT", "0x800000001"),
        ("linux", "MESA_D3D12_DEFAULT_ADAPTER_NAME", "NVIDIA"),
    ],
)
def test_a_system_that_offers_one_gpu_is_asked_for_the_discrete(
    root, monkeypatch, platform, variable, value
):
    make(root, {"usr/lib/wsl/lib/libcuda.so.1": ""})
    monkeypatch.setattr(hybrid, "sys", SimpleNamespace(platform=platform))
    monkeypatch.delenv(variable, raising=False)
    offer(monkeypatch, [lambda: Mock(renderer=os.environ.get(variable))])

    def seen(**asked):
        return next(discovery.Discovery(DeviceFlags(CONTEXT="egl", **asked)).devices())[1]

    assert (seen(), seen(DEVICE=0), os.environ.get(variable)) == (value, None, None)
    monkeypatch.setenv(variable, "the user's")
    assert seen() == "the user's"


@pytest.mark.parametrize(
    "kind, name, has_nvidia, expected",
    [
        ("wgl", IRIS, True, "To use NVIDIA GeForce MX450, open Settings > System > Display"),
        ("egl", RENOIR, True, "not its OpenGL library"),
        ("glfw", IRIS, True, "__NV_PRIME_RENDER_OFFLOAD=1"),
        ("wgl", IRIS, False, None),
        ("egl", IRIS, False, None),
        ("wgl", RTX, True, None),
    ],
)
def test_an_unused_discrete_gpu_gives_one_warning(
    root, monkeypatch, kind, name, has_nvidia, expected
):
    make(root, NVIDIA if has_nvidia else {})
    adapters = ["Intel(R) Iris(R) Xe Graphics", *["NVIDIA GeForce MX450"] * has_nvidia]
    monkeypatch.setattr(win32, "adapters", lambda: adapters)
    driver = Mock(index=0, config=Mock(software=False), context=Mock(kind=kind))
    driver.name = name
    devices = registry._Registry()
    with warnings.catch_warnings(record=True, action="always") as caught:
        devices._warn_if_slow(driver)
        devices._warn_if_slow(driver)
    assert [expected in str(warning.message) for warning in caught] == [True] * bool(expected)
