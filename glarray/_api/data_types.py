"""Converting between dtypes, and asking about them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from glarray import _dtypes as dtypes
from glarray._api.array import Array
from glarray._api.conventions.arguments import (
    DTypeLike,
    device_of,
    dtype_of,
    native_dtype_of,
    tensor_of,
)
from glarray._api.conventions.conversion import SCALAR_TYPES, cast, device_among, moved
from glarray._api.conventions.masks import is_selection, under_mask
from glarray._api.conventions.scalars import wrap, wrap_like
from glarray._api.marker import composite
from glarray._dtypes import DType
from glarray._runtime.device import Device, default_device

__all__ = [
    "astype",
    "can_cast",
    "finfo",
    "iinfo",
    "iscomplexobj",
    "isdtype",
    "isrealobj",
    "result_type",
]

KINDS = {
    "bool": dtypes.BOOLEAN,
    "signed integer": dtypes.SIGNED,
    "unsigned integer": dtypes.UNSIGNED,
    "integral": dtypes.INTEGER,
    "real floating": dtypes.REAL_FLOATING,
    "complex floating": dtypes.COMPLEX,
    "numeric": dtypes.NUMERIC,
}


@dataclass(frozen=True)
class FloatInfo:
    """The limits of a floating dtype. ``tiny`` is NumPy's name for ``smallest_normal``."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    tiny: float
    dtype: DType
    epsneg: float
    resolution: float
    smallest_subnormal: float
    precision: int
    nmant: int
    nexp: int
    minexp: int
    maxexp: int


@dataclass(frozen=True)
class IntegerInfo:
    """The limits of an integer dtype."""

    bits: int
    max: int
    min: int
    dtype: DType


def _dtype_in(name: str, value: Any) -> DType:
    is_array = isinstance(value, Array | np.ndarray | np.generic)
    return dtype_of(name, value.dtype if is_array else value)


def _dtype_with_limits(name: str, value: Any) -> DType:
    try:
        return _dtype_in(name, value)
    except TypeError as error:
        raise ValueError(str(error)) from None


@composite
def astype(
    x: Array, dtype: DTypeLike, /, *, copy: bool = True, device: Device | None = None
) -> Array:
    """``x`` converted to ``dtype``. Floats become integers by truncation.

    >>> print(astype(asarray([1.7, -1.7]), int32))
    [ 1 -1]
    """
    wanted = dtype if type(dtype) is DType else native_dtype_of("astype", dtype)
    if is_selection(x) and device is None and wanted is not x.dtype:
        chosen = under_mask("astype", lambda y: cast("astype", y, wanted), x)
        if chosen is not None:
            return chosen
    source = tensor_of("astype", x)
    result = cast("astype", source, wanted)
    if device is not None:
        result = moved(result, device_of("astype", device))
    if not isinstance(x, Array):
        return wrap(result)
    if result is not source:
        return wrap_like(x, result)
    return x.copy() if copy else x


@composite
def can_cast(from_: DTypeLike | Array, to: DTypeLike, /, casting: Any = "safe") -> bool:
    """Whether ``from_`` casts to ``to`` by that rule, on its device if it is an array.

    >>> can_cast(int16, float32)
    True
    """
    source, target = _dtype_in("can_cast", from_), dtype_of("can_cast", to)
    return np.can_cast(source.dtype, target.dtype, casting)


def finfo(type: DTypeLike | Array, /) -> FloatInfo:
    """The limits of a floating dtype, or of each part of a complex one.

    >>> finfo(float32).eps
    1.1920928955078125e-07
    """
    dtype = dtypes.real_part(_dtype_with_limits("finfo", type))
    if dtype not in dtypes.REAL_FLOATING:
        raise ValueError(f"finfo: {dtype} is not a floating dtype; use iinfo")
    limits = np.finfo(dtype.dtype)
    # NumPy's float64 is a float too, and widens float32 arrays where it would vanish in them.
    real = np.float64 if dtype is dtypes.float64 else float
    reals = ("eps", "max", "min", "smallest_normal", "tiny", "epsneg", "resolution")
    wholes = ("bits", "precision", "nmant", "nexp", "minexp", "maxexp")
    fields: dict[str, Any] = {name: int(getattr(limits, name)) for name in wholes}
    fields |= {name: real(getattr(limits, name)) for name in (*reals, "smallest_subnormal")}
    return FloatInfo(dtype=dtype, **fields)


def iinfo(type: DTypeLike | Array, /) -> IntegerInfo:
    """The limits of an integer dtype.

    >>> iinfo(int8).max
    127
    """
    dtype = _dtype_with_limits("iinfo", type)
    if dtype not in dtypes.INTEGER:
        raise ValueError(f"iinfo: {dtype} is not an integer dtype")
    limits = np.iinfo(dtype.dtype)
    return IntegerInfo(limits.bits, limits.max, limits.min, dtype)


def isdtype(dtype: DType, kind: DType | str | tuple[DType | str, ...]) -> bool:
    """Whether ``dtype`` is ``kind``: a dtype, a name such as "integral", or a tuple of those.

    >>> isdtype(int8, "integral")
    True
    """
    dtype = dtype_of("isdtype", dtype)
    matches = []
    for one in kind if isinstance(kind, tuple) else (kind,):
        if isinstance(one, str) and one not in KINDS:
            raise ValueError(f"isdtype: {one!r} is not a kind; use {', '.join(map(repr, KINDS))}")
        matches.append(
            dtype in KINDS[one] if isinstance(one, str) else dtype is dtype_of("isdtype", one)
        )
    return any(matches)


def result_type(*arrays_and_dtypes: Any) -> DType:
    """The dtype that arrays, dtypes and Python scalars promote to.

    >>> result_type(int8, uint8)
    glarray.int16
    """
    if not arrays_and_dtypes:
        raise ValueError("result_type: at least one array or dtype is needed")
    device = device_among(arrays_and_dtypes) or default_device()
    strong = [_dtype_in("result_type", x) for x in arrays_and_dtypes if type(x) not in SCALAR_TYPES]
    result = dtypes.bool
    # Floats first: int8 and uint16 each fit a float32, although their promotion does not.
    for dtype in sorted(strong, key=lambda dtype: dtype not in dtypes.FLOATING):
        result = device.promote(result, dtype)
    for x in arrays_and_dtypes:
        if type(x) in SCALAR_TYPES:
            result = device.promote_scalar(result, type(x))
    return result


@composite
def iscomplexobj(x: Any) -> bool:
    """Whether the dtype of ``x`` is complex.

    >>> iscomplexobj([1j])
    True
    """
    return tensor_of("iscomplexobj", x).dtype in dtypes.COMPLEX


@composite
def isrealobj(x: Any) -> bool:
    """Whether the dtype of ``x`` is not complex.

    >>> isrealobj([1j])
    False
    """
    return tensor_of("isrealobj", x).dtype not in dtypes.COMPLEX
