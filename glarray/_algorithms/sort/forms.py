"""Three stable sorts of the rows of a matrix whose dtype is real and has 32 or 64 bits.

Each row has at least two elements, and the whole matrix fits a binding.
"""

from typing import NamedTuple

from glarray import _dtypes as dtypes
from glarray._algorithms import group_scan
from glarray._algorithms.scan import scan
from glarray._dtypes import DType
from glarray._integers import ceil_div, ceil_log2
from glarray._kernels.library import read_glsl
from glarray._kernels.primitive import Primitive
from glarray._kernels.types import representation
from glarray._recording.creation import indices, unwritten
from glarray._recording.evaluation import evaluate
from glarray._recording.primitives import Constants, Value, compute, record_kernel
from glarray._recording.tensor import Tensor, full
from glarray._recording.transfer import item
from glarray._runtime.device import Device

_KEY = Primitive(
    "sort_key", "$K element($T value) { return directed_key_$T(value, $descending != 0); }", size=6
)
_MERGE = Primitive("merge", read_glsl(__package__, "merge.glsl"))
_ROWS = Primitive("sort_rows", read_glsl(__package__, "rows.glsl"))
_HISTOGRAM = Primitive("radix_count", read_glsl(__package__, "digit.glsl", "histogram.glsl"))
_ENDS = Primitive("radix_ends", read_glsl(__package__, "ends.glsl"))
_DISTRIBUTE = group_scan.primitive(
    "radix_distribute",
    read_glsl(__package__, "digit.glsl"),
    read_glsl(__package__, "distribute.glsl"),
)
_SETTLE = Primitive("radix_settle", read_glsl(__package__, "settle.glsl"))

_KEYS = {1: dtypes.uint32, 2: dtypes.uint64}  # by the words of a value
DIGIT_BITS = 8
_GROUP_DIGITS = 4  # whose counts one work group sums; the least radix
_LEAST_SPAN = 4
_FEW_SPANS = 16
_SETTLE_ITEMS, _SETTLE_REACH = 8, 64
_ROW_GROUPS = (256, 1024)  # only two sizes of work group, so that few programs are compiled
_UNUSED = (1, 1)  # the shape of an output that a kernel is told to leave alone


class Request(NamedTuple):
    """The direction, and which results are wanted."""

    descending: bool
    values: bool
    order: bool


class Sorted(NamedTuple):
    """The sorted values, and where each was. One that was not asked for holds nothing of use."""

    values: Tensor
    order: Tensor


def key_dtype(dtype: DType) -> DType:
    """The unsigned dtype of the keys that stand for ``dtype``."""
    return _KEYS[representation(dtype).words]


def keys_of(x: Tensor, *, descending: bool) -> Tensor:
    """Unsigned integers whose ascending order is the wanted order of ``x``."""
    dtype = key_dtype(x.dtype)
    return compute(
        _KEY,
        x.shape,
        dtype,
        operands=[x],
        axes=(),
        values={"descending": int(descending)},
        constants={"T": x.dtype, "K": dtype},
    )


def merge_order(keys: Tensor) -> Tensor:
    """The portable form: the int32 order of uint32 keys, in one pass for each doubling."""
    length = keys.shape[1]
    # With its index in the low word, a key is unique and brings its origin along.
    merged = keys.astype(dtypes.uint64) << 32 | indices(keys.shape, 1, dtypes.uint64, keys.device)
    for level in range(ceil_log2(length)):
        merged = compute(
            _MERGE,
            keys.shape,
            dtypes.uint64,
            arrays={"keys": merged},
            values={"width": 1 << level, "length": length},
            loops=32,
        )
    return merged.astype(dtypes.int32)


