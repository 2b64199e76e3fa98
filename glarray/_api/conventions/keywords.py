"""NumPy's ``out``, ``where``, ``dtype``, ``casting``, ``order`` and ``initial``.

The functions and ufuncs pass them here. The methods and NumPy's protocols call those, so every
spelling of a call means the same.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from glarray import _dtypes as dtypes
from glarray._api.array import Array
from glarray._api.conventions.arguments import DTypeLike, dtype_of, tensor_of, tensors_of
from glarray._api.conventions.conversion import SCALAR_TYPES, cast, convert, device_among
from glarray._api.conventions.scalars import wrap
from glarray._api.marker import check_write
from glarray._dtypes import DType
from glarray._graph.layout import broadcast_shapes
from glarray._graph.node import Host
from glarray._kernels.ops import OPS
from glarray._recording.tensor import Tensor, assign, exclusive, where
from glarray._recording.transfer import to_host

Out = Array | Host | tuple[Array | Host] | None
# Their `dtype` is that of the result alone.
_TESTS = frozenset(name for name, op in OPS.items() if op.result == "bool" or "logical" in name)


def order_of(name: str, order: object, model: Tensor | None = None) -> str:
    """The letter of an order. "A" becomes "F" if ``model`` is in that order alone, or else "C"."""
    letter = "C" if order is None else order.upper() if isinstance(order, str) else order
    if letter not in ("C", "F", "A", "K"):
        raise ValueError(f"{name}: order must be 'C', 'F', 'A' or 'K', got {order!r}")
    if letter != "A":
        return str(letter)
    return (
        "F" if model is not None and not model.layout.dense and turned(model).layout.dense else "C"
    )


def turned(x: Tensor) -> Tensor:
    """The view with its axes reversed."""
    return x.permute(range(x.ndim)[::-1])


def in_order(name: str, new: Tensor, order: object, model: Tensor | None = None) -> Tensor:
    """A new tensor's elements, laid out in ``order``. "K" does not follow ``model``: it is "C"."""
    return turned(turned(new).copy()) if order_of(name, order, model) == "F" else new


def in_reading_order(name: str, x: Tensor, order: object) -> Tensor:
    """The view whose C order is ``order`` of ``x``."""
    letter = order_of(name, order, x)
    if letter == "K":
        steps = [
            abs(step) * (size > 1) for size, step in zip(x.shape, x.layout.strides, strict=True)
        ]
        axes: list[int] = []
        # NumPy's insertion sort, which a stride of 0 does not stop.
        for axis in reversed(range(x.ndim)):
            place = 0
            for k, other in enumerate(axes):
                if 0 < steps[other] <= steps[axis]:
                    break
                place = k + 1 if steps[other] and steps[axis] else place
            axes.insert(place, axis)
        return x.permute(axes)
    return turned(x) if letter == "F" else x


def require_cast(name: str, source: Any, target: Any, casting: Any) -> None:
    """Raise unless the rule ``casting`` lets one dtype become the other."""
    if casting not in ("no", "equiv", "safe", "same_kind", "unsafe"):
        raise ValueError(f"{name}: casting must be one of NumPy's five rules, got {casting!r}")
    if not np.can_cast(np.dtype(source), np.dtype(target), casting):
        raise TypeError(f"{name}: cannot cast {source} to {target} under the rule {casting!r}")


def mask_of(name: str, x: Tensor, mask: Any) -> Tensor:
    """A reduction's ``where``, in the shape of ``x``."""
    given = tensors_of(name, (wrap(x), mask))[1]
    if given.dtype is not dtypes.bool:
        raise TypeError(f"{name}: where must hold booleans, got {given.dtype}")
    if broadcast_shapes(name, x.shape, given.shape) != x.shape:
        raise ValueError(f"{name}: where of shape {given.shape} does not broadcast to {x.shape}")
    return given.broadcast_to(x.shape)


def _target_of(name: str, out: object) -> Array | Host:
    target = out[0] if isinstance(out, tuple) and len(out) == 1 else out
    if not isinstance(target, Array | np.ndarray):
        raise TypeError(f"{name}: out must be a glarray or NumPy array, got {out!r}")
    return target


def writing_to(target: object) -> contextlib.AbstractContextManager[object]:
    """Keeps other threads out while a call that may read ``target`` computes what goes into it."""
    return exclusive(target._tensor) if isinstance(target, Array) else contextlib.nullcontext()


def _require_fit(name: str, result: Tensor, out: Array | Host, casting: Any) -> None:
    """Raise unless ``result`` broadcasts to ``out``, and casts to it by that rule."""
    if result.dtype is out.dtype and result.shape == out.shape:
        return
    if not np.can_cast(result.dtype.dtype, np.dtype(out.dtype), casting):
        raise TypeError(f"{name}: cannot store a {result.dtype} result in an out of {out.dtype}")
    if broadcast_shapes(name, result.shape, out.shape) != out.shape:
        raise ValueError(f"{name}: a result of shape {result.shape} needs more than {out.shape}")


