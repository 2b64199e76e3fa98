"""Stands for a float argument while ``compile`` traces, so that a new value needs no new trace."""

from __future__ import annotations

import cmath
import operator
import pickle
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

import numpy as np

from glarray import _dtypes as dtypes
from glarray._api.array import Array
from glarray._dtypes import DType
from glarray._graph.layout import MAX_DIMENSIONS
from glarray._graph.scalars import PACKERS
from glarray._recording.tensor import Tensor, full
from glarray._runtime.tracing import Trace

FLOAT_TYPES = frozenset({float, np.float32, np.float64})
_COMPLEX_TYPES = frozenset({complex, np.complex64, np.complex128})
_CONSTANT_TYPES = FLOAT_TYPES | _COMPLEX_TYPES | {bool, int, np.int32, np.int64}
_NEEDING_THE_VALUE = """
    array ceil complex divmod float floor format hash index int rdivmod reduce_ex repr round str
    trunc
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
        self.steps: list[tuple[Callable[..., Any], list[Any], Any]] = []  # with the result's type
        self.variables: dict[tuple[int, DType], int] = {}
        self.outcomes: dict[int, bool] = {}  # of the comparisons, by place
        self._places: dict[tuple[Any, ...], int] = {}

    def place_of(self, function: Callable[..., Any], operands: list[Any], kind: Any) -> int:
        """The place of a step's result. A loop mostly repeats its steps, which are kept once."""
        # By their bytes, as 0.0 equals -0.0.
        key = function, *[x if type(x) is int else pickle.dumps(x) for x in operands]
        if key not in self._places:
            self._places[key] = self.count + len(self.steps)
            self.steps.append((function, operands, kind))
        return self._places[key]

    def of_call(self, arguments: Sequence[Any]) -> list[Any]:
        """All the numbers, for these arguments. Raises if one is no finite number of its type."""
        numbers = list(arguments)
        for function, operands, kind in self.steps:
            value = function(*[numbers[x] if type(x) is int else x[0] for x in operands])
            if type(value) is not kind or not cmath.isfinite(value):  # `errstate` may object
                raise ArithmeticError(value)
            numbers.append(value)
        return numbers

    def compare_alike(self, arguments: Sequence[Any]) -> bool:
        """Whether each comparison comes out for these arguments as it did in the trace."""
        try:
            numbers = self.of_call(arguments)
        except (ArithmeticError, TypeError):  # perhaps in a branch that these would not take
            return False
        return all(numbers[place] == outcome for place, outcome in self.outcomes.items())


class TracedFloat:
    """It does arithmetic, compares, and is an operand of arrays. Other uses ask for its value."""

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

    def __bool__(self) -> bool:
        return bool(self._compared(operator.ne, 0))

    def __copy__(self) -> TracedFloat:
        return self

    def __deepcopy__(self, _: object) -> TracedFloat:
        return self

    def _step(self, function: Callable[..., Any], operands: Sequence[Any]) -> tuple[int, Any]:
        """The place and the value of a new number."""
        if not all(type(x) is TracedFloat or type(x) in _CONSTANT_TYPES for x in operands):
            self._need_value()
        try:
            value = function(*[x._value if type(x) is TracedFloat else x for x in operands])
        except (ArithmeticError, TypeError):  # which the function may catch, for this value alone
            raise ValueNeededError(arguments_among(operands)) from None
        if not cmath.isfinite(value):
            raise ValueNeededError(arguments_among(operands))
        places = [x._place if type(x) is TracedFloat else (x,) for x in operands]
        return self._numbers.place_of(function, places, type(value)), value

    def _derived(self, function: Callable[..., Any], *operands: Any) -> Any:
        if any(type(x) is Array for x in operands):
            return NotImplemented
        place, value = self._step(function, operands)
        return TracedFloat(self._trace, self._numbers, place, value, arguments_among(operands))

    def _compared(self, function: Callable[..., Any], other: Any) -> Any:
        if type(other) is Array:
            return NotImplemented
        place, outcome = self._step(function, (self, other))
        self._numbers.outcomes[place] = bool(outcome)
        return outcome

    @property
    def _is_plain_double(self) -> bool:
        """Whether a float64 array can stand for it. Elsewhere its width depends on its company."""
        is_double = type(self._value) in (float, np.float64)
        return is_double and self._trace.device.config.default_float is dtypes.float64

    def tensor(self, dtype: DType | None = None, beside: DType = dtypes.bool) -> Tensor:
        """It as a 0-d tensor: of ``dtype``, or of what it has next to an array of ``beside``."""
        device, kind, place = self._trace.device, type(self._value), self._place
        own = dtypes.BY_NAME[np.dtype(kind).name]
        if dtype is None:
            is_weak = kind in (float, complex) or device.is_weak(own)
            python_type = complex if kind in _COMPLEX_TYPES else float
            dtype = device.promote_scalar(beside, python_type) if is_weak else own
        if dtype not in (dtypes.COMPLEX if kind in _COMPLEX_TYPES else dtypes.FLOATING):
            self._need_value()  # as it may not hold a later value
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


def _bind_comparison(name: str) -> None:
    function = getattr(operator, name)
    setattr(TracedFloat, f"__{name}__", lambda self, other: self._compared(function, other))


def _bind_arithmetic(name: str, *, is_binary: bool) -> None:
    function = getattr(operator, name)
    setattr(TracedFloat, f"__{name}__", lambda self, *other: self._derived(function, self, *other))
    if is_binary:
        setattr(TracedFloat, f"__r{name}__", lambda self, x: self._derived(function, x, self))


for _name in _NEEDING_THE_VALUE.split():
    _bind_question(_name)
for _name in ("lt", "le", "gt", "ge", "eq", "ne"):
    _bind_comparison(_name)
for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "neg", "pos", "abs"):
    _bind_arithmetic(_name, is_binary=_name not in ("neg", "pos", "abs"))


def leaves_of(values: Sequence[Any], depth: int = 0) -> Iterator[Any]:
    """The items of nested lists and tuples."""
    for value in values:
        if type(value) in (list, tuple) and depth < MAX_DIMENSIONS:
            yield from leaves_of(value, depth + 1)
        else:
            yield value


def arguments_among(values: Sequence[Any]) -> frozenset[int]:
    """The arguments that the traced floats among nested values follow from."""
    return frozenset().union(*[x._arguments for x in leaves_of(values) if type(x) is TracedFloat])
