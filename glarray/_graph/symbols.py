"""Symbols: integers that note what is done with them.

Ordinary code runs on symbols as it would on their values. Their trace then holds each formula that
it computed, and each condition that it branched on. Whatever needs a plain number, such as a range
or a piece of text, gets one under the condition that the symbol keeps that value. So a trace holds
for all values that meet its conditions, and the traced code needs to know nothing of it.

Only a failed look-up goes unnoticed. Code that gets symbols may use them as keys to share equal
things, but may not conclude from a missing key that two sizes differ.
"""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable, Collection
from typing import Any

_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": operator.floordiv,
    "%": operator.mod,
    "&": operator.and_,
    "<<": operator.lshift,
    ">>": operator.rshift,
}
_COMMUTATIVE = frozenset("+*&")
_NEUTRAL = {"+": 0, "-": 0, "*": 1, "//": 1, "<<": 0, ">>": 0}  # as the second operand
_trace_numbers = itertools.count()


class Trace:
    """The formulas and conditions of some symbols."""

    def __init__(self) -> None:
        self.number = next(_trace_numbers)
        self.is_open = True
        self._symbols: dict[str, Symbol] = {}  # by formula, each after those that it uses
        self._conditions: dict[str, tuple[Symbol, ...]] = {}

    def symbol(self, formula: str, value: int, *operands: Symbol | int) -> Symbol:
        """The one symbol for a formula in Python, which has a ``{}`` for each operand."""
        text = formula.format(*map(spelled, operands))
        if text not in self._symbols:
            uses = tuple(x for x in operands if isinstance(x, Symbol))
            self._symbols[text] = Symbol(self, f"n{len(self._symbols)}", value, uses)
        return self._symbols[text]

    def require(self, first: Symbol, relation: str, second: Symbol | int) -> None:
        """Note a condition that holds."""
        uses = tuple(x for x in (first, second) if isinstance(x, Symbol))
        self._conditions[f"{first.name} {relation} {spelled(second)}"] = uses

    def close(self) -> None:
        """End the trace. Its symbols may linger as keys of caches, where they equal nothing."""
        self.is_open = False
        self._symbols, self._conditions = {}, {}

    def statements(self, results: Collection[Symbol]) -> list[str]:
        """Python that computes the results, and returns None as soon as a condition fails."""
        checks: dict[str, list[str]] = {symbol.name: [] for symbol in self._symbols.values()}
        order = {name: number for number, name in enumerate(checks)}
        needed = {symbol.name for symbol in results}
        for condition, uses in self._conditions.items():
            checks[max((x.name for x in uses), key=order.__getitem__)].append(condition)
            needed.update(x.name for x in uses)
        lines: list[str] = []
        for formula, symbol in reversed(self._symbols.items()):
            conditions = symbol.range_conditions() + checks[symbol.name]
            if conditions:
                lines.append(f"if not ({' and '.join(conditions)}): return None")
            if conditions or symbol.name in needed:
                lines.append(f"{symbol.name} = {formula}")
                needed.update(x.name for x in symbol.uses)
        return lines[::-1]


def spelled(number: Symbol | int) -> str:
    """A symbol's name or a number's digits, for use in a formula."""
    return number.name if isinstance(number, Symbol) else f"({int(number)})"


def _value_of(number: Symbol | int) -> int:
    return number.value if isinstance(number, Symbol) else number


def _calculate(trace: Trace, first: Any, sign: str, second: Any) -> Any:
    function = _ARITHMETIC[sign]
    if isinstance(first, float) or isinstance(second, float):
        return function(float(first), float(second))
    if not (isinstance(first, Symbol | int) and isinstance(second, Symbol | int)):
        return NotImplemented
    value = function(_value_of(first), _value_of(second))
    # A template checks its conditions in another order, and must not raise before it fails one.
    if isinstance(second, Symbol) and sign in ("//", "%", "<<", ">>"):
        second.keep_sign(may_be_zero=sign in ("<<", ">>"))
    first, second = (x.simplified() if isinstance(x, Symbol) else x for x in (first, second))
    if sign in _COMMUTATIVE and spelled(first) < spelled(second):  # which puts a number second
        first, second = second, first
    if not isinstance(second, Symbol):
        if not isinstance(first, Symbol) or (sign, second) in (("*", 0), ("%", 1)):
            return value
        if second == _NEUTRAL.get(sign):
            return first
    elif first is second and sign in ("-", "//", "%"):
        return value
    return trace.symbol(f"{{}} {sign} {{}}", value, first, second)


