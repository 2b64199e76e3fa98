"""Records matrix products: by a kernel where that is faster, and as sums of products elsewhere."""

from math import prod
from typing import Literal, NamedTuple

from glarray import _dtypes as dtypes
from glarray._algorithms.matmul import packed, tiled
from glarray._dtypes import DType
from glarray._flags import flags
from glarray._graph.access import dense_strides
from glarray._graph.layout import Layout, broadcast_shapes
from glarray._graph.makers import memoize
from glarray._graph.operation import Matmul, Operation
from glarray._kernels import splitter
from glarray._recording.creation import concatenate, indices
from glarray._recording.primitives import is_tuned, make_complex, random_access
from glarray._recording.reductions import reduction_of, sum_of_products
from glarray._recording.signatures import device_of
from glarray._recording.tensor import Tensor, apply, record, record_as, where

_MOST_PARTIAL_BYTES = 1 << 27  # of split-K; a product that needs more adds its halves in turn
_LEAST_STEADY_SIDE, _MOST_STEADY_WORK = 32, 1 << 33
_LEAST_GRAM_ROWS, _LEAST_GRAM_TERMS = 64, 256  # that repay a pass to mirror one triangle


class _Cut(NamedTuple):
    """The axis of each operand and of the result to halve. None is for one that lacks it."""

    left: int | None
    right: int | None
    result: int | None


_CUT_ROWS, _CUT_COLUMNS, _CUT_TERMS = _Cut(-2, None, -2), _Cut(None, -1, -1), _Cut(-1, -2, None)


