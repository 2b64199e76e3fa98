"""How a write to a part of an array gets NumPy's result without a race.

The write makes a new node from a ``base``. Invocations run in no order, so one may not read an
element of the base's storage that another writes.
"""

from __future__ import annotations

import enum
from typing import NamedTuple


class Method(enum.Enum):
    """The ways to write."""

    # x[2:5] = y. One launch, into the storage of x.
    IN_PLACE = enum.auto()
    # x[1:3] = x[:2]. The value goes to a temporary first, and from there into the storage of x.
    STAGED = enum.auto()
    # old = x.copy(); x[2:5] = y. The storage stays with `old`, and x gets a copy to write into.
    COPY_THEN_WRITE = enum.auto()
    # x[1:-1] += x[2:]. One pass to new storage takes the value inside, and the old x outside.
    OVERLAY = enum.auto()


class Write(NamedTuple):
    """What the choice depends on."""

    base_is_dead: bool  # nothing else needs the old value
    hazard: bool  # the value reads elements of the base that other invocations may write
    can_overlay: bool  # a kernel over the whole array can tell which elements are in the region
    mostly_overwritten: bool  # the region is over half of the array
    draws_points: bool  # a write in place is then a point for each element, which is slow


def choose(write: Write) -> Method:
    """The cheapest safe method. For a large region, one pass over all beats two over a part."""
    direct = write.base_is_dead and not write.hazard
    if write.can_overlay and write.mostly_overwritten and (write.draws_points or not direct):
        return Method.OVERLAY
    if not write.base_is_dead:
        return Method.COPY_THEN_WRITE
    return Method.STAGED if write.hazard else Method.IN_PLACE
