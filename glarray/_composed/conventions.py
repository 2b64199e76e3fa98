"""What compositions share: errors under their own names, and a few conversions."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from glarray._api.array import Array
from glarray._api.conventions.conversion import AMONG_DOUBLES, has_doubles
from glarray._api.marker import composite
from glarray._composed import core as xp
from glarray._errors import is_interrupt

_Function = TypeVar("_Function", bound=Callable[..., Any])
_NAME_PREFIX = re.compile(r"^[\w.]+: ")


def composed(function: _Function) -> _Function:
    """``composite``, for a function that leaves most checks to those that it calls.

    Their messages get its name. So it must not call a function of the user's.
    """
    name = function.__qualname__

    @functools.wraps(function)
    def blamed(*arguments: Any, **keywords: Any) -> Any:
        token = AMONG_DOUBLES.set(
            AMONG_DOUBLES.get() or has_doubles([*arguments, *keywords.values()])
        )
        try:
            return function(*arguments, **keywords)
        except np.exceptions.AxisError as error:
            raise np.exceptions.AxisError(error.axis, error.ndim, name) from None  # type: ignore[arg-type]
        except (IndexError, OverflowError, TypeError, ValueError) as error:
            if not is_interrupt(error):
                error.args = (f"{name}: {_NAME_PREFIX.sub('', str(error))}",)
            raise
        finally:
            AMONG_DOUBLES.reset(token)

    return composite(blamed)  # type: ignore[return-value]


def beside(model: Array, value: Any) -> Array:
    """``value`` as an array on the device of ``model``."""
    return xp.asarray(value, device=model.device)


def inexact(x: Any) -> Array:
    """An array of floats: integers and booleans become the default one, or doubles among those."""
    array = xp.asarray(x)
    if array.dtype.kind in "biu" and AMONG_DOUBLES.get():
        return array.astype(xp.float64)
    return array.astype(xp.result_type(array, 1.0), copy=False)


def whole(model: Array, value: Any) -> Array:
    """Integers on the device of ``model``. An empty list counts as such."""
    array = beside(model, value)
    if array.size and array.dtype.kind not in "biu":
        raise TypeError(f"indices must be integers, got {array.dtype}")
    return array.astype(array.device.config.default_int, copy=False)


def writable(label: str, x: object) -> Array:
    """The argument that a function changes in place."""
    if not isinstance(x, Array):
        raise TypeError(f"{label} must be a glarray array, got {type(x).__name__}")
    return x


def along(axis: int, key: Any) -> tuple[Any, ...]:
    """The index that applies ``key`` to one axis, which is not negative."""
    return (*(slice(None),) * axis, key)


def oriented(vector: Array, axis: int, ndim: int) -> Array:
    """A vector that broadcasts along one of so many axes."""
    return vector.reshape([vector.size if k == axis else 1 for k in range(ndim)])


def scalar_if_0d(x: Array) -> Array:
    """As NumPy returns a scalar for a result with no axes."""
    return x if x.ndim else x[()]
