"""Counting, limiting and freeing device memory."""

import gc
import random
import warnings
import weakref

import numpy as np
import pytest
from isolation import isolated
from support import assert_same, small

import glarray as xp
from glarray._gl.binary_cache import BinaryCache
from glarray._gl.texture_config import Storage
from glarray._runtime.slots import Slots

MIB = 2**20


def mebibyte():
    return xp.asarray(np.ones(MIB // 4, np.int32))


@pytest.fixture
def before():
    gc.collect()
    xp.empty_cache()
    xp.reset_peak_memory()
    return xp.memory()


def test_the_figures_follow_an_array_through_its_life(before):
    held, textures = before.in_use, before.textures
    assert before == (held, 0, held, held, textures)
    x = mebibyte()
    assert xp.memory() == (held + MIB, 0, held + MIB, held + MIB, textures + 1)
    assert xp.memory(x.device).in_use >= MIB
    del x
    assert xp.memory() == (held, MIB, held + MIB, held + MIB, textures + 1)
    xp.empty_cache()
    assert xp.memory() == before._replace(peak=held + MIB)
    xp.reset_peak_memory()
    assert xp.memory() == before


def test_counting_runs_nothing_and_dead_work_holds_nothing(before):
    x = mebibyte() + 1
    with xp.profile() as profile:
        assert xp.memory().in_use == before.in_use + MIB
        del x
        assert xp.memory().in_use == before.in_use
    assert not profile.kernels


def test_emptying_the_cache_frees_the_inputs_of_recorded_work(before):
    total = xp.sum(mebibyte(), dtype=xp.int32)
    xp.empty_cache()
    assert xp.memory().allocated - before.allocated < 4096
    assert int(total) == MIB // 4


def test_10_000_mixed_ops_leave_nothing_behind(before):
    def work():
        rng = random.Random(0)
        x, kept = xp.asarray(small("float32", (64, 64))), []
        for step in range(1000):  # of ten ops
            y = xp.abs(x.T * 0.5 - x)
            x[1:] += y[:-1]
            x = xp.minimum(x, xp.max(y, axis=0))
            if step % 50 == 0:
                kept.append(xp.arange(rng.randrange(1, 9999), dtype=xp.float32) + x[0, 0])
                assert float(kept[rng.randrange(len(kept))][0]) >= 0
                xp.read_async(y)
        xp.evaluate(xp.fft.fft(xp.astype(x[0, :64], xp.complex64)))
        assert xp.memory().allocated > before.allocated

    work()
    xp.empty_cache()
    assert xp.memory()._replace(peak=0) == before._replace(peak=0)


def test_the_limit_is_enforced_and_warns_once_at_the_callers_line(before):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        limit = before.in_use + 4 * MIB + 4096
        with xp.flags.override(MEMORY_LIMIT=limit):
            kept = [mebibyte() for _ in range(4)]
            with pytest.raises(MemoryError, match=rf"1,048,576 bytes.*hold .*{limit:,}.*LIMIT"):
                mebibyte()
            kept[0] = None
            kept[0] = mebibyte()
            assert xp.memory().peak <= limit
    assert [(w.category, w.filename) for w in caught] == [(xp.MemoryLimitWarning, __file__)]
    assert_same(kept[3], np.ones(MIB // 4, np.int32))


@pytest.mark.filterwarnings("ignore::glarray.MemoryLimitWarning")
def test_arrays_in_cycles_and_under_dead_work_do_not_cause_a_refusal(before):
    with xp.flags.override(MEMORY_LIMIT=before.in_use + 2 * MIB):
        for _ in range(4):
            cycle = [mebibyte()]
            cycle.append(cycle)
            cycle[0] + 1
        assert_same(cycle[0], np.ones(MIB // 4, np.int32))


@pytest.mark.filterwarnings("ignore::glarray.MemoryLimitWarning")
@pytest.mark.parametrize("finish", [xp.evaluate, lambda _: xp.synchronize(), lambda _: None])
def test_a_growing_array_does_not_need_the_sum_of_its_sizes(before, finish):
    ramp = np.arange(MIB // 256, dtype=np.int32)
    x = piece = xp.asarray(ramp)
    with xp.flags.override(MEMORY_LIMIT=before.in_use + 2 * MIB):
        for _ in range(31):  # which make 8 MiB in all
            x = xp.concat([x, piece])
        finish(x)
        assert_same(x, np.tile(ramp, 32))
    assert xp.memory().in_use - before.in_use < 0.6 * MIB


def test_slots_serve_nearby_sizes_but_inputs_never_grow_and_results_are_exact():
    slots = Slots([Storage(1000)])
    slots.release(0)
    assert slots.take(Storage(1500), exact=False) == 1
    assert slots.take(Storage(900), exact=True) == 2
    assert slots.take(Storage(400), exact=False) == 3
    assert slots.take(Storage(900), exact=False) == 0
    slots.release(1)
    assert slots.take(Storage(2000), exact=True) == 1
    assert slots.storages == [Storage(size) for size in (1000, 2000, 900, 400)]


@pytest.mark.parametrize("function", [xp.memory, xp.empty_cache, xp.reset_peak_memory])
def test_a_wrong_device_is_refused(function):
    with pytest.raises(ValueError, match=f"{function.__name__}: 'gpu' is not a device"):
        function("gpu")


@isolated
def test_after_shutdown_old_arrays_raise_and_new_work_starts_afresh():
    xp.shutdown()
    assert xp.memory() == (0, 0, 0, 0, 0)
    stored, tiny = mebibyte(), xp.asarray(3, dtype=xp.int32)
    reading, finished = xp.read_async(stored), xp.read_async(stored[:2])
    finished.result()
    pending, device = stored + 1, stored.device
    with xp.profile() as profile:
        xp.evaluate(pending)
        pending += 1
        xp.shutdown()
    xp.shutdown()
    assert len(profile.kernels) == 1
    assert xp.memory() == (0, 0, 0, 0, 0)
    uses = [reading.result, reading.done, lambda: xp.asarray([1], device=device)]
    for use in (np.asarray, xp.evaluate, xp.read_async, xp.negative, lambda x: int(xp.max(x))):
        uses += [lambda x=x, use=use: use(x) for x in (stored, tiny, pending)]
    for use in [*uses, lambda: int(tiny), tiny.tolist]:
        with pytest.raises(RuntimeError, match="shut down"):
            use()
    assert finished.result().tolist() == [1, 1]
    xp.flags.PIPELINE = "fragment"
    fresh = mebibyte()
    assert fresh.device is not device and xp.texture_config().pipeline == "fragment"
    assert_same(fresh + 1, np.full(MIB // 4, 2, np.int32))
    with pytest.raises((RuntimeError, ValueError), match="shut down"):
        fresh + stored
    xp.synchronize()


def test_a_miss_in_the_kernel_cache_keeps_no_array_alive(tmp_path):
    def read_beside_an_array():
        x = mebibyte()
        assert BinaryCache("a driver").load(tmp_path / "absent") is None
        return weakref.ref(x)

    gc.disable()
    try:
        assert read_beside_an_array()() is None
    finally:
        gc.enable()
