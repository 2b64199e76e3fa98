"""One context's OpenGL entry points as bare C function pointers, and its error state.

PyOpenGL's checked wrappers cost several times as much a call, and switch on debug output in
whichever context is current. A function with no declared argument types is cheaper still: ctypes
passes a Python int as a C int, and bytes or a ctypes object as a pointer. So only functions that
take a size, an offset or an address declare theirs.
"""

from __future__ import annotations

import ctypes
import functools
import sys
from collections.abc import Callable
from ctypes import c_char_p, c_int, c_ssize_t, c_uint, c_uint64, c_void_p
from typing import TYPE_CHECKING, Any

from glarray._errors import DriverError
from glarray._gl import constants as c
from glarray._gl.faults import reads_back_early

_PLAIN = """
    ActiveTexture AttachShader BindBuffer BindBufferBase BindBuffersBase BindFramebuffer BindSampler
    BindTexture BindTextures BindVertexArray BlitFramebuffer CheckFramebufferStatus ClampColor
    ClipControl ColorMask ColorMaski CompileShader CreateProgram CreateShader DeleteBuffers
    DeleteFramebuffers DeleteProgram DeleteQueries DeleteShader DeleteTextures DeleteVertexArrays
    DetachShader Disable Disablei DispatchCompute DrawArrays Enable Enablei Finish Flush
    FramebufferTexture2D GenBuffers GenFramebuffers GenQueries GenTextures GenVertexArrays
    GetBooleani_v GetBufferParameteri64v GetError GetFloati_v GetGraphicsResetStatus GetInteger64i_v
    GetInteger64v GetIntegeri_v GetIntegerv GetProgramBinary GetProgramInfoLog GetProgramiv
    GetQueryObjecti64v GetQueryiv GetShaderInfoLog GetShaderSource GetShaderiv GetTexImage
    GetTexLevelParameteriv GetUniformLocation IsBuffer IsEnabled IsEnabledi IsProgram IsShader
    IsTexture LinkProgram MaxShaderCompilerThreadsARB MaxShaderCompilerThreadsKHR MemoryBarrier
    PixelStorei PolygonMode ProgramBinary ProgramParameteri QueryCounter ShaderSource TexBuffer
    TexImage2D TexParameteri Uniform1i Uniform4uiv UseProgram Viewport ViewportIndexedfv
"""
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    **dict.fromkeys(_PLAIN.split(), (c_int,)),
    "BindBufferRange": (None, c_uint, c_uint, c_uint, c_ssize_t, c_ssize_t),
    "BufferData": (None, c_uint, c_ssize_t, c_void_p, c_uint),
    "BufferStorage": (None, c_uint, c_ssize_t, c_void_p, c_uint),
    "BufferSubData": (None, c_uint, c_ssize_t, c_ssize_t, c_void_p),
    "ClientWaitSync": (c_uint, c_void_p, c_uint, c_uint64),
    "CopyBufferSubData": (None, c_uint, c_uint, c_ssize_t, c_ssize_t, c_ssize_t),
    "DeleteSync": (None, c_void_p),
    "FenceSync": (c_void_p,),
    "GetBufferSubData": (None, c_uint, c_ssize_t, c_ssize_t, c_void_p),
    "GetString": (c_char_p,),
    "GetStringi": (c_char_p,),
    "MapBufferRange": (c_void_p, c_uint, c_ssize_t, c_ssize_t, c_uint),
    "ReadPixels": (None, *[c_int] * 6, c_void_p),
    "TexBufferRange": (None, c_uint, c_uint, c_uint, c_ssize_t, c_ssize_t),
    "TexSubImage2D": (None, *[c_int] * 8, c_void_p),
    "UnmapBuffer": (ctypes.c_ubyte,),
    "WaitSync": (None, c_void_p, c_uint, c_uint64),
}
_READ_BACKS = ("GetTexImage", "ReadPixels")
_ERRORS = {
    c.INVALID_ENUM: "GL_INVALID_ENUM",
    c.INVALID_VALUE: "GL_INVALID_VALUE",
    c.INVALID_OPERATION: "GL_INVALID_OPERATION",
    c.OUT_OF_MEMORY: "GL_OUT_OF_MEMORY",
    c.INVALID_FRAMEBUFFER_OPERATION: "GL_INVALID_FRAMEBUFFER_OPERATION",
    c.CONTEXT_LOST: "that its context was lost (the GPU was reset or removed)",
}


