"""Elementwise functions. They broadcast, and fuse with their neighbours."""

from __future__ import annotations

import builtins
import math
from typing import Any

import numpy as np

from glarray import _dtypes as dtypes
from glarray._algorithms import rounding
from glarray._api.array import Array
from glarray._api.conventions.arguments import (
    DTypeLike,
    as_floating,
    integer_of,
    real_of,
    require_dtype,
    tensor_of,
    tensors_of,
)
from glarray._api.conventions.conversion import operand
from glarray._api.conventions.keywords import Out, call_into, call_ufunc
from glarray._api.conventions.masks import is_selection, under_mask
from glarray._api.conventions.scalars import is_scalar, wrap, wrap_mutable
from glarray._api.conventions.traced import TracedFloat
from glarray._api.marker import composite
from glarray._api.subscripts import assigned
from glarray._api.ufunc_methods import ufunc
from glarray._api.ufuncs import (
    Operand,
    UnaryUfunc,
    binary_op,
    binary_ufunc,
    unary_op,
    unary_ufunc,
)
from glarray._graph.layout import broadcast_shapes
from glarray._recording import lenses
from glarray._recording.indexing import bounds
from glarray._recording.primitives import make_complex
from glarray._recording.tensor import Tensor, apply, exclusive, power, where
from glarray._recording.transfer import is_violated, to_host
from glarray._runtime import tracing

__all__ = [
    "abs",
    "acos",
    "acosh",
    "add",
    "angle",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "bitwise_and",
    "bitwise_invert",
    "bitwise_left_shift",
    "bitwise_or",
    "bitwise_right_shift",
    "bitwise_xor",
    "ceil",
    "clip",
    "conj",
    "copysign",
    "cos",
    "cosh",
    "deg2rad",
    "divide",
    "equal",
    "exp",
    "exp2",
    "expm1",
    "fabs",
    "floor",
    "floor_divide",
    "fmax",
    "fmin",
    "greater",
    "greater_equal",
    "hypot",
    "imag",
    "isfinite",
    "isinf",
    "isnan",
    "isneginf",
    "isposinf",
    "less",
    "less_equal",
    "log",
    "log10",
    "log1p",
    "log2",
    "logaddexp",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "maximum",
    "minimum",
    "multiply",
    "nan_to_num",
    "negative",
    "nextafter",
    "not_equal",
    "positive",
    "pow",
    "rad2deg",
    "real",
    "reciprocal",
    "remainder",
    "rint",
    "round",
    "sign",
    "signbit",
    "sin",
    "sinh",
    "sqrt",
    "square",
    "subtract",
    "tan",
    "tanh",
    "trunc",
    "ufunc",
]

