"""Binds ``ndarray``'s methods, attributes and protocols to both kinds of array."""

from __future__ import annotations

import contextlib
import dis
import functools
import gc
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import glarray as xp
from glarray._graph.node import Host
from glarray._offload import dispatch, look_ups, memory, policy, table
from glarray._offload.kinds import DeviceArray, HostArray, of_host
from glarray._offload.on_host import call_with_numpy, substituted
from glarray._offload.policy import has_opted_in
from glarray._offload.table import Entry
from glarray._recording.lenses import byte_places

# They only read, and keep nothing.
_READERS = "__bytes__ __format__ dump dumps tobytes tofile tolist"
_TO_NUMBERS = "__bool__ __complex__ __float__ __index__ __int__"
_SUBSCRIPTS = ("BINARY_SUBSCR", "STORE_SLICE", "STORE_SUBSCR")
_SHORT = 16  # elements, that are read one by one rather than with all that they are a part of
_COPY = table.of_function("copy", np.copy)
_ufunc_entry = functools.cache(table.of_ufunc)


def _bind(kind: type, name: str | None = None) -> Callable[[Any], Any]:
    def bind(member: Any) -> Any:
        setattr(kind, name or member.__name__, member)
        return member

    return bind


def _dispatched(entry: Entry) -> Callable[..., Any]:
    @functools.wraps(entry.host, assigned=("__name__", "__doc__"))
    def method(*arguments: Any, **keywords: Any) -> Any:
        return dispatch.call(entry, arguments, keywords, is_users=has_opted_in())

    return method


def _reader(name: str) -> Callable[..., Any]:
    if name == "__bytes__":
        return lambda self: self.tobytes()
    return lambda self, *options, **named: getattr(self._snapshot(), name)(*options, **named)


def _to_number(name: str) -> Callable[[Any], Any]:
    def convert(self: Any) -> Any:
        # NumPy tries this on every index, and needs no elements to refuse two.
        return getattr(self._snapshot() if self.size < 2 else np.zeros(2, self.dtype), name)()

    return convert


def _view_attribute(name: str) -> property:
    def get(x: Any) -> Any:
        return getattr(x, name)

    entry = Entry(name, get, get, "view", checks_dtypes=False)

    def put(self: DeviceArray, value: Any) -> None:
        if name == "imag" and self.dtype.kind != "c":  # type: ignore[attr-defined]
            raise TypeError("array does not have imaginary part to set")
        getattr(self, name)[...] = value

    return property(_dispatched(entry), put if name in ("real", "imag") else None)


def _become(self: DeviceArray, other: Any) -> None:
    """Take on the shape, the dtype and the elements of another array."""
    if type(other) is not DeviceArray:
        raise ValueError("an array on the GPU cannot take this form in place; use view or resize")
    self._device, self._host, self._memory = other._device, other._host, other._own_memory()


def _set_shape(self: Any, shape: Any) -> None:
    try:
        _become(self, self.reshape(shape, copy=False))
    except ValueError as error:
        if "copy" not in str(error):
            raise
        raise AttributeError("Incompatible shape for in-place modification") from None


def _strides(self: DeviceArray) -> tuple[int, ...]:
    return byte_places(self._either()._tensor)[2] if self._host is None else self._host.strides


def _flags(self: DeviceArray) -> Any:
    with memory.lock:
        view = self._on_host()
        self._device = None  # the next one follows whatever is set
        return view.flags


def _set_flat(self: DeviceArray, value: Any) -> None:
    setattr(self._lent(), "flat", value)  # noqa: B010 - its stub is read-only


def _ctypes(self: DeviceArray) -> Any:
    view = self._lent()
    self._memory.pinned = view  # nothing tells when a raw pointer is last used
    return view.ctypes


def _for_caller(self: DeviceArray) -> Host:
    """The elements for the code that has invoked one of NumPy's protocols."""
    # In `a[key] = x` and `a[x]` NumPy only reads, so the rest of a view's memory can stay.
    caller = sys._getframe(2)
    is_read = dis.opname[caller.f_code.co_code[caller.f_lasti]] in _SUBSCRIPTS
    if is_read and self.dtype.kind in "iu":  # type: ignore[attr-defined]
        look_ups.expect(self)
    return self._snapshot() if is_read else self._lent()


