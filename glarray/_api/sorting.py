"""The standard's sorting functions.

Every sort is stable, and puts NaN last in either direction. As in NumPy, complex numbers sort by
real part and then by imaginary part, and ``axis=None`` sorts the flattened array. NumPy's
``kind`` is accepted and changes nothing.
"""

from __future__ import annotations

from glarray._algorithms import sort as algorithm
from glarray._api.array import Array
from glarray._api.conventions.arguments import axis_of, tensor_of
from glarray._api.conventions.scalars import wrap
from glarray._api.marker import composite
from glarray._recording.tensor import Tensor

__all__ = ["argsort", "sort"]

_KINDS = (None, "stable", "quicksort", "mergesort", "heapsort")


def _along(name: str, x: Array, axis: int | None, kind: str | None) -> tuple[Tensor, int]:
    if kind not in _KINDS:
        raise ValueError(f"{name}: kind must be one of {_KINDS}, got {kind!r}")
    tensor = tensor_of(name, x)
    if axis is None:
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
    """The indices that sort ``x`` along ``axis``. Equal elements keep their order."""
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
    """A sorted copy of ``x``. Many integers are sorted faster if their range is narrow."""
    return wrap(algorithm.sort(*_along("sort", x, axis, kind), bool(descending)))
