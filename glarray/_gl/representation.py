"""How each dtype is stored, and how kernels hold and compute it: one row for each.

No other code decides what a dtype is from its size. A dtype that has no row fails at its first use.

A *word* is 32 bits. Values that are narrower share a word in a buffer, and take a whole register.
64-bit integers are always pairs of words, low word first, which needs no extension.
"""

from __future__ import annotations

from typing import Literal, NamedTuple

from glarray import _dtypes as dtypes
from glarray._dtypes import DType

Channel = Literal["8UI", "16UI", "32UI", "16F", "32F"]
Arithmetic = Literal["boolean", "signed", "unsigned", "pair", "real", "complex"]


class Representation(NamedTuple):
    """One dtype's row. ``decode``, ``encode`` and ``normalize`` are GLSL with ``{0}`` in it."""

    short: str  # a GLSL type through the prelude, and the suffix of the library's functions
    storage_bytes: int
    register_type: str  # the built-in GLSL type behind ``short``
    arithmetic: Arithmetic  # which column of the op table applies
    decode: str  # the value in some words; bits above a narrow value may be anything
    encode: str  # the words of a value; bits above a narrow value are 0
    computed_as: DType  # whose library functions serve it, with ``normalize`` after each
    sorted_as: DType  # a dtype that holds its values in the same order, and that the sorts take
    normalize: str = "{0}"  # brings any value of the register into the dtype's range
    words: int = 1  # of a register or a uniform
    channel: Channel = "32UI"  # of a 2-D texture that holds its bits

    @property
    def per_word(self) -> int:
        """How many elements share a word of a buffer; 1 if an element has its words to itself."""
        return max(4 // self.storage_bytes, 1)


REPRESENTATIONS = {
    dtypes.bool: Representation(
        short="b8",
        storage_bytes=1,
        register_type="bool",
        arithmetic="boolean",
        decode="((({0}) & 255u) != 0u)",
        encode="uint({0})",
        computed_as=dtypes.bool,
        sorted_as=dtypes.int32,
        channel="8UI",
    ),
    dtypes.int8: Representation(
        short="i8",
        storage_bytes=1,
        register_type="int",
        arithmetic="signed",
        decode="(((int({0})) << 24) >> 24)",
        encode="(uint({0}) & 255u)",
        computed_as=dtypes.int32,
        sorted_as=dtypes.int32,
        normalize="((({0}) << 24) >> 24)",
        channel="8UI",
    ),
    dtypes.int16: Representation(
        short="i16",
        storage_bytes=2,
        register_type="int",
        arithmetic="signed",
        decode="(((int({0})) << 16) >> 16)",
        encode="(uint({0}) & 65535u)",
        computed_as=dtypes.int32,
        sorted_as=dtypes.int32,
        normalize="((({0}) << 16) >> 16)",
        channel="16UI",
    ),
    dtypes.int32: Representation(
        short="i32",
        storage_bytes=4,
        register_type="int",
        arithmetic="signed",
        decode="int({0})",
        encode="uint({0})",
        computed_as=dtypes.int32,
        sorted_as=dtypes.int32,
    ),
    dtypes.int64: Representation(
        short="i64",
        storage_bytes=8,
        register_type="uvec2",
        arithmetic="pair",
        decode="{0}",
        encode="{0}",
        computed_as=dtypes.int64,
        sorted_as=dtypes.int64,
        words=2,
    ),
    dtypes.uint8: Representation(
        short="u8",
        storage_bytes=1,
        register_type="uint",
        arithmetic="unsigned",
        decode="(({0}) & 255u)",
        encode="{0}",
        computed_as=dtypes.uint32,
        sorted_as=dtypes.int32,
        normalize="(({0}) & 255u)",
        channel="8UI",
    ),
    dtypes.uint16: Representation(
        short="u16",
        storage_bytes=2,
        register_type="uint",
        arithmetic="unsigned",
        decode="(({0}) & 65535u)",
        encode="{0}",
        computed_as=dtypes.uint32,
        sorted_as=dtypes.int32,
        normalize="(({0}) & 65535u)",
        channel="16UI",
    ),
    dtypes.uint32: Representation(
        short="u32",
        storage_bytes=4,
        register_type="uint",
        arithmetic="unsigned",
        decode="{0}",
        encode="{0}",
        computed_as=dtypes.uint32,
        sorted_as=dtypes.uint32,
    ),
    dtypes.uint64: Representation(
        short="u64",
        storage_bytes=8,
        register_type="uvec2",
        arithmetic="pair",
        decode="{0}",
        encode="{0}",
        computed_as=dtypes.uint64,
        sorted_as=dtypes.uint64,
        words=2,
    ),
    dtypes.float32: Representation(
        short="f32",
        storage_bytes=4,
        register_type="float",
        arithmetic="real",
        decode="uintBitsToFloat({0})",
        encode="floatBitsToUint({0})",
        computed_as=dtypes.float32,
        sorted_as=dtypes.float32,
    ),
    dtypes.float64: Representation(
        short="f64",
        storage_bytes=8,
        register_type="double",
        arithmetic="real",
        decode="packDouble2x32({0})",
        encode="unpackDouble2x32({0})",
        computed_as=dtypes.float64,
        sorted_as=dtypes.float64,
        words=2,
    ),
    dtypes.complex64: Representation(
        short="c64",
        storage_bytes=8,
        register_type="vec2",
        arithmetic="complex",
        decode="uintBitsToFloat({0})",
        encode="floatBitsToUint({0})",
        computed_as=dtypes.complex64,
        sorted_as=dtypes.complex64,
        words=2,
    ),
    dtypes.complex128: Representation(
        short="c128",
        storage_bytes=16,
        register_type="dvec2",
        arithmetic="complex",
        decode="from_words_c128({0})",
        encode="to_words_c128({0})",
        computed_as=dtypes.complex128,
        sorted_as=dtypes.complex128,
        words=4,
    ),
}
