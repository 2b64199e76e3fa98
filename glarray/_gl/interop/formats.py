"""The formats of an application's textures, and how their pixels are laid out in a buffer."""

from __future__ import annotations

import ctypes
from typing import NamedTuple

from glarray import _dtypes as dtypes
from glarray._dtypes import DType
from glarray._gl import constants as c
from glarray._gl.functions import Functions
from glarray._gl.interop import constants as g
from glarray._integers import ceil_power_of_two

_COMPONENTS = {
    dtypes.uint8: c.UNSIGNED_BYTE,
    dtypes.uint16: c.UNSIGNED_SHORT,
    dtypes.uint32: c.UNSIGNED_INT,
    dtypes.int8: g.BYTE,
    dtypes.int16: g.SHORT,
    dtypes.int32: g.INT,
    dtypes.float32: c.FLOAT,
}
_SIZES = (g.TEXTURE_RED_SIZE, g.TEXTURE_GREEN_SIZE, g.TEXTURE_BLUE_SIZE, g.TEXTURE_ALPHA_SIZE)


class Pixel(NamedTuple):
    """A pixel as it travels. The integers of a ``normalized`` one stand for 0 to 1."""

    channels: int
    dtype: DType
    normalized: bool = False
    depth: bool = False

    @property
    def is_integer(self) -> bool:
        """Whether shaders read it as integers."""
        return self.dtype is not dtypes.float32 and not self.normalized

    @property
    def transfer(self) -> tuple[int, int]:
        """The format and type arguments of a pixel transfer."""
        if self.is_integer:
            layouts = (c.RED_INTEGER, c.RG_INTEGER, g.RGB_INTEGER, c.RGBA_INTEGER)
        else:
            layouts = (g.DEPTH_COMPONENT if self.depth else c.RED, g.RG, g.RGB, c.RGBA)
        return layouts[self.channels - 1], _COMPONENTS[self.dtype]

    def as_es_reads_it(self) -> Pixel:
        """The one form in which OpenGL ES promises to read this kind of pixel."""
        wide = dtypes.int32 if self.dtype.category == "signed" else dtypes.uint32
        return self._replace(channels=4, dtype=wide if self.is_integer else self.dtype)


class Image(NamedTuple):
    """The first level of a 2-D texture."""

    height: int
    width: int
    pixel: Pixel

    @property
    def shape(self) -> tuple[int, int, int]:
        """That of the array with its pixels."""
        return self.height, self.width, self.pixel.channels


# By the end of their name: the dtype, whether it is normalized, and the R, RG, RGB and RGBA format.
_FAMILIES = {
    "8": (dtypes.uint8, True, (0x8229, 0x822B, 0x8051, 0x8058)),
    "16": (dtypes.uint16, True, (0x822A, 0x822C, 0x8054, 0x805B)),
    "16f": (dtypes.float32, False, (0x822D, 0x822F, 0x881B, 0x881A)),
    "32f": (dtypes.float32, False, (0x822E, 0x8230, 0x8815, 0x8814)),
    "8ui": (dtypes.uint8, False, (0x8232, 0x8238, 0x8D7D, 0x8D7C)),
    "16ui": (dtypes.uint16, False, (0x8234, 0x823A, 0x8D77, 0x8D76)),
    "32ui": (dtypes.uint32, False, (0x8236, 0x823C, 0x8D71, 0x8D70)),
    "8i": (dtypes.int8, False, (0x8231, 0x8237, 0x8D8F, 0x8D8E)),
    "16i": (dtypes.int16, False, (0x8233, 0x8239, 0x8D89, 0x8D88)),
    "32i": (dtypes.int32, False, (0x8235, 0x823B, 0x8D83, 0x8D82)),
}
ENDINGS = tuple(_FAMILIES)
NAMED = {
    "rgba"[:channels] + ending: (internal, Pixel(channels, dtype, normalized))
    for ending, (dtype, normalized, formats) in _FAMILIES.items()
    for channels, internal in enumerate(formats, start=1)
}


def bound_image(gl: Functions) -> Image | None:
    """What the bound 2-D texture holds, if it is something that has channels or depth."""

    def ask(name: int) -> int:
        value = ctypes.c_int()
        gl.GetTexLevelParameteriv(c.TEXTURE_2D, 0, name, ctypes.byref(value))
        return value.value

    height, width, kind = ask(g.TEXTURE_HEIGHT), ask(g.TEXTURE_WIDTH), ask(g.TEXTURE_RED_TYPE)
    sizes = [size for size in map(ask, _SIZES) if size]
    if not height * width:
        return None
    if not kind:
        depth = Pixel(1, dtypes.float32, depth=True)
        return Image(height, width, depth) if ask(g.TEXTURE_DEPTH_SIZE) else None
    if kind in (g.INT, c.UNSIGNED_INT):
        name = f"{'int' if kind == g.INT else 'uint'}{ceil_power_of_two(sizes[0])}"
        return Image(height, width, Pixel(len(sizes), dtypes.BY_NAME[name]))
    if kind == g.UNSIGNED_NORMALIZED and set(sizes) in ({8}, {16}):
        return Image(height, width, Pixel(len(sizes), dtypes.BY_NAME[f"uint{sizes[0]}"], True))
    return Image(height, width, Pixel(len(sizes), dtypes.float32))
