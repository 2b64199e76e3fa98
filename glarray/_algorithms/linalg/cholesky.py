"""Blocked Cholesky factorization.

The tuned form takes one dispatch of work groups for each column of tiles. The portable form looks
left: a matrix product brings a block of columns up to date just before it is factored, which takes
half the arithmetic of updating the whole remaining square after each block.
"""

from glarray._algorithms.floats import types_of
from glarray._algorithms.linalg.matrices import conjugate, in_batches
from glarray._algorithms.linalg.triangular import solve_in_place
from glarray._algorithms.matmul import matmul
from glarray._algorithms.work_groups import has_tuned_arithmetic
from glarray._integers import ceil_div
from glarray._kernels.library import read_glsl
from glarray._kernels.primitive import Primitive
from glarray._recording.primitives import compute, fits, reachable, record_kernel
from glarray._recording.tensor import Tensor, full

_STEP = Primitive("cholesky", read_glsl(__package__, "cholesky_step.glsl"))
_GROUP = Primitive("cholesky", read_glsl(__package__, "cholesky_group.glsl"))
_TILES = Primitive("cholesky", read_glsl(__package__, "cholesky_tiles.glsl"))

_HELD = 4  # the side of the square that one invocation holds
_BLOCK = 32
_BLOCK_GROUP = (_BLOCK // _HELD) ** 2
_K_TILE_BYTES = 64  # of each row of a tile, that are in shared memory at a time


def _factor_block(block: Tensor) -> Tensor:
    """Factor matrices of up to ``_BLOCK`` rows: a team for each, or else a launch a column."""
    batch, size, _ = block.shape
    block = reachable(block)
    if not has_tuned_arithmetic(block):
        for step in range(size):
            block = compute(
                _STEP,
                block.shape,
                block.dtype,
                arrays={"block": block},
                values={"step": step},
                constants=types_of(block),
            )
        return block
    teams = _BLOCK_GROUP // ceil_div(size, _HELD) ** 2
    return record_kernel(
        _GROUP,
        ceil_div(batch, teams),
        arrays={"block": block},
        outputs={"factor": (block.shape, block.dtype)},
        values={"batch": batch, "size": size, "teams": teams},
        constants={**types_of(block), "GROUP": _BLOCK_GROUP},
        loops=8 * size,
        work=64 * _BLOCK_GROUP * size,
    )[0]


def _factor_by_tiles(work: Tensor, factor: Tensor) -> None:
    """The tuned form, which fills ``factor`` and overwrites ``work``."""
    batch, size, _ = work.shape
    side = 16 if work.device.config.max_invocations >= 256 else 8
    tile, depth = _HELD * side, _K_TILE_BYTES // work.dtype.itemsize
    down = ceil_div(size, tile)
    record_kernel(
        _TILES,
        (batch * down, *(batch * left**2 for left in range(down - 1, 0, -1))),
        updates={"work": work, "factor": factor},
        values={"batch": batch, "size": size},
        constants={**types_of(work), "GROUP": side**2, "SIDE": side, "DEPTH": depth},
        loops=down + 4 * tile,
        work=4 * tile**3,
    )


def _factor_by_products(a: Tensor, factor: Tensor) -> None:
    size = a.shape[1]
    for start in range(0, size, _BLOCK):
        stop = min(start + _BLOCK, size)
        panel = a[:, start:, start:stop]
        if start:
            done = factor[:, start:, :start]
            panel = panel - matmul(done, conjugate(done[:, :_BLOCK]).mT)
        else:
            panel = panel.copy()
        block = _factor_block(panel[:, :_BLOCK])
        factor[:, start:stop, start:stop] = block
        if stop < size:
            below = panel[:, _BLOCK:]
            solve_in_place(conjugate(block), below.mT, lower=True)
            factor[:, stop:, start:stop] = below


def _factor(a: Tensor) -> list[Tensor]:
    if a.shape[1] <= _BLOCK:
        return [_factor_block(a)]
    factor = full(a.shape, 0, a.dtype, a.device)
    if has_tuned_arithmetic(a) and fits(factor):
        _factor_by_tiles(a.copy(), factor)
    else:
        _factor_by_products(a, factor)
    return [factor]


def cholesky(a: Tensor) -> Tensor:
    """The lower triangular ``L`` with ``L @ L^H = a``. Only the lower triangle of ``a`` is read.

    A matrix that is not positive definite gets a zero on its factor's diagonal.
    """
    return in_batches(_factor, [a], a.shape[1] ** 2)[0] if a.size else a.copy()
