"""NumPy's own functions and ufuncs on our arrays: each goes to ours of the same name, or raises."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from glarray import _dtypes as dtypes
from glarray._api.arguments import dtype_of, tensor_of, tensors_of
from glarray._api.array import SCALAR_TYPES, Array, wrap
from glarray._api.conversion import convert, device_among
from glarray._api.ufuncs import ON_THE_HOST, Ufunc, require_fit, stored, writing_to
from glarray._recording.tensor import where

Function = Callable[..., Any]

_NAMESPACES = {"numpy": "glarray", "numpy.linalg": "glarray.linalg", "numpy.fft": "glarray.fft"}
# Under SCIPY_ARRAY_API, the public names of scipy.special are wrappers around its ufuncs.
_UFUNC_NAMESPACES = {"numpy": "glarray", "scipy.special._ufuncs": "glarray.special"}
_RENAMED = {"a_min": "min", "a_max": "max", "newshape": "shape"}
_HINTS = frozenset({"kind", "stable", "subok", "assume_unique", "optimize"})  # change no result
_UFUNC_DEFAULTS = {("casting", "same_kind"), ("order", "K"), ("subok", True), ("where", True)}
_NOT_GIVEN = inspect.signature(np.sum).parameters["keepdims"].default


def _missing(name: str, what: str) -> TypeError:
    return TypeError(f"{name}: glarray does not have {what}; {ON_THE_HOST}")


def _ours(namespace: str | None, name: str) -> Function:
    module = sys.modules.get(namespace or "")
    if module is None or name not in module.__all__:
        raise _missing(name, "this function")
    return getattr(module, name)  # type: ignore[no-any-return]


@functools.lru_cache(maxsize=1024)
def _parameters(function: Function) -> dict[str, inspect.Parameter]:
    try:
        return dict(inspect.signature(function).parameters)
    except ValueError:  # before NumPy 2.4, its functions written in C have no signature
        return {}


def _is_default(value: Any, parameter: inspect.Parameter | None) -> bool:
    default = None if parameter is None else parameter.default
    return value is default or (type(value) in (str, int) and value == default)


def _translated(
    name: str,
    theirs: Function,
    ours: Function,
    arguments: tuple[Any, ...],
    keywords: dict[str, Any],
) -> tuple[list[Any], dict[str, Any]]:
    """Our arguments for NumPy's: the leading ones by position, and the rest by name."""
    given, taken = _parameters(theirs), _parameters(ours)
    leading = list(arguments)
    if given and not any(p.kind is p.VAR_POSITIONAL for p in (*given.values(), *taken.values())):
        keywords = dict(zip(given, arguments, strict=False)) | keywords
        leading = []
        for their_name, p in zip(given, taken.values(), strict=False):
            is_leading = p.kind is p.POSITIONAL_ONLY or p.default is p.empty
            if not is_leading or their_name not in keywords:
                break
            leading.append(keywords.pop(their_name))
    named = {}
    for key, value in keywords.items():
        if value is _NOT_GIVEN or (key == "order" and isinstance(value, str) and value == "C"):
            continue
        if key == "out" or key in taken or _RENAMED.get(key) in taken:
            named[key if key in taken else _RENAMED.get(key, key)] = value
        elif key not in _HINTS and not _is_default(value, given.get(key)):
            raise _missing(name, f"the argument {key}={value!r}")
    return leading, named


def _into(name: str, result: Array, out: Any, mask: Any = True) -> Any:
    """``out``, ours or NumPy's, after ``result`` is written to it wherever ``mask`` is true."""
    if out is None:
        return result
    value = result._tensor
    if isinstance(out, np.ndarray):
        require_fit(name, value, out)
        np.copyto(out, np.asarray(result), where=np.asarray(mask))
        return out
    if mask is not True and isinstance(out, Array):
        require_fit(name, value, out)
        value = where(mask._tensor, value.astype(out.dtype), out._tensor)
    return stored(name, value, out)


def _as_wide_as(out: Any, ours: Function, leading: Sequence[Any], named: dict[str, Any]) -> Any:
    """The result of a call. As in NumPy, a wider ``out`` widens the accumulator of a reduction."""
    result = ours(*leading, **named)
    if not isinstance(out, Array | np.ndarray) or named.get("dtype") is not None:
        return result
    if "dtype" not in _parameters(getattr(ours, "__func__", ours)):
        return result
    held = np.dtype(out.dtype)
    wide = dtypes.BY_NAME.get(np.promote_types(result.dtype.dtype, held).name)
    if wide is None or wide is result.dtype or wide not in result.device.config.dtypes:
        return result
    if not np.can_cast(wide.dtype, held, "same_kind"):
        return result
    return ours(*leading, **named | {"dtype": wide})  # the first result is dropped before it runs


