"""A tensor that stays in step with host memory, for DLPack's ``copy=False``."""

from __future__ import annotations

import weakref
from typing import Any

import numpy as np

from glarray._graph.node import Cell, Host, Node
from glarray._recording.lenses import unlink
from glarray._recording.tensor import Tensor
from glarray._recording.transfer import to_host
from glarray._runtime import tracing


class _SharedCell(Cell):
    """A cell whose elements live in host memory that someone else can read and write."""

    __slots__ = ()

    @property
    def node(self) -> Node:
        memory, layout, export = self.shared
        if tracing.of(layout.device):
            raise tracing.UntraceableError("it uses an array that shares host memory")
        node = Node.of(layout)
        node.host = memory.copy()
        if export() is None:
            self.__class__ = Cell  # type: ignore[assignment]
            self.node, self.shared = node, None
        return node

    @node.setter
    def node(self, node: Node) -> None:
        memory, layout, _ = self.shared
        memory[...] = to_host(Tensor(Cell.at(node), layout)).reshape(-1)


def is_on_host(x: Tensor) -> bool:
    """Whether ``x`` may share its elements with an array of another library."""
    return isinstance(x.cell, _SharedCell)


def share_with_host(x: Tensor) -> Host:
    """A NumPy view of ``x``: while it lives, each side sees the other's writes.

    The price is an upload for each use of ``x`` and a download for each write to it.
    """
    cell: Any = x.cell
    if not x.size:
        return to_host(x)
    with x.device.driver.lock:
        if not unlink(cell):
            raise BufferError(
                "__dlpack__: an array cannot share host memory while it has a view in another"
                " dtype, such as its real part; export a copy"
            )
        export = cell.shared[2]() if isinstance(cell, _SharedCell) else None
        if export is None:
            node = cell.node
            memory = to_host(Tensor(Cell.at(node), node.layout)).reshape(-1)
            export = np.frombuffer(memory.data, memory.dtype)
            cell.node = node
            del cell.node
            cell.shared = (memory, node.layout, weakref.ref(export))
            cell.__class__ = _SharedCell
    size = export.itemsize
    strides = [stride * size for stride in x.layout.strides]
    view: Host = np.ndarray(x.shape, export.dtype, export, x.offset * size, strides)
    view.flags.writeable = x.layout.writable
    return view
