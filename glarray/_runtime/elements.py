"""Elements of small arrays, which cost nothing to take and do not keep their array for long.

An element starts as a deferred copy whose ``origin`` is its place in the array. Reads and ops go
straight to that place, so the copy is never made for an element that is dropped soon. One that is
still alive at the next run is detached: it gets its own value, and lets go of the array. A single
read-back, such as that in ``max(x[i], y)``, leaves it attached if the array is not being written.
"""

from collections import defaultdict
from collections.abc import Sequence
from weakref import ref

from glarray._graph.node import Node
from glarray._graph.tape import Tape

MOST_PINNED_BYTES = 1024  # of its array, that an element may keep alive for good
MOST_ATTACHED = 256  # elements, dead or alive, that a tape lists before it goes over them


def detach(tape: Tape, wanted: Sequence[Node] = ()) -> None:
    """Copy the live elements out of their arrays: on the host, or else by an instruction.

    Those of a ``wanted`` node wait for the next run, since this one may bring it to the host.
    Others wait once if anything is wanted, since most die soon after.
    """
    by_source: defaultdict[Node, list[tuple[Node, int]]] = defaultdict(list)
    for _ in range(len(tape.elements)):  # other threads may be adding some
        element = tape.elements.popleft()()
        if element is not None and element.origin is not None:
            source, offset = element.origin
            by_source[source].append((element, offset))
    for source, elements in by_source.items():
        if source.layout.size * source.layout.dtype.itemsize <= MOST_PINNED_BYTES * len(elements):
            continue  # copies would take about as much as the array does
        may_wait = wanted and not tape.overwrites(source)  # or the write would take a copy
        for element, offset in elements:
            if source.host is not None:
                element.host = source.host[offset : offset + 1].copy()
                element.thunk = element.origin = None
            elif source in wanted or (may_wait and not element.has_waited):
                element.has_waited = True
                tape.elements.append(ref(element))
            else:
                tape.admit(element)
                element.origin = None
