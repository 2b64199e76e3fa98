"""Resizing. Where each row and column comes from follows from the shapes, so it is a table."""

from typing import NamedTuple

import numpy as np

from glarray._graph.node import Host
from glarray._kernels.library import read_glsl
from glarray._kernels.primitive import Primitive
from glarray._recording.creation import concatenate
from glarray._recording.primitives import compute, fits
from glarray._recording.reductions import in_halves
from glarray._recording.tensor import Tensor
from glarray._recording.transfer import from_host

_NEAREST = Primitive(
    "resize",
    source="$T element(int item, int plane, int y, int x) { return $image(item, plane, y, x); }",
    size=6,
)
_BILINEAR = Primitive("resize", read_glsl(__package__, "bilinear.glsl"), size=40)


class Scaling(NamedTuple):
    """An axis's old and new size, and the distance between new pixels, measured in old ones."""

    old: int
    new: int
    step: float


def _nearest(scaling: Scaling, mode: str) -> Host:
    # As PyTorch does it: in single precision, whose rounding decides which pixel a tie takes, and
    # ignoring a scale factor's remainder where the size stays or doubles.
    old, new, step = scaling
    if mode == "nearest" and new in (old, 2 * old):
        step = old / new
    centres = np.arange(new, dtype=np.float32) + (0.5 if mode == "nearest-exact" else 0)
    return np.minimum((centres * np.float32(step)).astype(np.int32), old - 1)


def _linear(scaling: Scaling, *, align_corners: bool) -> Host:
    old, new, step = scaling
    if align_corners or old == new:
        return np.linspace(0, old - 1, new)
    return np.clip((np.arange(new) + 0.5) * step - 0.5, 0, old - 1)


def resize(x: Tensor, down: Scaling, across: Scaling, mode: str, *, align_corners: bool) -> Tensor:
    """Resample the last two axes of ``x``."""
    if not fits(x) and x.shape[:2] != (1, 1):
        axis = int(x.shape[0] == 1)
        halves = in_halves(
            [x], axis, lambda half: resize(half, down, across, mode, align_corners=align_corners)
        )
        return concatenate(halves, axis, x.dtype)
    if mode == "bilinear":
        places = np.concatenate([_linear(s, align_corners=align_corners) for s in (down, across)])
        tables = [places.astype(np.int32), (places % 1).astype(x.dtype.dtype)]
    else:
        tables = [np.concatenate([_nearest(down, mode), _nearest(across, mode)])]
    # Rows and columns share a table, because a device may bind only four arrays.
    joined = [from_host(table, x.device) for table in tables]
    return compute(
        _BILINEAR if mode == "bilinear" else _NEAREST,
        (*x.shape[:2], down.new, across.new),
        x.dtype,
        operands=[
            part for table in joined for part in (table[: down.new, None], table[down.new :])
        ],
        axes=(0, 1),
        arrays={"image": x},
        values={"height": down.old, "width": across.old},
        constants={"T": x.dtype},
    )
