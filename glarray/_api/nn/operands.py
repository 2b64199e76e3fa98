"""Argument checks that the neural-network functions share."""

from collections.abc import Sequence

from glarray import _dtypes as dtypes
from glarray._api.conventions.arguments import integers_of, require_dtype, tensor_of, tensors_of
from glarray._graph.access import Shape
from glarray._recording.signatures import common_dtype, device_of
from glarray._recording.tensor import Tensor

Pair = int | Sequence[int]

_LARGEST = 2**30  # so that the coordinates of a window fit 32 bits


def floating(name: str, x: object) -> Tensor:
    """The tensor of a real floating array."""
    tensor = tensor_of(name, x)
    require_dtype(name, tensor, dtypes.REAL_FLOATING)
    return tensor


def promoted(name: str, x: object, **others: object) -> tuple[Tensor, dict[str, Tensor]]:
    """A real floating array and those of ``others`` that are not None, in their common dtype."""
    given = {label: value for label, value in others.items() if value is not None}
    tensors = tensors_of(name, [x, *given.values()])
    require_dtype(name, tensors[0], dtypes.REAL_FLOATING)
    for tensor in tensors:
        require_dtype(name, tensor, dtypes.REAL)
    layouts = [tensor.layout for tensor in tensors]
    dtype = common_dtype(device_of(name, layouts), layouts)
    first, *rest = (tensor.astype(dtype) for tensor in tensors)
    return first, dict(zip(given, rest, strict=True))


def require_shapes(name: str, tensors: dict[str, Tensor], shape: Shape) -> None:
    """Raise unless each of the named tensors has ``shape``."""
    for label, tensor in tensors.items():
        if tensor.shape != shape:
            raise ValueError(f"{name}: {label} must have shape {shape}, got {tensor.shape}")


def pair_of(name: str, label: str, value: object, least: int) -> tuple[int, int]:
    """The argument called ``label``, one integer or two, for the height and the width."""
    numbers = integers_of(name, label, value)
    if len(numbers) not in (1, 2) or min(numbers) < least or max(numbers) > _LARGEST:
        raise ValueError(
            f"{name}: {label} must be one or two integers from {least} to 2**30, got {value!r}"
        )
    return numbers[0], numbers[-1]


def batch_of(name: str, x: Tensor) -> Tensor:
    """Images with four axes, from a batch of them or from one."""
    if x.ndim not in (3, 4) or not all(x.shape[-2:]):
        raise ValueError(
            f"{name}: input must have shape (batch, channels, height, width) or (channels, height,"
            f" width), with at least one pixel, got {x.shape}"
        )
    return x if x.ndim == 4 else x[None]
