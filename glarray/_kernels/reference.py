"""What each op should give, by NumPy. It tests drivers, and never computes a user's result."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glarray._dtypes import DType
from glarray._kernels.ops import Op

Values = NDArray[Any]

# They lie on both sides of the library's branches. Their count, with both signs and NaN, is prime.
_SIZES = (0.25, 0.18, 1.6, 0.75, 2.5, 11.3, 1e-3, 0.5, 1, 3.7, 1.5, 40.25, 2, 1234.5)
_FAR_SIZES = (1e-12, 3e9, 0, math.inf)
_COUNT = 2 * len(_SIZES + _FAR_SIZES) + 1
_MODERATE = 12  # the sizes whose complex functions do not overflow
_COUNTED_BY_SECOND = ("pow", "bitwise_left_shift", "bitwise_right_shift")
# Computing these in a wider dtype would give other results.
_OF_THE_DTYPE = ("nextafter", "floor_divide", "remainder")
_CORRECTLY_ROUNDED = frozenset(
    {*_OF_THE_DTYPE, "add", "subtract", "multiply", "square", "divide", "reciprocal", "sqrt"}
    | {"abs", "sign", "negative", "copysign", "maximum", "minimum"}
    | {"floor", "ceil", "trunc", "round"}
)
_CANCELLING = ("logaddexp", "gammaln")  # their error is relative to 1, where the result is smaller
# The documented bounds, with room for NumPy's own error.
_REAL_ULPS, _COMPLEX_ULPS, _COMPLEX_POWER_ULPS = 8, 32, 256


def _gammaln(x: float) -> float:
    return math.inf if x <= 0 and (math.isinf(x) or x.is_integer()) else math.lgamma(x)


_BEYOND_NUMPY: dict[str, Callable[[Values], Values]] = {
    "erf": np.vectorize(math.erf),
    "erfc": np.vectorize(math.erfc),
    "expit": lambda x: 1 / (1 + np.exp(-x)),
    "gammaln": np.vectorize(_gammaln),
}


def _points(op: Op, dtype: DType) -> Values:
    if dtype.category == "bool":
        return np.resize([True, False, False], _COUNT)
    if dtype.category in ("signed", "unsigned"):
        limits = np.iinfo(dtype.dtype)
        wide = np.random.default_rng(0).integers(limits.min, limits.max, _COUNT - 17, dtype.dtype)
        edges = np.array([limits.min, limits.max], dtype.dtype)
        return np.concatenate([np.arange(-7, 8).astype(dtype.dtype), edges, wide])
    if dtype.category == "complex":
        parts = np.resize(np.outer(_SIZES[:_MODERATE], [1, -1]), _COUNT)
        return np.array(parts + 1j * parts[np.arange(_COUNT) * 10 % _COUNT], dtype.dtype)
    points = np.append(np.outer(_SIZES + _FAR_SIZES, [1, -1]), np.nan).astype(dtype.dtype)
    if op.name in ("floor_divide", "gammaln"):  # the standard and the references differ there
        points[np.isinf(points)] = 7
    return points


def arguments_of(op: Op, dtype: DType, count: int) -> list[Values]:
    """Operands of ``count`` elements for a unary or binary op. 1,369 hold every pair of points."""
    points, index = _points(op, dtype), np.arange(count)
    first, second = points[index % _COUNT], points[(5 * index + index // _COUNT + 3) % _COUNT]
    if op.name in _COUNTED_BY_SECOND and dtype.kind in "iu":
        second = second % dtype.type(70)
    return [first, second][: op.arity]


def expected(op: Op, dtype: DType, arguments: list[Values]) -> Values:
    """NumPy's result, computed in double precision where that is the same function."""
    if dtype.kind in "fc" and op.name not in _OF_THE_DTYPE:
        arguments = [x.astype(np.promote_types(x.dtype, np.float64)) for x in arguments]
    function: Callable[..., Values] = _BEYOND_NUMPY.get(op.name) or getattr(np, op.name)
    with np.errstate(all="ignore"):
        return np.asarray(function(*arguments)).astype(op.result_dtype(dtype).dtype)


def allowed_ulps(op: Op, dtype: DType) -> int:
    """How far a result may lie from ``expected`` on a sound driver."""
    if dtype.category == "complex":
        return _COMPLEX_POWER_ULPS if op.name == "pow" else _COMPLEX_ULPS
    return 0 if op.name in _CORRECTLY_ROUNDED else _REAL_ULPS


def differences(got: Values, wanted: Values, ulps: float, least_scale: float = 0) -> Values:
    """Where two arrays are more than ``ulps`` apart. Subnormal numbers may have been flushed."""
    if wanted.dtype.kind not in "fc":
        return np.asarray(got != wanted)
    limits = np.finfo(wanted.dtype)
    with np.errstate(all="ignore"):
        scale = np.maximum(abs(wanted), least_scale)
        near = abs(got - wanted) <= ulps * limits.eps * scale + limits.smallest_normal
    same = (got == wanted) | (np.isnan(got) & np.isnan(wanted))
    return np.asarray(~np.where(np.isfinite(wanted), near, same))


def mismatch(op: Op, dtype: DType, arguments: list[Values], got: Values, ulps: float) -> str | None:
    """A sentence on the first wrong element of a result, if there is one."""
    wanted = expected(op, dtype, arguments)
    wrong = np.flatnonzero(differences(got, wanted, ulps, op.name in _CANCELLING))
    if not wrong.size:
        return None
    at = wrong[0]
    return (
        f"{op.name}({', '.join(str(x[at]) for x in arguments)}) in {dtype} gave {got[at]!s}, not"
        f" {wanted[at]!s} ({wrong.size} of {got.size} results are wrong)"
    )
