"""The singular value decomposition. QR makes a matrix square, and Jacobi makes that diagonal.

A large square A goes by the Hermitian matrix with A and its adjoint off the diagonal, whose
eigenvalues are plus and minus the singular values. With the two halves interleaved, reducing that
to tridiagonal form is Golub and Kahan's reduction of A to bidiagonal form.
"""

from collections.abc import Callable, Sequence

from glarray import _dtypes as dtypes
from glarray._algorithms.floats import exponents, largest_parts, ldexp
from glarray._algorithms.linalg import tridiagonal
from glarray._algorithms.linalg.cholesky_qr import cholesky_qr
from glarray._algorithms.linalg.matrices import conjugate, diagonal, eye
from glarray._algorithms.linalg.qr import Mode, qr
from glarray._algorithms.linalg.spectral import jacobi
from glarray._algorithms.matmul import matmul
from glarray._recording.creation import indices
from glarray._recording.joining import join
from glarray._recording.reductions import reduce
from glarray._recording.tensor import Tensor, apply, full, where

_TALL_ROWS, _TALL_RATIO = 2048, 8  # from here Cholesky QR saves more than a failed try costs


def _make_square(a: Tensor, mode: Mode) -> tuple[Callable[[Tensor], Tensor], Tensor, Tensor]:
    """For a tall ``a = Q @ R * 2**exponent``: what turns R's U into that of ``a``, R, exponent."""
    _, rows, columns = a.shape
    largest = reduce("maximum", largest_parts(a), [1, 2], keepdims=True)
    shift = exponents(largest)
    scaled = ldexp(a, -shift)
    tall = mode != "complete" and rows >= max(_TALL_ROWS, _TALL_RATIO * columns)
    if tall and (factors := cholesky_qr(scaled)):
        return factors.q_times, factors.r, shift[:, 0]
    q, r = qr(scaled, mode)

    def extend(u: Tensor) -> Tensor:
        if q is None:
            raise AssertionError("Q was not asked for")
        q[:, :, :columns] = matmul(q[:, :, :columns], u)
        return q

    # QR turns an infinity into NaN, which is an error only if the caller passed it.
    return extend, where(apply("isfinite", largest), r[:, :columns], largest), shift[:, 0]


def _of_squares(name: str, a: Tensor, *, vectors: bool) -> Sequence[Tensor]:
    """The singular values, and with ``vectors`` also V and U."""
    batch, size, _ = a.shape
    if not tridiagonal.suits(a, 2, vectors=vectors):
        return jacobi.diagonalize(name, a, hermitian=False, vectors=vectors)
    row, column = (indices((2, 1, 2), axis, dtypes.int32, a.device) for axis in (0, 2))
    spread = (slice(None), slice(None), None, slice(None), None)
    both = where(row > column, a[spread], where(row < column, conjugate(a).mT[spread], 0))
    both = both.reshape((batch, 2 * size, 2 * size))
    values, *columns = (
        x[..., ::-1] for x in tridiagonal.diagonalize(name, both, size, vectors=vectors)
    )
    values = apply("maximum", values, 0)
    if not vectors:
        return [values]
    # The halves of an eigenvector are less orthogonal the smaller its value is. Making them so in
    # descending order changes each by so little that the product does not notice.
    q, r = qr(join([columns[0][:, 0::2], columns[0][:, 1::2]], 0, a.dtype), "reduced")
    if q is None:
        raise AssertionError("Q was asked for")
    q = where(apply("real", diagonal(r))[:, None] < 0, -q, q)
    return [values, q[:batch].copy(), q[batch:].copy()]


def singular_values(a: Tensor, name: str = "svd") -> Tensor:
    """The singular values in descending order. An error blames the function ``name``."""
    batch, rows, columns = a.shape
    if not a.size:
        return full((batch, min(rows, columns)), 0, dtypes.real_part(a.dtype), a.device)
    if rows == columns:
        return _of_squares(name, a, vectors=False)[0]
    _, r, shift = _make_square(a if rows > columns else a.mT, "r")
    return ldexp(singular_values(r, name), shift)


def svd(name: str, a: Tensor, *, complete: bool) -> tuple[Tensor, Tensor, Tensor]:
    """U, the singular values and V^H. If ``complete``, U and V^H are square."""
    batch, rows, columns = a.shape
    if rows < columns:
        u, values, vh = svd(name, a.mT, complete=complete)
        return vh.mT, values, u.mT
    if not a.size:
        u = eye((batch, rows, rows if complete else columns), a.dtype, a.device)
        return u, singular_values(a), eye((batch, columns, columns), a.dtype, a.device)
    if rows == columns:
        values, v, u = _of_squares(name, a, vectors=True)
        return u, values, conjugate(v).mT
    extend, r, shift = _make_square(a, "complete" if complete else "reduced")
    u, values, vh = svd(name, r, complete=False)
    return extend(u), ldexp(values, shift), vh
