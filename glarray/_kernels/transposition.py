"""Walks an elementwise kernel in square tiles, when an operand runs across the result.

In row order each invocation would touch another cache line and another page of that operand.
"""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from glarray._graph.access import common_shape, footprint, on_shape
from glarray._graph.expression import Load
from glarray._integers import ceil_div
from glarray._kernels.evaluator import Block, Space, lanes_from
from glarray._kernels.shader import Shader

SIDE = 64
_BAND = 16  # tiles across; those that run at one time then touch few enough pages for the TLB
_MIN_SIDE = 24  # a shorter axis would leave most of a tile idle
_MIN_SIZE = 1 << 16


class Tiling(NamedTuple):
    """The positions as a 4-D array. The operand runs along ``rows``, the result ``columns``."""

    outer: int
    rows: int
    middle: int
    columns: int

    @property
    def counts(self) -> tuple[int, int, int, int, int]:
        """The tiles in their order, innermost first: across a band, down it, and then the bands."""
        across, down = ceil_div(self.columns, SIDE), ceil_div(self.rows, SIDE)
        bands = ceil_div(across, _BAND)
        return ceil_div(across, bands), self.middle, down, bands, self.outer


def choose(views: Sequence[Load], count: int) -> Tiling | None:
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
            return Tiling(prod(shape[:axis]), shape[axis], prod(shape[axis + 1 : -1]), shape[-1])
    return None


def enter(
    shader: Shader, block: Block, tiling: Tiling, invocations: int
) -> tuple[str, Block, Space]:
    """Find the work group's tile. Returns the header, body and positions of the loop over it."""
    rest, tile = "group", []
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
        f"int row = {tile[2]} * {SIDE} + turn % 8 + turn / 32 % {SIDE // 8} * 8;",
        f"int column = {across} * {SIDE} + turn / 8 % 4 * 4 + turn / {4 * SIDE} * 16;",
        f"if (row >= {rows} || column >= {columns}) continue;",
        f"int index = (({rest} * {rows} + row) * {middle} + {tile[1]}) * {columns} + column;",
        f"int end = index + {columns} - column;",
    ]
    space = lanes_from("index", "end", 4)._replace(consecutive=tiling.columns % 4 == 0)
    return f"for (int step = 0; step < {SIDE * SIDE // (4 * invocations)}; step++)", loop, space
