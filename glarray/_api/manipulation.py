"""The standard's manipulation functions. Those that return a view run no kernel."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import prod

from glarray._api.arguments import (
    Axes,
    ShapeLike,
    all_viewed,
    axes_of,
    axis_of,
    integers_of,
    shape_of,
    tensors_of,
    viewed,
)
from glarray._api.array import Array, wrap, wrap_like, wrap_mutable
from glarray._graph import layout
from glarray._graph.access import Shape
from glarray._recording import indexing
from glarray._recording.creation import concatenate
from glarray._recording.signatures import common_dtype, device_of
from glarray._recording.tensor import Tensor


def broadcast_shapes(*shapes: ShapeLike) -> Shape:
    """The shape that all of ``shapes`` broadcast to."""
    name = "broadcast_shapes"
    return layout.broadcast_shapes(name, *[shape_of(name, shape) for shape in shapes])


def broadcast_arrays(*arrays: Array) -> tuple[Array, ...]:
    """Views of the arrays with one shape. Those that repeat elements are read-only."""
    sources = all_viewed("broadcast_arrays", arrays)
    shape = layout.broadcast_shapes("broadcast_arrays", *[x.shape for x in sources])
    return tuple([wrap_mutable(x if x.shape == shape else x.broadcast_to(shape)) for x in sources])


def broadcast_to(x: Array, /, shape: ShapeLike) -> Array:
    """A read-only view that repeats ``x`` to fill ``shape``."""
    source, sizes = viewed("broadcast_to", x), shape_of("broadcast_to", shape)
    try:
        return wrap_mutable(source.broadcast_to(sizes))
    except ValueError as error:
        raise ValueError(f"broadcast_to: {error}") from None


def joined(name: str, parts: Sequence[Tensor], axis: int) -> Tensor:
    """The parts, promoted and joined along ``axis``, which is not negative."""
    if len({(x.ndim, x.shape[:axis], x.shape[axis + 1 :]) for x in parts}) > 1:
        shapes = ", ".join(map(str, dict.fromkeys(x.shape for x in parts)))
        raise ValueError(f"{name}: shapes may differ only on axis {axis}, got {shapes}")
    layouts = [x.layout for x in parts]
    return concatenate(parts, axis, common_dtype(device_of(name, layouts), layouts))


def parts_of(name: str, arrays: Iterable[Array]) -> list[Tensor]:
    """The tensors of a sequence of at least one array."""
    if not isinstance(arrays, Iterable):
        raise TypeError(f"{name}: arrays must be a sequence, got {arrays!r}")
    parts = tensors_of(name, arrays)
    if not parts:
        raise ValueError(f"{name}: at least one array is needed")
    return parts


def concat(arrays: Sequence[Array], /, axis: int | None = 0) -> Array:
    """Join arrays along an existing axis. With ``axis=None`` they are flattened first."""
    parts = parts_of("concat", arrays)
    if axis is None:
        parts, axis = [x.reshape((x.size,)) for x in parts], 0
    return wrap_mutable(joined("concat", parts, axis_of("concat", axis, parts[0].ndim)))


def stack(arrays: Sequence[Array], /, axis: int = 0) -> Array:
    """Join arrays of one shape along a new axis."""
    parts = parts_of("stack", arrays)
    shapes = dict.fromkeys(x.shape for x in parts)
    if len(shapes) > 1:
        raise ValueError(f"stack: the arrays need one shape, got {', '.join(map(str, shapes))}")
    axis = axis_of("stack", axis, parts[0].ndim + 1)
    return wrap_mutable(joined("stack", [x[(*(slice(None),) * axis, None)] for x in parts], axis))


def unstack(x: Array, /, *, axis: int = 0) -> tuple[Array, ...]:
    """What each index along ``axis`` selects."""
    source = viewed("unstack", x)
    return tuple(wrap_mutable(source.move_axis(axis_of("unstack", axis, source.ndim), 0)))


def expand_dims(x: Array, /, axis: int | Sequence[int] = 0) -> Array:
    """The view with axes of size 1 at these positions of the result."""
    source, given = viewed("expand_dims", x), integers_of("expand_dims", "axis", axis)
    ndim = source.ndim + len(given)
    axes = axes_of("expand_dims", given, ndim)
    return wrap_mutable(source[tuple([None if k in axes else slice(None) for k in range(ndim)])])


def squeeze(x: Array, /, axis: Axes = None) -> Array:
    """The view without these axes of size 1, or without all of them."""
    source = viewed("squeeze", x)
    ones = [k for k, size in enumerate(source.shape) if size == 1]
    axes = ones if axis is None else axes_of("squeeze", axis, source.ndim)
    if not set(axes) <= set(ones):
        raise ValueError(f"squeeze: axis {axis} of shape {source.shape} does not have size 1")
    return wrap_like(
        x, source[tuple([0 if k in axes else slice(None) for k in range(source.ndim)])]
    )


def flip(x: Array, /, axis: Axes = None) -> Array:
    """The view with the order reversed along ``axis``, or along all axes."""
    source = viewed("flip", x)
    axes = axes_of("flip", axis, source.ndim)
    if not source.ndim:
        return wrap(source.snapshot())  # NumPy indexes it with ()
    return wrap_mutable(
        source[tuple([slice(None, None, -1 if k in axes else 1) for k in range(source.ndim)])]
    )


def moveaxis(x: Array, source: int | Sequence[int], destination: int | Sequence[int], /) -> Array:
    """The view with some axes moved, and the rest in their order."""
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


def permute_dims(x: Array, /, axes: Sequence[int]) -> Array:
    """The view with its axes in this order."""
    source = viewed("permute_dims", x)
    order = axes_of("permute_dims", integers_of("permute_dims", "axes", axes), source.ndim)
    if len(order) != source.ndim:
        raise ValueError(f"permute_dims: axes {axes} do not match shape {source.shape}")
    return wrap_like(x, source.permute(order))


def reshape(x: Array, /, shape: ShapeLike, *, copy: bool | None = None) -> Array:
    """The elements under another shape, in which one size may be -1. A view where possible."""
    source, given = viewed("reshape", x), integers_of("reshape", "shape", shape)
    sizes = given
    if given.count(-1) == 1 and 0 not in given:
        sizes = tuple([source.size // -prod(given) if size == -1 else size for size in given])
    if prod(sizes) != source.size or min(sizes, default=0) < 0:
        raise ValueError(f"reshape: cannot turn shape {source.shape} into {given}")
    if copy is False and source.layout.reshaped(sizes) is None:
        raise ValueError(f"reshape: this view of shape {source.shape} needs a copy to be {sizes}")
    return wrap_like(x, (source.copy() if copy else source).reshape(sizes))


def roll(x: Array, /, shift: int | Sequence[int], axis: Axes = None) -> Array:
    """Shift elements along ``axis``, or in flat order; those that leave come in at the start."""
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


def tile(x: Array, repetitions: int | Sequence[int], /) -> Array:
    """``x`` repeated so many times along each axis."""
    source, counts = viewed("tile", x), shape_of("tile", repetitions)
    counts = (1,) * (source.ndim - len(counts)) + counts
    source = source[(None,) * (len(counts) - source.ndim)]
    shape = tuple([count * size for count, size in zip(counts, source.shape, strict=True)])
    walk: list[tuple[int, int]] = []
    for count, size, stride in zip(counts, source.shape, source.layout.strides, strict=True):
        walk += [step for step in ((count, 0), (size, stride)) if step[0] != 1]
    repeated = source.strided(tuple([size for size, _ in walk]), tuple([step for _, step in walk]))
    return wrap_mutable(repeated.copy().reshape(shape))
