"""Applies a factored panel to the columns beside it in one launch.

Matrix products do the same in six launches or more, and recording those takes longer than running
them. A work group takes all the rows of a few columns: see ``strip.glsl``.
"""

import functools
from collections.abc import Mapping

from glarray._algorithms.linalg.matrices import WIDEST, most_held
from glarray._algorithms.work_groups import has_shared_memory, largest_group
from glarray._integers import ceil_div
from glarray._kernels.library import read_glsl
from glarray._kernels.primitive import Primitive
from glarray._recording.primitives import fits, record_kernel
from glarray._recording.tensor import Tensor

_WIDEST_STRIP = 16
_LARGEST_PANEL = 128  # entries for each invocation, which bounds its loops
_MOST_LOOPS = 4096


@functools.cache
def _kernel(kind: str) -> Primitive:
    source = read_glsl(__package__, "strip.glsl", f"{kind}_strip.glsl")
    return Primitive(f"{kind}_update", source=source)


def _geometry(x: Tensor) -> tuple[int, int]:
    """The invocations of a work group, and the columns of its strip."""
    strip = min(most_held(x) // 2, _WIDEST_STRIP)  # it holds two rows
    spare_rows = x.device.config.shared_bytes // (strip * x.dtype.itemsize) - WIDEST
    return largest_group(x.device, min(x.device.config.tuning.lu_group, 4 * spare_rows)), strip


def prefers_columns(x: Tensor) -> bool:
    """Whether matrices of this shape are best stored column by column."""
    return x.shape[1] > WIDEST and has_shared_memory(x.device)


def working_copy(x: Tensor) -> Tensor:
    """A copy to factor in place, with the layout that suits it."""
    return x.mT.copy().mT if prefers_columns(x) else x.copy()


def suits(rest: Tensor, width: int) -> bool:
    """Whether ``rest`` is stored by columns, and strips can apply a panel of this width to it."""
    return (
        rest.layout.strides[2] > WIDEST
        and rest.shape[1] * max(width, 4) <= _LARGEST_PANEL * _geometry(rest)[0]
        and fits(rest)
    )


def _update(
    kind: str, rest: Tensor, arrays: Mapping[str, Tensor], first: int, **values: int
) -> None:
    """Update the columns of ``rest`` from ``first`` on."""
    batch, height, columns = rest.shape
    group, strip = _geometry(rest)
    strips = ceil_div(columns - first, strip)
    record_kernel(
        _kernel(kind),
        batch * strips,
        arrays=arrays,
        updates={"rest": rest},
        values={"height": height, "columns": columns, "strips": strips, **values},
        constants={"T": rest.dtype, "GROUP": group, "STRIP": strip, "WIDEST": WIDEST},
        loops=_MOST_LOOPS,
        work=8 * strip * height * values["width"],
    )


def eliminate(rest: Tensor, pivots: Tensor, width: int) -> None:
    """Repeat the row exchanges and eliminations of the first ``width`` columns on the others."""
    _update("lu", rest, {"pivots": pivots}, width, width=width)


def reflect(rest: Tensor, vectors: Tensor, coupling: Tensor, *, adjoint: bool) -> None:
    """Multiply ``rest`` by the product of a panel's reflections, or by its adjoint."""
    arrays = {"vectors": vectors, "coupling": coupling}
    _update("qr", rest, arrays, 0, width=vectors.shape[2], adjoint=int(adjoint))
