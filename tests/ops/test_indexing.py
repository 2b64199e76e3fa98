import numpy as np
import pytest
from support import ALL, INTEGER, agree, assert_same, sample, small

import glarray as xp

each = pytest.mark.parametrize
SHAPE = (3, 4, 2, 5)


def random_item(rng, sizes, kinds):
    """An item for the axes of these sizes, and how many of them it uses."""
    kind, size = rng.choice(kinds), sizes[0]
    if kind == "integer":
        return int(rng.integers(-size, size)), 1
    if kind == "slice":
        start, stop = (rng.choice([None, None, *range(-size - 1, size + 2)]) for _ in range(2))
        return slice(start, stop, rng.choice([None, 1, 2, -1, -2])), 1
    if kind == "array":
        shape = [(), (1,), (2,), (2,), (3, 1), (3, 2), (0,)][rng.integers(7)]
        return rng.integers(-size, size, shape, np.int32), 1
    if kind == "list":
        return rng.integers(-size, size, 2).tolist(), 1
    if kind == "mask":
        shape = sizes[: rng.integers(1, 3)]
        return rng.random(shape) < 0.5, len(shape)
    return {"new": None, "flag": bool(rng.random() < 0.8)}[kind], 0


def random_key(rng, kinds):
    items, axis = [], 0
    while axis < len(SHAPE) and rng.random() < 0.85:
        item, used = random_item(rng, SHAPE[axis:], kinds)
        items.append(item)
        axis += used
    if items and axis == len(SHAPE) and rng.random() < 0.5:
        items[rng.integers(len(items))] = ...
    return tuple(items)


def on_device(key):
    return tuple(xp.asarray(item) if isinstance(item, np.ndarray) else item for item in key)


def check_key(key, ours):
    host = np.arange(np.prod(SHAPE), dtype=np.int32).reshape(SHAPE)
    x = xp.asarray(host)
    try:
        want = host[key].copy()
    except IndexError:
        with pytest.raises(IndexError):
            x[ours]
        return
    assert_same(x[ours], want, label=f"reading {key}")
    for value in (sample("int32", want.shape), -1):
        host[key] = x[ours] = value
        assert_same(x, host, label=f"writing {key}")


@each("seed", range(2))
def test_random_basic_keys(seed):
    rng = np.random.default_rng(seed)
    for _ in range(25):
        key = random_key(rng, ["integer", "slice", "slice", "new"])
        check_key(key, key)


@each("seed", range(4))
def test_random_advanced_keys(seed):
    rng = np.random.default_rng(seed)
    for _ in range(14):
        key = random_key(rng, ["integer", "slice", "array", "array", "list", "mask", "new", "flag"])
        check_key(key, on_device(key) if seed % 2 else key)


@each("dtype", ALL)
def test_reads_and_writes_of_every_dtype(dtype):
    def program(xp, x, index, mask):
        chosen = x[index]
        x[index] = x[:4]
        x[1::3] = x[0]
        x[mask] = x[2]
        return [chosen, x]

    agree(program, sample(dtype, 13), np.int32([5, -1, 5, 2]), sample("bool", 13, seed=3))


@each("dtype", INTEGER)
def test_indices_of_every_dtype(dtype):
    index = np.array([127, 0, 3] if dtype[0] == "u" else [127, -128, -1], dtype)
    agree(lambda xp, x, index: x[index], sample("float32", 300), index)


def test_assignment_casts_and_broadcasts():
    def program(xp, x, row):
        x[0] = row
        x[1, :] = [1, 2, 3]
        x[2, 0] = 2.9
        x[2, 1:] = np.float32([-1.5, True])
        x[[3, 4]] = row[None, None]
        x[x > 90] += 1
        x[[0, 0]] += 1
        return x

    agree(program, sample("int16", (5, 3)), np.float32([1.5, -2.5, 100]))


def test_elements_swap_and_rows_alias_as_in_numpy():
    def program(xp, x):
        x[0, 0], x[0, 1] = x[0, 1], x[0, 0]
        x[1], x[2] = x[2], x[1]
        x[[0, 1]] = x[[1, 0]]
        x[2, 2, ...][...] = 5
        return x

    agree(program, sample("int32", (3, 3)))


