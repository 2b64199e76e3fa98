"""Makes arrays of tensors, and decides whether a 0-d one acts as a scalar.

NumPy gives a scalar for ``x.sum()`` and a 0-d array for ``zeros(())``. Here both are arrays on the
device, and differ in one field. A scalar never changes: ``+=`` rebinds its name, and a view of it
is a view of a copy. Each function wraps its result in the way that NumPy's does.
"""

from __future__ import annotations

from glarray._algorithms.selection import Selection
from glarray._api.array import Array
from glarray._recording.tensor import Tensor

_new = object.__new__


def wrap(tensor: Tensor | Selection) -> Array:
    """The array for a computed result, which is a scalar if it is 0-d."""
    array = _new(Array)
    array._value = tensor
    array._scalar_if_0d = True
    return array


def wrap_mutable(tensor: Tensor) -> Array:
    """The array for a view or a newly created array, which is never a scalar."""
    array = _new(Array)
    array._value = tensor
    array._scalar_if_0d = False
    return array


def wrap_like(given: object, tensor: Tensor) -> Array:
    """The array for a function that gives a scalar for a scalar, and an array for an array."""
    array = _new(Array)
    array._value = tensor
    array._scalar_if_0d = (
        type(given) is Array and not given._value.layout.shape and given._scalar_if_0d
    )
    return array


def is_scalar(x: Array) -> bool:
    """Whether ``x`` stands for one of NumPy's scalars."""
    return x._scalar_if_0d and not x._value.layout.shape


def base_of_views(x: Array) -> Tensor:
    """The tensor to take views of: the array's own, or a copy if it is a scalar."""
    tensor = x._tensor
    return tensor if tensor.layout.shape or not x._scalar_if_0d else tensor.snapshot()
