"""Algorithms that are recorded again from an excerpt of their first recording."""

import numpy as np
import pytest
from support import agree, small

import glarray as xp
from glarray._recording.replay import replayed
from glarray._recording.transfer import item

PROGRAMS = {
    "cumsum": lambda m, a, b: m.cumsum(a, axis=1),
    "norm": lambda m, a, b: m.linalg.norm(a, axis=0),
    "var": lambda m, a, b: m.var(a, axis=1, ddof=1),
    "pad": lambda m, a, b: m.pad(m.pad(a, 2, "reflect"), 1),
    "cross": lambda m, a, b: m.cross(a[:, :3], b[::-1, 2:5]),
    "einsum": lambda m, a, b: m.einsum("ij,kj->ik", a, b),
    "convolve": lambda m, a, b: m.convolve(a[0], b[1, :5]),
    "fft": lambda m, a, b: m.fft.irfft(m.fft.rfft(a, 38)),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_replay_follows_new_data_offsets_and_aliasing(name):
    def program(m, x, y):
        pairs = [(x, 0, y, 0), (x, 1, y, 4), (x, 2, x, 2), (y, 3, y, 3), (y, 0, y, 5), (x, 1, x, 0)]
        results = [PROGRAMS[name](m, a[i : i + 6], b[j : j + 6]) for a, i, b, j in pairs]
        x[2] = 7
        return [*results, PROGRAMS[name](m, (x + 1)[:6], y[1:7])]

    for seed in range(2):
        agree(program, small("float32", (12, 40), seed), small("float32", (12, 40), 9), atol=1e-4)


def test_the_function_runs_once_for_each_kind_of_call_and_leaves_the_same_tape():
    calls = []

    @replayed
    def shifted(x, by):
        calls.append(by)
        return (x[1:] * by + x[:-1])[::2]

    x = xp.asarray(np.arange(9, dtype="int32"))
    tapes = []
    for by in (2, 2, 3, 2):
        xp.synchronize()
        result = shifted(x._tensor[1:], by)
        tape = x.device.tape
        tapes.append((list(tape.code), list(tape.scalars), list(tape.offsets), result.layout))
    assert calls == [2, 3]
    assert tapes[0] == tapes[1] == tapes[3] != tapes[2]


def test_a_result_that_is_a_view_of_the_argument_stays_one():
    for _ in range(2):
        x = xp.zeros((3, 3), dtype=xp.int32) + 1
        xp.einsum("ii->i", x)[:] = 5
        assert int(x.sum()) == 21


def test_an_intermediate_that_outlives_the_first_call_is_no_constant():
    kept = []

    @replayed
    def doubled_and_one(x):
        kept.append(x * 2)
        return kept[-1] + 1

    for value in (3, 10):
        assert item(doubled_and_one(xp.asarray(value, dtype=xp.int32)._tensor)) == 2 * value + 1
