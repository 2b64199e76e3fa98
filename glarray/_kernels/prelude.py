"""Completes a kernel's text for a device: version, dialect macros and library functions."""

import functools
import re

from glarray._dtypes import NEEDS_DOUBLES
from glarray._gl.texture_config import TextureConfig
from glarray._kernels.emulation import without_doubles
from glarray._kernels.functions import generate
from glarray._kernels.library import link
from glarray._kernels.types import SHORT, glsl_type

_SUBGROUP_FEATURES = ("basic", "shuffle", "ballot", "arithmetic")
_PRECISIONS = ("float", "int", "sampler2D", "usampler2D")
# Mesa moves a read of shared memory past a bare barrier, down to where its value is used.
_FENCED_BARRIER = "void fenced_barrier() { memoryBarrierShared(); barrier(); }\n"
_DOUBLE_TYPE = re.compile(
    r"\b(?:double|(?:un)?packDouble2x32|dvec\d|dmat\w+|f64|c128|[\d.]+(?:e-?\d+)?(?:lf|LF))\b"
)
_COMMENT = re.compile(r"//[^\n]*")


def has_doubles(text: str) -> bool:
    """Whether some GLSL names a type of double precision."""
    return _DOUBLE_TYPE.search(_COMMENT.sub("", text)) is not None


@functools.lru_cache(maxsize=16)
def _header(config: TextureConfig) -> str:
    lines = [f"#version {config.glsl_version} {'es' if config.es else 'core'}"]
    if config.subgroup_size:
        lines += [f"#extension GL_KHR_shader_subgroup_{f} : enable" for f in _SUBGROUP_FEATURES]
    if config.faults.miscompiles_calls:
        lines.append("#pragma optionNV(inline all)")
    if config.es:
        samplers = ["usamplerBuffer"] if config.buffer_textures else []
        lines += [f"precision highp {kind};" for kind in (*_PRECISIONS, *samplers)]
    return "\n".join([*lines, "uniform uint opaque_zero;\n"])


@functools.lru_cache(maxsize=16)
def _macros(config: TextureConfig, doubles: bool) -> str:
    emulated = doubles and config.float64 == "emulated"
    macros = {
        "HAS_GPU_SHADER5": config.gpu_shader5,
        "HAS_INTEGER_MIX": config.glsl_version >= (310 if config.es else 450),
        "FUSED_FMA_F32": config.fused_fma_f32,
        "FUSED_FMA_F64": config.fused_fma_f64,
        "SUBGROUP_SIZE": config.subgroup_size,
        "EMULATED_F32": False,
        "EMULATED_F64": emulated,
        "EXACT_DIVIDE_F32": config.ieee_divide_sqrt,
        "EXACT_SQRT_F32": config.ieee_divide_sqrt,
        "EXACT_DIVIDE_F64": config.ieee_divide_sqrt or emulated,
        "EXACT_SQRT_F64": config.ieee_divide_sqrt or emulated,
    }
    lines = [f"#define {name} {int(value)}" for name, value in macros.items()]
    if not config.gpu_shader5:
        lines.append("#define precise")
    named = [dtype for dtype in SHORT if doubles or dtype not in NEEDS_DOUBLES]
    lines += [f"#define {SHORT[dtype]} {glsl_type(dtype)}" for dtype in named]
    return "\n".join(lines) + "\n"


def uses_doubles(body: str) -> bool:
    """Whether some GLSL has doubles, or calls a function of the library that has."""
    return has_doubles(link(body, generate) + body)


@functools.lru_cache(maxsize=1024)
def complete(config: TextureConfig, body: str) -> str:
    """The whole source of a shader stage."""
    text = link(body, generate) + body
    if not config.barrier_orders_shared and "barrier()" in text:
        text = _FENCED_BARRIER + text.replace("barrier()", "fenced_barrier()")
    doubles = has_doubles(text)
    if doubles and config.float64 == "emulated":
        text = without_doubles(_macros(config, True), text)
        doubles = False
    return _header(config) + _macros(config, doubles) + text
