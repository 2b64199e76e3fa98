"""Runs a device's tape: finds or makes its plan, issues it, and hands the results to the nodes.

All that can fail (planning, compiling, allocating) comes first and changes nothing. The launches
and the hand-over then happen in one batch that no signal can interrupt.

The private functions that use the driver are called through ``Driver.run``.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from time import perf_counter_ns
from typing import Any
from weakref import ref

import numpy as np

from glarray._dtypes import DType
from glarray._errors import is_interrupt
from glarray._flags import flags
from glarray._gl.driver import Driver
from glarray._gl.textures import Buffer
from glarray._graph import makers
from glarray._graph.layout import Layout
from glarray._graph.node import Host, Node
from glarray._graph.operation import Input
from glarray._graph.pieces import pieces_of
from glarray._graph.tape import Tape
from glarray._runtime import elements, profile, tracing
from glarray._runtime.device import Device
from glarray._runtime.forwarding import forward
from glarray._runtime.plan import Plan

SOFT_CAP = 256  # instructions; also how far Python runs ahead before the device gets work
HARD_CAP = 2 * SOFT_CAP
SMALL_BYTES = 1 << 16  # arrays up to this size keep a host copy
MAX_PLANS = 512
_FEW_PLANS = 16  # too few to slow Python's collector
_MOST_KEPT_MISSES = 192  # in a row
_CUT_CONTEXT = 4
_MOST_HALVINGS = 8  # halvings of a tape that does not fit in memory
_HELD_SHARE = 16  # of the device's memory, that inputs may pin on a tape


def is_small(layout: Layout) -> bool:
    """Whether a node of this layout keeps a copy on the host once it has been there."""
    return layout.size * layout.dtype.itemsize <= SMALL_BYTES


def make_room(device: Device) -> Tape:
    """The tape to record on, after running the current one if it is full.

    A loop is cut at the same point of its body each time, so that its pieces share a plan.
    """
    tape = device.tape
    if tape.length >= SOFT_CAP and device.trace is None:
        forms, cut = [], device.last_cut
        # By forms, which a loop over new shapes repeats too. Mostly the very first differs.
        for encoded in reversed(tape.code):
            if (form := encoded[0].form) is not None:
                forms.append(form)
                is_other = cut and form is not cut[len(forms) - 1]
                if is_other and tape.length < HARD_CAP:
                    return tape
                if len(forms) == _CUT_CONTEXT:
                    break
        device.driver.run(_start, device, [])
        device.last_cut = forms if len(forms) == _CUT_CONTEXT else []
    return device.tape


def _unfinished(nodes: Sequence[Node]) -> list[Node]:
    return [node for node in nodes if node.buffer is None and node.layout.size]


def finish(device: Device, nodes: Sequence[Node]) -> None:
    """Give each node a buffer. Whatever else is pending runs too, since it has to some time."""
    with device.driver.lock:
        if wanted := _unfinished(nodes):
            device.driver.run(_start, device, wanted)


def run_pending(device: Device) -> None:
    """Run the tape, without storing what is cheaper to compute again."""
    with device.driver.lock:
        elements.detach(device.tape)
        if device.tape.length:
            device.driver.run(_start, device, [])


def synchronize(device: Device) -> None:
    """Give every live node a buffer, and wait for the device."""
    device.driver.run(_synchronize, device)


def _synchronize(device: Device) -> None:
    _resume(device, list(device.deferred))
    elements.detach(device.tape)
    if device.tape.length:
        _run(device, _waiting(device.tape))
    device.driver.finish()


def _waiting(tape: Tape) -> list[Node]:
    """The live nodes that the tape has yet to compute."""
    operations = tape.operations()
    return [node for index, node in tape.live().items() if type(operations[index]) is not Input]


def drop_dead_work(device: Device) -> None:
    """Empty the tape if nobody waits for its work, so that it lets go of its inputs."""
    with device.driver.lock:
        if not _waiting(device.tape):
            device.tape = Tape(device.tape)


def _resume(device: Device, handles: Iterable[ref[Node]]) -> None:
    """Put deferred nodes on the tape. Those that only a thunk kept alive then die."""
    for handle in handles:
        node = handle()
        if node is not None and node.thunk is not None:
            device.tape.admit(node)
        device.deferred.discard(handle)


def pins_too_much(device: Device) -> bool:
    """Whether the tape is to run before more data comes in, so that it lets go of its inputs."""
    return device.trace is None and device.tape.held > device.driver.budget // _HELD_SHARE


def upload(device: Device, flat: Host, dtype: DType) -> Buffer:
    """A buffer with these elements."""
    return device.driver.run(_upload_with_room, device, flat, dtype)


def _upload_with_room(device: Device, flat: Host, dtype: DType) -> Buffer:
    driver = device.driver
    if pins_too_much(device):
        _start(device, [])
    try:
        return _upload(driver, flat, dtype)
    except MemoryError as error:
        if not device.tape.length or is_interrupt(error):
            raise
    _start(device, [])  # which may free what the tape holds
    return _upload(driver, flat, dtype)


def _upload(driver: Driver, flat: Host, dtype: DType) -> Buffer:
    start = perf_counter_ns()
    buffer = driver.upload(flat, dtype)
    if profile.active:
        profile.add_span("upload", start, flat.nbytes)
    return buffer


def download(node: Node, start: int, count: int) -> Host:
    """A new array with some of a node's elements."""
    device: Device = node.layout.device
    return device.driver.run(_download, device, node, start, count)


