"""Turns what users hand in into tensors. Host data is always copied at the call."""

from __future__ import annotations

import reprlib
import sys
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np

from glarray import _dtypes as dtypes
from glarray._api.array import Array
from glarray._api.conventions.traced import TracedFloat
from glarray._api.conventions.traced_operands import as_arrays, resolved
from glarray._dtypes import DType, Scalar
from glarray._errors import warn
from glarray._flags import flags
from glarray._graph.access import Shape
from glarray._graph.layout import MAX_DIMENSIONS
from glarray._graph.node import Host
from glarray._kernels.ops import OPS
from glarray._recording.joining import join
from glarray._recording.signatures import NUMPY_SCALARS, common_dtype
from glarray._recording.tensor import Tensor, apply, full
from glarray._recording.transfer import from_host, to_host
from glarray._runtime.device import Device, default_device

SCALAR_TYPES = frozenset({bool, int, float, complex})
NUMBER_TYPES = SCALAR_TYPES | NUMPY_SCALARS.keys()
READY = SCALAR_TYPES | {Tensor}  # what can be recorded as an operand
_LEFT_TO_PANDAS = frozenset(
    ["argmax", "argmin", "cumprod", "cumsum", "max", "mean", "min", "prod", "std", "sum", "var"]
)
_SINGLE = {dtypes.float64: dtypes.float32, dtypes.complex128: dtypes.complex64}


def scalar_dtype(kind: type, device: Device) -> DType:
    """The dtype that a Python scalar of this type has on its own."""
    return device.promote_scalar(dtypes.bool, kind)


def cast(name: str, x: Tensor, dtype: DType) -> Tensor:
    """``x`` as ``dtype``, with NumPy's warning if that drops imaginary parts."""
    if x.layout.dtype.category == "complex" and dtype in dtypes.REAL:
        message = f"{name}: casting {x.dtype} to {dtype} discards the imaginary part"
        warn(message, np.exceptions.ComplexWarning)
        x = apply("real", x)
    return x.astype(dtype)


def scalar_tensor(name: str, shape: Shape, value: Scalar, dtype: DType, device: Device) -> Tensor:
    """A tensor whose every element is ``value``, which must fit ``dtype``."""
    device.layout(name, shape, dtype)
    try:
        return full(shape, value, dtype, device)
    except (OverflowError, TypeError, ValueError) as error:
        raise type(error)(f"{name}: cannot store {value!r} as {dtype}") from None


def float_tensor(value: float) -> Tensor:
    """A Python float to compute with. It reaches kernels as a parameter, with no upload."""
    device = default_device()
    return full((), value, device.config.default_float, device)


def moved(x: Tensor, device: Device | None) -> Tensor:
    """``x`` if it is on ``device``, or else a copy that is."""
    return x if device is None or x.device is device else from_host(to_host(x), device)


def _leaf_types(name: str, items: Sequence[Any], depth: int = 1) -> set[type]:
    if depth > MAX_DIMENSIONS:
        raise ValueError(f"{name}: the sequence is nested more than {MAX_DIMENSIONS} deep")
    types = set(map(type, items))
    nested = {kind for kind in types if issubclass(kind, list | tuple)}
    if nested:
        for item in items:
            if type(item) in nested:
                types |= _leaf_types(name, item, depth + 1)
    return types - nested


def _first_device(items: Any) -> Device | None:
    if isinstance(items, list | tuple):
        return next(filter(None, map(_first_device, items)), None)
    return items._tensor.device if isinstance(items, Array) else None


# Set in a composition that was given doubles, so that its Python floats lose no digits.
AMONG_DOUBLES = ContextVar("among doubles", default=False)


def _is_double(x: Any) -> bool:
    """Whether it has doubles that will stay so. Some devices take NumPy's as weak."""
    if not (isinstance(x, Array | np.ndarray | np.generic) and x.dtype in dtypes.NEEDS_DOUBLES):
        return False
    may_narrow = isinstance(x, np.generic) or flags.DEFAULT_FLOAT == "float32"
    return isinstance(x, Array) or not (may_narrow and default_device().config.weak_doubles)


def has_doubles(values: Sequence[Any], depth: int = 0) -> bool:
    """Whether an array in nested ``values`` has doubles, so that Python's floats keep digits."""
    if depth > MAX_DIMENSIONS or SCALAR_TYPES.issuperset(map(type, values)):
        return False
    return any(
        has_doubles(x, depth + 1) if isinstance(x, list | tuple) else _is_double(x) for x in values
    )


def _stacked(
    name: str, items: Sequence[Any], dtype: DType | None, device: Device, *, wide: bool
) -> Tensor:
    wide = wide or has_doubles(items)
    parts = [convert(name, item, dtype, device, wide=wide) for item in items]
    shapes = {part.shape for part in parts}
    if len(shapes) > 1:
        raise ValueError(f"{name}: the items of a sequence need one shape, got {sorted(shapes)}")
    dtype = dtype or common_dtype(device, [part.layout for part in parts])
    return join([part[None] for part in parts], 0, dtype)


def _has_mask(kind: type) -> bool:
    return issubclass(kind, np.ndarray) and hasattr(kind, "mask")


