"""Two-sided Jacobi: unitary U and V that make ``U^H A V`` diagonal, for square A.

One iteration serves Hermitian matrices, where U is V, and the SVD. U and V are products of
rotations, so they are orthonormal whatever the rank. A sweep is a round-robin tournament: of
indices in the portable form, and in the tuned form of blocks of indices, where each game is a
sweep in shared memory.

The state has shape (batch, planes, size, size). Its planes are the matrix, V and U.
"""

import math
from collections.abc import Sequence

from glarray import _dtypes as dtypes
from glarray._algorithms.floats import exponents, largest_parts, ldexp
from glarray._algorithms.linalg.matrices import conjugate, diagonal, eye, in_batches
from glarray._algorithms.linalg.spectral.shared import constants_of, kernel, nan_error, reorder
from glarray._algorithms.matmul import matmul
from glarray._algorithms.sort import argsort
from glarray._algorithms.work_groups import has_tuned_arithmetic
from glarray._errors import LinAlgError
from glarray._integers import ceil_div, floor_log2, round_up
from glarray._kernels.library import extend_library
from glarray._recording.creation import concatenate
from glarray._recording.evaluation import evaluate
from glarray._recording.primitives import Constants, compute, record_kernel
from glarray._recording.reductions import reduce
from glarray._recording.tensor import Tensor, apply, full, where
from glarray._recording.transfer import is_violated, item
from glarray._runtime import tracing

extend_library(__package__, "tournament.glsl")

_PATIENCE = 24  # sweeps, after which entries that are small beside the norm are left alone
_MOST_SWEEPS = 80
_TRACED_SWEEPS = 20  # in a compiled function; a call that needs more runs the plain one
_WIDTHS = (32, 16, 8, 4)
_SMALLEST_GROUP = 64
_STEP_WORK = 200  # operations of one invocation
_TURN_FIELDS = 6
_UNSETTLED, _HAS_NAN = 1, 2


def _sweep_portable(state: Tensor, sweep: int, constants: Constants) -> Tensor:
    """Rotate every pair of indices once. A round chooses disjoint rotations, then applies them."""
    batch, _, size, _ = state.shape
    rounds = round_up(size, 2) - 1  # an odd number of players gets a bye
    for number in range(rounds):
        values = {"size": size, "round": number}
        turns = compute(
            kernel("jacobi_choose", "rotation"),
            (batch, size, _TURN_FIELDS),
            state.dtype,
            arrays={"state": state},
            values={**values, "sweep": sweep},
            constants=constants,
        )
        state = compute(
            kernel("jacobi_rotate", "rotation"),
            state.shape,
            state.dtype,
            arrays={"state": state, "turns": turns},
            values=values,
            constants=constants,
        )
    return state


