"""NumPy's ``bincount`` and ``histogram``. Weights are summed the same way on every run."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from glarray import _dtypes as dtypes
from glarray._algorithms import search
from glarray._algorithms.scatter_add import count, scatter_add
from glarray._api.arguments import integer_of, real_of, require_dtype, tensor_of, tensors_of
from glarray._api.array import Array, wrap
from glarray._api.conversion import operand
from glarray._api.extras.quantiles import quantile
from glarray._dtypes import DType
from glarray._recording.creation import arange, place_dtype
from glarray._recording.indexing import bounds
from glarray._recording.reductions import reduce
from glarray._recording.tensor import Tensor, full, where
from glarray._recording.transfer import item

Range = tuple[float, float]


def _weights_for(name: str, x: Tensor, weights: Array) -> Tensor:
    tensor = tensors_of(name, [wrap(x), weights])[1]
    if tensor.shape != x.shape:
        raise ValueError(f"{name}: weights need the data's shape, {x.shape}, got {tensor.shape}")
    return tensor.reshape((x.size,))


def _wide_float(x: Tensor) -> DType:
    return x.device.promote(x.dtype, x.device.config.default_float)


def _totals(places: Tensor, length: int, weights: Tensor, dtype: DType) -> Tensor:
    totals = full((length,), 0, dtype, places.device)
    scatter_add(totals, [places], places.shape, weights.astype(dtype))
    return totals


def bincount(x: Array, /, weights: Array | None = None, minlength: int = 0) -> Array:
    """How often each number from 0 up occurs in the vector ``x``, or the sum of its weights."""
    places, length = tensor_of("bincount", x), integer_of("bincount", "minlength", minlength)
    if places.ndim != 1:
        raise ValueError(f"bincount: x must have 1 axis, got shape {places.shape}")
    if length < 0:
        raise ValueError(f"bincount: minlength cannot be negative, got {length}")
    if places.size:
        require_dtype("bincount", places, dtypes.INTEGER | dtypes.BOOLEAN)
        low, high = bounds(places, (0, length - 1))
        if low < 0:
            raise ValueError(f"bincount: x cannot hold a negative number, got {low}")
        length = max(length, high + 1)
    places = places.astype(place_dtype(length))
    if weights is None:
        return wrap(count(places, length))
    terms = _weights_for("bincount", places, weights)
    require_dtype("bincount", terms, dtypes.ALL - dtypes.COMPLEX)
    return wrap(_totals(places, length, terms, _wide_float(terms)))


def _reduced(name: str, x: Tensor) -> float:
    return item(reduce(name, x, [0])).real


def _extent(x: Tensor) -> float:
    return _reduced("maximum", x) - _reduced("minimum", x)


def _moment(x: Tensor, power: int) -> float:
    x = x.astype(_wide_float(x))
    return _reduced("add", (x - _reduced("add", x) / x.size) ** power) / x.size


def _freedman_diaconis(x: Tensor) -> float:
    lower, upper = (float(item(quantile(wrap(x), q)._tensor).real) for q in (0.25, 0.75))
    return 2 * (upper - lower) / math.cbrt(x.size)


def _doane(x: Tensor) -> float:
    variance, n = _moment(x, 2), x.size
    if n <= 2 or not variance:
        return 0
    skewness = abs(_moment(x, 3)) / variance / math.sqrt(variance)
    error = math.sqrt(6 * (n - 2) / ((n + 1) * (n + 3)))
    return _extent(x) / (1 + math.log2(n) + math.log2(1 + skewness / error))


def _automatic(x: Tensor) -> float:
    return min(max(_freedman_diaconis(x), _WIDTHS["sqrt"](x) / 2), _WIDTHS["sturges"](x))


_WIDTHS: dict[str, Callable[[Tensor], float]] = {
    "auto": _automatic,
    "doane": _doane,
    "fd": _freedman_diaconis,
    "rice": lambda x: _extent(x) / (2 * x.size ** (1 / 3)),
    "scott": lambda x: math.cbrt(24 * math.sqrt(math.pi) / x.size) * math.sqrt(_moment(x, 2)),
    "sqrt": lambda x: _extent(x) / math.sqrt(x.size),
    "sturges": lambda x: _extent(x) / (math.log2(x.size) + 1),
}


def _estimated_bins(x: Tensor, rule: str, limits: Range) -> int:
    if rule not in _WIDTHS:
        raise ValueError(f"histogram: bins={rule!r} is not one of {', '.join(_WIDTHS)}")
    low, high = limits
    x = search.take(x, search.true_places((x >= low) & (x <= high)))
    width = _WIDTHS[rule](x) if x.size else 0
    if not width:
        return 1
    return math.ceil((high - low) / (max(width, 1) if x.dtype in dtypes.INTEGER else width))


def _limits(x: Tensor, given: Range | None) -> Range:
    if given is not None:
        if not (isinstance(given, Sequence) or getattr(given, "ndim", 0)) or len(given) != 2:
            raise ValueError(f"histogram: range must be a pair of numbers, got {given!r}")
        low, high = (real_of("histogram", "range", limit) for limit in given)
    elif x.size:
        low, high = _reduced("minimum", x), _reduced("maximum", x)
    else:
        low, high = 0, 1
    if not (math.isfinite(low) and math.isfinite(high) and low <= high):
        raise ValueError(f"histogram: the range must be finite and ascend, got [{low}, {high}]")
    return (low - 0.5, high + 0.5) if low == high else (low, high)


def _equal_edges(x: Tensor, bins: int | str, given: Range | None) -> Tensor:
    limits, device = _limits(x, given), x.device
    bins = _estimated_bins(x, bins, limits) if isinstance(bins, str) else bins
    if bins < 1:
        raise ValueError(f"histogram: bins must be positive, got {bins}")
    dtype = x.dtype
    for limit in () if given is None else given:
        if isinstance(typed := operand("histogram", limit, device), Tensor):  # not a Python scalar
            dtype = device.promote(dtype, typed.dtype)
    dtype = dtype if dtype in dtypes.FLOATING else device.config.default_float
    # As in NumPy, limits that were not found in the data are spaced at a Python float's precision.
    exact = dtype if given is None and x.size else device.promote(dtype, dtypes.int64)
    low, high = (full((), float(limit), exact, device) for limit in limits)
    numbers = arange(bins + 1, place_dtype(bins + 1), device)
    edges = where(numbers == bins, high, numbers.astype(exact) * ((high - low) / bins) + low)
    edges = edges.astype(dtype)
    if not _reduced("logical_and", edges[:-1] < edges[1:]):
        raise ValueError(f"histogram: {dtype} cannot cut {list(limits)} into {bins} bins")
    return edges


def _edges(
    x: Tensor, bins: int | str | Array | Sequence[float], given: Range | None
) -> tuple[Tensor, DType]:
    """The edges, and the dtype in which the data are compared with them."""
    if isinstance(bins, str) or not (isinstance(bins, Sequence) or getattr(bins, "ndim", False)):
        number = bins if isinstance(bins, str) else integer_of("histogram", "bins", bins)
        edges = _equal_edges(x, number, given)
        return edges, x.device.promote(x.dtype, edges.dtype)  # the data round as the limits did
    edges = tensors_of("histogram", [wrap(x), bins])[1]
    require_dtype("histogram", edges, dtypes.REAL)
    if edges.ndim != 1 or not edges.size:
        raise ValueError(f"histogram: the edges must be a vector, got shape {edges.shape}")
    if _reduced("logical_or", edges[:-1] > edges[1:]):
        raise ValueError("histogram: the edges in bins must not decrease")
    return edges.copy(), x.device.promote_to_compare(x.dtype, edges.dtype)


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
    """
    data = tensor_of("histogram", a)
    require_dtype("histogram", data, dtypes.ALL - dtypes.COMPLEX)
    if weights is not None and isinstance(bins, str):
        raise TypeError(f"histogram: bins={bins!r} cannot be estimated from weighted data")
    x = (data.astype(dtypes.uint8) if data.dtype is dtypes.bool else data).reshape((data.size,))
    edges, dtype = _edges(x, bins, range)
    sought, fences = x.astype(dtype), edges.astype(dtype)
    # Places 0 and edges.size collect what lies outside.
    places = search.searchsorted(fences, sought, right=True)
    places = where(sought == fences[-1], edges.size - 1, places)
    if weights is None:
        totals = count(places, edges.size + 1)
    else:
        terms = _weights_for("histogram", data, weights)
        totals = _totals(places, edges.size + 1, terms, terms.dtype)
    totals = totals[1:-1].copy()
    if density:
        widths = (edges[1:] - edges[:-1]).astype(_wide_float(edges))
        wide = x.device.promote(totals.dtype, widths.dtype)
        totals = totals / widths / reduce("add", totals, [0], wide)
    return wrap(totals), wrap(edges)
