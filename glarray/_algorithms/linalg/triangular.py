"""Triangular systems: substitution in blocks on the diagonal, and matrix products between them.

No block is inverted, so the backward error is that of plain substitution.
"""

from glarray._algorithms.floats import types_of
from glarray._algorithms.linalg.matrices import in_batches
from glarray._algorithms.matmul import steady_matmul
from glarray._algorithms.work_groups import has_tuned_arithmetic, largest_group, worthwhile_items
from glarray._integers import ceil_div
from glarray._kernels.library import read_glsl
from glarray._kernels.primitive import Primitive
from glarray._kernels.splitter import binding_elements
from glarray._recording.primitives import compute, fits, reachable, record_kernel
from glarray._recording.tensor import Tensor
from glarray._runtime.device import Device

_SUBSTITUTE = Primitive("substitute", read_glsl(__package__, "substitute.glsl"), size=60)
_SUBSTITUTE_GROUP = Primitive("substitute", read_glsl(__package__, "substitute_group.glsl"))

_PORTABLE_BLOCK = 16
_BAND_BYTES, _WIDEST_BAND = 64, 8  # of the unknowns that one invocation solves for
_MOST_SHARING_LANES = 64  # of all the teams in a group
_SLAB_SHARE = 0.4  # of shared memory


def _group(device: Device) -> int:
    """The invocations of a work group, and so the most rows of a block."""
    rows = int(device.config.shared_bytes * _SLAB_SHARE) // _BAND_BYTES
    return largest_group(device, min(device.config.tuning.substitution_group, max(rows, 128)))


def _band(x: Tensor) -> int:
    return worthwhile_items(x.device, min(_BAND_BYTES // x.dtype.itemsize, _WIDEST_BAND))


def _substitute(lower: Tensor, sides: Tensor, *, unit: bool, tuned: bool) -> None:
    """Forward substitution with one block on the diagonal, which overwrites ``sides``."""
    batch, size, columns = sides.shape
    if not tuned:
        sides[...] = compute(
            _SUBSTITUTE,
            sides.shape,
            sides.dtype,
            arrays={"lower": reachable(lower), "sides": reachable(sides)},
            values={"unit": int(unit)},
            constants={"T": sides.dtype, "BLOCK": _PORTABLE_BLOCK},
            loops=_PORTABLE_BLOCK**2,
        )
        return
    group, band = _group(sides.device), _band(sides)
    bands = ceil_div(size, band)
    systems = min(group // bands, _MOST_SHARING_LANES) if bands > 1 else group
    lanes = min(systems, columns)
    teams = min(systems // lanes, group // (band * bands))
    strips = ceil_div(columns, lanes)
    record_kernel(
        _SUBSTITUTE_GROUP,
        ceil_div(batch, teams) * strips,
        arrays={"lower": reachable(lower)[..., None]},  # one program, however that lies
        updates={"sides": sides},
        values={
            "batch": batch,
            "size": size,
            "columns": columns,
            "teams": teams,
            "lanes": lanes,
            "strips": strips,
            "unit": int(unit),
        },
        constants={**types_of(sides), "GROUP": group, "BAND": band, "LANES": _MOST_SHARING_LANES},
        loops=size,
        work=8 * group * band * size,
    )


def solve_in_place(triangle: Tensor, sides: Tensor, *, lower: bool, unit: bool = False) -> None:
    """Overwrite ``sides`` with the solutions. Only the one triangle of ``triangle`` is read.

    With ``unit`` its diagonal is taken to be ones. A zero there gives infinities or NaN.
    """
    if not sides.size:
        return
    size = sides.shape[1]
    tuned = has_tuned_arithmetic(sides)
    block = _group(sides.device) if tuned and fits(sides) else _PORTABLE_BLOCK
    reached = fits(sides) and triangle.size <= binding_elements(
        triangle.device.config, triangle.dtype
    )
    if size <= block and (size == 1 or reached):
        if not lower:
            triangle, sides = triangle[:, ::-1, ::-1], sides[:, ::-1]
        _substitute(triangle, sides, unit=unit, tuned=tuned and fits(sides))
        return
    half = ceil_div(size, 2 * block) * block if size > block else size // 2
    first, second = slice(half), slice(half, None)
    if not lower:
        first, second = second, first
    solve_in_place(triangle[:, first, first], sides[:, first], lower=lower, unit=unit)
    sides[:, second] -= steady_matmul(triangle[:, second, first], sides[:, first])
    solve_in_place(triangle[:, second, second], sides[:, second], lower=lower, unit=unit)


def solve_triangular(triangle: Tensor, sides: Tensor, *, lower: bool, unit: bool = False) -> Tensor:
    """The solutions ``x`` of ``triangle @ x = sides``, for stacks of one dtype and batch size."""

    def solve(triangle: Tensor, sides: Tensor) -> list[Tensor]:
        solution = sides.copy()
        solve_in_place(triangle, solution, lower=lower, unit=unit)
        return [solution]

    _, size, columns = sides.shape
    return in_batches(solve, [triangle, sides], size * max(size, columns))[0]
