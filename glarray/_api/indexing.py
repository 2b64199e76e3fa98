"""The standard's indexing functions. An index out of range raises IndexError."""

from __future__ import annotations

from glarray import _dtypes as dtypes
from glarray._algorithms import search
from glarray._api.arguments import axis_of, tensor_of
from glarray._api.array import Array, wrap
from glarray._api.subscripts import check_bounds, index_tensor
from glarray._graph.access import Shape
from glarray._graph.layout import broadcast_shapes
from glarray._recording.indexing import Coordinate, gather
from glarray._recording.tensor import Tensor


def _checked(name: str, x: Array, indices: Array, axis: int | None) -> tuple[Tensor, Tensor, int]:
    source = tensor_of(name, x)
    index = index_tensor(name, indices, source.device)
    if index.dtype not in dtypes.INTEGER:
        raise TypeError(f"{name}: indices must be integers, got {index.dtype}")
    if axis is None:
        source, axis = source.reshape((source.size,)), 0
    axis = axis_of(name, axis, source.ndim)
    check_bounds(name, index, axis, source.shape[axis])
    return source, index, axis


def take(x: Array, indices: Array, /, axis: int | None = None) -> Array:
    """The elements at ``indices`` along ``axis``, or in flat order."""
    return wrap(search.take(*_checked("take", x, indices, axis)))


def along_axis(
    name: str, x: Array, indices: Array, axis: int | None
) -> tuple[Tensor, list[Coordinate], Shape]:
    """A tensor, and the coordinates and shape of the elements that ``indices`` choose in it."""
    source, index, axis = _checked(name, x, indices, axis)
    if index.ndim != source.ndim:
        raise ValueError(f"{name}: indices need {source.ndim} axes, got shape {index.shape}")
    shape = broadcast_shapes(
        name, (*source.shape[:axis], 1, *source.shape[axis + 1 :]), index.shape
    )
    steps = zip(source.shape, source.layout.strides, strict=True)
    source = source.strided(source.shape, tuple([0 if size == 1 else step for size, step in steps]))
    return source, [index if k == axis else k for k in range(source.ndim)], shape


def take_along_axis(x: Array, indices: Array, /, axis: int | None = -1) -> Array:
    """From each line along ``axis``, the elements that the same line of ``indices`` names."""
    return wrap(gather(*along_axis("take_along_axis", x, indices, axis)))
