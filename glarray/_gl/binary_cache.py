"""Compiled programs on disk, shared between processes.

A file is named after its driver and source, appears by an atomic rename, and starts with a digest
of that name and its contents. So a file that is damaged, half written or misplaced is only a miss,
as is any failure to read or write.
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from glarray._errors import ignoring
from glarray._flags import flags

MOST_BYTES = 256 * 2**20
_BLOCK_BYTES = 4096  # the least that a file takes
_DIGEST_BYTES = 32
_OURS = re.compile(r"[0-9a-f]{64}\.glprogram(\.[0-9a-f]{16})?")  # nothing else is ever deleted


def _directory() -> Path | None:
    """Where the files go, or None if nowhere."""
    chosen = flags.CACHE_DIR
    if chosen is not None:
        return None if chosen == "off" else Path(chosen)
    platform: str = sys.platform
    for variable in ("XDG_CACHE_HOME", *["LOCALAPPDATA"] * (platform == "win32")):
        if (root := Path(os.environ.get(variable, ""))).is_absolute():
            return root / "glarray"
    try:
        return Path.home() / ("Library/Caches" if platform == "darwin" else ".cache") / "glarray"
    except RuntimeError:  # the user has no home
        return None


def _sha256(data: bytes) -> bytes:
    import hashlib  # noqa: PLC0415 - slow to import

    return hashlib.sha256(data).digest()


def _digest(path: Path, payload: bytes) -> bytes:
    return _sha256(path.name.encode() + payload)


class BinaryCache:
    """The files of one driver, which ``fingerprint`` tells from any other driver or version."""

    def __init__(self, fingerprint: str) -> None:
        self._fingerprint = fingerprint
        self._room: dict[Path, int] = {}  # what may be written before the next eviction

    def path(self, source: Sequence[str]) -> Path | None:
        """The file for a program, or None if the cache is off."""
        directory = _directory()
        if directory is None:
            return None
        key = _sha256("\0".join([self._fingerprint, *source]).encode()).hex()
        return directory / f"{key}.glprogram"

    def load(self, path: Path) -> bytes | None:
        """What was stored there, if it is intact."""
        data = b""
        with ignoring(OSError):
            data = path.read_bytes()
        digest, payload = data[:_DIGEST_BYTES], data[_DIGEST_BYTES:]
        if digest != _digest(path, payload):
            return None
        with ignoring(OSError):
            os.utime(path)  # eviction takes the longest unused
        return payload

    def store(self, path: Path, payload: bytes) -> None:
        """Store ``payload``, if that can be done."""
        directory = path.parent
        draft = path.with_name(f"{path.name}.{os.urandom(8).hex()}")
        with ignoring(OSError):
            directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft.write_bytes(_digest(path, payload) + payload)
            draft.replace(path)
            room = self._room.get(directory, 0) - len(payload) - _BLOCK_BYTES
            self._room[directory] = room if room > 0 else _evict(directory)
            return
        with ignoring(OSError):
            draft.unlink()


def _evict(directory: Path) -> int:
    """Delete the longest unused files until some room is free, and return how much that is."""
    files = []
    with os.scandir(directory) as entries:
        for entry in entries:
            if _OURS.fullmatch(entry.name):
                with ignoring(OSError):  # another process may be evicting too
                    status = entry.stat()
                    files.append((status.st_mtime_ns, status.st_size + _BLOCK_BYTES, entry.path))
    room = MOST_BYTES // 8
    excess = sum(size for _, size, _ in files) + room - MOST_BYTES
    for _, size, name in sorted(files):
        if excess <= 0:
            break
        with ignoring(OSError):
            Path(name).unlink()
        excess -= size
    return room
