"""The tape, on which operations wait until a result is needed.

Instructions are kept as plain tuples, which are quick to make and are the key of the plan cache as
they are. Others write through ``record`` and read through ``decode``. The runtime looks at the
operations in ``code``, and only segments, excerpts, pieces and sweeps take their operands apart.

The tape refers to nodes only weakly, so a node is alive exactly while an array, an algorithm or a
thunk needs it. An interrupt between any two lines here leaves at worst an unused instruction.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any
from weakref import ref

import numpy as np

from glarray._graph.cache import Cache
from glarray._graph.expression import ALIGNMENT, Offset
from glarray._graph.layout import Layout
from glarray._graph.node import Host, Node, Thunk
from glarray._graph.operation import Input, KernelCall, Map, Operation, Update
from glarray._graph.program import ArrayOperand, Instruction, Program, ScalarOperand

# An operation, then for each operand its node's index, (index, Offset), or ~ its scalar's number.
Encoded = tuple[Any, ...]

_MOST_COMPARED = 32  # pairs of instructions
_OFFSETS = [(Offset(k, False), Offset(k, True)) for k in range(512)]  # slow to make
_input_instructions: Cache[object, Encoded] = Cache(1 << 12)


def _input_of(layout: Layout) -> Encoded:
    if known := _input_instructions.get(layout):
        return known
    # An equal layout may have left its own cache, and plans know an input by this instruction.
    key = layout.shape, layout.dtype.name, layout.device
    known = _input_instructions.get(key) or _input_instructions.remember(key, (Input(layout),))
    return _input_instructions.remember(layout, known)


def _with_offset(operand: Any) -> tuple[int, Offset | None]:
    return operand if type(operand) is tuple else (operand, None)


def decoded(encoded: Encoded) -> Instruction:
    """An instruction in its typed form."""
    operands = [
        ArrayOperand(*x) if type(x) is tuple else ArrayOperand(x) if x >= 0 else ScalarOperand(~x)
        for x in encoded[1:]
    ]
    return Instruction(encoded[0], tuple(operands))


def last_uses(code: Sequence[Encoded], live: Collection[int]) -> dict[int, int]:
    """For each node that is needed, the last instruction that reads it. Live ones outlast all."""
    last = dict.fromkeys(live, len(code))
    for index in range(len(code) - 1, -1, -1):
        if index in last:
            for operand in code[index][1:]:
                source = operand[0] if type(operand) is tuple else operand
                if source >= 0 and source not in last:
                    last[source] = index
    return last


class Tape:
    """The instructions recorded since the last run, with the data that they refer to.

    ``elements`` lists the nodes that have an ``origin``. Each tape hands it on to the next.
    """

    __slots__ = (
        "_handles",
        "_labels",
        "_offset_of",
        "bounds",
        "code",
        "elements",
        "epoch",
        "held",
        "inputs",
        "length",
        "offsets",
        "scalars",
        "will_repeat",
    )

    def __init__(self, previous: Tape | None = None) -> None:
        self.elements: deque[ref[Node]] = deque() if previous is None else previous.elements
        self.epoch = object()
        self.length = 0  # of the code; after an interrupt it may lag until the next instruction
        self.scalars: list[bytes] = []  # by number
        self.offsets: list[int] = []  # by number
        self.inputs: dict[int, Any] = {}  # by node: a buffer, or host data to upload
        self.bounds: dict[int, tuple[int, int]] = {}  # of nodes, for after they have died
        self.will_repeat = False  # it has a piece of a compiled function
        self.held = 0  # bytes of the inputs
        self.code: list[Encoded] = []
        self._handles: list[ref[Node]] = []
        self._offset_of: dict[int, Offset] = {}
        self._labels: dict[int, str] = {}  # by the first instruction that has each
        if previous is not None and previous._labels:
            self.set_label(next(reversed(previous._labels.values())))

    # Writing.

    def record(self, operation: Operation, operands: Iterable[Any], node: Any = None) -> Node:
        """Append an instruction, and return the node of its result, which is new unless given.

        An operand is a packed scalar, a tensor, or a node with an offset. Every op comes through
        here, so the usual cases are written out.
        """
        epoch, code, encoded = self.epoch, self.code, [operation]
        entry: Any
        for operand in operands:
            if (kind := type(operand)) is bytes:
                entry = ~len(self.scalars)
                self.scalars.append(operand)
            elif kind is tuple:
                entry = self._reference(*operand)
            elif (source := operand.cell.node).epoch is epoch:
                entry = source.index
                if offset := operand.offset:
                    entry = entry, self._offset_of.get(offset) or self._new_offset(offset)
            elif source.origin and (type(operation) is not Update or len(encoded) > 1):
                entry = self._reference(*source.origin)  # not for the base of a write
            else:
                entry = self._reference(source, operand.offset)
            encoded.append(entry)
        if node is None:
            node = Node()
            node.layout = operation.layout
        node.index = index = len(code)
        code.append(tuple(encoded))
        if type(operation) is not KernelCall:  # `has_value`, which is slower to read
            self._handles.append(ref(node))
        node.epoch, self.length = epoch, index + 1
        return node  # type: ignore[no-any-return]

    def record_pair(self, operation: Operation, first: Any, second: Any) -> Node:
        """``record`` for a Map of two tensors or of a tensor and a packed scalar, but quicker."""
        left, right, code = self._entry(first), self._entry(second), self.code
        node = Node()
        node.layout = operation.layout
        node.index = index = len(code)
        code.append((operation, left, right))
        self._handles.append(ref(node))
        node.epoch, self.length = self.epoch, index + 1
        return node

    def _entry(self, operand: Any) -> int | tuple[int, Offset]:
        """How an instruction names a packed scalar, or a tensor that it reads."""
        if type(operand) is bytes:
            self.scalars.append(operand)
            return -len(self.scalars)  # ~ its number
        source: Node = operand.cell.node
        offset = operand.offset
        if source.epoch is not self.epoch:
            source, offset = source.origin or (source, offset)
            if source.epoch is not self.epoch:
                self.admit(source)
        if not offset:
            return source.index
        return source.index, self._offset_of.get(offset) or self._new_offset(offset)

    def _reference(self, node: Node, offset: int) -> int | tuple[int, Offset]:
        if node.epoch is not self.epoch:
            self.admit(node)
        if not offset:
            return node.index
        return node.index, self._offset_of.get(offset) or self._new_offset(offset)

    def view_of(self, index: int, offset: int) -> int | tuple[int, Offset]:
        """How an instruction names the view that starts so far into a node."""
        return (index, self._offset_of.get(offset) or self._new_offset(offset)) if offset else index

    def node_for(self, index: int) -> Node:
        """The node of an instruction that was appended to ``code`` with none."""
        node = Node()
        node.layout, node.index = self.code[index][0].layout, index
        self._handles.append(ref(node))
        node.epoch, self.length = self.epoch, len(self.code)
        return node

    def _new_offset(self, value: int) -> Offset:
        """Equal offsets share a number, so that the scheduler can tell when two views are one."""
        number, aligned = len(self.offsets), value % ALIGNMENT == 0
        offset = _OFFSETS[number][aligned] if number < len(_OFFSETS) else Offset(number, aligned)
        self.offsets.append(value)
        self._offset_of[value] = offset
        return offset

    def admit(self, wanted: Node) -> None:
        """Make a node pending here: as an input, or by its thunk after what that reads."""
        if wanted.epoch is not self.epoch:
            if wanted.thunk is None:
                self._add_input(wanted)
            else:
                self._add_deferred(wanted)
        if wanted.bounds:
            self.bounds[wanted.index] = wanted.bounds

    def _add_input(self, node: Node) -> None:
        layout, index = node.layout, len(self.code)
        self.inputs[index] = node.host if node.buffer is None else node.buffer
        self.held += layout.size * layout.dtype.itemsize
        node.index = index
        self.code.append(_input_of(layout))
        self._handles.append(ref(node))
        node.epoch, self.length = self.epoch, index + 1

    def _add_deferred(self, wanted: Node) -> None:
        stack = [wanted]
        while stack:
            node = stack[-1]
            if (thunk := node.thunk) is None or node.epoch is self.epoch:
                self.admit(stack.pop())
            elif missing := [
                operand[0]
                for operand in thunk.operands
                if isinstance(operand, tuple) and operand[0].epoch is not self.epoch
            ]:
                stack += missing
            else:
                self.record(thunk.operation, thunk.operands, node)
                # A kernel call never finishes as a node, and its other results may need it again.
                if thunk.operation.has_value:
                    node.thunk = None

    def resolve(self, index: int, host: Host) -> None:
        """Turn an instruction into an input, now that its result is known."""
        self.inputs[index] = host
        self.code[index] = _input_of(self.code[index][0].layout)

    def set_label(self, label: str) -> None:
        """Label the instructions from here on, for profiles."""
        self._labels[len(self.code)] = label

    # Reading.

    def decode(self, index: int) -> Instruction:
        """The instruction that computes a node."""
        return decoded(self.code[index])

    def operations(self) -> list[Operation]:
        """The operation of each instruction."""
        return [encoded[0] for encoded in self.code]

    def program(self, outputs: Collection[int], wanted: Collection[int]) -> Program:
        """All the instructions, as a program with these outputs."""
        instructions = tuple(map(self.decode, range(len(self.code))))
        return Program(instructions, frozenset(outputs), frozenset(wanted))

    def compute_alike(self, first: Node, second: Node) -> bool:
        """Whether both are pending, and the same elementwise function of the same values."""
        if not first.epoch is second.epoch is self.epoch:
            return False
        pairs = [(first.index, second.index)]
        for _ in range(_MOST_COMPARED):
            one, other = (self.code[index] for index in pairs.pop())
            if one[0] is not other[0] or type(one[0]) is not Map:
                return False
            for a, b in zip(one[1:], other[1:], strict=True):
                a, a_offset, b, b_offset = (*_with_offset(a), *_with_offset(b))
                if a_offset != b_offset or (a < 0 and self.scalars[~a] != self.scalars[~b]):
                    return False
                if a >= 0 and a != b:
                    pairs.append((a, b))
            if not pairs:
                return True
        return False

    def overwrites(self, node: Node) -> bool:
        """Whether a pending instruction is a write to a region of this node."""
        if node.epoch is self.epoch:
            for encoded in self.code[node.index + 1 :]:
                if type(encoded[0]) is Update and _with_offset(encoded[1])[0] == node.index:
                    return True
        return False

    def live(self) -> dict[int, Node]:
        """The nodes that something still needs, by index."""
        return {node.index: node for handle in self._handles if (node := handle()) is not None}

    def label_of(self, index: int) -> str:
        """The label that an instruction was recorded under, if any."""
        return self._labels.get(max((k for k in self._labels if k <= index), default=0), "")

    def finished_node(self, index: int, data: Any) -> Node:
        """A node with an instruction's result, which is this buffer or host data."""
        node = Node.of(self.code[index][0].layout)
        if isinstance(data, np.ndarray):
            node.host = data
        else:
            node.buffer = data
        return node

    def thunks(
        self, indices: Iterable[int], nodes: dict[int, Node], data: Mapping[int, Any]
    ) -> list[tuple[Node, Thunk]]:
        """Thunks that carry some instructions off this tape, which stays as it is.

        ``nodes`` gains a node for each instruction and operand that has none. An operand that is
        not among the instructions is finished, with the buffer or host data that ``data`` gives.
        """

        def carried(operand: ArrayOperand | ScalarOperand) -> bytes | tuple[Node, int]:
            if isinstance(operand, ScalarOperand):
                return self.scalars[operand.number]
            index, offset = operand
            if index not in nodes:
                nodes[index] = self.finished_node(index, data[index])
            return nodes[index], 0 if offset is None else self.offsets[offset.number]

        result = []
        for index in indices:
            operation, operands = self.decode(index)
            thunk = Thunk(operation, tuple(map(carried, operands)))
            result.append((nodes.setdefault(index, Node.of(operation.layout)), thunk))
        return result
