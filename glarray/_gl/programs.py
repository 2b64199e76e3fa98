"""Compiling and linking shaders, with a bounded cache in memory and another on disk.

A program is deleted only once nothing refers to it, so one that the cache has let go of keeps
working for a plan that holds it.
"""

from __future__ import annotations

import ctypes
import re
import weakref
from collections import OrderedDict, deque
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from glarray._errors import CompileError
from glarray._gl import constants as c
from glarray._gl.binary_cache import BinaryCache
from glarray._gl.capabilities import Capabilities
from glarray._gl.functions import Functions
from glarray._gl.texture_config import TextureConfig

MOST_CACHED = 1024
_STAGES = (c.COMPUTE_SHADER, c.VERTEX_SHADER, c.FRAGMENT_SHADER)
_SAMPLER = re.compile(r"\binput(\d+)\b")
_LONGEST_LOG = 16384
_FORMAT_BYTES = 4  # at the start of a stored binary
_ANY_NUMBER = ctypes.c_uint(0xFFFFFFFF)
COVERING_TRIANGLE = """
void main() {
    gl_Position = vec4(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0, 0.0, 1.0);
}
"""


class ShaderSource(NamedTuple):
    """The complete text of a compute shader, or of a vertex and a fragment shader.

    Parameters are ``uniform uvec4 params[N]``, the sampler on unit ``i`` is named ``input<i>``,
    storage blocks state their binding, and the fragment output is at location 0.
    """

    compute: str = ""
    vertex: str = ""
    fragment: str = ""


def version_header(config: TextureConfig) -> str:
    """The first lines of a shader that needs nothing from the kernels' library."""
    version = f"#version {config.glsl_version}{' es' if config.es else ''}\n"
    return version + "precision highp float;\nprecision highp int;\n"


def covering_source(config: TextureConfig, fragment: str) -> ShaderSource:
    """The source that runs a fragment shader, given without its header, on every texel."""
    header = version_header(config)
    return ShaderSource(vertex=header + COVERING_TRIANGLE, fragment=header + fragment)


class Program:
    """A linked program. ``params_location`` is -1 if it reads no parameter."""

    __slots__ = ("__weakref__", "name", "params_location", "source")

    def __init__(self, name: int, source: ShaderSource) -> None:
        self.name = name
        self.source = source
        self.params_location = -1


class _Started(NamedTuple):
    """A program that the driver may still be compiling."""

    program: Program
    shaders: dict[int, str]  # empty if it was loaded
    path: Path | None


