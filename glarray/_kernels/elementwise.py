"""Elementwise kernels. The tuned form gives an invocation several elements, 16 bytes if it can."""

from collections.abc import Sequence
from math import prod

from glarray._gl.texture_config import TextureConfig
from glarray._graph.access import dense, dense_strides, reach
from glarray._graph.expression import (
    POSITIONS,
    Load,
    RandomAccess,
    cost_of,
    doubles_cost_of,
    loops_of,
)
from glarray._graph.steps import (
    Assign,
    Extent,
    FusedKernel,
    Overlay,
    RegionWrite,
    Scatter,
    Statement,
)
from glarray._integers import ceil_div, floor_power_of_two
from glarray._kernels import stages, transposition
from glarray._kernels.evaluator import Block, Evaluator, Space, is_run, lanes_from
from glarray._kernels.launch import Launch
from glarray._kernels.shader import Shader
from glarray._kernels.types import SHORT, representation, width

MIN_TUNED_SIZE = 1025  # a smaller launch is all overhead, and the portable form compiles sooner
MAX_FOURFOLD_COST = 48  # of a kernel that takes four scattered elements rather than two
LOOP_WORK = 16  # the operations of one iteration
# A load and a store at a random place in a large array, as operations of equal time on an H100.
_GATHER_WORK, _SCATTER_WORK = 64, 1024
_NAMES = {Assign: "elementwise", RegionWrite: "update", Overlay: "update", Scatter: "scatter"}
_PAGE_BYTES = 1 << 16
_ENOUGH_GROUPS = 4096  # to keep a large GPU evenly loaded


def work_of(statements: Sequence[Statement]) -> int:
    """Roughly the operations for one position."""
    return sum(8 + cost_of(s.value) + LOOP_WORK * loops_of(s.value) for s in statements)


