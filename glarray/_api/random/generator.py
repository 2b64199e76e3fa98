"""NumPy's ``Generator``: its state, its plainest distributions, and samples of given items."""

from __future__ import annotations

import builtins
import math
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from glarray import _dtypes as dtypes
from glarray._algorithms.random import PERIOD, Distribution, Stream, require_no_trace
from glarray._algorithms.search import take
from glarray._algorithms.sort import argsort
from glarray._api.array import Array
from glarray._api.conventions.arguments import (
    DTypeLike,
    axis_of,
    device_of,
    dtype_of,
    integer_of,
    require_dtype,
)
from glarray._api.conventions.conversion import convert
from glarray._api.conventions.scalars import wrap
from glarray._api.marker import composite
from glarray._api.random.continuous import Continuous
from glarray._api.random.discrete import Discrete
from glarray._api.random.multivariate import Multivariate
from glarray._api.random.sampler import (
    REAL,
    Integer,
    Real,
    Size,
    holds_anywhere,
    real_parameter,
    reject,
    shape_of_draw,
    whole_parameter,
)
from glarray._graph.access import Shape
from glarray._integers import ceil_div
from glarray._recording.indexing import bounds, gather, with_bounds
from glarray._recording.ranges import range_of_dtype
from glarray._recording.reductions import reduce
from glarray._recording.tensor import Tensor, exclusive, full, require_writable
from glarray._recording.transfer import item, to_host
from glarray._runtime.device import Device

_STATE_VERSION = 1
_STATE_LIMITS = {"key": PERIOD**2, "position": PERIOD, "children": PERIOD}


