import pytest
from isolation import output_of
from many_programs import DEVICES, run_seed
from program_model import Model, Statement
from random_programs import program_of, shrunk

import glarray as xp
import glarray.numpy
from glarray._runtime import runner


@pytest.mark.parametrize("seed", range(3))
def test_a_long_random_program_agrees_with_numpy(seed):
    with program_of(seed, length=runner.SOFT_CAP) as (model, _):
        assert model.disagreement() is None


@pytest.mark.parametrize("seed, name", list(enumerate(DEVICES, 3)))
def test_a_random_program_agrees_under_other_limits(seed, name):
    outcome = run_seed(seed, DEVICES[name], "--length=80")
    assert outcome.failure is None and outcome.statements >= 80


@pytest.mark.parametrize("seed, size", [(20, 16), (21, 256)])
def test_a_random_program_agrees_on_both_sides_of_the_threshold(seed, size):
    with xp.flags.override(OFFLOAD_SIZE=size), program_of(seed, length=150) as (model, _):
        assert model.disagreement(glarray.numpy) is None


def test_a_wrong_value_is_found_and_shrunk_to_its_cause(monkeypatch):
    lines = [
        "a = xp.asarray(data(0, 9, 'int32'))",
        "b = a + 1",
        "look(b)",
        "c = xp.roll(a, 1)",
        "a[0] = 5",
        "look(c)",
    ]
    model = Model(map(Statement, lines))
    assert model.disagreement() is None
    monkeypatch.setattr(xp, "roll", lambda x, shift: x.copy())
    assert "values differ" in model.disagreement()
    assert str(shrunk(model)).splitlines() == [lines[0], lines[3], lines[5]]


# llvmpipe's vertex stage can read a texture that is still being drawn to. This program hits that.
SCATTER_AFTER_DRAWS = """
import numpy as np
import glarray as xp

def program(m):
    mask = (m.abs(m.arange(1040, dtype=m.int32).reshape(130, 8)) & 15).astype(m.bool)
    square = m.clip(mask.astype(m.int8) * mask.astype(m.int8), -20, 20)
    x = m.clip(square + mask.astype(m.int8), -20, 20)
    double = m.clip(square + square, -20, 20)
    return [mask, square, x, double, m.concat([x, m.flip(x) + 1], axis=1)]

for _ in range(60):
    for got, want in zip(program(xp), program(np), strict=True):
        np.testing.assert_array_equal(np.asarray(got), want)
"""


def test_a_scatter_waits_for_the_draws_that_make_its_values():
    output_of(SCATTER_AFTER_DRAWS, GLARRAY_PIPELINE="fragment", GLARRAY_FUSE="0")
