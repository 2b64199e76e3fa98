"""The standard's running sums and products."""

from __future__ import annotations

from glarray import _dtypes as dtypes
from glarray._algorithms.scan import scan
from glarray._api.arguments import DTypeLike, axis_of, tensor_of
from glarray._api.array import Array, wrap
from glarray._api.conversion import cast
from glarray._api.statistical import accumulator


def running(
    name: str, op: str, x: Array, axis: int | None, dtype: DTypeLike | None, initial: bool
) -> Array:
    """The running results of ``op`` along ``axis``, for the public function ``name``."""
    tensor = tensor_of(name, x)
    if not tensor.ndim:
        tensor = tensor[None]
    if axis is None and tensor.ndim > 1:
        raise ValueError(f"{name}: give an axis for an array of shape {tensor.shape}")
    number = 0 if axis is None else axis_of(name, axis, tensor.ndim)
    result = accumulator(name, tensor, dtype)
    tensor.device.require(name, result)
    if tensor.dtype in dtypes.COMPLEX:
        tensor = cast(name, tensor, result)
    return wrap(scan(op, tensor, number, result, initial=bool(initial)))


def cumulative_sum(
    x: Array,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Array:
    """The running sum along ``axis``, which only a vector may omit. Reads ``x`` twice.

    Floats are added in blocks, so they round less than in NumPy, and the same way on every run.
    Narrow integers are summed in the default integer's width.
    """
    return running("cumulative_sum", "add", x, axis, dtype, include_initial)


def cumulative_prod(
    x: Array,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Array:
    """The running product along ``axis``, which only a vector may omit.

    Narrow integers are multiplied in the default integer's width.
    """
    return running("cumulative_prod", "multiply", x, axis, dtype, include_initial)