def _download(device: Device, node: Node, start: int, count: int) -> Host:
    driver = device.driver
    if node.buffer is None:
        _run(device, [node])  # the copy flushes it
    if not profile.active:
        return driver.download(node.buffer, node.layout.dtype, start, count)
    driver.finish()
    began = perf_counter_ns()
    host = driver.download(node.buffer, node.layout.dtype, start, count)
    profile.add_span("download", began, host.nbytes)
    return host


def host_copy(node: Node) -> Host:
    """All of a node's elements. The caller must not change them."""
    if node.host is None and node.buffer is None and flags.CPU_FORWARD:
        device: Device = node.layout.device
        with device.driver.lock:
            device.tape.admit(node)
            forward(device)
            drop_dead_work(device)
    if node.host is None:
        node.host = download(node, 0, node.layout.size)
    return node.host


def copy_to_host(device: Device, nodes: Sequence[Node]) -> None:
    """Give each of some small nodes its ``host_copy``."""
    device.driver.run(_copy_to_host, device, [node for node in nodes if node.host is None])


def _copy_to_host(device: Device, nodes: Sequence[Node]) -> None:
    for node in nodes:
        node.host = _download(device, node, 0, node.layout.size)


def _start(device: Device, wanted: Sequence[Node]) -> None:
    """Run the tape, and have the GPU work on it while Python goes on."""
    _run(device, wanted)
    device.driver.flush()


def _run(device: Device, wanted: Sequence[Node], halvings: int = _MOST_HALVINGS) -> None:
    """Issue the tape. If that fails, it is deferred, so it cannot fail unrelated reads too.

    What is wanted is then tried alone. A plan allocates for all of its steps at once, so work that
    runs out of memory is also tried in halves.
    """
    if device.trace is not None:
        return _run_apart(device.trace, wanted)
    device.last_cut = []
    for last_try in (not wanted, True):
        try:
            return _run_tape(device, wanted)
        except Exception as error:
            if is_interrupt(error):
                raise
            deferred = _defer_all(device)
            if last_try:
                if isinstance(error, MemoryError) and halvings and len(deferred) > 1:
                    break  # out of the handler, whose traceback keeps nodes alive
                raise
    middle = len(deferred) // 2
    for half, goal in ((deferred[:middle], []), (deferred[middle:], wanted)):
        _resume(device, half)
        _run(device, _unfinished(goal), halvings - 1)
    return None


def constants_of(
    trace: tracing.Trace, nodes: Sequence[Node], room: Callable[[Device], Tape] = make_room
) -> list[Node | None]:
    """For each node of a suspended trace, one with its value, unless that depends on the call."""
    tape = trace.tape
    for node in nodes:
        tape.admit(node)
    varying = trace.varying() if nodes else set()
    indices = [node.index for node in nodes if node.index not in varying]
    pieces, numbers = pieces_of(tape, indices) if indices else ([], [])
    real = {k: tape.finished_node(k, data) for k, data in tape.inputs.items() if data is not None}
    for piece in pieces:
        piece.paste(room(trace.device), real, ())
    by_index = dict(zip(indices, numbers, strict=True))
    return [real[by_index[node.index]] if node.index in by_index else None for node in nodes]


def _room_in_run(device: Device) -> Tape:
    """``make_room``, for a caller that is already inside the driver."""
    if device.tape.length >= SOFT_CAP:
        _start(device, [])
    return device.tape


def _run_apart(trace: tracing.Trace, wanted: Sequence[Node]) -> None:
    """A trace's tape never runs, but what it computes from constants alone can."""
    with tracing.suspended(trace.device):
        found = [node for node in constants_of(trace, wanted, _room_in_run) if node is not None]
        if len(found) < len(wanted):
            trace.error, trace.wanted = tracing.read_back_error(), [node.index for node in wanted]
            raise trace.error
        _run(trace.device, _unfinished(found))
    for node, value in zip(wanted, found, strict=True):
        node.buffer = value.buffer


