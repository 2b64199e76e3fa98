"""Sorting in each of its forms. Stability makes the order unique, so it is compared exactly."""

import numpy as np
import pytest
from support import ALL, agree, assert_same, sample, small, special

import glarray as xp
from glarray._gl.tuning import TUNINGS

LONG = 70_001  # enough for the radix sort


def stable_order(x, axis=-1, descending=False):
    if descending:
        x = -x if x.dtype.kind in "fc" else ~x
    return np.argsort(x, axis=axis, stable=True)


def check(x, axis=-1, view=lambda x: x):
    ours, x = view(xp.asarray(x)), view(x)
    for descending in (False, True):
        order = stable_order(x, axis, descending)
        assert_same(xp.argsort(ours, axis=axis, descending=descending), order)
        values = np.take_along_axis(x, order, axis)
        assert_same(xp.sort(ours, axis=axis, descending=descending), values)


def mixed(dtype, size):
    """Random values and edge values, each several times."""
    pool = np.concatenate([special(dtype), sample(dtype, size // 4)])
    return np.random.default_rng(1).choice(pool, size)


@pytest.mark.parametrize("dtype", ALL)
def test_every_dtype(dtype):
    check(mixed(dtype, 300))


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint32", "float32", "float64"])
def test_long_rows(dtype):
    x = mixed(dtype, LONG)
    for descending in (False, True):
        got = xp.argsort(xp.asarray(x), descending=descending)
        assert_same(got, stable_order(x, descending=descending))


def test_many_spans_of_tiles(monkeypatch):
    """Enough spans for several in each stretch, and then one a row, with eager passes."""
    x = sample("bool", 1_000_000 if xp.texture_config().pipeline == "compute" else LONG)
    assert_same(xp.argsort(xp.asarray(x)), stable_order(x))
    config = xp.texture_config()
    monkeypatch.setitem(
        TUNINGS, config.family, config.tuning._replace(radix_spans=2, radix_eager_size=0)
    )
    x = small("int32", (2, 40_000), high=1000)
    assert_same(xp.argsort(xp.asarray(x)), stable_order(x))


@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_the_portable_form(dtype):
    with xp.flags.override(TUNED=False):
        check(mixed(dtype, 1500).reshape(3, 500))


@pytest.mark.parametrize(
    "shape, axis",
    [
        *(((length,), 0) for length in (0, 1, 2, 1024, 1025, 4096, 4097)),
        ((700, 3), 1),
        ((9, 333), 1),
        ((3, 25_000), 1),
        ((16, 4100), 1),
        ((40, 30), 0),
        ((5, 17, 3), -2),
        ((0, 4), 1),
    ],
)
def test_shapes(shape, axis):
    check(small("float32", shape, low=-50, high=50), axis)


def test_views():
    x = sample("float32", (20, 30))
    check(x, view=lambda x: x[::-1, 3:])
    check(x, view=lambda x: x[2, ::-2])


@pytest.mark.parametrize("low, high", [(-70_000, 61_072), (2**31 - 300, 2**31), (5, 6)])
def test_integers_of_a_narrow_range(low, high):
    x = small("int32", 1 << 16, low=low, high=high)
    x[:2] = high - 1, low
    ours = xp.asarray(x)
    assert_same(xp.argsort(ours), stable_order(x))
    assert_same(xp.argsort(ours, descending=True), stable_order(x, descending=True))


def test_a_narrow_range_that_straddles_two_words():
    x = small("int64", 1 << 16, low=-(2**32) - 100, high=-(2**32) + 100)
    assert_same(xp.sort(xp.asarray(x), descending=True), np.sort(x)[::-1])


@pytest.mark.parametrize("size", [100, LONG])
def test_bits_survive(size):
    """Subnormals are ordered, and zeros and NaNs keep their signs and payloads."""
    patterns = [0, 1 << 31, 1, 2, 1 << 31 | 1, 0x7FC00001, 0xFFC00002, 0x00800000]
    x = np.random.default_rng(0).choice(np.array(patterns, "uint32"), size).view("float32")
    got = np.asarray(xp.sort(xp.asarray(x)))
    np.testing.assert_array_equal(got.view("uint32"), x[stable_order(x)].view("uint32"))


def test_no_axis_flattens():
    agree(
        lambda m, x: (m.sort(x, axis=None), m.argsort(x, None, "stable")), sample("float32", (4, 5))
    )


def test_the_result_is_new():
    x = xp.asarray([3.0], dtype=xp.float32)
    xp.sort(x)[0] = 1
    assert float(x[0]) == 3


def test_a_bad_axis():
    with pytest.raises(np.exceptions.AxisError, match="argsort"):
        xp.argsort(xp.asarray([1, 2]), axis=1)


@pytest.mark.parametrize("dtype", ["float64", "int64"])
@pytest.mark.parametrize("run", [1, 64, 65, 66, 5000])
@pytest.mark.native_doubles
def test_wide_keys_that_share_their_high_bits(dtype, run):
    """A sort by the high bits is finished among neighbours, unless a long run is out of order."""
    x = sample(dtype, LONG)
    x[-run:] = (x[-1:].view("int64") + np.random.default_rng(0).integers(40, size=run)).view(dtype)
    x[:999] = x[0]
    check(x)
    with xp.profile() as profile:
        xp.evaluate(xp.sort(xp.asarray(x)))
    passes = sum(kernel.name == "radix_count" for kernel in profile.kernels)
    assert passes in (0, 4 if run <= 64 else 12)
