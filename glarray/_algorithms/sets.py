"""Distinct values and membership. The two zeros are one value, and no NaN is any."""

from glarray import _dtypes as dtypes
from glarray._algorithms import search, sort
from glarray._algorithms.scan import scan
from glarray._algorithms.scatter_add import count
from glarray._kernels.primitive import Primitive
from glarray._kernels.types import representation
from glarray._recording.creation import INT32_LIMIT, arange, place_dtype, unwritten
from glarray._recording.indexing import bounds, gather, roll, scatter, with_bounds
from glarray._recording.primitives import compute, is_tuned
from glarray._recording.tensor import Tensor, apply, full, where

# Not `!=`, by which subnormals equal zero on hardware that flushes them.
_DIFFER = Primitive(
    "differ",
    "bool element($T a, $T b) { return ${LESS}_$T(a, b) || ${LESS}_$T(b, a) || isnan_$T(a); }",
    size=12,
)


def _differ(first: Tensor, second: Tensor) -> Tensor:
    return compute(
        _DIFFER,
        first.shape,
        dtypes.bool,
        operands=[first, second],
        axes=(),
        constants={"T": first.dtype, "LESS": search.comparison_of(first.dtype)},
    )


class Runs:
    """The runs of equal values in the sorted elements of a tensor. Reads their number back.

    ``first_indices`` and ``inverse`` need ``with_order``, which makes the sort slower.
    """

    def __init__(self, x: Tensor, *, with_order: bool) -> None:
        self._shape, flat = x.shape, x.reshape((x.size,))
        if with_order:
            self._sorted, self._order = sort.sort_with_order(flat)
        else:
            self._sorted = sort.sort(flat)
        self._bounds = flat.cell.node.bounds  # which sorting may have found
        is_first = arange(x.size, place_dtype(x.size), x.device) == 0
        self._is_start = _differ(self._sorted, roll(self._sorted, 1, 0)) | is_first
        self._starts = search.true_indices(self._is_start)

    def values(self) -> Tensor:
        """The value of each run, in ascending order."""
        values = search.take(self._sorted, self._starts)
        return values if self._bounds is None else with_bounds(values, *self._bounds)

    def counts(self) -> Tensor:
        """The length of each run."""
        size = self._sorted.size
        gaps = roll(self._starts, -1, 0) - self._starts
        return search.as_index(where(gaps > 0, gaps, gaps + size), size + 1)

    def first_indices(self) -> Tensor:
        """Where each run's value first occurs in the flattened tensor."""
        return search.as_index(search.take(self._order, self._starts), self._sorted.size)

    def inverse(self) -> Tensor:
        """The run of each element."""
        order = self._order
        runs = unwritten(order.shape, order.dtype, order.device)
        numbers = scan("add", self._is_start, 0, order.dtype) - 1
        scatter(runs, [order], order.shape, numbers, unique=True)
        return search.as_index(runs.reshape(self._shape), self._starts.size)


class Tally:
    """What ``Runs`` tells, for integers in a range so short that each of it can be counted."""

    def __init__(self, x: Tensor, low: int, high: int) -> None:
        self._x, self._low, self._high = x, low, high
        self._counts = count(self._places().reshape((x.size,)), high - low + 1)
        self._present = search.true_indices(self._counts > 0)

    def _places(self) -> Tensor:
        wide = self._x.astype(representation(self._x.dtype).sorted_as)
        return (wide - self._low).astype(dtypes.int32)

    def values(self) -> Tensor:
        """The values that occur, in ascending order."""
        dtype = self._x.dtype
        values = self._present.astype(representation(dtype).sorted_as) + self._low
        return with_bounds(values.astype(dtype), self._low, self._high)

    def counts(self) -> Tensor:
        """How often each occurs."""
        return search.take(self._counts, self._present)

    def first_indices(self) -> Tensor:
        """Where each first occurs in the flattened tensor."""
        size, device = self._x.size, self._x.device
        from_end = full(self._counts.shape, 0, dtypes.uint32, device)
        places, numbers = self._places().reshape((size,)), arange(size, dtypes.uint32, device)
        scatter(from_end, [places], (size,), size - numbers, combine="max")
        return search.as_index(size - search.take(from_end, self._present), size)

    def inverse(self) -> Tensor:
        """Which of them each element is."""
        numbers = scan("add", self._counts > 0, 0, dtypes.int32) - 1
        return search.as_index(search.take(numbers, self._places()), self._present.size)


def distinct(x: Tensor, *, with_order: bool) -> Runs | Tally:
    """The distinct values of a tensor. ``with_order`` is as for ``Runs``."""
    large = x.device.config.tuning.radix_least_size <= x.size < INT32_LIMIT
    if x.dtype in dtypes.INTEGER and large and is_tuned(x.device):
        low, high = bounds(x, (-x.size // 2, x.size // 2))
        if high - low <= x.size:
            return Tally(x, low, high)
    return Runs(x, with_order=with_order)


def isin(x: Tensor, members: Tensor) -> Tensor:
    """Whether each element of ``x`` equals one of ``members``."""
    if not members.size:
        return full(x.shape, False, dtypes.bool, x.device)
    dtype = x.device.promote_to_compare(x.dtype, members.dtype)
    if dtype in dtypes.FLOATING and {x.dtype, members.dtype} <= dtypes.INTEGER:
        # No dtype holds both uint64 and a signed one, but they share only what int64 holds.
        wide = dtypes.int64 if members.dtype in dtypes.SIGNED else dtypes.uint64
        return (x.astype(dtypes.int64) >= 0) & isin(x.astype(wide), members.astype(wide))
    x, ordered = x.astype(dtype), sort.sort(members.astype(dtype).reshape((members.size,)))
    positions = apply("minimum", search.searchsorted(ordered, x), members.size - 1)
    return ~_differ(x, gather(ordered, [positions], x.shape))
