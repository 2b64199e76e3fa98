"""What stands for NumPy's functions, ufuncs and index tricks in ``glarray.numpy``."""

from __future__ import annotations

import functools
import importlib
import operator
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from glarray._flags import flags
from glarray._offload import corrections, dispatch, policy, sizes, table
from glarray._offload.dispatch import NUMBERS, arrays_among, product_of_sizes, work_of
from glarray._offload.kinds import DeviceArray, HostArray
from glarray._offload.on_host import adopted, as_small, substituted
from glarray._offload.policy import state
from glarray._offload.table import Entry

_ndarray = np.ndarray
_CONVERTERS = ("array", "asarray", "asarray_chkfinite", "ascontiguousarray", "asfortranarray")


def _found_again(module: str, name: str) -> Any:
    return operator.attrgetter(name)(importlib.import_module(module))


class Function:
    """One of NumPy's functions. It equals that, so that tables of NumPy's functions find it."""

    __wrapped__: Any

    def __init__(self, entry: Entry, module: str, name: str) -> None:
        functools.update_wrapper(self, entry.host, updated=())
        self._entry, self._home = entry, (module, name)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)

    def __eq__(self, other: object) -> bool:
        return other is self or self.__wrapped__ == other

    def __hash__(self) -> int:
        return hash(self.__wrapped__)

    def __reduce__(self) -> tuple[Any, ...]:
        return _found_again, self._home

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "__wrapped__"), name)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        entry, limit = self._entry, flags.OFFLOAD_SIZE or state.size
        product = product_of_sizes((*arguments, *keywords.values()) if keywords else arguments)
        may_be_large = product >= limit or (entry.work and not entry.is_bounded)
        if not product or (may_be_large and work_of(entry, arguments, keywords) >= limit):
            return dispatch.call(entry, arguments, keywords)
        result = entry.host(*arguments, **keywords)
        kind = type(result)
        if kind in NUMBERS or (kind is HostArray and result.size < limit):
            return result
        if kind is _ndarray and result.size < limit and "out" not in keywords:
            for value in arguments:
                if value is result:
                    return result
            return as_small(result)
        return adopted(result, arrays_among(arguments, keywords), is_private=True)


class Converter(Function):
    """``asarray`` and its kin, for which a small array is already one of NumPy's own."""

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        result = Function.__call__(self, *arguments, **keywords)
        if type(result) is DeviceArray and sys._getframe(1).f_code.co_name == "__array__":
            return result._lent()  # which must return one of NumPy's own
        given = arguments[0] if arguments else None
        if type(given) is HostArray and type(result) is HostArray and result.dtype == given.dtype:
            is_view = result.shape == given.shape and np.may_share_memory(result, given)
            return given if is_view else result
        return result


class Description(Function):
    """A function that asks only for shapes and dtypes."""

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        def stand_in(x: Any) -> Any:
            return np.broadcast_to(np.zeros((), x.dtype), x.shape)

        return self.__wrapped__(*substituted(arguments, stand_in), **keywords)


class Ufunc(Function):
    """One of NumPy's ufuncs, with its methods."""

    def __init__(self, ufunc: np.ufunc, module: str, name: str) -> None:
        super().__init__(table.of_ufunc(ufunc), module, name)
        self._quick_inputs = self._entry.quick_inputs
        for method in ("accumulate", "at", "outer", "reduce", "reduceat"):
            setattr(
                self, method, Function(table.of_ufunc(ufunc, method), module, f"{name}.{method}")
            )

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return np.ufunc

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        ufunc = self._entry.host
        if keywords or len(arguments) != self._quick_inputs:
            return Function.__call__(self, *arguments, **keywords)
        if len(arguments) == 1 and type(arguments[0]) in NUMBERS:
            return ufunc(arguments[0])
        product, has_device_array = 1, False
        for value in arguments:
            kind = type(value)
            if kind is HostArray or kind is _ndarray:
                product *= value.size or 1
            elif kind is DeviceArray:
                has_device_array = True
            elif kind not in NUMBERS:
                return dispatch.call(self._entry, arguments, keywords)
        if has_device_array:
            return dispatch.call_ufunc(self._entry, arguments)
        if product >= (flags.OFFLOAD_SIZE or state.size) and product > 1:
            return Function.__call__(self, *arguments)
        result = ufunc(*arguments, subok=False)
        return result.view(HostArray) if type(result) is _ndarray else result


class IndexTrick:
    """``mgrid``, ``r_`` and their kin."""

    def __init__(self, name: str, theirs: Any) -> None:
        self._theirs, self.__doc__ = theirs, theirs.__doc__
        self._entry = Entry(name, theirs.__getitem__)
        if name == "mgrid":
            self._entry.device, self._entry.work = corrections.grid, sizes.of_grid
            self._entry.checks_dtypes = False

    def __getitem__(self, key: Any) -> Any:
        return dispatch.call(self._entry, (key,), {})

    def __len__(self) -> int:
        return 0

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_theirs"), name)


class errstate(np.errstate):  # noqa: N801 - NumPy's name
    """NumPy's. While it asks for more than warnings, NumPy computes, since kernels cannot tell."""

    def __enter__(self) -> None:
        super().__enter__()
        policy.follow_error_modes()

    def __exit__(self, *details: Any) -> None:
        super().__exit__(*details)
        policy.follow_error_modes()

    def __call__(self, function: Callable[..., Any]) -> Any:
        def inside(*arguments: Any, **keywords: Any) -> Any:
            policy.follow_error_modes()
            return function(*arguments, **keywords)

        @functools.wraps(function)
        def decorated(*arguments: Any, **keywords: Any) -> Any:
            try:
                return np.errstate.__call__(self, inside)(*arguments, **keywords)
            finally:
                policy.follow_error_modes()

        return decorated


@functools.wraps(np.seterr)
def seterr(*arguments: Any, **keywords: Any) -> Any:
    previous = np.seterr(*arguments, **keywords)
    policy.follow_error_modes()
    return previous


def function_for(path: str, theirs: Any, module: str, name: str) -> Function:
    """What stands for the function at ``path`` below ``numpy``, as ``name`` in ``module``."""
    if isinstance(theirs, np.ufunc):
        return Ufunc(theirs, module, name)
    kind = (
        Description if path in table.DESCRIPTIVE else Converter if path in _CONVERTERS else Function
    )
    return kind(table.of_function(path, theirs), module, name)
