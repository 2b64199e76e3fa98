"""Time the host's share of small steps, in microseconds.

python tests/benchmarks/small_steps.py
"""

import itertools
import time

import numpy as np

import glarray as xp

RECORDED = ["x + y", "x * 2.0", "x * scalar", "x[1:-1]", "matrix[3, 4]", "x.sum()"]
STEPS = [
    "float(total + 1.0)",
    "float((long[:n] * 2).sum())",
    "long[i] = (row[i] - row[:n] @ long[:n]) / row[i + 1]",
]
FIRST_LENGTH, TURNS = 900, 2000


def loop_of(statement, names):
    scope = dict(names)
    exec(f"def loop(turns):\n for i, n in turns: {statement}", scope)
    return scope["loop"]


def least_microseconds(loop, rounds, *, waits):
    """``rounds`` holds the ``(i, n)`` of each turn of each round."""
    times = []
    for turns in rounds:
        start = time.perf_counter()
        loop(turns)
        if waits:
            xp.synchronize()
        times.append((time.perf_counter() - start) / len(turns))
        xp.synchronize()
    return min(times) * 1e6


def main():
    random = np.random.default_rng(0).random
    shapes = {"x": 1000, "y": 1000, "matrix": (60, 60), "long": 13_000, "row": 13_000}
    names = {name: xp.asarray(random(shape)) for name, shape in shapes.items()}
    names |= {"scalar": np.float64(2), "total": names["x"].sum()}
    for statement in RECORDED:
        rounds = itertools.repeat([(0, 0)] * 100, 150)  # too few to fill a tape
        least = least_microseconds(loop_of(statement, names), rounds, waits=False)
        print(f"{least:6.2f}  {statement}")
    indices = [range(k * TURNS, (k + 1) * TURNS) for k in range(4)]
    same = [[(i, FIRST_LENGTH) for i in each] for each in indices]
    new = [[(i, FIRST_LENGTH + i) for i in each] for each in indices]
    for statement in STEPS:
        loop = loop_of(statement, names)
        first, second = (least_microseconds(loop, rounds, waits=True) for rounds in (same, new))
        print(f"{first:6.1f}, and {second:.1f} with a new n each time  {statement}")


if __name__ == "__main__":
    main()