abs = unary_op("abs", "The absolute value, which is real for complex input.")
acos = unary_op("acos", "The inverse cosine.")
acosh = unary_op("acosh", "The inverse hyperbolic cosine.")
add = binary_op("add", "``x1 + x2``. Integers wrap around.")
asin = unary_op("asin", "The inverse sine.")
asinh = unary_op("asinh", "The inverse hyperbolic sine.")
atan = unary_op("atan", "The inverse tangent.")
atan2 = binary_op("atan2", "The angle of the point (``x2``, ``x1``), from -pi to pi.")
atanh = unary_op("atanh", "The inverse hyperbolic tangent.")
bitwise_and = binary_op("bitwise_and", "``x1 & x2``.")
bitwise_invert = unary_op("bitwise_invert", "Every bit flipped.")
bitwise_left_shift = binary_op("bitwise_left_shift", "``x1 << x2``.")
bitwise_or = binary_op("bitwise_or", "``x1 | x2``.")
bitwise_right_shift = binary_op("bitwise_right_shift", "``x1 >> x2``, which keeps the sign.")
bitwise_xor = binary_op("bitwise_xor", "``x1 ^ x2``.")
ceil = unary_op("ceil", "The least whole number that is not below ``x``.")
conj = unary_op("conj", "The complex conjugate.")
copysign = binary_op("copysign", "The magnitude of ``x1`` with the sign of ``x2``.")
cos = unary_op("cos", "The cosine of an angle in radians.")
cosh = unary_op("cosh", "The hyperbolic cosine.")
divide = binary_op("divide", "``x1 / x2``, correctly rounded for real input.")
equal = binary_op("equal", "``x1 == x2``.")
exp = unary_op("exp", "``e ** x``.")
expm1 = unary_op("expm1", "``exp(x) - 1``, accurate near zero.")
floor = unary_op("floor", "The greatest whole number that is not above ``x``.")
floor_divide = binary_op("floor_divide", "``x1 // x2``. An integer divided by zero gives 0.")
greater = binary_op("greater", "``x1 > x2``.")
greater_equal = binary_op("greater_equal", "``x1 >= x2``.")
hypot = binary_op("hypot", "``sqrt(x1**2 + x2**2)``, without early overflow.")
isfinite = unary_op("isfinite", "Whether ``x`` is neither infinite nor NaN.")
isinf = unary_op("isinf", "Whether ``x``, or either part of it, is infinite.")
isnan = unary_op("isnan", "Whether ``x``, or either part of it, is NaN.")
less = binary_op("less", "``x1 < x2``.")
less_equal = binary_op("less_equal", "``x1 <= x2``.")
log = unary_op("log", "The natural logarithm.")
log10 = unary_op("log10", "The logarithm to base 10.")
log1p = unary_op("log1p", "``log(1 + x)``, accurate near zero.")
log2 = unary_op("log2", "The logarithm to base 2.")
logaddexp = binary_op("logaddexp", "``log(exp(x1) + exp(x2))``, without early overflow.")
logical_and = binary_op("logical_and", "Whether both are true.")
logical_not = unary_op("logical_not", "Whether ``x`` is false.")
logical_or = binary_op("logical_or", "Whether either is true.")
logical_xor = binary_op("logical_xor", "Whether exactly one is true.")
maximum = binary_op("maximum", "The greater of the two, or NaN if either is NaN.")
minimum = binary_op("minimum", "The lesser of the two, or NaN if either is NaN.")
multiply = binary_op("multiply", "``x1 * x2``. Integers wrap around.")
negative = unary_op("negative", "``-x``.")
nextafter = binary_op("nextafter", "The float next to ``x1`` in the direction of ``x2``.")
not_equal = binary_op("not_equal", "``x1 != x2``.")
positive = unary_op("positive", "``+x``.")
reciprocal = unary_op("reciprocal", "``1 / x``, correctly rounded.")
remainder = binary_op("remainder", "``x1 % x2``, which has the sign of ``x2``.")
sign = unary_op("sign", "-1, 0 or 1; for complex input, ``x / abs(x)``.")
signbit = unary_op("signbit", "Whether the sign bit is set, as it is in -0.0.")
sin = unary_op("sin", "The sine of an angle in radians.")
sinh = unary_op("sinh", "The hyperbolic sine.")
sqrt = unary_op("sqrt", "The square root, correctly rounded for real input.")
square = unary_op("square", "``x * x``.")
subtract = binary_op("subtract", "``x1 - x2``. Integers wrap around.")
tan = unary_op("tan", "The tangent of an angle in radians.")
tanh = unary_op("tanh", "The hyperbolic tangent.")
trunc = unary_op("trunc", "``x`` rounded towards zero.")


def _has_negative(exponent: Tensor | int) -> bool:
    if not isinstance(exponent, Tensor):
        return exponent < 0
    if tracing.of(exponent.device):
        return is_violated(exponent < 0)
    return exponent.dtype in dtypes.SIGNED and bounds(exponent, (0, 1 << 63))[0] < 0


@binary_ufunc
def pow(x1: Any, x2: Any) -> Tensor:
    """``x1 ** x2``. Signed integer exponents are read back, to refuse a negative one."""
    result = power(x1, x2)
    if result.layout.dtype.category == "signed" and result.size and _has_negative(x2):
        raise ValueError("pow: integers have no negative powers; convert the base to a float")
    return result


def _floating(name: str, source: Tensor, *, real: bool = True) -> Tensor:
    if real:
        require_dtype(name, source, dtypes.ALL - dtypes.COMPLEX)
    return source.astype(source.device.promote(source.dtype, dtypes.float32))


