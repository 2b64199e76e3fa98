"""Makes elementwise functions, with the keywords of NumPy's ufuncs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import MethodType
from typing import Any, TypeVar

from glarray._api.array import Array
from glarray._api.conventions.arguments import (
    DTypeLike,
    tensor_of,
)
from glarray._api.conventions.conversion import (
    NUMBER_TYPES,
    READY,
    SCALAR_TYPES,
    float_tensor,
    operands,
)
from glarray._api.conventions.keywords import Out, call_ufunc
from glarray._api.conventions.masks import under_mask
from glarray._api.conventions.scalars import wrap
from glarray._api.conventions.traced import TracedFloat
from glarray._api.conventions.traced_operands import resolved
from glarray._api.marker import (
    call_checked,
    is_outermost,
    name_memory_error,
)
from glarray._api.ufunc_methods import ufunc
from glarray._dtypes import Scalar
from glarray._flags import flags
from glarray._kernels.ops import OPS
from glarray._recording.tensor import Tensor, binary, unary

Operand = Array | Scalar

_Function = TypeVar("_Function", bound=Callable[..., Any])
_new = object.__new__


def _with_usage(name: str, doc: str | None, module: str, operands: str) -> str:
    """A docstring with what all elementwise ufuncs share."""
    path = f"special.{name}" if module.endswith("special") else name
    return f"""{doc}

``out`` receives the result wherever ``where`` is true, and ``dtype`` is the one to compute in.

