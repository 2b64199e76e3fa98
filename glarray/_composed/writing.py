"""Functions that change an array in place."""

from __future__ import annotations

from typing import Any

import numpy as np

from glarray._api.array import Array
from glarray._api.conventions.conversion import SCALAR_TYPES
from glarray._api.conventions.keywords import writing_to
from glarray._api.indexing import by_mode
from glarray._composed import core as xp
from glarray._composed.conventions import beside, composed, whole, writable
from glarray._composed.editing import resize
from glarray._composed.index_tricks import diag_indices_from

__all__ = ["copyto", "fill_diagonal", "place", "put", "putmask"]


def _flat_values(target: Array, values: Any) -> Array:
    return xp.ravel(xp.asarray(values, target.dtype, device=target.device))


def _mask_for(target: Array, mask: Any) -> Array:
    chosen = beside(target, mask).astype(bool, copy=False)
    if chosen.size != target.size:
        raise ValueError(f"the mask needs {target.size} elements, got shape {chosen.shape}")
    return chosen.reshape(target.shape)


@composed
def copyto(dst: Array, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    """Write ``src`` to ``dst``, wherever ``where`` is true. A NumPy ``dst`` gets a download.

    >>> x = arange(3)
    >>> copyto(x, 7, where=x > 0)
    >>> print(x)
    [0 7 7]
    """
    if isinstance(dst, np.ndarray):
        source = src.to_numpy() if isinstance(src, Array) else src
        np.copyto(dst, source, casting, np.asarray(where))
        return
    target = writable("dst", dst)
    source = src if type(src) in SCALAR_TYPES else beside(target, src)
    own = source.dtype if isinstance(source, Array) else xp.result_type(target, source)
    if not np.can_cast(own.dtype, target.dtype.dtype, casting):
        raise TypeError(f"cannot cast {own} to {target.dtype} under the rule {casting!r}")
    with writing_to(target):
        if where is not True:
            source = xp.where(beside(target, where), xp.asarray(source, target.dtype), target)
        target[...] = source


@composed
def put(a: Array, ind: Any, v: Any, mode: str = "raise") -> None:
    """Write ``v``, repeated as needed, at flat indices. ``mode`` is "raise", "wrap" or "clip".

    >>> x = arange(3)
    >>> put(x, [0, 2], 7)
    >>> print(x)
    [7 1 7]
    """
    target = writable("a", a)
    places, values = whole(target, ind).ravel(), _flat_values(target, v)
    if places.size and not target.size:
        raise IndexError("an empty array has no element to replace")
    if places.size and values.size:
        places = places if mode == "raise" else by_mode(places, target.size, mode)
        with writing_to(target):
            flat = target.flatten()
            flat[places] = resize(values, places.size)
            target[...] = flat.reshape(target.shape)


@composed
def putmask(a: Array, /, mask: Any, values: Any) -> None:
    """Where ``mask`` is true, write what ``resize(values, a.shape)`` has there.

    >>> x = arange(4)
    >>> putmask(x, x > 0, [7, 8])
    >>> print(x)
    [0 8 7 8]
    """
    target = writable("a", a)
    chosen, source = _mask_for(target, mask), _flat_values(target, values)
    if source.size:
        with writing_to(target):
            target[...] = xp.where(chosen, resize(source, target.shape), target)


@composed
def place(arr: Array, mask: Any, vals: Any) -> None:
    """Write ``vals`` in order, repeated as needed, to the elements where ``mask`` is true.

    >>> x = arange(4)
    >>> place(x, x > 0, [7, 8])
    >>> print(x)
    [0 7 8 7]
    """
    target = writable("arr", arr)
    chosen, source = _mask_for(target, mask), _flat_values(target, vals)
    if source.size:
        turns = (xp.cumsum(chosen).reshape(target.shape) - 1) % source.size
        with writing_to(target):
            target[...] = xp.where(chosen, source[turns], target)
    elif chosen.any():
        raise ValueError("vals is empty")


@composed
def fill_diagonal(a: Array, val: Any, wrap: bool = False) -> None:
    """Write ``val`` along the main diagonal. With ``wrap`` it starts again down a tall matrix.

    May wait, to check the indices that it computes.

    >>> x = zeros((2, 2))
    >>> fill_diagonal(x, 7)
    >>> x.tolist()
    [[7.0, 0.0], [0.0, 7.0]]
    """
    target = writable("a", a)
    if target.ndim == 2:
        rows, columns = target.shape
        turns = xp.arange(rows if wrap else min(rows, columns), device=target.device)
        if wrap:
            turns = turns[turns % (columns + 1) < columns]
        key: tuple[Array, ...] = turns, turns % (columns + 1)
    else:
        key = diag_indices_from(target)
    if (values := _flat_values(target, val)).size:
        target[key] = resize(values, key[0].size)
