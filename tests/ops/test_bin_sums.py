"""Many numbers added into few places, which tuned forms do with integer atomics."""

import math

import numpy as np
import pytest
from support import FLOATING, REAL_FLOATING, assert_same, sample, small

import glarray as xp

SIZE, PLACES = 6000, 7
INDEX = np.random.default_rng(0).integers(-PLACES, PLACES, SIZE)


def added(m, start, terms, index=INDEX):
    x = m.asarray(start.copy())
    m.add.at(x, m.asarray(index), m.asarray(terms))
    return x


@pytest.mark.parametrize("dtype", FLOATING)
def test_whole_numbers_of_either_sign_add_exactly(dtype):
    start, terms = small(dtype, PLACES), small(dtype, SIZE, seed=1, low=-999, high=999)
    assert_same(added(xp, start, terms), added(np, start, terms))


@pytest.mark.parametrize("dtype", REAL_FLOATING)
@pytest.mark.parametrize("spread", [0, 12, 30])
def test_each_place_is_accurate_whatever_the_size_of_the_others(dtype, spread):
    rng, limits = np.random.default_rng(1), np.finfo(dtype)
    scales = 2.0 ** np.linspace(limits.minexp + 70, limits.maxexp - 50, PLACES)
    terms = rng.standard_normal(SIZE) * 2.0 ** rng.uniform(-spread, spread, SIZE) * scales[INDEX]
    terms = terms.astype(dtype)
    got = np.asarray(added(xp, np.zeros(PLACES, dtype), terms))
    for place in range(PLACES):
        own = terms[place == INDEX % PLACES].astype(float)
        assert abs(got[place] - math.fsum(own)) <= 4 * limits.eps * np.abs(own).sum()
    assert_same(added(xp, np.zeros(PLACES, dtype), terms), got)


@pytest.mark.parametrize("dtype", REAL_FLOATING)
def test_infinities_nan_and_zeros_stay_in_their_places(dtype):
    index, terms = np.arange(SIZE) % 6, np.ones(SIZE, dtype)
    terms[[0, 1, 2, 98, 3]] = np.inf, -np.inf, np.inf, -np.inf, np.nan
    terms[4::6] = np.finfo(dtype).max
    start = np.full(PLACES, -0.0, dtype)
    with np.errstate(all="ignore"):
        want = added(np, start, terms, index)
    got = np.asarray(added(xp, start, terms, index))
    assert_same(xp.asarray(got), want)
    assert np.signbit(got[6])


@pytest.mark.parametrize("dtype", ["int8", "uint32", "int64", "uint64"])
def test_integers_wrap_around(dtype):
    start, terms = sample(dtype, PLACES), sample(dtype, SIZE, seed=1)
    assert_same(added(xp, start, terms), added(np, start, terms))


@pytest.mark.parametrize("dtype", ["int32", "int64", "float32"])
@pytest.mark.parametrize(
    ("places", "size"), [(1, 5000), (900, 70_001), (5000, 700_001), (9000, 5000)]
)
def test_bins_in_shared_memory_and_beyond_it(dtype, places, size):
    index, terms = small("int32", size, high=places), small(dtype, size, seed=1, low=-99, high=99)
    start = np.zeros(places, dtype)
    assert_same(added(xp, start, terms, index), added(np, start, terms, index))
    assert_same(xp.bincount(xp.asarray(index)), np.bincount(index))
