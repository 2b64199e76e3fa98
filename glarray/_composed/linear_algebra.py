"""The rest of ``numpy.linalg``: condition numbers, chains of products, and tensors as matrices."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

from glarray._api.array import Array
from glarray._api.conventions.arguments import arrays_of, axes_of, integer_of
from glarray._api.conventions.keywords import Out, call_into
from glarray._composed import core as xp
from glarray._composed.conventions import composed, inexact, scalar_if_0d
from glarray._errors import LinAlgError

__all__ = ["cond", "multi_dot", "tensorinv", "tensorsolve"]


@composed
def cond(x: Array, p: Any = None) -> Array:
    """The norm of each matrix times that of its inverse, by default the 2-norm.

    Waits to learn whether the iteration has converged.

    >>> print(linalg.cond([[4, 0], [0, 2]]))
    2.0
    """
    matrices = inexact(x)
    if matrices.ndim < 2 or 0 in matrices.shape[-2:]:
        raise LinAlgError(f"needs matrices with elements, got shape {matrices.shape}")
    if p in (None, 2, -2):
        values = xp.svdvals(matrices)
        ratio = values[..., -1] / values[..., 0] if p == -2 else values[..., 0] / values[..., -1]
    else:
        is_singular = xp.slogdet(matrices).sign == 0
        unit = xp.eye(matrices.shape[-1], dtype=matrices.dtype, device=matrices.device)
        inverses = xp.inv(xp.where(is_singular[..., None, None], unit, matrices))
        ratio = xp.matrix_norm(matrices, ord=p) * xp.matrix_norm(inverses, ord=p)
        ratio = xp.where(is_singular, math.inf, ratio)
    overflowed = xp.isnan(ratio) & ~xp.isnan(matrices).any((-2, -1))
    return scalar_if_0d(xp.where(overflowed, math.inf, ratio))


@composed
def multi_dot(arrays: Sequence[Array], *, out: Out = None) -> Array:
    """The product of matrices, in the order with the least work. The ends may be vectors.

    >>> print(linalg.multi_dot([ones((2, 9)), ones((9, 3)), ones(3)]))
    [27. 27.]
    """
    if out is not None:
        return call_into("multi_dot", out, multi_dot, arrays)
    factors = arrays_of("multi_dot", arrays)
    if len(factors) < 2:
        raise ValueError(f"needs at least two arrays, got {len(factors)}")
    first, *middle, last = factors
    if middle and (any(x.ndim != 2 for x in middle) or {first.ndim, last.ndim} - {1, 2}):
        raise LinAlgError(f"needs matrices, got shapes {[x.shape for x in factors]}")
    sides = [math.prod(first.shape[:-1]), *[len(x) for x in factors[1:] if x.ndim]]
    sides.append(math.prod(last.shape[1:]))

    @functools.cache
    def best(start: int, stop: int) -> tuple[int, int]:
        """The least work for some of the factors, and where to cut them for it."""
        works = [
            (
                best(start, cut)[0] + best(cut, stop)[0] + sides[start] * sides[cut] * sides[stop],
                cut,
            )
            for cut in range(start + 1, stop)
        ]
        return min(works, default=(0, stop))

    def product(start: int, stop: int) -> Array:
        if stop - start == 1:
            return factors[start]
        cut = start + 1 if stop - start == 2 else best(start, stop)[1]
        return xp.dot(product(start, cut), product(cut, stop))

    return product(0, len(factors))


@composed
def tensorinv(a: Array, ind: int = 2) -> Array:
    """The inverse under ``tensordot`` over ``ind`` axes.

    Waits to learn whether the factorization has failed.

    >>> linalg.tensorinv(eye(4).reshape(2, 2, 4)).shape
    (4, 2, 2)
    """
    x, count = xp.asarray(a), integer_of("tensorinv", "ind", ind)
    if count < 1:
        raise ValueError(f"ind must be positive, got {count}")
    before, after = x.shape[:count], x.shape[count:]
    return xp.inv(x.reshape(math.prod(before), math.prod(after))).reshape(after + before)


@composed
def tensorsolve(a: Array, b: Array, axes: Sequence[int] | None = None) -> Array:
    """The ``x`` with ``tensordot(a, x, x.ndim) == b``, after ``axes`` of ``a`` are moved last.

    Waits to learn whether the factorization has failed.

    >>> linalg.tensorsolve(eye(4).reshape(4, 2, 2), ones(4)).shape
    (2, 2)
    """
    x, target = arrays_of("tensorsolve", (a, b))
    if axes is not None:
        moved = axes_of("tensorsolve", axes, x.ndim)
        x = xp.moveaxis(x, moved, range(-len(moved), 0))
    shape = x.shape[target.ndim :]
    if x.size != target.size**2 or math.prod(shape) != target.size:
        raise LinAlgError(f"shapes {x.shape} and {target.shape} make no square system")
    return xp.solve(x.reshape(target.size, target.size), target.ravel()).reshape(shape)
