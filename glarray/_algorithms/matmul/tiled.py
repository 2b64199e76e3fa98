"""The tuned matrix product: fills the holes of ``tiled.glsl``."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from math import prod
from string import Template
from typing import TYPE_CHECKING

from glarray import _dtypes as dtypes
from glarray._algorithms.matmul import tiles
from glarray._algorithms.matmul.tiles import Tile
from glarray._dtypes import DType
from glarray._graph.access import Shape, merged
from glarray._graph.expression import Computed, RandomAccess, cost_of
from glarray._graph.steps import Extent, MatmulKernel
from glarray._integers import ceil_div
from glarray._kernels import stages
from glarray._kernels.elementwise import work_of
from glarray._kernels.evaluator import Block, Evaluator, Space, lanes_from, load_run, unravel
from glarray._kernels.launch import Launch
from glarray._kernels.library import read_glsl
from glarray._kernels.routines import GROUP
from glarray._kernels.shader import Shader, is_aligned
from glarray._kernels.types import glsl_type, is_pair, representation, width, wrap
from glarray._kernels.unrolling import unroll

if TYPE_CHECKING:
    from glarray._gl.texture_config import TextureConfig

_MIN_WORK = 1 << 15  # multiplications; fewer are not worth compiling a tiled kernel for
MIN_SIDE = 8  # also the most terms that a tile loads at a time
_MIN_LONG_SIDE = 128  # of a result whose other side is under that
_MAX_UNROLLED_EPILOGUE = 4  # its code size
_EPILOGUE_WEIGHT = 8  # one of its operations waits for memory, as long as so many multiply-adds
_VECTORS = {"float": "vec4", "double": "dvec2", "int": "ivec4", "uint": "uvec4"}


def is_worthwhile(config: TextureConfig, dtype: DType, shape: Shape, terms: int) -> bool:
    """Whether tiles beat a sum of products for a result of ``shape``."""
    has_vectors = dtype in dtypes.NUMERIC and not is_pair(dtype)
    short, long = sorted(shape[-2:])
    wide = short >= MIN_SIDE or (short > 2 and long >= _MIN_LONG_SIDE)
    large = wide and terms > MIN_SIDE and prod(shape) * terms >= _MIN_WORK
    return has_vectors and large and bool(tiles.fitting(config, dtype))


def _lanes(dtype: DType) -> int:
    """The real elements in 16 bytes, which is the most that one instruction moves."""
    return 1 if dtype in dtypes.COMPLEX else 16 // width(dtype)


def _types(dtype: DType) -> dict[str, str]:
    element = glsl_type(dtype)
    return {"T": element, "V": element if dtype in dtypes.COMPLEX else _VECTORS[element]}


@functools.cache
def _template(name: str) -> Template:
    return Template(read_glsl(__package__, name))


def _operand(
    shader: Shader, tile: Tile, name: str, view: RandomAccess, side: int, computed: Computed | None
) -> str:
    """``tiled_operand.glsl`` for a view with the axes (batch..., index, k)."""
    lanes, types = _lanes(view.dtype), _types(view.dtype)
    along_k = abs(view.strides[-1]) < abs(view.strides[-2])
    fast_axis = -1 if along_k else -2
    other_strides = list(view.strides)
    contiguous = other_strides.pop(fast_axis) == 1
    aligned = is_aligned(view) and not any(
        n % lanes for n in (*other_strides, view.shape[fast_axis])
    )
    run = lanes if contiguous and aligned and representation(view.dtype).per_word == 1 else 1

    def stride(axis: int) -> str:
        known = contiguous and axis == fast_axis
        return "1" if known else shader.integer((name, "stride", axis), view.strides[axis])

    load, start = Block(), Block()
    if computed is not None:
        space = Space(["place", *(f"place + {k}" for k in range(1, run))], [""] * run, run > 1)
        values = Evaluator(shader, load, [space]).evaluate(computed.value)
    elif run > 1:
        values = load_run(shader, load, view, "place", run)
    else:
        values = [shader.load(view, "place")]
    load.lines.append(f"return {types['V']}({', '.join(values)});")
    batch = merged(zip(view.shape[:-2], view.strides, strict=False))
    within = Evaluator(shader, start, [Space(["batch"], [""])]).offset(batch, 0)
    start.lines.append(f"return {shader.start(view)} + {within};")
    return _template("tiled_operand.glsl").substitute(
        types,
        name=name,
        NAME=name.upper(),
        SIDE=side,
        RUN=run,
        LOADS=ceil_div(side * tile.depth, run * tile.invocations),
        ALONG_K=int(along_k),
        load=load.function(f"{types['V']} {name}_load(int place)"),
        matrix_start=start.function(f"int {name}_matrix_start(int batch)"),
        size=shader.integer((name, "size"), view.shape[-2]),
        stride=stride(-2),
        k_stride=stride(-1),
    )


def _locate(shader: Shader, tile: Tile, shape: Shape) -> str:
    """The function that finds a work group's tile and its run of the sums."""
    block = Block()
    counts = {
        "tile_column": ceil_div(shape[-1], tile.columns),
        "tile_row": ceil_div(shape[-2], tile.rows),
        "batch": prod(shape[:-2]),
    }
    indices, split = unravel(shader, block, "group", counts)
    block.lines += [f"{name} = {index};" for name, index in {**indices, "split": split}.items()]
    results = ", ".join(f"out int {name}" for name in (*counts, "split"))
    return block.function(f"void locate(int group, {results})")


