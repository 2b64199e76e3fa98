"""Gives ``glarray.numpy`` to the user's own code when that imports NumPy."""

from __future__ import annotations

import builtins
import importlib
import sys
from types import ModuleType
from typing import Any

from glarray import _callers
from glarray._offload.mirror import PREFIX, is_mirrored


class Redirection:
    """Replaces ``__import__``, which unlike a finder learns who is importing."""

    def __init__(self) -> None:
        self._previous, self._is_on = builtins.__import__, True
        builtins.__import__ = self

    def __call__(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        if name[:5] != "numpy" or level or not (self._is_on and globals and is_mirrored(name)):
            return self._previous(name, globals, locals, fromlist, level)
        # Any error is then NumPy's own, as is what compiled code finds in sys.modules.
        theirs = self._previous(name, globals, locals, fromlist, level)
        if not _callers.is_users(globals):
            return theirs
        ours = importlib.import_module(PREFIX + name)
        return ours if fromlist else sys.modules[PREFIX + "numpy"]

    # Warnings skip the frames of the import machinery, which they know by their file's name.
    __call__.__code__ = __call__.__code__.replace(co_filename="<glarray importlib._bootstrap>")

    def end(self) -> None:
        """Let later imports have NumPy again."""
        self._is_on = False
        if builtins.__import__ is self:
            builtins.__import__ = self._previous
