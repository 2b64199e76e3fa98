"""What all of a generator's distributions share: its stream, and the checks of their parameters."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from glarray import _dtypes as dtypes
from glarray._algorithms.distributions import Draws
from glarray._algorithms.random import Stream
from glarray._api.array import Array
from glarray._api.conventions.arguments import (
    DTypeLike,
    ShapeLike,
    device_of,
    dtype_of,
    require_dtype,
    shape_of,
)
from glarray._api.conventions.conversion import convert, device_among
from glarray._api.conventions.scalars import wrap
from glarray._api.marker import composite
from glarray._dtypes import DType
from glarray._graph.access import Shape
from glarray._graph.layout import broadcast_shapes
from glarray._recording.ranges import range_of_dtype
from glarray._recording.tensor import Tensor, full, require_writable
from glarray._recording.transfer import any_true, is_violated
from glarray._runtime.device import Device

Real = float | Array | Sequence[float]
Integer = int | Array | Sequence[int]
Size = ShapeLike | None
_Method = TypeVar("_Method", bound=Callable[..., Any])

REAL = dtypes.ALL - dtypes.COMPLEX


class Rule(NamedTuple):
    """What a parameter must be. ``is_broken`` takes a Python number or a tensor."""

    demand: str
    is_broken: Callable[[Any], Any]
    is_count: bool = False


# As in NumPy, NaN passes the first three and gives NaN.
ANY = Rule("", lambda _: False)
POSITIVE = Rule("must be positive", lambda x: x <= 0)
NOT_NEGATIVE = Rule("cannot be negative", lambda x: x < 0)
CHANCE = Rule("must be in [0, 1]", lambda x: ((x >= 0) & (x <= 1)) ^ True)
COUNT = NOT_NEGATIVE._replace(is_count=True)

Given = tuple[object, Rule]


def distribution(method: _Method) -> _Method:
    """``composite``, under the name by which users know a method of a generator's bases."""
    method.__qualname__ = f"Generator.{method.__name__}"
    return composite(method)


class Sampler:
    """The base of a generator."""

    _stream: Stream
    _device: Device | None

    def _device_for(self, *arguments: object) -> Device:
        return device_among(arguments) or device_of("default_rng", self._device)

    def _parameters(self, name: str, /, **given: Given) -> list[Any]:
        """Each parameter, checked, as a Python number or a tensor. They broadcast."""
        device, values = self._device_for(*[value for value, _ in given.values()]), []
        for label, (value, rule) in given.items():
            values.append((_count if rule.is_count else real_parameter)(name, value, device))
            reject(name, rule.is_broken(values[-1]), f"{label} {rule.demand}, got {{}}", value)
        shape_of_draw(name, None, *values)
        return values

    def _prepare(self, name: str, size: Size, /, **given: Given) -> tuple[Draws, list[Tensor]]:
        """What makes the draws, and each parameter as a checked tensor."""
        device = self._device_for(*[value for value, _ in given.values()])
        values, config = self._parameters(name, **given), device.config
        tensors = [
            _tensor(x, config.default_int if type(x) is int else config.default_float, device)
            for x in values
        ]
        shape = shape_of_draw(name, size, *tensors)
        return Draws(self._stream, shape, config.default_float, device), tensors

    def _fill(
        self,
        name: str,
        draw: Callable[..., Tensor],
        size: Size,
        dtype_like: DTypeLike | None,
        out: Array | None,
        /,
        **given: Given,
    ) -> Array:
        """``draw(draws, *parameters)``, for a method that takes ``dtype`` and ``out``."""
        if out is not None and not isinstance(out, Array):
            raise TypeError(f"{name}: out must be a glarray array, got a {type(out).__name__}")
        device = self._device_for(out, *[value for value, _ in given.values()])
        dtype = device.config.default_float if out is None else out._tensor.dtype
        if dtype_like is not None:
            dtype = dtype_of(name, dtype_like)
        if dtype not in dtypes.REAL_FLOATING:
            raise TypeError(f"{name}: dtype must be float32 or float64, got {dtype}")
        device.require(name, dtype)
        tensors = [_tensor(x, dtype, device).astype(dtype) for x in self._parameters(name, **given)]
        shape = shape_of_draw(
            name, out.shape if size is None and out is not None else size, *tensors
        )
        draws = Draws(self._stream, shape, dtype, device)
        if out is None:
            return wrap(draw(draws, *tensors))
        target = out._tensor
        if target.dtype is not dtype:
            raise TypeError(f"{name}: out must have dtype {dtype}, got {target.dtype}")
        reject(name, shape != target.shape, f"size {shape} is not the shape of out, {target.shape}")
        require_writable(target)
        target[...] = draw(draws, *tensors)
        return out


def holds_anywhere(condition: Tensor | bool) -> bool:
    """Reads a flag back if the condition is a tensor."""
    return any_true(condition) if isinstance(condition, Tensor) else condition


def reject(name: str, condition: Tensor | bool, message: str, *values: object) -> None:
    """Raise if ``condition`` holds anywhere. Only then are ``values`` read, for the message."""
    if is_violated(condition) if isinstance(condition, Tensor) else condition:
        raise ValueError(f"{name}: {message.format(*values) if values else message}")


def real_parameter(name: str, value: object, device: Device) -> Any:
    """A parameter, as a Python float or as a tensor of the default float dtype."""
    if isinstance(value, int | float | np.integer | np.floating):
        return float(value)
    tensor = convert(name, value, None, device)
    require_dtype(name, tensor, REAL)
    return tensor.astype(device.config.default_float)


def whole_parameter(name: str, value: object, device: Device) -> Any:
    """A parameter, as a Python int or as an integer tensor. As in NumPy, a float is truncated."""
    if isinstance(value, int | float | np.integer | np.floating):
        try:
            return int(value)
        except (OverflowError, ValueError) as error:
            raise type(error)(f"{name}: a count or bound must be finite, got {value}") from None
    tensor = convert(name, value, None, device)
    if tensor.size:
        require_dtype(name, tensor, dtypes.INTEGER)
    return tensor


def _count(name: str, value: object, device: Device) -> Any:
    count, dtype = whole_parameter(name, value, device), device.config.default_int
    most = range_of_dtype(dtype)[1]
    may_overflow = type(count) is int or (count.size and range_of_dtype(count.dtype)[1] > most)
    if may_overflow and holds_anywhere(count > most):
        raise OverflowError(f"{name}: {value} is out of bounds for {dtype}")
    return count if type(count) is int else count.astype(dtype)


def _tensor(value: Tensor | float, dtype: DType, device: Device) -> Tensor:
    if isinstance(value, Tensor):
        return value
    # A positive parameter stays so, on a device that would round it to zero or flush it.
    if type(value) is float and value:
        value = math.copysign(max(abs(value), float(np.finfo(dtype.dtype).tiny)), value)
    return full((), value, dtype, device)


def shape_of_draw(name: str, size: Size, *parameters: object) -> Shape:
    """The shape of a draw: ``size``, to which the parameters broadcast, or else theirs."""
    shapes = [x.shape for x in parameters if isinstance(x, Tensor)]
    if size is None:
        return broadcast_shapes(name, (), *shapes)
    shape = shape_of(name, size)
    if shapes and broadcast_shapes(name, shape, *shapes) != shape:
        raise ValueError(f"{name}: parameters of shapes {shapes} do not broadcast to size {shape}")
    return shape
