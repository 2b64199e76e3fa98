"""NumPy's own functions and ufuncs on our arrays: each goes to ours of the same name, or raises."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from glarray._api.array import Array
from glarray._api.numpy_signatures import NOT_GIVEN, SIGNATURES
from glarray._errors import unsupported

Function = Callable[..., Any]

_NAMESPACES = {"numpy": "glarray", "numpy.linalg": "glarray.linalg", "numpy.fft": "glarray.fft"}
# Under SCIPY_ARRAY_API, the public names of scipy.special are wrappers around its ufuncs.
_UFUNC_NAMESPACES = {"numpy": "glarray", "scipy.special._ufuncs": "glarray.special"}


seen_ufuncs: dict[np.ufunc, Function] = {}  # ours for each of NumPy's that has been called


def _ours(namespace: str | None, name: str) -> Function:
    module = sys.modules.get(namespace or "")
    if module is None or name not in module.__all__:
        raise unsupported(name, "this function")
    return getattr(module, name)  # type: ignore[no-any-return]


def _is_numeric(value: Any) -> bool:
    return isinstance(value, Array) or np.asarray(value).dtype.kind in "biufc"


def _broadcast_each(arrays: tuple[Any, ...]) -> tuple[Any, ...]:
    """Leave each where it is. Matplotlib broadcasts its data against colours and None."""
    shape = np.broadcast_shapes(*map(np.shape, arrays))
    return tuple([np.broadcast_to(x, shape) for x in arrays])


def dispatch_function(
    theirs: Function, types: Collection[type], arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    """``Array.__array_function__``."""
    if not all(issubclass(kind, Array | np.ndarray) for kind in types):
        return NotImplemented
    if theirs is np.broadcast_arrays and not all(map(_is_numeric, arguments)):
        return _broadcast_each(arguments)
    name = theirs.__name__
    ours = _ours(_NAMESPACES.get(theirs.__module__), name)
    signature = SIGNATURES[theirs.__module__].get(name)
    if signature is None:
        return ours(*arguments, **{k: v for k, v in keywords.items() if v is not NOT_GIVEN})
    leading, named = signature.translate(name, arguments, keywords)
    return ours(*leading, **named)


def _overrides(value: object) -> bool:
    handler = getattr(type(value), "__array_ufunc__", np.ndarray.__array_ufunc__)
    return handler is not np.ndarray.__array_ufunc__ and not isinstance(value, Array)


def _ufunc_of(ufunc: np.ufunc) -> Function:
    name = ufunc.__name__
    for theirs, ours in _UFUNC_NAMESPACES.items():
        if getattr(sys.modules.get(theirs), name, None) is ufunc:
            return seen_ufuncs.setdefault(ufunc, _ours(ours, name))
    raise unsupported(name, "this function")


def dispatch_ufunc(
    ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    """``Array.__array_ufunc__``."""
    if any(map(_overrides, (*inputs, *keywords.get("out", ())))):
        return NotImplemented
    ours = getattr(_ufunc_of(ufunc), method)
    return ours(*inputs, **{key: x for key, x in keywords.items() if x is not NOT_GIVEN})
