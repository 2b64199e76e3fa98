"""Reads and writes at computed places: gather, scatter and roll.

Both ``gather`` and ``scatter`` take one coordinate for each axis of the tensor. A coordinate is
either an integer tensor that broadcasts to ``shape``, in which a negative index counts from the
end, or the number of the axis of ``shape`` whose own index is used. Neither checks bounds.
"""

from collections.abc import Iterator, Sequence
from math import prod
from struct import Struct
from typing import Literal

from glarray import _dtypes as dtypes
from glarray._dtypes import Scalar
from glarray._graph.access import Shape, merged, reach, span
from glarray._graph.expression import Constant, Expression, Load
from glarray._graph.layout import Layout
from glarray._graph.makers import Late, memoize
from glarray._graph.operation import Map, Operation, Update
from glarray._integers import ceil_div
from glarray._kernels.calls import call, cast
from glarray._kernels.primitive import Primitive
from glarray._kernels.splitter import binding_elements
from glarray._recording.creation import (
    INT32_LIMIT,
    arange,
    concatenate,
    place_dtype,
    position,
    unwritten,
)
from glarray._recording.primitives import compute, portable_operation
from glarray._recording.ranges import Range, known_bounds, note_bounds, range_of_dtype
from glarray._recording.signatures import device_of, load
from glarray._recording.tensor import (
    Tensor,
    apply,
    exclusive,
    full,
    record,
    record_as,
    require_writable,
    where,
)
from glarray._recording.transfer import extremes, is_violated, to_host
from glarray._runtime import tracing

Coordinate = Tensor | int
Combine = Literal["add", "max"] | None

_MOST_PASSES = 4  # each walks all the indices, which is wasted on those that are in order
_FILLS_PER_SCATTER = 4  # elements in order, that take less time than a store at a random place

_MOST_MEASURED_AHEAD = 1 << 22  # elements, which take about as long as a read-back

_pack_index = Struct("<i").pack
_GATHER = Primitive(
    "gather", source="$T element(int place) { return $x(place); }", size=2, reads="one a call"
)
_GATHER_MORE = Primitive(
    "gather",
    source="""$T element(int index, int place) {
    int inside = place - $start;
    return uint(inside) < uint($length) ? $x(inside) : $earlier(index);
}""",
    size=4,
)
_ROLL = Primitive(
    "roll",
    source="""$T element(int outer, int index, int inner) {
    int source = index - $shift;
    return $x(outer, source < 0 ? source + $length : source, inner);
}""",
    size=4,
    reads="each once",
)


def _extremes(index: Tensor) -> Range:
    if index.cell.node.host is not None:
        host = to_host(index)
        return int(host.min()), int(host.max())
    low, high = extremes(index)
    return int(low), int(high)


def _lies_within(found: Range | None, enough: Range | None) -> bool:
    return bool(found and enough and enough[0] <= found[0] and found[1] <= enough[1])


def bounds(index: Tensor, enough: Range | None = None) -> Range:
    """The least and greatest element of a non-empty integer tensor, read back if need be.

    Looser bounds are returned if they are easier to find and lie within ``enough``.
    """
    node = index.cell.node
    if node.bounds and _lies_within(node.bounds, enough):
        return node.bounds
    index = index.at_origin()
    node = index.cell.node
    is_whole = index.layout.dense and index.size == node.layout.size
    if is_whole and node.is_measured and node.bounds:
        return node.bounds
    if enough:
        if _lies_within(known := known_bounds(node), enough):
            return known
        # A loop over the parts of an index array then needs one read-back in all.
        if not (is_whole or node.is_measured) and node.layout.size <= _MOST_MEASURED_AHEAD:
            known = bounds(Tensor(index.cell, node.layout))
            if _lies_within(known, enough):
                return known
    found = _extremes(index)
    if is_whole:
        note_bounds(node, found)
        node.is_measured = True
    return found


def is_unreadable(index: Tensor) -> bool:
    """Whether a trace is under way, and these values are not on the host."""
    device = index.layout.device
    return bool(device.trace and tracing.of(device)) and index.cell.node.host is None


def assumed_within(index: Tensor, low: int, high: int) -> Tensor:
    """In a trace: an index that stays in a range with 0 in it, and a check that it had not left."""
    if _lies_within(known_bounds(index.at_origin().cell.node), (low, high)):
        return index
    is_outside = (index < low) | (index > high)
    is_violated(is_outside)
    least, most = range_of_dtype(index.dtype)
    return with_bounds(where(is_outside, 0, index), max(low, least), min(high, most))


def with_bounds(index: Tensor, low: int, high: int) -> Tensor:
    """Note the range of a new index tensor, which saves a read-back when it is used."""
    node = index.cell.node
    if index.size == node.layout.size and not node.is_measured:
        note_bounds(node, (low, high))
    return index


