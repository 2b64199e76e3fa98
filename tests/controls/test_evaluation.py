"""Starting work, waiting for it, and reading without waiting."""

import asyncio
import gc
import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import ALL, assert_same, sample, small

import glarray as xp
from glarray._gl import host_copy, staging, transfers
from glarray._runtime import runner

DATA = small("int32", (300, 100))


def test_synchronize_stores_generators_and_expansions_but_not_dropped_ones():
    gc.collect()
    xp.empty_cache()
    before = xp.memory().in_use
    column = xp.asarray(np.arange(512, dtype=np.int32))[:, None]
    ramp, table = xp.arange(512 * 512, dtype=xp.int32), column - column.T
    doubled = table * 2
    xp.evaluate(column + 1)
    del table
    xp.synchronize()
    assert (xp.memory().in_use - before) // 2**20 == 2
    with xp.profile() as profile:
        assert_same(ramp, np.arange(512 * 512, dtype=np.int32))
        assert np.asarray(doubled)[5, 1] == 8
    assert not profile.kernels


def test_a_long_recording_is_flushed_to_the_device_as_it_goes(monkeypatch):
    x, flushes = xp.asarray(DATA), itertools.count()
    monkeypatch.setattr(x.device.driver.context.gl, "Flush", lambda: next(flushes))
    for _ in range(2 * runner.HARD_CAP):
        x = x + 1
    assert next(flushes) >= 2
    monkeypatch.undo()
    assert_same(x, DATA + 2 * runner.HARD_CAP)


@pytest.mark.parametrize("dtype", ALL)
def test_an_async_read_gives_every_dtype(dtype):
    data = sample(dtype, 70_001)
    got = xp.read_async(xp.asarray(data)[3:]).result()
    np.testing.assert_array_equal(got, data[3:], strict=True)


@pytest.mark.parametrize(
    "key", [np.s_[...], np.s_[7], np.s_[::-1, ::2], np.s_[5:2:-1, 3:], np.s_[:0], np.s_[4, 4]]
)
@pytest.mark.parametrize("rows", [8, 300])
def test_an_async_read_gives_any_view(key, rows):
    for x in (xp.asarray(DATA[:rows]), xp.asarray(DATA[:rows] - 1) + 1):
        got = xp.read_async(x[key]).result()
        np.testing.assert_array_equal(got, DATA[:rows][key], strict=True)
        assert got.flags.c_contiguous and got.flags.writeable


def test_writing_or_freeing_the_array_does_not_change_a_pending_read():
    x, reads = xp.asarray(DATA), []
    for _ in range(5):
        reads.append(xp.read_async(x))
        x[1:] += 1
        xp.evaluate(x)
    del x
    xp.evaluate(xp.asarray(-DATA))
    xp.empty_cache()
    for step, read in reversed(list(enumerate(reads))):
        np.testing.assert_array_equal(read.result()[1:], DATA[1:] + step)


def test_a_read_becomes_done_and_has_one_result_in_every_thread():
    read = xp.read_async(xp.asarray(DATA) + 1)
    xp.synchronize()
    assert read.done()
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(xp.PendingRead.result, [read] * 8))
    assert read.done() and all(result is results[0] for result in results)
    np.testing.assert_array_equal(results[0], DATA + 1)


def test_awaiting_a_read_lets_other_tasks_run_until_the_fence_is_passed(monkeypatch):
    reads = [xp.read_async(xp.asarray(DATA) + k) for k in range(2)]
    monkeypatch.setattr(staging.Stage, "is_idle", lambda *_: False)

    async def let_the_gpu_finish():
        await asyncio.sleep(0.002)
        assert not reads[0].done()
        monkeypatch.undo()

    async def main():
        return await asyncio.gather(*reads, let_the_gpu_finish())

    np.testing.assert_array_equal(asyncio.run(main())[:2], [DATA, DATA + 1])


def test_transfers_in_many_pieces_on_many_threads(monkeypatch):
    monkeypatch.setattr(transfers, "STAGE_BYTES", 20_000)
    monkeypatch.setattr(transfers, "LEAST_STAGED_UPLOAD", 0)
    monkeypatch.setattr(host_copy, "SHARE_BYTES", 3000)
    monkeypatch.setattr(host_copy, "_cores", lambda: 3)
    for dtype in ("uint8", "float32"):
        data = sample(dtype, 100_003)
        x = xp.asarray(data)
        assert_same(x, data)
        np.testing.assert_array_equal(xp.read_async(x[777:-5]).result(), data[777:-5])


def test_abandoned_reads_leave_a_bounded_number_of_stages():
    x = xp.asarray(DATA)
    reads = [xp.read_async(x) for _ in range(100)]
    del reads
    xp.read_async(x).result()
    stages = x.device.driver._transfers.staging
    assert len(stages._free) <= staging._MOST_KEPT
    xp.empty_cache()
    assert not stages._free


def test_a_plan_that_is_replayed_follows_new_scalars_offsets_and_buffers():
    def program(m, x, k):
        x[k : k + 8] += x[100 + 2 * k : 108 + 2 * k] * k
        totals = m.sum(x[4 * k : 4 * k + 50], axis=0, dtype=m.int32)
        return x[::-1] * (k + 1) - totals, totals > 200 + k

    kept = []
    for k in (4, 8, 12, 12, 4, 16):
        got, want = program(xp, xp.asarray(DATA + k), k), program(np, DATA + k, k)
        xp.evaluate(*got)
        kept += zip(got, want, strict=True)
    for pair in kept:
        assert_same(*pair)
    device = kept[0][0].device
    scripted = any(plan.script for plan in device.plans.values())
    assert scripted == device.config.abilities.buffers


def test_other_things_than_arrays_are_refused():
    with pytest.raises(TypeError, match=r"evaluate: expected arrays, got a list; unpack"):
        xp.evaluate([xp.asarray(1)])
    with pytest.raises(TypeError, match="read_async: expected an array, got a ndarray"):
        xp.read_async(DATA)
