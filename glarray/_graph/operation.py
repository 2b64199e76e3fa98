"""Operations: what an instruction does, without its data.

An operation is made once for each combination of operand layouts and is compared by identity. It
says what to compute, not in how many passes or with which tiles: the scheduler chooses those.
Nothing changes an operation once it is on a tape.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

from glarray._dtypes import DType
from glarray._graph.access import Access, Shape, count, footprint
from glarray._graph.expression import (
    POSITIONS,
    Expression,
    Function,
    Load,
    Parameter,
    RandomAccess,
    reads_of,
)
from glarray._graph.layout import Layout
from glarray._graph.steps import MatmulMethod

MIN_EXPANSION = 4  # how much larger than its inputs a result must be to count as one
_ANY_NUMBER = 1 << 62

# Makes an operation from its sizes. Operations that differ only in sizes have the same form.
Form = Callable[[tuple[int, ...]], "Operation"]


@dataclass(eq=False, slots=True)
class Operation:
    """``layout`` is that of the result."""

    layout: Layout
    form: Form | None = field(default=None, init=False, repr=False)
    sizes: tuple[int, ...] = field(default=(), init=False, repr=False)
    # What cutting a tape needs to know without the expressions: at most how many positions it
    # walks, and the operands that a Map reads too much of to be an expansion of them.
    positions: int = field(default=_ANY_NUMBER, init=False, repr=False)
    bulk: tuple[int, ...] = field(default=(), init=False, repr=False)
    has_value: ClassVar[bool] = True

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> object:
            if name not in self.__slots__:
                raise AttributeError(name)
            whole = self.form(self.sizes)  # this is an outline
            for own in self.__slots__:
                setattr(self, own, getattr(whole, own))
            return getattr(whole, name)


def outline(
    kind: Any,
    layout: Layout,
    positions: int,
    bulk: tuple[int, ...],
    form: Form,
    sizes: tuple[int, ...],
) -> Operation:
    """An operation whose subclass's fields are made only when one is read, which is seldom."""
    operation: Operation = kind.__new__(kind)
    operation.layout = layout
    operation.positions, operation.bulk = positions, bulk
    operation.form, operation.sizes = form, sizes
    return operation


@dataclass(eq=False, slots=True)
class Input(Operation):
    """A value that was finished before the tape began."""


@dataclass(eq=False, slots=True)
class Empty(Operation):
    """Storage whose every element is about to be written."""


@dataclass(eq=False, slots=True)
class Map(Operation):
    """Each element is ``value`` at that position."""

    value: Expression

    def __post_init__(self) -> None:
        self.positions = size = self.layout.size
        self.bulk = tuple([r.source for r in reads_of(self.value) if not is_spread(r, size)])


def is_spread(read: Load | RandomAccess, size: int) -> bool:
    """Whether a read that serves ``size`` positions takes far fewer elements from memory."""
    return isinstance(read, Load) and (
        read.source == POSITIONS or footprint(read.access) * MIN_EXPANSION <= size
    )


@dataclass(eq=False, slots=True)
class Reduce(Operation):
    """Combines ``value`` over all the positions that ``output_map`` sends to one element."""

    value: Expression
    combine: Function
    output_map: Access  # has stride 0 on the reduced axes

    def __post_init__(self) -> None:
        self.positions = count(self.output_map)


@dataclass(eq=False, slots=True)
class Matmul(Operation):
    """The matrix product of two stacks with equal batch shapes, by one of matmul's kernels."""

    left: RandomAccess
    right: RandomAccess
    method: MatmulMethod


@dataclass(eq=False, slots=True)
class Partial(Operation):
    """Split-K: ``whole`` with its sums cut into ``splits`` runs, and one result for each run.

    Only the scheduler makes these. The results lie along a new first axis.
    """

    whole: Reduce | Matmul
    splits: int


@dataclass(eq=False, slots=True)
class Update(Operation):
    """Operand 0, but with ``value`` in ``region``.

    With an ``index``, each value goes that many places past its place in the region, or
    nowhere if the index is negative. Values that meet there are joined by ``combine``.
    """

    region: Load
    value: Expression
    index: Expression | None = None
    combine: Literal["add", "max"] | None = None
    # The views of operand 0 that the value comes from miss the region, unless they start with it.
    disjoint: bool = False
    # Operand 0 is a write too, and no two regions meet, back to the last write that is not `apart`.
    apart: bool = False

    def __post_init__(self) -> None:
        if self.index is None:
            self.positions = count(self.region.access)


class NewArray(NamedTuple):
    """An output of a hand-written kernel that starts with nothing in it."""

    dtype: DType
    shape: Shape


@dataclass(eq=False, slots=True)
class KernelCall(Operation):
    """A hand-written compute shader. Its outputs are the values of KernelResult instructions.

    An output that is a view of an operand starts with that operand's elements.
    """

    function: Function
    arguments: tuple[RandomAccess | Parameter, ...]
    outputs: tuple[RandomAccess | NewArray, ...]
    groups: int
    work: int
    has_value: ClassVar[bool] = False


@dataclass(eq=False, slots=True)
class KernelResult(Operation):
    """Output ``number`` of the KernelCall that is operand 0."""

    number: int
