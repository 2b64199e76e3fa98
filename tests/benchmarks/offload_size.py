"""Find the size from which glarray.numpy gains by using the device: a good OFFLOAD_SIZE.

python offload_size.py
"""

import statistics
import timeit

import numpy as np

import glarray as xp
import glarray.numpy

PROGRAMS = {
    "arithmetic": "x[1:] = 0.5 * (x[1:] + x[:-1])",
    "function": "y = m.exp(-x * x)",
    "mask": "x[x > 2] *= 0.5",
    "scalar": "float((x * x).sum())",
}
CALLS = 200


def seconds(module, program: str, size: int) -> float:
    names = {"m": module, "x": module.linspace(0, 1, size), "wait": xp.synchronize}
    loop = f"for _ in range({CALLS}): {program}\nwait()"
    return min(timeit.repeat(loop, globals=names, number=1, repeat=4))


def main() -> None:
    xp.flags.OFFLOAD_SIZE = 2
    print(f"{'elements':>10}", *(f"{name:>10}" for name in PROGRAMS), "  times NumPy's speed")
    for size in [1 << power for power in range(10, 21)]:
        gains = [seconds(np, p, size) / seconds(glarray.numpy, p, size) for p in PROGRAMS.values()]
        print(f"{size:10}", *(f"{gain:10.2f}" for gain in gains), flush=True)
        if statistics.median_high(gains) >= 1:  # half of the kinds gain
            print(f"OFFLOAD_SIZE={size}")
            return
    print("NumPy is faster at every size")


if __name__ == "__main__":
    main()
