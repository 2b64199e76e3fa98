"""Binds the methods and properties that ``Array`` declares, apart from its operators."""

from __future__ import annotations

import functools
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import numpy as np

from glarray import _dtypes as dtypes
from glarray._api import (
    creation,
    data_types,
    elementwise,
    exchange,
    indexing,
    inspection,
    joining,
    manipulation,
    printing,
    protocols,
    raw_memory,
    searching,
    sorting,
    subscripts,
)
from glarray._api.array import Array
from glarray._api.array_parts import Flags, Flat
from glarray._api.conventions.arguments import DTypeLike, ShapeLike, device_of, dtype_of
from glarray._api.conventions.conversion import NUMBER_TYPES
from glarray._api.conventions.keywords import (
    Out,
    in_order,
    in_reading_order,
    require_cast,
)
from glarray._api.conventions.scalars import base_of_views, is_scalar, wrap, wrap_like, wrap_mutable
from glarray._api.linalg import contractions, diagonals
from glarray._api.marker import (
    call_checked,
    check_write,
    composite,
    is_outermost,
    name_memory_error,
)
from glarray._api.statistics import cumulative, moments, reductions
from glarray._dtypes import Scalar
from glarray._errors import require_default
from glarray._flags import flags
from glarray._graph.access import dense_strides
from glarray._graph.layout import NotBasicError
from glarray._graph.node import Host
from glarray._recording import transfer
from glarray._recording.tensor import Tensor, element
from glarray._runtime.device import Device

_Function = TypeVar("_Function", bound=Callable[..., Any])
_new = object.__new__
_PLAIN_TYPES = NUMBER_TYPES | {Array, np.ndarray}

# These methods are the public functions themselves, with the array as the first argument.
for _function in (
    cumulative.cumprod,
    cumulative.cumsum,
    diagonals.diagonal,
    diagonals.trace,
    indexing.take,
    joining.repeat,
    manipulation.swapaxes,
    searching.nonzero,
    searching.searchsorted,
    sorting.argpartition,
    elementwise.clip,
    elementwise.round,
    manipulation.squeeze,
    moments.mean,
    moments.std,
    moments.var,
    reductions.all,
    reductions.any,
    reductions.max,
    reductions.min,
    reductions.prod,
    reductions.sum,
    raw_memory.byteswap,
    raw_memory.getfield,
    raw_memory.resize,
    raw_memory.setfield,
    raw_memory.setflags,
    raw_memory.view,
    searching.argmax,
    searching.argmin,
    sorting.argsort,
):
    setattr(Array, _function.__name__, _function)


def method(function: _Function) -> _Function:
    """Bind a function to ``Array``."""
    function.__module__, function.__qualname__ = "glarray", f"Array.{function.__name__}"
    setattr(Array, function.__name__, function)
    return function


def _property(function: Callable[[Array], Any]) -> None:
    setattr(Array, function.__name__, property(function))


@_property
def T(self: Array) -> Array:  # noqa: N802
    """The view with its axes reversed."""
    return wrap_like(self, base_of_views(self).permute(range(self.ndim)[::-1]))


@_property
def mT(self: Array) -> Array:  # noqa: N802
    """The view with its last two axes swapped."""
    return contractions.matrix_transpose(self)


@_property
def real(self: Array) -> Array:
    """The view of the real parts."""
    return elementwise.real(self)


@_property
def imag(self: Array) -> Array:
    """The view of the imaginary parts. Of a real array they are read-only zeros."""
    parts = elementwise.imag(self)
    return parts if self.dtype in dtypes.COMPLEX else wrap_like(self, parts._tensor.read_only())


def _set_part(part: str, self: Array, value: Any) -> None:
    if part == "imag" and self.dtype not in dtypes.COMPLEX:
        raise TypeError(f"imag: an array of {self.dtype} has no imaginary part to set")
    getattr(wrap_mutable(self._tensor), part)[...] = value


