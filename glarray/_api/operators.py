"""Binds Python's arithmetic and comparison operators to ``Array``. These are the hottest paths."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from types import MethodType
from typing import Any

import numpy as np

from glarray import _dtypes as dtypes
from glarray._algorithms.selection import Selection
from glarray._api import elementwise
from glarray._api.array import Array
from glarray._api.conventions.conversion import NUMBER_TYPES
from glarray._api.conventions.scalars import is_scalar, wrap
from glarray._api.conventions.traced import TracedFloat
from glarray._api.linalg.contractions import matmul
from glarray._api.marker import (
    call_checked,
    check_write,
    is_outermost,
    name_memory_error,
)
from glarray._api.ufuncs import BinaryUfunc, apply_ufunc
from glarray._dtypes import DType
from glarray._flags import flags
from glarray._kernels.ops import OPS
from glarray._recording.tensor import Tensor, assign, full, unary

# An operator leaves any other operand, such as a Dask array, to that operand's own method.
_OPERAND_TYPES = (Array, int, float, complex, np.ndarray, np.generic, list, tuple, range)
_PLAIN_EQUALITIES = tuple(kind.__eq__ for kind in (object, dict, set, frozenset))

Operator = Callable[[Array, Any], Any]
_new = object.__new__


def _repeats(x: Array, other: object) -> bool:
    """Whether ``*`` is to repeat a list or a tuple, as it does with one of NumPy's integers."""
    return is_scalar(x) and x.dtype in dtypes.INTEGER and isinstance(other, list | tuple)


def _with_foreign(name: str, x: Array, other: object) -> Any:
    """An operator's answer to an operand of another type. Python's would be one bare ``False``."""
    if name not in ("equal", "not_equal") or hasattr(other, "__array_ufunc__"):
        return NotImplemented
    compare, is_text = getattr(elementwise, name), isinstance(other, str | bytes)
    if isinstance(other, Sequence) and not is_text:
        return compare(x, list(other))
    if isinstance(other, Fraction | Decimal):
        if math.isfinite(other) and other == int(other):
            return compare(x, int(other))
        if other == float(other):
            return compare(x, np.float64(other))
    elif not (is_text or other is None or type(other).__eq__ in _PLAIN_EQUALITIES):
        return NotImplemented  # it has its own idea of what it equals
    return wrap(full(x.shape, name == "not_equal", dtypes.bool, x.device))


def _of_ufunc(ufunc: BinaryUfunc) -> tuple[Operator, Operator]:
    """The plain and the reflected method, which skip the ufunc's keywords."""
    name, compute, ready = ufunc.__name__, ufunc.compute, ufunc.ready_types

    def plain(self: Array, other: Any) -> Any:
        if flags.CHECK_NUMERICS and is_outermost():
            return call_checked(name, plain, self, other)
        try:
            first, second = self._value, other._value if type(other) is Array else other
            if type(first) is Tensor and type(second) in ready:
                result = _new(Array)  # `wrap`, written out
                result._value = compute(first, second)
                result._scalar_if_0d = True
                return result
            if type(other) is TracedFloat:
                return apply_ufunc(name, compute, self, other)
            if not isinstance(other, _OPERAND_TYPES):
                return _with_foreign(name, self, other)
            if name == "multiply" and _repeats(self, other):
                return NotImplemented
            return apply_ufunc(name, compute, self, other)
        except MemoryError as error:
            name_memory_error(name, error)
            raise

    def reflected(self: Array, other: Any) -> Any:
        if flags.CHECK_NUMERICS and is_outermost():
            return call_checked(name, reflected, self, other)
        try:
            first, second = other._value if type(other) is Array else other, self._value
            if type(second) is Tensor and type(first) in ready:
                result = _new(Array)
                result._value = compute(first, second)
                result._scalar_if_0d = True
                return result
            if type(other) is TracedFloat:
                return apply_ufunc(name, compute, other, self)
            known = isinstance(other, _OPERAND_TYPES)
            if not known or (name == "multiply" and _repeats(self, other)):
                return NotImplemented
            return apply_ufunc(name, compute, other, self)
        except MemoryError as error:
            name_memory_error(name, error)
            raise

    return plain, reflected


def _of_function(function: Callable[[Any, Any], Array]) -> tuple[Operator, Operator]:
    """The plain and the reflected method of a public function."""

    def plain(self: Array, other: Any) -> Any:
        return function(self, other) if isinstance(other, _OPERAND_TYPES) else NotImplemented

    def reflected(self: Array, other: Any) -> Any:
        return function(other, self) if isinstance(other, _OPERAND_TYPES) else NotImplemented

    return plain, reflected


def _casts(source: DType, target: DType) -> bool:
    return source is target or np.can_cast(source.dtype, target.dtype, "same_kind")


