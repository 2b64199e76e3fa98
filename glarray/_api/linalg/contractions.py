"""Products of matrices, vectors and tensors."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from glarray import _dtypes as dtypes
from glarray._algorithms import contraction
from glarray._algorithms.matmul import route
from glarray._api.array import Array
from glarray._api.conventions.arguments import (
    DTypeLike,
    axes_of,
    axis_of,
    integer_of,
    require_dtype,
    tensor_of,
    tensors_of,
)
from glarray._api.conventions.keywords import Out, call_into, call_ufunc
from glarray._api.conventions.scalars import wrap, wrap_mutable
from glarray._api.marker import composite
from glarray._api.ufuncs import as_ufunc
from glarray._graph.layout import broadcast_shapes
from glarray._recording.joining import join
from glarray._recording.reductions import sum_of_products
from glarray._recording.replay import replayed
from glarray._recording.signatures import device_of
from glarray._recording.tensor import Tensor, apply

__all__ = [
    "cross",
    "dot",
    "inner",
    "kron",
    "matmul",
    "matrix_transpose",
    "outer",
    "tensordot",
    "vdot",
    "vecdot",
]


def _matrix_product(first: Tensor, second: Tensor) -> Tensor:
    """``matmul`` of two tensors, whose shapes it checks."""
    a, b = first.layout, second.layout
    if len(a.shape) == 1 and a.shape == b.shape and a.dtype is b.dtype:
        return sum_of_products(first, second, (0,), a.dtype)
    if len(a.shape) > 1 and len(b.shape) > 1 and a.shape[-1] == b.shape[-2]:
        return route.matmul(first, second)
    if sorted((len(a.shape), len(b.shape))) == [1, 2] and a.shape[-1] == b.shape[0]:
        return route.with_vector(first, second)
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
    result = route.matmul(left, right)
    columns = second.shape[-1:] if second.ndim > 1 else ()
    return result.reshape((*result.shape[:-2], *first.shape[-2:-1], *columns))


def _product_on_axes(axes: Sequence[Sequence[int]], *factors: Tensor) -> Tensor:
    if not isinstance(axes, list | tuple) or len(axes) != 3:
        error = ValueError if isinstance(axes, list | tuple) else TypeError
        raise error(f"matmul: axes must list those of x1, x2 and the result, got {axes!r}")

    def to_end(x: Tensor, given: Sequence[int], count: int) -> list[int]:
        own = axes_of("matmul", given, x.ndim)
        if len(own) != count:
            raise ValueError(f"matmul: shape {x.shape} needs {count} axes, got {given!r}")
        return [*(axis for axis in range(x.ndim) if axis not in own), *own]

    pairs = zip(factors, axes, strict=False)
    result = _matrix_product(*[x.permute(to_end(x, own, min(x.ndim, 2))) for x, own in pairs])
    order = to_end(result, axes[2], sum(x.ndim > 1 for x in factors))
    return result.permute([order.index(axis) for axis in range(result.ndim)])


@as_ufunc(2, signature="(n?,k),(k,m?)->(n?,m?)")
@composite
def matmul(
    x1: Array,
    x2: Array,
    /,
    out: Out = None,
    *,
    casting: str = "same_kind",
    order: str | None = "K",
    dtype: DTypeLike | None = None,
    subok: bool = True,
    axes: Sequence[Sequence[int]] | None = None,
) -> Array:
    """The matrix product. Leading axes broadcast; a vector is a row on the left, else a column.

    ``axes`` names the matrices' axes in ``x1``, ``x2`` and the result, if they are not the last.

    >>> print(matmul([[1, 2], [3, 4]], [1, 1]))
    [3 7]
    """
    if out is None and dtype is None and axes is None and (casting, order) == ("same_kind", "K"):
        first, second = tensors_of("matmul", (x1, x2))
        return wrap(_matrix_product(first, second))
    compute = _matrix_product if axes is None else functools.partial(_product_on_axes, axes)
    return call_ufunc("matmul", compute, tensors_of, (x1, x2), out, True, casting, order, dtype)


@composite
def matrix_transpose(x: Array, /) -> Array:
    """The view with the last two axes of ``x`` swapped.

    >>> matrix_transpose(ones((5, 2, 3))).shape
    (5, 3, 2)
    """
    source = tensor_of("matrix_transpose", x)
    if source.ndim < 2:
        raise ValueError(f"matrix_transpose: x needs at least 2 axes, got shape {source.shape}")
    return wrap(source.mT)


def _contract(
    name: str, first: Tensor, second: Tensor, axes1: Sequence[int], axes2: Sequence[int]
) -> Array:
    """The sums of products over pairs of axes, which are counted from the start."""
    sizes = [first.shape[axis] for axis in axes1]
    if sizes != [second.shape[axis] for axis in axes2]:
        raise ValueError(
            f"{name}: axes {tuple(axes1)} of shape {first.shape} do not match"
            f" axes {tuple(axes2)} of shape {second.shape}"
        )
    return wrap(contraction.over_axes(first, second, axes1, axes2))


@composite
def tensordot(
    x1: Array, x2: Array, /, axes: int | tuple[Sequence[int], Sequence[int]] = 2
) -> Array:
    """Sum products over pairs of axes: the last ``axes`` of ``x1`` and the first of ``x2``.

    >>> tensordot(ones((2, 3, 4)), ones((3, 4, 5))).shape
    (2, 5)
    """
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
    return wrap_mutable(_contract("tensordot", first, second, axes1, axes2)._tensor)


@composite
def dot(a: Array, b: Array, out: Out = None) -> Array:
    """NumPy's dot product: over the last axis of ``a`` and the last but one of ``b``.

    >>> print(dot([1, 2], [3, 4]))
    11
    """
    if out is not None:
        return call_into("dot", out, dot, a, b)
    first, second = tensors_of("dot", (a, b))
    left, right = first.layout.shape, second.layout.shape
    if not (left and right):
        return wrap(first * second)
    if len(left) < 3 and len(right) < 3 and left[-1] == right[0]:
        return wrap(_matrix_product(first, second))
    return _contract("dot", first, second, [first.ndim - 1], [max(second.ndim - 2, 0)])


def _vector_product(axis: int, keepdims: bool, *given: Tensor) -> Tensor:
    first, second = (x.move_axis(axis_of("vecdot", axis, x.ndim), -1) for x in given)
    if first.shape[-1] != second.shape[-1]:
        raise ValueError(f"vecdot: axis {axis} has sizes {first.shape[-1]} and {second.shape[-1]}")
    dtype = device_of("vecdot", [first.layout, second.layout]).promote(first.dtype, second.dtype)
    shape = broadcast_shapes("vecdot", first.shape, second.shape)
    first = apply("conj", first) if first.dtype in dtypes.COMPLEX else first
    result = sum_of_products(
        first.broadcast_to(shape), second.broadcast_to(shape), [len(shape) - 1], dtype
    )
    return result[..., None].move_axis(-1, axis) if keepdims else result


@as_ufunc(2, signature="(n),(n)->()")
@composite
def vecdot(
    x1: Array,
    x2: Array,
    /,
    out: Out = None,
    *,
    axis: int = -1,
    keepdims: bool = False,
    casting: str = "same_kind",
    order: str | None = "K",
    dtype: DTypeLike | None = None,
    subok: bool = True,
) -> Array:
    """The sum of ``conj(x1) * x2`` along ``axis``. The other axes broadcast.

    >>> print(vecdot([[1, 2], [3, 4]], [1, 1]))
    [3 7]
    """
    compute = functools.partial(_vector_product, axis, keepdims)
    return call_ufunc("vecdot", compute, tensors_of, (x1, x2), out, True, casting, order, dtype)


@composite
def outer(a: Array, b: Array, out: Out = None) -> Array:
    """The matrix of ``a[i] * b[j]``, with both flattened.

    >>> outer([1, 2], [3, 4]).tolist()
    [[3, 4], [6, 8]]
    """
    if out is not None:
        return call_into("outer", out, outer, a, b)
    first, second = tensors_of("outer", (a, b))
    return wrap(first.reshape((first.size, 1)) * second.reshape((second.size,)))


@composite
def inner(a: Array, b: Array, /) -> Array:
    """The sums of products over the last axis of each.

    >>> print(inner([1, 2], [3, 4]))
    11
    """
    first, second = tensors_of("inner", (a, b))
    if not (first.ndim and second.ndim):
        return wrap(first * second)
    return _contract("inner", first, second, [first.ndim - 1], [second.ndim - 1])


@composite
def vdot(a: Array, b: Array, /) -> Array:
    """The sum of ``conj(a) * b``, with both flattened.

    >>> print(vdot([1j], [1j]))
    (1+0j)
    """
    first, second = tensors_of("vdot", (a, b))
    if first.size != second.size:
        raise ValueError(f"vdot: shapes {first.shape} and {second.shape} differ in size")
    return vecdot(wrap(first.reshape((first.size,))), wrap(second.reshape((second.size,))))


@composite
def kron(a: Array, b: Array) -> Array:
    """The Kronecker product: a block ``a[i, j] * b`` for each element of ``a``.

    >>> print(kron([1, 10], [1, 2]))
    [ 1  2 10 20]
    """
    given = tensors_of("kron", (a, b))
    ndim = max(x.ndim for x in given)
    first, second = (x[(None,) * (ndim - x.ndim)] for x in given)
    blocks = first[(slice(None), None) * ndim] * second[(None, slice(None)) * ndim]
    shape = [m * n for m, n in zip(first.shape, second.shape, strict=True)]
    return wrap(blocks.reshape(tuple(shape)))


@composite
def cross(
    x1: Array,
    x2: Array,
    /,
    axisa: int = -1,
    axisb: int = -1,
    axisc: int = -1,
    axis: int | None = None,
) -> Array:
    """The cross product of the 3-vectors along ``axis``. The other axes broadcast.

    Without ``axis``, ``x1``, ``x2`` and the result each have their own.

    >>> print(cross([1, 0, 0], [0, 1, 0]))
    [0 0 1]
    """
    axes = (axisa, axisb, axisc) if axis is None else (axis,) * 3
    given = tensors_of("cross", [x1, x2])
    a, b = (x.move_axis(axis_of("cross", k, x.ndim), -1) for x, k in zip(given, axes, strict=False))
    if a.shape[-1] != 3 or b.shape[-1] != 3:
        raise ValueError(
            f"cross: axis {axes[0]} must have size 3, got shapes {given[0].shape} and"
            f" {given[1].shape}"
        )
    ndim = len(broadcast_shapes("cross", a.shape, b.shape))
    require_dtype("cross", b if a.dtype is dtypes.bool else a, dtypes.NUMERIC)
    return wrap(_cross(a, b, axis_of("cross", axes[2], ndim)))


@replayed
def _cross(a: Tensor, b: Tensor, axis: int) -> Tensor:
    parts = [
        (a[..., i] * b[..., j] - a[..., j] * b[..., i])[..., None].move_axis(-1, axis)
        for i, j in ((1, 2), (2, 0), (0, 1))
    ]
    return join(parts, axis % parts[0].ndim, parts[0].dtype)
