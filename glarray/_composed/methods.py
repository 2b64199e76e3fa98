"""Binds those of ``Array``'s methods that are compositions."""

from __future__ import annotations

from typing import Any

from glarray._api.array import Array
from glarray._api.conventions.keywords import Out, writing_to
from glarray._api.marker import composite
from glarray._api.methods import method
from glarray._composed import absent, choosing, writing
from glarray._composed import core as xp
from glarray._errors import require_default

for _name in absent.ARRAY_REASONS:
    setattr(Array, _name, absent.absent_attribute(_name))


@method
def choose(self: Array, choices: Any, out: Out = None, mode: str = "raise") -> Array:
    """Each element from the choice that this array names."""
    return choosing.choose(self, choices, out, mode)


@method
def compress(self: Array, condition: Any, axis: int | None = None, out: Out = None) -> Array:
    """The slices along ``axis`` where a vector is true."""
    return choosing.compress(condition, self, axis, out)


@method
def put(self: Array, indices: Any, values: Any, mode: str = "raise") -> None:
    """Write ``values`` at flat indices."""
    writing.put(self, indices, values, mode)


@method
@composite
def sort(
    self: Array,
    axis: int = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool = True,
    descending: bool = False,
) -> None:
    """Sort along ``axis``, in place."""
    require_default("sort", "order", order, None)
    with writing_to(self):
        self[...] = xp.sort(self, axis, kind, stable=stable, descending=descending)


@method
@composite
def partition(
    self: Array,
    kth: Any,
    axis: int = -1,
    kind: str = "introselect",
    order: None = None,
    descending: bool = False,
) -> None:
    """Partition along ``axis``, in place."""
    require_default("partition", "order", order, None)
    with writing_to(self):
        self[...] = xp.partition(self, kth, axis, kind, descending=descending)
