"""Cholesky and QR factorizations, linear systems, inverses and determinants.

As in NumPy, integers and booleans become the default float. A function that raises for a singular
or indefinite matrix has to read a flag back, and so runs all pending work.
"""

from __future__ import annotations

from collections.abc import Callable
from math import prod
from typing import Literal, NamedTuple, overload

from glarray._algorithms.contraction import repeated_product
from glarray._algorithms.floats import widened
from glarray._algorithms.linalg import cholesky as cholesky_factor
from glarray._algorithms.linalg import lu, triangular
from glarray._algorithms.linalg import qr as householder
from glarray._algorithms.linalg.matrices import conjugate, eye, has_zero_on_diagonal
from glarray._api.array import Array
from glarray._api.conventions.arguments import as_floating, integer_of, tensor_of, tensors_of
from glarray._api.conventions.scalars import wrap
from glarray._api.linalg.stacks import require_matrices, stack, unstack
from glarray._api.marker import composite
from glarray._errors import LinAlgError
from glarray._graph.layout import broadcast_shapes
from glarray._recording.reductions import reduce
from glarray._recording.signatures import device_of
from glarray._recording.tensor import Tensor, apply
from glarray._recording.transfer import is_violated

__all__ = ["cholesky", "det", "inv", "matrix_power", "qr", "slogdet", "solve", "solve_triangular"]

_SMALL_QR = 16  # up to this size, the rounding of single precision can pass size * eps


class QRResult(NamedTuple):
    """What ``qr`` returns."""

    Q: Array
    R: Array


class SlogdetResult(NamedTuple):
    """What ``slogdet`` returns."""

    sign: Array
    logabsdet: Array


@composite
def cholesky(x: Array, /, *, upper: bool = False) -> Array:
    """The lower triangular ``L`` with ``L @ conj(L).mT == x``, or with ``upper`` its adjoint.

    Only that triangle of ``x`` is read. Raises ``LinAlgError`` unless every matrix is positive
    definite.

    Waits to learn whether the factorization has failed.

    >>> linalg.cholesky([[4, 2], [2, 2]]).tolist()
    [[2.0, 0.0], [1.0, 1.0]]
    """
    matrices, batch = stack("cholesky", tensor_of("cholesky", x), square=True)
    factor = cholesky_factor.cholesky(matrices.mT if upper else matrices)
    if has_zero_on_diagonal(factor):
        raise LinAlgError("cholesky: a matrix is not positive definite")
    return wrap(unstack(factor.mT if upper else factor, batch))


@overload
def qr(x: Array, /, mode: Literal["reduced", "complete"] = "reduced") -> QRResult: ...


@overload
def qr(x: Array, /, mode: Literal["r"]) -> Array: ...


@composite
def qr(x: Array, /, mode: householder.Mode = "reduced") -> QRResult | Array:
    """``Q`` with orthonormal columns and upper triangular ``R``, whose product is ``x``.

    ``Q`` has as many columns as the shorter side of ``x``, or is square if ``mode`` is "complete".
    Mode "r" returns ``R`` alone, in about half the time.

    >>> print(linalg.qr([[3], [4]]).R)
    [[-5.]]
    """
    if not isinstance(mode, str) or mode not in ("reduced", "complete", "r"):
        raise ValueError(f"qr: mode must be 'reduced', 'complete' or 'r', got {mode!r}")
    matrices, batch = stack("qr", tensor_of("qr", x))
    is_small = max(matrices.shape[1:]) <= _SMALL_QR
    q, r = householder.qr(widened(matrices) if is_small else matrices, mode)
    triangle = wrap(unstack(r.astype(matrices.dtype), batch))
    if q is None:
        return triangle
    return QRResult(wrap(unstack(q.astype(matrices.dtype), batch)), triangle)


def _solutions(
    name: str, a: Tensor, b: Tensor, solver: Callable[[Tensor, Tensor], Tensor]
) -> Tensor:
    """Check and broadcast a system, and hand it to ``solver`` as two stacks."""
    require_matrices(name, a, square=True)
    size, sides = a.shape[-1], b[:, None] if b.ndim == 1 else b
    if sides.shape[-2:-1] != (size,):
        raise ValueError(
            f"{name}: for matrices of shape {a.shape} the right-hand side must have shape"
            f" ({size},) or (..., {size}, k), got {b.shape}"
        )
    a, sides = as_floating(a), as_floating(sides)
    dtype = device_of(name, [a.layout, b.layout]).promote(a.dtype, sides.dtype)
    a, sides = a.astype(dtype), sides.astype(dtype)
    batch = broadcast_shapes(name, a.shape[:-2], sides.shape[:-2])
    count, columns = prod(batch), sides.shape[-1]
    sides = sides.broadcast_to((*batch, size, columns)).reshape((count, size, columns))
    if count > 1 and a.size == size * size:  # one matrix is factored once
        joined = sides.move_axis(0, 1).reshape((1, size, count * columns))
        solution = solver(a.reshape((1, size, size)), joined)
        solution = solution.reshape((size, count, columns)).move_axis(1, 0)
    else:
        solution = solver(a.broadcast_to((*batch, size, size)).reshape((count, size, size)), sides)
    return unstack(solution[..., 0] if b.ndim == 1 else solution, batch)


