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
from glarray._recording.reductions import in_halves
from glarray._recording.tensor import Tensor
from glarray._recording.transfer import item

_COMPACT = group_scan.primitive("compact", read_glsl(__package__, "compact.glsl"))

_COMPACT_ITEMS = 16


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
        places = _list_true(Tensor(Cell.at(node), mask.layout)).copy().cell.node
        node.true_places, device.listed_mask = places, ref(node)
    return Tensor(Cell.at(places), places.layout).reshape((places.layout.size,))


def _list_true(mask: Tensor) -> Tensor:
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

    def run(ends: Tensor, size: int, *, totals_only: bool) -> Tensor:
        return record_kernel(
            _COMPACT,
            tiles,
            arrays={"mask": mask, "ends": ends},
            outputs={"result": ((size,), dtypes.int32)},
            values={"length": mask.size, "totals_only": int(totals_only)},
            constants={"ITEMS": items},
            loops=3 * items + 32,
            work=32 * group_scan.THREADS * items,
        )[0]

    counts = run(unwritten((1,), dtypes.int32, mask.device), tiles, totals_only=True)
    ends = scan("add", counts, 0, dtypes.int32)
    total = int(item(ends[-1]).real)
    return run(ends, total, totals_only=False) if total else counts[:0].copy()
