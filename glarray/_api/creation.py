"""Making arrays. What is made from no data takes no memory until it must be stored."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np

from glarray import _dtypes as dtypes
from glarray._algorithms.ranges import above_diagonal, evenly_spaced, floating_range, integer_range
from glarray._api.array import Array
from glarray._api.conventions.arguments import (
    DTypeLike,
    ShapeLike,
    axis_of,
    device_of,
    dtype_of,
    integer_of,
    shape_of,
    tensor_of,
    tensors_of,
    viewed,
)
from glarray._api.conventions.conversion import (
    SCALAR_TYPES,
    cast,
    convert,
    device_among,
    has_doubles,
    scalar_dtype,
    scalar_tensor,
)
from glarray._api.conventions.keywords import in_order, order_of
from glarray._api.conventions.scalars import is_scalar, wrap, wrap_mutable
from glarray._api.marker import composite
from glarray._dtypes import Scalar
from glarray._graph.access import Shape
from glarray._graph.layout import broadcast_shapes
from glarray._integers import ceil_div
from glarray._recording import tensor
from glarray._recording.lenses import is_contiguous
from glarray._recording.tensor import Tensor, apply, where
from glarray._runtime.device import Device

__all__ = [
    "arange",
    "array",
    "asarray",
    "ascontiguousarray",
    "copy",
    "empty",
    "empty_like",
    "eye",
    "full",
    "full_like",
    "identity",
    "linspace",
    "meshgrid",
    "ones",
    "ones_like",
    "tril",
    "triu",
    "zeros",
    "zeros_like",
]


def in_layout(name: str, x: Array, order: object, model: Tensor | None) -> Array:
    """``x`` if its elements lie in ``order``, or else a copy in which they do."""
    letter = order_of(name, order, model)
    if letter == "K" or (x.flags.f_contiguous if letter == "F" else x.flags.c_contiguous):
        return x
    return wrap_mutable(in_order(name, x._tensor.copy(), letter))


@composite
def asarray(
    obj: Any,
    /,
    dtype: DTypeLike | None = None,
    order: str | None = None,
    *,
    device: Device | None = None,
    copy: bool | None = None,
) -> Array:
    """An array from an array, a scalar, nested sequences or a buffer. Host data is copied.

    >>> print(asarray([1, 2], float32))
    [1. 2.]
    """
    is_plain = dtype is None and order is None and device is None and copy is None
    if is_plain and type(obj) is Array and obj._tensor.layout.shape:
        return obj
    if copy is False and not isinstance(obj, Array):
        raise ValueError(f"asarray: a {type(obj).__name__} cannot reach the GPU without a copy")
    if order is not None and (letter := order_of("asarray", order)) != "K":
        x = asarray(obj, dtype, device=device, copy=copy)
        if order in ("A", "a"):
            is_turned = x is not obj and isinstance(obj, Array | np.ndarray) and obj.T.flags["C"]
            letter = "F" if is_turned else "K"
        laid_out = in_layout("asarray", x, letter, None)
        if copy is False and laid_out is not x:
            raise ValueError(f"asarray: putting this view in {order} order takes a copy")
        return laid_out
    wanted = None if dtype is None else dtype_of("asarray", dtype)
    result = convert(
        "asarray", obj, wanted, None if device is None else device_of("asarray", device)
    )
    if isinstance(obj, Array) and result is obj._tensor:
        if copy is None and is_scalar(obj):
            return wrap_mutable(result.snapshot())  # as NumPy makes an array of a scalar
        return wrap_mutable(result.copy()) if copy else obj
    if copy is False:
        raise ValueError("asarray: changing the dtype or the device takes a copy")
    return wrap_mutable(result)


def _filled(
    name: str,
    shape: Shape,
    value: Any,
    dtype: DTypeLike | None,
    device: Device,
    order: str | None = "C",
) -> Array:
    if order != "C":
        return wrap_mutable(
            in_order(name, _filled(name, shape, value, dtype, device)._tensor, order)
        )
    wanted = None if dtype is None else dtype_of(name, dtype)
    if type(value) not in SCALAR_TYPES:
        source = convert(name, value, wanted, device)
        if broadcast_shapes(name, source.shape, shape) != shape:
            raise ValueError(f"{name}: cannot fill shape {shape} from shape {source.shape}")
        return wrap_mutable(source.broadcast_to(shape).copy())
    wanted = wanted or scalar_dtype(type(value), device)
    return wrap_mutable(scalar_tensor(name, shape, value, wanted, device))


def _filled_like(
    name: str,
    x: Array,
    value: Any,
    dtype: DTypeLike | None,
    shape: ShapeLike | None,
    device: Device | None,
    order: str | None,
) -> Array:
    model = tensor_of(name, x)
    device = model.device if device is None else device_of(name, device)
    sizes = model.shape if shape is None else shape_of(name, shape)
    return _filled(
        name,
        sizes,
        value,
        model.dtype if dtype is None else dtype,
        device,
        "C" if order == "K" else order_of(name, order, model),
    )


@composite
def full(
    shape: ShapeLike,
    fill_value: Any,
    dtype: DTypeLike | None = None,
    order: str | None = "C",
    *,
    device: Device | None = None,
) -> Array:
    """An array whose every element is ``fill_value``.

    >>> print(full(3, 7))
    [7 7 7]
    """
    device = device_of("full", device_among([fill_value]) if device is None else device)
    return _filled("full", shape_of("full", shape), fill_value, dtype, device, order)


@composite
def full_like(
    x: Array,
    /,
    fill_value: Any,
    dtype: DTypeLike | None = None,
    order: str | None = "K",
    *,
    shape: ShapeLike | None = None,
    device: Device | None = None,
) -> Array:
    """An array like ``x`` whose every element is ``fill_value``.

    >>> print(full_like([1, 2], 7))
    [7 7]
    """
    return _filled_like("full_like", x, fill_value, dtype, shape, device, order)


@composite
def empty(
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    order: str | None = "C",
    *,
    device: Device | None = None,
) -> Array:
    """An array whose elements are unspecified.

    >>> empty((2, 3)).shape
    (2, 3)
    """
    return _filled("empty", shape_of("empty", shape), 0.0, dtype, device_of("empty", device), order)


@composite
def empty_like(
    x: Array,
    /,
    dtype: DTypeLike | None = None,
    order: str | None = "K",
    *,
    shape: ShapeLike | None = None,
    device: Device | None = None,
) -> Array:
    """An array like ``x`` whose elements are unspecified.

    >>> empty_like([1, 2]).shape
    (2,)
    """
    return _filled_like("empty_like", x, 0.0, dtype, shape, device, order)


@composite
def zeros(
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    order: str | None = "C",
    *,
    device: Device | None = None,
) -> Array:
    """An array of zeros.

    >>> print(zeros(3))
    [0. 0. 0.]
    """
    return _filled("zeros", shape_of("zeros", shape), 0.0, dtype, device_of("zeros", device), order)


@composite
def zeros_like(
    x: Array,
    /,
    dtype: DTypeLike | None = None,
    order: str | None = "K",
    *,
    shape: ShapeLike | None = None,
    device: Device | None = None,
) -> Array:
    """An array of zeros like ``x``.

    >>> print(zeros_like([5, 6]))
    [0 0]
    """
    return _filled_like("zeros_like", x, 0.0, dtype, shape, device, order)


@composite
def ones(
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    order: str | None = "C",
    *,
    device: Device | None = None,
) -> Array:
    """An array of ones.

    >>> print(ones(3, int8))
    [1 1 1]
    """
    return _filled("ones", shape_of("ones", shape), 1.0, dtype, device_of("ones", device), order)


@composite
def ones_like(
    x: Array,
    /,
    dtype: DTypeLike | None = None,
    order: str | None = "K",
    *,
    shape: ShapeLike | None = None,
    device: Device | None = None,
) -> Array:
    """An array of ones like ``x``.

    >>> print(ones_like([5, 6]))
    [1 1]
    """
    return _filled_like("ones_like", x, 1.0, dtype, shape, device, order)


def _number(name: str, label: str, value: Any) -> Any:
    if isinstance(value, Array | np.ndarray | np.generic) and not value.ndim:
        return value.item()
    if not isinstance(value, int | float | complex):
        raise TypeError(f"{name}: {label} must be a number, got {value!r}")
    return value


@composite
def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float | None = 1,
    dtype: DTypeLike | None = None,
    *,
    device: Device | None = None,
) -> Array:
    """The values from ``start`` up to, but not including, ``stop``.

    >>> print(arange(1, 7, 2))
    [1 3 5]
    """
    if stop is None:
        start, stop = 0, start
    step = 1 if step is None else step
    labels = ("start", "stop", "step")
    start, stop, step = given = [
        _number("arange", *pair) for pair in zip(labels, (start, stop, step), strict=True)
    ]
    if any(isinstance(value, complex) for value in given):
        raise TypeError(f"arange: start, stop and step must be real, got {given}")
    if not step:
        raise ZeroDivisionError("arange: step cannot be zero")
    device = device_of("arange", device)
    whole = all(isinstance(value, int) for value in given)
    dtype = (
        scalar_dtype(int if whole else float, device)
        if dtype is None
        else dtype_of("arange", dtype)
    )
    if dtype is dtypes.bool:
        raise TypeError("arange: not defined for bool")
    length = ceil_div(int(stop - start), int(step)) if whole else (stop - start) / step
    if not length < math.inf:
        raise ValueError(f"arange: no array goes from {start} to {stop} in steps of {step}")
    has_room = stop > start if step > 0 else stop < start  # even if the quotient underflows
    size = math.ceil(max(length, int(has_room)))
    if size <= 1:
        return _filled("arange", (size,), start if size else 0, dtype, device)
    if dtype in dtypes.INTEGER:
        return wrap_mutable(
            integer_range(int(start), int(start + step) - int(start), size, dtype, device)
        )
    return wrap_mutable(floating_range(start, step, size, dtype, device))


@composite
def linspace(
    start: Scalar | Array,
    stop: Scalar | Array,
    /,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: Device | None = None,
) -> Any:
    """``num`` evenly spaced values along ``axis``, and with ``retstep`` the step too.

    They are computed in double precision where that is native.

    >>> print(linspace(0, 1, 5))
    [0.   0.25 0.5  0.75 1.  ]
    """
    size = integer_of("linspace", "num", num)
    if size < 0:
        raise ValueError(f"linspace: num cannot be negative, got {size}")
    device = device_of("linspace", device_among([start, stop]) if device is None else device)
    ends: list[Any] = [
        x
        if type(x) in SCALAR_TYPES
        else convert("linspace", x, None, device, wide=has_doubles([start, stop]))
        for x in (start, stop)
    ]
    natural = dtypes.bool
    for end in ends:
        natural = device.promote(natural, end.dtype) if isinstance(end, Tensor) else natural
    natural = device.promote_scalar(natural, complex if complex in map(type, ends) else float)
    wanted = natural if dtype is None else dtype_of("linspace", dtype)
    device.require("linspace", wanted)
    working = device.widest(natural)
    if wanted in dtypes.NEEDS_DOUBLES:
        working = dtypes.promote(working, dtypes.float64)
    first, last = (
        x.astype(working) if isinstance(x, Tensor) else tensor.full((), x, working, device)
        for x in ends
    )
    steps = size - 1 if endpoint else size
    result = evenly_spaced(first, last, size, steps)
    result = cast(
        "linspace", apply("floor", result) if wanted in dtypes.INTEGER else result, wanted
    )
    values = wrap_mutable(result.move_axis(0, axis_of("linspace", axis, result.ndim)))
    if not retstep:
        return values
    step = (last - first) / (steps if steps > 0 else math.nan)
    return values, wrap(step if wanted in dtypes.NEEDS_DOUBLES else step.astype(natural))


@composite
def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    k: int = 0,
    dtype: DTypeLike | None = None,
    order: str | None = "C",
    *,
    device: Device | None = None,
) -> Array:
    """A matrix with ones on diagonal ``k`` and zeros elsewhere.

    >>> print(eye(1, 3, k=1))
    [[0. 1. 0.]]
    """
    rows, columns = shape_of("eye", (n_rows, n_rows if n_cols is None else n_cols))
    device = device_of("eye", device)
    dtype = device.config.default_float if dtype is None else dtype_of("eye", dtype)
    device.layout("eye", (rows, columns), dtype)
    is_one = above_diagonal(rows, columns, integer_of("eye", "k", k), device) == 0
    return wrap_mutable(in_order("eye", is_one.astype(dtype), order))


def _triangle(name: str, x: Array, k: int, comparison: str) -> Array:
    source = tensor_of(name, x)
    if not source.ndim:
        raise ValueError(f"{name}: x needs at least 1 axis, got a 0-d array")
    rows, columns = (source.shape * 2)[-2:]
    height = above_diagonal(rows, columns, integer_of(name, "k", k), source.device)
    return wrap_mutable(where(apply(comparison, height, 0), source, False))


@composite
def tril(x: Array, /, k: int = 0) -> Array:
    """Each matrix with the elements above diagonal ``k`` set to zero.

    >>> tril([[1, 2], [3, 4]]).tolist()
    [[1, 0], [3, 4]]
    """
    return _triangle("tril", x, k, "less_equal")


@composite
def triu(x: Array, /, k: int = 0) -> Array:
    """Each matrix with the elements below diagonal ``k`` set to zero.

    >>> triu([[1, 2], [3, 4]]).tolist()
    [[1, 2], [0, 4]]
    """
    return _triangle("triu", x, k, "greater_equal")


@composite
def meshgrid(
    *arrays: Array, copy: bool = True, sparse: bool = False, indexing: Literal["xy", "ij"] = "xy"
) -> tuple[Array, ...]:
    """One coordinate array for each vector. Under "xy" the first two axes are swapped.

    >>> print(meshgrid([1, 2], [3])[0])
    [[1 2]]
    """
    if indexing not in ("xy", "ij"):
        raise ValueError(f"meshgrid: indexing must be 'xy' or 'ij', got {indexing!r}")
    vectors = tensors_of("meshgrid", arrays)
    axes = list(range(len(vectors)))
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    shape = tuple([vectors[k].size for k in axes])
    lines = [
        vector.reshape(tuple([vector.size if k == axis else 1 for k in range(len(shape))]))
        for vector, axis in zip(vectors, axes, strict=True)
    ]
    grids = lines if sparse else [line.broadcast_to(shape) for line in lines]
    return tuple([wrap_mutable(grid.copy() if copy else grid.read_only()) for grid in grids])


@composite
def identity(n: int, dtype: DTypeLike | None = None) -> Array:
    """The identity matrix with ``n`` rows.

    >>> identity(2).tolist()
    [[1.0, 0.0], [0.0, 1.0]]
    """
    rows, _ = shape_of("identity", (n, n))
    return eye(rows, dtype=None if dtype is None else dtype_of("identity", dtype))


@composite
def array(
    obj: Any,
    /,
    dtype: DTypeLike | None = None,
    *,
    copy: bool | None = True,
    order: str | None = "K",
    ndmin: int = 0,
    device: Device | None = None,
) -> Array:
    """Like ``asarray``, but a copy by default, and with at least ``ndmin`` axes.

    >>> print(array([1, 2], ndmin=2))
    [[1 2]]
    """
    try:
        result = asarray(obj, dtype, order, device=device, copy=copy)
    except (OverflowError, TypeError, ValueError) as error:
        raise type(error)(str(error).replace("asarray:", "array:", 1)) from None
    missing = integer_of("array", "ndmin", ndmin) - result.ndim
    return result[(None,) * missing] if missing > 0 else result


@composite
def ascontiguousarray(a: Any, dtype: DTypeLike | None = None) -> Array:
    """``a`` with at least one axis, copied if its elements do not lie in C order.

    >>> print(ascontiguousarray(arange(4)[::2]))
    [0 2]
    """
    name = "ascontiguousarray"
    if type(a) is Array and a.ndim and is_contiguous(a._tensor) and dtype in (None, a.dtype):
        return a
    source = wrap(viewed(name, a)) if isinstance(a, Array) else a
    x = convert(name, source, None if dtype is None else dtype_of(name, dtype), None)
    return wrap((x if is_contiguous(x) else x.copy()).reshape(x.shape or (1,)))


@composite
def copy(a: Array, order: str | None = "K") -> Array:
    """An independent array with the same elements.

    >>> print(copy([1, 2]))
    [1 2]
    """
    x = tensor_of("copy", a)
    return wrap_mutable(in_order("copy", x.copy(), order, x))
