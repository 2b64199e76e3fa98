"""What the functions of ``linalg`` ask of their arguments. ``name`` is the function to blame."""

from math import prod

from glarray._api.conventions.arguments import as_floating
from glarray._errors import LinAlgError
from glarray._graph.access import Shape
from glarray._recording.tensor import Tensor


def require_matrices(name: str, x: Tensor, *, square: bool = False) -> None:
    """Raise unless ``x`` is a matrix or a stack of matrices."""
    # NumPy raises LinAlgError here, which is a ValueError: this suits a handler of either.
    if x.ndim < 2:
        raise LinAlgError(f"{name}: needs a matrix or a stack of matrices, got shape {x.shape}")
    if square and x.shape[-1] != x.shape[-2]:
        raise LinAlgError(f"{name}: the last two axes must have one size, got shape {x.shape}")


def stack(name: str, x: Tensor, *, square: bool = False) -> tuple[Tensor, Shape]:
    """``x`` as a floating tensor of shape (batch, rows, columns), and its batch shape."""
    require_matrices(name, x, square=square)
    batch = x.shape[:-2]
    return as_floating(x).reshape((prod(batch), *x.shape[-2:])), batch


def unstack(x: Tensor, batch: Shape) -> Tensor:
    """``x`` with its first axis unfolded into ``batch``."""
    return x.reshape((*batch, *x.shape[1:]))