def _defer_all(device: Device) -> list[ref[Node]]:
    """Take every instruction off the tape, and return those that are still needed, in order."""
    tape, commands = device.tape, device.driver.commands()
    operations, nodes = tape.operations(), tape.live()
    pending = [k for k, each in enumerate(operations) if type(each) is not Input]
    commands.calls += _deferring(device, pending, nodes, tape.inputs)
    commands.calls.append((setattr, device, "tape", Tape(tape)))
    commands.submit()
    handles = [ref(nodes[k]) for k in pending if operations[k].has_value]
    nodes.clear()
    return [handle for handle in handles if handle() is not None]


def _deferring(
    device: Device, indices: Sequence[int], live: dict[int, Node], data: Mapping[int, Any]
) -> list[tuple[Any, ...]]:
    """The calls that give these instructions' nodes their thunks."""
    deferred = device.deferred
    deferred.update([ref(live[k], deferred.discard) for k in indices if k in live])
    thunks = device.tape.thunks(indices, live, data)
    return [(setattr, node, "thunk", thunk) for node, thunk in thunks]


def _keep(device: Device, key: Hashable, plan: Plan) -> None:
    """Cache a new plan, unless it is one more of a long loop whose tapes never repeat.

    Python's collector would take as long over those plans as making them does.
    """
    digest, misses, plans = hash(key), device.misses, device.plans
    is_kept = len(misses) < _MOST_KEPT_MISSES or digest in misses or device.tape.will_repeat
    _evict(plans, MAX_PLANS - is_kept)
    if is_kept:
        plans[key] = plan
    misses.remember(digest, None)


def _evict(plans: dict[Hashable, Plan], most: int) -> None:
    """Drop the oldest plans while there are too many, or their operations have been forgotten.

    Few new tapes have those operations. A plan that was used since its last turn gets another.
    """
    era = makers.era()
    while plans:
        key, oldest = next(iter(plans.items()))
        if len(plans) <= most and (oldest.era == era or len(plans) <= _FEW_PLANS):
            return
        del plans[key]
        if oldest.was_used:
            oldest.was_used, oldest.era, plans[key] = False, era, oldest


def _plan(device: Device, live: tuple[int, ...], wanted: tuple[int, ...]) -> Plan:
    key = (tuple(device.tape.code), live, wanted, flags.FUSE, flags.TUNED)
    plan = device.plans.get(key)
    if plan is None:
        plan = Plan(device, live, wanted, fuse=key[3], tuned=key[4])
        start = perf_counter_ns()
        if compiled := plan.compile(device.driver):
            profile.add_span("compile", start, compiled)
        _keep(device, key, plan)
    else:
        plan.was_used = True  # reordering the table would hash the long key again
        if device.misses:
            device.misses.clear()
    return plan


def plan_for(device: Device, nodes: Sequence[Node]) -> Plan:
    """The plan that ``finish`` would run, with nothing compiled or allocated."""
    with device.driver.lock:
        wanted = _unfinished(nodes)
        for node in wanted:
            device.tape.admit(node)
        live = list(device.tape.live()) if wanted else []
        indices = [node.index for node in wanted]
        return Plan(device, live, indices, fuse=flags.FUSE, tuned=flags.TUNED)


def _run_tape(device: Device, wanted: Sequence[Node]) -> None:
    tape, driver = device.tape, device.driver
    for node in wanted:
        tape.admit(node)
    if tape.elements:
        elements.detach(tape, wanted)
    if flags.CPU_FORWARD:
        forward(device)
    live = tape.live()
    plan = _plan(device, tuple(live), tuple([node.index for node in wanted]))
    buffers = []
    for index in plan.inputs:
        data = tape.inputs[index]
        if isinstance(data, np.ndarray):
            data = _upload(driver, data, tape.code[index][0].layout.dtype)
        buffers.append(data)
    buffers += list(map(driver.allocate, plan.allocations))  # a failure keeps none of them
    commands = driver.commands()
    watch = driver.stopwatch(commands) if profile.active and plan.actions else None
    calls, offsets = commands.calls, tape.offsets
    plan.parameters.set(tape.scalars, offsets, device.config.binding_alignment)
    if watch:
        plan.issue(commands, buffers, offsets, watch.mark)
        watch.mark()
    elif script := plan.script or plan.count_run(driver, buffers):
        script.bind(buffers)
        calls += script.calls
    else:
        plan.issue(commands, buffers, offsets, None)
    for index, slot in plan.outputs:
        if index in live:
            calls.append((setattr, live[index], "buffer", buffers[slot]))
    if plan.deferred:
        data = {index: buffers[slot] for index, slot in plan.outputs}
        calls += _deferring(device, plan.deferred, live, data)
    calls.append((setattr, device, "tape", Tape(tape)))
    commands.submit()
    if watch:
        profile.add_launches(driver, watch, plan.describe(), plan.labels(tape.label_of))
    if flags.DEBUG > 1:
        for name, ops, source in plan.describe():
            sys.stderr.write(f"glarray: {name} {' '.join(ops)}\n{source * (flags.DEBUG > 2)}")
