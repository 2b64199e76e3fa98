"""Blocked Householder QR.

Each column is first scaled by a power of two, which changes no digit of Q and keeps sums of squares
in range. Signs are LAPACK's, except in a tall matrix that is factored in pieces (TSQR).
"""

from typing import Literal

from glarray import _dtypes as dtypes
from glarray._algorithms.floats import exponents, largest_parts, ldexp
from glarray._algorithms.linalg import strips
from glarray._algorithms.linalg.matrices import (
    PORTABLE_WIDTH,
    depths,
    eye,
    in_batches,
)
from glarray._algorithms.linalg.qr_panel import reflect_panel, tallest_in_teams
from glarray._algorithms.linalg.reflections import Reflections
from glarray._algorithms.matmul import matmul
from glarray._algorithms.work_groups import has_tuned_arithmetic
from glarray._integers import ceil_div
from glarray._kernels.splitter import binding_elements
from glarray._recording.creation import concatenate
from glarray._recording.reductions import reduce
from glarray._recording.tensor import Tensor, full, where

Mode = Literal["reduced", "complete", "r"]

# The exponent of a scaled column's largest entry. It is as high as sums of squares allow, so that
# what is left of a column after cancellation is seldom small enough to be dropped.
_HEADROOM = {dtypes.float32: 40, dtypes.float64: 480}
_FAST_STRIP = 8  # columns


def _householder(a: Tensor, mode: Mode) -> list[Tensor]:
    """R, and then Q unless the mode is "r". Q is the panels' reflections of I, the last first."""
    batch, rows, columns = a.shape
    work = a.copy()
    blocks: list[tuple[int, Reflections]] = []
    start = 0
    while start < min(rows, columns):
        width, reflections = reflect_panel(work, start)
        if mode != "r":
            blocks.append((start, reflections))
        if start + width < columns:
            reflections.apply(work[:, start:, start + width :], adjoint=True)
        start += width

    kept = rows if mode == "complete" else min(rows, columns)
    r = where(depths((kept, columns), a.device) <= 0, work[:, :kept], 0)
    if mode == "r":
        return [r]
    q = eye((batch, rows, kept), a.dtype, a.device)
    for start, reflections in reversed(blocks):
        reflections.apply(q[:, start:, start:], adjoint=False)
    return [r, q]


def _piece_height(a: Tensor) -> int:
    """The rows of each piece, if a tall matrix is best factored in pieces, and otherwise 0."""
    _, rows, columns = a.shape
    height = binding_elements(a.device.config, a.dtype) // (2 * columns)
    if has_tuned_arithmetic(a):
        fastest = tallest_in_teams(a, columns)
        if columns > PORTABLE_WIDTH or fastest < 8 * columns:
            fastest = max(strips.tallest(a, _FAST_STRIP), 8 * columns)
        if (held := min(fastest, strips.tallest(a, 1))) >= 2 * columns:
            height = min(height, held)
    return height if rows > 2 * height >= 4 * columns else 0


def _factor(a: Tensor, mode: Mode) -> list[Tensor]:
    """R, and then Q unless the mode is "r"."""
    batch, rows, columns = a.shape
    height = 0 if mode == "complete" else _piece_height(a)
    if not height:
        widest = max(columns, rows if mode == "complete" else 0)
        footprint = (rows + min(columns, PORTABLE_WIDTH)) * widest
        return [*in_batches(lambda part: _householder(part, mode), [a], footprint)]

    # Rows of zeros at the end take no part in any reflection, so they are zero in Q as well.
    pieces = ceil_div(rows, height)
    height = ceil_div(rows, pieces)
    if padding := pieces * height - rows:
        a = concatenate([a, full((batch, padding, columns), 0, a.dtype, a.device)], 1, a.dtype)
    lower = _factor(a.reshape((batch * pieces, height, columns)), mode)
    upper = _factor(lower[0].reshape((batch, pieces * columns, columns)), mode)
    if mode == "r":
        return upper
    q = matmul(lower[1], upper[1].reshape((batch * pieces, columns, columns)))
    return [upper[0], q.reshape(a.shape)[:, :rows]]


def qr(a: Tensor, mode: Mode) -> tuple[Tensor | None, Tensor]:
    """Q with orthonormal columns and upper triangular R, with ``Q @ R = a``.

    Q is square if ``mode`` is "complete", has ``min(rows, columns)`` columns if it is "reduced",
    and is not made if it is "r". The diagonal of R is real.
    """
    batch, rows, columns = a.shape
    if not a.size:
        kept = rows if mode == "complete" else min(rows, columns)
        q = None if mode == "r" else eye((batch, rows, kept), a.dtype, a.device)
        return q, full((batch, kept, columns), 0, a.dtype, a.device)
    real = dtypes.real_part(a.dtype)
    halves = real is dtypes.float32 and a.device.config.float_precision < 32
    largest = reduce("maximum", largest_parts(a), [1], keepdims=True)
    shift = exponents(largest) - (0 if halves else _HEADROOM[real])
    r, *others = _factor(ldexp(a, -shift), mode)
    return (others[0] if others else None), ldexp(r, shift)
