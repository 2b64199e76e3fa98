"""The buffers of a plan, handed to its nodes one after another.

A plan allocates all of them before it starts. So that work whose sizes grow or shrink step by step
does not need the sum of them, an untyped buffer also serves sizes near its own.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from glarray._gl.texture_config import Storage
from glarray._graph.steps import Extent, TakeOver
from glarray._schedule.scheduler import Schedule

_SLACK = 2  # how many times larger than a node its buffer may be


class Slots:
    """``storages`` has an entry for each slot. Those of the inputs come first, and never grow."""

    def __init__(self, inputs: Sequence[Storage]) -> None:
        self.storages = list(inputs)
        self._inputs = len(inputs)
        self._free: dict[Storage, list[int]] = {}

    def take(self, storage: Storage, *, exact: bool) -> int:
        """A slot that holds ``storage``, and if ``exact`` no more than that."""
        found = storage if storage in self._free else self._nearest(storage, exact=exact)
        if found is None:
            self.storages.append(storage)
            return len(self.storages) - 1
        free = self._free[found]
        slot = max(free) if found.nbytes < storage.nbytes else free[-1]
        free.remove(slot)
        if not free:
            del self._free[found]
        self.storages[slot] = max(found, storage)
        return slot

    def release(self, slot: int) -> None:
        """Let later nodes have a slot."""
        self._free.setdefault(self.storages[slot], []).append(slot)

    def _nearest(self, storage: Storage, *, exact: bool) -> Storage | None:
        """The least free storage that is large enough, or else the largest that can grow."""
        if storage.width:
            return None
        size = storage.nbytes
        larger = [free for free in self._free if size < free.nbytes <= size * _SLACK]
        if larger and not exact:
            return min(larger)
        smaller = [
            free
            for free, slots in self._free.items()
            if free.nbytes < size <= free.nbytes * _SLACK and max(slots) >= self._inputs
        ]
        return max(smaller, default=None)


class Event(NamedTuple):
    """A node takes a slot that is free, takes that of ``base``, or gives its own back."""

    node: int
    extent: Extent | None = None  # if it takes a free slot
    base: int | None = None
    heir: int | None = None  # the node that is in that slot after the last step, if any


def events_of(schedule: Schedule) -> list[Event]:
    """When each stored node takes and frees its slot, by a linear scan as for registers.

    A node takes a slot at the step that first writes it. It frees the slot after the last step that
    uses it, unless another node has taken the storage over. Inputs free their slots too.
    """
    uses = [(step.reads(), step.writes()) for step in schedule.steps]
    last_use = {n: time for time, (reads, writes) in enumerate(uses) for n in (*reads, *writes)}
    last_use.update(dict.fromkeys(schedule.stored, len(uses)))
    heirs = {node: node for node in schedule.stored}
    for step in reversed(schedule.steps):
        if isinstance(step, TakeOver) and step.node in heirs:
            heirs[step.base] = heirs[step.node]
    events, holders = [], set(schedule.inputs)
    for time, (step, (reads, writes)) in enumerate(zip(schedule.steps, uses, strict=True)):
        if isinstance(step, TakeOver):
            events.append(Event(step.node, base=step.base))
            holders ^= {step.node, step.base}
        fresh = [node for node in writes if node not in holders]
        events += [Event(node, schedule.extents[node], heir=heirs.get(node)) for node in fresh]
        holders.update(fresh)
        events += [Event(n) for n in sorted({*reads, *writes} & holders) if last_use[n] == time]
    return events
