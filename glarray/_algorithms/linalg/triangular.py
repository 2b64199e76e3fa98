"""Triangular systems: substitution in blocks on the diagonal, and matrix products between them.

No block is inverted, so the backward error is that of plain substitution.
"""

from glarray._algorithms.floats import types_of
from glarray._algorithms.linalg.matrices import in_batches, reachable
from glarray._algorithms.matmul import matmul
from glarray._algorithms.work_groups import has_shared_memory, largest_group, worthwhile_items
from glarray._integers import ceil_div
from glarray._kernels.library import read_glsl
from glarray._kernels.primitive import Primitive
from glarray._kernels.splitter import binding_elements
from glarray._recording.primitives import compute, fits, record_kernel
from glarray._recording.tensor import Tensor

_SUBSTITUTE = Primitive("substitute", read_glsl(__package__, "substitute.glsl"), size=60)
_SUBSTITUTE_GROUP = Primitive("substitute", read_glsl(__package__, "substitute_group.glsl"))

_PORTABLE_BLOCK = 16
_BAND_BYTES, _WIDEST_BAND = 64, 8  # of the unknowns that one invocation solves for
_BANDS = 32  # of a block
_FEW_SYSTEMS, _MOST_BANDS = 64, 128  # so few take larger blocks, which fit any device's work group
_MOST_SHARING_LANES = 64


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
    group = largest_group(sides.device, sides.device.config.tuning.substitution_group)
    band, systems = _band(sides), batch * columns
    lanes = min(group // ceil_div(size, band), _MOST_SHARING_LANES) if size > band else group
    record_kernel(
        _SUBSTITUTE_GROUP,
        ceil_div(systems, lanes),
        arrays={"lower": reachable(lower)},
        updates={"sides": sides},
        values={
            "size": size,
            "columns": columns,
            "systems": systems,
            "lanes": lanes,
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
    batch, size, columns = sides.shape
    tuned = has_shared_memory(sides.device)
    bands = _MOST_BANDS if batch * columns <= _FEW_SYSTEMS else _BANDS
    block = bands * _band(sides) if tuned and fits(sides) else _PORTABLE_BLOCK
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
    sides[:, second] -= matmul(triangle[:, second, first], sides[:, first])
    solve_in_place(triangle[:, second, second], sides[:, second], lower=lower, unit=unit)


def solve_triangular(triangle: Tensor, sides: Tensor, *, lower: bool, unit: bool = False) -> Tensor:
    """The solutions ``x`` of ``triangle @ x = sides``, for stacks of one dtype and batch size."""

    def solve(triangle: Tensor, sides: Tensor) -> list[Tensor]:
        solution = sides.copy()
        solve_in_place(triangle, solution, lower=lower, unit=unit)
        return [solution]

    _, size, columns = sides.shape
    return in_batches(solve, [triangle, sides], size * max(size, columns))[0]
