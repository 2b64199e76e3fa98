"""The class of ufuncs, with NumPy's attributes and methods."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from glarray import _dtypes as dtypes
from glarray._algorithms import folds
from glarray._algorithms.scan import scan
from glarray._algorithms.variance import count_over
from glarray._api import subscripts
from glarray._api.array import Array
from glarray._api.conventions.arguments import (
    Axes,
    DTypeLike,
    axis_of,
    dtype_of,
    reduced_axes,
    require_dtype,
    tensor_of,
    tensors_of,
)
from glarray._api.conventions.conversion import cast, convert
from glarray._api.conventions.keywords import Out, call_into, mask_of
from glarray._api.conventions.scalars import wrap, wrap_mutable
from glarray._api.indexing import at_terms, combine_at
from glarray._api.marker import call_marked, check_write
from glarray._api.statistics import reductions
from glarray._dtypes import DType
from glarray._flags import flags
from glarray._recording import tensor
from glarray._recording.creation import arange, place_dtype
from glarray._recording.indexing import bounds
from glarray._recording.joining import join
from glarray._recording.reductions import as_rows, reduced_shape
from glarray._recording.tensor import Tensor, exclusive, full, require_writable

_WIDENING: dict[str, Callable[..., Array]] = {"add": reductions.sum, "multiply": reductions.prod}
_EXTREMES = ("maximum", "minimum")
_SCANS = {name: name for name in (*_WIDENING, *_EXTREMES)}
_SCANS |= {"logical_and": "minimum", "logical_or": "maximum"}
_IDENTITIES: dict[str, Any] = {
    **dict.fromkeys(["add", "bitwise_or", "bitwise_xor", "gcd", "hypot"], 0),
    **dict.fromkeys(["logaddexp", "logaddexp2"], -math.inf),
    **dict.fromkeys(["logical_or", "logical_xor"], False),
    "bitwise_and": -1,
    "logical_and": True,
    "multiply": 1,
}
_ANY_ORDER = frozenset({*_IDENTITIES, *_EXTREMES, "fmax", "fmin"})


class ufunc:  # noqa: N801 - NumPy's name
    """A function that broadcasts its arrays, and has ``reduce`` and the other methods of NumPy's.

    >>> subtract.outer(arange(2), arange(3)).tolist()
    [[0, -1, -2], [1, 0, -1]]
    """

    __module__ = "glarray"

    nin, nout = 1, 1
    signature: str | None = None  # of one that works on whole vectors or matrices

    def __init__(self, name: str, doc: str | None, module: str) -> None:
        self.__name__ = self.__qualname__ = name
        self.__doc__, self.__module__ = doc, module

    def __repr__(self) -> str:
        return f"<glarray ufunc {self.__name__}>"

    def __reduce__(self) -> str:
        return self.__name__

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        raise TypeError("ufunc: use vectorize or elementwise to make a function of your own")

    @property
    def nargs(self) -> int:
        """The number of inputs and outputs."""
        return self.nin + self.nout

    @property
    def identity(self) -> Any:
        """What a reduction of no elements gives, or None if it raises."""
        return _IDENTITIES.get(self.__name__)

    def outer(self, x1: Array, x2: Array, /, *, out: Out = None, **keywords: Any) -> Any:
        """The function of every pair of an element of ``x1`` and one of ``x2``."""
        name = self._method_name("outer", self.nin == 2)
        first, second = tensors_of(name, (x1, x2))
        return self(wrap(first[(..., *(None,) * second.ndim)]), wrap(second), out=out, **keywords)

    def reduce(
        self,
        x: Array,
        /,
        axis: Axes = 0,
        dtype: DTypeLike | None = None,
        out: Out = None,
        keepdims: bool = False,
        initial: Any = None,
        where: Any = True,
    ) -> Array:
        """The elements combined over ``axis``. If their order matters, each takes a pass."""
        return self._marked("reduce", self._reduce, out, dtype, x, axis, keepdims, initial, where)

    def accumulate(
        self, x: Array, /, axis: int = 0, dtype: DTypeLike | None = None, out: Out = None
    ) -> Array:
        """The running result along ``axis``."""
        return self._marked("accumulate", self._accumulate, out, dtype, x, axis)

    def reduceat(
        self,
        x: Array,
        /,
        indices: Any,
        axis: int = 0,
        dtype: DTypeLike | None = None,
        out: Out = None,
    ) -> Array:
        """``reduce`` from each index up to the next. Waits for the longest such run."""
        return self._marked("reduceat", self._reduceat, out, dtype, x, indices, axis)

    def at(self, x: Array, key: Any, values: Any = None, /) -> None:
        """Apply it to ``x[key]`` in place, once for each time that an index occurs."""
        name = self._method_name("at", self.nout == 1)
        if not isinstance(x, Array):
            raise TypeError(f"{name}: x must be a glarray array, got a {type(x).__name__}")
        if (values is None) != (self.nin == 1):
            raise ValueError(f"{name}: values go with a function of two arrays, and only with one")
        call_marked(name, self._checked_at, x, key, values)

    def _method_name(self, method: str, is_defined: bool) -> str:
        name = f"{self.__name__}.{method}"
        if self.signature or not is_defined:
            raise (TypeError if self.signature else ValueError)(
                f"{name}: not defined for a function with these inputs and outputs"
            )
        return name

    def _marked(
        self, method: str, function: Callable[..., Array], out: Out, dtype: Any, *arguments: Any
    ) -> Array:
        name = self._method_name(method, (self.nin, self.nout) == (2, 1))
        if out is None:
            return call_marked(name, function, name, *arguments, dtype=dtype)
        return call_marked(name, call_into, name, out, function, name, *arguments, dtype=dtype)

    def _on_tensors(self, *operands: Tensor) -> Tensor:
        return self(*map(wrap, operands))._tensor  # type: ignore[no-any-return]

    def _combine(self, first: Tensor, second: Tensor) -> Tensor:
        return self._on_tensors(first, second).astype(first.dtype)

    def _working_dtype(self, name: str, x: Tensor, dtype: DTypeLike | None) -> DType:
        """The dtype of the partial results, which must be able to go in again."""
        if self.__name__ in _WIDENING:
            return reductions.accumulator(name, x, dtype)
        given = x.dtype if dtype is None else dtype_of(name, dtype)
        nothing = full((0,), 0, given, x.device)
        result = self._on_tensors(nothing, nothing).dtype
        if result is not given and result is dtypes.bool and "logical" not in self.__name__:
            raise TypeError(f"{name}: its results are bool, so it cannot combine {given}")
        return result if dtype is None or "logical" in self.__name__ else given

    def _reduce(
        self, name: str, x: Array, axis: Axes, keepdims: bool, initial: Any, mask: Any, dtype: Any
    ) -> Array:
        op, source = self.__name__, tensor_of(name, x)
        if op in _WIDENING:
            return _WIDENING[op](wrap(source), axis, dtype, None, keepdims, initial, mask)
        source = cast(name, source, self._working_dtype(name, source, dtype))
        if op in _EXTREMES:
            extreme = reductions.max if op == "maximum" else reductions.min
            return extreme(wrap(source), axis, None, keepdims, initial, mask)
        if op in _SCANS:
            test = reductions.all if op == "logical_and" else reductions.any
            result = test(wrap(source), axis, keepdims=keepdims, where=mask)
            return result if initial is None else self(result, bool(initial))
        axes = reduced_axes(name, axis, source.ndim)
        shape = reduced_shape(source.shape, axes, keepdims=keepdims)
        return wrap(self._fold(name, source, axes, initial, mask).reshape(shape))

    def _fold(self, name: str, x: Tensor, axes: tuple[int, ...], initial: Any, mask: Any) -> Tensor:
        any_order = self.__name__ in _ANY_ORDER
        if len(axes) > 1 and not any_order:
            raise ValueError(f"{name}: the order of its operands matters, so give one axis")
        start = None if initial is None else convert(name, initial, x.dtype, x.device)
        if start is None and self.identity is not None:
            start = convert(name, self.identity, None, x.device).astype(x.dtype)
        if start is None and (mask is not True or not count_over(x, axes)):
            raise ValueError(f"{name}: it has no identity, so it needs an initial value")
        lines = as_rows(x, axes).mT
        if start is None:
            return folds.fold(self._combine, lines, any_order=any_order)
        first = start.broadcast_to((1, lines.shape[1]))
        if mask is True:
            return folds.fold(self._combine, join([first, lines], 0, x.dtype), any_order=any_order)
        # Each partial result goes with whether it holds anything.
        chosen = as_rows(mask_of(name, x, mask), axes).mT.astype(x.dtype)
        pairs = [
            join([values[:, None], marks[:, None]], 1, x.dtype)
            for values, marks in ((first, full(first.shape, 1, x.dtype, x.device)), (lines, chosen))
        ]
        return folds.fold(self._combine_chosen, join(pairs, 0, x.dtype), any_order=any_order)[0]

    def _combine_chosen(self, first: Tensor, second: Tensor) -> Tensor:
        has_first, has_second = first[..., 1:, :] != 0, second[..., 1:, :] != 0
        result = tensor.where(has_first, first, second)
        both = self._combine(first[..., :1, :], second[..., :1, :])
        result[..., :1, :] = tensor.where(has_first & has_second, both, result[..., :1, :])
        return result

    def _lines(self, name: str, x: Array, axis: int, dtype: Any) -> tuple[Tensor, int]:
        source = tensor_of(name, x)
        if not source.ndim:
            raise TypeError(f"{name}: x needs at least 1 axis, got a 0-d array")
        wanted = self._working_dtype(name, source, dtype)
        return cast(name, source, wanted), axis_of(name, axis, source.ndim)

    def _accumulate(self, name: str, x: Array, axis: int, dtype: Any) -> Array:
        op, (source, axis) = self.__name__, self._lines(name, x, axis, dtype)
        if op in _SCANS:
            return wrap(scan(_SCANS[op], source, axis, source.dtype))
        lines = source.move_axis(axis, 0)
        running = folds.running_fold(self._combine, lines, any_order=op in _ANY_ORDER)
        return wrap(running.move_axis(0, axis))

    def _reduceat(self, name: str, x: Array, indices: Any, axis: int, dtype: Any) -> Array:
        source, axis = self._lines(name, x, axis, dtype)
        starts, size = subscripts.index_tensor(name, indices, source.device), source.shape[axis]
        require_dtype(name, starts, dtypes.INTEGER)
        if starts.ndim != 1:
            raise ValueError(f"{name}: indices must have 1 axis, got shape {starts.shape}")
        for extreme in bounds(starts, (0, size - 1)) if starts.size else ():
            if not 0 <= extreme < size:
                raise IndexError(f"{name}: index {extreme} is outside [0, {size})")
        starts = starts.astype(place_dtype(2 * size))
        stops = full(starts.shape, size, starts.dtype, starts.device)
        stops[:-1] = starts[1:]
        totals = folds.fold_segments(
            self._combine,
            source.move_axis(axis, 0),
            starts,
            tensor.apply("maximum", stops - starts, 1),
            any_order=self.__name__ in _ANY_ORDER,
        )
        return wrap(totals.move_axis(0, axis))

    def _checked_at(self, x: Array, key: Any, values: Any) -> None:
        if flags.CHECK_NUMERICS:
            trial = x._tensor.copy()  # a fault must leave x as it was
            self._at(trial, key, values)
            check_write(trial, x.dtype)
        self._at(x._tensor, key, values)

    def _at(self, target: Tensor, key: Any, values: Any) -> None:
        op = self.__name__
        if op in _WIDENING or op in _EXTREMES:
            return combine_at(op, target, key, values)
        terms = [] if values is None else [at_terms(op, target, values)]
        if op == "subtract" and target.dtype is not dtypes.bool:
            working = target.device.promote(target.dtype, terms[0].dtype)
            return combine_at("add", target, key, wrap(-terms[0].astype(working)))
        require_writable(target)
        places = arange(target.size, place_dtype(target.size), target.device).reshape(target.shape)
        chosen = subscripts.read(wrap_mutable(places), key)._tensor
        terms = [term.broadcast_to(chosen.shape).reshape((chosen.size,)) for term in terms]
        given = self._on_tensors(
            full((0,), 0, target.dtype, target.device), *[t[:0] for t in terms]
        )
        if not np.can_cast(given.dtype.dtype, target.dtype.dtype, "same_kind"):
            raise TypeError(
                f"{op}.at: cannot put {given.dtype} values in an array of {target.dtype}"
            )
        if chosen.size:
            with exclusive(target):
                flat = target.copy().reshape((target.size,))
                folds.update_in_turn(self._on_tensors, flat, chosen.reshape((chosen.size,)), *terms)
                target[...] = flat.reshape(target.shape)
        return None
