"""Stable sorts along an axis, for every dtype. NaN is last in both directions."""

from glarray._algorithms.sort.route import argsort, sort, sort_with_order

__all__ = ["argsort", "sort", "sort_with_order"]
