"""A batch of launches, collected as plain calls and then run in one go.

``submit`` runs them in a single loop in C. Python handles signals only between bytecodes, so a
KeyboardInterrupt lands before the batch or after it. A batch assumes nothing about what is bound
when it starts, and holds its buffers and programs until it has run.
"""

from __future__ import annotations

import operator
from collections import deque
from collections.abc import Sequence
from itertools import starmap
from typing import Any

from glarray._flags import flags
from glarray._gl import constants as c
from glarray._gl.functions import Functions
from glarray._gl.programs import Program
from glarray._gl.texture_config import TEXEL_BYTES, TextureConfig
from glarray._gl.textures import Buffer, BufferRange
from glarray._integers import ceil_div

# Copies and transfers issue the barriers that they need themselves.
LAUNCH_BARRIER = c.SHADER_STORAGE_BARRIER_BIT | c.TEXTURE_FETCH_BARRIER_BIT
# Without this after a queued copy, a later launch may overwrite the source before it is read.
READ_BARRIER = c.SHADER_STORAGE_BARRIER_BIT
NAME_BYTES = 4

Mask = Sequence[bool]  # whether each of the four channels is written


def copy_calls(gl: Functions, source: object, target: object, nbytes: int) -> list[tuple[Any, ...]]:
    """The calls that copy between the buffers with these names."""
    return [
        (gl.MemoryBarrier, c.BUFFER_UPDATE_BARRIER_BIT),
        (gl.BindBuffer, c.COPY_READ_BUFFER, source),
        (gl.BindBuffer, c.COPY_WRITE_BUFFER, target),
        (gl.CopyBufferSubData, c.COPY_READ_BUFFER, c.COPY_WRITE_BUFFER, 0, 0, nbytes),
        (gl.MemoryBarrier, READ_BARRIER),
    ]


