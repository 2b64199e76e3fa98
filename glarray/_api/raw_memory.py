"""An array's memory: the methods that see it as another dtype, swap, resize or protect it."""

from __future__ import annotations

import math
from typing import Any

from glarray import _dtypes as dtypes
from glarray._api.array import Array
from glarray._api.conventions.arguments import DTypeLike, native_dtype_of, shape_of
from glarray._api.conventions.scalars import base_of_views, wrap_like, wrap_mutable
from glarray._api.marker import composite
from glarray._graph.layout import layout_of
from glarray._recording import lenses
from glarray._recording.tensor import Tensor, exclusive, full, require_writable
from glarray._recording.words import reinterpret


@composite
def view(self: Array, dtype: DTypeLike | None = None, type: Any = None) -> Array:
    """The same bytes as ``dtype``, whose size sets that of the last axis. Writes go both ways.

    >>> ones(1, float32).view(uint32).tolist()
    [1065353216]
    """
    if type not in (None, Array):
        raise TypeError(f"view: arrays have no subclasses, got {type!r}")
    x = base_of_views(self)
    wanted = x.dtype if dtype is None or dtype is Array else native_dtype_of("view", dtype)
    return wrap_like(self, x[...] if wanted is x.dtype else lenses.as_dtype(x, wanted))


def _field(name: str, x: Tensor, dtype: DTypeLike, offset: int) -> tuple[dtypes.DType, int]:
    wanted = native_dtype_of(name, dtype)
    if not 0 <= offset <= x.dtype.itemsize - wanted.itemsize or offset % wanted.itemsize:
        raise ValueError(f"{name}: {x.dtype} has no aligned {wanted} at byte {offset}")
    return wanted, offset // wanted.itemsize


@composite
def getfield(self: Array, dtype: DTypeLike, offset: int = 0) -> Array:
    """The view of the ``dtype`` that lies so many bytes into each element."""
    x = base_of_views(self)
    wanted, place = _field("getfield", x, dtype, offset)
    return wrap_like(self, lenses.as_dtype(x[..., None], wanted)[..., place])


@composite
def setfield(self: Array, val: Any, dtype: DTypeLike, offset: int = 0) -> None:
    """Write ``val`` to what ``getfield`` reads."""
    getfield(wrap_mutable(self._tensor), dtype, offset)[...] = val


@composite
def byteswap(self: Array, inplace: bool = False) -> Array:
    """The elements with the bytes of each real number reversed."""
    with exclusive(x := self._tensor):
        width = dtypes.real_part(x.dtype).itemsize
        if width == 1 or not x.size:
            swapped = x.copy()
        else:
            stream = reinterpret(x.reshape((x.size,)), dtypes.uint8)
            turned = stream.reshape((stream.size // width, width))[:, ::-1].reshape(stream.shape)
            swapped = reinterpret(turned, x.dtype).reshape(x.shape)
        if not inplace:
            return wrap_like(self, swapped)
        x[...] = swapped
    return self


@composite
def resize(self: Array, *new_shape: Any, refcheck: bool = True) -> None:
    """Give this array another shape, with zeros as new elements. Its views keep the old ones."""
    shape = shape_of("resize", new_shape[0] if len(new_shape) == 1 else new_shape or self.shape)
    with exclusive(x := self._tensor):
        require_writable(x)
        if not lenses.is_contiguous(x):
            raise ValueError("resize: the array must be contiguous; use the function resize")
        if (size := math.prod(shape)) != x.size:
            if x.size != x.cell.node.layout.size:
                raise ValueError("resize: a view cannot change its size; use the function resize")
            old, x = x.reshape((x.size,)), full((size,), 0, x.dtype, x.device)
            x[: old.size] = old[:size]
        self._value, self._scalar_if_0d = x.reshape(shape), False


def setflags(
    self: Array, write: bool | None = None, align: bool | None = None, uic: bool | None = None
) -> None:
    """Make this array read-only, or writable again. Its existing views stay as they are."""
    if uic:
        raise ValueError("setflags: uic cannot be set")
    if write is None:
        return
    x = self._tensor
    own = x.layout
    reach = 1
    for stride, size in sorted(zip(map(abs, own.strides), own.shape, strict=True)):
        if write and size > 1 and stride < reach:
            raise ValueError("setflags: a view that repeats elements cannot be writable; copy it")
        reach += stride * (size - 1)
    layout = layout_of(own.shape, own.strides, own.dtype, own.device, bool(write))
    self._value = Tensor(x.cell, layout, x.offset)
