"""A generator's distributions over vectors, which lie along the last axis of the result."""

import warnings
from typing import Any

import numpy as np

from glarray import _dtypes as dtypes
from glarray._algorithms.distributions import Draws
from glarray._algorithms.linalg.eigh import eigh
from glarray._api.array import Array
from glarray._api.conventions.arguments import integer_of, real_of
from glarray._api.conventions.scalars import wrap
from glarray._api.linalg.factorizations import cholesky
from glarray._api.random.sampler import (
    ANY,
    CHANCE,
    COUNT,
    NOT_NEGATIVE,
    Integer,
    Real,
    Sampler,
    Size,
    distribution,
    reject,
    shape_of_draw,
)
from glarray._recording.creation import concatenate
from glarray._recording.reductions import reduce
from glarray._recording.tensor import Tensor, apply, full, where
from glarray._recording.transfer import any_true


def _require_choice(name: str, label: str, value: object, *choices: str) -> None:
    if value not in choices:
        raise ValueError(f"{name}: {label} must be one of {', '.join(choices)}, got {value!r}")


def _require_vector(name: str, label: str, x: Tensor) -> None:
    reject(name, x.ndim != 1, f"{label} must be a vector, got shape {x.shape}")


def _root_of(name: str, covariance: Tensor, check_valid: str, tol: float) -> Tensor:
    """A matrix whose product with its transpose is ``covariance``, which may be singular."""
    values, vectors = (x[0] for x in eigh(name, covariance[None], vectors=True))
    if check_valid != "ignore":
        rounding = 8 * values.size * float(np.finfo(values.dtype.dtype).eps)
        slack = tol + max(tol, rounding) * reduce("maximum", abs(values), [0])
        if any_true((values < -slack) | (abs(covariance - covariance.mT) > slack)):
            message = f"{name}: covariance is not symmetric positive-semidefinite"
            if check_valid == "raise":
                raise ValueError(message)
            warnings.warn(message, RuntimeWarning, stacklevel=4)
    return vectors * apply("sqrt", abs(values))


class Multivariate(Sampler):
    """``size`` gives the axes before the last."""

    def _vectors(self, name: str, size: Size, **given: Any) -> tuple[Draws, list[Tensor]]:
        """Like ``_prepare``, for parameters whose shapes do not broadcast."""
        tensors = [self._prepare(name, None, **{label: x})[1][0] for label, x in given.items()]
        device = self._device_for(*[value for value, _ in given.values()])
        shape = shape_of_draw(name, size)
        return Draws(self._stream, shape, device.config.default_float, device), tensors

    @distribution
    def dirichlet(self, alpha: Real, size: Size = None) -> Array:
        """Shares that sum to 1, with means proportional to ``alpha``."""
        draws, (shapes,) = self._vectors("dirichlet", size, alpha=(alpha, NOT_NEGATIVE))
        _require_vector("dirichlet", "alpha", shapes)
        last = [len(draws.shape)]
        body, damping = draws._replace(shape=(*draws.shape, shapes.size)).gamma(shapes)
        if not body.size:
            return wrap(body)
        least = reduce("minimum", damping, last, keepdims=True)
        weights = body * apply("exp", least - damping)
        weights = where(shapes == 0, 0, weights)
        return wrap(where(shapes == 0, 0, weights / reduce("add", weights, last, keepdims=True)))

    @distribution
    def multinomial(self, n: Integer, pvals: Real, size: Size = None) -> Array:
        """How often each outcome occurs in ``n`` trials. The last has the chance that is left."""
        name = "multinomial"
        draws, (trials, chances) = self._vectors(name, None, n=(n, COUNT), pvals=(pvals, CHANCE))
        no_outcome = not chances.ndim or not chances.shape[-1]
        reject(name, no_outcome, f"pvals needs a last axis with outcomes, got {chances.shape}")
        others, last = chances[..., :-1], chances[..., -1:]
        rest = 1 - reduce("add", others, [chances.ndim - 1], keepdims=True)
        single = chances.dtype is dtypes.float32 or getattr(pvals, "itemsize", 8) < 8
        slack = 1e-6 if single else 1e-12
        reject(name, rest < -slack, "pvals without the last cannot sum to over 1, got {}", pvals)
        last = where(abs(rest - last) <= slack, last, apply("maximum", rest, 0))
        chances = concatenate([others, last], chances.ndim - 1, chances.dtype)
        shape = shape_of_draw(name, size, trials, chances[..., 0])
        return wrap(draws._replace(shape=shape).multinomial(trials, chances))

    @distribution
    def multivariate_hypergeometric(
        self, colors: Integer, nsample: int, size: Size = None, method: str = "marginals"
    ) -> Array:
        """The items of each colour among ``nsample`` that are taken without replacement."""
        name = "multivariate_hypergeometric"
        _require_choice(name, "method", method, "marginals", "count")
        sample = integer_of(name, "nsample", nsample)
        draws, (counts,) = self._vectors(name, size, colors=(colors, COUNT))
        _require_vector(name, "colors", counts)
        outside = sample < 0 or reduce("add", counts, [0], counts.dtype) < sample
        reject(name, outside, f"nsample must be from 0 to the sum of colors, got {sample}")
        if not counts.size:
            return wrap(full((*draws.shape, 0), 0, counts.dtype, draws.device))
        taken = full((), sample, counts.dtype, draws.device)
        return wrap(draws.multivariate_hypergeometric(counts, taken))

    @distribution
    def multivariate_normal(
        self,
        mean: Real,
        cov: Any,
        size: Size = None,
        check_valid: str = "warn",
        tol: float = 1e-8,
        *,
        method: str = "svd",
    ) -> Array:
        """Normal vectors with this mean and covariance matrix. It reads back whether that is valid.

        Both ``svd`` and ``eigh`` factor it by its eigenvalues. ``cholesky`` needs them positive.
        """
        name = "multivariate_normal"
        _require_choice(name, "check_valid", check_valid, "warn", "raise", "ignore")
        _require_choice(name, "method", method, "svd", "eigh", "cholesky")
        draws, (centre, covariance) = self._vectors(name, size, mean=(mean, ANY), cov=(cov, ANY))
        _require_vector(name, "mean", centre)
        square = (centre.size, centre.size)
        unfit = covariance.shape != square or not centre.size
        reject(name, unfit, f"cov must be of a shape {square} with rows, got {covariance.shape}")
        if method == "cholesky":
            root = cholesky(wrap(covariance))
        else:
            root = wrap(_root_of(name, covariance, check_valid, real_of(name, "tol", tol)))
        normal = draws._replace(shape=(*draws.shape, centre.size)).standard("normal")
        return wrap(normal) @ root.mT + wrap(centre)
