"""Eigenvalues, singular values, and what follows from them.

As in NumPy, integers and booleans become the default float. Each function reads back whether it
has converged or met NaN, and so runs all pending work.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple, overload

import numpy as np

from glarray import _dtypes as dtypes
from glarray._algorithms.least_squares import (
    fit_by_svd,
    is_negligible,
    pseudo_inverse,
    rank_of,
    refit_with_scaled_columns,
)
from glarray._algorithms.linalg import eig as general
from glarray._algorithms.linalg import eigh as hermitian
from glarray._algorithms.linalg import svd as singular
from glarray._algorithms.linalg.matrices import conjugate
from glarray._api.array import Array
from glarray._api.conventions.arguments import (
    as_floating,
    real_of,
    require_dtype,
    tensor_of,
    tensors_of,
)
from glarray._api.conventions.scalars import wrap
from glarray._api.linalg.stacks import stack, unstack
from glarray._api.marker import composite
from glarray._errors import LinAlgError
from glarray._graph.layout import broadcast_shapes
from glarray._recording.reductions import reduce
from glarray._recording.tensor import Tensor, apply, full
from glarray._recording.transfer import is_violated, item

__all__ = ["eig", "eigh", "eigvals", "eigvalsh", "lstsq", "matrix_rank", "pinv", "svd", "svdvals"]

Triangle = Literal["L", "U"]

_FEW_ENTRIES = 16


class EigResult(NamedTuple):
    """What ``eig`` returns."""

    eigenvalues: Array
    eigenvectors: Array


class EighResult(NamedTuple):
    """What ``eigh`` returns."""

    eigenvalues: Array
    eigenvectors: Array


class SVDResult(NamedTuple):
    """What ``svd`` returns."""

    U: Array
    S: Array
    Vh: Array


def _general(name: str, x: Array, *, vectors: bool) -> Sequence[Array]:
    matrices, batch = stack(name, tensor_of(name, x), square=True)
    return [wrap(unstack(part, batch)) for part in general.eig(name, matrices, vectors=vectors)]


@composite
def eig(x: Array, /) -> EigResult:
    """The eigenvalues, in no particular order, and their eigenvectors as columns of unit length.

    Both are always complex. Raises ``LinAlgError`` if ``x`` has an infinity or NaN.

    Waits to learn whether the iteration has converged.

    >>> print(linalg.eig([[2, 1], [0, 3]]).eigenvalues)
    [2.+0.j 3.+0.j]
    """
    return EigResult(*_general("eig", x, vectors=True))


@composite
def eigvals(x: Array, /) -> Array:
    """The eigenvalues that ``eig`` returns.

    Waits to learn whether the iteration has converged.

    >>> print(linalg.eigvals([[2, 1], [0, 3]]))
    [2.+0.j 3.+0.j]
    """
    return _general("eigvals", x, vectors=False)[0]


def _hermitian(name: str, x: Array, triangle: Triangle, *, vectors: bool) -> Sequence[Array]:
    if not isinstance(triangle, str) or triangle.upper() not in ("L", "U"):
        raise ValueError(f"{name}: UPLO must be 'L' or 'U', got {triangle!r}")
    matrices, batch = stack(name, tensor_of(name, x), square=True)
    lower = matrices if triangle.upper() == "L" else conjugate(matrices).mT
    return [wrap(unstack(part, batch)) for part in hermitian.eigh(name, lower, vectors=vectors)]


@composite
def eigh(x: Array, /, UPLO: Triangle = "L") -> EighResult:  # noqa: N803
    """The ascending eigenvalues of a Hermitian matrix, and orthonormal eigenvectors as columns.

    Only the lower triangle is read, or with ``UPLO="U"`` the upper one. NaN in it raises
    ``LinAlgError``, and an infinity gives NaN.

    Waits to learn whether the iteration has converged.

    >>> print(linalg.eigh([[2, 1], [1, 2]]).eigenvalues)
    [1. 3.]
    """
    return EighResult(*_hermitian("eigh", x, UPLO, vectors=True))


@composite
def eigvalsh(x: Array, /, UPLO: Triangle = "L") -> Array:  # noqa: N803
    """The eigenvalues that ``eigh`` returns, up to rounding. No vectors are computed.

    Waits to learn whether the iteration has converged.

    >>> print(linalg.eigvalsh([[2, 1], [1, 2]]))
    [1. 3.]
    """
    return _hermitian("eigvalsh", x, UPLO, vectors=False)[0]


def _precise(matrices: Tensor) -> Tensor:
    """Doubles keep the small singular values of a few entries, at no cost beside the launches'."""
    is_tiny = matrices.size <= _FEW_ENTRIES
    return matrices.astype(matrices.device.widest(matrices.dtype)) if is_tiny else matrices