def _places_of(x: Layout, coordinates: tuple[Layout | int, ...], shape: Shape) -> Operation:
    device = device_of("indexing", [x, *(c for c in coordinates if isinstance(c, Layout))])
    dtype = place_dtype(max([span(x.access), *x.shape]))
    strides = [0] * len(shape)
    terms: list[Expression] = []
    for size, stride, given in zip(x.shape, x.strides, coordinates, strict=True):
        if isinstance(given, int):
            strides[given] += stride
            continue
        index = cast(load(len(terms), given, shape), dtype)
        if given.dtype.category == "signed":
            negative = call("less", index, Constant(dtype, 0))
            index = call("where", call("add", index, Constant(dtype, size)), index, negative)
        terms.append(call("multiply", index, Constant(dtype, stride)))
    value = cast(position(shape, tuple(strides), -reach(x.access)[0]), dtype)
    for term in terms:
        value = call("add", value, term)
    return Map(device.layout("indexing", shape, dtype), value)


def _places(x: Tensor, coordinates: Sequence[Coordinate], shape: Shape) -> Tensor:
    """Where each chosen element lies in storage, counted from the lowest place of ``x``."""
    described = tuple([c.layout if isinstance(c, Tensor) else c for c in coordinates])
    operation = memoize(_places_of, x.layout, described, Late(shape))
    return record(operation, [c for c in coordinates if isinstance(c, Tensor)])


def _runs_of(x: Layout) -> list[tuple[Layout, int]]:
    """The storage under ``x`` as runs that each fit a binding, and where they start."""
    low, length = reach(x.access)[0], span(x.access)
    step = binding_elements(x.device.config, x.dtype)
    if length <= step:
        return [(x.restrided((length,), (1,)), low)]
    return [
        (x.restrided((min(step, length - at),), (1,)), low + at) for at in range(0, length, step)
    ]


