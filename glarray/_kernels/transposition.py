"""Walks an elementwise kernel in square tiles, when an operand runs across the result.

In row order each invocation would touch another cache line and another page of that operand.
"""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from glarray._gl.texture_config import TextureConfig
from glarray._graph.access import common_shape, footprint, on_shape
from glarray._graph.expression import Load
from glarray._integers import ceil_div
from glarray._kernels.evaluator import Block, Space, lanes_from
from glarray._kernels.shader import Shader

_SIDE = 64
# Where the TLB does not reach all of an array, smaller tiles go down bands of so many columns.
# Those that run at one time then touch few pages: 2 to 13 times as fast on an H100.
_BANDED_SIDE, _BAND = 32, 2048
_MIN_SIDE = 24  # a shorter axis would leave most of a tile idle
_MIN_SIZE = 1 << 16


class Tiling(NamedTuple):
    """The positions as a 4-D array. The operand runs along ``rows``, the result ``columns``."""

    outer: int
    rows: int
    middle: int
    columns: int
    banded: bool

    @property
    def side(self) -> int:
        """That of a tile."""
        return _BANDED_SIDE if self.banded else _SIDE

    @property
    def counts(self) -> tuple[int, int, int, int, int]:
        """The tiles in their order, innermost first: across a band, down it, and then the bands."""
        across, down = ceil_div(self.columns, self.side), ceil_div(self.rows, self.side)
        bands = ceil_div(self.columns, _BAND) if self.banded else 1
        return ceil_div(across, bands), self.middle, down, bands, self.outer


def choose(config: TextureConfig, views: Sequence[Load], count: int) -> Tiling | None:
    """The tiling for a kernel over ``count`` positions, if one of its ``views`` needs it."""
    shape = common_shape([view.access for view in views], [count])
    if count < _MIN_SIZE or shape is None or shape[-1] < _MIN_SIDE:
        return None
    for view in views:
        strides = [abs(stride) for stride in on_shape(view.access, shape)]
        if footprint(view.access) < _MIN_SIZE or strides[-1] < _MIN_SIDE:
            continue
        axis = strides.index(min(filter(None, strides)))
        if axis < len(shape) - 1 and shape[axis] >= _MIN_SIDE:
            sizes = prod(shape[:axis]), shape[axis], prod(shape[axis + 1 : -1]), shape[-1]
            reach = 2 * config.tuning.gather_reach_bytes
            return Tiling(*sizes, banded=reach > 0 and count * view.dtype.itemsize > reach)
    return None


def enter(
    shader: Shader, block: Block, tiling: Tiling, invocations: int
) -> tuple[str, Block, Space]:
    """Find the work group's tile. Returns the header, body and positions of the loop over it."""
    rest, tile, side = "group", [], tiling.side
    for axis, count in enumerate(tiling.counts[:-1]):
        quotient = block.let("int", shader.divide(rest, count, ("tiles", axis)))
        tile.append(
            block.let("int", f"{rest} - {quotient} * {shader.integer(('tiles', axis), count)}")
        )
        rest = quotient
    rows, middle, columns = (shader.integer(("tiling", k), tiling[k]) for k in (1, 2, 3))
    band = shader.integer(("tiles", 0), tiling.counts[0])
    across = block.let("int", f"{tile[3]} * {band} + {tile[0]}")
    loop = Block(block)
    # A warp takes 8 rows of 16 columns, so that it reads and writes whole sectors.
    loop.lines += [
        f"int turn = step * {invocations} + local;",
        f"int row = {tile[2]} * {side} + turn % 8 + turn / 32 % {side // 8} * 8;",
        f"int column = {across} * {side} + turn / 8 % 4 * 4 + turn / {4 * side} * 16;",
        f"if (row >= {rows} || column >= {columns}) continue;",
        f"int index = (({rest} * {rows} + row) * {middle} + {tile[1]}) * {columns} + column;",
        f"int end = index + {columns} - column;",
    ]
    space = lanes_from("index", "end", 4)._replace(consecutive=tiling.columns % 4 == 0)
    return f"for (int step = 0; step < {side * side // (4 * invocations)}; step++)", loop, space
