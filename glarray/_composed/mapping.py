"""Calling a Python function for each element, line or axis. These are loops in Python."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from glarray._api.array import Array
from glarray._api.conventions.arguments import Axes, axis_of, device_of, integers_of
from glarray._api.conventions.conversion import device_among, has_doubles
from glarray._api.marker import composite
from glarray._composed import core as xp
from glarray._composed.conventions import beside
from glarray._composed.host import on_host
from glarray._runtime.device import Device

__all__ = ["apply_along_axis", "apply_over_axes", "vectorize"]


@composite
def apply_along_axis(
    func1d: Callable[..., Any], axis: int, arr: Array, *args: Any, **kwargs: Any
) -> Array:
    """``func1d`` of each line along ``axis``. Its results' axes take the place of that one.

    >>> print(apply_along_axis(sum, 0, [[1, 2], [3, 4]]))
    [4 6]
    """
    x = xp.asarray(arr)
    axis = axis_of("apply_along_axis", axis, x.ndim)
    lines = xp.moveaxis(x, axis, -1)
    results = [
        beside(x, func1d(lines[k], *args, **kwargs)).copy() for k in np.ndindex(lines.shape[:-1])
    ]
    if not results:
        raise ValueError(f"apply_along_axis: shape {x.shape} has no line along axis {axis}")
    dtype, own = results[0].dtype, results[0].shape
    stacked = xp.stack([part.astype(dtype, copy=False) for part in results])
    moved = range(-len(own), 0)
    return xp.moveaxis(stacked.reshape(lines.shape[:-1] + own), moved, range(axis, axis + len(own)))


@composite
def apply_over_axes(func: Callable[[Array, int], Array], a: Array, axes: Axes) -> Array:
    """``func(x, axis)`` for each axis in turn. An axis that it removes is put back, with size 1.

    >>> print(apply_over_axes(sum, ones((2, 3)), [0]))
    [[2. 2. 2.]]
    """
    x = xp.asarray(a)
    for given in integers_of("apply_over_axes", "axes", axes):
        axis = axis_of("apply_over_axes", given, x.ndim)
        result = beside(x, func(x, axis))
        if result.ndim not in (x.ndim, x.ndim - 1):
            raise ValueError(f"apply_over_axes: func made shape {result.shape} of {x.shape}")
        x = result if result.ndim == x.ndim else xp.expand_dims(result, axis)
    return x


def _uploaded(result: Any, device: Device | None, *, wide: bool) -> Array:
    """Python's floats became doubles, which a device may take as weak."""
    device = device_of("vectorize", device)
    if not device.is_weak(result.dtype):
        return xp.asarray(result, device=device)
    narrow = complex if result.dtype.kind == "c" else float
    return xp.asarray(result, result.dtype if wide else narrow, device=device)


def vectorize(pyfunc: Callable[..., Any] | None = None, *options: Any, **named: Any) -> Any:
    """A function of arrays that calls ``pyfunc`` on each element, with NumPy's options.

    Python code cannot run on a GPU: each call reads its arrays back and uploads the results.
    ``elementwise`` makes a kernel in its place.

    >>> print(vectorize(lambda k: k % 3 or 9)(arange(4)))
    [9 1 2 9]
    """
    if pyfunc is None:
        return lambda function: vectorize(function, *options, **named)

    def for_element(*arguments: Any, **keywords: Any) -> Any:
        return on_host(pyfunc(*arguments, **keywords))

    loop = np.vectorize(for_element, *options, **named)

    @functools.wraps(pyfunc)
    def vectorized(*arguments: Any, **keywords: Any) -> Any:
        given = [*arguments, *keywords.values()]
        device, wide = device_among(given), has_doubles(given)
        result = loop(*on_host(arguments), **on_host(keywords))
        if isinstance(result, tuple):
            return tuple([_uploaded(part, device, wide=wide) for part in result])
        return _uploaded(result, device, wide=wide)

    return vectorized
