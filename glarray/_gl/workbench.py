"""A place to try small shaders on a device, apart from its arrays, its limits and its counters."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from glarray._dtypes import BY_NAME, DType
from glarray._gl.commands import Commands
from glarray._gl.functions import Functions
from glarray._gl.pool import Pool
from glarray._gl.programs import Program, ProgramCache
from glarray._gl.texture_config import TextureConfig
from glarray._gl.textures import Buffer
from glarray._gl.transfers import Transfers

_CAPACITY = 64 * 2**20
_LEAST_BINDING_BYTES = 2**20
_LEAST_TEXTURE_SIZE = 256


def plain(config: TextureConfig) -> TextureConfig:
    """A configuration without what flags may have set: half floats, and tiny limits."""
    return dataclasses.replace(
        config,
        float_channel="32UI",
        max_binding_bytes=max(config.max_binding_bytes, _LEAST_BINDING_BYTES),
        max_texture_size=max(config.max_texture_size, _LEAST_TEXTURE_SIZE),
    )


class Workbench:
    """Use it in a ``with`` block, with the context current. Its textures end with the block."""

    def __init__(self, gl: Functions, config: TextureConfig, programs: ProgramCache) -> None:
        self.gl = gl
        self.config = config
        self.programs = programs
        self._pool = Pool(gl, config, _CAPACITY, limited=False)
        self._transfers = Transfers(gl, config, self._pool, programs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._transfers.staging.close()
        self._pool.close()

    def allocate(self, dtype: DType, size: int) -> Buffer:
        """A buffer with undefined contents."""
        return self._pool.allocate(self.config.storage(dtype, size))

    def upload(self, host: NDArray[Any]) -> Buffer:
        """A buffer with the elements of a contiguous vector."""
        buffer = self.allocate(BY_NAME[host.dtype.name], host.size)
        self._transfers.upload(host.view(np.uint8), buffer)
        return buffer

    def download(self, buffer: Buffer, dtype: DType, size: int) -> NDArray[Any]:
        """The first elements of a buffer."""
        host = np.zeros(size, dtype.dtype)
        self._transfers.download(buffer, 0, host.view(np.uint8))
        return host

    def run(
        self, program: Program, params: bytes, inputs: Sequence[Buffer], output: Buffer, units: int
    ) -> None:
        """Launch so many work groups, or draw so many rows, with the bindings of a kernel."""
        commands = Commands(self.gl, self.config)
        if not program.source.compute:
            commands.draw(program, params, inputs, output, 0, units)
        elif self.config.texel_reads:
            commands.dispatch(program, params, inputs, [output], units)
        else:
            commands.dispatch(program, params, [], [output, *inputs], units)
        commands.submit()
