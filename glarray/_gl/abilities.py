"""What kernels can do on a device. The layers above ask for these, never for the pipeline."""

from __future__ import annotations

from typing import NamedTuple


class Abilities(NamedTuple):
    """``TextureConfig.abilities`` derives these from the pipeline and the limits."""

    buffers: bool  # arrays lie in buffers as in NumPy, and a kernel can bind a part of one
    work_groups: bool  # invocations can share memory and wait for each other, as tuned forms need
    atomics: bool
    reads_own_output: bool  # a kernel may read an element of the array that it writes
    ordered_scatter: bool  # of several values for one position, the last wins by itself
    most_inputs: int  # the arrays that one kernel reads
    most_outputs: int  # that it writes
    most_arrays: int  # that it reads or writes


def of_fragment_shaders(textures: int) -> Abilities:
    """A draw reads so many textures and writes one."""
    return Abilities(
        buffers=False,
        work_groups=False,
        atomics=False,
        reads_own_output=False,
        ordered_scatter=True,
        most_inputs=textures,
        most_outputs=1,
        most_arrays=textures + 1,
    )


def of_compute_shaders(blocks: int, textures: int) -> Abilities:
    """A launch writes storage blocks. It reads ``textures``, or blocks if that is 0."""
    return Abilities(
        buffers=True,
        work_groups=True,
        atomics=True,
        reads_own_output=True,
        ordered_scatter=False,
        most_inputs=textures or blocks - 1,
        most_outputs=blocks,
        most_arrays=textures + blocks,
    )
