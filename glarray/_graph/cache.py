"""A dictionary that cannot grow without bound."""

from itertools import chain
from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")

LEAST_LARGE = 1 << 12  # entries; a smaller cache may hold large things, and frees them at once


class Cache(dict[Key, Value]):
    """Read it as a plain dictionary; ``remember`` starts afresh when it is full.

    Tracking recency would tax every hit, and hits are the hot path of recording. Python's
    collector runs whenever the number of objects has grown, and goes over every entry. So a large
    cache frees one forgotten entry for each new one.
    """

    __slots__ = ("_forgotten", "capacity", "overflows")

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.overflows = 0
        self._forgotten: list[object] = []

    def remember(self, key: Key, value: Value) -> Value:
        """Store ``value`` and return it."""
        if len(self) >= self.capacity:
            self.overflows += 1
            if self.capacity >= LEAST_LARGE:
                self._forgotten = [*chain.from_iterable(self.copy().items())]
            super().clear()
        del self._forgotten[-2:]
        self[key] = value
        return value

    def clear(self) -> None:
        """Forget all entries, and free them now."""
        super().clear()
        self._forgotten = []
