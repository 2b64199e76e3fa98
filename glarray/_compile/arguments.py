"""One call's arguments: the key of its trace, and the cells and the floats that it passes."""

from __future__ import annotations

from collections.abc import Collection, Container
from pathlib import PurePath
from types import MethodType
from typing import Any, NamedTuple

import numpy as np

from glarray._api.array import Array
from glarray._api.conventions.traced import FLOAT_TYPES
from glarray._compile import trees
from glarray._graph.access import reach
from glarray._graph.node import Cell, Node
from glarray._recording.lenses import whole
from glarray._recording.tensor import Tensor

_PLAIN_CONSTANTS = frozenset({bool, int, str, type(None)})
_BY_VALUE = (bytes, range, np.dtype, PurePath)


class _Identity:
    """An object as a part of a key, which only it matches."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return type(other) is _Identity and other.value is self.value


def constant_key(value: Any) -> Any:
    """Equal keys stand for values that a function cannot tell apart."""
    kind = type(value)
    if issubclass(kind, float | complex | np.generic):
        return kind, np.asarray(value).tobytes()  # which keeps -0.0 from 0.0, and NaN equal
    if kind is slice:
        return kind, *map(constant_key, (value.start, value.stop, value.step))
    if kind is MethodType:
        return _Identity(value.__func__), _Identity(value.__self__)
    # An object's own idea of equality need not cover all that the function reads of it.
    return (kind, value) if issubclass(kind, _BY_VALUE) else _Identity(value)


class Span(NamedTuple):
    """The elements of a cell that the function gets: all, or those that its arguments reach."""

    cell: Cell
    start: int
    size: int

    def node(self) -> Node:
        """Their present value."""
        node = self.cell.node
        return node if node.layout.size == self.size else self._view().copy().cell.node

    def write(self, node: Node) -> None:
        """Give them a new one."""
        if self.cell.node.layout.size == self.size:
            self.cell.node = node
        else:
            self._view()[...] = whole(Cell.at(node))

    def _view(self) -> Tensor:
        return whole(self.cell)[self.start : self.start + self.size]


def _span(views: list[Tensor], *, is_relative: bool) -> Span:
    cell = views[0].cell
    if not is_relative:
        return Span(cell, 0, cell.node.layout.size)
    ends = [x.offset + end for x in views for end in reach(x.layout.access)]
    return Span(cell, min(ends), max(ends) + 1 - min(ends))


class Arguments:
    """The leaves of a call, sorted by their part in a trace.

    An array whose cell is among ``closed`` is a constant, so that it and the function's own
    view of it see each other's writes.
    With ``is_relative``, a view is passed as a copy of what it spans, so its place may vary.
    """

    def __init__(
        self, given: Any, closed: Container[Cell], fixed: Collection[int], *, is_relative: bool
    ) -> None:
        self.leaves: list[Any] = []
        self.tree = trees.flatten(given, self.leaves)
        self.floats: list[int] = []  # the places of those that may vary
        self.arrays: dict[int, int] = {}  # by place, the number of the span
        parts: list[Any] = []
        views: dict[Cell, list[Tensor]] = {}
        firsts: dict[int, int] = {}
        for place, leaf in enumerate(self.leaves):
            kind = type(leaf)
            if kind is Array:
                x = leaf._tensor
                # Not the layout itself: a function of many shapes pushes that out of its cache.
                form = (
                    (x.layout.shape, x.layout.strides, x.dtype, x.device, x.layout.writable),
                    leaf._scalar_if_0d and not x.layout.shape,
                    firsts.setdefault(id(leaf), place),
                )
                if x.cell in closed:
                    parts.append((*form, _Identity(leaf)))
                elif x.layout.size:
                    views.setdefault(x.cell, []).append(x)
                    self.arrays[place] = list(views).index(x.cell)
                    parts.append((*form, self.arrays[place]))
                else:
                    parts.append(form)
            elif kind in FLOAT_TYPES and place not in fixed:
                self.floats.append(place)
                parts.append(kind)
            else:
                parts.append((kind, leaf) if kind in _PLAIN_CONSTANTS else constant_key(leaf))
        self.spans = [_span(own, is_relative=is_relative) for own in views.values()]
        self.form = self.tree, tuple(parts)
        self.places = (
            *[span.size for span in self.spans],
            *[self.leaves[k]._tensor.offset - self.spans[n].start for k, n in self.arrays.items()],
        )

    def cause_of_difference(self, other: Any) -> str:
        """Why these need another trace than arguments with the ``other`` form."""
        if self.tree != other[0]:
            return "the arguments were nested or named differently"
        for leaf, own, theirs in zip(self.leaves, self.form[1], other[1], strict=True):
            if own != theirs and type(leaf) is Array:
                if type(own[-1]) is _Identity:
                    return "an argument was another view of an array that it also reaches by itself"
                return f"an array had another shape, dtype or layout: {leaf.dtype} {leaf.shape}"
            if own != theirs:
                return (
                    f"an argument of type {type(leaf).__name__}, a constant of the trace, changed"
                )
        return "the views of one array lay differently"
