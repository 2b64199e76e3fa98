"""Buffers in host memory that the GPU copies to and from, each with a fence for its last use.

Like a texture, a stage is reused only once its lease has died, so nothing that is still copying
can meet the next transfer. Everything here runs with the context current.
"""

from __future__ import annotations

import ctypes
import weakref
from collections import deque
from itertools import chain, starmap
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from glarray._gl import constants as c
from glarray._gl.functions import Functions
from glarray._integers import ceil_power_of_two

Bytes = NDArray[np.uint8]

_SMALLEST_BYTES = 2**12
_MOST_KEPT_BYTES = 192 * 2**20
_MOST_KEPT = 32
_MOST_BUSY = 4
_WAIT_NANOSECONDS = 100_000_000  # between chances for Python to handle a signal
_ACCESS = c.MAP_READ_BIT | c.MAP_WRITE_BIT | c.MAP_PERSISTENT_BIT | c.MAP_COHERENT_BIT
_size_of = attrgetter("nbytes")


def copy_mapped(gl: Functions, name: int, start: int, host: Bytes) -> None:
    """Fill ``host`` from a buffer that is not mapped. Waits for whatever writes the buffer."""
    gl.BindBuffer(c.COPY_READ_BUFFER, name)
    # These iterators run in one call, so that no interrupt can leave the buffer mapped.
    mapped = starmap(gl.MapBufferRange, [(c.COPY_READ_BUFFER, start, host.size, c.MAP_READ_BIT)])
    copied = map(ctypes.memmove, [host.ctypes.data], filter(None, mapped), [host.size])
    *_, intact = chain(copied, map(gl.UnmapBuffer, [c.COPY_READ_BUFFER]))
    if not intact:
        gl.fail(gl.GetError() or c.CONTEXT_LOST, "a read-back")
        gl.check("a read-back")


class _StagingBuffer:
    """A buffer, its bytes if it stays mapped, and its fence if it has one."""

    __slots__ = ("fence", "memory", "name", "nbytes", "unfenced")

    def __init__(self, name: int, nbytes: int, memory: Bytes) -> None:
        self.name = name
        self.nbytes = nbytes
        self.memory = memory
        self.fence: int | None = None
        self.unfenced = False  # whether a command after the fence may use it


class Stage:
    """A lease on a staging buffer. Whoever uses ``memory`` must hold the lease meanwhile."""

    __slots__ = ("__weakref__", "_block", "_gl", "memory", "name")

    def __init__(self, gl: Functions, block: _StagingBuffer) -> None:
        self._gl = gl
        self._block = block
        self.name = block.name
        self.memory = block.memory

    def claim(self) -> int:
        """The buffer's name, for a command that ``fence`` is to follow."""
        self._block.unfenced = True
        return self.name

    def fence(self) -> None:
        """Mark the point after which the GPU is done with this stage."""
        gl, block = self._gl, self._block
        earlier, block.fence = block.fence, gl.FenceSync(c.SYNC_GPU_COMMANDS_COMPLETE, 0)
        block.unfenced = False
        if earlier:
            gl.DeleteSync(earlier)

    def is_idle(self, patience: int = 0) -> bool:
        """Whether the GPU is done with this stage, or becomes so within some nanoseconds."""
        if self._block.unfenced:  # an interrupt came between the two
            self.fence()
        gl, fence = self._gl, self._block.fence
        if fence is None:
            return True
        outcome = gl.ClientWaitSync(fence, c.SYNC_FLUSH_COMMANDS_BIT, patience)
        if outcome in (c.ALREADY_SIGNALED, c.CONDITION_SATISFIED):
            return True
        gl.check("waiting for a transfer")
        return False

    def wait(self) -> None:
        """Wait until the GPU is done with this stage."""
        while not self.is_idle(_WAIT_NANOSECONDS):
            pass


class Staging:
    """One context's stages. Unless ``persistent``, they are for reading, with ``copy_mapped``."""

    def __init__(self, gl: Functions, *, persistent: bool) -> None:
        self._gl = gl
        self._persistent = persistent
        self._leased: dict[weakref.ref[Stage], _StagingBuffer] = {}
        self._returned: deque[weakref.ref[Stage]] = deque()
        self._free: list[_StagingBuffer] = []  # longest unused first

    def take_idle(self, nbytes: int) -> Stage:
        """Lease a stage that the host may write. Waits only if several of this size are busy."""
        busy = [self.take(nbytes)]
        while not busy[-1].is_idle():
            if len(busy) == _MOST_BUSY:
                busy[0].wait()
                return busy[0]
            busy.append(self.take(nbytes))
        return busy[-1]

    def take(self, nbytes: int) -> Stage:
        """Lease a stage of at least this size. The GPU may still be using it."""
        nbytes = max(ceil_power_of_two(nbytes), _SMALLEST_BYTES)
        self.trim(_MOST_KEPT_BYTES)
        for block in self._free:
            if block.nbytes == nbytes:
                self._free.remove(block)
                break
        else:
            block = self._create(nbytes)
        stage = Stage(self._gl, block)
        self._leased[weakref.ref(stage, self._returned.append)] = block
        return stage

    def trim(self, most_bytes: int) -> None:
        """Delete unused stages until at most so many bytes are left."""
        free = self._free
        while self._returned:
            free.append(self._leased.pop(self._returned.popleft()))
        while len(free) > _MOST_KEPT or sum(map(_size_of, free)) > most_bytes:
            self._delete(free.pop(0))

    def close(self) -> None:
        """Delete every stage, leased or not."""
        self.trim(0)
        while self._leased:
            self._delete(self._leased.popitem()[1])

    def _create(self, nbytes: int) -> _StagingBuffer:
        gl = self._gl
        gl.check("an allocation")  # so that an earlier error is not taken for this one's
        block = _StagingBuffer(gl.generate(gl.GenBuffers), nbytes, np.empty(0, np.uint8))
        gl.BindBuffer(c.COPY_WRITE_BUFFER, block.name)
        if self._persistent:
            gl.BufferStorage(c.COPY_WRITE_BUFFER, nbytes, None, _ACCESS | c.CLIENT_STORAGE_BIT)
            if address := gl.MapBufferRange(c.COPY_WRITE_BUFFER, 0, nbytes, _ACCESS):
                mapped = (ctypes.c_uint8 * nbytes).from_address(address)
                block.memory = np.frombuffer(memoryview(mapped), np.uint8)
        else:
            gl.BufferData(c.COPY_WRITE_BUFFER, nbytes, None, c.STREAM_READ)
        if gl.refused() or (self._persistent and not block.memory.size):
            self._delete(block)
            raise MemoryError(f"out of host memory: the driver refused {nbytes:,} bytes to stage")
        return block

    def _delete(self, block: _StagingBuffer) -> None:
        if block.fence:
            self._gl.DeleteSync(block.fence)
        self._gl.delete(self._gl.DeleteBuffers, block.name)
