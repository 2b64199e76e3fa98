"""Starting recorded work, and waiting for it."""

from collections.abc import Sequence
from itertools import starmap
from types import MethodType
from typing import Any

from glarray._algorithms import selection
from glarray._api.array import Array
from glarray._api.marker import composite
from glarray._recording import evaluation
from glarray._recording.tensor import Tensor
from glarray._recording.transfer import PendingRead
from glarray._runtime import explanation
from glarray._runtime.device import used_devices

__all__ = ["PendingRead", "evaluate", "explain", "read_async", "synchronize"]


def _tensors(name: str, arrays: Sequence[Array]) -> list[Tensor]:
    for x in arrays:
        if not isinstance(x, Array):
            hint = "; unpack it with *" if isinstance(x, list | tuple) else ""
            raise TypeError(f"{name}: expected arrays, got a {type(x).__name__}{hint}")
    return [x._tensor for x in arrays]


@composite
def evaluate(*arrays: Array) -> None:
    """Start the work that these arrays wait for, and return without waiting for it to end.

    Arrays that are evaluated together can share kernels.
    """
    evaluation.evaluate(_tensors("evaluate", arrays))


@composite
def explain(*arrays: Any) -> str:
    """The kernels that ``evaluate`` would launch for these arrays, and their GLSL. Runs nothing.

    ``explain(f, x, y)`` gives those of a call of a compiled function.
    """
    if arrays and getattr(arrays[0], "is_compiled", False):
        owner = [arrays[0].__self__] if isinstance(arrays[0], MethodType) else []
        return arrays[0]._explain(*owner, *arrays[1:])  # type: ignore[no-any-return]
    nodes = evaluation.nodes_by_device(_tensors("explain", arrays))
    return "\n\n".join(starmap(explanation.explain, nodes.items()))


@composite
def read_async(x: Array, /) -> PendingRead:
    """Start copying ``x`` to a NumPy array. Later writes to ``x`` do not change the copy."""
    if not isinstance(x, Array):
        raise TypeError(f"read_async: expected an array, got a {type(x).__name__}")
    return PendingRead(x._tensor)


@composite
def synchronize() -> None:
    """Run all the work that live arrays wait for, and wait until every device is idle."""
    for device in used_devices():
        selection.compact_all(device)
    evaluation.synchronize()