def _require_in_place(symbol: str, target: Tensor, result: Tensor) -> None:
    """Raise unless the result of an operator can replace its left operand."""
    if not _casts(result.dtype, target.dtype):
        raise TypeError(
            f"{symbol}=: cannot cast a {result.dtype} result to the array's {target.dtype};"
            f" write x = x {symbol} y"
        )
    if result.shape != target.shape:
        raise ValueError(
            f"{symbol}=: cannot store a result of shape {result.shape} in an array of"
            f" shape {target.shape}"
        )


def _update_selection(plain: Operator, x: Array, other: Any) -> bool:
    """Apply an in-place operator to ``x[mask]``, which has no views, if it need not compact."""
    if type(other) not in (Array, TracedFloat) and type(other) not in NUMBER_TYPES:
        return False
    with x.device.driver.lock:
        old, new = x._value, plain(x, other)._value
        if not (isinstance(old, Selection) and isinstance(new, Selection) and old.is_waiting):
            return False
        dtype = old.layout.dtype
        if new.layout.shape != old.layout.shape or not _casts(new.layout.dtype, dtype):
            return False
        x._value = Selection(new.values.astype(dtype), new.mask)
    return True


def _in_place(name: str, symbol: str, plain: Operator) -> Operator:
    is_elementwise = name != "matmul"

    def in_place(self: Array, other: Any) -> Any:
        is_checked = flags.CHECK_NUMERICS
        if is_checked and is_outermost():
            return call_checked(name, in_place, self, other)
        target = self._value
        if type(target) is not Tensor:
            if is_elementwise and _update_selection(plain, self, other):
                return self
            target = self._tensor
        layout = target.layout
        if not layout.shape and self._scalar_if_0d:
            return plain(self, other)
        try:
            with layout.device.driver.lock:  # `exclusive`, written out
                result = plain(self, other)
                if result is NotImplemented:
                    return NotImplemented
                value = result._value if type(result._value) is Tensor else result._tensor
                own = value.layout
                if own is not layout and (
                    own.dtype is not layout.dtype or own.shape != layout.shape
                ):
                    _require_in_place(symbol, target, value)
                if is_checked:
                    check_write(value, layout.dtype)
                if own is layout is target.cell.node.layout is value.cell.node.layout:
                    target.cell.node = value.cell.node  # a whole array, as `assign` would find
                else:
                    assign(target, value)
            return self
        except MemoryError as error:
            name_memory_error(name, error)
            raise

    return in_place


def _of_unary_op(name: str) -> Callable[[Array], Array]:
    op = OPS[name]

    def method(self: Array) -> Array:
        if flags.CHECK_NUMERICS and is_outermost():
            return call_checked(name, method, self)
        try:
            if type(source := self._value) is Tensor:
                return wrap(unary(op, source))
            return apply_ufunc(name, MethodType(unary, op), self)
        except MemoryError as error:
            name_memory_error(name, error)
            raise

    return method


def _bind(stem: str, operator: Callable[..., Any]) -> None:
    setattr(Array, f"__{stem}__", operator)


def _bind_arithmetic(stem: str, symbol: str, function: Callable[[Any, Any], Array]) -> None:
    """Bind the plain, the reflected and the in-place form, as in ``add``, ``radd`` and ``iadd``."""
    plain, reflected = (
        _of_ufunc(function) if isinstance(function, BinaryUfunc) else _of_function(function)
    )
    _bind(stem, plain)
    _bind(f"r{stem}", reflected)
    _bind(f"i{stem}", _in_place(function.__name__, symbol, plain))


_bind_arithmetic("add", "+", elementwise.add)
_bind_arithmetic("sub", "-", elementwise.subtract)
_bind_arithmetic("mul", "*", elementwise.multiply)
_bind_arithmetic("truediv", "/", elementwise.divide)
_bind_arithmetic("floordiv", "//", elementwise.floor_divide)
_bind_arithmetic("mod", "%", elementwise.remainder)
_bind_arithmetic("and", "&", elementwise.bitwise_and)
_bind_arithmetic("or", "|", elementwise.bitwise_or)
_bind_arithmetic("xor", "^", elementwise.bitwise_xor)
_bind_arithmetic("lshift", "<<", elementwise.bitwise_left_shift)
_bind_arithmetic("rshift", ">>", elementwise.bitwise_right_shift)
_bind_arithmetic("pow", "**", elementwise.pow)
_bind_arithmetic("matmul", "@", vars(matmul)["__wrapped__"])  # saves a call

_bind("lt", _of_ufunc(elementwise.less)[0])
_bind("gt", _of_ufunc(elementwise.less)[1])
_bind("le", _of_ufunc(elementwise.less_equal)[0])
_bind("ge", _of_ufunc(elementwise.less_equal)[1])
_bind("eq", _of_ufunc(elementwise.equal)[0])
_bind("ne", _of_ufunc(elementwise.not_equal)[0])

_bind("neg", _of_unary_op("negative"))
_bind("pos", _of_unary_op("positive"))
_bind("abs", _of_unary_op("abs"))
_bind("invert", _of_unary_op("bitwise_invert"))
