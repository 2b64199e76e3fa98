"""Compare each launch's time with the estimate by which long launches are cut.

    python tests/benchmarks/launch_times.py --size gpu

A launch is cut where its estimate passes 0.1 s, on a device of any speed. So the largest ratio of
time to estimate, times 0.1 s, is the longest launch to expect on a slower device of this kind.
"""

import argparse
import functools

import numpy as np
from workloads import WORKLOADS

import glarray as xp
from glarray._runtime import pacing
from glarray._runtime.actions import BoundLaunch
from glarray._runtime.plan import Plan

# A launch with a shorter estimate takes mostly latency, which does not grow with the work.
LEAST_OPERATIONS = {"cpu": 2**28, "gpu": 2**31}
SIZES = {"cpu": 2**22, "gpu": 2**26}


def describe_with_estimates(describe):
    def described(plan):
        driver, estimates = xp.asarray(0).device.driver, []
        for action in plan.actions:
            if isinstance(action, BoundLaunch):
                each = pacing.unit_seconds(action.launch, driver)
                estimates += [each * piece.units for piece in action.slices]
            else:
                estimates.append(0)
        return [
            (name, (*ops, seconds), source)
            for (name, ops, source), seconds in zip(describe(plan), estimates, strict=True)
        ]

    return described


def report(name, program, least_seconds):
    """Print the range of a program's ratios, and return the largest."""
    for _ in range(2):  # the first run compiles
        with xp.profile() as profile:
            results = program()
            xp.synchronize()
        del results
    timed = [k for k in profile.kernels if k.ops[-1] > least_seconds]
    ratios = sorted((k.ms / 1e3 / k.ops[-1], k.name, k.ms) for k in timed)
    if not ratios:
        return 0
    shown = (f"{ratio:6.2f} {kind:16} {ms:7.2f} ms" for ratio, kind, ms in (ratios[0], ratios[-1]))
    print(f"{name:26}", *shown, flush=True)
    return ratios[-1][0]


def single_operations(size):
    rng, side = np.random.default_rng(0), int(size**0.5) // 2
    x, order = xp.asarray(rng.random(size, np.float32)), xp.asarray(rng.permutation(size))
    square = xp.reshape(x[: side * side], (side, side))
    wide, places = xp.astype(square, xp.float64), order % 4

    def scatter():
        y = xp.zeros_like(x)
        y[order] = x
        return y

    return {
        "add": lambda: x + x,
        "transpose": lambda: xp.reshape(x, (-1, side)).T + 1,
        "strided": lambda: x[::16] + 1,
        "power": lambda: x**x + xp.tan(x),
        "complex power": lambda: (x * 1j) ** (x + 1j),
        "doubles": lambda: xp.sin(wide) ** wide,
        "gather": lambda: x[order],
        "scatter": scatter,
        "bincount": lambda: xp.bincount(places),
        "searchsorted": lambda: xp.searchsorted(xp.sort(x), x),
        "cumulative_sum": lambda: xp.cumulative_sum(x),
        "fft": lambda: xp.fft.fft(x),
        "matmul": lambda: square @ square,
        "matmul of doubles": lambda: wide @ wide,
        "narrow matmul": lambda: square[:16] @ xp.reshape(x, (side, -1)),
        "normal": lambda: xp.random.default_rng(0).standard_normal(size),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", choices=SIZES, default="cpu")
    size = parser.parse_args().size
    Plan.describe = describe_with_estimates(Plan.describe)
    driver = xp.asarray(0).device.driver
    speeds = (f"{driver.speed(doubles=doubles):.3g}" for doubles in (False, True))
    print(f"{driver.name}: {' and '.join(speeds)} multiply-adds a second in float32 and float64")
    print(f"{'':26} {'least time / estimate':34} largest")
    least = LEAST_OPERATIONS[size] / driver.speed(doubles=False)
    ratios = [report(*item, least) for item in single_operations(SIZES[size]).items()]
    for workload in WORKLOADS:
        inputs = [xp.asarray(x) if isinstance(x, np.ndarray) else x for x in workload.inputs(size)]
        ratios.append(report(workload.name, functools.partial(workload.run, xp, *inputs), least))
    print(f"The longest launch to expect is {max(ratios) * pacing.LONGEST_SECONDS:.2f} s")


if __name__ == "__main__":
    main()