# ctypes' flags for __stdcall, which OpenGL has on Windows, and for __cdecl. Only 32-bit Windows
# tells the two apart.
_STDCALL, _CDECL = 0, 1
_CONVENTION = _STDCALL if sys.platform == "win32" else _CDECL


@functools.cache
def _prototype(convention: int) -> Any:
    # WINFUNCTYPE would not do: it always fixes the number of arguments.
    base = ctypes._CFuncPtr  # type: ignore[attr-defined]
    return type("Function", (base,), {"_flags_": convention})


def bind_function(name: str, address: int, result: Any, *arguments: Any) -> Any:
    """A callable for the C function at ``address``, in the platform's calling convention."""
    function = _prototype(_CONVENTION)(address)
    function.__name__, function.restype = name, result
    if arguments:
        function.argtypes = arguments
    return function


def _after(first: Callable[[], object], function: Any) -> Callable[..., object]:
    @functools.wraps(function)
    def call(*arguments: object) -> object:
        first()
        return function(*arguments)

    return call


class Functions:
    """``gl.BindBuffer`` is ``glBindBuffer``. The context must be current for every call.

    A loader may return an address for a function that the driver lacks, so callers go by the
    version and the extensions, never by whether an attribute exists.
    """

    def __init__(self, address_of: Callable[[bytes], int | None]) -> None:
        self.reports_resets = False
        self._failure = ""
        for name, signature in _SIGNATURES.items():
            if address := address_of(f"gl{name}".encode()):
                setattr(self, name, bind_function(f"gl{name}", address, *signature))
        if reads_back_early(self.string(c.RENDERER)):
            for name in vars(self).keys() & _READ_BACKS:
                setattr(self, name, _after(self.Finish, getattr(self, name)))

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def string(self, name: int) -> str:
        """The answer of ``glGetString``."""
        return bytes(self.GetString(name) or b"").decode(errors="replace")

    def integer(self, name: int) -> int:
        """An integer of the context's state; the least, if it is a pair."""
        values = (ctypes.c_int64 * 2)(0, sys.maxsize)
        self.GetInteger64v(name, values)
        return int(min(values))

    def generate(self, generator: Callable[..., object]) -> int:
        """One new object name from a ``glGen*`` function."""
        name = c_uint()
        generator(1, ctypes.byref(name))
        return name.value

    def delete(self, deleter: Callable[..., object], name: int) -> None:
        """Delete one object with a ``glDelete*s`` function. The name 0 is ignored."""
        deleter(1, ctypes.byref(c_uint(name)))

    def check(self, doing: str) -> None:
        """Raise if any call so far has failed, now and ever after.

        OpenGL does not say which call it dropped, so no array can be trusted from then on.
        """
        if not self._failure:
            code = self.GetError()
            if self.reports_resets and self.GetGraphicsResetStatus():
                code = c.CONTEXT_LOST
            if not code:
                return
            self.fail(code, doing)
        raise DriverError(self._failure)

    def refused(self) -> bool:
        """Whether the calls since the last ``check`` failed in a way that work can go on from."""
        first = code = self.GetError()
        # Drivers refuse a size with various codes, and the calls after that one add more.
        while code and code != c.CONTEXT_LOST:
            code = self.GetError()
        if code:
            self.fail(code, "an allocation")
        self.check("an allocation")
        return bool(first)

    def fail(self, code: int, doing: str) -> None:
        """Record an error code, which every later ``check`` raises."""
        self._failure = (
            f"the OpenGL driver reported {_ERRORS.get(code, hex(code))} at or before {doing}. "
            "The arrays on this device can no longer be trusted: call glarray.shutdown(). "
            "GLARRAY_DEBUG=1 finds the call that fails"
        )
