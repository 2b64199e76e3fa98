"""A short program for each family of kernels, which runs under glarray and under NumPy.

Each takes a namespace and a matrix of normal random numbers, and returns a list of arrays. The
sizes are the least that reach a family's tuned kernels as well as its portable ones.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import glarray as xp
from glarray._dtypes import DType
from glarray._kernels import reference

Program = Callable[[Any, Any], list[Any]]

FAMILIES: dict[str, Program] = {}
_SIDE = 512
_ULPS = 128  # of a result's largest element


def _family(program: Program) -> Program:
    FAMILIES[program.__name__] = program
    return program


def _definite(m: Any, rows: Any) -> Any:
    return rows @ rows.T / _SIDE + m.eye(rows.shape[0], dtype=rows.dtype)


def _digits(m: Any, x: Any) -> Any:
    """Whole numbers from 0 to about 40, which no rounding can change."""
    return m.astype(m.abs(x) * 8, m.int32)


@_family
def fusion(m: Any, x: Any) -> list[Any]:
    flags = m.astype(x > 1, m.int32)
    extremes = m.maximum(m.maximum(_digits(m, x[0]) - 9, flags), m.astype(x < x[1], m.int32))
    return [m.where(x > 0, m.exp(-x * x), x * x[0] + 2), x.T + x, extremes]


@_family
def casts(m: Any, x: Any) -> list[Any]:
    whole = m.astype(x[:3] * 1024, m.int64) * 3**20
    narrow = [m.astype(whole, dtype) for dtype in (m.bool, m.int8, m.uint16, m.uint32)]
    return [whole, *narrow, m.astype(whole, x.dtype), m.astype(x[:3], m.complex64)]


@_family
def creation(m: Any, x: Any) -> list[Any]:
    return [m.linspace(-1, 2, 100, dtype=x.dtype), m.tril(x[:9, :9]), m.arange(5, 99, 3)]


@_family
def writes(m: Any, x: Any) -> list[Any]:
    y, flags = m.asarray(x, copy=True), x > 0
    y[1:-1] += y[2:]
    y[::3, 5] = 7
    flags[1::2] = False
    return [y, flags, m.concat([x[0], x[:, 1]])]


@_family
def small_steps(m: Any, x: Any) -> list[Any]:
    y = m.asarray(x[:40, :40], copy=True)
    for i in range(1, 40):
        y[i] = y[i - 1, ::-1] / 2 + x[i, :40]
        y[i, 0] = y[i, 1:] @ x[i, 1:40] / 8
    return [y]


@_family
def gather(m: Any, x: Any) -> list[Any]:
    return [x[_digits(m, x[0])], m.roll(x * 2, 5, axis=1), (x[1:, 1:] * 2)[1:]]


@_family
def scatter(m: Any, x: Any) -> list[Any]:
    indices, y = _digits(m, x[0]), m.zeros_like(x[0])
    y[indices] = x[1]
    many = m.bincount(m.reshape(_digits(m, x[:16]), (-1,)), m.reshape(x[16:32], (-1,)))
    return [y, m.bincount(indices), m.bincount(indices, x[1]), many]


@_family
def reductions(m: Any, x: Any) -> list[Any]:
    weights = m.exp(x - m.max(x, axis=1, keepdims=True))
    return [
        m.sum(m.abs(x)),
        m.var(x, axis=0),
        m.argmax(x, axis=1),
        weights / m.sum(weights, axis=1, keepdims=True),
        m.prod(1 + x[0] / 64),
        m.linalg.vector_norm(x[0]),
    ]


@_family
def scans(m: Any, x: Any) -> list[Any]:
    return [
        m.cumulative_sum(m.reshape(m.abs(x[:9]), (-1,))),
        m.cumulative_sum(x, axis=0),
        m.cumulative_prod(1 + x[:2, :40] / 8, axis=1),
    ]


@_family
def matmul(m: Any, x: Any) -> list[Any]:
    waves = x[:40] + 1j * x[40:80]
    return [x @ x.T, x[:16] @ x, x @ x[0], waves @ waves[:32].T, m.convolve(x[0], x[1, :21])]


@_family
def sorts(m: Any, x: Any) -> list[Any]:
    long = m.reshape(x[:128], (-1,))
    return [m.sort(long), m.argsort(x[:4], stable=True), m.sort(long[:5000]), m.median(abs(long))]


@_family
def searches(m: Any, x: Any) -> list[Any]:
    return [x[x > 1], m.searchsorted(m.sort(x[0]), x[1]), m.unique(_digits(m, x[0]))]


@_family
def fft(m: Any, x: Any) -> list[Any]:
    return [m.fft.fft(x), m.fft.irfft(m.fft.rfft(x[:2, :64])), m.fft.fft(x[0, :37])]


@_family
def cholesky(m: Any, x: Any) -> list[Any]:
    square = _definite(m, x[:80])
    return [m.linalg.cholesky(square), m.linalg.cholesky(square[:9, :9])]


@_family
def lu(m: Any, x: Any) -> list[Any]:
    square = _definite(m, x[:80])[::-1]
    tiny = square[-3:, :3]
    return [m.linalg.solve(square, x[:80, :5]), m.linalg.inv(tiny), m.linalg.det(square[-6:, :6])]


@_family
def qr(m: Any, x: Any) -> list[Any]:
    return [m.abs(factor) for rows in (x[:160, :80], x[:6, :4]) for factor in m.linalg.qr(rows)]


@_family
def eigh(m: Any, x: Any) -> list[Any]:
    square = _definite(m, x[:80])
    values, vectors = m.linalg.eigh(square[:6, :6])
    more, columns = m.linalg.eigh(_definite(m, x[:100]))
    rebuilt = [vectors * values @ vectors.T, columns * more @ columns.T]
    return [m.linalg.eigvalsh(square[:40, :40]), *rebuilt]


@_family
def svd(m: Any, x: Any) -> list[Any]:
    u, values, vh = m.linalg.svd(x[:6, :6])
    return [values, u * values @ vh]


@_family
def eig(m: Any, x: Any) -> list[Any]:
    values, vectors = m.linalg.eig(x[:4, :4])
    moduli = m.abs(values), m.abs(vectors), m.abs(m.linalg.eigvals(x[:12, :12]))
    return [m.sort(m.reshape(each, (-1,))) for each in moduli]


@_family
def images(m: Any, x: Any) -> list[Any]:
    image, weight = m.reshape(x[0, :72], (1, 2, 6, 6)), m.reshape(x[1, :54], (3, 2, 3, 3))
    if m is xp:
        sizes = xp.nn.resize(image, 12), xp.nn.resize(image, 3, mode="bilinear")
        return [xp.nn.conv2d(image, weight), xp.nn.max_pool2d(image, 3, stride=1), *sizes]
    patches = sliding_window_view(image, (3, 3), (2, 3))
    return [
        np.einsum("nchwij,ocij->nohw", patches, weight),
        patches.max(axis=(4, 5)),
        image.repeat(2, 2).repeat(2, 3),
        image.reshape(1, 2, 3, 2, 3, 2).mean(axis=(3, 5)),
    ]


@_family
def random(m: Any, x: Any) -> list[Any]:
    """The streams differ, so this gives moments, rounded to a step of many standard errors."""
    rng, count = m.random.default_rng(0), 40_000
    normal, uniform = rng.standard_normal(count, x.dtype), rng.random(count, x.dtype)
    digits = m.astype(rng.integers(0, 3, count), x.dtype)
    moments = [m.mean(normal), m.std(normal), m.mean(uniform), 12 * m.var(uniform), m.mean(digits)]
    return [m.round(10 * m.stack(moments))]


@_family
def custom(m: Any, x: Any) -> list[Any]:
    return [xp.elementwise("a * a + a", ["a"])(x[0]) if m is xp else x[0] * x[0] + x[0]]


def serves(name: str, dtype: DType) -> bool:
    """Whether the device has this family in ``dtype``: custom kernels are not emulated."""
    emulated = dtype is xp.float64 and xp.texture_config().float64 == "emulated"
    return name in FAMILIES and not (emulated and name == "custom")


def fault_of(name: str, dtype: DType) -> str | None:
    """What is wrong with a family's results, if anything."""
    x = np.random.default_rng(0).standard_normal((_SIDE, _SIDE)).astype(dtype.dtype)
    program = FAMILIES[name]
    pairs = zip(program(xp, xp.asarray(x)), program(np, x), strict=True)
    for number, (ours, theirs) in enumerate(pairs):
        got, wanted = np.asarray(ours), np.asarray(theirs)
        if got.shape != wanted.shape:
            return f"result {number} has shape {got.shape}, not {wanted.shape}"
        ulps = float(_ULPS)
        if wanted.dtype.kind in "fc":  # NumPy widens some results, but they stem from x
            ulps *= float(np.finfo(x.dtype).eps / np.finfo(wanted.dtype).eps)
        wrong = np.flatnonzero(reference.differences(got, wanted, ulps, abs(wanted).max()))
        if wrong.size:
            at = wrong[0]
            return (
                f"element {at} of result {number} is {got.flat[at]!s}, not {wanted.flat[at]!s}"
                f" ({wrong.size} of {got.size} are wrong)"
            )
    return None
