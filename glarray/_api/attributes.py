"""Questions about the shape and the memory of an array. They run no kernel."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from glarray._api.array import Array
from glarray._api.conventions.arguments import axis_of, tensor_of
from glarray._api.marker import composite
from glarray._graph.access import Shape
from glarray._recording.host_sharing import is_on_host
from glarray._recording.lenses import byte_places
from glarray._recording.tensor import Tensor

__all__ = ["may_share_memory", "ndim", "shape", "shares_memory", "size"]

_ORIGIN = np.zeros(1, np.uint8)


def _shape(name: str, a: Any) -> Shape:
    if isinstance(a, Array):
        return a.shape
    return tensor_of(name, a).shape if isinstance(a, list | tuple) else tuple(np.shape(a))


@composite
def shape(a: Any) -> Shape:
    """The size of each axis.

    >>> shape([[1, 2]])
    (1, 2)
    """
    return _shape("shape", a)


@composite
def ndim(a: Any) -> int:
    """The number of axes.

    >>> ndim([[1, 2]])
    2
    """
    return len(_shape("ndim", a))


@composite
def size(a: Any, axis: int | None = None) -> int:
    """The number of elements, in all or along ``axis``.

    >>> size(ones((2, 3)), 1)
    3
    """
    sizes = _shape("size", a)
    return math.prod(sizes) if axis is None else sizes[axis_of("size", axis, len(sizes))]


def _outline(x: Tensor) -> Any:
    """A NumPy array whose addresses have the pattern of the bytes of ``x``. It must not be read."""
    _, offset, strides = byte_places(x)
    start = np.lib.stride_tricks.as_strided(_ORIGIN, (offset + 1,), (1,))[-1:]
    return np.lib.stride_tricks.as_strided(start, (*x.shape, x.dtype.itemsize), (*strides, 1))


def _overlap(name: str, judge: Callable[[Any, Any], bool], a: Any, b: Any) -> bool:
    ours = [x._tensor for x in (a, b) if isinstance(x, Array)]
    if not ours:
        raise TypeError(f"{name}: needs a glarray array, got {a!r} and {b!r}")
    if len(ours) == 1:  # only an export by DLPack, under copy=False, is seen from outside
        return is_on_host(ours[0])
    first, second = (byte_places(x)[0] for x in ours)
    return first is second and all(x.size for x in ours) and judge(*map(_outline, ours))


@composite
def may_share_memory(a: Any, b: Any, /) -> bool:
    """Whether two arrays are views of the same elements, judged by their first and last ones.

    >>> x = arange(3)
    >>> may_share_memory(x, x[1:])
    True
    """
    return _overlap("may_share_memory", np.may_share_memory, a, b)


@composite
def shares_memory(a: Any, b: Any, /) -> bool:
    """Whether two arrays have a byte in common.

    >>> x = arange(4)
    >>> shares_memory(x[::2], x[1::2])
    False
    """
    return _overlap("shares_memory", np.shares_memory, a, b)
