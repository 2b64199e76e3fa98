"""Kernels that reduce, together with what is fused before and after the reduction.

The positions form rows, each of which reduces to one result. In the portable form an invocation
walks one row. In the tuned form a *team* of invocations shares a row and then joins its totals
in a fixed tree, so results are the same from run to run. Every member then knows the total, and
the team can walk the row again: that is how softmax and layer norm are one kernel.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from glarray import _dtypes as dtypes
from glarray._dtypes import DType, Scalar
from glarray._gl.texture_config import TextureConfig
from glarray._graph.access import Access, count, dense, footprint, separate
from glarray._graph.expression import POSITIONS, Load, loads_of
from glarray._graph.steps import Extent, Group, Statement
from glarray._integers import ceil_div
from glarray._kernels import stages
from glarray._kernels.elementwise import is_light, work_of
from glarray._kernels.evaluator import Block, Evaluator, Space, is_run, lanes_from
from glarray._kernels.launch import Launch
from glarray._kernels.shader import Shader
from glarray._kernels.types import SHORT, WORDS, decode, encode, width

# The most elements that one invocation combines in turn. It bounds rounding error as well as loops.
MAX_SERIAL = 2048
_TEAM_SERIAL = 512
_BUSY_INVOCATIONS = 1 << 18  # about what a large GPU holds at once
_ONE_GROUP_SIZE = 1 << 14  # so few elements are not worth a second launch
_WARP = 32


def identity(name: str, dtype: DType) -> Scalar:
    """The value that the op ``name`` leaves others unchanged by."""
    if name not in ("maximum", "minimum"):
        return int(name in ("multiply", "logical_and"))
    if dtype in dtypes.INTEGER:
        limits = np.iinfo(dtype.dtype)
        return limits.min if name == "maximum" else limits.max
    if dtype is dtypes.bool:
        return name == "minimum"
    return -math.inf if name == "maximum" else math.inf


def _walks(access: Access, kept: Access) -> tuple[Access, Access]:
    walks = separate(access, kept)
    if walks is None:
        raise AssertionError(f"{access} does not separate on {kept}")
    return walks


def _runs_along_rows(accesses: Iterable[Access], kept: Access) -> bool:
    """Whether the largest operand's neighbours in storage share a row."""
    largest = max(accesses, key=footprint, default=dense(count(kept)))
    across, along = (
        min((abs(stride) for _, stride in walk if stride), default=math.inf)
        for walk in _walks(largest, kept)
    )
    return along <= across or footprint(kept) < 8


def _part_length(length: int, parts: int) -> int:
    return ceil_div(length, 4 * parts) * 4


