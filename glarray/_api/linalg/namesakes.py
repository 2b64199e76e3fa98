"""The functions of ``linalg`` whose namesakes in the main namespace follow other rules."""

from __future__ import annotations

from glarray._algorithms.linalg import matrices
from glarray._api.array import Array
from glarray._api.conventions.arguments import DTypeLike, integer_of, tensor_of, tensors_of
from glarray._api.conventions.conversion import cast
from glarray._api.conventions.scalars import wrap
from glarray._api.linalg.stacks import require_matrices
from glarray._api.marker import composite
from glarray._api.statistics.reductions import accumulator
from glarray._recording.reductions import reduce
from glarray._recording.tensor import Tensor

__all__ = ["diagonal", "outer", "trace"]


def _diagonal(name: str, x: Array, offset: int) -> Tensor:
    tensor = tensor_of(name, x)
    require_matrices(name, tensor)
    return matrices.diagonal(tensor, integer_of(name, "offset", offset))


@composite
def diagonal(x: Array, /, *, offset: int = 0) -> Array:
    """A read-only view of the diagonal that lies ``offset`` above each matrix's main one.

    >>> print(linalg.diagonal([[1, 2], [3, 4]]))
    [1 4]
    """
    return wrap(_diagonal("diagonal", x, offset).read_only())


@composite
def trace(x: Array, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Array:
    """The sum of ``diagonal(x, offset=offset)``. Narrow integers widen, as in ``sum``.

    >>> print(linalg.trace([[1, 2], [3, 4]]))
    5
    """
    entries = _diagonal("trace", x, offset)
    entries = cast("trace", entries, accumulator("trace", entries, dtype))
    return wrap(reduce("add", entries, [entries.ndim - 1]))


@composite
def outer(x1: Array, x2: Array, /) -> Array:
    """The matrix of ``x1[i] * x2[j]``, for two vectors.

    >>> print(linalg.outer([1], [3, 4]))
    [[3 4]]
    """
    a, b = tensors_of("outer", [x1, x2])
    if a.ndim != 1 or b.ndim != 1:
        raise ValueError(f"outer: needs two vectors, got shapes {a.shape} and {b.shape}")
    return wrap(a[:, None] * b)
