"""How each dtype is spelled in GLSL, and how its values turn into stored words and back.

Every answer comes from the dtype's row in ``_gl/representation.py``.
"""

from glarray._dtypes import DType
from glarray._gl.representation import REPRESENTATIONS, Representation

SHORT = {dtype: row.short for dtype, row in REPRESENTATIONS.items()}
BY_SHORT = {short: dtype for dtype, short in SHORT.items()}

WORDS = {4: "uint", 8: "uvec2", 16: "uvec4"}  # the GLSL type of so many untyped bytes


def representation(dtype: DType) -> Representation:
    """How ``dtype`` is stored and computed."""
    return REPRESENTATIONS[dtype]


def width(dtype: DType) -> int:
    """The bytes that a value takes in registers."""
    return 4 * REPRESENTATIONS[dtype].words


def glsl_type(dtype: DType) -> str:
    """The built-in type behind a short name."""
    return REPRESENTATIONS[dtype].register_type


def is_pair(dtype: DType) -> bool:
    """Whether this is an integer of two words, for which GLSL's operators do not work."""
    return REPRESENTATIONS[dtype].arithmetic == "pair"


def wrap(dtype: DType, value: str) -> str:
    """Bring a value of the dtype's register into the dtype's range."""
    return REPRESENTATIONS[dtype].normalize.format(value)


def decode(dtype: DType, words: str) -> str:
    """The value in these words. A narrow value is in the low bits; the others may be anything."""
    return REPRESENTATIONS[dtype].decode.format(words)


def encode(dtype: DType, value: str) -> str:
    """The words of a value. A narrow value is in the low bits, and the others are 0."""
    return REPRESENTATIONS[dtype].encode.format(value)
