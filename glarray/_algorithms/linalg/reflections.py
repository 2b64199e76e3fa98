"""Products of Householder reflections, which are applied by matrix products (compact WY)."""

from typing import NamedTuple

from glarray._algorithms.linalg.matrices import conjugate, depths, diagonal
from glarray._algorithms.linalg.triangular import solve_in_place
from glarray._algorithms.matmul import matmul, steady_matmul
from glarray._recording.tensor import Tensor, where


class Reflections(NamedTuple):
    """The product ``I - V C^-1 D V^H`` of some reflections.

    ``coupling`` has the diagonal D, the unit upper triangular C above that, and rubbish below.
    """

    vectors: Tensor
    coupling: Tensor

    def apply(self, x: Tensor, *, adjoint: bool) -> None:
        """Multiply ``x`` in place by the product, or by its adjoint."""
        vectors, coupling = self
        weights = matmul(conjugate(vectors).mT, x)
        taus = diagonal(coupling)[:, :, None]
        if adjoint:
            solve_in_place(conjugate(coupling.mT).copy(), weights, lower=True, unit=True)
            weights = conjugate(taus) * weights
        else:
            weights = taus * weights
            solve_in_place(coupling, weights, lower=False, unit=True)
        x[...] -= steady_matmul(vectors, weights)


def unit_lower(x: Tensor) -> Tensor:
    """What lies below the diagonal, with ones on it and zeros above."""
    depth = depths(x.shape[1:], x.device)
    return where(depth > 0, x, (depth == 0).astype(x.dtype))


def joined(tails: Tensor, taus: Tensor) -> Reflections:
    """The product of the ``I - tau v v^H`` whose vectors lie below the diagonal of ``tails``."""
    vectors = unit_lower(tails)
    inner = matmul(conjugate(vectors).mT, vectors)
    on_diagonal = depths(inner.shape[1:], inner.device) == 0
    return Reflections(vectors, taus[:, :, None] * where(on_diagonal, 1, inner))