def _most_teams(a: Tensor, width: int) -> int:
    """How many teams fit a work group. Each has three padded squares and a step's rotations."""
    config = a.device.config
    needed = (3 * (width + 1) + 8) * width * a.dtype.itemsize
    return min(config.shared_bytes // needed, config.max_invocations // (width // 2) ** 2)


def _width(a: Tensor) -> int:
    """The side of the square that a team holds in shared memory; 0 for the portable form."""
    possible = [
        width
        for width in _WIDTHS
        if has_tuned_arithmetic(a, shared_bytes=0) and _most_teams(a, width)
    ]
    enough = [width for width in possible if width >= a.shape[-1]]
    return min(enough, default=max(possible, default=0))


def _turn_small(a: Tensor, width: int, constants: Constants) -> Tensor:
    """Diagonalize matrices that fit a team, in place. Returns V and U, less the identity."""
    batch, size, _ = a.shape
    members = (width // 2) ** 2
    teams = min(max(_SMALLEST_GROUP // members, 1), _most_teams(a, width))
    (turns,) = record_kernel(
        kernel("jacobi_small", "rotation", "jacobi_pivots"),
        ceil_div(batch, teams),
        updates={"state": a[:, None]},
        outputs={"turns": ((batch, 1 if constants["HERMITIAN"] else 2, width, width), a.dtype)},
        values={"batch": batch, "size": size},
        constants={
            **constants,
            "WIDTH": width,
            "TEAMS": teams,
            "GROUP": teams * members,
            "games": 1,
            "sweep": 0,
            "sweeps": _MOST_SWEEPS,
        },
        loops=(_MOST_SWEEPS + 2) * (width + 2),
        work=_STEP_WORK * teams * members * width * _PATIENCE,
    )
    return turns[:, :, :size, :size]


def _sweep_blocks(
    state: Tensor, is_over: Tensor, width: int, sweep: int, constants: Constants
) -> None:
    """Pair every two blocks of indices once, in place, unless the flag ``is_over`` is set.

    Each round has two steps: a work group for each game finds its rotations, and then one for each
    tile of each plane applies them.
    """
    batch, planes, size, _ = state.shape
    games, members = ceil_div(size, width), (width // 2) ** 2
    sides = 1 if constants["HERMITIAN"] else 2
    record_kernel(
        kernel("jacobi_blocks", "rotation", "jacobi_pivots"),
        (batch * games, batch * planes * games * games) * (2 * games - 1),
        arrays={"is_over": is_over},
        updates={"state": state},
        outputs={"turns": ((batch * games, sides, width, width), state.dtype)},
        values={"batch": batch, "size": size, "games": games, "planes": planes, "sweep": sweep},
        constants={**constants, "WIDTH": width, "TEAMS": 1, "GROUP": members},
        loops=3 * width + 40,
        work=_STEP_WORK * members * width,
    )


def _unsettled(a: Tensor, sweep: int, constants: Constants) -> Tensor:
    """Which entries still need a rotation."""
    return compute(
        kernel("jacobi_unsettled", "rotation"),
        a.shape,
        dtypes.bool,
        operands=[a],
        arrays={"a": a},
        values={"sweep": sweep},
        constants=constants,
    )


def _is_settled(name: str, a: Tensor, has_nan: Tensor, sweep: int, constants: Constants) -> bool:
    """Whether all matrices are diagonal. The one flag that is read back also reports NaN."""
    unsettled = _unsettled(a, sweep, constants)
    if tracing.of(a.device):
        return not is_violated(unsettled | has_nan)
    codes = where(has_nan, _HAS_NAN, unsettled.astype(dtypes.int32))
    worst = item(reduce("maximum", codes, range(3)))
    if worst == _HAS_NAN:
        raise nan_error(name)
    if worst == _UNSETTLED and sweep == _MOST_SWEEPS - 1:
        raise LinAlgError(f"{name}: did not converge in {_MOST_SWEEPS} sweeps")
    return not worst


def _iterate(
    name: str, a: Tensor, has_nan: Tensor, factors: int, constants: Constants
) -> tuple[Tensor, Tensor]:
    """The diagonalized matrices, and ``factors`` planes of vectors. This may overwrite ``a``."""
    batch, size, _ = a.shape
    width = _width(a)
    vectors = eye((batch, factors, size, size), a.dtype, a.device)
    if size <= width:
        vectors = vectors + _turn_small(a, width, constants)[:, :factors]
        _is_settled(name, a, has_nan, _MOST_SWEEPS - 1, constants)
        return a, vectors

    state = concatenate([a[:, None], vectors], 1, a.dtype)
    # Few matrices settle this early, and a GPU idles while the host waits for the flag.
    unchecked = min(floor_log2(size) - 1, a.device.config.tuning.unchecked_sweeps)
    # A trace cannot read the flag, so its later sweeps do nothing once that is set.
    is_traced, is_over = tracing.of(a.device) is not None, full((1,), False, dtypes.bool, a.device)
    for sweep in range(_MOST_SWEEPS):
        if width:
            _sweep_blocks(state, is_over, width, sweep, constants)
        else:
            swept = _sweep_portable(state, sweep, constants)
            state = where(is_over, state, swept) if is_traced else swept
        if sweep < unchecked:
            evaluate([state])
        elif is_traced and sweep < _TRACED_SWEEPS - 1:
            unsettled = _unsettled(state[:, 0], sweep, constants)
            is_over = ~reduce("logical_or", unsettled, range(3)).reshape((1,))
        elif _is_settled(name, state[:, 0], has_nan, sweep, constants):
            break
    return state[:, 0], state[:, 1:]


def _polish(vectors: Tensor) -> Tensor:
    """Take the rotations' rounding out of nearly unitary matrices, by a Newton-Schulz step."""
    unit = eye(vectors.shape[-2:], vectors.dtype, vectors.device)
    return vectors + matmul(vectors, (unit - matmul(conjugate(vectors).mT, vectors)) * 0.5)


def _diagonalize(name: str, a: Tensor, factors: int, *, hermitian: bool) -> list[Tensor]:
    constants = {**constants_of(a), "HERMITIAN": int(hermitian), "PATIENCE": _PATIENCE}
    largest = reduce("maximum", largest_parts(a), [1, 2], keepdims=True)
    finite, shift = apply("isfinite", largest), exponents(largest)
    scaled = where(finite, ldexp(a, -shift), 0)
    settled, vectors = _iterate(name, scaled, apply("isnan", largest), factors, constants)

    entries = diagonal(settled)
    values = apply("real" if hermitian else "abs", entries)
    order = argsort(values, 1, descending=not hermitian)
    values = where(finite, ldexp(reorder(values[:, None], 2, order), shift), math.nan)[:, 0]
    if not factors:
        return [values]
    if not hermitian:
        vectors[:, 1] *= where(entries == 0, 1, apply("sign", entries))[:, None]
    vectors = _polish(vectors)
    planes = [where(finite, reorder(vectors[:, k], 2, order), math.nan) for k in range(factors)]
    return [values, *planes]


def diagonalize(name: str, a: Tensor, *, hermitian: bool, vectors: bool) -> Sequence[Tensor]:
    """The diagonal, and with ``vectors`` also V and then, unless ``hermitian``, U.

    Eigenvalues ascend and singular values descend. A matrix with an infinity gives NaN, and one
    with NaN raises an error that blames the function ``name``. ``a`` must not be empty.
    """
    factors = vectors * (1 if hermitian else 2)
    padded = a.shape[-1] + _width(a)
    return in_batches(
        lambda part: _diagonalize(name, part, factors, hermitian=hermitian),
        [a],
        max(1 + factors, 2) * padded * max(padded, _TURN_FIELDS),
    )
