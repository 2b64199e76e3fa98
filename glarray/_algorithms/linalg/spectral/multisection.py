"""Roots by multisection of their bits, which takes a fixed time and cannot fail to converge."""

from collections.abc import Mapping

from glarray import _dtypes as dtypes
from glarray._algorithms.linalg.spectral.shared import constants_of, kernel
from glarray._algorithms.work_groups import worthwhile_items
from glarray._integers import ceil_div
from glarray._kernels.primitive import Primitive
from glarray._recording.primitives import Value, record_kernel
from glarray._recording.tensor import Tensor

_GROUP, _WAYS, _AHEAD = 128, 16, 8
_TERM_WORK = 32  # operations


def find_roots(
    primitive: Primitive, roots: int, arrays: Mapping[str, Tensor], values: Mapping[str, Value]
) -> Tensor:
    """Run a kernel that follows ``multisection.glsl``, whose test walks a row of each array."""
    terms = next(iter(arrays.values()))
    (batch, size), rounds = terms.shape, 2 * terms.dtype.itemsize
    groups = ceil_div(batch * roots * _WAYS, _GROUP)
    return record_kernel(
        primitive,
        (groups,) * rounds,
        arrays=arrays,
        outputs={"found": ((batch, roots), terms.dtype), "keys": ((batch, roots), dtypes.uint64)},
        values={**values, "batch": batch, "roots": roots, "groups": groups},
        constants={
            **constants_of(terms),
            "GROUP": _GROUP,
            "ROUNDS": rounds,
            "ITEMS": worthwhile_items(terms.device, _AHEAD),
        },
        loops=size + _WAYS,
        work=_TERM_WORK * _GROUP * size,
    )[0]


def eigenvalues(diagonal: Tensor, off_diagonal: Tensor, first: int) -> Tensor:
    """Those from number ``first`` on, of tridiagonal matrices whose entries are under 1."""
    size, arrays = diagonal.shape[1], {"diagonal": diagonal, "off_diagonal": off_diagonal}
    primitive = kernel("sturm", "multisection")
    return find_roots(primitive, size - first, arrays, {"size": size, "first": first})
