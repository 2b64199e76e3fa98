"""Changing the shape of an array, or the order of its elements. A view runs no kernel."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

from glarray._api.array import Array
from glarray._api.conventions.arguments import (
    Axes,
    ShapeLike,
    all_viewed,
    axes_of,
    axis_of,
    integers_of,
    reduced_axes,
    shape_of,
    viewed,
)
from glarray._api.conventions.keywords import in_reading_order, order_of
from glarray._api.conventions.scalars import wrap, wrap_like, wrap_mutable
from glarray._api.marker import composite
from glarray._graph import layout
from glarray._graph.access import Shape
from glarray._recording import indexing
from glarray._recording.lenses import is_contiguous
from glarray._recording.tensor import Tensor

__all__ = [
    "atleast_1d",
    "atleast_2d",
    "atleast_3d",
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "expand_dims",
    "flip",
    "fliplr",
    "flipud",
    "moveaxis",
    "permute_dims",
    "ravel",
    "reshape",
    "roll",
    "squeeze",
    "swapaxes",
    "transpose",
]


def broadcast_shapes(*shapes: ShapeLike) -> Shape:
    """The shape that all of ``shapes`` broadcast to.

    >>> broadcast_shapes((2, 1), (3,))
    (2, 3)
    """
    name = "broadcast_shapes"
    return layout.broadcast_shapes(name, *[shape_of(name, shape) for shape in shapes])


@composite
def broadcast_arrays(*arrays: Array) -> tuple[Array, ...]:
    """Views of the arrays with one shape. Those that repeat elements are read-only.

    >>> print(broadcast_arrays([1, 2], 7)[1])
    [7 7]
    """
    sources = all_viewed("broadcast_arrays", arrays)
    shape = layout.broadcast_shapes("broadcast_arrays", *[x.shape for x in sources])
    return tuple([wrap_mutable(x if x.shape == shape else x.broadcast_to(shape)) for x in sources])


@composite
def broadcast_to(x: Array, /, shape: ShapeLike) -> Array:
    """A read-only view that repeats ``x`` to fill ``shape``.

    >>> print(broadcast_to(7, 3))
    [7 7 7]
    """
    source, sizes = viewed("broadcast_to", x), shape_of("broadcast_to", shape)
    try:
        return wrap_mutable(source.broadcast_to(sizes))
    except ValueError as error:
        raise ValueError(f"broadcast_to: {error}") from None


@composite
def expand_dims(x: Array, /, axis: int | Sequence[int] = 0) -> Array:
    """The view with axes of size 1 at these positions of the result.

    >>> expand_dims([1, 2], 1).shape
    (2, 1)
    """
    source, given = viewed("expand_dims", x), integers_of("expand_dims", "axis", axis)
    ndim = source.ndim + len(given)
    axes = axes_of("expand_dims", given, ndim)
    return wrap_mutable(source[tuple([None if k in axes else slice(None) for k in range(ndim)])])


@composite
def squeeze(x: Array, /, axis: Axes = None) -> Array:
    """The view without these axes of size 1, or without all of them.

    >>> print(squeeze([[1], [2]]))
    [1 2]
    """
    source = viewed("squeeze", x)
    ones = [k for k, size in enumerate(source.shape) if size == 1]
    axes = ones if axis is None else reduced_axes("squeeze", axis, source.ndim)
    if not set(axes) <= set(ones):
        raise ValueError(f"squeeze: axis {axis} of shape {source.shape} does not have size 1")
    return wrap_like(
        x, source[tuple([0 if k in axes else slice(None) for k in range(source.ndim)])]
    )


_BACKWARDS = slice(None, None, -1)


@composite
def flip(x: Array, /, axis: Axes = None) -> Array:
    """The view with the order reversed along ``axis``, or along all axes.

    >>> print(flip([1, 2, 3]))
    [3 2 1]
    """
    source = viewed("flip", x)
    if axis is None and source.layout.shape:
        return wrap_mutable(source[(_BACKWARDS,) * len(source.layout.shape)])
    axes = axes_of("flip", axis, source.ndim)
    if not source.ndim:
        return wrap(source.snapshot())  # NumPy indexes it with ()
    return wrap_mutable(
        source[tuple([slice(None, None, -1 if k in axes else 1) for k in range(source.ndim)])]
    )


@composite
def moveaxis(x: Array, source: int | Sequence[int], destination: int | Sequence[int], /) -> Array:
    """The view with some axes moved, and the rest in their order.

    >>> moveaxis(ones((2, 3, 4)), 0, -1).shape
    (3, 4, 2)
    """
    tensor = viewed("moveaxis", x)
    moved, places = (axes_of("moveaxis", axes, tensor.ndim) for axes in (source, destination))
    if len(moved) != len(places):
        raise ValueError(
            f"moveaxis: source {source} and destination {destination} differ in length"
        )
    order = [axis for axis in range(tensor.ndim) if axis not in moved]
    for place, axis in sorted(zip(places, moved, strict=True)):
        order.insert(place, axis)
    return wrap_mutable(tensor.permute(order))


@composite
def permute_dims(x: Array, /, axes: Sequence[int]) -> Array:
    """The view with its axes in this order.

    >>> permute_dims(ones((2, 3, 4)), (1, 0, 2)).shape
    (3, 2, 4)
    """
    source = viewed("permute_dims", x)
    order = axes_of("permute_dims", integers_of("permute_dims", "axes", axes), source.ndim)
    if len(order) != source.ndim:
        raise ValueError(f"permute_dims: axes {axes} do not match shape {source.shape}")
    return wrap_like(x, source.permute(order))


@composite
def reshape(
    x: Array, /, shape: ShapeLike, order: str | None = "C", *, copy: bool | None = None
) -> Array:
    """The elements under another shape, in which one size may be -1. A view where possible.

    >>> reshape(arange(6), (2, -1)).shape
    (2, 3)
    """
    if order != "C":
        letter = order_of("reshape", order, source := viewed("reshape", x))
        if letter == "K":
            raise ValueError("reshape: order must be 'C', 'F' or 'A', got 'K'")
        if letter == "F":
            turned = integers_of("reshape", "shape", shape)[::-1]
            return reshape(wrap_like(x, source).T, turned, copy=copy).T
    source, given = viewed("reshape", x), integers_of("reshape", "shape", shape)
    sizes, count = given, source.layout.size
    if given.count(-1) == 1 and 0 not in given:
        axis, known = given.index(-1), abs(prod(given))
        sizes = (*given[:axis], count // known, *given[axis + 1 :])
    if prod(sizes) != count or (sizes and min(sizes) < 0):
        raise ValueError(f"reshape: cannot turn shape {source.shape} into {given}")
    if copy is False and source.layout.reshaped(sizes) is None:
        raise ValueError(f"reshape: this view of shape {source.shape} needs a copy to be {sizes}")
    return wrap_like(x, (source.copy() if copy else source).reshape(sizes))


@composite
def roll(x: Array, /, shift: int | Sequence[int], axis: Axes = None) -> Array:
    """Shift elements along ``axis``, or in flat order; those that leave come in at the start.

    >>> print(roll([1, 2, 3], 1))
    [3 1 2]
    """
    source = viewed("roll", x)
    if type(shift) is int and axis is None and source.ndim == 1:
        return wrap_mutable(indexing.roll(source, shift, 0))
    result = source.reshape((source.size,)) if axis is None else source
    shifts = integers_of("roll", "shift", shift)
    axes = integers_of("roll", "axis", 0 if axis is None else axis)
    if len(shifts) == 1:
        shifts *= len(axes)
    elif len(axes) == 1:
        axes *= len(shifts)
    if len(shifts) != len(axes):
        raise ValueError(f"roll: shift {shift} and axis {axis} differ in length")
    for distance, along in zip(shifts, axes, strict=True):
        result = indexing.roll(result, distance, axis_of("roll", along, result.ndim))
    return wrap_mutable((result if axes else result.copy()).reshape(source.shape))


@composite
def transpose(a: Array, axes: Sequence[int] | None = None) -> Array:
    """The view with its axes in this order, or reversed.

    >>> transpose(ones((2, 3))).shape
    (3, 2)
    """
    x = viewed("transpose", a)
    order = axes_of("transpose", axes, x.ndim)
    if len(order) != x.ndim:
        raise ValueError(f"transpose: axes {axes} do not match shape {x.shape}")
    return wrap_like(a, x.permute(order[::-1] if axes is None else order))


@composite
def swapaxes(a: Array, axis1: int, axis2: int) -> Array:
    """The view with two axes swapped.

    >>> swapaxes(ones((2, 3, 4)), 0, 2).shape
    (4, 3, 2)
    """
    x = viewed("swapaxes", a)
    first, second = (axis_of("swapaxes", axis, x.ndim) for axis in (axis1, axis2))
    return wrap_mutable(
        x.permute([{first: second, second: first}.get(k, k) for k in range(x.ndim)])
    )


@composite
def ravel(a: Array, order: str | None = "C") -> Array:
    """The elements along one axis: a view if they are contiguous, or else a copy.

    >>> print(ravel([[1, 2], [3, 4]], "F"))
    [1 3 2 4]
    """
    x = viewed("ravel", a)
    x = x if order == "C" else in_reading_order("ravel", x, order)
    return wrap_mutable((x if is_contiguous(x) else x.copy()).reshape((x.size,)))


def _flipped(name: str, m: Array, axis: int) -> Array:
    x = viewed(name, m)
    return wrap_mutable(x.along(axis_of(name, axis, x.ndim), slice(None, None, -1)))


@composite
def flipud(m: Array) -> Array:
    """The view with the order of its rows reversed.

    >>> print(flipud([1, 2]))
    [2 1]
    """
    return _flipped("flipud", m, 0)


@composite
def fliplr(m: Array) -> Array:
    """The view with the order of its columns reversed.

    >>> print(fliplr([[1, 2]]))
    [[2 1]]
    """
    return _flipped("fliplr", m, 1)


def with_axes(x: Tensor, ndim: int) -> Tensor:
    """A view with at least ``ndim`` axes. New ones go in front, except that a third goes behind."""
    x = x[(None,) * (min(ndim, 2) - x.ndim)]
    return x[..., None] if x.ndim < ndim else x


def _at_least(name: str, arrays: Sequence[Any], ndim: int) -> Any:
    sources = [viewed(name, x) for x in arrays]
    views = tuple([wrap_mutable(with_axes(x, ndim)) for x in sources])
    return views[0] if len(views) == 1 else views


@composite
def atleast_1d(*arrays: Any) -> Any:
    """A view with at least one axis, or a tuple of them for several arrays.

    >>> print(atleast_1d(5))
    [5]
    """
    return _at_least("atleast_1d", arrays, 1)


@composite
def atleast_2d(*arrays: Any) -> Any:
    """A view with at least two axes, or a tuple of them. A vector becomes a row.

    >>> print(atleast_2d([1, 2]))
    [[1 2]]
    """
    return _at_least("atleast_2d", arrays, 2)


@composite
def atleast_3d(*arrays: Any) -> Any:
    """A view with at least three axes, or a tuple of them. A matrix gains a last axis.

    >>> atleast_3d([1, 2]).shape
    (1, 2, 1)
    """
    return _at_least("atleast_3d", arrays, 3)
