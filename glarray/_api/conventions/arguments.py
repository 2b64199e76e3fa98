"""Checks and normalises arguments. ``name`` is always the public function to blame."""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from glarray import _dtypes as dtypes
from glarray._api.array import Array
from glarray._api.conventions.conversion import convert, has_doubles, scalar_dtype
from glarray._api.conventions.scalars import base_of_views, wrap
from glarray._dtypes import DType
from glarray._graph.access import Shape
from glarray._recording.tensor import Tensor
from glarray._runtime.device import Device, default_device

Axes = int | Sequence[int] | None
ShapeLike = int | Sequence[int]
DTypeLike = DType | np.dtype[Any] | type | str
_SEQUENCES = (tuple, list, range)


def tensor_of(name: str, x: object) -> Tensor:
    """The tensor of an array, or of anything else that ``asarray`` takes."""
    if type(x) is not Array:
        return convert(name, x, None, None)
    return x._value if type(x._value) is Tensor else x._tensor


def viewed(name: str, x: object) -> Tensor:
    """``tensor_of`` for a function that returns a view. One of a scalar must not write back."""
    return base_of_views(x) if type(x) is Array else convert(name, x, None, None)


def array_of(name: str, x: object) -> Array:
    """An array itself, or a new one from anything else that ``asarray`` takes."""
    return x if type(x) is Array else wrap(convert(name, x, None, None))


def arrays_of(name: str, values: Iterable[object]) -> list[Array]:
    """An array for each value. Host data goes to the device of the arrays among them."""
    return list(map(wrap, tensors_of(name, values)))


def tensors_of(name: str, values: Iterable[object]) -> list[Tensor]:
    """The tensor of each value. Host data goes to the device of the arrays among them."""
    values = tuple(values)
    tensors = [x._tensor for x in values if type(x) is Array]
    if len(tensors) == len(values):
        return tensors
    device, wide = tensors[0].device if tensors else None, has_doubles(values)
    return [
        x._tensor if type(x) is Array else convert(name, x, None, device, wide=wide) for x in values
    ]


def all_viewed(name: str, values: Iterable[object]) -> list[Tensor]:
    """``tensors_of`` for a function that returns views, as ``viewed`` is to ``tensor_of``."""
    return tensors_of(name, [wrap(base_of_views(x)) if type(x) is Array else x for x in values])


def require_dtype(name: str, tensor: Tensor, allowed: Collection[DType]) -> None:
    """Raise unless the dtype of ``tensor`` is among ``allowed``."""
    if tensor.layout.dtype not in allowed:
        listed = ", ".join(key for key, dtype in dtypes.BY_NAME.items() if dtype in allowed)
        raise TypeError(f"{name}: not defined for {tensor.dtype}; convert to one of {listed}")


def as_floating(x: Tensor) -> Tensor:
    """``x``, with integers and booleans converted to the default floating dtype, as in NumPy."""
    return x if x.layout.dtype in dtypes.FLOATING else x.astype(x.device.config.default_float)


def integer_of(name: str, label: str, value: Any) -> int:
    """The argument called ``label``, as an integer."""
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{name}: {label} must be an integer, got {value!r}") from None


def real_of(name: str, label: str, value: Any) -> float:
    """The argument called ``label``, as a float."""
    if not isinstance(value, str | bytes | complex):
        with contextlib.suppress(TypeError):
            return float(value)
    raise TypeError(f"{name}: {label} must be a real number, got {value!r}")


def integers_of(name: str, label: str, value: Any) -> tuple[int, ...]:
    """The argument called ``label``, an integer or a sequence of them, as a tuple."""
    if type(value) is int:
        return (value,)
    try:
        if isinstance(value, _SEQUENCES) or getattr(value, "ndim", 0) > 0:
            return tuple(map(operator.index, value))
        return (operator.index(value),)
    except TypeError:
        raise TypeError(
            f"{name}: {label} must be an integer or a sequence of integers, got {value!r}"
        ) from None


def axis_of(name: str, axis: Any, ndim: int) -> int:
    """One axis, counted from the start. The error is both a ValueError and an IndexError."""
    number = axis if type(axis) is int else integer_of(name, "axis", axis)
    if not -ndim <= number < ndim:
        raise np.exceptions.AxisError(number, ndim, name)
    return number % ndim


def axes_of(name: str, axis: Any, ndim: int) -> tuple[int, ...]:
    """Distinct axes, counted from the start, in the order given. None stands for all."""
    if axis is None:
        return tuple(range(ndim))
    if type(axis) is int:
        return (axis_of(name, axis, ndim),)
    axes = tuple([axis_of(name, number, ndim) for number in integers_of(name, "axis", axis)])
    if len(set(axes)) < len(axes):
        raise ValueError(f"{name}: an axis is repeated in {axis}")
    return axes


def reduced_axes(name: str, axis: Axes, ndim: int) -> tuple[int, ...]:
    """``axes_of``, except that a 0-d array may be reduced along axis 0 or -1, as in NumPy."""
    return () if not ndim and type(axis) is int and axis in (0, -1) else axes_of(name, axis, ndim)


def shape_of(name: str, shape: Any) -> Shape:
    """A shape, from an integer or a sequence of them."""
    sizes = integers_of(name, "shape", shape)
    if sizes and min(sizes) < 0:
        raise ValueError(f"{name}: a size cannot be negative, got shape {sizes}")
    return sizes


def dtype_of(name: str, dtype_like: Any) -> DType:
    """A dtype, from one of ours, one of NumPy's, a name, or a Python type such as ``float``."""
    if type(dtype_like) is DType:
        return dtype_like
    if dtype_like is int or dtype_like is float or dtype_like is complex:
        return scalar_dtype(dtype_like, default_device())
    try:
        if isinstance(dtype_like, str | type | np.dtype):
            return dtypes.BY_NAME[np.dtype(dtype_like).name]
    except (KeyError, TypeError, ValueError):
        pass
    raise TypeError(f"{name}: {dtype_like!r} is not a dtype; use {', '.join(dtypes.BY_NAME)}")


def native_dtype_of(name: str, dtype_like: Any) -> DType:
    """``dtype_of``, for a function whose result's bytes would show a foreign byte order."""
    dtype = dtype_of(name, dtype_like)
    if isinstance(dtype_like, str | np.dtype) and not np.dtype(dtype_like).isnative:
        raise TypeError(
            f"{name}: a GPU has one byte order, got {dtype_like!r}; call np.asarray first"
        )
    return dtype


def device_of(name: str, device: object) -> Device:
    """A device. None stands for the default one."""
    if device is None:
        return default_device()
    if not isinstance(device, Device):
        raise ValueError(f"{name}: {device!r} is not a device; choose from glarray.devices()")
    return device
