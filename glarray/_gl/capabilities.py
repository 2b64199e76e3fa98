"""What a device can do, as plain data, and the queries that find it out."""

from __future__ import annotations

import ctypes
from dataclasses import dataclass, replace

from glarray._gl import constants as c
from glarray._gl.contexts.binding import parse_version
from glarray._gl.functions import Functions


@dataclass(frozen=True)
class ComputeLimits:
    """The limits of compute shaders. The defaults are the least that OpenGL ES 3.2 allows."""

    block_bytes: int = 2**27
    buffer_texels: int = 2**16
    alignment: int = 256
    blocks: int = 4
    textures: int = 16
    work_groups: int = 65535
    invocations: int = 128
    shared_bytes: int = 16384
    uniform_vectors: int = 256
    subgroup_size: int = 0  # 0 unless compute shaders can shuffle


@dataclass(frozen=True)
class Capabilities:
    """A driver's own account of itself, before any flag, and the results of the probes."""

    renderer: str
    version: tuple[int, int]
    es: bool = False
    vendor: str = ""
    version_text: str = ""
    extensions: frozenset[str] = frozenset()
    max_texture_size: int = 2048
    max_textures: int = 16
    max_uniform_vectors: int = 224
    compute: ComputeLimits | None = None
    video_memory: int = 0  # bytes; 0 if the driver does not say
    total_memory: int = 0  # with the host memory that the GPU may borrow
    renders_float32: bool = False  # and every bit pattern survives the trip
    reads_float32: bool = False  # a float texture can be read back as it is
    computes_float64: bool = True  # the doubles that the version promises have all their digits
    emulates_float64: bool = False  # the compiler turns them into long runs of integer code
    fused_fma_f32: bool = False
    fused_fma_f64: bool = False

    @property
    def has_buffer_textures(self) -> bool:
        """Whether a buffer can be read as a texture, which OpenGL ES 3.1 cannot do."""
        return not self.es or self.version >= (3, 2)

    @property
    def fingerprint(self) -> str:
        """What tells this device and this version of its driver from any other."""
        return f"{self.vendor} {self.renderer} {self.version_text}"


def query(gl: Functions) -> Capabilities:
    """Ask the current context. The probes' fields keep their defaults."""
    text = gl.string(c.VERSION)
    es = text.startswith("OpenGL ES")
    language, minor = parse_version(gl.string(c.SHADING_LANGUAGE_VERSION))
    version = min(parse_version(text), (language, minor // 10))
    extensions = frozenset(
        gl.GetStringi(c.EXTENSIONS, index).decode() for index in range(gl.integer(c.NUM_EXTENSIONS))
    )
    has_compute = version >= ((3, 1) if es else (4, 3))
    dedicated_kib = total_kib = 0
    if "GL_NVX_gpu_memory_info" in extensions:
        dedicated_kib = _narrow_integer(gl, c.GPU_MEMORY_INFO_DEDICATED_VIDMEM_NVX)
        total_kib = _narrow_integer(gl, c.GPU_MEMORY_INFO_TOTAL_AVAILABLE_MEMORY_NVX)
    components = _least(gl, c.MAX_FRAGMENT_UNIFORM_COMPONENTS, c.MAX_VERTEX_UNIFORM_COMPONENTS)
    device = Capabilities(
        renderer=gl.string(c.RENDERER),
        version=version,
        es=es,
        vendor=gl.string(c.VENDOR),
        version_text=text,
        extensions=extensions,
        max_texture_size=_least(gl, c.MAX_TEXTURE_SIZE, c.MAX_VIEWPORT_DIMS),
        max_textures=_least(gl, c.MAX_TEXTURE_IMAGE_UNITS, c.MAX_VERTEX_TEXTURE_IMAGE_UNITS),
        max_uniform_vectors=components // 4,
        video_memory=dedicated_kib * 1024,
        total_memory=total_kib * 1024,
    )
    return replace(device, compute=_compute_limits(gl, device)) if has_compute else device


def _least(gl: Functions, *names: int) -> int:
    # Mesa sign-extends unsigned limits of 2**31 and more.
    return min(value % 2**32 if value < 0 else value for value in map(gl.integer, names))


def _narrow_integer(gl: Functions, name: int) -> int:
    """A value that its extension defines for ``glGetIntegerv`` alone."""
    value = ctypes.c_int()
    gl.GetIntegerv(name, ctypes.byref(value))
    return value.value


def _along_x(gl: Functions, name: int) -> int:
    value = ctypes.c_uint()
    gl.GetIntegeri_v(name, 0, ctypes.byref(value))
    return min(value.value, 2**31 - 1)


def _compute_limits(gl: Functions, device: Capabilities) -> ComputeLimits:
    buffer_textures = device.has_buffer_textures
    shuffles = (
        "GL_KHR_shader_subgroup" in device.extensions
        and _narrow_integer(gl, c.SUBGROUP_SUPPORTED_STAGES_KHR) & c.COMPUTE_SHADER_BIT
        and _narrow_integer(gl, c.SUBGROUP_SUPPORTED_FEATURES_KHR)
        & c.SUBGROUP_FEATURE_SHUFFLE_BIT_KHR
    )
    return ComputeLimits(
        block_bytes=_least(gl, c.MAX_SHADER_STORAGE_BLOCK_SIZE),
        buffer_texels=_least(gl, c.MAX_TEXTURE_BUFFER_SIZE) if buffer_textures else 0,
        alignment=max(
            gl.integer(c.SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT),
            gl.integer(c.TEXTURE_BUFFER_OFFSET_ALIGNMENT) if buffer_textures else 0,
        ),
        blocks=_least(
            gl, c.MAX_COMPUTE_SHADER_STORAGE_BLOCKS, c.MAX_SHADER_STORAGE_BUFFER_BINDINGS
        ),
        textures=gl.integer(c.MAX_COMPUTE_TEXTURE_IMAGE_UNITS),
        work_groups=_along_x(gl, c.MAX_COMPUTE_WORK_GROUP_COUNT),
        invocations=min(
            gl.integer(c.MAX_COMPUTE_WORK_GROUP_INVOCATIONS),
            _along_x(gl, c.MAX_COMPUTE_WORK_GROUP_SIZE),
        ),
        shared_bytes=gl.integer(c.MAX_COMPUTE_SHARED_MEMORY_SIZE),
        uniform_vectors=gl.integer(c.MAX_COMPUTE_UNIFORM_COMPONENTS) // 4,
        subgroup_size=_narrow_integer(gl, c.SUBGROUP_SIZE_KHR) if shuffles else 0,
    )
