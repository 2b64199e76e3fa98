"""How a device is used: its pipeline, limits, dtypes and texture formats.

``configure`` is a pure function of capabilities and flags, so it is tested on devices that are
not present. A flag can lower what was detected, and never raises it. Other code asks a config for
its ``abilities``, ``tuning`` and ``faults``, never for its pipeline or family.
"""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glarray import _dtypes
from glarray._dtypes import DType
from glarray._errors import DriverError
from glarray._flags import DeviceFlags, Pipeline
from glarray._gl.abilities import Abilities, of_compute_shaders, of_fragment_shaders
from glarray._gl.capabilities import Capabilities, ComputeLimits
from glarray._gl.families import Family, family_of, lacks_double_hardware
from glarray._gl.faults import NONE, NVIDIA, SOFTWARE, Faults
from glarray._gl.representation import REPRESENTATIONS, Channel
from glarray._gl.tuning import TUNINGS, Tuning
from glarray._integers import ceil_div, ceil_log2, floor_power_of_two, round_up_to_bits

TEXEL_BYTES = 16
_BUFFER_GRAIN = 256
_SIZE_BITS = 4  # sizes grow by under an eighth, so that nearby ones share pooled storage
_LARGEST_BINDING = 2**31 - _BUFFER_GRAIN  # so that byte offsets fit a signed word
_LARGEST_TEXTURE_ELEMENTS = 2**31 - 1
_PLENTY_OF_BLOCKS = 12
_AMPLE_BINDING = 2**27  # the least that OpenGL allows a storage block
_UNIFORM_ELEMENTS = 4
_SOFTPIPE_POINTS = 1024
_NEVER = (99, 0)
_EMULATION_WEIGHT = 8

Float64 = Literal["native", "emulated"]


class Storage(NamedTuple):
    """The size and format of a texture; equal ones are interchangeable.

    On the compute pipeline it is an untyped buffer, which holds bytes as NumPy lays them out, and
    ``width`` is 0. On the fragment pipeline it is row-major, with ``lanes`` elements a texel.
    What lies past the last element is undefined.
    """

    nbytes: int
    width: int = 0
    height: int = 0
    lanes: int = 0
    channels: int = 4
    channel: Channel = "32UI"

    @property
    def format(self) -> str:
        """The name of its OpenGL format, such as "RGBA32F"."""
        return "RGBA"[: self.channels] + self.channel

    @property
    def sampler(self) -> str:
        """The GLSL type that reads a 2-D texture of this format."""
        return "sampler2D" if self.channel.endswith("F") else "usampler2D"

    @property
    def unpacked_bytes(self) -> int:
        """The bytes of all its elements on the host, where half floats are float32."""
        return self.nbytes * 2 if self.channel == "16F" else self.nbytes


@functools.lru_cache(maxsize=4096)
def _buffer_storage(nbytes: int) -> Storage:
    grains = max(ceil_div(nbytes, _BUFFER_GRAIN), 1)
    return Storage(round_up_to_bits(grains, _SIZE_BITS) * _BUFFER_GRAIN)


