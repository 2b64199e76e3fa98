"""Chooses the algorithm for one axis, and cuts a batch that is larger than a binding.

A real transform of even length is a complex one of half that length. One of odd length is a
complex one that reads or writes only half. No two lines share a transform, so errors and NaN stay
in their own. A length with a large prime factor becomes a convolution, by Bluestein's method.
"""

from math import prod
from typing import Literal

from glarray import _dtypes as dtypes
from glarray._algorithms.fft import portable, tables, tuned
from glarray._algorithms.fft.factors import convolution_length, is_smooth
from glarray._algorithms.fft.portable import Job
from glarray._dtypes import DType
from glarray._kernels.splitter import binding_elements
from glarray._recording.creation import concatenate
from glarray._recording.primitives import fits
from glarray._recording.replay import replayed
from glarray._recording.tensor import Tensor, apply, full
from glarray._runtime.device import Device

# What the input is. A Hermitian one is given by its first half, and has a real transform.
Kind = Literal["complex", "real", "hermitian"]
Step = tuple[int, int, Kind, float]  # an axis, the transform's length, its input, and its scale

_LONGEST = 1 << 29  # so that twice a length, and the sum of two angles, fit an int


def _job_of(kind: Kind, n: int, inverse: bool, scale: float) -> Job:
    """The complex transform that does a transform of ``kind`` and length ``n``."""
    if kind == "complex":
        return Job(n, inverse, scale)
    if n % 2:
        if kind == "real":
            return Job(n, inverse, scale, "plain", "half")
        return Job(n, inverse, scale, "mirrored", "real")
    if kind == "real":
        return Job(n // 2, inverse, scale, "pairs", "unfolded")
    return Job(n // 2, inverse, scale, "folded", "pairs")


def _chirp_spectrum(length: int, inverse: bool, dtype: DType, device: Device) -> Tensor:
    size = convolution_length(length)
    chirp = tables.table(length, tables.chirp, length, not inverse, dtype, device)
    gap = full((size - 2 * length + 1,), 0, dtype, device)
    wrapped = concatenate([chirp, gap, chirp[:0:-1]], 0, dtype)
    return _run(wrapped.reshape((1, size, 1)), Job(size, False, 1 / size))


def _bluestein(x: Tensor, length: int, inverse: bool, scale: float) -> Tensor:
    """A transform of any length, as a cyclic convolution with a chirp at a smooth length."""
    size = convolution_length(length)
    key = length, inverse, dtypes.complex_of(x.dtype), x.device
    chirp = tables.table(length, tables.chirp, *key)[:, None]
    spectrum = _run(apply("multiply", x, chirp[: x.shape[1]]), Job(size, False, 1.0))
    spectrum = spectrum * tables.table(size, _chirp_spectrum, *key)
    return _run(spectrum, Job(size, True, scale))[:, :length] * chirp


def _run(x: Tensor, job: Job) -> Tensor:
    smooth = is_smooth(job.length)
    if smooth and tuned.suits(x, job.length):
        return tuned.transform(x, job)
    core = portable.transform if smooth else _bluestein
    # The other ways of reading see to the direction themselves, or leave it to the writing.
    inverse = job.inverse and job.read == "plain"
    return portable.finish(core(portable.prepare(x, job), job.length, inverse, job.scale), job)


def _in_pieces(x: Tensor, job: Job, most_lines: int) -> Tensor:
    outer, _, inner = x.shape
    if outer * inner <= most_lines:
        return _run(x if fits(x) else x.copy(), job)
    axis, step = (0, max(most_lines // inner, 1)) if outer > 1 else (2, most_lines)
    parts = [
        _in_pieces(x.along(axis, slice(start, start + step)), job, most_lines)
        for start in range(0, x.shape[axis], step)
    ]
    return concatenate(parts, axis, parts[0].dtype)


@replayed
def transform(name: str, x: Tensor, steps: tuple[Step, ...], *, inverse: bool) -> Tensor:
    """One transform after another, as a new tensor.

    ``x`` is floating, and is trimmed or padded with zeros. ``name`` is the function to blame.
    """
    if len({axis for axis, *_ in steps}) == len(steps):
        for axis, n, *_ in steps[1:]:  # so that no line is transformed only to be dropped
            if n < x.shape[axis]:
                x = x.along(axis, slice(n))
    for step in steps:
        x = _one_step(x, name, step, inverse)
    return x


def _one_step(x: Tensor, name: str, step: Step, inverse: bool) -> Tensor:
    """Transform one axis: trim it, fold the other axes around it, and cut the lines to fit."""
    axis, n, kind, scale = step
    job = _job_of(kind, n, inverse, scale)
    before, after = x.shape[:axis], x.shape[axis + 1 :]
    shape = (*before, job.entries, *after)
    if not x.size:
        return full(shape, 0, job.result_dtype(x.dtype), x.device)
    dtype = dtypes.complex_of(x.dtype)
    reach = binding_elements(x.device.config, dtype)
    needed = job.length if is_smooth(job.length) else convolution_length(job.length)
    needed += job.read == "folded" or job.write == "unfolded"
    if needed > min(reach, _LONGEST):
        raise MemoryError(
            f"{name}: a transform of length {n:,} needs {needed:,} {dtype} elements at once, and"
            f" one kernel on this device can reach {min(reach, _LONGEST):,}. Use a shorter length."
        )
    x.device.layout(name, shape, dtype)  # refuses an absurd size before it is cut into pieces
    used = n // 2 + 1 if kind == "hermitian" else n
    if x.shape[axis] > used:
        x = x.along(axis, slice(used))
    # Pairs of reals are counted in int too.
    most_lines = min(reach, 2 * _LONGEST - 1) // needed
    lines = x.reshape((prod(before), x.shape[axis], prod(after)))
    return _in_pieces(lines, job, most_lines).reshape(shape)
