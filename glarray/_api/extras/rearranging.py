"""NumPy's ways to turn, join and split arrays. Those that return a view run no kernel."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

from glarray._api.arguments import (
    array_of,
    axes_of,
    axis_of,
    integer_of,
    integers_of,
    tensors_of,
    viewed,
)
from glarray._api.array import Array, wrap_like, wrap_mutable
from glarray._api.manipulation import joined, parts_of
from glarray._recording.tensor import Tensor


def transpose(a: Array, axes: Sequence[int] | None = None) -> Array:
    """The view with its axes in this order, or reversed."""
    x = viewed("transpose", a)
    order = axes_of("transpose", axes, x.ndim)
    if len(order) != x.ndim:
        raise ValueError(f"transpose: axes {axes} do not match shape {x.shape}")
    return wrap_like(a, x.permute(order[::-1] if axes is None else order))


def swapaxes(a: Array, axis1: int, axis2: int) -> Array:
    """The view with two axes swapped."""
    x = viewed("swapaxes", a)
    first, second = (axis_of("swapaxes", axis, x.ndim) for axis in (axis1, axis2))
    return wrap_mutable(
        x.permute([{first: second, second: first}.get(k, k) for k in range(x.ndim)])
    )


def ravel(a: Array) -> Array:
    """The elements along one axis: a view if they are contiguous, or else a copy."""
    return array_of("ravel", a).ravel()


def _flipped(name: str, m: Array, axis: int) -> Array:
    x = viewed(name, m)
    return wrap_mutable(x.along(axis_of(name, axis, x.ndim), slice(None, None, -1)))


def flipud(m: Array) -> Array:
    """The view with the order of its rows reversed."""
    return _flipped("flipud", m, 0)


def fliplr(m: Array) -> Array:
    """The view with the order of its columns reversed."""
    return _flipped("fliplr", m, 1)


def _with_axes(x: Tensor, ndim: int) -> Tensor:
    """Axes of size 1 go in front, up to two axes in all, and a third goes behind."""
    x = x[(None,) * (min(ndim, 2) - x.ndim)]
    return x[..., None] if x.ndim < ndim else x


def _at_least(name: str, arrays: Sequence[Any], ndim: int) -> Any:
    sources = [viewed(name, x) for x in arrays]
    views = tuple([wrap_mutable(_with_axes(x, ndim)) for x in sources])
    return views[0] if len(views) == 1 else views


def atleast_1d(*arrays: Any) -> Any:
    """A view with at least one axis, or a tuple of them for several arrays."""
    return _at_least("atleast_1d", arrays, 1)


def atleast_2d(*arrays: Any) -> Any:
    """A view with at least two axes, or a tuple of them. A vector becomes a row."""
    return _at_least("atleast_2d", arrays, 2)


def atleast_3d(*arrays: Any) -> Any:
    """A view with at least three axes, or a tuple of them. A matrix gains a last axis."""
    return _at_least("atleast_3d", arrays, 3)


def vstack(tup: Sequence[Array]) -> Array:
    """Join arrays along the first axis. Vectors are rows."""
    return wrap_mutable(joined("vstack", [_with_axes(x, 2) for x in parts_of("vstack", tup)], 0))


def hstack(tup: Sequence[Array]) -> Array:
    """Join arrays along the second axis, or vectors end to end."""
    parts = [_with_axes(x, 1) for x in parts_of("hstack", tup)]
    return wrap_mutable(joined("hstack", parts, int(parts[0].ndim > 1)))


def dstack(tup: Sequence[Array]) -> Array:
    """Join arrays along the third axis."""
    return wrap_mutable(joined("dstack", [_with_axes(x, 3) for x in parts_of("dstack", tup)], 2))


def column_stack(tup: Sequence[Array]) -> Array:
    """Join arrays along the second axis. Vectors are columns."""
    parts = [x if x.ndim > 1 else x.reshape((x.size, 1)) for x in parts_of("column_stack", tup)]
    return wrap_mutable(joined("column_stack", parts, 1))


def append(arr: Array, values: Any, axis: int | None = None) -> Array:
    """A new array with ``values`` after ``arr``: along ``axis``, or with both flattened."""
    parts = tensors_of("append", (arr, values))
    if axis is None:
        parts, axis = [x.reshape((x.size,)) for x in parts], 0
    return wrap_mutable(joined("append", parts, axis_of("append", axis, parts[0].ndim)))


def _split(name: str, ary: Array, cuts: Any, axis: int, *, evenly: bool) -> list[Array]:
    x = viewed(name, ary)
    axis = axis_of(name, axis, x.ndim)
    length = x.shape[axis]
    if isinstance(cuts, Sequence) or getattr(cuts, "ndim", 0) > 0:
        edges = [0, *integers_of(name, "indices_or_sections", cuts), length]
    else:
        count = integer_of(name, "indices_or_sections", cuts)
        if count < 1 or (evenly and length % count):
            raise ValueError(f"{name}: cannot divide an axis of size {length} into {count} parts")
        edges = [0, *accumulate(length // count + (k < length % count) for k in range(count))]
    return [wrap_mutable(x.along(axis, slice(*ends))) for ends in pairwise(edges)]


def split(ary: Array, indices_or_sections: int | Sequence[int], axis: int = 0) -> list[Array]:
    """Views of so many equal parts along ``axis``, or of the parts between these indices."""
    return _split("split", ary, indices_or_sections, axis, evenly=True)


def array_split(ary: Array, indices_or_sections: int | Sequence[int], axis: int = 0) -> list[Array]:
    """Like ``split``, but the first parts may be one longer than the rest."""
    return _split("array_split", ary, indices_or_sections, axis, evenly=False)
