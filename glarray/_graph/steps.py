"""Steps: what the scheduler decides and the code generator turns into launches.

A kernel is a list of statements over one run of positions. Nodes keep their numbers from the
program, and the scheduler's own temporaries follow those.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from glarray._dtypes import DType
from glarray._graph.access import Access, footprint
from glarray._graph.expression import (
    POSITIONS,
    Computed,
    Constant,
    Expression,
    Function,
    Load,
    Parameter,
    RandomAccess,
    reads_of,
)

if TYPE_CHECKING:
    from glarray._gl.texture_config import TextureConfig


class Extent(NamedTuple):
    """How much a node holds."""

    dtype: DType
    size: int


# Statements.


@dataclass(eq=False, slots=True)
class Statement:
    """Computes ``value`` at each position of its kernel, for the elements of ``target``.

    A later statement of the kernel that loads exactly ``target`` takes the value from a register,
    so it need be ``stored`` only if something outside the kernel reads it.
    """

    target: Load
    value: Expression
    stored: bool = False

    @property
    def node(self) -> int:
        """The node that it computes."""
        return self.target.source

    def reads(self) -> Sequence[Load | RandomAccess]:
        """All that it loads, positions included."""
        return reads_of(self.value)


@dataclass(eq=False, slots=True)
class Assign(Statement):
    """``target = value``, for all of a new node."""


@dataclass(eq=False, slots=True)
class RowAssign(Statement):
    """In a kernel that reduces, a function of the totals: one result for each row."""


@dataclass(eq=False, slots=True)
class RowWrite(RowAssign):
    """A RowAssign into a part of a node, like a RegionWrite. ``target`` walks the rows."""


@dataclass(eq=False, slots=True, kw_only=True)
class Accumulate(Statement):
    """Combines ``value`` over each row."""

    combine: Function


@dataclass(eq=False, slots=True)
class OwnResult(Statement):
    """Stands for what the kernel of a product or of a primitive computes by itself."""

    @classmethod
    def into(cls, target: Load) -> OwnResult:
        """The statement for this node. Its value reads nothing and costs nothing."""
        return cls(target, Constant(target.dtype, 0))


@dataclass(eq=False, slots=True)
class RegionWrite(Statement):
    """``target = value``, for a part of a node whose storage already holds the rest."""


@dataclass(eq=False, slots=True, kw_only=True)
class Overlay(Statement):
    """Fills all of a new node: with ``value`` inside ``target``, and ``background`` elsewhere."""

    background: Load

    def reads(self) -> Sequence[Load | RandomAccess]:
        """All that it loads, positions included."""
        return (*reads_of(self.value), self.background)


@dataclass(eq=False, slots=True, kw_only=True)
class Scatter(Statement):
    """``target[index] = value`` wherever ``index`` is not negative, in storage that is filled."""

    index: Expression
    atomic: Literal["add", "max"] | None = None  # joins the value with what is there

    def reads(self) -> Sequence[Load | RandomAccess]:
        """All that it loads, positions included."""
        return (*reads_of(self.value), *reads_of(self.index))


def is_per_row(statement: Statement) -> bool:
    """Whether a statement of a kernel that reduces has one result for each row."""
    return isinstance(statement, Accumulate | RowAssign)


# Generated kernels.


@dataclass(slots=True)
class FusedKernel:
    """Statements over one run of ``size`` positions. ``tuned`` allows work groups to cooperate."""

    size: int
    statements: list[Statement]
    tuned: bool

    def reads(self) -> set[int]:
        """The nodes that it reads from memory."""
        sources = {read.source for s in self.statements for read in s.reads()}
        return sources - {POSITIONS} - {s.node for s in self.statements}

    def writes(self) -> list[int]:
        """The nodes that it stores."""
        return [s.node for s in self.statements if s.stored]


@dataclass(slots=True)
class MapKernel(FusedKernel):
    """Elementwise work: some Assigns, or one RegionWrite, Overlay or Scatter."""


@dataclass(slots=True)
class ReduceKernel(FusedKernel):
    """Walks the rows that ``output_map`` forms, each in ``splits`` runs.

    A statement in phase n + 1 walks its row again, once the totals of phase n are in.
    """

    output_map: Access
    splits: int
    phases: dict[int, int]  # by node

    @property
    def rows(self) -> int:
        """How many results each reduction has, partial ones aside."""
        return footprint(self.output_map)


@dataclass(slots=True)
class EpilogueKernel(FusedKernel):
    """An OwnResult, and then the Assigns that are its epilogue."""

    def operand_reads(self) -> Sequence[Load | RandomAccess]:
        """What it loads for its own result."""
        raise NotImplementedError

    def reads(self) -> set[int]:
        """The nodes that it reads from memory."""
        return FusedKernel.reads(self) | {read.source for read in self.operand_reads()}


@dataclass(slots=True)
class PrimitiveKernel(EpilogueKernel):
    """A hand-written kernel that stores each element of its one output once."""

    call: HandWrittenKernel

    def operand_reads(self) -> Sequence[Load | RandomAccess]:
        """What it loads for its arguments."""
        return self.call.argument_reads()


@dataclass(slots=True)
class MatmulKernel(EpilogueKernel):
    """A matrix product."""

    left: RandomAccess
    right: RandomAccess
    method: MatmulMethod
    splits: int
    prologue: tuple[Computed | None, Computed | None] = (None, None)  # for a factor not in memory

    def operand_reads(self) -> Sequence[Load | RandomAccess]:
        """What it loads for the two factors."""
        factors = zip(self.prologue, (self.left, self.right), strict=True)
        return [read for computed, view in factors for read in reads_of(computed or view)]


class MatmulMethod(Protocol):
    """One of matmul's kernels, as the scheduler and the code generator see it."""

    has_epilogue: bool

    def times_read(
        self, config: TextureConfig, left: RandomAccess, right: RandomAccess
    ) -> tuple[int, int] | None:
        """How often it loads each element of the two factors, if it can compute them instead."""

    def count_splits(self, config: TextureConfig, left: RandomAccess, right: RandomAccess) -> int:
        """Into how many runs to cut the sums, so that they are short and the device is busy."""

    def lower(self, config: TextureConfig, extents: Sequence[Extent], kernel: MatmulKernel) -> Any:
        """The kernel's launch."""


