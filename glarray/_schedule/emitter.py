"""The list of steps in the making, into which statements are fused where they can be."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from glarray._graph.access import count
from glarray._graph.steps import (
    Accumulate,
    EpilogueKernel,
    FusedKernel,
    MapKernel,
    ReduceKernel,
    RegionWrite,
    Statement,
    Step,
    TakeOver,
    is_per_row,
)
from glarray._schedule.fusion import OpenKernel
from glarray._schedule.limits import Limits

NEIGHBOURS = 4  # the latest kernels, which a statement joins if it shares an input


class Emitter:
    """Steps run in order, so a statement only joins a kernel that is not ahead of its inputs."""

    def __init__(self, limits: Limits, is_needed: Callable[[int], bool], *, fuse: bool) -> None:
        self.steps: list[Step] = []
        self.step_of: dict[int, int] = {}  # of each node that the steps compute
        self._limits, self._is_needed, self._fuse = limits, is_needed, fuse
        self._open: dict[int, OpenKernel] = {}  # by step
        self._statements: dict[int, Statement] = {}  # by node

    def append(self, step: Step) -> None:
        """Add a step that nothing joins."""
        self.steps.append(step)
        for node in step.writes():
            self.step_of[node] = len(self.steps) - 1
        self.store(step.reads())

    def store(self, nodes: Iterable[int]) -> None:
        """Have these nodes written to memory, if they would only have been in registers."""
        for node in nodes:
            if node in self._statements:
                self._statements[node].stored = True

    def fuse_or_append(self, kernel: FusedKernel) -> None:
        """Move a kernel's one statement into an earlier kernel, or else add the kernel."""
        (statement,) = kernel.statements
        for step in self._candidates(kernel):
            host = self._open[step]
            if joined := host.join(kernel, self._is_needed):
                self.steps[step] = host.kernel
                self._statements[joined.node], self.step_of[joined.node] = joined, step
                self.store(r.source for r in statement.reads() if r.source not in host.by_node)
                return
        step = len(self.steps)
        self._open[step] = OpenKernel(kernel, self._limits)
        self._statements[statement.node], self.step_of[statement.node] = statement, step
        self.append(kernel)

    def write_totals(self, write: RegionWrite, base: int, *, reads_elsewhere: bool) -> bool:
        """End the last kernel with a write in place of what it reduces to, if that is safe.

        ``reads_elsewhere`` tells whether the value reads ``base`` outside of the region.
        """
        step = len(self.steps) - 1
        host, size = self._open.get(step), count(write.target.access)
        if not (self._fuse and host and isinstance(kernel := host.kernel, ReduceKernel)):
            return False
        sources = {read.source for read in write.reads()}
        if size != kernel.rows or base in host.by_node or sources.isdisjoint(host.by_node):
            return False
        # A single total is stored only after all the loads that went into it.
        is_last = size == 1 and all(map(is_per_row, kernel.statements))
        if not kernel.tuned or ((reads_elsewhere or base in kernel.reads()) and not is_last):
            return False
        if not host.join(MapKernel(size, [write], tuned=True), self._is_needed):
            return False
        del self._open[step]
        self.steps.insert(step, TakeOver(write.node, base))
        self.step_of.update(dict.fromkeys(host.by_node, step + 1))
        self.store({base, *sources} - host.by_node.keys())
        return True

    def _candidates(self, kernel: FusedKernel) -> list[int]:
        """The kernel that computes its latest input, then later ones that read an input of it."""
        if not self._fuse or isinstance(kernel, EpilogueKernel):
            return []
        (statement,) = kernel.statements
        producers = [self.step_of[r.source] for r in statement.reads() if r.source in self.step_of]
        latest = [max(producers)] if producers else []
        first = max([len(self.steps) - NEIGHBOURS, *(step + 1 for step in latest), 0])
        siblings = [
            step
            for step in range(first, len(self.steps))
            if step in self._open and self._is_sibling(step, statement, latest)
        ]
        return [step for step in latest if step in self._open] + siblings

    def _is_sibling(self, step: int, statement: Statement, producers: list[int]) -> bool:
        host = self._open[step]
        # min(x), max(x)    ->    one kernel makes both partial results, and one finishes both
        finishes_too = isinstance(statement, Accumulate) and any(
            self.step_of.get(node) in producers for node in host.kernel.reads()
        )
        return finishes_too or host.shares_input(statement)
