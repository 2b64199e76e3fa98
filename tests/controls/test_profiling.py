"""Profiles, traces and plans as text. Times are checked for consistency, never for size."""

import json
from itertools import pairwise

import numpy as np
import pytest
from support import assert_same, small

import glarray as xp
from glarray._runtime import profile as profiling

DATA = small("float32", (200, 200))


@pytest.fixture(params=["detected", "queries", "wall"])
def clock(request, monkeypatch):
    """Each way of timing that the driver has, whether or not it would be trusted."""
    driver = xp.asarray(0).device.driver
    xp.empty_cache()
    if request.param != "detected":
        usable = driver.gpu_clock or (driver.config.software and not driver.config.es)
        monkeypatch.setattr(driver, "gpu_clock", request.param == "queries" and usable)
    return "gpu" if driver.gpu_clock else "wall"


def work():
    x = xp.asarray(DATA) * 2 + 1
    x[1:] = x[:-1]
    return np.asarray(x)


def test_every_launch_is_timed_and_the_totals_add_up(clock):
    with xp.profile() as profile:
        result = work()
    np.testing.assert_array_equal(result[1:], DATA[:-1] * 2 + 1)
    assert profile.clock == clock and f"{clock} ms" in str(profile)
    assert len(profile.kernels) >= 2 and all(kernel.ms >= 0 for kernel in profile.kernels)
    assert profile.kernel_ms == pytest.approx(sum(kernel.ms for kernel in profile.kernels))
    for part in (profile.kernel_ms, profile.upload_ms, profile.download_ms):
        assert 0 < part < profile.wall_ms
    assert profile.wall_ms == profile.wall_ms, "the clock has stopped"
    assert "multiply, add" in str(profile) and f"({DATA.nbytes:,} bytes)" in str(profile)


def test_profiles_nest_and_can_be_read_while_open(clock):
    with xp.profile() as outer:
        work()
        first = outer.kernels
        with xp.profile() as inner:
            work()
    assert first and outer.kernels == first + inner.kernels
    assert inner.download_ms < outer.download_ms and inner.wall_ms < outer.wall_ms
    work()
    assert len(outer.kernels) == 2 * len(first)


def test_a_long_profile_does_not_hoard_queries(clock, monkeypatch):
    monkeypatch.setattr(profiling, "_MOST_UNREAD_BATCHES", 4)
    x = xp.asarray(DATA)
    with xp.profile() as profile:
        for _ in range(12):
            xp.evaluate(x * 2 + 1)
        assert sum(batch._unread is not None for batch in profile._batches) <= 4
    assert len(profile.kernels) == 12
    assert len(str(profile).splitlines()) == 3, "equal kernels share a row"


def test_an_exception_ends_the_profile():
    xp.empty_cache()
    with pytest.raises(ZeroDivisionError), xp.profile() as profile:
        raise ZeroDivisionError
    work()
    assert profile.kernels == [] and profile.kernel_ms == 0 and "kernels 0.000" in str(profile)


def test_the_trace_has_each_event_in_order(clock, tmp_path):
    with xp.profile() as profile:
        work()
    profile.export_chrome_trace(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    kernels = [event for event in events if "ops" in event["args"]]
    assert [(e["name"], tuple(e["args"]["ops"]), e["dur"]) for e in kernels] == [
        (kernel.name, kernel.ops, pytest.approx(kernel.ms * 1000)) for kernel in profile.kernels
    ]
    assert all(a["ts"] + a["dur"] <= b["ts"] + 0.01 for a, b in pairwise(kernels))
    assert {"upload", "download", "thread_name"} < {event["name"] for event in events}
    with pytest.raises(TypeError, match="export_chrome_trace: expected a path, got 3"):
        profile.export_chrome_trace(3)


def test_explain_shows_what_evaluate_then_runs_and_runs_nothing():
    xp.empty_cache()
    x = xp.asarray(DATA)
    y = xp.sum(xp.abs(x - 3), axis=0)
    filled = xp.full((7,), 2, dtype=xp.int32)
    allocated = xp.memory().allocated
    with xp.profile() as profile:
        text = xp.explain(y, filled)
        assert not profile.kernels and not profile.compiles
        assert xp.memory().allocated == allocated
        xp.evaluate(y, filled)
    assert f"{len(profile.kernels)} launches" in text and "subtract, abs" in text
    assert all(kernel.source.strip() in text for kernel in profile.kernels)
    assert_same(y, np.abs(DATA - 3).sum(axis=0))
    assert "0 launches" in xp.explain(y)
    with pytest.raises(TypeError, match="explain: expected arrays, got a list"):
        xp.explain([y])
