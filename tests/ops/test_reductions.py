import numpy as np
import pytest
from support import ALL, COMPLEX, FLOATING, agree, assert_same, sample, small, special

import glarray as xp

each = pytest.mark.parametrize
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
EXTREMES = ["min", "max", "argmin", "argmax"]


def reduced(names, **options):
    return lambda xp, x: {name: getattr(xp, name)(x, **options) for name in names}


@each("dtype", ALL)
def test_exact_reductions_of_every_dtype(dtype):
    x = small(dtype, (3, 37), low=-9) if dtype in FLOATING else sample(dtype, (3, 37))
    x[1], x[2, 5] = 0, 0
    names = ["sum", "all", "any", "count_nonzero", *([] if dtype in COMPLEX else EXTREMES)]
    agree(reduced(names, axis=1), x)
    agree(reduced(["prod"], axis=1), x[:, :11], ulps=11)


@each("dtype", ALL)
def test_moments_of_every_dtype(dtype):
    agree(reduced(["mean", "var", "std"], axis=1), small(dtype, (3, 37)), ulps=8)


@each("keepdims", [False, True])
@each("axis", [None, 0, -1, (0, 2), (2, 1), ()])
def test_axes(axis, keepdims):
    names = ["sum", "max", "mean", "any", *([] if isinstance(axis, tuple) else ["argmin"])]
    agree(reduced(names, axis=axis, keepdims=keepdims), small("float32", (9, 4, 11)), ulps=1)


def test_methods():
    def program(xp, x):
        names = ["sum", "prod", "mean", "var", "std", "any", "all", *EXTREMES]
        return [
            *(getattr(x, name)(1, keepdims=True) for name in names),
            x.std(axis=1, ddof=1),
            x.cumsum(),
            x.cumsum(0),
            x.dot(x.T),
        ]

    agree(program, small("float32", (3, 9), low=1, high=5), ulps=4)


def test_accumulators_and_corrections():
    def program(xp, x):
        return [
            xp.sum(x, dtype="int8"),
            xp.prod(x, dtype="uint8"),
            xp.mean(x, dtype="float32"),
            xp.var(x, correction=1.5),
        ]

    agree(program, sample("int8", 30) | 1, ulps=8)


def test_variance_is_computed_around_the_mean():
    x = small("float32", 512) + 10_000
    assert_same(xp.var(xp.asarray(x)), np.float32(np.var(x.astype(np.float64))), ulps=8)


def test_special_values_and_ties():
    values = special("float32")
    x = np.tile(np.stack(np.meshgrid(values, values), axis=-1), 6)
    agree(reduced([*EXTREMES, "sum", "prod", "mean", "all", "any"], axis=-1), x, ulps=12)


def test_nothing_to_reduce():
    x = np.zeros((0, 3), np.float32)
    agree(reduced(["sum", "prod", "mean", "var", "all", "any", "count_nonzero"], axis=0), x)
    agree(reduced(EXTREMES, axis=1), x)
    agree(reduced([*EXTREMES, "sum", "mean", "std"]), np.float32(2))
    for name in EXTREMES:
        with pytest.raises(ValueError, match=name):
            getattr(xp, name)(xp.asarray(x), axis=0)


@each("dtype", ALL)
def test_diff(dtype):
    agree(lambda xp, x: xp.diff(x, n=2), sample(dtype, (2, 7)))


def test_diff_with_borders():
    def program(xp, x):
        return [
            xp.diff(x, axis=0, prepend=x[:1], append=x),
            xp.diff(x, prepend=x[0, 0]),
            xp.diff(x, n=0, prepend=0),
            xp.diff(x.astype("uint8"), prepend=0),
            xp.diff(x, n=9),
        ]

    agree(program, sample("int32", (3, 4)))


@each("dtype", ALL)
def test_matmul_of_every_dtype(dtype):
    make = small if dtype in FLOATING else sample
    agree(lambda xp, x, y: x @ y, make(dtype, (5, 11)), make(dtype, (11, 3), seed=1))


@each(
    "left, right",
    [
        ((9,), (9,)),
        ((9,), (2, 9, 3)),
        ((2, 3, 9), (9,)),
        ((2, 1, 3, 9), (4, 9, 2)),
        ((3, 0), (0, 2)),
        ((0, 2, 9), (9, 3)),
        ((2, 67, 70), (70, 65)),
    ],
)
def test_matmul_and_dot_shapes(left, right):
    x, y = small("float32", left), small("int8", right)
    agree(lambda xp, x, y: [xp.matmul(x, y), xp.dot(x, y)], x, y)


def test_tensordot_and_vecdot():
    def program(xp, x, y):
        return [
            xp.tensordot(x, y),
            xp.tensordot(x, y, axes=0),
            xp.tensordot(x, y, axes=([0, -1], [2, 1])),
            xp.vecdot(x, y[:, :, 0]),
            xp.vecdot(x, x[0, :, :1], axis=-2),
            xp.dot(x, x[0, 0, 0]),
        ]

    agree(program, small("complex64", (2, 3, 4), low=1), small("complex64", (3, 4, 2), 1, low=1))


@each("size", [1, 2, 50])
def test_a_sum_of_negative_zeros_is_positive(size):
    agree(lambda xp, x: [xp.sum(x), x @ xp.ones_like(x)], np.full(size, -0.0, np.float32))


@each("dtype", FLOATING)
@each("count", [6, 80, 4162])
def test_a_product_near_one_of_factors_far_from_it(dtype, count):
    far = 2.0 ** (np.finfo(dtype).maxexp - 28)
    x = np.tile(np.array([far, -1 / far], dtype), (3, count // 2))
    x[1, -1], x[2, 0] = x[1, -1] * 3, 0
    want = np.prod(x, axis=1)
    assert_same(xp.prod(xp.asarray(x), axis=1), want, ulps=1)
    assert_same(xp.nanprod(xp.asarray(x.T.copy()), axis=0, keepdims=True), want[None], ulps=1)


def test_a_product_overflows_and_underflows_where_its_value_does():
    rows = [[2.0**60] * 3, [2.0**-60, 2.0**-60, -(2.0**-60)], [np.inf, -2, 3], [np.inf, 1, 0]]
    agree(lambda m, x: m.prod(x, axis=1), np.array(rows, "float32"))
    assert float(xp.prod(xp.full(70_000, 2.0**100, dtype=xp.float32))) == np.inf


@pytest.mark.parametrize("dtype", ["float64"])
@pytest.mark.native_doubles
def test_a_long_product_of_factors_near_one_does_not_drift(dtype):
    x = 1 + np.random.default_rng(0).uniform(0, 1e-5, 200_000).astype("float32")
    want = np.cumprod(x, dtype=dtype).astype("float32")
    assert_same(xp.prod(xp.asarray(x)), want[-1], ulps=1)
    assert_same(xp.cumulative_prod(xp.asarray(x)), want, ulps=1)


def test_a_zero_factor_outweighs_any_overflow():
    assert float(xp.prod(xp.arange(1000, dtype=xp.float32))) == 0
