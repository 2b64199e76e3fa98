"""The standard's set functions.

Unique values come in ascending order, and each NaN is a value of its own. Finding them sorts the
array and waits for their number.
"""

from __future__ import annotations

from typing import NamedTuple

from glarray._algorithms import sets
from glarray._api.arguments import tensor_of
from glarray._api.array import Array, wrap, wrap_mutable
from glarray._api.conversion import operands
from glarray._dtypes import Scalar
from glarray._recording.reductions import reduce
from glarray._recording.tensor import Tensor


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


def isin(x1: Array | Scalar, x2: Array | Scalar, /, *, invert: bool = False) -> Array:
    """Whether each element of ``x1`` is in ``x2``, or with ``invert`` is not. Sorts ``x2``."""
    elements, members = operands("isin", x1, x2)
    if not isinstance(members, Tensor):
        found = elements == members
    elif not isinstance(elements, Tensor):
        found = reduce("logical_or", members == elements, range(members.ndim))
    else:
        found = sets.isin(elements, members)
    return wrap_mutable(~found if invert else found)


def unique_all(x: Array, /) -> UniqueAllResult:
    """The unique values, where each first occurs, which one each element is, and their counts."""
    runs = sets.Runs(tensor_of("unique_all", x), with_order=True)
    parts = runs.values(), runs.first_indices(), runs.inverse(), runs.counts()
    return UniqueAllResult(*map(wrap_mutable, parts))


def unique_counts(x: Array, /) -> UniqueCountsResult:
    """The unique values of ``x``, and how often each occurs."""
    runs = sets.Runs(tensor_of("unique_counts", x), with_order=False)
    return UniqueCountsResult(wrap(runs.values()), wrap(runs.counts()))


def unique_inverse(x: Array, /) -> UniqueInverseResult:
    """The unique values of ``x``, and indices into them that rebuild ``x``."""
    runs = sets.Runs(tensor_of("unique_inverse", x), with_order=True)
    return UniqueInverseResult(wrap(runs.values()), wrap_mutable(runs.inverse()))


def unique_values(x: Array, /) -> Array:
    """The unique values of ``x``."""
    return wrap(sets.Runs(tensor_of("unique_values", x), with_order=False).values())
