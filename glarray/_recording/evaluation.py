"""Runs pending work on request."""

from collections.abc import Iterable

from glarray._graph.node import Node
from glarray._recording.tensor import Tensor
from glarray._runtime import runner, tracing
from glarray._runtime.device import Device, used_devices


def nodes_by_device(tensors: Iterable[Tensor]) -> dict[Device, list[Node]]:
    """The tensors' nodes, for each device that has any."""
    nodes: dict[Device, list[Node]] = {}
    for tensor in tensors:
        nodes.setdefault(tensor.layout.device, []).append(tensor.cell.node)
    return nodes


def evaluate(tensors: Iterable[Tensor]) -> None:
    """Start the work that these tensors wait for, without waiting for it to end."""
    for device, nodes in nodes_by_device(tensors).items():
        if not tracing.of(device):
            runner.finish(device, nodes)


def synchronize() -> None:
    """Run all the work that live arrays wait for, and wait until every device is idle."""
    for device in used_devices():
        if not tracing.of(device):
            runner.synchronize(device)
