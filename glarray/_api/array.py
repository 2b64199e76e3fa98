"""The array object. Its methods pass on to the chapter that does the work."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from glarray import _dtypes as dtypes
from glarray._api import numerics
from glarray._dtypes import DType, Scalar
from glarray._flags import flags
from glarray._graph.access import Shape
from glarray._graph.tape import Host
from glarray._kernels.ops import OPS
from glarray._recording.tensor import Tensor, assign, binary, unary
from glarray._recording.transfer import item, to_host
from glarray._runtime.device import Device

if TYPE_CHECKING:
    from glarray._api.arguments import Axes, DTypeLike


SCALAR_TYPES = frozenset({bool, int, float, complex})
# An operator leaves any other operand, such as a Dask array, to that operand's own method.
_OPERAND_TYPES = (int, float, complex, np.ndarray, np.generic, list, tuple, range)

Operator = Callable[["Array", Any], "Array"]
_new = object.__new__


def wrap(tensor: Tensor) -> Array:
    """The array that stands for ``tensor``."""
    if flags.CHECK_NUMERICS:
        numerics.check(tensor)
    array = _new(Array)
    array._tensor = tensor
    return array


def wrap_mutable(tensor: Tensor) -> Array:
    """``wrap`` for creation functions and views, whose results ``+=`` changes even if 0-d.

    Any other 0-d result stands for one of NumPy's scalars, for which ``+=`` rebinds the name.
    """
    array = wrap(tensor)
    array._mutable = True
    return array


def wrap_like(given: object, tensor: Tensor) -> Array:
    """``wrap`` for a function that gives a scalar for a scalar, and an array for an array."""
    is_scalar = type(given) is Array and not given.shape and not hasattr(given, "_mutable")
    return wrap(tensor) if is_scalar else wrap_mutable(tensor)


def _repeats(x: Array, other: object) -> bool:
    """Whether ``*`` is to repeat a list or a tuple, as it does with one of NumPy's integers."""
    is_scalar = not x.shape and not hasattr(x, "_mutable")
    return is_scalar and x.dtype in dtypes.INTEGER and isinstance(other, list | tuple)


def _operators(name: str) -> tuple[Operator, Operator]:
    """The plain and the reflected method of an op in the table. This is the hottest path."""
    op = OPS[name]

    def plain(self: Array, other: Any) -> Array:
        if type(other) is Array:
            other = other._tensor
        elif type(other) not in SCALAR_TYPES:
            if not isinstance(other, _OPERAND_TYPES):
                return elementwise.with_foreign(name, self, other)
            if name == "multiply" and _repeats(self, other):
                return NotImplemented  # type: ignore[no-any-return]
            other = conversion.operands(name, self, other)[1]
        result = _new(Array)
        result._tensor = binary(op, self._tensor, other)
        if flags.CHECK_NUMERICS:
            numerics.check(result._tensor)
        return result

    def reflected(self: Array, other: Any) -> Array:
        if type(other) not in SCALAR_TYPES:
            known = isinstance(other, (Array, *_OPERAND_TYPES))
            if not known or (name == "multiply" and _repeats(self, other)):
                return NotImplemented  # type: ignore[no-any-return]
            other = conversion.operands(name, self, other)[1]
        return wrap(binary(op, other, self._tensor))

    return plain, reflected


def _operators_of(function: Callable[[Any, Any], Array]) -> tuple[Operator, Operator]:
    """The plain and the reflected method of a public function."""

    def plain(self: Array, other: Any) -> Array:
        known = type(other) is Array or isinstance(other, _OPERAND_TYPES)
        return function(self, other) if known else NotImplemented

    def reflected(self: Array, other: Any) -> Array:
        known = type(other) is Array or isinstance(other, _OPERAND_TYPES)
        return function(other, self) if known else NotImplemented

    return plain, reflected


def _in_place(symbol: str, plain: Operator) -> Operator:
    def method(self: Array, other: Any) -> Array:
        target = self._tensor
        layout = target.layout
        if not layout.shape and not hasattr(self, "_mutable"):
            return plain(self, other)
        with layout.device.driver.lock:  # `exclusive`, written out
            result = plain(self, other)
            if result is NotImplemented:
                return NotImplemented  # type: ignore[no-any-return]
            value = result._tensor
            if value.layout is layout is target.cell.node.layout is value.cell.node.layout:
                target.cell.node = value.cell.node  # a whole array, as `assign` would find
                return self
            if value.layout is not layout:
                subscripts.require_in_place(symbol, target, value)
                if flags.CHECK_NUMERICS:
                    numerics.check(value.astype(target.dtype))
            assign(target, value)
        return self

    return method


