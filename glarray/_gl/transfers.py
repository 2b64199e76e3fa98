"""Moving bytes between host memory and textures, a bounded piece at a time."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glarray._gl import constants as c
from glarray._gl import host_copy
from glarray._gl.commands import READ_BARRIER, Commands
from glarray._gl.functions import Functions
from glarray._gl.pool import Pool
from glarray._gl.programs import ProgramCache, covering_source
from glarray._gl.staging import Bytes, Stage, Staging, copy_mapped
from glarray._gl.texture_config import Storage, TextureConfig
from glarray._gl.textures import FORMATS, Buffer, Texture
from glarray._integers import ceil_div, floor_power_of_two

PIECE_BYTES = 64 * 2**20
STAGE_BYTES = 64 * 2**20
# A buffer this small is read soonest without a stage. NVIDIA may move all of one that is read so.
MOST_DIRECT_BYTES = 2**16
LEAST_STAGED_UPLOAD = 2**18  # below this the driver's own queue is as fast
_FLOATS_TO_WORDS = """
uniform uvec4 params[1];
uniform highp sampler2D input0;
layout(location = 0) out uvec4 result;
void main() {
    result = floatBitsToUint(texelFetch(input0, ivec2(gl_FragCoord.xy) + ivec2(params[0].xy), 0));
}
"""


class _Pixels(NamedTuple):
    """The form in which ``glReadPixels`` gives the texels of some storage."""

    storage: Storage
    layout: int
    component: int
    channels: int
    channel_bytes: int

    def nbytes(self, rows: int) -> int:
        return rows * self.storage.width * self.channels * self.channel_bytes

    def as_stored(self, read: Bytes) -> Bytes:
        values = read.view(f"u{self.channel_bytes}").reshape(-1, self.channels)
        stored = values[:, : self.storage.channels]
        packed = np.ascontiguousarray(stored, f"u{_channel_bytes(self.storage)}")
        return packed.ravel().view(np.uint8)


def _step(nbytes: int) -> int:
    """How much to stage at a time: little enough to overlap, and enough to share among threads."""
    quarter = floor_power_of_two(nbytes // 4)
    return min(max(quarter, STAGE_BYTES // 8), STAGE_BYTES, nbytes)


def _channel_bytes(storage: Storage) -> int:
    return storage.nbytes // storage.height // storage.width // storage.channels


class _Band(NamedTuple):
    """Some rows of a texture, and which of their bytes are wanted."""

    buffer: Buffer
    row: int
    rows: int
    wanted: slice


class Piece(NamedTuple):
    """Part of a download that is under way: ``nbytes`` in a stage, of which some are wanted."""

    stage: Stage
    nbytes: int
    pixels: _Pixels | None = None
    wanted: slice | None = None


class Transfers:
    """One context's transfers. It is used under the device's lock, with the context current."""

    def __init__(
        self, gl: Functions, config: TextureConfig, pool: Pool, programs: ProgramCache
    ) -> None:
        self._pool = pool
        self._programs = programs
        self._gl = gl
        self._config = config
        self.staging = Staging(gl, persistent=config.staged_transfers)

    def upload(self, host: Bytes, buffer: Buffer) -> None:
        """Write ``host`` at the start of a buffer."""
        gl, texture = self._gl, buffer.texture
        if texture.storage.width:
            self._upload_image(host, texture)
            return
        gl.MemoryBarrier(c.BUFFER_UPDATE_BARRIER_BIT)
        if self._config.staged_transfers and host.size > LEAST_STAGED_UPLOAD:
            self._upload_staged(host, texture)
            return
        gl.BindBuffer(c.COPY_WRITE_BUFFER, texture.buffer)
        for start in range(0, host.size, PIECE_BYTES):
            length = min(PIECE_BYTES, host.size - start)
            gl.BufferSubData(c.COPY_WRITE_BUFFER, start, length, host.ctypes.data + start)

    def download(self, buffer: Buffer, start: int, host: Bytes) -> None:
        """Fill ``host`` with a buffer's bytes from ``start`` on. Half floats count as float32."""
        gl, done = self._gl, 0
        if buffer.storage.width:
            for band in self._bands(buffer, start, host.size):
                part = self._read_rows(band.buffer, band.row, band.rows)[band.wanted]
                host[done : done + part.size] = part
                done += part.size
            return
        gl.MemoryBarrier(c.BUFFER_UPDATE_BARRIER_BIT)
        if not self._config.staged_transfers:
            for done in range(0, host.size, PIECE_BYTES):
                part = host[done : done + PIECE_BYTES]
                copy_mapped(gl, buffer.texture.buffer, start + done, part)
            return
        # The GPU fills one stage while the host empties another.
        step = _step(host.size)
        piece = self._request_bytes(buffer, start, step)
        for done in range(step, host.size, step):
            following = self._request_bytes(buffer, start + done, min(step, host.size - done))
            gl.Flush()
            self.collect(piece, host[done - step :])
            piece = following
        self.collect(piece, host[done:])

    def download_directly(self, buffer: Buffer, start: int, host: NDArray[np.generic]) -> None:
        """Like ``download``, for a small buffer of desktop OpenGL's compute pipeline."""
        gl, first = self._gl, ctypes.c_char.from_buffer(host.data)
        gl.MemoryBarrier(c.BUFFER_UPDATE_BARRIER_BIT)
        gl.BindBuffer(c.COPY_READ_BUFFER, buffer.texture.buffer)
        gl.GetBufferSubData(c.COPY_READ_BUFFER, start, host.nbytes, ctypes.byref(first))

    def request(self, buffer: Buffer, start: int, nbytes: int) -> list[Piece]:
        """Start a download. The buffer may be written or freed at once."""
        if buffer.storage.width:
            pieces = [self._request_rows(band) for band in self._bands(buffer, start, nbytes)]
        else:
            self._gl.MemoryBarrier(c.BUFFER_UPDATE_BARRIER_BIT)
            pieces = [
                self._request_bytes(buffer, start + done, min(STAGE_BYTES, nbytes - done))
                for done in range(0, nbytes, STAGE_BYTES)
            ]
            self._gl.MemoryBarrier(READ_BARRIER)
        self._gl.Flush()
        return pieces

    def collect(self, piece: Piece, host: Bytes) -> int:
        """Wait for a piece, put it at the start of ``host``, and return its size there."""
        stage, nbytes, pixels, wanted = piece
        stage.wait()
        if pixels and wanted:
            read = np.empty(nbytes, np.uint8)
            copy_mapped(self._gl, stage.name, 0, read)
            part = pixels.as_stored(read)[wanted]
            host[: part.size] = part
            return part.size
        if stage.memory.size:
            host_copy.copy(host[:nbytes], stage.memory[:nbytes], stage)
        else:
            copy_mapped(self._gl, stage.name, 0, host[:nbytes])
        return nbytes

    def _copy(self, source: int, start: int, target: int, offset: int, nbytes: int) -> None:
        gl = self._gl
        gl.BindBuffer(c.COPY_READ_BUFFER, source)
        gl.BindBuffer(c.COPY_WRITE_BUFFER, target)
        gl.CopyBufferSubData(c.COPY_READ_BUFFER, c.COPY_WRITE_BUFFER, start, offset, nbytes)

    def _request_bytes(self, buffer: Buffer, start: int, nbytes: int) -> Piece:
        stage = self.staging.take(nbytes)
        self._copy(buffer.texture.buffer, start, stage.claim(), 0, nbytes)
        stage.fence()
        return Piece(stage, nbytes)

    def _upload_staged(self, host: Bytes, texture: Texture) -> None:
        """The host fills one stage while the GPU empties others."""
        step = _step(host.size)
        for start in range(0, host.size, step):
            part = host[start : start + step]
            stage = self.staging.take_idle(step)
            host_copy.copy(stage.memory[: part.size], part, stage)
            self._copy(stage.claim(), 0, texture.buffer, start, part.size)
            stage.fence()
            self._gl.Flush()

    def _upload_image(self, host: Bytes, texture: Texture) -> None:
        gl, storage = self._gl, texture.storage
        _, layout, component = FORMATS[storage.format]
        row_bytes = storage.nbytes // storage.height
        gl.BindTexture(c.TEXTURE_2D, texture.name)

        def write(row: int, rows: int, source: Bytes) -> None:
            region = (0, row, storage.width, rows)
            gl.TexSubImage2D(c.TEXTURE_2D, 0, *region, layout, component, source.ctypes.data)

        whole_rows, rest = divmod(host.size, row_bytes)
        step = max(PIECE_BYTES // row_bytes, 1)
        for row in range(0, whole_rows, step):
            write(row, min(step, whole_rows - row), host[row * row_bytes :])
        if rest:
            last = np.zeros(row_bytes, np.uint8)
            last[:rest] = host[-rest:]
            write(whole_rows, 1, last)

    def _bands(self, buffer: Buffer, start: int, nbytes: int) -> Iterator[_Band]:
        """The rows that hold these bytes, a few at a time, in a format that can be read."""
        storage, end = buffer.storage, start + nbytes
        as_words = storage.sampler == "sampler2D" and not self._config.download_float
        row_bytes = storage.unpacked_bytes // storage.height
        end_row = ceil_div(end, row_bytes)
        step = max(STAGE_BYTES // 16 // row_bytes, 1)  # OpenGL ES may read several times as much
        for row in range(start // row_bytes, end_row, step):
            rows = min(step, end_row - row)
            wanted = slice(max(start - row * row_bytes, 0), end - row * row_bytes)
            if as_words:
                yield _Band(self._draw_words(buffer, row, rows), 0, rows, wanted)
            else:
                yield _Band(buffer, row, rows, wanted)

    def _draw_words(self, floats: Buffer, row: int, rows: int) -> Buffer:
        """Some rows of a float texture as an integer one, which every driver can read."""
        storage = floats.storage
        nbytes = storage.unpacked_bytes // storage.height * rows
        words = self._pool.allocate(storage._replace(nbytes=nbytes, height=rows, channel="32UI"))
        (program,), _ = self._programs.get([covering_source(self._config, _FLOATS_TO_WORDS)])
        commands = Commands(self._gl, self._config)
        commands.draw(program, struct.pack("4I", 0, row, 0, 0), [floats], words, 0, rows)
        commands.submit()
        return words

    def _pixels(self, storage: Storage) -> _Pixels:
        _, layout, component = FORMATS[storage.format]
        if not self._config.es:
            return _Pixels(storage, layout, component, storage.channels, _channel_bytes(storage))
        # OpenGL ES only promises to read four channels of 32 bits.
        _, layout, component = FORMATS["RGBA32F" if component == c.FLOAT else "RGBA32UI"]
        return _Pixels(storage, layout, component, 4, 4)

    def _read_rows(self, buffer: Buffer, row: int, rows: int) -> Bytes:
        gl, pixels = self._gl, self._pixels(buffer.storage)
        read = np.empty(pixels.nbytes(rows), np.uint8)
        region = (0, row, buffer.storage.width, rows)
        gl.BindFramebuffer(c.READ_FRAMEBUFFER, buffer.texture.framebuffer)
        gl.ReadPixels(*region, pixels.layout, pixels.component, read.ctypes.data)
        return pixels.as_stored(read)

    def _request_rows(self, band: _Band) -> Piece:
        gl, pixels = self._gl, self._pixels(band.buffer.storage)
        stage = self.staging.take(pixels.nbytes(band.rows))
        region = (0, band.row, band.buffer.storage.width, band.rows)
        gl.BindFramebuffer(c.READ_FRAMEBUFFER, band.buffer.texture.framebuffer)
        try:
            gl.BindBuffer(c.PIXEL_PACK_BUFFER, stage.claim())
            gl.ReadPixels(*region, pixels.layout, pixels.component, None)
        finally:
            gl.BindBuffer(c.PIXEL_PACK_BUFFER, 0)
        stage.fence()
        return Piece(stage, pixels.nbytes(band.rows), pixels, band.wanted)