def _interface(self: DeviceArray) -> dict[str, Any]:
    view = self._lent()
    # With no strides, Pillow would ask for a buffer, which a Python class has only from 3.12.
    return {**view.__array_interface__, "strides": view.strides, "__ref": view}


_PROPERTIES = {
    "shape": property(lambda self: self._either().shape, _set_shape),
    "dtype": property(
        lambda self: self._device.dtype.dtype if self._host is None else self._host.dtype,
        lambda self, dtype: _become(self, self.view(dtype)),
    ),
    "base": property(lambda self: self._base),
    "device": property(lambda _: "cpu"),
    "strides": property(_strides),
    "flags": property(_flags),
    "flat": property(lambda self: self._lent().flat, _set_flat),
    "__array_struct__": property(lambda self: _for_caller(self).__array_struct__),
    "__array_interface__": property(_interface),
    **{name: _view_attribute(name) for name in ("T", "mT", "real", "imag")},
    **{
        name: property(lambda self, name=name: getattr(self._either(), name))  # type: ignore[misc]
        for name in ("itemsize", "nbytes", "ndim", "size")
    },
    "data": property(lambda self: self._lent().data),
    "ctypes": property(_ctypes),
}

for _name in dir(np.ndarray):
    if _name[0] != "_" and _name not in _PROPERTIES and callable(getattr(np.ndarray, _name)):
        setattr(DeviceArray, _name, _dispatched(table.of_method(_name)))
for _name in ("__dlpack__", "__dlpack_device__", "__contains__"):
    setattr(DeviceArray, _name, _dispatched(table.of_method(_name)))
for _name in _READERS.split():
    setattr(DeviceArray, _name, _reader(_name))
for _name in _TO_NUMBERS.split():
    setattr(DeviceArray, _name, _to_number(_name))
for _name, _property in _PROPERTIES.items():
    setattr(DeviceArray, _name, _property)
for _name in ("choose", "repeat", "searchsorted", "take"):  # their results may be large
    setattr(HostArray, _name, _dispatched(table.of_method(_name)))


@_bind(DeviceArray)
def item(self: Any, *index: Any) -> Any:
    """One element, as a Python scalar."""
    if self._memory.on_host or not index:
        return self._snapshot().item(*index)
    place = index[0] if len(index) == 1 else index
    return self[place].item() if isinstance(place, tuple) else self._on_device().item(place)


@_bind(DeviceArray)
def setflags(self: DeviceArray, *arguments: Any, **keywords: Any) -> None:
    """Set the flags of this view."""
    _flags(self)
    self._on_host().setflags(*arguments, **keywords)


@_bind(DeviceArray, "resize")
def _resize_device_array(self: DeviceArray, *shape: Any, refcheck: bool = True) -> None:
    resized = self._snapshot().copy()
    resized.resize(*shape, refcheck=False)
    if self._base is not None and resized.size != self._either().size:
        raise ValueError("cannot resize this array: it does not own its data")
    if resized.size == self._either().size:
        _set_shape(self, resized.shape)
    else:
        _become(self, of_host(resized, memory.on_host(resized)))


@_bind(DeviceArray, "__len__")
def _length(self: DeviceArray) -> int:
    return len(self._either())


@_bind(DeviceArray, "__iter__")
def _iterate(self: Any) -> Iterator[Any]:
    is_long = self.ndim < 2 and (self._memory.on_host or self.size > _SHORT)
    if is_long or not self.ndim or not has_opted_in():
        return iter(self._lent())  # type: ignore[no-any-return]
    return map(self.__getitem__, range(len(self)))


def _shown(self: Any) -> Host:
    """An array that prints alike. Of one that is summarised, only the corners are fetched."""
    options = np.get_printoptions()
    if self._memory.on_host or self.size <= options["threshold"]:
        return self._snapshot()  # type: ignore[no-any-return]
    edge = options["edgeitems"]
    corners = np.ix_(
        *[np.r_[:edge, n - edge : n] if n > 2 * edge else range(n) for n in self.shape]
    )
    result = np.empty(self.shape, self.dtype)  # whose other pages are never touched
    result[corners] = memory.download(self._on_device()[corners])
    return result


