"""Draws from a counter-based stream. Every element takes one block of it, in C order."""

from __future__ import annotations

import threading
from math import prod
from typing import Literal

from glarray import _dtypes as dtypes
from glarray._algorithms.scan import scan
from glarray._algorithms.search import flat_nonzero, searchsorted, take
from glarray._algorithms.sort import argsort, sort_with_order
from glarray._dtypes import DType
from glarray._graph.access import Shape
from glarray._graph.scalars import PACKERS
from glarray._kernels.library import extend_library
from glarray._kernels.primitive import Primitive
from glarray._recording.creation import arange
from glarray._recording.indexing import scatter
from glarray._recording.primitives import compute
from glarray._recording.tensor import Tensor, apply, full, where
from glarray._runtime import tracing
from glarray._runtime.device import Device, used_devices
from glarray._runtime.tracing import Trace

extend_library(__package__, "random.glsl")

Distribution = Literal["uniform", "normal", "exponential", "positive", "signed"]

PERIOD = 1 << 64
_SPARSE = 16  # a sample this much smaller than its population is not cut from a permutation

_BLOCK = "philox(uvec4(add_u64($first, place), $stream), $key)"
_REALS = {
    name: Primitive(
        f"random_{name}",
        source=f"$T element(u64 place) {{ return draw_{name}_$T({_BLOCK}); }}",
        size=size,
    )
    for name, size in [
        ("uniform", 40),
        ("signed", 40),
        ("exponential", 60),
        ("positive", 90),
        ("normal", 100),
    ]
}
_INTEGERS = Primitive(
    "random_integers",
    source=f"u64 element(u64 place, u64 most) {{ return draw_integer({_BLOCK}, most); }}",
    size=60,
)


def require_no_trace(reason: str) -> None:
    """Have a compiled function that gets here run as it is: a replay would draw wrongly."""
    if any(map(tracing.of, used_devices())):
        raise tracing.UntraceableError(reason)


class Stream:
    """The blocks of one 128-bit key, of which the first ``position`` are used up."""

    def __init__(self, key: int, position: int) -> None:
        self.key = key
        self.position = position
        self._lock = threading.RLock()
        for trace in filter(None, map(tracing.of, used_devices())):
            trace.born[id(self)] = self

    def restart(self, other: Stream) -> None:
        """Go on as ``other`` would. It stays the same object, which compiled functions refer to."""
        require_no_trace("it seeds a generator")
        with self._lock:
            self.key, self.position = other.key, other.position

    def advance(self, count: int) -> None:
        """Use up so many blocks."""
        with self._lock:
            self.position = (self.position + count) % PERIOD

    def _leave_to_replays(self, trace: Trace, count: int) -> None:
        """Have each replay supply the last three scalars on the tape, and advance the stream."""
        earlier, pack = trace.drawn.get(self, 0), PACKERS[dtypes.uint64]
        trace.variable(-3, lambda _, starts: pack((starts[self][1] + earlier) % PERIOD))
        trace.variable(-2, lambda _, starts: pack(starts[self][0] % PERIOD))
        trace.variable(-1, lambda _, starts: pack(starts[self][0] >> 64))
        trace.drawn[self] = earlier + count

    def draw(
        self,
        primitive: Primitive,
        shape: Shape,
        dtype: DType,
        device: Device,
        *operands: Tensor,
        loops: int = 0,
    ) -> Tensor:
        """A primitive's elements, each of which has a block of its own."""
        device.layout("random", shape, dtype)  # the size in the dtype asked for
        positions = arange(prod(shape), dtypes.uint64, device).reshape(shape)
        with device.driver.lock, self._lock:
            values = {"first": self.position, "key": self.key % PERIOD, "stream": self.key >> 64}
            result = compute(
                primitive,
                shape,
                dtype,
                operands=[positions, *operands],
                axes=(),
                values={name: (value, dtypes.uint64) for name, value in values.items()},
                constants={"T": dtype},
                loops=loops,
            )
            trace = tracing.of(device)
            if trace and id(self) not in trace.born and result.size:
                self._leave_to_replays(trace, result.size)
            else:
                self.advance(result.size)
        return result

    def reals(self, name: Distribution, shape: Shape, dtype: DType, device: Device) -> Tensor:
        """Draws from a standard distribution."""
        return self.draw(_REALS[name], shape, dtype, device)

    def up_to(self, most: Tensor, shape: Shape) -> Tensor:
        """Uniform uint64 draws from 0 to ``most`` inclusive, which broadcasts to ``shape``."""
        return self.draw(_INTEGERS, shape, dtypes.uint64, most.device, most)

    def indices(self, population: int, count: int, device: Device) -> Tensor:
        """Uniform draws below ``population``, with replacement."""
        return self.up_to(full((), population - 1, dtypes.uint64, device), (count,))

    def permutation(self, count: int, device: Device) -> Tensor:
        """The numbers below ``count``, in the order of 64-bit random keys."""
        return argsort(self.indices(PERIOD, count, device))

    def distinct_indices(self, population: int, count: int, device: Device) -> Tensor:
        """Uniform draws below ``population``, without replacement."""
        if count * _SPARSE >= population:
            return self.permutation(population, device)[:count]
        while True:
            # Drawing with replacement and dropping the repeats gives the same distribution.
            draws = self.indices(population, count + count // 8 + 16, device)
            kept = flat_nonzero(_is_first(draws))
            if kept.size >= count:
                return take(draws, kept[:count])

    def weighted_indices(self, weights: Tensor, count: int) -> Tensor:
        """Draws with replacement, by ``weights`` whose sum is near 1."""
        # Running sums of integers are exact, so they never step back or move at a zero weight.
        edges = scan("add", (weights * 2.0**62).astype(dtypes.uint64), 0, dtypes.uint64)
        draws = self.up_to(edges[-1] - 1, (count,))
        return searchsorted(edges, draws, right=True)

    def distinct_weighted_indices(self, weights: Tensor, count: int) -> Tensor:
        """Draws without replacement: the first to ring of clocks whose rates are ``weights``."""
        times = self.reals("exponential", weights.shape, weights.dtype, weights.device)
        keys = where(weights > 0, apply("log", times) - apply("log", weights), float("inf"))
        return argsort(keys)[:count]


def _is_first(values: Tensor) -> Tensor:
    """Where a vector holds a value for the first time."""
    ordered, order = sort_with_order(values)
    first = full(values.shape, True, dtypes.bool, values.device)
    scatter(first, [order[1:]], (values.size - 1,), ordered[1:] != ordered[:-1], unique=True)
    return first
