"""Joins tensors: as elementwise work where a kernel can read all the parts, or else by writes."""

from collections.abc import Sequence
from functools import cache
from math import prod

from glarray import _dtypes as dtypes
from glarray._dtypes import DType
from glarray._graph.access import span
from glarray._graph.layout import Layout
from glarray._graph.makers import memoize
from glarray._graph.operation import Operation
from glarray._graph.scalars import PACKERS
from glarray._kernels.primitive import Primitive
from glarray._kernels.splitter import binding_elements
from glarray._recording.creation import concatenate
from glarray._recording.primitives import portable_operation
from glarray._recording.tensor import Tensor, record_as

_MOST_PARTS = 6  # each number of them is a kernel of its own


@cache
def _primitive(parts: int) -> Primitive:
    lines = ["$T element(int outer, int index, int inner) {"]
    for k in range(parts - 1):
        lines += [f"    if (index < $size{k}) return $x{k}(outer, index, inner);"]
        lines += [f"    index -= $size{k};"]
    lines += [f"    return $x{parts - 1}(outer, index, inner);", "}"]
    return Primitive("concat", "\n".join(lines), size=parts, reads="each once")


def _join_of(parts: tuple[Layout, ...], axis: int) -> tuple[Operation, Layout] | tuple[None, None]:
    """The kernel that joins views of one dtype and the layout of its result, if one kernel can."""
    first, length = parts[0], sum(part.shape[axis] for part in parts)
    before, after = first.shape[:axis], first.shape[axis + 1 :]
    result = first.device.layout("concat", (*before, length, *after), first.dtype)
    reach = binding_elements(first.device.config, first.dtype)
    arrays = []
    for number, part in enumerate(parts):
        folded = part.reshaped((prod(before), part.shape[axis], prod(after)))
        if folded is None or max(span(part.access), result.size) > reach:
            return None, None
        arrays.append((f"x{number}", folded))
    operation = portable_operation(
        _primitive(len(parts)),
        ((prod(before), length, prod(after)), first.dtype, first.device),
        (0, 1, 2),
        (),
        tuple(arrays),
        tuple([(f"size{k}", "int32") for k in range(len(parts) - 1)]),
        (("T", first.dtype),),
    )
    return operation, result


def join(parts: Sequence[Tensor], axis: int, dtype: DType) -> Tensor:
    """Join tensors whose other axes agree, along one that is not negative.

    A few parts make one elementwise op, which fuses with what computes them and with what follows.
    """
    filled = [part for part in parts if part.layout.size]
    if 1 < len(filled) <= min(_MOST_PARTS, parts[0].device.config.abilities.most_inputs - 1):
        filled = [part.astype(dtype) for part in filled]
        operation, layout = memoize(_join_of, tuple([part.layout for part in filled]), axis)
        if operation is not None:
            sizes = [PACKERS[dtypes.int32](part.shape[axis]) for part in filled[:-1]]
            return record_as(operation, layout, *filled, *sizes)
    return concatenate(parts, axis, dtype)
