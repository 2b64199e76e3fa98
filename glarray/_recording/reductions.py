"""Records reductions. One that is too large for a kernel to reach is recorded in halves."""

from collections.abc import Callable, Iterable, Sequence
from math import prod

from glarray import _dtypes as dtypes
from glarray._dtypes import DType
from glarray._graph.access import Shape, dense_strides, merged
from glarray._graph.layout import Layout
from glarray._graph.makers import memoize
from glarray._graph.operation import Map, Operation, Reduce
from glarray._kernels import splitter
from glarray._kernels.calls import call, cast, from_zero
from glarray._kernels.library import read_glsl
from glarray._kernels.ops import OPS
from glarray._kernels.primitive import Primitive
from glarray._kernels.reduction import identity
from glarray._kernels.types import representation
from glarray._recording.creation import concatenate, indices, place_dtype
from glarray._recording.primitives import portable_operation
from glarray._recording.ranges import note_bounds
from glarray._recording.signatures import device_of, load
from glarray._recording.tensor import Tensor, apply, full, record, record_as, where
from glarray._schedule.passes import count_splits

_RANK = Primitive("rank", read_glsl(__package__, "rank.glsl"), size=6)


def _reduce_of(
    name: str, layouts: tuple[Layout, ...], axes: tuple[int, ...], dtype: DType
) -> Map | Reduce:
    device, shape = device_of(name, layouts), layouts[0].shape
    factors = [cast(load(k, layout, shape), dtype) for k, layout in enumerate(layouts)]
    value = factors[0] if len(factors) == 1 else call("multiply", *factors)
    result = device.layout(name, reduced_shape(shape, axes, keepdims=True), dtype)
    if result.shape == shape:
        return Map(result, from_zero(value) if name == "add" else value)
    strides = [0 if k in axes else stride for k, stride in enumerate(result.strides)]
    return Reduce(result, value, OPS[name], merged(zip(shape, strides, strict=True)))


def reduced_shape(shape: Shape, axes: Sequence[int], *, keepdims: bool) -> Shape:
    """What is left of ``shape`` after a reduction over ``axes``."""
    if keepdims:
        return tuple([1 if k in axes else size for k, size in enumerate(shape)])
    return tuple([size for k, size in enumerate(shape) if k not in axes])


def as_rows(x: Tensor, axes: Sequence[int]) -> Tensor:
    """A matrix with one row for each result of a reduction over ``axes``."""
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    sizes = [prod(x.shape[axis] for axis in part) for part in (kept, axes)]
    return x.permute([*kept, *axes]).reshape(tuple(sizes))


def in_halves(
    operands: Sequence[Tensor], axis: int, function: Callable[..., Tensor]
) -> list[Tensor]:
    """``function`` of the first half of each operand along ``axis``, then of the second."""
    half = splitter.halve(operands[0].shape[axis])
    halves = slice(half), slice(half, None)
    return [function(*(x.along(axis, part) for x in operands)) for part in halves]


def _axis_to_split(layouts: tuple[Layout, ...], axes: tuple[int, ...], dtype: DType) -> int | None:
    shape = layouts[0].shape
    result = dense_strides(reduced_shape(shape, axes, keepdims=True))
    walks = [(layout.strides, layout.dtype) for layout in layouts]
    walks.append((tuple(0 if k in axes else s for k, s in enumerate(result)), dtype))
    return splitter.axis_to_split(layouts[0].device.config, shape, walks)


def reduction_of(
    name: str, layouts: tuple[Layout, ...], axes: tuple[int, ...], dtype: DType, keepdims: bool
) -> tuple[Operation | None, Layout]:
    """The reduction, unless it is empty or a kernel would not reach all of it, and its result."""
    device, shape = layouts[0].device, reduced_shape(layouts[0].shape, axes, keepdims=keepdims)
    result = device.layout(name, shape, dtype)
    if not layouts[0].size or _axis_to_split(layouts, axes, dtype) is not None:
        return None, result
    operation = _reduce_of(name, layouts, axes, dtype)
    splits = max(count_splits(operation, device.config, tuned=tuned) for tuned in (False, True))
    fits = splits * result.size <= splitter.binding_elements(device.config, dtype)
    return operation if fits else None, result


def _reduce(
    name: str, operands: Sequence[Tensor], axes: tuple[int, ...], dtype: DType, keepdims: bool
) -> Tensor:
    """Reduce one operand, or the product of two of one shape."""
    first = operands[0].layout
    layouts = (first,) if len(operands) == 1 else (first, operands[1].layout)
    operation, layout = memoize(reduction_of, name, layouts, axes, dtype, bool(keepdims))
    if operation is not None:
        return record_as(operation, layout, *operands)
    if not first.size:
        return full(layout.shape, identity(name, dtype), dtype, first.device)
    axis = _axis_to_split(layouts, axes, dtype)
    if axis is None:  # only the partial results are too large
        axis = max(range(len(first.shape)), key=first.shape.__getitem__)
    halves = in_halves(operands, axis, lambda *xs: _reduce(name, xs, axes, dtype, keepdims=True))
    joined = apply(name, *halves) if axis in axes else concatenate(halves, axis, dtype)
    return joined.reshape(layout.shape)


def reduce(
    name: str, x: Tensor, axes: Iterable[int], dtype: DType | None = None, *, keepdims: bool = False
) -> Tensor:
    """Combine ``x``, cast to ``dtype``, over distinct non-negative ``axes``.

    ``name`` is add, multiply, maximum, minimum, logical_and or logical_or. With no elements to
    combine, the result is that op's identity.
    """
    return _reduce(name, [x], tuple(axes), dtype or x.layout.dtype, keepdims)


def sum_of_products(first: Tensor, second: Tensor, axes: Iterable[int], dtype: DType) -> Tensor:
    """Sum ``first * second``, which have one shape, over ``axes``. The product is never stored."""
    return _reduce("add", [first, second], tuple(axes), dtype, keepdims=False)


def _ranks_of(name: str, x: Layout, axis: int) -> Operation:
    constants = ("T", x.dtype), ("ORDER", name), ("KIND", x.dtype.category)
    result = x.shape, dtypes.uint64, x.device
    return portable_operation(_RANK, result, (axis,), (x,), (), (), constants)


def arg_reduce(name: str, x: Tensor, axis: int, dtype: DType, *, keepdims: bool = False) -> Tensor:
    """The index of the first NaN or else first ``maximum`` or ``minimum`` on a non-empty axis."""
    length = x.shape[axis]
    if representation(x.dtype).words == 1 and length <= 1 << 31:
        ranks = record(memoize(_ranks_of, name, x.layout, axis), (x,))
        best = ~reduce("maximum", ranks, [axis], keepdims=keepdims).astype(dtypes.uint32)
    else:
        chosen = (x == reduce(name, x, [axis], keepdims=True)) | apply("isnan", x)
        places = indices(x.shape, axis, place_dtype(length), x.device)
        best = reduce("minimum", where(chosen, places, length), [axis], keepdims=keepdims)
    result = best.astype(dtype)
    note_bounds(result.cell.node, (0, length - 1))
    return result
