"""The geometry of a window that slides over an image, and the view of all its positions."""

import functools
from itertools import product
from string import Template
from typing import NamedTuple

from glarray._dtypes import Scalar
from glarray._kernels.library import read_glsl
from glarray._kernels.primitive import Primitive
from glarray._recording.primitives import Value
from glarray._recording.tensor import Tensor, full

_MOST_UNROLLED_TAPS = 9


class Sweep(NamedTuple):
    """A window's path along one axis. It takes ``steps`` positions, the first at ``-before``."""

    taps: int
    stride: int
    dilation: int
    before: int
    steps: int

    @property
    def length(self) -> int:
        """The elements from the first that it touches to the last, padding included."""
        return (self.steps - 1) * self.stride + (self.taps - 1) * self.dilation + 1


def uniforms(x: Tensor, down: Sweep, across: Sweep) -> dict[str, Value]:
    """What a kernel needs to find its window in ``x``."""
    return {
        "height": x.shape[2],
        "width": x.shape[3],
        "top": down.before,
        "left": across.before,
        "row_stride": down.stride,
        "column_stride": across.stride,
        "row_dilation": down.dilation,
        "column_dilation": across.dilation,
    }


@functools.cache
def over_taps(name: str, file: str, rows: int, columns: int) -> tuple[Primitive, int]:
    """The kernel in ``file`` for a window of this size, and the loop iterations of its taps.

    The rest of the line after ``$FOR_EACH_TAP`` runs at each row ``$i`` and column ``$j``. A small
    window has no loop, which lets the kernel take several elements an invocation.
    """
    before, rest = read_glsl(__package__, file).split("$FOR_EACH_TAP ")
    line, after = rest.split("\n", 1)
    at = Template(line).safe_substitute
    if rows * columns <= _MOST_UNROLLED_TAPS:
        taps, loops = " ".join(at(i=i, j=j) for i, j in product(range(rows), range(columns))), 0
    else:
        headers = f"for (int i = 0; i < {rows}; i++) for (int j = 0; j < {columns}; j++)"
        taps, loops = f"{headers} {at(i='i', j='j')}", rows * (2 + columns)
    return Primitive(name, f"{before}{taps}\n{after}", size=40), loops


def patches(x: Tensor, down: Sweep, across: Sweep, padding: Scalar) -> Tensor:
    """The view (batch, channels, window row, window column, output row, output column)."""
    top, left = down.before, across.before
    if top or left or down.length > x.shape[2] or across.length > x.shape[3]:
        shape = (*x.shape[:2], down.length, across.length)
        used = x[..., : max(down.length - top, 0), : max(across.length - left, 0)]
        x = full(shape, padding, x.dtype, x.device)
        x[..., top : top + used.shape[2], left : left + used.shape[3]] = used
    *outer, row, column = x.layout.strides
    return x.strided(
        (*x.shape[:2], down.taps, across.taps, down.steps, across.steps),
        (
            *outer,
            row * down.dilation,
            column * across.dilation,
            row * down.stride,
            column * across.stride,
        ),
    )
