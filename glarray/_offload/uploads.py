"""Keeps the device's copies of small operands, such as the weights that a loop uses again."""

from __future__ import annotations

from typing import Any

import numpy as np

import glarray as xp
from glarray._graph.node import Host
from glarray._offload import memory, policy
from glarray._offload.policy import state

_MOST_BYTES = 1 << 18
_MOST_FORMS = 16
_MOST_ALIKE = 4  # copies of one shape and dtype

# Writes to a NumPy array cannot be watched, so a copy is found by its bytes.
_kept: dict[tuple[tuple[int, ...], np.dtype[Any]], list[tuple[bytes, xp.Array]]] = {}


def copy_of(host: Host) -> xp.Array:
    """A copy on the device, which must not be written to or reach the user."""
    if host.nbytes > _MOST_BYTES or host.size >= policy.threshold():
        state.streak += policy.UPLOAD_COST
        return memory.upload(host)
    form, content = (host.shape, host.dtype), host.tobytes()
    alike = _kept.get(form, [])
    for known, x in alike:
        if known == content and not x.device.driver.closed:
            return x
    state.streak += policy.UPLOAD_COST
    x = memory.upload(np.frombuffer(content, host.dtype).reshape(host.shape))
    if not alike and len(_kept) >= _MOST_FORMS:
        forget()
    _kept[form] = [(content, x), *alike[: _MOST_ALIKE - 1]]
    return x


def forget() -> None:
    """Drop all copies."""
    _kept.clear()
