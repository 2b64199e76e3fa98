"""Compute launches whose calls are built once, and then run many times.

The calls take their parameters and buffer names by address. So a run only rewrites those in memory.
OpenGL copies the values during each call.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from glarray._gl import constants as c
from glarray._gl.commands import LAUNCH_BARRIER, NAME_BYTES, copy_calls
from glarray._gl.functions import Functions
from glarray._gl.programs import Program
from glarray._gl.textures import Buffer

# The GPU starts after the first launch, and is handed ever larger shares of the rest.
_FLUSH_GROWTH = 8
_LEAST_AFTER_FLUSH = 2  # launches, for a flush to be worth its cost


class Dispatch(NamedTuple):
    """A launch on whole buffers, which are given by their positions in a run's list of buffers.

    One with no ``blocks`` goes on with the bindings of the last.
    """

    program: Program
    params_at: int
    params_bytes: int
    textures: Sequence[int]
    blocks: Sequence[int]
    groups: int
    flush: bool = False  # whether to submit the calls before it
    barrier: bool = True  # whether the next step is to wait for it


class Transfer(NamedTuple):
    """A copy between the two buffers at the positions in ``blocks``."""

    blocks: tuple[int, int]
    nbytes: int


Picker = Callable[[Sequence[bytes]], Sequence[bytes]]


def picker(positions: Sequence[int]) -> Picker:
    """A function that takes the items at one or more positions from a list."""
    if len(positions) == 1:
        return itemgetter(slice(positions[0], positions[0] + 1))
    return itemgetter(*positions)


class Script:
    """``calls`` are for a batch. Every buffer must be one that can be bound whole."""

    def __init__(
        self,
        gl: Functions,
        steps: Sequence[Dispatch | Transfer],
        params: ctypes.Array[Any],
        *,
        multi_bind: bool,
    ) -> None:
        dispatches = [step for step in steps if isinstance(step, Dispatch)]
        textures = [position for dispatch in dispatches for position in dispatch.textures]
        blocks = [position for step in steps for position in step.blocks]
        self._dispatches = dispatches  # which keep their programs alive
        self._pick_textures = picker(textures) if textures else None
        self._pick_blocks = picker(blocks)
        self._params = params
        self._textures = _Arena(NAME_BYTES * len(textures))
        self._blocks = _Arena(NAME_BYTES * len(blocks))
        self.calls: list[tuple[Any, ...]] = []
        bind = self._bind_together if multi_bind else self._bind_each
        current, flush_at = None, 1
        for done, step in enumerate(steps, 1):
            if isinstance(step, Transfer):
                source, target = self._blocks.reserve_name(), self._blocks.reserve_name()
                self.calls += copy_calls(gl, source, target, step.nbytes)
            else:
                if step.flush:
                    self.calls.append((gl.Flush,))
                if step.program is not current:
                    current = step.program
                    self.calls.append((gl.UseProgram, current.name))
                if step.blocks:
                    bind(gl, step)
                self._dispatch(gl, step)
            if done == flush_at and len(steps) - done >= _LEAST_AFTER_FLUSH:
                self.calls.append((gl.Flush,))
                flush_at *= _FLUSH_GROWTH

    def _bind_together(self, gl: Functions, dispatch: Dispatch) -> None:
        if count := len(dispatch.textures):
            names = self._textures.reserve(NAME_BYTES * count)
            self.calls.append((gl.BindTextures, 0, count, names))
        count = len(dispatch.blocks)
        names = self._blocks.reserve(NAME_BYTES * count)
        self.calls.append((gl.BindBuffersBase, c.SHADER_STORAGE_BUFFER, 0, count, names))

    def _bind_each(self, gl: Functions, dispatch: Dispatch) -> None:
        add = self.calls.append
        for unit in range(len(dispatch.textures)):
            add((gl.ActiveTexture, c.TEXTURE0 + unit))
            add((gl.BindTexture, c.TEXTURE_BUFFER, self._textures.reserve_name()))
        for index in range(len(dispatch.blocks)):
            add((gl.BindBufferBase, c.SHADER_STORAGE_BUFFER, index, self._blocks.reserve_name()))

    def _dispatch(self, gl: Functions, dispatch: Dispatch) -> None:
        location, params = dispatch.program.params_location, dispatch.params_bytes
        address = ctypes.byref(self._params, dispatch.params_at)
        if params and location >= 0:
            self.calls.append((gl.Uniform4uiv, location, params >> 4, address))
        self.calls.append((gl.DispatchCompute, dispatch.groups, 1, 1))
        if dispatch.barrier:
            self.calls.append((gl.MemoryBarrier, LAUNCH_BARRIER))

    def bind(self, buffers: Sequence[Buffer]) -> None:
        """Set the buffers of the next run, which the caller holds."""
        self._blocks.view[:] = b"".join(self._pick_blocks([b.packed_buffer for b in buffers]))
        if self._pick_textures:
            self._textures.view[:] = b"".join(self._pick_textures([b.packed_name for b in buffers]))


class _Arena:
    """Memory that never moves. Assigning ``view`` anything of another length raises."""

    def __init__(self, nbytes: int) -> None:
        self._memory = (ctypes.c_char * nbytes)()
        self._reserved = 0
        self.view = memoryview(self._memory).cast("B") if nbytes else memoryview(bytearray())

    def reserve_name(self) -> ctypes.c_uint:
        """The next word, as an argument that a call reads when it is made."""
        self._reserved += NAME_BYTES
        return ctypes.c_uint.from_buffer(self._memory, self._reserved - NAME_BYTES)

    def reserve(self, nbytes: int) -> object:
        """A pointer to the next so many bytes."""
        self._reserved += nbytes
        return ctypes.byref(self._memory, self._reserved - nbytes)
