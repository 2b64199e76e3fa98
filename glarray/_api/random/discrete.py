"""A generator's distributions over counts, which have the default integer dtype."""

import math

from glarray._api.array import Array
from glarray._api.conventions.scalars import wrap
from glarray._api.random.sampler import (
    CHANCE,
    COUNT,
    Integer,
    Real,
    Rule,
    Sampler,
    Size,
    distribution,
    reject,
)
from glarray._recording.ranges import range_of_dtype
from glarray._recording.tensor import apply
from glarray._runtime.device import Device

_SOME_CHANCE = Rule("must be in (0, 1]", lambda x: ((x > 0) & (x <= 1)) ^ True)
_UNDER_ONE = Rule("must be in [0, 1)", lambda x: ((x >= 0) & (x < 1)) ^ True)
_OVER_ONE = Rule("must be over 1", lambda x: (x > 1) ^ True)
_OVER_ZERO = Rule("must be positive", lambda x: (x > 0) ^ True)


def _largest_mean(device: Device) -> float:
    """Of a Poisson draw that fits the default integer."""
    most = range_of_dtype(device.config.default_int)[1]
    return most - 10 * math.sqrt(most)


class Discrete(Sampler):
    """Parameters broadcast with each other and to ``size``."""

    @distribution
    def binomial(self, n: Integer, p: Real, size: Size = None) -> Array:
        """The successes in ``n`` trials, each of chance ``p``."""
        draws, parameters = self._prepare("binomial", size, n=(n, COUNT), p=(p, CHANCE))
        return wrap(draws.binomial(*parameters))

    @distribution
    def geometric(self, p: Real, size: Size = None) -> Array:
        """The trials of chance ``p`` up to and including the first success."""
        draws, (chance,) = self._prepare("geometric", size, p=(p, _SOME_CHANCE))
        failures = apply("floor", draws.standard("positive") / -apply("log1p", -chance))
        return wrap(draws.saturated(failures + 1))

    @distribution
    def hypergeometric(
        self, ngood: Integer, nbad: Integer, nsample: Integer, size: Size = None
    ) -> Array:
        """The good items among ``nsample`` that are taken without replacement."""
        given = {"ngood": (ngood, COUNT), "nbad": (nbad, COUNT), "nsample": (nsample, COUNT)}
        good, bad, sample = self._parameters("hypergeometric", **given)
        message = "nsample cannot be over ngood + nbad, got {} of {} and {}"
        reject("hypergeometric", sample - good > bad, message, nsample, ngood, nbad)
        draws, parameters = self._prepare("hypergeometric", size, **given)
        return wrap(draws.hypergeometric(*parameters))

    @distribution
    def logseries(self, p: Real, size: Size = None) -> Array:
        """Integers ``k`` from 1 on, with chances proportional to ``p**k / k``."""
        draws, (base,) = self._prepare("logseries", size, p=(p, _UNDER_ONE))
        # Kemp's: a geometric draw, of a random chance.
        chance = apply("exp", draws.standard("uniform") * apply("log1p", -base))
        failures = apply("floor", draws.standard("positive") / -apply("log1p", -chance))
        return wrap(draws.saturated(failures + 1))

    @distribution
    def negative_binomial(self, n: Real, p: Real, size: Size = None) -> Array:
        """The failures before ``n`` successes of chance ``p``. ``n`` need not be whole."""
        name, given = "negative_binomial", {"n": (n, _OVER_ZERO), "p": (p, _SOME_CHANCE)}
        successes, chance = self._parameters(name, **given)
        largest = (1 - chance) / chance * (successes + 10 * successes**0.5)
        too_large = (largest <= _largest_mean(self._device_for(n, p))) ^ True
        reject(name, too_large, "the counts would overflow for n {} and p {}", n, p)
        draws, (successes, chance) = self._prepare(name, size, **given)
        return wrap(draws.poisson(draws.gamma(successes).value() * ((1 - chance) / chance)))

    @distribution
    def poisson(self, lam: Real = 1.0, size: Size = None) -> Array:
        """Counts of independent events, with mean ``lam``."""
        most = _largest_mean(self._device_for(lam))
        rule = Rule(f"must be in [0, {most:.4g}]", lambda x: ((x >= 0) & (x <= most)) ^ True)
        draws, (mean,) = self._prepare("poisson", size, lam=(lam, rule))
        return wrap(draws.poisson(mean))

    @distribution
    def zipf(self, a: Real, size: Size = None) -> Array:
        """Integers ``k`` from 1 on, with chances proportional to ``k**-a``."""
        draws, (exponent,) = self._prepare("zipf", size, a=(a, _OVER_ONE))
        return wrap(draws.zipf(apply("maximum", exponent - 1, 1e-20)))
