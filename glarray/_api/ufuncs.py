"""What NumPy's ufuncs have beyond a plain call: ``out=``, and methods such as ``add.at``."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from glarray import _dtypes as dtypes
from glarray._algorithms.scan import scan
from glarray._api import numerics, statistical, utility
from glarray._api.arguments import Axes, DTypeLike, axis_of, dtype_of, tensor_of, tensors_of
from glarray._api.array import Array, wrap
from glarray._api.conversion import cast
from glarray._api.extras.scatter import combine_at
from glarray._flags import flags
from glarray._graph.layout import broadcast_shapes
from glarray._recording.tensor import Tensor, assign, exclusive

ON_THE_HOST = "to run it on the CPU, call np.asarray on the arrays first"

_REDUCTIONS: dict[str, Callable[..., Array]] = {
    "add": statistical.sum,
    "multiply": statistical.prod,
    "maximum": statistical.max,
    "minimum": statistical.min,
    "logical_and": utility.all,
    "logical_or": utility.any,
}
_WIDENING = ("add", "multiply")


def require_fit(name: str, result: Tensor, out: Array | np.ndarray[Any, Any]) -> None:
    """Raise unless ``result`` broadcasts to ``out``, and casts to it without a change of kind."""
    if result.dtype is out.dtype and result.shape == out.shape:
        return
    if not np.can_cast(result.dtype.dtype, np.dtype(out.dtype), "same_kind"):
        raise TypeError(f"{name}: cannot store a {result.dtype} result in an out of {out.dtype}")
    if broadcast_shapes(name, result.shape, out.shape) != out.shape:
        raise ValueError(f"{name}: a result of shape {result.shape} needs more than {out.shape}")


def writing_to(out: object) -> contextlib.AbstractContextManager[object]:
    """Keeps other threads out while a call that may read ``out`` computes what goes into it."""
    return exclusive(out._tensor) if isinstance(out, Array) else contextlib.nullcontext()


def stored(name: str, result: Tensor, out: Array) -> Array:
    """``out``, after ``result`` is written to it."""
    if not isinstance(out, Array):
        raise TypeError(f"{name}: out must be a glarray array, got {out!r}")
    require_fit(name, result, out)
    if flags.CHECK_NUMERICS:
        numerics.check(result.astype(out.dtype))
    assign(out._tensor, result)
    return out


class Ufunc:
    """A function of two arrays that has the methods of NumPy's ufuncs."""

    __name__: str

    def __init__(self, function: Callable[..., Array]) -> None:
        functools.update_wrapper(self, function)
        self._function = function

    def __call__(self, x1: Any, x2: Any, /, out: Array | None = None) -> Array:
        return self._function(x1, x2, out)

    def __repr__(self) -> str:
        return f"<glarray ufunc {self.__name__}>"

    def __reduce__(self) -> str:
        return self.__name__

    def _method(self, method: str, owners: Any) -> str:
        name = f"{self.__name__}.{method}"
        if self.__name__ not in owners:
            raise TypeError(f"{name}: glarray does not have this method; {ON_THE_HOST}")
        return name

    def outer(self, x1: Array, x2: Array, /) -> Array:
        """The function of every pair of an element of ``x1`` and one of ``x2``."""
        first, second = tensors_of(f"{self.__name__}.outer", (x1, x2))
        return self._function(wrap(first[(..., *(None,) * second.ndim)]), wrap(second))

    def reduce(
        self, x: Array, /, axis: Axes = 0, dtype: DTypeLike | None = None, *, keepdims: bool = False
    ) -> Array:
        """The elements combined over ``axis``."""
        name = self._method("reduce", _REDUCTIONS)
        function, source = _REDUCTIONS[self.__name__], tensor_of(name, x)
        if self.__name__ in _WIDENING:
            return function(wrap(source), axis, dtype, keepdims=keepdims)
        source = source if dtype is None else cast(name, source, dtype_of(name, dtype))
        return function(wrap(source), axis, keepdims=keepdims)

    def accumulate(self, x: Array, /, axis: int = 0, dtype: DTypeLike | None = None) -> Array:
        """The running result along ``axis``."""
        name = self._method("accumulate", _REDUCTIONS)
        op, source = self.__name__, tensor_of(name, x)
        if op in _WIDENING:
            wanted = statistical.accumulator(name, source, dtype)
        elif op.startswith("logical"):
            op, wanted = "minimum" if op == "logical_and" else "maximum", dtypes.bool
        else:
            wanted = source.dtype if dtype is None else dtype_of(name, dtype)
            if wanted in dtypes.COMPLEX:
                raise TypeError(f"{name}: not defined for {wanted}")
        source = cast(name, source, wanted) if source.dtype in dtypes.COMPLEX else source
        return wrap(scan(op, source, axis_of(name, axis, source.ndim), wanted))

    def at(self, x: Array, key: Any, values: Any, /) -> None:
        """Combine ``values`` into ``x[key]`` in place, once for each time that an index occurs."""
        self._method("at", (*_WIDENING, "maximum", "minimum"))
        if flags.CHECK_NUMERICS and isinstance(x, Array):
            trial = wrap(x._tensor.copy())  # the check compares with x as it was
            combine_at(self.__name__, trial, key, values)
            numerics.check(trial._tensor)
        combine_at(self.__name__, x, key, values)
