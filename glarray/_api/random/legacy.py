"""NumPy's older interface: ``RandomState``, and the one that the module's functions share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from glarray._algorithms.random import Stream
from glarray._api.array import Array
from glarray._api.conventions.arguments import DTypeLike, shape_of
from glarray._api.random.generator import Generator, key_of, stream_of
from glarray._api.random.sampler import Integer, Size
from glarray._recording.ranges import range_of_dtype


class RandomState(Generator):
    """A generator with the older methods too. It draws what ``default_rng`` does for its seed."""

    __module__ = "glarray.random"

    def __reduce__(self) -> tuple[Any, ...]:
        return RandomState, (0,), self.state

    def __setstate__(self, state: Mapping[str, int]) -> None:
        self.set_state(state)

    def __copy__(self) -> RandomState:
        twin = RandomState(0, device=self._device)
        twin.set_state(self.state)
        return twin

    def seed(self, seed: Any = None) -> None:
        """Start the stream of ``seed``. None takes one from the operating system."""
        self._stream.restart(Stream(key_of("seed", seed), 0))
        self._children = 0

    def get_state(self, legacy: bool = True) -> dict[str, int]:
        """Plain data for ``set_state``. It is a dict whatever ``legacy`` says."""
        return self.state

    def set_state(self, state: Mapping[str, int]) -> None:
        """Go on from what ``get_state`` returned."""
        self._stream.restart(stream_of("set_state", state))
        self._children = state["children"]

    def rand(self, *shape: int) -> Array:
        """Uniform draws from [0, 1), with one argument for each axis."""
        return self.random(shape_of("rand", shape))

    def randn(self, *shape: int) -> Array:
        """Standard normal draws, with one argument for each axis."""
        return self.standard_normal(shape_of("randn", shape))

    def random_sample(self, size: Size = None) -> Array:
        """Uniform draws from [0, 1)."""
        return self.random(size)

    def randint(
        self,
        low: Integer,
        high: Integer | None = None,
        size: Size = None,
        dtype: DTypeLike | None = None,
    ) -> Array:
        """Uniform integers from [low, high), or from [0, low)."""
        return self._integers("randint", low, high, size, dtype, endpoint=False)

    def random_integers(
        self, low: Integer, high: Integer | None = None, size: Size = None
    ) -> Array:
        """Uniform integers from [low, high], or from [1, low]."""
        low, high = (1, low) if high is None else (low, high)
        return self._integers("random_integers", low, high, size, None, endpoint=True)

    def tomaxint(self, size: Size = None) -> Array:
        """Uniform integers from 0 to the largest of the default dtype."""
        most = range_of_dtype(self._device_for().config.default_int)[1]
        return self._integers("tomaxint", 0, most, size, None, endpoint=True)


shared = RandomState()
