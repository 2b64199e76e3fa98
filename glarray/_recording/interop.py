"""Moves tensors to and from an application's textures and buffers, without leaving the GPU."""

from __future__ import annotations

from collections.abc import Callable
from math import prod
from typing import TypeVar

from glarray import _dtypes as dtypes
from glarray._dtypes import DType
from glarray._errors import DriverError
from glarray._gl.interop import formats, guests
from glarray._gl.interop.exchange import Exchange
from glarray._gl.interop.formats import Image, Pixel
from glarray._gl.textures import Buffer
from glarray._graph.access import Shape
from glarray._graph.node import Cell, Node
from glarray._recording.tensor import Tensor, without_elements
from glarray._recording.words import count_words, from_words, to_words
from glarray._runtime import runner
from glarray._runtime.device import Device, device_for

__all__ = ["FORMATS", "FORMAT_ENDINGS", "Image", "Pixel", "Visit", "connect", "visit"]

FORMATS = {name: pixel for name, (_, pixel) in formats.NAMED.items()}
FORMAT_ENDINGS = formats.ENDINGS

_Result = TypeVar("_Result")


def connect(*, share: bool) -> Device:
    """A new default device, in the calling thread's context or in one that shares with it."""
    return device_for(guests.connect(share=share))


class Visit:
    """What one public call can do with the application's objects."""

    def __init__(self, device: Device, exchange: Exchange) -> None:
        self.device = device
        self.exchange = exchange
        self._in_words = not device.config.abilities.buffers

    def _stored(self, x: Tensor) -> Buffer:
        """Storage that starts with the bytes of ``x``."""
        if self._in_words:
            x = to_words(x)
        node = x.copy().cell.node
        runner.finish(self.device, [node])
        buffer: Buffer = node.buffer
        return buffer

    def _received(self, shape: Shape, dtype: DType, fill: Callable[[Buffer], None]) -> Tensor:
        """The tensor whose bytes ``fill`` puts in new storage."""
        layout = self.device.layout("interop", shape, dtype)
        if not layout.size:
            return without_elements(layout)
        if self._in_words:
            words = count_words(layout.size, dtype)
            layout = self.device.layout("interop", (words,), dtypes.uint32)
        if runner.pins_too_much(self.device):
            runner.run_pending(self.device)
        node = Node.of(layout)
        driver = self.device.driver
        node.buffer = driver.run(driver.allocate, driver.config.storage(layout.dtype, layout.size))
        fill(node.buffer)
        x = Tensor(Cell.at(node), layout)
        if self._in_words:
            x = from_words(x, prod(shape), dtype)
        return x.reshape(shape)

    def read_buffer(self, name: int, start: int, shape: Shape, dtype: DType) -> Tensor:
        """A copy of a range of a buffer."""
        nbytes = prod(shape) * dtype.itemsize
        return self._received(
            shape, dtype, lambda ours: self.exchange.read_buffer(name, start, nbytes, ours)
        )

    def write_buffer(self, x: Tensor, name: int | None, start: int) -> int:
        """Copy ``x`` into a buffer, or into a new one, and return its name."""
        nbytes, stored = x.size * x.dtype.itemsize, self._stored(x) if x.size else None
        name = name or self.exchange.new_buffer(nbytes)
        if stored:
            self.exchange.write_buffer(name, start, nbytes, stored)
        return name

    def read_texture(self, name: int, image: Image) -> Tensor:
        """A copy of a texture, with the shape and the dtype of its image."""
        read = self.exchange.as_read(image)
        x = self._received(
            read.shape, read.pixel.dtype, lambda ours: self.exchange.read_texture(name, read, ours)
        )
        return x[..., : image.pixel.channels].astype(image.pixel.dtype)

    def write_texture(self, x: Tensor, image: Image, target: int | str) -> int:
        """Copy ``x`` into a texture, or into a new one of a format, and return its name."""
        stored = self._stored(x)
        if isinstance(target, str):
            target = self.exchange.new_texture(image.height, image.width, target)
        self.exchange.write_texture(target, image, stored)
        return target


def visit(name: str, work: Callable[[Visit], _Result], device: Device | None = None) -> _Result:
    """Call ``work`` with the current context's objects, as ``device`` or the latest one sees them.

    This is no context manager, because an interrupt can keep one of those from ending.
    """
    candidates = guests.current_guests()
    if not candidates:
        raise DriverError(
            f"{name}: glarray is not connected to this thread's OpenGL context. Make that context"
            " current, and call glarray.interop.share_context() or adopt_context() once"
        )
    guest = next((d for d in reversed(candidates) if not device or d is device.driver), None)
    if device and guest is None:
        device.driver.require_open()
    if guest is None:
        raise ValueError(
            f"{name}: the array is on {device}, which cannot see the current context's objects."
            " Make it after connecting, or move it once with x.to_device(connection.device)"
        )
    application = Visit(device_for(guest), Exchange(name, guest))
    return guest.exchange(lambda: work(application))
