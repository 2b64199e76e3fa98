"""Records hand-written kernels: portable ones with ``compute``, tuned ones with ``record_kernel``.

``glarray._kernels.primitive`` describes their source. Both take these keywords:

- ``arrays``: tensors that the kernel reads anywhere, as ``$name(i, j, ...)`` with one index for
  each axis. Any strides will do. Each must satisfy ``fits``.
- ``values``: uniforms, read as ``$name``. An int is an ``int``; otherwise give (value, dtype).
- ``constants``: text or dtypes put in place of ``$NAME``. Each new combination compiles.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from glarray import _dtypes as dtypes
from glarray._dtypes import DType, Scalar
from glarray._flags import flags
from glarray._graph.access import Shape, span
from glarray._graph.expression import Apply, Parameter, RandomAccess
from glarray._graph.layout import Layout, broadcast_shapes
from glarray._graph.makers import Late, memoize
from glarray._graph.node import Cell
from glarray._graph.operation import KernelCall, KernelResult, Map, NewArray, Operation
from glarray._graph.scalars import PACKERS
from glarray._kernels.primitive import Primitive, Routine
from glarray._kernels.splitter import MAX_LOOPS, binding_elements
from glarray._recording.creation import coordinate
from glarray._recording.signatures import device_of, load
from glarray._recording.tensor import Tensor, record, require_writable
from glarray._runtime import runner
from glarray._runtime.device import Device

Value = int | tuple[Scalar, DType]
Constants = Mapping[str, int | str | DType]

_NOTHING: Mapping[str, Any] = {}
_COMPLEX = Primitive("complex", source="$T element($R a, $R b) { return $T(a, b); }", size=0)


def is_tuned(device: Device) -> bool:
    """Whether tuned forms are to be used on this device."""
    return flags.TUNED and device.config.abilities.work_groups


def fits(x: Tensor) -> bool:
    """Whether one binding reaches all of ``x``."""
    return span(x.layout.access) <= binding_elements(x.device.config, x.dtype)


def reachable(x: Tensor) -> Tensor:
    """``x``, or a dense copy if it is spread over more than a kernel can reach."""
    return x if fits(x) else x.copy()


def _require_reachable(name: str, layout: Layout) -> None:
    limit = binding_elements(layout.device.config, layout.dtype)
    if span(layout.access) > limit:
        raise MemoryError(
            f"{name}: an operand of shape {layout.shape} spans {span(layout.access):,} elements,"
            f" and one kernel on this device can reach {limit:,} of {layout.dtype}."
            " Work on it in pieces."
        )
    if not layout.size:
        raise ValueError(f"{name}: an operand of shape {layout.shape} has no element to read")


def random_access(name: str, number: int, layout: Layout) -> RandomAccess:
    """Operand ``number`` of the kernel ``name``, to be read anywhere."""
    _require_reachable(name, layout)
    return RandomAccess(layout.dtype, number, layout.shape, layout.strides)


def _split_values(values: Mapping[str, Value]) -> tuple[tuple[tuple[str, str], ...], list[bytes]]:
    """The name of each value's dtype, which hashes faster than the dtype, and its bytes."""
    typed, packed = [], []
    for name, given in values.items():
        if isinstance(given, tuple):
            typed.append((name, given[1].name))
            packed.append(PACKERS[given[1]](given[0]))
        else:
            typed.append((name, "int32"))
            packed.append(given.to_bytes(4, "little", signed=True))
    return tuple(typed), packed


def _arguments(
    name: str,
    first: int,
    arrays: Sequence[tuple[str, Layout]],
    values: Sequence[tuple[str, str]],
) -> list[RandomAccess | Parameter]:
    reads = [random_access(name, k, layout) for k, (_, layout) in enumerate(arrays, first)]
    scalars = [
        Parameter(dtypes.BY_NAME[dtype], k)
        for k, (_, dtype) in enumerate(values, first + len(arrays))
    ]
    return [*reads, *scalars]


def _check_loops(primitive: Primitive, loops: int) -> None:
    if loops > MAX_LOOPS:
        raise ValueError(f"{primitive.name}: {loops} loop iterations; the limit is {MAX_LOOPS}")


def portable_operation(
    primitive: Primitive,
    result: tuple[Shape, DType, Device],
    axes: tuple[int, ...],
    operands: tuple[Layout, ...],
    arrays: tuple[tuple[str, Layout], ...],
    values: tuple[tuple[str, str], ...],
    constants: tuple[tuple[str, int | str | DType], ...],
    loops: int = 0,
) -> Operation:
    """What ``compute`` records. A hot path can ``memoize`` it, and record it by itself."""
    shape, dtype, device = result
    layout = device.layout(primitive.name, shape, dtype)
    if not layout.size:
        return Operation(layout)
    device_of(primitive.name, [layout, *operands, *dict(arrays).values()])
    _check_loops(primitive, loops)
    coordinates = [coordinate(shape, axis) for axis in axes]
    if any(c.dtype is not dtypes.int32 for c in coordinates):
        raise MemoryError(f"{primitive.name}: an axis of shape {shape} has over 2**31 elements")
    named = _arguments(primitive.name, len(operands), arrays, values)
    routine = Routine(primitive, (*dict(arrays), *dict(values)), constants, loops)
    loads = [load(k, operand, shape) for k, operand in enumerate(operands)]
    return Map(layout, Apply(routine, dtype, *coordinates, *loads, *named))


