"""Arrays to and from other libraries and processes: DLPack and pickle.

DLPack has no OpenGL device, so an array presents itself as host memory.
"""

from __future__ import annotations

import operator
import reprlib
from math import prod
from typing import Any

import numpy as np

from glarray._api.array import Array
from glarray._api.conventions.arguments import device_of, dtype_of, shape_of
from glarray._api.conventions.conversion import convert
from glarray._api.conventions.scalars import is_scalar, wrap_mutable
from glarray._api.creation import asarray
from glarray._api.marker import composite
from glarray._recording.host_sharing import share_with_host
from glarray._recording.tensor import Tensor
from glarray._recording.transfer import from_host, to_host
from glarray._runtime.device import Device, default_device

__all__ = ["from_dlpack", "restore_array"]

HOST = (1, 0)
_PICKLE_FORMAT = 1


def export(
    x: Tensor,
    stream: Any,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> Any:
    """A DLPack capsule: a host copy or, under ``copy=False``, host memory that stays shared."""
    if stream is not None:
        raise ValueError(f"__dlpack__: host memory has no streams, got stream={stream!r}")
    for label, pair in (("max_version", max_version), ("dl_device", dl_device)):
        if pair is not None and not (isinstance(pair, tuple | list) and len(pair) == 2):
            raise TypeError(f"__dlpack__: {label} must be a pair of integers, got {pair!r}")
    if dl_device is not None and tuple(dl_device) != HOST:
        raise BufferError(f"__dlpack__: can only export to the CPU, got dl_device={dl_device}")
    if copy is False:
        return share_with_host(x).__dlpack__(max_version=max_version, copy=False)
    # Only a copy that NumPy makes itself is marked as one.
    return to_host(x).__dlpack__(max_version=max_version, copy=True)


@composite
def from_dlpack(x: Any, /, *, device: Device | None = None, copy: bool | None = None) -> Array:
    """An array with the elements of any object that has ``__dlpack__``.

    >>> print(from_dlpack(arange(3)))
    [0 1 2]
    """
    if device is not None:
        device_of("from_dlpack", device)
    if isinstance(x, Array):
        return asarray(x, device=device, copy=copy)
    if not hasattr(x, "__dlpack__"):
        raise AttributeError(f"from_dlpack: a {type(x).__name__} has no __dlpack__; use asarray")
    if copy is False:
        raise BufferError("from_dlpack: another library's data cannot reach the GPU without a copy")
    on_host = x.__dlpack_device__()[0] == HOST[0]
    host = np.from_dlpack(x) if on_host else np.from_dlpack(x, device="cpu")
    return wrap_mutable(convert("from_dlpack", host, None, device_of("from_dlpack", device)))


def pickled(array: Array) -> tuple[Any, ...]:
    """The call that rebuilds an array from plain data. A scalar is the element of a 0-d array."""
    x = array._tensor
    if is_scalar(array):
        return operator.getitem, (wrap_mutable(x), ())
    data = to_host(x).astype(x.dtype.dtype.newbyteorder("<"), copy=False).tobytes()
    return restore_array, (_PICKLE_FORMAT, x.dtype.name, x.shape, data)


@composite
def restore_array(version: int, dtype: str, shape: tuple[int, ...], data: bytes) -> Array:
    """Rebuild a pickled array on the default device.

    In format ``version`` 1, ``data`` holds the elements in C order, little-endian.
    """
    if version != _PICKLE_FORMAT:
        raise ValueError(f"restore_array: cannot read format {version!r}; upgrade glarray")
    stored = dtype_of("restore_array", dtype).dtype.newbyteorder("<")
    sizes = shape_of("restore_array", shape)
    try:
        given = memoryview(data).nbytes
    except TypeError:
        raise TypeError(f"restore_array: data must be bytes, got {reprlib.repr(data)}") from None
    if given != (needed := prod(sizes) * stored.itemsize):
        raise ValueError(
            f"restore_array: shape {sizes} of {dtype} takes {needed:,} bytes, got {given:,}"
        )
    return wrap_mutable(from_host(np.frombuffer(data, stored).reshape(sizes), default_device()))


restore_array.__module__ = "glarray"  # the name that pickles store
