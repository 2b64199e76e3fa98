"""The prologue and the store that run a portable body on either pipeline.

A portable body computes its results from one index. Compute gives each index an invocation. The
fragment pipeline gives each texel one, or draws a point for each index if the results go to
scattered places.
"""

import sys
from collections.abc import Callable, Sequence
from string import Template

from glarray._dtypes import DType
from glarray._gl.programs import COVERING_TRIANGLE
from glarray._gl.texture_config import TextureConfig
from glarray._graph.steps import RegionWrite, Scatter, Statement
from glarray._integers import ceil_div
from glarray._kernels.evaluator import Block, Evaluator, Space
from glarray._kernels.launch import Launch
from glarray._kernels.library import read_source
from glarray._kernels.routines import GROUP
from glarray._kernels.shader import FIRST, LANE, Shader
from glarray._kernels.splitter import MAX_LOOPS
from glarray._kernels.types import SHORT, encode, width

Results = Sequence[tuple[Statement, Sequence[str]]]
Body = Callable[[Block, Space], Results]

MOST_MEMBER_GROUPS = 4  # of a launch in a sequence, whose one work group takes them in turn

_ONE_INDEX = Space(["index"], [""])
_LEAST_LOOP_WORK = 8  # the operations that ``work`` counts for one iteration of any loop


def group_size(config: TextureConfig) -> int:
    """The invocations of a generated kernel's work group."""
    return 256 if config.max_invocations >= 256 else 128


def dispatch(shader: Shader, name: str, block: Block, groups: int, work: int) -> Launch:
    """The launch of a compute shader's body, for which ``group`` and ``local`` are defined."""
    block.lines[:0] = [f"int group = {GROUP};", "int local = int(gl_LocalInvocationID.x);"]
    main = block.function("void main()")
    header = f"layout(local_size_x = {group_size(shader.config)}) in;\n"
    launch = shader.finish(name, header + main, groups, work)
    if groups > MOST_MEMBER_GROUPS:
        return launch
    if launch.doubles and shader.config.emulation_weight:  # several would compile too slowly
        return launch
    return launch._replace(member=sys.intern(shader.as_member(main.replace(GROUP, "member_group"))))


def store_results(shader: Shader, block: Block, space: Space, results: Results) -> None:
    """Append the stores of an elementwise compute kernel."""
    writer = Evaluator(shader, block, [space])
    lines = [line for statement, values in results for line in writer.store(statement, values)]
    block.lines += lines


def portable(shader: Shader, name: str, count: int, work: int, body: Body) -> Launch:
    """The launch that runs ``body``, of ``work`` operations, for each index below ``count``."""
    block, end = Block(), shader.integer("count", count)
    results = body(block, _ONE_INDEX)
    if shader.in_textures:
        ((statement, (value,)),) = results
        draw = _points if isinstance(statement, RegionWrite | Scatter) else _texels
        return draw(shader, name, count, work, block, statement, value)
    size = group_size(shader.config)
    store_results(shader, block, _ONE_INDEX, results)
    block.lines[:0] = [f"int index = group * {size} + local;", f"if (index >= {end}) return;"]
    return dispatch(shader, name, block, ceil_div(count, size), work * size)


def _texel_of(shader: Shader, node: int) -> dict[str, object]:
    """What the fragment templates need to know about the target."""
    storage = shader.config.storage(*shader.extents[node])
    conversions = {"16F": "nearest_halves", "32F": "uintBitsToFloat"}
    return {
        "LANES": storage.lanes,
        "TEXEL": "vec4" if storage.channel in conversions else "uvec4",
        "CONVERT": conversions.get(storage.channel, ""),
        "width": shader.integer("target width", storage.width),
        "height": shader.integer("target height", storage.height),
    }


def _spread(dtype: DType, value: str) -> str:
    """The words of a texel with ``value`` in every lane."""
    return f"uvec4({', '.join([encode(dtype, value)] * (16 // width(dtype)))})"


def cover(
    shader: Shader, name: str, node: int, block: Block, work: int, *, by_lane: bool = False
) -> Launch:
    """The draw that fills a node's texture.

    ``block`` returns the words of the texel whose elements start at ``first``, in ``work``
    operations.
    """
    size = shader.extents[node].size
    storage = shader.config.storage(*shader.extents[node])
    shader.definitions.append(block.function("uvec4 texel_from(int first)"))
    main = Template(read_source("stages/texels.frag.glsl")).substitute(
        _texel_of(shader, node), count=shader.integer("count", size)
    )
    rows = ceil_div(size, storage.width * storage.lanes)
    vertex = COVERING_TRIANGLE
    return shader.finish(
        name, main, rows, work * storage.width, other_stage=vertex, target=node, by_lane=by_lane
    )


def _texels(
    shader: Shader, name: str, count: int, work: int, block: Block, statement: Statement, value: str
) -> Launch:
    dtype, node = statement.target.dtype, statement.target.source
    lanes, kind = shader.config.storage(*shader.extents[node]).lanes, SHORT[dtype]
    block.lines.append(f"return {value};")
    shader.definitions.append(block.function(f"{kind} element(int index)"))
    # llvmpipe's lanes would share one budget of loop iterations, so long ones get a draw each.
    by_lane = lanes > 1 and work * lanes > _LEAST_LOOP_WORK * 2 * MAX_LOOPS
    last, texel = f"{shader.integer('count', count)} - 1", Block()
    if by_lane or lanes == 1:
        result = texel.let(kind, f"element(min(first + {LANE}, {last}))")
        texel.lines.append(f"return {_spread(dtype, result)};")
    else:
        # Each lane shifts in from the top, so nothing is indexed by a run-time value.
        words = encode(dtype, f"element(min(first + lane, {last}))")
        texel.lines += [
            "uvec4 texel = uvec4(0u);",
            f"for (int lane = 0; lane < {lanes}; lane++)",
            f"    texel = uvec4(texel.{'xyzw'[4 // lanes :]}, {words});",
            "return texel;",
        ]
    return cover(shader, name, node, texel, work * lanes, by_lane=by_lane)


def _points(
    shader: Shader, name: str, count: int, work: int, block: Block, statement: Statement, value: str
) -> Launch:
    writer, place = Evaluator(shader, block, [_ONE_INDEX]), statement.target
    if not isinstance(statement, Scatter):
        at = writer.place(place)
    else:
        (index,) = writer.evaluate(statement.index)
        at = f"{index} < 0 ? -1 : {shader.start(place)} + {index}"
    block.lines += [f"place = {at};", f"return {value};"]
    signature = f"{SHORT[place.dtype]} element(int index, out int place)"
    shader.definitions.append(block.function(signature))
    texel = _texel_of(shader, place.source)
    main = Template(read_source("stages/points.vert.glsl")).substitute(
        texel,
        T=SHORT[place.dtype],
        SPREAD=_spread(place.dtype, "value"),
        first=FIRST,
        channel=LANE,
    )
    fragment = Template(read_source("stages/points.frag.glsl")).substitute(texel)
    return shader.finish(
        name, main, count, work, other_stage=fragment, target=place.source, points=True
    )