def _windows(x: Tensor, places: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
    """Each run of the storage under ``x``, with the places that lie in it and -1 for the rest."""
    runs = memoize(_runs_of, x.layout)
    for layout, offset in runs:
        own, start = places, offset - runs[0][1]
        if len(runs) > 1:
            own = where((places >= start) & (places < start + layout.size), places - start, -1)
        yield Tensor(x.cell, layout, x.offset + offset), own.astype(dtypes.int32)


def _gather_of(run: Layout, places: Layout) -> Operation:
    result, constants = (places.shape, run.dtype, run.device), (("T", run.dtype),)
    return portable_operation(_GATHER, result, (), (places,), (("x", run),), (), constants)


def _count_passes(x: Layout, coordinates: Sequence[Coordinate], size: int) -> int:
    """In how many passes, each over a part of ``x``, to read ``size`` scattered elements."""
    length, config = span(x.access), x.device.config
    fast_reach = config.tuning.gather_reach_bytes
    passes = ceil_div(length * x.dtype.itemsize, fast_reach) if fast_reach else 1
    if not 1 < passes <= _MOST_PASSES or 8 * size < length:
        return 1
    scattered = all(isinstance(c, Tensor) for c in coordinates)
    return passes if scattered and max(length, size) <= binding_elements(config, x.dtype) else 1


def _gather_in_passes(
    x: Tensor, coordinates: Sequence[Coordinate], shape: Shape, passes: int
) -> Tensor:
    low, length, size = reach(x.layout.access)[0], span(x.layout.access), prod(shape)
    step = ceil_div(length, passes)
    # The places are made anew for each pass, so that they fuse into it and are never stored.
    run, places = x.strided((step,), (1,), low), _places(x, coordinates, shape)
    result = record(memoize(_gather_of, run.layout, places.layout), (places, run))
    for start in range(step, length, step):
        run = x.strided((min(step, length - start),), (1,), low + start)
        result = compute(
            _GATHER_MORE,
            (size,),
            x.dtype,
            operands=[_places(x, coordinates, shape).reshape((size,))],
            arrays={"x": run, "earlier": result.reshape((size,))},
            values={"start": start, "length": run.size},
            constants={"T": x.dtype},
        )
    return result.reshape(shape)


def gather(x: Tensor, coordinates: Sequence[Coordinate], shape: Shape) -> Tensor:
    """The tensor of ``shape`` whose elements are those of ``x`` at ``coordinates``."""
    result = None
    if (passes := _count_passes(x.layout, coordinates, prod(shape))) > 1:
        return _gather_in_passes(x, coordinates, shape, passes)
    if prod(shape):
        for run, places in _windows(x, _places(x, coordinates, shape)):
            values = record(memoize(_gather_of, run.layout, places.layout), (places, run))
            result = values if result is None else where(places >= 0, values, result)
    if result is None:
        return unwritten(shape, x.dtype, x.device)
    return with_bounds(result, *known) if (known := x.cell.node.bounds) else result


def _scatter_of(
    base: Layout, run: Layout, places: Layout, values: Layout, combine: Combine
) -> Operation:
    device_of("assignment", [run, values])
    shape = places.shape
    value = cast(load(2, values, shape), run.dtype)
    region = Load(run.dtype, 0, merged([(run.size, 1)]))
    return Update(base, region, value, load(1, places, shape), combine)


def _scatter_places(x: Tensor, places: Tensor, values: Tensor, combine: Combine = None) -> None:
    with x.device.driver.lock:
        for run, inside in _windows(x, places):
            base = x.cell.node.layout
            operation = memoize(
                _scatter_of, base, run.layout, inside.layout, values.layout, combine
            )
            x.cell.node = record(operation, (run, inside, values)).cell.node


def _last_writers(x: Tensor, places: Tensor) -> Tensor:
    """``places``, with -1 wherever a later element goes to the same place."""
    if places.size >= INT32_LIMIT:
        raise MemoryError(f"assignment: {places.size:,} indices; the limit is 2**31 - 1")
    order = arange(places.size, dtypes.uint32, x.device).reshape(places.shape)
    length = span(x.layout.access)
    if length <= _FILLS_PER_SCATTER * places.size:
        winners = full((length,), 0, dtypes.uint32, x.device)
    else:
        winners = unwritten((length,), dtypes.uint32, x.device)
        _scatter_places(winners, places, full((), 0, dtypes.uint32, x.device))
    _scatter_places(winners, places, order, "max")
    return where(gather(winners, [places], places.shape) == order, places, -1)


def _is_mostly_written(x: Tensor, places: Tensor) -> bool:
    reached = max(x.size, places.size) <= binding_elements(x.device.config, dtypes.complex128)
    return reached and x.size == span(x.layout.access) <= _FILLS_PER_SCATTER * places.size


def _gather_last(x: Tensor, places: Tensor, values: Tensor) -> None:
    """Have each element of ``x`` fetch the last value for it, which scatters no store."""
    writers = full((x.size,), 0, dtypes.uint32, x.device)  # counted from 1
    order = arange(places.size, dtypes.uint32, x.device).reshape(places.shape) + 1
    _scatter_places(writers, places, order, "max")
    sources = apply("maximum", writers, 1) - 1
    fetched = gather(values.astype(x.dtype).reshape((values.size,)), [sources], (x.size,))
    storage = x.strided((x.size,), (1,), reach(x.layout.access)[0])
    with exclusive(x):
        storage[...] = where(writers > 0, fetched, storage)


def scatter(
    x: Tensor,
    coordinates: Sequence[Coordinate],
    shape: Shape,
    values: Tensor | Scalar,
    *,
    mask: Tensor | None = None,
    unique: bool = False,
    combine: Combine = None,
) -> None:
    """Write ``values``, broadcast to ``shape``, into ``x`` at ``coordinates``, where ``mask``.

    Of several values for one place the last wins, as in NumPy; ``unique`` promises that there
    are none, which is faster. ``combine`` joins them with what is there instead, and is only for
    devices with atomics: add for int32 and uint32, max for uint32.
    """
    require_writable(x)
    if not isinstance(values, Tensor):
        values = full((), values, x.dtype, x.device)
    values.layout.broadcast_strides(shape)
    if not prod(shape):
        return
    values = values.copy() if values.cell is x.cell else values
    places = _places(x, coordinates, shape)
    if mask is not None:
        places = where(mask, places, -1)
    if not (unique or combine or values.size == 1 or x.device.config.abilities.ordered_scatter):
        if _is_mostly_written(x, places):
            _gather_last(x, places, values.broadcast_to(shape))
            return
        places = _last_writers(x, places)
    _scatter_places(x, places, values, combine)


def _roll_of(x: Layout, axis: int) -> tuple[Operation, Layout] | tuple[None, None]:
    """The kernel that rolls a view and the layout of its result, if one kernel can."""
    shape = (prod(x.shape[:axis]), x.shape[axis], prod(x.shape[axis:][1:]))
    folded = x.reshaped(shape)
    if folded is None or max(x.size, span(x.access)) > binding_elements(x.device.config, x.dtype):
        return None, None
    values = ("shift", "int32"), ("length", "int32")
    operation = portable_operation(
        _ROLL,
        (shape, x.dtype, x.device),
        (0, 1, 2),
        (),
        (("x", folded),),
        values,
        (("T", x.dtype),),
    )
    return operation, x.device.layout("roll", x.shape, x.dtype)


def roll(x: Tensor, shift: int, axis: int) -> Tensor:
    """Shift the elements along ``axis``; those that leave at the end come in at the start."""
    length = x.layout.shape[axis]
    if not x.layout.size or not shift % length:
        return x.copy()
    shift %= length
    operation, layout = memoize(_roll_of, x.layout, axis)
    if operation is None:
        parts = [x.along(axis, slice(-shift, None)), x.along(axis, slice(-shift))]
        return concatenate(parts, axis, x.dtype)
    return record_as(operation, layout, x, _pack_index(shift), _pack_index(length))
