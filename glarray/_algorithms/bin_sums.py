"""Sums by bin with integer atomics, so that every run gives the same bits without a sort.

A bin of floats keeps 96 bits below the leading bit of its largest term, and rounds only at the end.
"""

import numpy as np

from glarray import _dtypes as dtypes
from glarray._algorithms.work_groups import (
    has_shared_memory,
    largest_group,
    most_counters,
    worthwhile_items,
)
from glarray._dtypes import DType
from glarray._integers import ceil_div, floor_power_of_two, round_up
from glarray._kernels.library import read_glsl
from glarray._kernels.primitive import Primitive
from glarray._kernels.splitter import binding_elements
from glarray._kernels.types import representation
from glarray._recording.creation import arange
from glarray._recording.primitives import Constants, compute, make_complex, reachable, record_kernel
from glarray._recording.reductions import reduce
from glarray._recording.replay import replayed
from glarray._recording.tensor import Tensor, apply, full

_AHEAD = 4
_ADD = Primitive(
    "bin_sums", read_glsl(__package__, "bin_sums.glsl"), prologue=("bins", "terms"), copies=_AHEAD
)
_AS_FLOAT = Primitive("bin_total", read_glsl(__package__, "bin_total.glsl"), size=40)

_FLOAT_WORDS = 4  # of a bin
_MOST_COPIES = 32  # of a bin in shared memory
_LEAST_PER_COUNTER = 64  # terms, for a copy of a bin in memory
_MOST_TURNS = 256  # terms of one invocation, each of which may have a loop
_SHARED_WORK, _SCATTERED_WORK = 64, 4096  # of one term: a few atomics
_LEAST_TERMS = 1 << 12  # fewer are sorted in one work group
_CACHED_BINS = 1 << 21


def suits(bins: Tensor, length: int, dtype: DType) -> bool:
    """Whether this beats a sort, for terms of ``dtype`` in so many bins."""
    size, config = bins.size, bins.device.config
    return (
        has_shared_memory(bins.device)
        and dtype is not dtypes.bool
        and _LEAST_TERMS <= size <= binding_elements(config, dtypes.promote(dtype, dtypes.int64))
        and length <= max(size // _FLOAT_WORDS, min(_FLOAT_WORDS * size, _CACHED_BINS))
        and _FLOAT_WORDS * max(length, min(size, config.tuning.atomic_counters))
        <= binding_elements(config, dtypes.uint32)
    )


def _slots(bins: Tensor, words: int) -> int:
    """The bins, or copies of them, that fit shared memory."""
    return most_counters(bins.device) // words


def _add(bins: Tensor, terms: Tensor, updates: dict[str, Tensor], kind: Constants) -> None:
    (length, words), device = updates["sums"].shape, bins.device
    group, slots = largest_group(device, device.config.tuning.counting_group), _slots(bins, words)
    items = worthwhile_items(device, _AHEAD)
    span = group * items
    if length <= slots:  # enough terms to repay adding each bin to memory
        fair_share = max(bins.size // device.config.tuning.counting_spans, 4 * length)
        span = min(round_up(fair_share, span), group * _MOST_TURNS)
    groups = ceil_div(bins.size, span)
    copies = min(floor_power_of_two(max(slots // length, 1)), _MOST_COPIES)
    record_kernel(
        _ADD,
        (groups,) * len(updates),
        arrays={"bins": reachable(bins), "terms": reachable(terms)},
        updates=updates,
        values={
            "count": bins.size,
            "length": length,
            "groups": groups,
            "span": span,
            "copies": copies,
        },
        constants={
            **kind,
            "T": terms.dtype,
            "GROUP": group,
            "ITEMS": items,
            "WORDS": words,
            "SLOTS": slots if length <= slots else 0,
        },
        loops=_MOST_TURNS + 3 * slots // group + _MOST_COPIES,
        work=span * (_SHARED_WORK if length <= slots else _SCATTERED_WORK),
    )


def _integer_sums(bins: Tensor, terms: Tensor, length: int) -> Tensor:
    sums = full((length, representation(terms.dtype).words), 0, dtypes.uint32, bins.device)
    absent = dict.fromkeys(["PRECISION", "NOT_FINITE", "exponents", "max_exponents"], 0)
    _add(bins, terms, {"sums": sums}, absent)
    if sums.shape[1] == 1:
        return sums[:, 0].astype(terms.dtype)
    low, high = (sums[:, word].astype(dtypes.uint64) for word in range(2))
    return (high << 32 | low).astype(terms.dtype)


def _float_sums(bins: Tensor, terms: Tensor, length: int) -> Tensor:
    device, limits = terms.device, np.finfo(terms.dtype.dtype)
    exponents = full((length,), 0, dtypes.uint32, device)
    sums = full((length, _FLOAT_WORDS), 0, dtypes.uint32, device)
    not_finite = 2 * limits.maxexp - 1
    kind = {"PRECISION": limits.nmant, "NOT_FINITE": not_finite}
    _add(bins, terms, {"exponents": exponents, "sums": sums}, kind)
    return compute(
        _AS_FLOAT,
        (length,),
        terms.dtype,
        operands=[exponents],
        arrays={"sums": sums},
        constants={**kind, "T": terms.dtype, "BIAS": limits.maxexp - 1},
    )


@replayed
def bin_sums(bins: Tensor, terms: Tensor, length: int) -> Tensor:
    """The sum of a vector in each of ``length`` bins, given as int32, if that ``suits``."""
    if terms.dtype in dtypes.COMPLEX:
        return make_complex(*(bin_sums(bins, apply(p, terms), length) for p in ("real", "imag")))
    is_float, device = terms.dtype in dtypes.FLOATING, bins.device
    add = _float_sums if is_float else _integer_sums
    words = _FLOAT_WORDS if is_float else representation(terms.dtype).words
    # In memory too a bin may have copies, so that atomics on a frequent one do not queue.
    counters = min(device.config.tuning.atomic_counters, bins.size // _LEAST_PER_COUNTER)
    copies = floor_power_of_two(counters // length)
    if length <= _slots(bins, words) or copies <= 1:
        return add(bins, terms, length)
    copy = arange(bins.size, dtypes.int32, device) & (copies - 1)
    sums = add(bins * copies + copy, terms, length * copies)
    return reduce("add", sums.reshape((length, copies)), [1])