_bind(DeviceArray, "__repr__")(lambda self: repr(_shown(self)))
_bind(DeviceArray, "__str__")(lambda self: str(_shown(self)))
_bind(DeviceArray, "__array_wrap__")(lambda _, *given: np.empty(0).__array_wrap__(*given))
_bind(DeviceArray, "__copy__")(lambda self: dispatch.call(_COPY, (self,), {}))
_bind(DeviceArray, "__deepcopy__")(lambda self, _memo: self.__copy__())
_bind(DeviceArray, "__buffer__")(lambda self, _flags: _for_caller(self).data)
_bind(DeviceArray, "__reduce_ex__")(lambda self, protocol: self._snapshot().__reduce_ex__(protocol))
_bind(DeviceArray, "__reduce__")(lambda self: self._snapshot().__reduce__())
_bind(DeviceArray, "__sizeof__")(lambda self: object.__sizeof__(self) + self.nbytes)
_bind(DeviceArray, "__array_namespace__")(
    lambda _, **named: np.empty(0).__array_namespace__(**named)
)


@_bind(DeviceArray, "__array__")
def _as_array(self: DeviceArray, dtype: Any = None, /, *, copy: bool | None = None) -> Host:
    return np.array(self._snapshot() if copy else self._lent(), dtype, copy=copy)


@_bind(DeviceArray, "__array_ufunc__")
def _ufunc_protocol(
    _: DeviceArray, ufunc: np.ufunc, method: str, /, *inputs: Any, **named: Any
) -> Any:
    entry = _ufunc_entry(ufunc, method)
    is_users = sys._getframe(1).f_globals is policy.state.user_globals or has_opted_in()
    if named or not is_users or len(inputs) != entry.quick_inputs:
        return dispatch.call(entry, inputs, named, is_users=is_users)
    # This is how NumPy's scalars apply their operators. To compare, they become 0-d arrays.
    first = inputs[0]
    if type(first) is np.ndarray and not first.ndim and first.dtype.kind in "biufc":
        inputs = (first[()], *inputs[1:])
    return dispatch.call_ufunc(entry, inputs)


@_bind(DeviceArray, "__array_function__")
def _function_protocol(
    _: DeviceArray, function: Any, _types: Any, arguments: Any, named: Any
) -> Any:
    """Only a library gets here, since the user's calls are to ``glarray.numpy``."""
    given = [*arguments, *named.values()]
    if substituted(given, lambda _: None) is given:  # it lies in a container of another kind
        return function._implementation(*arguments, **named)
    return call_with_numpy(function, arguments, named, adopts=False)


@_bind(HostArray, "__array_wrap__")
def _wrap(_: HostArray, array: Host, _context: Any = None, return_scalar: bool = False) -> Any:
    if return_scalar:
        return array[()]
    return array if type(array) is HostArray else array.view(HostArray)


def _base(self: HostArray) -> Any:
    base = np.ndarray.base.__get__(self)
    # A new result is a view of the plain array that NumPy made it as.
    return None if type(base) is np.ndarray and base.base is None else base


@_bind(HostArray, "resize")
def _resize_host_array(self: HostArray, *shape: Any, refcheck: bool = True) -> None:
    resized = self.view(np.ndarray).copy("A")
    resized.resize(*shape, refcheck=False)
    if resized.size == self.size:
        np.ndarray.resize(self, *shape, refcheck=False)
    elif self.base is not None:
        raise ValueError("cannot resize this array: it does not own its data")
    else:  # its views go on reading the elements that it had
        self._former = (getattr(self, "_former", None), np.ndarray.base.__get__(self))  # type: ignore[attr-defined]
        self.__setstate__(resized.__reduce__()[2])  # type: ignore[arg-type]


_bind(HostArray, "base")(property(_base))
_bind(HostArray, "__repr__")(lambda self: repr(self.view(np.ndarray)))
_bind(HostArray, "__reduce_ex__")(
    lambda self, protocol: self.view(np.ndarray).__reduce_ex__(protocol)
)


def _fetch_all() -> None:
    """A forked child cannot reach the device, so it needs every array on the host."""
    if policy.state.config is not None:
        for x in gc.get_objects():
            if type(x) is DeviceArray:
                with contextlib.suppress(
                    MemoryError, xp.DriverError
                ):  # the child's use will say so
                    x._on_host()


def _start_child() -> None:
    memory.lock._at_fork_reinit()  # type: ignore[attr-defined]
    if policy.state.config is not None:
        policy.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_fetch_all, after_in_child=_start_child)
