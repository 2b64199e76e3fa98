"""Layouts: everything about a view except its data and its offset.

Layouts are interned, so one dictionary look-up on them replaces an operation's checks. The table
is bounded, so equal layouts are usually, but not always, the same object: only caches may rely
on identity.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from types import EllipsisType
from typing import Any

from glarray._dtypes import DType
from glarray._graph.access import Access, Shape, dense, dense_strides, merged, strides_on
from glarray._graph.cache import Cache

MAX_DIMENSIONS = 64

BasicIndex = int | slice | EllipsisType | None

_remembered = lru_cache(maxsize=1 << 12)


class Layout:
    """Shape, strides (in elements), dtype and device of a view."""

    __slots__ = ("access", "dense", "device", "dtype", "shape", "size", "strides", "writable")

    def __init__(
        self, shape: Shape, strides: Shape, dtype: DType, device: Any, writable: bool
    ) -> None:
        if len(shape) > MAX_DIMENSIONS:
            raise ValueError(f"an array has at most {MAX_DIMENSIONS} axes, got {len(shape)}")
        self.shape = shape
        self.strides = strides
        self.dtype = dtype
        self.device = device
        self.writable = writable
        self.size = prod(shape)
        self.access: Access = merged(zip(shape, strides, strict=True)) if self.size else dense(0)
        self.dense = self.access == dense(self.size)

    def restrided(self, shape: Shape, strides: Shape) -> Layout:
        """Another view of the same data."""
        return layout_of(shape, strides, self.dtype, self.device, self.writable)

    def indexed(self, key: Sequence[BasicIndex]) -> tuple[Layout, int]:
        """The layout that integers, slices, ``...`` and ``None`` select, and its offset."""
        spelled: tuple[object, ...] = (self,)
        for x in key:
            if type(x) is slice:  # with the types, because 1.0 equals 1 but is no index
                start, stop, step = x.start, x.stop, x.step
                spelled += ((start, stop, step, type(start), type(stop), type(step)),)
            else:
                spelled += (x,)
        try:
            known = _views.get(spelled)
        except TypeError:  # a slice's bound is an array
            return self._indexed(key)
        return known or _views.remember(spelled, self._indexed(key))

    def _indexed(self, key: Sequence[BasicIndex]) -> tuple[Layout, int]:
        sizes, steps = self.shape, self.strides
        shape: list[int] = []
        strides: list[int] = []
        axis = offset = 0
        for item in key:
            if item is None:
                shape.append(1)
                strides.append(0)
                continue
            if item is ...:
                if key.count(...) > 1:
                    raise IndexError("an index can have only one ellipsis (...)")
                skipped = max(len(sizes) - (len(key) - key.count(None) - 1), 0)
                shape += sizes[axis : axis + skipped]
                strides += steps[axis : axis + skipped]
                axis += skipped
                continue
            if axis == len(sizes):
                raise IndexError(f"too many indices for an array of shape {sizes}")
            size = sizes[axis]
            if type(item) is slice:
                start, stop, step = item.indices(size)
                length = len(range(start, stop, step))
                shape.append(length)
                strides.append(steps[axis] * step if length > 1 else 0)
            else:
                start = item
                if not -size <= start < size:
                    raise IndexError(
                        f"index {start} is out of bounds for axis {axis} with size {size}"
                    )
                start %= size
            offset += start * steps[axis]
            axis += 1
        layout = self.restrided((*shape, *sizes[axis:]), (*strides, *steps[axis:]))
        return layout, offset if layout.size else 0

    @_remembered
    def permuted(self, axes: tuple[int, ...]) -> Layout:
        """The layout with its axes in this order."""
        shape, strides = self.shape, self.strides
        return self.restrided(tuple([shape[a] for a in axes]), tuple([strides[a] for a in axes]))

    @_remembered
    def reshaped(self, shape: Shape) -> Layout | None:
        """The same elements under another shape, unless that takes a copy."""
        if prod(shape) != self.size:
            raise ValueError(f"cannot reshape an array of shape {self.shape} into {shape}")
        strides = dense_strides(shape) if self.dense else strides_on(self.access, shape)
        return None if strides is None else self.restrided(shape, strides)

    def broadcast_strides(self, shape: Shape) -> Shape:
        """The strides that repeat this view to fill ``shape``."""
        extra = len(shape) - len(self.shape)
        if extra < 0 or any(a not in (1, b) for a, b in zip(self.shape, shape[extra:])):  # noqa: B905
            raise ValueError(f"cannot broadcast shape {self.shape} to {shape}")
        own = zip(self.shape, self.strides, strict=True)
        return (0,) * extra + tuple([0 if size == 1 else stride for size, stride in own])

    @_remembered
    def broadcast_to(self, shape: Shape) -> Layout:
        """The read-only layout that repeats this view to fill ``shape``."""
        strides = self.broadcast_strides(shape)
        return layout_of(shape, strides, self.dtype, self.device, writable=False)

    def broadcast_access(self, shape: Shape) -> Access:
        """The access that repeats this view to fill ``shape``."""
        if shape == self.shape:
            return self.access
        return merged(zip(shape, self.broadcast_strides(shape), strict=True))


_views: Cache[tuple[object, ...], tuple[Layout, int]] = Cache(1 << 12)
_layouts: Cache[tuple[object, ...], Layout] = Cache(1 << 15)


def layout_of(
    shape: Shape, strides: Shape, dtype: DType, device: Any, writable: bool = True
) -> Layout:
    """The interned layout with these fields."""
    key = (shape, strides, dtype, device, writable)
    return _layouts.get(key) or _layouts.remember(key, Layout(*key))


def dense_layout(shape: Shape, dtype: DType, device: Any) -> Layout:
    """The interned layout of a new array in C order."""
    key = (shape, dtype, device)
    return _layouts.get(key) or _layouts.remember(
        key, layout_of(shape, dense_strides(shape), dtype, device)
    )


@_remembered
def broadcast_shapes(name: str, *shapes: Shape) -> Shape:
    """The shape that all of ``shapes`` broadcast to; ``name`` is the function to blame."""
    result = [1] * max(map(len, shapes), default=0)
    for shape in shapes:
        for axis, size in enumerate(shape, len(result) - len(shape)):
            if result[axis] == 1:
                result[axis] = size
            elif size not in (1, result[axis]):
                listed = " and ".join(map(str, shapes))
                raise ValueError(f"{name}: shapes {listed} cannot be broadcast together")
    return tuple(result)
