"""Tensors: views on cells, and the elementwise operations and writes that they record.

A tensor has NumPy's view and promotion rules but checks little else, and takes only tensors and
Python scalars as operands. Nothing in this module launches a kernel, unless the tape is full.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any
from weakref import ref

import numpy as np

from glarray import _dtypes as dtypes
from glarray._dtypes import DType, Scalar
from glarray._graph.access import Shape, are_disjoint
from glarray._graph.cache import Cache
from glarray._graph.expression import Expression, Load, Parameter
from glarray._graph.layout import BasicIndex, Layout, dense_layout
from glarray._graph.makers import Late, made, memoize
from glarray._graph.node import Cell, Node, Thunk
from glarray._graph.operation import Map, Operation, Update
from glarray._graph.scalars import PACKERS
from glarray._kernels.calls import cast
from glarray._kernels.ops import OPS, Op
from glarray._recording import signatures
from glarray._recording.signatures import Signature
from glarray._runtime import elements, runner
from glarray._runtime.device import Device

_new, _new_tuple = object.__new__, tuple.__new__
_signatures: Cache[tuple[object, ...], Signature] = Cache(1 << 12)
_known_signature = _signatures.get  # bound once, for speed
_casts: Cache[tuple[Layout, str], Operation] = Cache(1 << 12)
_element_copies: Cache[Layout, Operation] = Cache(1 << 10)

_COMPARISONS = {
    "equal": operator.eq,
    "not_equal": operator.ne,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
}


def _operators(name: str) -> tuple[Method, Method]:
    op = OPS[name]
    return (lambda x, other: binary(op, x, other)), (lambda x, other: binary(op, other, x))


class Tensor:
    """A view: ``layout`` laid over the cell's node, starting ``offset`` elements in.

    ``x += y`` rebinds the name ``x``; to write in place, assign to an index.
    """

    __slots__ = ("cell", "layout", "offset")

    def __init__(self, cell: Cell, layout: Layout, offset: int = 0) -> None:
        self.cell = cell
        self.layout = layout
        self.offset = offset

    @property
    def shape(self) -> Shape:
        """The size of each axis."""
        return self.layout.shape

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.layout.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return self.layout.size

    @property
    def dtype(self) -> DType:
        """The data type."""
        return self.layout.dtype

    @property
    def device(self) -> Device:
        """The device."""
        return self.layout.device  # type: ignore[no-any-return]

    def __getitem__(self, key: BasicIndex | tuple[BasicIndex, ...]) -> Tensor:
        layout, offset = self.layout.indexed(key if isinstance(key, tuple) else (key,))
        return Tensor(self.cell, layout, self.offset + offset)

    def __setitem__(self, key: BasicIndex | tuple[BasicIndex, ...], value: Tensor | Scalar) -> None:
        assign(self[key], value)

    def along(self, axis: int, key: int | slice) -> Tensor:
        """The view that ``key`` selects on one axis."""
        return self[(*(slice(None),) * (axis % self.ndim), key)]

    def strided(self, shape: Shape, strides: Shape, offset: int = 0) -> Tensor:
        """Any view on the same cell. The caller keeps it inside the data."""
        return Tensor(self.cell, self.layout.restrided(shape, strides), self.offset + offset)

    def permute(self, axes: Sequence[int]) -> Tensor:
        """The view with its axes in this order."""
        return Tensor(self.cell, self.layout.permuted(tuple(axes)), self.offset)

    def move_axis(self, source: int, destination: int) -> Tensor:
        """The view with one axis moved."""
        axes = list(range(self.ndim))
        axes.insert(destination % self.ndim, axes.pop(source))
        return self.permute(axes)

    @property
    def mT(self) -> Tensor:  # noqa: N802
        """The view with its last two axes swapped."""
        return self.move_axis(-1, -2)

    def reshape(self, shape: Shape) -> Tensor:
        """A view with this shape (no -1) if there is one, or else a copy."""
        layout = self.layout.reshaped(shape)
        if layout is None:
            return self.copy().reshape(shape)
        return Tensor(self.cell, layout, self.offset)

    def broadcast_to(self, shape: Shape) -> Tensor:
        """A read-only view that repeats this one."""
        return Tensor(self.cell, self.layout.broadcast_to(shape), self.offset)

    def read_only(self) -> Tensor:
        """A view that cannot be written through."""
        return self.broadcast_to(self.shape)

    def copy(self) -> Tensor:
        """A dense tensor on a new cell. A whole node is shared until one side is written."""
        layout, node = self.layout, self.cell.node
        if layout.dense and layout.size == node.layout.size:
            return Tensor(Cell.at(node), dense_layout(layout.shape, layout.dtype, layout.device))
        return record(memoize(_cast_of, layout, layout.dtype), (self,))

    def snapshot(self) -> Tensor:
        """``copy`` of a 0-d tensor, which is free if it is a part of a small node."""
        return element(self.cell.node, self.layout, self.offset)

    def at_origin(self) -> Tensor:
        """The present value, to be read: in the node that it is an element of, if there is one."""
        node = self.cell.node
        node, offset = node.origin or (node, self.offset)
        return Tensor(Cell.at(node), self.layout, offset)

    def astype(self, dtype: DType) -> Tensor:
        """This tensor if it has ``dtype``, or else a converted copy."""
        layout = self.layout
        if dtype is layout.dtype:
            return self
        key = layout, dtype.name  # a name hashes faster than a dtype
        cast_to = _casts.get(key) or _casts.remember(key, memoize(_cast_of, layout, dtype))
        return record(cast_to, (self,))

    __add__, __radd__ = _operators("add")
    __sub__, __rsub__ = _operators("subtract")
    __mul__, __rmul__ = _operators("multiply")
    __truediv__, __rtruediv__ = _operators("divide")
    __floordiv__, __rfloordiv__ = _operators("floor_divide")
    __mod__, __rmod__ = _operators("remainder")
    __and__, __rand__ = _operators("bitwise_and")
    __or__, __ror__ = _operators("bitwise_or")
    __xor__, __rxor__ = _operators("bitwise_xor")
    __lshift__, __rlshift__ = _operators("bitwise_left_shift")
    __rshift__, __rrshift__ = _operators("bitwise_right_shift")
    __lt__, __gt__ = _operators("less")
    __le__, __ge__ = _operators("less_equal")
    __eq__ = _operators("equal")[0]  # type: ignore[assignment]
    __ne__ = _operators("not_equal")[0]  # type: ignore[assignment]
    __hash__ = None  # type: ignore[assignment]

    def __pow__(self, exponent: Tensor | Scalar) -> Tensor:
        return power(self, exponent)

    def __neg__(self) -> Tensor:
        return apply("negative", self)

    def __abs__(self) -> Tensor:
        return apply("abs", self)

    def __invert__(self) -> Tensor:
        return apply("bitwise_invert", self)

    def __bool__(self) -> bool:
        raise TypeError("a tensor has no truth value; read it back with transfer.item")


Method = Callable[[Tensor, Tensor | Scalar], Tensor]


def without_elements(layout: Layout) -> Tensor:
    """A tensor of size 0. Those never reach the tape."""
    node = Node.of(layout)
    node.host = np.empty(0, layout.dtype.dtype)
    return Tensor(Cell.at(node), layout)


def record(operation: Operation, operands: Iterable[Any]) -> Tensor:
    """Put an operation on the tape. An operand is a tensor or a packed scalar.

    Every op comes through here, so the constructors are written out.
    """
    layout = operation.layout
    if not layout.size:
        return without_elements(layout)
    device = layout.device
    with device.driver.lock:
        tape = device.tape
        if tape.length >= runner.SOFT_CAP:
            tape = runner.make_room(device)
        node = tape.record(operation, operands)
    cell, result = Cell(), _new(Tensor)
    cell.node = node
    result.cell, result.layout, result.offset = cell, layout, 0
    return result


def element(node: Node, layout: Layout, offset: int) -> Tensor:
    """A copy of the element at ``offset``, whose 0-d view has ``layout``. See ``elements``.

    Loops over elements come through here, so the constructors are written out.
    """
    copy = _element_copies.get(layout) or _element_copies.remember(
        layout, memoize(_cast_of, layout, layout.dtype)
    )
    nbytes = node.layout.size * layout.dtype.itemsize
    if nbytes > runner.SMALL_BYTES:
        if node.reads is None or (known := node.reads.at(offset)) is None:
            return record(copy, (Tensor(Cell.at(node), layout, offset),))
        node, offset = Node(), 0
        node.layout, node.epoch, node.host = copy.layout, None, known
    elif nbytes > elements.MOST_PINNED_BYTES:
        device, origin = layout.device, (node, offset)
        node, offset = Node(), 0
        node.layout, node.epoch, node.origin = copy.layout, None, origin
        node.thunk = _new_tuple(Thunk, (copy, (origin,)))
        attached = device.tape.elements
        if len(attached) >= elements.MOST_ATTACHED:
            with device.driver.lock:
                elements.detach(device.tape)
        attached.append(ref(node))
    cell, result = Cell(), _new(Tensor)
    cell.node = node
    result.cell, result.layout, result.offset = cell, copy.layout, offset
    return result


def record_as(operation: Operation, layout: Layout, *operands: Tensor | bytes) -> Tensor:
    """``record``, with the result seen through ``layout``."""
    result = record(operation, operands)
    result.layout = layout
    return result


def _signature(key: tuple[Any, ...]) -> Signature:
    return _signatures.remember(key, made(signatures.elementwise, key[0], key[1:]))


def unary(op: Op, x: Tensor) -> Tensor:
    """Record an op of one operand."""
    key = (op, x.layout)
    return record((_known_signature(key) or _signature(key))[0], (x,))


def binary(op: Op, first: Any, second: Any) -> Tensor:
    """Record an op of two operands, of which one may be a scalar of Python's or NumPy's."""
    key: tuple[Any, ...]
    if type(first) is type(second):
        key = (op, first.layout, second.layout)
        operation = (_known_signature(key) or _signature(key)).operation
    else:
        is_first = type(first) is Tensor
        key = (op, first.layout, type(second)) if is_first else (op, type(first), second.layout)
        signature = _known_signature(key) or _signature(key)
        operation = signature.operation
        try:
            if is_first:
                second = signature.pack(second)
            else:
                first = signature.pack(first)
        except OverflowError as error:
            return _beyond_range(op, operation.layout, (first, second), error)
    layout = operation.layout
    if not layout.size:
        return without_elements(layout)
    device = layout.device  # `record`, written out
    with device.driver.lock:
        tape = device.tape
        if tape.length >= runner.SOFT_CAP:
            tape = runner.make_room(device)
        node = tape.record_pair(operation, first, second)
    cell, result = Cell(), _new(Tensor)
    cell.node = node
    result.cell, result.layout, result.offset = cell, layout, 0
    return result


def _beyond_range(op: Op, result: Layout, operands: Sequence[Any], error: OverflowError) -> Tensor:
    """With a scalar beyond the dtype's range, every element compares as 0 does."""
    if op.name not in _COMPARISONS:
        raise OverflowError(f"{op.name}: {error}") from None
    outcome = _COMPARISONS[op.name](*(0 if type(x) is Tensor else x for x in operands))
    return full(result.shape, outcome, dtypes.bool, result.device)


