"""Lets public functions take traced floats, as 0-d arrays wherever those mean the same."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from glarray import _dtypes as dtypes
from glarray._api.array import Array
from glarray._api.conventions.scalars import wrap
from glarray._api.conventions.traced import (
    TracedFloat,
    ValueNeededError,
    arguments_among,
    leaves_of,
)
from glarray._errors import REFUSALS, TraceError, ignoring
from glarray._runtime import tracing

_PYTHON_TYPES = frozenset({bool, int, float, complex, type(None)})


def as_arrays(value: Any) -> Any:
    """Nested values, with a float64 array in place of each traced float."""
    if type(value) in (list, tuple):
        return type(value)(map(as_arrays, value))
    if type(value) is not TracedFloat:
        return value
    return wrap(value.tensor()) if value._is_plain_double else value._need_value()


def resolved(values: Sequence[Any]) -> Sequence[Any]:
    """Operands that are promoted together, with a 0-d array in place of each traced float."""
    if not (tracing.active and (floats := arguments_among(values))):
        return values
    if TracedFloat not in map(type, values):
        return as_arrays(list(values))  # type: ignore[no-any-return]
    if not _PYTHON_TYPES.issuperset({*map(type, values)} - {Array, TracedFloat}):
        raise ValueNeededError(floats)
    own = [x.dtype for x in values if type(x) is Array]
    beside = next((dtype for dtype in own if dtype in dtypes.FLOATING), dtypes.bool)
    return [wrap(x.tensor(beside=beside)) if type(x) is TracedFloat else x for x in values]


def _keeps_doubles(value: Any, *, is_first: bool) -> bool:
    """Whether an argument treats a float64 array as it does a float, which is weak in promotion.

    An integer array in first place may be where the float is stored.
    """
    if type(value) is TracedFloat:
        return value._is_plain_double
    if type(value) is str:
        with ignoring(SyntaxError, TypeError, ValueError):
            return np.dtype(value) == np.float64
        return True  # it names no dtype
    if isinstance(value, Array | np.ndarray | np.generic):
        return value.dtype in dtypes.NEEDS_DOUBLES or (value.dtype.kind in "biu" and not is_first)
    return type(value) in _PYTHON_TYPES


def call_with_floats(
    function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    """Call a public function in a trace. Most take a 0-d array wherever they take a float."""
    given = list(leaves_of([*arguments, *keywords.values()]))
    floats = arguments_among(given)
    if not (floats and all(_keeps_doubles(x, is_first=not k) for k, x in enumerate(given))):
        return function(*arguments, **keywords)
    arguments, keywords = as_arrays(arguments), {name: as_arrays(x) for name, x in keywords.items()}
    pairs = zip(given, leaves_of([*arguments, *keywords.values()]), strict=True)
    cells = [new._tensor.cell for old, new in pairs if old is not new]
    try:
        result = function(*arguments, **keywords)
    except (TraceError, *REFUSALS):
        raise ValueNeededError(floats) from None
    for x in leaves_of([result]):
        # It may have told what kind of thing the float is, or made a view of it.
        if x is not None and (type(x) is not Array or getattr(x._value, "cell", None) in cells):
            raise ValueNeededError(floats)
    return result
