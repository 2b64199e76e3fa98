"""NumPy's statistics that the standard lacks: ranges, weighted means and covariances."""

from __future__ import annotations

from glarray import _dtypes as dtypes
from glarray._api import statistical
from glarray._api.arguments import (
    Axes,
    array_of,
    arrays_of,
    axes_of,
    real_of,
    require_dtype,
    tensor_of,
)
from glarray._api.array import Array, wrap
from glarray._api.extras.diagonals import diagonal
from glarray._api.extras.rearranging import atleast_2d
from glarray._api.manipulation import joined
from glarray._recording.primitives import make_complex
from glarray._recording.tensor import apply


def ptp(a: Array, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The greatest element over ``axis`` less the least. Integers wrap around."""
    x = array_of("ptp", a)
    require_dtype("ptp", x._tensor, dtypes.REAL)
    high, low = (statistical.extreme("ptp", op, x, axis, keepdims) for op in ("maximum", "minimum"))
    return high - low


def average(
    a: Array, axis: Axes = None, weights: Array | None = None, *, keepdims: bool = False
) -> Array:
    """The weighted mean over ``axis``. Waits for the sums of the weights, to refuse a zero.

    ``weights`` has the shape of ``a``, or of the axes that ``axis`` names.
    """
    x = array_of("average", a)
    axes = axes_of("average", axis, x.ndim)
    if weights is None:
        return x.mean(axes, keepdims=keepdims)
    x, shares = arrays_of("average", (x, weights))
    if shares.shape != x.shape:
        message = f"average: weights of shape {shares.shape} do not fit axis {axis} of {x.shape}"
        if axis is None:
            raise TypeError(message)
        if shares.shape != tuple([x.shape[k] for k in axes]):
            raise ValueError(message)
        shares = shares.transpose(sorted(range(len(axes)), key=axes.__getitem__))
        shares = shares.reshape([size if k in axes else 1 for k, size in enumerate(x.shape)])
    floats = statistical.floating("average", x, None)
    shares = shares.astype(x.device.promote(floats.dtype, shares.dtype), copy=False)
    total = shares.sum(axes, keepdims=keepdims)
    if not total.all():
        raise ZeroDivisionError("average: the weights sum to zero")
    return (x * shares).sum(axes, keepdims=keepdims) / total


def _covariance(name: str, m: Array, y: Array | None, rowvar: bool, ddof: float) -> Array:
    parts = []
    for x in arrays_of(name, [m] if y is None else [m, y]):
        if x.ndim > 2:
            raise ValueError(f"{name}: the data may have at most 2 axes, got shape {x.shape}")
        parts.append(tensor_of(name, atleast_2d(x if rowvar else x.T)))
    rows = wrap(parts[0] if y is None else joined(name, parts, 0))
    rows = rows.astype(rows.device.promote(rows.dtype, rows.device.config.default_float))
    deviations = rows - rows.mean(1, keepdims=True)
    other = deviations.conj() if rows.dtype in dtypes.COMPLEX else deviations
    return deviations @ other.T / max(rows.shape[1] - real_of(name, "ddof", ddof), 0.0)


def cov(
    m: Array,
    y: Array | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
) -> Array:
    """The covariance matrix of the rows of ``m`` and ``y``, or of their columns."""
    return _covariance("cov", m, y, rowvar, (not bias) if ddof is None else ddof).squeeze()


def corrcoef(x: Array, y: Array | None = None, rowvar: bool = True) -> Array:
    """The matrix of Pearson's correlations between the rows of ``x`` and ``y``, or the columns."""
    covariance = _covariance("corrcoef", x, y, rowvar, 1)
    spread = wrap(apply("sqrt", diagonal(covariance).real._tensor))
    result = (covariance / spread[:, None] / spread).squeeze()
    if result.dtype not in dtypes.COMPLEX:
        return result.clip(-1, 1)
    return wrap(make_complex(result.real.clip(-1, 1)._tensor, result.imag.clip(-1, 1)._tensor))
