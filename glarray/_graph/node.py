"""Nodes, which are values that never change, and cells, through which views share one."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from glarray._graph.layout import Layout
from glarray._graph.operation import Operation

Host = np.ndarray[Any, Any]


class Node:
    """A flat run of elements, with the layout of the array that it was made as.

    It is in one of three states:

    - finished: ``buffer`` or ``host`` holds its elements;
    - pending: ``epoch`` is that of its device's tape, where instruction ``index`` computes it;
    - deferred: ``thunk`` says how to put it on a tape again.
    """

    # Each op makes a node and a cell, which is quickest with defaults here and with no __init__.
    layout: Layout
    epoch: object  # a default would slow every op's read of it
    index: int
    buffer: Any = None
    host: Host | None = None
    thunk: Thunk | None = None
    origin: tuple[Node, int] | None = None  # a node that has this one's only element, and where
    has_waited = False  # it has kept its origin through a run
    bounds: tuple[int, int] | None = None  # no integer element lies outside them
    is_measured = False  # the bounds are its least and greatest element
    true_places: tuple[Node, int] | None = None  # of a mask, and their number, once they are listed
    reads: Reads | None = None  # the latest of single elements

    @staticmethod
    def of(layout: Layout) -> Node:
        """A node that has yet to be given its elements or a thunk."""
        node = Node()
        node.layout, node.epoch = layout, None
        return node


class Cell:
    """What views share. A write points the cell at a new node."""

    __slots__ = ("__weakref__", "node", "shared")

    node: Node
    shared: Any  # set only while it follows host memory, or a cell of another dtype

    @staticmethod
    def at(node: Node) -> Cell:
        """A new cell that points at ``node``."""
        cell = Cell()
        cell.node = node
        return cell


class Reads(NamedTuple):
    """Some of a node's elements on the host: those from ``first`` on that lie ``step`` apart."""

    first: int
    step: int
    values: Host

    def at(self, offset: int) -> Host | None:
        """The element at ``offset`` as a vector of one, if it is among them."""
        number, rest = divmod(offset - self.first, self.step or 1)
        is_known = not rest and 0 <= number < self.values.size
        return self.values[number : number + 1].copy() if is_known else None


class Thunk(NamedTuple):
    """An instruction off the tape. An operand is a packed scalar, or a node and an offset."""

    operation: Operation
    operands: tuple[bytes | tuple[Node, int], ...]
