"""Operations: what an instruction does, without its data.

An operation is made once for each combination of operand layouts and is compared by identity. It
says what to compute, not in how many passes or with which tiles: the scheduler chooses those.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

from glarray._dtypes import DType
from glarray._graph.access import Access, Shape
from glarray._graph.expression import Expression, Function, Load, Parameter, RandomAccess
from glarray._graph.layout import Layout
from glarray._graph.steps import MatmulMethod


@dataclass(frozen=True, eq=False, slots=True)
class Operation:
    """``layout`` is that of the result. ``scalars`` numbers the operands that are scalars."""

    layout: Layout
    scalars: frozenset[int]
    has_value: ClassVar[bool] = True


@dataclass(frozen=True, eq=False, slots=True)
class Input(Operation):
    """A value that was finished before the tape began."""


@dataclass(frozen=True, eq=False, slots=True)
class Empty(Operation):
    """Storage whose every element is about to be written."""


@dataclass(frozen=True, eq=False, slots=True)
class Map(Operation):
    """Each element is ``value`` at that position."""

    value: Expression


@dataclass(frozen=True, eq=False, slots=True)
class Reduce(Operation):
    """Combines ``value`` over all the positions that ``output_map`` sends to one element."""

    value: Expression
    combine: Function
    output_map: Access  # has stride 0 on the reduced axes


@dataclass(frozen=True, eq=False, slots=True)
class Matmul(Operation):
    """The matrix product of two stacks with equal batch shapes, by one of matmul's kernels."""

    left: RandomAccess
    right: RandomAccess
    method: MatmulMethod


@dataclass(frozen=True, eq=False, slots=True)
class Partial(Operation):
    """Split-K: ``whole`` with its sums cut into ``splits`` runs, and one result for each run.

    Only the scheduler makes these. The results lie along a new first axis.
    """

    whole: Reduce | Matmul
    splits: int


@dataclass(frozen=True, eq=False, slots=True)
class Update(Operation):
    """Operand 0, but with ``value`` in ``region``.

    With an ``index``, each value goes that many places past its place in the region, or
    nowhere if the index is negative. Values that meet there are joined by ``combine``.
    """

    region: Load
    value: Expression
    index: Expression | None = None
    combine: Literal["add", "max"] | None = None
    disjoint: bool = False  # the value is a view of operand 0 that does not touch the region


class NewArray(NamedTuple):
    """An output of a hand-written kernel that starts with nothing in it."""

    dtype: DType
    shape: Shape


@dataclass(frozen=True, eq=False, slots=True)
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


@dataclass(frozen=True, eq=False, slots=True)
class KernelResult(Operation):
    """Output ``number`` of the KernelCall that is operand 0."""

    number: int
