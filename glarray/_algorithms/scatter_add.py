"""Adds or otherwise combines values into places that may repeat.

Integer addition gives one result in any order, so 32-bit integers use atomics where there are
any. Everything else is sorted by place, and each place's values are combined in a fixed order.
Either way, every run gives the same bits.
"""

from collections.abc import Sequence
from math import prod

from glarray import _dtypes as dtypes
from glarray._algorithms import search, sort
from glarray._algorithms.products import running_product
from glarray._graph.access import Shape
from glarray._kernels.library import read_glsl
from glarray._kernels.primitive import Primitive
from glarray._kernels.splitter import window
from glarray._recording.creation import arange, indices, place_dtype, unwritten
from glarray._recording.indexing import Coordinate, gather, roll, scatter
from glarray._recording.primitives import compute
from glarray._recording.reductions import reduce
from glarray._recording.tensor import Tensor, apply, full, require_writable, where

_SEGMENTS = Primitive("segmented_scan", read_glsl(__package__, "scatter_add.glsl"))

_BLOCK = 16
_ATOMIC = frozenset({dtypes.int32, dtypes.uint32})
_COUNTERS = 1 << 16  # enough that atomics seldom wait for each other
_LEAST_PER_COUNTER = 64


def scatter_add(x: Tensor, coordinates: Sequence[Coordinate], shape: Shape, values: Tensor) -> None:
    """Add ``values``, broadcast to ``shape``, into ``x`` at ``coordinates``."""
    scatter_reduce("add", x, coordinates, shape, values)


def scatter_reduce(
    name: str, x: Tensor, coordinates: Sequence[Coordinate], shape: Shape, values: Tensor
) -> None:
    """Combine ``values`` into ``x`` by ``add``, ``multiply``, ``maximum`` or ``minimum``.

    Coordinates are as for ``indexing.scatter``, and in bounds. The values for one place are first
    combined with each other, in the dtype that they promote to with ``x``.
    """
    require_writable(x)
    dtype = x.device.promote(x.dtype, values.dtype)
    if name == "add" and x.dtype in _ATOMIC and dtype in dtypes.INTEGER and _has_atomics(x):
        scatter(x, coordinates, shape, values, combine="add")
        return
    size = prod(shape)
    terms = values.astype(dtype).broadcast_to(shape).reshape((size,))
    terms = terms.copy() if terms.cell is x.cell else terms
    places = _flat_places(x, coordinates, shape).reshape((size,))
    step = window(x.device.config, dtypes.complex128 if dtype.itemsize > 8 else dtypes.int64)
    for start in range(0, size, step):
        _combine_sorted(name, x, places[start : start + step], terms[start : start + step])


def count(places: Tensor, length: int) -> Tensor:
    """How often each number below ``length`` occurs in a vector of them."""
    device, size = places.device, places.size
    dtype = place_dtype(size)
    if dtype not in _ATOMIC or not _has_atomics(places):
        ordered = sort.sort(places.astype(place_dtype(length + 1)))
        starts = search.searchsorted(ordered, arange(length + 1, ordered.dtype, device))
        return search.as_index(starts[1:] - starts[:-1], size + 1)
    copies = max(min(_COUNTERS, size // _LEAST_PER_COUNTER) // max(length, 1), 1)
    copies = 1 << copies.bit_length() - 1
    counters = full((length, copies), 0, dtype, device)
    copy = arange(size, dtype, device) & (copies - 1)
    scatter(counters, [places, copy], (size,), 1, combine="add")
    return search.as_index(reduce("add", counters, [1]), size + 1)


def _has_atomics(x: Tensor) -> bool:
    return x.device.config.pipeline == "compute"


def _flat_places(x: Tensor, coordinates: Sequence[Coordinate], shape: Shape) -> Tensor:
    dtype = place_dtype(x.size)
    places = full(shape, 0, dtype, x.device)
    for length, given in zip(x.shape, coordinates, strict=True):
        if isinstance(given, int):
            index = indices(shape, given, dtype, x.device)
        else:
            index = given.astype(dtype)
            index = where(index < 0, index + length, index)
        places = places * length + index
    return places


def _combine_sorted(name: str, x: Tensor, places: Tensor, terms: Tensor) -> None:
    places, order = sort.sort_with_order(places)
    terms, numbers = search.take(terms, order), arange(places.size, dtypes.int32, x.device)
    coordinates = search.unravel(places, x.shape)
    present = gather(x, coordinates, places.shape)
    if name == "multiply" and terms.dtype in dtypes.FLOATING:
        is_first = (places != roll(places, 1, 0)) | (numbers == 0)
        totals = running_product(
            where(is_first, present * terms, terms),
            lambda op, values, dtype: _segmented_scan(op, places, values.astype(dtype)),
        )
    else:
        totals = apply(name, present, _segmented_scan(name, places, terms))
    is_last = (places != roll(places, -1, 0)) | (numbers == places.size - 1)
    scatter(x, coordinates, places.shape, totals, mask=is_last, unique=True)


def _segmented_scan(name: str, keys: Tensor, x: Tensor) -> Tensor:
    def level(size: int, carries: Tensor, *, totals_only: bool) -> Tensor:
        return compute(
            _SEGMENTS,
            (size,),
            x.dtype,
            arrays={"keys": keys, "x": x, "carries": carries},
            values={"totals_only": int(totals_only)},
            constants={"OP": name, "T": x.dtype, "K": keys.dtype, "BLOCK": _BLOCK},
            loops=_BLOCK,
        )

    carries = unwritten((1,), x.dtype, x.device)
    if x.size > _BLOCK:
        last_keys = keys[_BLOCK - 1 :: _BLOCK].copy()
        carries = _segmented_scan(name, last_keys, level(last_keys.size, carries, totals_only=True))
    return level(x.size, carries, totals_only=False)