@unary_ufunc
def fabs(x: Tensor) -> Tensor:
    """The absolute value, as a float."""
    return apply("abs", _floating("fabs", x))


@unary_ufunc
def rint(x: Tensor) -> Tensor:
    """The nearest whole number, as a float, with ties to even."""
    return apply("round", _floating("rint", x, real=False))


@unary_ufunc
def exp2(x: Tensor) -> Tensor:
    """``2 ** x``."""
    return power(2.0, _floating("exp2", x, real=False))


@unary_ufunc
def deg2rad(x: Tensor) -> Tensor:
    """An angle in degrees, in radians."""
    return _floating("deg2rad", x) * (math.pi / 180)


@unary_ufunc
def rad2deg(x: Tensor) -> Tensor:
    """An angle in radians, in degrees."""
    return _floating("rad2deg", x) * (180 / math.pi)


def _ignoring_nan(name: str, op: str, first: Any, second: Any) -> Tensor:
    given = first, second
    tensors = [x for x in given if isinstance(x, Tensor)]
    broadcast_shapes(name, *[x.shape for x in tensors])
    result = apply(op, first, second)
    for x in given if result.dtype in dtypes.FLOATING else ():
        result = where(apply("isnan", result), x, result)
    return result


@binary_ufunc
def fmax(x1: Any, x2: Any) -> Tensor:
    """The greater of the two, which is NaN only if both are."""
    return _ignoring_nan("fmax", "maximum", x1, x2)


@binary_ufunc
def fmin(x1: Any, x2: Any) -> Tensor:
    """The lesser of the two, which is NaN only if both are."""
    return _ignoring_nan("fmin", "minimum", x1, x2)


_real_part = unary_op("real", "The real part.")
_imaginary_part = unary_op("imag", "The imaginary part.")


def _part(part: UnaryUfunc, x: Array, out: Out) -> Array:
    """NumPy's ``real`` and ``imag`` are no ufuncs: an array gives a view, even if it is 0-d."""
    if out is not None or type(x) is not Array or is_selection(x) or is_scalar(x):
        return part(x, out)
    if x.dtype in dtypes.COMPLEX:
        return wrap_mutable(lenses.part(x._tensor, part.__name__))
    return wrap_mutable(part(x)._tensor)


_PLAIN_BOUNDS = frozenset({int, float, type(None)})


def _widened_by(x: Array, *bounds: Any) -> Array:
    """``x`` in a dtype that holds its bounds too."""
    source = tensor_of("clip", x)
    for bound in bounds:
        if isinstance(bound, Array | np.ndarray | np.generic):
            source = source.astype(
                source.device.promote(source.dtype, tensor_of("clip", bound).dtype)
            )
    return wrap(source)


@composite
def clip(
    x: Array,
    /,
    min: Operand | None = None,
    max: Operand | None = None,
    out: Out = None,
    *,
    where: Any = True,
    casting: str = "same_kind",
    dtype: DTypeLike | None = None,
) -> Array:
    """``x`` limited to a range. It keeps its dtype, unless it is an integer and a bound is not.

    >>> print(clip([1, 5, 9], 2, 6))
    [2 5 6]
    """
    if where is not True or casting != "same_kind" or dtype is not None:
        inputs = [x, *(bound for bound in (min, max) if bound is not None)]

        def compute(values: Tensor, *_: Any) -> Tensor:
            clipped = clip(_widened_by(wrap(values), min, max), min, max)._tensor
            return clipped if dtype is None else clipped.astype(values.dtype)

        return call_ufunc("clip", compute, tensors_of, inputs, out, where, casting, "K", dtype)
    if out is not None:
        return call_into("clip", out, clip, _widened_by(x, min, max), min, max)
    if is_selection(x) and _PLAIN_BOUNDS.issuperset({type(min), type(max)}):
        chosen = under_mask("clip", lambda y: clip(wrap(y), min, max)._tensor, x)
        if chosen is not None:
            return chosen
    source = result = tensor_of("clip", x)
    for name, given in (("maximum", min), ("minimum", max)):
        if given is None:
            continue
        if type(given) is TracedFloat:  # type: ignore[comparison-overlap]
            result = apply(name, result, given.tensor(beside=result.dtype))
            continue
        bound = operand("clip", given, source.device, wide=source.dtype in dtypes.NEEDS_DOUBLES)
        if isinstance(bound, Tensor):
            if bound.layout.shape != result.layout.shape:
                broadcast_shapes("clip", result.shape, bound.shape)
        elif type(bound) is complex and source.dtype not in dtypes.COMPLEX:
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


