"""Replays a compute plan from prebuilt calls, with no Python for each launch."""

from __future__ import annotations

from collections.abc import Sequence
from struct import Struct, pack
from typing import Any

from glarray._gl.driver import Driver
from glarray._gl.script import Dispatch, Transfer, picker
from glarray._gl.textures import Buffer
from glarray._runtime.actions import Action, BoundLaunch, BufferCopy, SharedLaunch

_pack_word = Struct("<I").pack


def can_replay(actions: Sequence[Action], buffers: Sequence[Buffer]) -> bool:
    """Whether a plan has work to do, and all of it is on buffers that are bound whole."""
    in_part = any(type(x) is BoundLaunch and x.launch.binds_in_part for x in actions)
    return bool(actions) and not in_part and all(buffer.packed_buffer for buffer in buffers)


class Replay:
    """A run's parameters are picked from its scalars, fixed words, and the starts of its views."""

    def __init__(self, driver: Driver, actions: Sequence[Action], scalars: Sequence[bytes]) -> None:
        self._fixed: list[bytes] = []
        self._starts: dict[tuple[int, int], int] = {}  # by the number of an offset, and a shift
        self._first_fixed = len(scalars)
        steps: list[Dispatch | Transfer] = []
        places: list[int] = []  # the starts lie last, in reverse, and so are counted from the end
        for action in actions:
            if isinstance(action, BufferCopy):
                steps.append(Transfer((action.source, action.target), action.nbytes))
                continue
            launch, slots = action.launch, action.slots
            later, nbytes = self._places_of_params(action, 4), 16 * max(launch.vectors, 1)
            for header, member in action.records if type(action) is SharedLaunch else ():
                later += [self._place_of(header), *self._places_of_params(member, 0)]
                nbytes += 16 + 16 * member.launch.vectors
            textures = [slots[binding.node] for binding in launch.textures]
            blocks = [slots[binding.node] for binding in launch.blocks]
            for first, groups, flush in action.slices:  # which differ in the first word
                places += [self._place_of(_pack_word(first)), *later]
                steps.append(Dispatch(action.program, nbytes, textures, blocks, groups, flush))
        self._pick = picker(places)
        self._script = driver.script(steps)

    def _place_of(self, words: bytes) -> int:
        self._fixed.append(words)
        return self._first_fixed + len(self._fixed) - 1

    def _places_of_params(self, action: BoundLaunch, done: int) -> list[int]:
        """The pieces of a launch's parameters, after so many bytes."""
        launch, places = action.launch, []
        packed = pack(f"<{len(launch.words)}I", *launch.words)
        for word, offset, shift, _ in launch.starts:
            if offset is not None:
                start = action.offsets[offset], shift
                places.append(self._place_of(packed[done : 4 * word]))
                places.append(self._starts.setdefault(start, ~len(self._starts)))
                done = 4 * word + 4
        places.append(self._place_of(packed[done:]))
        places += [action.scalars[number] for number in launch.scalars]
        return [*places, self._place_of(launch.padding)]

    def calls_for(
        self, buffers: Sequence[Buffer], scalars: list[bytes], offsets: Sequence[int]
    ) -> list[tuple[Any, ...]]:
        """The calls of one run, which hold until the next."""
        pieces = scalars + self._fixed
        for number, shift in reversed(self._starts):
            pieces.append(_pack_word((offsets[number] + shift) & 0xFFFFFFFF))
        self._script.prepare(b"".join(self._pick(pieces)), buffers)
        return self._script.calls
