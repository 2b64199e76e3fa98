"""Compile every kernel family on a GPU's real compiler, with no GPU behind it.

    python tests/platforms/run.py --row iris-xe -- python tests/platforms/compile_only.py [NAME ...]

Mesa's driver runs over a kernel interface that executes nothing. So each family's program runs on
llvmpipe under the GPU's configuration, which checks its results too, and the shaders that it needed
go to the GPU's compiler. Large sizes need no results, and are only planned.

It fails if a family takes too long to compile, if a kernel without doubles spills registers, or if
float32 work has doubles on a GPU that would emulate them. On such a GPU, `--doubles` compiles the
float64 families instead, and each function of float64 and complex128.
"""

import argparse
import contextlib
import ctypes
import dataclasses
import functools
import os
import re
import sys
import tempfile
import time

import numpy as np

import glarray as xp
from glarray._command_line.families import FAMILIES, fault_of, serves
from glarray._command_line.functions import FUNCTIONS
from glarray._gl import driver as driver_module
from glarray._gl.functions import bind_function
from glarray._gl.programs import ShaderSource, version_header
from glarray._gl.registry import all_drivers
from glarray._kernels.prelude import has_doubles
from glarray._runtime.device import default_device

MOST_SECONDS = 5
MOST_EMULATED_SECONDS = 10
DEBUG_OUTPUT, DEBUG_OUTPUT_SYNCHRONOUS = 0x92E0, 0x8242
SPILLS = re.compile(r"(\d+):\d+ spills:fills|Spilled VGPRs: (\d+)")
CALLBACK = ctypes.CFUNCTYPE(None, *[ctypes.c_uint] * 5, ctypes.c_char_p, ctypes.c_void_p)


def zeros(device, *shape, dtype):
    """An array that kernels have to load, as they would not one from ``xp.zeros``."""
    return xp.asarray(np.zeros(shape, dtype), device=device)


def products(m):
    sides = [(4096, 4096), (1024, 1024), (512, 256), (96, 96), (8192, 16), (16, 8192)]
    plain = [m(rows, 512) @ m(512, columns) for rows, columns in sides]
    return [*plain, m(2048, 2048).T @ m(2048, 2048).T, m(2047, 2047) @ m(2047, 2047)]


def functions(dtype, size, names=FUNCTIONS):
    def program(m):
        for op in (FUNCTIONS[name] for name in names if dtype in FUNCTIONS[name].dtypes):
            function = getattr(xp, op.name, None) or getattr(xp.special, op.name)
            xp.evaluate(function(*[m(size, dtype=dtype) for _ in range(op.arity)]))
        return []

    return program


def solution(size):
    def program(m):
        with contextlib.suppress(xp.linalg.LinAlgError):  # every pivot reads back as zero
            xp.evaluate(xp.linalg.solve(m(size, size), m(size, size)))
        return []

    return program


def long_chain(m):
    x, y = m(2**20), m(2**20)
    for _ in range(12):
        x, y = xp.log(x) * xp.exp(y) + x, xp.special.erf(x / y) - xp.sqrt(y)
    return [x, y]


LARGE = {
    "functions-small": functions(xp.float32, 100),
    "functions-wide": functions(xp.float32, 2**20),
    "functions-complex": functions(xp.complex64, 2**20),
    "large-fusion": long_chain,
    "large-matmul": products,
    "large-epilogue": lambda m: [xp.tanh(m(2048, 2048) @ m(2048, 2048) + m(2048))],
    "large-reductions": lambda m: [xp.nn.softmax(m(4096, 1024), 1), xp.std(m(4096, 4096), axis=0)],
    "large-sorts": lambda m: [xp.argsort(m(2**22)), xp.sort(m(512, 4096))],
    "large-fft": lambda m: [xp.fft.rfft2(m(2048, 2048)), xp.fft.fft(m(2**22))],
    "large-fft-uneven": lambda m: [xp.fft.fft(m(512, 1000)), xp.fft.fft(m(512, 1080))],
    "large-lu": solution(4200),
    "large-qr": lambda m: xp.linalg.qr(m(600, 600)),
    "large-conv": lambda m: [xp.nn.conv2d(m(8, 32, 64, 64), m(32, 32, 3, 3))],
}


EMULATED = {name: program for name, program in LARGE.items() if name.startswith("large")} | {
    f"{name}-{dtype}": functions(dtype, 2**20, [name])
    for dtype in (xp.float64, xp.complex128)
    for name, op in FUNCTIONS.items()
    if dtype in op.dtypes and name != "real"  # that is a view
}


def with_probes_answered(probe):
    """On the GPU the trial draws give zeros, so fill in what the hardware would answer."""

    def answered(gl, device, programs):
        found = probe(gl, device, programs)
        if found.computes_float64:
            return found
        native = not found.emulates_float64
        return dataclasses.replace(
            found, computes_float64=True, fused_fma_f32=True, fused_fma_f64=native
        )

    return answered


