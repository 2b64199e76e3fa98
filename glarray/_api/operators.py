"""Binds Python's arithmetic and comparison operators to ``Array``. These are the hottest paths."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from glarray import _dtypes as dtypes
from glarray._api import elementwise
from glarray._api.array import Array
from glarray._api.conventions.arguments import tensors_of
from glarray._api.conventions.conversion import SCALAR_TYPES, operands
from glarray._api.conventions.scalars import is_scalar, wrap
from glarray._api.linalg.contractions import matrix_product
from glarray._api.marker import check_write, is_outermost, name_memory_error, open_profiles, watch
from glarray._api.ufuncs import operand_pair
from glarray._flags import flags
from glarray._kernels.ops import OPS
from glarray._recording.tensor import Tensor, assign, binary, full, unary

# An operator leaves any other operand, such as a Dask array, to that operand's own method.
_OPERAND_TYPES = (Array, int, float, complex, np.ndarray, np.generic, list, tuple, range)

Operator = Callable[[Array, Any], Any]
_new = object.__new__


def _repeats(x: Array, other: object) -> bool:
    """Whether ``*`` is to repeat a list or a tuple, as it does with one of NumPy's integers."""
    return is_scalar(x) and x.dtype in dtypes.INTEGER and isinstance(other, list | tuple)


def _with_foreign(name: str, x: Array, other: object) -> Any:
    """An operator's answer to an operand that is no number: None equals no element."""
    if other is None and name in ("equal", "not_equal"):
        return wrap(full(x.shape, name == "not_equal", dtypes.bool, x.device))
    return NotImplemented


def _of_op(name: str) -> tuple[Operator, Operator]:
    """The plain and the reflected method of a row of the op table."""
    op = OPS[name]

    def plain(self: Array, other: Any) -> Any:
        if (flags.CHECK_NUMERICS or open_profiles) and is_outermost():
            return watch(name, plain, self, other)
        try:
            if type(other) is Array:
                other = other._tensor
            elif type(other) not in SCALAR_TYPES:
                if not isinstance(other, _OPERAND_TYPES):
                    return _with_foreign(name, self, other)
                if name == "multiply" and _repeats(self, other):
                    return NotImplemented
                other = operands(name, self, other)[1]
            result = _new(Array)  # `wrap`, written out
            result._tensor = binary(op, self._tensor, other)
            result._scalar_if_0d = True
            return result
        except MemoryError as error:
            name_memory_error(name, error)
            raise

    def reflected(self: Array, other: Any) -> Any:
        if (flags.CHECK_NUMERICS or open_profiles) and is_outermost():
            return watch(name, reflected, self, other)
        try:
            if type(other) not in SCALAR_TYPES:
                known = isinstance(other, _OPERAND_TYPES)
                if not known or (name == "multiply" and _repeats(self, other)):
                    return NotImplemented
                other = operands(name, self, other)[1]
            return wrap(binary(op, other, self._tensor))
        except MemoryError as error:
            name_memory_error(name, error)
            raise

    return plain, reflected


def _of_function(
    name: str,
    compute: Callable[..., Tensor],
    operands_of: Callable[[str, Sequence[Any]], Sequence[Any]],
) -> tuple[Operator, Operator]:
    """The plain and the reflected method of a function of two operands."""

    def evaluate(x1: Any, x2: Any) -> Array:
        if (flags.CHECK_NUMERICS or open_profiles) and is_outermost():
            return watch(name, evaluate, x1, x2)
        try:
            first, second = operands_of(name, (x1, x2))
            return wrap(compute(first, second))
        except MemoryError as error:
            name_memory_error(name, error)
            raise

    def plain(self: Array, other: Any) -> Any:
        return evaluate(self, other) if isinstance(other, _OPERAND_TYPES) else NotImplemented

    def reflected(self: Array, other: Any) -> Any:
        return evaluate(other, self) if isinstance(other, _OPERAND_TYPES) else NotImplemented

    return plain, reflected


def _require_in_place(symbol: str, target: Tensor, result: Tensor) -> None:
    """Raise unless the result of an operator can replace its left operand."""
    if not np.can_cast(result.dtype.dtype, target.dtype.dtype, "same_kind"):
        raise TypeError(
            f"{symbol}=: cannot cast a {result.dtype} result to the array's {target.dtype};"
            f" write x = x {symbol} y"
        )
    if result.shape != target.shape:
        raise ValueError(
            f"{symbol}=: cannot store a result of shape {result.shape} in an array of"
            f" shape {target.shape}"
        )


def _in_place(name: str, symbol: str, plain: Operator) -> Operator:
    def in_place(self: Array, other: Any) -> Any:
        is_watched = flags.CHECK_NUMERICS or open_profiles
        if is_watched and is_outermost():
            return watch(name, in_place, self, other)
        target = self._tensor
        layout = target.layout
        if not layout.shape and self._scalar_if_0d:
            return plain(self, other)
        try:
            with layout.device.driver.lock:  # `exclusive`, written out
                result = plain(self, other)
                if result is NotImplemented:
                    return NotImplemented
                value = result._tensor
                if value.layout is not layout:
                    _require_in_place(symbol, target, value)
                if is_watched:
                    check_write(value, layout.dtype)
                if value.layout is layout is target.cell.node.layout is value.cell.node.layout:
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
        if (flags.CHECK_NUMERICS or open_profiles) and is_outermost():
            return watch(name, method, self)
        try:
            return wrap(unary(op, self._tensor))
        except MemoryError as error:
            name_memory_error(name, error)
            raise

    return method


def _bind(stem: str, operator: Callable[..., Any]) -> None:
    setattr(Array, f"__{stem}__", operator)


def _bind_arithmetic(
    stem: str, symbol: str, name: str, pair: tuple[Operator, Operator] | None = None
) -> None:
    """Bind the plain, the reflected and the in-place form, as in ``add``, ``radd`` and ``iadd``."""
    plain, reflected = pair or _of_op(name)
    _bind(stem, plain)
    _bind(f"r{stem}", reflected)
    _bind(f"i{stem}", _in_place(name, symbol, plain))


_bind_arithmetic("add", "+", "add")
_bind_arithmetic("sub", "-", "subtract")
_bind_arithmetic("mul", "*", "multiply")
_bind_arithmetic("truediv", "/", "divide")
_bind_arithmetic("floordiv", "//", "floor_divide")
_bind_arithmetic("mod", "%", "remainder")
_bind_arithmetic("and", "&", "bitwise_and")
_bind_arithmetic("or", "|", "bitwise_or")
_bind_arithmetic("xor", "^", "bitwise_xor")
_bind_arithmetic("lshift", "<<", "bitwise_left_shift")
_bind_arithmetic("rshift", ">>", "bitwise_right_shift")
_bind_arithmetic("pow", "**", "pow", _of_function("pow", elementwise.pow.compute, operand_pair))
_bind_arithmetic("matmul", "@", "matmul", _of_function("matmul", matrix_product, tensors_of))

_bind("lt", _of_op("less")[0])
_bind("gt", _of_op("less")[1])
_bind("le", _of_op("less_equal")[0])
_bind("ge", _of_op("less_equal")[1])
_bind("eq", _of_op("equal")[0])
_bind("ne", _of_op("not_equal")[0])

_bind("neg", _of_unary_op("negative"))
_bind("pos", _of_unary_op("positive"))
_bind("abs", _of_unary_op("abs"))
_bind("invert", _of_unary_op("bitwise_invert"))
