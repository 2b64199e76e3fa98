"""Layouts: everything about a view except its data and its offset.

Layouts are interned, so one dictionary look-up on them replaces an operation's checks. The table
is bounded, so equal layouts are usually, but not always, the same object: only caches may rely
on identity.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import prod
from types import EllipsisType, NoneType
from typing import Any

from glarray._dtypes import DType
from glarray._graph.access import Access, Shape, dense, dense_strides, merged, strides_on
from glarray._graph.cache import Cache

MAX_DIMENSIONS = 64

BasicIndex = int | slice | EllipsisType | None
BASIC_TYPES = frozenset({int, slice, EllipsisType, NoneType})

_NEW_AXIS = object()
_remembered = lru_cache(maxsize=1 << 12)


class NotBasicError(TypeError):
    """A key has an item that does not select a view."""


@dataclass(frozen=True, eq=False, slots=True)
class LayoutForm:
    """A layout without its sizes. These are interned too."""

    ndim: int
    dtype: DType
    device: Any
    writable: bool


class Layout:
    """Shape, strides (in elements), dtype and device of a view."""

    __slots__ = (
        "access",
        "dense",
        "device",
        "dtype",
        "form",
        "shape",
        "size",
        "sizes",
        "strides",
        "writable",
    )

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
        key = (len(shape), dtype.name, device, writable)
        self.form = _forms.get(key) or _forms.remember(
            key, LayoutForm(len(shape), dtype, device, writable)
        )
        self.sizes = shape + strides  # which, with the form, are all of it
        self.size = size = prod(shape)
        self.access: Access
        if len(shape) == 1 and size > 1:  # most new layouts, in a loop over x[:i]
            self.access, self.dense = ((size, strides[0]),), strides[0] == 1
        else:
            self.access = merged(zip(shape, strides, strict=True)) if size else dense(0)
            self.dense = self.access == dense(size)

    def restrided(self, shape: Shape, strides: Shape) -> Layout:
        """Another view of the same data."""
        return layout_of(shape, strides, self.dtype, self.device, self.writable)

    def indexed(self, key: Sequence[Any]) -> tuple[Layout, int]:
        """The layout that integers, slices, ``...`` and ``None`` select, and its offset.

        Any other item raises ``NotBasicError``. Loops index all the time, so this is written out.
        """
        sizes, strides = self.shape, self.strides
        # For each item None if it drops its axis, or else a length, and the step if that is not 1.
        kept: tuple[Any, ...] = (self,)
        axis = offset = 0
        for item in key:
            kind = type(item)
            try:
                if kind is int:
                    size = sizes[axis]
                    if not -size <= item < size:
                        break
                    offset += item % size * strides[axis]
                    kept += (None,)
                elif kind is slice:
                    start, stop, step = item.indices(sizes[axis])
                    offset += start * strides[axis]
                    if step == 1:
                        kept += (stop - start if stop > start else 0,)
                    else:
                        kept += ((len(range(start, stop, step)), step),)
                elif item is None:
                    kept += (_NEW_AXIS,)
                    continue
                elif item is ...:
                    skipped = _count_skipped(key, len(sizes))
                    kept += sizes[axis : axis + skipped]
                    axis += skipped
                    continue
                else:
                    raise NotBasicError
            except IndexError:
                if axis < len(sizes) or item is ...:
                    raise
                raise IndexError(f"too many indices for an array of shape {sizes}") from None
            axis += 1
        else:
            layout = _views.get(kept) or _views.remember(kept, self._keeping(kept[1:]))
            return layout, offset if layout.size else 0
        raise IndexError(f"index {item} is out of bounds for axis {axis} with size {size}")

    def _keeping(self, kept: Sequence[Any]) -> Layout:
        shape: Shape = ()
        strides: Shape = ()
        axis = 0
        for item in kept:
            if item is _NEW_AXIS:
                shape, strides = (*shape, 1), (*strides, 0)
                continue
            if item is not None:
                length, step = item if type(item) is tuple else (item, 1)
                shape += (length,)
                strides += (self.strides[axis] * step if length > 1 else 0,)
            axis += 1
        shape, strides = shape + self.shape[axis:], strides + self.strides[axis:]
        return layout_of(shape, strides, self.dtype, self.device, self.writable)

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


def _count_skipped(key: Sequence[Any], ndim: int) -> int:
    """The axes that a key's ellipsis stands for."""
    kinds = list(map(type, key))
    if not BASIC_TYPES.issuperset(kinds):
        raise NotBasicError
    if kinds.count(EllipsisType) > 1:
        raise IndexError("an index can have only one ellipsis (...)")
    return max(ndim - (len(key) - kinds.count(NoneType) - 1), 0)


_forms: Cache[tuple[object, ...], LayoutForm] = Cache(1 << 10)
_views: Cache[tuple[object, ...], Layout] = Cache(1 << 12)
_layouts: Cache[tuple[object, ...], Layout] = Cache(1 << 13)


def layout_of(
    shape: Shape, strides: Shape, dtype: DType, device: Any, writable: bool = True
) -> Layout:
    """The interned layout with these fields."""
    key = (shape, strides, dtype.name, device, writable)  # a name hashes faster than a dtype
    return _layouts.get(key) or _layouts.remember(
        key, Layout(shape, strides, dtype, device, writable)
    )


def dense_layout(shape: Shape, dtype: DType, device: Any) -> Layout:
    """The interned layout of a new array in C order."""
    key = (shape, dtype.name, device)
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
