"""Setting an application's OpenGL state aside, and putting it back.

glarray's calls assume a new context's state. So all that they change is saved, and all that could
change their outcome is saved and reset. Depth, stencil and multisample state is left alone: it has
no effect on framebuffers with one single-sampled colour attachment.
"""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from typing import Any

from glarray._gl import constants as c
from glarray._gl.capabilities import query
from glarray._gl.functions import Functions
from glarray._gl.interop import constants as g

Call = tuple[Any, ...]

_CLIP_DISTANCES = 8
_NO_SUCH_NAME = 2**31 - 1
_ES_CLIP_DISTANCE = {"GL_EXT_clip_cull_distance", "GL_APPLE_clip_distance"}


def take_errors(gl: Functions) -> list[int]:
    """Clear the context's error flags, and return them."""
    errors: list[int] = []
    while (code := gl.GetError()) and code not in errors:  # a lost context may repeat itself
        errors.append(code)
    return errors


class ApplicationState:
    """The state of one context that matters to glarray. Use it with that context current."""

    def __init__(self, gl: Functions) -> None:
        device = query(gl)

        def since(desktop: tuple[int, int], es: tuple[int, int] = (99, 0)) -> bool:
            return device.version >= (es if device.es else desktop)

        self._gl = gl
        self._desktop = not device.es
        self._blocks = device.compute.blocks if device.compute else 0
        self._units = max(device.max_textures, device.compute.textures if device.compute else 0)
        self._viewports = gl.integer(g.MAX_VIEWPORTS) if since((4, 1)) else 0
        self._draw_buffers = gl.integer(g.MAX_DRAW_BUFFERS) if since((3, 0), (3, 2)) else 0
        self._clip_control = self._desktop and (
            since((4, 5)) or "GL_ARB_clip_control" in device.extensions
        )
        self._bindings = [
            (gl.BindFramebuffer, c.DRAW_FRAMEBUFFER, g.DRAW_FRAMEBUFFER_BINDING),
            (gl.BindFramebuffer, c.READ_FRAMEBUFFER, g.READ_FRAMEBUFFER_BINDING),
            (gl.BindBuffer, c.COPY_READ_BUFFER, c.COPY_READ_BUFFER),
            (gl.BindBuffer, c.COPY_WRITE_BUFFER, c.COPY_WRITE_BUFFER),
        ]
        self._textures = [(c.TEXTURE_2D, g.TEXTURE_BINDING_2D)]
        # Each is set by function(target, value), read through a name, and has the value we need.
        self._settings = [
            (gl.BindBuffer, c.PIXEL_PACK_BUFFER, g.PIXEL_PACK_BUFFER_BINDING, 0),
            (gl.BindBuffer, g.PIXEL_UNPACK_BUFFER, g.PIXEL_UNPACK_BUFFER_BINDING, 0),
            *((gl.PixelStorei, name, name, 1) for name in (c.PACK_ALIGNMENT, c.UNPACK_ALIGNMENT)),
        ]
        zeros = [g.PACK_ROW_LENGTH, g.PACK_SKIP_ROWS, g.PACK_SKIP_PIXELS]
        zeros += [g.UNPACK_ROW_LENGTH, g.UNPACK_SKIP_ROWS, g.UNPACK_SKIP_PIXELS]
        off = [g.CULL_FACE, c.DITHER, g.RASTERIZER_DISCARD]
        self._first_off: list[int] = []  # indexed switches, of which only the first matters
        for name, count in ((g.BLEND, self._draw_buffers), (g.SCISSOR_TEST, self._viewports)):
            (self._first_off if count else off).append(name)
        if self._blocks and device.has_buffer_textures:
            self._textures.append((c.TEXTURE_BUFFER, g.TEXTURE_BINDING_BUFFER))
        if self._blocks:
            self._bindings.append(
                (gl.BindBuffer, c.SHADER_STORAGE_BUFFER, g.SHADER_STORAGE_BUFFER_BINDING)
            )
        if since((4, 4)):
            self._settings.append((gl.BindBuffer, g.QUERY_BUFFER, g.QUERY_BUFFER_BINDING, 0))
        if self._desktop or device.extensions & _ES_CLIP_DISTANCE:
            off += range(g.CLIP_DISTANCE0, g.CLIP_DISTANCE0 + _CLIP_DISTANCES)
        self._compatibility = self._desktop and bool(
            gl.integer(g.CONTEXT_PROFILE_MASK) & g.CONTEXT_COMPATIBILITY_PROFILE_BIT
        )
        clamps = [g.CLAMP_READ_COLOR] * self._desktop
        if self._desktop:
            zeros += [g.PACK_SWAP_BYTES, g.UNPACK_SWAP_BYTES]
            off += [g.COLOR_LOGIC_OP, g.POLYGON_SMOOTH]
        if self._compatibility:
            off += [g.ALPHA_TEST, g.POINT_SMOOTH, g.POLYGON_STIPPLE]
            clamps.append(g.CLAMP_FRAGMENT_COLOR)
        self._settings += [(gl.PixelStorei, name, name, 0) for name in zeros]
        self._settings += [(gl.ClampColor, name, name, 0) for name in clamps]
        self._switches = dict.fromkeys(off, False)
        if self._desktop:
            self._switches[g.PROGRAM_POINT_SIZE] = True
        self._values = (ctypes.c_int * 4)()

    def set_aside(self, undo: list[Call]) -> None:
        """Reset the state, and append the calls that bring it back, to be made last to first.

        Each is appended before its change is made, so an interrupt loses nothing.
        """
        gl = self._gl
        undo.append((self._raise_again, take_errors(gl)))
        undo.append((self._use_program, self._get(g.CURRENT_PROGRAM)))
        undo.append((gl.BindVertexArray, self._get(g.VERTEX_ARRAY_BINDING)))
        undo.append((gl.ActiveTexture, self._get(g.ACTIVE_TEXTURE)))
        undo += [(bind, target, self._get(name)) for bind, target, name in self._bindings]
        undo += self._storage_blocks()
        undo += self._viewports_and_masks()
        gl.ColorMask(1, 1, 1, 1)
        for unit in reversed(range(self._units)):
            gl.ActiveTexture(c.TEXTURE0 + unit)
            undo += [(gl.BindTexture, target, self._get(name)) for target, name in self._textures]
            undo.append((gl.ActiveTexture, c.TEXTURE0 + unit))
            if sampler := self._get(g.SAMPLER_BINDING):
                undo.append((gl.BindSampler, unit, sampler))
                gl.BindSampler(unit, 0)
        for (function, *wanted), found in self._differences():
            undo.append(found)
            function(*wanted)

    def _get(self, name: int) -> int:
        self._gl.GetIntegerv(name, self._values)
        return int(self._values[0])

    def _differences(self) -> Iterator[tuple[Call, Call]]:
        """For each piece of state that is not as we need it, the calls that set and restore it."""
        gl = self._gl
        for function, target, name, wanted in self._settings:
            if (found := self._get(name)) != wanted:
                yield (function, target, wanted), (function, target, found)
        switch = gl.Disable, gl.Enable
        for name, enabled in self._switches.items():
            if bool(gl.IsEnabled(name) & 0xFF) != enabled:  # the answer is one byte
                yield (switch[enabled], name), (switch[not enabled], name)
        for name in self._first_off:
            if gl.IsEnabledi(name, 0) & 0xFF:
                yield (gl.Disablei, name, 0), (gl.Enablei, name, 0)
        if self._desktop:
            front = self._get(g.POLYGON_MODE)
            back = self._values[1] if self._compatibility else front
            faces = (
                [(g.FRONT_AND_BACK, front)] if front == back else [(g.FRONT, front), (g.BACK, back)]
            )
            for face, mode in faces:
                if mode != g.FILL:
                    yield (gl.PolygonMode, face, g.FILL), (gl.PolygonMode, face, mode)
        if self._clip_control:
            clip = self._get(g.CLIP_ORIGIN), self._get(g.CLIP_DEPTH_MODE)
            if clip != (usual := (g.LOWER_LEFT, g.NEGATIVE_ONE_TO_ONE)):
                yield (gl.ClipControl, *usual), (gl.ClipControl, *clip)

    def _storage_blocks(self) -> Iterator[Call]:
        gl, target = self._gl, c.SHADER_STORAGE_BUFFER
        start, size = ctypes.c_int64(), ctypes.c_int64()
        for index in range(self._blocks):
            gl.GetIntegeri_v(g.SHADER_STORAGE_BUFFER_BINDING, index, self._values)
            if name := self._values[0]:
                gl.GetInteger64i_v(g.SHADER_STORAGE_BUFFER_START, index, ctypes.byref(start))
                gl.GetInteger64i_v(g.SHADER_STORAGE_BUFFER_SIZE, index, ctypes.byref(size))
            if name and size.value:
                yield gl.BindBufferRange, target, index, name, start.value, size.value
            else:
                yield gl.BindBufferBase, target, index, name

    def _viewports_and_masks(self) -> Iterator[Call]:
        """glViewport and glColorMask set every index, so every index is saved."""
        gl = self._gl
        for index in range(self._viewports):
            box = (ctypes.c_float * 4)()
            gl.GetFloati_v(g.VIEWPORT, index, box)
            yield gl.ViewportIndexedfv, index, box
        if not self._viewports:
            self._get(g.VIEWPORT)
            yield gl.Viewport, *self._values
        mask = (ctypes.c_ubyte * 4)()
        for index in range(self._draw_buffers):
            gl.GetBooleani_v(g.COLOR_WRITEMASK, index, mask)
            if not all(mask):
                yield gl.ColorMaski, index, *mask
        if not self._draw_buffers:
            self._get(g.COLOR_WRITEMASK)
            yield gl.ColorMask, *self._values

    def _use_program(self, name: int) -> None:
        # A program that was deleted while in use went as soon as another took its place.
        self._gl.UseProgram(name if self._gl.IsProgram(name) & 0xFF else 0)

    def _raise_again(self, errors: list[int]) -> None:
        """Leave the error flags as they were found, with calls that fail and do nothing else."""
        gl = self._gl
        take_errors(gl)
        if c.INVALID_ENUM in errors:
            gl.Enable(0)
        if c.INVALID_VALUE in errors:
            gl.Viewport(0, 0, -1, -1)
        if c.INVALID_OPERATION in errors:
            gl.BindVertexArray(_NO_SUCH_NAME)
