"""Counts, for each line of the user's code, what ran where and what was moved."""

from __future__ import annotations

import contextlib
import linecache
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from glarray import _callers
from glarray._offload import policy
from glarray._offload.policy import state

_MOST_LINES = 30
_MOST_TIPS = 2
_SOURCE_WIDTH = 70
_CALL_BYTES = 300_000  # what could be moved in the time that a read-back waits
_LEAST_COST = 10 * _CALL_BYTES  # of a line that is worth a tip
# A part of the reason for a fallback, and what to do about it.
_REMEDIES = {
    "float64": "use float32 there, or pass --float32",
    "complex128": "use complex64 there, or pass --float32",
    "errstate": "take this line out of the errstate that raises",
    "other code holds": "write to a copy, or give the library a copy to keep",
    "an argument is a": "convert that argument once with np.array, before the loop",
    "a library asked": "call the library less often, or give it a copy of only what it needs",
    "": "use functions that the device has (docs/drop-in.md), or move this out of the loop",
}


@dataclass
class _Line:
    on_device: Counter[str] = field(default_factory=Counter)
    on_host: Counter[tuple[str, str]] = field(default_factory=Counter)
    uploaded: int = 0
    downloaded: int = 0
    read_backs: int = 0

    @property
    def cost(self) -> int:
        waits = self.read_backs + self.on_host.total()
        return self.uploaded + self.downloaded + _CALL_BYTES * waits

    @property
    def is_costly(self) -> bool:
        return bool(self.on_host) or self.cost >= _LEAST_COST

    def remedy(self) -> str:
        if self.on_host:
            (name, reason), _ = self.on_host.most_common(1)[0]
            remedy = next(text for part, text in _REMEDIES.items() if part in reason)
            return f"NumPy ran {name}, because {reason}: {remedy}"
        if self.uploaded > self.downloaded:
            return (
                "it uploads from the host: make the data with np functions or --device-random, or"
                " copy a library's array once with np.array"
            )
        if self.read_backs > 1 and self.downloaded < _CALL_BYTES * self.read_backs:
            return "it waits for small results: look at them less often, or work on whole arrays"
        return "it fetches whole arrays: do that less often, or on a copy of only the part needed"


def _amount(nbytes: int) -> str:
    units = ("B", "kB", "MB", "GB", "TB")
    power = min((len(str(nbytes)) - 1) // 3, len(units) - 1)
    return f"{nbytes / 1000**power:.3g} {units[power]}"


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else "?" for c in text)


def _place(where: tuple[str, int]) -> str:
    return _printable(f"{Path(where[0]).name}:{where[1]}")


class Report:
    """The counts of one ``reporting`` block. Printing it gives a table."""

    def __init__(self) -> None:
        self.lines: defaultdict[tuple[str, int], _Line] = defaultdict(_Line)

    def __str__(self) -> str:
        if not self.lines:
            size = policy.threshold()
            why = "there is no GPU" if size == policy.NEVER else f"no array had {size:,} elements"
            return f"glarray: NumPy computed everything, because {why}."
        lines = self.lines
        text = [f"{'line':24} {'GPU':>7} {'NumPy':>7} {'to GPU':>9} {'from GPU':>9}  source"]
        shown = sorted(lines, key=lambda k: (-lines[k].cost, -lines[k].on_device.total()))
        for where in sorted(shown[:_MOST_LINES]):
            line, source = lines[where], linecache.getline(*where).strip()[:_SOURCE_WIDTH]
            text.append(
                f"{_place(where):24} {line.on_device.total():7} {line.on_host.total():7}"
                f" {_amount(line.uploaded):>9} {_amount(line.downloaded):>9}  {_printable(source)}"
            )
            if line.on_device:
                text.append(f"    GPU: {', '.join(line.on_device)}")
            text += [f"    NumPy: {name}, as {_printable(why)}" for name, why in line.on_host]
        if len(shown) > _MOST_LINES:
            text.append(f"and {len(shown) - _MOST_LINES} lines that moved less")
        costly = [where for where in shown[:_MOST_TIPS] if lines[where].is_costly]
        text += ["", "To gain most:" if costly else "Little was moved."]
        text += [f"  {_place(where)}: {_printable(lines[where].remedy())}." for where in costly]
        return "\n".join(text)


_open: list[Report] = []


@contextlib.contextmanager
def reporting() -> Iterator[Report]:
    """Count the calls of the block, on any thread."""
    _open.append(result := Report())
    state.is_reporting = True
    policy.refresh()
    try:
        yield result
    finally:
        _open.remove(result)
        state.is_reporting = bool(_open)
        policy.refresh()


def _lines() -> list[_Line]:
    frame = sys._getframe(1)
    while frame.f_back is not None and not _callers.is_users(frame.f_globals):
        frame = frame.f_back
    return [each.lines[frame.f_code.co_filename, frame.f_lineno] for each in _open]


def computed(name: str) -> None:
    """Note a call that the device took."""
    for line in _lines() if _open else ():
        line.on_device[name] += 1


def fell_back(name: str, reason: str) -> None:
    """Note a call on large arrays that NumPy made."""
    for line in _lines() if _open else ():
        line.on_host[name, reason] += 1


def moved(uploaded: int = 0, downloaded: int = 0) -> None:
    """Note a copy between the host and the device."""
    for line in _lines() if _open else ():
        line.uploaded += uploaded
        line.downloaded += downloaded
        line.read_backs += bool(downloaded)
