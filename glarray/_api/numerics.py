"""CHECK_NUMERICS: whether a call made a NaN or an infinity that it was not given.

Only what a public function returns or writes is checked, because algorithms use such values on
purpose in their intermediate tensors.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from glarray import _dtypes as dtypes
from glarray._recording.tensor import Tensor, apply
from glarray._recording.transfer import any_true

_FAULTS = {"isnan": "a NaN", "isinf": "an infinity"}


def check_results(name: str, arguments: Iterable[object], results: object) -> None:
    """Raise if an array in ``results`` has a kind of value that none of ``arguments`` has.

    A call with no array among its arguments is where data comes in, and is not checked.
    """
    given = list(_numbers(arguments))
    if not any(isinstance(x, Tensor) for x in given):
        return
    for result in _numbers([results]):
        if not isinstance(result, Tensor) or result.dtype not in dtypes.FLOATING:
            continue
        if not any_true(~apply("isfinite", result)):
            continue
        for test, fault in _FAULTS.items():
            if _holds(test, result) and not any(_holds(test, x) for x in given):
                raise FloatingPointError(
                    f"{name}: the {result.dtype} result of shape"
                    f" {result.shape} has {fault}, and no argument has one (CHECK_NUMERICS is on)"
                )


def _holds(test: str, value: Any) -> bool:
    if isinstance(value, Tensor):
        return value.dtype in dtypes.FLOATING and any_true(apply(test, value))
    return bool(getattr(np, test)(value).any())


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
