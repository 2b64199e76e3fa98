"""The tuned form: one pass over memory for each factor that fits shared memory.

Each factor compiles a program of its own, so small problems are left to the portable form.
Tensors here have three axes, and the middle one is transformed.
"""

import functools
from typing import NamedTuple

from glarray import _dtypes as dtypes
from glarray._algorithms.fft import kernels, portable, tables
from glarray._algorithms.fft.factors import factorise
from glarray._algorithms.fft.kernels import Read, TiledPass, Write
from glarray._algorithms.fft.portable import Job
from glarray._algorithms.work_groups import has_tuned_arithmetic
from glarray._dtypes import DType
from glarray._integers import ceil_div, floor_power_of_two, round_up
from glarray._recording.primitives import record_kernel
from glarray._recording.tensor import Tensor
from glarray._runtime.device import Device

_BANK_BYTES = 128  # what shared memory serves at once
_LEAST_SHARED_BYTES = 2048  # room for a run of lines of the largest prime
_LEAST_LINE = 128  # entries, that a longer run must leave room for
_WARP = 32


class _Limits(NamedTuple):
    """What the device allows a pass, and what suits it. ``_gl/tuning.py`` describes the sizes."""

    shared_bytes: int
    invocations: int
    threads: int
    radix: int
    run_bytes: int
    across_bytes: int
    along_bytes: int


class _Problem(NamedTuple):
    """All that the choice of passes depends on."""

    length: int
    read: Read
    write: Write
    dtype: DType  # complex
    inner: int  # capped where more makes no difference
    strided: bool  # lines lie closer together in the input than a line's entries do
    limits: _Limits


def _limits_of(device: Device, dtype: DType) -> _Limits:
    config, tuning = device.config, device.config.tuning
    doubles = dtype in dtypes.NEEDS_DOUBLES  # they take twice the registers
    return _Limits(
        config.shared_bytes,
        config.max_invocations,
        tuning.fft_group,
        tuning.fft_radix >> doubles,
        tuning.fft_run_bytes,
        tuning.fft_across_bytes >> 2 * doubles,
        tuning.fft_along_bytes >> 2 * doubles,
    )


def suits(x: Tensor, length: int) -> bool:
    """Whether the tuned form is to transform ``x`` at this smooth length."""
    outer, _, inner = x.shape
    return (
        length > 1
        and outer * length * inner >= x.device.config.tuning.fft_least_size
        and has_tuned_arithmetic(x, _LEAST_SHARED_BYTES)
    )


