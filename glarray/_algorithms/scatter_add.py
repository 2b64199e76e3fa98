"""Adds or otherwise combines values into positions that may repeat.

Integer addition gives one result in any order, so sums use atomics where there are any: of
32-bit integers, and of many other numbers into few enough positions. Everything else is sorted by
position, and combined in a fixed order. Either way, every run gives the same bits.
"""

from collections.abc import Sequence
from math import prod

from glarray import _dtypes as dtypes
from glarray._algorithms import bin_sums, search, sort
from glarray._algorithms.products import running_product
from glarray._graph.access import Shape
from glarray._kernels.library import read_glsl
from glarray._kernels.primitive import Primitive
from glarray._kernels.splitter import binding_elements
from glarray._recording.creation import arange, indices, place_dtype, unwritten
from glarray._recording.indexing import Coordinate, gather, roll, scatter
from glarray._recording.primitives import compute
from glarray._recording.tensor import Tensor, apply, assign, full, require_writable, where

_SEGMENTS = Primitive("segmented_scan", read_glsl(__package__, "scatter_add.glsl"))

_BLOCK = 16
_ATOMIC = frozenset({dtypes.int32, dtypes.uint32})


def scatter_add(x: Tensor, coordinates: Sequence[Coordinate], shape: Shape, values: Tensor) -> None:
    """Add ``values``, broadcast to ``shape``, into ``x`` at ``coordinates``."""
    scatter_reduce("add", x, coordinates, shape, values)


def scatter_reduce(
    name: str, x: Tensor, coordinates: Sequence[Coordinate], shape: Shape, values: Tensor
) -> None:
    """Combine ``values`` into ``x`` by ``add``, ``multiply``, ``maximum`` or ``minimum``.

    Coordinates are as for ``indexing.scatter``, and in bounds. The values for one position are
    first combined with each other, in the dtype that they promote to with ``x``.
    """
    require_writable(x)
    dtype = x.device.promote(x.dtype, values.dtype)
    size = prod(shape)
    positions = _flat_positions(x, coordinates, shape).reshape((size,))
    by_bins = name == "add" and bin_sums.suits(positions, x.size, dtype)
    is_atomic = x.dtype in _ATOMIC and x.device.config.abilities.atomics
    if name == "add" and is_atomic and dtype in dtypes.INTEGER and not by_bins:
        scatter(x, coordinates, shape, values, combine="add")
        return
    terms = values.astype(dtype).broadcast_to(shape).reshape((size,))
    terms = terms.copy() if terms.cell is x.cell else terms
    if by_bins:
        totals = bin_sums.bin_sums(positions, terms, x.size).reshape(x.shape)
        assign(x, where(totals == 0, x, x + totals))  # a -0 that gets no term stays
        return
    step = min(
        binding_elements(x.device.config, dtype), binding_elements(x.device.config, dtypes.int64)
    )
    for start in range(0, size, step):
        _combine_sorted(name, x, positions[start : start + step], terms[start : start + step])


def count(positions: Tensor, length: int) -> Tensor:
    """How often each number below ``length`` occurs in a vector of them."""
    device, size = positions.device, positions.size
    dtype = place_dtype(size)
    if dtype not in _ATOMIC or not device.config.abilities.atomics:
        ordered = sort.sort(positions.astype(place_dtype(length + 1)))
        starts = search.searchsorted(ordered, arange(length + 1, ordered.dtype, device))
        return search.as_index(starts[1:] - starts[:-1], size + 1)
    if bin_sums.suits(positions, length, dtype):
        ones = full((size,), 1, dtype, device)
        return search.as_index(bin_sums.bin_sums(positions.astype(dtype), ones, length), size + 1)
    counters = full((length,), 0, dtype, device)
    scatter(counters, [positions], (size,), 1, combine="add")
    return search.as_index(counters, size + 1)


def _flat_positions(x: Tensor, coordinates: Sequence[Coordinate], shape: Shape) -> Tensor:
    dtype = place_dtype(x.size)
    positions = full(shape, 0, dtype, x.device)
    for length, given in zip(x.shape, coordinates, strict=True):
        if isinstance(given, int):
            index = indices(shape, given, dtype, x.device)
        else:
            index = given.astype(dtype)
            known = given.cell.node.bounds
            if not known or known[0] < 0:
                index = where(index < 0, index + length, index)
        positions = positions * length + index
    return positions


def _combine_sorted(name: str, x: Tensor, positions: Tensor, terms: Tensor) -> None:
    """Sort by position, scan each run of equal positions, and store the last total of each run."""
    positions, order = sort.sort_with_order(positions)
    terms, numbers = search.take(terms, order), arange(positions.size, dtypes.int32, x.device)
    coordinates = search.unravel(positions, x.shape)
    present = gather(x, coordinates, positions.shape)
    if name == "multiply" and terms.dtype in dtypes.FLOATING:
        is_first = (positions != roll(positions, 1, 0)) | (numbers == 0)
        totals = running_product(
            where(is_first, present * terms, terms),
            lambda op, values, dtype: _segmented_scan(op, positions, values.astype(dtype)),
        )
    else:
        totals = apply(name, present, _segmented_scan(name, positions, terms))
    is_last = (positions != roll(positions, -1, 0)) | (numbers == positions.size - 1)
    scatter(x, coordinates, positions.shape, totals, mask=is_last, unique=True)


def _segmented_scan(name: str, keys: Tensor, x: Tensor) -> Tensor:
    """The scan of a vector, begun again wherever its sorted ``keys`` change."""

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
