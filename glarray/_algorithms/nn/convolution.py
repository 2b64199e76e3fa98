"""Convolution: as a tiled matrix product where that pays, and tap by tap elsewhere."""

from math import prod

from glarray._algorithms.matmul import matmul
from glarray._algorithms.nn.windows import Sweep, over_taps, patches, uniforms
from glarray._recording.creation import concatenate
from glarray._recording.primitives import compute, fits, is_tuned
from glarray._recording.reductions import in_halves
from glarray._recording.tensor import Tensor, full

_MOST_DIRECT_LOOPS = 4096  # bounds the rounding error of one running sum too
_PATCH_SHARE = 16  # of the device's memory, that the copies of patches may take


def convolve(x: Tensor, weight: Tensor, down: Sweep, across: Sweep, groups: int) -> Tensor:
    """Cross-correlate ``x`` with filters (outputs, inputs of a group, rows, columns)."""
    filters, channels = weight.shape[:2]
    shape = (x.shape[0], filters, down.steps, across.steps)
    if not (x.size and weight.size):
        return full(shape, 0, x.dtype, x.device)
    kernel, loops = over_taps("conv2d", "convolve.glsl", down.taps, across.taps)
    for_each_channel = "const int channel = 0;"
    if channels > 1:
        for_each_channel = "for (int channel = 0; channel < channels; channel++)"
        loops = channels * (1 + max(loops, down.taps * across.taps))
    least_filters = x.device.config.tuning.convolution_least_filters
    tiled = is_tuned(x.device) and filters // groups >= least_filters
    if tiled or loops > _MOST_DIRECT_LOOPS or not (fits(x) and fits(weight)):
        stacked = weight.reshape((groups, filters // groups, prod(weight.shape[1:])))
        return _multiply(stacked, patches(x, down, across, 0))
    return compute(
        kernel,
        shape,
        x.dtype,
        arrays={"image": x, "weight": weight},
        values={**uniforms(x, down, across), "channels": channels, "filters": filters // groups},
        constants={"T": x.dtype, "FOR_EACH_CHANNEL": for_each_channel},
        loops=loops,
    )


def _multiply(weight: Tensor, windows: Tensor) -> Tensor:
    """Copy the patches into the columns of matrices (im2col), and multiply the filters by those."""
    groups, filters, depth = weight.shape
    batch, *_, rows, columns = windows.shape
    if windows.size * windows.dtype.itemsize > windows.device.driver.budget // _PATCH_SHARE:
        for axis, result_axis in ((0, 0), (4, 2), (5, 3)):
            if windows.shape[axis] > 1:
                halves = in_halves([windows], axis, lambda half: _multiply(weight, half))
                return concatenate(halves, result_axis, weight.dtype)
    product = matmul(weight, windows.reshape((batch, groups, depth, rows * columns)))
    return product.reshape((batch, groups * filters, rows, columns))
