"""Pooling: one kernel for a small window, and a reduction over a view for a large one."""

from glarray import _dtypes as dtypes
from glarray._algorithms.nn.windows import Sweep, over_taps, patches, uniforms
from glarray._kernels.reduction import identity
from glarray._recording.creation import arange
from glarray._recording.primitives import compute, fits
from glarray._recording.reductions import reduce
from glarray._recording.tensor import Tensor, apply

_MOST_TAPS = 36


def pool(name: str, x: Tensor, down: Sweep, across: Sweep) -> Tensor:
    """Combine each window with the op ``name``, leaving the padding out."""
    neutral = identity(name, x.dtype)
    if down.taps * across.taps > _MOST_TAPS or not fits(x):
        return reduce(name, patches(x, down, across, neutral), (2, 3))
    kernel, loops = over_taps("pool2d", "pool.glsl", down.taps, across.taps)
    return compute(
        kernel,
        (*x.shape[:2], down.steps, across.steps),
        x.dtype,
        arrays={"image": x},
        values={**uniforms(x, down, across), "identity": (neutral, x.dtype)},
        constants={"T": x.dtype, "OP": name},
        loops=loops,
    )


def window_areas(x: Tensor, down: Sweep, across: Sweep, *, padding: bool) -> Tensor | int:
    """The pixels of each window that lie in the image, or in the image and its ``padding``."""

    def lengths(sweep: Sweep, size: int) -> Tensor | int:
        margin = sweep.before if padding else 0
        if margin == sweep.before and sweep.length <= size + 2 * margin:
            return sweep.taps
        first = arange(sweep.steps, dtypes.int32, x.device) * sweep.stride - sweep.before
        end = apply("minimum", first + sweep.taps, size + margin)
        return (end - apply("maximum", first, -margin)).astype(x.dtype)

    heights = lengths(down, x.shape[2])
    return (heights if isinstance(heights, int) else heights[:, None]) * lengths(across, x.shape[3])
