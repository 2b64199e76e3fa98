"""Reductions, scans and scattered updates by any elementwise function of two tensors.

One that is associative and commutative takes a logarithmic number of passes. Any other takes a
pass for each element of the axis, which is the first one here.
"""

from __future__ import annotations

from collections.abc import Callable

from glarray._algorithms import search, sort
from glarray._algorithms.scan import scan
from glarray._recording.creation import arange
from glarray._recording.indexing import scatter
from glarray._recording.joining import join
from glarray._recording.tensor import Tensor, apply, where
from glarray._recording.transfer import extremes

Combine = Callable[[Tensor, Tensor], Tensor]


def fold(combine: Combine, x: Tensor, *, any_order: bool) -> Tensor:
    """The slices of a tensor that has some, combined."""
    while any_order and (half := x.shape[0] // 2):
        paired = combine(x[:half], x[half : 2 * half])
        x = join([paired, x[-1:]], 0, x.dtype) if x.shape[0] % 2 else paired
    total = x[0]
    for k in range(1, x.shape[0]):
        total = combine(total, x[k])
    return total.copy()


def running_fold(combine: Combine, x: Tensor, *, any_order: bool) -> Tensor:
    """Each slice combined with all those before it."""
    length, result = x.shape[0], x.copy()
    if any_order:
        for distance in [1 << bit for bit in range(max(length - 1, 0).bit_length())]:
            result[distance:] = combine(result[:-distance], result[distance:])
    else:
        for k in range(1, length):
            result[k] = combine(result[k - 1], x[k])
    return result


def fold_segments(
    combine: Combine, x: Tensor, starts: Tensor, lengths: Tensor, *, any_order: bool
) -> Tensor:
    """``fold`` of each run of so many slices, at least one. Waits for the greatest length."""
    total, places, left = search.take(x, starts), starts + 1, lengths - 1
    column = (..., *(None,) * (x.ndim - 1))
    longest = extremes(left)[1] if left.size else 0
    # Slice k of `runs` combines `width` slices from k on. A length takes one for each of its bits.
    runs, width = x, 1
    for step in range(longest.bit_length() if any_order else longest):
        if any_order and step:
            runs, width = combine(runs[:-width], runs[width:]), 2 * width
        is_taken = (left & width) != 0 if any_order else left > step
        run = search.take(runs, apply("minimum", places, runs.shape[0] - 1))
        total = where(is_taken[column], combine(total, run), total)
        places = where(is_taken, places + width, places)
    return total


def update_in_turn(
    function: Callable[..., Tensor], x: Tensor, positions: Tensor, *values: Tensor
) -> None:
    """``x[p] = function(x[p], value)`` for each position in turn. All are vectors.

    A pass takes each position's next turn, so this waits for how often they repeat.
    """
    ordered, order = sort.sort_with_order(positions)
    numbers = arange(ordered.size, order.dtype, x.device)
    is_first = ordered != search.take(ordered, apply("maximum", numbers - 1, 0))
    turns = numbers - scan("maximum", where(is_first, numbers, 0), 0, numbers.dtype)
    operands = [search.take(value, order) for value in values]
    for turn in range(extremes(turns)[1] + 1):
        results = function(search.take(x, ordered), *operands).astype(x.dtype)
        scatter(x, [ordered], ordered.shape, results, mask=turns == turn, unique=True)