def apply(name: str, *operands: Tensor | Scalar) -> Tensor:
    """Record the op with this name in the op table."""
    op = OPS[name]
    key = (op, *[x.layout if isinstance(x, Tensor) else type(x) for x in operands])
    operation, pack = _known_signature(key) or _signature(key)
    return record(operation, [x if isinstance(x, Tensor) else pack(x) for x in operands])


def where(condition: Tensor, if_true: Tensor | Scalar, if_false: Tensor | Scalar) -> Tensor:
    """Choose between two values, element by element."""
    if type(if_true) is Tensor and type(if_false) is Tensor:
        key = (OPS["where"], if_true.layout, if_false.layout, condition.layout)
        return record((_known_signature(key) or _signature(key))[0], (if_true, if_false, condition))
    return apply("where", if_true, if_false, condition)


def power(base: Tensor | Scalar, exponent: Tensor | Scalar) -> Tensor:
    """``base ** exponent``, without the general function for small exponents."""
    if isinstance(base, Tensor) and type(exponent) in (int, float):
        dtype = base.layout.dtype
        if dtype.category == "real":
            small = exponent in signatures.REAL_EXPONENTS
        elif dtype.category == "complex":
            small = exponent in signatures.COMPLEX_EXPONENTS
        else:
            small = type(exponent) is int and exponent in signatures.INTEGER_EXPONENTS
        if dtype is dtypes.bool and small and exponent == 2:  # NumPy calls `square`
            return apply("square", base)
        if small and dtype is not dtypes.bool:
            return record(memoize(signatures.small_power, base.layout, exponent), (base,))
    return binary(OPS["pow"], base, exponent)


