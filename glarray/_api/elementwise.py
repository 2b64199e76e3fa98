"""The standard's elementwise functions. They broadcast, and fuse with their neighbours."""

from __future__ import annotations

import builtins
import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from glarray import _dtypes as dtypes
from glarray._api.arguments import integer_of, require_dtype, tensor_of
from glarray._api.array import SCALAR_TYPES, Array, wrap
from glarray._api.conversion import operand, operands
from glarray._api.ufuncs import Ufunc, stored, writing_to
from glarray._dtypes import Scalar
from glarray._graph.layout import broadcast_shapes
from glarray._kernels.ops import OPS
from glarray._recording.indexing import bounds
from glarray._recording.primitives import make_complex
from glarray._recording.tensor import Tensor, apply, binary, full, power, unary

Operand = Array | Scalar
Out = Array | None


def _unary(name: str, x: Array, out: Out) -> Array:
    source = x._tensor if type(x) is Array else tensor_of(name, x)
    if out is None:
        return wrap(unary(OPS[name], source))
    with writing_to(out):
        return stored(name, unary(OPS[name], source), out)


def _part(name: str, x: Array, out: Out) -> Array:
    """NumPy's ``real`` and ``imag`` are no ufuncs: a 0-d array gives an array."""
    result = _unary(name, x, out)
    return x._like(result._tensor) if out is None and type(x) is Array else result


def _pair(name: str, x1: Operand, x2: Operand) -> Sequence[Any]:
    if type(x1) is Array:
        if type(x2) is Array:
            return x1._tensor, x2._tensor
        if type(x2) in SCALAR_TYPES:
            return x1._tensor, x2
    return operands(name, x1, x2)


def _binary(name: str, x1: Operand, x2: Operand, out: Out) -> Array:
    first, second = _pair(name, x1, x2)
    if out is None:
        return wrap(binary(OPS[name], first, second))
    with writing_to(out):
        return stored(name, binary(OPS[name], first, second), out)


def with_foreign(name: str, x: Array, other: object) -> Array:
    """An operator's answer to an operand that is no number: None equals no element."""
    if other is None and name in ("equal", "not_equal"):
        return wrap(full(x.shape, name == "not_equal", dtypes.bool, x.device))
    return NotImplemented  # type: ignore[no-any-return]


def _has_negative(exponent: Tensor | int) -> bool:
    if not isinstance(exponent, Tensor):
        return exponent < 0
    return exponent.dtype in dtypes.SIGNED and bounds(exponent, (0, 1 << 63))[0] < 0


def abs(x: Array, /, out: Out = None) -> Array:
    """The absolute value, which is real for complex input."""
    return _unary("abs", x, out)


def acos(x: Array, /, out: Out = None) -> Array:
    """The inverse cosine."""
    return _unary("acos", x, out)


def acosh(x: Array, /, out: Out = None) -> Array:
    """The inverse hyperbolic cosine."""
    return _unary("acosh", x, out)


@Ufunc
def add(x1: Operand, x2: Operand, /, out: Out = None) -> Array:
    """``x1 + x2``. Integers wrap around."""
    return _binary("add", x1, x2, out)


def asin(x: Array, /, out: Out = None) -> Array:
    """The inverse sine."""
    return _unary("asin", x, out)


def asinh(x: Array, /, out: Out = None) -> Array:
    """The inverse hyperbolic sine."""
    return _unary("asinh", x, out)


def atan(x: Array, /, out: Out = None) -> Array:
    """The inverse tangent."""
    return _unary("atan", x, out)


def atan2(x1: Operand, x2: Operand, /, out: Out = None) -> Array:
    """The angle of the point (``x2``, ``x1``), from -pi to pi."""
    return _binary("atan2", x1, x2, out)


def atanh(x: Array, /, out: Out = None) -> Array:
    """The inverse hyperbolic tangent."""
    return _unary("atanh", x, out)


def bitwise_and(x1: Operand, x2: Operand, /, out: Out = None) -> Array:
    """``x1 & x2``."""
    return _binary("bitwise_and", x1, x2, out)


