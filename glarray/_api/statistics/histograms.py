"""NumPy's ``bincount`` and ``histogram``. Weights are summed the same way on every run."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from glarray import _dtypes as dtypes
from glarray._algorithms.binning import (
    Range,
    bin_totals,
    densities,
    equal_edges,
    estimate_bins,
    read_reduced,
    weight_totals,
    wide_float,
)
from glarray._algorithms.scatter_add import count
from glarray._api.array import Array
from glarray._api.conventions.arguments import (
    integer_of,
    real_of,
    require_dtype,
    tensor_of,
    tensors_of,
)
from glarray._api.conventions.conversion import operand
from glarray._api.conventions.scalars import wrap
from glarray._api.marker import composite
from glarray._dtypes import DType
from glarray._recording.creation import place_dtype
from glarray._recording.indexing import assumed_within, bounds, is_unreadable
from glarray._recording.tensor import Tensor
from glarray._recording.transfer import extremes

__all__ = ["bincount", "histogram"]

_WIDE_ULPS = 16  # of a bin


def _weights_for(name: str, x: Tensor, weights: Array) -> Tensor:
    tensor = tensors_of(name, [wrap(x), weights])[1]
    if tensor.shape != x.shape:
        raise ValueError(f"{name}: weights need the data's shape, {x.shape}, got {tensor.shape}")
    return tensor.reshape((x.size,))


@composite
def bincount(x: Array, /, weights: Array | None = None, minlength: int = 0) -> Array:
    """How often each number from 0 up occurs in the vector ``x``, or the sum of its weights.

    Waits for the least and the greatest number.

    >>> print(bincount([0, 2, 2]))
    [1 0 2]
    """
    places, length = tensor_of("bincount", x), integer_of("bincount", "minlength", minlength)
    if places.ndim != 1:
        raise ValueError(f"bincount: x must have 1 axis, got shape {places.shape}")
    if length < 0:
        raise ValueError(f"bincount: minlength cannot be negative, got {length}")
    if places.size:
        require_dtype("bincount", places, dtypes.INTEGER | dtypes.BOOLEAN)
        if length and is_unreadable(places):
            numbers = places.astype(dtypes.int64) if places.dtype is dtypes.bool else places
            places = assumed_within(numbers, 0, length - 1)
        low, high = bounds(places, (0, length - 1))
        if low < 0:
            raise ValueError(f"bincount: x cannot hold a negative number, got {low}")
        length = max(length, high + 1)
    places = places.astype(place_dtype(length))
    if weights is None:
        return wrap(count(places, length))
    terms = _weights_for("bincount", places, weights)
    if not places.size:  # as in NumPy
        return wrap(count(places, length))
    require_dtype("bincount", terms, dtypes.ALL - dtypes.COMPLEX)
    return wrap(weight_totals(places, length, terms, wide_float(terms)))


def _limits(x: Tensor, given: Range | None) -> Range:
    if given is not None:
        if not (isinstance(given, Sequence) or getattr(given, "ndim", 0)) or len(given) != 2:
            raise ValueError(f"histogram: range must be a pair of numbers, got {given!r}")
        low, high = (real_of("histogram", "range", limit) for limit in given)
    elif x.size:
        low, high = extremes(x)
    else:
        low, high = 0, 1
    if not (math.isfinite(low) and math.isfinite(high) and low <= high):
        raise ValueError(f"histogram: the range must be finite and ascend, got [{low}, {high}]")
    return (low - 0.5, high + 0.5) if low == high else (low, high)


def _are_wide(limits: Range, bins: int, dtype: DType) -> bool:
    """Whether no rounding or overflow can make two edges equal, so that they need no check."""
    (low, high), floats = limits, np.finfo(dtype.dtype)
    largest = max(abs(low), abs(high), float(floats.tiny / floats.eps))
    return largest < float(floats.max) / 4 and (high - low) / bins > _WIDE_ULPS * largest * float(
        floats.eps
    )


def _checked_equal_edges(x: Tensor, bins: int | str, given: Range | None) -> Tensor:
    limits, device = _limits(x, given), x.device
    bins = estimate_bins(x, bins, limits) if isinstance(bins, str) else bins
    if bins < 1:
        raise ValueError(f"histogram: bins must be positive, got {bins}")
    dtype = x.dtype
    for limit in () if given is None else given:
        if isinstance(typed := operand("histogram", limit, device), Tensor):  # not a Python scalar
            dtype = device.promote(dtype, typed.dtype)
    dtype = dtype if dtype in dtypes.FLOATING else device.config.default_float
    # As in NumPy, limits that were not found in the data are spaced at a Python float's precision.
    exact = dtype if given is None and x.size else device.promote(dtype, dtypes.int64)
    edges = equal_edges(limits, bins, exact, device).astype(dtype)
    sure = device.config.float_precision >= 32 and _are_wide(limits, bins, dtype)
    if not (sure or read_reduced("logical_and", edges[:-1] < edges[1:])):
        raise ValueError(f"histogram: {dtype} cannot cut {list(limits)} into {bins} bins")
    return edges


def _edges(
    x: Tensor, bins: int | str | Array | Sequence[float], given: Range | None
) -> tuple[Tensor, DType]:
    """The edges, and the dtype in which the data are compared with them."""
    if isinstance(bins, str) or not (isinstance(bins, Sequence) or getattr(bins, "ndim", False)):
        number = bins if isinstance(bins, str) else integer_of("histogram", "bins", bins)
        edges = _checked_equal_edges(x, number, given)
        return edges, x.device.promote(x.dtype, edges.dtype)  # the data round as the limits did
    edges = tensors_of("histogram", [wrap(x), bins])[1]
    require_dtype("histogram", edges, dtypes.REAL)
    if edges.ndim != 1 or not edges.size:
        raise ValueError(f"histogram: the edges must be a vector, got shape {edges.shape}")
    if read_reduced("logical_or", edges[:-1] > edges[1:]):
        raise ValueError("histogram: the edges in bins must not decrease")
    return edges.copy(), x.device.promote_to_compare(x.dtype, edges.dtype)


@composite
def histogram(
    a: Array,
    bins: int | str | Array | Sequence[float] = 10,
    range: Range | None = None,
    density: bool | None = None,
    weights: Array | None = None,
) -> tuple[Array, Array]:
    """The count, weight or density in each bin, and the bins' edges.

    ``bins`` is a number of equal bins over ``range``, one of NumPy's rules for that number (all
    but "stone"), or the edges. A bin holds its left edge, and the last one its right edge too.

    Waits for the data's range unless that is given, and to check the edges.

    >>> print(histogram([1, 2, 2, 4], 3)[0])
    [1 2 1]
    """
    data = tensor_of("histogram", a)
    require_dtype("histogram", data, dtypes.ALL - dtypes.COMPLEX)
    if weights is not None and isinstance(bins, str):
        raise TypeError(f"histogram: bins={bins!r} cannot be estimated from weighted data")
    x = (data.astype(dtypes.uint8) if data.dtype is dtypes.bool else data).reshape((data.size,))
    edges, dtype = _edges(x, bins, range)
    terms = None if weights is None else _weights_for("histogram", data, weights)
    totals = bin_totals(x.astype(dtype), edges.astype(dtype), terms)
    return wrap(densities(totals, edges) if density else totals), wrap(edges)
