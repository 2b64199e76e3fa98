"""The elements of a few ranks, and partitions around them. Long rows are not sorted for that."""

from collections.abc import Sequence

from glarray import _dtypes as dtypes
from glarray._algorithms.sort import forms
from glarray._algorithms.sort.route import argsort, as_rows, like, sort
from glarray._algorithms.work_groups import (
    has_shared_memory,
    largest_group,
    most_counters,
    worthwhile_items,
)
from glarray._integers import ceil_div, floor_log2, round_up
from glarray._kernels.library import read_glsl
from glarray._kernels.primitive import Primitive
from glarray._kernels.splitter import binding_elements
from glarray._kernels.types import representation
from glarray._recording.indexing import gather
from glarray._recording.primitives import fits, record_kernel
from glarray._recording.replay import replayed
from glarray._recording.tensor import Tensor, full

_SELECT = Primitive("select", read_glsl(__package__, "select.glsl"))

_TARGETS = (3, 5, 8)  # each number of them is a program to compile
_LEAST_SPAN, _LONGEST_SPAN = 1 << 13, 1 << 19
_ELEMENTS_PER_COUNTER = 2
_AHEAD = 8


def selects(rows: Tensor, count: int) -> bool:
    """Whether finding so many ranks of each row is quicker than sorting it."""
    if rows.dtype in dtypes.COMPLEX or not 0 < count <= _TARGETS[-1]:
        return False
    device, wide = rows.device, representation(rows.dtype).sorted_as
    return (
        rows.size >= device.config.tuning.radix_least_size
        and has_shared_memory(device)
        and not forms.row_threads(device, wide, rows.shape[1])
        and rows.size <= binding_elements(device.config, wide)
    )


@replayed
def select(rows: Tensor, ranks: tuple[int, ...]) -> Tensor:
    """For each row, the elements that sorting would put at ``ranks``, given ``selects``."""
    x = rows.astype(representation(rows.dtype).sorted_as)
    x = x if x.layout.strides[1] == 1 and fits(x) else x.copy()
    (count, length), device = x.shape, x.device
    targets = next(number for number in _TARGETS if number >= len(ranks))
    padded = [*ranks, *[ranks[0]] * (_TARGETS[-1] - len(ranks))]
    group = largest_group(device, device.config.tuning.counting_group)
    fair_share = x.size // device.config.tuning.counting_spans
    span = round_up(min(max(fair_share, _LEAST_SPAN), _LONGEST_SPAN, length), group)
    spans, words = ceil_div(length, span), representation(x.dtype).words
    counters = most_counters(device)
    most_bits = floor_log2(min(counters, span // _ELEMENTS_PER_COUNTER) // targets)
    passes = ceil_div(32 * words, most_bits)
    bits = ceil_div(32 * words, passes)
    found, _ = record_kernel(
        _SELECT,
        (count * spans, count) * passes,
        arrays={"x": x},
        updates={"counts": full((count, targets + (targets << bits)), 0, dtypes.int32, device)},
        outputs={
            "found": ((count, targets), x.dtype),
            "prefixes": ((count, targets), dtypes.uint64),
        },
        values={
            "rows": count,
            "length": length,
            "spans": spans,
            "span_length": span,
            "digit_bits": bits,
            **{f"rank{number}": rank for number, rank in enumerate(padded)},
        },
        constants={
            "T": x.dtype,
            "K": forms.key_dtype(x.dtype),
            "KEY_WORDS": words,
            "FLOATING": int(x.dtype in dtypes.FLOATING),
            "SIGNED": int(x.dtype not in dtypes.UNSIGNED),
            "GROUP": group,
            "TARGETS": targets,
            "COUNTERS": counters,
            "ITEMS": worthwhile_items(device, _AHEAD),
        },
        loops=span // group + 1024,
        work=32 * span,
    )
    return found[:, : len(ranks)].astype(rows.dtype)


def _partition_order(rows: Tensor, ranks: Sequence[int]) -> Tensor:
    """One stable pass by how each element compares with those of the ranks."""
    wide = rows.astype(representation(rows.dtype).sorted_as)
    keys, pivots = (forms.keys_of(x, descending=False) for x in (wide, select(wide, tuple(ranks))))
    sides = full((), 0, dtypes.uint8, rows.device)
    for number in range(len(ranks)):
        pivot = pivots[:, number, None]
        sides = sides + (keys > pivot) + (keys >= pivot)
    return argsort(sides)


def argpartition(x: Tensor, axis: int, ranks: Sequence[int]) -> Tensor:
    """An order along ``axis`` in which each of ``ranks`` splits the elements as sorting does."""
    rows = as_rows(x, axis)
    return like(
        x, axis, _partition_order(rows, ranks) if selects(rows, len(ranks)) else argsort(rows)
    )


def partition(x: Tensor, axis: int, ranks: Sequence[int]) -> Tensor:
    """The elements in the order of ``argpartition``."""
    rows = as_rows(x, axis)
    if not selects(rows, len(ranks)):
        return like(x, axis, sort(rows))
    return like(x, axis, gather(rows, [0, _partition_order(rows, ranks)], rows.shape))
