"""Devices that are not present, as their drivers would describe them.

The H100's and llvmpipe's sizes were measured. The others stand for a class of device.
"""

from dataclasses import replace

from glarray._flags import DeviceFlags
from glarray._gl.capabilities import Capabilities, ComputeLimits
from glarray._gl.texture_config import configure

H100 = Capabilities(
    "NVIDIA H100 80GB HBM3/PCIe/SSE2",
    (4, 6),
    vendor="NVIDIA Corporation",
    extensions=frozenset({"GL_KHR_shader_subgroup"}),
    max_texture_size=32768,
    compute=ComputeLimits(
        2**31 - 1,
        2**27,
        alignment=16,
        blocks=16,
        textures=32,
        work_groups=2**31 - 1,
        invocations=1024,
        shared_bytes=49152,
        uniform_vectors=512,
        subgroup_size=32,
    ),
    renders_float32=True,
    fused_fma_f32=True,
    fused_fma_f64=True,
)
LLVMPIPE = Capabilities(
    "llvmpipe (LLVM 15.0.6, 256 bits)",
    (4, 5),
    max_texture_size=16384,
    compute=ComputeLimits(2**27, 2**27, blocks=16, textures=32, shared_bytes=32768),
    renders_float32=True,
)
MAC = Capabilities(
    "AMD Radeon Pro 5500M OpenGL Engine", (4, 1), max_texture_size=16384, renders_float32=True
)
OLD_LAPTOP = Capabilities("Intel HD 3000", (3, 3), max_texture_size=8192, renders_float32=True)
PHONE = Capabilities("Mali-G610", (3, 2), es=True, compute=ComputeLimits(buffer_texels=2**27))
BOARD = Capabilities(
    "Mali-T628",
    (3, 0),
    es=True,
    extensions=frozenset({"GL_EXT_color_buffer_float"}),
    max_texture_size=4096,
    renders_float32=True,
)
RASPBERRY_PI = replace(BOARD, renderer="V3D 4.2", version=(3, 1), compute=ComputeLimits())


def config_of(device, **flags):
    return configure(device, DeviceFlags(**flags))