class Commands:
    """``calls`` holds ``(function, *arguments)`` tuples. Callers may add other C functions."""

    __slots__ = ("_config", "_gl", "_held", "_program", "_ranges", "calls")

    def __init__(self, gl: Functions, config: TextureConfig) -> None:
        self.calls: list[tuple[Any, ...]] = []
        self._gl = gl
        self._config = config
        self._held: list[object] = []
        self._program: Program | None = None
        self._ranges: list[int] = []

    def dispatch(
        self,
        program: Program,
        params: bytes,
        textures: Sequence[Buffer | BufferRange],
        blocks: Sequence[Buffer | BufferRange],
        groups: int,
    ) -> None:
        """Run a compute shader, with ``textures[i]`` on unit i and ``blocks[i]`` at binding i."""
        gl, add = self._gl, self.calls.append
        self._use(program, params)
        if textures:
            self._held += textures
            names = b""
            for operand in textures:
                names += operand.packed_name
            if len(names) == NAME_BYTES * len(textures) and self._config.multi_bind:
                add((gl.BindTextures, 0, len(textures), names))
            else:
                self._bind_each_texture(textures)
        self._held += blocks
        names = b""
        for operand in blocks:
            names += operand.packed_buffer
        if names and len(names) == NAME_BYTES * len(blocks) and self._config.multi_bind:
            add((gl.BindBuffersBase, c.SHADER_STORAGE_BUFFER, 0, len(blocks), names))
        else:
            for index, operand in enumerate(blocks):
                add((gl.BindBufferRange, c.SHADER_STORAGE_BUFFER, index, *self._range(operand)))
        add((gl.DispatchCompute, groups, 1, 1))
        add((gl.MemoryBarrier, LAUNCH_BARRIER))

    def draw(
        self,
        program: Program,
        params: bytes,
        textures: Sequence[Buffer],
        target: Buffer,
        first_row: int,
        rows: int,
        mask: Mask | None = None,
    ) -> None:
        """Run a fragment shader on some rows of ``target``, by drawing one triangle over them."""
        self._prepare_draw(program, params, textures, target)
        self.calls.append((self._gl.Viewport, 0, first_row, target.storage.width, rows))
        self._draw(c.TRIANGLES, 3, mask)

    def draw_points(
        self,
        program: Program,
        params: bytes,
        textures: Sequence[Buffer],
        target: Buffer,
        count: int,
        mask: Mask,
    ) -> None:
        """Draw ``count`` points anywhere in ``target``, writing only the channels in ``mask``."""
        if self._config.faults.vertex_reads_early:
            self.calls.append((self._gl.Finish,))
        self._prepare_draw(program, params, textures, target)
        self.calls.append((self._gl.Viewport, 0, 0, target.storage.width, target.storage.height))
        self._draw(c.POINTS, count, mask)

    def copy(self, source: Buffer, target: Buffer) -> None:
        """Copy between textures of one storage, or as much as fits between two buffers."""
        gl, storage = self._gl, source.storage
        self._held += (source, target)
        if storage.width:
            whole = (0, 0, storage.width, storage.height)
            if self._config.faults.copies_early:
                self.calls.append((gl.Finish,))
            self.calls += (
                (gl.BindFramebuffer, c.READ_FRAMEBUFFER, source.texture.framebuffer),
                (gl.BindFramebuffer, c.DRAW_FRAMEBUFFER, target.texture.framebuffer),
                (gl.BlitFramebuffer, *whole, *whole, c.COLOR_BUFFER_BIT, c.NEAREST),
            )
        else:
            nbytes = min(storage.nbytes, target.storage.nbytes)
            self.calls += copy_calls(gl, source.texture.buffer, target.texture.buffer, nbytes)

    def flush(self) -> None:
        """Have the driver hand the calls so far to the GPU as a job of their own."""
        self.calls.append((self._gl.Flush,))

    def submit(self) -> None:
        """Run the calls, and leave the batch empty for more."""
        gl = self._gl
        try:
            if flags.DEBUG:
                self._run_checked()
            else:
                deque(starmap(operator.call, self.calls), 0)
        finally:
            self.calls.clear()
            self._held.clear()
            self._program = None
            while self._ranges:
                gl.delete(gl.DeleteTextures, self._ranges.pop())

    def _run_checked(self) -> None:
        # An interrupt can land between these calls; that is the price of naming the one that fails.
        for function, *arguments in self.calls:
            function(*arguments)
            self._gl.check(f"the call of {getattr(function, '__name__', function)}")

    def _use(self, program: Program, params: bytes) -> None:
        if program is not self._program:
            self._program = program
            self._held.append(program)
            self.calls.append((self._gl.UseProgram, program.name))
        if params and (location := program.params_location) >= 0:
            # OpenGL ignores the values past the end of an array that the compiler has shortened.
            self.calls.append((self._gl.Uniform4uiv, location, len(params) >> 4, params))

    def _range(self, operand: Buffer | BufferRange) -> tuple[int, int, int]:
        """The buffer's name, and the start and length of as many whole texels as may be bound."""
        buffer, start, length = (
            operand if isinstance(operand, BufferRange) else (operand, 0, operand.storage.nbytes)
        )
        length = max(ceil_div(length, TEXEL_BYTES), 1) * TEXEL_BYTES
        length = min(length, buffer.storage.nbytes - start, self._config.max_binding_bytes)
        return buffer.texture.buffer, start, length

    def _bind_each_texture(self, textures: Sequence[Buffer | BufferRange]) -> None:
        gl, add = self._gl, self.calls.append
        for unit, operand in enumerate(textures):
            add((gl.ActiveTexture, c.TEXTURE0 + unit))
            if (
                isinstance(operand, Buffer)
                and operand.storage.nbytes <= self._config.max_binding_bytes
            ):
                add((gl.BindTexture, c.TEXTURE_BUFFER, operand.texture.name))
            else:
                # A range gets a texture of its own, which lasts until the batch has run.
                self._ranges.append(gl.generate(gl.GenTextures))
                add((gl.BindTexture, c.TEXTURE_BUFFER, self._ranges[-1]))
                add((gl.TexBufferRange, c.TEXTURE_BUFFER, c.RGBA32UI, *self._range(operand)))

    def _draw(self, mode: int, count: int, mask: Mask | None) -> None:
        gl = self._gl
        draw = (gl.DrawArrays, mode, 0, count)
        if mask is None:
            self.calls.append(draw)
        else:
            self.calls += ((gl.ColorMask, *map(int, mask)), draw, (gl.ColorMask, 1, 1, 1, 1))

    def _prepare_draw(
        self, program: Program, params: bytes, textures: Sequence[Buffer], target: Buffer
    ) -> None:
        gl, add = self._gl, self.calls.append
        self._use(program, params)
        self._held += textures
        self._held.append(target)
        for unit, buffer in enumerate(textures):
            add((gl.ActiveTexture, c.TEXTURE0 + unit))
            add((gl.BindTexture, c.TEXTURE_2D, buffer.texture.name))
        add((gl.BindFramebuffer, c.FRAMEBUFFER, target.texture.framebuffer))
