"""A plan: the launches of a tape's segments, with a buffer slot for every node.

Slots are reused as soon as their node is dead, those of inputs included. A run therefore
allocates everything before its first launch, and a failure to allocate changes nothing.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from glarray._gl.commands import Commands
from glarray._gl.driver import Driver
from glarray._gl.script import Dispatch, Script, Transfer
from glarray._gl.textures import Buffer, BufferRange
from glarray._graph import makers
from glarray._integers import round_up
from glarray._kernels.launch import Binding, Launch
from glarray._runtime import canary, overlap, pacing
from glarray._runtime.actions import Action, BoundLaunch, BufferCopy
from glarray._runtime.parameters import Parameters
from glarray._runtime.profile import Description
from glarray._runtime.schedules import Lowered
from glarray._runtime.slots import Slots
from glarray._schedule.segments import Segment

if TYPE_CHECKING:
    from glarray._runtime.device import Device

_CHANNELS = range(4)


class Plan:
    """Everything needed to run one kind of tape again, whatever its scalars, offsets and data.

    ``inputs`` are the nodes whose buffers are the first slots, and ``allocations`` the other slots.
    """

    def __init__(
        self,
        device: Device,
        live: Collection[int],
        wanted: Collection[int],
        *,
        fuse: bool,
        tuned: bool,
    ) -> None:
        self.config, code = device.config, device.tape.code
        structure = device.schedules.structure(code, live, wanted)
        self.inputs = structure.inputs
        layouts = [code[k][0].layout for k in self.inputs]
        supply = Slots([self.config.storage(x.dtype, x.size) for x in layouts])
        slot_of = {node: slot for slot, node in enumerate(self.inputs)}
        self.actions: list[Action] = []
        self.deferred: list[int] = []
        kept = set(live)
        for segment in structure.cut(code):
            lowered = device.schedules.lowered(segment, code, fuse=fuse, tuned=tuned)
            if lowered.deferred:
                self.deferred = [segment.nodes[node] for node in lowered.deferred]
                kept.update([segment.nodes[node] for node in lowered.stored])
            self._add(segment, lowered, supply, slot_of, kept)
        self.allocations = supply.storages[len(self.inputs) :]
        self.outputs = [(node, slot_of[node]) for node in kept if node in slot_of]
        if fuse and tuned and len(self.actions) > 2:
            self.actions = device.sequences.share(self.actions, will_repeat=device.tape.will_repeat)
        self.launches = [action for action in self.actions if isinstance(action, BoundLaunch)]
        paced = pacing.slices_of([action.launch for action in self.launches], device.driver)
        for action, slices in zip(self.launches, paced, strict=True):
            action.slices = slices
        self._overlapping: set[int] = set()
        if device.tape.will_repeat and self.config.abilities.buffers:
            self._overlapping = overlap.overlapping(self.actions, device.tape.operations())
        self.parameters = Parameters(self.launches, device.tape.scalars)
        self.script: Script | None = None
        self.was_used = False  # again, lately
        self.era = makers.era()
        self._runs = int(device.tape.will_repeat)

    def _add(
        self,
        segment: Segment,
        lowered: Lowered,
        supply: Slots,
        slot_of: dict[int, int],
        kept: Collection[int],
    ) -> None:
        """Give a segment's nodes their slots, and append its actions."""
        nodes, storage_of = segment.nodes, self.config.storage
        slots = {node: slot_of[nodes[node]] for node in lowered.inputs}
        for node, extent, base, heir in lowered.events:
            if extent is not None:
                lasts = heir is not None and nodes[heir] in kept
                slots[node] = supply.take(storage_of(*extent), exact=lasts)
            elif base is None:
                supply.release(slots[node])
            else:
                slots[node] = slots[base]
        for node in lowered.stored:
            slot_of[nodes[node]] = slots[node]
        for action, origins in zip(lowered.actions, lowered.origins, strict=True):
            if isinstance(action, Launch):
                self.actions.append(BoundLaunch(action, slots, segment, origins))
            else:
                source, target = slots[action.base], slots[action.node]
                nbytes = storage_of(*action.extent)[0]
                self.actions.append(BufferCopy(source, target, nbytes, nodes[origins[0]]))

    def compile(self, driver: Driver) -> int:
        """Get the programs, and return how many had to be compiled."""
        if not self.launches:
            return 0
        canary.require_sound(driver)
        sources = list({action.launch.source: None for action in self.launches})
        programs, compiled = driver.programs(sources)
        by_source = dict(zip(sources, programs, strict=True))
        for action in self.launches:
            action.program = by_source[action.launch.source]
        return compiled

    def issue(
        self,
        commands: Commands,
        buffers: Sequence[Buffer],
        offsets: Sequence[int],
        mark: Callable[[], None] | None,
    ) -> None:
        """Add the plan's launches to a batch, and call ``mark`` ahead of each."""
        all_params = self.parameters.bytes
        for action in self.actions:
            if mark:
                mark()
            if isinstance(action, BufferCopy):
                commands.copy(buffers[action.source], buffers[action.target])
                continue
            launch, slots, slices = action.launch, action.slots, action.slices
            params = bytes(all_params[action.params_at : action.params_at + action.params_bytes])
            if launch.target is None and len(slices) == 1 and not launch.binds_in_part:
                if slices[0].flush:
                    commands.flush()
                textures = [buffers[slots[binding.node]] for binding in launch.textures]
                blocks = [buffers[slots[binding.node]] for binding in launch.blocks]
                commands.dispatch(action.program, params, textures, blocks, launch.units)
            else:
                self._issue_sliced(commands, action, params, buffers, offsets, mark)

    def count_run(self, driver: Driver, buffers: Sequence[Buffer]) -> Script | None:
        """The plan's script, if this run makes one. The first does not: many have no second.

        That of a compiled function does. A script needs buffers that are bound whole.
        """
        self._runs += 1
        if self._runs == 2 and self.actions:
            in_part = any(action.launch.binds_in_part for action in self.launches)
            if not in_part and all(buffer.packed_buffer for buffer in buffers):
                self.script = driver.script(list(self._steps()), self.parameters.memory)
        return self.script

    def _steps(self) -> Iterator[Dispatch | Transfer]:
        bound: object = None
        for place, action in enumerate(self.actions):
            if isinstance(action, BufferCopy):
                yield Transfer((action.source, action.target), action.nbytes)
                bound = None
                continue
            launch, slots, nbytes = action.launch, action.slots, action.params_bytes
            textures = [slots[binding.node] for binding in launch.textures]
            blocks = [slots[binding.node] for binding in launch.blocks]
            if (textures, blocks) == bound:  # as in most steps of a loop
                textures = blocks = []
            else:
                bound = textures, blocks
            for number, (_, groups, flush) in enumerate(action.slices):
                at = action.params_at + number * nbytes
                barrier = place not in self._overlapping
                yield Dispatch(action.program, at, nbytes, textures, blocks, groups, flush, barrier)
                textures = blocks = []

    def describe(self) -> list[Description]:
        """The name, ops and source of each launch that ``issue`` marks."""
        launches: list[Description] = []
        for action in self.actions:
            if isinstance(action, BufferCopy):
                launches.append(("copy", (), ""))
            else:
                description = action.launch.name, action.ops(), "".join(action.launch.source)
                launches += [description] * len(action.slices)
        return launches

    def labels(self, label_of: Callable[[int], str]) -> list[str]:
        """The label of each launch that ``issue`` marks: the first that one of its nodes has."""
        labels = []
        for action in self.actions:
            count = len(action.slices) if isinstance(action, BoundLaunch) else 1
            labels += [next(filter(None, map(label_of, action.recorded())), "")] * count
        return labels

    def _bound(
        self, action: BoundLaunch, binding: Binding, buffer: Buffer, offsets: Sequence[int]
    ) -> Any:
        if not binding.length:
            return buffer
        size = binding.itemsize
        start = action.range_start(binding, offsets, self.config.binding_alignment)
        end = action.offset(offsets, binding.offset) + binding.low + binding.length
        # Wide loads and stores run a little past the last element.
        return BufferRange(buffer, start * size, round_up((end - start) * size, 64))

    def _issue_sliced(
        self,
        commands: Commands,
        action: BoundLaunch,
        params: bytes,
        buffers: Sequence[Buffer],
        offsets: Sequence[int],
        mark: Callable[[], None] | None,
    ) -> None:
        launch, program = action.launch, action.program
        textures, blocks = (
            [self._bound(action, b, buffers[action.slots[b.node]], offsets) for b in bindings]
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