def _traffic_of(statement: Statement) -> int:
    """The operations that would take as long as one position's loads and stores."""
    total = _SCATTER_WORK if isinstance(statement, Scatter) else 0
    for view in (*statement.reads(), *[statement.target] * statement.stored):
        if isinstance(view, RandomAccess):
            total += _GATHER_WORK * max(loops_of(statement.value), 1)
        elif view.source != POSITIONS and view.access:
            total += min(abs(view.access[-1][1]) * view.dtype.itemsize // 2, _GATHER_WORK)
    return total


def with_traffic(launch: Launch, statements: Sequence[Statement]) -> Launch:
    """The launch of these statements, with ``work`` grown by the time that they wait for memory."""
    work = work_of(statements)
    return launch._replace(work=launch.work * (work + sum(map(_traffic_of, statements))) // work)


def _emulation_cost(config: TextureConfig, statements: Sequence[Statement]) -> int:
    return config.emulation_weight * sum(doubles_cost_of(s.value) for s in statements)


def is_light(config: TextureConfig, statements: Sequence[Statement]) -> bool:
    """Whether the code is small enough to repeat for several lanes."""
    cost = sum(cost_of(s.value) + 100 * loops_of(s.value) for s in statements)
    return cost + _emulation_cost(config, statements) <= config.tuning.most_lane_cost


def _overlay(shader: Shader, block: Block, space: Space, statement: Overlay) -> stages.Results:
    """Walk all of a node, taking the new value inside the region and the old one outside."""
    region, background = statement.target, statement.background
    sizes = [size for size, _ in region.access]
    axes = sorted(
        zip(region.access, dense_strides(sizes), strict=True), key=lambda a: -abs(a[0][1])
    )
    lowest = shader.start(region._replace(source=background.source), reach(region.access)[0])
    insides, positions = [], []
    for index in space.indices:
        conditions = [f"{index} >= {lowest}"]
        rest, terms = block.let("int", f"max({index} - {lowest}, 0)"), ["0"]
        for axis, ((size, stride), step) in enumerate(axes):
            length = shader.integer(("region size", axis), size)
            if abs(stride) == 1:
                at, rest = rest, "0"
            else:
                at = block.let("int", shader.divide(rest, abs(stride), ("region", axis)))
                rest = block.let(
                    "int", f"{rest} - {at} * {shader.integer(('region', axis), abs(stride))}"
                )
            conditions.append(f"{at} < {length}")
            at = at if stride > 0 else f"({length} - 1 - {at})"
            terms.append(f"{at} * {shader.integer(('region step', axis), step)}")
        insides.append(block.let("bool", " && ".join([*conditions, f"{rest} == 0"])))
        positions.append(block.let("int", f"{insides[-1]} ? {' + '.join(terms)} : 0"))
    new = Evaluator(shader, block, [Space(positions, space.valid)]).evaluate(statement.value)
    old = Evaluator(shader, block, [space]).evaluate(background)
    kind = SHORT[region.dtype]
    values = [
        block.let(kind, "{} ? {} : {}".format(*lane))
        for lane in zip(insides, new, old, strict=True)
    ]
    whole = Load(region.dtype, region.source, dense(shader.extents[region.source].size))
    return [(Assign(whole, statement.value, stored=True), values)]


def _views(statements: Sequence[Statement]) -> tuple[list[Load], list[Load]]:
    """What the statements store to memory, and what they load from it."""
    own = {s.node for s in statements} | {POSITIONS}
    reads = [read for s in statements for read in s.reads() if read.source not in own]
    return [s.target for s in statements if s.stored], [r for r in reads if isinstance(r, Load)]


def _choose_lanes(config: TextureConfig, statements: Sequence[Statement]) -> tuple[int, bool]:
    """How many elements an invocation takes, and whether they are consecutive."""
    stores, loads = _views(statements)
    reads = [read for s in statements for read in s.reads()]
    if not is_light(config, statements) or isinstance(statements[0], Scatter):
        return 1, False
    if any(
        representation(place.dtype).per_word > 1 and is_run(place.access, (), 4, place)
        for place in stores
    ):
        return 4, True  # to own whole words
    lanes = 16 // max(width(view.dtype) for view in (*stores, *loads))
    moving = [load for load in loads if load.access and load.access[-1][1]]
    plain = not isinstance(statements[0], Overlay) and not any(
        isinstance(r, RandomAccess) for r in reads
    )
    if lanes > 1 and plain and all(is_run(x.access, (), lanes, x) for x in (*stores, *moving)):
        return lanes, True
    return (4 if sum(cost_of(s.value) for s in statements) <= MAX_FOURFOLD_COST else 2), False


def _count_steps(statements: Sequence[Statement], count: int, run: int) -> int:
    """How many runs of ``run`` positions a work group takes in turn.

    Groups that share a page each miss it in their own TLB, so a large launch gives each a page.
    """
    if any(loops_of(s.value) for s in statements):
        return 1
    stores, loads = _views(statements)
    page = _PAGE_BYTES // (run * max(view.dtype.itemsize for view in (*stores, *loads)))
    affordable = floor_power_of_two(count // (run * _ENOUGH_GROUPS))
    return max(min(page, affordable), 1)


def lower(config: TextureConfig, extents: Sequence[Extent], kernel: FusedKernel) -> Launch:
    """The launch of an elementwise kernel that needs no splitting."""
    shader, statements, first = Shader(config, extents), kernel.statements, kernel.statements[0]
    shader.aliased = isinstance(first, RegionWrite | Scatter)
    name = _NAMES[type(first)]
    count = extents[first.node].size if isinstance(first, Overlay) else kernel.size

    def body(block: Block, space: Space) -> stages.Results:
        if isinstance(first, Overlay):
            return _overlay(shader, block, space, first)
        evaluator = Evaluator(shader, block, [space])
        results = [(statement, evaluator.define(statement)) for statement in statements]
        return [result for result in results if result[0].stored]

    work = work_of(statements)
    # A loop around that much emulation saves nothing, and drivers hoist it into all the registers.
    is_heavy = _emulation_cost(config, statements) > config.tuning.most_lane_cost
    if is_heavy or not (kernel.tuned and count >= MIN_TUNED_SIZE):
        return stages.portable(shader, name, count, work, body)
    lanes, consecutive = _choose_lanes(config, statements)
    size, block = stages.group_size(config), Block()
    stores, loads = _views(statements)
    tileable = isinstance(first, Assign | RegionWrite) and is_light(config, statements)
    if tileable and (tiling := transposition.choose(config, [*loads, *stores], count)):
        header, loop, space = transposition.enter(shader, block, tiling, size)
        groups, each = prod(tiling.counts), tiling.side**2
    else:
        steps = _count_steps(statements, count, size * lanes)
        end, turns, loop = shader.integer("count", count), shader.integer("steps", steps), Block()
        header, within = f"for (int step = 0; step < {turns}; step++)", lanes if consecutive else 1
        loop.lines += [
            f"int index = (group * {turns} + step) * {size * lanes} + local * {within};",
            f"if (index >= {end}) return;",
        ]
        space = lanes_from("index", end, lanes, 1 if consecutive else size)
        each = steps * size * lanes
        groups = ceil_div(count, each)
    stages.store_results(shader, loop, space, body(loop, space))
    block.nest(header, loop)
    return stages.dispatch(shader, name, block, groups, work * each)