class Compiler:
    """The GPU's driver, with the statistics that it reports on each shader."""

    def __init__(self, driver):
        self.driver, self._compile, self._messages = driver, driver.programs, []
        self._callback = CALLBACK(lambda *arguments: self._messages.append(arguments[5].decode()))
        address_of = ctypes.CDLL("libEGL.so.1").eglGetProcAddress
        address_of.restype = ctypes.c_void_p
        with driver:
            driver.context.gl.Enable(DEBUG_OUTPUT)
            driver.context.gl.Enable(DEBUG_OUTPUT_SYNCHRONOUS)
            name = "glDebugMessageCallback"
            bind_function(name, address_of(name.encode()), None)(self._callback, None)
        self._known = {}

    def cost(self, source):
        """The CPU seconds that a shader takes to compile, and the registers that it spills."""
        if source not in self._known:
            self._messages.clear()
            start, gl = time.process_time(), self.driver.context.gl
            with self.driver:
                ((program,), _) = self._compile([source])
                gl.UseProgram(program.name)
                gl.DispatchCompute(1, 1, 1)  # a driver may compile only now
                gl.Finish()
            counts = [int(a or b) for a, b in SPILLS.findall("\n".join(self._messages))]
            if not counts:
                raise RuntimeError(f"the driver reported no statistics: {self._messages}")
            self._known[source] = time.process_time() - start, max(counts)
        return self._known[source]


def record_shaders(driver, sources, *, idle):
    """Note in ``sources`` what the driver is asked for. With ``idle``, compile none of it."""
    programs = driver.programs
    empty = ShaderSource(
        version_header(driver.config) + "layout(local_size_x=1) in; void main() {}"
    )

    def recording(wanted):
        sources.update(dict.fromkeys(wanted))
        return programs([empty] * len(wanted) if idle else wanted)

    driver.programs = recording


def faults_of(name, sources, compiler, dtype):
    costs = {source: compiler.cost(source) for source in sources}
    seconds = sum(seconds for seconds, _ in costs.values())
    wide = {source for source in sources if has_doubles(source.compute)}
    spills = [spilled for source, (_, spilled) in costs.items() if spilled and source not in wide]
    wide_spills = [costs[source][1] for source in wide if costs[source][1]]
    print(
        f"{name:18} {len(sources):3} kernels {seconds:5.1f} s  spills {spills}"
        + f"; {len(wide)} with doubles, spills {wide_spills}" * bool(wide),
        flush=True,
    )
    most = MOST_SECONDS if dtype is xp.float32 else MOST_EMULATED_SECONDS
    checks = {
        f"takes {seconds:.1f} s to compile": seconds >= most,
        "spills": spills,
        "has doubles": wide and dtype is xp.float32 and compiler.driver.config.float64 != "native",
        "made no kernel": not sources,
    }
    return [f"{name} {fault}" for fault, found in checks.items() if found]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join([*FAMILIES, *LARGE]))
    parser.add_argument("--doubles", action="store_true")
    options = parser.parse_args()
    dtype, planned = (xp.float64, EMULATED) if options.doubles else (xp.float32, LARGE)
    xp.flags.CANARY, xp.flags.DEVICE = False, "llvmpipe"
    xp.flags.DEFAULT_FLOAT = "float64" if options.doubles else None
    driver_module.probe = with_probes_answered(driver_module.probe)
    gpu, llvmpipe = all_drivers()
    print(f"{gpu.name}: family {gpu.config.family}, float64 {gpu.config.float64}")
    compiler, sources, faults = Compiler(gpu), {}, []
    # llvmpipe's fma rounds twice, which costs the results a few ulp.
    own = {name: getattr(llvmpipe.config, name) for name in ("glsl_version", "max_work_groups")}
    llvmpipe.config = dataclasses.replace(gpu.config, **own)
    record_shaders(llvmpipe, sources, idle=False)
    record_shaders(gpu, sources, idle=True)
    names = options.names or [*(name for name in FAMILIES if serves(name, dtype)), *planned]
    for name in names:
        sources.clear()
        default_device().plans.clear()
        if name in planned:
            xp.evaluate(*planned[name](functools.partial(zeros, xp.Device(gpu), dtype=dtype)))
        elif fault := fault_of(name, dtype):
            faults.append(f"{name} is wrong: {fault}")
        faults += faults_of(name, sources, compiler, dtype)
    print("\n".join(faults) or f"All {len(names)} families pass")
    return int(bool(faults))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty_cache:  # so that every shader is compiled
        os.environ.update(XDG_CACHE_HOME=empty_cache, GALLIUM_THREAD="0", GALLIVM_PERF="nopt")
        sys.exit(main())
