"""Comparing whole arrays, exactly or within a tolerance."""

from __future__ import annotations

from glarray import _dtypes as dtypes
from glarray._api.array import Array
from glarray._api.conventions.arguments import tensors_of
from glarray._api.conventions.conversion import operand, operands
from glarray._api.conventions.scalars import wrap
from glarray._api.marker import composite
from glarray._api.statistics import reductions
from glarray._api.ufuncs import Operand
from glarray._graph.layout import broadcast_shapes
from glarray._recording.signatures import common_dtype
from glarray._recording.tensor import Tensor, apply, full

__all__ = ["allclose", "array_equal", "isclose"]


def _close(name: str, a: Operand, b: Operand, rtol: Operand, atol: Operand, nan: bool) -> Array:
    given = operands(name, a, b)
    layouts = [x.layout for x in given if isinstance(x, Tensor)]
    broadcast_shapes(name, *[layout.shape for layout in layouts])
    device = layouts[0].device
    kinds = [x.layout if isinstance(x, Tensor) else type(x) for x in given]
    if isinstance(given[1], Tensor) and given[1].dtype not in dtypes.FLOATING:
        given[1] = given[1].astype(device.config.default_float)
        kinds[1] = given[1].layout
    dtype = common_dtype(device, [*kinds, float])
    x, y = (v if isinstance(v, Tensor) else full((), v, dtype, device) for v in given)
    allowed = operand(name, atol, device) + operand(name, rtol, device) * abs(y)
    close = ((abs(x - y) <= allowed) & apply("isfinite", y)) | (x == y)
    return wrap(close | (apply("isnan", x) & apply("isnan", y)) if nan else close)


@composite
def isclose(
    a: Operand, b: Operand, rtol: Operand = 1e-5, atol: Operand = 1e-8, equal_nan: bool = False
) -> Array:
    """Whether ``abs(a - b) <= atol + rtol * abs(b)``. An infinity is close only to itself.

    >>> print(isclose([1, 2], [1.05, 3], atol=0.1))
    [ True False]
    """
    return _close("isclose", a, b, rtol, atol, equal_nan)


@composite
def allclose(
    a: Operand, b: Operand, rtol: Operand = 1e-5, atol: Operand = 1e-8, equal_nan: bool = False
) -> bool:
    """Whether ``isclose`` holds everywhere. Waits for the answer.

    >>> allclose([1, 2], [1, 2.000001])
    True
    """
    return bool(reductions.all(_close("allclose", a, b, rtol, atol, equal_nan)))


@composite
def array_equal(a1: Array, a2: Array, equal_nan: bool = False) -> bool:
    """Whether the shapes and all the elements are equal. Waits for the answer.

    >>> array_equal([1, 2], [1, 3])
    False
    """
    x, y = tensors_of("array_equal", (a1, a2))
    if x.shape != y.shape:
        return False
    same = (x == y) | (apply("isnan", x) & apply("isnan", y)) if equal_nan else x == y
    return bool(reductions.all(wrap(same)))
