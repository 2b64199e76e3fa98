"""An open device, which is all that the layers above see of OpenGL.

One lock a device covers its context and everything in it. The context is current only inside
``with driver:``, so any thread may call, and an application's own context is left as it was.
"""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn, Self, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from glarray._dtypes import DType
from glarray._errors import DriverError
from glarray._flags import DeviceFlags, flags
from glarray._gl import constants as c
from glarray._gl import speed
from glarray._gl.budget import capacity_of, host_memory
from glarray._gl.capabilities import query
from glarray._gl.commands import Commands
from glarray._gl.contexts.binding import Context, ContextBinding, current_binding, switch
from glarray._gl.pool import Pool
from glarray._gl.probes import probe
from glarray._gl.programs import Program, ProgramCache, ShaderSource
from glarray._gl.script import Dispatch, Script, Transfer
from glarray._gl.texture_config import Storage, configure
from glarray._gl.textures import Buffer
from glarray._gl.timers import Stopwatch, has_gpu_clock
from glarray._gl.transfers import MOST_DIRECT_BYTES, Piece, Transfers
from glarray._gl.workbench import Workbench, plain

Result = TypeVar("Result")

_CLOSED = "this array's device has been shut down, and its elements are gone. Make the array again"


class _RefusingLock:
    """Takes the place of a lock that may not be used again, so that no other call need check."""

    def __init__(self, reason: str) -> None:
        self._reason = reason

    def acquire(self, *_: object, **__: object) -> NoReturn:
        raise DriverError(self._reason)

    __enter__ = __exit__ = release = acquire


def refusing(reason: str) -> threading.RLock:
    """A lock that raises DriverError with this message, whoever takes it."""
    return cast("threading.RLock", _RefusingLock(reason))


