"""An interrupt or a failed compile leaves every array with its right value."""

import builtins
import inspect
import itertools
import random
import signal
import sys

import numpy as np
import pytest
from interop import application
from isolation import isolated, run_code
from stress_support import DATA, assert_released, assert_right, start

import glarray as xp
from glarray import interop
from glarray._errors import is_internal
from glarray._gl import transfers
from glarray._gl.contexts.binding import current_binding
from glarray._gl.programs import ProgramCache


def interrupted(action, stop, kind):
    """Run ``action``, interrupted at the given one of the points where Python handles signals."""
    points, raised, caught = itertools.count(), [], []

    def interrupt(frame, event, _):
        # Closing a generator is reported as a call, but handles no signal.
        closing = event == "call" and frame.f_code.co_flags & inspect.CO_GENERATOR
        handles = event in ("call", "c_return") and not closing
        if handles and is_internal(frame) and next(points) == stop:
            raised.append(repr(kind("from a signal handler")))
            raise kind("from a signal handler")

    sys.setprofile(interrupt)
    try:
        action()
    except kind as error:
        caught.append(repr(error))
    finally:
        sys.setprofile(None)
    assert caught == raised
    return bool(raised)


def upload_and_read(results):
    np.testing.assert_array_equal(xp.read_async(xp.asarray(DATA)).result(), DATA)


ACTIONS = {
    "read": lambda results: np.asarray(results[-1]),
    "record": lambda results: results[0][1:] * 2 + xp.asarray(np.float32([1] * 8))[3],
    "transfer": upload_and_read,
}


@isolated  # because an interrupt may leak a texture, which other tests would count
@pytest.mark.parametrize("name", ACTIONS)
@pytest.mark.parametrize(
    "kind", ["KeyboardInterrupt", "TimeoutError", "RuntimeError", "MemoryError"]
)
def test_an_interrupt_at_any_point_loses_nothing(name, kind):
    transfers.LEAST_STAGED_UPLOAD = 0
    action = ACTIONS[name]
    action(start())
    for stop in itertools.count():
        results = start()
        if not interrupted(lambda results=results: action(results), stop, getattr(builtins, kind)):
            break
        assert_released(results[0].device)
        assert_right(results)
    assert stop > 50


def in_a_profile(x):
    with xp.profile():
        xp.evaluate(x + 1)


def in_a_new_kernel(x):
    xp.elementwise("x + 1.0", ["x"], name=f"kernel{random.getrandbits(60)}")(x)


@isolated
@pytest.mark.parametrize("name", ["in_a_profile", "in_a_new_kernel"])
def test_an_interrupt_outside_a_run_leaves_the_device_free(name):
    x, action = xp.asarray(DATA), globals()[name]
    action(x)
    for stop in itertools.count():
        if not interrupted(lambda: action(x), stop, TimeoutError):
            break
        assert_released(x.device)
    assert stop > 50


@isolated
@pytest.mark.parametrize("mode", ["share", "adopt"])
def test_an_interrupt_in_an_exchange_leaves_the_device_free_and_the_context_current(mode):
    with application.context() as theirs, application.connect(mode) as connection:
        x, buffer = xp.asarray(DATA), application.new_buffer(DATA)
        lock = connection.device.driver.lock
        interop.to_buffer(x, buffer)
        for stop in itertools.count():
            if not interrupted(lambda: interop.to_buffer(x, buffer), stop, SystemExit):
                break
            assert current_binding().handle == theirs.binding.handle
            with pytest.raises(RuntimeError, match="un-acquired"):
                lock.release()
        assert stop > 50
        np.testing.assert_array_equal(np.asarray(interop.from_buffer(buffer, x.dtype)), DATA)


