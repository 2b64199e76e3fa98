"""Expressions: the value of one element, as a tree over stored nodes and scalars.

In an operation, a leaf refers to an operand by its position. The scheduler replaces that by the
number of a node or a scalar, and grafts in the trees of other operations, which is inlining.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from glarray._dtypes import NEEDS_DOUBLES, DType, Scalar, int32
from glarray._graph.access import Access, Shape, compose

# The source whose every element is its own index. It takes no memory.
POSITIONS = -1

# Offsets that are multiples of this are told apart from the rest, to allow wide loads.
ALIGNMENT = 4


class Offset(NamedTuple):
    """Where a view starts. The value is a parameter of the plan; only its number is in the key."""

    number: int
    aligned: bool


class Load(NamedTuple):
    """The element of ``source`` that ``access`` gives for the current position."""

    dtype: DType
    source: int
    access: Access
    offset: Offset | None = None
    shift: int = 0


class RandomAccess(NamedTuple):
    """A stored view that a primitive reads wherever it likes."""

    dtype: DType
    source: int
    shape: Shape
    strides: Shape
    offset: Offset | None = None


@dataclass(frozen=True, slots=True)
class Parameter:
    """A Python scalar that may differ each time the plan runs."""

    dtype: DType
    number: int


@dataclass(frozen=True, slots=True)
class Constant:
    """A number that follows from shapes and dtypes. It too reaches the shader as a uniform."""

    dtype: DType
    value: Scalar


class Computed:
    """A view of a node that is not stored. Whoever reads an element computes ``value`` there."""

    __slots__ = ("dtype", "reads", "value", "view")

    def __init__(self, view: RandomAccess, value: Expression) -> None:
        self.view, self.value, self.dtype = view, value, view.dtype
        # To the kernel, the value's loads are at any place and not at its own position.
        sources = {read.source: read.dtype for read in reads_of(value) if read.source != POSITIONS}
        self.reads = tuple([RandomAccess(dtype, node, (), ()) for node, dtype in sources.items()])


class Function(Protocol):
    """What the scheduler needs to know about a function of elements."""

    @property
    def name(self) -> str:
        """The name shown in profiles."""

    def cost(self, dtype: DType) -> int:
        """Its code size on arguments of this dtype, where an addition is 1."""

    def loops(self, dtype: DType) -> int:
        """The most loop iterations that one call runs."""


class Fetch:
    """``Apply(FETCH, dtype, place, computed)`` is the element so far past the start of the view."""

    name = "slice"
    place_dtype = int32

    def cost(self, dtype: DType) -> int:
        """Its code size."""
        return 2

    def loops(self, dtype: DType) -> int:
        """It has no loop."""
        return 0


FETCH = Fetch()


class Apply:
    """A function of other expressions, with totals over its tree."""

    __slots__ = (
        "arguments",
        "cost",
        "count",
        "doubles_cost",
        "dtype",
        "function",
        "loops",
        "reads",
        "scalars",
    )

    def __init__(self, function: Function, dtype: DType, *arguments: Expression) -> None:
        self.function = function
        self.dtype = dtype
        self.arguments = arguments
        operand = arguments[0].dtype if arguments else dtype
        self.cost: int = function.cost(operand)
        self.doubles_cost = self.cost if operand in NEEDS_DOUBLES or dtype in NEEDS_DOUBLES else 0
        self.loops: int = function.loops(operand)
        self.count: int = 1
        self.scalars: int = 0  # words of uniforms
        reads: dict[Load | RandomAccess, None] = {}
        for argument in dict.fromkeys(arguments):
            if isinstance(argument, Apply):
                self.cost += argument.cost
                self.doubles_cost += argument.doubles_cost
                self.count += argument.count
                self.loops += argument.loops
                self.scalars += argument.scalars
                reads.update(dict.fromkeys(argument.reads))
            elif isinstance(argument, Load | RandomAccess):
                reads[argument] = None
            elif isinstance(argument, Computed):
                inner = argument.value
                self.cost += cost_of(inner)
                self.doubles_cost += doubles_cost_of(inner)
                self.count += inner.count if isinstance(inner, Apply) else 0
                self.scalars += uniform_words([inner], [argument.view, *reads_of(inner)])
                reads.update(dict.fromkeys(argument.reads))
            else:
                self.scalars += max(argument.dtype.itemsize // 4, 1)
        self.reads: tuple[Load | RandomAccess, ...] = tuple(reads)


Leaf = Load | RandomAccess | Computed | Parameter | Constant
Expression = Leaf | Apply


def reads_of(expression: Expression) -> tuple[Load | RandomAccess, ...]:
    """The distinct loads and whole views in an expression, positions included."""
    if isinstance(expression, Apply | Computed):
        return expression.reads
    return (expression,) if isinstance(expression, Load | RandomAccess) else ()


def loads_of(expression: Expression) -> list[Load]:
    """The distinct loads in an expression, positions included."""
    return [read for read in reads_of(expression) if isinstance(read, Load)]


def nodes_read(expression: Expression) -> set[int]:
    """The nodes that an expression loads from."""
    return {read.source for read in reads_of(expression)} - {POSITIONS}


def cost_of(expression: Expression) -> int:
    """The code size of an expression."""
    return expression.cost if isinstance(expression, Apply) else 0


def doubles_cost_of(expression: Expression) -> int:
    """The part of that which works on doubles."""
    return expression.doubles_cost if isinstance(expression, Apply) else 0


def loops_of(expression: Expression) -> int:
    """The most loop iterations that an expression runs for one element."""
    return expression.loops if isinstance(expression, Apply) else 0


def uniform_words(values: Iterable[Expression], reads: Iterable[Load | RandomAccess]) -> int:
    """An upper bound on the uniforms of some expressions: scalars, offsets, strides, divisors."""
    words = sum(value.scalars if isinstance(value, Apply) else 4 for value in values)
    axes = (len(read.access if isinstance(read, Load) else read.shape) for read in reads)
    return words + sum(3 + 3 * count for count in axes)


def substitute(expression: Expression, replace: Callable[[Leaf], Expression]) -> Expression:
    """Rebuild an expression with its leaves replaced. Shared subtrees stay shared."""
    done: dict[int, Expression] = {}

    def visit(node: Expression) -> Expression:
        if id(node) not in done:
            if isinstance(node, Apply):
                done[id(node)] = Apply(node.function, node.dtype, *map(visit, node.arguments))
            else:
                done[id(node)] = replace(node)
        return done[id(node)]

    return visit(expression)


def with_loads(expression: Expression, loads: dict[Load, Load]) -> Expression:
    """The same expression with other loads."""
    return substitute(expression, lambda leaf: loads[leaf] if isinstance(leaf, Load) else leaf)


def seen_through(value: Expression, view: Access) -> Expression | None:
    """``value`` as read through a view that covers it, if its loads can follow the view."""
    loads = {}
    for load in loads_of(value):
        access = compose(view, load.access)
        if access is None:
            return None
        loads[load] = load._replace(access=access)
    return with_loads(value, loads)
