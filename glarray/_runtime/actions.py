"""What a plan does, with the slots that it does it on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from glarray._gl.programs import Program
from glarray._kernels.launch import Binding, Launch
from glarray._runtime.pacing import Slice
from glarray._schedule.segments import Segment


class BufferCopy(NamedTuple):
    """A copy of a whole buffer, by slots."""

    source: int
    target: int
    nbytes: int
    node: int  # of the tape

    def recorded(self) -> list[int]:
        """The tape's nodes that it is for."""
        return [self.node]


class BoundLaunch:
    """A launch of a segment. ``slots`` are those of the segment's nodes."""

    __slots__ = (
        "launch",
        "nodes",
        "offsets",
        "origins",
        "params_at",
        "params_bytes",
        "program",
        "scalars",
        "slices",
        "slots",
    )

    program: Program
    params_at: int  # in the plan's Parameters
    params_bytes: int  # for each slice
    slices: Sequence[Slice]

    def __init__(
        self, launch: Launch, slots: dict[int, int], segment: Segment, origins: Sequence[int]
    ) -> None:
        self.launch, self.slots, self.origins = launch, slots, origins
        # Not the segment itself, whose key would burden Python's collector.
        _, _, self.nodes, self.scalars, self.offsets = segment

    def ops(self) -> tuple[str, ...]:
        """The ops that it computes."""
        return self.launch.ops

    def recorded(self) -> list[int]:
        """The tape's nodes that it is for."""
        return [self.nodes[node] for node in self.origins]

    def offset(self, offsets: Sequence[int], number: int | None) -> int:
        """The value of the segment's offset of this number, given the tape's."""
        return 0 if number is None else offsets[self.offsets[number]]

    def range_start(self, binding: Binding, offsets: Sequence[int], alignment: int) -> int:
        """The first element of a binding of a part of a buffer."""
        grain = alignment // binding.itemsize
        return (self.offset(offsets, binding.offset) + binding.low) // grain * grain


class SharedLaunch(BoundLaunch):
    """The launch of a sequence. Each record is a header, and the launch that it stands for."""

    __slots__ = ("records",)

    def __init__(
        self, launch: Launch, slots: dict[int, int], records: list[tuple[bytes, BoundLaunch]]
    ) -> None:
        self.launch, self.slots, self.records = launch, slots, records
        self.scalars = self.offsets = ()

    def ops(self) -> tuple[str, ...]:
        """The ops of all its members."""
        return tuple({op: None for _, member in self.records for op in member.ops()})

    def recorded(self) -> list[int]:
        """The tape's nodes that its members are for."""
        return [node for _, member in self.records for node in member.recorded()]


Action = BoundLaunch | BufferCopy
