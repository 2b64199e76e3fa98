"""Binary search in a sorted vector."""

import functools
import operator

from glarray import _dtypes as dtypes
from glarray._dtypes import DType
from glarray._kernels.library import read_glsl
from glarray._kernels.primitive import Primitive
from glarray._recording.creation import place_dtype
from glarray._recording.primitives import compute, fits
from glarray._recording.reductions import in_halves
from glarray._recording.tensor import Tensor, full

_SEARCH = Primitive("searchsorted", read_glsl(__package__, "search.glsl"))


def comparison_of(dtype: DType) -> str:
    """The GLSL function, without its dtype, that tells whether one value sorts before another."""
    return "precedes" if dtype in dtypes.FLOATING else "less"


def searchsorted(ordered: Tensor, values: Tensor, *, right: bool = False) -> Tensor:
    """How many elements of a sorted vector are below each value, or with ``right`` not above it.

    Both have one dtype. The result has the ``place_dtype`` of the vector's length.
    """
    length, dtype = ordered.size, place_dtype(ordered.size)
    if not length:
        return full(values.shape, 0, dtype, values.device)
    if not fits(ordered):
        halves = in_halves([ordered], 0, lambda half: searchsorted(half, values, right=right))
        return functools.reduce(operator.add, [half.astype(dtype) for half in halves])
    return compute(
        _SEARCH,
        values.shape,
        dtype,
        operands=[values],
        axes=(),
        arrays={"sorted": ordered},
        values={"length": length, "right": int(right)},
        constants={
            "T": values.dtype,
            "LESS": comparison_of(values.dtype),
            "GUESSES": int(values.dtype in dtypes.REAL),
        },
        loops=35,
    )
