"""Counting and freeing a device's memory."""

from __future__ import annotations

from typing import NamedTuple

from glarray._errors import ignoring
from glarray._gl.registry import open_drivers
from glarray._runtime import profile, runner
from glarray._runtime.device import Device, device_for, forget


class Memory(NamedTuple):
    """Bytes of device memory, and the number of textures that they make up."""

    in_use: int  # by arrays and by recorded work
    pooled: int  # free, and kept for reuse
    allocated: int  # the sum of those two
    peak: int  # the most that has been in use
    textures: int


def usage(device: Device) -> Memory:
    """A device's memory now. Launches nothing."""
    return device.driver.run(_count, device)


def _count(device: Device) -> Memory:
    runner.drop_dead_work(device)
    pool = device.driver.pool
    pool.collect()
    return Memory(pool.in_use, pool.pooled, pool.allocated, pool.peak, pool.textures)


def reset_peak(device: Device) -> None:
    """Start the peak again from what is in use."""
    with device.driver.lock:
        device.driver.pool.peak = usage(device).in_use


def release(device: Device) -> None:
    """Give the driver back all that no live array needs."""
    device.tables.clear()
    device.recordings.clear()
    # Work that cannot run now is deferred, and raises when its own result is read.
    with ignoring(MemoryError):
        runner.run_pending(device)
    device.driver.run(device.driver.release_unused)


def close_device(device: Device) -> None:
    """Free all that is on a device. Its arrays raise from now on."""
    profile.read_times(device.driver)
    device.driver.close()
    forget(device)


def close_devices() -> None:
    """Close every open device."""
    for driver in reversed(open_drivers()):
        close_device(device_for(driver))
