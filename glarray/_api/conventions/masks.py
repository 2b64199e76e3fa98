"""Lets elementwise functions and reductions work on ``x[mask]`` without compacting it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from glarray._algorithms.selection import Selection, apply_to
from glarray._api.array import Array
from glarray._api.conventions.conversion import NUMBER_TYPES, operand
from glarray._api.conventions.scalars import wrap
from glarray._recording.tensor import Tensor


def is_selection(x: object) -> bool:
    """Whether ``x`` is an array that may have yet to be compacted."""
    return type(x) is Array and type(x._value) is Selection


def _may_be_refused(base: Any, exponent: Any) -> bool:
    """Whether a power's check for negative integers could fail on elements that are not chosen."""
    if type(exponent) is Array:
        return exponent.dtype.category == "signed"
    return bool(exponent.real < 0 and base.dtype.category not in ("real", "complex"))


def under_mask(name: str, compute: Callable[..., Tensor], *given: Any) -> Array | None:
    """An elementwise ``compute`` of the operands as a selection, if there is one to keep."""
    values = [x._value if type(x) is Array else x for x in given]
    selection = next((x for x in values if type(x) is Selection), None)
    if selection is None or not all(type(x) is Array or type(x) in NUMBER_TYPES for x in given):
        return None
    if name == "pow" and _may_be_refused(*given):
        return None
    device = selection.layout.device
    values = [operand(name, x, device) if type(x) in NUMBER_TYPES else x for x in values]
    result = apply_to(compute, values)
    return None if result is None else wrap(result)


def reduced_under_mask(
    function: Callable[[Selection, tuple[int, ...]], Tensor | None],
    x: object,
    axis: object,
    keepdims: bool,
) -> Array | None:
    """A reduction of a selection over all its axes or its first, or None for any other call.

    ``function`` gets the axes of the selection's values that stand for those.
    """
    selection = x._value if type(x) is Array else None
    if type(selection) is not Selection or not (axis is None or type(axis) is int):
        return None
    with selection.layout.device.driver.lock:
        if not selection.is_waiting or axis not in (None, 0, -selection.ndim):
            return None
        covered = selection.values if axis is None else selection.mask
        ndim, result = selection.ndim, function(selection, tuple(range(covered.ndim)))
    if result is None:
        return None
    return wrap(result[(None,) * (ndim - result.ndim)] if keepdims else result)
