"""Blocked Gaussian elimination with partial pivoting, and the solutions and determinants it gives.

Right-hand sides ride along as extra columns, so L is not needed again, and its rows are not
exchanged. A pivot is recorded as its depth below the diagonal. A singular matrix leaves a zero on
the diagonal of U, and elimination goes on past it, as in LAPACK.
"""

import math

from glarray import _dtypes as dtypes
from glarray._algorithms.floats import exponents, ldexp, types_of
from glarray._algorithms.linalg.lu_panel import Panel, eliminate_panel
from glarray._algorithms.linalg.matrices import diagonal, in_batches
from glarray._algorithms.linalg.triangular import solve_in_place
from glarray._algorithms.matmul import steady_matmul
from glarray._algorithms.products import split_product
from glarray._algorithms.work_groups import has_tuned_arithmetic
from glarray._integers import ceil_div
from glarray._kernels.library import read_glsl
from glarray._kernels.primitive import Primitive
from glarray._kernels.splitter import binding_elements
from glarray._recording.creation import concatenate, indices, unwritten
from glarray._recording.indexing import gather, scatter
from glarray._recording.joining import join
from glarray._recording.primitives import fits, record_kernel
from glarray._recording.reductions import reduce
from glarray._recording.tensor import Tensor, apply, full, where

_TINY = Primitive("solve", read_glsl(__package__, "solve_tiny.glsl"))

_TINY_SIZE, _TINY_GROUP = 4, 128


def _eliminate_beside(beside: Tensor, panel: Panel) -> None:
    """Repeat a panel's row exchanges and eliminations on the columns to its right."""
    (lower, order), (batch, height, columns) = panel, beside.shape
    width = lower.shape[2]
    # Only the top rows and those of the pivots move. One that is both gets one value twice.
    top = indices((batch, width), 1, dtypes.int32, beside.device)
    moved = join([top, order[:, :width]], 1, dtypes.int32)
    sources, shape = gather(order, [0, moved], moved.shape), (batch, 2 * width, columns)
    rows = gather(beside, [0, sources[:, :, None], 2], shape)
    scatter(beside, [0, moved[:, :, None], 2], shape, rows, unique=True)
    solve_in_place(lower[:, :width], beside[:, :width], lower=True, unit=True)
    if width < height:
        # The copy lets the product be subtracted where it is made.
        beside[:, width:] -= steady_matmul(lower[:, width:], beside[:, :width].copy())


def _eliminate(work: Tensor) -> Tensor:
    """Turn ``[A | B]`` into ``[U | Y]``, with rubbish below the diagonal, and return the pivots."""
    batch, size, columns = work.shape
    pivots = unwritten((batch, size), dtypes.int32, work.device)
    start = 0
    while start < size:
        panel = eliminate_panel(work, pivots, start)
        stop = start + panel.factors.shape[2]
        if stop < columns:
            _eliminate_beside(work[:, start:, stop:], panel)
        start = stop
    return pivots


def _solve(a: Tensor, b: Tensor) -> list[Tensor]:
    size = a.shape[1]
    work = concatenate([a, b], 2, a.dtype)
    _eliminate(work)
    solution = work[:, :, size:].copy()
    solve_in_place(work[:, :, :size], solution, lower=False)
    return [solution, diagonal(work) == 0]


def _solve_tiny(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    batch, size, columns = b.shape
    singular = full((), False, dtypes.bool, a.device)
    (solution,) = record_kernel(
        _TINY,
        ceil_div(batch * columns, _TINY_GROUP),
        arrays={"a": a, "sides": b},
        updates={"singular": singular},
        outputs={"solution": (b.shape, b.dtype)},
        values={"systems": batch * columns, "columns": columns},
        constants={**types_of(a), "SIZE": size, "GROUP": _TINY_GROUP},
        work=1000 * _TINY_GROUP,
    )
    return solution, singular


def solve(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """The ``x`` with ``a @ x = b``, and a 0-d flag for whether any matrix is singular.

    The stacks have one dtype and batch size.
    """
    if not a.size:
        return b.copy(), full((), False, dtypes.bool, a.device)
    _, size, columns = b.shape
    reached = fits(a) and fits(b) and 0 < b.size <= binding_elements(a.device.config, a.dtype)
    if size <= _TINY_SIZE and has_tuned_arithmetic(a, shared_bytes=0) and reached:
        return _solve_tiny(a, b)
    solution, zeros = in_batches(_solve, [a, b], size * (size + columns))
    return solution, reduce("logical_or", zeros, [0, 1])


def _split_determinant(a: Tensor) -> list[Tensor]:
    """The determinants as ``significand * 2**exponent``, which neither overflow nor underflow."""
    batch = a.shape[0]
    if not a.size:
        return [full((batch,), 1, a.dtype, a.device), full((batch,), 0, dtypes.int32, a.device)]
    work = a.copy()
    pivots = _eliminate(work)
    product, exponent = split_product(where(pivots == 0, diagonal(work), -diagonal(work)))
    last = exponents(product)
    # A singular matrix has determinant +0, whatever the signs of its other pivots.
    return [where(product == 0, 0, ldexp(product, -last)), exponent + last]


def determinant(a: Tensor) -> Tensor:
    """The determinant of each matrix."""
    return ldexp(*in_batches(_split_determinant, [a], a.shape[1] ** 2))


def log_determinant(a: Tensor) -> tuple[Tensor, Tensor]:
    """The sign of each determinant, and the logarithm of its size."""
    significand, exponent = in_batches(_split_determinant, [a], a.shape[1] ** 2)
    size = abs(significand)
    # With the size on either side of 1, the two terms cannot cancel.
    large = size > math.sqrt(2)
    twos = where(large, exponent + 1, exponent).astype(size.dtype)
    logarithm = apply("log", where(large, size * 0.5, size)) + twos * math.log(2)
    return apply("sign", significand), logarithm
