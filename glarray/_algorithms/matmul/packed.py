"""Records the fragment pipeline's matrix product on 2 x 2 blocks.

Packing and unpacking are ordinary copies through a view, so they fuse with the work around them.
"""

from math import prod

from glarray._algorithms.matmul import packed_kernel as kernel
from glarray._dtypes import DType
from glarray._graph.access import Shape
from glarray._graph.layout import Layout, broadcast_shapes
from glarray._graph.makers import memoize
from glarray._graph.operation import Matmul
from glarray._integers import ceil_div
from glarray._kernels.splitter import binding_elements
from glarray._recording.primitives import random_access
from glarray._recording.tensor import Tensor, full, record
from glarray._runtime.device import Device

# Below these, the three extra passes cost more than the blocks save.
_MIN_SIDE = 4
_MIN_DEPTH = 9


def _in_blocks(shape: Shape) -> Shape:
    return (*shape[:-2], ceil_div(shape[-2], 2), ceil_div(shape[-1], 2))


def is_worthwhile(device: Device, dtype: DType, shape: Shape, depth: int) -> bool:
    """Whether blocks can give a result of ``shape``, and beat a sum of products at it."""
    config = device.config
    usable = not config.abilities.work_groups and config.pack and dtype in kernel.DTYPES
    least = config.tuning.packed_matmul_least_work
    large = min(shape[-2:]) >= _MIN_SIDE and depth >= _MIN_DEPTH and prod(shape) * depth >= least
    if not (usable and large):
        return False
    blocks, steps = _in_blocks(shape), ceil_div(depth, 2)
    result = prod(blocks) * kernel.count_splits(config, blocks, steps)
    operand = prod(blocks[:-2]) * max(blocks[-2:]) * steps
    return 4 * max(result, operand) <= binding_elements(config, dtype)


def _swap_inner_axes(x: Tensor) -> Tensor:
    """Go between (..., block row, row, block column, column) and blocks, in either direction."""
    return x.move_axis(-2, -3).copy()


def _pack(x: Tensor) -> Tensor:
    *batch, rows, columns = _in_blocks(x.shape)
    even = (*batch, 2 * rows, 2 * columns)
    if x.shape != even:
        padded = full(even, 0, x.dtype, x.device)
        padded[..., : x.shape[-2], : x.shape[-1]] = x
        x = padded
    blocks = _swap_inner_axes(x.reshape((*batch, rows, 2, columns, 2)))
    return blocks.reshape((*batch, rows, columns, 4))


def _product_of(left: Layout, right: Layout) -> Matmul:
    layout = left.device.layout("matmul", (*left.shape[:-2], right.shape[-2], 2, 2), left.dtype)
    factors = random_access("matmul", 0, left), random_access("matmul", 1, right)
    return Matmul(layout, *factors, kernel.PACKED)


def multiply(left: Tensor, right: Tensor) -> Tensor:
    """Multiply stacks of matrices of one dtype, where that ``is_worthwhile``."""
    batch = broadcast_shapes("matmul", left.shape[:-2], right.shape[:-2])
    rows, columns = left.shape[-2], right.shape[-1]
    left, right = (x.broadcast_to((*batch, *x.shape[-3:])) for x in map(_pack, (left, right)))
    blocks = record(memoize(_product_of, left.layout, right.layout), (left, right))
    even = _swap_inner_axes(blocks).reshape((*batch, 2 * left.shape[-3], 2 * right.shape[-2]))
    return even[..., :rows, :columns].copy()