def count_parts(accesses: Sequence[Access], kept: Access, *, tuned: bool) -> int:
    """Into how many parts to cut each row, so that loops are short and the device is busy."""
    rows = footprint(kept)
    length = count(kept) // rows
    if not tuned:
        longest = MAX_SERIAL if rows >= 1 << 12 else 128
    elif rows * length <= _ONE_GROUP_SIZE:
        return 1
    elif _runs_along_rows(accesses, kept):
        busy = rows * length // (_BUSY_INVOCATIONS // 256)
        longest = 128 * _TEAM_SERIAL
        if rows < 256:
            longest = min(max(busy, 4096 if length > _ONE_GROUP_SIZE else length), longest)
    else:
        longest = min(max(rows * length // (_BUSY_INVOCATIONS // 2), 128), 4 * _TEAM_SERIAL)
    return ceil_div(length, _part_length(length, ceil_div(length, longest)))


def most_steps(group: Group) -> int:
    """A bound on the iterations of the loop over a row."""
    return min(_part_length(group.size // group.rows, group.parts), MAX_SERIAL)


class _Teams(NamedTuple):
    """How a work group is dealt out. A lane is along the row if ``along``, or else another row."""

    size: int = 1
    along: bool = True
    lanes: int = 1


def _choose_teams(config: TextureConfig, group: Group, kept: Access) -> _Teams:
    own = {s.place.source for s in group.statements} | {POSITIONS}
    loads = [x for s in group.statements for x in loads_of(s.value) if x.source not in own]
    loads += [s.place for s in group.statements if s.stored and not s.per_row]
    along = _runs_along_rows([load.access for load in loads], kept)
    length = _part_length(group.size // group.rows, group.parts)
    lanes = 1
    if loads and group.size > _ONE_GROUP_SIZE and is_light(config, group.statements):
        largest = max(loads, key=lambda load: footprint(load.access))
        across, within = _walks(largest.access, kept)
        walk, other = (within, across) if along else (across, within)
        lanes = 16 // max(largest.dtype.itemsize, 4)
        lanes = lanes if is_run(walk, [other], lanes, largest) else 1
    steps = length // lanes if along else length
    most = stages.group_size(config)
    if along:
        few = group.rows * group.parts * _WARP < _BUSY_INVOCATIONS
        size = 1 if steps <= 2 else 2 if steps <= 8 else 8 if steps < 64 else _WARP
        if steps > 512 >> 2 * few:
            size = most
        elif steps > 4 * _WARP and any(s.phase for s in group.statements):
            size = 2 * _WARP if steps <= 8 * _WARP else 4 * _WARP  # so that rows stay in the cache
    else:
        size = 1 if steps <= 32 else 8 if steps <= 8 * _TEAM_SERIAL else _WARP
    # llvmpipe runs a work group on one core, where a barrier costs more than a long loop.
    if config.software and size > 8 and steps <= 8 * _TEAM_SERIAL:
        size = 8
    return _Teams(size, along, lanes)


def _team_function(shader: Shader, statement: Statement, teams: _Teams) -> str:
    """Define the function that joins a team's totals and gives each member the result."""
    dtype, config = statement.place.dtype, shader.config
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


def _combine(statement: Statement) -> str:
    return f"{statement.combine and statement.combine.name}_{SHORT[statement.place.dtype]}"


class _Rows:
    """Writes the phases of a group, for the row or rows in ``space``."""

    def __init__(
        self, shader: Shader, block: Block, group: Group, teams: _Teams, space: Space
    ) -> None:
        self.shader, self.block, self.group, self.teams = shader, block, group, teams
        self.kept = group.kept or ()
        self.space = space
        self.length = group.size // group.rows
        self.rows = Evaluator(shader, block, [space], split=lambda a: _walks(a, self.kept)[:1])

    def run(self, part: str, member: str, guard: str) -> list[tuple[Statement, list[str]]]:
        """Write every phase, and return the stored results of the rows."""
        shader, group = self.shader, self.group
        begin, end = "0", shader.integer("length", self.length)
        if group.parts > 1:
            each = shader.integer("part length", _part_length(self.length, group.parts))
            begin = self.block.let("int", f"{part} * {each}")
            end = self.block.let("int", f"min({begin} + {each}, {end})")
        for phase in range(max(s.phase for s in group.statements) + 1):
            current = [s for s in group.statements if s.phase == phase]
            self._walk(current, f"{begin} + {member}", end, guard)
            for statement in current:
                if statement.per_row and statement.combine is None:
                    self.rows.define(statement)
        stored = [s for s in group.statements if s.per_row and s.stored]
        return [(s, self.rows.values[s.place.source]) for s in stored]

    def _needs(self, current: Sequence[Statement]) -> list[Statement]:
        """A phase's statements along the row, after those of earlier phases that they read."""
        wanted = {s.place.source for s in current if s.combine or (s.stored and not s.per_row)}
        needed = []
        for statement in reversed(self.group.statements):
            walks_row = not statement.per_row or (statement in current and statement.combine)
            if statement.place.source in wanted and walks_row:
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
            if statement.combine:
                node, dtype, name = (
                    statement.place.source,
                    statement.place.dtype,
                    statement.combine.name,
                )
                start = shader.constant((name, dtype), identity(name, dtype), dtype)
                number = self.group.statements.index(statement)
                totals[node] = [f"total{number}_{k}" for k in range(teams.lanes)]
                self.block.lines += [f"{SHORT[dtype]} {total} = {start};" for total in totals[node]]
                shader.ops[f"reduce {name}"] = None
        loop, columns = Block(self.block), lanes_from("column", end, lanes)
        evaluator = Evaluator(
            shader, loop, [self.space, columns], self.rows.values, lambda a: _walks(a, self.kept)
        )
        # One row's length may be anything without changing the program.
        ragged = lanes > 1 and (self.length % lanes or self.group.rows == 1)
        last = []
        for statement in needed:
            if statement.combine:
                values = evaluator.evaluate(statement.value)
                for lane, total in enumerate(totals[statement.place.source]):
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
            if statement.combine:
                self._finish(statement, totals[statement.place.source])

    def _finish(self, statement: Statement, totals: list[str]) -> None:
        teams, combine = self.teams, _combine(statement)
        while teams.along and len(totals) > 1:
            totals = [
                f"{combine}({a}, {b})" for a, b in zip(totals[::2], totals[1::2], strict=True)
            ]
        if teams.size > 1:
            team = _team_function(self.shader, statement, teams)
            totals = [f"{team}({total}, local)" for total in totals]
        kind = SHORT[statement.place.dtype]
        self.rows.values[statement.place.source] = [self.block.let(kind, t) for t in totals]


def _as_dense(statement: Statement, size: int) -> Statement:
    return replace(
        statement, place=Load(statement.place.dtype, statement.place.source, dense(size))
    )


def _portable(shader: Shader, group: Group, work: int) -> Launch:
    total = group.rows * group.parts

    def body(block: Block, space: Space) -> stages.Results:
        (row,), part = space.indices, "0"
        if group.parts > 1:
            part = block.let("int", shader.divide(row, group.rows, "rows"))
            row = block.let("int", f"{row} - {part} * {shader.integer('rows', group.rows)}")
        results = _Rows(shader, block, group, _Teams(), Space([row], [""])).run(part, "0", "")
        return [(_as_dense(statement, total), values) for statement, values in results]

    return stages.portable(shader, "reduce", total, work, body)


def lower(config: TextureConfig, extents: Sequence[Extent], group: Group) -> Launch:
    """The launch of a group that reduces."""
    shader = Shader(config, extents)
    work = work_of(group.statements) * _part_length(group.size // group.rows, group.parts)
    if not group.tuned:
        return _portable(shader, group, work)
    teams, invocations = _choose_teams(config, group, group.kept or ()), stages.group_size(config)
    per_group, lanes = invocations // teams.size, 1 if teams.along else teams.lanes
    blocks = ceil_div(group.rows, per_group * lanes)
    rows, block = shader.integer("rows", group.rows), Block()
    divisor = teams.size if teams.along else per_group
    member, team = f"local % {divisor}", f"local / {divisor}"
    if not teams.along:
        member, team = team, member
    part = shader.divide("group", blocks, "blocks") if group.parts > 1 else "0"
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
    results = _Rows(shader, block, group, teams, space).run("part", first, "counts")
    walks = dense(group.rows), ((group.parts, group.rows),) * (group.parts > 1)
    writer = Evaluator(shader, block, [space, Space(["part"], [""])], split=lambda _: walks)
    lines = []
    for statement, values in results:
        lines += writer.store(statement, values, "counts && member == 0")
    block.lines += lines
    main = stages.compute_main(block, invocations)
    return shader.finish("reduce", main, blocks * group.parts, work * per_group * lanes)
