"""The standard's ``fft`` extension.

Every transform costs O(n log n). As in NumPy, integers and booleans become the default float, real
input serves where complex is asked for, and ``s`` without ``axes`` means the last axes.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal, SupportsFloat

from glarray import _dtypes as dtypes
from glarray._algorithms.fft import Kind, transform
from glarray._api.array import Array
from glarray._api.conventions.arguments import (
    Axes,
    as_floating,
    axis_of,
    device_of,
    dtype_of,
    integer_of,
    integers_of,
    require_dtype,
    tensor_of,
)
from glarray._api.conventions.keywords import Out, call_into
from glarray._api.conventions.scalars import wrap, wrap_mutable
from glarray._api.marker import composite
from glarray._dtypes import DType
from glarray._integers import ceil_div
from glarray._recording.creation import arange, place_dtype
from glarray._recording.indexing import roll
from glarray._recording.tensor import Tensor, where
from glarray._runtime.device import Device

__all__ = [
    "fft",
    "ifft",
    "fftn",
    "ifftn",
    "rfft",
    "irfft",
    "rfftn",
    "irfftn",
    "fft2",
    "ifft2",
    "rfft2",
    "irfft2",
    "hfft",
    "ihfft",
    "fftfreq",
    "rfftfreq",
    "fftshift",
    "ifftshift",
]

Norm = Literal["backward", "ortho", "forward"]
Sizes = Sequence[int] | None


def _floating(name: str, x: Array, kind: Kind) -> Tensor:
    tensor = tensor_of(name, x)
    if kind == "real":
        require_dtype(name, tensor, dtypes.ALL - dtypes.COMPLEX)
    return as_floating(tensor)


def _scale(name: str, norm: object, n: int, *, inverse: bool) -> float:
    if norm is None:
        norm = "backward"
    if not isinstance(norm, str) or norm not in ("backward", "ortho", "forward"):
        raise ValueError(f"{name}: norm must be 'backward', 'ortho' or 'forward', got {norm!r}")
    if norm == "ortho":
        return 1 / math.sqrt(n)
    return 1 / n if inverse == (norm == "backward") else 1.0


def _length(name: str, n: int | None, x: Tensor, axis: int, kind: Kind) -> int:
    if n is None:
        n = 2 * (x.shape[axis] - 1) if kind == "hermitian" else x.shape[axis]
    if n < 1:
        raise ValueError(
            f"{name}: a transform needs at least 1 point, got {n} for axis {axis} of shape"
            f" {x.shape}; ask for a positive length"
        )
    return n


def _one_axis(
    name: str, x: Array, n: int | None, axis: int, norm: Norm, kind: Kind, *, inverse: bool
) -> Array:
    tensor = _floating(name, x, kind)
    axis = axis_of(name, axis, tensor.ndim)
    n = _length(name, None if n is None else integer_of(name, "n", n), tensor, axis, kind)
    scale = _scale(name, norm, n, inverse=inverse)
    return wrap(transform(name, tensor, ((axis, n, kind, scale),), inverse=inverse))


def _steps(name: str, x: Tensor, s: Sizes, axes: Sizes, kind: Kind) -> list[tuple[int, int, Kind]]:
    """The axis, length and kind of each transform, in NumPy's order: an axis may be repeated."""
    sizes = None if s is None else integers_of(name, "s", s)
    listed = range(-(x.ndim if sizes is None else len(sizes)), 0) if axes is None else axes
    numbers = [axis_of(name, axis, x.ndim) for axis in integers_of(name, "axes", listed)]
    if sizes is not None and len(sizes) != len(numbers):
        raise ValueError(f"{name}: s and axes must have the same length, got {s} and {axes}")
    if not numbers and kind != "complex":
        raise ValueError(f"{name}: needs an axis to transform, got none of shape {x.shape}")
    steps: list[tuple[int, int, Kind]] = []
    for k, axis in enumerate(numbers):
        own = kind if k == len(numbers) - 1 else "complex"
        n = None if sizes is None else x.shape[axis] if sizes[k] == -1 else sizes[k]
        steps.append((axis, _length(name, n, x, axis, own), own))
    return steps if kind == "hermitian" else steps[::-1]


def _many_axes(
    name: str, x: Array, s: Sizes, axes: Sizes, norm: Norm, kind: Kind, *, inverse: bool
) -> Array:
    tensor = _floating(name, x, kind)
    steps = _steps(name, tensor, s, axes, kind)
    if not steps:
        _scale(name, norm, 1, inverse=inverse)
        return wrap_mutable(tensor_of(name, x).copy())  # in its own dtype, as in NumPy
    scaled = [(axis, n, own, _scale(name, norm, n, inverse=inverse)) for axis, n, own in steps]
    return wrap(transform(name, tensor, tuple(scaled), inverse=inverse))


