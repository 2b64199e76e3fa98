"""What the tuned forms of the algorithms ask of a device's work groups."""

from glarray._integers import floor_power_of_two
from glarray._recording.primitives import is_tuned
from glarray._recording.tensor import Tensor
from glarray._runtime.device import Device

_LEAST_SHARED_BYTES = 16 << 10  # what OpenGL ES guarantees


def has_shared_memory(device: Device) -> bool:
    """Whether tuned forms are to be used, and may count on 16 KiB of shared memory."""
    return is_tuned(device) and device.config.shared_bytes >= _LEAST_SHARED_BYTES


def has_tuned_arithmetic(x: Tensor, shared_bytes: int = _LEAST_SHARED_BYTES) -> bool:
    """The same for forms that unroll arithmetic on ``x``.

    They save traffic, which emulated doubles do not wait for, and would take minutes to compile.
    """
    device = x.device
    has_room = device.config.shared_bytes >= shared_bytes
    return is_tuned(device) and has_room and not device.emulates(x.dtype)


def largest_group(device: Device, most: int) -> int:
    """The largest power of two up to ``most`` that a work group can have as its size."""
    return floor_power_of_two(min(device.config.max_invocations, most))


def most_counters(device: Device) -> int:
    """The words of shared memory to count in: a power of two, which leaves room for a scan."""
    return floor_power_of_two(device.config.shared_bytes * 3 // 16)


def worthwhile_items(device: Device, wanted: int) -> int:
    """The elements for each invocation, up to ``wanted``, that repay their unrolled code."""
    return min(wanted, device.config.tuning.unrolled_items)
