"""Who reads each node, and when."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping

from glarray._graph.operation import KernelResult, Update
from glarray._graph.program import Instruction


class Liveness:
    """One backward pass over instructions in order. A *time* is a place in that order."""

    def __init__(self, instructions: Mapping[int, Instruction], outputs: Collection[int]) -> None:
        self.time = {node: time for time, node in enumerate(instructions)}
        self.consumers: defaultdict[int, list[int]] = defaultdict(list)  # latest first
        self.kernel_results: dict[tuple[int, int], int] = {}  # by call and output
        self.needed: list[int] = []  # what the outputs depend on, in order
        self._write_fed: dict[int, int] = {}  # the write at the end of a chain of sole consumers
        for node, instruction in reversed(list(instructions.items())):
            operation, consumers = instruction.operation, self.consumers[node]
            if isinstance(operation, KernelResult):
                self.kernel_results[instruction.array(0).node, operation.number] = node
            if not consumers and node not in outputs:
                continue
            self.needed.append(node)
            if isinstance(operation, Update):
                self._write_fed[node] = node
            elif len(consumers) == 1 and consumers[0] in self._write_fed:
                self._write_fed[node] = self._write_fed[consumers[0]]
            for source in dict.fromkeys(instruction.sources):
                self.consumers[source].append(node)
        self.needed.reverse()

    def is_read_from(self, node: int, time: int) -> bool:
        """Whether the instruction at ``time``, or a later one, reads a node."""
        consumers = self.consumers[node]
        return bool(consumers) and self.time[consumers[0]] >= time

    def feeds_write_within(self, node: int, distance: int) -> bool:
        """Whether a node serves only to compute a write that is at most so far ahead."""
        write = self._write_fed.get(node)
        return write is not None and self.time[write] - self.time[node] <= distance
