"""Running sums and products. Most values are whole, so any order of operations is exact."""

import numpy as np
import pytest
from support import ALL, agree, assert_same, sample, small

import glarray as xp


@pytest.mark.parametrize("dtype", ALL)
def test_every_dtype(dtype):
    def program(m, x):
        return m.cumulative_sum(x), m.cumulative_prod(x[:7])

    agree(program, small(dtype, 40, low=1, high=4))


@pytest.mark.parametrize(
    "shape, axis",
    [
        *(((length,), 0) for length in (1, 2, 16, 17, 257, 4095, 4096, 4097, 70_001)),
        ((300, 33), 1),
        ((3, 8193), 1),
        ((5000, 3), 0),
        ((1100, 9), 0),
        ((4, 70, 11), -2),
        ((0, 5), 0),
        ((0, 5), 1),
    ],
)
def test_sum_across_blocks(shape, axis, form):
    def program(m, x):
        return [m.cumulative_sum(x, axis=axis, include_initial=lead) for lead in (False, True)]

    agree(program, small("float32", shape, low=-9))


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("axis", [0, 1])
def test_doubles_keep_every_digit(axis, dtype):
    x = small(dtype, (70, 40), low=2**40, high=2**41)
    agree(lambda m, x: m.cumulative_sum(x, axis=axis), x)


def test_views(form):
    def program(m, x):
        views = x.T, x[::-2, 3:], m.broadcast_to(x[:1], (40, 50))
        return [m.cumulative_sum(view, axis=axis) for view in views for axis in (0, 1)]

    agree(program, small("float32", (60, 50)))


def test_integers_wrap_and_carry():
    def program(m, x):
        narrow = m.cumulative_sum(x, dtype=m.int8)
        return m.cumulative_sum(x, dtype=m.int64), narrow, m.cumulative_prod(x | 1, dtype=m.int32)

    agree(program, sample("int32", 9000))


def test_values_are_cast_before_they_are_added():
    agree(lambda m, x: m.cumulative_sum(x, dtype=m.int32), np.full(5, 1.75, "float32"))


def test_special_values_only_reach_forwards(form):
    x = np.full((3, 5000), -0.0, "float32")
    x[1, 4500], x[2, 100], x[2, 4200] = np.nan, np.inf, -np.inf
    agree(lambda m, x: m.cumulative_sum(x, axis=1), x)


def test_a_long_float_sum_keeps_its_digits(form):
    x = np.full(200_000, 0.1, "float32")
    want = np.cumsum(x, dtype="float64").astype("float32")
    assert_same(xp.cumulative_sum(xp.asarray(x)), want, ulps=8)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_a_product_survives_blocks_that_would_overflow(dtype):
    step = np.finfo(dtype).max ** 0.25
    x = np.ones((2, 5000), dtype)
    x[:, :3] = 1 / step
    x[:, 4096:4102] = step
    x[:, 4200:4203] = -1 / step
    x[1, 10] = 0
    got = xp.cumulative_prod(xp.asarray(x), axis=1, include_initial=True)
    assert_same(got, np.cumulative_prod(x, axis=1, include_initial=True), ulps=16)


def test_a_product_of_many_factors():
    x = (1 + sample("float32", 5000) / 50) * np.where(sample("bool", 5000), 1, -1).astype("float32")
    want = np.cumprod(x, dtype="float64").astype("float32")
    assert_same(xp.cumulative_prod(xp.asarray(x)), want, ulps=200)
    x[3000], x[4000] = np.inf, 0
    agree(lambda m, x: m.cumulative_prod(x)[3000:], x)


def test_the_result_is_new():
    x = xp.asarray([3.0], dtype=xp.float32)
    xp.cumulative_sum(x)[0] = 1
    assert float(x[0]) == 3


def test_bad_arguments():
    x = xp.ones((2, 3), dtype=xp.float32)
    with pytest.raises(ValueError, match=r"cumulative_sum: give an axis.*\(2, 3\)"):
        xp.cumulative_sum(x)
    with pytest.raises(np.exceptions.AxisError, match="cumulative_prod"):
        xp.cumulative_prod(x, axis=2)
