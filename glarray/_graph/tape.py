"""Nodes, cells, and the tape on which operations wait until a result is needed.

A node is a value that never changes. It is in one of three states:

- finished: ``buffer`` or ``host`` holds its elements;
- on the tape: ``epoch`` is the tape's, and ``index`` is its instruction;
- parked: ``recipe`` says how to put it on a tape again.

The tape refers to nodes only weakly, so a node is alive exactly while an array, an algorithm or
a recipe needs it. The instructions hold no data, which makes them the key of the plan cache.
An interrupt between any two lines of this module leaves at worst an unused instruction.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
from weakref import ref

import numpy as np

from glarray._graph.cache import Cache
from glarray._graph.expression import ALIGNMENT, Offset
from glarray._graph.layout import Layout
from glarray._graph.operation import Cooperative, Input, Operation

Host = np.ndarray[Any, Any]

# An operation, then for each operand its scalar's slot, its node's index, or (index, Offset).
Instruction = tuple[Any, ...]


class Node:
    """An immutable, flat run of elements, with the layout of the array that it was made as."""

    # Defaults on the class cost nothing when a node is made, which is once for each op.
    buffer: Any = None
    host: Host | None = None
    recipe: Recipe | None = None
    origin: tuple[Node, int] | None = None  # a node that has this one's only element, and where
    bounds: tuple[int, int] | None = None  # no integer element lies outside them

    def __init__(self, layout: Layout, epoch: object = None, index: int = -1) -> None:
        self.layout = layout
        self.epoch = epoch
        self.index = index


class Cell:
    """What views share. A write points the cell at a new node."""

    __slots__ = ("node", "shared")

    def __init__(self, node: Node) -> None:
        self.node = node

    shared: Any  # set only while the cell lives in host memory


class Recipe(NamedTuple):
    """An instruction off the tape. An operand is a packed scalar, or a node and an offset."""

    operation: Operation
    operands: tuple[bytes | tuple[Node, int], ...]


def source_of(reference: int | tuple[int, Offset]) -> tuple[int, Offset | None]:
    """The index and the offset in an instruction's reference to an array operand."""
    return (reference, None) if isinstance(reference, int) else reference


def sources_of(instruction: Instruction) -> list[int]:
    """The indices of the instructions that this one reads."""
    scalars = instruction[0].scalars
    return [source_of(r)[0] for k, r in enumerate(instruction[1:]) if k not in scalars]


_inputs: Cache[Layout, tuple[Input]] = Cache(1 << 14)


class Tape:
    """The instructions recorded since the last run, with their parameters and inputs.

    ``elements`` lists the nodes that have an ``origin``. Each tape hands it on to the next.
    """

    __slots__ = (
        "code",
        "elements",
        "epoch",
        "handles",
        "held",
        "inputs",
        "labels",
        "offsets",
        "scalars",
    )

    def __init__(self, previous: Tape | None = None) -> None:
        self.elements: deque[ref[Node]] = deque() if previous is None else previous.elements
        self.epoch = object()
        self.code: list[Instruction] = []
        self.handles: list[ref[Node]] = []
        self.scalars: list[bytes] = []
        self.offsets: dict[int, Offset] = {}
        self.inputs: dict[int, Any] = {}  # by index: a buffer, or host data to upload
        self.held = 0  # bytes of the inputs
        self.labels: dict[int, str] = {}
        if previous is not None and previous.labels:
            self.set_label(next(reversed(previous.labels.values())))

    def set_label(self, label: str) -> None:
        """Label the instructions from here on."""
        self.labels[len(self.code)] = label

    def append(self, instruction: Instruction) -> Node:
        """Record an instruction, and return the node that stands for its result."""
        code = self.code
        node = Node(instruction[0].layout, self.epoch, len(code))
        code.append(instruction)
        self.handles.append(ref(node))
        return node

    def scalar(self, packed: bytes) -> int:
        """The reference to a new scalar operand."""
        self.scalars.append(packed)
        return len(self.scalars) - 1

    def reference(self, node: Node, offset: int) -> int | tuple[int, Offset]:
        """The reference to an array operand."""
        if node.epoch is not self.epoch:
            self._admit(node)
        if not offset:
            return node.index
        # Equal offsets share a slot, so that the planner can tell when two views are the same.
        known = self.offsets.get(offset)
        if known is None:
            known = self.offsets[offset] = Offset(len(self.offsets), offset % ALIGNMENT == 0)
        return node.index, known

    def _admit(self, wanted: Node) -> None:
        """Put a finished or parked node on the tape, after whatever its recipe needs."""
        stack = [wanted]
        while stack:
            node = stack[-1]
            recipe, layout = node.recipe, node.layout
            if node.epoch is self.epoch:
                stack.pop()
            elif recipe is None:
                index = len(self.code)
                self.inputs[index] = node.host if node.buffer is None else node.buffer
                self.held += layout.size * layout.dtype.itemsize
                known = _inputs.get(layout) or _inputs.remember(
                    layout, (Input(layout, frozenset()),)
                )
                self._bind(node, known)
            elif missing := [
                operand[0]
                for operand in recipe.operands
                if isinstance(operand, tuple) and operand[0].epoch is not self.epoch
            ]:
                stack += missing
            else:
                references = [
                    self.reference(*operand) if isinstance(operand, tuple) else self.scalar(operand)
                    for operand in recipe.operands
                ]
                self._bind(node, (recipe.operation, *references))
                # A launch has no value to finish with, so its other results may need it again.
                if not isinstance(recipe.operation, Cooperative):
                    node.recipe = None

    def _bind(self, node: Node, instruction: Instruction) -> None:
        node.index = len(self.code)
        self.code.append(instruction)
        if not isinstance(instruction[0], Cooperative):
            self.handles.append(ref(node))
        node.epoch = self.epoch

    def live(self) -> dict[int, Node]:
        """The nodes that something still needs, by index."""
        return {node.index: node for handle in self.handles if (node := handle()) is not None}

    def recipes(
        self, indices: Iterable[int], nodes: dict[int, Node], data: Sequence[Any] | dict[int, Any]
    ) -> list[tuple[Node, Recipe]]:
        """Recipes for the instructions at ``indices``, in order, which leave the tape unchanged.

        ``nodes`` gains a node for each instruction and operand that has none. An operand that is
        not among ``indices`` is finished, with the buffer or host data that ``data`` gives.
        """
        offsets = [*self.offsets]
        result = []

        def operand(reference: int | tuple[int, Offset]) -> tuple[Node, int]:
            index, offset = source_of(reference)
            if index not in nodes:
                node = nodes[index] = Node(self.code[index][0].layout)
                if isinstance(data[index], np.ndarray):
                    node.host = data[index]
                else:
                    node.buffer = data[index]
            return nodes[index], 0 if offset is None else offsets[offset.slot]

        for index in indices:
            operation, *references = self.code[index]
            operands = tuple(
                self.scalars[reference] if k in operation.scalars else operand(reference)
                for k, reference in enumerate(references)
            )
            node = nodes.setdefault(index, Node(operation.layout))
            result.append((node, Recipe(operation, operands)))
        return result
