"""Arrays as text, under NumPy's print options. Only the elements that are shown are read back."""

import numpy as np

from glarray._recording.creation import concatenate
from glarray._recording.tensor import Tensor
from glarray._recording.transfer import to_host

_PREFIX = "Array("


def _is_summarised(x: Tensor) -> bool:
    return bool(x.size > np.get_printoptions()["threshold"])


def values(x: Tensor, separator: str = " ", prefix: str = "") -> str:
    """The elements, laid out as NumPy prints them."""
    if not (x.ndim or prefix):
        return str(to_host(x))  # with all its digits
    if not _is_summarised(x):
        return np.array2string(to_host(x), separator=separator, prefix=prefix)
    edge = np.get_printoptions()["edgeitems"]
    for axis, size in enumerate(x.shape):
        if size > 2 * edge + 1:  # one more than is shown, so that NumPy prints its dots
            ends = [x.along(axis, slice(edge + 1)), x.along(axis, slice(size - edge, size))]
            x = concatenate(ends, axis, x.dtype)
    return np.array2string(to_host(x), separator=separator, prefix=prefix, threshold=0)


def represent(x: Tensor) -> str:
    """The elements and the dtype, with the shape where the elements do not show it."""
    shape = f", shape={x.shape}" if _is_summarised(x) or (not x.size and x.ndim > 1) else ""
    return f"{_PREFIX}{values(x, ', ', _PREFIX)}{shape}, dtype={x.dtype})"
