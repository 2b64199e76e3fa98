"""A plan as text."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from glarray._graph.node import Node
from glarray._runtime import runner
from glarray._runtime.device import Device
from glarray._runtime.plan import Plan


def explain(device: Device, nodes: Sequence[Node]) -> str:
    """The launches that finishing these nodes would take, and then their GLSL."""
    return describe(device, [runner.plan_for(device, nodes)])


def describe(device: Device, plans: Sequence[Plan]) -> str:
    """The launches of plans that run in turn, the most storage that one takes, and the GLSL."""
    launches = [launch for plan in plans for launch in plan.describe()]
    nbytes = max((sum(x.nbytes for x in plan.allocations) for plan in plans), default=0)
    heading = (
        f"{len(launches)} launch{'es' * (len(launches) != 1)} on {device.driver.name}"
        f" ({device.config.pipeline} pipeline), with {nbytes:,} bytes of new storage"
    )
    lines = [heading]
    programs: dict[str, int] = {}
    for (name, ops, source), run in groupby(launches):
        line = f"  {name}: {', '.join(ops)}" if ops else f"  {name}"
        if (repeats := len(list(run))) > 1:
            line += f", {repeats} times"
        if source:
            line += f" (program {programs.setdefault(source, len(programs) + 1)})"
        lines.append(line)
    for source, number in programs.items():
        lines += ["", f"// program {number}", source.strip()]
    return "\n".join(lines)
