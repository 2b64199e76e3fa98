"""NumPy's functions of diagonals. Unlike those in ``linalg``, they use the first two axes."""

from __future__ import annotations

from glarray._algorithms.linalg import matrices
from glarray._api.array import Array
from glarray._api.conventions.arguments import DTypeLike, axes_of, integer_of, tensor_of
from glarray._api.conventions.keywords import Out, call_into
from glarray._api.conventions.scalars import wrap
from glarray._api.marker import composite
from glarray._api.statistics import reductions
from glarray._api.statistics.reductions import accumulator
from glarray._recording.tensor import Tensor, assign, full

__all__ = ["diag", "diagonal", "trace"]


def _diagonal(name: str, x: Tensor, offset: int, axis1: int, axis2: int) -> Tensor:
    axes = axes_of(name, (axis1, axis2), x.ndim)
    stack = x.permute([*(k for k in range(x.ndim) if k not in axes), *axes])
    return matrices.diagonal(stack, integer_of(name, "offset", offset))


@composite
def diagonal(a: Array, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """A read-only view whose last axis is the diagonal ``offset`` above the main one.

    >>> print(diagonal([[1, 2], [3, 4]]))
    [1 4]
    """
    return wrap(_diagonal("diagonal", tensor_of("diagonal", a), offset, axis1, axis2).read_only())


@composite
def trace(
    a: Array,
    offset: int = 0,
    axis1: int = 0,
    axis2: int = 1,
    dtype: DTypeLike | None = None,
    out: Out = None,
) -> Array:
    """The sum along a diagonal.

    >>> print(trace([[1, 2], [3, 4]]))
    5
    """
    if out is not None:
        return call_into("trace", out, trace, a, offset, axis1, axis2, dtype=dtype)
    entries = _diagonal("trace", tensor_of("trace", a), offset, axis1, axis2)
    return reductions.sum(wrap(entries), -1, accumulator("trace", entries, dtype))


@composite
def diag(v: Array, k: int = 0) -> Array:
    """A read-only view of diagonal ``k`` of a matrix, or the matrix with a vector there.

    >>> diag([1, 2]).tolist()
    [[1, 0], [0, 2]]
    """
    x, offset = tensor_of("diag", v), integer_of("diag", "k", k)
    if x.ndim == 2:
        return wrap(matrices.diagonal(x, offset).read_only())
    if x.ndim != 1:
        raise ValueError(f"diag: v must be a vector or a matrix, got shape {x.shape}")
    result = full((x.size + abs(offset),) * 2, 0, x.dtype, x.device)
    assign(matrices.diagonal(result, offset), x)
    return wrap(result)
