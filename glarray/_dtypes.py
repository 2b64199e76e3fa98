"""The 13 data types, their categories and their promotion."""

from __future__ import annotations

import builtins
import functools
from typing import Any, Literal

import numpy as np

Category = Literal["bool", "signed", "unsigned", "real", "complex"]
Scalar = builtins.bool | int | float | complex
_SPELLINGS = (np.dtype, type, str)


class DType:
    """A data type. It equals whatever NumPy takes for the same type, and has NumPy's attributes.

    There is one object for each, so ``is`` and ``==`` agree among them.
    """

    __slots__ = ("_hash", "category", "char", "dtype", "itemsize", "kind", "name", "type")
    __module__ = "glarray"

    # What libraries ask of a NumPy dtype to tell numbers from records and objects.
    fields = names = None
    hasobject = False
    isnative = True
    shape = ()

    def __init__(self, name: str, category: Category) -> None:
        self.name = name
        self.category = category
        # NumPy reads an attribute of this name, so np.zeros(3, glarray.int8) works.
        self.dtype: np.dtype[Any] = np.dtype(name)
        self.itemsize: int = self.dtype.itemsize
        self.char: str = self.dtype.char
        self.kind: Literal["b", "i", "u", "f", "c"] = self.dtype.kind  # type: ignore[assignment]
        self.type: Any = self.dtype.type
        self._hash = hash(self.dtype)

    def __call__(self, value: Any = 0, /) -> Any:
        """A number as a NumPy scalar of this type, or an array converted to it."""
        return value.astype(self) if hasattr(value, "astype") else self.type(value)

    def __eq__(self, other: object) -> builtins.bool:
        if not isinstance(other, _SPELLINGS):
            return self is other
        try:
            return builtins.bool(self.dtype == np.dtype(other))
        except (TypeError, ValueError, SyntaxError):
            return False

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"glarray.{self.name}"

    def __str__(self) -> str:
        return self.name


bool = DType("bool", "bool")
int8 = DType("int8", "signed")
int16 = DType("int16", "signed")
int32 = DType("int32", "signed")
int64 = DType("int64", "signed")
uint8 = DType("uint8", "unsigned")
uint16 = DType("uint16", "unsigned")
uint32 = DType("uint32", "unsigned")
uint64 = DType("uint64", "unsigned")
float32 = DType("float32", "real")
float64 = DType("float64", "real")
complex64 = DType("complex64", "complex")
complex128 = DType("complex128", "complex")

BOOLEAN = frozenset({bool})
SIGNED = frozenset({int8, int16, int32, int64})
UNSIGNED = frozenset({uint8, uint16, uint32, uint64})
REAL_FLOATING = frozenset({float32, float64})
COMPLEX = frozenset({complex64, complex128})
INTEGER = SIGNED | UNSIGNED
FLOATING = REAL_FLOATING | COMPLEX
REAL = INTEGER | REAL_FLOATING
NUMERIC = INTEGER | FLOATING
ALL = BOOLEAN | NUMERIC
NEEDS_DOUBLES = frozenset({float64, complex128})

BY_NAME = {
    dtype.name: dtype
    for dtype in sorted(ALL, key=lambda d: ("biufc".index(d.dtype.kind), d.itemsize))
}


def real_part(dtype: DType) -> DType:
    """The dtype of a complex dtype's components; any other dtype is returned as it is."""
    return {complex64: float32, complex128: float64}.get(dtype, dtype)


def complex_of(dtype: DType) -> DType:
    """The complex dtype with the precision of a floating dtype."""
    return complex64 if dtype in FLOATING and dtype not in NEEDS_DOUBLES else complex128


@functools.cache  # NumPy is slow to name a dtype
def promote(first: DType, second: DType) -> DType:
    """The standard's promotion, extended to mixed kinds as NumPy 2 extends it."""
    return BY_NAME[np.promote_types(first.dtype, second.dtype).name]


def promote_scalar(dtype: DType, scalar: type, default_float: DType, default_int: DType) -> DType:
    """The result of mixing an array with a Python scalar, which has a kind but no width."""
    if scalar is complex:
        return complex_of(dtype if dtype in FLOATING else default_float)
    if scalar is float:
        return dtype if dtype in FLOATING else default_float
    if scalar is int and dtype is bool:
        return default_int
    return dtype