>>> x = arange(1, 4)
>>> y = {path}({operands})
>>> {path}({operands}, out=y, where=x > 1) is y
True
"""


def _single_operand(name: str, inputs: Sequence[Any]) -> Sequence[Tensor]:
    return [tensor_of(name, inputs[0])]


def _operand_pair(name: str, inputs: Sequence[Any]) -> Sequence[Any]:
    """Two tensors, or a tensor and a Python scalar."""
    x1, x2 = inputs
    if type(x1) is Array:
        if type(x2) is Array:
            return x1._tensor, x2._tensor
        if type(x2) in SCALAR_TYPES:
            return x1._tensor, x2
    return operands(name, x1, x2)


def apply_ufunc(name: str, compute: Callable[..., Tensor], *given: Any) -> Array:
    """A ufunc without keywords, on operands that may need converting or be under a mask."""
    # Some exponents take shortcuts, and two functions give a float a width of its own.
    for x in given[1:] if name == "pow" else given if name in ("float_power", "ldexp") else ():
        if type(x) is TracedFloat:
            x._need_value()
    given = tuple(resolved(given))
    selection = under_mask(name, compute, *given)
    return wrap(compute(*operands(name, *given))) if selection is None else selection


class UnaryUfunc(ufunc):
    """An elementwise function of one array. ``compute`` takes its tensor."""

    def __init__(
        self, name: str, doc: str | None, compute: Callable[[Tensor], Tensor], module: str
    ) -> None:
        super().__init__(name, _with_usage(name, doc, module, "x"), module)
        self.compute = compute

    def __call__(
        self,
        x: Operand,
        /,
        out: Out = None,
        *,
        where: Any = True,
        casting: str = "same_kind",
        order: str | None = "K",
        dtype: DTypeLike | None = None,
        subok: bool = True,
    ) -> Array:
        name, compute = self.__name__, self.compute
        if flags.CHECK_NUMERICS and is_outermost():
            return call_checked(
                name,
                self,
                x,
                out,
                where=where,
                casting=casting,
                order=order,
                dtype=dtype,
                subok=subok,
            )
        try:
            is_plain = out is None and where is True and dtype is None and subok is True
            if is_plain and casting == "same_kind" and order == "K" and type(x) is Array:
                source = x._value
                if type(source) is not Tensor:
                    return apply_ufunc(name, compute, x)
                result = _new(Array)  # `wrap`, written out
                result._value = compute(source)
                result._scalar_if_0d = True
                return result
            if is_plain and casting == "same_kind" and order == "K":
                if type(x) is float:
                    return wrap(compute(float_tensor(x)))
                if type(x) is TracedFloat:  # type: ignore[comparison-overlap]
                    return wrap(compute(x.tensor()))
            return call_ufunc(
                name, compute, _single_operand, (x,), out, where, casting, order, dtype
            )
        except MemoryError as error:
            name_memory_error(name, error)
            raise


class BinaryUfunc(ufunc):
    """An elementwise function of two arrays, which broadcast. ``compute`` takes their operands."""

    nin = 2

    def __init__(
        self, name: str, doc: str | None, compute: Callable[..., Tensor], module: str
    ) -> None:
        super().__init__(name, _with_usage(name, doc, module, "x, 2"), module)
        self.compute = compute
        self.ready_types: frozenset[type] = READY  # what `compute` takes as it is

    def __call__(
        self,
        x1: Operand,
        x2: Operand,
        /,
        out: Out = None,
        *,
        where: Any = True,
        casting: str = "same_kind",
        order: str | None = "K",
        dtype: DTypeLike | None = None,
        subok: bool = True,
    ) -> Array:
        name = self.__name__
        if flags.CHECK_NUMERICS and is_outermost():
            return call_checked(
                name,
                self,
                x1,
                x2,
                out,
                where=where,
                casting=casting,
                order=order,
                dtype=dtype,
                subok=subok,
            )
        try:
            is_plain = out is None and where is True and dtype is None and subok is True
            if is_plain and casting == "same_kind" and order == "K":
                first = x1._value if type(x1) is Array else x1
                second = x2._value if type(x2) is Array else x2
                ready = self.ready_types
                if not (
                    type(second) in ready
                    if type(first) is Tensor
                    else type(second) is Tensor and type(first) in ready
                ):
                    return apply_ufunc(name, self.compute, x1, x2)
                result = _new(Array)  # `wrap`, written out
                result._value = self.compute(first, second)
                result._scalar_if_0d = True
                return result
            return call_ufunc(
                name, self.compute, _operand_pair, (x1, x2), out, where, casting, order, dtype
            )
        except MemoryError as error:
            name_memory_error(name, error)
            raise


class FunctionUfunc(ufunc):
    """A ufunc with two results, or on whole vectors, that is written as a plain function."""

    def __init__(
        self, function: Callable[..., Any], nin: int, nout: int, signature: str | None
    ) -> None:
        super().__init__(function.__name__, function.__doc__, function.__module__)
        self.__wrapped__, self.nin, self.nout, self.signature = function, nin, nout, signature

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.__wrapped__(*arguments, **keywords)


def as_ufunc(
    nin: int, nout: int = 1, signature: str | None = None
) -> Callable[[_Function], _Function]:
    """A decorator that gives a public function the attributes of a ufunc."""
    return lambda function: FunctionUfunc(function, nin, nout, signature)  # type: ignore[return-value]


# These bind the row as a method would, because that calls faster than functools.partial.
def unary_op(name: str, doc: str) -> UnaryUfunc:
    """The function ``glarray.<name>`` for a row of the op table that has one operand."""
    return UnaryUfunc(name, doc, MethodType(unary, OPS[name]), "glarray")


def binary_op(name: str, doc: str) -> BinaryUfunc:
    """The function ``glarray.<name>`` for a row of the op table that has two operands."""
    function = BinaryUfunc(name, doc, MethodType(binary, OPS[name]), "glarray")
    function.ready_types = READY | NUMBER_TYPES
    return function


def unary_ufunc(compute: Callable[[Tensor], Tensor]) -> UnaryUfunc:
    """A decorator: the public function for an elementwise function of a tensor."""
    return UnaryUfunc(compute.__name__, compute.__doc__, compute, compute.__module__)


def binary_ufunc(compute: Callable[[Any, Any], Tensor]) -> BinaryUfunc:
    """``unary_ufunc`` for two operands, of which one may be a Python scalar."""
    return BinaryUfunc(compute.__name__, compute.__doc__, compute, compute.__module__)
