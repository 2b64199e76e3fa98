"""Tells the user's own code from glarray's and from that of installed libraries."""

from __future__ import annotations

import functools
import site
import sys
import sysconfig
from pathlib import Path
from types import FrameType
from typing import Any

from glarray._errors import is_internal


def calling_frame() -> FrameType:
    """The innermost frame that is not glarray's."""
    frame = sys._getframe(1)
    while frame.f_back is not None and is_internal(frame):
        frame = frame.f_back
    return frame


@functools.cache
def _installed_folders() -> list[Path]:
    paths = [sysconfig.get_path(key) for key in ("stdlib", "platstdlib", "purelib", "platlib")]
    return [Path(path).resolve() for path in (*paths, *site.getsitepackages())]


@functools.lru_cache(maxsize=4096)
def _is_installed(file: str) -> bool:
    path = Path(file).resolve()
    is_among_packages = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return is_among_packages or any(map(path.is_relative_to, _installed_folders()))


def is_users(names: dict[str, Any]) -> bool:
    """Whether these are the globals of the user's own code, and not of an installed library."""
    name, file = str(names.get("__name__")), names.get("__file__")
    if name.partition(".")[0] == "glarray" or name in sys.builtin_module_names:
        return False
    return name == "__main__" or not (file and _is_installed(str(file)))
