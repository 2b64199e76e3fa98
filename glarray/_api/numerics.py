"""CHECK_NUMERICS: finding the call that first makes a NaN or an infinity.

Results are checked as they become arrays, because algorithms use such values on purpose in their
intermediate tensors. The call's name and arguments are read from the stack, so that no function
pays for passing them while the flag is off.
"""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Iterator
from types import FrameType
from typing import Any

import numpy as np

from glarray import _dtypes as dtypes
from glarray._errors import call_name, internal_frames, public_names
from glarray._recording.tensor import Tensor, apply
from glarray._recording.transfer import any_true

_FAULTS = {"isnan": "a NaN", "isinf": "an infinity"}


def check(result: Tensor) -> None:
    """Raise if ``result`` has a kind of value that none of the current call's arguments has.

    A call with no array among its arguments is where data comes in, and is not checked.
    """
    if result.dtype not in dtypes.FLOATING or not any_true(~apply("isfinite", result)):
        return
    frames, public = internal_frames()[1:], public_names()
    # A private function in between may have been handed the faulty value.
    calls = [frame for frame in frames if frame is frames[-1] or frame.f_code.co_name in public]
    given = [x for x in _arguments(calls) if x is not result]
    if not any(isinstance(x, Tensor) for x in given):
        return
    for test, fault in _FAULTS.items():
        if _holds(test, result) and not any(_holds(test, x) for x in given):
            raise FloatingPointError(
                f"{call_name(frames)}: the {result.dtype} result of shape"
                f" {result.shape} has {fault}, and no argument has one (CHECK_NUMERICS is on)"
            )


def _holds(test: str, value: Any) -> bool:
    if isinstance(value, Tensor):
        return value.dtype in dtypes.FLOATING and any_true(apply(test, value))
    return bool(getattr(np, test)(value).any())


def _arguments(frames: Iterable[FrameType]) -> Iterator[object]:
    for frame in frames:
        names, rest, keywords, values = inspect.getargvalues(frame)
        yield from _numbers([values.get(name) for name in (*names, rest, keywords) if name])


def _numbers(values: Iterable[object]) -> Iterator[object]:
    """The tensors, NumPy arrays and scalars among some values, however they are nested."""
    for value in values:
        if isinstance(value, list | tuple | dict):
            yield from _numbers(value.values() if isinstance(value, dict) else value)
        elif isinstance(tensor := getattr(value, "_tensor", value), Tensor):
            yield tensor
        elif isinstance(value, float | complex | np.inexact) or (
            isinstance(value, np.ndarray) and value.dtype.kind in "fc"
        ):
            yield value
