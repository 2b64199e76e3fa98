"""Timestamps between the launches of a batch.

They come from the GPU's own clock where it has one that can be trusted. Elsewhere the host waits
for each launch and reads its own clock, which also counts the time to submit the launch.
"""

from __future__ import annotations

import ctypes
import operator
import time
from typing import Any

from glarray._gl import constants as c
from glarray._gl.functions import Functions
from glarray._gl.texture_config import TextureConfig

_LEAST_COUNTER_BITS = 48  # fewer could wrap around within a run


def has_gpu_clock(gl: Functions, config: TextureConfig) -> bool:
    """Whether timestamp queries work.

    macOS reports a counter of no bits. OpenGL ES may discard results at any time.
    """
    if config.es or config.faults.misplaces_timestamps:
        return False
    bits = ctypes.c_int()
    gl.GetQueryiv(c.TIMESTAMP, c.QUERY_COUNTER_BITS, ctypes.byref(bits))
    return bits.value >= _LEAST_COUNTER_BITS


class Stopwatch:
    """Adds marks to one batch's calls. Its methods need the context current."""

    def __init__(self, gl: Functions, calls: list[tuple[Any, ...]], *, on_gpu: bool) -> None:
        self.on_gpu = on_gpu
        self._gl = gl
        self._calls = calls
        self._queries: list[int] = []
        self._times: list[int] = []

    def mark(self) -> None:
        """Note the time at which the calls so far will have ended."""
        gl = self._gl
        if self.on_gpu:
            self._queries.append(gl.generate(gl.GenQueries))
            self._calls.append((gl.QueryCounter, self._queries[-1], c.TIMESTAMP))
        else:
            now = map(operator.call, [time.perf_counter_ns])  # lazy, and runs no bytecode
            self._calls += ((gl.Finish,), (self._times.extend, now))

    def read(self) -> list[int]:
        """The marks of a submitted batch, on the scale of ``perf_counter_ns``. Waits for them."""
        gl, stamp = self._gl, ctypes.c_int64()
        if self._queries:
            gl.GetInteger64v(c.TIMESTAMP, ctypes.byref(stamp))
            shift = time.perf_counter_ns() - stamp.value
            times = []
            for query in self._queries:
                gl.GetQueryObjecti64v(query, c.QUERY_RESULT, ctypes.byref(stamp))
                times.append(stamp.value + shift)
            gl.check("reading the timers")
            self._times = times
            queries, self._queries = self._queries, []
            gl.DeleteQueries(len(queries), (ctypes.c_uint * len(queries))(*queries))
        return self._times
