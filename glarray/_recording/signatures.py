"""Checks, promotes and broadcasts the operands of an elementwise op, once for each combination.

An operand is described by its layout or, for a scalar of Python's or NumPy's, by its type.
"""

from collections.abc import Sequence
from typing import NamedTuple

from glarray import _dtypes as dtypes
from glarray._dtypes import DType
from glarray._graph.access import Shape
from glarray._graph.expression import Constant, Expression, Leaf, Load, Parameter
from glarray._graph.layout import Layout, broadcast_shapes, dense_layout
from glarray._graph.operation import Map, Operation
from glarray._graph.scalars import PACKERS, Packer, pack_double
from glarray._kernels.calls import call, cast
from glarray._kernels.ops import Op
from glarray._runtime.device import Device

Operand = Layout | type

# Exponents that become a few multiplications or a root, all within the bound of `pow` itself.
INTEGER_EXPONENTS = frozenset({1, 2, 3, 4})
COMPLEX_EXPONENTS = INTEGER_EXPONENTS | {-2, -1}
REAL_EXPONENTS = COMPLEX_EXPONENTS | {-1.5, -0.5, 0.5, 1.5, 2.5}

NUMPY_SCALARS: dict[type, DType] = {dtype.dtype.type: dtype for dtype in dtypes.ALL}
_PYTHON_TYPES = {"real": float, "complex": complex}
_NOT_FOR_BOOL = frozenset({"subtract", "negative", "positive", "sign"})


class Signature(NamedTuple):
    """An operation, and how to pack the scalars among its operands."""

    operation: Operation
    pack: Packer


def load(number: int, layout: Layout, shape: Shape) -> Load:
    """Operand ``number``, broadcast to ``shape``."""
    return Load(layout.dtype, number, layout.broadcast_access(shape))


def device_of(name: str, layouts: Sequence[Layout]) -> Device:
    """The one device that all the operands are on."""
    if not layouts:
        raise TypeError(f"{name}: at least one operand must be an array")
    device: Device = layouts[0].device
    for layout in layouts:
        if layout.device is not device:
            raise ValueError(
                f"{name}: the operands are on {device} and {layout.device}; move one with to_device"
            )
    return device


def common_dtype(device: Device, operands: Sequence[Operand]) -> DType:
    """The dtype that the operands promote to."""
    arrays = [operand.dtype for operand in operands if isinstance(operand, Layout)]
    dtype = arrays[0] if arrays else dtypes.bool
    for other in arrays[1:]:
        dtype = device.promote(dtype, other)
    for operand in operands:
        if isinstance(operand, type):
            dtype = device.promote_scalar(dtype, operand)
    return dtype


def _working_dtype(op: Op, device: Device, operands: Sequence[Operand]) -> DType:
    if op.dtypes == dtypes.BOOLEAN:
        return dtypes.bool
    dtype = common_dtype(device, operands)
    if dtype in op.dtypes:
        if op.result == "bool" and dtype in dtypes.FLOATING:  # a float32 would round large integers
            for operand in operands:
                if isinstance(operand, Layout):
                    dtype = device.promote_to_compare(dtype, operand.dtype)
        return dtype
    if dtype not in dtypes.FLOATING and op.dtypes <= dtypes.FLOATING:
        if op.name == "divide":
            return device.config.default_float
        return device.promote(dtype, dtypes.float32)
    if dtype is dtypes.bool and op.name not in _NOT_FOR_BOOL:
        return dtypes.int8
    given = " and ".join(str(o.dtype) if isinstance(o, Layout) else o.__name__ for o in operands)
    raise TypeError(f"{op.name}: not defined for {given}")


def _compare_signed_with_unsigned(op: Op, first: Leaf, second: Leaf) -> Expression:
    """No dtype holds both a uint64 and a negative number, so look at the sign first."""
    signed = first if first.dtype.category == "signed" else second
    zero = Constant(signed.dtype, 0)
    signs = (signed, zero) if signed is first else (zero, signed)
    unsigned = call(op.name, cast(first, dtypes.uint64), cast(second, dtypes.uint64))
    return call("where", call(op.name, *signs), unsigned, call("less", signed, zero))


def _as_promoted(name: str, device: Device, operand: Operand) -> Operand:
    """A NumPy scalar promotes as an array does, or as Python's if the device takes it as weak."""
    dtype = NUMPY_SCALARS.get(operand) if isinstance(operand, type) else None
    if dtype is None:
        return operand
    if device.is_weak(dtype):
        return _PYTHON_TYPES[dtype.category]
    device.require(name, dtype)
    return dense_layout((), dtype, device)


def _packer(dtype: DType, operands: Sequence[Operand]) -> Packer:
    """A float needs no conversion, which saves the most common scalar a call."""
    are_floats = all(isinstance(x, Layout) or issubclass(x, float) for x in operands)
    return pack_double if are_floats and dtype is dtypes.float64 else PACKERS[dtype]


def elementwise(op: Op, operands: Sequence[Operand]) -> Signature:
    """The signature of ``op`` on these operands. A NumPy scalar must be the only scalar."""
    layouts = [operand for operand in operands if isinstance(operand, Layout)]
    device = device_of(op.name, layouts)
    shape = broadcast_shapes(op.name, *(layout.shape for layout in layouts))
    promoted = [_as_promoted(op.name, device, operand) for operand in operands]
    dtype = packed = _working_dtype(op, device, promoted[:2])
    leaves: list[Leaf] = []
    for k, (operand, counts_as) in enumerate(zip(operands, promoted, strict=True)):
        if isinstance(operand, Layout):
            leaves.append(load(k, operand, shape))
        else:
            packed = counts_as.dtype if isinstance(counts_as, Layout) else dtype
            leaves.append(Parameter(packed, k))
    value: Expression
    if (
        op.result == "bool"
        and dtype in dtypes.FLOATING
        and {leaf.dtype.category for leaf in leaves} == {"signed", "unsigned"}
    ):
        value = _compare_signed_with_unsigned(op, *leaves)
    else:
        wanted = (dtype, dtype, dtypes.bool)
        value = call(op.name, *map(cast, leaves, wanted))
    operation = Map(device.layout(op.name, shape, value.dtype), value)
    return Signature(operation, _packer(packed, operands))


def small_power(layout: Layout, exponent: float) -> Operation:
    """``x ** exponent`` for one of the exponents listed above."""
    x = load(0, layout, layout.shape)
    root = call("radicand", x)
    square = call("square", x)
    values: dict[float, Expression] = {
        1: x,
        2: square,
        3: call("multiply", square, x),
        4: call("square", square),
        -1: call("reciprocal", x),
        -2: call("square", call("reciprocal", x)),
        0.5: call("sqrt", root),
        1.5: call("multiply", call("sqrt", root), root),
        2.5: call("multiply", call("multiply", call("sqrt", root), root), root),
        -0.5: call("rsqrt", root),
        -1.5: call("divide", call("rsqrt", root), root),
    }
    value = values[exponent]
    return Map(layout.device.layout("pow", layout.shape, layout.dtype), value)
