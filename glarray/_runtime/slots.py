"""The buffers of a plan, handed to its nodes one after another.

A plan allocates all of them before it starts. So that work whose sizes grow or shrink step by step
does not need the sum of them, an untyped buffer also serves sizes near its own.
"""

from __future__ import annotations

from collections.abc import Sequence

from glarray._gl.texture_config import Storage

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
