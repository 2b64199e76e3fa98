"""Reading and writing the elements at given indices. One out of range raises IndexError."""

from __future__ import annotations

from typing import Any

import numpy as np

from glarray import _dtypes as dtypes
from glarray._algorithms import search
from glarray._algorithms.scatter_add import scatter_reduce
from glarray._api.array import Array
from glarray._api.conventions.arguments import axis_of, require_dtype, tensor_of
from glarray._api.conventions.conversion import operand
from glarray._api.conventions.keywords import Out, call_into
from glarray._api.conventions.scalars import wrap
from glarray._api.marker import composite
from glarray._api.subscripts import assigned, checked, index_tensor, parse, select
from glarray._dtypes import INTEGER, NEEDS_DOUBLES, Scalar
from glarray._graph.access import Shape
from glarray._graph.layout import broadcast_shapes
from glarray._kernels.ops import OPS
from glarray._recording.indexing import (
    Coordinate,
    assumed_within,
    bounds,
    gather,
    is_unreadable,
    scatter,
)
from glarray._recording.tensor import Tensor, apply, assign, exclusive, full, require_writable

__all__ = ["put_along_axis", "take", "take_along_axis"]


def _checked(name: str, x: Array, indices: Array, axis: int | None) -> tuple[Tensor, Tensor, int]:
    source = tensor_of(name, x)
    index = index_tensor(name, indices, source.device)
    if index.dtype not in dtypes.INTEGER:
        raise TypeError(f"{name}: indices must be integers, got {index.dtype}")
    if axis is None:
        source, axis = source.reshape((source.size,)), 0
    axis = axis_of(name, axis, source.ndim)
    return source, checked(name, index, axis, source.shape[axis]), axis


def by_mode(indices: Array, length: int, mode: str, name: str = "index") -> Array:
    """Indices from 0 to under ``length``: those outside wrap, are clipped, or raise."""
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"{name}: mode must be 'raise', 'wrap' or 'clip', got {mode!r}")
    index = indices._tensor
    if index.dtype in dtypes.INTEGER and index.dtype.itemsize < 8:
        index = index.astype(index.device.promote(index.dtype, index.device.config.default_int))
    if not index.size:
        return indices
    if mode == "raise" and length and is_unreadable(index):
        return wrap(assumed_within(index, 0, length - 1))
    if mode == "raise" or not length:
        low, high = bounds(index, (0, length - 1))
        if low < 0 or high >= length:
            raise ValueError(f"{name}: {low if low < 0 else high} is outside [0, {length})")
        return indices
    return wrap(
        index % length
        if mode == "wrap"
        else apply("minimum", apply("maximum", index, 0), length - 1)
    )


@composite
def take(
    x: Array, indices: Array, /, axis: int | None = None, out: Out = None, mode: str = "raise"
) -> Array:
    """The elements at ``indices`` along ``axis``, or in flat order.

    With ``mode`` "wrap" or "clip", indices outside the axis are brought into it, with no read-back.

    >>> print(take([5, 6, 7], [2, 0]))
    [7 5]
    """
    if out is not None:
        return call_into("take", out, take, x, indices, axis, mode=mode)
    if mode != "raise":
        source = tensor_of("take", x)
        length = source.size if axis is None else source.shape[axis_of("take", axis, source.ndim)]
        given = wrap(index_tensor("take", indices, source.device))
        x, indices = wrap(source), by_mode(given, length, mode, "take") if length else given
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


@composite
def take_along_axis(x: Array, indices: Array, /, axis: int | None = -1) -> Array:
    """From each line along ``axis``, the elements that the same line of ``indices`` names.

    >>> take_along_axis(asarray([[5, 6], [7, 8]]), asarray([[1], [0]])).tolist()
    [[6], [7]]
    """
    return wrap(gather(*along_axis("take_along_axis", x, indices, axis)))


@composite
def put_along_axis(arr: Array, indices: Array, values: Any, axis: int | None) -> None:
    """Write ``values`` to the elements that ``take_along_axis`` reads. The last value wins.

    >>> x = zeros((1, 3))
    >>> put_along_axis(x, asarray([[1]]), 9, 1)
    >>> print(x)
    [[0. 9. 0.]]
    """
    if not isinstance(arr, Array):
        raise TypeError(f"put_along_axis: arr must be a glarray array, got {arr!r}")
    require_writable(arr._tensor)
    if axis is None:
        flat, coordinates, shape = along_axis("put_along_axis", arr.flatten(), indices, 0)
        source = assigned("put_along_axis", flat, values, shape)
        with exclusive(flat):
            flat = arr._tensor.copy().reshape(flat.shape)  # another thread may have written
            scatter(flat, coordinates, shape, source)
            arr._tensor[...] = flat.reshape(arr.shape)
        return
    target, coordinates, shape = along_axis("put_along_axis", arr, indices, axis)
    scatter(target, coordinates, shape, assigned("put_along_axis", target, values, shape))


def at_terms(op: str, target: Tensor, values: Array | Scalar) -> Tensor:
    """The values that ``op.at`` combines into ``target``."""
    device = target.device
    terms: Tensor | Scalar = operand(f"{op}.at", values, device, wide=target.dtype in NEEDS_DOUBLES)
    if not isinstance(terms, Tensor):
        dtype = device.promote_scalar(target.dtype, type(terms))
        terms = full((), terms, dtype, device)
    if {target.dtype, terms.dtype} <= INTEGER:
        # Sums and products wrap alike in any width.
        return terms.astype(target.dtype) if op in ("add", "subtract", "multiply") else terms
    if "logical" not in op and not np.can_cast(terms.dtype.dtype, target.dtype.dtype, "same_kind"):
        raise TypeError(f"{op}.at: cannot put {terms.dtype} values in an array of {target.dtype}")
    return terms


def combine_at(op: str, target: Tensor, key: Any, values: Array | Scalar, /) -> None:
    """``target[key] = op(target[key], values)``, once for each time that an index occurs.

    Floats are combined in a fixed order, so every run gives the same bits.
    """
    require_dtype(f"{op}.at", target, OPS[op].dtypes)
    terms = at_terms(op, target, values)
    items, is_basic = parse(target, key)
    selection = None if is_basic else select(target, items)
    shape = target[items].shape if selection is None else selection.shape
    try:
        terms.layout.broadcast_strides(shape)
    except ValueError:
        raise ValueError(f"{op}.at: cannot broadcast shape {terms.shape} to {shape}") from None
    with exclusive(target):
        if selection is None:
            assign(target[items], apply(op, target[items], terms))
        else:
            scatter_reduce(op, selection.view, selection.coordinates, shape, terms)
