"""Makes a call with NumPy, and turns its results into arrays that can go to the device."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from glarray._flags import flags
from glarray._graph.node import Host
from glarray._offload import memory, policy
from glarray._offload.kinds import DeviceArray, HostArray, of_host
from glarray._offload.memory import Memory

CONTAINERS = (list, tuple)
_HOLDS_ARRAYS = frozenset({DeviceArray, list, tuple})


def substituted(value: Any, replace: Callable[[DeviceArray], Any]) -> Any:
    """``value``, with a replacement for each device array in it or in its lists and tuples."""
    kind = type(value)
    if kind is DeviceArray:
        return replace(value)
    if kind in CONTAINERS and not _HOLDS_ARRAYS.isdisjoint(map(type, value)):
        items = [substituted(item, replace) for item in value]
        is_same = all(new is old for new, old in zip(items, value, strict=True))
        return value if is_same else kind(items)
    return value


def _owner(x: Host) -> Any:
    """What holds the bytes of ``x``: the last array among its bases, or another object."""
    while isinstance(base := np.ndarray.base.__get__(x), np.ndarray):
        x = base
    return x


def _mapped(result: Any, adopt: Callable[[Host], Any]) -> Any:
    kind = type(result)
    if kind is np.ndarray or kind is HostArray:
        return adopt(result)
    if kind is list and result and type(result[0]) in (np.ndarray, HostArray):
        return [_mapped(item, adopt) for item in result]
    if kind is tuple or (issubclass(kind, tuple) and hasattr(kind, "_make")):
        return getattr(kind, "_make", tuple)([_mapped(item, adopt) for item in result])
    return result


def as_small(x: Any) -> Any:
    """A result that stays on the host."""
    return x.view(HostArray) if type(x) is np.ndarray and x.dtype.kind in "biufc" else x


def adopted(result: Any, given: Sequence[Any], *, is_private: bool) -> Any:
    """The results of a call on the NumPy arrays ``given``.

    ``is_private`` says that it met no other object, which could have kept a new result too.
    """
    if type(result) is np.ndarray and not given and result.size < policy.threshold():
        return as_small(result)
    memories: dict[int, Memory] = {}

    def adopt(x: Host) -> Any:
        if any(x is argument for argument in given):
            return x
        if not (is_private and x.ndim and x.size >= policy.threshold()):
            return as_small(x)
        owner = _owner(x)
        is_new = owner.flags.owndata and not any(owner is _owner(other) for other in given)
        if not is_new or x.dtype.kind not in "biufc":
            return as_small(x)
        if flags.OFFLOAD_FLOAT32 and x.dtype in policy.DOUBLES and policy.device_dtypes():
            x = owner = x.astype(policy.DOUBLES[x.dtype])
        # A memory has one owner, so views of a second result must not be able to reach it.
        is_whole = x.nbytes == owner.nbytes and type(result) in (np.ndarray, HostArray)
        if not (is_whole or x is owner) or not {x.dtype, owner.dtype} <= policy.device_dtypes():
            return as_small(x)
        own = memories.setdefault(id(owner), memory.on_host(np.asarray(owner)))
        return of_host(np.asarray(x), own) if own.can_mirror(x) else as_small(x)

    return _mapped(result, adopt)


def call_with_numpy(
    function: Callable[..., Any],
    arguments: tuple[Any, ...],
    keywords: dict[str, Any],
    given: Sequence[Any] = (),
    *,
    written: Sequence[Any] | None = None,
    is_private: bool = False,
    adopts: bool = True,
) -> Any:
    """Call it with each device array's elements lent to it.

    ``written`` lists the arguments that it may change, if those are known. Without ``adopts`` the
    results stay NumPy's own.
    """
    loans: list[tuple[DeviceArray, Host]] = []
    unchanged: dict[Memory, int] = {}  # the version that shows that only this call has borrowed it

    def lend(x: DeviceArray) -> Host:
        for borrowed, view in loans:
            if borrowed is x:
                return view
        with memory.lock:
            own = x._own_memory()
            if own.on_device or own in unchanged:
                unchanged[own] = unchanged.get(own, own.version) + 1
            loans.append((x, x._lent()))
            return loans[-1][1]

    def returned(x: Host) -> Any:
        for borrowed, view in loans:
            if x is view:
                return borrowed
        for borrowed, view in loans if adopts and type(x) is np.ndarray else ():
            own = borrowed._memory
            if x.base is view.base and x.dtype in policy.device_dtypes() and own.can_mirror(x):
                return borrowed._viewed_by(of_host(memory.rebased(x, own.fetch())))
        return x

    named = {name: substituted(value, lend) for name, value in keywords.items()}
    result = _mapped(function(*substituted(arguments, lend), **named), returned)
    if adopts:
        result = adopted(result, given, is_private=is_private)
    del named
    loans.clear()
    if written is not None:
        changed = [x._memory for x in written if type(x) is DeviceArray]
        with memory.lock:
            for own, version in unchanged.items():
                own.on_device |= own.version == version and not (own.is_lent or own in changed)
    return result
