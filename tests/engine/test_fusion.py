"""Pins what fuses and what is stored, by counting launches and allocations."""

import numpy as np
import pytest
from support import assert_same, sample, small

import glarray as xp
from glarray._gl.driver import Driver
from glarray._runtime import runner


@pytest.fixture(autouse=True)
def idle():
    xp.synchronize()


@pytest.fixture
def allocated(monkeypatch):
    """The bytes of each buffer that plans ask for."""
    sizes, allocate = [], Driver.allocate

    def counting(driver, storage):
        sizes.append(storage.nbytes)
        return allocate(driver, storage)

    monkeypatch.setattr(Driver, "allocate", counting)
    return sizes


def uploaded(data):
    x = xp.asarray(data)
    xp.evaluate(x)
    return x


def launches(function, *arrays):
    with xp.profile() as profile:
        results = function(*arrays)
        xp.evaluate(*(results if isinstance(results, tuple) else [results]))
    return [kernel.name for kernel in profile.kernels], results


def chain(m, x, y, scale):
    for _ in range(4):
        x = m.maximum(m.abs(x * scale - y), y) + 1
    return x


def test_a_chain_of_twenty_ops_is_one_launch():
    a, b = sample("float32", 5000), sample("float32", 5000, seed=1)
    names, result = launches(lambda x, y: chain(xp, x, y, 0.5), uploaded(a), uploaded(b))
    assert names == ["elementwise"]
    assert_same(result, chain(np, a, b, 0.5))


def test_a_chain_of_twenty_costly_ops_is_one_launch():
    def sines(x):
        for _ in range(20):
            x = xp.sin(x)
        return x

    assert launches(sines, uploaded(sample("float32", 100)))[0] == ["elementwise"]


def test_without_fusion_each_op_is_a_launch():
    with xp.flags.override(FUSE=False):
        x = uploaded(sample("float32", 50))
        assert len(launches(lambda x: chain(xp, x, x, 0.5), x)[0]) == 20


def test_new_lengths_and_scalars_compile_at_most_two_programs():
    def run(length, scale):
        a = sample("float32", length)
        assert_same(chain(xp, xp.asarray(a), xp.asarray(-a), scale), chain(np, a, -a, scale))

    run(5000, 0.5)
    with xp.profile() as profile:
        for k in range(50):
            run(1 + 3 * k**3, k / 7)
    assert len(profile.kernels) == 50
    assert profile.compiles <= 2


def test_nothing_runs_until_a_result_is_needed():
    x = uploaded(small("int32", 100))
    with xp.profile() as profile:
        y = xp.sum(x[::2] * 3)
        assert not profile.kernels
        assert int(y) == 3 * small("int32", 100)[::2].sum()
    assert len(profile.kernels) == 1


def test_results_that_nobody_holds_are_never_computed():
    x = uploaded(small("int32", 100))
    with xp.profile() as profile:
        xp.sum(x * 3)
        xp.synchronize()
    assert not profile.kernels


def test_one_kernel_writes_several_results():
    def three(x):
        shared = xp.exp(x)
        return shared + 1, shared * 2, x - 1

    assert launches(three, uploaded(sample("float32", 5000)))[0] == ["elementwise"]


@pytest.mark.parametrize("dtype", ["float32", "uint8", "complex128"])
def test_writing_an_element_copies_nothing(dtype, allocated):
    want = small(dtype, 300_000)
    x = uploaded(want)
    with xp.profile() as profile:
        for index in (5, 1234, -1):
            x[index] = want[index] = 77
            xp.evaluate(x)
    assert [kernel.name for kernel in profile.kernels] == ["update"] * 3
    assert not allocated
    assert_same(x, want)


def test_holding_or_swapping_elements_copies_nothing(allocated):
    want = sample("float32", 300_000)
    x = uploaded(want)
    held = x[0]
    x[0], x[9] = x[9], x[0]
    want[0], want[9] = want[9], want[0]
    assert_same(x, want)
    assert float(held) == want[9]
    assert sum(allocated) < 2000


def test_copying_a_column_allocates_nothing(allocated):
    want = sample("float32", (500, 600))
    u = uploaded(want)
    u[:, -1] = u[:, -2]
    want[:, -1] = want[:, -2]
    assert_same(u, want)
    assert not allocated


def test_an_overlapping_copy_stages_only_its_region(allocated):
    want = sample("float32", (500, 600))
    u = uploaded(want)
    u[1:, 3] = u[:-1, 3]
    want[1:, 3] = want[:-1, 3].copy()
    assert_same(u, want)
    assert 0 < sum(allocated) <= 2 * 500 * 4


def test_a_stencil_step_is_one_launch():
    def step(u):
        u[1:-1, 1:-1] += u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]
        return u

    want = small("float32", (90, 70))
    names, result = launches(step, uploaded(want))
    assert names == ["update"]
    assert_same(result, step(want))


def test_a_copy_is_made_only_when_one_side_is_written():
    x = uploaded(small("int32", 50_000))
    names, y = launches(lambda x: xp.asarray(x, copy=True), x)
    assert not names
    y[3] = 99
    assert (int(y[3]), int(x[3])) == (99, small("int32", 50_000)[3])


def test_reading_a_small_array_by_elements_launches_nothing():
    y = uploaded(small("int32", 200)) + 1
    int(y[0])
    with xp.profile() as profile:
        assert [int(y[k]) for k in range(200)] == list(small("int32", 200) + 1)
    assert not profile.kernels


def softmax(m, x):
    e = m.exp(x - m.max(x, axis=-1, keepdims=True))
    return e / m.sum(e, axis=-1, keepdims=True)


def layer_norm(m, x):
    mean, variance = m.mean(x, axis=-1, keepdims=True), m.var(x, axis=-1, keepdims=True)
    return (x - mean) / m.sqrt(variance + 1e-5)


@pytest.mark.parametrize("function", [softmax, layer_norm])
def test_reduce_then_broadcast_is_one_launch(function, allocated):
    a = sample("float32", (300, 200))
    names, result = launches(lambda x: function(xp, x), uploaded(a))
    assert names == ["reduce"]
    assert len(allocated) == 1
    assert_same(result, function(np, a), ulps=16, atol=1e-6)


def test_a_broadcast_difference_is_never_stored(allocated):
    def forces(m, p):
        difference = p[None] - p[:, None]
        return m.sum(difference * m.sum(difference**2, axis=-1, keepdims=True), axis=1), difference

    a = small("float32", (400, 3), high=4)
    total, difference = forces(xp, uploaded(a))
    assert_same(total, forces(np, a)[0])
    assert max(allocated) < 400 * 400 * 3 * 4
    assert_same(difference, forces(np, a)[1])


def test_what_follows_a_matmul_is_in_its_kernel():
    a, b, bias = small("float32", (70, 40)), small("float32", (40, 60)), small("float32", 60)
    arrays = map(uploaded, (a, b, bias))
    names, result = launches(lambda a, b, bias: xp.maximum(a @ b - bias, 800), *arrays)
    assert names == ["matmul"]
    assert_same(result, np.maximum(a @ b - bias, 800))


def test_a_long_loop_reuses_its_plans_and_buffers(allocated, monkeypatch):
    made, plan = [], runner.Plan
    monkeypatch.setattr(
        runner, "Plan", lambda *args, **kwargs: made.append(1) or plan(*args, **kwargs)
    )
    want = small("int32", 3000)
    x = uploaded(want)
    for step in range(2000):
        x, want = (x * 3 + step) & 1023, (want * 3 + step) & 1023
    assert_same(x, want)
    assert len(made) <= 4
    assert len(allocated) < 100
