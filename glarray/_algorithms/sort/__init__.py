"""Stable sorts along an axis, for every dtype. NaN is last in both directions."""

from glarray._algorithms.sort.route import argsort, sort, sort_with_order
from glarray._algorithms.sort.selection import argpartition, partition, select, selects

__all__ = ["argpartition", "argsort", "partition", "select", "selects", "sort", "sort_with_order"]
