"""dask.array with glarray chunks, on threads and on a cluster on loopback."""

import os
import signal

import dask
import dask.array as da
import numpy as np
import pytest
from dask.sizeof import sizeof
from distributed import Client, as_completed, futures_of
from support import assert_same, small

import glarray as xp
import glarray.dask


def assigned(x):
    x = x.copy()
    x[[1, 15]] = x[:2]
    return x


PROGRAMS = {
    "elementwise": lambda x: np.abs(x * 2 - x.T),
    "sum": lambda x: x.sum(axis=0),
    "mean": lambda x: x.mean(axis=1),
    "std": lambda x: x.std(),
    "nanmean": lambda x: np.nanmean(x, axis=0),
    "max": lambda x: x.max(),
    "argmax": lambda x: x.argmax(axis=1),
    "cumsum": lambda x: x.cumsum(axis=0),
    "matmul": lambda x: x @ x.T,
    "tensordot": lambda x: np.tensordot(x, x, axes=1),
    "einsum": lambda x: np.einsum("ij,kj->ik", x, x),
    "slices": lambda x: x[3:17:2, ::-1],
    "take": lambda x: x[[5, 1, 19]],
    "mask": lambda x: x[:, 0][x[:, 0] > 4],
    "join": lambda x: np.concatenate([x, x[:3]]).reshape(-1),
    "where": lambda x: np.where(x > 4, x, 0),
    "like": lambda x: np.full_like(x, 3),
    "triangle": np.tril,
    "assignment": assigned,
}


@pytest.fixture
def backend():
    with dask.config.set({"array.backend": "glarray"}):
        yield


@pytest.mark.parametrize("name", PROGRAMS)
def test_programs_on_threads(name):
    data = small("float32", (24, 24))
    x = da.from_array(xp.asarray(data), chunks=12, asarray=False)
    assert_same(PROGRAMS[name](x).compute(scheduler="threads"), PROGRAMS[name](data), ulps=4)


def test_chunks_overlap():
    data = small("float32", (8, 8))
    x = da.from_array(xp.asarray(data), chunks=4, asarray=False)
    rolled = x.map_overlap(lambda chunk: np.roll(chunk, 1, 0), depth=1, boundary=0)
    assert_same(rolled.compute(), np.pad(data[:-1], [(1, 0), (0, 0)]))


def test_dask_knows_the_size_of_a_chunk():
    assert 4_000_000 <= sizeof(xp.zeros(1_000_000, dtype=xp.float32)) < 4_001_000


def test_equal_chunks_have_one_name():
    first, second, third = (da.from_array(xp.arange(n, 9)[:5], asarray=False) for n in (0, 0, 1))
    assert first.name == second.name != third.name


def test_the_backend_makes_chunks(backend):
    assert_same(da.ones((5, 4), chunks=3).compute(), np.ones((5, 4)))
    assert_same(da.zeros(5, dtype="int8", chunks=3).compute(), np.zeros(5, "int8"))
    assert_same(da.full(5, 7, chunks=3).compute(), np.full(5, 7))
    assert_same(da.arange(2, 20, 3, chunks=4).compute(), np.arange(2, 20, 3))
    assert isinstance(da.empty((2, 2)).compute(), xp.Array)


def test_the_backend_draws_other_numbers_for_each_chunk(backend):
    first, again = (da.random.default_rng(1).random(4000, chunks=1000).compute() for _ in range(2))
    assert_same(first, np.asarray(again))
    assert np.unique(np.asarray(first)).size == 4000
    assert abs(float(first.mean()) - 0.5) < 0.02


def test_chunks_move_between_backends():
    data = small("int32", (6, 4))
    moved = da.from_array(data, chunks=3).to_backend("glarray")
    assert_same(moved.compute(), data)
    back = moved.to_backend("numpy").compute()
    assert type(back) is np.ndarray
    np.testing.assert_array_equal(back, data)


@pytest.mark.parametrize("arguments", [{"devices": []}, {"devices": [0]}, {"memory_limit": 0}])
def test_a_cluster_refuses_bad_arguments(arguments):
    with pytest.raises(ValueError, match="cluster"):
        glarray.dask.cluster(**arguments)


def test_two_workers_handle_more_than_their_memory_even_if_one_is_ended():
    limit, data = 4 << 20, small("float32", (24 * 2048, 64), high=3)
    assert data.nbytes == 3 * limit
    device = xp.asarray(0).device
    with (
        glarray.dask.cluster([device] * 2, memory_limit=limit) as cluster,
        Client(cluster) as client,
    ):
        client.wait_for_workers(2)
        x = da.from_array(data, chunks=(2048, 64)).to_backend("glarray").persist()
        total, gram = dask.compute(x.sum(axis=0), x.T @ x)
        assert_same(total, data.sum(axis=0))
        assert_same(gram, data.T @ data)
        assert all(
            limit // 8 < peak <= limit for peak in client.run(lambda: xp.memory().peak).values()
        )

        processes = set(client.run(os.getpid).values())
        shifted = (x + 1).persist()
        result = client.compute(shifted.T @ shifted)
        next(as_completed(futures_of(shifted)))
        assert not result.done()
        os.kill(min(processes), signal.SIGKILL)
        assert_same(result.result(), (data + 1).T @ (data + 1))
        assert min(processes) not in client.run(os.getpid).values()
