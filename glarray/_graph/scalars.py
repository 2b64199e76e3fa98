"""Python scalars as the bytes that a shader reads them from."""

import math
from collections.abc import Callable
from struct import Struct
from typing import Any

import numpy as np

from glarray import _dtypes as dtypes
from glarray._dtypes import DType

Packer = Callable[[Any], bytes]

_pack_single = Struct("<f").pack
pack_double = Struct("<d").pack


def _pack_float32(value: float) -> bytes:
    try:
        return _pack_single(float(value))
    except OverflowError:
        return _pack_single(math.copysign(math.inf, value))


def _integer_packer(dtype: DType) -> Packer:
    limits = np.iinfo(dtype.dtype)
    low, high, length = limits.min, limits.max, max(dtype.itemsize, 4)

    def pack(value: int) -> bytes:
        value = int(value)
        if not low <= value <= high:
            raise OverflowError(f"Python integer {value} is out of bounds for {dtype}")
        return value.to_bytes(length, "little", signed=low < 0)

    return pack


# Narrow values fill a whole word.
PACKERS: dict[DType, Packer] = {
    dtypes.bool: lambda value: b"\1\0\0\0" if value else b"\0\0\0\0",
    **{dtype: _integer_packer(dtype) for dtype in dtypes.INTEGER},
    dtypes.float32: _pack_float32,
    dtypes.float64: lambda value: pack_double(float(value)),
    dtypes.complex64: lambda value: _pack_float32(value.real) + _pack_float32(value.imag),
    dtypes.complex128: lambda value: pack_double(float(value.real)) + pack_double(value.imag),
}
