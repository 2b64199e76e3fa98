"""NumPy's names for what the standard calls something else, or has as an attribute."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from glarray import _dtypes as dtypes
from glarray._api import elementwise, manipulation, statistical
from glarray._api.arguments import DTypeLike, axis_of, dtype_of, integer_of, tensor_of, viewed
from glarray._api.array import Array, wrap, wrap_mutable
from glarray._api.conversion import convert
from glarray._api.creation import asarray
from glarray._api.elementwise import add, multiply
from glarray._graph.access import Shape
from glarray._runtime.device import Device

absolute = elementwise.abs
amax = statistical.max
amin = statistical.min
arccos = elementwise.acos
arccosh = elementwise.acosh
arcsin = elementwise.asin
arcsinh = elementwise.asinh
arctan = elementwise.atan
arctan2 = elementwise.atan2
arctanh = elementwise.atanh
around = elementwise.round
asanyarray = asarray
bool_ = dtypes.bool
concatenate = manipulation.concat
conjugate = elementwise.conj
invert = elementwise.bitwise_invert
left_shift = elementwise.bitwise_left_shift
mod = elementwise.remainder
ndarray = Array
power = elementwise.pow
right_shift = elementwise.bitwise_right_shift
true_divide = elementwise.divide


def array(
    obj: Any,
    /,
    dtype: DTypeLike | None = None,
    *,
    copy: bool | None = True,
    ndmin: int = 0,
    device: Device | None = None,
) -> Array:
    """Like ``asarray``, but a copy by default, and with at least ``ndmin`` axes."""
    try:
        result = asarray(obj, dtype, device=device, copy=copy)
    except (OverflowError, TypeError, ValueError) as error:
        raise type(error)(str(error).replace("asarray:", "array:", 1)) from None
    missing = integer_of("array", "ndmin", ndmin) - result.ndim
    return result[(None,) * missing] if missing > 0 else result


def ascontiguousarray(a: Any, dtype: DTypeLike | None = None) -> Array:
    """``a`` with at least one axis, copied if its elements do not lie in C order."""
    name = "ascontiguousarray"
    source = wrap(viewed(name, a)) if isinstance(a, Array) else a
    x = convert(name, source, None if dtype is None else dtype_of(name, dtype), None)
    return wrap((x if x.layout.dense else x.copy()).reshape(x.shape or (1,)))


def copy(a: Array) -> Array:
    """An independent array with the same elements."""
    return wrap_mutable(tensor_of("copy", a).copy())


def lines(name: str, a: Array, axis: int | None, dtype: DTypeLike | None) -> tuple[Any, ...]:
    """The checked arguments of ``accumulate``. With no axis, ``a`` is flattened."""
    x = tensor_of(name, a)
    x = x.reshape((x.size,)) if axis is None or not x.ndim else x
    along = 0 if axis is None else axis_of(name, axis, x.ndim)
    return wrap(x), along, statistical.accumulator(name, x, dtype)


def cumsum(a: Array, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    """The running sum along ``axis``, or in flat order."""
    return add.accumulate(*lines("cumsum", a, axis, dtype))


def cumprod(a: Array, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    """The running product along ``axis``, or in flat order."""
    return multiply.accumulate(*lines("cumprod", a, axis, dtype))


def _shape(name: str, a: Any) -> Shape:
    return a.shape if isinstance(a, Array | np.ndarray) else tensor_of(name, a).shape


def shape(a: Any) -> Shape:
    """The size of each axis."""
    return _shape("shape", a)


def ndim(a: Any) -> int:
    """The number of axes."""
    return len(_shape("ndim", a))


def size(a: Any, axis: int | None = None) -> int:
    """The number of elements, in all or along ``axis``."""
    sizes = _shape("size", a)
    return math.prod(sizes) if axis is None else sizes[axis_of("size", axis, len(sizes))]


def iscomplexobj(x: Any) -> bool:
    """Whether the dtype of ``x`` is complex."""
    return tensor_of("iscomplexobj", x).dtype in dtypes.COMPLEX


def isrealobj(x: Any) -> bool:
    """Whether the dtype of ``x`` is not complex."""
    return tensor_of("isrealobj", x).dtype not in dtypes.COMPLEX