def _check_pandas(name: str, source: Any) -> None:
    """NumPy leaves some calls to a Series or a DataFrame, which then does more than an array."""
    if name in _LEFT_TO_PANDAS and source.isna().any(axis=None):
        raise ValueError(f"pandas would skip the missing values; use dropna, or nan{name}")
    if name in OPS and not np.array_equal(source.index, np.arange(len(source))):
        warn(f"{name}: the result has no index; call to_numpy first if that is meant", UserWarning)


def _on_host(name: str, source: Any) -> Any:
    """Other GPU libraries refuse ``np.asarray``, so ask them for host data in their own way."""
    if isinstance(source, np.ndarray | np.generic):
        if hasattr(source, "mask") and np.ma.is_masked(source):
            raise ValueError("a masked array would lose its mask; call its filled method first")
        return source
    if (pandas := sys.modules.get("pandas")) and isinstance(
        source, pandas.Series | pandas.DataFrame
    ):
        _check_pandas(name, source)
    import array_api_compat  # noqa: PLC0415 - slow to import, and seldom needed

    if array_api_compat.is_torch_array(source):
        return source.detach().cpu().resolve_conj().resolve_neg().numpy()
    return source.get() if array_api_compat.is_cupy_array(source) else source


def _host_dtype(name: str, source: object, host: Host) -> DType:
    dtype = dtypes.float32 if host.dtype == np.float16 else dtypes.BY_NAME.get(host.dtype.name)
    if dtype is None:
        raise TypeError(
            f"{name}: cannot make an array from {reprlib.repr(source)}, of dtype {host.dtype};"
            f" the dtypes are {', '.join(dtypes.BY_NAME)}"
        )
    return dtype


def _python_dtype(source: Any, types: set[type], device: Device) -> DType:
    """The dtype of nested Python scalars of these types."""
    widest = next((kind for kind in (complex, float, int, bool) if kind in types), float)
    if widest is int and np.asarray(source).dtype == np.uint64:
        return dtypes.uint64
    return scalar_dtype(widest, device)


def convert(
    name: str, source: Any, dtype: DType | None, device: Device | None, *, wide: bool = False
) -> Tensor:
    """The tensor for anything that ``asarray`` takes. An array's own, if that already fits.

    With ``wide``, Python's floats become doubles whatever the default is.
    """
    if type(source) is TracedFloat:
        return source.tensor(dtype) if dtype else as_arrays(source)._tensor
    if isinstance(source, Array):
        x = source._tensor
        return moved(x if dtype is None else cast(name, x, dtype), device)
    types = _leaf_types(name, source) if isinstance(source, list | tuple) else {type(source)}
    if TracedFloat in types and (dtype is None or dtype in dtypes.FLOATING):
        source, types = as_arrays(source), {Array}
    if Array in types or (isinstance(source, list | tuple) and any(map(_has_mask, types))):
        device = device or _first_device(source) or default_device()
        return _stacked(name, source, dtype, device, wide=wide)
    device, wide = device or default_device(), wide or AMONG_DOUBLES.get()
    try:
        if types <= SCALAR_TYPES or types == {range}:
            if dtype is None:
                dtype = _python_dtype(source, {int} if range in types else types, device)
                if wide and dtype in dtypes.FLOATING:
                    dtype = dtypes.promote(dtype, dtypes.float64)
        else:
            source = _on_host(name, source)
            host = np.asarray(source)
            if dtype is None or host.dtype.kind not in "biufc":
                found = _host_dtype(name, source, host)
                if device.is_weak(found) and flags.DEFAULT_FLOAT == "float32" and not wide:
                    found = _SINGLE[found]
                dtype = dtype or found
        device.require(name, dtype)
        return from_host(np.asarray(source, dtype.dtype), device)
    except (OverflowError, ValueError) as error:
        kind = OverflowError if isinstance(error, OverflowError) else ValueError
        raise kind(f"{name}: {error}") from None


def operand(name: str, value: Any, device: Device | None, *, wide: bool = False) -> Any:
    """A tensor, or a Python scalar, which takes its width from the other operand."""
    if type(value) is Array:
        return value._tensor
    if type(value) in SCALAR_TYPES:
        return value
    if isinstance(value, np.generic):
        dtype = dtypes.BY_NAME.get(value.dtype.name)
        if dtype is not None:
            device = device or default_device()
            if device.is_weak(dtype):
                return value.item()
            return full((), value.item(), dtype, device)
    else:
        for kind in (int, float, complex):
            if isinstance(value, kind):  # as in NumPy, a subclass has a width of its own
                return convert(name, kind(value), None, device, wide=wide)  # type: ignore[arg-type]
    return convert(name, value, None, device, wide=wide)


def device_among(values: Sequence[Any]) -> Device | None:
    """The device of the first array among ``values``, if there is one."""
    return next((x.device for x in values if isinstance(x, Array)), None)


def operands(name: str, *values: Any) -> list[Any]:
    """``operand`` of each value, on the device of the arrays among them. One is a tensor."""
    result = [x._tensor if type(x) is Array else x for x in values]
    if not READY.issuperset(map(type, result)):
        values = tuple(resolved(values))
        device, wide = device_among(values), has_doubles(values)
        result = [operand(name, value, device, wide=wide) for value in values]
    if Tensor not in map(type, result):
        first = result[0]
        result[0] = (
            float_tensor(first) if type(first) is float else convert(name, first, None, None)
        )
    return result
