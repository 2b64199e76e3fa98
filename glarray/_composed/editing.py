"""New arrays with slices added, removed or turned."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from glarray._api.array import Array
from glarray._api.conventions.arguments import (
    Axes,
    ShapeLike,
    axes_of,
    axis_of,
    integer_of,
    shape_of,
)
from glarray._composed import core as xp
from glarray._composed.conventions import along, beside, composed, whole

__all__ = [
    "delete",
    "dsplit",
    "hsplit",
    "insert",
    "resize",
    "rollaxis",
    "rot90",
    "trim_zeros",
    "vsplit",
]


def _with_axis(arr: Array, axis: int | None) -> tuple[Array, int]:
    x = xp.ravel(arr) if axis is None else xp.asarray(arr)
    return x, axis_of("axis", 0 if axis is None else axis, x.ndim)


@composed
def delete(arr: Array, obj: Any, axis: int | None = None) -> Array:
    """``arr`` without the slices that ``obj`` chooses. Unless that is one index, it reads back.

    >>> print(delete([5, 6, 7], 1))
    [5 7]
    """
    x, axis = _with_axis(arr, axis)
    length = x.shape[axis]
    if type(obj) is int and -length <= obj < length:
        before, after = slice(obj % length), slice(obj % length + 1, None)
        return xp.concat([x[along(axis, before)], x[along(axis, after)]], axis)
    kept = xp.ones(length, bool, device=x.device)
    key = obj if isinstance(obj, slice) else beside(x, obj)
    if isinstance(key, Array) and key.dtype is xp.bool and key.shape != kept.shape:
        raise ValueError(f"a mask needs shape {kept.shape}, got {key.shape}")
    kept[key if isinstance(key, slice) or key.size else slice(0)] = False
    return xp.take(x, xp.flatnonzero(kept), axis)


@composed
def insert(arr: Array, obj: Any, values: Any, axis: int | None = None) -> Array:
    """``arr`` with ``values`` before the slices that ``obj`` chooses. It reads ``obj`` back.

    >>> print(insert([5, 7], 1, 6))
    [5 6 7]
    """
    x, axis = _with_axis(arr, axis)
    length, new = x.shape[axis], xp.asarray(values, x.dtype, device=x.device)
    places = beside(x, range(*obj.indices(length)) if isinstance(obj, slice) else obj)
    if places.ndim > 1:
        raise ValueError(f"obj must be an index, a slice or a vector, got shape {places.shape}")
    places = xp.flatnonzero(places) if places.dtype is xp.bool else whole(x, places)
    if places.size and not -length <= int(places.min()) <= int(places.max()) <= length:
        raise IndexError(f"index {obj} is out of bounds for axis {axis} of size {length}")
    if places.size == 1:
        new = xp.array(new, ndmin=x.ndim)
        new = new if places.ndim else xp.moveaxis(new, 0, axis)
        shape = (*x.shape[:axis], new.shape[axis], *x.shape[axis + 1 :])
        at = int(places.reshape(()))
        parts = (
            x[along(axis, slice(at))],
            xp.broadcast_to(new, shape),
            x[along(axis, slice(at, None))],
        )
        return xp.concat(parts, axis)
    places = xp.where(places < 0, places + length, places)
    places = places + xp.argsort(xp.argsort(places))  # each is moved on by those before it
    result = xp.empty_like(x, shape=(*x.shape[:axis], length + places.size, *x.shape[axis + 1 :]))
    is_old = xp.ones(result.shape[axis], bool, device=x.device)
    is_old[places] = False
    result[along(axis, places)], result[along(axis, is_old)] = new, x
    return result


@composed
def resize(a: Array, new_shape: ShapeLike) -> Array:
    """An array of a new shape, filled with the elements of ``a`` over and over.

    >>> print(resize([1, 2], 5))
    [1 2 1 2 1]
    """
    flat, shape = xp.ravel(a), shape_of("resize", new_shape)
    size = math.prod(shape)
    if not (flat.size and size):
        return xp.zeros_like(flat, shape=shape)
    return flat[xp.arange(size, device=flat.device) % flat.size].reshape(shape)


@composed
def trim_zeros(filt: Array, trim: str = "fb", axis: Axes = None) -> Array:
    """The view without the zeros at the front ("f") and back ("b"). It reads their number back.

    >>> print(trim_zeros([0, 1, 0, 2, 0]))
    [1 0 2]
    """
    x, sides = xp.asarray(filt), trim.lower()
    if sides not in ("f", "b", "fb", "bf"):
        raise ValueError(f"trim must be 'f', 'b' or 'fb', got {trim!r}")
    key = [slice(None)] * x.ndim
    for k in axes_of("trim_zeros", axis, x.ndim):
        used = xp.flatnonzero(x.any(tuple([other for other in range(x.ndim) if other != k])))
        key[k] = slice(0)
        if used.size:
            key[k] = slice(
                used[0] if "f" in sides else None, used[-1] + 1 if "b" in sides else None
            )
    return x[(*key, ...)]


@composed
def rot90(m: Array, k: int = 1, axes: Sequence[int] = (0, 1)) -> Array:
    """The view turned by ``k`` right angles, from the first of ``axes`` towards the second.

    >>> rot90([[1, 2], [3, 4]]).tolist()
    [[2, 4], [1, 3]]
    """
    x = xp.asarray(m)
    pair, turns = axes_of("rot90", axes, x.ndim), integer_of("rot90", "k", k) % 4
    if len(pair) != 2:
        raise ValueError(f"axes must be a pair, got {axes}")
    flipped = xp.flip(x, ((), pair[1], pair, pair[0])[turns])
    return xp.swapaxes(flipped, *pair) if turns % 2 else flipped


@composed
def rollaxis(a: Array, axis: int, start: int = 0) -> Array:
    """The view with one axis moved to just before the one that is now at ``start``.

    >>> rollaxis(ones((2, 3, 4)), 2).shape
    (4, 2, 3)
    """
    x = xp.asarray(a)
    axis, start = axis_of("rollaxis", axis, x.ndim), integer_of("rollaxis", "start", start)
    start = start if start == x.ndim else axis_of("rollaxis", start, x.ndim)
    return xp.moveaxis(x, axis, start - (axis < start))


def _split(ary: Array, cuts: Any, axis: int, ndim: int) -> list[Array]:
    x = xp.asarray(ary)
    if x.ndim < ndim:
        raise ValueError(f"the array needs {ndim} or more axes, got shape {x.shape}")
    return xp.split(x, cuts, min(axis, x.ndim - 1))


@composed
def vsplit(ary: Array, indices_or_sections: int | Sequence[int]) -> list[Array]:
    """``split`` along the first axis.

    >>> print(vsplit(eye(2), 2)[1])
    [[0. 1.]]
    """
    return _split(ary, indices_or_sections, 0, 2)


@composed
def hsplit(ary: Array, indices_or_sections: int | Sequence[int]) -> list[Array]:
    """``split`` along the second axis, or along a vector.

    >>> print(hsplit(arange(4), 2)[1])
    [2 3]
    """
    return _split(ary, indices_or_sections, 1, 1)


@composed
def dsplit(ary: Array, indices_or_sections: int | Sequence[int]) -> list[Array]:
    """``split`` along the third axis.

    >>> dsplit(ones((1, 1, 4)), 2)[0].shape
    (1, 1, 2)
    """
    return _split(ary, indices_or_sections, 2, 3)
