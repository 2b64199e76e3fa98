"""How much memory a device can use."""

from __future__ import annotations

import ctypes
import os
import sys
from pathlib import Path

from glarray._errors import ignoring
from glarray._gl.capabilities import Capabilities
from glarray._gl.families import family_of, is_integrated_radeon

_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_LARGEST_CARVE_OUT = 2 * 2**30  # that firmware sets aside unasked


class _MemoryStatus(ctypes.Structure):
    """Windows' MEMORYSTATUSEX."""

    _fields_ = (
        ("length", ctypes.c_uint32),
        ("load", ctypes.c_uint32),
        ("total_physical", ctypes.c_uint64),
        ("others", ctypes.c_uint64 * 6),
    )


def host_memory() -> int:
    """The bytes of the machine's memory, or of a container's share of it."""
    if sys.platform == "win32":
        status = _MemoryStatus(ctypes.sizeof(_MemoryStatus))
        ctypes.WinDLL("kernel32").GlobalMemoryStatusEx(ctypes.byref(status))
        return int(status.total_physical)
    total = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    for path in _CGROUP_LIMITS:
        with ignoring(OSError, ValueError):  # no such file, or it says "max"
            total = min(total, int(Path(path).read_text(encoding="ascii")))
    return total


def capacity_of(device: Capabilities, host: int, platform: str = sys.platform) -> int:
    """The bytes that arrays may take on a device, in a machine with ``host`` bytes."""
    family, dedicated = family_of(device.renderer, device.vendor), device.video_memory
    # A software renderer commits host memory at once, and the kernel would kill the process.
    if family == "software":
        return host * 3 // 4
    shared = host // 2 if platform == "win32" else host * 3 // 4  # Windows lends a GPU half
    if not dedicated:
        return shared
    carved_out = family != "nvidia" and dedicated <= _LARGEST_CARVE_OUT
    if device.total_memory > dedicated and (carved_out or is_integrated_radeon(device.renderer)):
        return min(device.total_memory, dedicated + shared)
    if is_integrated_radeon(device.renderer):  # and the driver does not count what it can borrow
        return dedicated + host // 2
    return dedicated
