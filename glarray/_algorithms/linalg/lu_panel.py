"""Gaussian elimination of a panel: the next few columns of a matrix, from the diagonal down.

A small matrix is one panel, which a team holds in its registers. A larger one goes by blocks of
strips. One too tall for those takes the portable form.
"""

from typing import NamedTuple

from glarray import _dtypes as dtypes
from glarray._algorithms.floats import types_of
from glarray._algorithms.linalg import strips
from glarray._algorithms.linalg.matrices import PORTABLE_WIDTH, most_held
from glarray._algorithms.work_groups import has_tuned_arithmetic
from glarray._integers import ceil_div
from glarray._kernels.library import read_glsl
from glarray._kernels.primitive import Primitive
from glarray._recording.indexing import gather
from glarray._recording.primitives import compute, fits, reachable, record_kernel
from glarray._recording.reductions import arg_reduce
from glarray._recording.tensor import Tensor

_PIVOT_SIZE = Primitive(
    "pivot_size",
    source="$R element(int row, $T a) { return row < $step ? $R(-1.0) : pivot_size_$T(a); }",
    size=3,
)
_STEP = Primitive("eliminate", read_glsl(__package__, "lu_step.glsl"))
_GROUP = Primitive("eliminate", read_glsl(__package__, "lu_group.glsl"))
_STRIPS = Primitive(
    "eliminate", read_glsl(__package__, "group.glsl", "strip.glsl", "lu_strips.glsl")
)
_ORDER = Primitive("row_order", read_glsl(__package__, "lu_order.glsl"))

_SMALL_WIDTH, _SMALL_GROUP = 8, 64
_TEAMS_GROUP = 128
_PIVOT_ROW_BYTES = 4096  # of all the teams in a group


class Panel(NamedTuple):
    """The columns that were eliminated, as L and U, and the row that came to each place."""

    factors: Tensor
    order: Tensor


def _eliminate_portable(panel: Tensor, pivots: Tensor) -> None:
    """One column at a time: a reduction finds the pivot, and a kernel rewrites the panel."""
    constants, real = types_of(panel), dtypes.real_part(panel.dtype)
    state = reachable(panel)
    for step in range(min(panel.shape[1:])):
        # The whole column is searched, so that every step runs the same programs.
        column, values = state[:, :, step], {"step": step}
        sizes = compute(
            _PIVOT_SIZE,
            column.shape,
            real,
            operands=[column],
            axes=[1],
            values=values,
            constants=constants,
        )
        depth = arg_reduce("maximum", sizes, 1, dtypes.int32) - step
        pivots[:, step] = depth
        state = compute(
            _STEP,
            panel.shape,
            panel.dtype,
            operands=[depth[:, None, None]],
            arrays={"panel": state},
            values=values,
            constants=constants,
        )
    panel[...] = state


def _eliminate_in_teams(panel: Tensor, pivots: Tensor, group: int, held: int) -> None:
    """An invocation holds a row, of at most ``held`` entries."""
    batch, height, width = panel.shape
    most_teams = _PIVOT_ROW_BYTES // (held * panel.dtype.itemsize)
    teams = min(group // height, most_teams, batch)
    record_kernel(
        _GROUP,
        ceil_div(batch, teams),
        updates={"panel": panel, "pivots": pivots},
        values={"batch": batch, "height": height, "width": width, "teams": teams},
        constants={**types_of(panel), "GROUP": group, "WIDTH": held, "TEAMS": most_teams},
        loops=4 * width + most_teams * held // group + 4,
        work=4 * group * held * width,
    )


def _eliminate_in_strips(rest: Tensor, pivots: Tensor, chosen: strips.Strips) -> Panel:
    block = strips.take_block(rest, chosen)
    batch, height, columns = block.shape
    state = strips.factor(_STRIPS, block, chosen, ("state", (batch, 4, height), dtypes.int32))
    steps, order = min(height, columns), state[:, 0]
    pivots[:, :steps] = state[:, 1, :steps]
    factors = gather(block, [0, order[:, :, None], 2], block.shape)
    rest[:, :steps, :columns] = factors[:, :steps]
    return Panel(factors, order)


def eliminate_panel(work: Tensor, pivots: Tensor, start: int) -> Panel:
    """Finish the rows of U in some columns from ``start`` on, and note their pivots."""
    rest, pivots = work[:, start:, start:], pivots[:, start:]
    batch, height, columns = rest.shape
    held = _SMALL_WIDTH if columns <= _SMALL_WIDTH else most_held(rest)
    if not start and height <= held and has_tuned_arithmetic(rest) and fits(rest):
        panel = rest if columns <= held else rest[:, :, :height]
        group = _SMALL_GROUP if held == _SMALL_WIDTH else _TEAMS_GROUP
        _eliminate_in_teams(panel, pivots, group, held)
    elif chosen := strips.choose(work, height):
        return _eliminate_in_strips(rest, pivots, chosen)
    else:
        panel = rest[:, :, : min(PORTABLE_WIDTH, height)]
        _eliminate_portable(panel, pivots)
    steps = min(panel.shape[1:])
    order = compute(
        _ORDER,
        (batch, height),
        dtypes.int32,
        arrays={"pivots": pivots},
        values={"steps": steps},
        loops=steps,
    )
    return Panel(panel.copy(), order)
