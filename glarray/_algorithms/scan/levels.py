"""The reduce-then-scan algorithm, in a portable and a tuned form.

A scan has levels: the total of each block, the scan of those totals, and each block again after
its carry. The order of the operations depends only on the shape, so every run gives the same
bits. Private functions take three axes and scan the middle one.
"""

from collections.abc import Callable
from math import prod
from typing import NamedTuple

from glarray import _dtypes as dtypes
from glarray._algorithms.products import running_product
from glarray._algorithms.work_groups import largest_group, worthwhile_items
from glarray._dtypes import DType
from glarray._graph.access import dense_strides
from glarray._integers import ceil_div, ceil_log2
from glarray._kernels.library import read_glsl
from glarray._kernels.primitive import Primitive
from glarray._kernels.reduction import identity
from glarray._kernels.splitter import axis_to_split
from glarray._kernels.types import width
from glarray._recording.creation import concatenate, require_storable, unwritten
from glarray._recording.primitives import Constants, compute, is_tuned, record_kernel
from glarray._recording.reductions import in_halves
from glarray._recording.replay import replayed
from glarray._recording.tensor import Tensor, apply, full

_BLOCKS = Primitive("scan", read_glsl(__package__, "blocks.glsl"))
_ROWS = Primitive("scan_rows", read_glsl(__package__, "rows.glsl"))
_COLUMNS = Primitive("scan_columns", read_glsl(__package__, "columns.glsl"))

_SHORT_BLOCK = 16  # every form takes an axis this short in one go, from left to right
_COALESCED = 8  # the neighbouring columns that fill a memory transaction


class _Form(NamedTuple):
    """``level(carries, lead)`` scans blocks, or gives their totals if ``carries`` is None."""

    block: int
    level: Callable[[Tensor | None, int], Tensor]


@replayed
def scan(name: str, x: Tensor, axis: int, dtype: DType, *, initial: bool = False) -> Tensor:
    """The running ``add``, ``multiply``, ``maximum`` or ``minimum`` of ``x`` cast to ``dtype``.

    With ``initial`` the axis is one longer, and starts with the op's identity.
    """
    axis %= x.ndim
    before, length, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
    shape = (*before, length + initial, *after)
    if not x.size:
        return full(shape, identity(name, dtype), dtype, x.device)
    folded = x.reshape((prod(before), length, prod(after)))
    if name == "multiply" and dtype in dtypes.FLOATING and length > _SHORT_BLOCK:
        products = running_product(folded.astype(dtype), _scan)
        return _after_identity(name, products, initial).reshape(shape)
    return _scan(name, folded, dtype, initial).reshape(shape)


def _after_identity(name: str, result: Tensor, lead: int) -> Tensor:
    """``result``, with the op's identity before it if ``lead`` is 1."""
    if not lead:
        return result
    (outer, _, inner), dtype = result.shape, result.dtype
    first = full((outer, 1, inner), identity(name, dtype), dtype, result.device)
    return concatenate([first, result], 1, dtype)


def _scan(name: str, x: Tensor, dtype: DType, lead: int = 0) -> Tensor:
    """Scan the totals of the blocks by recursion, then each block from the total before it.

    ``lead`` is 1 if the result starts with the identity. What no binding reaches goes in halves.
    """
    outer, length, inner = x.shape
    if length == 1:
        return _after_identity(name, x.astype(dtype).copy(), lead)
    shape = (outer, length + lead, inner)
    walks = [(x.layout.strides, x.dtype), (dense_strides(shape), dtype)]
    axis = axis_to_split(x.device.config, shape, walks)
    if axis is not None:
        require_storable(shape, dtype, x.device)
        first, second = in_halves([x], axis, lambda half: _scan(name, half, dtype))
        if axis == 1:
            second = apply(name, first[:, -1:], second)
        return _after_identity(name, concatenate([first, second], axis, dtype), lead)

    constants: Constants = {"OP": name, "T": x.dtype, "A": dtype}
    tuned = is_tuned(x.device)
    form = _tuned(x, dtype, constants) if tuned else _portable(x, dtype, constants)
    if length > form.block:
        carries = _scan(name, form.level(None, 0), dtype)
    else:
        carries = _no_carries(x, dtype)
    if not tuned:
        return _after_identity(name, form.level(carries, 0), lead)
    result = form.level(carries, lead)
    if lead:
        result[:, 0] = identity(name, dtype)
    return result


def _no_carries(x: Tensor, dtype: DType) -> Tensor:
    return unwritten((1, 1, 1), dtype, x.device)


def _portable(x: Tensor, dtype: DType, constants: Constants) -> _Form:
    """Each element of a level combines its block by itself, from the start of the block."""
    outer, length, inner = x.shape

    def level(carries: Tensor | None, _: int) -> Tensor:
        entries = (length - 1) // _SHORT_BLOCK if carries is None else length
        return compute(
            _BLOCKS,
            (outer, entries, inner),
            dtype,
            arrays={"x": x, "carries": _no_carries(x, dtype) if carries is None else carries},
            values={"totals_only": int(carries is None)},
            constants={**constants, "BLOCK": _SHORT_BLOCK},
            loops=_SHORT_BLOCK,
        )

    return _Form(_SHORT_BLOCK, level)


def _tuned(x: Tensor, dtype: DType, constants: Constants) -> _Form:
    """Choose between the two tuned kernels, and the length of a block.

    Along the last axis, a work group scans a tile in shared memory: one block of a long row, or
    several short rows, each padded to ``2**row_bits``. Elsewhere each invocation walks down one
    block of one column, so that neighbouring invocations read neighbouring elements.
    """
    (outer, length, inner), config = x.shape, x.device.config
    tuning, itemsize = config.tuning, width(dtype)
    threads = largest_group(x.device, tuning.scan_group)
    items = worthwhile_items(x.device, tuning.scan_run_bytes // itemsize)
    while items > 1 and threads * (items + 2) * itemsize > config.shared_bytes:
        items //= 2
    by_rows = inner == 1 and length > _SHORT_BLOCK and items > 1
    if by_rows:
        row_bits = ceil_log2(max(min(length, threads * items), items))
        block, group_rows = threads * items, (threads * items) >> row_bits
        values = {"row_bits": row_bits}
    else:
        block = _SHORT_BLOCK
        if inner >= _COALESCED:
            share = x.size // tuning.scan_invocations
            block = min(max(share, 2 * _SHORT_BLOCK), tuning.scan_longest_walk)
        values = {"inners": inner, "block_length": block}

    def level(carries: Tensor | None, lead: int) -> Tensor:
        # No block follows the last, so its total is not needed.
        blocks = (length - 1) // block + (carries is not None)
        entries = blocks if carries is None else length + lead
        groups = (
            ceil_div(outer, group_rows) * blocks
            if by_rows
            else ceil_div(outer * blocks * inner, threads)
        )
        (result,) = record_kernel(
            _ROWS if by_rows else _COLUMNS,
            groups,
            arrays={"x": x, "carries": _no_carries(x, dtype) if carries is None else carries},
            outputs={"result": ((outer, entries, inner), dtype)},
            values={
                **values,
                "outers": outer,
                "length": length,
                "blocks": blocks,
                "lead": lead,
                "totals_only": int(carries is None),
            },
            constants={**constants, "THREADS": threads, "ITEMS": items},
            loops=8 * items if by_rows else 3 * block,
            work=32 * threads * (items if by_rows else block),
        )
        return result

    return _Form(block, level)
