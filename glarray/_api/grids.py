"""``mgrid``, which makes a grid of coordinates from slices."""

from __future__ import annotations

from typing import Any

from glarray._api.array import Array
from glarray._api.conventions.scalars import wrap_mutable
from glarray._api.creation import arange, linspace, meshgrid
from glarray._api.joining import stack
from glarray._api.marker import call_marked

__all__ = ["mgrid"]


def _points(item: object) -> Array:
    if not isinstance(item, slice) or item.stop is None:
        raise TypeError(f"mgrid: each index must be a slice with a stop, got {item!r}")
    start = 0 if item.start is None else item.start
    if isinstance(item.step, complex):
        return linspace(start, item.stop, int(abs(item.step)))
    return arange(start, item.stop, 1 if item.step is None else item.step)


def _grid(key: Any) -> Array:
    if not isinstance(key, tuple):
        return _points(key)
    return wrap_mutable(stack(meshgrid(*map(_points, key), indexing="ij"))._tensor)


class DenseGrid:
    """``mgrid[0:2, 0:1:5j]`` stacks the coordinates of a grid; a step of ``5j`` is 5 points."""

    __slots__ = ()

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Array:
        return call_marked("mgrid", _grid, key)

    def __repr__(self) -> str:
        return "glarray.mgrid"


mgrid = DenseGrid()
