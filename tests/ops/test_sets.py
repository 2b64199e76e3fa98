"""Unique values and membership."""

import numpy as np
import pytest
from support import ALL, agree, assert_same, small, special

import glarray as xp


def check_unique(x):
    flat = x.reshape(-1)
    order = np.argsort(flat, stable=True)
    ordered = flat[order]
    is_start = np.concatenate([[True], ordered[1:] != ordered[:-1]])[: x.size]
    starts = np.flatnonzero(is_start)
    inverse = np.empty(x.size, "int64")
    inverse[order] = np.cumsum(is_start) - 1
    got = xp.unique_all(xp.asarray(x))
    assert_same(got.values, ordered[starts])
    assert_same(got.indices, order[starts])
    assert_same(got.inverse_indices, inverse.reshape(x.shape))
    assert_same(got.counts, np.diff(starts, append=x.size))


@pytest.mark.parametrize("dtype", ALL)
def test_every_dtype(dtype):
    x = np.random.default_rng(0).choice(special(dtype), (6, 20))
    check_unique(x)
    agree(lambda m, x, members: m.isin(x, members), x, special(dtype)[::2])


@pytest.mark.parametrize("shape, high", [((), 5), ((0, 3), 5), ((70,), 1), ((9001,), 3000)])
def test_sizes(shape, high):
    check_unique(small("uint32", shape, high=high))


def test_the_shorter_forms():
    def program(m, x):
        return [m.sort(m.unique_values(x)), *m.unique_counts(x), *m.unique_inverse(x)]

    agree(program, small("int32", (5, 9)))


def test_subnormals_are_values_of_their_own():
    x = np.array([1e-40, 0, 2e-40, -0.0, 1e-40], "float32")
    check_unique(x)
    agree(lambda m, x: m.isin(x, x[:1]), x)


def test_isin_with_scalars_and_nothing():
    def program(m, x):
        scalars = m.isin(x, 3), m.isin(x, 1000), m.isin(3, x), m.isin(2.5, x, invert=True)
        return [*scalars, m.isin(x, x[:0]), m.isin(x[:0], x), m.isin(x, [1, 259], invert=True)]

    agree(program, np.arange(6, dtype="int8"))


def test_isin_is_exact_between_signed_and_unsigned():
    signed = xp.asarray([-1, 2**62 + 1, 2**62, -(2**63)], dtype=xp.int64)
    unsigned = xp.asarray([2**64 - 1, 2**62, 2**63], dtype=xp.uint64)
    assert_same(xp.isin(signed, unsigned), np.array([False, False, True, False]))
    assert_same(xp.isin(unsigned, signed), np.array([False, True, False]))


@pytest.mark.parametrize(
    ("dtype", "low"), [("int8", -128), ("uint16", 5), ("int64", -(2**63)), ("uint64", 2**64 - 300)]
)
def test_integers_of_a_short_range_are_counted(dtype, low):
    steps = np.random.default_rng(0).choice([0, 1, 7, 100, 255], (7, 10_001))
    x = (steps.astype(object) + low).astype(dtype)
    agree(lambda m, x: m.unique(x, True, True, True), x)
