"""Making and converting arrays of indices."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from glarray._api.array import Array
from glarray._api.conventions.arguments import DTypeLike, ShapeLike, arrays_of, integer_of, shape_of
from glarray._api.conventions.conversion import SCALAR_TYPES
from glarray._api.grids import mgrid
from glarray._api.indexing import by_mode
from glarray._api.marker import composite
from glarray._composed import core as xp
from glarray._composed.conventions import composed, oriented, whole

__all__ = [
    "c_",
    "diag_indices",
    "diag_indices_from",
    "indices",
    "ix_",
    "mask_indices",
    "ndenumerate",
    "r_",
    "ravel_multi_index",
    "tril_indices",
    "tril_indices_from",
    "triu_indices",
    "triu_indices_from",
    "unravel_index",
]


class Concatenator:
    """``r_[1:4, 0, x]`` joins ranges, numbers and arrays along the first axis; ``c_`` as columns.

    A leading text such as ``"0,2,-1"`` gives the axis, the least number of axes, and the place of
    each part's own axes among those.
    """

    __slots__ = ("_directive", "_name")

    def __init__(self, name: str, directive: tuple[int, int, int]) -> None:
        self._name, self._directive = name, directive

    def __repr__(self) -> str:
        return f"glarray.{self._name}"

    def __getitem__(self, key: Any) -> Array:
        items, directive = list(key) if isinstance(key, tuple) else [key], self._directive
        if items and isinstance(items[0], str):
            text = items.pop(0)
            try:
                given = [int(number) for number in text.split(",")]
            except ValueError:
                raise ValueError(f"{self._name}: unknown directive {text!r}") from None
            directive = (*given, *directive[len(given) :])[:3]  # type: ignore[assignment]
        axis, ndim, place = directive
        items = [mgrid[x] if isinstance(x, slice) else x for x in items]
        arrays = arrays_of(self._name, items)
        pairs = zip(items, arrays, strict=True)
        dtype = xp.result_type(*[x if type(x) in SCALAR_TYPES else array for x, array in pairs])
        parts = []
        for item in items:
            part = xp.asarray(item, dtype, device=arrays[0].device)
            missing = max(ndim - part.ndim, 0)
            before = min(place if place >= 0 else max(place + missing + 1, 0), missing)
            parts.append(part.reshape((1,) * before + part.shape + (1,) * (missing - before)))
        return xp.concat(parts, axis)


r_, c_ = Concatenator("r_", (0, 1, -1)), Concatenator("c_", (-1, 2, 0))


@composed
def ix_(*args: Any) -> tuple[Array, ...]:
    """Indices that choose every combination of some vectors' entries. A mask is read back.

    >>> ix_([0, 1], [2])[0].shape
    (2, 1)
    """
    result = []
    for axis, vector in enumerate(arrays_of("ix_", args)):
        if vector.ndim != 1:
            raise ValueError(f"each index must be a vector, got shape {vector.shape}")
        line = xp.flatnonzero(vector) if vector.dtype is xp.bool else vector
        result.append(oriented(line if line.size else line.astype(int), axis, len(args)))
    return tuple(result)


@composed
def indices(dimensions: ShapeLike, dtype: DTypeLike = int, sparse: bool = False) -> Any:
    """Each element's index on each axis: stacked, or with ``sparse`` as arrays that broadcast.

    >>> print(indices((1, 3))[1])
    [[0 1 2]]
    """
    shape = shape_of("indices", dimensions)
    lines = [oriented(xp.arange(n).astype(dtype), k, len(shape)) for k, n in enumerate(shape)]
    if sparse:
        return tuple(lines)
    return xp.stack([xp.broadcast_to(x, shape) for x in lines]) if lines else xp.empty(0, dtype)


@composed
def diag_indices(n: int, ndim: int = 2) -> tuple[Array, ...]:
    """The indices of the main diagonal of an array with ``ndim`` axes of size ``n``.

    >>> print(diag_indices(2)[0])
    [0 1]
    """
    return (xp.arange(integer_of("diag_indices", "n", n)),) * ndim


@composed
def diag_indices_from(arr: Array) -> tuple[Array, ...]:
    """``diag_indices`` for the shape of ``arr``.

    >>> print(diag_indices_from(eye(2))[0])
    [0 1]
    """
    x = xp.asarray(arr)
    if x.ndim < 2 or len(set(x.shape)) > 1:
        raise ValueError(f"arr needs two or more axes of one size, got shape {x.shape}")
    return (xp.arange(len(x), device=x.device),) * x.ndim


@composite
def mask_indices(n: int, mask_func: Callable[..., Array], k: int = 0) -> tuple[Array, ...]:
    """Where ``mask_func(ones((n, n)), k)`` is not zero. It reads their number back.

    >>> print(mask_indices(2, triu)[1])
    [0 1 1]
    """
    return xp.nonzero(mask_func(xp.ones((n, n), int), k))


@composed
def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    """The indices on and under diagonal ``k`` of an ``n`` by ``m`` matrix.

    Waits for the size of the result.

    >>> print(tril_indices(2)[0])
    [0 1 1]
    """
    return xp.nonzero(xp.tril(xp.ones((n, n if m is None else m), bool), k))


@composed
def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    """The indices on and over diagonal ``k`` of an ``n`` by ``m`` matrix.

    Waits for the size of the result.

    >>> print(triu_indices(3, 1)[1])
    [1 2 2]
    """
    return xp.nonzero(xp.triu(xp.ones((n, n if m is None else m), bool), k))


def _ones_of_matrix(arr: Array) -> Array:
    ones = xp.ones_like(arr, bool)
    if ones.ndim != 2:
        raise ValueError(f"arr must be a matrix, got shape {ones.shape}")
    return ones


@composed
def tril_indices_from(arr: Array, k: int = 0) -> tuple[Array, ...]:
    """``tril_indices`` for the shape of ``arr``.

    Waits for the size of the result.

    >>> print(tril_indices_from(eye(2))[0])
    [0 1 1]
    """
    return xp.nonzero(xp.tril(_ones_of_matrix(arr), k))


@composed
def triu_indices_from(arr: Array, k: int = 0) -> tuple[Array, ...]:
    """``triu_indices`` for the shape of ``arr``.

    Waits for the size of the result.

    >>> print(triu_indices_from(eye(3), 1)[1])
    [1 2 2]
    """
    return xp.nonzero(xp.triu(_ones_of_matrix(arr), k))


def _steps(model: Array, shape: tuple[int, ...], order: str) -> list[int]:
    """How far a flat index moves for one step along each axis."""
    if order not in ("C", "F", None):
        raise ValueError(f"order must be 'C' or 'F', got {order!r}")
    if math.prod(shape) > xp.iinfo(model).max:
        raise ValueError(f"shape {shape} has too many elements for {model.dtype}")
    return [math.prod(shape[:k] if order == "F" else shape[k + 1 :]) for k in range(len(shape))]


@composed
def unravel_index(indices: Any, shape: ShapeLike, order: str = "C") -> tuple[Array, ...]:
    """The index on each axis of the elements with these flat indices. It checks their range.

    >>> print(unravel_index([5], (2, 3))[1])
    [2]
    """
    flat, sizes = whole(given := xp.asarray(indices), given), shape_of("unravel_index", shape)
    steps, flat = _steps(flat, sizes, order), by_mode(flat, math.prod(sizes), "raise")
    return tuple([flat // step % size for step, size in zip(steps, sizes, strict=True)])


@composed
def ravel_multi_index(
    multi_index: Sequence[Any],
    dims: ShapeLike,
    mode: str | Sequence[str] = "raise",
    order: str = "C",
) -> Array:
    """The flat indices of elements. ``mode`` is "raise", "wrap" or "clip", or one for each axis.

    >>> print(ravel_multi_index(([1], [2]), (2, 3)))
    [5]
    """
    lines, sizes = arrays_of("ravel_multi_index", multi_index), shape_of("ravel_multi_index", dims)
    modes = [mode] * len(sizes) if isinstance(mode, str) else mode
    if not len(lines) == len(modes) == len(sizes) > 0:
        raise ValueError(f"shape {sizes} needs an index and a mode for each axis")
    lines = [whole(x, x) for x in lines]
    terms = zip(lines, sizes, modes, _steps(lines[0], sizes, order), strict=True)
    first, *rest = [by_mode(x, size, how) * step for x, size, how, step in terms]
    return sum(rest, first)


@composite
def ndenumerate(arr: Array) -> Iterator[tuple[tuple[int, ...], Any]]:
    """Each index with its element, as a NumPy scalar. The array is read back once, at the call.

    >>> next(ndenumerate([[7]]))[0]
    (0, 0)
    """
    return np.ndenumerate(xp.asarray(arr).to_numpy())