@composite
def fft(
    x: Array, /, n: int | None = None, axis: int = -1, norm: Norm = "backward", out: Out = None
) -> Array:
    """The discrete Fourier transform along ``axis``, trimmed or padded with zeros to ``n``.

    A length with a prime factor above 31 takes several times as long as its neighbours.

    >>> print(fft.fft([1, 0]))
    [1.+0.j 1.+0.j]
    """
    if out is not None:
        return call_into("fft", out, fft, x, n, axis, norm)
    return _one_axis("fft", x, n, axis, norm, "complex", inverse=False)


@composite
def ifft(
    x: Array, /, n: int | None = None, axis: int = -1, norm: Norm = "backward", out: Out = None
) -> Array:
    """The inverse of ``fft``.

    >>> print(fft.ifft([2, 0]))
    [1.+0.j 1.+0.j]
    """
    if out is not None:
        return call_into("ifft", out, ifft, x, n, axis, norm)
    return _one_axis("ifft", x, n, axis, norm, "complex", inverse=True)


@composite
def fftn(
    x: Array, /, s: Sizes = None, axes: Sizes = None, norm: Norm = "backward", out: Out = None
) -> Array:
    """The discrete Fourier transform along each of ``axes``, trimmed or padded to ``s``.

    >>> print(fft.fftn(ones((2, 2)))[0])
    [4.+0.j 0.+0.j]
    """
    if out is not None:
        return call_into("fftn", out, fftn, x, s, axes, norm)
    return _many_axes("fftn", x, s, axes, norm, "complex", inverse=False)


@composite
def ifftn(
    x: Array, /, s: Sizes = None, axes: Sizes = None, norm: Norm = "backward", out: Out = None
) -> Array:
    """The inverse of ``fftn``.

    >>> print(fft.ifftn(ones((2, 2)))[0].real)
    [1. 0.]
    """
    if out is not None:
        return call_into("ifftn", out, ifftn, x, s, axes, norm)
    return _many_axes("ifftn", x, s, axes, norm, "complex", inverse=True)


@composite
def rfft(
    x: Array, /, n: int | None = None, axis: int = -1, norm: Norm = "backward", out: Out = None
) -> Array:
    """The first ``n // 2 + 1`` entries of ``fft`` of a real array. An even ``n`` costs half.

    >>> print(fft.rfft([1, 1, 1, 1]).real)
    [4. 0. 0.]
    """
    if out is not None:
        return call_into("rfft", out, rfft, x, n, axis, norm)
    return _one_axis("rfft", x, n, axis, norm, "real", inverse=False)


@composite
def irfft(
    x: Array, /, n: int | None = None, axis: int = -1, norm: Norm = "backward", out: Out = None
) -> Array:
    """The inverse of ``rfft``: ``n`` real samples, by default ``2 * (x.shape[axis] - 1)``.

    >>> print(fft.irfft([4, 0, 0]))
    [1. 1. 1. 1.]
    """
    if out is not None:
        return call_into("irfft", out, irfft, x, n, axis, norm)
    return _one_axis("irfft", x, n, axis, norm, "hermitian", inverse=True)


@composite
def rfftn(
    x: Array, /, s: Sizes = None, axes: Sizes = None, norm: Norm = "backward", out: Out = None
) -> Array:
    """``rfft`` along the last of ``axes``, then ``fft`` along the others.

    >>> fft.rfftn(ones((4, 6))).shape
    (4, 4)
    """
    if out is not None:
        return call_into("rfftn", out, rfftn, x, s, axes, norm)
    return _many_axes("rfftn", x, s, axes, norm, "real", inverse=False)


@composite
def irfftn(
    x: Array, /, s: Sizes = None, axes: Sizes = None, norm: Norm = "backward", out: Out = None
) -> Array:
    """The inverse of ``rfftn``. ``s`` gives the sizes of the result.

    >>> fft.irfftn(ones((4, 4))).shape
    (4, 6)
    """
    if out is not None:
        return call_into("irfftn", out, irfftn, x, s, axes, norm)
    return _many_axes("irfftn", x, s, axes, norm, "hermitian", inverse=True)


@composite
def fft2(
    x: Array, /, s: Sizes = None, axes: Sizes = (-2, -1), norm: Norm = "backward", out: Out = None
) -> Array:
    """``fftn`` along the last two axes, unless ``axes`` says otherwise.

    >>> print(fft.fft2(ones((2, 2)))[0])
    [4.+0.j 0.+0.j]
    """
    if out is not None:
        return call_into("fft2", out, fft2, x, s, axes, norm)
    return _many_axes("fft2", x, s, axes, norm, "complex", inverse=False)


@composite
def ifft2(
    x: Array, /, s: Sizes = None, axes: Sizes = (-2, -1), norm: Norm = "backward", out: Out = None
) -> Array:
    """The inverse of ``fft2``.

    >>> print(fft.ifft2(ones((2, 2)))[0].real)
    [1. 0.]
    """
    if out is not None:
        return call_into("ifft2", out, ifft2, x, s, axes, norm)
    return _many_axes("ifft2", x, s, axes, norm, "complex", inverse=True)


