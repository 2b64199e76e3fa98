"""A plan: a schedule lowered to launches, with a buffer slot for every node.

Slots are reused as soon as their node is dead, those of inputs included. A run therefore
allocates everything before its first launch, and a failure to allocate changes nothing.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, cast

from glarray._gl.commands import Commands
from glarray._gl.driver import Driver
from glarray._gl.programs import Program
from glarray._gl.script import Dispatch, Script, picker
from glarray._gl.texture_config import Storage, TextureConfig
from glarray._gl.textures import Buffer, Window
from glarray._graph.steps import Call, Extent, Group, Prepare
from glarray._integers import ceil_div
from glarray._kernels import elementwise, matmul, packed_matmul, reduction, routines, splitter
from glarray._kernels.launch import Binding, Launch
from glarray._runtime import canary, pacing
from glarray._runtime.profile import Description
from glarray._runtime.slots import Slots
from glarray._schedule.planner import Schedule

_CHANNELS = range(4)


class Copy(NamedTuple):
    """A copy of a whole buffer, by slots."""

    source: int
    target: int


def _lower(
    config: TextureConfig, extents: Sequence[Extent], step: Group | Call
) -> Iterator[Launch]:
    if isinstance(step, Call):
        yield routines.lower(config, extents, step)
    elif not step.writes():
        return
    elif step.factors is not None:
        kernel = matmul if config.pipeline == "compute" else packed_matmul
        yield kernel.lower(config, extents, step)
    elif step.kept is not None:
        yield elementwise.with_traffic(reduction.lower(config, extents, step), step.statements)
    else:
        for piece in splitter.pieces(config, step):
            launch = elementwise.lower(config, extents, piece)
            yield elementwise.with_traffic(launch, piece.statements)


def _lasting(schedule: Schedule) -> set[int]:
    """The nodes whose storage outlives the plan, as their own or after updates in place."""
    nodes = set(schedule.kept)
    for step in reversed(schedule.steps):
        if isinstance(step, Prepare) and step.node in nodes and step.base is not None:
            nodes.update(() if step.copy else [step.base])
    return nodes


class BoundLaunch:
    """A launch with its slots and its slices, and as much as possible worked out beforehand."""

    __slots__ = ("blocks", "launch", "pack", "simple", "slices", "slots", "static", "textures")

    def __init__(self, launch: Launch, slots: dict[int, int], slices: list[pacing.Slice]) -> None:
        self.launch, self.slots, self.slices = launch, slots, slices
        self.pack = struct.Struct(f"<{len(launch.words)}I").pack
        self.static = self.pack(*launch.words)
        self.textures = [slots[binding.node] for binding in launch.textures]
        self.blocks = [slots[binding.node] for binding in launch.blocks]
        windowed = any(binding.length for binding in (*launch.textures, *launch.blocks))
        self.simple = launch.target < 0 and len(self.slices) == 1 and not windowed


class Plan:
    """Everything needed to run one kind of tape again, whatever its scalars, offsets and data."""

    def __init__(self, schedule: Schedule, inputs: Sequence[int], driver: Driver) -> None:
        self.config = driver.config
        self.extents = schedule.extents
        self.parked = schedule.parked
        uses = [(step.reads(), step.writes()) for step in schedule.steps]
        last_use = {n: at for at, (reads, writes) in enumerate(uses) for n in (*reads, *writes)}
        last_use.update(dict.fromkeys(schedule.kept, len(uses)))
        self.inputs = [node for node in inputs if node in last_use]
        self._slots = {node: slot for slot, node in enumerate(self.inputs)}
        slots = Slots([self._storage(node) for node in self.inputs])
        lowered = self._assign(schedule, uses, last_use, slots)
        launches = [action for action in lowered if isinstance(action, Launch)]
        slices = iter(pacing.slices_of(launches, driver))
        self.actions = [
            BoundLaunch(action, self._slots, next(slices)) if isinstance(action, Launch) else action
            for action in lowered
        ]
        self.allocations = slots.storages[len(self.inputs) :]
        self.kept = [(node, self._slots[node]) for node in schedule.kept]
        self.sources = list(dict.fromkeys(launch.source for launch in launches))
        self.programs: list[Program] = []  # one for each action that launches
        self.last_used = self._runs = 0
        self._script: Script | None = None
        self._heads: tuple[list[int], list[bytes]] = [], []  # for the latest offsets

    def _storage(self, node: int) -> Storage:
        return self.config.storage(*self.extents[node])

    def _assign(
        self,
        schedule: Schedule,
        uses: Sequence[tuple[set[int], list[int]]],
        last_use: dict[int, int],
        supply: Slots,
    ) -> list[Launch | Copy]:
        """Give every node a slot, and return what the steps do."""
        actions: list[Launch | Copy] = []
        slots, lasting = self._slots, _lasting(schedule)
        owners = {slot: node for node, slot in slots.items()}
        for at, (step, (reads, writes)) in enumerate(zip(schedule.steps, uses, strict=True)):
            if isinstance(step, Prepare) and step.base is not None and not step.copy:
                slots[step.node] = slots[step.base]
            for node in writes:
                if node not in slots:
                    slots[node] = supply.take(self._storage(node), exact=node in lasting)
                owners[slots[node]] = node
            if not isinstance(step, Prepare):
                actions += _lower(self.config, self.extents, step)
            elif step.base is not None and step.copy:
                actions.append(Copy(slots[step.base], slots[step.node]))
            for node in sorted({*reads, *writes}):
                if last_use[node] == at and owners[slots[node]] == node:
                    supply.release(slots[node])
        return actions

    def compile(self, driver: Driver) -> int:
        """Get the programs, and return how many had to be compiled."""
        if self.sources:
            canary.require_sound(driver)
        programs, compiled = driver.programs(self.sources)
        by_source = dict(zip(self.sources, programs, strict=True))
        self.programs = [
            by_source[action.launch.source]
            for action in self.actions
            if isinstance(action, BoundLaunch)
        ]
        self.sources = []
        return compiled

    def issue(
        self,
        commands: Commands,
        buffers: Sequence[Buffer],
        scalars: Sequence[bytes],
        offsets: Sequence[int],
        mark: Callable[[], None] | None,
    ) -> None:
        """Add the plan's launches to a batch, and call ``mark`` ahead of each.

        ``offsets`` ends with a 0, for slot -1.
        """
        programs = iter(self.programs)
        for action in self.actions:
            if mark:
                mark()
            if isinstance(action, Copy):
                commands.copy(buffers[action.source], buffers[action.target])
                continue
            launch = action.launch
            params = self._head(action, offsets)
            params += b"".join([*[scalars[slot] for slot in launch.scalars], launch.padding])
            if action.simple:
                if action.slices[0].flush:
                    commands.flush()
                textures = [buffers[slot] for slot in action.textures]
                blocks = [buffers[slot] for slot in action.blocks]
                commands.dispatch(next(programs), params, textures, blocks, launch.units)
            else:
                self._issue_sliced(commands, action, next(programs), params, buffers, offsets, mark)

    def scripted(
        self, driver: Driver, buffers: Sequence[Buffer], scalars: list[bytes], offsets: list[int]
    ) -> Script | None:
        """A script that is set to do what ``issue`` would, if the plan can have one.

        The first run gets none, because many plans have no second.
        """
        script = self._script
        if script is None:
            self._runs += 1
            if self._runs != 2 or not self._binds_by_name(buffers):
                return None
            script = self._script = self._write_script(driver, scalars)
        known, heads = self._heads
        if offsets != known:
            launches = cast("list[BoundLaunch]", self.actions)
            heads = [part for a in launches for part in (self._head(a, offsets), a.launch.padding)]
            self._heads = offsets, heads
        script.prepare(b"".join(self._pick_params(heads + scalars)), buffers)
        return script

    def _binds_by_name(self, buffers: Sequence[Buffer]) -> bool:
        simple = all(isinstance(action, BoundLaunch) and action.simple for action in self.actions)
        return simple and bool(self.actions) and all(buffer.packed_buffer for buffer in buffers)

    def _write_script(self, driver: Driver, scalars: Sequence[bytes]) -> Script:
        """Parameters are picked from each launch's head and padding, followed by the scalars."""
        launches = cast("list[BoundLaunch]", self.actions)
        dispatches, places = [], []
        for number, (action, program) in enumerate(zip(launches, self.programs, strict=True)):
            launch = action.launch
            own = [2 * len(launches) + slot for slot in launch.scalars]
            places += [2 * number, *own, 2 * number + 1]
            parts = (action.static, *[scalars[slot] for slot in launch.scalars], launch.padding)
            nbytes = sum(map(len, parts))
            ((_, groups, flush),) = action.slices
            dispatches.append(
                Dispatch(program, nbytes, action.textures, action.blocks, groups, flush)
            )
        self._pick_params = picker(places)
        return driver.script(dispatches)

    def _head(self, action: BoundLaunch, offsets: Sequence[int]) -> bytes:
        """The parameters of a launch that come before its scalars."""
        launch = action.launch
        if not launch.starts:
            return action.static
        words = list(launch.words)
        for word, slot, shift, binding in launch.starts:
            start = self._window_start(binding, offsets) if binding.length else 0
            words[word] = (offsets[slot] + shift - start) & 0xFFFFFFFF
        return action.pack(*words)

    def describe(self) -> list[Description]:
        """The name, ops and source of each launch that ``issue`` marks."""
        launches: list[Description] = []
        for action in self.actions:
            if isinstance(action, Copy):
                launches.append(("copy", (), ""))
            else:
                launch = action.launch
                launches += [(launch.name, launch.ops, "".join(launch.source))] * len(action.slices)
        return launches

    def _window_start(self, binding: Binding, offsets: Sequence[int]) -> int:
        grain = self.config.binding_alignment // self.extents[binding.node].dtype.itemsize
        return (offsets[binding.slot] + binding.low) // grain * grain

    def _bound(self, binding: Binding, buffer: Buffer, offsets: Sequence[int]) -> Any:
        if not binding.length:
            return buffer
        size, start = (
            self.extents[binding.node].dtype.itemsize,
            self._window_start(binding, offsets),
        )
        end = offsets[binding.slot] + binding.low + binding.length
        # Wide loads and stores run a little past the last element.
        return Window(buffer, start * size, ceil_div((end - start) * size, 64) * 64)

    def _issue_sliced(
        self,
        commands: Commands,
        action: BoundLaunch,
        program: Program,
        params: bytes,
        buffers: Sequence[Buffer],
        offsets: Sequence[int],
        mark: Callable[[], None] | None,
    ) -> None:
        launch = action.launch
        textures, blocks = (
            [self._bound(b, buffers[action.slots[b.node]], offsets) for b in bindings]
            for bindings in (launch.textures, launch.blocks)
        )
        for number, (first, count, flush) in enumerate(action.slices):
            if flush:
                commands.flush()
            if mark and number:
                mark()
            if launch.target < 0:
                sliced = struct.pack("<I", first) + params[4:]
                commands.dispatch(program, sliced, textures, blocks, count)
                continue
            target = buffers[action.slots[launch.target]]
            if not (launch.points or launch.by_lane):
                commands.draw(program, params, textures, target, first, count)
                continue
            lanes = target.storage.lanes
            for lane in range(lanes):
                mask = [channel * lanes // 4 == lane for channel in _CHANNELS]
                sliced = struct.pack("<II", first, lane) + params[8:]
                if launch.points:
                    commands.draw_points(program, sliced, textures, target, count, mask)
                else:
                    commands.draw(program, sliced, textures, target, first, count, mask)
