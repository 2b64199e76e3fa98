"""Moves elements between the host and a device."""

from __future__ import annotations

from collections.abc import Generator
from time import perf_counter_ns
from typing import Any

import numpy as np

from glarray import _dtypes as dtypes
from glarray._dtypes import Scalar
from glarray._flags import flags
from glarray._gl.transfers import Piece
from glarray._graph.access import reach, span
from glarray._graph.layout import Layout
from glarray._graph.node import Cell, Host, Node
from glarray._recording import read_ahead
from glarray._recording.creation import require_storable
from glarray._recording.reductions import reduce
from glarray._recording.tensor import Tensor
from glarray._recording.uniform_inputs import thunk_for
from glarray._runtime import profile, runner, tracing
from glarray._runtime.device import Device

_BY_NUMPY = {dtype.dtype: dtype for dtype in dtypes.ALL}  # NumPy is slow to name a dtype
_FIRST_PAUSE_SECONDS = 50e-6
_LONGEST_PAUSE_SECONDS = 2e-3


def from_host(data: Host, device: Device) -> Tensor:
    """Copy a NumPy array of one of the 13 dtypes. A small one is uploaded when first used."""
    dtype = _BY_NUMPY.get(data.dtype) or dtypes.BY_NAME[data.dtype.name]
    small = data.nbytes <= runner.SMALL_BYTES
    if not small:  # before a broadcast is spread out in host memory
        require_storable(data.shape, dtype, device)
    layout = device.layout("asarray", data.shape, dtype)
    if dtype is dtypes.bool:
        data = data.view(np.uint8).astype(bool)  # NumPy's booleans may hold any non-zero byte
    node = Node.of(layout)
    if small:
        node.host = np.array(device.config.as_stored(data), dtype.dtype, order="C").reshape(-1)
        node.thunk = None if flags.CPU_FORWARD else thunk_for(node.host, layout)
    else:
        flat = np.ascontiguousarray(data, dtype.dtype).reshape(-1)
        node.buffer = runner.upload(device, flat, dtype)
    return Tensor(Cell.at(node), layout)


def _view(flat: Host, layout: Layout, start: int) -> Host:
    size = flat.itemsize
    strides = [stride * size for stride in layout.strides]
    return np.ndarray(layout.shape, flat.dtype, flat.data, start * size, strides)


def _region(x: Tensor) -> tuple[Tensor, int, int]:
    """What to download for ``x``: it or a dense copy, and the first element and their number."""
    layout = x.layout
    if not layout.dense and not (span(layout.access) <= layout.size * 2 <= 1 << 16):
        x = x.copy()
    low, high = reach(x.layout.access)
    return x, x.offset + low, high - low + 1


def _arranged(flat: Host, layout: Layout, start: int) -> Host:
    return flat.reshape(layout.shape) if layout.dense else _view(flat, layout, start).copy()


def to_host(x: Tensor) -> Host:
    """A new NumPy array in C order with the elements of ``x``."""
    x = x.at_origin()
    layout, node = x.layout, x.cell.node
    layout.device.driver.require_open()
    if not layout.size:
        return np.empty(layout.shape, layout.dtype.dtype)
    if node.host is not None or runner.is_small(node.layout):
        return _view(runner.host_copy(node), layout, x.offset).copy()
    x, start, count = _region(x)
    return _arranged(runner.download(x.cell.node, start, count), x.layout, x.offset - start)


def item(x: Tensor) -> Scalar:
    """The one element of ``x``, as a Python scalar."""
    node = x.cell.node
    node, offset = node.origin or (node, x.offset)
    host = node.host
    if x.layout.device.driver.closed or (host is None and not runner.is_small(node.layout)):
        return to_host(x).item()  # type: ignore[no-any-return]
    if host is None:
        if node.buffer is None and len(x.layout.device.tape.code) == 2:
            read_ahead.resolve(node)
        host = runner.host_copy(node)
    return host.item(offset)  # type: ignore[no-any-return]


def items(*tensors: Tensor) -> list[Any]:
    """``item`` of each of some new results on one device, in one visit to it."""
    if not flags.CPU_FORWARD:
        runner.copy_to_host(tensors[0].device, [x.cell.node for x in tensors])
    return [item(x) for x in tensors]


def extremes(x: Tensor) -> list[Any]:
    """The least and the greatest element of a non-empty tensor."""
    return items(*(reduce(name, x, range(x.ndim)) for name in ("minimum", "maximum")))


def any_true(mask: Tensor) -> bool:
    """Whether any element is true. This reads a flag back from the device."""
    return bool(item(reduce("logical_or", mask, range(mask.ndim))))


def is_violated(fault: Tensor) -> bool:
    """``any_true``, for what seldom holds. In a trace it is false, and each replay checks that."""
    trace = tracing.of(fault.device)
    if trace is None:
        return any_true(fault) if fault.ndim else bool(item(fault))
    found = reduce("logical_or", fault, range(fault.ndim))
    trace.failure = found if trace.failure is None else trace.failure | found
    return False


class PendingRead:
    """A copy to the host that is under way. ``await`` it, or call ``result``."""

    __slots__ = ("_count", "_layout", "_pieces", "_result", "_start")

    def __init__(self, x: Tensor) -> None:
        self._layout = x.layout
        self._pieces: list[Piece] = []
        self._result: Host | None = None
        driver = x.device.driver
        with driver.lock:
            x = x.at_origin()
            if not x.size or x.cell.node.host is not None:
                self._result = to_host(x)
                return
            x, start, self._count = _region(x)
            node = x.cell.node
            runner.finish(x.device, [node])
            self._pieces = driver.run(driver.request, node.buffer, x.dtype, start, self._count)
            self._layout, self._start = x.layout, x.offset - start

    def done(self) -> bool:
        """Whether ``result`` would return without waiting for the device."""
        pieces, driver = self._pieces, self._layout.device.driver
        return not pieces or bool(driver.run(pieces[-1].stage.is_idle))

    def result(self) -> Host:
        """The elements as they were when the read began. Every call returns the same array."""
        if self._result is None:
            driver = self._layout.device.driver
            with driver.lock:
                if self._result is None:  # another thread may have been quicker
                    began = perf_counter_ns()
                    flat = driver.run(driver.collect, self._pieces, self._layout.dtype, self._count)
                    profile.add_span("download", began, flat.nbytes)
                    self._result, self._pieces = _arranged(flat, self._layout, self._start), []
        return self._result

    def __await__(self) -> Generator[Any, None, Host]:
        import asyncio  # noqa: PLC0415 - slow to import, and whoever awaits has it loaded

        pause = _FIRST_PAUSE_SECONDS
        while not self.done():
            yield from asyncio.sleep(pause).__await__()
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
        return self.result()
