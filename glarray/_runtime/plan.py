"""A plan: a schedule lowered to launches, with a buffer slot for every node.

Slots are reused as soon as their node is dead, those of inputs included. A run therefore
allocates everything before its first launch, and a failure to allocate changes nothing.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, cast

from glarray._gl.commands import Commands
from glarray._gl.driver import Driver
from glarray._gl.programs import Program
from glarray._gl.script import Dispatch, Script, picker
from glarray._gl.textures import Buffer, BufferRange
from glarray._graph.steps import Allocate, Copy
from glarray._integers import round_up
from glarray._kernels.launch import Binding, Launch
from glarray._kernels.lowering import lower
from glarray._runtime import canary, pacing, slots
from glarray._runtime.profile import Description
from glarray._schedule.scheduler import Schedule

_CHANNELS = range(4)


def _offset(offsets: Sequence[int], number: int | None) -> int:
    return 0 if number is None else offsets[number]


class BufferCopy(NamedTuple):
    """A copy of a whole buffer, by slots."""

    source: int
    target: int


class BoundLaunch:
    """A launch with its slots and its slices, and as much as possible worked out beforehand."""

    __slots__ = ("blocks", "launch", "pack", "simple", "slices", "slots", "static", "textures")

    def __init__(self, launch: Launch, slots: dict[int, int], slices: list[pacing.Slice]) -> None:
        self.launch, self.slots, self.slices = launch, slots, slices
        self.pack = struct.Struct(f"<{len(launch.words)}I").pack
        self.static = self.pack(*launch.words)
        self.textures = [slots[binding.node] for binding in launch.textures]
        self.blocks = [slots[binding.node] for binding in launch.blocks]
        in_part = any(binding.length for binding in (*launch.textures, *launch.blocks))
        self.simple = launch.target is None and len(self.slices) == 1 and not in_part


class Plan:
    """Everything needed to run one kind of tape again, whatever its scalars, offsets and data."""

    def __init__(self, schedule: Schedule, driver: Driver) -> None:
        self.config = driver.config
        self.extents, self.layouts = schedule.extents, schedule.layouts
        self.deferred = schedule.deferred
        self.inputs, self.allocations, slot_of = slots.assign(schedule, self.config)
        self.outputs = [(node, slot_of[node]) for node in schedule.stored]
        lowered: list[Launch | BufferCopy] = []
        self._recorded: list[list[int]] = []  # for each action, the tape's nodes that it computes
        for step, nodes in zip(schedule.steps, schedule.origins, strict=True):
            if isinstance(step, Copy):
                lowered.append(BufferCopy(slot_of[step.base], slot_of[step.node]))
            elif not isinstance(step, Allocate):
                lowered += lower(self.config, self.extents, step)
            self._recorded += [nodes] * (len(lowered) - len(self._recorded))
        launches = [action for action in lowered if isinstance(action, Launch)]
        slices = iter(pacing.slices_of(launches, driver))
        self.actions = [
            BoundLaunch(action, slot_of, next(slices)) if isinstance(action, Launch) else action
            for action in lowered
        ]
        self.sources = list(dict.fromkeys(launch.source for launch in launches))
        self.programs: list[Program] = []  # one for each action that launches
        self.last_used = self._runs = 0
        self._script: Script | None = None
        self._heads: list[bytes] = []
        self._offsets_of_heads: list[int] | None = None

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
        """Add the plan's launches to a batch, and call ``mark`` ahead of each."""
        programs = iter(self.programs)
        for action in self.actions:
            if mark:
                mark()
            if isinstance(action, BufferCopy):
                commands.copy(buffers[action.source], buffers[action.target])
                continue
            launch = action.launch
            params = self._head(action, offsets)
            params += b"".join([*[scalars[k] for k in launch.scalars], launch.padding])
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
        if offsets != self._offsets_of_heads:
            launches = cast("list[BoundLaunch]", self.actions)
            heads = [part for a in launches for part in (self._head(a, offsets), a.launch.padding)]
            self._heads, self._offsets_of_heads = heads, list(offsets)
        script.prepare(b"".join(self._pick_params(self._heads + scalars)), buffers)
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
            own = [2 * len(launches) + k for k in launch.scalars]
            places += [2 * number, *own, 2 * number + 1]
            parts = (action.static, *[scalars[k] for k in launch.scalars], launch.padding)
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
        for word, offset, shift, binding in launch.starts:
            start = self._range_start(binding, offsets) if binding.length else 0
            words[word] = (_offset(offsets, offset) + shift - start) & 0xFFFFFFFF
        return action.pack(*words)

    def describe(self) -> list[Description]:
        """The name, ops and source of each launch that ``issue`` marks."""
        launches: list[Description] = []
        for action in self.actions:
            if isinstance(action, BufferCopy):
                launches.append(("copy", (), ""))
            else:
                launch = action.launch
                launches += [(launch.name, launch.ops, "".join(launch.source))] * len(action.slices)
        return launches

    def labels(self, label_of: Callable[[int], str]) -> list[str]:
        """The label of each launch that ``issue`` marks: the first that one of its nodes has."""
        labels = []
        for action, nodes in zip(self.actions, self._recorded, strict=True):
            count = len(action.slices) if isinstance(action, BoundLaunch) else 1
            labels += [next(filter(None, map(label_of, nodes)), "")] * count
        return labels

    def _range_start(self, binding: Binding, offsets: Sequence[int]) -> int:
        grain = self.config.binding_alignment // self.extents[binding.node].dtype.itemsize
        return (_offset(offsets, binding.offset) + binding.low) // grain * grain

    def _bound(self, binding: Binding, buffer: Buffer, offsets: Sequence[int]) -> Any:
        if not binding.length:
            return buffer
        size, start = (
            self.extents[binding.node].dtype.itemsize,
            self._range_start(binding, offsets),
        )
        end = _offset(offsets, binding.offset) + binding.low + binding.length
        # Wide loads and stores run a little past the last element.
        return BufferRange(buffer, start * size, round_up((end - start) * size, 64))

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
            if launch.target is None:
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
