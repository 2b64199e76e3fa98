"""Stands for a float argument while ``compile`` traces, so that a new value needs no new trace."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np

from glarray import _dtypes as dtypes
from glarray._api.array import Array
from glarray._api.conventions.scalars import wrap
from glarray._dtypes import DType
from glarray._graph.scalars import PACKERS
from glarray._recording.tensor import Tensor, full
from glarray._runtime.tracing import Trace

FLOAT_TYPES = frozenset({float, np.float32, np.float64})
_CONSTANT_TYPES = FLOAT_TYPES | {bool, int, np.int32, np.int64}
_NEEDING_THE_VALUE = """
    array bool ceil complex divmod float floor format hash index int lt le gt ge eq ne rdivmod repr
    round str trunc
"""


class ValueNeededError(BaseException):
    """These arguments are to be constants of the trace. No handler of the user's may catch this."""

    def __init__(self, arguments: frozenset[int]) -> None:
        self.arguments = arguments


class Numbers:
    """The arithmetic that a function does on its float arguments, which are the first numbers."""

    def __init__(self, count: int) -> None:
        self.count = count
        # Each operand is the place of an earlier number, or a constant in a tuple.
        self.steps: list[tuple[Callable[..., Any], list[Any]]] = []
        self.variables: dict[tuple[int, DType], int] = {}

    def of_call(self, arguments: Sequence[Any]) -> list[Any]:
        """All the numbers, for these arguments."""
        numbers = list(arguments)
        for function, operands in self.steps:
            numbers.append(function(*[numbers[x] if type(x) is int else x[0] for x in operands]))
        return numbers


class TracedFloat:
    """It does arithmetic, and is an operand of arrays. Any other use asks for its value."""

    __slots__ = ("__weakref__", "_arguments", "_numbers", "_place", "_trace", "_value")
    __array_ufunc__ = None  # so that NumPy's scalars leave their operators to it

    def __init__(
        self, trace: Trace, numbers: Numbers, place: int, value: Any, arguments: frozenset[int]
    ) -> None:
        self._trace, self._numbers, self._place = trace, numbers, place
        self._value, self._arguments = value, arguments
        trace.born[id(self)] = self

    def _need_value(self, *_: Any, **__: Any) -> NoReturn:
        raise ValueNeededError(self._arguments)

    __getattr__ = _need_value
    __class__ = property(_need_value)  # which `isinstance` asks for

    def _derived(self, function: Callable[..., Any], *operands: Any) -> Any:
        if any(type(x) is Array for x in operands):
            return NotImplemented
        if not all(type(x) is TracedFloat or type(x) in _CONSTANT_TYPES for x in operands):
            self._need_value()
        traced = [x for x in operands if type(x) is TracedFloat]
        value = function(*[x._value if type(x) is TracedFloat else x for x in operands])
        if type(value) not in FLOAT_TYPES:
            self._need_value()
        numbers = self._numbers
        numbers.steps.append(
            (function, [x._place if type(x) is TracedFloat else (x,) for x in operands])
        )
        place, arguments = numbers.count + len(numbers.steps) - 1, [x._arguments for x in traced]
        return TracedFloat(self._trace, numbers, place, value, frozenset().union(*arguments))

    def tensor(self, dtype: DType | None = None, beside: DType = dtypes.bool) -> Tensor:
        """It as a 0-d tensor: of ``dtype``, or of what it has next to an array of ``beside``."""
        device, kind, place = self._trace.device, type(self._value), self._place
        own = dtypes.BY_NAME[np.dtype(kind).name]
        if dtype is None:
            is_weak = kind is float or device.is_weak(own)
            dtype = device.promote_scalar(beside, float) if is_weak else own
        if dtype not in dtypes.FLOATING:  # which may not hold a later value
            self._need_value()
        result, pack, known = (
            full((), self._value, dtype, device),
            PACKERS[dtype],
            self._numbers.variables,
        )
        known[place, dtype] = self._trace.variable(
            -1, lambda numbers, _: pack(numbers[place]), known.get((place, dtype))
        )
        return result


def _bind_question(name: str) -> None:
    def method(self: TracedFloat, other: Any = None, *_: Any, **__: Any) -> Any:
        return NotImplemented if type(other) is Array else self._need_value()

    setattr(TracedFloat, f"__{name}__", method)


def _bind_arithmetic(name: str, *, is_binary: bool) -> None:
    function = getattr(operator, name)
    setattr(TracedFloat, f"__{name}__", lambda self, *other: self._derived(function, self, *other))
    if is_binary:
        setattr(TracedFloat, f"__r{name}__", lambda self, x: self._derived(function, x, self))


for _name in _NEEDING_THE_VALUE.split():
    _bind_question(_name)
for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "neg", "pos", "abs"):
    _bind_arithmetic(_name, is_binary=_name not in ("neg", "pos", "abs"))


def resolved(values: Sequence[Any]) -> Sequence[Any]:
    """Operands, with a 0-d array in place of each traced float."""
    if TracedFloat not in map(type, values):
        return values
    own = [x.dtype for x in values if type(x) is Array]
    beside = next((dtype for dtype in own if dtype in dtypes.FLOATING), dtypes.bool)
    return [wrap(x.tensor(beside=beside)) if type(x) is TracedFloat else x for x in values]
