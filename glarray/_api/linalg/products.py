"""Products of vectors, and diagonals. All take integers too."""

from __future__ import annotations

from glarray import _dtypes as dtypes
from glarray._algorithms.linalg import matrices
from glarray._api.arguments import (
    DTypeLike,
    axis_of,
    integer_of,
    require_dtype,
    tensor_of,
    tensors_of,
)
from glarray._api.array import Array, wrap
from glarray._api.conversion import cast
from glarray._api.linalg.checks import require_matrices
from glarray._api.linear_algebra import matmul, matrix_transpose, tensordot, vecdot
from glarray._api.statistical import accumulator
from glarray._graph.layout import broadcast_shapes
from glarray._recording.creation import concatenate
from glarray._recording.reductions import reduce
from glarray._recording.tensor import Tensor

__all__ = [
    "cross",
    "diagonal",
    "matmul",
    "matrix_transpose",
    "outer",
    "tensordot",
    "trace",
    "vecdot",
]


def cross(x1: Array, x2: Array, /, *, axis: int = -1) -> Array:
    """The cross product of the 3-vectors along ``axis``. The other axes broadcast."""
    given = tensors_of("cross", [x1, x2])
    a, b = (x.move_axis(axis_of("cross", axis, x.ndim), -1) for x in given)
    if a.shape[-1] != 3 or b.shape[-1] != 3:
        raise ValueError(
            f"cross: axis {axis} must have size 3, got shapes {given[0].shape} and {given[1].shape}"
        )
    broadcast_shapes("cross", a.shape, b.shape)
    require_dtype("cross", b if a.dtype is dtypes.bool else a, dtypes.NUMERIC)
    parts = [
        (a[..., i] * b[..., j] - a[..., j] * b[..., i])[..., None].move_axis(-1, axis)
        for i, j in ((1, 2), (2, 0), (0, 1))
    ]
    return wrap(concatenate(parts, axis, parts[0].dtype))


def _diagonal(name: str, x: Array, offset: int) -> Tensor:
    tensor = tensor_of(name, x)
    require_matrices(name, tensor)
    return matrices.diagonal(tensor, integer_of(name, "offset", offset))


def diagonal(x: Array, /, *, offset: int = 0) -> Array:
    """A read-only view of the diagonal that lies ``offset`` above each matrix's main one."""
    return wrap(_diagonal("diagonal", x, offset).read_only())


def trace(x: Array, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Array:
    """The sum of ``diagonal(x, offset=offset)``. Narrow integers widen, as in ``sum``."""
    entries = _diagonal("trace", x, offset)
    entries = cast("trace", entries, accumulator("trace", entries, dtype))
    return wrap(reduce("add", entries, [entries.ndim - 1]))


def outer(x1: Array, x2: Array, /) -> Array:
    """The matrix of ``x1[i] * x2[j]``, for two vectors."""
    a, b = tensors_of("outer", [x1, x2])
    if a.ndim != 1 or b.ndim != 1:
        raise ValueError(f"outer: needs two vectors, got shapes {a.shape} and {b.shape}")
    return wrap(a[:, None] * b)
