"""Copies between glarray's storage and an application's textures and buffers, on the GPU.

Every copy goes through a buffer object that holds the bytes as NumPy would lay them out. On the
compute pipeline that is the storage itself. On the fragment pipeline it is a temporary one, which
is copied to or from a texture of 32-bit words.

The application's objects are never left bound, so that it can free them.
"""

from __future__ import annotations

import contextlib
import ctypes
from collections.abc import Iterator

from glarray._errors import DriverError
from glarray._gl import constants as c
from glarray._gl.interop import constants as g
from glarray._gl.interop.formats import NAMED, Image, bound_image
from glarray._gl.interop.guests import Guest
from glarray._gl.interop.state import take_errors
from glarray._gl.textures import FORMATS, Buffer


class Exchange:
    """The copies of the public function ``name``. Use it through ``guest.exchange``."""

    def __init__(self, name: str, guest: Guest) -> None:
        self._name = name
        self._guest = guest
        self._gl = guest.context.gl

    @contextlib.contextmanager
    def _attempt(self, problem: str) -> Iterator[None]:
        """An error in the block is the application's object's doing, and harms no array."""
        gl = self._gl
        gl.check(self._name)
        try:
            yield
        finally:
            errors = take_errors(gl)
        if c.CONTEXT_LOST in errors:
            gl.fail(c.CONTEXT_LOST, self._name)
        gl.check(self._name)
        if c.OUT_OF_MEMORY in errors:
            raise MemoryError(f"{self._name}: the driver is out of memory")
        if errors:
            raise ValueError(f"{self._name}: {problem}")

    @contextlib.contextmanager
    def _bound(self, target: int, name: int) -> Iterator[None]:
        bind = self._gl.BindTexture if target == c.TEXTURE_2D else self._gl.BindBuffer
        try:
            bind(target, name)
            yield
        finally:
            bind(target, 0)

    @contextlib.contextmanager
    def _bytes_of(self, buffer: Buffer, *, changing: bool) -> Iterator[int]:
        """A buffer object with the bytes of our storage, to be either read or filled."""
        gl, storage = self._gl, buffer.storage
        if not storage.width:
            gl.MemoryBarrier(c.BUFFER_UPDATE_BARRIER_BIT | g.PIXEL_BUFFER_BARRIER_BIT)
            yield buffer.texture.buffer
            return
        everything = (0, 0, storage.width, storage.height, *FORMATS[storage.format][1:], None)
        temporary = self.new_buffer(storage.nbytes)
        try:
            if not changing:
                gl.BindFramebuffer(c.READ_FRAMEBUFFER, buffer.texture.framebuffer)
                with (
                    self._attempt("this driver reads only packed textures; leave PACK unset"),
                    self._bound(c.PIXEL_PACK_BUFFER, temporary),
                ):
                    gl.ReadPixels(*everything)
            yield temporary
            if changing:
                gl.BindTexture(c.TEXTURE_2D, buffer.texture.name)
                with self._bound(g.PIXEL_UNPACK_BUFFER, temporary):
                    gl.TexSubImage2D(c.TEXTURE_2D, 0, *everything)
        finally:
            gl.delete(gl.DeleteBuffers, temporary)

    # Buffers

    def new_buffer(self, nbytes: int) -> int:
        """A buffer object with undefined contents."""
        gl = self._gl
        name = gl.generate(gl.GenBuffers)
        try:
            with (
                self._attempt(f"the driver refused a buffer of {nbytes:,} bytes"),
                self._bound(c.COPY_WRITE_BUFFER, name),
            ):
                gl.BufferData(c.COPY_WRITE_BUFFER, nbytes, None, c.DYNAMIC_COPY)
        except BaseException:
            gl.delete(gl.DeleteBuffers, name)
            raise
        return name

    def buffer_bytes(self, name: int) -> int:
        """The size of a buffer object."""
        gl, size = self._gl, ctypes.c_int64()
        if not gl.IsBuffer(name) & 0xFF:
            raise ValueError(f"{self._name}: {name} is not a buffer of the current context")
        with self._bound(c.COPY_READ_BUFFER, name):
            gl.GetBufferParameteri64v(c.COPY_READ_BUFFER, g.BUFFER_SIZE, ctypes.byref(size))
        return size.value

    def _copy(self, source: int, target: int, starts: tuple[int, int], nbytes: int) -> None:
        with (
            self._attempt("the buffer cannot be copied while it is mapped"),
            self._bound(c.COPY_READ_BUFFER, source),
            self._bound(c.COPY_WRITE_BUFFER, target),
        ):
            self._gl.CopyBufferSubData(c.COPY_READ_BUFFER, c.COPY_WRITE_BUFFER, *starts, nbytes)

    def read_buffer(self, name: int, start: int, nbytes: int, target: Buffer) -> None:
        """Copy a range of a buffer object to the start of our storage."""
        with self._bytes_of(target, changing=True) as ours:
            self._copy(name, ours, (start, 0), nbytes)

    def write_buffer(self, name: int, start: int, nbytes: int, source: Buffer) -> None:
        """Copy the start of our storage to a range of a buffer object."""
        with self._bytes_of(source, changing=False) as ours:
            self._copy(ours, name, (0, start), nbytes)

    # Textures

    def new_texture(self, height: int, width: int, format: str) -> int:
        """A complete 2-D texture with undefined contents."""
        gl, (internal, pixel) = self._gl, NAMED[format]
        device = self._guest.capabilities
        filters = not pixel.is_integer and not (
            device.es
            and format.endswith("32f")
            and "GL_OES_texture_float_linear" not in device.extensions
        )
        name = gl.generate(gl.GenTextures)
        problem = (
            f"the driver refused a {format} texture of {width} by {height} pixels. Its longest"
            f" side is {device.max_texture_size}"
        )
        try:
            with self._attempt(problem), self._bound(c.TEXTURE_2D, name):
                for which in (c.TEXTURE_MIN_FILTER, c.TEXTURE_MAG_FILTER):
                    gl.TexParameteri(c.TEXTURE_2D, which, g.LINEAR if filters else c.NEAREST)
                for which in (g.TEXTURE_WRAP_S, g.TEXTURE_WRAP_T):
                    gl.TexParameteri(c.TEXTURE_2D, which, g.CLAMP_TO_EDGE)
                gl.TexImage2D(c.TEXTURE_2D, 0, internal, width, height, 0, *pixel.transfer, None)
        except BaseException:
            gl.delete(gl.DeleteTextures, name)
            raise
        return name

    def image(self, name: int) -> Image:
        """The size and the pixels of a texture."""
        gl, device = self._gl, self._guest.capabilities
        if device.es and device.version < (3, 1):
            raise DriverError(f"{self._name}: OpenGL ES 3.0 cannot tell a texture's size")
        if not gl.IsTexture(name) & 0xFF:
            raise ValueError(f"{self._name}: {name} is not a texture of the current context")
        with (
            self._attempt(f"texture {name} is not a plain 2-D texture"),
            self._bound(c.TEXTURE_2D, name),
        ):
            image = bound_image(gl)
        if image is None:
            raise ValueError(f"{self._name}: texture {name} has no red or depth values at level 0")
        return image

    def as_read(self, image: Image) -> Image:
        """The form in which ``read_texture`` delivers an image."""
        es = self._guest.config.es
        return image._replace(pixel=image.pixel.as_es_reads_it()) if es else image

    def read_texture(self, name: int, image: Image, target: Buffer) -> None:
        """Copy a texture, in the form that ``as_read`` gave, to the start of our storage."""
        gl = self._gl
        with (
            self._bytes_of(target, changing=True) as ours,
            self._attempt(f"this driver cannot read the format of texture {name}"),
            self._bound(c.PIXEL_PACK_BUFFER, ours),
        ):
            if self._guest.config.es:
                self._read_attached(name, image)
            else:
                with self._bound(c.TEXTURE_2D, name):
                    gl.GetTexImage(c.TEXTURE_2D, 0, *image.pixel.transfer, None)

    def _read_attached(self, name: int, image: Image) -> None:
        gl, target = self._gl, c.READ_FRAMEBUFFER
        framebuffer = gl.generate(gl.GenFramebuffers)
        try:
            gl.BindFramebuffer(target, framebuffer)
            gl.FramebufferTexture2D(target, c.COLOR_ATTACHMENT0, c.TEXTURE_2D, name, 0)
            gl.ReadPixels(0, 0, image.width, image.height, *image.pixel.transfer, None)
        finally:
            gl.delete(gl.DeleteFramebuffers, framebuffer)

    def write_texture(self, name: int, image: Image, source: Buffer) -> None:
        """Copy the start of our storage over a texture."""
        region = (0, 0, image.width, image.height)
        with (
            self._bytes_of(source, changing=False) as ours,
            self._attempt(f"this driver cannot write the format of texture {name}"),
            self._bound(g.PIXEL_UNPACK_BUFFER, ours),
            self._bound(c.TEXTURE_2D, name),
        ):
            self._gl.TexSubImage2D(c.TEXTURE_2D, 0, *region, *image.pixel.transfer, None)
