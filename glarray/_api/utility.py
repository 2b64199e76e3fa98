"""The standard's utility functions."""

from __future__ import annotations

from glarray import _dtypes as dtypes
from glarray._api.arguments import Axes, axes_of, axis_of, integer_of, tensor_of
from glarray._api.array import Array, wrap
from glarray._api.conversion import operand
from glarray._api.manipulation import joined
from glarray._dtypes import Scalar
from glarray._recording.reductions import reduce
from glarray._recording.signatures import common_dtype
from glarray._recording.tensor import Tensor, full


def _test(name: str, op: str, x: Array, axis: Axes, keepdims: bool) -> Array:
    source = tensor_of(name, x)
    return wrap(
        reduce(op, source, axes_of(name, axis, source.ndim), dtypes.bool, keepdims=keepdims)
    )


def all(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Whether every element over ``axis`` is true. NaN is true."""
    return _test("all", "logical_and", x, axis, keepdims)


def any(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Whether any element over ``axis`` is true. NaN is true."""
    return _test("any", "logical_or", x, axis, keepdims)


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


def diff(
    x: Array,
    /,
    n: int = 1,
    axis: int = -1,
    prepend: Array | Scalar | None = None,
    append: Array | Scalar | None = None,
) -> Array:
    """The ``n``-th forward difference along ``axis``. For booleans, whether neighbours differ."""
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
