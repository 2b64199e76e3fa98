"""Tuned kernels that scan within a work group, by ``group_scan.glsl``, and their tiles."""

from glarray._algorithms.work_groups import has_shared_memory, worthwhile_items
from glarray._kernels.library import read_glsl
from glarray._kernels.primitive import Primitive
from glarray._runtime.device import Device

THREADS = 256

_SOURCE = read_glsl(__package__, "group_scan.glsl")
_RESERVED_BYTES = 2304  # the shared memory that a kernel may use besides its tile
_MOST_BINDINGS = 6  # of such a kernel; OpenGL ES may have only four storage blocks


def primitive(name: str, *sources: str) -> Primitive:
    """A kernel made of these texts, which may call ``thread_number`` and ``sum_before``."""
    return Primitive(name, "\n".join([_SOURCE, *sources]))


def is_available(device: Device) -> bool:
    """Whether such kernels are to be used on this device."""
    config = device.config
    return (
        has_shared_memory(device)
        and config.max_invocations >= THREADS
        and (config.texel_reads or config.max_blocks >= _MOST_BINDINGS)
    )


def items_that_fit(device: Device, itemsize: int, wanted: int) -> int:
    """The elements for each invocation, up to ``wanted``, of a tile in shared memory."""
    room = device.config.shared_bytes - _RESERVED_BYTES
    return min(worthwhile_items(device, wanted), room // (THREADS * itemsize))