@functools.lru_cache(maxsize=4096)
def _texture_storage(dtype: DType, size: int, side: int, pack: bool, floats: Channel) -> Storage:
    """A squarish texture for ``size`` elements, at most ``side`` texels each way."""
    row = REPRESENTATIONS[dtype]
    lanes = min(4, TEXEL_BYTES // row.storage_bytes) if pack else 1
    widest = floor_power_of_two(side)
    most = min(widest * side * lanes, _LARGEST_TEXTURE_ELEMENTS)
    if size > most:
        raise MemoryError(
            f"an array of {size:,} {dtype} elements does not fit a texture: with "
            f"MAX_TEXTURE_SIZE={side} the fragment pipeline holds at most {most:,}"
        )
    texels = max(ceil_div(size, lanes), 1)
    width = min(1 << ceil_div(ceil_log2(texels), 2), widest)
    height = min(round_up_to_bits(ceil_div(texels, width), _SIZE_BITS), side)
    nbytes = width * height * lanes * row.storage_bytes
    channels = lanes * row.words
    channel = floats if dtype is _dtypes.float32 else row.channel
    stored_bytes = nbytes // 2 if channel == "16F" else nbytes
    return Storage(stored_bytes, width, height, lanes, channels, channel)


@dataclass(frozen=True)
class TextureConfig:
    """How glarray uses a device. The limits of compute shaders are 0 on the fragment pipeline."""

    pipeline: Pipeline
    es: bool
    glsl_version: int
    software: bool
    doubles: bool  # float64 and complex128 can be asked for, as they can on every device
    gpu_shader5: bool  # precise, fma, frexp, findMSB and umulExtended exist
    subgroup_size: int  # 0 unless compute shaders can shuffle
    fused_fma_f32: bool
    fused_fma_f64: bool
    ieee_divide_sqrt: bool
    barrier_orders_shared: bool  # barrier() needs no memoryBarrierShared() before it
    texel_reads: bool  # compute shaders read through buffer textures, not storage blocks
    pack: bool  # a texel holds as many elements as fit, up to four, and not just one
    float_channel: Channel  # how a 2-D texture holds float32; 32UI is its bits
    float_precision: int  # the bits that a stored float32 keeps: 32, or 16 under FORCE_F16
    float_epsilon: float  # the gap between 1 and the next stored float32
    download_float: bool  # float textures are read as they are, not first drawn as words
    multi_bind: bool  # one call binds all of a launch's buffers
    staged_transfers: bool  # large transfers go through a persistently mapped buffer
    max_binding_bytes: int
    binding_alignment: int
    max_texture_size: int
    max_textures: int
    max_blocks: int
    max_work_groups: int  # of one launch; on the fragment pipeline, its rows or points
    max_invocations: int
    shared_bytes: int
    max_uniform_vectors: int
    max_uniform_elements: int  # host arrays up to this size travel as uniforms, not as textures
    dtypes: frozenset[DType]
    default_float: DType
    default_int: DType
    float64: Float64 = "native"  # "emulated" is by glarray, in 32-bit integers
    family: Family = "other"
    buffer_textures: bool = True
    # Where the driver has no doubles of any kind, NumPy's double scalars act as Python's do.
    weak_doubles: bool = False

    @property
    def emulation_weight(self) -> int:
        """How many times its own cost an op on doubles adds to a kernel by being emulated."""
        return _EMULATION_WEIGHT if self.float64 == "emulated" else 0

    @functools.cached_property
    def abilities(self) -> Abilities:
        """What kernels can do on this device."""
        if self.pipeline == "fragment":
            return of_fragment_shaders(self.max_textures)
        return of_compute_shaders(self.max_blocks, self.max_textures if self.texel_reads else 0)

    @property
    def tuning(self) -> Tuning:
        """The sizes of tiles and work groups that suit this family of devices."""
        return TUNINGS[self.family]

    @property
    def faults(self) -> Faults:
        """What the driver gets wrong."""
        return SOFTWARE if self.software else NVIDIA if self.family == "nvidia" else NONE

    def storage(self, dtype: DType, size: int) -> Storage:
        """Where ``size`` elements of ``dtype`` are kept."""
        if self.pipeline == "compute":
            return _buffer_storage(size * dtype.itemsize)
        return _texture_storage(dtype, size, self.max_texture_size, self.pack, self.float_channel)

    def as_stored(self, host: NDArray[Any]) -> NDArray[Any]:
        """Host data as its texture holds it, which differs only for float32 under FORCE_F16."""
        if self.float_channel != "16F" or host.dtype != np.float32:
            return host
        with np.errstate(all="ignore"):
            halves = host.astype(np.float16)
            lost = (np.isinf(halves) & np.isfinite(host)) | ((halves == 0) & (host != 0))
        if lost.any():
            raise ValueError(
                f"FORCE_F16 stores float32 as half floats, which cannot hold {host[lost][0]:g}: "
                "their magnitudes run from 6e-08 to 65504. Scale the data, or unset the flag"
            )
        return halves


def _lowered(detected: int, flag: int | None) -> int:
    return detected if flag is None else min(detected, flag)


def _compute_limits(device: Capabilities, asked: DeviceFlags) -> ComputeLimits | None:
    """The limits to work within, or None for the fragment pipeline."""
    limits = None if "GL_ARB_compute_shader" in asked.DISABLE_EXTENSIONS else device.compute
    if asked.PIPELINE == "compute" and limits is None:
        raise DriverError(
            f"PIPELINE=compute needs the compute shaders of OpenGL 4.3 or OpenGL ES 3.1, which "
            f"{device.renderer} (version {device.version[0]}.{device.version[1]}) does not "
            "offer. Leave the flag unset to use the fragment pipeline"
        )
    if asked.PIPELINE == "compute" and asked.FORCE_F16:
        raise DriverError("FORCE_F16 needs the fragment pipeline: leave PIPELINE unset")
    return None if asked.PIPELINE == "fragment" or asked.FORCE_F16 else limits


def _float_channel(device: Capabilities, asked: DeviceFlags, extensions: frozenset[str]) -> Channel:
    offered = not device.es or device.version >= (3, 2) or "GL_EXT_color_buffer_float" in extensions
    if not asked.FORCE_F16:
        usable = offered and device.renders_float32 and asked.RENDER_FLOAT is not False
        return "32F" if usable else "32UI"
    if not offered and "GL_EXT_color_buffer_half_float" not in extensions:
        raise DriverError(f"FORCE_F16: {device.renderer} cannot draw to half-float textures")
    return "16F"


def _reads_texels(limits: ComputeLimits, family: Family, flag: bool | None) -> bool:
    if flag is not None:
        return flag
    # llvmpipe reads texels 1.6 to 4 times as fast, and texels leave the few blocks to outputs.
    preferred = family == "software" or limits.blocks < _PLENTY_OF_BLOCKS
    reach = limits.buffer_texels * TEXEL_BYTES
    return preferred and reach >= min(limits.block_bytes, _AMPLE_BINDING)


def _glsl_version(device: Capabilities, *, compute: bool) -> int:
    major, minor = device.version
    if device.es and device.version < (3, 2) and not compute:
        minor = 0
    return major * 100 + minor * 10


def _binding_bytes(limits: ComputeLimits, texel_reads: bool, flag: int | None) -> int:
    most = min(limits.block_bytes, _LARGEST_BINDING)
    if texel_reads:
        most = min(most, limits.buffer_texels * TEXEL_BYTES)
    return _lowered(most, flag) // _BUFFER_GRAIN * _BUFFER_GRAIN


def configure(device: Capabilities, asked: DeviceFlags) -> TextureConfig:
    """Decide how to use a device."""
    hidden = asked.DISABLE_EXTENSIONS
    extensions = frozenset() if "all" in hidden else device.extensions - hidden

    def core(extension: str, gl: tuple[int, int], es: tuple[int, int] = _NEVER) -> bool:
        # Hiding an extension by name also hides the core feature that it became.
        return device.version >= (es if device.es else gl) and extension not in hidden

    limits = _compute_limits(device, asked)
    family = family_of(device.renderer, device.vendor)
    gpu_shader5 = core("GL_ARB_gpu_shader5", (4, 0), (3, 2))
    offered = gpu_shader5 and core("GL_ARB_gpu_shader_fp64", (4, 0)) and device.computes_float64
    slow = device.emulates_float64 or lacks_double_hardware(device.renderer)
    native = offered and not slow and not asked.EMULATE_FLOAT64
    default_float = asked.DEFAULT_FLOAT or ("float64" if native else "float32")
    narrow = not offered and default_float == "float32"
    side = _lowered(device.max_texture_size, asked.MAX_TEXTURE_SIZE)
    texel_reads, buffer_textures = False, limits is not None and device.has_buffer_textures
    binding_bytes = floor_power_of_two(side) * side * TEXEL_BYTES
    if limits:
        texel_reads = buffer_textures and _reads_texels(limits, family, asked.TEXEL_READS)
        binding_bytes = _binding_bytes(limits, texel_reads, asked.MAX_BINDING_BYTES)
    float_channel = "32UI" if limits else _float_channel(device, asked, extensions)
    # softpipe cuts a long draw into pieces, and starts gl_VertexID again in each.
    points = _SOFTPIPE_POINTS if "softpipe" in device.renderer else _LARGEST_TEXTURE_ELEMENTS
    shared_bytes = min(limits.shared_bytes, TUNINGS[family].shared_bytes) if limits else 0
    nvidia = "NVIDIA" in device.vendor
    # Other drivers may choose a narrower subgroup for a shader than the one that they report.
    shuffles = nvidia and "GL_KHR_shader_subgroup" in extensions
    return TextureConfig(
        pipeline="compute" if limits else "fragment",
        es=device.es,
        glsl_version=_glsl_version(device, compute=limits is not None),
        software=family == "software",
        doubles=True,
        gpu_shader5=gpu_shader5,
        subgroup_size=limits.subgroup_size if limits and shuffles else 0,
        fused_fma_f32=gpu_shader5 and device.fused_fma_f32,
        fused_fma_f64=native and device.fused_fma_f64,
        ieee_divide_sqrt="llvmpipe" in device.renderer,
        barrier_orders_shared=nvidia,
        texel_reads=texel_reads,
        pack=asked.PACK,
        float_channel=float_channel,
        float_precision=16 if asked.FORCE_F16 else 32,
        float_epsilon=2.0**-10 if asked.FORCE_F16 else 2.0**-23,
        download_float=(
            float_channel == "32F" and device.reads_float32 and asked.DOWNLOAD_FLOAT is not False
        ),
        multi_bind=limits is not None and core("GL_ARB_multi_bind", (4, 4)),
        staged_transfers=limits is not None and core("GL_ARB_buffer_storage", (4, 4)),
        max_binding_bytes=binding_bytes,
        binding_alignment=max(limits.alignment if limits else 0, 64),
        max_texture_size=side,
        max_textures=_lowered(
            limits.textures if limits else device.max_textures, asked.MAX_TEXTURES_IN_SHADER
        ),
        max_blocks=limits.blocks if limits else 0,
        max_work_groups=_lowered(limits.work_groups if limits else points, asked.MAX_WORK_GROUPS),
        max_invocations=limits.invocations if limits else 0,
        shared_bytes=_lowered(shared_bytes, asked.MAX_SHARED_BYTES),
        max_uniform_vectors=limits.uniform_vectors if limits else device.max_uniform_vectors,
        max_uniform_elements=0 if limits else min(asked.MAX_UNIFORM_ELEMENTS, _UNIFORM_ELEMENTS),
        dtypes=_dtypes.ALL,
        default_float=_dtypes.BY_NAME[default_float],
        default_int=_dtypes.int32 if narrow else _dtypes.int64,
        float64="native" if native else "emulated",
        family=family,
        buffer_textures=buffer_textures,
        weak_doubles=narrow,
    )
