"""Finds things: the true elements of a mask, and where values belong in a sorted vector."""

from glarray._algorithms.search.binary import comparison_of, searchsorted
from glarray._algorithms.search.compaction import true_indices
from glarray._algorithms.search.indices import (
    as_index,
    flat_nonzero,
    nonzero,
    repeat,
    take,
    unravel,
)

__all__ = [
    "as_index",
    "comparison_of",
    "flat_nonzero",
    "nonzero",
    "repeat",
    "searchsorted",
    "take",
    "true_indices",
    "unravel",
]
