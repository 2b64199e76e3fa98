"""Records matrix products, as tiles where those pay and as sums of products elsewhere."""

from math import prod
from typing import Literal, NamedTuple

from glarray import _dtypes as dtypes
from glarray._algorithms.matmul import packed_matmul
from glarray._flags import flags
from glarray._graph.access import dense_strides
from glarray._graph.layout import Layout, broadcast_shapes
from glarray._graph.operation import Operation, Product
from glarray._kernels import matmul as kernel
from glarray._kernels import splitter
from glarray._recording.creation import concatenate
from glarray._recording.primitives import is_tuned, make_complex, whole
from glarray._recording.reductions import reduce, sum_of_products
from glarray._recording.signatures import device_of
from glarray._recording.tensor import Tensor, apply, once, record


def _product_of(left: Layout, right: Layout) -> Operation | int:
    """The tiled product, or the axis of (*batch, rows, columns, depth) to cut it on first."""
    device, dtype = left.device, left.dtype
    *batch, rows, depth = left.shape
    shape = (*batch, rows, right.shape[-1])
    walks = [
        ((*left.strides[:-1], 0, left.strides[-1]), dtype),
        ((*right.strides[:-2], 0, right.strides[-1], right.strides[-2]), dtype),
        ((*dense_strides(shape), 0), dtype),
    ]
    axis = splitter.axis_to_split(device.config, (*shape, depth), walks, count_elements=False)
    parts = kernel.count_parts(device.config, dtype, shape, depth)
    if axis is None and parts * prod(shape) > splitter.window(device.config, dtype):
        axis = len(shape)
    if axis is not None:
        return axis - len(shape) - 1
    layout = device.layout("matmul", shape if parts == 1 else (parts, *shape), dtype)
    return Product(layout, frozenset(), whole("matmul", 0, left), whole("matmul", 1, right), parts)


def _tiled(left: Tensor, right: Tensor) -> Tensor:
    """Multiply stacks of one dtype and batch shape."""
    operation = once(_product_of, left.layout, right.layout)
    if isinstance(operation, Product):
        result = record(operation, left, right)
        return result if operation.parts == 1 else reduce("add", result, [0])
    # The axis of each operand and of the result that the cut falls on.
    on_left, on_right, on_result = {-1: (-1, -2, 0), -2: (0, -1, -1), -3: (-2, 0, -2)}.get(
        operation, (operation + 1,) * 3
    )
    half = splitter.halve(left.shape[on_left] if on_left else right.shape[on_right])
    halves = [
        _tiled(
            left.along(on_left, part) if on_left else left,
            right.along(on_right, part) if on_right else right,
        )
        for part in (slice(half), slice(half, None))
    ]
    return concatenate(halves, on_result, left.dtype) if on_result else halves[0] + halves[1]


class _Route(NamedTuple):
    """How to multiply, the views of the operands to do it on, and the result."""

    method: Literal["sums", "blocks", "tiles"]
    left: Layout
    right: Layout
    result: Layout


def _route_of(left: Layout, right: Layout, tuned: bool) -> _Route:
    device = device_of("matmul", [left, right])
    dtype = device.promote(left.dtype, right.dtype)
    (rows, depth), columns = left.shape[-2:], right.shape[-1]
    batch = broadcast_shapes("matmul", left.shape[:-2], right.shape[:-2])
    result = device.layout("matmul", (*batch, rows, columns), dtype)
    if batch and right.size == depth * columns and right.size:
        stacked, shared = (
            left.reshaped((prod(batch) * rows, depth)),
            right.reshaped((depth, columns)),
        )
        if stacked is not None and shared is not None:
            return _route_of(stacked, shared, tuned)._replace(result=result)
    if tuned and packed_matmul.pays(device, dtypes.real_part(dtype), result.shape, depth):
        return _Route("blocks", left, right, result)
    if is_tuned(device) and kernel.pays(
        device.config, dtypes.real_part(dtype), result.shape, depth
    ):
        return _Route("tiles", left, right, result)
    cube, whole_axis = (*result.shape, depth), slice(None)
    left = left.indexed((..., None, whole_axis))[0]
    right = right.permuted((*range(len(right.shape) - 2), -1, -2))
    right = right.indexed((..., None, whole_axis, whole_axis))[0]
    return _Route("sums", left.broadcast_to(cube), right.broadcast_to(cube), result)


def _by_kernel(method: str, left: Tensor, right: Tensor) -> Tensor:
    """Multiply stacks of one dtype in blocks or in tiles."""
    if left.dtype.category == "complex":
        a, b, c, d = (apply(part, x) for x in (left, right) for part in ("real", "imag"))
        return make_complex(matmul(a, c) - matmul(b, d), matmul(a, d) + matmul(b, c))
    if method == "blocks":
        return packed_matmul.multiply(left, right)
    if left.shape[:-2] != right.shape[:-2]:
        batch = broadcast_shapes("matmul", left.shape[:-2], right.shape[:-2])
        left, right = (x.broadcast_to((*batch, *x.shape[-2:])) for x in (left, right))
    return _tiled(left, right)


def matmul(left: Tensor, right: Tensor) -> Tensor:
    """Multiply stacks of matrices (2 axes or more) whose inner sizes agree. Promotes dtypes."""
    route = once(_route_of, left.layout, right.layout, flags.TUNED)
    left, right = (
        Tensor(left.cell, route.left, left.offset),
        Tensor(right.cell, route.right, right.offset),
    )
    dtype = route.result.dtype
    if route.method == "sums":
        result = sum_of_products(left, right, [left.ndim - 1], dtype)
    else:
        result = _by_kernel(route.method, left.astype(dtype), right.astype(dtype))
    return result.reshape(route.result.shape)
