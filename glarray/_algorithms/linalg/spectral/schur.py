"""The Schur form: Householder reduction to Hessenberg form, then Francis's QR iteration.

A real matrix stays real, so that its eigenvalues come out exactly real or exactly conjugate. The
result may therefore have 2 x 2 blocks on its diagonal, which complex matrices keep too.

The state has the matrix in its first rows, and under it the Schur vectors if they are wanted.
"""

from glarray import _dtypes as dtypes
from glarray._algorithms.floats import types_of
from glarray._algorithms.linalg.matrices import conjugate, depths, eye
from glarray._algorithms.linalg.spectral.shared import constants_of, kernel
from glarray._algorithms.matmul import matmul
from glarray._algorithms.work_groups import has_tuned_arithmetic
from glarray._errors import LinAlgError
from glarray._kernels.library import read_glsl
from glarray._kernels.primitive import Primitive
from glarray._recording.creation import arange, concatenate
from glarray._recording.primitives import compute, record_kernel
from glarray._recording.reductions import reduce
from glarray._recording.tensor import Tensor, apply, full, where
from glarray._recording.transfer import item

_REFLECTOR = Primitive("hessenberg", read_glsl(__package__, "hessenberg.glsl"), size=40)

_FIELDS, _HIGH, _AT, _TRIES = 8, 1, 2, 3  # of a Step in francis.glsl
_MOST_TRIES = 300  # QR sweeps between one eigenvalue and the next
_BUDGET = 8192  # loop iterations of a tuned launch
_LEAST_TUNED = 12  # a smaller matrix leaves most of a work group idle
_SMALL_GROUP = 32  # invocations, for a matrix with no more rows than that
_STEPS_A_CHECK = 24


def _hessenberg(state: Tensor) -> Tensor:
    """Every step has the same shapes, so that all share a plan."""
    batch, _, size = state.shape
    for step in range(size - 2):
        column = state[:, :size, step]
        squares = apply("real", column * conjugate(column))
        cleared = arange(size, dtypes.int32, state.device) > step + 1
        reflector = compute(
            _REFLECTOR,
            (batch, 2, size),
            state.dtype,
            operands=[reduce("add", where(cleared, squares, 0), [1])[:, None, None]],
            arrays={"column": column},
            values={"head": step + 1},
            constants=types_of(state),
        )
        vector, weighted = reflector[:, :1], reflector[:, 1:]
        state = state - matmul(state, weighted.mT) * conjugate(vector)
        state[:, :size] -= vector.mT * matmul(conjugate(weighted), state[:, :size])
    state[:, :size] = where(depths((size, size), state.device) > 1, 0, state[:, :size])
    return state


def _advance_portable(state: Tensor, progress: Tensor) -> tuple[Tensor, Tensor]:
    constants = constants_of(state)
    for _ in range(_STEPS_A_CHECK):
        progress = compute(
            kernel("francis_choose", "francis"),
            progress.shape,
            state.dtype,
            arrays={"state": state, "progress": progress},
            constants=constants,
            loops=state.shape[2],
        )
        state = compute(
            kernel("francis_apply", "francis"),
            state.shape,
            state.dtype,
            arrays={"state": state, "progress": progress},
            constants=constants,
        )
    return state, progress


def _advance_tuned(state: Tensor, progress: Tensor) -> tuple[Tensor, Tensor]:
    batch, rows, size = state.shape
    config = state.device.config
    wanted = _SMALL_GROUP if size <= _SMALL_GROUP else config.tuning.francis_group
    group = min(wanted, config.max_invocations)
    record_kernel(
        kernel("francis_group", "francis"),
        batch,
        updates={"state": state, "progress": progress},
        values={"size": size, "rows": rows, "budget": _BUDGET},
        constants={**constants_of(state), "GROUP": group},
        loops=_BUDGET + size + (size + rows) // group + 8,
        work=100 * _BUDGET * group,
    )
    return state, progress


def schur(name: str, a: Tensor, *, vectors: bool) -> tuple[Tensor, Tensor]:
    """T and Z with ``a = Z T Z^H``; without ``vectors``, Z has no rows.

    The largest entry of each matrix must be near 1. An error blames the function ``name``.
    """
    batch, size, _ = a.shape
    unit = eye((batch, size * vectors, size), a.dtype, a.device)
    state = _hessenberg(concatenate([a, unit], 1, a.dtype))
    progress = full((batch, _FIELDS), 0, a.dtype, a.device)
    progress[:, _HIGH], progress[:, _AT] = size - 1, -1
    advance = (
        _advance_tuned
        if has_tuned_arithmetic(a, shared_bytes=0) and size >= _LEAST_TUNED
        else _advance_portable
    )
    tries = 0.0 if size > 2 else -1.0
    while tries >= 0:
        if tries > _MOST_TRIES:
            raise LinAlgError(f"{name}: an eigenvalue did not converge in {_MOST_TRIES} QR sweeps")
        state, progress = advance(state, progress)
        fields = apply("real", progress)
        busy = where(fields[:, _HIGH] >= 2, fields[:, _TRIES], -1)
        tries = item(reduce("maximum", busy, [0])).real
    return state[:, :size], state[:, size:]