@composite
def rfft2(
    x: Array, /, s: Sizes = None, axes: Sizes = (-2, -1), norm: Norm = "backward", out: Out = None
) -> Array:
    """``rfftn`` along the last two axes, unless ``axes`` says otherwise.

    >>> fft.rfft2(ones((4, 6))).shape
    (4, 4)
    """
    if out is not None:
        return call_into("rfft2", out, rfft2, x, s, axes, norm)
    return _many_axes("rfft2", x, s, axes, norm, "real", inverse=False)


@composite
def irfft2(
    x: Array, /, s: Sizes = None, axes: Sizes = (-2, -1), norm: Norm = "backward", out: Out = None
) -> Array:
    """The inverse of ``rfft2``.

    >>> fft.irfft2(ones((4, 4))).shape
    (4, 6)
    """
    if out is not None:
        return call_into("irfft2", out, irfft2, x, s, axes, norm)
    return _many_axes("irfft2", x, s, axes, norm, "hermitian", inverse=True)


@composite
def hfft(
    x: Array, /, n: int | None = None, axis: int = -1, norm: Norm = "backward", out: Out = None
) -> Array:
    """The real transform of a Hermitian signal of length ``n``, given by its first half.

    >>> print(fft.hfft([1, 0, 0]))
    [1. 1. 1. 1.]
    """
    if out is not None:
        return call_into("hfft", out, hfft, x, n, axis, norm)
    return _one_axis("hfft", x, n, axis, norm, "hermitian", inverse=False)


@composite
def ihfft(
    x: Array, /, n: int | None = None, axis: int = -1, norm: Norm = "backward", out: Out = None
) -> Array:
    """The inverse of ``hfft``.

    >>> print(fft.ihfft([4, 0, 0, 0]).real)
    [1. 1. 1.]
    """
    if out is not None:
        return call_into("ihfft", out, ihfft, x, n, axis, norm)
    return _one_axis("ihfft", x, n, axis, norm, "real", inverse=True)


def _frequencies(
    name: str, n: int, d: float, dtype: DType | None, device: Device | None, *, signed: bool
) -> Array:
    n, device = integer_of(name, "n", n), device_of(name, device)
    dtype = device.config.default_float if dtype is None else dtype_of(name, dtype)
    if dtype not in dtypes.REAL_FLOATING:
        raise TypeError(f"{name}: dtype must be float32 or float64, got {dtype}")
    device.require(name, dtype)
    if not isinstance(d, SupportsFloat):
        raise TypeError(f"{name}: d must be a real number, got {d!r}")
    if n < 1 or float(d) == 0:
        raise ValueError(f"{name}: n must be positive and d must not be 0, got n={n} and d={d}")
    integer = place_dtype(n)
    cycles = arange(n if signed else n // 2 + 1, integer, device)
    if signed:
        cycles = where(cycles < ceil_div(n, 2), cycles, cycles - n)
    return wrap(cycles.astype(dtype) * (1 / (n * float(d))))


@composite
def fftfreq(
    n: int, /, d: float = 1.0, *, dtype: DType | None = None, device: Device | None = None
) -> Array:
    """The frequency of each entry of ``fft``, for ``n`` samples that lie ``d`` apart.

    >>> print(fft.fftfreq(4))
    [ 0.    0.25 -0.5  -0.25]
    """
    return _frequencies("fftfreq", n, d, dtype, device, signed=True)


@composite
def rfftfreq(
    n: int, /, d: float = 1.0, *, dtype: DType | None = None, device: Device | None = None
) -> Array:
    """The frequency of each entry of ``rfft``, for ``n`` samples that lie ``d`` apart.

    >>> print(fft.rfftfreq(4))
    [0.   0.25 0.5 ]
    """
    return _frequencies("rfftfreq", n, d, dtype, device, signed=False)


def _shifted(name: str, x: Array, axes: Axes, sign: int) -> Array:
    tensor = tensor_of(name, x)
    listed = range(tensor.ndim) if axes is None else integers_of(name, "axes", axes)
    for axis in [axis_of(name, axis, tensor.ndim) for axis in listed]:
        tensor = roll(tensor, sign * (tensor.shape[axis] // 2), axis)
    return wrap(tensor.copy())


@composite
def fftshift(x: Array, /, axes: Axes = None) -> Array:
    """Move the zero frequency to the middle of each of ``axes``.

    >>> print(fft.fftshift([0, 1, -2, -1]))
    [-2 -1  0  1]
    """
    return _shifted("fftshift", x, axes, 1)


@composite
def ifftshift(x: Array, /, axes: Axes = None) -> Array:
    """The inverse of ``fftshift``.

    >>> print(fft.ifftshift([-2, -1, 0, 1]))
    [ 0  1 -2 -1]
    """
    return _shifted("ifftshift", x, axes, -1)