class Generator(Continuous, Discrete, Multivariate):
    """A stream of random numbers. Get one from ``default_rng``.

    Draws are deferred, and fuse with what consumes them. Any thread may draw.
    """

    __module__ = "glarray.random"

    def __init__(self, seed: Any = None, *, device: Device | None = None) -> None:
        self._stream = Stream(key_of("default_rng", seed), 0)
        self._device = None if device is None else device_of("default_rng", device)
        self._children = 0
        self._lock = threading.Lock()

    def __repr__(self) -> str:
        return f"<glarray.random.{type(self).__name__} at position {self._stream.position}>"

    @property
    def state(self) -> dict[str, int]:
        """Plain data, from which ``restore_rng`` goes on with the stream on any device."""
        require_no_trace("it reads a generator's state")
        return {
            "version": _STATE_VERSION,
            "key": self._stream.key,
            "position": self._stream.position,
            "children": self._children,
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return restore_rng, (self.state,)

    def __copy__(self) -> Generator:
        return restore_rng(self.state, device=self._device)

    def __deepcopy__(self, memo: object) -> Generator:
        return self.__copy__()

    def spawn(self, n_children: int) -> list[Generator]:
        """New generators, independent of this one, of each other and of earlier children."""
        require_no_trace("it spawns generators")
        count = integer_of("spawn", "n_children", n_children)
        reject("spawn", count < 0, f"n_children cannot be negative, got {count}")
        with self._lock:
            first, self._children = self._children, self._children + count
        return [
            Generator(np.random.SeedSequence(self._stream.key, spawn_key=[k]), device=self._device)
            for k in range(first, first + count)
        ]

    @composite
    def random(
        self, size: Size = None, dtype: DTypeLike | None = None, out: Array | None = None
    ) -> Array:
        """Uniform draws from [0, 1)."""
        return self._fill("random", lambda draws: draws.standard("uniform"), size, dtype, out)

    @composite
    def standard_normal(
        self, size: Size = None, dtype: DTypeLike | None = None, out: Array | None = None
    ) -> Array:
        """Normal draws with mean 0 and standard deviation 1."""
        return self._fill(
            "standard_normal", lambda draws: draws.standard("normal"), size, dtype, out
        )

    @composite
    def standard_exponential(
        self,
        size: Size = None,
        dtype: DTypeLike | None = None,
        method: str = "zig",
        out: Array | None = None,
    ) -> Array:
        """Exponential draws with mean 1. They are by inversion, whatever ``method`` says."""
        return self._fill(
            "standard_exponential", lambda draws: draws.standard("exponential"), size, dtype, out
        )

    @composite
    def bytes(self, length: int) -> builtins.bytes:
        """So many random bytes, which are read back."""
        count = integer_of("bytes", "length", length)
        reject("bytes", count < 0, f"length cannot be negative, got {count}")
        words = self._stream.indices(PERIOD, ceil_div(count, 8), self._device_for())
        return to_host(words).tobytes()[:count]

    @composite
    def uniform(self, low: Real = 0.0, high: Real = 1.0, size: Size = None) -> Array:
        """Uniform draws from [low, high). As in NumPy, rounding may give ``high`` itself."""
        device = self._device_for(low, high)
        start, stop = (real_parameter("uniform", bound, device) for bound in (low, high))
        shape, width = shape_of_draw("uniform", size, start, stop), stop - start
        largest = float(np.finfo(device.config.default_float.dtype).max)
        if holds_anywhere((abs(width) <= largest) ^ True):
            raise OverflowError(f"uniform: high - low must be finite, got {high} and {low}")
        reject("uniform", width < 0, "high cannot be less than low, got {} and {}", high, low)
        return wrap(self._reals("uniform", shape, device) * width + start)

    @composite
    def normal(self, loc: Real = 0.0, scale: Real = 1.0, size: Size = None) -> Array:
        """Normal draws with mean ``loc`` and standard deviation ``scale``."""
        device = self._device_for(loc, scale)
        mean, spread = (real_parameter("normal", value, device) for value in (loc, scale))
        shape = shape_of_draw("normal", size, mean, spread)
        reject("normal", spread < 0, "scale cannot be negative, got {}", scale)
        return wrap(self._reals("normal", shape, device) * spread + mean)

    @composite
    def exponential(self, scale: Real = 1.0, size: Size = None) -> Array:
        """Exponential draws with mean ``scale``."""
        device = self._device_for(scale)
        mean = real_parameter("exponential", scale, device)
        shape = shape_of_draw("exponential", size, mean)
        reject("exponential", mean < 0, "scale cannot be negative, got {}", scale)
        return wrap(self._reals("exponential", shape, device) * mean)

    @composite
    def integers(
        self,
        low: Integer,
        high: Integer | None = None,
        size: Size = None,
        dtype: DTypeLike | None = None,
        endpoint: bool = False,
    ) -> Array:
        """Uniform draws from [low, high), or from [0, low). ``endpoint`` includes the top."""
        return self._integers("integers", low, high, size, dtype, endpoint=endpoint)

    def _integers(
        self,
        name: str,
        low: Integer,
        high: Integer | None,
        size: Size,
        dtype: DTypeLike | None,
        *,
        endpoint: bool,
    ) -> Array:
        if high is None:
            low, high = 0, low
        device = self._device_for(low, high)
        dtype = device.config.default_int if dtype is None else dtype_of(name, dtype)
        if dtype in dtypes.FLOATING:
            raise TypeError(f"{name}: dtype must be an integer dtype or bool, got {dtype}")
        start, stop = whole_parameter(name, low, device), whole_parameter(name, high, device)
        shape = shape_of_draw(name, size, start, stop)
        if not math.prod(shape):
            return wrap(full(shape, 0, dtype, device))
        lows, highs = ((x, x) if type(x) is int else bounds(x) for x in (start, stop))
        lowest, highest = lows[0], highs[1] - (not endpoint)
        least, most = range_of_dtype(dtype)
        outside = lowest < least or highest > most
        reject(name, outside, f"{lowest} to {highest} is out of bounds for {dtype}")
        empty = start > stop if endpoint else start >= stop
        reject(name, empty, "there is no integer from low {} to high {}", low, high)
        # Everything wraps modulo 2**64, which leaves the right bits for any dtype.
        first, last = (
            full((), x % PERIOD, dtypes.uint64, device)
            if type(x) is int
            else x.astype(dtypes.uint64)
            for x in (start, stop)
        )
        result = self._stream.up_to(last - first - int(not endpoint), shape) + first
        return wrap(with_bounds(result.astype(dtype), lowest, highest))

    @composite
    def permutation(self, x: int | Array | Sequence[Any], axis: int = 0) -> Array:
        """A copy of ``x`` in random order along ``axis``. An integer stands for ``arange(x)``."""
        device = self._device_for(x)
        items = convert("permutation", x, None, device)
        if items.ndim or items.dtype not in dtypes.INTEGER:
            axis = axis_of("permutation", axis, items.ndim)
            return wrap(
                take(items, self._stream.permutation(items.shape[axis], items.device), axis)
            )
        order = self._stream.permutation(max(int(item(items).real), 0), device)
        return wrap(_as_indices(order, order.size))

    @composite
    def permuted(self, x: Any, *, axis: int | None = None, out: Array | None = None) -> Array:
        """A copy of ``x`` with each line along ``axis`` in a random order of its own."""
        items = convert("permuted", x, None, self._device_for(x, out))
        if out is not None and not (isinstance(out, Array) and out.dtype is items.dtype):
            raise TypeError(f"permuted: out must be a glarray array of {items.dtype}, got {out!r}")
        unfit = out is not None and out.shape != items.shape
        reject("permuted", unfit, f"out must have the shape of x, {items.shape}")
        lines = items.reshape((items.size,)) if axis is None else items
        along = axis_of("permuted", 0 if axis is None else axis, lines.ndim)
        keys = self._stream.indices(PERIOD, lines.size, lines.device).reshape(lines.shape)
        coordinates = [argsort(keys, k) if k == along else k for k in range(lines.ndim)]
        result = gather(lines, coordinates, lines.shape).reshape(items.shape)
        if out is None:
            return wrap(result)
        require_writable(out._tensor)
        out._tensor[...] = result
        return out

    @composite
    def shuffle(self, x: Array | list[Any], axis: int = 0) -> None:
        """Put an array or a list in random order along ``axis``, in place."""
        if isinstance(x, list):
            axis_of("shuffle", axis, 1)
            x[:] = [x[k] for k in to_host(self._stream.permutation(len(x), self._device_for()))]
            return
        if not isinstance(x, Array):
            raise TypeError(
                f"shuffle: x must be a glarray array or a list, got a {type(x).__name__}"
            )
        target = x._tensor
        require_writable(target)
        axis = axis_of("shuffle", axis, target.ndim)
        # A draw takes the stream's lock and then the device's, so it cannot come inside the latter.
        order = self._stream.permutation(target.shape[axis], target.device)
        with exclusive(target):
            target[...] = take(target, order, axis)

    @composite
    def choice(
        self,
        a: int | Array | Sequence[Any],
        size: Size = None,
        replace: bool = True,
        p: Array | Sequence[float] | None = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Array:
        """A sample of ``a`` along ``axis``, or of ``arange(a)``, with probabilities ``p``.

        The sample is in random order whatever ``shuffle`` says.
        """
        device, shape = self._device_for(a, p), shape_of_draw("choice", size)
        if isinstance(a, int | np.integer) or getattr(a, "ndim", 1) == 0 or np.isscalar(a):
            population = integer_of("choice", "a", a)
            too_many = population - 1 > range_of_dtype(device.config.default_int)[1]
            reject("choice", too_many, f"a is out of bounds for the default integer, got {a}")
            chosen = self._sample(population, math.prod(shape), replace, p, device)
            return wrap(_as_indices(chosen.reshape(shape), population))
        items = convert("choice", a, None, device)
        axis = axis_of("choice", axis, items.ndim)
        chosen = self._sample(items.shape[axis], math.prod(shape), replace, p, device)
        before, after = items.shape[:axis], items.shape[axis + 1 :]
        return wrap(take(items, chosen, axis).reshape((*before, *shape, *after)))

    def _reals(self, distribution: Distribution, shape: Shape, device: Device) -> Tensor:
        return self._stream.reals(distribution, shape, device.config.default_float, device)

    def _sample(
        self, population: int, count: int, replace: bool, p: object, device: Device
    ) -> Tensor:
        stream = self._stream
        if count and population < (1 if replace else count):
            how = "" if replace else " without replacement"
            raise ValueError(f"choice: cannot take {count} of {population} items{how}")
        weights = None if p is None else _probabilities(p, population, device)
        if not count:
            return full((0,), 0, dtypes.int64, device)
        if weights is None:
            draw = stream.indices if replace else stream.distinct_indices
            return draw(population, count, device)
        if replace:
            return stream.weighted_indices(weights, count)
        possible = int(item(reduce("add", weights > 0, [0], dtypes.int64)).real)
        reject("choice", possible < count, f"p allows {possible} items, and {count} must differ")
        return stream.distinct_weighted_indices(weights, count)


def default_rng(seed: Any = None, *, device: Device | None = None) -> Generator:
    """A generator for ``seed``: a non-negative integer, a sequence of them or a ``SeedSequence``.

    None takes a seed from the operating system, and a generator is returned as it is.
    """
    if not isinstance(seed, Generator):
        return Generator(seed, device=device)
    if device is not None and device is not seed._device_for():
        raise ValueError(f"default_rng: the generator is not on {device}; use restore_rng")
    return seed


def restore_rng(state: Mapping[str, int], *, device: Device | None = None) -> Generator:
    """The generator whose ``state`` this is. Pickles call it, so it reads every older version."""
    stream = stream_of("restore_rng", state)
    generator = Generator(0, device=None if device is None else device_of("restore_rng", device))
    generator._stream = stream
    generator._children = state["children"]
    return generator


restore_rng.__module__ = "glarray.random"  # the name that pickles hold


def stream_of(name: str, state: Mapping[str, int]) -> Stream:
    """The stream of a generator's ``state``, all of which is checked."""
    if not isinstance(state, Mapping):
        raise TypeError(f"{name}: state must be a mapping, got {state!r}")
    if state.get("version") != _STATE_VERSION:
        raise ValueError(
            f"{name}: the state has version {state.get('version')!r}, and this release of"
            f" glarray reads version {_STATE_VERSION}"
        )
    for field, limit in _STATE_LIMITS.items():
        value = state.get(field)
        if type(value) is not int or not 0 <= value < limit:
            raise ValueError(f"{name}: {field} must be an int in [0, {limit}), got {value!r}")
    return Stream(state["key"], state["position"])


def key_of(name: str, seed: Any) -> int:
    """A stream's key. One of NumPy's bit generators gives its next words as the seed."""
    if seed is None or isinstance(seed, np.random.BitGenerator):
        require_no_trace("it makes a generator with no fixed seed")
    if isinstance(seed, np.random.BitGenerator):
        seed = seed.random_raw(4).tolist()
    if not isinstance(seed, np.random.SeedSequence):
        try:
            seed = np.random.SeedSequence(
                np.asarray(seed).tolist() if type(seed) is Array else seed
            )
        except (TypeError, ValueError) as error:
            raise type(error)(
                f"{name}: seed must be a non-negative integer, a sequence of them, a"
                f" SeedSequence, a bit generator or None, got {seed!r}"
            ) from None
    return sum(int(word) << 32 * k for k, word in enumerate(seed.generate_state(4)))


def _probabilities(p: object, population: int, device: Device) -> Tensor:
    given = convert("choice", p, None, device)
    require_dtype("choice", given, REAL)
    if given.shape != (population,):
        raise ValueError(f"choice: p must have shape {(population,)}, got {given.shape}")
    weights = given.astype(device.promote(given.dtype, device.config.default_float))
    total = reduce("add", weights, [0])
    reject("choice", ~(weights >= 0), "p cannot hold a negative number or NaN")
    single = dtypes.float32 in (given.dtype, weights.dtype)
    tolerance = math.sqrt(np.finfo(np.float32 if single else np.float64).eps)
    reject("choice", abs(total - 1) > tolerance, "p must sum to 1, got {}", wrap(total))
    return weights


def _as_indices(indices: Tensor, population: int) -> Tensor:
    return with_bounds(indices.astype(indices.device.config.default_int).copy(), 0, population - 1)
