"""NumPy's ``out``, ``where``, ``dtype``, ``casting``, ``order`` and ``initial``.

The functions and ufuncs pass them here. The methods and NumPy's protocols call those, so every
spelling of a call means the same. What glarray lacks, such as a ufunc's other ``casting``
rules, raises ``TypeError``.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from glarray import _dtypes as dtypes
from glarray._api.array import Array
from glarray._api.conventions.arguments import DTypeLike, dtype_of, tensor_of, tensors_of
from glarray._api.conventions.conversion import SCALAR_TYPES, convert, device_among
from glarray._api.conventions.scalars import wrap
from glarray._api.marker import check_write
from glarray._dtypes import DType
from glarray._graph.layout import broadcast_shapes
from glarray._graph.node import Host
from glarray._recording.tensor import Tensor, assign, exclusive, where
from glarray._recording.transfer import to_host

Out = Array | Host | tuple[Array | Host] | None
ON_THE_HOST = "to run it on the CPU, call np.asarray on the arrays first"


def unsupported(name: str, what: str) -> TypeError:
    """The error for something that NumPy has and glarray lacks."""
    return TypeError(f"{name}: glarray does not have {what}; {ON_THE_HOST}")


def require_default(name: str, keyword: str, value: object, default: object) -> None:
    """Raise unless a keyword that glarray lacks has its default, which asks for nothing."""
    if not (value is default or (type(value) in (str, int) and value == default)):
        raise unsupported(name, f"the argument {keyword}={value!r}")


def require_c_order(name: str, order: object, default: str = "C") -> None:
    """Raise unless ``order`` is "C" or the function's default. New arrays are in C order."""
    letter = order.upper() if isinstance(order, str) else order
    if letter is not None and letter not in ("C", default):
        require_default(name, "order", order, default)


def is_fortran(order: object) -> bool:
    """Whether an ``order`` asks for the first axis to run fastest."""
    return isinstance(order, str) and order in ("F", "f")


def in_order(name: str, new: Tensor, order: object, default: str = "C") -> Tensor:
    """A new tensor's elements, laid out in ``order``."""
    if is_fortran(order):
        axes = range(new.ndim)[::-1]
        return new.permute(axes).copy().permute(axes)
    require_c_order(name, order, default)
    return new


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


def _require_fit(name: str, result: Tensor, out: Array | Host) -> None:
    """Raise unless ``result`` broadcasts to ``out``, and casts to it without a change of kind."""
    if result.dtype is out.dtype and result.shape == out.shape:
        return
    if not np.can_cast(result.dtype.dtype, np.dtype(out.dtype), "same_kind"):
        raise TypeError(f"{name}: cannot store a {result.dtype} result in an out of {out.dtype}")
    if broadcast_shapes(name, result.shape, out.shape) != out.shape:
        raise ValueError(f"{name}: a result of shape {result.shape} needs more than {out.shape}")


def _store(name: str, result: Tensor, target: Array | Host, mask: Any = True) -> Any:
    """``target``, after ``result`` is written to it wherever ``mask`` is true."""
    _require_fit(name, result, target)
    if isinstance(target, np.ndarray):
        check_write(result, result.dtype)
        np.copyto(target, to_host(result), where=np.asarray(mask))
        return target
    if mask is not True:
        result = where(mask, result.astype(target.dtype), target._tensor)
        _require_fit(name, result, target)
    check_write(result, target.dtype)
    assign(target._tensor, result)
    return target


def _wider_accumulator(result: Array, target: Array | Host) -> DType | None:
    """The dtype to compute in, if ``target`` is wider than ``result`` and the device has that."""
    held = np.dtype(target.dtype)
    wide = dtypes.BY_NAME.get(np.promote_types(result.dtype.dtype, held).name)
    available = result.device.config.dtypes
    if wide not in available and (own := dtypes.BY_NAME.get(held.name)) in available and own:
        wide = result.device.promote(result.dtype, own)  # integers into float32, with no doubles
    if wide is None or wide is result.dtype or wide not in available:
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
    name: str, compute: Callable[..., Tensor], inputs: Sequence[Any], dtype: DTypeLike
) -> Tensor:
    """The result under a ufunc's ``dtype``, to which the inputs are cast first."""
    wanted, device = dtype_of(name, dtype), device_among(inputs)
    for value in inputs:
        source = value if type(value) in SCALAR_TYPES else tensor_of(name, value).dtype
        natural = np.result_type(wanted, source) if type(value) in SCALAR_TYPES else source
        if not np.can_cast(np.dtype(natural), wanted.dtype, "same_kind"):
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
    subok: bool,
) -> Array:
    """``compute`` of the operands that ``operands_of`` makes of ``inputs``, by a ufunc's rules.

    The result broadcasts to ``out``. ``mask`` is NumPy's ``where``, and needs an ``out``.
    """
    require_default(name, "casting", casting, "same_kind")
    require_default(name, "subok", subok, True)
    require_c_order(name, order, "K")
    target = None if out is None else _target_of(name, out)
    if target is None:
        require_default(name, "where", mask, True)
    elif mask is not True and isinstance(target, Array):
        mask = tensors_of(name, (target, mask))[1]
    operands = operands_of(name, inputs) if dtype is None else ()
    with writing_to(target):
        result = compute(*operands) if dtype is None else _computed_in(name, compute, inputs, dtype)
        return wrap(result) if target is None else _store(name, result, target, mask)
