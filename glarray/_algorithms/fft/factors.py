"""How a length is cut into the radices of passes and stages."""

import functools

from glarray._integers import round_up_to_bits

_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31)  # a butterfly's cost is its prime squared


@functools.lru_cache(maxsize=1024)
def is_smooth(length: int) -> bool:
    """Whether every prime factor of ``length`` has a butterfly."""
    for prime in _PRIMES:
        while length % prime == 0:
            length //= prime
    return length == 1


@functools.lru_cache(maxsize=1024)
def factorise(length: int, limit: int) -> tuple[int, ...]:
    """The fewest and most even factors of a smooth length, largest first.

    Only a prime exceeds ``limit``.
    """
    allowed = [d for d in {*range(2, min(limit, length) + 1), *_PRIMES} if length % d == 0]

    @functools.cache
    def best(rest: int) -> tuple[int, ...]:
        options = [sorted((d, *best(rest // d)), reverse=True) for d in allowed if rest % d == 0]
        return tuple(min(options, key=lambda factors: (len(factors), factors), default=()))

    return best(length) or (1,)


def convolution_length(length: int) -> int:
    """A fast length for Bluestein's convolution. There are four to an octave, so few programs."""
    return round_up_to_bits(2 * length - 1, 3)
