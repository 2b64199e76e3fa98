"""Running sums and products, and the differences that undo a running sum."""

from __future__ import annotations

from glarray import _dtypes as dtypes
from glarray._algorithms.scan import scan
from glarray._api.array import Array
from glarray._api.conventions.arguments import DTypeLike, axis_of, integer_of, tensor_of
from glarray._api.conventions.conversion import cast, operand
from glarray._api.conventions.keywords import Out, call_into
from glarray._api.conventions.scalars import wrap
from glarray._api.joining import joined
from glarray._api.marker import composite
from glarray._api.statistics.reductions import accumulator
from glarray._dtypes import Scalar
from glarray._recording.signatures import common_dtype
from glarray._recording.tensor import Tensor, full

__all__ = ["cumprod", "cumsum", "cumulative_prod", "cumulative_sum", "diff"]


def running(
    name: str, op: str, x: Array, axis: int | None, dtype: DTypeLike | None, initial: bool
) -> Array:
    """The running results of ``op`` along ``axis``, for the public function ``name``."""
    tensor = tensor_of(name, x)
    if not tensor.ndim:
        tensor = tensor[None]
    if axis is None and tensor.ndim > 1:
        raise ValueError(f"{name}: give an axis for an array of shape {tensor.shape}")
    number = 0 if axis is None else axis_of(name, axis, tensor.ndim)
    result = accumulator(name, tensor, dtype)
    tensor.device.require(name, result)
    if tensor.dtype in dtypes.COMPLEX:
        tensor = cast(name, tensor, result)
    return wrap(scan(op, tensor, number, result, initial=bool(initial)))


@composite
def cumulative_sum(
    x: Array,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
    out: Out = None,
) -> Array:
    """The running sum along ``axis``, which only a vector may omit. Reads ``x`` twice.

    Floats are added in blocks, so they round less than in NumPy, and the same way on every run.
    Narrow integers are summed in the default integer's width.

    >>> print(cumulative_sum([2, 3], include_initial=True))
    [0 2 5]
    """
    if out is not None:
        return call_into(
            "cumulative_sum",
            out,
            cumulative_sum,
            x,
            axis=axis,
            dtype=dtype,
            include_initial=include_initial,
        )
    return running("cumulative_sum", "add", x, axis, dtype, include_initial)


@composite
def cumulative_prod(
    x: Array,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
    out: Out = None,
) -> Array:
    """The running product along ``axis``, which only a vector may omit.

    Narrow integers are multiplied in the default integer's width.

    >>> print(cumulative_prod([2, 3], include_initial=True))
    [1 2 6]
    """
    if out is not None:
        return call_into(
            "cumulative_prod",
            out,
            cumulative_prod,
            x,
            axis=axis,
            dtype=dtype,
            include_initial=include_initial,
        )
    return running("cumulative_prod", "multiply", x, axis, dtype, include_initial)


def running_or_flat(
    name: str, op: str, a: Array, axis: int | None, dtype: DTypeLike | None
) -> Array:
    """``running`` by NumPy's rule, under which no axis means the flattened array."""
    x = tensor_of(name, a)
    return running(name, op, wrap(x.reshape((x.size,)) if axis is None else x), axis, dtype, False)


@composite
def cumsum(
    a: Array, axis: int | None = None, dtype: DTypeLike | None = None, out: Out = None
) -> Array:
    """The running sum along ``axis``, or in flat order.

    >>> print(cumsum([1, 2, 3]))
    [1 3 6]
    """
    if out is not None:
        return call_into("cumsum", out, cumsum, a, axis, dtype=dtype)
    return running_or_flat("cumsum", "add", a, axis, dtype)


@composite
def cumprod(
    a: Array, axis: int | None = None, dtype: DTypeLike | None = None, out: Out = None
) -> Array:
    """The running product along ``axis``, or in flat order.

    >>> print(cumprod([1, 2, 3]))
    [1 2 6]
    """
    if out is not None:
        return call_into("cumprod", out, cumprod, a, axis, dtype=dtype)
    return running_or_flat("cumprod", "multiply", a, axis, dtype)


def _border(x: Tensor, axis: int, given: Array | Scalar) -> Tensor:
    border = operand("diff", given, x.device, wide=x.dtype in dtypes.NEEDS_DOUBLES)
    if not isinstance(border, Tensor):
        dtype = common_dtype(x.device, [x.layout, type(border)])
        if type(border) is int and dtype in dtypes.INTEGER:  # so that differences do not wrap
            dtype = x.device.config.default_int
        border = full((), border, dtype, x.device)
    result: Tensor = border
    return (
        result if result.ndim else result.broadcast_to((*x.shape[:axis], 1, *x.shape[axis + 1 :]))
    )


@composite
def diff(
    x: Array,
    /,
    n: int = 1,
    axis: int = -1,
    prepend: Array | Scalar | None = None,
    append: Array | Scalar | None = None,
) -> Array:
    """The ``n``-th forward difference along ``axis``. For booleans, whether neighbours differ.

    >>> print(diff([1, 4, 9], prepend=0))
    [1 3 5]
    """
    source, order = tensor_of("diff", x), integer_of("diff", "n", n)
    axis = axis_of("diff", axis, source.ndim)
    if order < 0:
        raise ValueError(f"diff: n cannot be negative, got {order}")
    before, after = (
        [] if given is None else [_border(source, axis, given)] for given in (prepend, append)
    )
    if order and (before or after):
        source = joined("diff", [*before, source, *after], axis)
    for _ in range(min(order, source.shape[axis])):
        later, earlier = source.along(axis, slice(1, None)), source.along(axis, slice(-1))
        source = later != earlier if source.dtype is dtypes.bool else later - earlier
    return wrap(source.copy())
