"""``mgrid`` and ``ogrid``, which make grids of coordinates from slices."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from glarray._api.array import Array
from glarray._api.conventions.arguments import DTypeLike
from glarray._api.creation import arange, meshgrid
from glarray._api.joining import stack
from glarray._api.marker import call_marked

__all__ = ["mgrid", "ogrid"]


def _numbers_of(item: object) -> tuple[Any, Any, Any]:
    if not isinstance(item, slice) or item.stop is None:
        raise TypeError(f"mgrid: each index must be a slice with a stop, got {item!r}")
    given = (
        0 if item.start is None else item.start,
        item.stop,
        1 if item.step is None else item.step,
    )
    start, stop, step = (np.asarray(x)[()] if isinstance(x, Array) else x for x in given)
    if any(map(np.ndim, (start, stop, step))):
        raise TypeError(f"mgrid: a slice must be of numbers, got {item!r}")
    return start, stop, step


def _is_count(step: object) -> bool:
    return isinstance(step, complex | np.complexfloating)


def _points(start: Any, stop: Any, step: Any, dtype: DTypeLike) -> Array:
    """By NumPy's formula, so that the same points come out as exact zeros."""
    if _is_count(step):
        size = int(abs(step))
        step = (stop - start) / float(size - 1) if size != 1 else 1
    else:
        size = math.ceil((stop - start) / step)
    if size < 0:
        raise ValueError(f"mgrid: a step of {step} does not lead from {start} to {stop}")
    points: Array = arange(size, dtype=dtype) * step + start
    return points.astype(dtype)


def _grid(key: Any, *, sparse: bool) -> Any:
    axes = [_numbers_of(item) for item in (key if isinstance(key, tuple) else (key,))]
    if not isinstance(key, tuple) and not _is_count(axes[0][2]):
        return arange(*axes[0])
    numbers = [abs(x) if _is_count(x) else x for axis in axes for x in axis]
    dtype: DTypeLike = np.result_type(0, *numbers)
    if not any(isinstance(x, np.generic) for x in numbers):  # the device's defaults apply
        dtype = float if any(isinstance(x, float) for x in numbers) else int
    lines = [_points(*axis, dtype) for axis in axes]
    if not isinstance(key, tuple):
        return lines[0]
    coordinates = meshgrid(*lines, sparse=sparse, indexing="ij")
    return coordinates if sparse else stack(coordinates)


class DenseGrid:
    """``mgrid[0:2, 0:1:5j]`` stacks the coordinates of a grid; a step of ``5j`` is 5 points."""

    __slots__ = ()

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Array:
        return call_marked("mgrid", _grid, key, sparse=False)  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return "glarray.mgrid"


class OpenGrid:
    """``ogrid[0:2, 0:1:5j]`` is a tuple of coordinates that broadcast to those of ``mgrid``."""

    __slots__ = ()

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        return call_marked("ogrid", _grid, key, sparse=True)

    def __repr__(self) -> str:
        return "glarray.ogrid"


mgrid, ogrid = DenseGrid(), OpenGrid()
