"""Factors a block of columns in one instruction, with a dispatch for each strip of a few columns.

A work group holds all the rows of a strip in its registers, so the taller a matrix is, the narrower
its strips are. ``strip.glsl`` has the scheme.
"""

from typing import NamedTuple

from glarray._algorithms.floats import types_of
from glarray._algorithms.linalg.matrices import most_held
from glarray._algorithms.work_groups import has_tuned_arithmetic, largest_group, worthwhile_items
from glarray._dtypes import DType
from glarray._graph.access import Shape
from glarray._integers import ceil_div, ceil_power_of_two, floor_log2
from glarray._kernels.primitive import Primitive
from glarray._kernels.splitter import binding_elements
from glarray._recording.evaluation import evaluate
from glarray._recording.primitives import record_kernel
from glarray._recording.tensor import Tensor

_SMALL_GROUP = 128
_WIDEST_BYTES, _WIDEST = 128, 16  # of a strip's row
_NARROWEST_BLOCK = 64
_EAGER_TURNS = 16  # so many start at once, while what follows them is recorded
_KEPT_ROWS = 4  # fewer would save less than compiling another kernel takes


class Strips(NamedTuple):
    """A work group's invocations, and the rows and columns that each of them holds."""

    group: int
    rows: int
    width: int


def tallest(x: Tensor, width: int) -> int:
    """The most rows of ``x`` at which a strip has this many columns."""
    tuning = x.device.config.tuning
    rows = min(most_held(x) // width, tuning.strip_rows)
    return largest_group(x.device, tuning.strip_group) * rows


def choose(x: Tensor, height: int) -> Strips | None:
    """The strips for the last ``height`` rows of the stack ``x``, unless they do not fit."""
    if not has_tuned_arithmetic(x) or height > tallest(x, 1):
        return None
    group = largest_group(x.device, x.device.config.tuning.strip_group)
    if x.shape[1] <= _SMALL_GROUP:
        group = _SMALL_GROUP
    rows, at_first = (ceil_power_of_two(ceil_div(n, group)) for n in (height, x.shape[1]))
    rows = max(rows, min(at_first, _KEPT_ROWS))
    widest = worthwhile_items(x.device, min(_WIDEST_BYTES // x.dtype.itemsize, _WIDEST))
    return Strips(group, rows, min(most_held(x) // rows, widest))


def take_block(rest: Tensor, strips: Strips) -> Tensor:
    """A copy, stored by columns, of as many of the first columns as are best factored together."""
    batch, height, columns = rest.shape
    usual = max(rest.device.config.tuning.block_strips // batch * strips.width, _NARROWEST_BLOCK)
    reach = binding_elements(rest.device.config, rest.dtype) // (batch * height)
    if columns > min(usual + usual // 2, reach):
        rest = rest[:, :, : min(usual, reach, height)]
    return rest.mT.copy().mT


def factor(
    primitive: Primitive, block: Tensor, strips: Strips, output: tuple[str, Shape, DType]
) -> Tensor:
    """Run a kernel that follows ``strip.glsl`` on a block, and return its other output."""
    batch, height, columns = block.shape
    steps, count = min(height, columns), ceil_div(columns, strips.width)
    turns = min(ceil_div(steps, strips.width) + 1, count)
    name, shape, dtype = output
    (result,) = record_kernel(
        primitive,
        (batch * count,) * turns,
        updates={"block": block},
        outputs={name: (shape, dtype)},
        values={
            "batch": batch,
            "height": height,
            "columns": columns,
            "steps": steps,
            "strips": count,
        },
        constants={
            **types_of(block),
            "GROUP": strips.group,
            "ROWS": strips.rows,
            "WIDTH": strips.width,
            "LEVELS": floor_log2(strips.width),
        },
        loops=4 * strips.width,
        work=4 * strips.group * strips.rows * strips.width**2,
    )
    if turns >= _EAGER_TURNS:
        evaluate([result])
    return result
