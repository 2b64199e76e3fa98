"""Views that a layout cannot express: complex parts, other dtypes, and windows in a trace.

Such a view has a cell of its own, which a lens links to its parent's.
A write to either cell records what follows for the other. Reading costs nothing more.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from glarray import _dtypes as dtypes
from glarray._dtypes import DType
from glarray._graph.access import reach
from glarray._graph.layout import dense_layout, layout_of
from glarray._graph.node import Cell, Node
from glarray._recording.creation import arange
from glarray._recording.indexing import gather, scatter
from glarray._recording.primitives import make_complex
from glarray._recording.tensor import Tensor, apply, exclusive
from glarray._recording.words import reinterpret
from glarray._runtime import tracing


@dataclass(frozen=True)
class _Part:
    name: str

    def read(self, parent: Tensor) -> Tensor:
        return apply(self.name, parent)

    def write(self, parent: Tensor, seen: Tensor) -> Tensor:
        if self.name == "real":
            return make_complex(seen, apply("imag", parent))
        return make_complex(apply("real", parent), seen)


@dataclass(frozen=True)
class _Bytes:
    """The parent's elements from ``start`` to ``stop``, as ``dtype``."""

    dtype: DType
    start: int
    stop: int

    def read(self, parent: Tensor) -> Tensor:
        return reinterpret(parent[self.start : self.stop], self.dtype)

    def write(self, parent: Tensor, seen: Tensor) -> Tensor:
        result = parent.copy()
        result[self.start : self.stop] = reinterpret(seen, parent.dtype)
        return result


@dataclass(frozen=True, eq=False)
class _Window:
    """A run of the parent's elements, whose place only the device knows."""

    places: Tensor

    def read(self, parent: Tensor) -> Tensor:
        return gather(parent, [self.places], self.places.shape)

    def write(self, parent: Tensor, seen: Tensor) -> Tensor:
        result = parent.copy()
        scatter(result, [self.places], seen.shape, seen, unique=True)
        return result


_Lens = _Part | _Bytes | _Window


@dataclass(slots=True)
class _Links:
    lens: _Lens | None = None
    parent: Callable[[], Cell | None] = lambda: None
    children: dict[_Lens, weakref.ref[Cell]] = field(default_factory=dict)


class _LinkedCell(Cell):
    """A cell with ``_Links`` in ``shared``, along which it passes each write."""

    __slots__ = ()

    def __setattr__(self, name: str, value: Any) -> None:
        # All are recorded before any is set, so a failure leaves the cells in step.
        for cell, node in _consequences(self, value, None):
            object.__setattr__(cell, name, node)


def whole(cell: Cell) -> Tensor:
    """All of a cell's elements, as a vector."""
    layout = cell.node.layout
    return Tensor(cell, dense_layout((layout.size,), layout.dtype, layout.device))


def _flat(node: Node) -> Tensor:
    return whole(Cell.at(node))


def _consequences(cell: Cell, node: Node, source: Cell | None) -> list[tuple[Cell, Node]]:
    """The new node of each cell, if ``cell`` gets ``node`` from its neighbour ``source``."""
    changes, links = [(cell, node)], cell.shared
    if (parent := links.parent()) is not None and parent is not source:
        updated = links.lens.write(_flat(parent.node), _flat(node))
        changes += _consequences(parent, updated.cell.node, cell)
    for lens, reference in list(links.children.items()):
        if (child := reference()) is not None and child is not source:
            changes += _consequences(child, lens.read(_flat(node)).cell.node, cell)
    return changes


def _link(cell: Cell, links: _Links) -> None:
    cell.shared = links
    cell.__class__ = _LinkedCell


def _child(parent: Cell, lens: _Lens) -> Cell:
    if type(parent) is Cell:
        _link(parent, _Links())
    links: _Links = parent.shared
    known = links.children.get(lens)
    if known is None or (child := known()) is None:
        child = lens.read(_flat(parent.node)).cell
        # The parts do not overlap, so `ifft(x).real` need not keep, or store, the complex values.
        is_needed = type(lens) is not _Part or links.lens is not None
        _link(child, _Links(lens, (lambda: parent) if is_needed else weakref.ref(parent)))
        links.children[lens] = weakref.ref(child, lambda _: links.children.pop(lens, None))
    return child


def _can_link(x: Tensor) -> bool:
    """A cell that follows host memory cannot tell when it is written."""
    return bool(x.size) and type(x.cell) in (Cell, _LinkedCell)


