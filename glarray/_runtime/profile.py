"""Records what the engine does and how long it takes.

Launches are timed without waiting for them. Their times are fetched when a profile is read or
ends, or when many are outstanding.
"""

from __future__ import annotations

import os
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple

from glarray._errors import DriverError
from glarray._gl.driver import Driver
from glarray._gl.timers import Stopwatch
from glarray._runtime.device import used_devices

HostWork = Literal["compile", "upload", "download", "fallback"]
Description = tuple[str, tuple[str, ...], str]  # a kernel's name, ops and source

_MOST_UNREAD_BATCHES = 256
_NANOSECONDS_PER_MS = 1e6


@dataclass(frozen=True)
class Kernel:
    """One launch: its kind, such as ``elementwise``, the ops fused into it, its GLSL and time.

    ``label`` is the function, such as ``sort``, that it is a part of. Elementwise ops have none.
    """

    name: str
    ops: tuple[str, ...]
    source: str = field(repr=False)
    ms: float
    label: str = ""


def _title(kernel: Kernel) -> str:
    return (
        f"{kernel.label}: {kernel.name}" if kernel.label not in ("", kernel.name) else kernel.name
    )


class _Span(NamedTuple):
    work: HostWork
    start: int
    end: int
    amount: int  # programs, bytes or calls


class _Batch:
    """The launches of one run, which nested profiles share."""

    def __init__(
        self,
        driver: Driver,
        watch: Stopwatch,
        launches: Sequence[Description],
        labels: Sequence[str],
    ) -> None:
        self.driver = driver
        self.on_gpu = watch.on_gpu
        self._unread: Stopwatch | None = watch
        self._launches = list(zip(launches, labels, strict=True))
        self._timed: list[tuple[int, Kernel]] = []

    def timed(self) -> list[tuple[int, Kernel]]:
        """Each launch with its start. Waits for the device the first time."""
        if self._unread:
            self.driver.run(self.read)
        return self._timed

    def read(self) -> None:
        """Fetch the times, unless that has been done. Call it through ``Driver.run``."""
        if watch := self._unread:
            marks = pairwise(watch.read())
            self._timed = [
                (start, Kernel(*launch, (end - start) / _NANOSECONDS_PER_MS, label))
                for (launch, label), (start, end) in zip(self._launches, marks, strict=True)
            ]
            self._unread = None


