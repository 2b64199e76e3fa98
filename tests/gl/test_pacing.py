"""Launches are cut and flushed by the device's speed, which these tests supply."""

import dataclasses

import numpy as np
import pytest
from gl_support import open_driver
from support import assert_same, small

import glarray as xp
from glarray._gl import speed
from glarray._runtime import pacing, runner

H100 = 30e12  # multiply-adds a second


def device_of_speed(monkeypatch, singles, doubles=None):
    driver = open_driver(PIPELINE="compute", MAX_WORK_GROUPS=None)
    rates = {False: singles, True: doubles or singles}
    driver.config = dataclasses.replace(driver.config, family="nvidia")
    monkeypatch.setattr(driver, "speed", lambda *, doubles: rates[doubles])
    return xp.Device(driver)


def slices_of_product(device, side, dtype):
    x = xp.asarray(np.zeros((side, side), dtype), device=device)
    product = x @ x
    action = runner.plan_for(device, [product._tensor.cell.node]).actions[0]
    return [piece.units * side**3 // action.launch.units for piece in action.slices], action.slices


@pytest.mark.parametrize("slowdown, count", [(1, 1), (100, 10)])
def test_a_product_is_cut_only_on_a_slow_device(slowdown, count, monkeypatch):
    rate = H100 / slowdown
    work, slices = slices_of_product(device_of_speed(monkeypatch, rate), 4096, "float32")
    assert (len(work), sum(work)) == (count, 4096**3)
    assert max(work) / rate < pacing.LONGEST_SECONDS / 2
    assert [piece.flush for piece in slices] == [False] + [True] * (count - 1)


def test_slow_doubles_cut_only_kernels_that_have_them(monkeypatch):
    device = device_of_speed(monkeypatch, H100, doubles=2.6e9)
    assert len(slices_of_product(device, 1024, "float32")[0]) == 1
    assert max(slices_of_product(device, 1024, "float64")[0]) / 2.6e9 < pacing.LONGEST_SECONDS / 2


def test_small_work_needs_no_measurement(monkeypatch):
    monkeypatch.setattr(speed, "measure", None)
    x = xp.asarray(small("float32", 10_000), device=xp.Device(open_driver()))
    assert_same(x + 1, np.asarray(x) + 1)


@pytest.mark.parametrize("pipeline", ["compute", "fragment"])
def test_a_device_is_measured_once_and_sliced_work_is_right(pipeline, monkeypatch):
    measured, measure = [], speed.measure

    def slow(bench, *, doubles):
        measured.append(measure(bench, doubles=doubles))
        return 4e8

    monkeypatch.setattr(speed, "measure", slow)
    a = small("float32", (600, 500))
    x = xp.asarray(a, device=xp.Device(open_driver(PIPELINE=pipeline)))
    for _ in range(2):
        with xp.profile() as report:
            assert_same(xp.cumulative_sum(x @ x.T % 7, axis=0), np.cumsum(a @ a.T % 7, axis=0))
        assert sum(kernel.name == "matmul" for kernel in report.kernels) > 10
    assert len(measured) == 1 and 0 < measured[0] < np.inf


@pytest.mark.parametrize("run", ["first", "scripted"])
def test_many_short_launches_are_flushed_as_they_add_up(run, monkeypatch):
    device, calls = device_of_speed(monkeypatch, 1e9), []
    x, gl = xp.asarray(np.zeros(100_000, "float32"), device=device), device.driver.context.gl
    xp.evaluate(x + 1)
    for name in ("Flush", "DispatchCompute"):
        real = getattr(gl, name)
        monkeypatch.setattr(gl, name, lambda *a, n=name, f=real: (calls.append(n[0]), f(*a)))
    with xp.flags.override(FUSE=False):
        for _ in range(1 if run == "first" else 3):
            calls.clear()
            y = x
            for _ in range(60):
                y = y + 1
            xp.evaluate(y)
    assert calls.count("D") == 60 and float(y[0]) == 60
    assert 2 <= max(map(len, "".join(calls).split("F"))) <= 10


def test_the_measurement_grows_gently_and_ignores_a_hiccup():
    asked, hiccups = [], [0.05]

    def seconds_of(turns):
        asked.append(turns)
        return turns * 1e-5 + (hiccups.pop() if hiccups and turns == 16 else 0)

    assert speed.turns_per_second(seconds_of) == pytest.approx(1e5)
    assert max(asked) == 256
