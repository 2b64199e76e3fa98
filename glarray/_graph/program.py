"""Programs: instructions in a typed and frozen form, with no data.

An instruction's number is also that of the node that it computes. The values of scalars and view
offsets are not part of a program; it refers to them by number, and each run supplies them.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from glarray._graph.expression import Offset
from glarray._graph.operation import Input, Operation


class ArrayOperand(NamedTuple):
    """A view of a node, which starts at its first element if there is no offset."""

    node: int
    offset: Offset | None = None


class ScalarOperand(NamedTuple):
    """One of a run's scalars."""

    number: int


class Instruction(NamedTuple):
    """An operation, and what to apply it to."""

    operation: Operation
    operands: tuple[ArrayOperand | ScalarOperand, ...] = ()

    @property
    def sources(self) -> list[int]:
        """The nodes that it reads."""
        return [operand.node for operand in self.operands if isinstance(operand, ArrayOperand)]

    def array(self, position: int) -> ArrayOperand:
        """The operand that the operation reads as an array."""
        operand = self.operands[position]
        if not isinstance(operand, ArrayOperand):
            raise AssertionError(f"operand {position} of {self.operation} is a scalar")
        return operand

    def scalar(self, position: int) -> int:
        """The number of the scalar that the operation reads as this operand."""
        operand = self.operands[position]
        if not isinstance(operand, ScalarOperand):
            raise AssertionError(f"operand {position} of {self.operation} is an array")
        return operand.number


@dataclass(frozen=True)
class Program:
    """What to compute. Each instruction reads only earlier ones."""

    instructions: tuple[Instruction, ...]
    outputs: frozenset[int]  # the nodes that are needed afterwards, stored or deferred
    wanted: frozenset[int] = frozenset()  # those of them that must be stored

    @property
    def inputs(self) -> list[int]:
        """The nodes whose data the caller supplies."""
        return [k for k, (operation, _) in enumerate(self.instructions) if type(operation) is Input]
