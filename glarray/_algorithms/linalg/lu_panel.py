"""Gaussian elimination of a panel: the next few columns of a matrix, from the diagonal down.

The tuned form holds a whole panel in one work group's registers, so the taller it is, the fewer
columns it can have. One too tall for ``_NARROWEST`` columns takes the portable form.
"""

from glarray import _dtypes as dtypes
from glarray._algorithms.floats import types_of
from glarray._algorithms.linalg.matrices import PORTABLE_WIDTH, WIDEST, most_held, reachable
from glarray._algorithms.work_groups import has_shared_memory, largest_group
from glarray._integers import ceil_div, ceil_power_of_two
from glarray._kernels.library import read_glsl
from glarray._kernels.primitive import Primitive
from glarray._recording.primitives import compute, fits, record_kernel
from glarray._recording.reductions import arg_reduce
from glarray._recording.tensor import Tensor

_PIVOT_SIZE = Primitive(
    "pivot_size",
    source="$R element(int row, $T a) { return row < $step ? $R(-1.0) : pivot_size_$T(a); }",
    size=3,
)
_STEP = Primitive("eliminate", read_glsl(__package__, "lu_step.glsl"))
_GROUP = Primitive("eliminate", read_glsl(__package__, "lu_group.glsl"))

_NARROWEST = 4
_SMALL_WIDTH, _SMALL_GROUP = 8, 64
_LARGEST_GROUP = 512  # on any device
_TALLEST = _LARGEST_GROUP * WIDEST // _NARROWEST
_PIVOT_ROW_BYTES = 4096  # of all the teams in a group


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


def _eliminate_tuned(panel: Tensor, pivots: Tensor, group: int, rows: int, columns: int) -> None:
    """An invocation holds ``rows`` x ``columns`` entries."""
    batch, height, width = panel.shape
    members = ceil_div(height, rows)
    most_teams = _PIVOT_ROW_BYTES // (columns * panel.dtype.itemsize)
    teams = min(group // members, most_teams, batch)
    record_kernel(
        _GROUP,
        ceil_div(batch, teams),
        updates={"panel": panel, "pivots": pivots},
        values={
            "batch": batch,
            "height": height,
            "width": width,
            "members": members,
            "teams": teams,
        },
        constants={
            **types_of(panel),
            "GROUP": group,
            "ROWS": rows,
            "WIDTH": columns,
            "TEAMS": most_teams,
            "TALLEST": _TALLEST,
        },
        loops=4 * width + most_teams * columns // group + 4,
        work=4 * group * rows * columns * width,
    )


def eliminate_panel(rest: Tensor, pivots: Tensor) -> int:
    """Turn the first columns of ``rest`` into L and U, note their pivots, and return how many."""
    _, height, columns = rest.shape
    if has_shared_memory(rest.device) and fits(rest):
        if columns <= _SMALL_WIDTH:
            _eliminate_tuned(rest, pivots, _SMALL_GROUP, 1, _SMALL_WIDTH)
            return columns
        group = largest_group(rest.device, min(rest.device.config.tuning.lu_group, _LARGEST_GROUP))
        rows = ceil_power_of_two(ceil_div(height, group))
        most = most_held(rest) // rows
        if most >= _NARROWEST:
            width = columns if columns <= most else min(most, height)
            _eliminate_tuned(rest[:, :, :width], pivots, group, rows, most)
            return width
    width = min(PORTABLE_WIDTH, height)
    _eliminate_portable(rest[:, :, :width], pivots)
    return width
