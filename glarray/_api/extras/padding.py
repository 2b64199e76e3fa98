"""NumPy's ``pad``."""

from __future__ import annotations

from typing import Any

import numpy as np

from glarray._api.arguments import integers_of, tensor_of
from glarray._api.array import Array, wrap_mutable
from glarray._api.subscripts import assigned
from glarray._recording.creation import indices, place_dtype, unwritten
from glarray._recording.indexing import Coordinate, gather
from glarray._recording.tensor import Tensor, apply

_MODES = ("constant", "edge", "reflect", "symmetric", "wrap")


def _pairs(label: str, given: Any, ndim: int) -> list[list[Any]]:
    """A value before and one after each axis."""
    try:
        return np.broadcast_to(np.asarray(given, object), (ndim, 2)).tolist()  # type: ignore[no-any-return]
    except ValueError:
        raise ValueError(f"pad: {label} must broadcast to ({ndim}, 2), got {given!r}") from None


def _source_index(mode: str, index: Tensor, size: int) -> Tensor:
    if mode == "edge" or size == 1:
        return apply("minimum", apply("maximum", index, 0), size - 1)
    if mode == "wrap":
        return index % size
    period = 2 * size - 2 * (mode == "reflect")
    index %= period
    return apply("minimum", index, period - (mode == "symmetric") - index)


def _with_constants(x: Tensor, widths: list[list[int]], values: list[list[Any]]) -> Tensor:
    shape = tuple([size + sum(pair) for size, pair in zip(x.shape, widths, strict=True)])
    result = unwritten(shape, x.dtype, x.device)
    inner = [slice(before, before + n) for n, (before, _) in zip(x.shape, widths, strict=True)]
    result[tuple(inner)] = x
    for axis, (middle, pair) in enumerate(zip(inner, values, strict=True)):
        # The corners go to the last axis, as in NumPy.
        for border, value in zip(
            (slice(middle.start), slice(middle.stop, None)), pair, strict=True
        ):
            result[(*(slice(None),) * axis, border, *inner[axis + 1 :])] = assigned(
                "pad", x, value, ()
            )
    return result


def pad(array: Array, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Array:
    """``array`` with a border: constant, or by mode edge, reflect, symmetric or wrap.

    ``pad_width`` and ``constant_values`` are one number, a pair (before, after), or a pair for
    each axis.

    >>> pad(arange(3), (1, 2), "reflect").tolist()
    [1, 0, 1, 2, 1, 0]
    """
    x = tensor_of("pad", array)
    if mode not in _MODES:
        raise ValueError(f"pad: mode must be one of {', '.join(_MODES)}, got {mode!r}")
    widths = [
        list(integers_of("pad", "pad_width", pair))
        for pair in _pairs("pad_width", pad_width, x.ndim)
    ]
    if any(min(pair) < 0 for pair in widths):
        raise ValueError(f"pad: a width cannot be negative, got {pad_width!r}")
    if mode == "constant":
        return wrap_mutable(
            _with_constants(x, widths, _pairs("constant_values", constant_values, x.ndim))
        )
    shape = tuple([size + sum(pair) for size, pair in zip(x.shape, widths, strict=True)])
    coordinates: list[Coordinate] = list(range(x.ndim))
    for axis, (size, (before, after)) in enumerate(zip(x.shape, widths, strict=True)):
        if before or after:
            if not size:
                raise ValueError(f"pad: mode {mode!r} cannot extend an empty axis of {x.shape}")
            dtype = place_dtype(2 * shape[axis])
            line = (shape[axis], *(1,) * (x.ndim - axis - 1))
            coordinates[axis] = _source_index(
                mode, indices(line, 0, dtype, x.device) - before, size
            )
    return wrap_mutable(gather(x, coordinates, shape))
