"""Running out of memory, or losing the device, is an exception and never a wrong value."""

import gc
import itertools
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from isolation import isolated
from stress_support import DATA, assert_right, start
from support import assert_same

import glarray as xp
from glarray._gl import constants as c
from glarray._runtime import runner


def refuse_after(patch, gl, allowed):
    """Have the driver answer GL_OUT_OF_MEMORY to every allocation after some."""
    calls, errors, get_error = itertools.count(), [], gl.GetError
    for name in ("BufferData", "BufferStorage", "TexImage2D"):
        real = getattr(gl, name, None)
        patch.setattr(
            gl,
            name,
            lambda *a, f=real: f(*a) if next(calls) < allowed else errors.append(c.OUT_OF_MEMORY),
            raising=False,
        )
    patch.setattr(gl, "GetError", lambda: errors.pop() if errors else get_error())


@pytest.mark.parametrize("action", [np.asarray, lambda x: xp.read_async(x).result()])
def test_the_driver_may_refuse_each_allocation_of_a_plan_and_its_read_back(action, monkeypatch):
    for allowed in itertools.count():
        xp.empty_cache()
        results = start()
        with monkeypatch.context() as patch:
            refuse_after(patch, results[0].device.driver.context.gl, allowed)
            try:
                xp.evaluate(*results)
                action(results[-1])
                break
            except MemoryError as error:
                message = str(error)
        assert re.search(r"driver refused; arrays hold .* allowed|to stage", message)
        assert_right(results)
        results.clear()  # or the next round finds their textures in the pool
    assert_right(results)
    assert allowed >= 2


