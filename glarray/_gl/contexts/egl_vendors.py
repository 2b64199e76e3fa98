"""Showing NVIDIA's driver to libEGL where no vendor file does, as in Colab and many containers.

libEGL is usually glvnd, which loads the drivers that the JSON files in a few folders name. It
looks once in a process, at the first call that needs a driver.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import re
from collections.abc import Iterator
from pathlib import Path

from glarray._errors import ignoring
from glarray._gl import machine
from glarray._gl.contexts.environment import suggested

_FOLDERS_VARIABLE = "__EGL_VENDOR_LIBRARY_DIRS"
VARIABLES = ("__EGL_VENDOR_LIBRARY_FILENAMES", _FOLDERS_VARIABLE)
# The driver asks the loader for these by name, each after those before it.
_NVIDIA_PARTS = ("libnvidia-glsi.so.*", "libnvidia-gpucomp.so.*", "libnvidia-eglcore.so.*")


def _loads(library: str | Path) -> bool:
    with ignoring(OSError):
        ctypes.CDLL(str(library))
        return True
    return False


def load_nvidia() -> str | None:
    """Load NVIDIA's EGL library, and return the name or path by which that worked."""
    if _loads(machine.NVIDIA_EGL):
        return machine.NVIDIA_EGL
    folder = machine.mounted_nvidia_folder()
    if folder is None:
        return None
    for pattern in _NVIDIA_PARTS:
        for part in folder.glob(pattern):
            _loads(part)
    path = str(folder / machine.NVIDIA_EGL)
    return path if _loads(path) else None


def vendor_file(library: str) -> str:
    """The text of a vendor file."""
    return f'{{"file_format_version": "1.0.0", "ICD": {{"library_path": "{library}"}}}}'


def folders(egl: ctypes.CDLL) -> list[str]:
    """Where this libEGL looks for vendor files; nowhere if it is not glvnd.

    Conda, Nix and Flatpak each build in other folders, and only the library's own text has them.
    """
    place = (ctypes.c_char_p * 4)()  # a Dl_info, which starts with the file's name
    ctypes.CDLL(None).dladdr(egl.eglQueryString, place)
    with ignoring(OSError):
        text = Path(os.fsdecode(place[0] or b"")).read_bytes()
        if found := re.search(rb"/[^\0]*/egl_vendor\.d(?=\0)", text):
            return os.fsdecode(found[0]).split(":")
    return []


def lists_nvidia(searched: list[str]) -> bool:
    """Whether a vendor file in one of these folders names NVIDIA's driver."""
    for folder in searched:
        with ignoring(OSError):
            if any(b"libEGL_nvidia" in file.read_bytes() for file in Path(folder).glob("*.json")):
                return True
    return False


@contextlib.contextmanager
def nvidia_listed(egl: ctypes.CDLL) -> Iterator[None]:
    """Have glvnd find NVIDIA's driver too, if it first looks for drivers inside the block."""
    wanted = machine.has_nvidia() and not any(name in os.environ for name in VARIABLES)
    searched = folders(egl) if wanted else []
    with contextlib.ExitStack() as stack:
        if searched and (library := load_nvidia()) and not lists_nvidia(searched):
            import tempfile  # noqa: PLC0415 - slow to import

            with ignoring(OSError):  # nowhere to write, and the advice takes over
                ours = stack.enter_context(tempfile.TemporaryDirectory(prefix="glarray-"))
                Path(ours, "nvidia.json").write_text(vendor_file(library))
                # It comes last, so that the other GPUs keep their indices.
                stack.enter_context(suggested({_FOLDERS_VARIABLE: ":".join([*searched, ours])}))
        yield
