"""The draws that other distributions are made of. Parameters are valid, and broadcast to the shape.

A rejection loop has enough attempts that they all fail less than once in 10^18 draws.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from glarray._algorithms.random import Distribution, Stream
from glarray._dtypes import DType
from glarray._graph.access import Shape
from glarray._kernels.library import extend_library
from glarray._kernels.primitive import Primitive
from glarray._recording.creation import concatenate
from glarray._recording.joining import join
from glarray._recording.ranges import range_of_dtype
from glarray._recording.tensor import Tensor, apply, full, where
from glarray._runtime.device import Device

extend_library(__package__, "distributions.glsl")

# The half width of Stadlober's rectangle is this times sqrt(variance + 1/2), plus the margin.
_REACH, _MARGIN = math.sqrt(2 / math.e), 1.5 - math.sqrt(3 / math.e)
_STEEPEST = -1e4  # no draw is accepted this far down, and 0 times it is still 0


class _Rejection(NamedTuple):
    primitive: Primitive
    loops: int


def _rejection(name: str, attempts: int, size: int, reals: int, inner: int = 0) -> _Rejection:
    """The library's ``draw_name`` of so many reals, which may have an ``inner`` loop."""
    names = [f"x{k}" for k in range(reals)]
    counts = [str(n) for n in (attempts, inner) if n]
    source = (
        f"$T element(u64 place, {', '.join(f'$T {x}' for x in names)}) {{ return draw_{name}_$T("
        f"uvec4(add_u64($first, place), $stream), $key, {', '.join(counts + names)}); }}"
    )
    return _Rejection(Primitive(f"random_{name}", source, size), attempts * (2 + inner))


_GAMMA = _rejection("gamma", 16, 300, 2)
_VON_MISES = _rejection("von_mises", 48, 200, 1)
_ZIPF = _rejection("zipf", 48, 250, 3)
_STEPS = {factorials: _rejection("step", 160, 300, 7, factorials) for factorials in (1, 2, 4)}


class Gamma(NamedTuple):
    """A draw as ``body * exp(-damping)``, which a small shape would make underflow."""

    body: Tensor
    damping: Tensor

    def value(self) -> Tensor:
        """The draw itself."""
        return self.body * apply("exp", -self.damping)