def test_a_computed_scalar_index_gives_a_view():
    def program(xp, x):
        i = xp.argmax(xp.asarray([0, 1]))
        x[i][0] = 9
        column = x[:, i]
        column *= 2
        x[xp.asarray(2)][0] = 7  # a 0-d array gives a copy
        return [x, x[i, i], x[None, i], x[i, [0, 1]]]

    agree(program, sample("int32", (3, 3)))


def test_an_index_array_may_be_the_target():
    def program(xp, x):
        x[x] = xp.arange(5, dtype="int32")
        return x

    agree(program, np.int32([2, 0, 4, 1, 3]))


def test_bounds_are_checked_again_after_a_write():
    x, index = xp.arange(5), xp.arange(5)
    assert x[index].tolist() == [0, 1, 2, 3, 4]
    index[2] = 5
    with pytest.raises(IndexError, match="5"):
        x[index]


@each(
    "key",
    [
        3,
        (0, -5),
        (0, 0, 0),
        (..., ...),
        1.0,
        "a",
        [0.5],
        [3],
        ([0, 1], [0, 1, 2]),
        [True],
        np.uint64([2**64 - 1]),
    ],
    ids=repr,
)
def test_a_bad_key_raises_and_writes_nothing(key):
    x = xp.zeros((3, 4), dtype=xp.int8)
    with pytest.raises(IndexError):
        x[key]
    with pytest.raises(IndexError):
        x[key] = 1
    assert not np.asarray(x).any()


@each("key", [0, [0], np.array([True, False])], ids=repr)
@each(
    "value, error",
    [(300, OverflowError), (np.nan, ValueError), (1j, TypeError), ([1, 2], ValueError)],
)
def test_a_bad_value_raises(key, value, error):
    with pytest.raises(error):
        xp.zeros((2, 3), dtype=xp.int8)[key] = value


def test_take():
    def program(xp, x, index):
        return [
            xp.take(x, index),
            xp.take(x, index, axis=1),
            xp.take(x, [], axis=0),
            xp.take_along_axis(x, index[:, :, None], axis=1),
            xp.take_along_axis(x[:1], index[:, None], axis=1),
            xp.take_along_axis(x, index[0], axis=None),
        ]

    agree(program, sample("float32", (2, 4, 3)), np.int32([[3, -1, 0], [1, 1, -4]]))


def test_a_float_is_no_bound_of_a_slice_even_after_the_equal_integer():
    x = xp.arange(7)
    assert x[1:3:1].tolist() == [1, 2]
    for key in (slice(1.0, 3, 1), slice(1, 3.0, 1), slice(1, 3, 1.0)):
        with pytest.raises(TypeError):
            x[key]


def test_storing_a_numpy_integer_that_does_not_fit_raises():
    x = xp.zeros(3, dtype=xp.int8)
    with pytest.raises(OverflowError):
        x[0] = np.int64(300)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("dtype", ["int8", "uint8", "int64"])
@pytest.mark.parametrize("write", ["x[0] = v", "x[1:] = v", "x[...] = v", "x.fill(v)"])
def test_a_numpy_scalar_is_stored_or_refused_as_numpy_does(dtype, write):
    def outcome(m, value):
        x = m.zeros(2, dtype=dtype)
        try:
            exec(write, {"x": x, "v": value})
        except (OverflowError, ValueError) as error:
            return type(error)
        return x.tolist()

    values = [np.int64(300), np.int16(-1), np.uint64(2**63), np.float32(7.5), np.float64(300.5)]
    for value in (*values, np.float32("nan"), np.float64("inf"), np.array(300)):
        assert outcome(xp, value) == outcome(np, value), value


@pytest.mark.parametrize("dtype", ["bool", "int16", "float32", "complex128"])
@pytest.mark.parametrize("count", [3, 400, 5000])
def test_the_last_value_wins_however_much_is_written(dtype, count):
    def program(m, x, rows, columns, values):
        x.T[::-1][columns, rows] = values
        x[1:][rows[:, None] % 29, columns[:3]] = values[:3]
        return x

    index = [small("int32", count, seed, -size, size) for seed, size in enumerate((30, 20))]
    agree(program, small(dtype, (30, 20)), *index, small(dtype, count, seed=1, high=99))