def bitwise_invert(x: Array, /, out: Out = None) -> Array:
    """Every bit flipped."""
    return _unary("bitwise_invert", x, out)


def bitwise_left_shift(x1: Operand, x2: Operand, /, out: Out = None) -> Array:
    """``x1 << x2``."""
    return _binary("bitwise_left_shift", x1, x2, out)


def bitwise_or(x1: Operand, x2: Operand, /, out: Out = None) -> Array:
    """``x1 | x2``."""
    return _binary("bitwise_or", x1, x2, out)


def bitwise_right_shift(x1: Operand, x2: Operand, /, out: Out = None) -> Array:
    """``x1 >> x2``, which keeps the sign."""
    return _binary("bitwise_right_shift", x1, x2, out)


def bitwise_xor(x1: Operand, x2: Operand, /, out: Out = None) -> Array:
    """``x1 ^ x2``."""
    return _binary("bitwise_xor", x1, x2, out)


def ceil(x: Array, /, out: Out = None) -> Array:
    """The least whole number that is not below ``x``."""
    return _unary("ceil", x, out)


def clip(x: Array, /, min: Operand | None = None, max: Operand | None = None) -> Array:
    """``x`` limited to a range. It keeps its dtype, unless it is an integer and a bound is not."""
    source = result = tensor_of("clip", x)
    require_dtype("clip", source, dtypes.REAL | dtypes.BOOLEAN)
    for name, given in (("maximum", min), ("minimum", max)):
        if given is None:
            continue
        bound = operand("clip", given, source.device, wide=source.dtype in dtypes.NEEDS_DOUBLES)
        if isinstance(bound, Tensor):
            require_dtype("clip", bound, dtypes.REAL | dtypes.BOOLEAN)
            if bound.layout.shape != result.layout.shape:
                broadcast_shapes("clip", result.shape, bound.shape)
        elif type(bound) is complex:
            raise TypeError(f"clip: a bound must be real, got {bound!r}")
        elif type(bound) is int and result.dtype in dtypes.INTEGER:
            limits = np.iinfo(result.dtype.dtype)
            if bound < limits.min if name == "maximum" else bound > limits.max:
                continue
            bound = builtins.min(builtins.max(bound, limits.min), limits.max)
        result = apply(name, result, bound)
    if result is source:
        return wrap(source.copy())
    if result.dtype is not source.dtype and {source.dtype, result.dtype} <= dtypes.INTEGER:
        limits = np.iinfo(source.dtype.dtype)  # a bound beyond them must not wrap
        result = apply("minimum", apply("maximum", result, limits.min), limits.max)
    kinds = (dtypes.INTEGER, dtypes.REAL_FLOATING)
    same_kind = any({source.dtype, result.dtype} <= kind for kind in kinds)
    return wrap(result.astype(source.dtype) if same_kind else result)


def conj(x: Array, /, out: Out = None) -> Array:
    """The complex conjugate."""
    return _unary("conj", x, out)


def copysign(x1: Operand, x2: Operand, /, out: Out = None) -> Array:
    """The magnitude of ``x1`` with the sign of ``x2``."""
    return _binary("copysign", x1, x2, out)


def cos(x: Array, /, out: Out = None) -> Array:
    """The cosine of an angle in radians."""
    return _unary("cos", x, out)


def cosh(x: Array, /, out: Out = None) -> Array:
    """The hyperbolic cosine."""
    return _unary("cosh", x, out)


def divide(x1: Operand, x2: Operand, /, out: Out = None) -> Array:
    """``x1 / x2``, correctly rounded for real input."""
    return _binary("divide", x1, x2, out)


def equal(x1: Operand, x2: Operand, /, out: Out = None) -> Array:
    """``x1 == x2``."""
    return _binary("equal", x1, x2, out)


def exp(x: Array, /, out: Out = None) -> Array:
    """``e ** x``."""
    return _unary("exp", x, out)


def expm1(x: Array, /, out: Out = None) -> Array:
    """``exp(x) - 1``, accurate near zero."""
    return _unary("expm1", x, out)


