"""Scatter-add, and the histograms that are built on it."""

import numpy as np
import pytest
from support import agree, assert_same, sample, small

import glarray as xp


def check_add_at(x, key, values, view=lambda x: x):
    ours = xp.asarray(x)
    xp.add.at(view(ours), key, values)
    np.add.at(view(x), key, values)
    assert_same(ours, x)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint32", "int64", "complex128"])
def test_add_at_for_each_width(dtype):
    check_add_at(small(dtype, 9), small("int32", 16, low=-9, high=7), small(dtype, 16, seed=1))


@pytest.mark.parametrize("op", ["multiply", "maximum"])
def test_other_ops(op):
    x, places = small("float32", 4, low=1), small("int32", 60, high=3)
    values = np.random.default_rng(0).choice(np.array([-1, 0.5, 2, 16], "float32"), 60)
    ours = xp.asarray(x)
    getattr(xp, op).at(ours, places, values)
    getattr(np, op).at(x, places, values)
    assert_same(ours, x)


@pytest.mark.parametrize("dtype", ["int32", "float32"])
@pytest.mark.parametrize(
    "key",
    [
        ([0, 0, -1], [2, 2, 1]),
        (slice(None), [1, 1, 3]),
        (np.array([True, False, True]), ...),
        (slice(1, None), 2),
        ([],),
    ],
)
def test_add_at_with_any_key(key, dtype):
    check_add_at(small(dtype, (4, 6)), key, 2, view=lambda x: x[:, ::-2].T)


def test_add_at_keeps_places_apart():
    """A running sum over all places would lose the small values, and spread the NaN."""
    places = np.repeat([3, 0, 2, 1], [1, 5000, 17, 256])
    values = np.array([2.0**80, np.nan, 2.0**-80, 1], "float32")[places]
    check_add_at(np.zeros(5, "float32"), places, values)


@pytest.mark.parametrize("dtype", ["int32", "float32"])
def test_add_at_reads_its_values_first(dtype):
    x = xp.asarray([1, 2, 3], dtype=dtype)
    xp.add.at(x, [1, 2, 2], x)
    assert_same(x, np.array([1, 3, 8], dtype))


def test_add_at_gives_the_same_bits_each_time():
    places, values = small("int32", 3000, high=3), sample("float32", 3000)
    results = [xp.zeros(3, dtype=xp.float32) for _ in range(2)]
    for x in results:
        xp.add.at(x, places, values)
    assert_same(results[0], np.asarray(results[1]))
    assert_same(results[0], np.bincount(places, values).astype("float32"), atol=1e-4)


@pytest.mark.parametrize("size, high", [(0, 1), (50, 200), (9000, 5)])
def test_bincount(size, high):
    def program(m, x):
        return m.bincount(x), m.bincount(x, minlength=7)

    agree(program, small("uint8", size, high=high))


@pytest.mark.parametrize("dtype", ["float64"])
def test_bincount_with_weights(dtype):
    agree(lambda m, x, w: m.bincount(x, w), small("int32", 300), small(dtype, 300, seed=1))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_histogram(dtype):
    def program(m, x, weights):
        edges = m.asarray([-1, 0, 0, 0.5, 2], dtype=x.dtype)
        return [
            *m.histogram(x),
            *m.histogram(x, 8, (-1, 1), weights=weights),
            *m.histogram(m.where(x > 2, m.nan, x), edges),
            *m.histogram(x * 0, 4),
            *m.histogram(x[:0], 2),
        ]

    x = np.round(sample(dtype, (20, 30)) * 8) / 8
    agree(program, x, small(dtype, x.shape))


@pytest.mark.parametrize("dtype", ["float64"])
def test_histogram_rules_and_density(dtype):
    def program(m, x, whole):
        rules = "auto", "doane", "fd", "rice", "scott", "sqrt", "sturges"
        results = [m.histogram(x, rule, density=True) for rule in rules]
        results += [m.histogram(whole, "auto"), m.histogram(x, "auto", (0.5, 2))]
        return [part for result in results for part in result]

    agree(program, sample(dtype, 500) ** 2, small("int32", 500, high=5), ulps=4)


@pytest.mark.parametrize(
    "error, message, call",
    [
        (IndexError, "index 3", lambda x: xp.add.at(x, [3], 1)),
        (TypeError, "add.at: cannot put", lambda x: xp.add.at(x, [0], 1.5)),
        (ValueError, "add.at: cannot broadcast", lambda x: xp.add.at(x, [0, 1], x)),
        (ValueError, "read-only", lambda x: xp.add.at(xp.broadcast_to(x, (2, 3)), [0], 1)),
        (ValueError, "bincount: .*-1", lambda x: xp.bincount(x - 1)),
        (ValueError, "bincount: .*axis", lambda x: xp.bincount(x[None])),
        (ValueError, "bincount: weights", lambda x: xp.bincount(x, x[1:])),
        (TypeError, "bincount", lambda x: xp.bincount(x / 2)),
        (ValueError, "histogram: bins", lambda x: xp.histogram(x, 0)),
        (ValueError, "histogram: bins='most'", lambda x: xp.histogram(x, "most")),
        (TypeError, "histogram: bins", lambda x: xp.histogram(x, 2.5)),
        (ValueError, "histogram: .*decrease", lambda x: xp.histogram(x, [2, 1])),
        (ValueError, "histogram: .*finite", lambda x: xp.histogram([0, np.nan])),
        (ValueError, "histogram: .*cannot cut", lambda x: xp.histogram([1e17, 1e17 + 32], 99)),
    ],
)
def test_bad_arguments(error, message, call):
    with pytest.raises(error, match=message):
        call(xp.asarray([0, 1, 2]))


@pytest.mark.parametrize("dtype", ["float64"])
@pytest.mark.native_doubles
def test_a_range_of_doubles_gives_edges_of_doubles(dtype):
    x = np.random.default_rng(1).normal(size=500).round(1).astype("float32")
    agree(lambda m, x: m.histogram(x, 20, np.array([-1, 1], dtype)), x)


def test_multiply_at_does_not_overflow_midway():
    def program(m, x, places, factors):
        m.multiply.at(x, places, factors)
        return x

    far = 2.0**100
    factors = [np.arange(64) * 1e9, np.full(64, far), np.tile([far, far, 1 / far, 1 / far], 16)]
    factors = np.stack(factors, 1).ravel().astype("float32")
    agree(program, np.float32([1, 0, 2.0**-90]), np.arange(192, dtype="int32") % 3, factors)
