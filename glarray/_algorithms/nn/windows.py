"""The geometry of a window that slides over an image, and the view of all its positions."""

from itertools import product
from typing import NamedTuple

from glarray._dtypes import Scalar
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


def for_each_tap(statement: str, down: Sweep, across: Sweep) -> tuple[str, int]:
    """GLSL that runs ``statement`` at each row ``{i}`` and column ``{j}``, and its loop iterations.

    A small window has no loop, which lets the kernel take several elements an invocation.
    """
    if down.taps * across.taps <= _MOST_UNROLLED_TAPS:
        places = product(range(down.taps), range(across.taps))
        return " ".join(statement.format(i=i, j=j) for i, j in places), 0
    loops = f"for (int i = 0; i < {down.taps}; i++) for (int j = 0; j < {across.taps}; j++)"
    return f"{loops} {statement.format(i='i', j='j')}", down.taps * (2 + across.taps)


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