def _product_of(left: Layout, right: Layout, method: tiled.Tiled) -> Matmul | _Cut:
    """The tiled product, or how to halve it first if a kernel would not reach all of it."""
    config, dtype = left.device.config, left.dtype
    *batch, rows, terms = left.shape
    shape = (*batch, rows, right.shape[-1])
    walks = [  # the strides along (*batch, rows, columns, terms)
        ((*left.strides[:-1], 0, left.strides[-1]), dtype),
        ((*right.strides[:-2], 0, right.strides[-1], right.strides[-2]), dtype),
        ((*dense_strides(shape), 0), dtype),
    ]
    axis = splitter.axis_to_split(config, (*shape, terms), walks, count_elements=False)
    if axis is not None:
        cuts = [_Cut(k, k, k) for k in range(len(batch))]
        return [*cuts, _CUT_ROWS, _CUT_COLUMNS, _CUT_TERMS][axis]
    factors = random_access("matmul", 0, left), random_access("matmul", 1, right)
    splits = method.count_splits(config, *factors)
    room = min(_MOST_PARTIAL_BYTES // dtype.itemsize, splitter.binding_elements(config, dtype))
    if splits > 1 and splits * prod(shape) > room:
        return _CUT_TERMS
    return Matmul(left.device.layout("matmul", shape, dtype), *factors, method)


def _in_tiles(left: Tensor, right: Tensor, method: tiled.Tiled = tiled.TILED) -> Tensor:
    """Multiply stacks of one dtype and batch shape."""
    if left.shape[-1] <= tiled.MIN_SIDE:  # after halving
        return matmul(left, right)
    product = memoize(_product_of, left.layout, right.layout, method)
    if isinstance(product, Matmul):
        return record(product, (left, right))
    length = right.shape[product.right] if product.left is None else left.shape[product.left]
    half = splitter.halve(length)
    halves = [
        _in_tiles(
            left if product.left is None else left.along(product.left, part),
            right if product.right is None else right.along(product.right, part),
            method if product == _CUT_TERMS else tiled.TILED,
        )
        for part in (slice(half), slice(half, None))
    ]
    if product.result is None:
        return halves[0] + halves[1]
    return concatenate(halves, product.result, left.dtype)


class _Route(NamedTuple):
    """How to multiply, the views of the operands to do it on, and the result."""

    method: Literal["sums", "blocks", "tiles"]
    left: Layout
    right: Layout
    result: Layout


def _route_of(left: Layout, right: Layout, tuned: bool) -> _Route:
    device = device_of("matmul", [left, right])
    dtype = device.promote(left.dtype, right.dtype)
    (rows, terms), columns = left.shape[-2:], right.shape[-1]
    batch = broadcast_shapes("matmul", left.shape[:-2], right.shape[:-2])
    result = device.layout("matmul", (*batch, rows, columns), dtype)
    if batch and right.size == terms * columns and right.size:
        stacked, shared = (
            left.reshaped((prod(batch) * rows, terms)),
            right.reshaped((terms, columns)),
        )
        if stacked is not None and shared is not None:
            return _route_of(stacked, shared, tuned)._replace(result=result)
    tuned = tuned and not device.emulates(dtype)  # that waits for arithmetic, and not for loads
    if tuned and packed.is_worthwhile(device, dtypes.real_part(dtype), result.shape, terms):
        return _Route("blocks", left, right, result)
    if (
        tuned
        and is_tuned(device)
        and tiled.is_worthwhile(device.config, dtype, result.shape, terms)
    ):
        return _Route("tiles", left, right, result)
    cube, whole_axis = (*result.shape, terms), slice(None)
    left = left.indexed((..., None, whole_axis))[0]
    right = right.permuted((*range(len(right.shape) - 2), -1, -2))
    right = right.indexed((..., None, whole_axis, whole_axis))[0]
    return _Route("sums", left.broadcast_to(cube), right.broadcast_to(cube), result)


def _in_blocks(left: Tensor, right: Tensor) -> Tensor:
    if left.dtype.category == "complex":
        a, b, c, d = (apply(part, x) for x in (left, right) for part in ("real", "imag"))
        return make_complex(matmul(a, c) - matmul(b, d), matmul(a, d) + matmul(b, c))
    return packed.multiply(left, right)


def _is_large_gram(left: Tensor, right: Tensor) -> bool:
    """Whether this is a matrix by its own transpose, of which half is worth leaving out."""
    return (
        left.cell.node is right.cell.node
        and left.offset == right.offset
        and left.shape[-2] >= _LEAST_GRAM_ROWS
        and left.shape[-1] >= _LEAST_GRAM_TERMS
        and (left.shape, left.layout.strides) == (right.mT.shape, right.mT.layout.strides)
    )


def _gram(x: Tensor) -> Tensor:
    lower = _in_tiles(x, x.mT, tiled.LOWER_TRIANGLE)
    rows, columns = (indices(lower.shape, axis, dtypes.int32, x.device) for axis in (-2, -1))
    return where(rows >= columns, lower, lower.mT)


def matmul(left: Tensor, right: Tensor, method: tiled.Tiled = tiled.TILED) -> Tensor:
    """Multiply stacks of matrices (2 axes or more) whose inner sizes agree. Promotes dtypes."""
    route = memoize(_route_of, left.layout, right.layout, flags.TUNED)
    left, right = (
        Tensor(left.cell, route.left, left.offset),
        Tensor(right.cell, route.right, right.offset),
    )
    dtype = route.result.dtype
    if route.method == "sums":
        result = sum_of_products(left, right, [left.ndim - 1], dtype)
    elif route.method == "blocks":
        result = _in_blocks(left.astype(dtype), right.astype(dtype))
    elif _is_large_gram(left, right):
        result = _gram(left)
    else:
        left, right = left.astype(dtype), right.astype(dtype)
        if left.shape[:-2] != right.shape[:-2]:
            batch = broadcast_shapes("matmul", left.shape[:-2], right.shape[:-2])
            left, right = (x.broadcast_to((*batch, *x.shape[-2:])) for x in (left, right))
        result = _in_tiles(left, right, method)
    return result.reshape(route.result.shape)


def steady_matmul(left: Tensor, right: Tensor) -> Tensor:
    """``matmul`` for the updates of a factorization, whose many shapes then share one program."""
    short = min(left.shape[-2], right.shape[-1])
    pays = short >= _LEAST_STEADY_SIDE and left.size * right.shape[-1] <= _MOST_STEADY_WORK
    return matmul(left, right, tiled.STEADY if pays else tiled.TILED)


def _factors_with_vector(left: Layout, right: Layout) -> tuple[Layout, Layout, DType]:
    dtype = device_of("matmul", [left, right]).promote(left.dtype, right.dtype)
    if len(left.shape) == 1:
        right = right.permuted((1, 0))
        return left.broadcast_to(right.shape), right, dtype
    return left, right.broadcast_to(left.shape), dtype


def _with_vector_of(left: Layout, right: Layout) -> tuple[Operation | None, Layout]:
    first, second, dtype = _factors_with_vector(left, right)
    return reduction_of("add", (first, second), (1,), dtype, keepdims=False)


def with_vector(left: Tensor, right: Tensor) -> Tensor:
    """A matrix by a vector, or a vector by a matrix, whose inner sizes agree."""
    operation, layout = memoize(_with_vector_of, left.layout, right.layout)
    if operation is not None:
        return record_as(operation, layout, left, right)
    first, second, dtype = _factors_with_vector(left.layout, right.layout)
    factors = Tensor(left.cell, first, left.offset), Tensor(right.cell, second, right.offset)
    return sum_of_products(*factors, (1,), dtype)