@composite
def imag(x: Array, /, out: Out = None) -> Array:
    """The view of the imaginary parts, or zeros for a real array.

    >>> print(imag([1 + 2j]))
    [2.]
    """
    return _part(_imaginary_part, x, out)


@composite
def real(x: Array, /, out: Out = None) -> Array:
    """The view of the real parts.

    >>> print(real([1 + 2j]))
    [1.]
    """
    if out is None and type(x) is Array and x.dtype not in dtypes.COMPLEX:
        return x
    return _part(_real_part, x, out)


@composite
def round(x: Array, /, decimals: int = 0, out: Out = None) -> Array:
    """``x`` rounded to so many decimal places, with ties to even.

    >>> print(round([0.25, 1.75], 1))
    [0.2 1.8]
    """
    if out is not None:
        return call_into("round", out, round, x, decimals)
    source, places = tensor_of("round", x), integer_of("round", "decimals", decimals)
    return wrap(rounding.to_decimals(source, places))


@composite
def angle(z: Array, deg: bool = False) -> Array:
    """The angle of a complex number, from -pi to pi, or with ``deg`` in degrees.

    >>> print(angle([1j, -1], deg=True))
    [ 90. 180.]
    """
    x = tensor_of("angle", z)
    x = as_floating(x) if x.dtype is dtypes.bool else _floating("angle", x, real=False)
    result = wrap(apply("atan2", apply("imag", x), apply("real", x)))
    return rad2deg(result) if deg else result


@composite
def isposinf(x: Array, out: Out = None) -> Array:
    """Whether ``x`` is positive infinity.

    >>> print(isposinf([-inf, inf]))
    [False  True]
    """
    if out is not None:
        return call_into("isposinf", out, isposinf, x)
    return wrap(_floating("isposinf", tensor_of("isposinf", x)) == math.inf)


@composite
def isneginf(x: Array, out: Out = None) -> Array:
    """Whether ``x`` is negative infinity.

    >>> print(isneginf([-inf, inf]))
    [ True False]
    """
    if out is not None:
        return call_into("isneginf", out, isneginf, x)
    return wrap(_floating("isneginf", tensor_of("isneginf", x)) == -math.inf)


def _finite(x: Tensor, nan: Any, posinf: Any, neginf: Any) -> Tensor:
    if x.dtype in dtypes.COMPLEX:
        return make_complex(*[_finite(apply(p, x), nan, posinf, neginf) for p in ("real", "imag")])

    def stand_in(label: str, given: Any) -> Tensor | float:
        if not (isinstance(given, Array | np.ndarray | list | tuple)):
            return real_of("nan_to_num", label, given)
        return assigned("nan_to_num", x, given, x.shape)

    largest = float(np.finfo(x.dtype.dtype).max)
    result = where(apply("isnan", x), stand_in("nan", nan), x)
    high = largest if posinf is None else stand_in("posinf", posinf)
    low = -largest if neginf is None else stand_in("neginf", neginf)
    return where(x == math.inf, high, where(x == -math.inf, low, result))


@composite
def nan_to_num(
    x: Array,
    copy: bool = True,
    nan: float | Array = 0.0,
    posinf: float | Array | None = None,
    neginf: float | Array | None = None,
) -> Array:
    """``x`` with NaN and the infinities replaced, by default with 0 and the largest floats.

    >>> print(nan_to_num([nan, inf], posinf=9))
    [0. 9.]
    """
    source = tensor_of("nan_to_num", x)
    floating = source.dtype in dtypes.FLOATING
    with exclusive(source):
        result = _finite(source, nan, posinf, neginf) if floating else source.copy()
        if copy:
            return wrap(result)
        source[...] = result
    if floating and isinstance(x, np.ndarray):
        np.copyto(x, to_host(source))
    return wrap(source)
