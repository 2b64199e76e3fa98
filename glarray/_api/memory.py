"""Counting and freeing device memory."""

from glarray._api.conventions.arguments import device_of
from glarray._api.marker import composite
from glarray._runtime.device import Device, used_devices
from glarray._runtime.memory import Memory, close_devices, release, reset_peak, usage

__all__ = ["Memory", "empty_cache", "memory", "reset_peak_memory", "shutdown"]


def _chosen(name: str, device: Device | None) -> list[Device]:
    return used_devices() if device is None else [device_of(name, device)]


def memory(device: Device | None = None) -> Memory:
    """The memory of one device, or the total of all. Launches nothing and opens no device."""
    each = [usage(chosen) for chosen in _chosen("memory", device)]
    return Memory(*map(sum, zip(Memory(0, 0, 0, 0, 0), *each, strict=True)))


def reset_peak_memory(device: Device | None = None) -> None:
    """Start ``memory().peak`` again from what is in use now."""
    for chosen in _chosen("reset_peak_memory", device):
        reset_peak(chosen)


@composite
def empty_cache(device: Device | None = None) -> None:
    """Give the driver back all memory that no live array needs, on one device or on all.

    Recorded work is run first, because it holds on to its inputs.
    """
    for chosen in _chosen("empty_cache", device):
        release(chosen)


def shutdown() -> None:
    """Free everything and close every device. Existing arrays raise RuntimeError from now on.

    The next call opens a device afresh, so the flags that shape one can be set again.
    """
    close_devices()
