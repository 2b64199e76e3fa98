"""Machines with two GPUs, where the one in the processor comes first and is the slower."""

from __future__ import annotations

import re
import sys

from glarray._gl import advice, machine
from glarray._gl.contexts import win32
from glarray._gl.families import family_of, is_integrated_radeon

# Mesa's nouveau is left out, as it runs most GPUs at their slowest clock.
_DISCRETE = re.compile(
    r"nvidia|geforce|quadro|tesla|titan|\bRadeon(\(TM\))? (RX|Pro|AI|VII)\b|\bArc\S* (Pro )?[AB]\d",
    re.IGNORECASE,
)


def is_discrete(name: str) -> bool:
    """Whether a GPU's name is that of one with memory of its own."""
    return _DISCRETE.search(name) is not None and not is_integrated_radeon(name)


def is_integrated(name: str) -> bool:
    """Whether a GPU's name is that of one inside a PC's processor."""
    return is_integrated_radeon(name) or (family_of(name) == "intel" and not is_discrete(name))


def preferences() -> dict[str, str]:
    """The variables that ask for the discrete GPU, where the system offers one GPU at a time."""
    platform: str = sys.platform
    if platform == "win32":
        return {"SHIM_MCCOMPAT": "0x800000001"}  # NVIDIA's Optimus reads it, if it is there
    if machine.has_wsl_library("libcuda.so.1"):
        return {"MESA_D3D12_DEFAULT_ADAPTER_NAME": "NVIDIA"}
    return {}


def way_to_discrete(renderer: str, kind: str) -> str | None:
    """What to do, if this device is integrated and the machine has a discrete GPU as well."""
    if not is_integrated(renderer):
        return None
    if kind == "wgl":
        better = next(filter(is_discrete, win32.adapters()), None)
        # A virtual environment's python.exe only starts this one, which is the one that counts.
        program = getattr(sys, "_base_executable", sys.executable)
        return better and (
            f"To use {better}, open Settings > System > Display > Graphics, add {program}, and "
            "choose High performance."
        )
    if not machine.has_nvidia():
        return None
    if kind == "glfw":
        return (
            "To use NVIDIA's, start Python with "
            "__NV_PRIME_RENDER_OFFLOAD=1 __GLX_VENDOR_LIBRARY_NAME=nvidia"
        )
    return advice.for_nvidia()
