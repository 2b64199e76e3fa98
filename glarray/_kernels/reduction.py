"""Kernels that reduce, together with what is fused before and after the reduction.

The positions form rows, each of which reduces to one result. In the portable form an invocation
walks one row. In the tuned form a *team* of invocations shares a row and then joins its totals
in a fixed tree, so results are the same from run to run. Every member then knows the total, and
the team can walk the row again: that is how softmax and layer norm are one kernel.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from glarray import _dtypes as dtypes
from glarray._dtypes import DType, Scalar
from glarray._gl.texture_config import TextureConfig
from glarray._graph.access import Access, count, dense, footprint, separate
from glarray._graph.expression import POSITIONS, Load, loads_of
from glarray._graph.steps import (
    Accumulate,
    Assign,
    Extent,
    ReduceKernel,
    RowAssign,
    RowWrite,
    Statement,
    is_per_row,
)
from glarray._integers import ceil_div, round_up
from glarray._kernels import stages
from glarray._kernels.elementwise import is_light, work_of
from glarray._kernels.evaluator import Block, Evaluator, Space, is_run, lanes_from
from glarray._kernels.launch import Launch
from glarray._kernels.shader import Shader
from glarray._kernels.types import SHORT, WORDS, decode, encode, width

# The most elements that one invocation combines in turn. It bounds rounding error as well as loops.
MAX_SERIAL = 2048
_TEAM_SERIAL = 512
_SHORT_RUN = 128
_MANY_ROWS = 1 << 12  # enough to keep a device busy with one invocation each
_ONE_GROUP_SIZE = 1 << 14  # so few elements are not worth a second launch
_MOST_SERIAL_COST = 512  # for one invocation, which is about the time of three launches
_WARP = 32
_MOST_STEPS_ALONE = 64  # for one invocation, that are quicker than a second pass


def identity(name: str, dtype: DType) -> Scalar:
    """The value that the op ``name`` leaves others unchanged by."""
    if name not in ("maximum", "minimum"):
        return int(name in ("multiply", "logical_and"))
    if dtype in dtypes.INTEGER:
        limits = np.iinfo(dtype.dtype)
        return limits.min if name == "maximum" else limits.max
    if dtype is dtypes.bool:
        return name == "minimum"
    far = -math.inf if name == "maximum" else math.inf
    return complex(far, far) if dtype in dtypes.COMPLEX else far


def _walks(access: Access, output_map: Access) -> tuple[Access, Access]:
    walks = separate(access, output_map)
    if walks is None:
        raise AssertionError(f"{access} does not separate on {output_map}")
    return walks


def _runs_along_rows(accesses: Iterable[Access], output_map: Access) -> bool:
    """Whether the largest operand's neighbours in storage share a row."""
    largest = max(accesses, key=footprint, default=dense(count(output_map)))
    across, along = (
        min((abs(stride) for _, stride in walk if stride), default=math.inf)
        for walk in _walks(largest, output_map)
    )
    return along <= across or footprint(output_map) < 8


def _split_length(length: int, splits: int) -> int:
    return round_up(ceil_div(length, splits), 4)


def _is_small_across(config: TextureConfig, size: int) -> bool:
    """Whether rows whose elements lie far apart are bound by waiting for loads, not by traffic."""
    tuning = config.tuning
    return not tuning.team_barriers_are_slow and size <= 2 * tuning.reduction_invocations


