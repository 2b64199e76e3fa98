"""Tables of roots of unity, computed on the device. The small ones are kept for the next call."""

from collections.abc import Callable
from typing import Any

from glarray import _dtypes as dtypes
from glarray._algorithms.fft.kernels import CHIRP, ROOTS
from glarray._dtypes import DType
from glarray._recording.creation import arange, concatenate
from glarray._recording.primitives import compute
from glarray._recording.tensor import Tensor
from glarray._runtime import tracing
from glarray._runtime.device import Device

_KEPT_ENTRIES = 1 << 14  # with the number of tables, this bounds the cache at 16 MiB


def table(entries: int, make: Callable[..., Tensor], *arguments: Any) -> Tensor:
    """``make(*arguments)``, of which the last is the device. Callers must not write to it."""
    if entries > _KEPT_ENTRIES:
        return make(*arguments)
    key, kept = (make, *arguments), arguments[-1].tables
    found: Tensor | None = kept.get(key)
    if found is None:
        with tracing.suspended(arguments[-1]):
            kept.remember(key, found := make(*arguments))
    return found


def roots(parts: tuple[tuple[int, int, int], ...], dtype: DType, device: Device) -> Tensor:
    """For each (rows, columns, period) in turn, exp(-2 pi i (row + 1) column / period)."""
    tables = [
        compute(
            ROOTS,
            (rows, columns),
            dtype,
            values={"period": period},
            constants={"C": dtype},
            device=device,
        ).reshape((rows * columns,))
        for rows, columns, period in parts
    ]
    return tables[0] if len(tables) == 1 else concatenate(tables, 0, dtype)


def chirp(length: int, inverse: bool, dtype: DType, device: Device) -> Tensor:
    """exp(-pi i k**2 / length) or its conjugate. The square is reduced exactly, in integers."""
    index = arange(length, dtypes.int64, device)
    return compute(
        CHIRP,
        (length,),
        dtype,
        operands=[(index * index % (2 * length)).astype(dtypes.int32)],
        axes=(),
        values={"period": 2 * length, "inverse": int(inverse)},
        constants={"C": dtype},
    )
