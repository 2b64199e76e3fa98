"""Questions about the shape and the memory of an array. They run no kernel."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from glarray._api.array import Array
from glarray._api.conventions.arguments import axis_of, tensor_of
from glarray._api.marker import composite
from glarray._graph.access import Shape, reach
from glarray._graph.node import Cell
from glarray._recording.tensor import Tensor

__all__ = ["may_share_memory", "ndim", "shape", "size"]


def _shape(name: str, a: Any) -> Shape:
    return a.shape if isinstance(a, Array | np.ndarray) else tensor_of(name, a).shape


@composite
def shape(a: Any) -> Shape:
    """The size of each axis."""
    return _shape("shape", a)


@composite
def ndim(a: Any) -> int:
    """The number of axes."""
    return len(_shape("ndim", a))


@composite
def size(a: Any, axis: int | None = None) -> int:
    """The number of elements, in all or along ``axis``."""
    sizes = _shape("size", a)
    return math.prod(sizes) if axis is None else sizes[axis_of("size", axis, len(sizes))]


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
