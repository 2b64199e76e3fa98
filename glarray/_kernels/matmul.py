"""The tuned matrix product: tiles in shared memory, accumulators in named vector registers.

A work group computes one tile of the result, a slab of ``depth`` at a time. While it multiplies
one slab it fetches the next into registers, so one barrier a slab is enough. Both operands sit in
shared memory as ``[k][index]``; only the fetch depends on their strides.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from glarray import _dtypes as dtypes
from glarray._dtypes import DType
from glarray._gl.texture_config import TextureConfig
from glarray._graph.access import Shape, merged
from glarray._graph.expression import Whole, cost_of
from glarray._graph.steps import Extent, Group
from glarray._integers import ceil_div
from glarray._kernels import stages
from glarray._kernels.elementwise import work_of
from glarray._kernels.evaluator import Block, Evaluator, Space, lanes_from, load_run
from glarray._kernels.launch import Launch
from glarray._kernels.shader import Shader, is_aligned
from glarray._kernels.types import glsl_type, width, wrap

_MIN_WORK = 1 << 15  # multiplications; fewer are not worth compiling a tiled kernel for
_MIN_SIDE = 8
_MIN_PART = 256
_MAX_PART = 1 << 13  # bounds the loops, and the rounding error of one running sum
_MAX_UNROLLED_EPILOGUE = 4
_EPILOGUE_WEIGHT = 8  # one of its operations waits for memory, as long as so many multiply-adds
_VECTORS = {"float": "vec4", "double": "dvec2", "int": "ivec4", "uint": "uvec4"}
_LANES = "xyzw"


class Tile(NamedTuple):
    """The rows and columns of a work group and of one invocation, and a rough relative speed."""

    rows: int
    columns: int
    depth: int
    own_rows: int
    own_columns: int
    speed: float

    @property
    def invocations(self) -> int:
        """The size of the work group."""
        return self.rows * self.columns // (self.own_rows * self.own_columns)

    def shared_bytes(self, dtype: DType) -> int:
        """Two slabs of each operand, with a row of padding against bank conflicts."""
        return 2 * self.depth * ((self.rows + self.columns) * width(dtype) + 32)


TILES = [
    Tile(128, 128, 8, 8, 8, 1.0),
    Tile(64, 64, 8, 8, 4, 0.85),
    Tile(64, 32, 8, 4, 4, 0.56),
    Tile(32, 32, 8, 4, 4, 0.45),
    Tile(128, 16, 8, 4, 4, 0.35),
    Tile(16, 128, 8, 4, 4, 0.35),
]


def _tiles_for(config: TextureConfig, dtype: DType) -> list[Tile]:
    return [
        tile
        for tile in TILES
        if tile.shared_bytes(dtype) <= config.shared_bytes
        and tile.invocations <= config.max_invocations
        and tile.own_rows * tile.own_columns * width(dtype) <= config.tuning.matmul_sum_bytes
    ]


def pays(config: TextureConfig, dtype: DType, shape: Shape, depth: int) -> bool:
    """Whether tiles beat a sum of products for a result of ``shape``."""
    fits_register = dtype in dtypes.REAL_FLOATING or (dtype in dtypes.INTEGER and width(dtype) == 4)
    wide = min(shape[-2:]) >= _MIN_SIDE or (min(shape[-2:]) > 2 and max(shape[-2:]) >= 128)
    large = wide and depth > _MIN_SIDE and prod(shape) * depth >= _MIN_WORK
    return fits_register and large and bool(_tiles_for(config, dtype))


def _count_tiles(tile: Tile, shape: Shape) -> int:
    return prod(shape[:-2]) * ceil_div(shape[-2], tile.rows) * ceil_div(shape[-1], tile.columns)


def _part_length(depth: int, parts: int) -> int:
    return ceil_div(depth, 16 * parts) * 16


def _choose(config: TextureConfig, dtype: DType, shape: Shape, depth: int) -> tuple[Tile, int]:
    """The tile and the number of parts (split-K) with the least estimated time."""
    busy = config.tuning.matmul_invocations
    options = []
    for tile in _tiles_for(config, dtype):
        tiles = _count_tiles(tile, shape)
        parts = min(busy // (tiles * tile.invocations), depth // _MIN_PART)
        parts = ceil_div(depth, _part_length(depth, max(parts, ceil_div(depth, _MAX_PART))))
        idle = max(1.0, busy / (tiles * parts * tile.invocations))
        time = tiles * tile.rows * tile.columns * depth / tile.speed * idle
        # A partial result is written and read back, which costs about 32 multiplications.
        options.append((time + 32 * prod(shape) * (parts > 1) * parts, tile, parts))
    return min(options)[1:]


def count_parts(config: TextureConfig, dtype: DType, shape: Shape, depth: int) -> int:
    """Into how many parts to cut the sums, so that a small result still fills the device."""
    return _choose(config, dtype, shape, depth)[1]


def _lanes(dtype: DType) -> int:
    """The elements in 16 bytes, which is the most that one instruction moves."""
    return 16 // width(dtype)


class _Feed:
    """Brings slabs of one operand, seen as (batch..., index, k), into shared memory.

    Neighbouring invocations fetch neighbouring elements, ``run`` each, whichever way those lie.
    """

    def __init__(self, shader: Shader, tile: Tile, name: str, view: Whole, side: int) -> None:
        self.shader, self.tile, self.name, self.view, self.side = shader, tile, name, view, side
        self.scalar, self.lanes = glsl_type(view.dtype), _lanes(view.dtype)
        self.vector = _VECTORS[self.scalar]
        self.pitch = side + self.lanes
        self.along_k = abs(view.strides[-1]) < abs(view.strides[-2])
        others = list(view.strides)
        self.unit = others.pop(-2 + self.along_k) == 1
        sizes = (*others, view.shape[-2 + self.along_k])
        aligned = is_aligned(view) and not any(size % self.lanes for size in sizes)
        self.run = self.lanes if self.unit and aligned and view.dtype.itemsize >= 4 else 1
        self.fetches = ceil_div(side * tile.depth, self.run * tile.invocations)

    def declare(self, block: Block, origin: str) -> None:
        """Work out, once, where this invocation fetches from and stashes to."""
        shader, tile, name, view, run = self.shader, self.tile, self.name, self.view, self.run
        shader.definitions.append(
            f"shared {self.scalar} {name}_tile[{2 * tile.depth * self.pitch}];"
        )
        batch = merged(zip(view.shape[:-2], view.strides, strict=False))
        within = Evaluator(shader, block, [Space(["batch"], [""])]).offset(batch, 0)
        size = shader.integer((name, "size"), view.shape[-2])
        unit = self.unit and not self.along_k
        stride = "1" if unit else shader.integer((name, "stride"), view.strides[-2])
        fast, slow = (tile.depth, self.side) if self.along_k else (self.side, tile.depth)
        for fetch in range(self.fetches):
            number = f"(local + {fetch * tile.invocations})"
            k, index = f"{number} / {fast // run} % {slow}", f"{number} % {fast // run} * {run}"
            if self.along_k:
                k, index = index, k
            # Indices past the edge repeat the last ones; their results are never stored.
            inside = f"min({origin} + {index}, {size} - {1 if self.along_k else run})"
            place = (
                f"{shader.start(view)} + {within} + {inside} * {stride} + {k} * {self._k_stride()}"
            )
            block.lines += [
                f"int {name}_k{fetch} = {k};",
                f"int {name}_slot{fetch} = {k} * {self.pitch} + {index};",
                f"int {name}_place{fetch} = {place};",
                *(f"{self.scalar} {name}_next{fetch}_{j} = {self.scalar}(0);" for j in range(run)),
            ]

    def _k_stride(self) -> str:
        unit = self.unit and self.along_k
        return "1" if unit else self.shader.integer((self.name, "k stride"), self.view.strides[-1])

    def fetch(self, block: Block, slab: str, length: str = "") -> None:
        """Read the slab that starts at ``slab`` into registers, or its first ``length`` steps."""
        shader, name, view = self.shader, self.name, self.view
        for fetch in range(self.fetches):
            inner = Block(block) if length else block
            place = f"{name}_place{fetch} + {slab} * {self._k_stride()}"
            wide = self.run > 1
            values = (
                load_run(shader, inner, view, place, self.run)
                if wide
                else [shader.load(view, place)]
            )
            inner.lines += [f"{name}_next{fetch}_{j} = {value};" for j, value in enumerate(values)]
            if length:
                block.nest(f"if ({name}_k{fetch} < {length})", inner)

    def stash(self, block: Block) -> None:
        """Move the fetched slab to the half of shared memory that is read next."""
        name, half = self.name, f"side * {self.tile.depth * self.pitch}"
        step = self.pitch if self.along_k else 1
        block.lines += [
            f"{name}_tile[{half} + {name}_slot{fetch} + {j * step}] = {name}_next{fetch}_{j};"
            for fetch in range(self.fetches)
            for j in range(self.run)
        ]

    def read(self, block: Block, k: str, member: str, own: int) -> list[str]:
        """This invocation's vectors at ``k``. They interleave with the others', to spread banks."""
        pitch = self.pitch // self.lanes
        first = f"side * {self.tile.depth * pitch} + {member} + {k} * {pitch}"
        vectors = []
        for j in range(own // self.lanes):
            at = f"({first} + {j * self.side // own}) * {self.lanes}"
            values = ", ".join(f"{self.name}_tile[{at} + {lane}]" for lane in range(self.lanes))
            vectors.append(block.let(self.vector, f"{self.vector}({values})"))
        return vectors


def _multiply(block: Block, tile: Tile, left: _Feed, right: _Feed) -> None:
    """Add the products of the slab in shared memory to the sums."""
    rolled = left.shader.config.software  # llvmpipe takes seconds to compile it unrolled
    step, lanes = Block(block), left.lanes
    # A `precise` epilogue would keep a plain product and sum from fusing, at half the speed.
    fused = left.view.dtype in dtypes.FLOATING and left.shader.config.gpu_shader5
    add = "fma({0}({1}), {2}, {3})" if fused else "{1} * {2} + {3}"
    for k in ["k"] if rolled else map(str, range(tile.depth)):
        rows = left.read(step, k, "down", tile.own_rows)
        columns = right.read(step, k, "across", tile.own_columns)
        step.lines += [
            f"sum{i}_{j} = {add.format(left.vector, row, column, f'sum{i}_{j}')};"
            for i, row in enumerate(
                f"{vector}.{lane}" for vector in rows for lane in _LANES[:lanes]
            )
            for j, column in enumerate(columns)
        ]
    block.nest(f"for (int k = 0; k < {tile.depth} + int(opaque_zero); k++)" if rolled else "", step)


def _define_finish(shader: Shader, group: Group, shape: Shape, vector: str) -> None:
    """Define the function that runs neighbouring sums through the epilogue and stores them."""
    block, product = Block(), group.statements[0]
    lanes = _lanes(product.place.dtype)
    rows, columns = shader.integer("rows", shape[-2]), shader.integer("columns", shape[-1])
    block.lines += [
        f"if (row >= {rows} || column >= {columns}) return;",
        f"int index = (matrix * {rows} + row) * {columns} + column;",
        f"int end = index + {columns} - column;",
    ]
    space = lanes_from("index", "end", lanes)._replace(consecutive=shape[-1] % lanes == 0)
    sums = [wrap(product.place.dtype, f"sums.{lane}") for lane in _LANES[:lanes]]
    evaluator = Evaluator(shader, block, [space], {product.place.source: sums})
    results = [(product, sums), *((s, evaluator.define(s)) for s in group.statements[1:])]
    stages.store_results(shader, block, space, [r for r in results if r[0].stored])
    signature = f"void finish(int matrix, int row, int column, {vector} sums)"
    shader.definitions.append(block.function(signature))


def _finish(block: Block, group: Group, tile: Tile, lanes: int) -> None:
    """Pass every sum to ``finish``."""
    vectors = range(tile.own_columns // lanes)
    down, across = tile.rows * lanes // tile.own_rows, tile.columns * lanes // tile.own_columns

    def calls(i: int | str, sums: int) -> list[str]:
        row = f"top + down * {lanes} + {i} / {lanes} * {down} + {i} % {lanes}"
        column = f"left_edge + across * {lanes}"
        return [f"finish(matrix, {row}, {column} + {j * across}, sum{sums}_{j});" for j in vectors]

    if sum(cost_of(s.value) for s in group.statements) <= _MAX_UNROLLED_EPILOGUE:
        block.lines += [line for i in range(tile.own_rows) for line in calls(i, i)]
        return
    # The sums move up a row at a time, since an array of them would not stay in registers.
    loop = Block(block)
    loop.lines += calls("i", 0)
    loop.lines += [
        f"sum{i - 1}_{j} = sum{i}_{j};" for i in range(1, tile.own_rows) for j in vectors
    ]
    block.nest(f"for (int i = 0; i < {tile.own_rows} + int(opaque_zero); i++)", loop)


def _locate(shader: Shader, block: Block, tile: Tile, shape: Shape, depth: int, parts: int) -> None:
    """Define which tile and which part the work group has, and the invocation's place in it."""
    counts = ceil_div(shape[-1], tile.columns), ceil_div(shape[-2], tile.rows), prod(shape[:-2])
    rest = "group"
    for name, count in zip(("tile_column", "tile_row", "batch"), counts, strict=True):
        quotient = block.let("int", shader.divide(rest, count, name))
        block.lines.append(f"int {name} = {rest} - {quotient} * {shader.integer(name, count)};")
        rest, matrix = quotient, rest
    length = shader.integer("part length", _part_length(depth, parts))
    total = shader.integer("depth", depth)
    # A warp covers 8 x 4 invocations, which makes the fewest distinct reads of shared memory.
    across = tile.columns // tile.own_columns
    narrow = min(across, 8)
    block.lines += [
        f"int matrix = {matrix};",
        f"int top = tile_row * {tile.rows}, left_edge = tile_column * {tile.columns};",
        f"int begin = {rest} * {length}, end = min(begin + {length}, {total});",
        f"int across = local % {narrow} + local / 32 % {across // narrow} * {narrow};",
        f"int down = local % 32 / {narrow} + local / {32 * across // narrow} * {32 // narrow};",
    ]


