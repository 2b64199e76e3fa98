"""Borders that are computed from a tensor's edge, such as its statistics and ramps."""

from collections.abc import Callable

from glarray import _dtypes as dtypes
from glarray._algorithms.padding import Widths
from glarray._algorithms.ranges import evenly_spaced
from glarray._recording.creation import concatenate
from glarray._recording.tensor import Tensor, apply

# Takes a tensor with its axis first, as seen from a side (0 or 1) of that axis, and a width.
# It gives that side's border, from the outside in.
Border = Callable[[Tensor, int, int, int], Tensor]


def with_borders(x: Tensor, widths: Widths, border: Border) -> Tensor:
    """``x`` with ``border(lines, axis, side, width)`` on each side, one axis after another."""
    for axis, pair in enumerate(widths):
        lines = x.move_axis(axis, 0)
        before, after = (
            border(lines[::step], axis, side, width).broadcast_to((width, *lines.shape[1:]))
            if width
            else lines[:0]
            for side, (width, step) in enumerate(zip(pair, (1, -1), strict=True))
        )
        parts = [part.astype(x.dtype).move_axis(0, axis) for part in (before, lines, after[::-1])]
        x = concatenate(parts, axis, x.dtype)
    return x.copy()


def ramp(lines: Tensor, end: Tensor, width: int) -> Tensor:
    """Even steps from ``end`` towards the first line."""
    device = lines.device
    working = device.widest(device.promote_scalar(lines.dtype, float))
    steps = evenly_spaced(end.astype(working), lines[0].astype(working), width, width)
    return apply("floor", steps) if lines.dtype in dtypes.INTEGER else steps


def with_odd_reflections(x: Tensor, widths: Widths, *, repeats_edge: bool) -> Tensor:
    """``x`` turned about each end, as often as the width takes."""

    def border(lines: Tensor, _axis: int, _side: int, width: int) -> Tensor:
        length, skipped = lines.shape[0], int(not repeats_edge)
        if length == 1:
            return lines
        while lines.shape[0] < length + width:
            turned = (2 * lines[0] - lines[skipped:][::-1]).astype(x.dtype)
            lines = concatenate([turned, lines], 0, x.dtype)
        return lines[-length - width : -length]

    return with_borders(x, widths, border)
