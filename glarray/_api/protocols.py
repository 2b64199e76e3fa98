"""NumPy's own functions and ufuncs on our arrays: each goes to ours of the same name, or raises."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection
from itertools import takewhile
from typing import Any

import numpy as np

from glarray._api.array import Array
from glarray._api.conventions.keywords import require_c_order, require_default, unsupported
from glarray._api.numpy_signatures import HINTS, RENAMED, SIGNATURES, Signature

Function = Callable[..., Any]

_NAMESPACES = {"numpy": "glarray", "numpy.linalg": "glarray.linalg", "numpy.fft": "glarray.fft"}
# Under SCIPY_ARRAY_API, the public names of scipy.special are wrappers around its ufuncs.
_UFUNC_NAMESPACES = {"numpy": "glarray", "scipy.special._ufuncs": "glarray.special"}
_CALL_KEYWORDS = frozenset({"out", "where", "casting", "order", "dtype", "subok"})
_UFUNC_KEYWORDS = {
    "__call__": _CALL_KEYWORDS,
    "outer": _CALL_KEYWORDS,
    "reduce": frozenset({"axis", "dtype", "out", "keepdims"}),
    "accumulate": frozenset({"axis", "dtype", "out"}),
    "at": frozenset[str](),
}
_NOT_GIVEN = vars(np)["_NoValue"]  # the default of such keywords as keepdims


seen_ufuncs: dict[np.ufunc, Function] = {}  # ours for each of NumPy's that has been called


def _ours(namespace: str | None, name: str) -> Function:
    module = sys.modules.get(namespace or "")
    if module is None or name not in module.__all__:
        raise unsupported(name, "this function")
    return getattr(module, name)  # type: ignore[no-any-return]


def _translated(
    name: str, signature: Signature, arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> tuple[list[Any], dict[str, Any]]:
    """Our arguments for NumPy's: the leading ones by position, and the rest by name."""
    if signature.leading is None:
        leading, given = list(arguments), keywords
    else:
        given = dict(zip(signature.leading + signature.named, arguments, strict=False)) | keywords
        leading = [given.pop(key) for key in takewhile(given.__contains__, signature.leading)]
    named = {}
    for key, value in given.items():
        if value is _NOT_GIVEN:
            continue
        if key in signature.named and key not in signature.lacking:
            named[RENAMED.get(key, key)] = value
        elif key == "order":
            require_c_order(name, value, str(signature.lacking.get(key, "C")))
        elif key not in HINTS:
            require_default(name, key, value, signature.lacking.get(key))
    return leading, named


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
        return ours(*arguments, **{k: v for k, v in keywords.items() if v is not _NOT_GIVEN})
    leading, named = _translated(name, signature, arguments, keywords)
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
    name, ours = ufunc.__name__, getattr(_ufunc_of(ufunc), method, None)
    if ours is None:
        raise unsupported(f"{name}.{method}", "this method")
    named = {}
    for key, value in keywords.items():
        if key in _UFUNC_KEYWORDS[method] or (key == "axis" and ufunc is np.vecdot):
            named[key] = value
        else:
            require_default(name, key, value, True if key == "where" else _NOT_GIVEN)
    return ours(*inputs, **named)
