"""A generator's distributions over the reals, beyond the uniform, normal and exponential ones."""

import math

from glarray._algorithms.distributions import Draws
from glarray._api.array import Array
from glarray._api.conventions.arguments import DTypeLike
from glarray._api.conventions.scalars import wrap
from glarray._api.random.sampler import (
    ANY,
    NOT_NEGATIVE,
    POSITIVE,
    Real,
    Sampler,
    Size,
    distribution,
    reject,
)
from glarray._recording.tensor import Tensor, apply, where


def _noncentral_shape(draws: Draws, freedom: Tensor, noncentrality: Tensor) -> Tensor:
    """A noncentral chi-square is twice a gamma draw of this random shape."""
    mode, step = draws.poisson_parts(noncentrality / 2)
    return freedom / 2 + (mode + step)


def _variance_ratio(draws: Draws, shape: Tensor, above: Tensor, below: Tensor) -> Tensor:
    first, second = draws.gamma(shape), draws.gamma(below / 2)
    ratio = first.body / second.body * (below / above)
    return ratio * apply("exp", second.damping - first.damping)


class Continuous(Sampler):
    """Parameters broadcast with each other and to ``size``."""

    @distribution
    def beta(self, a: Real, b: Real, size: Size = None) -> Array:
        """Draws on [0, 1], with a density proportional to ``x**(a - 1) * (1 - x)**(b - 1)``."""
        draws, shapes = self._prepare("beta", size, a=(a, POSITIVE), b=(b, POSITIVE))
        first, second = map(draws.gamma, shapes)
        least = apply("minimum", first.damping, second.damping)
        x, y = (each.body * apply("exp", least - each.damping) for each in (first, second))
        return wrap(x / (x + y))

    @distribution
    def chisquare(self, df: Real, size: Size = None) -> Array:
        """Sums of ``df`` squared normal draws."""
        draws, (freedom,) = self._prepare("chisquare", size, df=(df, POSITIVE))
        return wrap(2 * draws.gamma(freedom / 2).value())

    @distribution
    def f(self, dfnum: Real, dfden: Real, size: Size = None) -> Array:
        """Ratios of two chi-square draws, each over its degrees of freedom."""
        draws, (above, below) = self._prepare(
            "f", size, dfnum=(dfnum, POSITIVE), dfden=(dfden, POSITIVE)
        )
        return wrap(_variance_ratio(draws, above / 2, above, below))

    @distribution
    def gamma(self, shape: Real, scale: Real = 1.0, size: Size = None) -> Array:
        """Gamma draws, with mean ``shape * scale``."""
        draws, (k, unit) = self._prepare(
            "gamma", size, shape=(shape, NOT_NEGATIVE), scale=(scale, NOT_NEGATIVE)
        )
        return wrap(draws.gamma(k).value() * unit)

    @distribution
    def gumbel(self, loc: Real = 0.0, scale: Real = 1.0, size: Size = None) -> Array:
        """Draws from the limit of a sample's maximum, with mode ``loc``."""
        draws, (mode, unit) = self._prepare(
            "gumbel", size, loc=(loc, ANY), scale=(scale, NOT_NEGATIVE)
        )
        return wrap(mode - unit * apply("log", draws.standard("positive")))

    @distribution
    def laplace(self, loc: Real = 0.0, scale: Real = 1.0, size: Size = None) -> Array:
        """Exponential draws to either side of ``loc``."""
        draws, (mean, unit) = self._prepare(
            "laplace", size, loc=(loc, ANY), scale=(scale, NOT_NEGATIVE)
        )
        tail = draws.standard("signed")
        return wrap(mean + unit * apply("copysign", apply("log", abs(tail)), tail))

    @distribution
    def logistic(self, loc: Real = 0.0, scale: Real = 1.0, size: Size = None) -> Array:
        """Draws whose cumulative distribution is the sigmoid of ``(x - loc) / scale``."""
        draws, (mean, unit) = self._prepare(
            "logistic", size, loc=(loc, ANY), scale=(scale, NOT_NEGATIVE)
        )
        tail = draws.standard("signed")
        return wrap(mean + unit * apply("copysign", apply("log", 2 / abs(tail) - 1), tail))

    @distribution
    def lognormal(self, mean: Real = 0.0, sigma: Real = 1.0, size: Size = None) -> Array:
        """Draws whose logarithm is normal, with this mean and standard deviation."""
        draws, (centre, spread) = self._prepare(
            "lognormal", size, mean=(mean, ANY), sigma=(sigma, NOT_NEGATIVE)
        )
        return wrap(apply("exp", centre + spread * draws.standard("normal")))

    @distribution
    def noncentral_chisquare(self, df: Real, nonc: Real, size: Size = None) -> Array:
        """Sums of ``df`` squared normal draws, whose squared means add up to ``nonc``."""
        draws, parameters = self._prepare(
            "noncentral_chisquare", size, df=(df, POSITIVE), nonc=(nonc, NOT_NEGATIVE)
        )
        return wrap(2 * draws.gamma(_noncentral_shape(draws, *parameters)).value())

    @distribution
    def noncentral_f(self, dfnum: Real, dfden: Real, nonc: Real, size: Size = None) -> Array:
        """``f``, with a noncentral chi-square on top."""
        draws, (above, below, shift) = self._prepare(
            "noncentral_f",
            size,
            dfnum=(dfnum, POSITIVE),
            dfden=(dfden, POSITIVE),
            nonc=(nonc, NOT_NEGATIVE),
        )
        return wrap(_variance_ratio(draws, _noncentral_shape(draws, above, shift), above, below))

    @distribution
    def pareto(self, a: Real, size: Size = None) -> Array:
        """Lomax draws, from 0 on. Add 1 for the classical Pareto distribution."""
        draws, (exponent,) = self._prepare("pareto", size, a=(a, POSITIVE))
        return wrap(apply("expm1", draws.standard("positive") / exponent))

    @distribution
    def power(self, a: Real, size: Size = None) -> Array:
        """Draws on [0, 1], with the density ``a * x**(a - 1)``."""
        draws, (exponent,) = self._prepare("power", size, a=(a, POSITIVE))
        return wrap(apply("exp", -draws.standard("positive") / exponent))

    @distribution
    def rayleigh(self, scale: Real = 1.0, size: Size = None) -> Array:
        """The lengths of plane vectors whose parts are normal, with deviation ``scale``."""
        draws, (unit,) = self._prepare("rayleigh", size, scale=(scale, NOT_NEGATIVE))
        return wrap(unit * apply("sqrt", 2 * draws.standard("positive")))

    @distribution
    def standard_cauchy(self, size: Size = None) -> Array:
        """Cauchy draws with median 0 and quartiles at -1 and 1."""
        draws, _ = self._prepare("standard_cauchy", size)
        return wrap(1 / apply("tan", draws.standard("signed") * (math.pi / 2)))

    @distribution
    def standard_gamma(
        self,
        shape: Real,
        size: Size = None,
        dtype: DTypeLike | None = None,
        out: Array | None = None,
    ) -> Array:
        """``gamma`` with a scale of 1."""
        return self._fill(
            "standard_gamma",
            lambda draws, k: draws.gamma(k).value(),
            size,
            dtype,
            out,
            shape=(shape, NOT_NEGATIVE),
        )

    @distribution
    def standard_t(self, df: Real, size: Size = None) -> Array:
        """Draws from Student's t distribution."""
        draws, (freedom,) = self._prepare("standard_t", size, df=(df, POSITIVE))
        body, damping = draws.gamma(freedom / 2)
        spread = apply("sqrt", freedom / 2 / body) * apply("exp", damping / 2)
        return wrap(draws.standard("normal") * where(freedom == math.inf, 1, spread))

    @distribution
    def triangular(self, left: Real, mode: Real, right: Real, size: Size = None) -> Array:
        """Draws whose density rises from ``left`` to ``mode``, and then falls to ``right``."""
        given = {"left": (left, ANY), "mode": (mode, ANY), "right": (right, ANY)}
        low, peak, high = self._parameters("triangular", **given)
        message = "left, mode and right must ascend, with left under right, got {}, {} and {}"
        disordered = (low > peak) | (peak > high) | (low == high)
        reject("triangular", disordered, message, left, mode, right)
        draws, (low, peak, high) = self._prepare("triangular", size, **given)
        width, u = high - low, draws.standard("uniform")
        rise, fall = (peak - low) / width, (high - peak) / width
        distance = width * apply("sqrt", where(u < rise, u * rise, (1 - u) * fall))
        return wrap(where(u < rise, low + distance, high - distance))

    @distribution
    def vonmises(self, mu: Real, kappa: Real, size: Size = None) -> Array:
        """Angles in [-pi, pi] around ``mu``, with concentration ``kappa``."""
        draws, (mode, concentration) = self._prepare(
            "vonmises", size, mu=(mu, ANY), kappa=(kappa, NOT_NEGATIVE)
        )
        angle = mode + draws.von_mises(concentration)
        return wrap(where(abs(angle) <= math.pi, angle, (angle + math.pi) % math.tau - math.pi))

    @distribution
    def wald(self, mean: Real, scale: Real, size: Size = None) -> Array:
        """Inverse Gaussian draws, with variance ``mean**3 / scale``."""
        draws, (centre, unit) = self._prepare(
            "wald", size, mean=(mean, POSITIVE), scale=(scale, POSITIVE)
        )
        # Michael, Schucany and Haas, by the larger root, in which nothing cancels.
        normal = draws.standard("normal")
        half = centre / (2 * unit) * normal * normal
        root = 1 + half + apply("sqrt", half) * apply("sqrt", half + 2)
        is_large = abs(draws.standard("signed")) * (1 + root) < 1
        return wrap(where(is_large, centre * root, centre / root))

    @distribution
    def weibull(self, a: Real, size: Size = None) -> Array:
        """Exponential draws to the power ``1 / a``."""
        draws, (shape,) = self._prepare("weibull", size, a=(a, NOT_NEGATIVE))
        return wrap(where(shape == 0, 0, draws.standard("positive") ** (1 / shape)))