for _part in ("real", "imag"):
    setattr(Array, _part, getattr(Array, _part).setter(functools.partial(_set_part, _part)))


@_property
def strides(self: Array) -> tuple[int, ...]:
    """The bytes between neighbours along each axis of ``np.asarray(x)``, which is in C order."""
    return tuple([step * self.itemsize for step in dense_strides(self.shape)])


def _flags(self: Array) -> Flags:
    """Whether it is ``c_contiguous``, ``f_contiguous`` and ``writeable``."""
    return Flags(self)


def _flat(self: Array) -> Flat:
    """The elements in C order, for indexing, assignment and iteration."""
    return Flat(self)


setattr(Array, "flags", property(_flags))  # noqa: B010 - declared as a property
setattr(Array, "flat", property(_flat, lambda self, value: self.flat.__setitem__(..., value)))  # noqa: B010


def ndarray(
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    buffer: None = None,
    offset: int = 0,
    strides: None = None,
    order: str | None = None,
) -> Tensor:
    for keyword, value, default in (
        ("buffer", buffer, None),
        ("offset", offset, 0),
        ("strides", strides, None),
    ):
        require_default("ndarray", keyword, value, default)
    return creation.empty(shape, dtype, order)._tensor


@method
def __init__(self: Array, *arguments: Any, **keywords: Any) -> None:
    """``ndarray(shape, dtype=None)`` is an array whose elements are unspecified, as ``empty``'s."""
    self._value, self._scalar_if_0d = ndarray(*arguments, **keywords), False


@method
def _set_shape(self: Array, shape: ShapeLike) -> None:
    source, reshaped = self._tensor, manipulation.reshape(self, shape)._tensor
    if reshaped.cell is not source.cell:
        what = "a scalar" if is_scalar(self) else "this view without a copy"
        raise AttributeError(f"shape: cannot change the shape of {what}; use reshape")
    self._value, self._scalar_if_0d = reshaped, False


@method
def __getitem__(self: Array, key: Any, /) -> Array:
    if flags.CHECK_NUMERICS and is_outermost():
        return call_checked("indexing", __getitem__, self, key)
    try:
        source = self._value
        if type(source) is Tensor and type(key) is not Array and source.layout.shape:
            items = key if type(key) is tuple else (key,)
            try:
                layout, offset = source.layout.indexed(items)
            except NotBasicError:
                return subscripts.read(self, key)
            result = _new(Array)  # loops index all the time, so the constructors are written out
            if layout.shape or ... in items:
                result._value = view = _new(Tensor)
                view.cell, view.layout, view.offset = source.cell, layout, source.offset + offset
                result._scalar_if_0d = False
            else:
                result._value = element(source.cell.node, layout, source.offset + offset)
                result._scalar_if_0d = True
            return result
        return subscripts.read(self, key)
    except MemoryError as error:
        name_memory_error("indexing", error)
        raise


@method
def __setitem__(self: Array, key: Any, value: Any, /) -> None:
    if flags.CHECK_NUMERICS:
        if is_outermost():
            call_checked("assignment", __setitem__, self, key, value)
            return
        if type(value) is Array:
            check_write(value._tensor, self.dtype)
    try:
        target = self._value
        subscripts.write(target if type(target) is Tensor else self._tensor, key, value)
    except MemoryError as error:
        name_memory_error("assignment", error)
        raise


@method
def __divmod__(self: Array, other: Any) -> tuple[Array, Array]:
    return self // other, self % other


@method
def __rdivmod__(self: Array, other: Any) -> tuple[Array, Array]:
    return other // self, other % self


@method
def __iter__(self: Array) -> Iterator[Array]:
    if not self.shape:
        raise TypeError("iter: cannot iterate over a 0-d array")
    return map(self.__getitem__, range(len(self)))


@method
@composite
def __contains__(self: Array, value: Any) -> bool:
    return bool(reductions.any(self == value))


