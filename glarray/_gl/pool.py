"""A device's memory: a byte budget, and a bounded pool of textures that await reuse.

A dead lease is only queued, by a C function, so it may die in any thread and at any moment.
Everything else here runs under the device's lock with its context current.
"""

from __future__ import annotations

import gc
import weakref
from collections import deque

from glarray._errors import MemoryLimitWarning, warn
from glarray._flags import flags
from glarray._gl import constants as c
from glarray._gl.functions import Functions
from glarray._gl.texture_config import Storage, TextureConfig
from glarray._gl.textures import Buffer, Texture

_MOST_POOLED_TEXTURES = 4096
_WARNING_SHARE = 0.9  # of MEMORY_LIMIT


class Pool:
    """Hands out leases on textures. ``allocated`` counts the bytes leased and pooled together."""

    def __init__(
        self, gl: Functions, config: TextureConfig, capacity: int, *, limited: bool = True
    ) -> None:
        self._gl = gl
        self._limited = limited  # whether MEMORY_LIMIT applies
        self._config = config
        self._leased: dict[weakref.ref[Buffer], Texture] = {}
        self._returned: deque[weakref.ref[Buffer]] = deque()
        self._free: dict[Storage, list[Texture]] = {}  # longest unused first
        self._warned_at: int | None = None
        self.may_collect_cycles = True  # until it has; the driver sets this for each batch
        self.allocated = self.pooled = self.pooled_textures = self.peak = 0
        self._capacity = capacity
        self._most_pooled = self._capacity // 4
        if config.tuning.most_pooled_bytes is not None:
            self._most_pooled = min(self._most_pooled, config.tuning.most_pooled_bytes)

    @property
    def budget(self) -> int:
        """The most bytes that may be allocated: MEMORY_LIMIT, or else the device's capacity."""
        limit = flags.MEMORY_LIMIT if self._limited else None
        return self._capacity if limit is None else limit

    @property
    def in_use(self) -> int:
        """The bytes that are leased."""
        return self.allocated - self.pooled

    @property
    def textures(self) -> int:
        """How many textures exist."""
        return len(self._leased) + self.pooled_textures

    def require_possible(self, storage: Storage) -> None:
        """Raise if ``storage`` would not fit even with nothing else in use."""
        if storage.nbytes > self.budget:
            raise self._out_of_memory(storage, "that is over the budget")

    def allocate(self, storage: Storage) -> Buffer:
        """Lease a texture, whose contents are undefined."""
        if self._returned:
            self.collect()
        limited = flags.MEMORY_LIMIT is not None and self._limited
        if limited and self.allocated > self.budget:
            self.trim(0)  # the limit was lowered: pooled textures must not get around it
        if textures := self._free.get(storage):
            texture = textures.pop()
            if not textures:
                del self._free[storage]
            self.pooled -= storage.nbytes
            self.pooled_textures -= 1
        else:
            texture = self._create(storage)
        buffer = Buffer(texture)
        self._leased[weakref.ref(buffer, self._returned.append)] = texture
        if self.allocated - self.pooled > self.peak:
            self.peak = self.in_use
        if limited:
            self._warn_near_limit()
        return buffer

    def collect(self) -> None:
        """Move the textures of dead leases into the pool, and keep it within its bounds."""
        while self._returned:
            texture = self._leased.pop(self._returned.popleft())
            self._free.setdefault(texture.storage, []).append(texture)
            self.pooled += texture.storage.nbytes
            self.pooled_textures += 1
        if self.pooled > self._most_pooled or self.pooled_textures > _MOST_POOLED_TEXTURES:
            self.trim(self._most_pooled)

    def trim(self, most_bytes: int) -> None:
        """Delete pooled textures, longest unused first, until at most so many bytes are left."""
        while self._free and (
            self.pooled > most_bytes or self.pooled_textures > _MOST_POOLED_TEXTURES
        ):
            storage, textures = next(iter(self._free.items()))
            if textures:  # an interrupt can leave an empty list behind
                textures.pop().delete(self._gl)
                self.allocated -= storage.nbytes
                self.pooled -= storage.nbytes
                self.pooled_textures -= 1
            if not textures:
                del self._free[storage]

    def close(self) -> None:
        """Delete every texture, leased or not."""
        self.collect()
        self.trim(0)
        while self._leased:
            self._leased.popitem()[1].delete(self._gl)
        self.allocated = 0

    def _create(self, storage: Storage) -> Texture:
        self.require_possible(storage)
        if self.in_use + storage.nbytes > self.budget:
            self._collect_cycles()
        room = self.budget - self.in_use - storage.nbytes
        if room < 0:
            raise self._out_of_memory(storage, "that is over the budget")
        self.trim(room)
        self._gl.check("an allocation")  # so that an earlier error is not taken for this one's
        texture = self._try_create(storage)
        if texture is None:
            self._collect_cycles()
            self.trim(0)
            self._gl.Finish()
            texture = self._try_create(storage)
        if texture is None:
            raise self._out_of_memory(storage, "the driver refused")
        self.allocated += storage.nbytes
        return texture

    def _collect_cycles(self) -> None:
        """Python's collector does not know that a small object can hold much device memory.

        A collection takes long in a large process, so the retries of one batch share the first.
        """
        if self.may_collect_cycles:
            self.may_collect_cycles = False
            gc.collect()
        self.collect()

    def _try_create(self, storage: Storage) -> Texture | None:
        gl = self._gl
        texture = Texture(gl, self._config, storage)
        if not gl.refused() and (
            not storage.width or gl.CheckFramebufferStatus(c.FRAMEBUFFER) == c.FRAMEBUFFER_COMPLETE
        ):
            return texture
        texture.delete(gl)
        return None

    def _warn_near_limit(self) -> None:
        limit = flags.MEMORY_LIMIT
        if limit and limit != self._warned_at and self.in_use >= limit * _WARNING_SHARE:
            self._warned_at = limit
            message = f"arrays hold {self.in_use:,} of the {limit:,} bytes that MEMORY_LIMIT allows"
            warn(message, MemoryLimitWarning)

    def _out_of_memory(self, storage: Storage, reason: str) -> MemoryError:
        limit = " by MEMORY_LIMIT"
        if self.budget == self._capacity:
            limit = ". If the device can use more, set MEMORY_LIMIT to that"
        return MemoryError(
            f"out of device memory: {storage.nbytes:,} bytes were asked for, but {reason}; "
            f"arrays hold {self.in_use:,} and {self.budget:,} are allowed{limit}"
        )
