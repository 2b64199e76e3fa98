"""A dictionary that cannot grow without bound."""

from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class Cache(dict[Key, Value]):
    """Read it as a plain dictionary; ``remember`` starts afresh when it is full.

    Tracking recency would tax every hit, and hits are the hot path of recording. A large cache
    would slow Python's collector.
    """

    __slots__ = ("capacity",)

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity

    def remember(self, key: Key, value: Value) -> Value:
        """Store ``value`` and return it."""
        if len(self) >= self.capacity:
            self.clear()
        self[key] = value
        return value
