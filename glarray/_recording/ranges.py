"""The range of a pending integer node, by interval arithmetic over its instructions."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

import numpy as np

from glarray import _dtypes as dtypes
from glarray._dtypes import DType
from glarray._graph.access import reach
from glarray._graph.expression import POSITIONS, Apply, Constant, Expression, Load, Parameter
from glarray._graph.node import Node
from glarray._graph.operation import Input, Map, Update
from glarray._graph.pieces import Variable
from glarray._graph.program import Instruction
from glarray._graph.tape import Tape
from glarray._kernels.ops import CAST, OPS

Range = tuple[int, int]  # both ends included

_MOST_DEPTH = 24  # instructions


@cache
def range_of_dtype(dtype: DType) -> Range:
    """All that a boolean or an integer dtype holds."""
    if dtype is dtypes.bool:
        return 0, 1
    limits = np.iinfo(dtype.dtype)
    return limits.min, limits.max


def _at_corners(function: Callable[[int, int], int], a: Range, b: Range) -> Range:
    values = [function(x, y) for x in a for y in b]
    return min(values), max(values)


def _union(a: Range, b: Range) -> Range:
    return min(a[0], b[0]), max(a[1], b[1])


def _bitwise_and(a: Range, b: Range) -> Range | None:
    highs = [high for low, high in (a, b) if low >= 0]
    return (0, min(highs)) if highs else None


def _bitwise_or(a: Range, b: Range) -> Range | None:
    low, high = _union(a, b)
    return (0, (1 << high.bit_length()) - 1) if low >= 0 else None


def _shift(function: Callable[[int, int], int]) -> Callable[[Range, Range], Range | None]:
    return lambda a, b: _at_corners(function, a, b) if 0 <= b[0] <= b[1] <= 64 else None


# Each gives the range in unbounded integers, or None if it knows none.
_RULES: dict[object, Callable[..., Range | None]] = {
    CAST: lambda a: a,
    OPS["positive"]: lambda a: a,
    OPS["negative"]: lambda a: (-a[1], -a[0]),
    OPS["abs"]: lambda a: (max(a[0], -a[1], 0), max(-a[0], a[1])),
    OPS["square"]: lambda a: (0, max(-a[0], a[1]) ** 2),
    OPS["add"]: lambda a, b: (a[0] + b[0], a[1] + b[1]),
    OPS["subtract"]: lambda a, b: (a[0] - b[1], a[1] - b[0]),
    OPS["multiply"]: lambda a, b: _at_corners(int.__mul__, a, b),
    OPS["floor_divide"]: lambda a, b: _at_corners(int.__floordiv__, a, b) if b[0] > 0 else None,
    OPS["remainder"]: lambda _, b: (0, b[1] - 1) if b[0] > 0 else None,
    OPS["minimum"]: lambda a, b: _at_corners(min, a, b),
    OPS["maximum"]: lambda a, b: _at_corners(max, a, b),
    OPS["bitwise_and"]: _bitwise_and,
    OPS["bitwise_or"]: _bitwise_or,
    OPS["bitwise_xor"]: _bitwise_or,
    OPS["bitwise_left_shift"]: _shift(int.__lshift__),
    OPS["bitwise_right_shift"]: _shift(int.__rshift__),
    OPS["where"]: lambda a, b, _: _union(a, b),
}


def note_bounds(node: Node, found: Range) -> None:
    """Remember a range that holds all of a node's elements."""
    device = node.layout.device
    with device.driver.lock:
        node.bounds = found
        if node.epoch is device.tape.epoch:
            device.tape.bounds[node.index] = found


def known_bounds(node: Node) -> Range:
    """A range that holds a node's elements, as far as that is known without looking at any."""
    device = node.layout.device
    if node.bounds is None and node.host is None:
        with device.driver.lock:
            if node.buffer is None:
                device.tape.admit(node)
                note_bounds(node, _Ranges(device.tape).of_node(node.index))
    return node.bounds or range_of_dtype(node.layout.dtype)


class _Ranges:
    """Finds ranges that hold all the elements of a tape's integer nodes."""

    def __init__(self, tape: Tape) -> None:
        self._tape = tape
        self._known: dict[int, Range] = {}

    def of_node(self, index: int, depth: int = 0) -> Range:
        """The range of the node that instruction ``index`` computes."""
        if index not in self._known:
            self._known[index] = self._tape.bounds.get(index) or self._of_instruction(index, depth)
        return self._known[index]

    def _of_instruction(self, index: int, depth: int) -> Range:
        instruction = self._tape.decode(index)
        operation = instruction.operation
        if type(operation) is Input and isinstance(host := self._tape.inputs[index], np.ndarray):
            return int(host.min()), int(host.max())
        if depth < _MOST_DEPTH:
            if type(operation) is Map:
                return self._of(operation.value, instruction, depth + 1)
            if type(operation) is Update and operation.combine is None:
                old = self.of_node(instruction.array(0).node, depth + 1)
                return _union(old, self._of(operation.value, instruction, depth + 1))
        return range_of_dtype(operation.layout.dtype)

    def _of(self, value: Expression, instruction: Instruction, depth: int) -> Range:
        dtype = value.dtype
        low, high = whole = range_of_dtype(dtype)
        found: Range | None = None
        if dtype is dtypes.bool:
            return whole
        if isinstance(value, Constant):
            found = int(value.value.real), int(value.value.real)
        elif isinstance(value, Parameter):
            packed = self._tape.scalars[instruction.scalar(value.number)]
            number = int.from_bytes(packed, "little", signed=low < 0)
            found = None if type(packed) is Variable else (number, number)
        elif isinstance(value, Load) and value.source == POSITIONS:
            least, most = reach(value.access)
            found = value.shift + least, value.shift + most
        elif isinstance(value, Load):
            found = self.of_node(instruction.array(value.source).node, depth)
        elif isinstance(value, Apply):
            rule = _RULES.get(value.function)
            if rule and all(x.dtype not in dtypes.FLOATING for x in value.arguments):
                found = rule(*[self._of(x, instruction, depth) for x in value.arguments])
        # What overflows may be anything.
        return found if found and low <= found[0] and found[1] <= high else whole
