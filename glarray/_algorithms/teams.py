"""Tuned kernels that are built on ``glsl/scan/team.glsl``, and the sizes of their tiles."""

from glarray._kernels.library import read_source
from glarray._kernels.primitive import Primitive
from glarray._recording.primitives import is_tuned
from glarray._runtime.device import Device

THREADS = 256

_RESERVED_BYTES = 2304  # the shared memory that a kernel may use besides its tile
_LEAST_SHARED_BYTES = 16384
_MOST_BINDINGS = 6  # of such a kernel; OpenGL ES may have only four storage blocks


def team_primitive(name: str, *files: str) -> Primitive:
    """A kernel made of these files, which may call ``thread_number`` and ``sum_before``."""
    return Primitive(name, "\n".join(map(read_source, ("scan/team.glsl", *files))))


def has_teams(device: Device) -> bool:
    """Whether such kernels are to be used on this device."""
    config = device.config
    return (
        is_tuned(device)
        and config.max_invocations >= THREADS
        and config.shared_bytes >= _LEAST_SHARED_BYTES
        and (config.texel_reads or config.max_blocks >= _MOST_BINDINGS)
    )


def worthwhile_items(device: Device, wanted: int) -> int:
    """The elements for each invocation, up to ``wanted``, that repay their unrolled code."""
    return min(wanted, device.config.tuning.unrolled_items)


def items_that_fit(device: Device, itemsize: int, wanted: int) -> int:
    """The elements for each invocation, up to ``wanted``, of a tile in shared memory."""
    room = device.config.shared_bytes - _RESERVED_BYTES
    return min(worthwhile_items(device, wanted), room // (THREADS * itemsize))
