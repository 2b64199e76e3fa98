"""The sizes of tiles and work groups, for each family of devices.

NVIDIA's row was timed on an H100, and the software row on llvmpipe. At the sizes in AMD's and
Intel's, Mesa's compilers keep every float32 kernel in registers; those were not timed. Devices of
any other family get the smallest sizes.
"""

from __future__ import annotations

from typing import NamedTuple

from glarray._gl.families import Family


class Tuning(NamedTuple):
    """The choices that a device's limits leave open. The defaults are NVIDIA's."""

    shared_bytes: int = 48 << 10  # the most that a work group takes
    matmul_sum_bytes: int = 512  # of the sums that one invocation keeps
    matmul_invocations: int = 1 << 16  # that keep the device busy
    matmul_unrolls: bool = True  # unrolling the loop over a tile's terms makes it faster
    packed_matmul_fragments: int = 1 << 16  # that keep the device busy; 0 if any number does
    packed_matmul_least_work: int = 1 << 22  # the multiplications from which packing is faster
    reduction_invocations: int = 1 << 18  # that keep the device busy
    lu_group: int = 512  # the most invocations that share a panel or a strip beside it
    qr_group: int = 1024  # the most that share a panel
    qr_rows: int = 32  # of a column, in one invocation
    sort_group: int = 1024  # the most that share a row
    held_bytes: int = 256  # of a panel or a strip, in one invocation
    held_entries: int = 64  # likewise, whatever their size
    unrolled_items: int = 16  # of a scan or a sort, in one invocation
    team_barriers_are_slow: bool = False  # a work group runs on one core, so long loops are better
    most_lane_cost: int = 200  # the code size up to which an invocation takes several elements
    gather_reach_bytes: int = 1 << 27  # random reads over more are five times slower; 0 if never
    least_kernel_copy: int = 1 << 16  # elements; NVIDIA's own copy is 15 times slower than a kernel
    # How many times slower than the measured speed a tiled product may run, and any other kernel.
    matmul_slack: int = 4
    kernel_slack: int = 32


# Two work groups fit a core's 64 KiB. A larger group leaves each invocation fewer registers.
_AMD = Tuning(
    shared_bytes=32 << 10, matmul_sum_bytes=256, lu_group=256, qr_group=512, matmul_slack=8
)
_INTEL = _AMD._replace(matmul_sum_bytes=128, qr_group=256, qr_rows=24, sort_group=512)

TUNINGS: dict[Family, Tuning] = {
    "nvidia": Tuning(),
    "amd": _AMD,
    "intel": _INTEL,
    # llvmpipe takes seconds to compile more in one invocation, and runs it little faster.
    "software": Tuning(
        matmul_invocations=256,
        matmul_unrolls=False,
        packed_matmul_fragments=0,
        packed_matmul_least_work=1 << 17,
        held_entries=16,
        unrolled_items=4,
        team_barriers_are_slow=True,
        most_lane_cost=50,
        gather_reach_bytes=0,
        matmul_slack=64,
    ),
    "other": _INTEL._replace(held_bytes=128),
}