def part(x: Tensor, name: str) -> Tensor:
    """The view of the "real" or the "imag" parts of a complex tensor."""
    if not _can_link(x):
        return apply(name, x).read_only() if x.size else apply(name, x)
    own = x.layout
    layout = layout_of(
        own.shape, own.strides, dtypes.real_part(own.dtype), own.device, own.writable
    )
    with exclusive(x):
        return Tensor(_child(x.cell, _Part(name)), layout, x.offset)


def shifted(x: Tensor, distance: Tensor) -> Tensor | None:
    """In a trace: the view like ``x`` that lies so many elements further on in its cell."""
    if not _can_link(x):
        return None
    low, high = reach(x.layout.access)
    places = arange(high + 1 - low, distance.dtype, x.device) + (distance + (x.offset + low))
    return Tensor(_child(x.cell, _Window(places)), x.layout, -low)


def is_window(cell: Cell) -> bool:
    """Whether it is the cell of a view from ``shifted``."""
    return type(cell) is _LinkedCell and type(cell.shared.lens) is _Window


def is_contiguous(x: Tensor) -> bool:
    """Whether the elements lie in C order with no gaps. A part has the other between its own."""
    is_part = type(x.cell) is _LinkedCell and type(x.cell.shared.lens) is _Part
    return x.size < 2 or (x.layout.dense and not is_part)


def as_dtype(x: Tensor, dtype: DType) -> Tensor:
    """The view of the same bytes as ``dtype``. If its size differs, so does the last axis."""
    shape, strides, old, new = x.shape, x.layout.strides, x.dtype.itemsize, dtype.itemsize
    if old != new:
        if (
            not shape
            or (x.size and not is_contiguous(x[(0,) * (x.ndim - 1)]))
            or shape[-1] * old % new
        ):
            raise ValueError(
                f"view: to see {x.dtype} as {dtype}, the last axis must be contiguous and fill"
                f" whole elements, got shape {shape}"
            )
        shape = (*shape[:-1], shape[-1] * old // new)
    x.device.require("view", dtype)
    if not x.size:
        return x.astype(dtype).reshape(shape)
    if old != new:
        if any(stride * old % new for stride in strides[:-1]):
            raise ValueError(f"view: the rows are not whole elements of {dtype} apart; copy first")
        strides = (*[stride * old // new for stride in strides[:-1]], 1)
    if not _can_link(x):
        return reinterpret(x.reshape((x.size,)), dtype).reshape(shape).read_only()
    group = max(new // old, 1)
    with exclusive(x):
        start, size = x.offset % group, x.cell.node.layout.size
        cell = _child(x.cell, _Bytes(dtype, start, size - (size - start) % group))
    # A boolean keeps no more of its byte than 0 or 1, so a write would change all the others.
    layout = layout_of(
        shape, strides, dtype, x.device, x.layout.writable and dtype is not dtypes.bool
    )
    return Tensor(cell, layout, (x.offset - start) * old // new)


def unlink(cell: Cell) -> bool:
    """Make ``cell`` a plain one, unless a lens needs it. Returns whether it is."""
    if type(cell) is not _LinkedCell:
        return True
    links = cell.shared
    if links.parent() or any(child() for child in links.children.values()):
        return False
    object.__setattr__(cell, "__class__", Cell)
    return True


def detach(cell: Cell) -> None:
    """Keep the parent's writes from a cell that is never to be read again."""
    if type(cell) is _LinkedCell and (parent := cell.shared.parent()) is not None:
        parent.shared.children.pop(cell.shared.lens, None)


def byte_places(x: Tensor) -> tuple[Cell, int, tuple[int, ...]]:
    """The cell that owns the elements, and their offset and strides there, in bytes."""
    cell, step, start = x.cell, x.dtype.itemsize, 0
    while type(cell) is _LinkedCell and (parent := cell.shared.parent()) is not None:
        lens, own = cell.shared.lens, cell.node.layout.dtype.itemsize
        if type(lens) is _Part:
            step, start = 2 * step, 2 * start + own * (lens.name == "imag")
        elif type(lens) is _Window:
            raise tracing.read_back_error()
        else:
            start += lens.start * parent.node.layout.dtype.itemsize
        cell = parent
    return cell, start + x.offset * step, tuple([stride * step for stride in x.layout.strides])
