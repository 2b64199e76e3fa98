"""Histograms of several variables. Each reads back the ranges that it is not given."""

from __future__ import annotations

import builtins
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from glarray._api.array import Array
from glarray._api.conventions.arguments import arrays_of
from glarray._api.conventions.conversion import AMONG_DOUBLES
from glarray._composed import core as xp
from glarray._composed.conventions import beside, composed, oriented

__all__ = ["histogram2d", "histogram_bin_edges", "histogramdd"]


@composed
def histogram_bin_edges(
    a: Array, bins: Any = 10, range: Any = None, weights: Array | None = None
) -> Array:
    """The edges that ``histogram`` would use.

    Waits for the data's range unless that is given, and to check the edges.

    >>> print(histogram_bin_edges([0, 1], 2))
    [0.  0.5 1. ]
    """
    return xp.histogram(a, bins, range, weights=weights)[1]


def _has_axes(value: Any) -> bool:
    return isinstance(value, Sequence) or bool(np.ndim(value))


@composed
def histogramdd(
    sample: Any,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: Array | None = None,
) -> tuple[Array, list[Array]]:
    """The count, weight or density in each cell of a grid, and the edges along each axis.

    ``sample`` is a matrix with a row for each point, or a sequence of coordinate vectors.

    Waits for the data's range unless that is given, and to check the edges.

    >>> histogramdd(eye(2), 2)[0].tolist()
    [[0.0, 1.0], [1.0, 0.0]]
    """
    points = xp.array(sample, ndmin=2)
    columns = list(points.T if getattr(sample, "ndim", 0) == 2 else points)
    counts = bins if _has_axes(bins) else [bins] * len(columns)
    limits = [None] * len(columns) if range is None else range
    if not len(counts) == len(limits) == len(columns):
        raise ValueError(f"bins and range need an entry for each of {len(columns)} variables")
    wide = xp.result_type(points, float)  # as in NumPy, for the edges of a range that is given
    edges = [
        histogram_bin_edges(x if limit is None else x[:0].astype(wide), count, limit)
        for x, count, limit in zip(columns, counts, limits, strict=True)
    ]
    cells = xp.zeros_like(columns[0], int)
    for column, own in zip(columns, edges, strict=True):  # with a bin for each side's outliers
        cells = cells * (len(own) + 1) + xp.searchsorted(own, column, "right") - (column == own[-1])
    shape = [len(own) + 1 for own in edges]
    totals = xp.bincount(
        cells, None if weights is None else beside(cells, weights), math.prod(shape)
    )
    totals = totals.reshape(shape)[(slice(1, -1),) * len(shape)]
    totals = totals.astype(xp.float64 if AMONG_DOUBLES.get() else float)
    if density:
        totals = totals / totals.sum()
        for axis in builtins.range(len(shape)):
            totals = totals / oriented(xp.diff(edges[axis]), axis, len(shape))
    return totals, edges


@composed
def histogram2d(
    x: Array,
    y: Array,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: Array | None = None,
) -> tuple[Array, Array, Array]:
    """``histogramdd`` of two vectors, with the two vectors of edges apart.

    Waits for the data's range unless that is given, and to check the edges.

    >>> histogram2d([0, 1], [0, 1], 2)[0].tolist()
    [[1.0, 0.0], [0.0, 1.0]]
    """
    bins = [bins, bins] if _has_axes(bins) and len(bins) != 2 else bins
    totals, edges = histogramdd(arrays_of("histogram2d", (x, y)), bins, range, density, weights)
    return totals, edges[0], edges[1]
