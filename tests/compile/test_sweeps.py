"""A compiled loop drops temporaries and barriers only where its writes cannot race."""

import itertools
import random

import numpy as np
import pytest
from support import assert_same, small

import glarray as xp
from glarray._gl.driver import Driver
from glarray._graph.access import are_all_disjoint, are_disjoint, merged

STEPS, WIDTH = 12, 6000  # a row is too long for a sequence


def has_work_groups():
    return xp.texture_config().abilities.work_groups


def loop_of(statement, steps):
    names = {}
    exec(f"def f(x, y):\n for k in {steps}: {statement}\n return x", names)
    return names["f"]


def checked(statement, dtype="int32", steps=range(2, STEPS)):
    """The compiled loop and its arguments, once it has agreed with NumPy a few times."""
    plain = loop_of(statement, steps)
    compiled = xp.compile(plain)
    for seed in range(3):
        hosts = [small(dtype, (2 * STEPS, WIDTH), seed + k, high=5) for k in range(2)]
        arguments = [xp.asarray(host) for host in hosts]
        assert_same(compiled(*arguments), plain(*hosts))
    return compiled, arguments


@pytest.fixture
def barriers(monkeypatch):
    """For each launch of the latest script, whether the next waits for it."""
    seen, script = [], Driver.script

    def noting(self, steps, *rest):
        seen[:] = [step.barrier for step in steps if hasattr(step, "barrier")]
        return script(self, steps, *rest)

    monkeypatch.setattr(Driver, "script", noting)
    monkeypatch.setattr(xp.empty(0).device, "plans", {})
    return seen


@pytest.mark.parametrize("dtype", ["int8", "int32", "float64"])
@pytest.mark.parametrize(
    "statement",
    [
        "x[k] += x[k - 1] * y[k] % 3 - x[k - 2] % 2",
        "z = x.reshape(-1, 16); z[:, k] = (z[:, k - 1] + z[:, k + 1]) % 5",
    ],
)
def test_a_sweep_needs_no_temporaries(statement, dtype):
    compiled, arguments = checked(statement, dtype)
    xp.synchronize()
    with xp.profile() as profile:
        xp.evaluate(compiled(*arguments))
    names = [kernel.name for kernel in profile.kernels]
    assert names.count("elementwise") <= 2 or not has_work_groups()


@pytest.mark.parametrize(
    "statement",
    [
        "x[k] = x[k, ::-1] + x[k - 1]",
        "x[k, 1:] = x[k, :-1] * 2 + x[k - 1, 1:]",
        "x[k] = (x[k] + x[k - 1])[::-1]",
        "x[k : k + 2] = x[k - 1 : k + 1] + 1",
        "x[k] = x[k - 1] + x[k, 7]",
        "x[k] = x[k - 1 : k + 1, ::-1].max(0)",
        "x[k] = x[k].take(y[k] * 900) + x[k - 1]",
        "x[k] = (x * 2)[k, ::-1] + x[k - 1]",
        "z = x[k].reshape(60, 100)[:, :60]; z[...] = z.T + x[k - 1, :60]",
    ],
)
def test_a_sweep_that_reads_its_region_elsewhere_has_no_race(statement):
    checked(statement)


@pytest.mark.parametrize("value", ["t[::-1]", "t[7]", "t + t[::-1]"])
def test_a_sweep_that_reaches_the_start_of_its_array_has_no_race(value):
    checked(f"t = x[k] * 2; x[k] = {value} + x[k + 1]; del t", steps=range(STEPS, -1, -1))


@pytest.mark.parametrize(
    "statement",
    [
        "x[k] = y[k] * 2 + y[k - 1]",
        "x[20 - k] = y[k, ::-1] + k",
        "x[:, 400 * k : 400 * k + 400] = y[:, k : k + 400] + 1",
        "x[k] = y[k : k + 10].max(0)",
    ],
)
def test_writes_that_do_not_meet_need_no_barriers(statement, barriers):
    checked(statement)
    assert (barriers.count(False) >= STEPS - 6 and barriers[-1]) or not has_work_groups()


@pytest.mark.parametrize(
    "statement",
    [
        "x[k : k + 2] = y[k]",
        "x[k % 2] = y[k] + 1",
        "x[k] = y[k] + x[k - 1]",
        "x[k] += y[k]",
        "x[:, 399 * k : 399 * k + 400] = y[:, k : k + 400] + 1",
        "x[k] = y[k] + 1; y[k + 1] = x[k] * 2",
    ],
)
def test_other_writes_keep_their_barriers(statement, barriers):
    checked(statement)
    assert False not in barriers


def places(access, start):
    walks = [[k * stride for k in range(size)] for size, stride in access]
    return {start + sum(steps) for steps in itertools.product(*walks)}


def test_views_that_count_as_disjoint_share_no_place():
    rng, found = random.Random(0), [0, 0]

    def view():
        strides = rng.sample([1, -1, 2, 3, 5, -6, 12, 40], rng.randint(1, 3))
        return merged((rng.randint(2, 4), stride) for stride in strides)

    for _ in range(5000):
        first, second, distance = view(), view(), rng.randint(-50, 50)
        if are_disjoint(first, second, distance):
            found[0] += 1
            assert places(first, 0).isdisjoint(places(second, distance))
        starts = np.cumsum([rng.randint(1, 8) for _ in range(3)]).tolist()
        if are_all_disjoint(first, int(np.diff(starts).min()), starts[-1] - starts[0]):
            found[1] += 1
            for a, b in itertools.combinations(starts, 2):
                assert places(first, a).isdisjoint(places(first, b))
    assert min(found) > 100
