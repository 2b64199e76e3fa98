"""Time emulated doubles beside native ones and float32, on a device that has both.

python emulation.py [--cuda] [--elements N] [--json FILE]
"""

import argparse
import importlib
import json
import math
import time
from pathlib import Path

import numpy as np

import glarray as xp

KINDS = {
    "float32": ("float32", False),
    "native": ("float64", False),
    "emulated": ("float64", True),
}
# `a` and `b` are vectors. `m` is square, with a 64th of their elements.
STATEMENTS = [
    "a + b",
    "xp.sum(a)",
    "a * b + a",
    "a / b",
    "xp.sqrt(a)",
    "xp.exp(a)",
    "xp.sin(a)",
    "a**b",
    "xp.cumsum(a)",
    "xp.sort(a)",
    "m @ m",
    "xp.fft.fft2(m)",
    "xp.linalg.solve(m, m[0])",
]
BATCH_SECONDS = 0.02


def batch(code, names, count):
    start = time.perf_counter()
    for _ in range(count):
        xp.evaluate(eval(code, names))
    xp.synchronize()
    return (time.perf_counter() - start) / count


def measure(host, dtype, emulated):
    """The first call of each statement, and the least of five batches."""
    xp.shutdown()
    xp.flags.EMULATE_FLOAT64, xp.flags.DEFAULT_FLOAT = emulated, dtype
    names = {"xp": xp, **{name: xp.asarray(x, dtype) for name, x in host.items()}}
    for statement in STATEMENTS:
        code = compile(statement, "<statement>", "eval")
        first = batch(code, names, 1)
        count = math.ceil(BATCH_SECONDS / batch(code, names, 1))
        yield (
            statement,
            {"first": first, "seconds": min(batch(code, names, count) for _ in range(5))},
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--elements", type=int, default=1 << 26)
    parser.add_argument("--json", type=Path)
    parser.add_argument("--cuda", action="store_true", help="hold the clock up, through CuPy")
    args = parser.parse_args()
    if args.cuda:
        importlib.import_module("cupy").zeros(1)
    rng, side = np.random.default_rng(0), math.isqrt(args.elements // 64)
    a, b = rng.random((2, args.elements)) + 0.5
    host = {"a": a, "b": b, "m": rng.standard_normal((side, side))}
    results = {kind: dict(measure(host, *how)) for kind, how in KINDS.items()}
    print("| statement | float32, ms | native, ms | emulated, ms | times native | first call, s |")
    print("| --- |" + " ---: |" * 5)
    for statement in STATEMENTS:
        rows = [results[kind][statement] for kind in KINDS]
        times = " | ".join(f"{row['seconds'] * 1e3:.3g}" for row in rows)
        ratio = rows[2]["seconds"] / rows[1]["seconds"]
        print(f"| `{statement}` | {times} | {ratio:.2f} | {rows[2]['first']:.2f} |")
    if args.json:
        args.json.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