def _narrowed(part: Tensor, matrices: Tensor, batch: tuple[int, ...]) -> Array:
    dtype = matrices.dtype if part.dtype in dtypes.COMPLEX else dtypes.real_part(matrices.dtype)
    return wrap(unstack(part.astype(dtype), batch))


def _completed(name: str, x: Array, is_hermitian: bool) -> Tensor:
    """``x``, or the Hermitian matrices that have its lower triangle."""
    tensor = tensor_of(name, x)
    if not is_hermitian:
        return tensor
    matrices, batch = stack(name, tensor, square=True)
    return unstack(hermitian.from_lower(matrices), batch)


@overload
def svd(
    x: Array,
    /,
    full_matrices: bool = True,
    compute_uv: Literal[True] = True,
    hermitian: bool = False,
) -> SVDResult: ...


@overload
def svd(
    x: Array, /, full_matrices: bool = True, *, compute_uv: Literal[False], hermitian: bool = False
) -> Array: ...


@composite
def svd(
    x: Array, /, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> SVDResult | Array:
    """Orthonormal ``U`` and ``Vh`` and descending ``S``, with ``x = U @ diag(S) @ Vh``.

    With ``full_matrices``, ``U`` and ``Vh`` are square; without, they have one vector for each
    singular value. Without ``compute_uv`` the result is ``S`` alone. NaN in ``x`` raises
    ``LinAlgError``, and an infinity gives NaN.

    Waits to learn whether the iteration has converged.

    >>> print(linalg.svd([[3], [4]]).S)
    [5.]
    """
    matrices, batch = stack("svd", _completed("svd", x, hermitian))
    if not compute_uv:
        return _narrowed(singular.singular_values(_precise(matrices)), matrices, batch)
    parts = singular.svd("svd", _precise(matrices), complete=bool(full_matrices))
    return SVDResult(*(_narrowed(part, matrices, batch) for part in parts))


@composite
def svdvals(x: Array, /) -> Array:
    """The singular values that ``svd`` returns.

    Waits to learn whether the iteration has converged.

    >>> print(linalg.svdvals([[3], [4]]))
    [5.]
    """
    matrices, batch = stack("svdvals", tensor_of("svdvals", x))
    return _narrowed(singular.singular_values(_precise(matrices), "svdvals"), matrices, batch)


def _tolerance(name: str, x: Tensor, given: object) -> Tensor:
    """The relative size under which a singular value of ``x`` counts as zero."""
    real = dtypes.real_part(as_floating(x).dtype)
    if given is None:
        given = max(x.shape[-2:]) * float(np.finfo(real.dtype).eps)
    if isinstance(given, int | float):
        return full((), float(given), real, x.device)
    tolerance = tensors_of(name, [wrap(x), given])[1]
    require_dtype(name, tolerance, dtypes.REAL)
    broadcast_shapes(name, x.shape[:-2], tolerance.shape)
    return tolerance.astype(real)


@composite
def matrix_rank(
    x: Array,
    /,
    tol: float | Array | None = None,
    hermitian: bool = False,
    *,
    rtol: float | Array | None = None,
) -> Array:
    """The number of singular values above ``tol``, or above ``rtol`` times the largest.

    ``rtol`` broadcasts with the stack, and defaults to the longer side times the dtype's epsilon.
    Raises ``LinAlgError`` if ``x`` has an infinity or NaN.

    Waits to learn whether the iteration has converged.

    >>> print(linalg.matrix_rank([[1, 2], [2, 4]]))
    1
    """
    if tol is not None and rtol is not None:
        raise ValueError("matrix_rank: give tol or rtol, not both")
    tensor = tensor_of("matrix_rank", x)
    if tensor.ndim < 2:
        return wrap(
            reduce("logical_or", tensor != 0, range(tensor.ndim)).astype(
                tensor.device.config.default_int
            )
        )
    tensor = _completed("matrix_rank", wrap(tensor), hermitian)
    matrices, batch = stack("matrix_rank", tensor)
    tolerance = _tolerance("matrix_rank", tensor, rtol if tol is None else tol)
    values = unstack(singular.singular_values(matrices, "matrix_rank"), batch)
    if is_violated(~apply("isfinite", values)):
        raise LinAlgError("matrix_rank: a matrix has an infinite entry or singular value")
    return wrap(
        rank_of(is_negligible(values, tolerance) if tol is None else values <= tolerance[..., None])
    )


@composite
def pinv(
    x: Array,
    /,
    rcond: float | Array | None = None,
    hermitian: bool = False,
    *,
    rtol: float | Array | None = None,
) -> Array:
    """The Moore-Penrose pseudo-inverse. ``rtol``, or ``rcond``, is that of ``matrix_rank``.

    Waits to learn whether the iteration has converged.

    >>> print(linalg.pinv([[1], [1]]))
    [[0.5 0.5]]
    """
    if rcond is not None and rtol is not None:
        raise ValueError("pinv: give rcond or rtol, not both")
    tensor = _completed("pinv", x, hermitian)
    matrices, batch = stack("pinv", tensor)
    tolerance = _tolerance("pinv", tensor, rtol if rcond is None else rcond)
    u, values, vh = (
        unstack(part, batch) for part in singular.svd("pinv", matrices, complete=False)
    )
    return wrap(pseudo_inverse(u, values, vh, tolerance))


def _lstsq_cutoff(matrix: Tensor, rcond: float | None) -> float:
    epsilon = float(np.finfo(matrix.dtype.dtype).eps)
    if rcond is not None:
        given = real_of("lstsq", "rcond", rcond)
        return given if 0 < given < 1 else epsilon / 2  # LAPACK's rule, and its epsilon
    if matrix.dtype in dtypes.NEEDS_DOUBLES:
        return max(matrix.shape) * epsilon
    # In single precision, a cutoff that grew with the rows would drop what more data makes surer.
    return (min(matrix.shape) + 16) * epsilon


@composite
def lstsq(a: Array, b: Array, rcond: float | None = None) -> tuple[Array, Array, Array, Array]:
    """The shortest ``x`` that minimizes the norm of ``b - a @ x``, for one matrix ``a``.

    Returns ``x``, each column's sum of squared residuals, the rank and the singular values. As in
    NumPy, the sums are empty unless ``a`` is tall and of full rank. ``rcond`` is the ``rtol`` of
    ``matrix_rank``; one outside (0, 1) stands for epsilon. The work is done in double precision
    where that is native, as it is in NumPy.

    Waits to learn whether the iteration has converged.

    >>> print(linalg.lstsq([[1], [1]], [1, 3])[0])
    [2.]
    """
    matrix, given = tensors_of("lstsq", [a, b])
    if matrix.ndim != 2 or given.ndim not in (1, 2) or matrix.shape[0] != given.shape[0]:
        raise LinAlgError(
            f"lstsq: needs shapes (m, n) and (m,) or (m, k), got {matrix.shape} and {given.shape}"
        )
    dtype = matrix.device.promote(as_floating(matrix).dtype, as_floating(given).dtype)
    working = matrix.device.widest(dtype)
    matrix, targets = matrix.astype(working), given.astype(working)
    targets = targets if given.ndim == 2 else targets[:, None]
    cutoff = _lstsq_cutoff(matrix, rcond)
    fit = fit_by_svd(matrix, targets, cutoff)
    if rcond is None and working not in dtypes.NEEDS_DOUBLES:
        fit = refit_with_scaled_columns(fit, matrix, targets, cutoff)
    solution, fitted, rank, values = fit
    rows, columns = matrix.shape
    sums = full((0,), 0, values.dtype, values.device)
    if rows > columns and item(rank) == columns:
        sums = reduce("add", abs(targets - fitted) ** 2, [0])
    return (
        wrap((solution if given.ndim == 2 else solution[:, 0]).astype(dtype)),
        wrap(sums.astype(dtypes.real_part(dtype))),
        wrap(rank.astype(dtypes.int32)),
        wrap(values.astype(dtypes.real_part(dtype))),
    )
