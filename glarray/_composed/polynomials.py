"""Polynomials as vectors of coefficients, the highest power first."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from glarray._api.array import Array
from glarray._api.conventions.arguments import arrays_of, integer_of
from glarray._composed import core as xp
from glarray._composed.building import vander
from glarray._composed.conventions import beside, composed, inexact
from glarray._composed.editing import trim_zeros
from glarray._errors import warn

__all__ = [
    "poly",
    "poly1d",
    "polyadd",
    "polyder",
    "polydiv",
    "polyfit",
    "polyint",
    "polymul",
    "polysub",
    "roots",
]


def _coefficients(p: Any) -> Array:
    vector = p.coeffs if isinstance(p, poly1d) else xp.array(p, ndmin=1)
    if vector.ndim != 1:
        raise ValueError(f"coefficients must be a vector, got shape {vector.shape}")
    return vector


def _like(result: Array, *given: Any) -> Any:
    return poly1d(result) if any(isinstance(p, poly1d) for p in given) else result


def _aligned(a1: Any, a2: Any) -> list[Array]:
    pair = _coefficients(a1), _coefficients(a2)
    return [xp.pad(x, (max(map(len, pair)) - len(x), 0)) for x in pair]


@composed
def polyadd(a1: Any, a2: Any) -> Any:
    """The sum of two polynomials.

    >>> print(polyadd([1, 0], [5]))
    [1 5]
    """
    first, second = _aligned(a1, a2)
    return _like(first + second, a1, a2)


@composed
def polysub(a1: Any, a2: Any) -> Any:
    """The difference of two polynomials.

    >>> print(polysub([1, 0], [5]))
    [ 1 -5]
    """
    first, second = _aligned(a1, a2)
    return _like(first - second, a1, a2)


@composed
def polymul(a1: Any, a2: Any) -> Any:
    """The product of two polynomials. It reads their leading zeros back.

    >>> print(polymul([1, 1], [1, -1]))
    [ 1  0 -1]
    """
    return _like(xp.convolve(poly1d(a1).coeffs, poly1d(a2).coeffs), a1, a2)


@composed
def polydiv(u: Any, v: Any) -> tuple[Any, Any]:
    """The quotient and the remainder, without its leading coefficients under 1e-8.

    Waits, to find the zeros at the ends.

    >>> print(polydiv([1, 0, -1], [1, 1])[0])
    [ 1. -1.]
    """
    divisor, rest = inexact(_coefficients(v)), inexact(_coefficients(u))
    rest = rest.astype(xp.result_type(rest, divisor))
    quotient = xp.zeros_like(rest, shape=max(len(rest) - len(divisor) + 1, 1))
    for k in range(len(rest) - len(divisor) + 1):
        quotient[k] = rest[k] / divisor[0]
        rest[k : k + len(divisor)] -= quotient[k] * divisor
    length = max(len(trim_zeros(~(abs(rest) <= 1e-8), "f")), 1)
    return _like(quotient, u, v), _like(rest[-length:], u, v)


def _order(m: int) -> int:
    order = integer_of("polynomial", "m", m)
    if order < 0:
        raise ValueError(f"m cannot be negative, got {order}")
    return order


@composed
def polyder(p: Any, m: int = 1) -> Any:
    """The derivative of order ``m``.

    >>> print(polyder([1, 0, 0]))
    [2 0]
    """
    result = _coefficients(p)
    for _ in range(_order(m)):
        result = result[:-1] * xp.arange(len(result) - 1, 0, -1, device=result.device)
    return _like(result, p)


@composed
def polyint(p: Any, m: int = 1, k: Any = None) -> Any:
    """The antiderivative of order ``m``. ``k`` has the constant of each integration.

    >>> print(polyint([2, 0]))
    [1. 0. 0.]
    """
    result, order = _coefficients(p), _order(m)
    constants = xp.ravel(beside(result, 0.0 if k is None else k))
    if 1 != len(constants) < order:
        raise ValueError(f"k must have one constant or {order}, got {len(constants)}")
    for turn in range(order):
        powers = xp.arange(len(result), 0, -1, device=result.device)
        result = xp.append(result / powers, constants[turn % len(constants)])
    return _like(result, p)


@composed
def poly(seq_of_zeros: Array) -> Array:
    """The polynomial with these roots, or a matrix's characteristic one; real if it can be.

    >>> print(poly([1, 2]))
    [ 1. -3.  2.]
    """
    zeros = inexact(xp.array(seq_of_zeros, ndmin=1))
    if zeros.ndim == 2 and zeros.shape[0] == zeros.shape[1] > 0:
        zeros = xp.eigvals(zeros)
    if zeros.ndim != 1:
        raise ValueError(f"needs a vector or a square matrix, got shape {zeros.shape}")
    result = xp.ones_like(zeros, shape=1 if zeros.size else ())
    for zero in zeros:
        result = xp.pad(result, (0, 1)) - zero * xp.pad(result, (1, 0))
    is_real = zeros.dtype.kind == "c" and (xp.sort(zeros) == xp.sort(zeros.conj())).all()
    return xp.real(result) if is_real else result


@composed
def roots(p: Any) -> Array:
    """The roots, in no particular order. Those of a real polynomial are real if all of them are.

    Waits, to find the zeros at the ends.

    >>> print(roots([2, -1]))
    [0.5]
    """
    leading = trim_zeros(inexact(_coefficients(p)), "f")
    trimmed = trim_zeros(leading, "b")
    found = trimmed[:0]
    if len(trimmed) > 1:
        companion = xp.eye(len(trimmed) - 1, k=-1, dtype=trimmed.dtype, device=trimmed.device)
        companion[0] = -trimmed[1:] / trimmed[0]
        found = xp.eigvals(companion)
        found = xp.real(found) if trimmed.dtype.kind == "f" and not found.imag.any() else found
    return xp.pad(found, (0, len(leading) - len(trimmed)))


@composed
def polyfit(
    x: Array,
    y: Array,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: Array | None = None,
    cov: bool | str = False,
) -> Any:
    """The least-squares polynomial of degree ``deg`` through the points, or through each column.

    ``w`` weighs the residuals. ``full`` adds what ``lstsq`` gives, and ``cov`` the covariance.

    Waits to learn whether the iteration has converged.

    >>> polyfit([0, 1, 2], [1, 3, 5], 1).round(4).tolist()
    [2.0, 1.0]
    """
    points, values = map(inexact, arrays_of("polyfit", (x, y)))
    terms = integer_of("polyfit", "deg", int(deg)) + 1
    if terms < 1:
        raise ValueError(f"deg cannot be negative, got {deg}")
    weights = xp.ones_like(points) if w is None else beside(points, w)
    fits = points.ndim == 1 and values.ndim in (1, 2) and weights.shape == values.shape[:1]
    if not (fits and points.size and points.shape == weights.shape):
        raise TypeError(f"y of shape {values.shape} and w must fit a vector x, got {points.shape}")
    rcond = len(points) * xp.finfo(points).eps if rcond is None else rcond
    matrix = vander(points, terms) * weights[:, None]
    scales = xp.vector_norm(matrix, axis=0)
    matrix = matrix / scales
    solution, residuals, rank, singular_values = xp.lstsq(matrix, (values.T * weights).T, rcond)
    coefficients = (solution.T / scales).T
    if full:
        return coefficients, residuals, rank, singular_values, rcond
    if rank != terms:
        warn("polyfit: the fit may be poorly conditioned", np.exceptions.RankWarning)
    if not cov:
        return coefficients
    spread = xp.inv(matrix.T @ matrix) / xp.outer(scales, scales)
    spread = spread if values.ndim == 1 else spread[:, :, None]
    if cov == "unscaled":
        return coefficients, spread
    if len(points) <= terms:
        raise ValueError("scaling the covariance takes more points than coefficients")
    return coefficients, spread * (residuals / (len(points) - terms))


class poly1d:  # noqa: N801
    """A polynomial that can be called, added and multiplied. With ``r``, its roots are given."""

    __module__ = "glarray"
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, c_or_r: Any, r: bool = False, variable: str | None = None) -> None:
        given = _coefficients(poly(c_or_r) if r else c_or_r)
        trimmed = trim_zeros(given, "f")
        self.coeffs: Array = trimmed if trimmed.size else xp.zeros_like(given, shape=1)
        self.variable = variable or "x"

    @property
    def order(self) -> int:
        """The degree."""
        return len(self.coeffs) - 1

    @property
    def roots(self) -> Array:
        """Where it is zero."""
        return roots(self)

    o, r = order, roots
    c = coef = coefficients = property(lambda self: self.coeffs)

    def deriv(self, m: int = 1) -> Any:
        """The derivative of order ``m``."""
        return polyder(self, m)

    def integ(self, m: int = 1, k: Any = 0) -> Any:
        """The antiderivative of order ``m``."""
        return polyint(self, m, k)

    def __call__(self, val: Any) -> Any:
        if not isinstance(val, poly1d):
            return xp.polyval(self.coeffs, val)
        result = poly1d(0)
        for coefficient in self.coeffs:
            result = result * val + coefficient
        return result

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.coeffs.__array__(dtype, copy)

    def __repr__(self) -> str:
        return repr(np.poly1d(self.coeffs.to_numpy()))

    def __str__(self) -> str:
        return str(np.poly1d(self.coeffs.to_numpy(), variable=self.variable))

    def __len__(self) -> int:
        return self.order

    def __iter__(self) -> Iterator[Array]:
        return iter(self.coeffs)

    def __getitem__(self, power: int) -> Array:
        return (
            self.coeffs[-1 - power] if 0 <= power <= self.order else xp.zeros_like(self.coeffs)[0]
        )

    def __setitem__(self, power: int, value: Any) -> None:
        if power < 0:
            raise ValueError(f"poly1d: a power cannot be negative, got {power}")
        if power > self.order:
            self.coeffs = xp.pad(self.coeffs, (power - self.order, 0))
        self.coeffs[-1 - power] = value

    def __pos__(self) -> poly1d:
        return self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, poly1d) and bool(xp.array_equal(self.coeffs, other.coeffs))

    def __neg__(self) -> poly1d:
        return poly1d(-self.coeffs)

    def __add__(self, other: Any) -> Any:
        return polyadd(self, other)

    def __sub__(self, other: Any) -> Any:
        return polysub(self, other)

    def __rsub__(self, other: Any) -> Any:
        return polysub(other, self)

    def __mul__(self, other: Any) -> Any:
        return polymul(self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: Any) -> Any:
        is_number = not isinstance(other, poly1d) and not np.ndim(other)
        return poly1d(self.coeffs / other) if is_number else polydiv(self, other)

    def __pow__(self, exponent: int) -> Any:
        result = poly1d(1)
        for _ in range(_order(exponent)):
            result *= self
        return result
