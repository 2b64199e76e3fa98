"""The fragment pipeline's matrix product, on operands that are packed in 2 x 2 blocks.

A block of 4-byte elements is one texel, so two fetches feed eight multiplications, where rows
and columns need sixteen. A block of doubles is two texels, and a fragment computes one row of it.
Operands and result have the shape (*batch, block rows, block columns, 4).
"""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import TYPE_CHECKING

from glarray import _dtypes as dtypes
from glarray._graph.access import Shape, merged
from glarray._graph.expression import RandomAccess
from glarray._graph.steps import Extent, MatmulKernel
from glarray._integers import ceil_div
from glarray._kernels import stages
from glarray._kernels.evaluator import Block, Evaluator, Space, unravel
from glarray._kernels.launch import Launch
from glarray._kernels.shader import Shader
from glarray._kernels.types import encode

if TYPE_CHECKING:
    from glarray._gl.texture_config import TextureConfig

# The type of a texel's elements, and how to get them from its words.
_TEXELS = {
    dtypes.float32: ("vec4", "uintBitsToFloat"),
    dtypes.float64: ("dvec2", "from_words_c128"),
    dtypes.int32: ("ivec4", "ivec4"),
    dtypes.uint32: ("uvec4", "uvec4"),
}
DTYPES = frozenset(_TEXELS)

_MIN_SPLIT = 64  # in blocks
_MAX_SPLIT = 1024  # bounds the loop, and the rounding error of one running sum


def count_splits(config: TextureConfig, shape: Shape, terms: int) -> int:
    """Into how many runs to cut sums of so many blocks, for a result of ``shape`` blocks."""
    to_fill_device = min(config.tuning.packed_matmul_fragments // prod(shape), terms // _MIN_SPLIT)
    length = ceil_div(terms, max(to_fill_device, ceil_div(terms, _MAX_SPLIT)))
    return ceil_div(terms, length)


def _locate(shader: Shader, block: Block, shape: Shape) -> None:
    """Define the block column, block row, matrix and run that the texel at ``first`` is in."""
    counts = {"column": shape[-1], "row": shape[-2], "matrix": prod(shape[:-2])}
    indices, split = unravel(shader, block, block.let("int", "first >> 2"), counts)
    block.lines += [f"int {name} = {index};" for name, index in {**indices, "part": split}.items()]


def _matrix_start(shader: Shader, block: Block, view: RandomAccess) -> str:
    """The number of the first block of this fragment's matrix in an operand."""
    batch = merged(zip(view.shape[:-3], view.strides, strict=False))
    within = Evaluator(shader, block, [Space(["matrix"], [""])]).offset(batch, 0)
    return f"(({shader.start(view)} + {within}) >> 2)"


def _result_shape(left: RandomAccess, right: RandomAccess) -> Shape:
    return (*left.shape[:-2], right.shape[-2])


class Packed:
    """The method for devices without work groups."""

    has_epilogue = False

    def times_read(self, config: TextureConfig, left: RandomAccess, right: RandomAccess) -> None:
        """It cannot compute its factors."""

    def count_splits(self, config: TextureConfig, left: RandomAccess, right: RandomAccess) -> int:
        """Into how many runs to cut the sums, so that a small result still fills the device."""
        return count_splits(config, _result_shape(left, right), left.shape[-2])

    def lower(
        self, config: TextureConfig, extents: Sequence[Extent], kernel: MatmulKernel
    ) -> Launch:
        """The kernel's draw."""
        return _lower(config, extents, kernel)


PACKED = Packed()


def _lower(config: TextureConfig, extents: Sequence[Extent], kernel: MatmulKernel) -> Launch:
    left, right = kernel.left, kernel.right
    shape, depth = _result_shape(left, right), left.shape[-2]
    shader, block = Shader(config, extents), Block()
    shader.ops["matmul"] = None
    vector, from_words = _TEXELS[left.dtype]
    lanes, length = int(vector[-1]), ceil_div(depth, kernel.splits)
    _locate(shader, block, shape)
    each, total = shader.integer("part length", length), shader.integer("depth", depth)
    columns = shader.integer("column", shape[-1])
    starts = [_matrix_start(shader, block, view) for view in (left, right)]
    block.lines += [
        f"int begin = part * {each}, steps = min({each}, {total} - begin);",
        f"int left_block = {starts[0]} + row * {total} + begin;",
        f"int right_block = {starts[1]} + begin * {columns} + column;",
        f"{vector} sums = {vector}(0);",
    ]
    loop = Block(block)

    def fetch(view: RandomAccess, at: str) -> str:
        return loop.let(vector, f"{from_words}({shader.load_texel(view, f'({at})')})")

    if lanes == 4:
        a, b = fetch(left, "left_block"), fetch(right, "right_block")
        terms = f"{a}.xxzz * {b}.xyxy", f"{a}.yyww * {b}.zwzw"
    else:
        a = fetch(left, "2 * left_block + ((first >> 1) & 1)")
        upper, lower = fetch(right, "2 * right_block"), fetch(right, "2 * right_block + 1")
        terms = f"{a}.x * {upper}", f"{a}.y * {lower}"
    loop.lines += [f"sums += {term};" for term in terms]
    loop.lines += ["left_block++;", f"right_block += {columns};"]
    block.nest("for (int k = 0; k < steps; k++)", loop)
    words = ", ".join(encode(left.dtype, f"sums.{lane}") for lane in "xyzw"[:lanes])
    block.lines.append(f"return uvec4({words});")
    (product,) = kernel.writes()
    return stages.cover(shader, "matmul", product, block, 4 * lanes * length)
