"""NumPy's ufuncs that take numbers apart: into exponents, remainders, divisors and bits."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from glarray import _dtypes as dtypes
from glarray._algorithms import floats
from glarray._algorithms.number_theory import greatest_common_divisor, set_bits
from glarray._api import elementwise
from glarray._api.array import Array
from glarray._api.conventions.arguments import array_of, require_dtype, tensor_of
from glarray._api.conventions.keywords import Out, call_into
from glarray._api.conventions.scalars import wrap
from glarray._api.marker import composite
from glarray._api.ufuncs import Operand, as_ufunc, binary_ufunc, unary_ufunc
from glarray._dtypes import DType
from glarray._graph.layout import broadcast_shapes
from glarray._recording.tensor import Tensor, apply, full, power, where

__all__ = [
    "bitwise_count",
    "cbrt",
    "divmod",
    "fix",
    "float_power",
    "fmod",
    "frexp",
    "gcd",
    "heaviside",
    "lcm",
    "ldexp",
    "logaddexp2",
    "modf",
    "spacing",
]

_REAL = dtypes.ALL - dtypes.COMPLEX


def _promoted(name: str, x1: Any, x2: Any, least: DType, allowed: frozenset[DType]) -> list[Tensor]:
    """Two operands as tensors of one shape, and of one dtype that ``least`` promotes to."""
    tensors = [x for x in (x1, x2) if isinstance(x, Tensor)]
    shape, device = broadcast_shapes(name, *[x.shape for x in tensors]), tensors[0].device
    dtype = dtypes.bool
    for x in tensors:
        dtype = device.promote(dtype, x.dtype)
    for x in (x1, x2):
        dtype = dtype if isinstance(x, Tensor) else device.promote_scalar(dtype, type(x))
    if dtype is dtypes.bool or least in dtypes.FLOATING:
        dtype = device.promote(least, dtype)
    pair = [
        x.astype(dtype) if isinstance(x, Tensor) else full((), x, dtype, device) for x in (x1, x2)
    ]
    require_dtype(name, pair[0], allowed)
    return [x.broadcast_to(shape) for x in pair]


def _real_floating(name: str, x: Tensor) -> Tensor:
    require_dtype(name, x, _REAL)
    return x.astype(x.device.promote(x.dtype, dtypes.float32))


def _size(x: Tensor) -> Tensor:
    """Of integers, as unsigned ones, so that the least signed integer has one too."""
    return abs(x).astype(dtypes.BY_NAME[f"uint{8 * x.dtype.itemsize}"])


@binary_ufunc
def fmod(x1: Any, x2: Any) -> Tensor:
    """The remainder that has the sign of ``x1``, as in C."""
    x, y = _promoted("fmod", x1, x2, dtypes.int8, _REAL)
    if x.dtype in dtypes.FLOATING:
        return apply("copysign", abs(x) % abs(y), x)
    rest = (_size(x) % _size(y)).astype(x.dtype)
    return where(x < 0, -rest, rest)


@binary_ufunc
def gcd(x1: Any, x2: Any) -> Tensor:
    """The greatest common divisor."""
    x, y = _promoted("gcd", x1, x2, dtypes.bool, dtypes.INTEGER)
    return greatest_common_divisor(_size(x), _size(y)).astype(x.dtype)


@binary_ufunc
def lcm(x1: Any, x2: Any) -> Tensor:
    """The least common multiple. It wraps around."""
    x, y = _promoted("lcm", x1, x2, dtypes.bool, dtypes.INTEGER)
    return (_size(x) // greatest_common_divisor(_size(x), _size(y)) * _size(y)).astype(x.dtype)


@binary_ufunc
def heaviside(x1: Any, x2: Any) -> Tensor:
    """0 where ``x1`` is negative, 1 where it is positive, and ``x2`` where it is zero."""
    x, y = _promoted("heaviside", x1, x2, dtypes.float32, _REAL)
    return where(x == 0, y, apply("maximum", apply("sign", x), 0))


@binary_ufunc
def float_power(x1: Any, x2: Any) -> Tensor:
    """``x1 ** x2``, in the default float's precision or more."""
    device = (x1 if isinstance(x1, Tensor) else x2).device
    return power(*_promoted("float_power", x1, x2, device.config.default_float, dtypes.ALL))


@binary_ufunc
def logaddexp2(x1: Any, x2: Any) -> Tensor:
    """``log2(2**x1 + 2**x2)``, without early overflow."""
    x, y = _promoted("logaddexp2", x1, x2, dtypes.float32, _REAL)
    lesser_share = power(2.0, where(x == y, 0, -abs(x - y)))
    return apply("maximum", x, y) + apply("log1p", lesser_share) / math.log(2)


