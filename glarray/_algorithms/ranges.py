"""Evenly spaced values, and where the elements of a matrix lie against a diagonal."""

from __future__ import annotations

import numpy as np

from glarray import _dtypes as dtypes
from glarray._dtypes import DType
from glarray._recording import creation
from glarray._recording.indexing import with_bounds
from glarray._recording.replay import replayed
from glarray._recording.tensor import Tensor, apply, where
from glarray._runtime.device import Device


def integer_range(start: int, step: int, size: int, dtype: DType, device: Device) -> Tensor:
    """``size`` integers from ``start`` on, ``step`` apart. Raises unless they fit ``dtype``."""
    ends, limits = sorted([start, start + step * (size - 1)]), np.iinfo(dtype.dtype)
    if ends[0] < limits.min or ends[1] > limits.max:
        raise OverflowError(f"arange: the values {ends[0]} to {ends[1]} do not fit {dtype}")
    result = creation.arange(size, dtype, device)
    if (start, step) != (0, 1):
        # The step need not fit the dtype, but arithmetic wraps, so its remainder does as well.
        result = result * ((step - limits.min) % (1 << limits.bits) + limits.min) + start
    return with_bounds(result, *ends)


def floating_range(start: float, step: float, size: int, dtype: DType, device: Device) -> Tensor:
    """``size`` floats from ``start`` on. As in NumPy, the first two, rounded, give the step."""
    with np.errstate(all="ignore"):
        first, second = np.array([start, start + step], dtypes.real_part(dtype).dtype)
        difference = float(second - first)
    counts = creation.arange(size, dtypes.real_part(dtype), device)
    return where(counts == 0, float(first), counts * difference + float(first)).astype(dtype)


@replayed
def evenly_spaced(start: Tensor, stop: Tensor, size: int, divisions: int) -> Tensor:
    """``size`` values along a new first axis, of which number ``divisions`` is exactly ``stop``."""
    ndim = max(start.ndim, stop.ndim)
    counts = creation.indices((size, *(1,) * ndim), 0, dtypes.real_part(start.dtype), start.device)
    step = (stop - start) / max(divisions, 1)
    fraction = counts / max(divisions, 1)
    # A step that overflows or vanishes is of no use.
    weighted = start * (1 - fraction) + stop * fraction
    stepped = where(step == 0, (stop - start) * fraction, counts * step) + start
    result = where(apply("isfinite", step), stepped, weighted)
    places = creation.indices(counts.shape, 0, dtypes.int64, start.device)
    return where(places == 0, start, where(places == divisions, stop, result))


def above_diagonal(rows: int, columns: int, k: int, device: Device) -> Tensor:
    """How many places each element of a matrix lies above diagonal ``k``."""
    dtype = dtypes.int32 if rows + columns < 1 << 30 else dtypes.int64
    row, column = (creation.indices((rows, columns), axis, dtype, device) for axis in (0, 1))
    return column - row - min(max(k, -rows), columns)