class Draws(NamedTuple):
    """Makes tensors of one shape. ``dtype`` is that of the reals."""

    stream: Stream
    shape: Shape
    dtype: DType
    device: Device

    def standard(self, name: Distribution) -> Tensor:
        """Draws from a distribution with no parameter."""
        return self.stream.reals(name, self.shape, self.dtype, self.device)

    def _rejecting(self, kind: _Rejection, *parameters: Tensor) -> Tensor:
        return self.stream.draw(
            kind.primitive, self.shape, self.dtype, self.device, *parameters, loops=kind.loops
        )

    def saturated(self, whole: Tensor) -> Tensor:
        """Whole reals that are not negative, as the default integer or else its largest value."""
        integer = self.device.config.default_int
        most = range_of_dtype(integer)[1]
        return where(whole < float(most + 1), whole.astype(integer), most)

    def gamma(self, shape: Tensor) -> Gamma:
        """A shape under 1 is raised by 1, and damped by an exponential draw over it."""
        is_small = shape < 1
        offset = where(is_small, shape + 2 / 3, shape - 1 / 3)
        body = self._rejecting(_GAMMA, offset, 1 / 3 / apply("sqrt", offset))
        least = 64 * float(np.finfo(self.dtype.dtype).tiny)  # keeps the damping finite
        damping = self.standard("positive") / apply("maximum", shape, least)
        return Gamma(body, where(is_small, where(shape == 0, math.inf, damping), 0))

    def von_mises(self, concentration: Tensor) -> Tensor:
        """Angles in [-pi, pi] around 0."""
        squeeze = 0.25 / (concentration / 2 + apply("hypot", concentration / 2, 0.25))
        tangent = apply("sqrt", squeeze) * self._rejecting(_VON_MISES, squeeze)
        return 2 * apply("atan", tangent)

    def zipf(self, decay: Tensor) -> Tensor:
        """Integers from 1 on, with chances that fall as the power ``decay + 1``."""
        decay = apply("minimum", decay, 100)
        most = range_of_dtype(self.device.config.default_int)[1]
        mass, bound = (-apply("expm1", decay * -math.log(x)) for x in (most, 2))
        return self.saturated(self._rejecting(_ZIPF, decay, mass, bound))

    def _step(self, odds: _Odds, centre: Tensor, variance: Tensor, *factorials: Tensor) -> Tensor:
        """A count's distance from its mode, from which the mean is ``centre`` away."""
        reach = apply("sqrt", variance + 0.5) * _REACH + _MARGIN
        padded = [*factorials, *[reach] * (4 - len(factorials))]
        return self._rejecting(_STEPS[len(factorials)], odds.slope(), centre + 0.5, reach, *padded)

    def poisson_parts(self, mean: Tensor) -> tuple[Tensor, Tensor]:
        """The mode and the distance from it, as reals, whose sum may round."""
        mode, centre = _mode_of(mean, 0)
        return mode, self._step(_Odds(mean, mode + 1, centre - 1), centre, mean, mode + 1)

    def poisson(self, mean: Tensor) -> Tensor:
        """Counts of events."""
        return self._count(*self.poisson_parts(mean))

    def _count(self, mode: Tensor, step: Tensor) -> Tensor:
        return self.saturated(mode) + step.astype(self.device.config.default_int)

    def binomial(self, trials: Tensor, chance: Tensor) -> Tensor:
        """Counts of successes."""
        n, p = trials.astype(self.dtype), apply("minimum", chance, 1 - chance)
        mode, centre = _mode_of(n * p, p)
        odds = _Odds(p * (n - mode + 1), (1 - p) * (mode + 1), centre + 2 * p - 1)
        step = self._step(odds, centre, n * p * (1 - p), mode + 1, n - mode + 1)
        count = self._count(mode, step)
        return where(chance > 0.5, trials - count, count)

    def hypergeometric(self, good: Tensor, bad: Tensor, sample: Tensor) -> Tensor:
        """Counts of the good items in a sample without replacement."""
        left = good + bad - sample
        taken = apply("minimum", sample, left)
        few, many = (apply(name, good, bad).astype(self.dtype) for name in ("minimum", "maximum"))
        n, total = taken.astype(self.dtype), apply("maximum", few + many, 1)
        mean = n * (few / total)
        mode, centre = _mode_of(mean, (n + few + 1 - 2 * mean) / (total + 2))
        factorials = mode + 1, few - mode + 1, n - mode + 1, many - n + mode + 1
        odds = _Odds(
            factorials[1] * factorials[2],
            factorials[0] * factorials[3],
            total * centre + few + 2 * n - many - 4 * mode,
        )
        variance = mean * (many / total) * (total - n) / apply("maximum", total - 1, 1)
        count = self._count(mode, self._step(odds, centre, variance, *factorials))
        count = where(good > bad, taken - count, count)
        return where(sample > left, good - count, count)

    def multinomial(self, trials: Tensor, chances: Tensor) -> Tensor:
        """Counts along a last axis like that of ``chances``."""

        def split(draws: Draws, counts: Tensor, first: Tensor, second: Tensor) -> Tensor:
            lesser = apply("minimum", first, second)
            drawn = draws.binomial(counts, where(lesser > 0, lesser / (first + second), 0))
            return where(first <= second, drawn, counts - drawn)

        return self._share_out(trials, chances, split)

    def multivariate_hypergeometric(self, colors: Tensor, sample: Tensor) -> Tensor:
        """Counts along a last axis like that of ``colors``."""
        return self._share_out(
            sample, colors, lambda draws, n, good, bad: draws.hypergeometric(good, bad, n)
        )

    def _share_out(
        self,
        counts: Tensor,
        weights: Tensor,
        split: Callable[[Draws, Tensor, Tensor, Tensor], Tensor],
    ) -> Tensor:
        """Share counts among pairs of categories, by recursion, and then ``split`` each pair's."""
        *batch, categories = weights.shape
        if categories == 1:
            return counts.broadcast_to(self.shape)[..., None].copy()
        if categories % 2:
            none = full((*batch, 1), 0, weights.dtype, self.device)
            weights = concatenate([weights, none], len(batch), weights.dtype)
        first, second = weights[..., 0::2], weights[..., 1::2]
        pairs = self._share_out(counts, first + second, split)
        drawn = split(self._replace(shape=pairs.shape), pairs, first, second)
        return _interleaved([drawn, pairs - drawn])[..., :categories].copy()


class _Odds(NamedTuple):
    """About the ratio of two neighbouring chances at the mode. ``excess`` is its exact lead."""

    above: Tensor
    below: Tensor
    excess: Tensor

    def slope(self) -> Tensor:
        ratio = self.above / self.below
        near = apply("log1p", self.excess / self.below)
        return where(ratio > 0.5, near, apply("maximum", apply("log", ratio), _STEEPEST))


def _mode_of(mean: Tensor, shift: Tensor | float) -> tuple[Tensor, Tensor]:
    """``floor(mean + shift)`` for a shift under 1, and how far the mean is above it."""
    whole = apply("floor", mean)
    carry = (mean - whole + shift >= 1).astype(mean.dtype)
    return whole + carry, mean - whole - carry


def _interleaved(parts: Sequence[Tensor]) -> Tensor:
    *batch, length = parts[0].shape
    stacked = join([part[..., None] for part in parts], len(batch) + 1, parts[0].dtype)
    return stacked.reshape((*batch, length * len(parts)))