def _solve(name: str, a: Tensor, b: Tensor) -> Tensor:
    solution, singular = lu.solve(a, b)
    if is_violated(singular):
        raise LinAlgError(f"{name}: a matrix is singular; pinv and lstsq allow that")
    return solution


@composite
def solve(x1: Array, x2: Array, /) -> Array:
    """The ``x`` with ``x1 @ x == x2``, by Gaussian elimination with partial pivoting.

    ``x2`` is one vector, or a stack of matrices that broadcasts against ``x1``. Raises
    ``LinAlgError`` if a pivot is exactly zero.

    Waits to learn whether the factorization has failed.

    >>> print(linalg.solve([[2, 0], [1, 1]], [2, 3]))
    [1. 2.]
    """
    a, b = tensors_of("solve", [x1, x2])
    return wrap(_solutions("solve", a, b, lambda a, b: _solve("solve", a, b)))


@composite
def solve_triangular(
    a: Array,
    b: Array,
    trans: Literal[0, 1, 2, "N", "T", "C"] = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """``solve`` for a triangular ``a``, of which only the upper or ``lower`` triangle is read.

    The arguments are SciPy's. ``trans`` 1 or "T" solves with the transpose, and 2 or "C" with the
    adjoint. ``b`` is never overwritten. Raises ``LinAlgError`` for a zero on the diagonal, and
    ``ValueError`` for an infinity or NaN unless ``check_finite`` is off.

    >>> print(linalg.solve_triangular([[2, 1], [0, 1]], [4, 2]))
    [1. 2.]
    """
    name = "solve_triangular"
    if trans not in (0, 1, 2, "N", "T", "C"):
        raise ValueError(f"{name}: trans must be 0, 1, 2, 'N', 'T' or 'C', got {trans!r}")
    transposed = trans not in (0, "N")
    given = tensors_of(name, [a, b])

    def solver(triangle: Tensor, sides: Tensor) -> Tensor:
        if check_finite:
            finite = [reduce("logical_and", apply("isfinite", x), range(x.ndim)) for x in given]
            if is_violated(~(finite[0] & finite[1])):
                raise ValueError(f"{name}: the arrays must not contain infinities or NaN")
        if not unit_diagonal and has_zero_on_diagonal(triangle):
            raise LinAlgError(f"{name}: a matrix is singular: it has a zero on its diagonal")
        if transposed:
            triangle = (conjugate(triangle) if trans in (2, "C") else triangle).mT
        return triangular.solve_triangular(
            triangle, sides, lower=bool(lower) != transposed, unit=bool(unit_diagonal)
        )

    return wrap(_solutions(name, given[0], given[1], solver))


def _inverse(name: str, x: Tensor) -> Tensor:
    matrices, batch = stack(name, x, square=True)
    ones = eye(matrices.shape[1:], matrices.dtype, matrices.device)
    return unstack(_solve(name, matrices, ones.broadcast_to(matrices.shape)), batch)


@composite
def inv(x: Array, /) -> Array:
    """The inverse of each matrix. Raises ``LinAlgError`` if a pivot is exactly zero.

    Waits to learn whether the factorization has failed.

    >>> linalg.inv([[2, 0], [0, 4]]).tolist()
    [[0.5, 0.0], [0.0, 0.25]]
    """
    return wrap(_inverse("inv", tensor_of("inv", x)))


@composite
def matrix_power(x: Array, n: int, /) -> Array:
    """Each matrix to the power ``n``, by repeated squaring. A negative ``n`` inverts it first.

    >>> print(linalg.matrix_power([[1, 1], [1, 0]], 5)[0])
    [8 5]
    """
    base, n = tensor_of("matrix_power", x), integer_of("matrix_power", "n", n)
    require_matrices("matrix_power", base, square=True)
    if n == 0:
        return wrap(eye(base.shape, base.dtype, base.device))
    if n < 0:
        base, n = _inverse("matrix_power", base), -n
    return wrap(repeated_product(base, n))


@composite
def det(x: Array, /) -> Array:
    """The determinant of each matrix. It overflows only if the result itself does.

    >>> print(linalg.det([[2, 0], [1, 4]]))
    8.0
    """
    matrices, batch = stack("det", tensor_of("det", x), square=True)
    return wrap(unstack(lu.determinant(matrices), batch))


@composite
def slogdet(x: Array, /) -> SlogdetResult:
    """The sign of each determinant and the logarithm of its size: 0 and -inf if it is zero.

    >>> print(linalg.slogdet([[-1.0]]).sign)
    -1.0
    """
    matrices, batch = stack("slogdet", tensor_of("slogdet", x), square=True)
    return SlogdetResult(*(wrap(unstack(part, batch)) for part in lu.log_determinant(matrices)))