def _store(
    name: str, result: Tensor, target: Array | Host, mask: Any = True, casting: str = "same_kind"
) -> Any:
    """``target``, after ``result`` is written to it wherever ``mask`` is true."""
    _require_fit(name, result, target, casting)
    if result.dtype in dtypes.COMPLEX and target.dtype.kind in "iuf":
        result = cast(name, result, dtypes.real_part(result.dtype))
    if isinstance(target, np.ndarray):
        check_write(result, result.dtype)
        np.copyto(target, to_host(result), "unsafe", where=np.asarray(mask))
        return target
    if mask is not True:
        result = where(mask, result.astype(target.dtype), target._tensor)
        _require_fit(name, result, target, casting)
    check_write(result, target.dtype)
    assign(target._tensor, result)
    return target


def _wider_accumulator(result: Array, target: Array | Host) -> DType | None:
    """The dtype to compute in, if ``target`` is wider than ``result``."""
    held = np.dtype(target.dtype)
    wide = dtypes.BY_NAME.get(np.promote_types(result.dtype.dtype, held).name)
    own = dtypes.BY_NAME.get(held.name)
    if wide and own and result.device.is_weak(wide):
        if result.device.is_weak(own) and not isinstance(target, Array):
            return None  # NumPy's default dtype does not ask for emulation
        wide = result.device.promote(result.dtype, own)  # integers into float32, with no doubles
    if wide is None or wide is result.dtype:
        return None
    return wide if np.can_cast(wide.dtype, held, "same_kind") else None


def call_into(
    name: str, out: Out, function: Callable[..., Array], /, *arguments: Any, **keywords: Any
) -> Array:
    """Write ``function(*arguments, **keywords)`` to ``out``, which has its shape, and return that.

    If ``dtype=None`` is among the keywords, a wider ``out`` chooses the dtype, as in NumPy.
    """
    target = _target_of(name, out)
    with writing_to(target):
        result = function(*arguments, **keywords)
        may_widen = "dtype" in keywords and keywords["dtype"] is None
        if may_widen and (wide := _wider_accumulator(result, target)):
            # The first result is dropped before it runs.
            result = function(*arguments, **keywords | {"dtype": wide})
        if target.shape != result.shape:
            raise ValueError(f"{name}: out needs shape {result.shape}, got {target.shape}")
        return _store(name, result._tensor, target)  # type: ignore[no-any-return]


def _computed_in(
    name: str, compute: Callable[..., Tensor], inputs: Sequence[Any], dtype: Any, casting: Any
) -> Tensor:
    """The result under a ufunc's ``dtype``, to which the inputs are cast first."""
    wanted, device = dtype_of(name, dtype), device_among(inputs)
    for value in inputs:
        source = value if type(value) in SCALAR_TYPES else tensor_of(name, value).dtype
        natural = np.result_type(wanted, source) if type(value) in SCALAR_TYPES else source
        if not np.can_cast(np.dtype(natural), wanted.dtype, casting):
            raise TypeError(f"{name}: cannot compute in {wanted} on {natural} input")
    result = compute(*[convert(name, value, wanted, device) for value in inputs])
    if result.dtype is not wanted:
        raise TypeError(f"{name}: cannot give a {wanted} result")
    return result


def call_ufunc(
    name: str,
    compute: Callable[..., Tensor],
    operands_of: Callable[[str, Sequence[Any]], Sequence[Any]],
    inputs: Sequence[Any],
    out: Out,
    mask: Any,
    casting: str,
    order: str | None,
    dtype: DTypeLike | None,
) -> Array:
    """``compute`` of the operands that ``operands_of`` makes of ``inputs``, by a ufunc's rules.

    The result broadcasts to ``out``. ``mask`` is ``where``; a new result is zero outside it.
    """
    require_cast(name, bool, bool, casting)  # which checks the rule's name
    target = None if out is None else _target_of(name, out)
    if name in _TESTS and dtype is not None and dtype_of(name, dtype) is dtypes.bool:
        dtype = None
    operands = operands_of(name, inputs) if dtype is None else ()
    if mask is not True and not isinstance(target, np.ndarray):
        wanted = None if hasattr(mask, "dtype") else dtypes.bool
        mask = convert(name, mask, wanted, device_among([target, *inputs]))
        require_cast(name, mask.dtype, "bool", "safe")
    with writing_to(target):
        if dtype is None:
            if name == "pow" and isinstance(mask, Tensor) and isinstance(operands[1], Tensor):
                operands = operands[0], where(mask, operands[1], False)  # only these are checked
            result = compute(*operands)
        else:
            result = _computed_in(name, compute, inputs, dtype, casting)
        given = [x for x in operands if isinstance(x, Tensor)]
        for x in given if casting in ("no", "equiv") else ():
            is_own = name in _TESTS or name == "abs"
            require_cast(name, x.dtype, given[0].dtype if is_own else result.dtype, casting)
        if target is not None:
            return _store(name, result, target, mask, casting)  # type: ignore[no-any-return]
        result = result if mask is True else where(mask, result, False)
        return wrap(in_order(name, result, order, next(iter(given), None)))
