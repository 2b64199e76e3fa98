"""The portable form: one pass over memory for each small radix, with every size a uniform.

Tensors here have three axes, and the middle one is transformed.
"""

from typing import NamedTuple

from glarray import _dtypes as dtypes
from glarray._algorithms.fft import kernels, tables
from glarray._algorithms.fft.factors import factorise
from glarray._algorithms.fft.kernels import Read, Write
from glarray._dtypes import DType
from glarray._recording.primitives import compute
from glarray._recording.tensor import Tensor

# An entry costs `radix` reads a pass, which matters less than launches do while arrays are small.
_RADIX, _SMALL_RADIX, _SMALL_SIZE = 8, 16, 1 << 14


class Job(NamedTuple):
    """A complex transform of ``length``, with the ways in which it is read and written."""

    length: int
    inverse: bool
    scale: float
    read: Read = "plain"
    write: Write = "plain"

    @property
    def entries(self) -> int:
        """The length of the result."""
        length = self.length
        sizes = {"half": length // 2 + 1, "unfolded": length + 1, "pairs": 2 * length}
        return sizes.get(self.write, length)

    def result_dtype(self, given: DType) -> DType:
        """The dtype of the result."""
        real = self.write in ("pairs", "real")
        return dtypes.real_part(given) if real else dtypes.complex_of(given)


def type_names(given: DType) -> dict[str, DType]:
    """The constants that name the input's dtype, and the complex and real ones of its width."""
    return {"T": given, "C": dtypes.complex_of(given), "R": dtypes.real_part(given)}


def prepare(x: Tensor, job: Job) -> Tensor:
    """The input of the complex transform."""
    if job.read == "plain":
        return x
    outer, valid, inner = x.shape
    return compute(
        kernels.prepare(),
        (outer, job.length, inner),
        dtypes.complex_of(x.dtype),
        arrays={"x": x},
        values={"valid": valid, "length": job.length, "inverse_input": int(job.inverse)},
        constants={**type_names(x.dtype), "READ": job.read},
    )


def finish(z: Tensor, job: Job) -> Tensor:
    """The result, from the complex transform ``z``, which is already scaled."""
    if job.write == "plain":
        return z
    outer, _, inner = z.shape
    dtype = job.result_dtype(z.dtype)
    return compute(
        kernels.FINISH,
        (outer, job.entries, inner),
        dtype,
        arrays={"z": z},
        values={"length": job.length, "inverse_output": int(job.inverse)},
        constants={**type_names(z.dtype), "WRITE": job.write, "OUT": dtype},
    )


def transform(x: Tensor, length: int, inverse: bool, scale: float) -> Tensor:
    """The complex transform of ``x``, padded with zeros to a smooth ``length``."""
    outer, _, inner = x.shape
    dtype = dtypes.complex_of(x.dtype)
    roots = tables.table(length, tables.roots, ((1, length, length),), dtype, x.device)
    small = outer * length * inner <= _SMALL_SIZE
    done = 1
    for radix in factorise(length, _SMALL_RADIX if small else _RADIX):
        last = done * radix == length
        x = compute(
            kernels.stockham(),
            (outer, length, inner),
            dtype,
            arrays={"x": x, "roots": roots},
            values={
                "valid": x.shape[1],
                "length": length,
                "radix": radix,
                "done": done,
                "blocks": length // (done * radix),
                "inverse_input": int(inverse and done == 1),
                "inverse_output": int(inverse and last),
                "scale": (scale if last else 1.0, dtypes.real_part(dtype)),
            },
            constants=type_names(x.dtype),
            loops=32,
        )
        done *= radix
    return x
