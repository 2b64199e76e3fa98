"""Accesses: maps from an element's position in C order to its place in storage.

An access is a tuple of ``(size, stride)`` pairs, outermost first, with no axis of size 1 and no
two neighbours that could be one axis. It has forgotten the shape it came from, so a reshape does
not change it, and two accesses are equal exactly when they visit the same places in order.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from math import gcd, prod

Shape = tuple[int, ...]
Access = tuple[tuple[int, int], ...]


def merged(axes: Iterable[tuple[int, int]]) -> Access:
    """The access that walks these ``(size, stride)`` axes."""
    result: list[tuple[int, int]] = []
    for size, stride in axes:
        if size == 1:
            continue
        if result and result[-1][1] == size * stride:
            result[-1] = (result[-1][0] * size, stride)
        else:
            result.append((size, stride))
    return tuple(result)


def dense(size: int) -> Access:
    """The access that visits ``size`` places in order."""
    return () if size == 1 else ((size, 1),)


def dense_strides(shape: Sequence[int]) -> Shape:
    """The strides of C order, in elements."""
    strides, stride = [], 1
    for size in reversed(shape):
        strides.append(stride)
        stride *= size or 1
    return tuple(reversed(strides))


def count(access: Access) -> int:
    """How many elements the access visits."""
    return prod(size for size, _ in access)


def footprint(access: Access) -> int:
    """How many elements it visits, not counting the repeats of a broadcast."""
    return prod(size for size, stride in access if stride)


def reach(access: Iterable[tuple[int, int]]) -> tuple[int, int]:
    """The lowest and the highest place visited, relative to the first."""
    low = high = 0
    for size, stride in access:
        if stride < 0:
            low += (size - 1) * stride
        else:
            high += (size - 1) * stride
    return low, high


def span(access: Iterable[tuple[int, int]]) -> int:
    """How many places lie between the lowest and the highest, both included."""
    low, high = reach(access)
    return high - low + 1


def common_shape(accesses: Iterable[Access], cuts: Iterable[int] = ()) -> Shape | None:
    """The coarsest shape on which all the accesses have strides, if there is one.

    ``cuts`` are further products of trailing sizes that the shape must have.
    """
    bounds = {1, *cuts}
    for access in accesses:
        bound = 1
        for size, _ in reversed(access):
            bound *= size
            bounds.add(bound)
    # Symbols that are equal may both be in the set.
    pairs = [(a, b) for a, b in pairwise(sorted(bounds, reverse=True)) if a != b]
    if any(outer % inner for outer, inner in pairs):
        return None
    return tuple(outer // inner for outer, inner in pairs)


def strides_on(access: Access, shape: Sequence[int]) -> Shape | None:
    """The strides that make ``shape`` walk as ``access`` does, if there are any."""
    remaining = list(access)
    strides = []
    left, stride = 1, 1
    for size in reversed(shape):
        if left == 1 and size > 1:
            left, stride = remaining.pop()
        if left % size:
            return None
        strides.append(stride)
        left //= size
        stride *= size
    return tuple(reversed(strides))


def on_shape(access: Access, shape: Sequence[int]) -> Shape:
    """``strides_on`` for a shape that ``common_shape`` gave."""
    strides = strides_on(access, shape)
    if strides is None:
        raise AssertionError(f"{access} has no strides on {shape}")
    return strides


def covers(view: Access, size: int) -> bool:
    """Whether ``view`` only permutes and broadcasts all of ``size`` elements."""
    expected = 1
    for stride, length in sorted((stride, length) for length, stride in view if stride):
        if stride != expected:
            return False
        expected *= length
    return expected == size


def compose(view: Access, inner: Access) -> Access | None:
    """The access that reads through ``view`` a value which itself reads through ``inner``.

    ``view`` must cover that value. There may be no such access.
    """
    shape = common_shape([inner], [stride for _, stride in view if stride])
    if shape is None:
        return None
    pieces = list(zip(shape, dense_strides(shape), on_shape(inner, shape), strict=True))
    axes = []
    for length, step in view:
        if step:
            axes += [(size, to) for size, at, to in pieces if step <= at < step * length]
        else:
            axes.append((length, 0))
    return merged(axes)


def separate(access: Access, kept: Access) -> tuple[Access, Access] | None:
    """Split an access into its walk over a reduction's kept axes and over its reduced ones.

    ``kept`` maps each input element to its output, so its stride is 0 on the reduced axes.
    """
    shape = common_shape([access, kept])
    if shape is None:
        return None
    axes = list(zip(shape, on_shape(access, shape), on_shape(kept, shape), strict=True))
    return (
        merged((size, stride) for size, stride, keep in axes if keep),
        merged((size, stride) for size, stride, keep in axes if not keep),
    )


def is_nested(access: Access) -> bool:
    """Whether each stride steps over all that the smaller ones reach.

    Slices and transposes are like this. A place can then be divided back into its coordinates.
    """
    reached = 0
    for stride, size in sorted((abs(stride), size) for size, stride in access):
        if stride <= reached:
            return False
        reached += (size - 1) * stride
    return True


def are_disjoint(first: Access, second: Access, distance: int) -> bool:
    """Whether two views, the second so much further on, surely share no element.

    It finds that of two rows, or two columns.
    """
    step, least, most = _overlapping_distances(first, second)
    return bool(step and distance % step) or not least <= distance <= most


@lru_cache(maxsize=1 << 8)
def _overlapping_distances(first: Access, second: Access) -> tuple[int, int, int]:
    """A divisor of the distances at which views may overlap, and the least and the greatest."""
    (low, high), (other_low, other_high) = reach(first), reach(second)
    step = gcd(*[stride for _, stride in first + second])
    return step, low - other_high, high - other_low


def are_all_disjoint(access: Access, least: int, most: int) -> bool:
    """Whether views surely share no element, if the distances between their starts are so long."""
    inner = span([axis for axis in access if abs(axis[1]) < least])
    outer = [axis for axis in access if abs(axis[1]) >= least]
    return inner <= least and is_nested(((most + inner, 1), *outer))
