"""NumPy's ``add.at``, and the ``at`` of ``multiply``, ``maximum`` and ``minimum``."""

from __future__ import annotations

from typing import Any

import numpy as np

from glarray._algorithms.scatter_add import scatter_reduce
from glarray._api.arguments import require_dtype
from glarray._api.array import Array
from glarray._api.conversion import operand
from glarray._api.subscripts import parse, select
from glarray._dtypes import INTEGER, NEEDS_DOUBLES, Scalar
from glarray._kernels.ops import OPS
from glarray._recording.tensor import Tensor, apply, assign, exclusive, full


def _terms(op: str, target: Tensor, values: Array | Scalar) -> Tensor:
    device = target.device
    terms: Tensor | Scalar = operand(f"{op}.at", values, device, wide=target.dtype in NEEDS_DOUBLES)
    if not isinstance(terms, Tensor):
        dtype = device.promote_scalar(target.dtype, type(terms))
        terms = full((), terms, dtype, device)
    if {target.dtype, terms.dtype} <= INTEGER:
        # Sums and products wrap alike in any width.
        return terms.astype(target.dtype) if op in ("add", "multiply") else terms
    if not np.can_cast(terms.dtype.dtype, target.dtype.dtype, "same_kind"):
        raise TypeError(f"{op}.at: cannot put {terms.dtype} values in an array of {target.dtype}")
    return terms


def combine_at(op: str, x: Array, key: Any, values: Array | Scalar, /) -> None:
    """``x[key] = op(x[key], values)``, once for each time that an index occurs.

    Floats are combined in a fixed order, so every run gives the same bits.
    """
    if not isinstance(x, Array):
        raise TypeError(f"{op}.at: x must be a glarray array, got a {type(x).__name__}")
    target = x._tensor
    require_dtype(f"{op}.at", target, OPS[op].dtypes)
    terms = _terms(op, target, values)
    items, is_basic = parse(target, key)
    selection = None if is_basic else select(target, items)
    shape = target[items].shape if selection is None else selection.shape
    try:
        terms.layout.broadcast_strides(shape)
    except ValueError:
        raise ValueError(f"{op}.at: cannot broadcast shape {terms.shape} to {shape}") from None
    with exclusive(target):
        if selection is None:
            assign(target[items], apply(op, target[items], terms))
        else:
            scatter_reduce(op, selection.view, selection.coordinates, shape, terms)
