"""Large copies within host memory, on several threads.

One core copies about 10 GB/s, and less into pages that it touches first. The bus is faster.
"""

from __future__ import annotations

import functools
import os
from typing import TYPE_CHECKING

from glarray._errors import is_interrupt
from glarray._gl.staging import Bytes
from glarray._integers import ceil_div

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

MOST_THREADS = 16
SHARE_BYTES = 2 * 2**20  # the least that is worth waking a thread for


@functools.cache
def _cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


@functools.cache
def _helpers() -> ThreadPoolExecutor:
    from concurrent.futures import ThreadPoolExecutor  # noqa: PLC0415 - slow to import

    return ThreadPoolExecutor(MOST_THREADS - 1, "glarray-copy")


def _copy(target: Bytes, source: Bytes, _owner: object) -> None:
    target[:] = source  # NumPy releases the GIL for this


def copy(target: Bytes, source: Bytes, owner: object) -> None:
    """Copy between arrays of one size. ``owner`` lives until the last thread is done with them."""
    threads = min(target.size // SHARE_BYTES, MOST_THREADS, _cores())
    if threads < 2:
        target[:] = source
        return
    share = ceil_div(target.size, threads)
    started = []
    for start in range(share, target.size, share):
        part = slice(start, start + share)
        try:
            started.append(_helpers().submit(_copy, target[part], source[part], owner))
        except RuntimeError as error:  # Python is exiting, or can start no more threads
            if is_interrupt(error):
                raise
            target[part] = source[part]
    target[:share] = source[:share]
    for future in started:
        future.result()