def _only_element(name: str, x: Array) -> Any:
    """Read back an array of size 1, which may run all pending work."""
    try:
        return transfer.item(x._tensor)
    except MemoryError as error:
        name_memory_error(name, error)
        raise


def _scalar_value(name: str, x: Array) -> Any:
    if x._tensor.layout.shape:
        raise TypeError(f"{name}: only a 0-d array converts to a scalar, got shape {x.shape}")
    return _only_element(name, x)


@method
def __bool__(self: Array) -> bool:
    if self._tensor.layout.size != 1:
        raise ValueError(
            f"bool: the truth of an array of shape {self.shape} is ambiguous; use any or all"
        )
    return bool(_only_element("bool", self))


@method
def __int__(self: Array) -> int:
    return int(_scalar_value("int", self))


@method
def __float__(self: Array) -> float:
    return float(_scalar_value("float", self))


@method
def __complex__(self: Array) -> complex:
    return complex(_scalar_value("complex", self))


@method
def __index__(self: Array) -> int:
    if self.dtype not in dtypes.INTEGER:
        raise TypeError(f"index: only an integer array can be an index, got {self.dtype}")
    return int(_scalar_value("index", self))


@method
def __hash__(self: Array) -> int:
    if not is_scalar(self):
        raise TypeError("hash: unhashable type: only a 0-d result never changes, and so has a hash")
    value = _only_element("hash", self)
    return hash(value) if value == value else 0  # each read of NaN would have another


@method
def __bytes__(self: Array) -> bytes:
    return self.tobytes()


@method
def __round__(self: Array, ndigits: int | None = None) -> Any:
    return round(_scalar_value("round", self)) if ndigits is None else self.round(ndigits)


@method
@composite
def __repr__(self: Array) -> str:
    return printing.represent(self._tensor)


@method
@composite
def __str__(self: Array) -> str:
    return printing.values(self._tensor)


@method
def __format__(self: Array, spec: str) -> str:
    return format(_scalar_value("format", self), spec) if spec else str(self)


@method
def __array_namespace__(self: Array, /, *, api_version: str | None = None) -> ModuleType:
    inspection.require_version(api_version)
    return sys.modules["glarray"]


@method
@composite
def __array__(self: Array, dtype: Any = None, copy: bool | None = None) -> Host:
    if copy is False:
        raise ValueError("asarray: the array is on a GPU, so NumPy cannot have it without a copy")
    return np.asarray(transfer.to_host(self._tensor), dtype)


@method
def __array_ufunc__(
    self: Array, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any
) -> Any:
    ours = None if keywords or method != "__call__" else protocols.seen_ufuncs.get(ufunc)
    if ours and _PLAIN_TYPES.issuperset(map(type, inputs)):  # such as a NumPy scalar times an array
        return ours(*inputs)
    return protocols.dispatch_ufunc(ufunc, method, inputs, keywords)


@method
def __array_function__(
    self: Array, function: Any, types: Any, arguments: Any, keywords: Any
) -> Any:
    return protocols.dispatch_function(function, types, arguments, keywords)


