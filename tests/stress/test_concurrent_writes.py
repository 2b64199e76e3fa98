"""A call that reads an array and writes it back is atomic, so threads lose no update."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import glarray as xp

THREADS = 4


@pytest.fixture(autouse=True)
def frequent_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def in_threads(work, count):
    """Call ``work`` with each number below ``count``."""

    def share(first):
        for k in range(first, count, THREADS):
            work(k)

    with ThreadPoolExecutor(THREADS) as threads:
        list(threads.map(share, range(THREADS)))


def fill_by_mask(x, ids, k):
    x[ids == k] = 1


def add_where(x, ids, k):
    np.add(x, 1, out=x, where=ids == k)


def fill_by_index(x, ids, k):
    x[ids[k : k + 1]] = 1


def put_flat(x, ids, k):
    xp.put_along_axis(x.reshape(2, -1), ids[k : k + 1], 1, axis=None)


def fill_and_clean(x, ids, k):
    x[k] = 1
    xp.nan_to_num(x, copy=False)


@pytest.mark.parametrize(
    "write, size",
    [
        (fill_by_mask, 4000),
        (add_where, 4000),
        (fill_by_index, 400),
        (put_flat, 400),
        (fill_and_clean, 2000),
    ],
)
def test_threads_that_write_disjoint_elements_lose_nothing(write, size):
    x, ids = xp.zeros(size, dtype=xp.int32), xp.asarray(np.arange(size, dtype=np.int32))
    in_threads(lambda k: write(x, ids, k), size)
    assert int(x.sum()) == size


INCREMENTS = {
    "+=": lambda x: x.__iadd__(1),
    "+= on a view": lambda x: x[::-1].__iadd__(1),
    "out": lambda x: xp.add(x, 1, out=x),
    "NumPy's out": lambda x: np.add(x, 1, out=x),
    "NumPy's out and dtype": lambda x: np.add(x, 1, out=x, dtype=x.dtype),
    "add.at a slice": lambda x: xp.add.at(x, slice(None), 1),
    "add.at indices": lambda x: xp.add.at(x, [0, 1], 1),
}


@pytest.mark.parametrize("name", INCREMENTS)
def test_threads_that_update_the_same_elements_lose_nothing(name):
    x, count = xp.zeros(2, dtype=xp.float32), 200 if "indices" in name else 2000
    in_threads(lambda _: INCREMENTS[name](x), count)
    assert x.tolist() == [count, count]


def test_shuffling_loses_no_update_and_shares_a_stream_without_deadlock():
    x, rng = xp.zeros(4, dtype=xp.float32), xp.random.default_rng(0)
    in_threads(lambda k: (x.__iadd__(1), rng.shuffle(x) if k % 3 else rng.random(4)), 120)
    assert x.tolist() == [120] * 4


def test_running_statistics_take_in_every_batch():
    batch = xp.ones((2, 1), dtype=xp.float32)

    def mean_after(run):
        mean, variance = xp.zeros(1, dtype=xp.float32), xp.ones(1, dtype=xp.float32)
        run(lambda _: xp.nn.batch_norm(batch, mean, variance, training=True, momentum=2**-8), 200)
        return mean.tolist()

    assert mean_after(in_threads) == mean_after(lambda work, count: list(map(work, range(count))))


def test_threads_draw_each_number_of_a_stream_once():
    rng, drawn = xp.random.default_rng(1), []
    in_threads(lambda _: drawn.append(rng.integers(2**30, size=2)), 200)
    alone = xp.random.default_rng(1).integers(2**30, size=400)
    assert sorted(xp.concat(drawn).tolist()) == sorted(alone.tolist())


def test_writes_that_cover_most_of_an_array_keep_the_rest():
    x = xp.zeros(2 * THREADS, dtype=xp.int32)
    own = [xp.asarray([2 * k, 2 * k + 1]) for k in range(THREADS)]

    def count(k):
        x[own[k % THREADS]] = x[own[k % THREADS]] + 1

    in_threads(count, 150 * THREADS)
    assert x.tolist() == [150] * x.size
