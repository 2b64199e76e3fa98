"""Tiny draws that find out what a driver's version and extensions do not tell."""

from __future__ import annotations

import dataclasses
from string import Template
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glarray import _dtypes
from glarray._errors import CompileError
from glarray._flags import DeviceFlags
from glarray._gl.capabilities import Capabilities
from glarray._gl.functions import Functions
from glarray._gl.programs import ProgramCache, covering_source
from glarray._gl.texture_config import TextureConfig, configure
from glarray._gl.workbench import Workbench

_COPY_FLOATS = """
uniform highp sampler2D input0;
layout(location = 0) out vec4 result;
void main() { result = texelFetch(input0, ivec2(0), 0); }
"""
# (1 + e) * (1 - e) - 1 is -e * e when it is rounded once, and 0 when the product is rounded first.
_FUSED = Template("""
uniform highp usampler2D input0;
layout(location = 0) out uvec4 result;
void main() {
    vec4 given = uintBitsToFloat(texelFetch(input0, ivec2(0), 0));
    $real one = $real(given.x), small = $real(given.$small);
    precise $real rest = fma(one + small, one - small, $real(given.y));
    result = uvec4(rest != $real(0.0), 0u, 0u, 0u);
}
""")
_FUSED_SINGLES = _FUSED.substitute(real="float", small="z")
_FUSED_DOUBLES = _FUSED.substitute(real="double", small="w")
# Some GPUs have no doubles, and their drivers may stand in floats or pairs of floats.
_DOUBLES = """
uniform usampler2D input0;
layout(location = 0) out uvec4 result;
void main() {
    uvec4 given = texelFetch(input0, ivec2(0), 0);
    precise double product = packDouble2x32(given.xy) * packDouble2x32(given.zw);
    precise double sum = product + packDouble2x32(given.xy);
    result = uvec4(unpackDouble2x32(product), unpackDouble2x32(sum));
}
"""
_PADDING_BYTES = 4096  # by which two compiled programs may differ for no reason
_DOUBLES_INPUT = np.array([1e200 / 7, 1 / 3])
_FUSED_INPUT = np.array([1, -1, 2**-15, 2**-30], np.float32).view(np.uint32)
# A subnormal, a signalling NaN with a payload, negative zero, and a value that needs every digit.
_AWKWARD_FLOATS = np.array([0x00000123, 0x7F812345, 0x80000000, 0x7E800001], np.uint32)


class _Trial(NamedTuple):
    words: NDArray[np.uint32]  # zeros if the driver failed
    code_bytes: int = 0


def _draw(bench: Workbench, fragment: str, given: NDArray[Any]) -> _Trial:
    """One texel through a shader and back."""
    dtype, failure = _dtypes.BY_NAME[given.dtype.name], _Trial(np.zeros(4, np.uint32))
    try:
        source, target = bench.upload(given), bench.allocate(dtype, given.size)
        (program,), _ = bench.programs.get([covering_source(bench.config, fragment)])
    except (MemoryError, CompileError):
        return failure
    bench.run(program, b"", [source], target, 1)
    words = bench.download(target, dtype, given.size).view(np.uint32)
    return failure if bench.gl.GetError() else _Trial(words, bench.programs.code_bytes(program))


def probe(gl: Functions, device: Capabilities, programs: ProgramCache) -> Capabilities:
    """``device`` with the results of the probes filled in."""
    hopeful = dataclasses.replace(device, renders_float32=True, reads_float32=True)
    direct = configure(hopeful, DeviceFlags(PIPELINE="fragment"))

    def run(config: TextureConfig, fragment: str, given: NDArray[Any]) -> _Trial:
        with Workbench(gl, config, programs) as bench:
            return _draw(bench, fragment, given)

    def floats_survive(config: TextureConfig) -> bool:
        given = _AWKWARD_FLOATS.view(np.float32)
        return config.float_channel == "32F" and np.array_equal(
            run(config, _COPY_FLOATS, given).words, _AWKWARD_FLOATS
        )

    reads = floats_survive(direct)
    renders = reads or floats_survive(dataclasses.replace(direct, download_float=False))
    found = dataclasses.replace(
        device, renders_float32=renders, reads_float32=reads, computes_float64=False
    )
    if not direct.gpu_shader5:
        return found
    singles = run(direct, _FUSED_SINGLES, _FUSED_INPUT)
    found = dataclasses.replace(found, fused_fma_f32=bool(singles.words[0] == 1))
    if direct.weak_doubles:
        return found
    first, second = _DOUBLES_INPUT
    doubles = run(direct, _DOUBLES, _DOUBLES_INPUT.view(np.uint32))
    wanted = [first * second, first * second + first]
    # Hardware does that product and sum in two instructions, and an emulation in hundreds.
    swollen = doubles.code_bytes > 2 * singles.code_bytes + _PADDING_BYTES
    emulated = direct.float64 == "emulated" or swollen
    return dataclasses.replace(
        found,
        computes_float64=np.allclose(doubles.words.view(np.float64), wanted, rtol=2**-51),
        emulates_float64=emulated,
        # An emulation's fma is no faster than its product and sum, and Mesa's rounds twice.
        fused_fma_f64=not emulated and bool(run(direct, _FUSED_DOUBLES, _FUSED_INPUT).words[0]),
    )