def row_threads(device: Device, dtype: DType, length: int) -> int:
    """The invocations that sort such a row in shared memory, or 0 if it is too long."""
    config = device.config
    items = config.tuning.sort_row_items
    most = min(config.max_invocations, config.shared_bytes // (dtype.itemsize * items))
    sizes = [min(threads, most, config.tuning.sort_group) for threads in _ROW_GROUPS]
    return next((threads for threads in sizes if threads * items >= length), 0)


def shared_sort(x: Tensor, request: Request) -> Sorted:
    """The tuned form for short rows, in one launch."""
    (rows, length), items = x.shape, x.device.config.tuning.sort_row_items
    threads = row_threads(x.device, x.dtype, length)
    group_rows, levels = threads * items // length, length.bit_length()
    index = x.device.config.default_int
    results = record_kernel(
        _ROWS,
        ceil_div(rows, group_rows),
        arrays={"x": x},
        outputs={
            "values": (x.shape if request.values else _UNUSED, x.dtype),
            "order": (x.shape if request.order else _UNUSED, index),
        },
        values={
            "rows": rows,
            "length": length,
            "group_rows": group_rows,
            "descending": int(request.descending),
            "keep_values": int(request.values),
            "keep_order": int(request.order),
        },
        constants={
            "T": x.dtype,
            "K": key_dtype(x.dtype),
            "I": index,
            "THREADS": threads,
            "ITEMS": items,
        },
        loops=(levels + 3) ** 2 * items,
        work=8 * threads * items * levels**2,
    )
    return Sorted(*results)


def radix_sort(x: Tensor, request: Request, least: int, bits: int, shift: int = 0) -> Sorted:
    """The tuned form for long rows, whose keys are less than ``2**bits`` above ``least``.

    It ignores the lowest ``shift`` of those bits.
    It is a least-significant-digit radix sort. A row is cut into tiles, which fit shared memory,
    and consecutive tiles form a span. Each pass counts the digits with a work group for each span,
    scans the spans' counts, and moves the elements with a work group for each tile.
    """
    (rows, length), device, key = x.shape, x.device, key_dtype(x.dtype)
    tuning = device.config.tuning
    wanted = tuning.radix_wide_items if key is dtypes.uint64 else tuning.radix_items
    items = group_scan.items_that_fit(device, key.itemsize, wanted)
    tiles = ceil_div(length, group_scan.THREADS * items)
    span_tiles = min(max(ceil_div(rows * tiles, tuning.radix_spans), _LEAST_SPAN), tiles)
    spans = ceil_div(tiles, span_tiles)
    passes = ceil_div(bits - shift, DIGIT_BITS)
    digit_bits = ceil_div(bits - shift, passes)  # fewer digits make longer runs to write
    radix = max(1 << digit_bits, _GROUP_DIGITS)
    constants: Constants = {
        "T": x.dtype,
        "K": key,
        "KEY_WORDS": representation(key).words,
        "ITEMS": items,
    }
    order = unwritten(_UNUSED, dtypes.int32, device)
    for number in range(passes):
        values: dict[str, Value] = {
            "tiles": tiles,
            "spans": spans,
            "span_tiles": span_tiles,
            "radix": radix,
            "length": length,
            "descending": int(request.descending),
            "least": (least, key),
            "shift": shift + number * digit_bits,
        }
        (counts,) = record_kernel(
            _HISTOGRAM,
            rows * spans,
            arrays={"x": x},
            outputs={"counts": ((rows, spans + tiles, radix), dtypes.int32)},
            values=values,
            constants=constants,
            loops=(2 * items + 8) * span_tiles,
            work=32 * group_scan.THREADS * items * span_tiles,
        )
        ends = _running_counts(counts[:, :spans])
        keep_values = request.values or number < passes - 1
        x, order = record_kernel(
            _DISTRIBUTE,
            rows * tiles,
            arrays={"x": x, "counts": counts, "ends": ends, "earlier_order": order},
            outputs={
                "values": (x.shape if keep_values else _UNUSED, x.dtype),
                "order": (x.shape if request.order else _UNUSED, dtypes.int32),
            },
            values={**values, "keep_values": int(keep_values), "is_first": int(number == 0)},
            constants={**constants, "ORDERED": int(request.order)},
            loops=16 * items + 128,
            work=256 * group_scan.THREADS * items,
        )
        if rows * length >= tuning.radix_eager_size:
            evaluate([x, order])
    return Sorted(x, order)


def settled(nearly: Sorted, request: Request, least: int, shift: int) -> Sorted | None:
    """Finish a ``radix_sort`` of 64-bit keys with a ``shift``, if it left few alike."""
    x = nearly.values
    (rows, length), device = x.shape, x.device
    items = group_scan.items_that_fit(device, 8, _SETTLE_ITEMS)
    tiles = ceil_div(length, group_scan.THREADS * items)
    unsettled = full((), 0, dtypes.int32, device)
    results = record_kernel(
        _SETTLE,
        rows * tiles,
        arrays={"x": x, "earlier_order": nearly.order},
        updates={"unsettled": unsettled},
        outputs={
            "values": (x.shape if request.values else _UNUSED, x.dtype),
            "order": (x.shape if request.order else _UNUSED, dtypes.int32),
        },
        values={
            "tiles": tiles,
            "length": length,
            "descending": int(request.descending),
            "least": (least, dtypes.uint64),
            "shift": shift,
            "keep_values": int(request.values),
            "keep_order": int(request.order),
        },
        constants={"T": x.dtype, "ITEMS": items, "REACH": _SETTLE_REACH},
        loops=(2 * _SETTLE_REACH + 1) * items,
        work=4 * _SETTLE_REACH * group_scan.THREADS * items,
    )
    return None if item(unsettled) else Sorted(*results)


def _running_counts(counts: Tensor) -> Tensor:
    """The scan of the middle axis, in one launch where a general scan would take up to five."""
    rows, spans, radix = counts.shape
    if spans == 1:
        return counts
    if spans <= _FEW_SPANS:
        return scan("add", counts, 1, dtypes.int32)
    row_groups = radix // _GROUP_DIGITS
    return record_kernel(
        _ENDS,
        rows * row_groups,
        arrays={"counts": counts},
        outputs={"ends": ((rows, spans, radix), dtypes.int32)},
        values={"spans": spans, "row_groups": row_groups},
        constants={"DIGITS": _GROUP_DIGITS},
        loops=spans + 128,
        work=32 * _GROUP_DIGITS * spans,
    )[0]
