"""Activation functions. Each is elementwise, so it fuses with whatever computes its input."""

import math
from typing import Literal

from glarray import _dtypes as dtypes
from glarray._api.array import Array
from glarray._api.conventions.arguments import real_of, require_dtype, tensor_of
from glarray._api.conventions.scalars import wrap
from glarray._api.marker import composite
from glarray._api.nn.operands import floating
from glarray._recording.tensor import Tensor, apply, where

__all__ = [
    "elu",
    "gelu",
    "hardsigmoid",
    "hardswish",
    "hardtanh",
    "leaky_relu",
    "logsigmoid",
    "mish",
    "relu",
    "relu6",
    "selu",
    "sigmoid",
    "silu",
    "softplus",
    "tanh",
]

_SELU_ALPHA = 1.6732632423543772
_SELU_SCALE = 1.0507009873554805


def _clipped(x: Tensor, low: float, high: float) -> Tensor:
    return apply("minimum", apply("maximum", x, low), high)


def _elu(x: Tensor, alpha: float) -> Tensor:
    return where(x > 0, x, apply("expm1", x) * alpha)


def _softplus(x: Tensor) -> Tensor:
    return apply("logaddexp", x, 0)


@composite
def relu(input: Array) -> Array:
    """``max(input, 0)``. NaN stays NaN."""
    x = tensor_of("relu", input)
    require_dtype("relu", x, dtypes.REAL)
    return wrap(apply("maximum", x, 0))


@composite
def relu6(input: Array) -> Array:
    """``input`` clipped to [0, 6]."""
    return wrap(_clipped(floating("relu6", input), 0, 6))


@composite
def leaky_relu(input: Array, negative_slope: float = 0.01) -> Array:
    """``input`` where it is positive, and ``negative_slope * input`` elsewhere."""
    x = floating("leaky_relu", input)
    return wrap(where(x > 0, x, x * real_of("leaky_relu", "negative_slope", negative_slope)))


@composite
def elu(input: Array, alpha: float = 1.0) -> Array:
    """``input`` where it is positive, and ``alpha * (exp(input) - 1)`` elsewhere."""
    return wrap(_elu(floating("elu", input), real_of("elu", "alpha", alpha)))


@composite
def selu(input: Array) -> Array:
    """``elu`` with the constants that keep a layer's mean at 0 and its variance at 1."""
    return wrap(_elu(floating("selu", input), _SELU_ALPHA) * _SELU_SCALE)


@composite
def gelu(input: Array, approximate: Literal["none", "tanh"] = "none") -> Array:
    """``input`` times the standard normal distribution function of it."""
    x = floating("gelu", input)
    # Neither form adds 1 to a number near -1, which would lose the negative tail.
    if approximate == "none":
        return wrap(x * 0.5 * apply("erfc", x * -math.sqrt(0.5)))
    if approximate == "tanh":
        return wrap(x * apply("expit", x * (x * x * 0.044715 + 1) * math.sqrt(8 / math.pi)))
    raise ValueError(f"gelu: approximate must be 'none' or 'tanh', got {approximate!r}")


@composite
def sigmoid(input: Array) -> Array:
    """``1 / (1 + exp(-input))``."""
    return wrap(apply("expit", floating("sigmoid", input)))


@composite
def logsigmoid(input: Array) -> Array:
    """The logarithm of ``sigmoid``, which stays finite where that underflows."""
    return wrap(-_softplus(-floating("logsigmoid", input)))


@composite
def silu(input: Array) -> Array:
    """``input * sigmoid(input)``, also called swish."""
    x = floating("silu", input)
    return wrap(x * apply("expit", x))


@composite
def tanh(input: Array) -> Array:
    """The hyperbolic tangent."""
    return wrap(apply("tanh", floating("tanh", input)))


@composite
def softplus(input: Array, beta: float = 1.0, threshold: float = 20.0) -> Array:
    """``log(1 + exp(beta * input)) / beta``, or ``input`` where ``beta * input > threshold``."""
    x, beta = floating("softplus", input), real_of("softplus", "beta", beta)
    scaled = x * beta
    linear = scaled > real_of("softplus", "threshold", threshold)
    return wrap(where(linear, x, _softplus(scaled) / beta))


@composite
def mish(input: Array) -> Array:
    """``input * tanh(softplus(input))``."""
    x = floating("mish", input)
    return wrap(x * apply("tanh", _softplus(x)))


@composite
def hardtanh(input: Array, min_val: float = -1.0, max_val: float = 1.0) -> Array:
    """``input`` clipped to [min_val, max_val]."""
    low, high = real_of("hardtanh", "min_val", min_val), real_of("hardtanh", "max_val", max_val)
    if low > high:
        raise ValueError(f"hardtanh: min_val {min_val} is greater than max_val {max_val}")
    return wrap(_clipped(floating("hardtanh", input), low, high))


@composite
def hardsigmoid(input: Array) -> Array:
    """``relu6(input + 3) / 6``."""
    return wrap(_clipped(floating("hardsigmoid", input) + 3, 0, 6) / 6)


@composite
def hardswish(input: Array) -> Array:
    """``input * hardsigmoid(input)``."""
    x = floating("hardswish", input)
    return wrap(x * (_clipped(x + 3, 0, 6) / 6))
