"""Arrays as sets. Each function reads back the size of its result."""

from __future__ import annotations

from typing import Any

from glarray._api.array import Array
from glarray._api.conventions.arguments import arrays_of
from glarray._composed import core as xp
from glarray._composed.conventions import composed

__all__ = ["intersect1d", "setdiff1d", "setxor1d", "union1d"]


def _sets(ar1: Array, ar2: Array, assume_unique: bool) -> list[Array]:
    return [x.ravel() if assume_unique else xp.unique(x) for x in arrays_of("sets", (ar1, ar2))]


@composed
def union1d(ar1: Array, ar2: Array) -> Array:
    """The sorted distinct values of either array.

    Waits for the size of the result.

    >>> print(union1d([1, 2], [3, 1]))
    [1 2 3]
    """
    result: Array = xp.unique(xp.concat([ar1, ar2], None))
    return result


@composed
def intersect1d(
    ar1: Array, ar2: Array, assume_unique: bool = False, return_indices: bool = False
) -> Any:
    """The sorted values of both arrays, and with ``return_indices`` where each first occurs.

    Waits for the size of the result.

    >>> print(intersect1d([1, 2, 3], [3, 1]))
    [1 3]
    """
    (first, places1), (second, places2) = (
        xp.unique(x, return_index=True) for x in arrays_of("intersect1d", (ar1, ar2))
    )
    both = xp.concat([first, second])
    order = xp.argsort(both)
    ordered = both[order]
    pairs = xp.flatnonzero(ordered[1:] == ordered[:-1])
    if not return_indices:
        return ordered[pairs]
    return ordered[pairs], places1[order[pairs]], places2[order[pairs + 1] - first.size]


@composed
def setdiff1d(ar1: Array, ar2: Array, assume_unique: bool = False) -> Array:
    """The values of ``ar1`` that ``ar2`` lacks. They are sorted unless ``assume_unique``.

    Waits for the size of the result.

    >>> print(setdiff1d([1, 2, 3], [3, 1]))
    [2]
    """
    first, second = _sets(ar1, ar2, assume_unique)
    return first[xp.isin(first, second, invert=True)]


@composed
def setxor1d(ar1: Array, ar2: Array, assume_unique: bool = False) -> Array:
    """The sorted values that exactly one of the arrays has.

    Waits for the size of the result.

    >>> print(setxor1d([1, 2], [3, 1]))
    [2 3]
    """
    both = xp.sort(xp.concat(_sets(ar1, ar2, assume_unique)))
    differs = xp.pad(both[1:] != both[:-1], 1, constant_values=True)
    return both[differs[1:] & differs[:-1]] if both.size else both
