"""Work that is put off takes linear time, and a small result does not keep a large array."""

import gc

import numpy as np
import pytest
from support import assert_same, small

import glarray as xp
from glarray._runtime import runner
from glarray._schedule import scheduler

MIB = 2**20


@pytest.fixture
def growth():
    """A function that gives the bytes in use beyond those before the test."""
    xp.synchronize()
    gc.collect()
    before = xp.memory().in_use
    return lambda: xp.memory().in_use - before


@pytest.fixture
def runs(monkeypatch):
    """The length of the tape at each look-up of a plan."""
    lengths, plan = [], runner._plan

    def counting(device, live, wanted):
        lengths.append(device.tape.length)
        return plan(device, live, wanted)

    xp.synchronize()
    monkeypatch.setattr(runner, "_plan", counting)
    return lengths


def test_rearranging_a_generated_array_again_and_again_takes_as_many_plans_as_data(runs):
    def count_plans(x):
        runs.clear()
        for _ in range(500):
            x = x.T.copy()
        assert x.tolist() == [[0, 0], [0, 0]]
        return len(runs)

    uploaded = count_plans(xp.asarray(np.zeros((2, 2), np.int32)))
    assert count_plans(xp.zeros((2, 2), dtype=xp.int32)) <= uploaded + 1 <= 4


STARTS = {
    "generator": lambda m: m.arange(4, dtype=m.int32).reshape(2, 2),
    "expansion": lambda m: m.asarray(small("int32", (256, 1))) + m.asarray(small("int32", 256)),
}
FREE_STEPS = {
    "transpose": lambda m, x: x.T.copy(),
    "flip": lambda m, x: x[::-1].copy(),
    "cast": lambda m, x: x.astype(m.uint32).astype(m.int32),
    "positive": lambda m, x: +x,
    "power": lambda m, x: x**1,
    "forget": lambda m, x: x**0,
    "add": lambda m, x: x + 1,
}


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("step", FREE_STEPS)
@pytest.mark.parametrize("reads", [False, True])
def test_a_chain_of_deferred_work_is_recorded_a_bounded_number_of_times(start, step, reads, runs):
    steps, other = 400, xp.asarray(small("int32", 8))
    got, want = STARTS[start](xp), STARTS[start](np)
    for _ in range(steps):
        got, want = FREE_STEPS[step](xp, got), FREE_STEPS[step](np, want)
        if reads:
            xp.evaluate(other + 1)
    assert_same(got, want)
    assert max(runs) <= runner.HARD_CAP
    assert sum(runs) <= 8 * steps + scheduler.MAX_DEFERRED_LENGTH**2


def test_an_element_kept_from_each_step_does_not_keep_that_step(growth):
    y, history = xp.asarray(np.zeros(16_000, np.float32)), []
    for _ in range(500):
        y = y + 1
        history.append(y[0])
    xp.synchronize()
    assert growth() < 2 * MIB
    assert [float(element) for element in history] == list(range(1, 501))


@pytest.mark.parametrize("between", [lambda y: float(y[1]), xp.evaluate, lambda y: y.fill(0)])
@pytest.mark.parametrize("keep", [lambda x: x, xp.asarray, lambda x: x[None], xp.copy])
def test_an_element_lets_go_of_an_array_that_is_read_or_written(growth, between, keep):
    start, history = xp.asarray(np.arange(16_000, dtype=np.float32)), []
    for step in range(100):
        y = start + step
        history.append(keep(y[5]))
        between(y)
    xp.synchronize()
    assert growth() < MIB // 2
    assert [element.item() for element in history] == list(range(5, 105))


def test_elements_let_go_of_host_data_even_if_nothing_runs():
    rows = (xp.asarray(np.full(16_000, k, np.int32)) for k in range(1000))
    history = [row[3] for row in rows]
    origins = [element._tensor.cell.node.origin for element in history]
    assert sum(origin is not None for origin in origins) <= 256
    with xp.profile() as profile:
        assert [int(element) for element in history] == list(range(1000))
    assert not profile.kernels


def test_elements_of_a_host_copy_cost_no_launch_to_read_keep_or_index_with():
    want = small("int32", 4000)
    x = xp.asarray(want) + 0
    xp.synchronize()
    with xp.profile() as profile:
        few = [x[k] for k in range(3)]
        assert [int(x[k]) for k in range(4000)] == want.tolist()
        many = list(x)
        xp.synchronize()
        assert [int(element) for element in few + many] == [*want[:3], *want]
        assert x[None][:, x[7]].shape == (1,)
    assert not profile.kernels


def test_an_element_is_a_copy_whichever_side_is_written():
    want = small("int32", 1000)
    x = xp.asarray(want) + 0
    first, second, third = x[1], xp.asarray(x[2])[None], x[3]
    second[xp.asarray([0, 0])] = xp.asarray([70, 80], dtype=xp.int32)
    x[1], x[4] = 90, third
    assert (int(first + 0), second.tolist()) == (want[1], [80])
    want[1], want[4] = 90, want[3]
    assert_same(x, want)


def test_an_outer_product_kept_from_each_step_does_not_keep_that_step(growth):
    y, history = xp.asarray(np.zeros((1000, 1000), np.float32)), []
    for _ in range(20):
        y = y + 1
        history.append(y[0, :256, None] * y[1, :256])
    xp.evaluate(y)
    assert growth() < 16 * MIB


@pytest.mark.parametrize(
    "keep",
    [
        lambda y: xp.broadcast_to(y[0, :256], (256, 256)).copy(),
        lambda y: y[:2, :2] ** 0,
        lambda y: xp.imag(y[:2, :2]),
        lambda y: xp.zeros_like(y[:2]) + y[0, 0],
    ],
)
def test_a_deferred_result_holds_no_more_than_its_value_would(growth, keep):
    y, history = xp.asarray(np.zeros((1000, 1000), np.float32)), []
    for _ in range(5):
        y = y + 1
        history.append(keep(y))
        xp.evaluate(y)
    assert growth() < 6 * MIB