def _epilogue(shader: Shader, kernel: MatmulKernel, shape: Shape) -> str:
    """The function that runs neighbouring sums through the kernel's statements, and stores."""
    block, (product, *later) = Block(), kernel.statements
    dtype = product.target.dtype
    lanes = _lanes(dtype)
    rows, columns = shader.integer("rows", shape[-2]), shader.integer("columns", shape[-1])
    block.lines += [
        f"if (row >= {rows} || column >= {columns}) return;",
        f"int index = (matrix * {rows} + row) * {columns} + column;",
        f"int end = index + {columns} - column;",
    ]
    space = lanes_from("index", "end", lanes)._replace(
        consecutive=lanes > 1 and shape[-1] % lanes == 0
    )
    totals = [wrap(dtype, f"LANE(totals, {lane})") for lane in range(lanes)]
    evaluator = Evaluator(shader, block, [space], {product.node: totals})
    results = [(product, totals), *((s, evaluator.define(s)) for s in later)]
    stages.store_results(shader, block, space, [r for r in results if r[0].stored])
    vector = _types(dtype)["V"]
    return block.function(f"void epilogue(int matrix, int row, int column, {vector} totals)")


def _result_shape(left: RandomAccess, right: RandomAccess) -> Shape:
    return (*left.shape[:-1], right.shape[-1])


class Tiled:
    """The method for devices with work groups. Operands are stacks with one batch shape.

    With ``lower`` it leaves out tiles above the diagonal, where the result then holds rubbish.
    With ``steady`` it takes one tile for all shapes.
    """

    def __init__(self, *, lower: bool = False, steady: bool = False) -> None:
        self._lower, self._steady = lower, steady
        self.has_epilogue = not lower

    def _choose(
        self, config: TextureConfig, left: RandomAccess, right: RandomAccess
    ) -> tuple[Tile, int]:
        shape = _result_shape(left, right)
        if self._steady:
            return tiles.steady(config, left.dtype, left.shape[-1])
        return tiles.choose(config, left.dtype, shape, left.shape[-1], lower=self._lower)

    def times_read(
        self, config: TextureConfig, left: RandomAccess, right: RandomAccess
    ) -> tuple[int, int]:
        """How many work groups load each element of the two factors."""
        shape = _result_shape(left, right)
        tile, _ = self._choose(config, left, right)
        return ceil_div(shape[-1], tile.columns), ceil_div(shape[-2], tile.rows)

    def count_splits(self, config: TextureConfig, left: RandomAccess, right: RandomAccess) -> int:
        """Into how many runs to cut the sums, so that a small result still fills the device."""
        return self._choose(config, left, right)[1]

    def lower(
        self, config: TextureConfig, extents: Sequence[Extent], kernel: MatmulKernel
    ) -> Launch:
        """The kernel's launch."""
        left, right, dtype = kernel.left, kernel.right, kernel.left.dtype
        shape, terms = _result_shape(left, right), left.shape[-1]
        tile, _ = self._choose(config, left, right)
        length = tiles.split_length(terms, kernel.splits)
        transposed = right._replace(
            shape=(*right.shape[:-2], right.shape[-1], right.shape[-2]),
            strides=(*right.strides[:-2], right.strides[-1], right.strides[-2]),
        )
        shader = Shader(config, extents)
        shader.ops["matmul"] = None
        cheap_epilogue = sum(cost_of(s.value) for s in kernel.statements) <= _MAX_UNROLLED_EPILOGUE
        doubles = dtype in dtypes.NEEDS_DOUBLES
        # Peeling makes compiling half as long again. On an H100 it gains this tile up to 7%, but
        # only if odd rows go backward too: otherwise unaligned operands lose 13%.
        peeled = tile == tiles.LARGEST and not doubles
        main = _template("tiled.glsl").substitute(
            _types(dtype),
            ROWS=tile.rows,
            COLUMNS=tile.columns,
            DEPTH=tile.depth,
            OWN_ROWS=tile.own_rows,
            OWN_COLUMNS=tile.own_columns,
            LANES=_lanes(dtype),
            INVOCATIONS=tile.invocations,
            BACKWARD=int(doubles or peeled),
            PEELED=int(peeled),
            COMPLEX=int(dtype in dtypes.COMPLEX),
            LOWER=int(self._lower),
            TRIANGLE=int(self._lower and tile.covers(shape)),
            FMA=int(dtype in dtypes.FLOATING and config.gpu_shader5),
            UNROLL_TERMS=int(config.tuning.matmul_unrolls),
            UNROLL_EPILOGUE=int(cheap_epilogue),
            left=_operand(shader, tile, "left", left, tile.rows, kernel.prologue[0]),
            right=_operand(shader, tile, "right", transposed, tile.columns, kernel.prologue[1]),
            locate=_locate(shader, tile, shape),
            epilogue=_epilogue(shader, kernel, shape),
            group=GROUP,
            split_length=shader.integer("split length", length),
            terms=shader.integer("terms", terms),
            matrices=shader.integer("batch", prod(shape[:-2])),
        )
        parts = 4 if dtype in dtypes.COMPLEX else 1
        each = parts * length / tile.speed + _EPILOGUE_WEIGHT * work_of(kernel.statements)
        groups, work = tile.count(shape) * kernel.splits, int(tile.rows * tile.columns * each)
        return shader.finish("matmul", _unrolled(main), groups, work)._replace(tiled_product=True)


_unrolled = functools.lru_cache(maxsize=256)(unroll)  # a new size seldom gives a new text
TILED = Tiled()
STEADY = Tiled(steady=True)
LOWER_TRIANGLE = Tiled(lower=True)
