"""Softmax, and normalization over a batch or a layer."""

from collections.abc import Sequence
from math import prod

from glarray import _dtypes as dtypes
from glarray._algorithms.softmax import log_softmax_over, softmax_over
from glarray._algorithms.variance import mean_and_variance
from glarray._api.array import Array
from glarray._api.conventions.arguments import axis_of, real_of, require_dtype, shape_of
from glarray._api.conventions.scalars import wrap
from glarray._api.marker import check_write, composite
from glarray._api.nn.operands import floating, promoted, require_shapes
from glarray._recording.tensor import Tensor, apply, assign, exclusive, require_writable

__all__ = ["batch_norm", "layer_norm", "log_softmax", "softmax"]


def _softmax_arguments(name: str, input: Array, dim: int) -> tuple[Tensor, list[int]]:
    """The input, and the axes to sum: none if it is 0-d."""
    x = floating(name, input)
    axis = axis_of(name, dim, max(x.ndim, 1))
    return x, [axis] if x.ndim else []


@composite
def softmax(input: Array, dim: int) -> Array:
    """``exp(input)``, scaled to sum to 1 along ``dim``."""
    return wrap(softmax_over(*_softmax_arguments("softmax", input, dim)))


@composite
def log_softmax(input: Array, dim: int) -> Array:
    """The logarithm of ``softmax``, which stays finite where that underflows."""
    return wrap(log_softmax_over(*_softmax_arguments("log_softmax", input, dim)))


def _normalized(
    x: Tensor, mean: Tensor, variance: Tensor, eps: float, given: dict[str, Tensor]
) -> Array:
    result = (x - mean) * apply("rsqrt", variance + eps)
    if "weight" in given:
        result = result * given["weight"]
    return wrap(result + given["bias"] if "bias" in given else result)


@composite
def layer_norm(
    input: Array,
    normalized_shape: int | Sequence[int],
    weight: Array | None = None,
    bias: Array | None = None,
    eps: float = 1e-5,
) -> Array:
    """Normalize over the last axes, whose sizes are ``normalized_shape``; then scale and shift."""
    x, given = promoted("layer_norm", input, weight=weight, bias=bias)
    shape = shape_of("layer_norm", normalized_shape)
    if not shape or x.shape[-len(shape) :] != shape:
        raise ValueError(
            f"layer_norm: normalized_shape {shape} is not the end of the input's shape {x.shape}"
        )
    require_shapes("layer_norm", given, shape)
    eps = real_of("layer_norm", "eps", eps)
    return _normalized(x, *mean_and_variance(x, range(x.ndim - len(shape), x.ndim)), eps, given)


def _running(label: str, value: object) -> Tensor:
    if not isinstance(value, Array):
        raise TypeError(
            f"batch_norm: training updates {label} in place, so it must be a glarray array,"
            f" got a {type(value).__name__}"
        )
    require_dtype("batch_norm", value._tensor, dtypes.REAL_FLOATING)
    require_writable(value._tensor)
    return value._tensor


@composite
def batch_norm(
    input: Array,
    running_mean: Array | None,
    running_var: Array | None,
    weight: Array | None = None,
    bias: Array | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Array:
    """Normalize each channel (axis 1) by the running statistics; then scale and shift.

    With ``training`` the batch's own statistics are used, and the running ones, if given, move
    towards them in place.
    """
    running = {"running_mean": running_mean, "running_var": running_var}
    x, given = promoted("batch_norm", input, weight=weight, bias=bias, **running)
    if x.ndim < 2:
        raise ValueError(f"batch_norm: input needs a batch and a channel axis, got shape {x.shape}")
    require_shapes("batch_norm", given, x.shape[1:2])
    tracked = sum(label in given for label in running)
    if tracked == 1 or not (tracked or training):
        raise ValueError(
            "batch_norm: give both running_mean and running_var, or with training=True neither"
        )
    eps = real_of("batch_norm", "eps", eps)
    given = {label: each[(..., *[None] * (x.ndim - 2))] for label, each in given.items()}
    if not training:
        return _normalized(x, given["running_mean"], given["running_var"], eps, given)
    count = x.shape[0] * prod(x.shape[2:])
    if count == 1:
        raise ValueError(
            f"batch_norm: training needs more than one value a channel, got shape {x.shape}"
        )
    mean, variance = mean_and_variance(x, [0, *range(2, x.ndim)])
    result = _normalized(x, mean, variance, eps, given)
    if tracked and count:
        check_write(result._tensor, result.dtype)
        momentum = real_of("batch_norm", "momentum", momentum)
        targets = [_running(label, value) for label, value in running.items()]
        for old, new in zip(targets, (mean, variance * (count / (count - 1))), strict=True):
            with exclusive(old):
                assign(old, old * (1 - momentum) + new.reshape(old.shape) * momentum)
    return result