# Other steps.


class HandWrittenKernel(NamedTuple):
    """A launch of a hand-written compute shader."""

    function: Function
    arguments: tuple[RandomAccess | Computed | Parameter, ...]
    outputs: tuple[RandomAccess, ...]
    groups: int
    work: int

    def argument_reads(self) -> Sequence[Load | RandomAccess]:
        """What it loads for its arguments."""
        return [read for argument in self.arguments for read in reads_of(argument)]

    def reads(self) -> set[int]:
        """The nodes that it only reads."""
        return {read.source for read in self.argument_reads()}

    def writes(self) -> list[int]:
        """The nodes that it stores."""
        return [output.source for output in self.outputs]


@dataclass(frozen=True, slots=True)
class Allocate:
    """Gives a node storage with nothing in it, ahead of writes that fill it."""

    node: int

    def reads(self) -> set[int]:
        """No node."""
        return set()

    def writes(self) -> list[int]:
        """The node."""
        return [self.node]


@dataclass(frozen=True, slots=True)
class _FromBase(Allocate):
    base: int

    def reads(self) -> set[int]:
        return {self.base}


@dataclass(frozen=True, slots=True)
class TakeOver(_FromBase):
    """Gives a node the very storage of ``base``, which nothing needs any more, ahead of a write."""


@dataclass(frozen=True, slots=True)
class Copy(_FromBase):
    """Gives a node a copy of the storage of ``base``, ahead of a write."""


Step = FusedKernel | HandWrittenKernel | Allocate
