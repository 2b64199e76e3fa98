"""The standard's searching functions whose shapes do not depend on data."""

from __future__ import annotations

from typing import overload

from glarray import _dtypes as dtypes
from glarray._api.arguments import Axes, axes_of, axis_of, require_dtype, tensor_of
from glarray._api.array import Array, wrap, wrap_mutable
from glarray._api.conversion import READY, device_among, has_doubles, operand
from glarray._api.counting import nonzero
from glarray._dtypes import Scalar
from glarray._recording import tensor
from glarray._recording.creation import place_dtype
from glarray._recording.reductions import arg_reduce, reduce

_NESTED = (list, tuple)


def _index_of_extreme(name: str, op: str, x: Array, axis: int | None, keepdims: bool) -> Array:
    source = tensor_of(name, x)
    require_dtype(name, source, dtypes.REAL | dtypes.BOOLEAN)
    lines = source.reshape((source.size,)) if axis is None else source
    along = 0 if axis is None else axis_of(name, axis, source.ndim)
    if not lines.shape[along]:
        raise ValueError(f"{name}: there is no element to choose in shape {source.shape}")
    result = arg_reduce(op, lines, along, source.device.config.default_int, keepdims=keepdims)
    return wrap(result.reshape((1,) * source.ndim) if keepdims and axis is None else result)


def argmax(x: Array, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The index of the first NaN or else the first greatest element; flat if ``axis`` is None."""
    return _index_of_extreme("argmax", "maximum", x, axis, keepdims)


def argmin(x: Array, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The index of the first NaN or else the first least element; flat if ``axis`` is None."""
    return _index_of_extreme("argmin", "minimum", x, axis, keepdims)


def count_nonzero(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """How many elements over ``axis`` are not zero."""
    source = tensor_of("count_nonzero", x)
    axes, dtype = axes_of("count_nonzero", axis, source.ndim), source.device.config.default_int
    counter = place_dtype(source.size)
    return wrap(
        reduce("add", source.astype(dtypes.bool), axes, counter, keepdims=keepdims).astype(dtype)
    )


@overload
def where(condition: Array, /) -> tuple[Array, ...]: ...
@overload
def where(condition: Array, x1: Array | Scalar, x2: Array | Scalar, /) -> Array: ...
def where(
    condition: Array, x1: Array | Scalar | None = None, x2: Array | Scalar | None = None, /
) -> Array | tuple[Array, ...]:
    """``x1`` where ``condition`` is true, and ``x2`` elsewhere. With neither, ``nonzero``."""
    if type(condition) is Array:
        first = x1._tensor if type(x1) is Array else x1
        second = x2._tensor if type(x2) is Array else x2
        if type(first) in READY and type(second) in READY:
            return wrap_mutable(tensor.where(condition._tensor, first, second))  # type: ignore[arg-type]
    if x1 is None or x2 is None:
        if x1 is not x2:
            raise ValueError("where: give both x1 and x2, or neither")
        return nonzero(wrap(tensor_of("where", condition)))
    device = device_among((condition, x1, x2))
    chooser = operand("where", condition, device)
    if type(chooser) is not tensor.Tensor:
        chooser = operand("where", [condition], device)[0]
    wide = (isinstance(x1, _NESTED) or isinstance(x2, _NESTED)) and has_doubles((x1, x2))
    first, second = operand("where", x1, device, wide=wide), operand("where", x2, device, wide=wide)
    return wrap_mutable(tensor.where(chooser, first, second))
