"""What is concluded from a driver's names and memory sizes, on devices that are not present."""

import os
import sys

import pytest

from glarray._gl import families
from glarray._gl.budget import capacity_of, host_memory
from glarray._gl.capabilities import Capabilities

MIB, GIB = 2**20, 2**30
RENOIR = "AMD Radeon Graphics (radeonsi, renoir, ACO, DRM 3.49)"
IRIS_XE = "Mesa Intel(R) Iris(R) Xe Graphics (TGL GT2)"


@pytest.mark.parametrize(
    "renderer, family, emulates",
    [
        ("NVIDIA H100 80GB HBM3/PCIe/SSE2", "nvidia", False),
        ("NVIDIA RTX A4000/PCIe/SSE2", "nvidia", False),
        ("ANGLE (NVIDIA, Vulkan 1.4.312 (NVIDIA H100 80GB HBM3), NVIDIA-580)", "nvidia", False),
        (RENOIR, "amd", False),
        ("Radeon RX 580 Series", "amd", False),
        (IRIS_XE, "intel", True),
        ("Mesa Intel(R) Graphics (ADL GT2)", "intel", True),
        ("Mesa Intel(R) UHD Graphics (JSL)", "intel", True),
        ("Mesa Intel(R) Arc(tm) A770 Graphics (DG2)", "intel", True),
        ("Intel(R) Arc(TM) A380 Graphics", "intel", True),
        ("Intel(R) Iris(R) Xe Graphics", "intel", True),
        ("Intel(R) UHD Graphics 770", "intel", True),
        ("Intel(R) Iris(TM) Plus Graphics OpenGL Engine", "intel", True),
        ("D3D12 (Intel(R) Iris(R) Xe Graphics)", "intel", True),
        ("Mesa Intel(R) HD Graphics 630 (KBL GT2)", "intel", False),
        ("Intel(R) UHD Graphics 620", "intel", False),
        ("Intel(R) Iris(TM) Plus Graphics 655", "intel", False),
        ("Mesa Intel(R) Arc(tm) B580 Graphics (BMG G21)", "intel", False),
        ("Apple M3 Pro", "other", True),
        ("Apple M1 (G13G B1)", "other", True),
        ("FD690", "other", True),
        ("llvmpipe (LLVM 19.1.7, 256 bits)", "software", False),
        ("zink Vulkan 1.4(llvmpipe (LLVM 19.1.7, 256 bits) (MESA_LLVMPIPE))", "software", False),
        ("Apple Software Renderer", "software", False),
    ],
)
def test_names(renderer, family, emulates):
    assert families.family_of(renderer) == family
    assert families.lacks_double_hardware(renderer) == emulates


def test_the_vendor_decides_only_where_the_renderer_does_not():
    assert families.family_of("Tesla T4/PCIe/SSE2", "NVIDIA Corporation") == "nvidia"
    assert families.family_of("llvmpipe", "Intel Open Source Technology Center") == "software"
    assert families.family_of("Something new", "Acme Software Inc.") == "other"


@pytest.mark.parametrize(
    "renderer, dedicated, total, platform, wanted",
    [
        (RENOIR, 256, 4352, "linux", 4352),
        ("AMD Custom GPU 0405 (radeonsi, vangogh)", 1024, 9152, "linux", 9152),
        ("AMD Radeon 780M (radeonsi, phoenix)", 4096, 12288, "linux", 12288),
        ("AMD Something New (radeonsi, gfx9999)", 512, 8704, "linux", 8704),
        ("AMD Radeon Graphics (radeonsi, raphael_mendocino)", 512, 32225, "linux", 512 + 12288),
        ("AMD Radeon(TM) Graphics", 512, 512, "win32", 512 + 8192),
        ("AMD Radeon(TM) Vega 8 Graphics", 0, 0, "win32", 8192),
        ("AMD Radeon RX 6800 (radeonsi, navi21)", 16384, 32354, "linux", 16384),
        ("AMD Radeon RX 6600M", 8192, 16384, "win32", 8192),
        ("NVIDIA GeForce MX150/PCIe/SSE2", 2048, 4096, "linux", 2048),
        (IRIS_XE, 0, 0, "linux", 12288),
        ("Intel(R) Iris(R) Xe Graphics", 0, 0, "win32", 8192),
        ("llvmpipe (LLVM 19.1.7, 256 bits)", 210862, 234965, "win32", 12288),
    ],
)
def test_memory_in_a_machine_of_16_gib(renderer, dedicated, total, platform, wanted):
    device = Capabilities(renderer, (4, 6), video_memory=dedicated * MIB, total_memory=total * MIB)
    assert capacity_of(device, 16 * GIB, platform) == wanted * MIB


def test_the_machines_memory_is_known():
    if sys.platform == "win32":
        import ctypes  # noqa: PLC0415

        installed_kib = ctypes.c_uint64()
        assert ctypes.windll.kernel32.GetPhysicallyInstalledSystemMemory(
            ctypes.byref(installed_kib)
        )
        assert host_memory() == pytest.approx(installed_kib.value * 1024, rel=0.25)
    else:
        assert 256 * MIB < host_memory() <= os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
