"""Making arrays from rules, from blocks and from Python's data."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from glarray._api.array import Array
from glarray._api.conventions.arguments import DTypeLike, ShapeLike, arrays_of, dtype_of, integer_of
from glarray._api.marker import composite
from glarray._composed import core as xp
from glarray._composed.conventions import composed, inexact
from glarray._composed.index_tricks import indices
from glarray._dtypes import BY_NAME, NEEDS_DOUBLES, DType, complex128, float64

__all__ = [
    "asarray_chkfinite",
    "asfortranarray",
    "block",
    "diagflat",
    "frombuffer",
    "fromfunction",
    "fromiter",
    "geomspace",
    "logspace",
    "tri",
    "vander",
]


def _exact_for(dtype: DTypeLike | None, *ends: Any) -> DType | None:
    """The dtype for the ends of a range of doubles, which the default float might round."""
    if dtype is None or dtype_of("dtype", dtype) not in NEEDS_DOUBLES:
        return None
    return complex128 if any(map(np.iscomplexobj, ends)) else float64


@composed
def logspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    base: Any = 10.0,
    dtype: DTypeLike | None = None,
    axis: int = 0,
) -> Array:
    """``base`` to each power in ``linspace(start, stop, num, endpoint)``.

    >>> print(logspace(0, 2, 3))
    [  1.  10. 100.]
    """
    if not np.isscalar(base):
        start, stop, base = xp.broadcast_arrays(start, stop, base)
    powers = xp.linspace(start, stop, num, endpoint, dtype=_exact_for(dtype, start, stop))
    result = xp.moveaxis(xp.pow(base, powers), 0, axis)
    return result if dtype is None else result.astype(dtype)


@composed
def geomspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    dtype: DTypeLike | None = None,
    axis: int = 0,
) -> Array:
    """Numbers in a constant ratio, with exact ends. It reads back whether an end is zero.

    >>> print(geomspace(1, 4, 3))
    [1. 2. 4.]
    """
    exact = _exact_for(dtype, start, stop)
    ends = [xp.asarray(end, exact) for end in (start, stop)] if exact else (start, stop)
    first, last = arrays_of("geomspace", ends)
    if ((first == 0) | (last == 0)).any():
        raise ValueError("a geometric sequence cannot include zero")
    working = xp.result_type(first, last, float, *([] if dtype is None else [dtype]))
    first, last = first.astype(working), last.astype(working)
    sign = xp.sign(first)
    result = sign * logspace(xp.log10(first / sign), xp.log10(last / sign), num, endpoint)
    result[:1] = first
    if endpoint and num > 1:
        result[-1] = last
    return xp.moveaxis(result, 0, axis).astype(working if dtype is None else dtype)


@composed
def tri(N: int, M: int | None = None, k: int = 0, dtype: DTypeLike = float) -> Array:  # noqa: N803
    """A matrix with ones on and under diagonal ``k``, and zeros elsewhere.

    >>> tri(2).tolist()
    [[1.0, 0.0], [1.0, 1.0]]
    """
    return xp.tril(xp.ones((N, N if M is None else M), dtype), k)


@composed
def vander(x: Array, N: int | None = None, increasing: bool = False) -> Array:  # noqa: N803
    """The matrix whose columns are the first ``N`` powers of a vector, the highest first.

    >>> print(vander([2], 4))
    [[8 4 2 1]]
    """
    vector = xp.asarray(x)
    if vector.ndim != 1:
        raise ValueError(f"x must be a vector, got shape {vector.shape}")
    columns = len(vector) if N is None else integer_of("vander", "N", N)
    factors = xp.ones((len(vector), columns), xp.result_type(vector, int), device=vector.device)
    factors[:, 1:] = vector[:, None]
    powers = xp.cumprod(factors, 1, factors.dtype)
    return powers if increasing else powers[:, ::-1].copy()


@composed
def diagflat(v: Array, k: int = 0) -> Array:
    """The matrix with all the elements of ``v`` on diagonal ``k``.

    >>> diagflat([[1, 2]]).tolist()
    [[1, 0], [0, 2]]
    """
    return xp.diag(xp.ravel(v), k)


def _depth(item: Any) -> int:
    if isinstance(item, tuple):
        raise TypeError("blocks are nested in lists, not in tuples")
    if not isinstance(item, list):
        return 0
    depths = set(map(_depth, item))
    if len(depths) != 1:
        raise ValueError("the lists must be nested equally deep, and none may be empty")
    return depths.pop() + 1


def _leaves(item: Any) -> list[Any]:
    return [x for part in item for x in _leaves(part)] if isinstance(item, list) else [item]


@composed
def block(arrays: Any) -> Array:
    """Join nested lists of arrays: the innermost along the last axis, and so on outwards.

    >>> block([[1, 2], [3, 4]]).tolist()
    [[1, 2], [3, 4]]
    """
    depth, leaves = _depth(arrays), arrays_of("block", _leaves(arrays))
    ndim, unused = max(depth, *[x.ndim for x in leaves]), iter(leaves)

    def assembled(item: Any, levels: int) -> Array:
        if not levels:
            return xp.array(next(unused), ndmin=ndim)
        return xp.concat([assembled(part, levels - 1) for part in item], -levels)

    return assembled(arrays, depth)


@composite
def fromfunction(
    function: Callable[..., Any], shape: ShapeLike, *, dtype: DTypeLike = float, **kwargs: Any
) -> Any:
    """``function`` of the arrays that hold each element's index on each axis.

    >>> print(fromfunction(lambda i: i * i, (3,)))
    [0. 1. 4.]
    """
    return function(*indices(shape, dtype), **kwargs)


@composed
def fromiter(iter: Iterable[Any], dtype: DTypeLike, count: int = -1) -> Array:
    """A vector of the numbers that an iterable gives, or of its first ``count``.

    >>> print(fromiter(range(3), float32))
    [0. 1. 2.]
    """
    wanted = dtype_of("fromiter", dtype)
    return xp.asarray(np.fromiter(iter, wanted.dtype, count), wanted)


@composed
def frombuffer(buffer: Any, dtype: DTypeLike = float, count: int = -1, offset: int = 0) -> Array:
    """A vector with a copy of some bytes.

    >>> print(frombuffer(b"ab", uint8))
    [97 98]
    """
    host = np.frombuffer(buffer, np.dtype(dtype), count, offset)
    return xp.asarray(host, None if dtype is float else BY_NAME.get(host.dtype.name))


@composed
def asarray_chkfinite(a: Any, dtype: DTypeLike | None = None, order: str | None = None) -> Array:
    """``asarray``, which raises for an infinity or NaN. It reads a flag back.

    >>> print(asarray_chkfinite([1, 2]))
    [1 2]
    """
    x = xp.asarray(a, dtype, order)
    if not xp.isfinite(inexact(x)).all():
        raise ValueError("the array must not hold an infinity or NaN")
    return x


@composed
def asfortranarray(a: Any, dtype: DTypeLike | None = None) -> Array:
    """``a`` with at least one axis, copied if its elements do not lie in Fortran's order.

    >>> asfortranarray(ones((2, 3))).flags.f_contiguous
    True
    """
    return xp.ascontiguousarray(xp.asarray(a, dtype).T).T
