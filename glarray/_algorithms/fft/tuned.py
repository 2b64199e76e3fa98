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
from glarray._integers import ceil_div
from glarray._recording.primitives import is_tuned, launch
from glarray._recording.tensor import Tensor

_BANK_BYTES = 128  # what shared memory serves at once
_LEAST_SHARED_BYTES = 2048  # room for a run of lines of the largest prime
_WARP = 32


class Tuning(NamedTuple):
    """The choices that the device's limits leave open."""

    least_size: int = 1 << 18  # the entries that repay a compilation
    radix: int = 16
    run_bytes: int = 32  # the shortest run of neighbouring entries worth reading
    across_bytes: int = 32 << 10  # a tile's size, where more lines give longer runs
    along_bytes: int = 16 << 10  # and where they only keep a work group busy
    threads: int = 512


TUNING = Tuning()


class _Problem(NamedTuple):
    length: int
    read: Read
    write: Write
    itemsize: int
    inner: int  # capped where more makes no difference
    strided: bool  # lines lie closer together in the input than a line's entries do
    shared_bytes: int
    invocations: int
    tuning: Tuning


def suits(x: Tensor, length: int) -> bool:
    """Whether the tuned form is to transform ``x`` at this smooth length."""
    outer, _, inner = x.shape
    return (
        length > 1
        and outer * length * inner >= TUNING.least_size
        and is_tuned(x.device)
        and x.device.config.shared_bytes >= _LEAST_SHARED_BYTES
    )


def _tile(problem: _Problem, factor: int, done: int) -> TiledPass:
    tuning, itemsize = problem.tuning, problem.itemsize
    capacity, run = problem.shared_bytes // itemsize, tuning.run_bytes // itemsize
    only_pass, last_pass = factor == problem.length, done * factor == problem.length
    read_across, write_across = problem.strided or not only_pass, done * problem.inner >= run
    across = read_across or write_across
    radices = factorise(factor, tuning.radix)
    wanted = (tuning.across_bytes if across else tuning.along_bytes) // (itemsize * factor)
    most = min(capacity // factor, tuning.threads * radices[0] // factor)
    lines = 1 << max(min(wanted, most), run if across else 1).bit_length() - 1

    spaced = len(radices) > 1 and radices[0] % 2 == 0
    pitch = factor + spaced * factor // radices[0]
    if across:  # an odd multiple of this puts neighbouring lines on different banks
        step = max(_BANK_BYTES // itemsize // lines, 1)
        pitch = (ceil_div(pitch, step) | 1) * step
    if lines * pitch > capacity and lines > (run if across else 1):
        smaller = problem.shared_bytes * lines * factor // (2 * capacity)
        tuning = tuning._replace(across_bytes=smaller, along_bytes=smaller)
        return _tile(problem._replace(tuning=tuning), factor, done)
    if lines * pitch > capacity:
        spaced, pitch = False, factor

    butterflies = lines * factor // radices[0]
    write = problem.write if last_pass and (only_pass or problem.write != "unfolded") else "plain"
    return TiledPass(
        radices=radices,
        lines=lines,
        threads=min(ceil_div(butterflies, _WARP) * _WARP, tuning.threads, problem.invocations),
        pitch=pitch,
        spaced=spaced,
        read_across=read_across,
        write_across=write_across,
        read=problem.read if done == 1 else "plain",
        write=write,
        first_pass=done == 1,
        only_pass=only_pass,
        last_axis=problem.inner == 1,
        doubles=itemsize == dtypes.complex128.itemsize,
    )


@functools.lru_cache(maxsize=256)
def _passes(problem: _Problem) -> tuple[TiledPass, ...]:
    capacity = problem.shared_bytes // problem.itemsize
    run = problem.tuning.run_bytes // problem.itemsize
    along = not problem.strided and problem.inner < run
    if problem.length <= (capacity if along else capacity // run):
        return (_tile(problem, problem.length, 1),)
    tiles, done = [], 1
    for factor in factorise(problem.length, capacity // run):
        tiles.append(_tile(problem, factor, done))
        done *= factor
    return tuple(tiles)


def _plan(x: Tensor, job: Job) -> tuple[TiledPass, ...]:
    (outer, _, inner), strides, config = x.shape, x.layout.strides, x.device.config
    itemsize = dtypes.complex_of(x.dtype).itemsize
    run = TUNING.run_bytes // itemsize
    neighbours, distance = (inner, strides[2]) if inner > 1 else (outer, strides[0])
    strided = neighbours >= run and 0 < abs(distance) < abs(strides[1])
    limits = config.shared_bytes, config.max_invocations, TUNING
    return _passes(
        _Problem(job.length, job.read, job.write, itemsize, min(inner, run), strided, *limits)
    )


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
        (x,) = launch(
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
