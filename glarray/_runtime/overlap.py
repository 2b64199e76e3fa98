"""Finds the launches that need no barrier between them, so that a GPU may run them side by side.

Those are consecutive writes to one array whose regions do not meet, and that do not read it.
"""

from __future__ import annotations

from collections.abc import Sequence

from glarray._graph.operation import Operation, Update
from glarray._runtime.actions import Action, BoundLaunch


def _only_target(action: Action) -> int | None:
    """The slot that a launch only writes, if it could be a write to a region and nothing else."""
    if not isinstance(action, BoundLaunch):
        return None
    launch = action.launch
    if launch.name not in ("update", "reduce") or launch.outputs != 1 or len(action.slices) != 1:
        return None
    target, *sources = [action.slots[x.node] for x in launch.blocks + launch.textures]
    return None if target in sources else target


def overlapping(actions: Sequence[Action], operations: Sequence[Operation]) -> set[int]:
    """The places of the actions that the next need not wait for. ``operations`` are the tape's."""

    def is_apart(action: Action) -> bool:
        recorded = [operations[node] for node in action.recorded()]
        return any(type(each) is Update and each.apart for each in recorded)

    targets = [*map(_only_target, actions)]
    return {
        place
        for place, target in enumerate(targets[:-1])
        if target is not None
        and target == targets[place + 1]
        and is_apart(actions[place])
        and is_apart(actions[place + 1])
    }
