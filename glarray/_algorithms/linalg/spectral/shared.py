"""What the eigenvalue and singular value algorithms share."""

import functools

from glarray import _dtypes as dtypes
from glarray._algorithms.floats import types_of
from glarray._errors import LinAlgError
from glarray._kernels.library import read_glsl
from glarray._kernels.primitive import Primitive
from glarray._kernels.types import SHORT
from glarray._recording.primitives import Constants, compute
from glarray._recording.tensor import Tensor

_REORDER = Primitive(
    "reorder",
    source="$T element(int matrix, int kept, int place) { return $x(matrix, kept, place); }",
    size=4,
)


@functools.cache
def kernel(name: str, *shared: str) -> Primitive:
    """The primitive in ``<name>.glsl``, which uses the files ``shared``."""
    source = read_glsl(__package__, *(f"{part}.glsl" for part in (*shared, name)))
    return Primitive(name, source=source, size=100)


def nan_error(name: str) -> LinAlgError:
    """What the function ``name`` raises for a matrix with NaN."""
    return LinAlgError(f"{name}: a matrix contains NaN, so the iteration cannot converge")


def constants_of(x: Tensor) -> Constants:
    """The constants of ``types_of``, and ``W``: the suffix of the library's constants."""
    return {**types_of(x), "W": SHORT[dtypes.real_part(x.dtype)].upper()}


def reorder(x: Tensor, axis: int, order: Tensor) -> Tensor:
    """Each matrix of a stack with one axis in its own ``order``, of shape (batch, length)."""
    indices = order.astype(dtypes.int32)
    return compute(
        _REORDER,
        x.shape,
        x.dtype,
        operands=[indices[:, None] if axis == 2 else indices[:, :, None]],
        axes=(0, 3 - axis),
        arrays={"x": x if axis == 2 else x.mT},
        constants={"T": x.dtype},
    )
