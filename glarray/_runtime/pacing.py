"""Keeps a plan's work in pieces that end long before a watchdog would reset the GPU.

Linux allows an Intel GPU 640 ms and Windows any GPU 2 s, for all that the driver submitted at
once. So a long launch is cut into slices, and the calls are flushed whenever enough has gathered.
Times are estimated from a launch's ``work`` and the device's measured speed.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from glarray._gl.driver import Driver
from glarray._kernels.launch import Launch

LONGEST_SECONDS = 0.1  # by the estimate, which leaves room for it to be half the truth
_ALWAYS_SHORT = 1 << 24  # operations; a plan of no more needs no measurement on any device
_DOUBLES_SLACK = 4  # no kernel keeps up the measured speed
_EMULATED_SLACK = 512  # an operation is over 100 on integers, which run at a quarter of that speed


class Slice(NamedTuple):
    """A run of a launch's work groups, rows or points."""

    first: int
    units: int
    flush: bool = False  # whether to submit the calls before it


@lru_cache(maxsize=1024)
def _whole(units: int) -> tuple[Slice]:
    return (Slice(0, units),)


def unit_seconds(launch: Launch, driver: Driver) -> float:
    """A cautious estimate of the time of one work group, row or point."""
    tuning = driver.config.tuning
    slack = tuning.matmul_slack if launch.tiled_product else tuning.kernel_slack
    seconds = slack / driver.speed(doubles=False)
    if launch.doubles and driver.config.float64 == "emulated":
        seconds += _EMULATED_SLACK / driver.speed(doubles=False)
    elif launch.doubles:  # they may be so slow that nothing else counts
        seconds += _DOUBLES_SLACK / driver.speed(doubles=True)
    return max(launch.work, 1) * seconds


def slices_of(launches: Sequence[Launch], driver: Driver) -> list[Sequence[Slice]]:
    """The slices of each of a plan's launches."""
    weight = driver.config.emulation_weight
    work = sum(launch.units * launch.work * (1 + weight * launch.doubles) for launch in launches)
    short = work <= _ALWAYS_SHORT
    result: list[Sequence[Slice]] = []
    gathered = 0.0  # seconds since the last flush
    for launch in launches:
        most = driver.config.max_work_groups
        seconds = 0.0 if short else unit_seconds(launch, driver)
        total = gathered + launch.units * seconds
        if total <= LONGEST_SECONDS and launch.units <= most and not launch.dispatches:
            result.append(_whole(launch.units))
            gathered = total
            continue
        if seconds:
            most = max(min(most, int(LONGEST_SECONDS / seconds)), 1)
        slices = []
        dispatches = launch.dispatches or (launch.units,)
        for start, units in zip(accumulate(dispatches, initial=0), dispatches, strict=False):
            for first in range(0, units, most):
                count = min(most, units - first)
                flush = gathered > 0 and gathered + count * seconds > LONGEST_SECONDS
                gathered = count * seconds + (0 if flush else gathered)
                slices.append(Slice(start + first, count, flush))
        result.append(slices)
    return result
