"""What a Linux machine's files say about its GPUs, whether or not a driver reaches them."""

from __future__ import annotations

import os
import re
from pathlib import Path

from glarray._errors import ignoring

ROOT = Path("/")
NVIDIA_EGL = "libEGL_nvidia.so.0"
WSL_LIBRARIES = "usr/lib/wsl/lib"
# Where Colab and Kubernetes mount NVIDIA's driver. The loader is not always told of them.
_NVIDIA_FOLDERS = ("usr/local/nvidia/lib64", "usr/lib64-nvidia")
_CONTAINER_MARKS = (".dockerenv", "run/.containerenv", ".singularity.d")


def _has(path: str) -> bool:
    return os.access(ROOT / path, os.F_OK)  # unlike Path.exists, it never raises


def _text(path: str) -> str:
    with ignoring(OSError):
        return (ROOT / path).read_text(errors="replace")
    return ""


def has_nvidia() -> bool:
    """Whether NVIDIA's kernel driver offers a GPU."""
    return _has("dev/nvidiactl")


def nvidia_version() -> str | None:
    """The version of NVIDIA's kernel driver, which its libraries must match."""
    found = re.search(r"\b\d{3}\.[\d.]+", _text("proc/driver/nvidia/version"))
    return found[0] if found else None


def mounted_nvidia_folder() -> Path | None:
    """The folder in which a container's host has put NVIDIA's EGL library."""
    return next((ROOT / name for name in _NVIDIA_FOLDERS if _has(f"{name}/{NVIDIA_EGL}")), None)


def has_wsl_gpu() -> bool:
    """Whether this is WSL2, and Windows shares its GPUs."""
    return _has("dev/dxg")


def has_wsl_library(name: str) -> bool:
    """Whether Windows' GPU driver has given WSL2 this library."""
    return _has(f"{WSL_LIBRARIES}/{name}")


def is_wsl() -> bool:
    """Whether the kernel is that of Windows' subsystem for Linux."""
    return "microsoft" in _text("proc/sys/kernel/osrelease").lower()


def is_container() -> bool:
    """Whether this process runs in a container."""
    return "KUBERNETES_SERVICE_HOST" in os.environ or any(map(_has, _CONTAINER_MARKS))


def is_colab() -> bool:
    """Whether this process runs in Google's Colaboratory."""
    return "COLAB_RELEASE_TAG" in os.environ


def render_nodes() -> list[Path]:
    """The files through which Mesa reaches each GPU."""
    return sorted((ROOT / "dev/dri").glob("renderD*"))


def may_use(node: Path) -> bool:
    """Whether this user may open a GPU's file."""
    return os.access(node, os.R_OK | os.W_OK)


def distributions() -> list[str]:
    """The name of this Linux, such as "ubuntu", and of those that it derives from."""
    lines = re.findall(r"^ID(?:_LIKE)?=(.*)", _text("etc/os-release"), re.MULTILINE)
    return re.findall(r"[\w.-]+", " ".join(lines))