def _tile(problem: _Problem, factor: int, done: int) -> TiledPass:
    """The pass for ``factor``, after passes whose factors multiply to ``done``.

    A work group transforms several lines of ``factor`` entries. Where neighbouring invocations take
    neighbouring lines (*across*), there must be enough lines for a run of memory. Lines are padded
    to avoid bank conflicts; if that overflows shared memory, fewer lines are tried, and then no
    padding.
    """
    limits, itemsize = problem.limits, problem.dtype.itemsize
    capacity, run = limits.shared_bytes // itemsize, limits.run_bytes // itemsize
    only_pass, last_pass = factor == problem.length, done * factor == problem.length
    read_across, write_across = problem.strided or not only_pass, done * problem.inner >= run
    across = read_across or write_across
    radices = factorise(factor, limits.radix)
    wanted = (limits.across_bytes if across else limits.along_bytes) // (itemsize * factor)
    most = min(capacity // factor, limits.threads * radices[0] // factor)
    lines = floor_power_of_two(max(min(wanted, most), run if across else 1))

    spaced = len(radices) > 1 and radices[0] % 2 == 0
    pitch = factor + spaced * factor // radices[0]
    if across:  # an odd multiple of this puts neighbouring lines on different banks
        step = max(_BANK_BYTES // itemsize // lines, 1)
        pitch = (ceil_div(pitch, step) | 1) * step
    if lines * pitch > capacity and lines > (run if across else 1):
        smaller = limits.shared_bytes * lines * factor // (2 * capacity)
        limits = limits._replace(across_bytes=smaller, along_bytes=smaller)
        return _tile(problem._replace(limits=limits), factor, done)
    if lines * pitch > capacity:
        spaced, pitch = False, factor

    butterflies = lines * factor // radices[0]
    write = problem.write if last_pass and (only_pass or problem.write != "unfolded") else "plain"
    return TiledPass(
        radices=radices,
        lines=lines,
        threads=min(round_up(butterflies, _WARP), limits.threads, limits.invocations),
        pitch=pitch,
        spaced=spaced,
        read_across=read_across,
        write_across=write_across,
        read=problem.read if done == 1 else "plain",
        write=write,
        first_pass=done == 1,
        only_pass=only_pass,
        last_axis=problem.inner == 1,
        doubles=problem.dtype in dtypes.NEEDS_DOUBLES,
    )


@functools.lru_cache(maxsize=256)
def _passes(problem: _Problem) -> tuple[TiledPass, ...]:
    """One pass if a line fits shared memory, and else one for each factor that does."""
    capacity = problem.limits.shared_bytes // problem.dtype.itemsize
    run = problem.limits.run_bytes // problem.dtype.itemsize
    along = not problem.strided and problem.inner < run
    if problem.length <= (capacity if along else capacity // run):
        return (_tile(problem, problem.length, 1),)
    tiles, done = [], 1
    for factor in factorise(problem.length, capacity // run):
        tiles.append(_tile(problem, factor, done))
        done *= factor
    return tuple(tiles)


def _passes_for(x: Tensor, job: Job, limits: _Limits) -> tuple[TiledPass, ...]:
    (outer, _, inner), strides = x.shape, x.layout.strides
    dtype = dtypes.complex_of(x.dtype)
    run = limits.run_bytes // dtype.itemsize
    neighbours, distance = (inner, strides[2]) if inner > 1 else (outer, strides[0])
    strided = neighbours >= run and 0 < abs(distance) < abs(strides[1])
    return _passes(
        _Problem(job.length, job.read, job.write, dtype, min(inner, run), strided, limits)
    )


def _plan(x: Tensor, job: Job) -> tuple[TiledPass, ...]:
    """Doubles take longer runs of memory, unless that costs a pass."""
    limits, longer = _limits_of(x.device, x.dtype), x.device.config.tuning.fft_double_run_bytes
    plans = [_passes_for(x, job, limits)]
    if x.dtype in dtypes.NEEDS_DOUBLES and longer * _LEAST_LINE <= limits.shared_bytes:
        plans.insert(0, _passes_for(x, job, limits._replace(run_bytes=longer)))
    return min(plans, key=len)


def transform(x: Tensor, job: Job) -> Tensor:
    """Do ``job``, whose length is smooth, on ``x`` padded with zeros."""
    outer, _, inner = x.shape
    length, dtype, device = job.length, dtypes.complex_of(x.dtype), x.device
    done = 1
    for tile in _plan(x, job):
        factor = tile.factor
        last = done * factor == length
        # Unfolding joins entries of different lines, so after several passes it takes its own.
        written = job if last and tile.write == job.write else Job(length, False, 1.0)
        line_count = outer * (length // factor) * inner
        (x,) = record_kernel(
            kernels.tiled(tile),
            ceil_div(line_count, tile.lines),
            arrays={
                "x": x,
                "roots": tables.table(factor, tables.roots, tile.tables, dtype, device),
            },
            outputs={"y": ((outer, written.entries, inner), written.result_dtype(dtype))},
            values={
                "valid": x.shape[1],
                "length": length,
                "done": done,
                "columns": length // factor,
                "line_count": line_count,
                "inner_count": inner,
                "inverse_input": int(job.inverse and done == 1),
                "inverse_output": int(written.inverse),
                "scale": (job.scale if last else 1.0, dtypes.real_part(dtype)),
            },
            constants={**portable.type_names(x.dtype), **kernels.constants_of(tile)},
            work=8 * tile.lines * factor * sum(tile.radices),
        )
        done *= factor
    return x if written is job else portable.finish(x, job)
