"""Selections: ``x[mask]`` before anything has needed its length.

Finding the length takes a read-back, and gathering the elements several passes. Elementwise work,
a write under the same mask and a reduction need neither: they go over all of ``x``, and the mask
says which results count.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any
from weakref import ref

from glarray import _dtypes as dtypes
from glarray._algorithms import search
from glarray._algorithms.search.compaction import true_indices
from glarray._algorithms.search.indices import unravel
from glarray._graph.layout import Layout
from glarray._kernels.reduction import identity
from glarray._recording.indexing import gather
from glarray._recording.tensor import Tensor, where
from glarray._runtime.device import Device

# A selection keeps all of its array alive. So few may wait, and none of a large part of memory.
MOST_WAITING = 8
_MEMORY_SHARE = 32


class Selection:
    """The elements or slices of ``values`` at which ``mask``, over its leading axes, is true.

    Nothing writes to either tensor. Once ``compacted`` is called, they are gone.
    """

    __slots__ = ("__weakref__", "_result", "layout", "mask", "values")

    def __init__(self, values: Tensor, mask: Tensor) -> None:
        self.values, self.mask, self.layout = values, mask, values.layout
        self._result: Tensor | None = None
        _note(self, values.layout.device)

    @property
    def is_waiting(self) -> bool:
        """Whether it has yet to be compacted. Hold the device's lock while that matters."""
        return self._result is None

    @property
    def ndim(self) -> int:
        """The number of axes once it is compacted."""
        return self.values.ndim - self.mask.ndim + 1

    def compacted(self) -> Tensor:
        """The chosen elements in a tensor of their own. This reads their number back."""
        with self.layout.device.driver.lock:
            if self._result is None:
                self._result = _compact(self.values, self.mask)
                del self.values, self.mask
            return self._result

    def spread_mask(self) -> Tensor:
        """The mask, with axes that let it broadcast against the values."""
        extra = self.ndim - 1
        return self.mask[(..., *(None,) * extra)] if extra else self.mask

    def padded(self, op: str) -> Tensor:
        """The values, with the identity of a reduction in place of those that are not chosen."""
        dtype = self.layout.dtype
        neutral = identity(op, dtype)
        return where(
            self.spread_mask(), self.values, bool(neutral) if dtype is dtypes.bool else neutral
        )


def _compact(values: Tensor, mask: Tensor) -> Tensor:
    places, rest = true_indices(mask.reshape((mask.size,))), values.shape[mask.ndim :]
    if (rows := values.layout.reshaped((mask.size, *rest))) is not None:
        return search.take(Tensor(values.cell, rows, values.offset), places)
    leading = [index[(..., *(None,) * len(rest))] for index in unravel(places, mask.shape)]
    return gather(values, [*leading, *range(1, len(rest) + 1)], (places.size, *rest))


def _waiting(device: Device) -> list[Selection]:
    return [x for handle in device.selections if (x := handle()) is not None and x.is_waiting]


def _note(selection: Selection, device: Device) -> None:
    with device.driver.lock:
        if len(device.selections) >= MOST_WAITING:
            waiting = _waiting(device)
            for oldest in waiting[: 1 - MOST_WAITING]:
                oldest.compacted()
            device.selections = list(map(ref, waiting[1 - MOST_WAITING :]))
        device.selections.append(ref(selection))


def compact_all(device: Device) -> None:
    """Compact the device's selections that still wait."""
    with device.driver.lock:
        for selection in _waiting(device):
            selection.compacted()


def _may_be_kept(layout: Layout) -> bool:
    return bool(layout.size * layout.dtype.itemsize * _MEMORY_SHARE <= layout.device.driver.budget)


def can_wait(values: Tensor, mask: Tensor) -> bool:
    """Whether ``mask`` covers leading axes of ``values``, and a selection may keep those."""
    layout, shape = values.layout, mask.layout.shape
    if not (shape and layout.size) or shape != layout.shape[: len(shape)]:
        return False
    return _may_be_kept(layout) and mask.layout.device is layout.device


def _as_it_is_now(x: Tensor) -> Tensor:
    """A small view of a large array is copied, so that it lets go of the rest."""
    return x.at_origin() if _may_be_kept(x.cell.node.layout) else x.copy()


def select(values: Tensor, mask: Tensor) -> Selection:
    """``values[mask]`` as they are now, given ``can_wait``."""
    return Selection(_as_it_is_now(values), _as_it_is_now(mask))


def are_same(first: Tensor, second: Tensor) -> bool:
    """Whether two masks are surely equal, as the two in ``x[x > 0] = -x[x > 0]`` are."""
    if first.layout is not second.layout or first.offset != second.offset:
        return False
    one, other = first.cell.node, second.cell.node
    return one is other or first.device.tape.compute_alike(one, other)


def apply_to(compute: Callable[..., Tensor], operands: Sequence[Any]) -> Selection | None:
    """An elementwise function of operands, some of them selections, if none need be compacted.

    They need the same mask and as many axes, and a tensor may not reach the axis that it shortens.
    """
    selections = [x for x in operands if type(x) is Selection]
    first = selections[0]
    with first.layout.device.driver.lock:
        if not all(x.is_waiting for x in selections):
            return None
        mask, ndim = first.mask, first.ndim
        if any(x.ndim != ndim or not are_same(x.mask, mask) for x in selections[1:]):
            return None
        if any(type(x) is Tensor and x.ndim >= ndim for x in operands):
            return None
        try:
            result = compute(*[x.values if type(x) is Selection else x for x in operands])
        except ValueError:  # the message is to have the true shapes
            return None
        return Selection(result, mask) if can_wait(result, mask) else None
