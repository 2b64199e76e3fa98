"""Cuts work down to what one launch can do.

A launch must reach each operand through one binding, count in 32 bits, and keep its loops under
llvmpipe's silent limit. ``axis_to_split`` serves the first two: here for fused elementwise kernels,
and at recording time for reductions and products, whose pieces have to be combined.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import prod

from glarray._dtypes import DType
from glarray._gl.texture_config import TextureConfig
from glarray._graph.access import Shape, common_shape, merged, on_shape, span
from glarray._graph.expression import POSITIONS, Load, with_loads
from glarray._graph.steps import Extent, FusedKernel, Scatter, Statement
from glarray._integers import ceil_div, round_up

MAX_LOOPS = 16_384

# Leaves room for the idle invocations at the end of the last work group.
MAX_ELEMENTS = (1 << 31) - (1 << 20)

_ROUND = 64  # pieces start at multiples of this where they can, so that wide loads survive


def binding_elements(config: TextureConfig, dtype: DType) -> int:
    """The most elements that a binding spans, wherever they start."""
    slack = 2 * config.binding_alignment if config.abilities.buffers else 0
    return min((config.max_binding_bytes - slack) // dtype.itemsize, MAX_ELEMENTS)


def reach_of(config: TextureConfig, load: Load) -> int:
    """The most elements that one launch may span with ``load``."""
    return MAX_ELEMENTS if load.source == POSITIONS else binding_elements(config, load.dtype)


def is_bound_in_part(config: TextureConfig, extent: Extent) -> bool:
    """Whether a node is too large to be bound whole."""
    if extent.size * extent.dtype.itemsize * 2 < config.max_binding_bytes:
        return False
    return config.abilities.buffers and (
        extent.size > MAX_ELEMENTS or config.storage(*extent).nbytes > config.max_binding_bytes
    )


def halve(size: int) -> int:
    """Where to cut an axis."""
    return round_up(ceil_div(size, 2), _ROUND) if size > 2 * _ROUND else size // 2


def _widest(shape: Shape, walks: Sequence[tuple[Shape, int]], most: float) -> int | None:
    for strides, limit in walks:
        if span(zip(shape, strides, strict=True)) > limit:
            return max(range(len(shape)), key=lambda k: (shape[k] - 1) * abs(strides[k]))
    if prod(shape) > most or max(shape, default=0) > MAX_ELEMENTS:
        return next(k for k, size in enumerate(shape) if size > 1)
    return None


def axis_to_split(
    config: TextureConfig,
    shape: Shape,
    walks: Sequence[tuple[Shape, DType]],
    *,
    count_elements: bool = True,
) -> int | None:
    """The axis to halve if operands with these strides and dtypes are too much for a launch."""
    limits = [(strides, binding_elements(config, dtype)) for strides, dtype in walks]
    return _widest(shape, limits, MAX_ELEMENTS if count_elements else float("inf"))


def pieces(config: TextureConfig, kernel: FusedKernel) -> Iterator[FusedKernel]:
    """Elementwise kernels that each fit a launch, and together do the work of ``kernel``."""
    loads = {r for s in kernel.statements for r in s.reads() if isinstance(r, Load)}
    loads.update(s.target for s in kernel.statements if not isinstance(s, Scatter))
    if kernel.size <= MAX_ELEMENTS and all(span(x.access) <= reach_of(config, x) for x in loads):
        yield kernel
        return
    whole = common_shape([load.access for load in loads], [kernel.size])
    if whole is None:
        raise AssertionError("the accesses of a kernel have no common shape")
    strides = {load: on_shape(load.access, whole) for load in loads}
    walks = [(strides[load], reach_of(config, load)) for load in sorted(loads, key=_order)]
    boxes = [((0,) * len(whole), whole)]
    while boxes:
        start, shape = boxes.pop()
        axis = _widest(shape, walks, MAX_ELEMENTS)
        if axis is None:
            moved = {load: _within(load, strides[load], start, shape) for load in loads}
            statements = [_with_moved_loads(s, moved) for s in kernel.statements]
            yield replace(kernel, size=prod(shape), statements=statements)
        else:
            half = halve(shape[axis])
            later = _changed(start, axis, start[axis] + half)
            boxes.append((later, _changed(shape, axis, shape[axis] - half)))
            boxes.append((start, _changed(shape, axis, half)))


def _with_moved_loads(statement: Statement, moved: dict[Load, Load]) -> Statement:
    value = with_loads(statement.value, moved)
    if isinstance(statement, Scatter):
        return replace(statement, value=value, index=with_loads(statement.index, moved))
    return replace(statement, value=value, target=moved[statement.target])


def _order(load: Load) -> tuple[int, object]:
    return load.source, load.access


def _changed(values: Shape, axis: int, value: int) -> Shape:
    return (*values[:axis], value, *values[axis + 1 :])


def _within(load: Load, strides: Shape, start: Shape, shape: Shape) -> Load:
    shift = sum(a * b for a, b in zip(start, strides, strict=True))
    return load._replace(access=merged(zip(shape, strides, strict=True)), shift=load.shift + shift)
