"""Arrays as text, and NumPy's questions about their types and shapes."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from glarray._api.array import Array
from glarray._api.array_parts import Flat
from glarray._api.conventions.arguments import DTypeLike, dtype_of
from glarray._composed import core as xp
from glarray._composed.conventions import composed
from glarray._composed.host import on_host
from glarray._dtypes import DType

__all__ = [
    "array2string",
    "array_repr",
    "array_str",
    "broadcast",
    "common_type",
    "einsum_path",
    "flatiter",
    "min_scalar_type",
    "mintypecode",
    "require",
]

flatiter = Flat
_LONG_NAMES = {
    "C_CONTIGUOUS": "C",
    "CONTIGUOUS": "C",
    "F_CONTIGUOUS": "F",
    "FORTRAN": "F",
    "ALIGNED": "A",
    "WRITEABLE": "W",
    "OWNDATA": "O",
    "ENSUREARRAY": "E",
}


def _stand_in(value: Any) -> Any:
    """For an array, one of NumPy's with its shape and dtype, that takes no memory."""
    if not isinstance(value, Array):
        return value
    return np.broadcast_to(np.zeros((), value.dtype.dtype), value.shape)


def array2string(a: Array, *options: Any, **named: Any) -> str:
    """The elements as text, with NumPy's options. They are all read back.

    >>> array2string(arange(3), separator=",")
    '[0,1,2]'
    """
    return np.array2string(np.asarray(a), *options, **named)


def array_str(a: Array, *options: Any, **named: Any) -> str:
    """``str``, with NumPy's options. The elements are all read back.

    >>> array_str(asarray([0.126]), precision=2)
    '[0.13]'
    """
    return np.array_str(np.asarray(a), *options, **named)


def array_repr(arr: Array, *options: Any, **named: Any) -> str:
    """NumPy's ``repr``, with its options. The elements are all read back.

    >>> array_repr(arange(3.0))
    'array([0., 1., 2.])'
    """
    return np.array_repr(np.asarray(arr), *options, **named)


@composed
def common_type(*arrays: Array) -> DType:
    """The floating dtype that holds all the arrays. Integers count as float64.

    >>> common_type(ones(1, float32))
    glarray.float32
    """
    found = np.common_type(*map(_stand_in, arrays))
    return dtype_of("common_type", np.promote_types(found, np.float32))


@composed
def min_scalar_type(a: Any, /) -> DType:
    """The narrowest dtype that holds a number, which is read back; or an array's own.

    >>> min_scalar_type(300)
    glarray.uint16
    """
    found = np.min_scalar_type(_stand_in(a) if getattr(a, "ndim", 0) else on_host(a))
    return dtype_of("min_scalar_type", np.float32 if found == np.float16 else found)


def mintypecode(typechars: Iterable[Any], typeset: str = "GDFgdf", default: str = "d") -> str:
    """The character of the narrowest type in ``typeset`` that holds these arrays or characters.

    >>> mintypecode("fF")
    'F'
    """
    return np.mintypecode(map(_stand_in, typechars), typeset, default)


def einsum_path(*operands: Any, optimize: Any = "greedy", einsum_call: Any = False) -> Any:
    """NumPy's order of contraction for these shapes, and its report. ``einsum`` chooses its own.

    >>> einsum_path("ij,j", eye(2), ones(2))[0]
    ['einsum_path', (0, 1)]
    """
    return np.einsum_path(*map(_stand_in, operands), optimize=optimize, einsum_call=einsum_call)


@composed
def require(a: Any, dtype: DTypeLike | None = None, requirements: Any = None) -> Array:
    """``a``, or a copy if it lacks a requirement: order "C" or "F", "W" to write, "O" to own.

    >>> require(eye(2), requirements="F").flags.f_contiguous
    True
    """
    wanted = {_LONG_NAMES.get(key.upper(), key.upper()) for key in requirements or ()}
    if not wanted <= set(_LONG_NAMES.values()) or {"C", "F"} <= wanted:
        raise ValueError(f"cannot meet the requirements {requirements!r}")
    order = next(iter(wanted & {"C", "F"}), "A")
    x = xp.asarray(a, dtype, order)
    return x.copy(order) if "O" in wanted or ("W" in wanted and not x.flags.writeable) else x


class broadcast:  # noqa: N801 - NumPy's name
    """The shape that some arrays broadcast to, and an iterator over their elements there.

    >>> broadcast([1, 2], [[1], [2], [3]]).shape
    (3, 2)
    """

    def __init__(self, *arrays: Any) -> None:
        self._arrays = xp.broadcast_arrays(*arrays)
        self.shape = self._arrays[0].shape if arrays else ()
        self.size, self.numiter = math.prod(self.shape), len(arrays)
        self.ndim = self.nd = len(self.shape)
        self.reset()

    def reset(self) -> None:
        """Start the iteration again."""
        self.iters, self.index = tuple([x.flat for x in self._arrays]), 0

    def __iter__(self) -> Iterator[tuple[Array, ...]]:
        return self

    def __next__(self) -> tuple[Array, ...]:
        if self.index >= self.size:
            raise StopIteration
        self.index += 1
        return tuple([next(elements) for elements in self.iters])
