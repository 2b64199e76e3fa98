"""A quick test of a driver's compiler, before the first kernel that it builds for a user.

It runs a few functions that between them use most of the maths library, as small elementwise
kernels. A pass is remembered beside the compiled kernels, for this driver and this library.
"""

from __future__ import annotations

import os
import platform
import struct
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from glarray import _dtypes as dtypes
from glarray._dtypes import DType
from glarray._errors import CompileError, DriverError, ignoring
from glarray._flags import flags
from glarray._gl.binary_cache import BinaryCache
from glarray._gl.driver import Driver
from glarray._gl.texture_config import TextureConfig
from glarray._gl.workbench import Workbench
from glarray._graph.access import dense
from glarray._graph.expression import Apply, Load
from glarray._graph.steps import Assign, Extent, MapKernel
from glarray._kernels import elementwise, library, reference
from glarray._kernels.launch import Launch
from glarray._kernels.ops import OPS, Op

_FUNCTIONS = {
    dtypes.float32: "add divide sqrt round remainder maximum exp log sin tanh atan2 pow erf",
    dtypes.float64: "divide round log tanh",
    dtypes.int64: "multiply floor_divide",
}
_COUNT = 222
_ULPS = 1024  # only a gross fault is a reason to refuse a device
_DRIVER_SETTINGS = ("GALLIUM_", "GALLIVM_", "LP_", "MESA_", "ANGLE_", "INTEL_", "AMD_", "ZINK_")
_PASSED = b"passed"

_verdicts: WeakKeyDictionary[Driver, str | None] = WeakKeyDictionary()


def require_sound(driver: Driver) -> None:
    """Raise DriverError if the driver miscompiles. Call it inside ``with driver:``."""
    if not flags.CANARY:
        return
    if driver not in _verdicts:
        _verdicts[driver] = _verdict(driver)
    if verdict := _verdicts[driver]:
        raise DriverError(verdict)


def _verdict(driver: Driver) -> str | None:
    records = BinaryCache(driver.capabilities.fingerprint)
    path = records.path(["canary", *_circumstances(driver.config)])
    if path and records.load(path) == _PASSED:
        return None
    with driver.workbench() as bench:
        faults = list(_faults(bench))
    if faults:
        return _explanation(driver, faults)
    if path:
        records.store(path, _PASSED)
    return None


def _circumstances(config: TextureConfig) -> list[str]:
    """What else decides the machine code. A software renderer's depends on the CPU."""
    dialect = config.pipeline, config.glsl_version, config.gpu_shader5, config.float64
    settings = sorted(item for item in os.environ.items() if item[0].startswith(_DRIVER_SETTINGS))
    machine = platform.node() if config.software else ""
    return [ascii((dialect, settings, machine)), *library.definitions().values()]


def _kernel(config: TextureConfig, op: Op, dtype: DType) -> Launch:
    *operands, result = (Load(dtype, node, dense(_COUNT)) for node in range(op.arity + 1))
    kernel = MapKernel(_COUNT, [Assign(result, Apply(op, dtype, *operands), True)], tuned=False)
    return elementwise.lower(config, [Extent(dtype, _COUNT)] * (op.arity + 1), kernel)


def _faults(bench: Workbench) -> Iterator[tuple[Op, DType, str]]:
    cases = [
        (OPS[name], dtype)
        for dtype, names in _FUNCTIONS.items()
        for name in names.split()
        if dtype is not dtypes.float64 or bench.config.float64 == "native"
    ]
    launches = [_kernel(bench.config, op, dtype) for op, dtype in cases]
    with ignoring(CompileError):  # all at once is quicker, and the loop finds which one failed
        bench.programs.get([launch.source for launch in launches])
    for (op, dtype), launch in zip(cases, launches, strict=True):
        try:
            (program,), _ = bench.programs.get([launch.source])
        except CompileError as error:
            yield op, dtype, f"{op.name} in {dtype} did not compile: {error.log.strip()}"
            continue
        arguments = reference.arguments_of(op, dtype, _COUNT)
        read = [b.node for b in (*launch.textures, *launch.blocks) if b.node < op.arity]
        inputs = [bench.upload(arguments[node]) for node in read]
        output = bench.allocate(dtype, _COUNT)
        params = struct.pack(f"<{len(launch.words)}I", *launch.words) + launch.padding
        bench.run(program, params, inputs, output, launch.units)
        got = bench.download(output, dtype, _COUNT)
        bench.gl.check("testing the driver")
        if fault := reference.mismatch(op, dtype, arguments, got, _ULPS):
            yield op, dtype, fault


def _explanation(driver: Driver, faults: list[tuple[Op, DType, str]]) -> str:
    config, ways = driver.config, ["update the driver, or choose another GLARRAY_DEVICE"]
    if all(dtype is dtypes.float64 for _, dtype, _ in faults):
        ways.append("do without the driver's doubles: GLARRAY_EMULATE_FLOAT64=1")
    if "llvmpipe" in driver.name:
        ways.append("switch off the renderer's optimizer: GALLIVM_PERF=nopt")
    if config.pipeline == "compute":
        ways.append("try the other pipeline: GLARRAY_PIPELINE=fragment")
    ways.append("accept wrong results from these functions: GLARRAY_CANARY=0")
    names = ", ".join(dict.fromkeys(op.name for op, _, _ in faults))
    version = driver.capabilities.version_text
    return "\n".join(
        [
            f"the driver of {driver.name} ({version}) miscompiles {names}:",
            *(f"  {fault}" for _, _, fault in faults),
            "`python -m glarray check` prints a full report. To go on, do one of these:",
            *(f"  - {way}" for way in ways),
        ]
    )