def _operators(sign: str) -> tuple[Callable[[Symbol, Any], Any], Callable[[Symbol, Any], Any]]:
    return (
        lambda self, other: _calculate(self.trace, self, sign, other),
        lambda self, other: _calculate(self.trace, other, sign, self),
    )


class Symbol:
    """An integer that is ``value`` in this trace, and may be any from ``low`` to ``high`` later."""

    __slots__ = ("high", "low", "name", "trace", "uses", "value")

    def __init__(self, trace: Trace, name: str, value: int, uses: tuple[Symbol, ...]) -> None:
        self.trace, self.name, self.value, self.uses = trace, name, value, uses
        self.low: float = -math.inf
        self.high: float = math.inf

    def simplified(self) -> Symbol | int:
        """The value, if the conditions so far allow no other."""
        if not self.trace.is_open:
            raise AssertionError("a symbol has outlived its trace")
        return self.value if self.low == self.high else self

    def keep_sign(self, *, may_be_zero: bool) -> None:
        """Require that it stay on its side of zero."""
        self._is_at_least(0)
        self._is_at_least(0 if may_be_zero else 1)

    def range_conditions(self) -> list[str]:
        """What its comparisons with plain numbers come to."""
        if self.low == self.high:
            return [f"{self.name} == {self.value}"]
        ends = ((">=", self.low), ("<=", self.high))
        return [f"{self.name} {sign} {end}" for sign, end in ends if math.isfinite(end)]

    __add__, __radd__ = _operators("+")
    __sub__, __rsub__ = _operators("-")
    __mul__, __rmul__ = _operators("*")
    __floordiv__, __rfloordiv__ = _operators("//")
    __mod__, __rmod__ = _operators("%")
    __and__, __rand__ = _operators("&")
    __lshift__, __rlshift__ = _operators("<<")
    __rshift__, __rrshift__ = _operators(">>")

    def _unary(self, formula: str, value: int) -> Symbol | int:
        return self.trace.symbol(formula, value, self) if self.simplified() is self else value

    def __neg__(self) -> Symbol | int:
        return self._unary("-{}", -self.value)

    def __abs__(self) -> Symbol | int:
        return self if self.low >= 0 else self._unary("abs({})", abs(self.value))

    def bit_length(self) -> Symbol | int:
        """As of an ``int``."""
        return self._unary("{}.bit_length()", self.value.bit_length())

    # Comparisons give plain answers, and note them as conditions.

    def _is_at_least(self, other: Symbol | float) -> bool:
        self.simplified()
        if isinstance(other, Symbol):
            if other is not self:
                self.trace.require(self, ">=" if self.value >= other.value else "<", other)
            return self.value >= other.value
        if math.isfinite(other):
            if self.value >= other:
                self.low = max(self.low, math.ceil(other))
            else:
                self.high = min(self.high, math.ceil(other) - 1)
        return self.value >= other

    def __ge__(self, other: Symbol | float) -> bool:
        return self._is_at_least(other)

    def __lt__(self, other: Symbol | float) -> bool:
        return not self._is_at_least(other)

    def __gt__(self, other: Symbol | float) -> bool:
        if isinstance(other, Symbol):
            return not other._is_at_least(self)
        return self._is_at_least(math.floor(other) + 1 if math.isfinite(other) else other)

    def __le__(self, other: Symbol | float) -> bool:
        return not self > other

    def __eq__(self, other: object) -> bool:
        if not self.trace.is_open or not isinstance(other, Symbol | int | float):
            return False
        if isinstance(other, Symbol):
            if other.trace is not self.trace:
                return False
            if other is not self:
                self.trace.require(self, "==" if self.value == other.value else "!=", other)
            return self.value == other.value
        if self.value == other:
            self.low = self.high = self.value
        elif self.low <= other <= self.high and other == int(other):
            self.trace.require(self, "!=", int(other))
        return self.value == other

    def __bool__(self) -> bool:
        return self.simplified() != 0

    def __hash__(self) -> int:
        # Unlike the value's own, so that no cache answers with what holds for that value only.
        return hash((self.value, self.trace.number))

    # What needs a plain number fixes the value.

    def __index__(self) -> int:
        self.simplified()
        self.low = self.high = self.value
        return self.value

    def __truediv__(self, other: Any) -> float:
        return int(self) / float(other)

    def __rtruediv__(self, other: Any) -> float:
        return float(other) / int(self)

    def __format__(self, spec: str) -> str:
        return format(int(self), spec)

    def __repr__(self) -> str:
        return repr(int(self) if self.trace.is_open else self.value)
