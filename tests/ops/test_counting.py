"""nonzero, searchsorted and repeat."""

import numpy as np
import pytest
from support import ALL, agree, assert_same, sample, small, special

import glarray as xp


@pytest.mark.parametrize("dtype", ALL)
def test_every_dtype(dtype):
    def program(m, ordered, x):
        sides = [m.searchsorted(ordered, x, side=side) for side in ("left", "right")]
        return [*sides, *m.nonzero(x)]

    agree(program, np.sort(np.tile(special(dtype)[1:], 2)), special(dtype))


@pytest.mark.parametrize("tuned", [True, False])
@pytest.mark.parametrize("share", [0, 0.001, 0.5, 1])
@pytest.mark.parametrize("shape", [(1,), (4096,), (20_001,), (7, 1, 90), (3, 0)])
def test_nonzero(shape, share, tuned):
    with xp.flags.override(TUNED=tuned):
        agree(lambda m, x: m.nonzero(x), np.random.default_rng(0).random(shape) < share)


def test_nonzero_of_a_view():
    agree(lambda m, x: [*m.nonzero(x.T), *m.nonzero(x[3, ::-2])], sample("bool", (9, 31)))


def test_searchsorted_with_a_sorter_and_mixed_dtypes():
    def program(m, x, values):
        ordered = m.sort(x)
        found = m.searchsorted(x, values, sorter=m.argsort(x))
        return found, m.searchsorted(x[:0], values), m.searchsorted(ordered, values[:0])

    agree(program, sample("int16", 1000), sample("float32", (4, 50)) * 20_000)


@pytest.mark.parametrize("value", [3, 3.5, -1000, 1000, 2**70])
def test_searchsorted_for_a_scalar(value):
    x = np.array([-128, 3, 3, 4, 127], "int8")
    assert_same(xp.searchsorted(xp.asarray(x), value), np.int64(sum(int(v) < value for v in x)))


@pytest.mark.parametrize("axis", [None, 0, -1])
def test_repeat(axis):
    x = sample("int16", (5, 7))
    length = x.size if axis is None else x.shape[axis]

    def program(m, x, counts):
        choices = 0, 3, [2], counts, counts * 0, counts[0]
        return [m.repeat(x, repeats, axis=axis) for repeats in choices]

    agree(program, x, small("int32", length, high=4))


def test_repeat_with_uneven_counts():
    counts = small("int32", 5000, high=2)
    counts[1234] = 9000
    agree(lambda m, x, counts: m.repeat(x, counts), sample("int16", 5000), counts)
    agree(lambda m, x: [m.repeat(x[:0], []), m.repeat(x[0], 2)], sample("int16", 1))


def test_a_single_repeat_is_a_copy():
    x = xp.asarray([1, 2])
    xp.repeat(x, 1)[0] = 5
    assert int(x[0]) == 1


@pytest.mark.parametrize(
    "error, message, call",
    [
        (ValueError, "nonzero: .*0-d", lambda x: xp.nonzero(x[0])),
        (ValueError, "searchsorted: side", lambda x: xp.searchsorted(x, x, side="top")),
        (ValueError, "searchsorted: x1", lambda x: xp.searchsorted(x[None], x)),
        (ValueError, "sorter holds 3", lambda x: xp.searchsorted(x, x, sorter=x + 1)),
        (ValueError, "sorter needs", lambda x: xp.searchsorted(x, x, sorter=x[1:])),
        (ValueError, "repeat: .*-1", lambda x: xp.repeat(x, -1)),
        (ValueError, "repeat: .*-1", lambda x: xp.repeat(x, x - 1)),
        (ValueError, "repeat: .*broadcast", lambda x: xp.repeat(x, x[1:])),
        (TypeError, "repeat: .*integer", lambda x: xp.repeat(x, 1.5)),
        (MemoryError, "repeat", lambda x: xp.repeat(x, np.array([2**63 - 1, 2**63 - 1, 3]))),
    ],
)
def test_bad_arguments(error, message, call):
    with pytest.raises(error, match=message):
        call(xp.asarray([0, 1, 2]))


@pytest.mark.parametrize("dtype", ["int8", "uint64", "float32", "float64"])
@pytest.mark.parametrize("spacing", ["even", "repeated", "uneven", "extreme"])
def test_searchsorted_whatever_its_first_guess(dtype, spacing):
    tables = {
        "even": np.arange(0, 120, 3).astype(dtype),
        "repeated": np.full(9, 7, dtype),
        "uneven": (np.arange(11) ** 2).astype(dtype),
        "extreme": np.sort(special(dtype)),
    }
    values = np.concatenate([np.arange(125).astype(dtype), special(dtype)])
    sides = ("left", "right")
    agree(lambda m, t, v: [m.searchsorted(t, v, side) for side in sides], tables[spacing], values)