def _unary(name: str) -> Callable[[Array], Array]:
    op = OPS[name]
    return lambda self: wrap(unary(op, self._tensor))


class Array:
    """An n-dimensional array on a GPU. Make one with ``asarray`` or a creation function.

    Operations on it are recorded, and run when a value is needed.
    """

    __slots__ = ("__weakref__", "_mutable", "_tensor")
    __module__ = "glarray"
    __array_priority__ = 100.0

    _tensor: Tensor
    _mutable: bool  # seldom set

    def __init__(self, *arguments: object, **keywords: object) -> None:
        raise TypeError("Array cannot be called; make an array with glarray.asarray")

    @property
    def dtype(self) -> DType:
        """The data type."""
        return self._tensor.layout.dtype

    @property
    def device(self) -> Device:
        """The device that holds the elements."""
        return self._tensor.device

    @property
    def shape(self) -> Shape:
        """The size of each axis."""
        return self._tensor.layout.shape

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._tensor.layout.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return self._tensor.layout.size

    @property
    def itemsize(self) -> int:
        """The bytes of one element."""
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes of all the elements."""
        return self.size * self.itemsize

    @property
    def T(self) -> Array:  # noqa: N802
        """The view with its axes reversed."""
        return self._like(self._viewed().permute(range(self.ndim)[::-1]))

    @property
    def mT(self) -> Array:  # noqa: N802
        """The view with its last two axes swapped."""
        return linear_algebra.matrix_transpose(self)

    @property
    def real(self) -> Array:
        """The real parts. Of a complex array they are a read-only copy."""
        is_complex = self.dtype in dtypes.COMPLEX
        return wrap(elementwise.real(self)._tensor.read_only()) if is_complex else self

    @property
    def imag(self) -> Array:
        """The imaginary parts, as a read-only copy."""
        return wrap(elementwise.imag(self)._tensor.read_only())

    __add__, __radd__ = _operators("add")
    __sub__, __rsub__ = _operators("subtract")
    __mul__, __rmul__ = _operators("multiply")
    __truediv__, __rtruediv__ = _operators("divide")
    __floordiv__, __rfloordiv__ = _operators("floor_divide")
    __mod__, __rmod__ = _operators("remainder")
    __and__, __rand__ = _operators("bitwise_and")
    __or__, __ror__ = _operators("bitwise_or")
    __xor__, __rxor__ = _operators("bitwise_xor")
    __lshift__, __rlshift__ = _operators("bitwise_left_shift")
    __rshift__, __rrshift__ = _operators("bitwise_right_shift")
    __pow__, __rpow__ = _operators_of(lambda x1, x2: elementwise.pow(x1, x2))
    __matmul__, __rmatmul__ = _operators_of(lambda x1, x2: linear_algebra.matmul(x1, x2))

    __iadd__ = _in_place("+", __add__)
    __isub__ = _in_place("-", __sub__)
    __imul__ = _in_place("*", __mul__)
    __itruediv__ = _in_place("/", __truediv__)
    __ifloordiv__ = _in_place("//", __floordiv__)
    __imod__ = _in_place("%", __mod__)
    __iand__ = _in_place("&", __and__)
    __ior__ = _in_place("|", __or__)
    __ixor__ = _in_place("^", __xor__)
    __ilshift__ = _in_place("<<", __lshift__)
    __irshift__ = _in_place(">>", __rshift__)
    __ipow__ = _in_place("**", __pow__)
    __imatmul__ = _in_place("@", __matmul__)

    __lt__, __gt__ = _operators("less")
    __le__, __ge__ = _operators("less_equal")
    __eq__ = _operators("equal")[0]  # type: ignore[assignment]
    __ne__ = _operators("not_equal")[0]  # type: ignore[assignment]
    __hash__ = None  # type: ignore[assignment]

    __neg__ = _unary("negative")
    __pos__ = _unary("positive")
    __abs__ = _unary("abs")
    __invert__ = _unary("bitwise_invert")

    def __divmod__(self, other: Any) -> tuple[Array, Array]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[Array, Array]:
        return other // self, other % self

    def __getitem__(self, key: Any, /) -> Array:
        source = self._tensor if self._tensor.layout.shape else self._viewed()
        result = subscripts.read(source, key)
        return wrap_mutable(result) if result.cell is source.cell else wrap(result)

    def __setitem__(self, key: Any, value: Any, /) -> None:
        if flags.CHECK_NUMERICS and type(value) is Array:
            numerics.check(value._tensor.astype(self.dtype))
        subscripts.write(self._tensor, key, value)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len: a 0-d array has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        if not self.shape:
            raise TypeError("iter: cannot iterate over a 0-d array")
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, value: Any) -> bool:
        return bool(utility.any(self == value))

    def _viewed(self) -> Tensor:
        x = self._tensor
        return x if x.layout.shape or hasattr(self, "_mutable") else x.snapshot()

    def _like(self, tensor: Tensor) -> Array:
        return wrap_mutable(tensor) if hasattr(self, "_mutable") else wrap(tensor)

    def _scalar(self, name: str) -> Any:
        if self._tensor.layout.shape:
            raise TypeError(
                f"{name}: only a 0-d array converts to a scalar, got shape {self.shape}"
            )
        return item(self._tensor)

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError(
                f"bool: the truth of an array of shape {self.shape} is ambiguous; use any or all"
            )
        return bool(item(self._tensor))

    def __int__(self) -> int:
        return int(self._scalar("int"))

    def __float__(self) -> float:
        return float(self._scalar("float"))

    def __complex__(self) -> complex:
        return complex(self._scalar("complex"))

    def __index__(self) -> int:
        if self.dtype not in dtypes.INTEGER:
            raise TypeError(f"index: only an integer array can be an index, got {self.dtype}")
        return int(self._scalar("index"))

    def __round__(self, ndigits: int | None = None) -> Any:
        return round(self._scalar("round")) if ndigits is None else self.round(ndigits)

    def __repr__(self) -> str:
        return printing.represent(self._tensor)

    def __str__(self) -> str:
        return printing.values(self._tensor)

    def __format__(self, spec: str) -> str:
        return format(self._scalar("format"), spec) if spec else str(self)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        inspection.require_version(api_version)
        return sys.modules["glarray"]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Host:
        if copy is False:
            raise ValueError(
                "asarray: the array is on a GPU, so NumPy cannot have it without a copy"
            )
        return np.asarray(to_host(self._tensor), dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        return protocols.call_ufunc(ufunc, method, inputs, keywords)

    def __array_function__(self, function: Any, types: Any, arguments: Any, keywords: Any) -> Any:
        return protocols.call_function(function, types, arguments, keywords)

    def __dlpack__(
        self,
        /,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        return exchange.export(self._tensor, stream, max_version, dl_device, copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return exchange.HOST

    def __reduce__(self) -> tuple[Any, ...]:
        return exchange.pickled(self)

    def __sizeof__(self) -> int:
        return object.__sizeof__(self) + self.nbytes

    def __copy__(self) -> Array:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Array:
        return self.copy()

    def to_device(self, device: Device, /, *, stream: Any = None) -> Array:
        """This array if it is on ``device``, or else a copy that is."""
        if stream is not None:
            raise ValueError(f"to_device: OpenGL has no streams, got stream={stream!r}")
        return creation.asarray(self, device=arguments.device_of("to_device", device))

    def item(self) -> Scalar:
        """The only element, as a Python scalar."""
        if self.size != 1:
            raise ValueError(f"item: the array must have one element, got shape {self.shape}")
        return item(self._tensor)

    def to_numpy(self) -> Host:
        """A NumPy array with a copy of the elements."""
        return to_host(self._tensor)

    def tolist(self) -> Any:
        """The elements as nested lists of Python scalars."""
        return to_host(self._tensor).tolist()

    def copy(self) -> Array:
        """An independent array with the same elements."""
        return self._like(self._tensor.copy())

    def fill(self, value: Scalar | Array) -> None:
        """Set every element to ``value``."""
        value = subscripts.storable("fill", self._tensor, value)
        self[...] = wrap(subscripts.assigned("fill", self._tensor, value, self.shape))

    def astype(self, dtype: DTypeLike, *, copy: bool = True) -> Array:
        """The elements converted to ``dtype``."""
        return data_types.astype(self, dtype, copy=copy)

    def reshape(self, *shape: Any, copy: bool | None = None) -> Array:
        """The elements under another shape, given as one sequence or as separate sizes."""
        return manipulation.reshape(self, shape[0] if len(shape) == 1 else shape, copy=copy)

    def transpose(self, *axes: Any) -> Array:
        """The view with its axes in this order, or reversed if none is given."""
        order = axes[0] if len(axes) == 1 else axes or None
        return self.T if order is None else manipulation.permute_dims(self, order)

    def ravel(self) -> Array:
        """The elements along one axis: a view if they are contiguous, or else a copy."""
        return self.reshape(-1, copy=None if self._tensor.layout.dense else True)

    def flatten(self) -> Array:
        """A copy of the elements along one axis."""
        return self.reshape(-1, copy=True)

    def squeeze(self, axis: Axes = None) -> Array:
        """The view without these axes of size 1, or without all of them."""
        return manipulation.squeeze(self, axis)

    def clip(self, min: Any = None, max: Any = None) -> Array:
        """The elements limited to a range."""
        return elementwise.clip(self, min, max)

    def round(self, decimals: int = 0) -> Array:
        """The elements rounded to so many decimal places, with ties to even."""
        return elementwise.round(self, decimals)

    def conj(self) -> Array:
        """The complex conjugates."""
        conjugates = elementwise.conj(self)
        return conjugates if self.dtype in dtypes.COMPLEX else self._like(conjugates._tensor)

    def dot(self, other: Any) -> Array:
        """The dot product with ``other``, by NumPy's rules."""
        return linear_algebra.dot(self, other)

    def sum(
        self, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
    ) -> Array:
        """The sum over ``axis``."""
        return statistical.sum(self, axis, dtype, keepdims=keepdims)

    def prod(
        self, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
    ) -> Array:
        """The product over ``axis``."""
        return statistical.prod(self, axis, dtype, keepdims=keepdims)

    def mean(
        self, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
    ) -> Array:
        """The mean over ``axis``."""
        return statistical.mean(self, axis, dtype, keepdims=keepdims)

    def cumsum(self, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
        """The running sum along ``axis``, or in flat order."""
        lines = self.reshape(-1) if axis is None else self
        return cumulative.running("cumsum", "add", lines, axis, dtype, initial=False)

    def var(self, axis: Axes = None, dtype: DTypeLike | None = None, **options: Any) -> Array:
        """The variance over ``axis``, with the keywords of ``glarray.var``."""
        return statistical.var(self, axis, dtype, **options)

    def std(self, axis: Axes = None, dtype: DTypeLike | None = None, **options: Any) -> Array:
        """The standard deviation over ``axis``, with the keywords of ``glarray.std``."""
        return statistical.std(self, axis, dtype, **options)

    def min(self, axis: Axes = None, *, keepdims: bool = False) -> Array:
        """The least element over ``axis``."""
        return statistical.min(self, axis, keepdims=keepdims)

    def max(self, axis: Axes = None, *, keepdims: bool = False) -> Array:
        """The greatest element over ``axis``."""
        return statistical.max(self, axis, keepdims=keepdims)

    def any(self, axis: Axes = None, *, keepdims: bool = False) -> Array:
        """Whether any element over ``axis`` is true."""
        return utility.any(self, axis, keepdims=keepdims)

    def all(self, axis: Axes = None, *, keepdims: bool = False) -> Array:
        """Whether every element over ``axis`` is true."""
        return utility.all(self, axis, keepdims=keepdims)

    def argsort(self, axis: int | None = -1) -> Array:
        """The indices that sort the elements along ``axis``."""
        return sorting.argsort(self, axis=axis)

    def argmin(self, axis: int | None = None, *, keepdims: bool = False) -> Array:
        """The index of the first least element along ``axis``."""
        return searching.argmin(self, axis, keepdims=keepdims)

    def argmax(self, axis: int | None = None, *, keepdims: bool = False) -> Array:
        """The index of the first greatest element along ``axis``."""
        return searching.argmax(self, axis, keepdims=keepdims)


from glarray._api import (  # noqa: E402  (they need Array)
    arguments,
    conversion,
    creation,
    cumulative,
    data_types,
    elementwise,
    exchange,
    inspection,
    linear_algebra,
    manipulation,
    printing,
    protocols,
    searching,
    sorting,
    statistical,
    subscripts,
    utility,
)