def _is_numeric(value: Any) -> bool:
    return isinstance(value, Array) or np.asarray(value).dtype.kind in "biufc"


def _broadcast_each(arrays: tuple[Any, ...]) -> tuple[Any, ...]:
    """Leave each where it is. Matplotlib broadcasts its data against colours and None."""
    shape = np.broadcast_shapes(*map(np.shape, arrays))
    return tuple([np.broadcast_to(x, shape) for x in arrays])


def call_function(
    theirs: Function, types: Collection[type], arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    """``Array.__array_function__``."""
    if not all(issubclass(kind, Array | np.ndarray) for kind in types):
        return NotImplemented
    if theirs is np.broadcast_arrays and not all(map(_is_numeric, arguments)):
        return _broadcast_each(arguments)
    name = theirs.__name__
    ours = _ours(_NAMESPACES.get(theirs.__module__), name)
    leading, named = _translated(name, theirs, ours, arguments, keywords)
    out = named.pop("out", None)
    if out is None:
        return ours(*leading, **named)
    with writing_to(out):
        result = _as_wide_as(out, ours, leading, named)
        if isinstance(out, Array | np.ndarray) and out.shape != result.shape:
            raise ValueError(f"{name}: out needs shape {result.shape}, got {out.shape}")
        return _into(name, result, out)


def _overrides(value: object) -> bool:
    handler = getattr(type(value), "__array_ufunc__", np.ndarray.__array_ufunc__)
    return handler is not np.ndarray.__array_ufunc__ and not isinstance(value, Array)


def _ufunc_of(ufunc: np.ufunc) -> Function:
    name = ufunc.__name__
    for theirs, ours in _UFUNC_NAMESPACES.items():
        if getattr(sys.modules.get(theirs), name, None) is ufunc:
            return _ours(ours, name)
    raise _missing(name, "this function")


def _accepted(name: str, ours: Function, keywords: dict[str, Any]) -> dict[str, Any]:
    for key, value in keywords.items():
        if key not in _parameters(getattr(ours, "__func__", ours)) and not (
            isinstance(value, bool | str) and (key, value) in _UFUNC_DEFAULTS
        ):
            raise _missing(name, f"the argument {key}={value!r}")
    return {key: value for key, value in keywords.items() if key not in dict(_UFUNC_DEFAULTS)}


def _computed_in(name: str, ours: Function, inputs: tuple[Any, ...], dtype: Any) -> Array:
    """The result under a ufunc's ``dtype``, to which the inputs are cast first."""
    wanted, device = dtype_of(name, dtype), device_among(inputs)
    for value in inputs:
        source = value if type(value) in SCALAR_TYPES else tensor_of(name, value).dtype
        natural = np.result_type(wanted, source) if type(value) in SCALAR_TYPES else source
        if not np.can_cast(np.dtype(natural), wanted.dtype, "same_kind"):
            raise TypeError(f"{name}: cannot compute in {wanted} on {natural} input")
    result: Array = ours(*[wrap(convert(name, value, wanted, device)) for value in inputs])
    if result.dtype is not wanted:
        raise TypeError(f"{name}: cannot give a {wanted} result")
    return result


def call_ufunc(
    ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    """``Array.__array_ufunc__``."""
    outs = keywords.pop("out", (None,))
    if any(map(_overrides, (*inputs, *outs))):
        return NotImplemented
    name, ours = ufunc.__name__, _ufunc_of(ufunc)
    mask: Any = True
    if method == "__call__":
        if outs[0] is not None:
            mask = keywords.pop("where", True)
        if mask is not True and isinstance(outs[0], Array):
            mask = wrap(tensors_of(name, (outs[0], mask))[1])
        if (dtype := keywords.pop("dtype", None)) is not None:
            _accepted(name, _computed_in, keywords)
            with writing_to(outs[0]):
                return _into(name, _computed_in(name, ours, inputs, dtype), outs[0], mask)
    elif method == "reduceat":
        raise _missing(f"{name}.{method}", "this method")
    else:
        ours = getattr(ours if isinstance(ours, Ufunc) else Ufunc(ours), method)
    named = _accepted(name, ours, keywords)
    if outs[0] is None:
        return ours(*inputs, **named)
    with writing_to(outs[0]):
        return _into(name, _as_wide_as(outs[0], ours, inputs, named), outs[0], mask)
