"""NumPy's elementwise functions that the standard lacks. They fuse like the standard's."""

from __future__ import annotations

import math

import numpy as np

from glarray import _dtypes as dtypes
from glarray._api.arguments import real_of, require_dtype, tensor_of, tensors_of
from glarray._api.array import Array, wrap
from glarray._api.conversion import operands
from glarray._api.elementwise import Operand
from glarray._graph.layout import broadcast_shapes
from glarray._recording.primitives import make_complex
from glarray._recording.tensor import Tensor, apply, exclusive, full, power, where


def _floating(name: str, x: Array, *, real: bool = True) -> Tensor:
    source = tensor_of(name, x)
    if real:
        require_dtype(name, source, dtypes.ALL - dtypes.COMPLEX)
    return source.astype(source.device.promote(source.dtype, dtypes.float32))


def fabs(x: Array, /) -> Array:
    """The absolute value, as a float."""
    return wrap(abs(_floating("fabs", x)))


def rint(x: Array, /) -> Array:
    """The nearest whole number, as a float, with ties to even."""
    return wrap(apply("round", _floating("rint", x, real=False)))


def exp2(x: Array, /) -> Array:
    """``2 ** x``."""
    return wrap(power(2.0, _floating("exp2", x, real=False)))


def deg2rad(x: Array, /) -> Array:
    """An angle in degrees, in radians."""
    return wrap(_floating("deg2rad", x) * (math.pi / 180))


def rad2deg(x: Array, /) -> Array:
    """An angle in radians, in degrees."""
    return wrap(_floating("rad2deg", x) * (180 / math.pi))


radians = deg2rad
degrees = rad2deg


def angle(z: Array, deg: bool = False) -> Array:
    """The angle of a complex number, from -pi to pi, or with ``deg`` in degrees."""
    x = _floating("angle", z, real=False)
    result = wrap(apply("atan2", apply("imag", x), apply("real", x)))
    return rad2deg(result) if deg else result


def _ignoring_nan(name: str, op: str, x1: Operand, x2: Operand) -> Array:
    first, second = given = operands(name, x1, x2)
    tensors = [x for x in given if isinstance(x, Tensor)]
    broadcast_shapes(name, *[x.shape for x in tensors])
    for x in tensors:
        require_dtype(name, x, dtypes.ALL - dtypes.COMPLEX)
    result = apply(op, first, second)
    for x in given if result.dtype in dtypes.FLOATING else ():
        result = where(apply("isnan", result), x, result)
    return wrap(result)


def fmax(x1: Operand, x2: Operand, /) -> Array:
    """The greater of the two, which is NaN only if both are."""
    return _ignoring_nan("fmax", "maximum", x1, x2)


def fmin(x1: Operand, x2: Operand, /) -> Array:
    """The lesser of the two, which is NaN only if both are."""
    return _ignoring_nan("fmin", "minimum", x1, x2)


def isposinf(x: Array) -> Array:
    """Whether ``x`` is positive infinity."""
    return wrap(_floating("isposinf", x) == math.inf)


def isneginf(x: Array) -> Array:
    """Whether ``x`` is negative infinity."""
    return wrap(_floating("isneginf", x) == -math.inf)


def polyval(p: Array, x: Array) -> Array:
    """The polynomial with coefficients ``p``, highest power first, at each of ``x``."""
    coefficients, points = tensors_of("polyval", (p, x))
    if not coefficients.ndim:
        raise TypeError("polyval: p must be a sequence of coefficients, got a 0-d array")
    broadcast_shapes("polyval", coefficients.shape[1:], points.shape)
    result = full(points.shape, 0, points.dtype, points.device)
    for k in range(coefficients.shape[0]):
        result = result * points + coefficients[k]
    return wrap(result)


def _finite(x: Tensor, nan: float, posinf: float | None, neginf: float | None) -> Tensor:
    if x.dtype in dtypes.COMPLEX:
        return make_complex(*[_finite(apply(p, x), nan, posinf, neginf) for p in ("real", "imag")])
    largest = float(np.finfo(x.dtype.dtype).max)
    result = where(apply("isnan", x), real_of("nan_to_num", "nan", nan), x)
    high = largest if posinf is None else real_of("nan_to_num", "posinf", posinf)
    low = -largest if neginf is None else real_of("nan_to_num", "neginf", neginf)
    return where(x == math.inf, high, where(x == -math.inf, low, result))


def nan_to_num(
    x: Array,
    copy: bool = True,
    nan: float = 0.0,
    posinf: float | None = None,
    neginf: float | None = None,
) -> Array:
    """``x`` with NaN and the infinities replaced, by default with 0 and the largest floats."""
    source = tensor_of("nan_to_num", x)
    floating = source.dtype in dtypes.FLOATING
    with exclusive(source):
        result = _finite(source, nan, posinf, neginf) if floating else source.copy()
        if copy:
            return wrap(result)
        source[...] = result
    return wrap(source)