class Profile:
    """What ran within a ``profile`` block. Printing it gives a table, slowest kernel first."""

    def __init__(self) -> None:
        self._batches: list[_Batch] = []
        self._spans: list[_Span] = []
        self._start = time.perf_counter_ns()
        self._end: int | None = None

    @property
    def kernels(self) -> list[Kernel]:
        """One entry for each launch, in order."""
        return [kernel for batch in self._batches for _, kernel in batch.timed()]

    @property
    def clock(self) -> Literal["gpu", "wall"]:
        """What timed the kernels: the GPU's timer queries, or the host's wall clock."""
        return "gpu" if self._batches and all(b.on_gpu for b in self._batches) else "wall"

    @property
    def compiles(self) -> int:
        """How many programs were compiled, or loaded from the cache on disk."""
        return self._amount("compile")

    @property
    def uploads(self) -> int:
        """How many copies went to a device."""
        return sum(span.work == "upload" for span in self._spans)

    @property
    def read_backs(self) -> int:
        """How many copies came from a device. Each waits for the work before it."""
        return sum(span.work == "download" for span in self._spans)

    @property
    def fallbacks(self) -> int:
        """How many calls on large arrays ``glarray.numpy`` left to NumPy."""
        return self._amount("fallback")

    @property
    def kernel_ms(self) -> float:
        """The total time of the kernels."""
        return sum((kernel.ms for kernel in self.kernels), 0.0)

    @property
    def compile_ms(self) -> float:
        """The time that the host spent on getting programs."""
        return self._ms("compile")

    @property
    def upload_ms(self) -> float:
        """The time that the host spent on copies to a device."""
        return self._ms("upload")

    @property
    def download_ms(self) -> float:
        """The time that the host spent on copies from a device, not counting earlier kernels."""
        return self._ms("download")

    @property
    def wall_ms(self) -> float:
        """The time from the start of the block until its last kernel ended, or until now."""
        return ((self._end or time.perf_counter_ns()) - self._start) / _NANOSECONDS_PER_MS

    def _amount(self, work: HostWork) -> int:
        return sum(span.amount for span in self._spans if span.work == work)

    def _ms(self, work: HostWork) -> float:
        return sum(s.end - s.start for s in self._spans if s.work == work) / _NANOSECONDS_PER_MS

    def __repr__(self) -> str:
        return f"<glarray.Profile: {len(self.kernels)} launches in {self.kernel_ms:.3f} ms>"

    def __str__(self) -> str:
        times: defaultdict[Description, list[float]] = defaultdict(list)
        for kernel in self.kernels:
            times[_title(kernel), kernel.ops, kernel.source].append(kernel.ms)
        width = max((len(name) for name, _, _ in times), default=0)
        lines = [
            f"{self.clock + ' ms':>10} {'launches':>8} {'ms each':>9}  {'kernel':{width}}  ops"
        ]
        for (name, ops, _), each in sorted(times.items(), key=lambda item: -sum(item[1])):
            figures = f"{sum(each):10.3f} {len(each):8} {sum(each) / len(each):9.3f}"
            lines.append(f"{figures}  {name:{width}}  {', '.join(ops)}".rstrip())
        lines.append(
            f"kernels {self.kernel_ms:.3f} ms,"
            f" upload {self.upload_ms:.3f} ms ({self._amount('upload'):,} bytes),"
            f" download {self.download_ms:.3f} ms ({self._amount('download'):,} bytes),"
            f" compile {self.compile_ms:.3f} ms ({self.compiles}), wall {self.wall_ms:.3f} ms"
        )
        return "\n".join(lines)

    def export_chrome_trace(self, path: str | os.PathLike[str], /) -> None:
        """Write a timeline that Perfetto and ``chrome://tracing`` open."""
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"export_chrome_trace: expected a path, got {path!r}")
        import json  # noqa: PLC0415 - slow to import

        tracks = {"host": 0}
        events: list[dict[str, object]] = []

        def add(track: str, name: str, start: int, ms: float, **details: object) -> None:
            place = {"pid": 0, "tid": tracks.setdefault(track, len(tracks))}
            span = {"ts": (start - self._start) / 1e3, "dur": ms * 1e3}
            events.append({"name": name, "ph": "X", **place, **span, "args": details})

        for work, start, end, amount in self._spans:
            unit = {"compile": "programs", "fallback": "calls"}.get(work, "bytes")
            add("host", work, start, (end - start) / _NANOSECONDS_PER_MS, **{unit: amount})
        for batch in self._batches:
            clock = "gpu" if batch.on_gpu else "wall"
            track = f"{batch.driver.index}: {batch.driver.name}"
            for start, kernel in batch.timed():
                add(
                    track,
                    kernel.name,
                    start,
                    kernel.ms,
                    label=kernel.label,
                    ops=kernel.ops,
                    clock=clock,
                )
        events += [
            {"name": "thread_name", "ph": "M", "pid": 0, "tid": number, "args": {"name": track}}
            for track, number in tracks.items()
        ]
        Path(path).write_text(json.dumps({"traceEvents": events}), encoding="utf-8")


active: list[Profile] = []


@contextmanager
def profile() -> Iterator[Profile]:
    """Record the work that runs inside the block, on any thread. Blocks may nest.

    Work is lazy: what the block records but never reads or evaluates is not in its profile.
    Leaving the block waits for the kernels that it launched.
    """
    result = Profile()
    active.append(result)
    try:
        yield result
    finally:
        active.remove(result)
        for batch in result._batches:
            batch.timed()
        result._end = time.perf_counter_ns()


@contextmanager
def labelled(name: str) -> Iterator[None]:
    """Give the launches of the work that the block records this label."""
    try:
        for device in used_devices():
            device.tape.set_label(name)
        yield
    finally:
        for device in used_devices():
            device.tape.set_label("")


def read_times(driver: Driver) -> None:
    """Fetch the times that open profiles still need from a device, which is about to close."""
    for report in active.copy():
        for batch in report._batches:
            if batch.driver is driver:
                with suppress(DriverError):  # the device is lost, and reading the profile says so
                    batch.timed()


def add_launches(
    driver: Driver, watch: Stopwatch, launches: Sequence[Description], labels: Sequence[str]
) -> None:
    """Note a submitted batch, whose stopwatch has a mark before it and after each launch."""
    batch = _Batch(driver, watch, launches, labels)
    for report in active.copy():
        report._batches.append(batch)
        if len(report._batches) > _MOST_UNREAD_BATCHES:
            older = report._batches[-_MOST_UNREAD_BATCHES]
            if older.driver is driver:  # waiting for another device's lock could deadlock
                older.read()


def add_span(work: HostWork, start: int, amount: int) -> None:
    """Note work that the host began at ``start``, by ``perf_counter_ns``, and has just ended."""
    span = _Span(work, start, time.perf_counter_ns(), amount)
    for report in active.copy():
        report._spans.append(span)
