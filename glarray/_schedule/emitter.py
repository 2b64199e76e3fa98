"""The list of steps in the making, into which statements are fused where they can be."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from glarray._graph.steps import FusedKernel, MatmulKernel, Statement, Step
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

    def _candidates(self, kernel: FusedKernel) -> list[int]:
        """The kernel that computes its latest input, then later ones that read an input of it."""
        if not self._fuse or isinstance(kernel, MatmulKernel):
            return []
        (statement,) = kernel.statements
        producers = [self.step_of[r.source] for r in statement.reads() if r.source in self.step_of]
        latest = [max(producers)] if producers else []
        first = max([len(self.steps) - NEIGHBOURS, *(step + 1 for step in latest), 0])
        siblings = [
            step
            for step in range(first, len(self.steps))
            if step in self._open and self._open[step].shares_input(statement)
        ]
        return [step for step in latest if step in self._open] + siblings
