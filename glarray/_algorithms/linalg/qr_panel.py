"""Householder reflections of a panel: the next few columns of a matrix, from the diagonal down.

The tuned form holds a whole panel in one work group's registers, so the taller it is, the fewer
columns it can have. One too tall for ``_NARROWEST`` columns takes the portable form.
"""

from typing import NamedTuple

from glarray._algorithms.floats import types_of
from glarray._algorithms.linalg.matrices import PORTABLE_WIDTH, WIDEST, depths, most_held
from glarray._algorithms.work_groups import has_shared_memory, largest_group
from glarray._integers import ceil_div
from glarray._kernels.library import read_glsl
from glarray._kernels.primitive import Primitive
from glarray._recording.creation import concatenate
from glarray._recording.primitives import compute, fits, record_kernel
from glarray._recording.reductions import reduce
from glarray._recording.tensor import Tensor, full, where

_PRODUCTS = Primitive("column_products", read_glsl(__package__, "qr_products.glsl"), size=6)
_STEP = Primitive("reflect", read_glsl(__package__, "qr_step.glsl"), size=60)
_GROUP = Primitive("reflect", read_glsl(__package__, "qr_group.glsl"))

_NARROWEST = 4
_REGISTER_BYTES = 128 * 1024  # half of what a work group has on most GPUs


class Reflections(NamedTuple):
    """The product ``I - V C^-1 D V^H`` of a panel's reflections (compact WY).

    ``coupling`` has the diagonal D, the unit upper triangular C above that, and rubbish below.
    """

    vectors: Tensor
    coupling: Tensor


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


def tallest_tuned(x: Tensor, width: int) -> int:
    """The most rows of a panel of ``x`` at which the tuned form takes this many columns."""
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
    depth = depths((height, width), device)
    vectors = where(depth > 0, state[:, :height], (depth == 0).astype(dtype))
    return Reflections(vectors, state[:, height:])


def _reflect_tuned(panel: Tensor, teams: _Teams) -> Reflections:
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


def reflect_panel(rest: Tensor) -> tuple[int, Reflections]:
    """Put rows of R in the first columns of ``rest``. Returns how many, and their reflections."""
    _, height, columns = rest.shape
    if has_shared_memory(rest.device) and fits(rest):
        if _SMALL_TEAMS.widest(height) >= columns:
            return columns, _reflect_tuned(rest, _SMALL_TEAMS)
        teams = _large_teams(rest)
        most = teams.widest(height)
        if most >= min(columns, _NARROWEST):
            # Strips take the vectors four at a time.
            width = columns if columns <= most else min(most - most % 4, height)
            return width, _reflect_tuned(rest[:, :, :width], teams)
    width = min(PORTABLE_WIDTH, height, columns)
    return width, _reflect_portable(rest[:, :, :width])
