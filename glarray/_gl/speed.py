"""How fast a device computes. OpenGL does not say, so a loop of multiply-adds is timed."""

from __future__ import annotations

import struct
import time
from collections.abc import Callable
from string import Template

from glarray import _dtypes
from glarray._gl.programs import ShaderSource, covering_source, version_header
from glarray._gl.texture_config import TextureConfig
from glarray._gl.workbench import Workbench

_INVOCATIONS = 1 << 16
_GROUP = 128
_CHAINS = 16  # independent, so that one's latency hides behind the others
_MOST_TURNS = 1 << 14  # llvmpipe ends a loop silently at 65,535
_ENOUGH_SECONDS = 2e-3  # to outweigh the launch, and still harmless at four times that
_TRIES = 3

_LOOP = Template("""
uniform uvec4 params[1];
uint loop(float seed) {
    $vector factor = $vector(uintBitsToFloat(params[0].y));
    $vector a = $vector(seed, seed + 1.0, seed + 2.0, seed + 3.0);
    $vector b = a + factor, c = b + factor, d = c + factor;
    for (uint turn = 0u; turn < params[0].x; turn++) {
        a = a * factor + factor;
        b = b * factor + factor;
        c = c * factor + factor;
        d = d * factor + factor;
    }
    return floatBitsToUint(dot(vec4(a + b + c + d), vec4(1.0)));
}
""")
_COMPUTE = f"""
layout(local_size_x = {_GROUP}) in;
layout(std430, binding = 0) buffer block {{ uint results[]; }};
void main() {{ results[gl_GlobalInvocationID.x] = loop(float(gl_GlobalInvocationID.x)); }}
"""
_FRAGMENT = """
layout(location = 0) out uvec4 result;
void main() { result = uvec4(loop(gl_FragCoord.x + gl_FragCoord.y)); }
"""


def _source(config: TextureConfig, *, doubles: bool) -> ShaderSource:
    loop = _LOOP.substitute(vector="dvec4" if doubles else "vec4")
    if config.abilities.work_groups:
        return ShaderSource(version_header(config) + loop + _COMPUTE)
    return covering_source(config, loop + _FRAGMENT)


def turns_per_second(seconds_of: Callable[[int], float]) -> float:
    """The rate of a loop, from runs that grow only while they are too short to time.

    Other work can only slow a run down, so one that seems long is repeated, and the best counts.
    """
    turns = 1
    while True:
        seconds = seconds_of(turns)
        if seconds >= _ENOUGH_SECONDS or turns >= _MOST_TURNS:
            seconds = min(seconds, *(seconds_of(turns) for _ in range(_TRIES - 1)))
        if seconds >= _ENOUGH_SECONDS or turns >= _MOST_TURNS:
            return turns / seconds
        turns *= 4


def measure(bench: Workbench, *, doubles: bool) -> float:
    """Multiply-adds a second, on the pipeline in use: an H100's two differ thirtyfold."""
    (program,), _ = bench.programs.get([_source(bench.config, doubles=doubles)])
    output = bench.allocate(_dtypes.complex128, _INVOCATIONS)  # a whole texel each
    units = output.storage.height or _INVOCATIONS // _GROUP

    def seconds_of(turns: int) -> float:
        start = time.perf_counter()
        bench.run(program, struct.pack("<If8x", turns, 0.5), [], output, units)
        bench.gl.Finish()
        return time.perf_counter() - start

    seconds_of(0)  # waits for earlier work, and for a driver that compiles at the first launch
    return turns_per_second(seconds_of) * _INVOCATIONS * _CHAINS