def count_splits(
    config: TextureConfig, accesses: Sequence[Access], output_map: Access, *, tuned: bool
) -> int:
    """Into how many runs to cut each row, so that loops are short and the device is busy."""
    rows, size = footprint(output_map), count(output_map)
    length, busy = size // rows, config.tuning.reduction_invocations
    if not tuned:
        longest = MAX_SERIAL if rows >= _MANY_ROWS else _SHORT_RUN
    elif size <= _ONE_GROUP_SIZE:
        return 1
    elif _runs_along_rows(accesses, output_map):
        longest = 128 * _TEAM_SERIAL  # what the smallest work group takes
        if rows < 256:  # too few to give every work group a row
            fair_share = size // (busy // 256)
            longest = min(max(fair_share, 4096 if length > _ONE_GROUP_SIZE else length), longest)
    elif _is_small_across(config, size) and length <= _MOST_STEPS_ALONE * _WARP:
        return 1
    else:
        longest = min(max(size // (busy // 2), _SHORT_RUN), 4 * _TEAM_SERIAL)
    return ceil_div(length, _split_length(length, ceil_div(length, longest)))


def most_steps(kernel: ReduceKernel) -> int:
    """A bound on the iterations of the loop over a row."""
    return min(_split_length(kernel.size // kernel.rows, kernel.splits), MAX_SERIAL)


def is_too_serial(config: TextureConfig, kernel: ReduceKernel, cost: int) -> bool:
    """Whether work of this cost is quicker in a launch of its own, which fills a GPU better."""
    busy = kernel.rows * kernel.splits * stages.group_size(config)  # at most
    few = (
        kernel.tuned
        and not config.tuning.team_barriers_are_slow
        and busy * 16 <= config.tuning.reduction_invocations
    )
    return few and kernel.size * cost > _MOST_SERIAL_COST * busy


class _Teams(NamedTuple):
    """How a work group is dealt out. A lane is along the row if ``along``, or else another row."""

    size: int = 1
    along: bool = True
    lanes: int = 1


def _choose_teams(config: TextureConfig, kernel: ReduceKernel) -> _Teams:
    """How to deal a work group out, so that neighbouring invocations read neighbouring elements.

    If a row is contiguous, a team walks along it. If not, neighbours take neighbouring rows, and a
    team's members are far apart in the work group. Lanes follow the same direction.
    """
    own = {s.node for s in kernel.statements} | {POSITIONS}
    loads = [x for s in kernel.statements for x in loads_of(s.value) if x.source not in own]
    loads += [s.target for s in kernel.statements if s.stored and not is_per_row(s)]
    along = _runs_along_rows([load.access for load in loads], kernel.output_map)
    length = _split_length(kernel.size // kernel.rows, kernel.splits)
    if not along and _is_small_across(config, kernel.size):
        return _Teams(_size_small_across(length), along)
    lanes = 1
    if loads and kernel.size > _ONE_GROUP_SIZE and is_light(config, kernel.statements):
        largest = max(loads, key=lambda load: footprint(load.access))
        across, within = _walks(largest.access, kernel.output_map)
        walk, other = (within, across) if along else (across, within)
        lanes = 16 // width(largest.dtype)
        lanes = lanes if is_run(walk, [other], lanes, largest) else 1
    steps = length // lanes if along else length
    size = _size_along(config, kernel, steps) if along else _size_across(steps)
    if config.tuning.team_barriers_are_slow and steps <= 8 * _TEAM_SERIAL:
        size = min(size, 8)
    return _Teams(size, along, lanes)


def _size_along(config: TextureConfig, kernel: ReduceKernel, steps: int) -> int:
    """The invocations that share a contiguous row of so many steps."""
    leaves_device_idle = kernel.rows * kernel.splits * _WARP < config.tuning.reduction_invocations
    if steps > (_TEAM_SERIAL // 4 if leaves_device_idle else _TEAM_SERIAL):
        return stages.group_size(config)
    if steps > 4 * _WARP and any(kernel.phases.values()):  # so that the rows stay in the cache
        return 2 * _WARP if steps <= 8 * _WARP else 4 * _WARP
    if kernel.rows * kernel.splits * _WARP <= stages.group_size(config):
        return _WARP  # smaller teams would be no faster, and each size is a kernel to compile
    return 1 if steps <= 2 else 2 if steps <= 8 else 8 if steps < 64 else _WARP


def _size_across(steps: int) -> int:
    """The invocations that share a row whose elements lie far apart."""
    return 1 if steps <= 32 else 8 if steps <= 8 * _TEAM_SERIAL else _WARP


def _size_small_across(steps: int) -> int:
    """Likewise, where the device is far from full."""
    return 1 if steps <= 16 else 8 if steps <= 64 else _WARP


def _team_function(shader: Shader, statement: Accumulate, teams: _Teams) -> str:
    """Define the function that joins a team's totals and gives each member the result."""
    dtype, config = statement.target.dtype, shader.config
    kind, unit, combine = SHORT[dtype], width(dtype), _combine(statement)
    name, scratch = f"team_{combine}", f"scratch{unit}"
    if name in shader.routines:
        return name
    invocations, block, done = stages.group_size(config), Block(), 1
    if teams.along and config.subgroup_size == _WARP:
        done = min(teams.size, _WARP)
        for distance in (1 << k for k in range(done.bit_length() - 1)):
            other = decode(dtype, f"subgroupShuffleXor({encode(dtype, 'total')}, {distance}u)")
            block.lines.append(f"total = {combine}(total, {other});")
    if done < teams.size:
        if scratch not in shader.routines:
            shader.routines[scratch] = ""
            shader.definitions.append(f"shared {WORDS[unit]} {scratch}[{invocations}];")
        stride = 1 if teams.along else invocations // teams.size
        share = f"{scratch}[local] = {encode(dtype, 'total')}; barrier();"
        # Eight at a time: each round costs two barriers, whatever it reads.
        while done < teams.size:
            ways, step = min(teams.size // done, 8), done * stride
            first = f"(local & ~{(ways - 1) * step})"
            others = [decode(dtype, f"{scratch}[{first} + {k * step}]") for k in range(ways)]
            block.lines += [share, f"total = {others[0]};"]
            block.lines += [f"total = {combine}(total, {other});" for other in others[1:]]
            block.lines.append("barrier();")
            done *= ways
    block.lines.append("return total;")
    shader.routines[name] = ""
    shader.definitions.append(block.function(f"{kind} {name}({kind} total, int local)"))
    return name


def _combine(statement: Accumulate) -> str:
    return f"{statement.combine.name}_{SHORT[statement.target.dtype]}"


class _Rows:
    """Writes the phases of a kernel, for the row or rows in ``space``."""

    def __init__(
        self, shader: Shader, block: Block, kernel: ReduceKernel, teams: _Teams, space: Space
    ) -> None:
        self.shader, self.block, self.kernel, self.teams = shader, block, kernel, teams
        self.output_map = kernel.output_map
        self.space = space
        self.length = kernel.size // kernel.rows
        self.rows = Evaluator(
            shader, block, [space], split=lambda a: _walks(a, self.output_map)[:1]
        )

    def run(self, part: str, member: str, guard: str) -> list[tuple[Statement, list[str]]]:
        """Write every phase, and return the stored results of the rows."""
        shader, kernel = self.shader, self.kernel
        begin, end = "0", shader.integer("length", self.length)
        if kernel.splits > 1:
            each = shader.integer("part length", _split_length(self.length, kernel.splits))
            begin = self.block.let("int", f"{part} * {each}")
            end = self.block.let("int", f"min({begin} + {each}, {end})")
        for phase in range(max(kernel.phases.values()) + 1):
            current = [s for s in kernel.statements if kernel.phases[s.node] == phase]
            self._walk(current, f"{begin} + {member}", end, guard)
            for statement in current:
                if isinstance(statement, RowAssign):
                    self.rows.define(statement)
        stored = [s for s in kernel.statements if is_per_row(s) and s.stored]
        return [(s, self.rows.values[s.node]) for s in stored]

    def _needs(self, current: Sequence[Statement]) -> list[Statement]:
        """A phase's statements along the row, after those of earlier phases that they read."""
        wanted = {
            s.node for s in current if isinstance(s, Accumulate) or (s.stored and not is_per_row(s))
        }
        needed = []
        for statement in reversed(self.kernel.statements):
            totals_now = statement in current and isinstance(statement, Accumulate)
            walks_row = totals_now or not is_per_row(statement)
            if statement.node in wanted and walks_row:
                needed.append(statement)
                wanted.update(load.source for load in loads_of(statement.value))
        return needed[::-1]

    def _walk(self, current: Sequence[Statement], first: str, end: str, guard: str) -> None:
        shader, teams, needed = self.shader, self.teams, self._needs(current)
        if not needed:
            return
        lanes = teams.lanes if teams.along else 1
        totals = {}
        for statement in needed:
            if isinstance(statement, Accumulate):
                node, dtype, name = (
                    statement.node,
                    statement.target.dtype,
                    statement.combine.name,
                )
                start = shader.constant((name, dtype), identity(name, dtype), dtype)
                number = self.kernel.statements.index(statement)
                totals[node] = [f"total{number}_{k}" for k in range(teams.lanes)]
                self.block.lines += [f"{SHORT[dtype]} {total} = {start};" for total in totals[node]]
                shader.ops[f"reduce {name}"] = None
        loop, columns = Block(self.block), lanes_from("column", end, lanes)
        evaluator = Evaluator(
            shader,
            loop,
            [self.space, columns],
            self.rows.values,
            lambda a: _walks(a, self.output_map),
        )
        # One row's length may be anything without changing the program.
        ragged = lanes > 1 and (self.length % lanes or self.kernel.rows == 1)
        last = []
        for statement in needed:
            if isinstance(statement, Accumulate):
                values = evaluator.evaluate(statement.value)
                for lane, total in enumerate(totals[statement.node]):
                    condition = f"if ({columns.valid[lane]}) " if ragged and lane else ""
                    last.append(
                        f"{condition}{total} = {_combine(statement)}({total}, {values[lane]});"
                    )
            else:
                values = evaluator.define(statement)
                if statement.stored and statement in current:
                    last += evaluator.store(statement, values, guard)
        loop.lines += last
        header = f"for (int column = {first}; column < {end}; column += {teams.size * lanes})"
        self.block.nest(header, loop)
        for statement in needed:
            if isinstance(statement, Accumulate):
                self._finish(statement, totals[statement.node])

    def _finish(self, statement: Accumulate, totals: list[str]) -> None:
        teams, combine = self.teams, _combine(statement)
        while teams.along and len(totals) > 1:
            totals = [
                f"{combine}({a}, {b})" for a, b in zip(totals[::2], totals[1::2], strict=True)
            ]
        if teams.size > 1:
            team = _team_function(self.shader, statement, teams)
            totals = [f"{team}({total}, local)" for total in totals]
        kind = SHORT[statement.target.dtype]
        self.rows.values[statement.node] = [self.block.let(kind, t) for t in totals]


def _as_dense(statement: Statement, size: int) -> Statement:
    target = Load(statement.target.dtype, statement.node, dense(size))
    return Assign(target, statement.value, stored=True)


def _portable(shader: Shader, kernel: ReduceKernel, work: int) -> Launch:
    total = kernel.rows * kernel.splits

    def body(block: Block, space: Space) -> stages.Results:
        (row,), part = space.indices, "0"
        if kernel.splits > 1:
            part = block.let("int", shader.divide(row, kernel.rows, "rows"))
            row = block.let("int", f"{row} - {part} * {shader.integer('rows', kernel.rows)}")
        results = _Rows(shader, block, kernel, _Teams(), Space([row], [""])).run(part, "0", "")
        return [(_as_dense(statement, total), values) for statement, values in results]

    return stages.portable(shader, "reduce", total, work, body)


def lower(config: TextureConfig, extents: Sequence[Extent], kernel: ReduceKernel) -> Launch:
    """The launch of a kernel that reduces."""
    shader = Shader(config, extents)
    shader.aliased = type(kernel.statements[-1]) is RowWrite
    work = work_of(kernel.statements) * _split_length(kernel.size // kernel.rows, kernel.splits)
    if not kernel.tuned:
        return _portable(shader, kernel, work)
    teams, invocations = _choose_teams(config, kernel), stages.group_size(config)
    per_group, lanes = invocations // teams.size, 1 if teams.along else teams.lanes
    blocks = ceil_div(kernel.rows, per_group * lanes)
    rows, block = shader.integer("rows", kernel.rows), Block()
    divisor = teams.size if teams.along else per_group
    member, team = f"local % {divisor}", f"local / {divisor}"
    if not teams.along:
        member, team = team, member
    part = shader.divide("group", blocks, "blocks") if kernel.splits > 1 else "0"
    # A team past the last row repeats row 0 and stores nothing, because it must reach the barriers.
    block.lines += [
        f"int member = {member};",
        f"int part = {part};",
        f"int place = group - part * {shader.integer('blocks', blocks)};",
        f"int row = (place * {per_group} + {team}) * {lanes};",
        f"bool counts = row < {rows};",
        "row = counts ? row : 0;",
    ]
    space = lanes_from("row", rows, lanes)
    first = f"member * {teams.lanes if teams.along else 1}"
    results = _Rows(shader, block, kernel, teams, space).run("part", first, "counts")
    walks = dense(kernel.rows), ((kernel.splits, kernel.rows),) * (kernel.splits > 1)
    writer = Evaluator(shader, block, [space, Space(["part"], [""])], split=lambda _: walks)
    lines = []
    for statement, values in results:
        evaluator = Evaluator(shader, block, [space]) if type(statement) is RowWrite else writer
        lines += evaluator.store(statement, values, "counts && member == 0")
    block.lines += lines
    return stages.dispatch(
        shader, "reduce", block, blocks * kernel.splits, work * per_group * lanes
    )
