"""The standard's sorting functions, and NumPy's partitions.

Every sort is stable, and puts NaN last in either direction. As in NumPy, complex numbers sort by
real part and then by imaginary part, and ``axis=None`` sorts the flattened array. NumPy's
``kind`` is accepted and changes nothing.
"""

from __future__ import annotations

from collections.abc import Sequence

from glarray._algorithms import sort as algorithm
from glarray._api.array import Array
from glarray._api.conventions.arguments import axis_of, integers_of, tensor_of
from glarray._api.conventions.scalars import wrap
from glarray._api.marker import composite
from glarray._recording.tensor import Tensor

__all__ = ["argpartition", "argsort", "partition", "sort"]

_KINDS = (None, "stable", "quicksort", "mergesort", "heapsort")


def _along(name: str, x: Array, axis: int | None, kind: str | None) -> tuple[Tensor, int]:
    if kind not in _KINDS:
        raise ValueError(f"{name}: kind must be one of {_KINDS}, got {kind!r}")
    tensor = tensor_of(name, x)
    if axis is None or (name == "argsort" and not tensor.ndim and axis in (0, -1)):
        return tensor.reshape((tensor.size,)), 0
    return tensor, axis_of(name, axis, tensor.ndim)


@composite
def argsort(
    x: Array,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool = True,
) -> Array:
    """The indices that sort ``x`` along ``axis``. Equal elements keep their order.

    >>> print(argsort([7, 1, 5]))
    [1 2 0]
    """
    return wrap(algorithm.argsort(*_along("argsort", x, axis, kind), bool(descending)))


@composite
def sort(
    x: Array,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool = True,
) -> Array:
    """A sorted copy of ``x``. Many integers are sorted faster if their range is narrow.

    >>> print(sort([7, 1, 5], descending=True))
    [7 5 1]
    """
    return wrap(algorithm.sort(*_along("sort", x, axis, kind), bool(descending)))


def _around(
    name: str, x: Array, kth: int | Sequence[int] | Array, axis: int | None, kind: str
) -> tuple[Tensor, int, list[int]]:
    if kind != "introselect":
        raise ValueError(f"{name}: kind must be 'introselect', got {kind!r}")
    tensor, axis = _along(name, x, axis, None)
    given, length = integers_of(name, "kth", kth), tensor.shape[axis]
    for rank in given if tensor.size else ():
        if not -length <= rank < length:
            raise ValueError(f"{name}: kth {rank} is out of bounds for an axis of size {length}")
    return tensor, axis, sorted({rank % max(length, 1) for rank in given})


@composite
def argpartition(
    a: Array,
    kth: int | Sequence[int] | Array,
    axis: int | None = -1,
    kind: str = "introselect",
    *,
    descending: bool = False,
) -> Array:
    """The indices that put ``a`` in the order of ``partition``.

    >>> print(argpartition([7, 1, 5], 0)[0])
    1
    """
    x, axis, ranks = _around("argpartition", a, kth, axis, kind)
    if descending:
        return argsort(wrap(x), axis, descending=True)
    return wrap(algorithm.argpartition(x, axis, ranks))


@composite
def partition(
    a: Array,
    kth: int | Sequence[int] | Array,
    axis: int | None = -1,
    kind: str = "introselect",
    *,
    descending: bool = False,
) -> Array:
    """A copy with each element ``kth`` where sorting would put it, and none larger before it.

    None after it is smaller. The order on each side is the same on every run, but is not NumPy's.
    ``descending`` reverses the order, and takes a whole sort.

    >>> partition([7, 1, 5, 3], 1)[1].item()
    3
    """
    x, axis, ranks = _around("partition", a, kth, axis, kind)
    if descending:
        return sort(wrap(x), axis, descending=True)
    return wrap(algorithm.partition(x, axis, ranks))
