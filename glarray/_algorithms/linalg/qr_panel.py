"""Householder reflections of a panel: the next few columns of a matrix, from the diagonal down.

A small or narrow matrix is one panel, which a team holds in its registers. A larger one goes by
blocks of strips. One too tall for those takes the portable form.
"""

from typing import NamedTuple

from glarray._algorithms.floats import types_of
from glarray._algorithms.linalg import strips
from glarray._algorithms.linalg.matrices import PORTABLE_WIDTH, WIDEST, most_held
from glarray._algorithms.linalg.reflections import Reflections, joined, unit_lower
from glarray._algorithms.work_groups import has_tuned_arithmetic, largest_group
from glarray._integers import ceil_div
from glarray._kernels.library import read_glsl
from glarray._kernels.primitive import Primitive
from glarray._recording.creation import concatenate
from glarray._recording.primitives import compute, fits, record_kernel
from glarray._recording.reductions import reduce
from glarray._recording.tensor import Tensor, full

_PRODUCTS = Primitive("column_products", read_glsl(__package__, "qr_products.glsl"), size=6)
_STEP = Primitive("reflect", read_glsl(__package__, "qr_step.glsl"), size=60)
_GROUP = Primitive("reflect", read_glsl(__package__, "qr_group.glsl"))
_STRIPS = Primitive(
    "reflect",
    read_glsl(__package__, "group.glsl", "strip.glsl", "group_sums.glsl", "qr_strips.glsl"),
)

_NARROWEST = 4
_REGISTER_BYTES = 128 * 1024  # half of what a work group has on most GPUs


class _Teams(NamedTuple):
    """How a work group is divided.

    A team takes one panel, and has a member for each column and each slice of ``rows`` rows.
    """

    group: int  # invocations
    rows: int
    across: int  # entries of shared memory for a row of every team's panel
    most_slices: int  # that shared memory holds of a column of every team's panel

    def slices(self, height: int) -> int:
        """The slices of each column."""
        return ceil_div(height, self.rows)

    def widest(self, height: int) -> int:
        """The most columns of this height that a team holds."""
        slices = self.slices(height)
        return min(self.group // slices, self.across, WIDEST) if slices <= self.most_slices else 0


_SMALL_TEAMS = _Teams(group=64, rows=4, across=64, most_slices=64)


def _large_teams(x: Tensor) -> _Teams:
    """The largest division of a work group that the registers and shared memory allow."""
    tuning = x.device.config.tuning
    entries = x.device.config.shared_bytes // x.dtype.itemsize
    group = largest_group(x.device, min(tuning.qr_group, entries // 4))
    rows = min(most_held(x), _REGISTER_BYTES // (group * x.dtype.itemsize), tuning.qr_rows)
    across = group // 4
    return _Teams(group, rows, across, min((entries - group - 2 * across) // rows, across))


def tallest_in_teams(x: Tensor, width: int) -> int:
    """The most rows of a panel of ``x`` at which a team takes this many columns."""
    teams = _large_teams(x)
    return min(teams.group // max(width, _NARROWEST), teams.most_slices) * teams.rows


def _reflect_portable(panel: Tensor) -> Reflections:
    """One column at a time, on the panel with rows under it that collect the coupling matrix."""
    batch, height, width = panel.shape
    dtype, device, constants = panel.dtype, panel.device, types_of(panel)
    state = concatenate([panel, full((batch, width, width), 0, dtype, device)], 1, dtype)
    for step in range(width):
        values = {"step": step}
        arrays = {"panel": state}
        terms = compute(
            _PRODUCTS, panel.shape, dtype, arrays=arrays, values=values, constants=constants
        )
        state = compute(
            _STEP,
            state.shape,
            dtype,
            arrays={**arrays, "products": reduce("add", terms, [1])},
            values={**values, "height": height},
            constants=constants,
        )
    panel[:, :width] = state[:, :width]
    return Reflections(unit_lower(state[:, :height]), state[:, height:])


def _reflect_in_teams(panel: Tensor, teams: _Teams) -> Reflections:
    """One launch, in which each work group holds ``count`` panels in its registers."""
    batch, height, width = panel.shape
    steps, slices = min(height, width), teams.slices(height)
    count = min(teams.group // (width * slices), teams.across // width, teams.most_slices // slices)
    vectors, coupling = record_kernel(
        _GROUP,
        ceil_div(batch, count),
        updates={"panel": panel},
        outputs={
            "vectors": ((batch, steps, height), panel.dtype),
            "coupling": ((batch, steps, steps), panel.dtype),
        },
        values={"batch": batch, "height": height, "width": width, "slices": slices, "teams": count},
        constants={
            **types_of(panel),
            "GROUP": teams.group,
            "ROWS": teams.rows,
            "ACROSS": teams.across,
            "SLICES": teams.most_slices,
        },
        loops=32 * width,
        work=4 * teams.group * teams.rows * width,
    )
    return Reflections(vectors.mT, coupling)


def _reflect_in_strips(rest: Tensor, chosen: strips.Strips) -> tuple[int, Reflections]:
    block = strips.take_block(rest, chosen)
    batch, height, columns = block.shape
    steps = min(height, columns)
    taus = strips.factor(_STRIPS, block, chosen, ("taus", (batch, steps), block.dtype))
    rest[:, :steps, :columns] = block[:, :steps]
    return columns, joined(block[:, :, :steps], taus)


def reflect_panel(work: Tensor, start: int) -> tuple[int, Reflections]:
    """Put rows of R in some columns from ``start`` on. Returns how many, and their reflections."""
    rest = work[:, start:, start:]
    _, height, columns = rest.shape
    if not start and has_tuned_arithmetic(rest) and fits(rest):
        for teams in (_SMALL_TEAMS, _large_teams(rest)):
            if teams.widest(height) >= columns:
                return columns, _reflect_in_teams(rest, teams)
    if chosen := strips.choose(work, height):
        return _reflect_in_strips(rest, chosen)
    width = min(PORTABLE_WIDTH, height, columns)
    return width, _reflect_portable(rest[:, :, :width])
