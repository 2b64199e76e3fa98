"""Cuts a tape into segments, which are scheduled one by one.

A loop seldom fills two tapes alike: its bounds move, its rows end at other instructions, or its
shapes change. Its steps do repeat, apart from sizes. So a tape is cut after each write, and
wherever a step starts again with other sizes. A segment then has the same key as many before it.

The cuts depend on the tape alone, and so a result does not depend on what ran earlier. This module
reads the tape's encoding, because it runs for each instruction of a tape that has no plan.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from glarray._graph.expression import Offset
from glarray._graph.layout import dense_layout
from glarray._graph.operation import Input, KernelCall, Map, Operation, Update
from glarray._graph.program import Instruction, Program
from glarray._graph.symbols import Symbol
from glarray._graph.tape import Encoded, decoded
from glarray._kernels.elementwise import MIN_TUNED_SIZE
from glarray._schedule.scheduler import MAX_INLINE_DISTANCE, MIN_DEFERRED_SIZE

LONGEST_UNCUT = 32  # instructions
LONG_RUN = 16  # instructions, after which a step's start is cut even at the cost of a launch
MIN_VARIETY = 12  # sizes of one form on a tape, from which it counts as a loop over new shapes


class Segment(NamedTuple):
    """Some instructions, with nodes, scalars and offsets of their own that are numbered from 0.

    Segments with equal keys differ only in ``sizes``. The other fields give the tape's numbers.
    """

    key: tuple[Any, ...]
    sizes: tuple[int, ...]
    nodes: tuple[int, ...]
    scalars: tuple[int, ...]
    offsets: tuple[int, ...]

    def program(self, code: Sequence[Encoded], sizes: tuple[int, ...]) -> Program:
        """The instructions as a program with other ``sizes``, which may be symbols."""
        entries, outputs, wanted, aligned = self.key
        offsets = [Offset(k, bool(aligned) and aligned[k]) for k in range(len(self.offsets))]
        instructions, taken = [], 0
        for entry, node in zip(entries, self.nodes, strict=True):
            operation = code[node][0]
            if type(entry) is str:
                layout = operation.layout
                flat = dense_layout(sizes[taken : taken + 1], layout.dtype, layout.device)
                instructions.append(Instruction(Input(flat)))
                taken += 1
                continue
            own = sizes[taken : taken + len(operation.sizes)]
            taken += len(own)
            if Symbol in map(type, own):
                operation = operation.form(own)
            operands = [(x[0], offsets[x[1]]) if type(x) is tuple else x for x in entry[1:]]
            instructions.append(decoded((operation, *operands)))
        return Program(tuple(instructions), frozenset(outputs), frozenset(wanted))


def last_uses(code: Sequence[Encoded], live: Collection[int]) -> dict[int, int]:
    """For each node that is needed, the last instruction that reads it. Live ones outlast all."""
    last = dict.fromkeys(live, len(code))
    for index in range(len(code) - 1, -1, -1):
        if index in last:
            for operand in code[index][1:]:
                source = operand[0] if type(operand) is tuple else operand
                if source >= 0 and source not in last:
                    last[source] = index
    return last


def _forms_with_new_shapes(operations: Collection[Operation]) -> set[object]:
    """The forms that occur with many sizes."""
    variety = Counter([form for form, _ in {(x.form, x.sizes) for x in operations}])
    return {form for form, count in variety.items() if count >= MIN_VARIETY}


def _runs(code: Sequence[Encoded], last: dict[int, int]) -> Iterator[list[int]]:
    """The needed instructions, other than inputs, of each segment."""
    needed = [k for k in sorted(last) if type(code[k][0]) is not Input]
    if len(needed) <= LONGEST_UNCUT:
        yield from [needed] * bool(needed)
        return
    varied = _forms_with_new_shapes([code[k][0] for k in needed])
    run: list[int] = []
    sizes_of: dict[object, object] = {}  # by form, in this run
    expansions: set[int] = set()
    # A node that crosses a cut is stored. Up to these instructions one may yet be inlined, and
    # one may be too large to store.
    inlined_until = expanded_until = -1
    for index in needed:
        encoded = code[index]
        operation = encoded[0]
        kind, sizes = type(operation), operation.sizes
        again = operation.form in varied and sizes_of.setdefault(operation.form, sizes) != sizes
        if again and expanded_until < index and (inlined_until < index or len(run) >= LONG_RUN):
            yield run
            run, sizes_of = [], {operation.form: sizes}
        run.append(index)
        if kind is Update:
            if inlined_until <= index >= expanded_until:
                yield run
                run, sizes_of = [], {}
            continue
        end = last[index]
        if inlined_until < end < len(code) and end - index <= MAX_INLINE_DISTANCE:
            inlined_until = end
        if kind is KernelCall:  # it has no value, and its results are part of it
            expanded_until = max(expanded_until, end)
        elif kind is Map and operation.positions >= MIN_DEFERRED_SIZE:
            bulk = [encoded[1 + position] for position in operation.bulk]
            if expansions.issuperset([x[0] if type(x) is tuple else x for x in bulk]):
                expansions.add(index)
                expanded_until = max(expanded_until, end)
    if run:
        yield run


def cut(code: Sequence[Encoded], last: dict[int, int], wanted: Collection[int]) -> list[Segment]:
    """The segments of a tape. Only the last may defer a node."""
    runs = list(_runs(code, last))
    return [_segment(code, run, last, wanted if run is runs[-1] else None) for run in runs]


def _segment(
    code: Sequence[Encoded], run: list[int], last: dict[int, int], wanted: Collection[int] | None
) -> Segment:
    entries: list[Any] = []  # an input's dtype, or a form and its operands
    sizes: list[int] = []
    nodes: dict[int, int] = {}
    offsets: dict[Offset, int] = {}
    scalars: list[int] = []
    is_wide = False
    for index in run:
        encoded = code[index]
        operation = encoded[0]
        entry = [operation.form or operation]
        for operand in encoded[1:]:
            if has_offset := type(operand) is tuple:
                operand, offset = operand
            elif operand < 0:
                entry.append(~len(scalars))
                scalars.append(~operand)
                continue
            if (node := nodes.get(operand)) is None:
                node = nodes[operand] = len(entries)
                layout = code[operand][0].layout
                entries.append(layout.dtype.name)
                sizes.append(layout.size)
            entry.append((node, offsets.setdefault(offset, len(offsets))) if has_offset else node)
        nodes[index] = len(entries)
        entries.append(tuple(entry))
        sizes += operation.sizes
        if operation.positions >= MIN_TUNED_SIZE:
            is_wide = True
    outputs = stored = tuple([node for index, node in nodes.items() if last[index] > run[-1]])
    if wanted is not None:
        stored = tuple([nodes[index] for index in wanted if index in nodes])
    # Only a large kernel makes use of alignment, which would multiply the keys of small ones.
    aligned = tuple([offset.aligned for offset in offsets]) if is_wide else ()
    key = (tuple(entries), outputs, stored, aligned)
    numbers = tuple([offset.number for offset in offsets])
    return Segment(key, tuple(sizes), tuple(nodes), tuple(scalars), numbers)
