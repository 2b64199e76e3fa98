"""The faults of drivers that the GL layer works around, by name.

A fault that every driver can afford to avoid needs no entry; ``docs/devices.md`` lists them all.
"""

from typing import NamedTuple


class Faults(NamedTuple):
    """``TextureConfig.faults`` says which of these a device's driver has."""

    vertex_reads_early: bool = False  # a vertex shader may read a texture that is still drawn to
    copies_early: bool = False  # so may a blit
    misplaces_timestamps: bool = False  # it stamps when it rasterises, not when it computes
    miscompiles_calls: bool = False  # those that its compiler keeps in a very long kernel


NONE = Faults()
# Seen on llvmpipe. Waiting costs a CPU little, so the other software renderers do the same.
SOFTWARE = Faults(vertex_reads_early=True, copies_early=True, misplaces_timestamps=True)
NVIDIA = Faults(miscompiles_calls=True)


def reads_back_early(renderer: str) -> bool:
    """Whether a read-back may overtake a draw. It goes by name, because the probes read back too.

    llvmpipe waits for a draw into a texture only if no earlier draw in its queue reads it.
    """
    return renderer.startswith("llvmpipe")
