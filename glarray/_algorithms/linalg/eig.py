"""Eigenvalues and eigenvectors of general matrices, by LAPACK's route.

That is: permute, balance, find the Schur form, and solve the triangle for its eigenvectors.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from glarray import _dtypes as dtypes
from glarray._algorithms.floats import exponents, ldexp, widened
from glarray._algorithms.linalg.matrices import conjugate, depths, in_batches
from glarray._algorithms.linalg.norms import vector_norm
from glarray._algorithms.linalg.spectral.schur import schur
from glarray._algorithms.linalg.spectral.shared import constants_of, reorder
from glarray._algorithms.matmul import matmul
from glarray._algorithms.sort import argsort
from glarray._errors import LinAlgError
from glarray._kernels.library import read_glsl
from glarray._kernels.primitive import Primitive
from glarray._recording.creation import indices
from glarray._recording.indexing import roll
from glarray._recording.primitives import compute
from glarray._recording.reductions import arg_reduce, reduce
from glarray._recording.tensor import Tensor, apply, full, where
from glarray._recording.transfer import any_true

_BLOCKS = Primitive("schur_blocks", read_glsl(__package__, "schur_blocks.glsl"), size=100)
_SUBSTITUTE = Primitive("back_substitute", read_glsl(__package__, "back_substitute.glsl"), size=60)

_NO_EXPONENT = -(1 << 24)  # stands for that of zero
_MOST_BALANCING = 200  # rounds; any scaling is valid, so it may stop early


def _exponents(x: Tensor) -> Tensor:
    return where(x == 0, _NO_EXPONENT, exponents(x))


def _peel(a: Tensor) -> Tensor:
    """Keys whose order makes as much of each matrix triangular as a permutation can.

    Eigenvalues that this isolates are exact. The indices that stay coupled have the key 0.
    """
    batch, size, _ = a.shape
    keys = full((batch, size), 0, dtypes.int32, a.device)
    links = (a != 0) & (depths((size, size), a.device) != 0)
    for distance in range(size, 0, -1):
        coupled = keys == 0
        links = links & coupled[:, None] & coupled[:, :, None]
        last = coupled & ~reduce("logical_or", links, [2])
        first = coupled & ~reduce("logical_or", links, [1])
        keys = where(last, distance, where(first, -distance, keys))
        if not any_true(first | last):
            break
    return keys


def _balance(a: Tensor, coupled: Tensor) -> Tensor:
    """Exponents of D such that row and column i of ``D^-1 a D`` have like largest entries."""
    sizes = where(coupled[:, None] & coupled[:, :, None], _exponents(a), _NO_EXPONENT)
    shifts = full(coupled.shape, 0, dtypes.int32, a.device)
    for _ in range(_MOST_BALANCING):
        scaled = sizes + shifts[:, None] - shifts[:, :, None]
        excess = reduce("maximum", scaled, [2]) - reduce("maximum", scaled, [1])
        # All indices move at once, so a full step of half the excess would overshoot.
        change = where(coupled, apply("sign", excess) * (abs(excess) // 3), 0)
        shifts = shifts + change
        if not any_true(change != 0):
            break
    return shifts


def _triangle_vectors(triangle: Tensor, values: Tensor) -> Tensor:
    """The eigenvectors of matrices with this strict upper triangle, and ``values`` as diagonal."""
    vectors = full(triangle.shape, 0, triangle.dtype, triangle.device)
    for step in reversed(range(triangle.shape[1])):
        vectors = compute(
            _SUBSTITUTE,
            triangle.shape,
            triangle.dtype,
            arrays={"vectors": vectors, "triangle": triangle, "values": values},
            values={"step": step},
            constants=constants_of(triangle),
        )
    return vectors


def _normalize(vectors: Tensor, values: Tensor, *, real: bool) -> Tensor:
    """Give each column unit length and a real largest entry, and a real matrix's symmetries."""
    largest = arg_reduce("maximum", abs(vectors), 1, dtypes.int32, keepdims=True)
    chosen = indices(vectors.shape, 1, dtypes.int32, vectors.device) == largest
    peaks = reduce("add", where(chosen, vectors, 0), [1], keepdims=True)
    vectors = where(chosen, abs(peaks), vectors * conjugate(apply("sign", peaks)))
    if real:
        heights = apply("imag", values)[:, None]
        vectors = where(heights == 0, apply("real", vectors), vectors)
    vectors = vectors * (1 / vector_norm(vectors, (1,), 2))
    return where(heights < 0, conjugate(roll(vectors, 1, 2)), vectors) if real else vectors


