"""``table[index]``, for a small table and a large index that is on the device.

A Python ``__getitem__`` would triple the cost of a loop over elements. So small arrays have one
only while it seems to pay: they lose it in such a loop, and regain it when NumPy fetches an index.
"""

from __future__ import annotations

import contextlib
from typing import Any

import numpy as np

from glarray._offload import dispatch, policy, table
from glarray._offload.kinds import DeviceArray, HostArray

_PATIENCE = 4096  # plain uses in a row, which cost about as much as fetching one index
_plain_uses = 0
_get_item_of_numpy: Any = np.ndarray.__getitem__


def _is_large_index(key: Any) -> bool:
    return (
        type(key) is DeviceArray
        and key._memory.on_device
        and key._most_elements() >= policy.threshold()
    )


def _get_item(self: HostArray, key: Any) -> Any:
    global _plain_uses
    is_large = any(map(_is_large_index, key if type(key) is tuple else (key,)))
    if is_large and self.size < policy.threshold() and policy.has_opted_in():
        _plain_uses = 0
        return dispatch.call(table.GET_ITEM, (self.view(np.ndarray), key), {})
    _plain_uses += 1
    if _plain_uses >= _PATIENCE:
        with contextlib.suppress(AttributeError):  # another thread was first
            del HostArray.__getitem__
    return _get_item_of_numpy(self, key)


def expect(index: DeviceArray | None = None) -> None:
    """Have look-ups run on the device, from the start or now that one has fetched ``index``."""
    global _plain_uses
    if index is None or _is_large_index(index):
        _plain_uses = 0
        HostArray.__getitem__ = _get_item  # type: ignore[assignment, method-assign]


expect()
