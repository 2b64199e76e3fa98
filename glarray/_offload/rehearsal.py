"""Learns the types of NumPy's results for a call, by making it on tiny arrays."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from glarray._offload.kinds import DeviceArray, HostArray
from glarray._offload.table import Entry

UNKNOWN = object()
_MOST = 3  # elements on an axis, and the size of a whole number
_MOST_SAMPLES = 256
_LONG = 8  # items of a sequence
_ARRAYS = (DeviceArray, HostArray, np.ndarray)


def _token(value: Any) -> Any:
    """What of an argument can bear on the types of the results."""
    kind = type(value)
    if kind in _ARRAYS:
        return value.dtype, (kind is DeviceArray and value._may_be_masked()) or value.ndim
    if kind is list or kind is tuple:
        tokens = tuple(map(_token, value))
        return tokens if len(value) <= _LONG else frozenset(tokens)
    return value if kind in (bool, str) or isinstance(value, type | np.dtype) else kind


def _tiny(value: Any) -> Any:
    kind = type(value)
    if kind in _ARRAYS:
        shape = [min(size, _MOST) for size in value.shape]
        pattern = np.eye(shape[-2], shape[-1]) if len(shape) > 1 else 1  # which can be inverted
        return np.full(shape, pattern).astype(value.dtype)
    if kind is list or kind is tuple:
        return kind(map(_tiny, value if len(value) <= _LONG else value[:_MOST]))
    if kind is int or isinstance(value, np.integer):
        return kind(max(-_MOST, min(int(value), _MOST)))
    return kind(1) if kind is float or isinstance(value, np.floating) else value


def sample(entry: Entry, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """A result with the types and dtypes that NumPy's would have, or ``UNKNOWN``."""
    key = (*map(_token, arguments), *keywords, *map(_token, keywords.values()))
    if key not in entry.samples:
        if len(entry.samples) > _MOST_SAMPLES:
            entry.samples.clear()
        try:
            with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
                tiny = {name: _tiny(value) for name, value in keywords.items()}
                entry.samples[key] = entry.host(*map(_tiny, arguments), **tiny)
        except (ArithmeticError, LookupError, TypeError, ValueError):  # perhaps for being tiny
            entry.samples[key] = UNKNOWN
    return entry.samples.get(key, UNKNOWN)