class Driver:
    """A device with its context, memory and programs. Call its methods inside ``with driver:``."""

    def __init__(self, context: Context, index: int, asked: DeviceFlags) -> None:
        self.context = context
        self.index = index
        self.name = context.renderer
        self.lock = threading.RLock()
        self.closed = False
        self.on_close: Callable[[Driver], None] | None = None
        self._busy = False
        self._binding = context.binding
        self._previous: list[ContextBinding | None] = []
        self._gl = gl = context.gl
        self._programs = ProgramCache(gl)
        self._speeds: dict[bool, float] = {}
        with self:
            # The core profile draws nothing without a vertex array, even an empty one.
            self.vertex_array = gl.generate(gl.GenVertexArrays)
            gl.BindVertexArray(self.vertex_array)
            gl.Disable(c.DITHER)
            gl.PixelStorei(c.PACK_ALIGNMENT, 1)
            gl.PixelStorei(c.UNPACK_ALIGNMENT, 1)
            reported = query(gl)
            gl.reports_resets = reported.version >= ((3, 2) if reported.es else (4, 5)) or (
                not reported.es and "GL_KHR_robustness" in reported.extensions
            )
            gl.check("asking for the device's limits")
            self._programs.use_disk(reported)
            self.capabilities = probe(gl, reported, self._programs)
            self.config = configure(self.capabilities, asked)
            self.gpu_clock = has_gpu_clock(gl, self.config)
        self.pool = Pool(gl, self.config, capacity_of(self.capabilities, host_memory()))
        self._transfers = Transfers(gl, self.config, self.pool, self._programs)

    def __repr__(self) -> str:
        return f"<Driver {self.index}: {self.name}>"

    def __enter__(self) -> Self:
        own, lock = self._binding, self.lock
        previous: ContextBinding | None = own
        try:
            lock.acquire()
            if self.closed:  # while this thread waited
                raise DriverError(_CLOSED)
            if own.interface.current() != own.handle:
                previous = current_binding()
                switch(previous, own)
            self._previous += (previous,)
        except BaseException:  # an interrupt too: no context may stay current without the lock
            try:
                if previous is not own:
                    switch(current_binding(), previous)
            finally:
                with contextlib.suppress(RuntimeError):  # it was never acquired
                    lock.release()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        previous = self._previous[-1]
        del self._previous[-1]
        try:
            if previous is not self._binding:
                switch(self._binding, previous)
        except BaseException:  # a signal handler may raise anything, halfway through the switch
            switch(current_binding(), previous)
            raise
        finally:
            self.lock.release()

    def run(self, work: Callable[..., Result], *arguments: object) -> Result:
        """Call ``work`` inside ``with driver:``, proof against interrupts and against re-entry."""
        with self.lock:
            if self._busy:
                raise RuntimeError(
                    "glarray was called from a signal handler or a finalizer, in the middle of"
                    " another call. Set a flag there, and use the array afterwards"
                )
            depth = len(self._previous)
            try:
                self._busy, self.pool.may_collect_cycles = True, True
                with self:
                    return work(*arguments)
            finally:
                self._busy = False
                if len(self._previous) > depth:  # an interrupt came before __exit__ could begin
                    self.__exit__()

    def require_open(self) -> None:
        """Raise if the device has been shut down."""
        if self.closed:
            raise DriverError(_CLOSED)

    def close(self) -> None:
        """Delete every OpenGL object and the context. Call it outside ``with driver:``."""
        if not self.closed:
            with self.lock:
                if not self.closed:  # while this thread waited
                    self._close_context()
        if self.on_close:  # also if an interrupt ended an earlier call before this point
            self.on_close(self)
            self.on_close = None

    def _close_context(self) -> None:
        def delete() -> None:
            self.closed = True  # first, so that an interrupt leaves no array on deleted storage
            self._delete_objects()

        try:
            # An application's context shares the objects and outlives this one. If ours cannot be
            # made current, they are gone already.
            with contextlib.suppress(DriverError):
                self.run(delete)
            self.closed = True
        finally:
            if self.closed:
                self.lock = refusing(_CLOSED)
                self.context.close()

    def _delete_objects(self) -> None:
        gl = self._gl
        gl.Finish()
        self._transfers.staging.close()
        self.pool.close()
        self._programs.close()
        gl.delete(gl.DeleteVertexArrays, self.vertex_array)

    @property
    def budget(self) -> int:
        """The most bytes that the device is thought to hold, or MEMORY_LIMIT if that is set."""
        return self.pool.budget

    @contextlib.contextmanager
    def workbench(self) -> Iterator[Workbench]:
        """A workbench whose programs are compiled afresh, and kept in no cache."""
        programs, config = ProgramCache(self._gl), plain(self.config)
        with contextlib.closing(programs), Workbench(self._gl, config, programs) as bench:
            yield bench

    def speed(self, *, doubles: bool) -> float:
        """Multiply-adds a second. The first call for each precision measures, and waits."""
        if doubles not in self._speeds:
            with self, Workbench(self._gl, plain(self.config), self._programs) as bench:
                self._speeds[doubles] = speed.measure(bench, doubles=doubles)
        return self._speeds[doubles]

    def allocate(self, storage: Storage) -> Buffer:
        """A buffer with undefined contents, or MemoryError."""
        return self.pool.allocate(storage)

    def upload(self, host: NDArray[Any], dtype: DType) -> Buffer:
        """A new buffer with the elements of a contiguous 1-D array."""
        if host.dtype != dtype.dtype:
            raise TypeError(f"upload: expected {dtype} data, got {host.dtype}")
        stored = np.ascontiguousarray(self.config.as_stored(host))
        buffer = self.pool.allocate(self.config.storage(dtype, host.size))
        self._transfers.upload(stored.view(np.uint8), buffer)
        if flags.DEBUG:
            self._gl.check("an upload")
        return buffer

    def download(self, buffer: Buffer, dtype: DType, start: int, count: int) -> NDArray[Any]:
        """A new 1-D array of ``count`` elements from ``start`` on. Waits for the work before it."""
        _require_range(buffer, dtype, start, count)
        host = np.empty(count, dtype.dtype)
        if count and buffer.storage.nbytes <= MOST_DIRECT_BYTES and self.config.staged_transfers:
            self._transfers.download_directly(buffer, start * dtype.itemsize, host)
        elif count:
            self._transfers.download(buffer, start * dtype.itemsize, host.view(np.uint8))
        self._gl.check("a read-back")
        return host

    def request(self, buffer: Buffer, dtype: DType, start: int, count: int) -> list[Piece]:
        """Start a download of at least one element, without waiting for anything."""
        _require_range(buffer, dtype, start, count)
        return self._transfers.request(buffer, start * dtype.itemsize, count * dtype.itemsize)

    def collect(self, pieces: Sequence[Piece], dtype: DType, count: int) -> NDArray[Any]:
        """Wait for a download that ``request`` started, and return its elements."""
        host, done = np.empty(count, dtype.dtype), 0
        for piece in pieces:
            done += self._transfers.collect(piece, host.view(np.uint8)[done:])
        self._gl.check("a read-back")
        return host

    def flush(self) -> None:
        """Have the GPU start on all submitted work."""
        self._gl.Flush()

    def release_unused(self) -> None:
        """Delete the pooled textures and the idle staging buffers."""
        self.pool.collect()
        self.pool.trim(0)
        self._transfers.staging.trim(0)
        self.finish()  # the driver frees them only once no queued work uses them

    def finish(self) -> None:
        """Wait for all submitted work."""
        self.pool.collect()
        self._gl.Finish()
        self._gl.check("waiting for the device")

    def programs(self, sources: Sequence[ShaderSource]) -> tuple[list[Program], int]:
        """The program of each source, and how many of them were not in memory."""
        return self._programs.get(sources)

    def use_compiler_threads(self) -> None:
        """Let the driver compile programs in parallel, if it can."""
        self._programs.use_threads(self.capabilities)

    def commands(self) -> Commands:
        """An empty batch of launches."""
        return Commands(self._gl, self.config)

    def script(self, steps: Sequence[Dispatch | Transfer], params: Any) -> Script:
        """The calls of some compute launches, for use in many batches."""
        return Script(self._gl, steps, params, multi_bind=self.config.multi_bind)

    def stopwatch(self, commands: Commands) -> Stopwatch:
        """A stopwatch for the launches of a batch."""
        return Stopwatch(self._gl, commands.calls, on_gpu=self.gpu_clock)


def _require_range(buffer: Buffer, dtype: DType, start: int, count: int) -> None:
    if start < 0 or (start + count) * dtype.itemsize > buffer.storage.unpacked_bytes:
        raise IndexError(f"download: elements {start} to {start + count} are out of range")