def _cast_of(layout: Layout, dtype: DType) -> Operation:
    value = cast(signatures.load(0, layout, layout.shape), dtype)
    return Map(layout.device.layout("astype", layout.shape, dtype), value)


def _fill_of(shape: Shape, dtype: DType, device: Device) -> Operation:
    return Map(device.layout("full", shape, dtype), Parameter(dtype, 0))


def full(shape: Shape, value: Scalar, dtype: DType, device: Device) -> Tensor:
    """A tensor whose every element is ``value``. It takes memory only if it must be stored."""
    return record(memoize(_fill_of, Late(shape), dtype, device), (PACKERS[dtype](value),))


def _update_of(base: Layout, target: Layout, source: Layout | None, disjoint: bool) -> Operation:
    value: Expression = Parameter(target.dtype, 1)
    if source is not None:
        signatures.device_of("assignment", [target, source])
        value = cast(signatures.load(1, source, target.shape), target.dtype)
    return Update(base, Load(target.dtype, 0, target.access), value, disjoint=disjoint)


def exclusive(x: Tensor) -> AbstractContextManager[object]:
    """Keeps other threads out. Hold it from reading ``x`` until what follows from it is written.

    Convert the user's arguments before that: a lazy one may wait for threads that use the device.
    """
    return x.device.driver.lock


