"""Borders around an array."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from glarray import _dtypes as dtypes
from glarray._algorithms.borders import Border, ramp, with_borders, with_odd_reflections
from glarray._algorithms.order_statistics import medians
from glarray._algorithms.padding import Widths, with_constant, with_constants, with_own_elements
from glarray._algorithms.variance import mean_over
from glarray._api.array import Array
from glarray._api.conventions.arguments import (
    as_floating,
    axis_of,
    integer_of,
    integers_of,
    tensor_of,
)
from glarray._api.conventions.conversion import NUMBER_TYPES, convert
from glarray._api.conventions.scalars import wrap_mutable
from glarray._api.marker import composite
from glarray._api.subscripts import assigned
from glarray._recording.reductions import as_rows, reduce
from glarray._recording.tensor import Tensor, apply

__all__ = ["pad"]

_COMPUTED_MODES = ("linear_ramp", "maximum", "mean", "median", "minimum")
_PAD_MODES = ("constant", "edge", "reflect", "symmetric", "wrap", "empty", *_COMPUTED_MODES)


def _pairs(label: str, given: Any, ndim: int) -> list[list[Any]]:
    """A value before and one after each axis."""
    try:
        return np.broadcast_to(np.asarray(given, object), (ndim, 2)).tolist()  # type: ignore[no-any-return]
    except ValueError:
        raise ValueError(f"pad: {label} must broadcast to ({ndim}, 2), got {given!r}") from None


def _computed_border(x: Tensor, mode: str, stat_length: Any, end_values: Any) -> Border:
    if mode == "linear_ramp":
        ends = _pairs("end_values", end_values, x.ndim)
        return lambda lines, axis, side, width: ramp(
            lines,
            convert("pad", ends[axis][side], None, x.device, wide=x.dtype in dtypes.NEEDS_DOUBLES),
            width,
        )
    lengths = _pairs("stat_length", stat_length, x.ndim)

    def statistic(lines: Tensor, axis: int, side: int, width: int) -> Tensor:
        length = lengths[axis][side]
        if length is not None and integer_of("pad", "stat_length", length) < 1:
            raise ValueError(f"pad: stat_length must be positive, got {stat_length!r}")
        lines = lines[:length]
        if mode in ("maximum", "minimum"):
            return reduce(mode, lines, [0])
        if mode == "mean":
            found = mean_over(as_floating(lines), (0,), False)
        else:
            found = medians(as_rows(lines, (0,))).reshape(lines.shape[1:])
        return apply("round", found) if x.dtype in dtypes.INTEGER else found

    return statistic


def _padded_by(
    function: Callable[..., object], x: Tensor, widths: Widths, keywords: dict[str, Any]
) -> Array:
    padded = with_constant(x, widths, assigned("pad", x, 0, ()))
    for axis, pair in enumerate(widths):
        lines = padded.move_axis(axis, -1)
        for index in np.ndindex(lines.shape[:-1]):
            function(wrap_mutable(lines[index]), pair, axis, keywords)
    return wrap_mutable(padded)


@composite
def pad(
    array: Array,
    pad_width: Any,
    mode: str | Callable[..., object] = "constant",
    *,
    constant_values: Any = 0,
    stat_length: Any = None,
    end_values: Any = 0,
    reflect_type: str = "even",
    **keywords: Any,
) -> Array:
    """``array`` with a border, by any of NumPy's modes. One that is a function runs for each line.

    ``pad_width`` and the values and lengths are one number, a pair (before, after), or a pair for
    each axis.

    >>> pad(arange(3), (1, 2), "reflect").tolist()
    [1, 0, 1, 2, 1, 0]
    """
    x = tensor_of("pad", array)
    if keywords and not callable(mode):
        raise ValueError(f"pad: mode {mode!r} takes no {', '.join(keywords)}")
    if not (callable(mode) or mode in _PAD_MODES):
        raise ValueError(f"pad: mode must be one of {', '.join(_PAD_MODES)}, got {mode!r}")
    if isinstance(pad_width, dict):
        by_axis = {axis_of("pad", axis, x.ndim): width for axis, width in pad_width.items()}
        pad_width = [_pairs("pad_width", by_axis.get(axis, 0), 1)[0] for axis in range(x.ndim)]
    given = _pairs("pad_width", pad_width, x.ndim)
    widths = tuple([integers_of("pad", "pad_width", pair) for pair in given])
    if any(min(pair) < 0 for pair in widths):
        raise ValueError(f"pad: a width cannot be negative, got {pad_width!r}")
    if reflect_type not in ("even", "odd"):
        raise ValueError(f"pad: reflect_type must be 'even' or 'odd', got {reflect_type!r}")
    if callable(mode):
        return _padded_by(mode, x, widths, keywords)
    if mode in ("constant", "empty"):
        if type(constant_values) in NUMBER_TYPES:
            return wrap_mutable(with_constant(x, widths, assigned("pad", x, constant_values, ())))
        pairs = _pairs("constant_values", constant_values, x.ndim)
        values = [[assigned("pad", x, value, ()) for value in pair] for pair in pairs]
        return wrap_mutable(with_constants(x, widths, values))
    if any(any(pair) and not size for size, pair in zip(x.shape, widths, strict=True)):
        raise ValueError(f"pad: mode {mode!r} cannot extend an empty axis of {x.shape}")
    if mode in _COMPUTED_MODES:
        border = _computed_border(x, mode, stat_length, end_values)
        return wrap_mutable(with_borders(x, widths, border))
    if reflect_type == "odd" and mode in ("reflect", "symmetric"):
        return wrap_mutable(with_odd_reflections(x, widths, repeats_edge=mode == "symmetric"))
    return wrap_mutable(with_own_elements(x, widths, mode))
