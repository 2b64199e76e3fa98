"""NumPy's results, where glarray's own functions give others (docs/differences.md)."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import glarray as xp
from glarray._flags import flags
from glarray._offload import policy

# Below this LAPACK is as quick, and scripts that plot a vector see the sign that they know.
_LEAST_FOR_VECTORS = 1 << 18


class DeclinedError(Exception):
    """NumPy is to make this call. The message says why."""


def _stored(result: xp.Array, out: Any = None, **keywords: Any) -> xp.Array:
    if keywords:
        raise DeclinedError("the device lacks a keyword")
    return result if out is None else xp.multiply(result, True, out=out)


def _floor_divide(x1: Any, x2: Any, /, *out: Any, **keywords: Any) -> xp.Array:
    quotient = xp.floor_divide(x1, x2)
    if quotient.dtype.kind == "f" and not (isinstance(x2, int | float) and x2 == 0):
        is_below = xp.isinf(x2) & (x1 != 0) & xp.signbit(quotient) & xp.isfinite(x1)
        quotient = xp.where(xp.isinf(x1) & (x2 != 0), math.nan, xp.where(is_below, -1, quotient))
    return _stored(quotient, *out, **keywords)


def _divmod(x1: Any, x2: Any, /) -> tuple[xp.Array, xp.Array]:
    return _floor_divide(x1, x2), xp.remainder(x1, x2)


def _power(x1: Any, x2: Any, /, *out: Any, **keywords: Any) -> xp.Array:
    if type(x2) is float and x2 == 0.5 and x1.dtype.kind in "fc":  # NumPy takes the root
        return xp.sqrt(x1, *out, **keywords)
    return x1**x2 if not (out or keywords) else xp.pow(x1, x2, *out, **keywords)


def _reciprocal(x: xp.Array, /, *out: Any, **keywords: Any) -> xp.Array:
    if x.dtype.kind not in "fc":
        raise DeclinedError("NumPy's reciprocal of an integer is an integer")
    return xp.reciprocal(x, *out, **keywords)


def _conjugate(x: xp.Array) -> xp.Array:
    return x.conj() if x.dtype.kind == "c" else x


def _view(x: xp.Array, *arguments: Any, **keywords: Any) -> xp.Array:
    result = x.view(*arguments, **keywords)
    if result.dtype is not x.dtype and (flags.OFFLOAD_FLOAT32 or result.dtype is xp.bool):
        raise DeclinedError(f"the device cannot see these bytes as {result.dtype}")
    return result


def grid(key: Any) -> xp.Array:
    """``mgrid[key]``."""
    if not (policy.follows_numpy() or flags.OFFLOAD_FLOAT32):
        raise DeclinedError("the device has no float64")
    return xp.mgrid[key]


def _with_vectors(function: Callable[..., Any]) -> Callable[..., Any]:
    def decomposition(a: xp.Array, *arguments: Any, **keywords: Any) -> Any:
        if a.size < _LEAST_FOR_VECTORS and keywords.get("compute_uv", True):
            raise DeclinedError("the signs of a small matrix's vectors are LAPACK's")
        return function(a, *arguments, **keywords)

    return decomposition


def _meshgrid(*arrays: Any, copy: bool = True, **keywords: Any) -> Any:
    if not copy:
        raise DeclinedError("its results are views that may be written to")
    return xp.meshgrid(*arrays, **keywords)


def _searchsorted(a: Any, v: Any, *arguments: Any, **keywords: Any) -> xp.Array:
    return xp.searchsorted(a, xp.asarray(v), *arguments, **keywords)  # a float is a float64


def _isin(element: Any, test_elements: Any, *arguments: Any, **keywords: Any) -> xp.Array:
    return xp.isin(xp.asarray(element), xp.asarray(test_elements), *arguments, **keywords)


def in_place(function: Callable[..., xp.Array]) -> Callable[[xp.Array, Any], xp.Array]:
    """The in-place operator for a corrected ufunc."""
    return lambda x, other: function(x, other, x)


METHODS: dict[str, Callable[..., Any]] = {
    "conj": _conjugate,
    "conjugate": _conjugate,
    "view": _view,
}
BY_NAME: dict[str, Callable[..., Any]] = {
    "divmod": _divmod,
    "floor_divide": _floor_divide,
    "isin": _isin,
    "linalg.eigh": _with_vectors(xp.linalg.eigh),
    "linalg.qr": _with_vectors(xp.linalg.qr),
    "linalg.svd": _with_vectors(xp.linalg.svd),
    "meshgrid": _meshgrid,
    "reciprocal": _reciprocal,
    "power": _power,
    "searchsorted": _searchsorted,
}
