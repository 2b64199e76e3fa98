"""Runs the elementwise functions in each shape of kernel, for ``check``.

A compiler may be right about a function in one kernel and wrong in another, because the code
around it differs: one element or four, loaded singly or as a vector.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

import glarray as xp
from glarray._dtypes import DType
from glarray._kernels import reference
from glarray._kernels.ops import OPS, Op

_NAMESPACE = {name: getattr(module, name) for module in (xp, xp.special) for name in module.__all__}
FUNCTIONS = {name: op for name, op in OPS.items() if name in _NAMESPACE and op.arity <= 2}


class Shape(NamedTuple):
    """The operands that lead to one shape of kernel."""

    size: int
    stride: int = 1
    singly: bool = False


SHAPES = {
    "0-d": Shape(37, singly=True),
    "small": Shape(222),
    "strided": Shape(1372, stride=3),
    "wide": Shape(1372),
}


def _upload(host: reference.Values, shape: Shape) -> Any:
    if shape.singly:
        return [xp.asarray(value) for value in host]
    return xp.asarray(host.repeat(shape.stride))[:: shape.stride]


def faults_of(ops: Sequence[Op], dtype: DType, shape: Shape) -> list[str | None]:
    """What is wrong with each op, if anything. They share kernels as far as they fuse."""
    hosts = [reference.arguments_of(op, dtype, shape.size) for op in ops]
    uploads = {x.tobytes(): x for arguments in hosts for x in arguments}
    arrays = {key: _upload(x, shape) for key, x in uploads.items()}
    calls = [
        (_NAMESPACE[op.name], [arrays[x.tobytes()] for x in arguments])
        for op, arguments in zip(ops, hosts, strict=True)
    ]

    def results(index: int | None) -> list[reference.Values]:
        pending = [f(*(x if index is None else x[index] for x in xs)) for f, xs in calls]
        return [np.asarray(result) for result in pending]

    columns = zip(*map(results, range(shape.size)), strict=True) if shape.singly else results(None)
    return [
        reference.mismatch(op, dtype, arguments, np.array(got), reference.allowed_ulps(op, dtype))
        for op, arguments, got in zip(ops, hosts, columns, strict=True)
    ]
