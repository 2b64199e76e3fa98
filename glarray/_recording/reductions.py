"""Records reductions. A long one becomes passes of partial results, in a fixed order."""

from collections.abc import Callable, Iterable, Sequence
from math import prod

from glarray import _dtypes as dtypes
from glarray._dtypes import DType
from glarray._graph.access import Shape, dense_strides, merged
from glarray._graph.layout import Layout
from glarray._graph.operation import Map, Operation, Reduce
from glarray._kernels import splitter
from glarray._kernels.calls import call, cast, from_zero
from glarray._kernels.ops import OPS
from glarray._kernels.primitive import Primitive
from glarray._kernels.reduction import count_parts, identity
from glarray._recording.creation import concatenate, indices, place_dtype
from glarray._recording.primitives import is_tuned, portable_operation
from glarray._recording.signatures import device_of, load
from glarray._recording.tensor import Tensor, apply, full, once, record, record_as, where

_RANK = Primitive("rank", file="rank.glsl", size=6)


def _reduce_of(
    name: str, layouts: tuple[Layout, ...], axes: tuple[int, ...], dtype: DType, tuned: bool
) -> Operation:
    device, shape = device_of(name, layouts), layouts[0].shape
    factors = [cast(load(k, layout, shape), dtype) for k, layout in enumerate(layouts)]
    value = factors[0] if len(factors) == 1 else call("multiply", *factors)
    result = reduced_shape(shape, axes, keepdims=True)
    if result == shape:
        value = from_zero(value) if name == "add" else value
        return Map(device.layout(name, shape, dtype), frozenset(), value)
    strides = [0 if k in axes else stride for k, stride in enumerate(dense_strides(result))]
    kept = merged(zip(shape, strides, strict=True))
    parts = count_parts([layout.access for layout in layouts], kept, tuned=tuned)
    layout = device.layout(name, result if parts == 1 else (parts, prod(result)), dtype)
    return Reduce(layout, frozenset(), value, OPS[name], kept, parts, tuned)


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


def _passes_of(
    name: str,
    layouts: tuple[Layout, ...],
    axes: tuple[int, ...],
    dtype: DType,
    keepdims: bool,
    tuned: bool,
) -> tuple[list[Operation], Layout]:
    """The passes of a reduction, or none if it is empty or must be split, and its result."""
    shape = reduced_shape(layouts[0].shape, axes, keepdims=keepdims)
    result = layouts[0].device.layout(name, shape, dtype)
    passes: list[Operation] = []
    while layouts[0].size and _axis_to_split(layouts, axes, dtype) is None:
        passes.append(operation := _reduce_of(name, layouts, axes, dtype, tuned))
        if not isinstance(operation, Reduce) or operation.parts == 1:
            return passes, result
        layouts, axes = (operation.layout,), (0,)
    return [], result


def _reduce(
    name: str, operands: Sequence[Tensor], axes: tuple[int, ...], dtype: DType, keepdims: bool
) -> Tensor:
    """Reduce the product of operands of one shape."""
    layouts = tuple([x.layout for x in operands])
    first = layouts[0]
    tuned = is_tuned(first.device)
    passes, layout = once(_passes_of, name, layouts, axes, dtype, bool(keepdims), tuned)
    if passes:
        for operation in passes[:-1]:
            operands = [record(operation, *operands)]
        return record_as(passes[-1], layout, *operands)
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
    if x.dtype.itemsize <= 4 and length <= 1 << 31:
        ranks = record(once(_ranks_of, name, x.layout, axis), x)
        best = ~reduce("maximum", ranks, [axis], keepdims=keepdims).astype(dtypes.uint32)
    else:
        chosen = (x == reduce(name, x, [axis], keepdims=True)) | apply("isnan", x)
        places = indices(x.shape, axis, place_dtype(length), x.device)
        best = reduce("minimum", where(chosen, places, length), [axis], keepdims=keepdims)
    result = best.astype(dtype)
    result.cell.node.bounds = 0, length - 1
    return result
