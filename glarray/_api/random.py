"""NumPy's ``Generator`` interface. A draw without a size is a 0-d array, not a Python scalar."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from glarray import _dtypes as dtypes
from glarray._algorithms.random import PERIOD, Distribution, Stream
from glarray._algorithms.search import take
from glarray._api.array import Array
from glarray._api.conventions.arguments import (
    DTypeLike,
    ShapeLike,
    axis_of,
    device_of,
    dtype_of,
    integer_of,
    require_dtype,
    shape_of,
)
from glarray._api.conventions.conversion import convert, device_among
from glarray._api.conventions.scalars import wrap
from glarray._api.marker import composite
from glarray._graph.access import Shape
from glarray._graph.layout import broadcast_shapes
from glarray._recording.indexing import bounds, with_bounds
from glarray._recording.ranges import range_of_dtype
from glarray._recording.reductions import reduce
from glarray._recording.tensor import Tensor, exclusive, full, require_writable
from glarray._recording.transfer import any_true, item
from glarray._runtime.device import Device

Real = float | Array | Sequence[float]
Integer = int | Array | Sequence[int]
Size = ShapeLike | None

_STATE_VERSION = 1
_STATE_LIMITS = {"key": PERIOD**2, "position": PERIOD, "children": PERIOD}
_REAL = dtypes.ALL - dtypes.COMPLEX


class Generator:
    """A stream of random numbers. Get one from ``default_rng``.

    Draws are deferred, and fuse with what consumes them. Any thread may draw.
    """

    __module__ = "glarray.random"

    def __init__(self, seed: Any = None, *, device: Device | None = None) -> None:
        self._stream = Stream(_key_of(seed), 0)
        self._device = None if device is None else device_of("default_rng", device)
        self._children = 0
        self._lock = threading.Lock()

    def __repr__(self) -> str:
        return f"<glarray.random.Generator at position {self._stream.position}>"

    @property
    def state(self) -> dict[str, int]:
        """Plain data, from which ``restore_rng`` goes on with the stream on any device."""
        return {
            "version": _STATE_VERSION,
            "key": self._stream.key,
            "position": self._stream.position,
            "children": self._children,
        }

    def __reduce__(self) -> tuple[Callable[..., Generator], tuple[dict[str, int]]]:
        return restore_rng, (self.state,)

    def __copy__(self) -> Generator:
        return restore_rng(self.state, device=self._device)

    def __deepcopy__(self, memo: object) -> Generator:
        return self.__copy__()

    def spawn(self, n_children: int) -> list[Generator]:
        """New generators, independent of this one, of each other and of earlier children."""
        count = integer_of("spawn", "n_children", n_children)
        _reject("spawn", count < 0, f"n_children cannot be negative, got {count}")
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
        return self._standard("random", "uniform", size, dtype, out)

    @composite
    def standard_normal(
        self, size: Size = None, dtype: DTypeLike | None = None, out: Array | None = None
    ) -> Array:
        """Normal draws with mean 0 and standard deviation 1."""
        return self._standard("standard_normal", "normal", size, dtype, out)

    @composite
    def uniform(self, low: Real = 0.0, high: Real = 1.0, size: Size = None) -> Array:
        """Uniform draws from [low, high). As in NumPy, rounding may give ``high`` itself."""
        device = self._device_for(low, high)
        start, stop = (_real("uniform", bound, device) for bound in (low, high))
        shape, width = _shape("uniform", size, start, stop), stop - start
        largest = float(np.finfo(device.config.default_float.dtype).max)
        if _any((abs(width) <= largest) ^ True):
            raise OverflowError(f"uniform: high - low must be finite, got {high} and {low}")
        _reject("uniform", width < 0, "high cannot be less than low, got {} and {}", high, low)
        return wrap(self._reals("uniform", shape, device) * width + start)

    @composite
    def normal(self, loc: Real = 0.0, scale: Real = 1.0, size: Size = None) -> Array:
        """Normal draws with mean ``loc`` and standard deviation ``scale``."""
        device = self._device_for(loc, scale)
        mean, spread = (_real("normal", value, device) for value in (loc, scale))
        shape = _shape("normal", size, mean, spread)
        _reject("normal", spread < 0, "scale cannot be negative, got {}", scale)
        return wrap(self._reals("normal", shape, device) * spread + mean)

    @composite
    def exponential(self, scale: Real = 1.0, size: Size = None) -> Array:
        """Exponential draws with mean ``scale``."""
        device = self._device_for(scale)
        mean = _real("exponential", scale, device)
        shape = _shape("exponential", size, mean)
        _reject("exponential", mean < 0, "scale cannot be negative, got {}", scale)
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
        if high is None:
            low, high = 0, low
        device = self._device_for(low, high)
        dtype = device.config.default_int if dtype is None else dtype_of("integers", dtype)
        if dtype in dtypes.FLOATING:
            raise TypeError(f"integers: dtype must be an integer dtype or bool, got {dtype}")
        start, stop = _whole(low, device), _whole(high, device)
        shape = _shape("integers", size, start, stop)
        if not math.prod(shape):
            return wrap(full(shape, 0, dtype, device))
        lows, highs = ((x, x) if type(x) is int else bounds(x) for x in (start, stop))
        lowest, highest = lows[0], highs[1] - (not endpoint)
        least, most = range_of_dtype(dtype)
        outside = lowest < least or highest > most
        _reject("integers", outside, f"{lowest} to {highest} is out of bounds for {dtype}")
        empty = start > stop if endpoint else start >= stop
        _reject("integers", empty, "there is no integer from low {} to high {}", low, high)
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
    def shuffle(self, x: Array, axis: int = 0) -> None:
        """Put ``x`` in random order along ``axis``, in place."""
        if not isinstance(x, Array):
            raise TypeError(f"shuffle: x must be a glarray array, got a {type(x).__name__}")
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
        device, shape = self._device_for(a, p), _shape("choice", size)
        if isinstance(a, int | np.integer) or getattr(a, "ndim", 1) == 0 or np.isscalar(a):
            population = integer_of("choice", "a", a)
            too_many = population - 1 > range_of_dtype(device.config.default_int)[1]
            _reject("choice", too_many, f"a is out of bounds for the default integer, got {a}")
            chosen = self._sample(population, math.prod(shape), replace, p, device)
            return wrap(_as_indices(chosen.reshape(shape), population))
        items = convert("choice", a, None, device)
        axis = axis_of("choice", axis, items.ndim)
        chosen = self._sample(items.shape[axis], math.prod(shape), replace, p, device)
        before, after = items.shape[:axis], items.shape[axis + 1 :]
        return wrap(take(items, chosen, axis).reshape((*before, *shape, *after)))

    def _device_for(self, *arguments: object) -> Device:
        return device_among(arguments) or device_of("default_rng", self._device)

    def _reals(self, distribution: Distribution, shape: Shape, device: Device) -> Tensor:
        return self._stream.reals(distribution, shape, device.config.default_float, device)

    def _standard(
        self,
        name: str,
        distribution: Distribution,
        size: Size,
        dtype_like: DTypeLike | None,
        out: Array | None,
    ) -> Array:
        if out is not None and not isinstance(out, Array):
            raise TypeError(f"{name}: out must be a glarray array, got a {type(out).__name__}")
        device, shape = self._device_for(out), _shape(name, size)
        dtype = device.config.default_float if out is None else out._tensor.dtype
        if dtype_like is not None:
            dtype = dtype_of(name, dtype_like)
        if dtype not in dtypes.REAL_FLOATING:
            raise TypeError(f"{name}: dtype must be float32 or float64, got {dtype}")
        device.require(name, dtype)
        if out is None:
            return wrap(self._stream.reals(distribution, shape, dtype, device))
        target = out._tensor
        if target.dtype is not dtype:
            raise TypeError(f"{name}: out must have dtype {dtype}, got {target.dtype}")
        unequal = size is not None and shape != target.shape
        _reject(name, unequal, f"size {shape} is not the shape of out, {target.shape}")
        require_writable(target)
        target[...] = self._stream.reals(distribution, target.shape, dtype, device)
        return out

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
        _reject("choice", possible < count, f"p allows {possible} items, and {count} must differ")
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
    if not isinstance(state, Mapping):
        raise TypeError(f"restore_rng: state must be a mapping, got {state!r}")
    if state.get("version") != _STATE_VERSION:
        raise ValueError(
            f"restore_rng: the state has version {state.get('version')!r}, and this release of"
            f" glarray reads version {_STATE_VERSION}"
        )
    for name, limit in _STATE_LIMITS.items():
        value = state.get(name)
        if type(value) is not int or not 0 <= value < limit:
            raise ValueError(f"restore_rng: {name} must be an int in [0, {limit}), got {value!r}")
    generator = Generator(0, device=None if device is None else device_of("restore_rng", device))
    generator._stream = Stream(state["key"], state["position"])
    generator._children = state["children"]
    return generator


restore_rng.__module__ = "glarray.random"  # the name that pickles hold


def _key_of(seed: Any) -> int:
    if not isinstance(seed, np.random.SeedSequence):
        try:
            seed = np.random.SeedSequence(
                np.asarray(seed).tolist() if type(seed) is Array else seed
            )
        except (TypeError, ValueError) as error:
            raise type(error)(
                "default_rng: seed must be a non-negative integer, a sequence of them, a"
                f" SeedSequence or None, got {seed!r}"
            ) from None
    return sum(int(word) << 32 * k for k, word in enumerate(seed.generate_state(4)))


def _any(condition: Tensor | bool) -> bool:
    return any_true(condition) if isinstance(condition, Tensor) else condition


def _reject(name: str, condition: Tensor | bool, message: str, *values: object) -> None:
    """Raise if ``condition`` holds anywhere. Only then are ``values`` read, for the message."""
    if _any(condition):
        raise ValueError(f"{name}: {message.format(*values) if values else message}")


def _real(name: str, value: object, device: Device) -> Any:
    """A parameter, as a Python float or as a tensor of the default float dtype."""
    if isinstance(value, int | float | np.integer | np.floating):
        return float(value)
    tensor = convert(name, value, None, device)
    require_dtype(name, tensor, _REAL)
    return tensor.astype(device.config.default_float)


def _whole(value: object, device: Device) -> Any:
    """A bound, as a Python int or as an integer tensor. As in NumPy, a float is truncated."""
    if isinstance(value, int | float | np.integer | np.floating):
        try:
            return int(value)
        except (OverflowError, ValueError) as error:
            raise type(error)(f"integers: a bound must be finite, got {value}") from None
    tensor = convert("integers", value, None, device)
    require_dtype("integers", tensor, dtypes.INTEGER)
    return tensor


def _shape(name: str, size: Size, *parameters: object) -> Shape:
    """The shape of a draw: ``size``, to which the parameters broadcast, or else theirs."""
    shapes = [x.shape for x in parameters if isinstance(x, Tensor)]
    if size is None:
        return broadcast_shapes(name, (), *shapes)
    shape = shape_of(name, size)
    if shapes and broadcast_shapes(name, shape, *shapes) != shape:
        raise ValueError(f"{name}: parameters of shapes {shapes} do not broadcast to size {shape}")
    return shape


def _probabilities(p: object, population: int, device: Device) -> Tensor:
    given = convert("choice", p, None, device)
    require_dtype("choice", given, _REAL)
    if given.shape != (population,):
        raise ValueError(f"choice: p must have shape {(population,)}, got {given.shape}")
    weights = given.astype(device.promote(given.dtype, device.config.default_float))
    total = item(reduce("add", weights, [0])).real
    _reject("choice", ~(weights >= 0), "p cannot hold a negative number or NaN")
    single = dtypes.float32 in (given.dtype, weights.dtype)
    tolerance = math.sqrt(np.finfo(np.float32 if single else np.float64).eps)
    _reject("choice", abs(total - 1) > tolerance, f"p must sum to 1, got {total}")
    return weights


def _as_indices(indices: Tensor, population: int) -> Tensor:
    return with_bounds(indices.astype(indices.device.config.default_int).copy(), 0, population - 1)
