"""The parameters of all of a plan's launches, end to end in one block of memory."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from struct import pack
from typing import Any

import numpy as np

from glarray._gl.script import Picker, picker
from glarray._runtime.actions import BoundLaunch, SharedLaunch


class Parameters:
    """The fixed words are written once. ``set`` fills in a run's scalars and where its views start.

    A launch on the compute pipeline has a copy for each slice, with its first group in word 0.
    """

    def __init__(self, launches: Sequence[BoundLaunch], scalars: Sequence[bytes]) -> None:
        self._starts: list[tuple[int, int, int]] = []  # a word, its offset's number, and a shift
        self._scalars: list[tuple[slice, Picker]] = []  # a launch's bytes, and which go there
        self._in_part: list[tuple[int, BoundLaunch, Any]] = []  # a word, and its launch and Start
        self._written: tuple[object, object] = scalars, None  # the latest scalars and offsets
        data, sliced = bytearray(), []
        for action in launches:
            begin = action.params_at = len(data)
            self._append(data, action, scalars)
            if type(action) is SharedLaunch:
                for header, member in action.records:
                    data += header
                    self._append(data, member, scalars)
            action.params_bytes = len(data) - begin
            if action.launch.target is None and len(action.slices) > 1:
                data += data[begin:] * (len(action.slices) - 1)
                sliced.append(action)
        self.memory = (ctypes.c_char * len(data)).from_buffer(data)
        self.bytes = memoryview(data)
        self._words = self.bytes.cast("I")
        self._copies = []  # the words that later slices take from the first, and those
        for action in sliced:
            shape = len(action.slices), action.params_bytes >> 2
            rows = np.ndarray(shape, np.uint32, data, action.params_at)
            rows[:, 0] = [first for first, _, _ in action.slices]
            self._copies.append((rows[1:, 1:], rows[0, 1:]))

    def _append(self, data: bytearray, action: BoundLaunch, scalars: Sequence[bytes]) -> None:
        launch, first = action.launch, len(data) >> 2
        data += pack(f"<{len(launch.words)}I", *launch.words)
        for start in launch.starts:
            word, offset, shift, binding = start
            if binding.length or offset is None:
                self._in_part.append((first + word, action, start))
            else:
                self._starts.append((first + word, action.offsets[offset], shift))
        if launch.scalars:
            begin, pick = len(data), picker([action.scalars[number] for number in launch.scalars])
            data += b"".join(pick(scalars))
            self._scalars.append((slice(begin, len(data)), pick))
        data += launch.padding

    def set(self, scalars: Sequence[bytes], offsets: Sequence[int], alignment: int) -> None:
        """Write a run's values. ``alignment`` is that of a binding of a part of a buffer.

        Most loops repeat their scalars, or their offsets, from run to run.
        """
        words, view = self._words, self.bytes
        (old_scalars, old_offsets), self._written = self._written, (None, None)  # if interrupted
        if offsets != old_offsets:
            for word, number, shift in self._starts:
                words[word] = (offsets[number] + shift) & 0xFFFFFFFF
        if scalars != old_scalars:
            for place, pick in self._scalars:
                view[place] = b"".join(pick(scalars))
        for word, action, (_, offset, shift, binding) in self._in_part:
            start = action.range_start(binding, offsets, alignment)
            words[word] = (action.offset(offsets, offset) + shift - start) & 0xFFFFFFFF
        for later, first in self._copies:
            later[...] = first
        self._written = scalars, offsets
