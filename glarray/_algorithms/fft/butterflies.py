"""Writes small discrete Fourier transforms as straight-line GLSL, so that they stay in registers.

The text has the placeholders ``$C`` and ``$R``, for the complex type and its real part.
"""

import math
from collections.abc import Sequence

from glarray._kernels.library import literal


def _root(step: int, period: int) -> complex:
    """exp(-2 pi i step / period), from an angle of at most an eighth of a turn."""
    quadrant = round(4 * step / period)
    angle = math.pi / 2 * (4 * step - quadrant * period) / period
    return complex(math.cos(angle), -math.sin(angle)) * (1, -1j, -1, 1j)[quadrant % 4]


class _Writer:
    """Collects statements. Values are the names of GLSL variables."""

    def __init__(self, *, doubles: bool) -> None:
        self.doubles = doubles
        self.statements: list[str] = []

    def let(self, expression: str) -> str:
        name = f"term{len(self.statements)}"
        self.statements.append(f"$C {name} = {expression};")
        return name

    def number(self, value: float) -> str:
        return f"({literal(value, doubles=self.doubles)})"

    def turn(self, value: str, step: int, period: int) -> str:
        if step == 0:
            return value
        if 4 * step == period:
            return self.let(f"$C({value}.y, -{value}.x)")
        if 2 * step == period:
            return self.let(f"-{value}")
        root = _root(step, period)
        return self.let(
            f"turned_$C({value}, $C({self.number(root.real)}, {self.number(root.imag)}))"
        )

    def transform(self, values: Sequence[str]) -> list[str]:
        """Cooley and Tukey's split, into factors as near to each other as there are."""
        size = len(values)
        if size == 2:
            return [self.let(f"{values[0]} {sign} {values[1]}") for sign in "+-"]
        count = max(d for d in range(1, math.isqrt(size) + 1) if size % d == 0)
        if count == 1:
            return self.odd_prime(values)
        parts = [self.transform(values[first::count]) for first in range(count)]
        joined = [
            self.transform([self.turn(part[k], j * k, size) for j, part in enumerate(parts)])
            for k in range(size // count)
        ]
        return [row[j] for j in range(count) for row in joined]

    def odd_prime(self, values: Sequence[str]) -> list[str]:
        """The definition, with opposite entries paired so that every factor is real."""
        size = len(values)
        half = range(1, size // 2 + 1)
        sums = [self.let(f"{values[j]} + {values[-j]}") for j in half]
        differences = [self.let(f"{values[j]} - {values[-j]}") for j in half]
        results = [self.let(" + ".join([values[0], *sums]))] * size
        for k in half:
            roots = [_root(j * k % size, size) for j in half]
            cosines = [f"{self.number(w.real)} * {v}" for w, v in zip(roots, sums, strict=True)]
            sines = [
                f"{self.number(w.imag)} * {v}" for w, v in zip(roots, differences, strict=True)
            ]
            even, odd = self.let(" + ".join([values[0], *cosines])), self.let(" + ".join(sines))
            results[k] = self.let(f"$C({even}.x - {odd}.y, {even}.y + {odd}.x)")
            results[-k] = self.let(f"$C({even}.x + {odd}.y, {even}.y - {odd}.x)")
        return results


def butterfly(radix: int, *, doubles: bool) -> str:
    """The function ``butterfly<radix>``, which transforms its arguments forward, in place."""
    writer = _Writer(doubles=doubles)
    names = [f"entry{k}" for k in range(radix)]
    results = writer.transform(names)
    body = [*writer.statements, *(f"{a} = {b};" for a, b in zip(names, results, strict=True))]
    parameters = ", ".join(f"inout $C {name}" for name in names)
    return "\n    ".join([f"void butterfly{radix}({parameters}) {{", *body]) + "\n}\n"