def floor(x: Array, /, out: Out = None) -> Array:
    """The greatest whole number that is not above ``x``."""
    return _unary("floor", x, out)


def floor_divide(x1: Operand, x2: Operand, /, out: Out = None) -> Array:
    """``x1 // x2``. An integer divided by zero gives 0."""
    return _binary("floor_divide", x1, x2, out)


def greater(x1: Operand, x2: Operand, /, out: Out = None) -> Array:
    """``x1 > x2``."""
    return _binary("greater", x1, x2, out)


def greater_equal(x1: Operand, x2: Operand, /, out: Out = None) -> Array:
    """``x1 >= x2``."""
    return _binary("greater_equal", x1, x2, out)


def hypot(x1: Operand, x2: Operand, /, out: Out = None) -> Array:
    """``sqrt(x1**2 + x2**2)``, without early overflow."""
    return _binary("hypot", x1, x2, out)


def imag(x: Array, /, out: Out = None) -> Array:
    """The imaginary part, as a copy."""
    return _part("imag", x, out)


def isfinite(x: Array, /, out: Out = None) -> Array:
    """Whether ``x`` is neither infinite nor NaN."""
    return _unary("isfinite", x, out)


def isinf(x: Array, /, out: Out = None) -> Array:
    """Whether ``x``, or either part of it, is infinite."""
    return _unary("isinf", x, out)


def isnan(x: Array, /, out: Out = None) -> Array:
    """Whether ``x``, or either part of it, is NaN."""
    return _unary("isnan", x, out)


def less(x1: Operand, x2: Operand, /, out: Out = None) -> Array:
    """``x1 < x2``."""
    return _binary("less", x1, x2, out)


def less_equal(x1: Operand, x2: Operand, /, out: Out = None) -> Array:
    """``x1 <= x2``."""
    return _binary("less_equal", x1, x2, out)


def log(x: Array, /, out: Out = None) -> Array:
    """The natural logarithm."""
    return _unary("log", x, out)


def log10(x: Array, /, out: Out = None) -> Array:
    """The logarithm to base 10."""
    return _unary("log10", x, out)


def log1p(x: Array, /, out: Out = None) -> Array:
    """``log(1 + x)``, accurate near zero."""
    return _unary("log1p", x, out)


def log2(x: Array, /, out: Out = None) -> Array:
    """The logarithm to base 2."""
    return _unary("log2", x, out)


def logaddexp(x1: Operand, x2: Operand, /, out: Out = None) -> Array:
    """``log(exp(x1) + exp(x2))``, without early overflow."""
    return _binary("logaddexp", x1, x2, out)


@Ufunc
def logical_and(x1: Operand, x2: Operand, /, out: Out = None) -> Array:
    """Whether both are true."""
    return _binary("logical_and", x1, x2, out)


def logical_not(x: Array, /, out: Out = None) -> Array:
    """Whether ``x`` is false."""
    return _unary("logical_not", x, out)


@Ufunc
def logical_or(x1: Operand, x2: Operand, /, out: Out = None) -> Array:
    """Whether either is true."""
    return _binary("logical_or", x1, x2, out)


def logical_xor(x1: Operand, x2: Operand, /, out: Out = None) -> Array:
    """Whether exactly one is true."""
    return _binary("logical_xor", x1, x2, out)


@Ufunc
def maximum(x1: Operand, x2: Operand, /, out: Out = None) -> Array:
    """The greater of the two, or NaN if either is NaN."""
    return _binary("maximum", x1, x2, out)


@Ufunc
def minimum(x1: Operand, x2: Operand, /, out: Out = None) -> Array:
    """The lesser of the two, or NaN if either is NaN."""
    return _binary("minimum", x1, x2, out)


@Ufunc
def multiply(x1: Operand, x2: Operand, /, out: Out = None) -> Array:
    """``x1 * x2``. Integers wrap around."""
    return _binary("multiply", x1, x2, out)


def negative(x: Array, /, out: Out = None) -> Array:
    """``-x``."""
    return _unary("negative", x, out)