@method
@composite
def __dlpack__(
    self: Array,
    /,
    *,
    stream: Any = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    return exchange.export(self._tensor, stream, max_version, dl_device, copy)


@method
def __dlpack_device__(self: Array) -> tuple[int, int]:
    return exchange.HOST


@method
@composite
def __reduce__(self: Array) -> tuple[Any, ...]:
    return exchange.pickled(self)


@method
def __copy__(self: Array) -> Array:
    return self.copy()


@method
def __deepcopy__(self: Array, memo: object) -> Array:
    return self.copy()


@method
@composite
def to_device(self: Array, device: Device, /, *, stream: Any = None) -> Array:
    """This array if it is on ``device``, or else a copy that is."""
    if stream is not None:
        raise ValueError(f"to_device: OpenGL has no streams, got stream={stream!r}")
    return creation.asarray(self, device=device_of("to_device", device))


@method
def item(self: Array, *index: Any) -> Scalar:
    """The only element, or that at a flat or a full index, as a Python scalar."""
    if index:
        place = index[0] if len(index) == 1 else index
        return (self[place] if isinstance(place, tuple) else self.flat[place]).item()
    if self._tensor.layout.size != 1:
        raise ValueError(f"item: the array must have one element, got shape {self.shape}")
    return _only_element("item", self)  # type: ignore[no-any-return]


@method
@composite
def to_numpy(self: Array) -> Host:
    """A NumPy array with a copy of the elements."""
    return transfer.to_host(self._tensor)


@method
@composite
def tolist(self: Array) -> Any:
    """The elements as nested lists of Python scalars."""
    return transfer.to_host(self._tensor).tolist()


@method
@composite
def copy(self: Array, order: str | None = "C") -> Array:
    """An independent array with the same elements."""
    result = self._tensor.copy()
    return wrap_like(
        self, result if order == "C" else in_order("copy", result, order, self._tensor)
    )


@method
@composite
def fill(self: Array, value: Scalar | Array) -> None:
    """Set every element to ``value``."""
    value = subscripts.storable("fill", self._tensor, value)
    self[...] = wrap(subscripts.assigned("fill", self._tensor, value, self.shape))


@method
def astype(
    self: Array,
    dtype: DTypeLike,
    order: str | None = "K",
    casting: str = "unsafe",
    subok: bool = True,
    copy: bool = True,
) -> Array:
    """The elements converted to ``dtype``."""
    if casting != "unsafe":
        require_cast("astype", self.dtype, dtype_of("astype", dtype), casting)
    result = data_types.astype(self, dtype, copy=copy)
    return result if order == "K" else creation.in_layout("astype", result, order, self._tensor)


@method
def reshape(self: Array, *shape: Any, order: str | None = "C", copy: bool | None = None) -> Array:
    """The elements under another shape, given as one sequence or as separate sizes."""
    return manipulation.reshape(self, shape[0] if len(shape) == 1 else shape, order, copy=copy)


@method
def transpose(self: Array, *axes: Any) -> Array:
    """The view with its axes in this order, or reversed if none is given."""
    order = axes[0] if len(axes) == 1 else axes or None
    return self.T if order is None else manipulation.permute_dims(self, order)


@method
def ravel(self: Array, order: str | None = "C") -> Array:
    """The elements along one axis: a view if they are contiguous, or else a copy."""
    return manipulation.ravel(self, order)


@method
@composite
def flatten(self: Array, order: str | None = "C") -> Array:
    """A copy of the elements along one axis."""
    x = self._tensor if order == "C" else in_reading_order("flatten", self._tensor, order)
    return wrap_mutable(x.copy().reshape((x.size,)))


@method
def conj(self: Array) -> Array:
    """The complex conjugates."""
    conjugates = elementwise.conj(self)
    return conjugates if self.dtype in dtypes.COMPLEX else wrap_like(self, conjugates._tensor)


@method
def conjugate(self: Array) -> Array:
    """The complex conjugates."""
    return self.conj()


@method
@composite
def tobytes(self: Array, order: str | None = "C") -> bytes:
    """The elements' bytes, which are read back."""
    return self.flatten(order).to_numpy().tobytes()


@method
@composite
def tofile(self: Array, fid: Any, /, sep: str = "", format: str = "%s") -> None:
    """Write the elements to a file in C order: raw, or as text with ``sep`` between them."""
    self.to_numpy().tofile(fid, sep, format)


@method
def dumps(self: Array) -> bytes:
    """Its pickle."""
    return pickle.dumps(self)


@method
def dump(self: Array, file: Any) -> None:
    """Write its pickle to an open file or a path."""
    (Path(file).write_bytes if isinstance(file, str | os.PathLike) else file.write)(self.dumps())


@method
def dot(self: Array, other: Any, out: Out = None) -> Array:
    """The dot product with ``other``, by NumPy's rules."""
    return contractions.dot(self, other, out)