class ProgramCache:
    """One context's programs. It is used under the device's lock, with the context current."""

    def __init__(self, gl: Functions) -> None:
        self._gl = gl
        self._cached: OrderedDict[ShaderSource, Program] = OrderedDict()
        self._names: dict[weakref.ref[Program], int] = {}
        self._dead: deque[weakref.ref[Program]] = deque()
        self._binaries: BinaryCache | None = None

    def use_disk(self, device: Capabilities) -> None:
        """Keep compiled programs on disk from now on, if the driver hands them out."""
        offered = (
            device.es
            or device.version >= (4, 1)
            or "GL_ARB_get_program_binary" in device.extensions
        )
        if offered and self._gl.integer(c.NUM_PROGRAM_BINARY_FORMATS):
            self._binaries = BinaryCache(device.fingerprint)

    def use_threads(self, device: Capabilities) -> None:
        """Let the driver compile on as many threads as it likes, if it can."""
        if "GL_KHR_parallel_shader_compile" in device.extensions:
            self._gl.MaxShaderCompilerThreadsKHR(_ANY_NUMBER)
        elif "GL_ARB_parallel_shader_compile" in device.extensions:
            self._gl.MaxShaderCompilerThreadsARB(_ANY_NUMBER)

    def get(self, sources: Sequence[ShaderSource]) -> tuple[list[Program], int]:
        """The program of each source, and how many of them were not in memory."""
        cached = self._cached
        missing = [source for source in dict.fromkeys(sources) if source not in cached]
        # A driver that compiles in the background blocks only when it is asked for the outcome.
        for started in [self._start(source) for source in missing]:
            self._finish(started)
            cached[started.program.source] = started.program
        programs = [cached[source] for source in sources]
        for source in sources:
            cached.move_to_end(source)
        while len(cached) > MOST_CACHED:
            cached.popitem(last=False)
        while self._dead:
            self._gl.DeleteProgram(self._names.pop(self._dead.popleft()))
        return programs, len(missing)

    def code_bytes(self, program: Program) -> int:
        """The size of a program as compiled, or 0 if the driver does not hand programs out."""
        if self._binaries is None:
            return 0
        return _status(self._gl.GetProgramiv, program.name, c.PROGRAM_BINARY_LENGTH)

    def close(self) -> None:
        """Delete every program, referred to or not."""
        self._cached.clear()
        while self._names:
            self._gl.DeleteProgram(self._names.popitem()[1])

    def _create(self, source: ShaderSource) -> Program:
        program = Program(self._gl.CreateProgram(), source)
        self._names[weakref.ref(program, self._dead.append)] = program.name
        return program

    def _load(self, source: ShaderSource, stored: bytes) -> Program | None:
        """A program from its stored binary, which a driver may refuse for any reason."""
        gl, program = self._gl, self._create(source)
        kind, binary = int.from_bytes(stored[:_FORMAT_BYTES], "little"), stored[_FORMAT_BYTES:]
        gl.check("loading a program")
        gl.ProgramBinary(program.name, ctypes.c_uint(kind), binary, len(binary))
        loaded = not gl.refused() and _status(gl.GetProgramiv, program.name, c.LINK_STATUS)
        return program if loaded else None

    def _binary(self, program: Program) -> bytes:
        gl, kind, written = self._gl, ctypes.c_uint(), ctypes.c_int()
        size = self.code_bytes(program)
        data = ctypes.create_string_buffer(size)
        gl.GetProgramBinary(program.name, size, ctypes.byref(written), ctypes.byref(kind), data)
        if gl.refused() or not written.value:
            return b""
        return kind.value.to_bytes(_FORMAT_BYTES, "little") + data.raw[: written.value]

    def _start(self, source: ShaderSource) -> _Started:
        gl, binaries = self._gl, self._binaries
        path = binaries.path(source) if binaries else None
        stored = binaries.load(path) if binaries and path else None
        if stored and (loaded := self._load(source, stored)):
            return _Started(loaded, {}, None)
        program = self._create(source)
        if path:
            gl.ProgramParameteri(program.name, c.PROGRAM_BINARY_RETRIEVABLE_HINT, 1)
        shaders = {}
        for stage, text in zip(_STAGES, source, strict=True):
            if text:
                shader = gl.CreateShader(stage)
                gl.ShaderSource(shader, 1, ctypes.byref(ctypes.c_char_p(text.encode())), None)
                gl.CompileShader(shader)
                gl.AttachShader(program.name, shader)
                gl.DeleteShader(shader)  # it lives for as long as it is attached
                shaders[shader] = text
        gl.LinkProgram(program.name)
        return _Started(program, shaders, path)

    def _finish(self, started: _Started) -> None:
        gl = self._gl
        program, shaders, path = started
        text = "".join(program.source)
        if not _status(gl.GetProgramiv, program.name, c.LINK_STATUS):
            gl.check("compiling a shader")
            for shader, stage_text in shaders.items():
                if not _status(gl.GetShaderiv, shader, c.COMPILE_STATUS):
                    raise CompileError(_log(gl.GetShaderInfoLog, shader), stage_text)
            raise CompileError(_log(gl.GetProgramInfoLog, program.name), text)
        for shader in shaders:
            gl.DetachShader(program.name, shader)
        program.params_location = gl.GetUniformLocation(program.name, b"params")
        gl.UseProgram(program.name)
        for unit in set(_SAMPLER.findall(text)):
            location = gl.GetUniformLocation(program.name, f"input{unit}".encode())
            if location >= 0:
                gl.Uniform1i(location, int(unit))
        gl.check("linking a program")
        if self._binaries and path and (binary := self._binary(program)):
            self._binaries.store(path, binary)


def _status(getter: Callable[..., object], name: int, which: int) -> int:
    value = ctypes.c_int()
    getter(name, which, ctypes.byref(value))
    return value.value


def _log(getter: Callable[..., object], name: int) -> str:
    text = ctypes.create_string_buffer(_LONGEST_LOG)
    getter(name, _LONGEST_LOG, None, text)
    return text.value.decode(errors="replace")
