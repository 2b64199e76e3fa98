"""Ops on ever-changing shapes, checked against NumPy, with a report of all that could grow.

Usage: python tests/stress/long_run.py OPS [SEED]
"""

import gc
import random
import sys

import numpy as np

import glarray as xp
from glarray._gl import programs
from glarray._graph.cache import Cache
from glarray._runtime import runner

OPS_A_STEP = 20
_PROBED_NAMES = 20_000


def step(m, rows, columns, scale):
    x = m.reshape(m.arange(rows * columns, dtype=m.int32), (rows, columns)) % 7
    y = x * scale + x[::-1]
    y[1:] += x[:-1]
    z = m.maximum(y.T, m.max(y, axis=1)) - m.asarray(np.arange(rows, dtype=np.int32))
    return m.sum(m.abs(z), dtype=m.int32) + y[-1, -1]


def run(steps, rng):
    """Results are read at random times after they are recorded, or never."""
    unread = []
    for _ in range(steps):
        arguments = rng.randrange(9, 200), rng.randrange(9, 200), rng.randrange(100)
        unread.append((step(xp, *arguments), arguments))
        if len(unread) > 3 or rng.random() < 0.3:
            got, arguments = unread.pop(rng.randrange(len(unread)))
            if rng.random() < 0.8:
                value = xp.read_async(got).result() if rng.random() < 0.2 else int(got)
                assert value == step(np, *arguments), arguments


def census():
    """The size of everything that is kept, on the host and in the driver."""
    gc.collect()
    device, memory = xp.asarray(0).device, xp.memory()
    objects = gc.get_objects()
    caches = [found for found in objects if type(found) is Cache]
    assert all(len(cache) <= cache.capacity for cache in caches)
    assert len(device.plans) <= runner.MAX_PLANS
    assert len(device.driver._programs._cached) <= programs.MOST_CACHED
    with device.driver as driver:
        gl = driver.context.gl
        tests = (gl.IsBuffer, gl.IsTexture, gl.IsProgram, gl.IsShader)
        names = sum(test(name) & 1 for test in tests for name in range(_PROBED_NAMES))
    return {
        "python blocks": sys.getallocatedblocks(),
        "cache entries": sum(map(len, caches)),
        "plans": len(device.plans),
        "programs": len(device.driver._programs._names),
        "GL objects": names,
        "textures": memory.textures,
        "in use": memory.in_use,
        "allocated": memory.allocated,
    }


if __name__ == "__main__":
    import resource

    total, seed = [*map(int, sys.argv[1:]), 0][:2]
    generator = random.Random(seed)
    for tenth in range(1, 11):
        run(total // OPS_A_STEP // 10, generator)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(f"{total * tenth // 10:,} ops: peak resident {peak:,}, {census()}")
