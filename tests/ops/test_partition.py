"""Partitions, and the selection that serves them and quantiles on long rows."""

import numpy as np
import pytest
from support import agree, assert_same, sample, special

import glarray as xp

LONG = 70_001  # enough for selection


def mixed(dtype, shape):
    """Random values and edge values, each several times."""
    pool = np.concatenate([special(dtype), sample(dtype, int(np.prod(shape)) // 4)])
    return np.random.default_rng(1).choice(pool, shape)


def check(x, kth, axis=-1):
    ours = xp.asarray(x)
    order = np.asarray(xp.argpartition(ours, kth, axis))
    values = np.asarray(xp.partition(ours, kth, axis))
    if axis is None:
        x, axis = x.ravel(), 0
    assert values.tobytes() == np.take_along_axis(x, order, axis).tobytes()
    values, order, x = (np.moveaxis(each, axis, -1) for each in (values, order, x))
    assert (np.sort(order) == np.arange(x.shape[-1])).all()
    cuts = sorted({k % x.shape[-1] + side for k in np.atleast_1d(kth) for side in (0, 1)})
    sorted_parts = [np.sort(part) for part in np.split(values, cuts, -1)]
    np.testing.assert_array_equal(np.concatenate(sorted_parts, -1), np.sort(x))


def kernels_of(call):
    with xp.profile() as profile:
        call()
    return {kernel.name for kernel in profile.kernels}


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint32", "float32", "int64", "float64"])
def test_long_rows(dtype):
    check(mixed(dtype, LONG), [5, -LONG // 3, -1])


@pytest.mark.parametrize("dtype", ["int16", "complex64"])
@pytest.mark.parametrize(("kth", "axis"), [(0, -1), (-2, 0), ([1, 3], 1), (17, None)])
def test_short_rows(dtype, kth, axis):
    check(sample(dtype, (4, 5, 6)), kth, axis)


@pytest.mark.parametrize("kth", [[77], range(0, 8000, 1000), range(0, 9000, 500)])
def test_any_number_of_ranks_down_columns(kth):
    check(mixed("float32", (9000, 8)), list(kth), 0)


def test_empty_arrays_and_no_ranks():
    assert_same(xp.partition(xp.zeros((0, 3), dtype=xp.int8), 7), np.zeros((0, 3), "int8"))
    assert sorted(xp.argpartition(xp.arange(3), []).tolist()) == [0, 1, 2]


@pytest.mark.parametrize("name", ["partition", "argpartition"])
def test_bad_arguments(name):
    x, function = xp.arange(4), getattr(xp, name)
    for kth in (4, -5, [0, 9]):
        with pytest.raises(ValueError, match=f"{name}: kth .* out of bounds"):
            function(x, kth)
    with pytest.raises(TypeError, match=f"{name}: kth"):
        function(x, 1.5)
    with pytest.raises(ValueError, match=f"{name}: kind"):
        function(x, 1, kind="quicksort")


@pytest.mark.parametrize("dtype", ["float32", "int32", "uint64", "float64"])
@pytest.mark.parametrize("shape", [(1, LONG + 1), (9, 8001)])
def test_quantiles_are_selected_and_equal_those_of_a_sort(dtype, shape):
    x = xp.asarray(sample(dtype, shape))

    def results():
        lowest = xp.quantile(x, [0, 0.3, 0.30001, 1], axis=1, method="lower")
        return [np.asarray(r) for r in (xp.median(x, axis=1), xp.percentile(x, [5, 95], 1), lowest)]

    if xp.texture_config().pipeline == "compute":
        assert not kernels_of(results) & {"radix_count", "sort_rows"}
    with xp.flags.override(TUNED=False):
        wanted = results()
    for got, want in zip(results(), wanted, strict=True):
        np.testing.assert_array_equal(got, want)


def test_selection_keeps_nan_in_its_row_and_the_sign_of_zero():
    x = np.tile(sample("float32", 30_001), (4, 1))
    x[1, 7], x[2], x[3, ::2] = np.nan, -0.0, -np.inf
    agree(lambda m, x: m.quantile(x, 0.5, axis=1, method="lower"), x)


def test_descending():
    x = xp.asarray([3.0, np.nan, 9.0, 1.0, 7.0])
    assert xp.partition(x, 1, descending=True)[1].item() == 7
    assert x.argpartition([0, 4], descending=True)[::4].tolist() == [2, 1]
    x.partition(3, descending=True)
    assert x[3].item() == 1
    x.sort(descending=True)
    assert x[:4].tolist() == [9, 7, 3, 1]
