"""Exchanging arrays with an application's OpenGL textures and buffers."""

from __future__ import annotations

from math import prod
from typing import Protocol, Self, TypeVar, overload

import numpy as np

from glarray import _dtypes as dtypes
from glarray._api.array import Array
from glarray._api.conventions.arguments import (
    DTypeLike,
    ShapeLike,
    dtype_of,
    integer_of,
    integers_of,
    tensor_of,
)
from glarray._api.conventions.scalars import wrap
from glarray._api.marker import composite
from glarray._errors import DriverError
from glarray._recording.creation import concatenate
from glarray._recording.interop import FORMAT_ENDINGS, FORMATS, Image, Pixel, Visit, connect, visit
from glarray._recording.tensor import Tensor, apply, full, where
from glarray._runtime.device import Device
from glarray._runtime.memory import close_device


class _ModernGLObject(Protocol):
    @property
    def glo(self) -> int: ...


Name = int | np.integer | _ModernGLObject
_Out = TypeVar("_Out", bound=Name)

_USUAL_ENDINGS = {
    dtypes.bool: "8",
    dtypes.uint8: "8",
    dtypes.uint16: "16ui",
    dtypes.uint32: "32ui",
    dtypes.int8: "8i",
    dtypes.int16: "16i",
    dtypes.int32: "32i",
}


class Connection:
    """glarray's link to an application's context. While it is open, new arrays go to its device.

    Close it, or leave its ``with`` block, before the application destroys its context.
    """

    def __init__(self, device: Device) -> None:
        self._device = device

    @property
    def device(self) -> Device:
        """The device whose arrays can be exchanged with the application."""
        return self._device

    def close(self) -> None:
        """Free the device's arrays and programs. The application's objects are left alone."""
        close_device(self._device)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<glarray.interop.Connection on {self._device}>"


def _connection(name: str, *, share: bool) -> Connection:
    try:
        return Connection(connect(share=share))
    except DriverError as error:
        raise DriverError(f"{name}: {error}") from None


def share_context() -> Connection:
    """Compute in a new context that shares its objects with this thread's current one.

    The application's OpenGL state is never touched, and any thread can compute.
    """
    return _connection("share_context", share=True)


def adopt_context() -> Connection:
    """Compute in this thread's current context, which must be current whenever work runs.

    The application's OpenGL state is saved before each batch of work, and restored after it.
    """
    return _connection("adopt_context", share=False)


def _name_of(name: str, label: str, given: object) -> int:
    """The OpenGL name of an object, which ModernGL keeps in ``glo``."""
    number = getattr(given, "glo", given)
    if isinstance(number, bool) or not isinstance(number, int | np.integer):
        raise TypeError(
            f"{name}: {label} must be an OpenGL name or a ModernGL object, got {given!r}"
        )
    if not 0 < number < 2**32:
        raise ValueError(f"{name}: {label} must be the name of an OpenGL object, got {number}")
    return int(number)


def _offset_of(name: str, offset: int, size: int) -> int:
    start = integer_of(name, "offset", offset)
    if not 0 <= start <= size:
        raise ValueError(f"{name}: offset {start} is outside the buffer's {size:,} bytes")
    return start


def _chosen(x: Tensor, channels: str) -> Tensor:
    present = "rgba"[: x.shape[2]]
    if not isinstance(channels, str) or not channels or not set(channels) <= set(present):
        raise ValueError(
            f"from_texture: channels must be letters from the texture's {present!r},"
            f" got {channels!r}"
        )
    for letters, view in ((present, x), (present[::-1], x[..., ::-1])):
        if (first := letters.find(channels)) >= 0:
            return view[..., first : first + len(channels)]
    return concatenate([x[..., present.index(letter), None] for letter in channels], 2, x.dtype)


@composite
def from_texture(texture: Name, /, *, channels: str | None = None, normalize: bool = True) -> Array:
    """The pixels that a 2-D texture has now, as an array (height, width, channels).

    ``channels`` picks and orders them, as in ``"bgr"``. A normalized format, such as RGBA8, gives
    float32 from 0 to 1, or its integers if ``normalize`` is false. Row 0 is the one at ``t = 0``.
    """
    name = _name_of("from_texture", "texture", texture)

    def read(application: Visit) -> tuple[Image, Tensor]:
        image = application.exchange.image(name)
        return image, application.read_texture(name, image)

    image, x = visit("from_texture", read)
    if channels is not None:
        x = _chosen(x, channels)
    if normalize and image.pixel.normalized:
        x = x.astype(dtypes.float32) / np.iinfo(x.dtype.dtype).max
    return wrap(x)


def _as_pixels(x: Tensor, pixel: Pixel) -> Tensor:
    """``x``, which has three axes, with the dtype and the channels of ``pixel``."""
    dtype = pixel.dtype
    opaque = np.iinfo(dtype.dtype).max if pixel.normalized else 1
    if pixel.normalized and (x.dtype in dtypes.REAL_FLOATING or x.dtype is dtypes.bool):
        x = x.astype(dtypes.float32) if x.dtype is dtypes.bool else x
        x = apply("round", where(x > 0, apply("minimum", x, 1), 0) * opaque)
    elif x.dtype in dtypes.COMPLEX or (
        x.dtype is not dtype
        if pixel.normalized
        else pixel.is_integer and dtypes.promote(x.dtype, dtype) is not dtype
    ):
        accepted = f"{dtype} or floats from 0 to 1" if pixel.normalized else dtype
        raise TypeError(
            f"to_texture: the texture takes {accepted}, got {x.dtype}; convert it with astype"
        )
    if (x.shape[2], pixel.channels) == (3, 4):
        return concatenate([x, full((*x.shape[:2], 1), opaque, dtype, x.device)], 2, dtype)
    return x.astype(dtype)


