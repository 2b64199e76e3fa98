"""The sizes of tiles and work groups and other measured thresholds, for each family of devices.

NVIDIA's row was timed on an H100 or an H200, and the software row on llvmpipe. At the sizes in
AMD's and Intel's, Mesa's compilers keep every float32 kernel in registers; those were not timed.
Any other family gets Intel's, the smallest. What a row does not name, it takes from NVIDIA's.
"""

from __future__ import annotations

from typing import NamedTuple

from glarray._gl.families import Family


class Tuning(NamedTuple):
    """The choices that a device's limits leave open. The defaults are NVIDIA's."""

    # Every kernel.
    shared_bytes: int = 48 << 10  # the most that a work group takes
    most_lane_cost: int = 200  # the code size up to which an invocation takes several elements
    unrolled_items: int = 16  # of a scan, a sort or a compaction, in one invocation
    # How many times slower than the measured speed a tiled product may run, and any other kernel.
    matmul_slack: int = 4
    kernel_slack: int = 32

    outruns_numpy: bool = True  # on large arrays, so that glarray.numpy uses it unasked

    # Memory.
    gather_reach_bytes: int = 1 << 27  # random reads over more are five times slower; 0 if never
    least_kernel_copy: int = 1 << 16  # elements; NVIDIA's own copy is 15 times slower than a kernel
    most_pooled_bytes: int | None = None  # of freed storage, besides the limit of the budget
    counting_group: int = 1024  # the invocations that share counters in shared memory
    counting_spans: int = 512  # such work groups, that keep the device busy
    atomic_counters: int = 1 << 16  # enough that atomics seldom wait for each other

    # Reductions.
    reduction_invocations: int = 1 << 18  # that keep the device busy
    team_barriers_are_slow: bool = False  # a work group runs on one core, so long loops are better

    # Matrix products.
    matmul_sum_bytes: int = 512  # of the sums that one invocation keeps
    matmul_invocations: int = 1 << 16  # that keep the device busy
    matmul_unrolls: bool = True  # unrolling the loop over a tile's terms makes it faster
    packed_matmul_fragments: int = 1 << 16  # that keep the device busy; 0 if any number does
    packed_matmul_least_work: int = 1 << 22  # the multiplications from which packing is faster
    convolution_least_filters: int = 8  # of a group, that repay copying the patches for a product

    # Scans.
    scan_group: int = 128  # invocations
    scan_run_bytes: int = 64  # of a row, for each invocation
    scan_invocations: int = 1 << 18  # that keep the device busy, each walking down a column
    scan_longest_walk: int = 256

    # Sorts.
    sort_group: int = 1024  # the most invocations that share a row
    sort_row_items: int = 4  # of a row in shared memory, for each invocation
    radix_least_size: int = 1 << 16  # fewer elements repay no compilation, nor reading a range back
    radix_items: int = 12  # of a tile, for each invocation
    radix_wide_items: int = 6  # likewise, for 64-bit keys
    radix_spans: int = 1024  # the work groups that count digits
    radix_eager_size: int = 1 << 23  # such a pass starts at once, while the next is recorded

    # Fourier transforms.
    fft_least_size: int = 1 << 15  # the entries that repay compiling a tuned pass
    fft_group: int = 512  # the most invocations
    fft_radix: int = 16
    fft_run_bytes: int = 32  # the shortest run of neighbouring entries worth reading
    fft_double_run_bytes: int = 128  # the best for doubles, whose tiles and radix are smaller
    fft_across_bytes: int = 32 << 10  # a tile's size, where more lines give longer runs
    fft_along_bytes: int = 16 << 10  # and where they only keep a work group busy

    # Factorizations.
    strip_group: int = 512  # the most invocations that share a strip of columns
    strip_rows: int = 64  # the most that one of them holds: each takes registers of its own
    block_strips: int = 128  # that are factored before products bring the other columns up to date
    qr_group: int = 1024  # the most invocations that share matrices of one panel
    qr_rows: int = 32  # of a column, in one invocation
    held_bytes: int = 256  # of a panel or a strip, in one invocation
    held_entries: int = 64  # likewise, whatever their size
    substitution_group: int = 256  # the most invocations that share triangular systems
    tridiagonal_row_bytes: int = 2048  # from which that form beats Jacobi at eigenvectors
    tridiagonal_group: int = 128  # that share a few rows of a Hermitian matrix
    francis_group: int = 256  # that share the QR iteration of a large matrix
    unchecked_sweeps: int = 7  # of Jacobi's, at most: a GPU idles while the host reads the flag


# Two work groups fit a core's 64 KiB. A larger group leaves each invocation fewer registers.
_AMD = Tuning(
    shared_bytes=32 << 10,
    matmul_sum_bytes=256,
    counting_group=512,
    strip_group=256,
    strip_rows=16,
    block_strips=16,
    qr_group=512,
    matmul_slack=8,
)
_INTEL = _AMD._replace(
    matmul_sum_bytes=128, qr_group=256, qr_rows=24, sort_group=512, held_bytes=128
)

TUNINGS: dict[Family, Tuning] = {
    "nvidia": Tuning(),
    "amd": _AMD,
    "intel": _INTEL,
    # llvmpipe takes seconds to compile more in one invocation, and runs it little faster.
    "software": Tuning(
        outruns_numpy=False,
        matmul_invocations=256,
        matmul_unrolls=False,
        packed_matmul_fragments=0,
        packed_matmul_least_work=1 << 17,
        held_entries=16,
        unrolled_items=4,
        team_barriers_are_slow=True,
        most_lane_cost=50,
        fft_least_size=1 << 18,
        gather_reach_bytes=0,
        matmul_slack=64,
        most_pooled_bytes=512 << 20,  # it is the host's memory
        # A CPU pays for idle invocations, and gains nothing from neighbours that read together.
        counting_group=128,
        substitution_group=128,
        block_strips=16,
        tridiagonal_row_bytes=0,
        tridiagonal_group=32,
        francis_group=32,
        unchecked_sweeps=0,
    ),
    "other": _INTEL,
}