@isolated
def test_an_interrupted_shutdown_leaves_no_array_on_deleted_storage_and_can_be_repeated():
    def interrupt():
        raise TimeoutError

    results = start()
    xp.evaluate(*results)
    results[0].device.driver._programs.close = interrupt  # the textures are gone by then
    with pytest.raises(TimeoutError):
        xp.shutdown()
    with pytest.raises(xp.DriverError, match="shut down"):
        np.asarray(results[0])
    xp.shutdown()
    assert_right(start())


@isolated
def test_real_signals_leave_a_loop_of_updates_consistent():
    def interrupt(*_):
        raise KeyboardInterrupt

    signal.signal(signal.SIGALRM, interrupt)
    rng, x = random.Random(0), xp.asarray(np.zeros(20_000, np.int32))
    done = 0
    for _ in range(300):
        seen = done
        try:
            signal.setitimer(signal.ITIMER_REAL, rng.uniform(1e-4, 3e-3))
            while True:
                x[1:] += 1
                done += 1
                if rng.random() < 0.3:
                    seen = int(x[-1])
        except KeyboardInterrupt:
            pass
        assert_released(x.device)
        got = np.asarray(x)
        # The update that was interrupted happened wholly or not at all.
        assert seen <= done <= got[1] <= done + 1 and got[0] == 0 and (got[1:] == got[1]).all()
        done = int(got[1])


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs interval timers")
def test_a_timeout_raised_by_a_signal_handler_is_not_swallowed():
    expired = []

    def expire(*_):
        expired.append(True)
        raise TimeoutError

    x = xp.asarray(np.ones((300, 300), np.float32))
    float((x @ x).sum())
    swallowed, previous = 0, signal.signal(signal.SIGALRM, expire)
    try:
        for trial in range(20):
            expired.clear()
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.02 + trial / 1000)
                while not expired:
                    float((x @ x).sum())
                swallowed += 1
            except TimeoutError:
                pass
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    assert swallowed == 0


EXIT_ON_SIGNAL = """
import random, signal, sys, threading
import glarray as xp

signal.signal(signal.SIGALRM, lambda *_: sys.exit())
x, answers = xp.zeros(4, dtype=xp.int32), []
int((x + 1)[0])
for trial in range(1500):
    try:
        signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-5, 1e-3))
        while True:
            int((x + 1)[0])
    except SystemExit:
        pass
    thread = threading.Thread(target=lambda: answers.append(int((x + 1)[0])))
    thread.start()
    thread.join()
    assert len(answers) == trial + 1, f"no other thread can work after signal {trial}"
"""


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs interval timers")
def test_other_threads_work_after_a_handler_raises_something_besides_keyboard_interrupt():
    done = run_code(EXIT_ON_SIGNAL)
    assert done.returncode == 0, done.stderr[-600:]


def test_a_call_from_inside_a_run_is_refused(monkeypatch):
    results = start()
    pool, refusals = results[0].device.driver.pool, []
    allocate = pool.allocate

    def allocate_and_meddle(storage):
        for meddle in (lambda: np.asarray(results[0]), xp.memory, xp.shutdown):
            with pytest.raises(RuntimeError, match="signal handler or a finalizer"):
                meddle()
            refusals.append(meddle)
        return allocate(storage)

    monkeypatch.setattr(pool, "allocate", allocate_and_meddle)
    xp.evaluate(*results)
    monkeypatch.undo()
    assert refusals
    assert_right(results)


def test_a_compile_that_fails_at_any_program_of_a_plan_loses_nothing(monkeypatch):
    get = ProgramCache.get
    for broken in itertools.count():
        results, struck = start(), []

        def spoil(programs, sources, broken=broken, struck=struck):
            struck += sources[broken : broken + 1]
            return get(programs, [s._replace(vertex="oops") if s in struck else s for s in sources])

        results[0].device.plans.clear()
        with monkeypatch.context() as patch:
            patch.setattr(ProgramCache, "get", spoil)
            try:
                xp.evaluate(*results)
            except xp.CompileError:
                assert struck
        assert_right(results)
        if not struck:
            break
    assert broken >= 3
