"""The parameters of all of a plan's launches, end to end in one block of memory."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from struct import pack
from typing import Any

from glarray._runtime.actions import BoundLaunch, SharedLaunch


class Parameters:
    """The fixed words are written once. ``set`` fills in a run's scalars and where its views start.

    A launch on the compute pipeline has a copy for each slice, with its first group in word 0.
    """

    def __init__(self, launches: Sequence[BoundLaunch], scalars: Sequence[bytes]) -> None:
        self._starts: list[tuple[int, int, int]] = []  # a word, its offset's number, and a shift
        self._scalars: list[tuple[int, int, int]] = []  # a range of bytes, and its scalar's number
        self._in_part: list[tuple[int, BoundLaunch, Any]] = []  # a word, and its launch and Start
        data = bytearray()
        for action in launches:
            action.params_at = len(data)
            for first, _, _ in action.slices if action.launch.target is None else [(0, 0, False)]:
                begin = len(data)
                self._append(data, action, scalars)
                if first:
                    data[begin : begin + 4] = pack("<I", first)
                if type(action) is SharedLaunch:
                    for header, member in action.records:
                        data += header
                        self._append(data, member, scalars)
                action.params_bytes = len(data) - begin
        self.memory = (ctypes.c_char * len(data)).from_buffer(data)
        self.bytes = memoryview(data)
        self._words = self.bytes.cast("I")

    def _append(self, data: bytearray, action: BoundLaunch, scalars: Sequence[bytes]) -> None:
        launch, first = action.launch, len(data) >> 2
        data += pack(f"<{len(launch.words)}I", *launch.words)
        for start in launch.starts:
            word, offset, shift, binding = start
            if binding.length or offset is None:
                self._in_part.append((first + word, action, start))
            else:
                self._starts.append((first + word, action.offsets[offset], shift))
        for number in launch.scalars:
            begin, own = len(data), action.scalars[number]
            data += scalars[own]
            self._scalars.append((begin, len(data), own))
        data += launch.padding

    def set(self, scalars: Sequence[bytes], offsets: Sequence[int], alignment: int) -> None:
        """Write a run's values. ``alignment`` is that of a binding of a part of a buffer."""
        words, view = self._words, self.bytes
        for word, number, shift in self._starts:
            words[word] = (offsets[number] + shift) & 0xFFFFFFFF
        for begin, end, number in self._scalars:
            view[begin:end] = scalars[number]
        for word, action, (_, offset, shift, binding) in self._in_part:
            start = action.range_start(binding, offsets, alignment)
            words[word] = (action.offset(offsets, offset) + shift - start) & 0xFFFFFFFF
