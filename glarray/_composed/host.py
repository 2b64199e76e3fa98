"""Hands arrays to NumPy, for the functions that only write, show or compare them."""

from __future__ import annotations

from typing import Any

from glarray._api.array import Array
from glarray._api.conventions.scalars import is_scalar


def on_host(value: Any) -> Any:
    """``value`` with each array read back, in lists, tuples and dicts too."""
    if isinstance(value, Array):
        return value.to_numpy()[()] if is_scalar(value) else value.to_numpy()
    if type(value) is dict:
        return {key: on_host(item) for key, item in value.items()}
    return type(value)(map(on_host, value)) if type(value) in (list, tuple) else value
