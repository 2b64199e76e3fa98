"""Nested tuples, lists and dicts, taken apart into their leaves and put together again."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

# None for a leaf, or else the container's type, its keys if it is a dict, and its items' shapes.
Tree = tuple[type, tuple[Any, ...] | None, tuple["Tree", ...]] | None


def flatten(value: Any, leaves: list[Any]) -> Tree:
    """The shape of ``value``. Its leaves are appended."""
    kind = type(value)
    if kind is dict:
        keys = tuple(zip(value, map(type, value), strict=True))  # as 1 and 1.0 are equal
        return kind, keys, tuple([flatten(item, leaves) for item in value.values()])
    if kind is list or kind is tuple or (issubclass(kind, tuple) and hasattr(kind, "_make")):
        return kind, None, tuple([flatten(item, leaves) for item in value])
    leaves.append(value)
    return None


def unflatten(tree: Tree, leaves: Iterator[Any]) -> Any:
    """A value of that shape, with these leaves."""
    if tree is None:
        return next(leaves)
    kind, keys, shapes = tree
    items = [unflatten(shape, leaves) for shape in shapes]
    if keys is not None:
        return {key: item for (key, _), item in zip(keys, items, strict=True)}
    return getattr(kind, "_make", kind)(items)
