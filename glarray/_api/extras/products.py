"""NumPy's products that the standard lacks, and one-dimensional convolution."""

from __future__ import annotations

from typing import Literal

from glarray import _dtypes as dtypes
from glarray._api.arguments import tensors_of
from glarray._api.array import Array, wrap
from glarray._api.linalg.products import cross
from glarray._api.linear_algebra import contract, vecdot
from glarray._recording.creation import concatenate, indices
from glarray._recording.reductions import reduce, sum_of_products
from glarray._recording.signatures import device_of
from glarray._recording.tensor import Tensor, apply, full, where

__all__ = ["convolve", "correlate", "cross", "inner", "kron", "outer", "vdot"]

Mode = Literal["full", "same", "valid"]
_MOST_PRODUCTS = 1 << 26  # in one block of a convolution's border


def outer(a: Array, b: Array) -> Array:
    """The matrix of ``a[i] * b[j]``, with both flattened."""
    first, second = tensors_of("outer", (a, b))
    return wrap(first.reshape((first.size, 1)) * second.reshape((second.size,)))


def inner(a: Array, b: Array, /) -> Array:
    """The sums of products over the last axis of each."""
    first, second = tensors_of("inner", (a, b))
    if not (first.ndim and second.ndim):
        return wrap(first * second)
    return contract("inner", first, second, [first.ndim - 1], [second.ndim - 1])


def vdot(a: Array, b: Array, /) -> Array:
    """The sum of ``conj(a) * b``, with both flattened."""
    first, second = tensors_of("vdot", (a, b))
    if first.size != second.size:
        raise ValueError(f"vdot: shapes {first.shape} and {second.shape} differ in size")
    return vecdot(wrap(first.reshape((first.size,))), wrap(second.reshape((second.size,))))


def kron(a: Array, b: Array) -> Array:
    """The Kronecker product: a block ``a[i, j] * b`` for each element of ``a``."""
    given = tensors_of("kron", (a, b))
    ndim = max(x.ndim for x in given)
    first, second = (x[(None,) * (ndim - x.ndim)] for x in given)
    blocks = first[(slice(None), None) * ndim] * second[(None, slice(None)) * ndim]
    shape = [m * n for m, n in zip(first.shape, second.shape, strict=True)]
    return wrap(blocks.reshape(tuple(shape)))


def _windows(x: Tensor, length: int) -> Tensor:
    step = x.layout.strides[0]
    return x.strided((x.size - length + 1, length), (step, step))


def _border(x: Tensor, taps: Tensor, count: int) -> list[Tensor]:
    """The ``count`` sums whose windows start before ``x``, in blocks."""
    length = taps.size
    padded = concatenate([full((count,), 0, x.dtype, x.device), x[: length - 1]], 0, x.dtype)
    rows, blocks = max(_MOST_PRODUCTS // length, 1), []
    for start in range(0, count, rows):
        windows = _windows(padded, length)[start : start + rows]
        row, column = (indices(windows.shape, axis, dtypes.int32, x.device) for axis in (0, 1))
        # Zeros are not enough: one times an infinite tap would be NaN.
        products = where(row + column >= count - start, windows * taps, False)
        blocks.append(reduce("add", products, [1]))
    return blocks


def _slide(x: Tensor, taps: Tensor, before: int, after: int) -> Tensor:
    """The sums of products with ``taps`` at each place in ``x``, and so many beyond each end."""
    windows = _windows(x, taps.size)
    parts = [sum_of_products(windows, taps.broadcast_to(windows.shape), [1], x.dtype)]
    if before:
        parts[:0] = _border(x, taps, before)
    if after:
        parts += [block[::-1] for block in _border(x[::-1], taps[::-1], after)[::-1]]
    return concatenate(parts, 0, x.dtype) if len(parts) > 1 else parts[0]


def _vectors(name: str, a: Array, v: Array, mode: str) -> tuple[Tensor, Tensor, int, int]:
    """The operands in one dtype, and how many sums ``mode`` adds at each end."""
    given = tensors_of(name, (a, v))
    if any(x.ndim > 1 or not x.size for x in given):
        raise ValueError(
            f"{name}: needs two non-empty vectors, got shapes {given[0].shape} and {given[1].shape}"
        )
    dtype = device_of(name, [x.layout for x in given]).promote(given[0].dtype, given[1].dtype)
    first, second = (x.reshape((x.size,)).astype(dtype) for x in given)
    reach = min(first.size, second.size) - 1
    borders = {"full": (reach, reach), "same": (reach - reach // 2, reach // 2), "valid": (0, 0)}
    if mode not in tuple(borders):
        raise ValueError(f"{name}: mode must be 'full', 'same' or 'valid', got {mode!r}")
    return first, second, *borders[mode]


def convolve(a: Array, v: Array, mode: Mode = "full") -> Array:
    """The convolution of two vectors, summed directly: its cost is the product of their sizes.

    >>> convolve([1, 2, 3], [1, 1]).tolist()
    [1, 3, 5, 3]
    """
    first, second, before, after = _vectors("convolve", a, v, mode)
    x, taps = (second, first) if second.size > first.size else (first, second)
    return wrap(_slide(x, taps[::-1], before, after))


def correlate(a: Array, v: Array, mode: Mode = "valid") -> Array:
    """The sums of ``a[n + k] * conj(v[n])`` for each ``k``, summed directly."""
    first, second, before, after = _vectors("correlate", a, v, mode)
    second = apply("conj", second) if second.dtype in dtypes.COMPLEX else second
    if second.size > first.size:
        return wrap(_slide(second, first, before, after)[::-1])
    return wrap(_slide(first, second, before, after))