def nextafter(x1: Operand, x2: Operand, /, out: Out = None) -> Array:
    """The float next to ``x1`` in the direction of ``x2``."""
    return _binary("nextafter", x1, x2, out)


def not_equal(x1: Operand, x2: Operand, /, out: Out = None) -> Array:
    """``x1 != x2``."""
    return _binary("not_equal", x1, x2, out)


def positive(x: Array, /, out: Out = None) -> Array:
    """``+x``."""
    return _unary("positive", x, out)


def pow(x1: Operand, x2: Operand, /, out: Out = None) -> Array:
    """``x1 ** x2``. Signed integer exponents are read back, to refuse a negative one."""
    base, exponent = _pair("pow", x1, x2)
    if out is None:
        return wrap(_power(base, exponent))
    with writing_to(out):
        return stored("pow", _power(base, exponent), out)


def _power(base: Any, exponent: Any) -> Tensor:
    result = power(base, exponent)
    if result.layout.dtype.category == "signed" and result.size and _has_negative(exponent):
        raise ValueError("pow: integers have no negative powers; convert the base to a float")
    return result


def real(x: Array, /, out: Out = None) -> Array:
    """The real part: a copy if ``x`` is complex, or else ``x`` itself."""
    if out is None and type(x) is Array and x.dtype not in dtypes.COMPLEX:
        return x
    return _part("real", x, out)


def reciprocal(x: Array, /, out: Out = None) -> Array:
    """``1 / x``, correctly rounded."""
    return _unary("reciprocal", x, out)


def remainder(x1: Operand, x2: Operand, /, out: Out = None) -> Array:
    """``x1 % x2``, which has the sign of ``x2``."""
    return _binary("remainder", x1, x2, out)


def _rounded(x: Tensor, places: int) -> Tensor:
    digits = builtins.abs(places)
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


def round(x: Array, /, decimals: int = 0) -> Array:
    """``x`` rounded to so many decimal places, with ties to even."""
    source, places = tensor_of("round", x), integer_of("round", "decimals", decimals)
    if not places or (places > 0 and source.dtype not in dtypes.FLOATING):
        return wrap(apply("round", source))
    if source.dtype not in dtypes.FLOATING:
        return wrap(_rounded_whole(source, -places))
    if source.dtype in dtypes.COMPLEX:  # a complex product would spread a NaN to the other part
        parts = (_rounded(apply(part, source), places) for part in ("real", "imag"))
        return wrap(make_complex(*parts))
    return wrap(_rounded(source, places))


def sign(x: Array, /, out: Out = None) -> Array:
    """-1, 0 or 1; for complex input, ``x / abs(x)``."""
    return _unary("sign", x, out)


def signbit(x: Array, /, out: Out = None) -> Array:
    """Whether the sign bit is set, as it is in -0.0."""
    return _unary("signbit", x, out)


def sin(x: Array, /, out: Out = None) -> Array:
    """The sine of an angle in radians."""
    return _unary("sin", x, out)


def sinh(x: Array, /, out: Out = None) -> Array:
    """The hyperbolic sine."""
    return _unary("sinh", x, out)


def sqrt(x: Array, /, out: Out = None) -> Array:
    """The square root, correctly rounded for real input."""
    return _unary("sqrt", x, out)


def square(x: Array, /, out: Out = None) -> Array:
    """``x * x``."""
    return _unary("square", x, out)


@Ufunc
def subtract(x1: Operand, x2: Operand, /, out: Out = None) -> Array:
    """``x1 - x2``. Integers wrap around."""
    return _binary("subtract", x1, x2, out)


def tan(x: Array, /, out: Out = None) -> Array:
    """The tangent of an angle in radians."""
    return _unary("tan", x, out)


def tanh(x: Array, /, out: Out = None) -> Array:
    """The hyperbolic tangent."""
    return _unary("tanh", x, out)


def trunc(x: Array, /, out: Out = None) -> Array:
    """``x`` rounded towards zero."""
    return _unary("trunc", x, out)
