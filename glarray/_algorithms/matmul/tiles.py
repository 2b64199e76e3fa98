"""The tiles of the tiled product, and the choice of one for a shape."""

from __future__ import annotations

from math import prod
from typing import TYPE_CHECKING, NamedTuple

from glarray import _dtypes as dtypes
from glarray._dtypes import DType
from glarray._graph.access import Shape
from glarray._integers import ceil_div, round_up
from glarray._kernels.types import width

if TYPE_CHECKING:
    from glarray._gl.texture_config import TextureConfig

_MIN_SPLIT = 256  # terms
_MAX_SPLIT = 1 << 13  # bounds the loops, and the rounding error of one running sum
_SPLIT_GRAIN = 16  # so that every run starts where wide loads can
_PARTIAL_RESULT_COST = 32  # the multiplications that take as long as writing and reading one
_TRIANGLE_SPEED = 4 / 3  # of a tile whose invocations leave out their sums above the diagonal


class Tile(NamedTuple):
    """The rows and columns of a work group and of one invocation, and a rough relative speed."""

    rows: int
    columns: int
    depth: int  # the terms of each sum that are in shared memory at a time
    own_rows: int
    own_columns: int
    speed: float

    @property
    def invocations(self) -> int:
        """The size of the work group."""
        return self.rows * self.columns // (self.own_rows * self.own_columns)

    def shared_bytes(self, dtype: DType) -> int:
        """Two halves for each operand, with a vector of padding against bank conflicts."""
        return 2 * self.depth * ((self.rows + self.columns) * width(dtype) + 32)

    def covers(self, shape: Shape) -> bool:
        """Whether one is enough for each matrix of a result of ``shape``."""
        return shape[-2] <= self.rows and shape[-1] <= self.columns

    def count(self, shape: Shape) -> int:
        """How many cover a result of ``shape``."""
        return prod(shape[:-2]) * ceil_div(shape[-2], self.rows) * ceil_div(shape[-1], self.columns)


LARGEST = Tile(128, 128, 8, 8, 8, 1.0)
TILES = [
    LARGEST,
    Tile(64, 64, 8, 8, 4, 0.85),
    Tile(64, 32, 8, 4, 4, 0.56),
    Tile(32, 32, 8, 4, 4, 0.45),
    Tile(128, 16, 8, 4, 4, 0.35),
    Tile(16, 128, 8, 4, 4, 0.35),
]
# A complex number takes twice the registers, and four times the arithmetic.
COMPLEX_TILES = [
    Tile(128, 64, 4, 8, 4, 1.0),
    Tile(64, 64, 8, 4, 4, 0.95),
    Tile(32, 32, 8, 2, 2, 0.55),
    Tile(64, 16, 8, 2, 2, 0.5),
    Tile(16, 64, 8, 2, 2, 0.5),
]
_STEADY_AREA = 64 * 64


def fitting(config: TextureConfig, dtype: DType) -> list[Tile]:
    """The tiles that a device has the shared memory, the invocations and the registers for."""
    return [
        tile
        for tile in (COMPLEX_TILES if dtype in dtypes.COMPLEX else TILES)
        if tile.shared_bytes(dtype) <= config.shared_bytes
        and tile.invocations <= config.max_invocations
        and tile.own_rows * tile.own_columns * width(dtype) <= config.tuning.matmul_sum_bytes
    ]


def split_length(terms: int, splits: int) -> int:
    """The terms in each run of a sum but the last."""
    return round_up(ceil_div(terms, splits), _SPLIT_GRAIN)


def steady(config: TextureConfig, dtype: DType, terms: int) -> tuple[Tile, int]:
    """A tile that is fair for any shape, and the fewest splits."""
    tile = next(x for x in fitting(config, dtype) if x.rows * x.columns <= _STEADY_AREA)
    return tile, ceil_div(terms, split_length(terms, ceil_div(terms, _MAX_SPLIT)))


def choose(
    config: TextureConfig, dtype: DType, shape: Shape, terms: int, *, lower: bool = False
) -> tuple[Tile, int]:
    """The tile and the number of splits (split-K) with the least estimated time.

    With ``lower``, only the lower triangle of the result is wanted.
    """
    busy = config.tuning.matmul_invocations
    options = []
    for tile in fitting(config, dtype):
        count, speed = tile.count(shape), tile.speed
        if lower and tile.covers(shape):
            speed *= _TRIANGLE_SPEED
        elif lower:
            count = (count + prod(shape[:-2]) * ceil_div(shape[-2], tile.rows)) // 2
        invocations = count * tile.invocations
        to_fill_device = min(busy // invocations, terms // _MIN_SPLIT)
        wanted = max(to_fill_device, ceil_div(terms, _MAX_SPLIT))
        splits = ceil_div(terms, split_length(terms, wanted))
        idle = max(1.0, busy / (invocations * splits))
        time = count * tile.rows * tile.columns * terms / speed * idle
        if splits > 1:
            time += _PARTIAL_RESULT_COST * prod(shape) * splits
        options.append((time, tile, splits))
    return min(options)[1:]