@pytest.mark.filterwarnings("ignore::glarray.MemoryLimitWarning")
def test_any_limit_gives_the_right_values_or_a_memory_error():
    refusals = 0
    for room in range(0, 8 * DATA.nbytes, DATA.nbytes // 2):
        xp.empty_cache()
        results = start()
        limit = xp.memory().in_use + room
        with xp.flags.override(MEMORY_LIMIT=limit):
            try:
                xp.evaluate(*results)
            except MemoryError:
                refusals += 1
            assert xp.memory().allocated <= limit
        assert_right(results)
        del results
    assert 0 < refusals < 16


@pytest.mark.filterwarnings("ignore::glarray.MemoryLimitWarning")
def test_the_retries_of_a_run_share_one_collection_of_cycles(monkeypatch):
    x = xp.asarray(DATA)
    xp.empty_cache()
    rolled = [x := xp.roll(x, 1) + 1 for _ in range(64)]
    collections = []
    monkeypatch.setattr(gc, "collect", lambda: collections.append(None))
    limit = xp.memory().in_use + 8 * DATA.nbytes
    with xp.flags.override(MEMORY_LIMIT=limit), pytest.raises(MemoryError):
        xp.evaluate(*rolled)
    assert len(collections) == 1


def test_an_array_too_large_to_store_does_not_block_others():
    side = int((4 * xp.asarray(0).device.driver.budget) ** 0.5)
    column = xp.ones((side, 1), dtype=xp.uint8)
    huge = xp.roll(column, 1, axis=0) * xp.roll(column, 2, axis=0).T
    huge[0, 0] = 2
    other = xp.arange(4, dtype=xp.int32) * 2
    assert_same(other, np.arange(4, dtype=np.int32) * 2)
    for needs_all in (lambda x: xp.evaluate(x), lambda _: xp.synchronize()):
        with pytest.raises(MemoryError):
            needs_all(huge)
    xp.empty_cache()
    assert int(xp.sum(other)) == 12
    del huge
    xp.synchronize()


@isolated
def test_absurd_sizes_are_refused_under_a_cap_on_memory_and_time():
    one, huge = xp.ones(1, dtype=xp.float32), 2**50
    row = xp.ones(2**24, dtype=xp.float32)
    assert float(one[0]) == 1
    if sys.platform == "linux":
        import resource  # noqa: PLC0415 - Windows lacks it

        mapped = int(re.search(r"VmSize:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024
        resource.setrlimit(resource.RLIMIT_AS, (mapped + 2**31, resource.RLIM_INFINITY))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    over = 2 * one.device.driver.budget
    calls = {
        "zeros": lambda: xp.zeros(huge),
        "beyond 64 bits": lambda: xp.zeros((huge, huge)),
        "arange": lambda: xp.arange(huge, dtype=xp.int64),
        "linspace": lambda: xp.linspace(0, 1, huge),
        "eye": lambda: xp.eye(2**25),
        "broadcast": lambda: xp.broadcast_to(one, (huge,)),
        "outer sum": lambda: row[:, None] + row,
        "matmul": lambda: row[:, None] @ row[None],
        "repeat": lambda: xp.repeat(one, huge),
        "tile": lambda: xp.tile(row, (2**24,)),
        "fft": lambda: xp.fft.rfft(one, n=huge),
        "just too large": lambda: xp.ones(over, dtype=xp.uint8) + 1,
        "from a broadcast on the host": lambda: xp.asarray(np.broadcast_to(np.int8(1), over)),
    }
    for name, call in calls.items():
        try:
            np.asarray(call())
        except (MemoryError, ValueError):
            continue
        pytest.fail(f"{name} was not refused")
    assert (one + 1).tolist() == [2]


@isolated
def test_a_lost_context_is_reported_until_shutdown():
    results = start()
    reading = xp.read_async(results[0])
    gl = results[0].device.driver.context.gl
    # A lost context ignores every command, and has its fences signalled.
    gl.CopyBufferSubData = gl.ReadPixels = lambda *_: None
    gl.reports_resets, gl.GetGraphicsResetStatus = True, lambda: 0x8255
    for read in (
        reading.result,
        lambda: np.asarray(results[1]),
        lambda: float(results[2][0]),
        lambda: xp.read_async(results[3]).result(),
        xp.synchronize,
    ):
        with pytest.raises(xp.DriverError, match="context was lost"):
            read()
    xp.shutdown()
    assert_right(start())


@pytest.mark.parametrize("size", [10**11, 10**12])
@pytest.mark.parametrize("name", ["cumsum", "cumulative_prod", "nancumsum", "sort", "argsort"])
def test_a_result_that_cannot_fit_is_refused_before_it_is_cut_into_pieces(name, size, monkeypatch):
    x = xp.broadcast_to(xp.asarray(1.0, dtype=xp.float32), (size,))
    xp.synchronize()
    monkeypatch.setattr(runner, "make_room", lambda _: pytest.fail("it filled a tape"))
    with pytest.raises(MemoryError, match=f"^{name}: "):
        getattr(xp, name)(x)


HUGE = 10**14
TOO_LARGE = {
    "tile": lambda x: xp.tile(x, 10**12),
    "repeat": lambda x: xp.repeat(x, HUGE),
    "pad": lambda x: xp.pad(x, HUGE),
    "arange": lambda x: xp.arange(HUGE, dtype=xp.int64),
    "linspace": lambda x: xp.linspace(0, 1, HUGE),
    "identity": lambda x: xp.identity(10**8),
    "diag": lambda x: xp.diag(xp.tile(x, 10**7)),
    "meshgrid": lambda x: xp.meshgrid(*[x] * 15),
    "outer": lambda x: xp.outer(*[xp.tile(x, 10**7)] * 2),
    "kron": lambda x: np.kron(*[xp.tile(x, 10**7)] * 2),
    "matmul": lambda x: xp.tile(x, 10**7)[:, None] @ xp.tile(x, 10**7)[None],
    "add": lambda x: xp.broadcast_to(x, (HUGE, 10)) + 1,
    "concat": lambda x: xp.concat([xp.broadcast_to(x, (HUGE, 10))] * 2),
    "bincount": lambda x: xp.bincount(x.astype(xp.int32), minlength=HUGE),
    "zeros": lambda x: xp.zeros(HUGE),
    "eye": lambda x: xp.eye(10**8),
    "array": lambda x: xp.array(np.broadcast_to(np.int8(1), HUGE)),
    "copy": lambda x: xp.broadcast_to(x, (HUGE, 10)).copy(),
    "Generator.normal": lambda x: xp.random.default_rng(0).normal(size=HUGE),
    "evaluate": lambda x: xp.evaluate(xp.ones(2 * x.device.driver.budget, dtype=xp.uint8)),
}


@pytest.mark.parametrize("name", TOO_LARGE)
def test_a_memory_error_names_the_function_that_was_called(name):
    with pytest.raises(MemoryError, match=f"^{name}: "):
        TOO_LARGE[name](xp.ones(10))
