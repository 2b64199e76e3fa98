"""Schedules and lowers segments, each structure once for a whole range of sizes."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from glarray._gl.texture_config import TextureConfig
from glarray._graph.cache import Cache
from glarray._graph.families import Family, Sizes
from glarray._graph.program import Program
from glarray._graph.steps import Allocate, Copy, Extent
from glarray._graph.tape import Encoded
from glarray._kernels.launch import Launch
from glarray._kernels.lowering import lower
from glarray._kernels.sequence import if_tiny
from glarray._runtime.slots import Event, events_of
from glarray._schedule.scheduler import schedule
from glarray._schedule.segments import Segment, Structure

MOST_FAMILIES = 1 << 9
MOST_LOWERED = 1 << 10
MOST_STRUCTURES = 1 << 4


class NodeCopy(NamedTuple):
    """A copy of the storage of ``base``."""

    base: int
    node: int
    extent: Extent


class Lowered(NamedTuple):
    """A schedule as launches. Nodes, scalars and offsets have the numbers of its segment."""

    actions: list[Launch | NodeCopy]
    origins: list[list[int]]  # for each action, the nodes that led to it
    events: list[Event]
    inputs: list[int]
    stored: list[int]
    deferred: list[int]


def _lowered(program: Program, config: TextureConfig, *, fuse: bool, tuned: bool) -> Lowered:
    result = schedule(program, config, fuse=fuse, tuned=tuned)
    actions: list[Launch | NodeCopy] = []
    origins: list[list[int]] = []
    for step, nodes in zip(result.steps, result.origins, strict=True):
        if isinstance(step, Copy):
            actions.append(NodeCopy(step.base, step.node, result.extents[step.node]))
        elif not isinstance(step, Allocate):
            actions += map(if_tiny, lower(config, result.extents, step))
        origins += [nodes] * (len(actions) - len(origins))
    events = events_of(result)
    return Lowered(actions, origins, events, result.inputs, result.stored, result.deferred)


class ScheduleCache:
    """One target's lowered segments, by structure and then by sizes."""

    def __init__(self, config: TextureConfig) -> None:
        self._config = config
        self.families: Cache[tuple[Any, ...], Family] = Cache(MOST_FAMILIES)
        self.results: Cache[tuple[Family, Sizes], Lowered] = Cache(MOST_LOWERED)
        self.structures: Cache[tuple[Any, ...], Structure] = Cache(MOST_STRUCTURES)

    def structure(
        self, code: Sequence[Encoded], live: Collection[int], wanted: Collection[int]
    ) -> Structure:
        """That of a tape. A loop over new shapes has few."""
        key = Structure.key_of(code), tuple(live), tuple(wanted)
        known = self.structures.get(key)
        return known or self.structures.remember(key, Structure(code, live, wanted))

    def lowered(
        self, segment: Segment, code: Sequence[Encoded], *, fuse: bool, tuned: bool
    ) -> Lowered:
        """The launches of a segment of ``code``."""
        key, sizes = (segment.key, fuse, tuned), segment.sizes
        family = self.families.get(key) or self.families.remember(key, Family())
        result: Lowered | None = self.results.get((family, sizes)) or family.known(sizes)
        if result is None:

            def make(sizes: Sizes) -> Lowered:
                return _lowered(segment.program(code, sizes), self._config, fuse=fuse, tuned=tuned)

            result = self.results.remember((family, sizes), family.learn(make, sizes))
        return result

    def clear(self) -> None:
        """Forget them all."""
        self.families.clear()
        self.results.clear()
        self.structures.clear()
