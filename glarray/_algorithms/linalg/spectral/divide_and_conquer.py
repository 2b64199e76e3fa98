"""Eigenvectors of real tridiagonal matrices, by Cuppen's divide and conquer.

A matrix is torn into leaves, which Jacobi solves. Each level joins neighbours: their eigenvalues
are the poles of a secular equation, whose roots are those of the pair. The vectors come from the
weights for which those roots are exact, as Gu and Eisenstat showed, and so are orthogonal.

Nothing is deflated, since that is sequential. Equal poles are moved apart instead, and tiny weights
raised, by less than a rounding error.
"""

import numpy as np

from glarray import _dtypes as dtypes
from glarray._algorithms.linalg.matrices import depths
from glarray._algorithms.linalg.spectral import jacobi
from glarray._algorithms.linalg.spectral.multisection import find_roots
from glarray._algorithms.linalg.spectral.shared import constants_of, kernel
from glarray._algorithms.matmul import matmul
from glarray._algorithms.sort import argsort
from glarray._integers import ceil_div, ceil_log2
from glarray._recording.creation import indices, unwritten
from glarray._recording.indexing import gather, roll, scatter
from glarray._recording.joining import join
from glarray._recording.primitives import Value, compute
from glarray._recording.reductions import reduce
from glarray._recording.tensor import Tensor, apply, full, where

_LARGEST_LEAF = 32
_PADDING = 4.0  # on the diagonal, which is above every eigenvalue


def padded_size(size: int) -> tuple[int, int]:
    """The rows of a leaf, and of a matrix that is a power of two times as large."""
    levels = ceil_log2(ceil_div(size, _LARGEST_LEAF))
    leaf = ceil_div(size, 1 << levels)
    return leaf, leaf << levels


def _padded(x: Tensor, size: int, value: float) -> Tensor:
    batch, length = x.shape
    return join([x, full((batch, size - length), value, x.dtype, x.device)], 1, x.dtype)


def _leaves(diagonal: Tensor, off_diagonal: Tensor, leaf: int) -> Tensor:
    """The blocks on the diagonal, less the terms of rank 1 that join them."""
    count, place = diagonal.size // leaf, indices((leaf,), 0, dtypes.int32, diagonal.device)
    entries, after, before = (
        x.reshape((count, leaf)) for x in (diagonal, off_diagonal, roll(off_diagonal, 1, 1))
    )
    entries = entries - where(place == 0, abs(before), 0) - where(place == leaf - 1, abs(after), 0)
    depth = depths((leaf, leaf), diagonal.device)
    beside = where(depth == 1, after[:, None], where(depth == -1, after[:, :, None], 0))
    return where(depth == 0, entries[:, None], beside)


def _rank_one_update(values: Tensor, z: Tensor, rho: Tensor) -> tuple[Tensor, Tensor]:
    """The eigenvalues and eigenvectors of ``diag(values) + rho * outer(z, z)``; ``rho >= 0``."""
    (batch, size), dtype, device = values.shape, values.dtype, values.device
    square, grain = (batch, size, size), float(np.finfo(dtype.dtype).eps) / 4
    order, place = argsort(values, 1), indices(values.shape, 1, dtypes.int32, device)
    ranks = unwritten(values.shape, dtypes.int32, device)
    scatter(ranks, [0, order], values.shape, place, unique=True)
    ascending = gather(values, [0, order], values.shape)
    poles = apply("round", ascending * (1 / grain)) * grain
    squares = apply("maximum", gather(z, [0, order], z.shape) ** 2, grain**2 / size)

    shared: dict[str, Value] = {"spacing": (grain / size, dtype)}
    arrays = {"poles": poles, "weights": squares * apply("maximum", rho, grain)}
    offsets = find_roots(kernel("secular", "multisection", "poles"), size, arrays, shared)
    factors = compute(
        kernel("weight_factors", "poles"),
        square,
        dtype,
        operands=[offsets[:, None]],
        arrays={"poles": poles},
        values={**shared, "roots": size},
        constants=constants_of(values),
    )
    weights = gather(reduce("multiply", factors, [2]), [0, ranks], ranks.shape)
    exact_z = apply("copysign", apply("sqrt", weights), z)
    vectors = compute(
        kernel("merged_vectors", "poles"),
        square,
        dtype,
        operands=[ranks[:, :, None], exact_z[:, :, None], offsets[:, None]],
        axes=(0, 2),
        arrays={"poles": poles},
        values=shared,
        constants=constants_of(values),
    )
    vectors = vectors * apply("rsqrt", reduce("add", vectors * vectors, [1], keepdims=True))
    roots = gather(poles, [0, place + (offsets < 0)], poles.shape) + offsets
    # Halves that nothing joins keep their own vectors exactly.
    permutation = (ranks[:, :, None] == place[:, None]).astype(dtype)
    return where(rho == 0, ascending, roots), where(rho[:, None] == 0, permutation, vectors)


def eigenvectors(name: str, diagonal: Tensor, off_diagonal: Tensor) -> Tensor:
    """They are columns, in the order of their eigenvalues.

    All entries must be under 1, and the last of ``off_diagonal`` zero.
    """
    batch, size = diagonal.shape
    half, whole = padded_size(size)
    off_diagonal = _padded(off_diagonal, whole, 0)
    leaves = _leaves(_padded(diagonal, whole, _PADDING), off_diagonal, half)
    values, vectors = jacobi.diagonalize(name, leaves, hermitian=True, vectors=True)
    while half < whole:
        count = batch * whole // (2 * half)
        link = off_diagonal.reshape((count, 2 * half))[:, half - 1, None]
        pairs = vectors.reshape((count, 2, half, half))
        second = where(link < 0, -pairs[:, 1, 0], pairs[:, 1, 0])
        z = join([pairs[:, 0, -1], second], 1, diagonal.dtype)
        values, mixing = _rank_one_update(values.reshape(z.shape), z, abs(link))
        vectors = matmul(pairs, mixing.reshape((count, 2, half, 2 * half)))
        half *= 2
    return vectors.reshape((batch, whole, whole))[:, :size, :size]
