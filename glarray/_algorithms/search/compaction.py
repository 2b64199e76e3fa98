"""Stream compaction: the indices of the true elements of a mask."""

from weakref import ref

from glarray import _dtypes as dtypes
from glarray._algorithms import group_scan
from glarray._algorithms.scan import scan
from glarray._algorithms.search.binary import searchsorted
from glarray._graph.node import Cell
from glarray._integers import ceil_div
from glarray._kernels.library import read_glsl
from glarray._kernels.splitter import binding_elements, halve
from glarray._recording.creation import arange, concatenate, place_dtype, unwritten
from glarray._recording.primitives import fits, record_kernel
from glarray._recording.reductions import in_halves, reduce
from glarray._recording.tensor import Tensor
from glarray._recording.transfer import item

_COMPACT = group_scan.primitive("compact", read_glsl(__package__, "compact.glsl"))

_COMPACT_ITEMS = 16
_LONGEST_SPAN = 128  # tiles, which bounds its loops
_MEMORY_SHARE = 64  # a list that might need more of the memory waits until its length is known
_MOST_SPARE = 1 << 22  # elements, that the list may keep without using them


def true_indices(mask: Tensor) -> Tensor:
    """The indices at which a boolean vector is true, in the ``place_dtype`` of its length.

    The latest mask keeps them, since ``x[mask]`` is seldom without a ``y[mask]``.
    """
    node = mask.cell.node
    if not (mask.layout.dense and mask.size == node.layout.size):
        return _list_true(mask)
    if (places := node.true_places) is None:
        device = mask.device
        if device.listed_mask and (earlier := device.listed_mask()):
            earlier.true_places = None
        listed = _list_true(Tensor(Cell.at(node), mask.layout))
        places = node.true_places = listed.cell.node, listed.size
        device.listed_mask = ref(node)
    whole, count = places
    return Tensor(Cell.at(whole), whole.layout).reshape((whole.layout.size,))[:count]


def _list_true(mask: Tensor) -> Tensor:
    """The result is at the start of its node."""
    length, dtype, device = mask.size, place_dtype(mask.size), mask.device
    if not length:
        return unwritten((0,), dtype, device)
    if length > binding_elements(device.config, dtypes.int32) or not fits(mask):
        first, second = in_halves([mask], 0, true_indices)
        return concatenate([first, second.astype(dtype) + halve(length)], 0, dtype)
    if group_scan.is_available(device):
        return _compact(mask)
    ends = scan("add", mask, 0, dtype)
    return searchsorted(ends, arange(int(item(ends[-1]).real), dtype, device), right=True)


def _compact(mask: Tensor) -> Tensor:
    items = group_scan.items_that_fit(mask.device, 4, _COMPACT_ITEMS)
    tiles = ceil_div(mask.size, group_scan.THREADS * items)

    span_tiles = min(ceil_div(tiles, mask.device.config.tuning.radix_spans), _LONGEST_SPAN)
    spans = ceil_div(tiles, span_tiles)
    words = unwritten((spans + tiles * group_scan.THREADS,), dtypes.int32, mask.device)

    def run(room: int, *, packs: bool, unpacks: bool) -> list[Tensor]:
        return record_kernel(
            _COMPACT,
            (spans,) * (packs + unpacks),
            arrays={"mask": mask},
            updates={"words": words},
            outputs={"places": ((room,), dtypes.int32), "total": ((), dtypes.int32)},
            values={
                "length": mask.size,
                "tiles": tiles,
                "spans": spans,
                "span_tiles": span_tiles,
                "packing": spans * packs,
            },
            constants={"ITEMS": items},
            loops=(2 * items + 32) * _LONGEST_SPAN + 128,
            work=16 * group_scan.THREADS * items * span_tiles,
        )

    if mask.size * dtypes.int32.itemsize * _MEMORY_SHARE > mask.device.driver.budget:
        run(1, packs=True, unpacks=False)
        count = int(item(reduce("add", words[:spans], [0])).real)
        return run(count, packs=False, unpacks=True)[0] if count else words[:0].copy()
    places, total = run(mask.size, packs=True, unpacks=True)
    found = places[: int(item(total).real)]
    return found if found.size and mask.size - found.size <= _MOST_SPARE else found.copy()
