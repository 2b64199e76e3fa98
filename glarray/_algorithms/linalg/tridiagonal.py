"""Eigenvalues of large Hermitian matrices, by way of tridiagonal form. It has only a tuned form.

Householder reflections reduce a matrix. Multisection then finds the eigenvalues, and divide and
conquer the eigenvectors if they are wanted. Errors are small beside the largest eigenvalue.
"""

import math
from collections.abc import Sequence

from glarray._algorithms.floats import exponents, largest_parts, ldexp, types_of
from glarray._algorithms.linalg import reflections
from glarray._algorithms.linalg.matrices import in_batches
from glarray._algorithms.linalg.spectral import divide_and_conquer, multisection
from glarray._algorithms.linalg.spectral.shared import nan_error
from glarray._algorithms.work_groups import has_shared_memory, largest_group, worthwhile_items
from glarray._integers import ceil_div, floor_log2
from glarray._kernels.library import read_glsl
from glarray._kernels.primitive import Primitive
from glarray._kernels.splitter import MAX_LOOPS, binding_elements
from glarray._recording.primitives import record_kernel
from glarray._recording.reductions import reduce
from glarray._recording.tensor import Tensor, apply, full, where
from glarray._recording.transfer import is_violated

_REDUCE = Primitive(
    "tridiagonalize", read_glsl(__package__, "group.glsl", "group_sums.glsl", "tridiagonalize.glsl")
)

_LEAST_SIZE = 96
_LEAST_SIZE_PER_MATRIX = 4  # of a stack, since Jacobi takes many matrices at a time better
_MOST_SIZE = MAX_LOOPS - 512  # once it is padded, a test of a root still loops over all of it
_WIDEST = 8  # sums of a work group
_STATE_ROWS = 7
_BLOCK = 256  # reflections that are applied together


def _footprint(size: int) -> int:
    return (divide_and_conquer.padded_size(size)[1] + 1) ** 2


def suits(a: Tensor, growth: int = 1, *, vectors: bool) -> bool:
    """Whether this, on matrices of ``growth`` times as many rows, beats Jacobi on ``a``."""
    batch, rows, _ = a.shape
    size, least_bytes = growth * rows, vectors * a.device.config.tuning.tridiagonal_row_bytes
    return (
        has_shared_memory(a.device)
        and rows >= _LEAST_SIZE
        and rows * a.dtype.itemsize >= growth * least_bytes
        and _LEAST_SIZE_PER_MATRIX * batch <= size <= _MOST_SIZE
        and _footprint(size) <= binding_elements(a.device.config, a.dtype)
    )


def _reduced(a: Tensor, *, keeps_vectors: bool) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The diagonal, what lies beside it, and the taus and vectors, as columns. Overwrites ``a``."""
    (batch, size, _), device = a.shape, a.device
    group, width = (
        largest_group(device, device.config.tuning.tridiagonal_group),
        worthwhile_items(device, _WIDEST),
    )
    parts = ceil_div(size, width - 1)
    state = full((batch, _STATE_ROWS, size), 0, a.dtype, device)
    vectors = full((batch, size if keeps_vectors else 2, size), 0, a.dtype, device)
    record_kernel(
        _REDUCE,
        (batch * parts,) * size,
        updates={"a": a, "state": state, "vectors": vectors},
        values={"batch": batch, "size": size, "parts": parts, "kept": -1 if keeps_vectors else 1},
        constants={**types_of(a), "GROUP": group, "WIDTH": width, "LEVELS": floor_log2(width)},
        loops=2 * ceil_div(size, group) + 2,
        work=4 * width * size,
    )
    diagonal, off_diagonal = (apply("real", state[:, row]) for row in (0, 1))
    return diagonal, off_diagonal, state[:, 2, :-1], vectors[:, 1:, 1:].mT


def _diagonalize(name: str, a: Tensor, first: int, *, vectors: bool) -> list[Tensor]:
    largest = reduce("maximum", largest_parts(a), [1, 2], keepdims=True)
    if is_violated(apply("isnan", largest)):
        raise nan_error(name)
    finite, shift = apply("isfinite", largest), exponents(largest)
    diagonal, beside, taus, tails = _reduced(
        where(finite, ldexp(a, -shift), 0), keeps_vectors=vectors
    )
    sizes = apply("maximum", abs(diagonal), abs(beside))
    growth = exponents(reduce("maximum", sizes, [1], keepdims=True)) + 1
    diagonal, beside = ldexp(diagonal, -growth), ldexp(beside, -growth)
    values = ldexp(multisection.eigenvalues(diagonal, beside, first), shift[:, 0] + growth)
    values = where(finite[:, 0], values, math.nan)
    if not vectors:
        return [values]
    columns = divide_and_conquer.eigenvectors(name, diagonal, beside)[:, :, first:]
    columns = columns.astype(a.dtype).copy()
    for start in reversed(range(0, taus.shape[1], _BLOCK)):
        block = slice(start, start + _BLOCK)
        product = reflections.joined(tails[:, start:, block], taus[:, block])
        product.apply(columns[:, start + 1 :], adjoint=False)
    return [values, where(finite, columns, math.nan)]


def diagonalize(name: str, a: Tensor, first: int = 0, *, vectors: bool) -> Sequence[Tensor]:
    """The ascending eigenvalues from number ``first`` on, and with ``vectors`` their eigenvectors.

    A matrix with an infinity gives NaN, and one with NaN raises an error that blames ``name``.
    """
    return in_batches(
        lambda part: _diagonalize(name, part, first, vectors=vectors), [a], _footprint(a.shape[1])
    )