def lower(config: TextureConfig, extents: Sequence[Extent], group: Group) -> Launch:
    """The launch of a group that starts with a matrix product."""
    if group.factors is None:
        raise AssertionError("the group has no product")
    first, second = group.factors
    shape, depth = (*first.shape[:-1], second.shape[-1]), first.shape[-1]
    tile = _choose(config, first.dtype, shape, depth)[0]
    shader, block = Shader(config, extents), Block()
    shader.ops["matmul"] = None
    swapped = second._replace(
        shape=(*second.shape[:-2], *second.shape[:-3:-1]),
        strides=(*second.strides[:-2], *second.strides[:-3:-1]),
    )
    left = _Feed(shader, tile, "left", first, tile.rows)
    right = _Feed(shader, tile, "right", swapped, tile.columns)
    _define_finish(shader, group, shape, left.vector)
    _locate(shader, block, tile, shape, depth, group.parts)
    left.declare(block, "top")
    right.declare(block, "left_edge")
    block.lines += [
        f"{left.vector} sum{i}_{j} = {left.vector}(0);"
        for i in range(tile.own_rows)
        for j in range(tile.own_columns // left.lanes)
    ]
    # The odd slab goes first, so that the loop needs no guard.
    block.lines.append(f"int side = 0, odd = (end - begin - 1) % {tile.depth} + 1;")
    for feed in (left, right):
        feed.fetch(block, "begin", "odd")
        feed.stash(block)
    block.lines.append("barrier();")
    loop = Block(block)
    for feed in (left, right):
        feed.fetch(loop, "slab")
    _multiply(loop, tile, left, right)
    loop.lines.append("side = 1 - side;")
    left.stash(loop)
    right.stash(loop)
    loop.lines.append("barrier();")
    block.nest(
        f"for (int slab = begin + odd; slab < end; slab += {tile.depth})",
        loop,
    )
    _multiply(block, tile, left, right)
    _finish(block, group, tile, left.lanes)
    main = stages.compute_main(block, tile.invocations)
    each = _part_length(depth, group.parts) / tile.speed + _EPILOGUE_WEIGHT * work_of(
        group.statements
    )
    work = int(tile.rows * tile.columns * each)
    launch = shader.finish("matmul", main, _count_tiles(tile, shape) * group.parts, work)
    return launch._replace(tiled_product=True)
