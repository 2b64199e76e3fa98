"""Sums floats by bin with integer atomics, so that every run gives the same bits without a sort.

A bin keeps 96 bits below the leading bit of its largest term, and rounds only at the end.
"""

import math

import numpy as np

from glarray import _dtypes as dtypes
from glarray._algorithms.floats import ldexp
from glarray._algorithms.work_groups import largest_group
from glarray._dtypes import DType
from glarray._integers import ceil_div
from glarray._kernels.library import read_glsl
from glarray._kernels.primitive import Primitive
from glarray._recording.primitives import record_kernel
from glarray._recording.tensor import Tensor, full, where

_ADD = Primitive("fixed_point_add", read_glsl(__package__, "fixed_point.glsl"))

WORDS = 4  # of a bin
_WORK = 4096  # of one term: a few atomics at scattered places


def bin_sums(bins: Tensor, terms: Tensor, length: int) -> Tensor:
    """The sum of a vector of real floats in each of ``length`` bins, given as int32."""
    device, limits = terms.device, np.finfo(terms.dtype.dtype)
    exponents = full((length,), 0, dtypes.uint32, device)
    sums = full((length, WORDS), 0, dtypes.uint32, device)
    group, not_finite = largest_group(device, 256), 2 * limits.maxexp - 1
    groups = ceil_div(terms.size, group)
    record_kernel(
        _ADD,
        (groups, groups),
        arrays={"bins": bins, "terms": terms},
        updates={"exponents": exponents, "sums": sums},
        values={"count": terms.size, "groups": groups},
        constants={"GROUP": group, "PRECISION": limits.nmant, "NOT_FINITE": not_finite},
        work=_WORK * group,
    )
    scale = exponents.astype(dtypes.int32) - (limits.maxexp - 2)
    zero = full((), 0, terms.dtype, device)
    special = where(sums[:, 0] > 0, math.inf, zero) - where(sums[:, 1] > 0, math.inf, zero)
    return where(exponents == not_finite, special, ldexp(_as_float(sums, terms.dtype), scale))


def _as_float(sums: Tensor, dtype: DType) -> Tensor:
    """Rows of words in two's complement, least first, divided by 2**96."""
    negative = sums[:, -1] >= 1 << 31
    carry, magnitude = negative, full((), 0, dtype, sums.device)
    for k in range(WORDS):
        word = where(negative, ~sums[:, k], sums[:, k]) + carry.astype(dtypes.uint32)
        carry = carry & (word == 0)
        magnitude = magnitude * 2.0**-32 + word.astype(dtype)
    return where(negative, -magnitude, magnitude)
