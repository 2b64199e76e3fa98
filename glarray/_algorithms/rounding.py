"""Rounding to decimal places, with ties to even."""

from __future__ import annotations

import math
import sys

import numpy as np

from glarray import _dtypes as dtypes
from glarray._recording.primitives import make_complex
from glarray._recording.tensor import Tensor, apply, full


def _rounded(x: Tensor, places: int) -> Tensor:
    digits = abs(places)
    scale = 10.0**digits if digits <= sys.float_info.max_10_exp else math.inf
    if places > 0:
        return apply("round", x * scale) / scale
    return apply("round", x / scale) * scale


def _rounded_whole(x: Tensor, digits: int) -> Tensor:
    """Integers rounded to a multiple of ``10**digits``. Floats would lose their low digits."""
    wide = dtypes.uint64 if x.dtype is dtypes.uint64 else dtypes.int64
    if digits >= len(str(np.iinfo(wide.dtype).max)):
        return full(x.shape, 0, x.dtype, x.device)
    unit, whole = 10**digits, x.astype(wide)
    count, rest = apply("floor_divide", whole, unit), apply("remainder", whole, unit)
    goes_up = rest + (count & 1) > unit // 2
    return apply("multiply", count + goes_up.astype(wide), unit).astype(x.dtype)


def to_decimals(x: Tensor, places: int) -> Tensor:
    """``x`` rounded to a multiple of ``10**-places``."""
    if not places or (places > 0 and x.dtype not in dtypes.FLOATING):
        return apply("round", x)
    if x.dtype not in dtypes.FLOATING:
        return _rounded_whole(x, -places)
    if x.dtype in dtypes.COMPLEX:  # a complex product would spread a NaN to the other part
        return make_complex(*[_rounded(apply(part, x), places) for part in ("real", "imag")])
    return _rounded(x, places)
