"""Products of matrices, vectors and tensors in the main namespace."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from glarray import _dtypes as dtypes
from glarray._algorithms.matmul import route as engine
from glarray._api.arguments import axes_of, axis_of, integer_of, tensor_of, tensors_of
from glarray._api.array import Array, wrap, wrap_mutable
from glarray._api.elementwise import multiply
from glarray._graph.layout import broadcast_shapes
from glarray._recording.reductions import sum_of_products
from glarray._recording.signatures import device_of
from glarray._recording.tensor import Tensor, apply


def matmul(x1: Array, x2: Array, /) -> Array:
    """The matrix product. Leading axes broadcast; a vector is a row on the left, else a column."""
    first, second = tensors_of("matmul", (x1, x2))
    a, b = first.layout, second.layout
    if len(a.shape) == 1 and a.shape == b.shape and a.dtype is b.dtype:
        return wrap(sum_of_products(first, second, (0,), a.dtype))
    if not (first.ndim and second.ndim):
        raise ValueError(f"matmul: got shapes {first.shape} and {second.shape}; use * for scalars")
    left = first[None] if first.ndim == 1 else first
    right = second[:, None] if second.ndim == 1 else second
    if left.shape[-1] != right.shape[-2]:
        hint = ". Did you mean x1 @ x2.mT?" if left.shape[-1] == second.shape[-1] else ""
        raise ValueError(
            f"matmul: shapes {first.shape} and {second.shape} do not align: x1 has"
            f" {left.shape[-1]} columns but x2 has {right.shape[-2]} rows{hint}"
        )
    result = engine.matmul(left, right)
    if first.ndim > 1 and second.ndim > 1:
        return wrap(result)
    columns = second.shape[-1:] if second.ndim > 1 else ()
    return wrap(result.reshape((*result.shape[:-2], *first.shape[-2:-1], *columns)))


def matrix_transpose(x: Array, /) -> Array:
    """The view with the last two axes of ``x`` swapped.

    >>> matrix_transpose(ones((5, 2, 3))).shape
    (5, 3, 2)
    """
    source = tensor_of("matrix_transpose", x)
    if source.ndim < 2:
        raise ValueError(f"matrix_transpose: x needs at least 2 axes, got shape {source.shape}")
    return wrap(source.mT)


def contract(
    name: str, first: Tensor, second: Tensor, axes1: Sequence[int], axes2: Sequence[int]
) -> Array:
    """The sums of products over pairs of axes, which are counted from the start."""
    sizes = [first.shape[axis] for axis in axes1]
    if sizes != [second.shape[axis] for axis in axes2]:
        raise ValueError(
            f"{name}: axes {tuple(axes1)} of shape {first.shape} do not match"
            f" axes {tuple(axes2)} of shape {second.shape}"
        )
    free1 = [axis for axis in range(first.ndim) if axis not in axes1]
    free2 = [axis for axis in range(second.ndim) if axis not in axes2]
    rows, columns = [first.shape[k] for k in free1], [second.shape[k] for k in free2]
    left = first.permute([*free1, *axes1]).reshape((prod(rows), prod(sizes)))
    right = second.permute([*axes2, *free2]).reshape((prod(sizes), prod(columns)))
    return wrap(engine.matmul(left, right).reshape((*rows, *columns)))


def tensordot(
    x1: Array, x2: Array, /, axes: int | tuple[Sequence[int], Sequence[int]] = 2
) -> Array:
    """Sum products over pairs of axes: the last ``axes`` of ``x1`` and the first of ``x2``."""
    first, second = tensors_of("tensordot", (x1, x2))
    if not isinstance(axes, tuple | list):
        count = integer_of("tensordot", "axes", axes)
        if not 0 <= count <= min(first.ndim, second.ndim):
            raise ValueError(
                f"tensordot: cannot contract {count} axes of {first.shape} and {second.shape}"
            )
        axes = range(-count, 0), range(count)
    if len(axes) != 2:
        raise ValueError(f"tensordot: axes must be an integer or a pair, got {axes!r}")
    axes1, axes2 = (
        axes_of("tensordot", axes[0], first.ndim),
        axes_of("tensordot", axes[1], second.ndim),
    )
    return wrap_mutable(contract("tensordot", first, second, axes1, axes2)._tensor)


def dot(a: Array, b: Array) -> Array:
    """NumPy's dot product: over the last axis of ``a`` and the last but one of ``b``."""
    first, second = tensors_of("dot", (a, b))
    if not (first.ndim and second.ndim):
        return multiply(wrap(first), wrap(second))
    return contract("dot", first, second, [first.ndim - 1], [max(second.ndim - 2, 0)])


def vecdot(x1: Array, x2: Array, /, *, axis: int = -1) -> Array:
    """The sum of ``conj(x1) * x2`` along ``axis``. The other axes broadcast."""
    first, second = (
        x.move_axis(axis_of("vecdot", axis, x.ndim), -1) for x in tensors_of("vecdot", (x1, x2))
    )
    if first.shape[-1] != second.shape[-1]:
        raise ValueError(f"vecdot: axis {axis} has sizes {first.shape[-1]} and {second.shape[-1]}")
    dtype = device_of("vecdot", [first.layout, second.layout]).promote(first.dtype, second.dtype)
    shape = broadcast_shapes("vecdot", first.shape, second.shape)
    first = apply("conj", first) if first.dtype in dtypes.COMPLEX else first
    return wrap(
        sum_of_products(
            first.broadcast_to(shape), second.broadcast_to(shape), [len(shape) - 1], dtype
        )
    )
