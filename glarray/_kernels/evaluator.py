"""Writes the straight-line GLSL that evaluates statements at a few positions at once.

A position is one index in each of a kernel's spaces: one space for elementwise work, two (row
and column) for a reduction. An invocation's *lanes* differ in only one space. Equal right-hand
sides become one variable, which is all the common-subexpression elimination there is.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from glarray import _dtypes as dtypes
from glarray._graph.access import Access
from glarray._graph.expression import (
    POSITIONS,
    Apply,
    Computed,
    Constant,
    Expression,
    Load,
    Parameter,
)
from glarray._graph.steps import Scatter, Statement
from glarray._kernels import routines
from glarray._kernels.functions import name_of
from glarray._kernels.primitive import Routine
from glarray._kernels.shader import Shader, View, is_aligned
from glarray._kernels.types import SHORT, WORDS, representation


class Block:
    """Lines of GLSL in one scope."""

    def __init__(self, outer: Block | None = None) -> None:
        self.lines: list[str] = []
        self._known: dict[str, str] = dict(outer._known) if outer else {}

    def let(self, kind: str, text: str) -> str:
        """A variable of the type ``kind`` that holds ``text``."""
        name = self._known.get(text)
        if name is None:
            name = self._known[text] = f"v{len(self._known)}"
            self.lines.append(f"{kind} {name} = {text};")
        return name

    def nest(self, header: str, inner: Block) -> None:
        """Append a loop or a branch."""
        self.lines += [header + " {", *(f"    {line}" for line in inner.lines), "}"]

    def function(self, signature: str) -> str:
        """The lines as the body of a function."""
        outer = Block()
        outer.nest(signature, self)
        return "\n".join(outer.lines) + "\n"


class Space(NamedTuple):
    """The positions that an invocation's lanes take along one dimension of a kernel.

    A lane past the end repeats the last index, so that its loads are safe. ``valid`` has the GLSL
    condition under which each lane is not such a repeat, or "" if it never is.
    ``consecutive`` lanes follow each other from a multiple of their number.
    """

    indices: Sequence[str]
    valid: Sequence[str]
    consecutive: bool = False


def lanes_from(first: str, end: str, lanes: int, step: int = 1) -> Space:
    """Lanes that lie ``step`` apart, from an index that is known to be below ``end``."""
    later = [f"{first} + {lane * step}" for lane in range(1, lanes)]
    indices = [first, *(f"min({index}, {end} - 1)" for index in later)]
    return Space(indices, ["", *(f"{index} < {end}" for index in later)], step == 1 and lanes > 1)


def is_run(walk: Access, others: Sequence[Access], lanes: int, load: Load) -> bool:
    """Whether consecutive lanes along ``walk`` are neighbours in storage, and aligned."""
    if not walk or walk[-1][1] != 1 or not is_aligned(load):
        return False
    if lanes < representation(load.dtype).per_word:
        return False
    strides = [stride for access in (walk[:-1], *others) for _, stride in access]
    return not any(value % lanes for value in (*strides, *[walk[-1][0]] * (len(walk) > 1)))


def load_run(shader: Shader, block: Block, view: View, place: str, lanes: int) -> list[str]:
    """Variables with the consecutive elements that start at ``place``."""
    pieces, values = shader.load_run(view, place, lanes)
    names = [block.let(WORDS[lanes * view.dtype.itemsize // len(pieces)], p) for p in pieces]
    return [block.let(SHORT[view.dtype], value.format(*names)) for value in values]


def unravel(
    shader: Shader, block: Block, index: str, counts: Mapping[str, int]
) -> tuple[dict[str, str], str]:
    """The indices along axes of these sizes, innermost first, and the quotient that is left."""
    indices = {}
    for name, count in counts.items():
        quotient = block.let("int", shader.divide(index, count, name))
        indices[name], index = f"{index} - {quotient} * {shader.integer(name, count)}", quotient
    return indices, index


class Evaluator:
    """Evaluates expressions and stores statements, in one block.

    ``split`` gives an access's walk in each of ``spaces``. ``values`` holds the variables of the
    statements that are already evaluated, for each lane or for all.
    """

    def __init__(
        self,
        shader: Shader,
        block: Block,
        spaces: Sequence[Space],
        values: dict[int, list[str]] | None = None,
        split: Callable[[Access], Sequence[Access]] = lambda access: (access,),
    ) -> None:
        self.shader, self.block, self.spaces, self.split = shader, block, spaces, split
        self.values = dict(values or {})
        self.lanes = max(len(space.indices) for space in spaces)
        self._wide = next(k for k, s in enumerate(spaces) if len(s.indices) == self.lanes)
        self._done: dict[int, list[str]] = {}

    def define(self, statement: Statement) -> list[str]:
        """Evaluate a statement, for later ones to use."""
        values = self.values[statement.node] = self.evaluate(statement.value)
        return values

    def evaluate(self, expression: Expression) -> list[str]:
        """The value in each lane."""
        if id(expression) not in self._done:
            values = self._evaluate(expression)
            self._done[id(expression)] = values * (self.lanes // len(values))
        return self._done[id(expression)]

    def _evaluate(self, expression: Expression) -> list[str]:
        shader, kind = self.shader, SHORT[expression.dtype]
        if isinstance(expression, Load):
            return self.values.get(expression.source) or self._load(expression)
        if isinstance(expression, Parameter):
            return [shader.parameter(expression)]
        if isinstance(expression, Constant):
            return [shader.constant(id(expression), expression.value, expression.dtype)]
        if not isinstance(expression, Apply):
            raise AssertionError("only a primitive reads a whole view")
        arguments = expression.arguments
        if isinstance(expression.function, Routine):
            name, arguments = routines.define(shader, expression.function, arguments, self.element)
        elif isinstance(computed := arguments[-1], Computed):  # FETCH
            start, places = shader.start(computed.view), self.evaluate(arguments[0])
            return [
                self.block.let(kind, self.element(computed, f"{start} + {at}")) for at in places
            ]
        else:
            name = name_of(expression)
        columns = [self.evaluate(argument) for argument in arguments]
        shader.ops[expression.function.name] = None
        rows = zip(*columns, strict=True) if columns else [()]
        return [self.block.let(kind, f"{name}({', '.join(row)})") for row in rows]

    def element(self, computed: Computed, place: str) -> str:
        """The call that computes an element of a node that is not stored."""
        shader = self.shader
        if computed not in shader.routines:
            name = shader.routines[computed] = f"computed{len(shader.routines)}"
            block = Block()
            (value,) = Evaluator(shader, block, [Space(["place"], [""])]).evaluate(computed.value)
            block.lines.append(f"return {value};")
            shader.definitions.append(block.function(f"{SHORT[computed.dtype]} {name}(int place)"))
        return f"{shader.routines[computed]}({place})"

    def _walk(self, walk: Access, index: str) -> list[str]:
        """The terms whose sum is the offset of element ``index`` of an access.

        For sizes (m, n) and strides (s, t) that is ``i / n * s + i % n * t``. Writing the remainder
        out gives ``i * t + i / n * (s - n * t)``, which needs only one division for each axis.
        """
        terms, divisor, covered = [], 1, 0
        for axis, (size, stride) in enumerate(reversed(walk)):
            if stride != covered:
                quotient = (
                    self.block.let("int", self.shader.divide(index, divisor)) if axis else index
                )
                if stride == 1 and not axis:
                    terms.append(quotient)
                else:
                    terms.append(
                        f"{quotient} * {self.shader.integer((walk, axis), stride - covered)}"
                    )
            divisor, covered = divisor * size, size * stride
        return terms

    def offset(self, access: Access, lane: int) -> str:
        """How far a lane's element is from the first element of a view."""
        terms = []
        for walk, space in zip(self.split(access), self.spaces, strict=False):
            lanes = len(space.indices)
            if lane and space.consecutive and len(walk) > 1 and walk[-1][0] % lanes == 0:
                # The lanes share a row, so the first one's divisions serve them all.
                terms += self._walk(walk, space.indices[0])
                if stride := walk[-1][1]:
                    terms.append(f"{lane} * {self.shader.integer((walk, 0), stride)}")
            elif any(stride for _, stride in walk):
                index = space.indices[lane % lanes]
                terms += self._walk(
                    walk, index if index.isidentifier() else self.block.let("int", index)
                )
        return self.block.let("int", " + ".join(terms)) if terms else "0"

    def place(self, load: Load, lane: int = 0) -> str:
        """Where a lane's element is in its binding."""
        return f"{self.shader.start(load)} + {self.offset(load.access, lane)}"

    def is_run(self, load: Load) -> bool:
        """Whether the lanes can move their elements of ``load`` as one."""
        walks = list(self.split(load.access))
        consecutive = self.spaces[self._wide].consecutive
        return consecutive and is_run(walks.pop(self._wide), walks, self.lanes, load)

    def _load(self, load: Load) -> list[str]:
        shader, let, kind, lanes = self.shader, self.block.let, SHORT[load.dtype], range(self.lanes)
        if load.source == POSITIONS:
            first = shader.constant(("position", load.shift, load.dtype), load.shift, load.dtype)
            text = "{} + {}" if load.dtype is dtypes.int32 else "add_i64({}, cast_i32_i64({}))"
            return [let(kind, text.format(first, self.offset(load.access, k))) for k in lanes]
        if self.is_run(load):
            return load_run(shader, self.block, load, self.place(load), self.lanes)
        return [let(kind, shader.load(load, self.place(load, lane))) for lane in lanes]

    def stores_run(self, statement: Statement) -> bool:
        """Whether the lanes can store a statement as one.

        Lanes past the end write too, which is harmless only in a buffer's padding.
        """
        place = statement.target
        if isinstance(statement, Scatter) or not self.is_run(place):
            return False
        size = self.split(place.access)[self._wide][-1][0]
        ends = place.offset is None and place.shift + size == self.shader.extents[place.source].size
        return size % self.lanes == 0 or ends

    def store(self, statement: Statement, values: Sequence[str], guard: str = "") -> list[str]:
        """The lines that store a statement. They go last, so that no load waits for them."""
        shader, place = self.shader, statement.target
        if self.stores_run(statement):
            lines = shader.store_run(place, self.place(place), values)
            return [_guarded([guard], line) for line in lines]
        lines = []
        for lane, valid in enumerate(self.spaces[self._wide].valid):
            if isinstance(statement, Scatter):
                index = self.evaluate(statement.index)[lane]
                inside, at = f"{index} >= 0", f"{shader.start(place)} + {index}"
            else:
                inside, at = "", self.place(place, lane)
            if isinstance(statement, Scatter) and statement.atomic:
                line = shader.atomic(place, at, statement.atomic, values[lane]) + ";"
            else:
                line = shader.store(place, at, values[lane])
            lines.append(_guarded([guard, valid, inside], line))
        return lines


def _guarded(conditions: Sequence[str], line: str) -> str:
    condition = " && ".join(filter(None, conditions))
    return f"if ({condition}) {line}" if condition else line
