"""Borders around a tensor: of constants, or of its own elements."""

from __future__ import annotations

from functools import cache
from math import prod

from glarray._kernels.primitive import Primitive
from glarray._kernels.splitter import binding_elements
from glarray._recording.creation import indices, place_dtype, unwritten
from glarray._recording.indexing import Coordinate, gather
from glarray._recording.primitives import compute, fits
from glarray._recording.replay import replayed
from glarray._recording.tensor import Tensor, apply

Widths = tuple[tuple[int, ...], ...]  # for each axis, before it and after it


@cache
def _border(ndim: int) -> Primitive:
    axes = range(ndim)
    inside = " && ".join(f"uint(at{k} - $before{k}) < uint($size{k})" for k in axes)
    source = f"""$T element({", ".join(f"int at{k}" for k in axes)}, $T border) {{
    if ({inside}) return $x({", ".join(f"at{k} - $before{k}" for k in axes)});
    return border;
}}"""
    return Primitive("pad", source, size=2 * ndim, reads="each once")


@replayed
def with_constant(x: Tensor, widths: Widths, value: Tensor) -> Tensor:
    """``x`` with a border of one 0-d value, as elementwise work if a kernel reaches all of it."""
    shape = tuple([size + sum(pair) for size, pair in zip(x.shape, widths, strict=True)])
    reach = binding_elements(x.device.config, x.dtype)
    if not (x.ndim and x.size and fits(x) and prod(shape) <= reach):
        return with_constants(x, widths, [[value, value]] * x.ndim)
    sizes = {f"size{k}": size for k, size in enumerate(x.shape)}
    sizes |= {f"before{k}": before for k, (before, _) in enumerate(widths)}
    return compute(
        _border(x.ndim),
        shape,
        x.dtype,
        operands=[value],
        arrays={"x": x},
        values=sizes,
        constants={"T": x.dtype},
    )


def with_constants(x: Tensor, widths: Widths, values: list[list[Tensor]]) -> Tensor:
    """``x`` with a border. Each axis has a width and a 0-d value before it, and after it."""
    shape = tuple([size + sum(pair) for size, pair in zip(x.shape, widths, strict=True)])
    result = unwritten(shape, x.dtype, x.device)
    inner = [slice(before, before + n) for n, (before, _) in zip(x.shape, widths, strict=True)]
    result[tuple(inner)] = x
    for axis, (middle, pair) in enumerate(zip(inner, values, strict=True)):
        # The corners go to the last axis, as in NumPy.
        borders = slice(middle.start), slice(middle.stop, None)
        for border, value in zip(borders, pair, strict=True):
            result[(*(slice(None),) * axis, border, *inner[axis + 1 :])] = value
    return result


def _source_index(mode: str, index: Tensor, size: int) -> Tensor:
    """The element of an axis of this size that stands at ``index``, which may lie outside it."""
    if mode == "edge" or size == 1:
        return apply("minimum", apply("maximum", index, 0), size - 1)
    if mode == "wrap":
        return index % size
    # "symmetric" repeats the element at each end, and "reflect" does not.
    period = 2 * size if mode == "symmetric" else 2 * size - 2
    mirror = period - 1 if mode == "symmetric" else period
    index %= period
    return apply("minimum", index, mirror - index)


@replayed
def with_own_elements(x: Tensor, widths: Widths, mode: str) -> Tensor:
    """``x`` with a border of its own elements, by mode edge, reflect, symmetric or wrap."""
    shape = tuple([size + sum(pair) for size, pair in zip(x.shape, widths, strict=True)])
    coordinates: list[Coordinate] = list(range(x.ndim))
    for axis, (size, (before, after)) in enumerate(zip(x.shape, widths, strict=True)):
        if before or after:
            dtype = place_dtype(2 * shape[axis])
            line = (shape[axis], *(1,) * (x.ndim - axis - 1))
            unbounded = indices(line, 0, dtype, x.device) - before
            coordinates[axis] = _source_index(mode, unbounded, size)
    return gather(x, coordinates, shape)
