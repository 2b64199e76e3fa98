"""What a plan does, with the slots that it does it on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from glarray._gl.programs import Program
from glarray._kernels.launch import Launch
from glarray._runtime.pacing import Slice
from glarray._schedule.segments import Segment


class BufferCopy(NamedTuple):
    """A copy of a whole buffer, by slots."""

    source: int
    target: int
    nbytes: int
    nodes: Sequence[int]  # the tape's number for each of the segment's
    origins: Sequence[int]  # the segment's nodes that it is for


class BoundLaunch:
    """A launch of a segment. ``slots`` are those of the segment's nodes."""

    __slots__ = ("launch", "nodes", "offsets", "origins", "program", "scalars", "slices", "slots")

    program: Program
    slices: Sequence[Slice]

    def __init__(
        self, launch: Launch, slots: dict[int, int], segment: Segment, origins: Sequence[int]
    ) -> None:
        self.launch, self.slots, self.origins = launch, slots, origins
        # Not the segment itself, whose key would burden Python's collector.
        _, _, self.nodes, self.scalars, self.offsets = segment

    def offset(self, offsets: Sequence[int], number: int | None) -> int:
        """The value of the segment's offset of this number, given the tape's."""
        return 0 if number is None else offsets[self.offsets[number]]


Action = BoundLaunch | BufferCopy
