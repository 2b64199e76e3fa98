"""Choosing elements by conditions, and ordering or binning them by keys."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from glarray._api.array import Array
from glarray._api.conventions.arguments import arrays_of, axis_of
from glarray._api.conventions.conversion import SCALAR_TYPES
from glarray._api.conventions.keywords import Out, call_into
from glarray._api.indexing import by_mode
from glarray._api.marker import composite
from glarray._composed import core as xp
from glarray._composed.conventions import beside, composed, scalar_if_0d, whole

__all__ = [
    "choose",
    "compress",
    "digitize",
    "extract",
    "lexsort",
    "piecewise",
    "select",
    "sort_complex",
]


def _promoted(model: Array, choices: Sequence[Any]) -> list[Array]:
    given = [x if type(x) in SCALAR_TYPES else beside(model, x) for x in choices]
    dtype = xp.result_type(*given)
    return [xp.asarray(x, dtype, device=model.device) for x in given]


@composed
def select(condlist: Sequence[Any], choicelist: Sequence[Any], default: Any = 0) -> Array:
    """Each element from the choice of the first condition that holds there, or else ``default``.

    >>> x = asarray([-2, 1, 3])
    >>> print(select([x < 0, x > 1], [-1, 1]))
    [-1  0  1]
    """
    if not len(condlist) == len(choicelist) > 0:
        raise ValueError("there must be as many choices as conditions, and at least one")
    conditions = arrays_of("select", condlist)
    if any(x.dtype is not xp.bool for x in conditions):
        raise TypeError("each condition must be an array of booleans")
    *choices, result = _promoted(conditions[0], [*choicelist, default])
    for condition, choice in zip(conditions[::-1], choices[::-1], strict=True):
        result = xp.where(condition, choice, result)
    return result


@composed
def choose(a: Any, choices: Sequence[Any], out: Out = None, mode: str = "raise") -> Array:
    """Each element from the choice that ``a`` names. ``mode`` is "raise", "wrap" or "clip".

    >>> print(choose([1, 0], [[1, 2], [3, 4]]))
    [3 2]
    """
    if out is not None:
        return call_into("choose", out, choose, a, choices, mode=mode)
    numbers = whole(given := xp.asarray(a), given)
    numbers, *parts = xp.broadcast_arrays(numbers, *_promoted(numbers, list(choices)))
    numbers = by_mode(numbers, len(parts), mode)
    return scalar_if_0d(xp.take_along_axis(xp.stack(parts), numbers[None], 0)[0, ...])


@composed
def compress(condition: Any, a: Array, axis: int | None = None, out: Out = None) -> Array:
    """The slices along ``axis`` where a vector is true. It reads their number back.

    >>> print(compress([0, 1, 1], [5, 6, 7]))
    [6 7]
    """
    x = xp.asarray(a)
    chosen = beside(x, condition)
    if chosen.ndim != 1:
        raise ValueError(f"condition must be a vector, got shape {chosen.shape}")
    return xp.take(x, xp.flatnonzero(chosen), axis, out)


@composed
def extract(condition: Any, arr: Array) -> Array:
    """The elements where ``condition`` is true, in flat order. It reads their number back.

    >>> print(extract([0, 1, 1], [5, 6, 7]))
    [6 7]
    """
    x = xp.asarray(arr)
    return compress(beside(x, condition).ravel(), x)


@composite
def piecewise(x: Array, condlist: Any, funclist: Sequence[Any], *args: Any, **kw: Any) -> Array:
    """Where each condition holds, its constant or function of ``x``. One more is the default.

    Waits for the number of elements that each function gets.

    >>> x = asarray([-2, 3])
    >>> print(piecewise(x, [x < 0], [0, square]))
    [0 9]
    """
    source = xp.asarray(x)
    masks = beside(source, condlist).astype(bool)
    masks = masks[None] if masks.ndim == source.ndim else masks
    conditions = list(masks)
    if len(funclist) == len(conditions) + 1:
        conditions.append(~masks.any(0))
    if len(funclist) != len(conditions):
        raise ValueError(f"piecewise: {len(funclist)} functions do not fit {len(masks)} conditions")
    result = xp.zeros_like(source)
    for chosen, rule in zip(conditions, funclist, strict=True):
        if not callable(rule):
            result[chosen] = rule
        elif (values := source[chosen]).size:
            result[chosen] = rule(values, *args, **kw)
    return result


@composed
def digitize(x: Any, bins: Any, right: bool = False) -> Array:
    """The bin of each element, among edges that ascend or descend. It reads back which they do.

    >>> print(digitize([0.5, 2.5], [1, 2]))
    [0 2]
    """
    values, edges = arrays_of("digitize", (x, bins))
    if "c" in (values.dtype.kind, edges.dtype.kind):
        raise TypeError("not defined for complex numbers")
    if edges.ndim != 1:
        raise ValueError(f"bins must be a vector, got shape {edges.shape}")
    side: Any = "left" if right else "right"
    rises, falls = edges[1:] > edges[:-1], edges[1:] < edges[:-1]
    turns = rises[edges[1:] != edges[:-1]]  # the first decides, and NaN is no rise
    ascends = not turns.size or bool(turns[0])
    if (falls if ascends else rises).any():
        raise ValueError("bins must ascend or descend")
    if ascends:
        return xp.searchsorted(edges, values, side)
    return len(edges) - xp.searchsorted(edges[::-1], values, side)


@composed
def lexsort(keys: Any, axis: int = -1) -> Array:
    """The indices that sort by the last key, and break ties by the ones before it.

    >>> print(lexsort([[2, 1, 0], [5, 5, 9]]))
    [1 0 2]
    """
    columns = arrays_of("lexsort", keys)
    if not columns:
        raise TypeError("at least one key is needed")
    if len({x.shape for x in columns}) > 1:
        raise ValueError("the keys need one shape")
    if not columns[0].ndim:
        return xp.zeros_like(columns[0], int)[()]
    axis = axis_of("lexsort", axis, columns[0].ndim)
    order = xp.argsort(columns[0], axis)
    for key in columns[1:]:
        moves = xp.argsort(xp.take_along_axis(key, order, axis), axis)
        order = xp.take_along_axis(order, moves, axis)
    return order


@composed
def sort_complex(a: Array) -> Array:
    """A sorted copy along the last axis, as complex numbers.

    >>> print(sort_complex([2, 1j]))
    [0.+1.j 2.+0.j]
    """
    x = xp.sort(a)
    is_narrow = x.dtype.kind in "iu" and x.itemsize <= 2
    return x if x.dtype.kind == "c" else x.astype(xp.complex64 if is_narrow else complex)
