"""Makes elementwise functions, with the keywords and the methods of NumPy's ufuncs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from types import MethodType
from typing import Any, Protocol

from glarray import _dtypes as dtypes
from glarray._algorithms.scan import scan
from glarray._api.array import Array
from glarray._api.conventions.arguments import (
    Axes,
    DTypeLike,
    axis_of,
    dtype_of,
    tensor_of,
    tensors_of,
)
from glarray._api.conventions.conversion import (
    NUMBER_TYPES,
    READY,
    SCALAR_TYPES,
    cast,
    float_tensor,
    operands,
)
from glarray._api.conventions.keywords import Out, call_into, call_ufunc, unsupported
from glarray._api.conventions.masks import under_mask
from glarray._api.conventions.scalars import wrap
from glarray._api.indexing import combine_at
from glarray._api.marker import (
    call_checked,
    call_marked,
    check_write,
    is_outermost,
    name_memory_error,
)
from glarray._api.statistics import reductions
from glarray._dtypes import Scalar
from glarray._flags import flags
from glarray._kernels.ops import OPS
from glarray._recording.tensor import Tensor, binary, unary

Operand = Array | Scalar

_REDUCTIONS: dict[str, Callable[..., Array]] = {
    "add": reductions.sum,
    "multiply": reductions.prod,
    "maximum": reductions.max,
    "minimum": reductions.min,
    "logical_and": reductions.all,
    "logical_or": reductions.any,
}
_WIDENING = ("add", "multiply")
_new = object.__new__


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
    selection = under_mask(name, compute, *given)
    return wrap(compute(*operands(name, *given))) if selection is None else selection


class UnaryUfunc(Protocol):
    """An elementwise function of one array. It has no methods, so it is a plain function."""

    def __call__(
        self,
        x: Array,
        /,
        out: Out = None,
        *,
        where: Any = True,
        casting: str = "same_kind",
        order: str | None = "K",
        dtype: DTypeLike | None = None,
        subok: bool = True,
    ) -> Array: ...


def _unary_ufunc(
    name: str, doc: str | None, compute: Callable[[Tensor], Tensor], module: str
) -> UnaryUfunc:
    def ufunc(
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
        if flags.CHECK_NUMERICS and is_outermost():
            return call_checked(
                name,
                ufunc,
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
            if is_plain and casting == "same_kind" and order == "K" and type(x) is float:
                return wrap(compute(float_tensor(x)))
            return call_ufunc(
                name, compute, _single_operand, (x,), out, where, casting, order, dtype, subok
            )
        except MemoryError as error:
            name_memory_error(name, error)
            raise

    ufunc.__name__ = ufunc.__qualname__ = name
    ufunc.__doc__, ufunc.__module__ = doc, module
    return ufunc


class BinaryUfunc:
    """An elementwise function of two arrays, which broadcast. ``compute`` takes their operands."""

    def __init__(
        self, name: str, doc: str | None, compute: Callable[..., Tensor], module: str
    ) -> None:
        self.__name__ = self.__qualname__ = name
        self.__doc__, self.__module__ = doc, module
        self.compute = compute
        self.ready_types: frozenset[type] = (
            READY  # of the operands that `compute` takes as they are
        )

    def __repr__(self) -> str:
        return f"<glarray ufunc {self.__name__}>"

    def __reduce__(self) -> str:
        return self.__name__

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
                name,
                self.compute,
                _operand_pair,
                (x1, x2),
                out,
                where,
                casting,
                order,
                dtype,
                subok,
            )
        except MemoryError as error:
            name_memory_error(name, error)
            raise

    def _method_name(self, method: str, owners: Collection[str]) -> str:
        """The name of a method, as in "add.at". Raises unless this ufunc is one of its owners."""
        name = f"{self.__name__}.{method}"
        if self.__name__ not in owners:
            raise unsupported(name, "this method")
        return name

    def outer(self, x1: Array, x2: Array, /, *, out: Out = None, **keywords: Any) -> Array:
        """The function of every pair of an element of ``x1`` and one of ``x2``."""
        first, second = tensors_of(f"{self.__name__}.outer", (x1, x2))
        return self(wrap(first[(..., *(None,) * second.ndim)]), wrap(second), out, **keywords)

    def reduce(
        self,
        x: Array,
        /,
        axis: Axes = 0,
        dtype: DTypeLike | None = None,
        out: Out = None,
        keepdims: bool = False,
    ) -> Array:
        """The elements combined over ``axis``."""
        name = self._method_name("reduce", _REDUCTIONS)
        if out is None:
            return call_marked(name, self._reduce, name, x, axis, keepdims, dtype)
        return call_marked(
            name, call_into, name, out, self._reduce, name, x, axis, keepdims, dtype=dtype
        )

    def accumulate(
        self, x: Array, /, axis: int = 0, dtype: DTypeLike | None = None, out: Out = None
    ) -> Array:
        """The running result along ``axis``."""
        name = self._method_name("accumulate", _REDUCTIONS)
        if out is None:
            return call_marked(name, self._accumulate, name, x, axis, dtype)
        return call_marked(name, call_into, name, out, self._accumulate, name, x, axis, dtype=dtype)

    def at(self, x: Array, key: Any, values: Any, /) -> None:
        """Combine ``values`` into ``x[key]`` in place, once for each time that an index occurs."""
        name = self._method_name("at", (*_WIDENING, "maximum", "minimum"))
        call_marked(name, self._at, x, key, values)

    def _reduce(
        self, name: str, x: Array, axis: Axes, keepdims: bool, dtype: DTypeLike | None
    ) -> Array:
        function, source = _REDUCTIONS[self.__name__], tensor_of(name, x)
        if self.__name__ in _WIDENING:
            return function(wrap(source), axis, dtype, keepdims=keepdims)
        source = source if dtype is None else cast(name, source, dtype_of(name, dtype))
        return function(wrap(source), axis, keepdims=keepdims)

    def _accumulate(self, name: str, x: Array, axis: int, dtype: DTypeLike | None) -> Array:
        op, source = self.__name__, tensor_of(name, x)
        if op in _WIDENING:
            wanted = reductions.accumulator(name, source, dtype)
        elif op.startswith("logical"):
            op, wanted = "minimum" if op == "logical_and" else "maximum", dtypes.bool
        else:
            wanted = source.dtype if dtype is None else dtype_of(name, dtype)
            if wanted in dtypes.COMPLEX:
                raise TypeError(f"{name}: not defined for {wanted}")
        source = cast(name, source, wanted) if source.dtype in dtypes.COMPLEX else source
        return wrap(scan(op, source, axis_of(name, axis, source.ndim), wanted))

    def _at(self, x: Array, key: Any, values: Any) -> None:
        if flags.CHECK_NUMERICS and isinstance(x, Array):
            trial = wrap(x._tensor.copy())  # a fault must leave x as it was
            combine_at(self.__name__, trial, key, values)
            check_write(trial._tensor, x.dtype)
        combine_at(self.__name__, x, key, values)


# These bind the row as a method would, because that calls faster than functools.partial.
def unary_op(name: str, doc: str) -> UnaryUfunc:
    """The function ``glarray.<name>`` for a row of the op table that has one operand."""
    return _unary_ufunc(name, doc, MethodType(unary, OPS[name]), "glarray")


def binary_op(name: str, doc: str) -> BinaryUfunc:
    """The function ``glarray.<name>`` for a row of the op table that has two operands."""
    ufunc = BinaryUfunc(name, doc, MethodType(binary, OPS[name]), "glarray")
    ufunc.ready_types = READY | NUMBER_TYPES
    return ufunc


def unary_ufunc(compute: Callable[[Tensor], Tensor]) -> UnaryUfunc:
    """A decorator: the public function for an elementwise function of a tensor."""
    return _unary_ufunc(compute.__name__, compute.__doc__, compute, compute.__module__)


def binary_ufunc(compute: Callable[[Any, Any], Tensor]) -> BinaryUfunc:
    """``unary_ufunc`` for two operands, of which one may be a Python scalar."""
    return BinaryUfunc(compute.__name__, compute.__doc__, compute, compute.__module__)
