"""A tensor's bytes: as 32-bit words, and as elements of another dtype."""

from glarray import _dtypes as dtypes
from glarray._dtypes import DType
from glarray._integers import ceil_div
from glarray._kernels.library import read_glsl
from glarray._kernels.primitive import Primitive
from glarray._kernels.types import decode, encode, representation, width
from glarray._recording.primitives import Constants, compute
from glarray._recording.tensor import Tensor

_TO_WORDS = Primitive("to_words", read_glsl(__package__, "to_words.glsl"), size=8)
_FROM_WORDS = Primitive("from_words", read_glsl(__package__, "from_words.glsl"), size=8)
_BIT_CAST = Primitive("bit_cast", source="$T element($S value) { return $VALUE; }", size=1)


def _word_constants(dtype: DType) -> Constants:
    words = width(dtype) // 4
    return {
        "T": dtype,
        "LANES": representation(dtype).per_word,
        "WORDS": words,
        "SPREAD": f"uvec4({', '.join([encode(dtype, 'value')] * (4 // words))})",
        "VALUE": decode(dtype, f"words.{'xyzw'[:words]}"),
    }


def count_words(size: int, dtype: DType) -> int:
    """The words that hold so many elements."""
    return ceil_div(size * dtype.itemsize, 4)


def to_words(x: Tensor) -> Tensor:
    """A vector of words that starts with the bytes of ``x``."""
    shape, arrays = (count_words(x.size, x.dtype),), {"x": x.reshape((x.size,))}
    constants = _word_constants(x.dtype)
    return compute(_TO_WORDS, shape, dtypes.uint32, arrays=arrays, constants=constants, loops=4)


def from_words(words: Tensor, size: int, dtype: DType) -> Tensor:
    """The vector of so many elements whose bytes ``words`` starts with."""
    constants = _word_constants(dtype)
    return compute(_FROM_WORDS, (size,), dtype, arrays={"x": words}, constants=constants)


def reinterpret(x: Tensor, dtype: DType) -> Tensor:
    """The vector of ``dtype`` that has the bytes of the vector ``x``."""
    if dtype.itemsize != x.dtype.itemsize:
        return from_words(to_words(x), x.size * x.dtype.itemsize // dtype.itemsize, dtype)
    value = decode(dtype, f"({encode(x.dtype, 'value')})")
    constants: Constants = {"T": dtype, "S": x.dtype, "VALUE": value}
    return compute(_BIT_CAST, x.shape, dtype, operands=[x], axes=(), constants=constants)