def compute(
    primitive: Primitive,
    shape: Shape,
    dtype: DType,
    *,
    operands: Sequence[Tensor] = (),
    axes: Sequence[int] | None = None,
    arrays: Mapping[str, Tensor] = _NOTHING,
    values: Mapping[str, Value] = _NOTHING,
    constants: Constants = _NOTHING,
    loops: int = 0,
    device: Device | None = None,
) -> Tensor:
    """A tensor whose elements are the kernel's ``element`` function. Runs on both pipelines.

    ``element`` is given its index on each of ``axes`` (all by default), then its element of each
    of ``operands``, which broadcast. It fuses like any elementwise op: with what computes the
    operands, with what follows, and with an assignment of the result to a slice.
    ``loops`` bounds the loop iterations of one call. ``device`` is for kernels with no input.
    """
    inputs = [*operands, *arrays.values()]
    typed, packed = _split_values(values)
    operation = memoize(
        portable_operation,
        primitive,
        (Late(shape), dtype, device or inputs[0].layout.device),
        tuple(range(len(shape)) if axes is None else axes),
        tuple([x.layout for x in operands]),
        tuple([(name, x.layout) for name, x in arrays.items()]),
        typed,
        tuple(constants.items()),
        loops,
    )
    return record(operation, (*inputs, *packed))


def _kernel_call_of(
    primitive: Primitive,
    arrays: tuple[tuple[str, Layout], ...],
    updates: tuple[tuple[str, Layout, Layout], ...],
    outputs: tuple[tuple[str, tuple[Shape, DType]], ...],
    values: tuple[tuple[str, str], ...],
    constants: tuple[tuple[str, int | str | DType], ...],
    dispatches: tuple[int, ...],
    effort: tuple[int, ...],
) -> tuple[Operation, list[Operation]]:
    name, (loops, work) = primitive.name, effort
    device = device_of(name, [*dict(arrays).values(), *(view for _, view, _ in updates)])
    _check_loops(primitive, loops)
    named = _arguments(name, len(updates), arrays, values)
    written: list[RandomAccess | NewArray] = [
        random_access(name, k, layout) for k, (_, layout, _) in enumerate(updates)
    ]
    results = [base for _, _, base in updates]
    for _, (shape, dtype) in outputs:
        results.append(device.layout(name, shape, dtype))
        _require_reachable(name, results[-1])
        written.append(NewArray(dtype, shape))
    names = (*dict(arrays), *dict(values), *(entry[0] for entry in updates), *dict(outputs))
    routine = Routine(primitive, names, constants, loops, dispatches)
    operation = KernelCall(results[0], routine, tuple(named), tuple(written), sum(dispatches), work)
    return operation, [KernelResult(layout, k) for k, layout in enumerate(results)]


def record_kernel(
    primitive: Primitive,
    groups: int | tuple[int, ...],
    *,
    arrays: Mapping[str, Tensor] = _NOTHING,
    updates: Mapping[str, Tensor] = _NOTHING,
    outputs: Mapping[str, tuple[Shape, DType]] = _NOTHING,
    values: Mapping[str, Value] = _NOTHING,
    constants: Constants = _NOTHING,
    loops: int = 0,
    work: int = 0,
) -> list[Tensor]:
    """Record a compute shader of ``groups`` work groups, and return its ``outputs``.

    Use it only where ``is_tuned``. ``outputs`` are new and unwritten. ``updates`` are views, each
    on a cell of its own, that are changed in place. ``arrays`` keep the values they had before
    the launch, so one on the same cell as an update costs a copy: read through the update.
    ``loops`` bounds one invocation's loop iterations. ``work`` is roughly the arithmetic
    operations of one work group, by which a long launch is cut to stay inside the watchdog.

    A tuple of ``groups`` is a sequence of dispatches, numbered on through ``$group``. Each starts
    when the one before has ended and sees what it wrote. All are recorded as one instruction.
    """
    typed, packed = _split_values(values)
    inputs = [*updates.values(), *arrays.values()]
    device = inputs[0].device
    if len({id(x.cell) for x in updates.values()}) < len(updates):
        raise ValueError(f"{primitive.name}: two updates share a cell")
    for x in updates.values():
        require_writable(x)
    with device.driver.lock:
        operation, results = memoize(
            _kernel_call_of,
            primitive,
            tuple([(name, x.layout) for name, x in arrays.items()]),
            tuple([(name, x.layout, x.cell.node.layout) for name, x in updates.items()]),
            tuple([(name, (Late(shape), dtype)) for name, (shape, dtype) in outputs.items()]),
            typed,
            tuple(constants.items()),
            Late(groups if isinstance(groups, tuple) else (groups,)),
            Late((loops, work)),
        )
        tape = runner.make_room(device)
        call = tape.record(operation, [*((x.cell.node, x.offset) for x in inputs), *packed])
        nodes = [tape.record(result, [(call, 0)]) for result in results]
        for x, node in zip(updates.values(), nodes, strict=False):
            x.cell.node = node
    return [Tensor(Cell.at(node), node.layout) for node in nodes[len(updates) :]]


def make_complex(real: Tensor, imaginary: Tensor) -> Tensor:
    """The complex tensor with these parts, which have one real floating dtype."""
    dtype = dtypes.complex_of(real.dtype)
    shape = broadcast_shapes("complex", real.shape, imaginary.shape)
    constants = {"T": dtype, "R": real.dtype}
    return compute(_COMPLEX, shape, dtype, operands=[real, imaginary], axes=(), constants=constants)
