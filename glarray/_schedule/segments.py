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
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

from glarray._graph.cache import Cache
from glarray._graph.expression import Offset
from glarray._graph.layout import dense_layout
from glarray._graph.operation import Input, KernelCall, Map, Operation, Update
from glarray._graph.program import Instruction, Program
from glarray._graph.symbols import Symbol
from glarray._graph.tape import Encoded, decoded, last_uses
from glarray._kernels.elementwise import MIN_TUNED_SIZE
from glarray._schedule.scheduler import MAX_INLINE_DISTANCE, MIN_DEFERRED_SIZE

LONGEST_UNCUT = 32  # instructions
LONG_RUN = 16  # instructions, after which a step's start is cut even at the cost of a launch
MIN_VARIETY = 12  # sizes of one form on a tape, from which it counts as a loop over new shapes

_OPERATION, _OPERANDS = itemgetter(0), itemgetter(slice(1, None))
_DTYPE = attrgetter("layout.dtype.name")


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


def _forms_with_new_shapes(operations: Collection[Operation]) -> set[object]:
    """The forms that occur with many sizes."""
    variety = Counter([form for form, _ in {(x.form, x.sizes) for x in operations}])
    return {form for form, count in variety.items() if count >= MIN_VARIETY}


def _runs(code: Sequence[Encoded], needed: list[int], last: dict[int, int]) -> Iterator[list[int]]:
    """Those of the needed instructions, which are no inputs, that each segment has."""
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


class _Skeleton(NamedTuple):
    """A segment without its sizes. It has one key for small work, and one for large."""

    keys: tuple[tuple[Any, ...], tuple[Any, ...]]
    nodes: tuple[int, ...]
    scalars: tuple[int, ...]
    offsets: tuple[int, ...]
    sized: tuple[int, ...]  # its nodes, with ~ for those that are its inputs


class Structure:
    """What tapes that differ only in sizes have in common, given the same live and wanted nodes."""

    def __init__(
        self, code: Sequence[Encoded], live: Collection[int], wanted: Collection[int]
    ) -> None:
        self._last, self._wanted = last_uses(code, live), wanted
        used = sorted(self._last)
        self.inputs = [k for k in used if type(code[k][0]) is Input]  # that are needed
        self._needed = [k for k in used if type(code[k][0]) is not Input]
        self._skeletons: Cache[tuple[int, int], _Skeleton] = Cache(len(code))  # by their ends

    @staticmethod
    def key_of(code: Sequence[Encoded]) -> tuple[Any, ...]:
        """The instructions without their sizes. One form may give other dtypes for other sizes."""
        operations: list[Operation] = list(map(_OPERATION, code))
        forms = [x.form or (None if type(x) is Input else x) for x in operations]
        return tuple(forms), tuple(map(_DTYPE, operations)), tuple(map(_OPERANDS, code))

    def cut(self, code: Sequence[Encoded]) -> list[Segment]:
        """The segments of one such tape. Only the last may defer a node."""
        operations: list[Operation] = list(map(_OPERATION, code))
        segments = []
        for run in _runs(code, self._needed, self._last):
            ends = run[0], run[-1]
            if (skeleton := self._skeletons.get(ends)) is None:
                wanted = self._wanted if run[-1] == self._needed[-1] else None
                skeleton = self._skeletons.remember(ends, _skeleton(code, run, self._last, wanted))
            keys, nodes, scalars, offsets, sized = skeleton
            sizes: list[int] = []
            is_wide = False
            for node in sized:
                if node < 0:
                    sizes.append(operations[~node].layout.size)
                else:
                    sizes += operations[node].sizes
                    is_wide = is_wide or operations[node].positions >= MIN_TUNED_SIZE
            segments.append(Segment(keys[is_wide], tuple(sizes), nodes, scalars, offsets))
        return segments


def _skeleton(
    code: Sequence[Encoded], run: list[int], last: dict[int, int], wanted: Collection[int] | None
) -> _Skeleton:
    entries: list[Any] = []  # an input's dtype, or a form and its operands
    sized: list[int] = []
    nodes: dict[int, int] = {}
    offsets: dict[Offset, int] = {}
    scalars: list[int] = []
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
                entries.append(code[operand][0].layout.dtype.name)
                sized.append(~operand)
            entry.append((node, offsets.setdefault(offset, len(offsets))) if has_offset else node)
        nodes[index] = len(entries)
        entries.append(tuple(entry))
        sized.append(index)
    outputs = stored = tuple([node for index, node in nodes.items() if last[index] > run[-1]])
    if wanted is not None:
        stored = tuple([nodes[index] for index in wanted if index in nodes])
    key = tuple(entries), outputs, stored
    # Only a large kernel makes use of alignment, which would multiply the keys of small ones.
    keys = (*key, ()), (*key, tuple([offset.aligned for offset in offsets]))
    numbers = tuple([offset.number for offset in offsets])
    return _Skeleton(keys, tuple(nodes), tuple(scalars), numbers, tuple(sized))
