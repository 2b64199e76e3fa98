"""The OpenGL objects behind one allocation, and the leases that the layers above hold on them."""

from __future__ import annotations

import struct
from typing import NamedTuple

from glarray._gl import constants as c
from glarray._gl.functions import Functions
from glarray._gl.texture_config import Storage, TextureConfig

# The internal format, and the layout and component type of the same bytes on the host.
FORMATS = {
    "R8UI": (c.R8UI, c.RED_INTEGER, c.UNSIGNED_BYTE),
    "R16UI": (c.R16UI, c.RED_INTEGER, c.UNSIGNED_SHORT),
    "R32UI": (c.R32UI, c.RED_INTEGER, c.UNSIGNED_INT),
    "R16F": (c.R16F, c.RED, c.HALF_FLOAT),
    "R32F": (c.R32F, c.RED, c.FLOAT),
    "RG32UI": (c.RG32UI, c.RG_INTEGER, c.UNSIGNED_INT),
    "RGBA8UI": (c.RGBA8UI, c.RGBA_INTEGER, c.UNSIGNED_BYTE),
    "RGBA16UI": (c.RGBA16UI, c.RGBA_INTEGER, c.UNSIGNED_SHORT),
    "RGBA32UI": (c.RGBA32UI, c.RGBA_INTEGER, c.UNSIGNED_INT),
    "RGBA16F": (c.RGBA16F, c.RGBA, c.HALF_FLOAT),
    "RGBA32F": (c.RGBA32F, c.RGBA, c.FLOAT),
}


class Texture:
    """A buffer with a buffer texture on it, or a 2-D texture with a framebuffer on it.

    The caller checks ``glGetError`` after constructing one, and deletes it on failure.
    """

    __slots__ = ("buffer", "framebuffer", "name", "packed_buffer", "packed_name", "storage")

    def __init__(self, gl: Functions, config: TextureConfig, storage: Storage) -> None:
        self.storage = storage
        self.name = gl.generate(gl.GenTextures)
        self.buffer = self.framebuffer = 0
        # The names as C arrays' items. Empty unless this is a buffer that can be bound whole.
        self.packed_name = self.packed_buffer = b""
        if storage.width:
            self._create_image(gl)
        else:
            self._create_buffer(gl, config)

    def _create_buffer(self, gl: Functions, config: TextureConfig) -> None:
        nbytes = self.storage.nbytes
        self.buffer = gl.generate(gl.GenBuffers)
        gl.BindBuffer(c.COPY_WRITE_BUFFER, self.buffer)
        if config.staged_transfers:
            # A buffer that can never be mapped gives the driver no reason to move it to the host.
            gl.BufferStorage(c.COPY_WRITE_BUFFER, nbytes, None, c.DYNAMIC_STORAGE_BIT)
        else:
            gl.BufferData(c.COPY_WRITE_BUFFER, nbytes, None, c.DYNAMIC_COPY)
        if nbytes <= config.max_binding_bytes:
            if config.buffer_textures:
                gl.BindTexture(c.TEXTURE_BUFFER, self.name)
                gl.TexBuffer(c.TEXTURE_BUFFER, c.RGBA32UI, self.buffer)
            self.packed_name = struct.pack("I", self.name)
            self.packed_buffer = struct.pack("I", self.buffer)

    def _create_image(self, gl: Functions) -> None:
        storage = self.storage
        internal, layout, component = FORMATS[storage.format]
        gl.BindTexture(c.TEXTURE_2D, self.name)
        # With any other filter the texture is incomplete, and reads as zeros.
        gl.TexParameteri(c.TEXTURE_2D, c.TEXTURE_MIN_FILTER, c.NEAREST)
        gl.TexParameteri(c.TEXTURE_2D, c.TEXTURE_MAG_FILTER, c.NEAREST)
        gl.TexImage2D(
            c.TEXTURE_2D, 0, internal, storage.width, storage.height, 0, layout, component, None
        )
        self.framebuffer = gl.generate(gl.GenFramebuffers)
        gl.BindFramebuffer(c.FRAMEBUFFER, self.framebuffer)
        gl.FramebufferTexture2D(c.FRAMEBUFFER, c.COLOR_ATTACHMENT0, c.TEXTURE_2D, self.name, 0)

    def delete(self, gl: Functions) -> None:
        """Free the objects. The driver keeps the memory until queued work is done with it."""
        gl.delete(gl.DeleteFramebuffers, self.framebuffer)
        gl.delete(gl.DeleteTextures, self.name)
        gl.delete(gl.DeleteBuffers, self.buffer)


class Buffer:
    """A lease on a texture, which returns to the pool when the last reference to this goes."""

    __slots__ = ("__weakref__", "packed_buffer", "packed_name", "storage", "texture")

    def __init__(self, texture: Texture) -> None:
        self.texture = texture
        self.storage = texture.storage
        self.packed_name = texture.packed_name
        self.packed_buffer = texture.packed_buffer


class BufferRange(NamedTuple):
    """A range of a buffer, in bytes. ``start`` is a multiple of the binding alignment."""

    buffer: Buffer
    start: int
    length: int

    @property
    def packed_name(self) -> bytes:
        """Empty: a window is bound by a call of its own."""
        return b""

    @property
    def packed_buffer(self) -> bytes:
        """Empty: a window is bound by a call of its own."""
        return b""
