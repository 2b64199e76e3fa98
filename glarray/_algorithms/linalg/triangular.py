"""Triangular systems: substitution in blocks on the diagonal, and matrix products between them.

No block is inverted, so the backward error is that of plain substitution.
"""

from glarray._algorithms.floats import types_of
from glarray._algorithms.linalg.matrices import in_batches, reachable
from glarray._algorithms.matmul import matmul
from glarray._algorithms.work_groups import has_shared_memory, largest_group
from glarray._integers import ceil_div
from glarray._kernels.library import read_glsl
from glarray._kernels.primitive import Primitive
from glarray._kernels.splitter import binding_elements
from glarray._recording.primitives import compute, fits, record_kernel
from glarray._recording.tensor import Tensor
from glarray._runtime.device import Device

_SUBSTITUTE = Primitive("substitute", read_glsl(__package__, "substitute.glsl"), size=60)
_SUBSTITUTE_GROUP = Primitive("substitute", read_glsl(__package__, "substitute_group.glsl"))

_PORTABLE_BLOCK = 16
_TUNED_BLOCK = 128  # no device allows fewer invocations in a group
_FEW_SYSTEMS = 256  # up to this many, each gets a work group, and blocks are as large as that


def _group(device: Device) -> int:
    return largest_group(device, device.config.tuning.substitution_group)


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
    group, systems = _group(sides.device), batch * columns
    record_kernel(
        _SUBSTITUTE_GROUP,
        ceil_div(systems, group // size),
        arrays={"lower": reachable(lower)},
        updates={"sides": sides},
        values={"size": size, "columns": columns, "systems": systems, "unit": int(unit)},
        constants={**types_of(sides), "GROUP": group},
        loops=size,
        work=8 * group * size,
    )


def solve_in_place(triangle: Tensor, sides: Tensor, *, lower: bool, unit: bool = False) -> None:
    """Overwrite ``sides`` with the solutions. Only the one triangle of ``triangle`` is read.

    With ``unit`` its diagonal is taken to be ones. A zero there gives infinities or NaN.
    """
    if not sides.size:
        return
    batch, size, columns = sides.shape
    tuned = has_shared_memory(sides.device)
    block = _TUNED_BLOCK if tuned else _PORTABLE_BLOCK
    if tuned and batch * columns <= _FEW_SYSTEMS:
        block = _group(sides.device)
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
