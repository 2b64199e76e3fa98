"""Booleans as the bits of bytes."""

from __future__ import annotations

from glarray._api.array import Array
from glarray._api.conventions.arguments import axis_of, integer_of
from glarray._composed import core as xp
from glarray._composed.conventions import composed

__all__ = ["packbits", "unpackbits"]


def _lines(x: Array, axis: int | None, bitorder: str) -> tuple[Array, int, Array]:
    """The array with its axis last, that axis, and the place of each bit in a byte."""
    if bitorder not in ("big", "little"):
        raise ValueError(f"bitorder must be 'big' or 'little', got {bitorder!r}")
    x = x.ravel() if axis is None or not x.ndim else x
    axis = axis_of("bits", 0 if axis is None else axis, x.ndim)
    shifts = xp.arange(8, dtype=xp.uint8, device=x.device)
    return xp.moveaxis(x, axis, -1), axis, 7 - shifts if bitorder == "big" else shifts


@composed
def packbits(a: Array, /, axis: int | None = None, bitorder: str = "big") -> Array:
    """A byte for each eight elements along ``axis``, with a bit set for those that are not zero.

    >>> print(packbits([1, 0, 1]))
    [160]
    """
    lines, axis, shifts = _lines(xp.asarray(a), axis, bitorder)
    if lines.dtype.kind not in "biu":
        raise TypeError(f"needs integers or booleans, got {lines.dtype}")
    bits = xp.pad(lines != 0, [(0, 0)] * (lines.ndim - 1) + [(0, -lines.shape[-1] % 8)])
    bits = bits.reshape(*lines.shape[:-1], bits.shape[-1] // 8, 8)
    return xp.moveaxis((bits << shifts).sum(-1, xp.uint8), -1, axis)


@composed
def unpackbits(
    a: Array, /, axis: int | None = None, count: int | None = None, bitorder: str = "big"
) -> Array:
    """The bits of bytes along ``axis``: the first ``count``, or all but the last ``-count``.

    >>> print(unpackbits(asarray([5], uint8)))
    [0 0 0 0 0 1 0 1]
    """
    lines, axis, shifts = _lines(xp.asarray(a), axis, bitorder)
    if lines.dtype is not xp.uint8:
        raise TypeError(f"needs uint8, got {lines.dtype}")
    length = 8 * lines.shape[-1]
    kept = length if count is None else integer_of("unpackbits", "count", count)
    if kept < -length:
        raise ValueError(f"cannot drop {-kept} of {length} bits")
    bits = (lines[..., None] >> shifts & 1).reshape(*lines.shape[:-1], length)
    bits = xp.pad(bits, [(0, 0)] * (lines.ndim - 1) + [(0, max(kept - length, 0))])
    return xp.moveaxis(bits[..., :kept], -1, axis)
