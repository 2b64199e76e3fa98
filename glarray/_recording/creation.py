"""Tensors that start from nothing: positions, unwritten storage, and joined tensors."""

from collections.abc import Sequence
from math import prod

from glarray import _dtypes as dtypes
from glarray._dtypes import DType
from glarray._graph.access import Shape, merged, reach
from glarray._graph.expression import POSITIONS, Load
from glarray._graph.makers import Late, memoize
from glarray._graph.operation import Empty, Map, Operation
from glarray._kernels.calls import cast
from glarray._recording.tensor import Tensor, record
from glarray._runtime.device import Device

INT32_LIMIT = 1 << 31


def place_dtype(length: int) -> DType:
    """The narrowest dtype for the numbers up to ``length``."""
    return dtypes.int32 if length < INT32_LIMIT else dtypes.int64


def position(shape: Shape, strides: Shape, start: int = 0) -> Load:
    """The expression ``start + dot(coordinates, strides)``, in the narrowest dtype that fits."""
    access = merged(zip(shape, strides, strict=True))
    fits = start + reach(access)[1] < INT32_LIMIT
    return Load(dtypes.int32 if fits else dtypes.int64, POSITIONS, access, None, start)


def coordinate(shape: Shape, axis: int) -> Load:
    """The expression for each element's index along ``axis``."""
    return position(shape, tuple(int(k == axis) for k in range(len(shape))))


def _indices_of(shape: Shape, axis: int, dtype: DType, device: Device) -> Operation:
    layout = device.layout("arange", shape, dtype)
    return Map(layout, cast(coordinate(shape, axis), dtype))


def indices(shape: Shape, axis: int, dtype: DType, device: Device) -> Tensor:
    """Each element's index along ``axis``. It takes memory only if it must be stored."""
    result = record(memoize(_indices_of, Late(shape), axis % len(shape), dtype, device), ())
    if dtype in dtypes.INTEGER and shape[axis] <= 1 << (8 * dtype.itemsize - 1):
        result.cell.node.bounds = (0, shape[axis] - 1)
    return result


def arange(size: int, dtype: DType, device: Device) -> Tensor:
    """The numbers from 0 up to ``size``."""
    return indices((size,), 0, dtype, device)


def require_storable(shape: Shape, dtype: DType, device: Device) -> None:
    """Refuse an array that cannot be stored, before time is spent on cutting it into pieces."""
    storage = device.config.storage(dtype, prod(shape))
    device.driver.pool.require_possible(storage)


def _empty_of(shape: Shape, dtype: DType, device: Device) -> Operation:
    return Empty(device.layout("empty", shape, dtype))


def unwritten(shape: Shape, dtype: DType, device: Device) -> Tensor:
    """Storage that holds old data. The caller writes each element that will ever be read."""
    return record(memoize(_empty_of, Late(shape), dtype, device), ())


def concatenate(parts: Sequence[Tensor], axis: int, dtype: DType) -> Tensor:
    """Join tensors whose other axes agree. Whatever computes a part writes it in place."""
    shape = list(parts[0].shape)
    shape[axis] = sum(part.shape[axis] for part in parts)
    result = unwritten(tuple(shape), dtype, parts[0].device)
    start = 0
    for part in parts:
        stop = start + part.shape[axis]
        result.along(axis, slice(start, stop))[...] = part
        start = stop
    return result