def require_writable(target: Tensor) -> None:
    """Raise if ``target`` cannot be written through."""
    if not target.layout.writable:
        raise ValueError(
            "assignment: the array is a read-only view, such as a broadcast; write to a copy"
        )


def assign(target: Tensor, value: Tensor | Scalar) -> None:
    """Write ``value``, broadcast and cast, into ``target``. Every view of its cell sees it."""
    layout, cell = target.layout, target.cell
    if not layout.writable:
        require_writable(target)
    with layout.device.driver.lock:
        old = cell.node
        base = old.layout
        whole = layout.dense and layout.size == base.size
        if not isinstance(value, Tensor):
            if whole:
                cell.node = full(layout.shape, value, layout.dtype, layout.device).cell.node
            elif (packed := PACKERS[layout.dtype](value)) and layout.size:
                operation = memoize(_update_of, base, layout, None, False)
                cell.node = runner.make_room(layout.device).record(operation, (target, packed))
            return
        if value.layout is layout:
            if value.cell is cell and value.offset == target.offset:  # how `x[key] += y` ends
                return
            node = value.cell.node
            if (node.origin or (node, value.offset)) == (old, target.offset):
                return  # how `x[i] = max(x[i], y)` often ends
            if layout is base and node.layout is base:
                cell.node = node
                return
        disjoint = value.cell is cell and are_disjoint(
            layout.access, value.layout.access, value.offset - target.offset
        )
        operation = memoize(_update_of, base, layout, value.layout, disjoint)
        if whole and layout.size:
            spread = value if value.shape == layout.shape else value.broadcast_to(layout.shape)
            cell.node = spread.astype(layout.dtype).copy().cell.node
        elif layout.size:
            cell.node = runner.make_room(layout.device).record(operation, (target, value))
