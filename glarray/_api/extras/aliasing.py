"""Whether a write to one array can show in another."""

from __future__ import annotations

from typing import Any

from glarray._api.array import Array
from glarray._graph.access import reach
from glarray._graph.tape import Cell
from glarray._recording.tensor import Tensor


def _ends(x: Tensor) -> list[int]:
    return [x.offset + end for end in reach(x.layout.access)]


def may_share_memory(a: Any, b: Any, /) -> bool:
    """Whether two arrays are views of the same elements, judged by their first and last ones."""
    ours = [x._tensor for x in (a, b) if isinstance(x, Array)]
    if not ours:
        raise TypeError(f"may_share_memory: needs a glarray array, got {a!r} and {b!r}")
    if len(ours) == 1:  # only an export by DLPack, under copy=False, is seen from outside
        return type(ours[0].cell) is not Cell
    first, second = ours
    if first.cell is not second.cell or not (first.size and second.size):
        return False
    (low1, high1), (low2, high2) = map(_ends, ours)
    return low1 <= high2 and low2 <= high1
