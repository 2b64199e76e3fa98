"""Lets runs of tiny launches share one, of a sequence kernel.

Each set of members is a program to compile. So only kernels that a plan launches often become
members, and runs of writes, such as those to a grid's edges. A long plan makes do with a sequence
that has most of its kernels. Sharing changes no result.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any

from glarray._gl.programs import ShaderSource
from glarray._gl.texture_config import TextureConfig
from glarray._graph.cache import Cache
from glarray._kernels import sequence, stages
from glarray._runtime.actions import Action, BoundLaunch, SharedLaunch

LEAST_LAUNCHES = 8  # of one kernel in a plan
LEAST_WRITES = 3  # in a row
_MOST_MEMBERS = 12
_MOST_SEQUENCES = 64
# Compiling a sequence takes as long as tens of thousands of launches.
_MANY_LAUNCHES, _ENOUGH_SHARE = 48, 0.75
_MOST_LEFT_OUT = 256  # launches of compiled functions, which pay for each on every call


class Sequences:
    """One target's sequence kernels, by their members."""

    def __init__(self, config: TextureConfig) -> None:
        self._config = config
        self._sources: Cache[tuple[str, ...], ShaderSource] = Cache(_MOST_SEQUENCES)
        self._left_out = 0  # since the latest sequence was made

    def share(self, actions: list[Action], *, will_repeat: bool) -> list[Action]:
        """The actions, with a shared launch in place of each run of tiny ones."""
        kinds = [x.launch.member if isinstance(x, BoundLaunch) else "" for x in actions]
        counts = _choose_members(actions, kinds)
        if not any(first in counts and second in counts for first, second in pairwise(kinds)):
            return actions
        members = self._members_for(counts, will_repeat=will_repeat)
        source, chosen = self._sources[members], counts.keys() & members
        numbers = {member: number for number, member in enumerate(members)}
        result: list[Action] = []
        for is_tiny, run in groupby(zip(kinds, actions, strict=True), lambda x: x[0] in chosen):
            own: list[Any] = [action for _, action in run]
            result += self._shared(own, source, numbers) if is_tiny and len(own) > 1 else own
        return result

    def _members_for(self, counts: dict[str, int], *, will_repeat: bool) -> tuple[str, ...]:
        """A sequence for launches of these kernels: a known one, if it serves nearly as well."""

        def launches_in(members: Iterable[str]) -> int:
            return sum([counts.get(member, 0) for member in members])

        best, total = max(self._sources, key=launches_in, default=()), launches_in(counts)
        missing = total - launches_in(best)
        self._left_out += missing * will_repeat
        makes_do = total >= _MANY_LAUNCHES and launches_in(best) >= total * _ENOUGH_SHARE
        if not missing or (makes_do and self._left_out < _MOST_LEFT_OUT):
            return best
        self._left_out = 0
        # If the plan is a variation of an earlier one, the next is likely to be a mix of both.
        earlier = best if 2 * launches_in(best) >= total else ()
        members = tuple(sorted([*dict.fromkeys([*counts, *earlier])][:_MOST_MEMBERS]))
        source = sequence.source_of(self._config, members, stages.group_size(self._config))
        self._sources.remember(members, source)
        return members

    def _shared(
        self, run: Sequence[BoundLaunch], source: ShaderSource, numbers: dict[str, int]
    ) -> Iterator[Action]:
        """As few launches as hold the run's records, buffers and work."""
        most_buffers = min(self._config.max_blocks, sequence.MOST_BUFFERS)
        records: list[tuple[bytes, BoundLaunch]] = []
        bindings: dict[int, int] = {}  # by slot
        vectors = work = 0
        for action in run:
            launch, slots = action.launch, action.slots
            ports = [slots[binding.node] for binding in launch.blocks + launch.textures]
            length, effort = launch.vectors, launch.units * launch.work
            if records and (
                vectors + 1 + length >= sequence.VECTORS
                or work + effort > sequence.MOST_WORK
                or len(bindings.keys() | ports) > most_buffers
            ):
                yield _launch_of(records, source, bindings, work)
                records, bindings, vectors, work = [], {}, 0, 0
            buffers = [bindings.setdefault(slot, len(bindings)) for slot in ports]
            header = sequence.record_header(numbers[launch.member], launch.units, length, buffers)
            records.append((header, action))
            vectors, work = vectors + 1 + length, work + effort
        yield _launch_of(records, source, bindings, work)


def _launch_of(
    records: list[tuple[bytes, BoundLaunch]],
    source: ShaderSource,
    bindings: dict[int, int],
    work: int,
) -> Action:
    doubles = any(action.launch.doubles for _, action in records)
    launch = sequence.launch_of(source, len(records), len(bindings), work, doubles=doubles)
    return SharedLaunch(launch, dict(enumerate(bindings)), records)


def _choose_members(actions: Sequence[Action], kinds: Sequence[str]) -> dict[str, int]:
    """The kernels that are worth a place in a sequence, each with the weight of its launches."""
    counts = Counter(filter(None, kinds))
    names = [
        action.launch.name if kind and isinstance(action, BoundLaunch) else ""
        for action, kind in zip(actions, kinds, strict=True)
    ]
    pairs = zip(names, kinds, strict=True)
    for is_plain, group in groupby(pairs, lambda pair: pair[0] in ("update", "elementwise")):
        run = list(group)
        writes = sum(name == "update" for name, _ in run)
        if is_plain and writes >= max(LEAST_WRITES, len(run) / 2):  # the rest stage their values
            counts.update({kind: LEAST_LAUNCHES for _, kind in run})
    return {kind: n for kind, n in counts.most_common(_MOST_MEMBERS) if n >= LEAST_LAUNCHES}
