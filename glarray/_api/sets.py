"""The standard's set functions.

Unique values come in ascending order, and each NaN is a value of its own. Finding them sorts the
array, or counts integers of a short range, and waits for their number.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from glarray import _dtypes as dtypes
from glarray._algorithms import sets
from glarray._algorithms.search import searchsorted, take
from glarray._algorithms.sort import sort
from glarray._api.array import Array
from glarray._api.conventions.arguments import axis_of, tensor_of
from glarray._api.conventions.conversion import operands
from glarray._api.conventions.scalars import wrap, wrap_mutable
from glarray._api.marker import composite
from glarray._api.searching import count_nonzero
from glarray._dtypes import Scalar
from glarray._recording.creation import arange
from glarray._recording.reductions import as_rows, reduce
from glarray._recording.tensor import Tensor, apply, full

__all__ = ["isin", "unique", "unique_all", "unique_counts", "unique_inverse", "unique_values"]


class UniqueAllResult(NamedTuple):
    """What ``unique_all`` returns."""

    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    """What ``unique_counts`` returns."""

    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    """What ``unique_inverse`` returns."""

    values: Array
    inverse_indices: Array


@composite
def isin(
    x1: Array | Scalar, x2: Array | Scalar, /, assume_unique: bool = False, invert: bool = False
) -> Array:
    """Whether each element of ``x1`` is in ``x2``, or with ``invert`` is not. Sorts ``x2``.

    >>> print(isin([1, 2, 3], [3, 1]))
    [ True False  True]
    """
    elements, members = operands("isin", x1, x2)
    if not isinstance(members, Tensor):
        found = elements == members
    elif not isinstance(elements, Tensor):
        found = reduce("logical_or", members == elements, range(members.ndim))
    else:
        found = sets.isin(elements, members)
    return wrap_mutable(~found if invert else found)


@composite
def unique_all(x: Array, /) -> UniqueAllResult:
    """The unique values, where each first occurs, which one each element is, and their counts.

    Waits for the size of the result.

    >>> print(unique_all([3, 1, 3]).indices)
    [1 0]
    """
    runs = sets.distinct(tensor_of("unique_all", x), with_order=True)
    parts = runs.values(), runs.first_indices(), runs.inverse(), runs.counts()
    return UniqueAllResult(*map(wrap_mutable, parts))


@composite
def unique_counts(x: Array, /) -> UniqueCountsResult:
    """The unique values of ``x``, and how often each occurs.

    Waits for the size of the result.

    >>> print(unique_counts([3, 1, 3]).counts)
    [1 2]
    """
    runs = sets.distinct(tensor_of("unique_counts", x), with_order=False)
    return UniqueCountsResult(wrap(runs.values()), wrap(runs.counts()))


@composite
def unique_inverse(x: Array, /) -> UniqueInverseResult:
    """The unique values of ``x``, and indices into them that rebuild ``x``.

    Waits for the size of the result.

    >>> print(unique_inverse([3, 1, 3]).inverse_indices)
    [1 0 1]
    """
    runs = sets.distinct(tensor_of("unique_inverse", x), with_order=True)
    return UniqueInverseResult(wrap(runs.values()), wrap_mutable(runs.inverse()))


@composite
def unique_values(x: Array, /) -> Array:
    """The unique values of ``x``.

    Waits for the size of the result.

    >>> print(unique_values([3, 1, 3]))
    [1 3]
    """
    return wrap(sets.distinct(tensor_of("unique_values", x), with_order=False).values())


@composite
def unique(
    ar: Array,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The distinct values, or slices along ``axis``, in order; in a tuple if more is asked for.

    Waits for the size of the result.

    >>> print(unique([3, 1, 3], return_counts=True)[1])
    [1 2]
    """
    x = wrap(tensor_of("unique", ar))
    wanted = {"indices": return_index, "inverse_indices": return_inverse, "counts": return_counts}
    if axis is not None and axis_of("unique", axis, x.ndim) + x.ndim > 1:
        found, equal_nan = _unique_slices(x._tensor, axis % x.ndim)._asdict(), False
    elif return_index or return_inverse:
        found = unique_all(x)._asdict()
    else:
        found = unique_counts(x)._asdict() if return_counts else {"values": unique_values(x)}
    if equal_nan and x.dtype in dtypes.FLOATING:
        _merge_nans(found)
    others = [found[key] for key, is_wanted in wanted.items() if is_wanted]
    return (found["values"], *others) if others else found["values"]


def _ranks(vector: Tensor) -> Tensor:
    """How many elements sort before each."""
    return searchsorted(sort(vector), vector)


def _unique_slices(x: Tensor, axis: int) -> UniqueAllResult:
    """Each slice gets the rank of its elements so far, which one more element then refines."""
    lines = as_rows(x, [k for k in range(x.ndim) if k != axis])
    count = lines.shape[0]
    ranks = full((count,), 0, dtypes.int64, x.device)
    for k in range(lines.shape[1]):
        ranks = _ranks(ranks * count + _ranks(lines[:, k].copy())).astype(dtypes.int64)
    has_nan = reduce("logical_or", lines != lines, [1])  # such a slice equals no other
    found = unique_all(wrap(ranks * count + has_nan * arange(count, dtypes.int64, x.device)))
    return found._replace(values=wrap(take(x, found.indices._tensor, axis)))


def _merge_nans(found: dict[str, Array]) -> None:
    """The standard's set functions list each NaN on its own, at the end."""
    count = int(count_nonzero(wrap(apply("isnan", found["values"]._tensor))))
    if count > 1:
        last = found["values"].size - count
        for key, part in found.items():
            found[key] = part.clip(max=last) if key == "inverse_indices" else part[: last + 1]
        if "counts" in found:
            found["counts"][last] = count
