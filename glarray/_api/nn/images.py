"""Convolution, pooling and resizing."""

import math
from collections.abc import Sequence
from typing import Literal

from glarray import _dtypes as dtypes
from glarray._algorithms.nn import resize as resizing
from glarray._algorithms.nn.convolution import convolve
from glarray._algorithms.nn.pooling import pool, window_areas
from glarray._algorithms.nn.windows import Sweep
from glarray._api.array import Array
from glarray._api.conventions.arguments import integer_of, real_of, require_dtype, tensor_of
from glarray._api.conventions.scalars import wrap
from glarray._api.marker import composite
from glarray._api.nn.operands import Pair, batch_of, floating, pair_of, promoted, require_shapes
from glarray._integers import ceil_div
from glarray._recording.tensor import Tensor

__all__ = ["avg_pool2d", "conv2d", "max_pool2d", "resize"]

_MODES = ("nearest", "nearest-exact", "bilinear")


def _like(x: Tensor, result: Tensor) -> Array:
    """The result without its batch axis, if ``x`` had none."""
    return wrap(result.reshape(result.shape[-x.ndim :]))


def _sweep(
    name: str, size: int, taps: int, stride: int, dilation: int, padding: int, *, ceil: bool = False
) -> Sweep:
    """``padding`` is that of both sides together. An odd pixel of it goes at the end."""
    reach, before = (taps - 1) * dilation + 1, padding // 2
    room = size + padding - reach
    steps = (ceil_div(room, stride) if ceil else room // stride) + 1
    if ceil and (steps - 1) * stride >= size + before:  # no window may start in the end's padding
        steps -= 1
    if steps < 1:
        raise ValueError(
            f"{name}: the window spans {reach} pixels, but the padded input has {size + padding}"
        )
    return Sweep(taps, stride, dilation, before, steps)


@composite
def conv2d(
    input: Array,
    weight: Array,
    bias: Array | None = None,
    stride: Pair = 1,
    padding: Pair | Literal["valid", "same"] = 0,
    dilation: Pair = 1,
    groups: int = 1,
) -> Array:
    """Cross-correlate images (N, C, H, W) with filters (outputs, C / groups, rows, columns).

    The bias, and an activation that follows, run in the convolution's own kernel.
    """
    x, given = promoted("conv2d", input, weight=weight, bias=bias)
    if weight is None:
        raise TypeError("conv2d: weight must be an array, got None")
    images, filters = batch_of("conv2d", x), given.pop("weight")
    groups = integer_of("conv2d", "groups", groups)
    if filters.ndim != 4 or not all(filters.shape[2:]):
        raise ValueError(
            "conv2d: weight must have shape (outputs, channels / groups, rows, columns), with at"
            f" least one row and column, got {filters.shape}"
        )
    if groups < 1 or filters.shape[0] % groups:
        raise ValueError(
            f"conv2d: groups must be a positive divisor of the {filters.shape[0]} filters,"
            f" got {groups}"
        )
    if images.shape[1] != filters.shape[1] * groups:
        raise ValueError(
            f"conv2d: weight of shape {filters.shape} with groups={groups} takes"
            f" {filters.shape[1] * groups} channels, but input of shape {x.shape} has"
            f" {images.shape[1]}"
        )
    require_shapes("conv2d", given, filters.shape[:1])
    strides = pair_of("conv2d", "stride", stride, 1)
    dilations = pair_of("conv2d", "dilation", dilation, 1)
    if not isinstance(padding, str):
        paddings = [2 * side for side in pair_of("conv2d", "padding", padding, 0)]
    elif padding == "valid":
        paddings = [0, 0]
    elif padding == "same" and strides == (1, 1):
        paddings = [(n - 1) * gap for n, gap in zip(filters.shape[2:], dilations, strict=True)]
    else:
        raise ValueError(
            "conv2d: padding must be integers, 'valid', or with stride 1 'same';"
            f" got {padding!r} with stride {stride}"
        )
    down, across = (
        _sweep("conv2d", *axis)
        for axis in zip(x.shape[-2:], filters.shape[2:], strides, dilations, paddings, strict=True)
    )
    result = convolve(images, filters, down, across, groups)
    return _like(x, result + given["bias"][:, None, None] if given else result)


def _pooling_sweeps(
    name: str,
    images: Tensor,
    kernel_size: Pair,
    stride: Pair | None,
    padding: Pair,
    dilation: Pair,
    ceil_mode: bool,
) -> list[Sweep]:
    taps = pair_of(name, "kernel_size", kernel_size, 1)
    strides = taps if stride is None else pair_of(name, "stride", stride, 1)
    dilations = pair_of(name, "dilation", dilation, 1)
    paddings = [2 * side for side in pair_of(name, "padding", padding, 0)]
    if paddings[0] > taps[0] or paddings[1] > taps[1]:
        raise ValueError(
            f"{name}: padding may be at most half of kernel_size {kernel_size}, got {padding}"
        )
    axes = zip(images.shape[2:], taps, strides, dilations, paddings, strict=True)
    return [_sweep(name, *axis, ceil=bool(ceil_mode)) for axis in axes]


@composite
def max_pool2d(
    input: Array,
    kernel_size: Pair,
    stride: Pair | None = None,
    padding: Pair = 0,
    dilation: Pair = 1,
    ceil_mode: bool = False,
) -> Array:
    """The largest pixel of each window, or NaN if it has one. ``stride`` defaults to its size."""
    x = tensor_of("max_pool2d", input)
    require_dtype("max_pool2d", x, dtypes.REAL)
    images = batch_of("max_pool2d", x)
    sweeps = _pooling_sweeps(
        "max_pool2d", images, kernel_size, stride, padding, dilation, ceil_mode
    )
    return _like(x, pool("maximum", images, *sweeps))


@composite
def avg_pool2d(
    input: Array,
    kernel_size: Pair,
    stride: Pair | None = None,
    padding: Pair = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Array:
    """The mean of each window. ``stride`` defaults to its size, and the padding is zero."""
    x = floating("avg_pool2d", input)
    images = batch_of("avg_pool2d", x)
    down, across = _pooling_sweeps("avg_pool2d", images, kernel_size, stride, padding, 1, ceil_mode)
    if divisor_override is None:
        divisor = window_areas(images, down, across, padding=count_include_pad)
    elif not (divisor := integer_of("avg_pool2d", "divisor_override", divisor_override)):
        raise ValueError("avg_pool2d: divisor_override cannot be 0")
    return _like(x, pool("add", images, down, across) / divisor)


def _scalings(old: Sequence[int], size: Pair | None, factor: object) -> list[resizing.Scaling]:
    if (size is None) == (factor is None):
        raise ValueError("resize: give either size or scale_factor")
    if size is not None:
        new = pair_of("resize", "size", size, 1)
        return [resizing.Scaling(n, m, n / m) for n, m in zip(old, new, strict=True)]
    given = factor if isinstance(factor, tuple | list) else (factor, factor)
    factors = [real_of("resize", "scale_factor", each) for each in given]
    if len(factors) != 2 or not all(1 <= n * f < 2**30 for n, f in zip(old, factors, strict=True)):
        raise ValueError(
            f"resize: scale_factor must be one or two numbers that leave an image of {tuple(old)}"
            f" with 1 to 2**30 pixels each way, got {factor!r}"
        )
    return [
        resizing.Scaling(n, math.floor(n * f), 1 / f) for n, f in zip(old, factors, strict=True)
    ]


@composite
def resize(
    input: Array,
    size: Pair | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: Literal["nearest", "nearest-exact", "bilinear"] = "nearest",
    align_corners: bool | None = None,
) -> Array:
    """Resample images to ``size`` (height, width), as PyTorch's ``interpolate`` does."""
    if mode not in _MODES:
        raise ValueError(f"resize: mode must be one of {_MODES}, got {mode!r}")
    if align_corners is not None and mode != "bilinear":
        raise ValueError(f"resize: align_corners applies only to 'bilinear', not to {mode!r}")
    x = (floating if mode == "bilinear" else tensor_of)("resize", input)
    images = batch_of("resize", x)
    down, across = _scalings(images.shape[2:], size, scale_factor)
    return _like(x, resizing.resize(images, down, across, mode, align_corners=bool(align_corners)))
