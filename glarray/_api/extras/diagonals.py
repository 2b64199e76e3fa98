"""NumPy's functions of diagonals. Unlike those in ``linalg``, they use the first two axes."""

from __future__ import annotations

from glarray._algorithms.linalg import matrices
from glarray._api import statistical
from glarray._api.arguments import DTypeLike, axes_of, dtype_of, integer_of, shape_of, tensor_of
from glarray._api.array import Array, wrap
from glarray._api.creation import eye
from glarray._recording.tensor import Tensor, assign, full


def _diagonal(name: str, x: Tensor, offset: int, axis1: int, axis2: int) -> Tensor:
    axes = axes_of(name, (axis1, axis2), x.ndim)
    stack = x.permute([*(k for k in range(x.ndim) if k not in axes), *axes])
    return matrices.diagonal(stack, integer_of(name, "offset", offset))


def diagonal(a: Array, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """A read-only view whose last axis is the diagonal ``offset`` above the main one."""
    return wrap(_diagonal("diagonal", tensor_of("diagonal", a), offset, axis1, axis2).read_only())


def trace(
    a: Array, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike | None = None
) -> Array:
    """The sum along a diagonal."""
    entries = _diagonal("trace", tensor_of("trace", a), offset, axis1, axis2)
    return statistical.sum(wrap(entries), -1, statistical.accumulator("trace", entries, dtype))


def diag(v: Array, k: int = 0) -> Array:
    """A read-only view of diagonal ``k`` of a matrix, or the matrix with a vector there."""
    x, offset = tensor_of("diag", v), integer_of("diag", "k", k)
    if x.ndim == 2:
        return wrap(matrices.diagonal(x, offset).read_only())
    if x.ndim != 1:
        raise ValueError(f"diag: v must be a vector or a matrix, got shape {x.shape}")
    result = full((x.size + abs(offset),) * 2, 0, x.dtype, x.device)
    assign(matrices.diagonal(result, offset), x)
    return wrap(result)


def identity(n: int, dtype: DTypeLike | None = None) -> Array:
    """The identity matrix with ``n`` rows."""
    rows, _ = shape_of("identity", (n, n))
    return eye(rows, dtype=None if dtype is None else dtype_of("identity", dtype))
