"""A device with no context: programs are recorded and scheduled for it, and nothing runs."""

import itertools
import threading
from types import SimpleNamespace

import numpy as np

from glarray._graph.steps import Allocate, Copy
from glarray._graph.tape import Tape
from glarray._kernels.lowering import lower
from glarray._runtime import elements, runner
from glarray._runtime.device import Device
from glarray._schedule.scheduler import schedule
from glarray._schedule.segments import Structure

STORED = object()  # in place of a buffer


class DryDriver:
    """Keeps each schedule. A read-back gives the next of ``answers``, and after those zeros."""

    index, name, closed, budget = 0, "dry run", False, 64 << 30

    def __init__(self, config, answers):
        self.config, self.lock, self.schedules = config, threading.RLock(), []
        self.pool = SimpleNamespace(require_possible=lambda storage: None)
        self._answers = itertools.chain(answers, itertools.repeat(0))

    def run(self, function, *arguments):
        return function(*arguments)

    def upload(self, flat, dtype):
        return STORED

    def download(self, buffer, dtype, start, count):
        return np.full(count, next(self._answers), dtype.dtype)

    def require_open(self):
        pass

    flush = finish = require_open


def schedule_tape(device, wanted):
    """What ``runner._run_tape`` does to the tape and its nodes."""
    tape = device.tape
    for node in wanted:
        tape.admit(node)
    elements.detach(tape, wanted)
    live = tape.live()
    indices = [node.index for node in wanted]
    stored, deferred = set(tape.inputs), []
    for segment in Structure(tape.code, live, indices).cut(tape.code):
        program = segment.program(tape.code, segment.sizes)
        result = schedule(program, device.config, fuse=True, tuned=True)
        device.driver.schedules.append(result)
        stored.update(segment.nodes[node] for node in result.stored)
        deferred = [segment.nodes[node] for node in result.deferred]
    for index in live.keys() & stored:
        live[index].buffer = STORED
    for node, thunk in tape.thunks(deferred, live, dict.fromkeys(stored, STORED)):
        node.thunk = thunk
    device.tape = Tape(tape)


def dry_device(monkeypatch, config, answers=()):
    monkeypatch.setattr(runner, "_run_tape", schedule_tape)
    return Device(DryDriver(config, answers))


def steps_of(device):
    return [step for each in device.driver.schedules for step in each.steps]


def launches_of(device):
    """The name of each kernel, and "copy" for each copy of a buffer."""
    names = []
    for each in device.driver.schedules:
        for step in each.steps:
            if isinstance(step, Copy):
                names.append("copy")
            elif not isinstance(step, Allocate):
                names += [launch.name for launch in lower(device.config, each.extents, step)]
    return names


def largest_stored(device):
    """The elements of the largest node that any step writes."""
    schedules = device.driver.schedules
    return max(
        s.extents[node].size for s in schedules for step in s.steps for node in step.writes()
    )