@binary_ufunc
def ldexp(x1: Any, x2: Any) -> Tensor:
    """``x1 * 2**x2``, with one rounding."""
    device, far = (x1 if isinstance(x1, Tensor) else x2).device, 1 << 14
    x = x1 if isinstance(x1, Tensor) else full((), x1, device.config.default_float, device)
    if not isinstance(x2, Tensor):
        x2 = full((), x2, device.promote_scalar(dtypes.bool, type(x2)), device)
    require_dtype("ldexp", x2, dtypes.INTEGER | dtypes.BOOLEAN)
    exponent = apply("minimum", apply("maximum", x2.astype(dtypes.float32), -far), far)
    x = _real_floating("ldexp", x).broadcast_to(broadcast_shapes("ldexp", x.shape, x2.shape))
    return floats.ldexp(x, exponent.astype(dtypes.int32))


@unary_ufunc
def cbrt(x: Tensor) -> Tensor:
    """The real cube root."""
    x = _real_floating("cbrt", x)
    third = floats.exponents(x) // 3
    near_one = floats.ldexp(abs(x), -3 * third)
    root = near_one ** (1 / 3)
    root = root + (near_one / (root * root) - root) / 3
    is_regular = apply("isfinite", x) & (x != 0)
    return where(is_regular, apply("copysign", floats.ldexp(root, third), x), x)


@unary_ufunc
def spacing(x: Tensor) -> Tensor:
    """The step from ``x`` to the next float away from zero."""
    x = _real_floating("spacing", x)
    return apply("nextafter", x, where(x < 0, -math.inf, full((), math.inf, x.dtype, x.device))) - x


@unary_ufunc
def bitwise_count(x: Tensor) -> Tensor:
    """The number of bits that are set in the absolute value, as uint8."""
    require_dtype("bitwise_count", x, dtypes.INTEGER | dtypes.BOOLEAN)
    return set_bits(x.astype(dtypes.uint8) if x.dtype is dtypes.bool else _size(x))


def _pair_into(name: str, results: tuple[Array, Array], out: Any) -> tuple[Array, Array]:
    if not (isinstance(out, tuple) and len(out) == 2):
        raise TypeError(f"{name}: out must be a pair of arrays, got {out!r}")
    first, second = (
        x if target is None else call_into(name, target, lambda x: x, x)
        for x, target in zip(results, out, strict=True)
    )
    return first, second


@as_ufunc(2, 2)
@composite
def divmod(
    x1: Operand, x2: Operand, out1: Out = None, out2: Out = None, /, *, out: Any = None
) -> tuple[Array, Array]:
    """``x1 // x2`` and ``x1 % x2``.

    >>> print(divmod([7, -7], 2)[1])
    [1 1]
    """
    shapes = [tensor_of("divmod", x).shape for x in (x1, x2) if not np.isscalar(x)]
    broadcast_shapes("divmod", (), *shapes)
    return _pair_into(
        "divmod",
        (elementwise.floor_divide(x1, x2), elementwise.remainder(x1, x2)),
        (out1, out2) if out is None else out,
    )


@as_ufunc(1, 2)
@composite
def modf(
    x: Array, out1: Out = None, out2: Out = None, /, *, out: Any = None
) -> tuple[Array, Array]:
    """The fraction and the whole part, both with the sign of ``x``.

    >>> print(modf([1.25])[0])
    [0.25]
    """
    real = _real_floating("modf", tensor_of("modf", x))
    whole = apply("trunc", real)
    fraction = apply("copysign", where(apply("isinf", real), 0, real - whole), real)
    return _pair_into("modf", (wrap(fraction), wrap(whole)), (out1, out2) if out is None else out)


@as_ufunc(1, 2)
@composite
def frexp(
    x: Array, out1: Out = None, out2: Out = None, /, *, out: Any = None
) -> tuple[Array, Array]:
    """A fraction whose size is in [0.5, 1), and the int32 power of two that makes it ``x``.

    >>> print(frexp([8.0])[1])
    [4]
    """
    real = _real_floating("frexp", tensor_of("frexp", x))
    exponent = floats.exponents(real) + (apply("isfinite", real) & (real != 0))
    return _pair_into(
        "frexp",
        (wrap(floats.ldexp(real, -exponent)), wrap(exponent)),
        (out1, out2) if out is None else out,
    )


@composite
def fix(x: Array, out: Out = None) -> Array:
    """``x`` rounded towards zero.

    >>> print(fix([1.7, -1.7]))
    [ 1. -1.]
    """
    source = array_of("fix", x)
    require_dtype("fix", source._tensor, _REAL)
    return elementwise.trunc(source) if out is None else call_into("fix", out, fix, source)