@overload
def to_texture(x: Array, /, out: None = None, *, format: str | None = None) -> int: ...


@overload
def to_texture(x: Array, /, out: _Out) -> _Out: ...


@composite
def to_texture(x: Array, /, out: Name | None = None, *, format: str | None = None) -> Name:
    """Write ``x``, of shape (height, width) or (height, width, channels), into a 2-D texture.

    Returns ``out``, or else the name of a new texture, which is the application's to delete. Its
    ``format``, such as ``"rgba8"`` or ``"r16f"``, follows from ``x`` unless it is given.
    """
    given = tensor_of("to_texture", x)
    pixels = given[..., None] if given.ndim == 2 else given
    if pixels.ndim != 3 or not pixels.size or pixels.shape[2] > 4:
        raise ValueError(
            "to_texture: x must have shape (height, width) or (height, width, 1 to 4), and at"
            f" least one pixel, got {given.shape}"
        )
    if format is not None and out is not None:
        raise ValueError("to_texture: format is for a new texture, and out has its own")
    if format is None:
        usual = "32i" if given.dtype in dtypes.INTEGER else "32f"
        format = "rgba"[: pixels.shape[2]] + _USUAL_ENDINGS.get(given.dtype, usual)
    elif not isinstance(format, str) or format not in FORMATS:
        raise ValueError(
            f"to_texture: format must be r, rg, rgb or rgba and one of {', '.join(FORMAT_ENDINGS)},"
            f" got {format!r}"
        )
    target = format if out is None else _name_of("to_texture", "out", out)
    height, width, channels = pixels.shape

    def write(application: Visit) -> int:
        if isinstance(target, str):
            image = Image(height, width, FORMATS[target])
        else:
            image = application.exchange.image(target)
        if image.shape not in (pixels.shape, (height, width, 4 if channels == 3 else 0)):
            raise ValueError(
                f"to_texture: the texture has (height, width, channels) {image.shape}, but x has"
                f" shape {given.shape}"
            )
        return application.write_texture(_as_pixels(pixels, image.pixel), image, target)

    name = visit("to_texture", write, given.device)
    return name if out is None else out


@composite
def from_buffer(
    buffer: Name, /, dtype: DTypeLike, shape: ShapeLike = -1, *, offset: int = 0
) -> Array:
    """The bytes that a buffer has now, from ``offset`` on, as an array in C order.

    One size in ``shape`` may be -1, which makes the array end where the buffer does.
    """
    name, kind = _name_of("from_buffer", "buffer", buffer), dtype_of("from_buffer", dtype)
    sizes = integers_of("from_buffer", "shape", shape)
    if sizes.count(-1) > 1 or min(sizes, default=0) < -1:
        raise ValueError(f"from_buffer: shape may have one -1 and no other negative size: {sizes}")

    def read(application: Visit) -> Tensor:
        application.device.require("from_buffer", kind)
        size = application.exchange.buffer_bytes(name)
        start = _offset_of("from_buffer", offset, size)
        left, unit = size - start, abs(prod(sizes)) * kind.itemsize
        if (not unit or left % unit) if -1 in sizes else unit > left:
            raise ValueError(
                f"from_buffer: the {left:,} bytes from offset {start} on do not make a {kind} array"
                f" of shape {sizes}"
            )
        resolved = tuple(left // unit if each == -1 else each for each in sizes)
        stored = dtypes.uint8 if kind is dtypes.bool else kind  # any byte but 0 is true
        return application.read_buffer(name, start, resolved, stored).astype(kind)

    return wrap(visit("from_buffer", read))


@overload
def to_buffer(x: Array, /, out: None = None) -> int: ...


@overload
def to_buffer(x: Array, /, out: _Out, *, offset: int = 0) -> _Out: ...


@composite
def to_buffer(x: Array, /, out: Name | None = None, *, offset: int = 0) -> Name:
    """Write the bytes of ``x``, in C order, into a buffer, such as one of vertices.

    Returns ``out``, or else the name of a new buffer, which is the application's to delete.
    """
    given = tensor_of("to_buffer", x)
    target = None if out is None else _name_of("to_buffer", "out", out)
    nbytes = given.size * given.dtype.itemsize

    def write(application: Visit) -> int:
        size = nbytes if target is None else application.exchange.buffer_bytes(target)
        start = _offset_of("to_buffer", offset, size)
        if start + nbytes > size:
            raise ValueError(
                f"to_buffer: a {given.dtype} array of shape {given.shape} takes {nbytes:,} bytes,"
                f" but the buffer has {size - start:,} from offset {start} on"
            )
        return application.write_buffer(given, target, start)

    name = visit("to_buffer", write, given.device)
    return name if out is None else out
