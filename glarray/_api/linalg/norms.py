"""Norms of vectors and matrices. None overflows or underflows unless its result does."""

from __future__ import annotations

import math
from numbers import Real
from typing import Literal

from glarray._algorithms.linalg import norms
from glarray._algorithms.linalg.svd import singular_values
from glarray._api.array import Array
from glarray._api.conventions.arguments import Axes, as_floating, axes_of, tensor_of
from glarray._api.conventions.scalars import wrap
from glarray._api.linalg.stacks import require_matrices, stack
from glarray._api.marker import composite
from glarray._recording.reductions import reduce, reduced_shape
from glarray._recording.tensor import Tensor

__all__ = ["matrix_norm", "norm", "vector_norm"]

MatrixOrder = float | Literal["fro", "nuc"]


def _vector_norm(name: str, x: Tensor, axes: tuple[int, ...], order: object) -> Tensor:
    if not isinstance(order, Real) or math.isnan(order):
        raise ValueError(f"{name}: ord must be a number for vectors, got {order!r}")
    if order == -math.inf and any(x.shape[axis] == 0 for axis in axes):
        raise ValueError(f"{name}: ord={order} needs an element, got shape {x.shape}")
    return norms.vector_norm(as_floating(x), axes, float(order))


def _matrix_norm(name: str, x: Tensor, axes: tuple[int, ...], order: object) -> Tensor:
    if order in ("fro", "f", None):
        return _vector_norm(name, x, axes, 2)
    if order in (1, -1, math.inf, -math.inf):
        summed, compared = axes if order in (1, -1) else axes[::-1]
        sizes = _vector_norm(name, x, (summed,), 1)
    elif order in (2, -2, "nuc"):
        kept = [axis for axis in range(x.ndim) if axis not in axes]
        values = singular_values(stack(name, x.permute([*kept, *axes]))[0])
        shape = [1 if axis in axes else size for axis, size in enumerate(x.shape)]
        sizes, compared = values.reshape((*shape, values.shape[1])), x.ndim
    else:
        raise ValueError(
            f"{name}: ord must be 'fro', 'nuc', 1, -1, 2, -2, inf or -inf for matrices,"
            f" got {order!r}"
        )
    if order == "nuc":
        return reduce("add", sizes, [compared], keepdims=True)
    if order in (1, 2, math.inf):
        return norms.largest(sizes, (compared,))
    if not sizes.shape[compared]:
        raise ValueError(f"{name}: ord={order} needs an element, got shape {x.shape}")
    return reduce("minimum", sizes, [compared], keepdims=True)


def _shaped(result: Tensor, x: Tensor, axes: tuple[int, ...], keepdims: bool) -> Array:
    return wrap(result.reshape(reduced_shape(x.shape, axes, keepdims=keepdims)))


@composite
def vector_norm(x: Array, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2) -> Array:
    """``sum(abs(x) ** ord) ** (1 / ord)`` over ``axis``, by default all axes.

    ``ord`` 0 counts the elements that are not zero; inf and -inf give the largest and least size.

    >>> print(linalg.vector_norm([3, -4], ord=1))
    7.0
    """
    tensor = tensor_of("vector_norm", x)
    axes = axes_of("vector_norm", axis, tensor.ndim)
    return _shaped(_vector_norm("vector_norm", tensor, axes, ord), tensor, axes, keepdims)


@composite
def matrix_norm(x: Array, /, *, keepdims: bool = False, ord: MatrixOrder | None = "fro") -> Array:
    """The norm of each matrix. A negative ``ord`` takes the least in place of the largest.

    ``ord`` is "fro" (Frobenius), 1 (the largest sum of a column's sizes), inf (of a row's), 2 (the
    largest singular value) or "nuc" (the sum of those). The last two cost as much as ``svdvals``.

    >>> print(linalg.matrix_norm([[3, 4]]))
    5.0
    """
    tensor = tensor_of("matrix_norm", x)
    require_matrices("matrix_norm", tensor)
    axes = tensor.ndim - 2, tensor.ndim - 1
    return _shaped(_matrix_norm("matrix_norm", tensor, axes, ord), tensor, axes, keepdims)


@composite
def norm(
    x: Array, ord: MatrixOrder | None = None, axis: Axes = None, keepdims: bool = False
) -> Array:
    """NumPy's ``norm``: ``vector_norm`` over one axis, and ``matrix_norm`` over two.

    With neither ``ord`` nor ``axis`` it is the 2-norm of all elements.

    >>> print(linalg.norm([3, 4]))
    5.0
    """
    tensor = tensor_of("norm", x)
    axes = axes_of("norm", axis, tensor.ndim)
    if isinstance(ord, Array):
        ord = float(ord)
    if len(axes) == 1 or (axis is None and ord is None):
        result = _vector_norm("norm", tensor, axes, 2 if ord is None else ord)
    elif len(axes) == 2:
        result = _matrix_norm("norm", tensor, axes, ord)
    else:
        raise ValueError(f"norm: needs one axis or two, got axis={axis} for shape {tensor.shape}")
    return _shaped(result, tensor, axes, keepdims)
