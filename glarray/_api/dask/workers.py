"""A ``distributed`` cluster on this machine, with one worker process for each device."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import dask
from distributed import Nanny, Scheduler, SpecCluster, WorkerPlugin

from glarray._api.conventions.arguments import device_of, integer_of
from glarray._flags import flags
from glarray._recording.evaluation import synchronize
from glarray._runtime.device import Device, all_devices

# Dask counts chunks against the device's memory, and moves them to disk above this share of it.
# Its other thresholds watch the memory of the process, which says nothing about the device's.
_SPILLING = {
    "distributed.worker.memory.target": 0.5,
    "distributed.worker.memory.spill": False,
    "distributed.worker.memory.pause": False,
    "distributed.worker.memory.terminate": False,
}


def _run_to_the_end(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    result = function(*arguments, **keywords)
    synchronize()
    return result


class _Executor(ThreadPoolExecutor):
    """Each task finishes its recorded work, which would hold on to chunks that Dask let go."""

    def submit(
        self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any
    ) -> Future[Any]:
        return super().submit(_run_to_the_end, function, *arguments, **keywords)


class _Plugin(WorkerPlugin):
    def setup(self, worker: Any) -> None:
        worker.executors["default"] = _Executor(1, "glarray")


def cluster(devices: Sequence[Device] | None = None, *, memory_limit: int | None = None) -> Any:
    """Start a ``distributed`` cluster on loopback, with a worker for each of ``devices``.

    The default is every GPU, or the software renderer if there is none. ``memory_limit`` is each
    worker's ``MEMORY_LIMIT``, in bytes. A worker that dies is started again.
    """
    if devices is None:
        devices = [d for d in all_devices() if not d.config.software] or all_devices()
    if not isinstance(devices, Iterable):
        raise TypeError(f"cluster: devices must be a sequence of devices, got {devices!r}")
    chosen = [device_of("cluster", device) for device in devices]
    if not chosen:
        raise ValueError("cluster: at least one device is needed")
    if memory_limit is not None and integer_of("cluster", "memory_limit", memory_limit) <= 0:
        raise ValueError(f"cluster: memory_limit must be positive, got {memory_limit}")
    workers = {}
    for number, device in enumerate(chosen):
        limit = memory_limit or device.driver.budget
        environment = {
            "GLARRAY_DEVICE": str(device.driver.index),
            "GLARRAY_MEMORY_LIMIT": str(limit),
        }
        if flags.DEFAULT_FLOAT:
            environment["GLARRAY_DEFAULT_FLOAT"] = flags.DEFAULT_FLOAT
        options = {"host": "127.0.0.1", "nthreads": 1, "memory_limit": limit, "env": environment}
        options |= {"config": _SPILLING, "plugins": [_Plugin()], "preload": ["glarray.dask"]}
        workers[number] = {"cls": Nanny, "options": options}
    scheduler = {
        "host": "127.0.0.1",
        "port": 0,
        "dashboard": False,
        "dashboard_address": "127.0.0.1:0",
    }
    with dask.config.set(_SPILLING):
        return SpecCluster(workers, {"cls": Scheduler, "options": scheduler})