def _solve(name: str, a: Tensor, *, vectors: bool, balance: bool = True) -> list[Tensor]:
    """The eigenvalues, and with ``vectors`` the eigenvectors.

    The matrix is permuted, balanced and scaled by powers of two, which is exact, and brought to its
    Schur form. A unitary matrix makes that form's 2 x 2 blocks triangular. The triangle's
    eigenvectors are then taken back through each of these steps.
    """
    batch, size, _ = a.shape
    dtype, real = dtypes.complex_of(dtypes.real_part(a.dtype)), a.dtype not in dtypes.COMPLEX
    keys = _peel(a)
    order = argsort(keys, 1)
    a = reorder(reorder(a, 1, order), 2, order)
    shifts = _balance(a, (reorder(keys[:, None], 2, order)[:, 0] == 0) & balance)
    similarity = shifts[:, None] - shifts[:, :, None]
    scale = reduce("maximum", _exponents(a) + similarity, [1, 2], keepdims=True)
    blocks, basis = schur(name, ldexp(a, similarity - scale), vectors=vectors)
    blocks = blocks.astype(dtype)
    solved = compute(
        _BLOCKS,
        (batch, size, 4),
        dtype,
        arrays={"blocks": blocks},
        values={"size": size},
        constants={**constants_of(blocks), "REAL": int(real)},
    )
    values = solved[:, :, 3]
    if not vectors:
        return [ldexp(values, scale[:, 0])]

    depth = depths((size, size), a.device)
    left, middle, right = (where(depth == 1 - k, solved[:, :, k, None], 0) for k in range(3))
    unitary = left + middle + right
    triangle = matmul(conjugate(unitary).mT, matmul(blocks, unitary))
    columns = matmul(basis, matmul(unitary, _triangle_vectors(triangle, values)))
    highest = reduce("maximum", _exponents(columns) + shifts[:, :, None], [1], keepdims=True)
    columns = _normalize(ldexp(columns, shifts[:, :, None] - highest), values, real=real)
    return [ldexp(values, scale[:, 0]), reorder(columns, 1, argsort(order, 1))]


def _residuals(a: Tensor, values: Tensor, columns: Tensor) -> Tensor:
    """The norm of ``a v - v w`` over that of ``a``, for each matrix."""
    scale = reduce("maximum", _exponents(a), [1, 2], keepdims=True)
    a = ldexp(a, -scale)
    errors = matmul(a, columns) - columns * ldexp(values[:, None], -scale)
    return vector_norm(errors, (1, 2), 2) / vector_norm(a, (1, 2), 2)


def _solve_checked(name: str, a: Tensor, tolerance: float) -> list[Tensor]:
    """Undoing the balancing can magnify the errors of eigenvectors. If it does, go without."""
    values, columns = _solve(name, a, vectors=True)
    residuals = _residuals(a, values, columns)
    if not any_true(residuals > tolerance):
        return [values, columns]
    plain = _solve(name, a, vectors=True, balance=False)
    better = (residuals > tolerance) & (_residuals(a, *plain) < residuals)
    return [where(better[:, 0], plain[0], values), where(better, plain[1], columns)]


def eig(name: str, a: Tensor, *, vectors: bool) -> Sequence[Tensor]:
    """The complex eigenvalues, and with ``vectors`` their eigenvectors as unit columns."""
    dtype = dtypes.complex_of(dtypes.real_part(a.dtype))
    if not a.size:
        return [full(shape, 0, dtype, a.device) for shape in (a.shape[:2], a.shape)[: 1 + vectors]]
    if any_true(~apply("isfinite", a)):
        raise LinAlgError(f"{name}: a matrix contains an infinity or NaN")
    a = widened(a)  # as in NumPy: eigenvalues can be ill-conditioned, and latency sets the time
    footprint = 2 * max(a.shape[1], 4) ** 2
    tolerance = max(a.shape[1], 8) * float(np.finfo(dtype.dtype).eps)
    solve = (
        partial(_solve_checked, tolerance=tolerance) if vectors else partial(_solve, vectors=False)
    )
    parts = in_batches(partial(solve, name), [a], footprint)
    return [part.astype(dtype) for part in parts]
