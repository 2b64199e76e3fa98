"""The launches, read-backs and schedules of the patterns that other people's programs have."""

import contextlib
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
from support import ALL, assert_same, small

import glarray as xp
from glarray._algorithms import selection
from glarray._gl.driver import Driver
from glarray._graph import families, layout, makers
from glarray._graph.cache import LEAST_LARGE, Cache
from glarray._graph.node import Cell
from glarray._runtime import runner, schedules, sharing
from glarray._runtime.device import default_device

A, B = small("int32", (40, 60), low=-9), small("int32", (40, 60), seed=1, low=-9)


def has_work_groups():
    return default_device().config.abilities.work_groups


def uploaded(*hosts):
    arrays = [xp.asarray(host) for host in hosts]
    xp.evaluate(*arrays)
    return arrays


@pytest.fixture
def counting(monkeypatch):
    """A context that counts what its block takes, up to an idle device."""
    seen = SimpleNamespace(read_backs=0, schedules=0, launches=[])

    def count(owner, name, field):
        def counted(*arguments, **keywords):
            setattr(seen, field, getattr(seen, field) + 1)
            return original(*arguments, **keywords)

        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, counted)

    count(Driver, "download", "read_backs")
    count(schedules, "schedule", "schedules")

    @contextlib.contextmanager
    def block():
        xp.synchronize()
        seen.read_backs = seen.schedules = 0
        with xp.profile() as profile:
            yield seen
            xp.synchronize()
        seen.launches = [kernel.name for kernel in profile.kernels]

    return block


def run_both(counting, program, *hosts):
    """The counts of a program whose result is NumPy's."""
    arrays = uploaded(*hosts)
    with counting() as seen:
        got = program(xp, *arrays)
    counts = SimpleNamespace(**vars(seen))
    assert_same(got, program(np, *[host.copy() for host in hosts]))
    return counts


# New shapes.


def forward_substitution(m, x, row):
    for i in range(1, len(x)):
        x[i] = (row[i] - row[:i] @ x[:i]) % 7
    return x


def shrinking_block(m, x, y):
    for i in range(len(x) - 1):
        x[i + 1 :, i + 1 :] = (x[i + 1 :, i + 1 :] - x[i + 1 :, i, None] * y[i, i + 1 :]) % 5
    return x


def reading_each_step(m, x, y):
    return m.asarray([int((x[:i] * y[-i:]).max()) for i in range(1, len(x))], dtype=m.int32)


@pytest.mark.parametrize(
    "program, shape",
    [(forward_substitution, 900), (shrinking_block, (300, 300)), (reading_each_step, 600)],
    ids=["prefix", "block", "read"],
)
def test_a_loop_over_new_shapes_makes_few_schedules(program, shape, counting):
    counts = run_both(counting, program, small("int32", shape), small("int32", shape, seed=1))
    assert counts.schedules <= (60 if has_work_groups() else 100)


def test_a_long_loop_over_new_shapes_keeps_every_cache_bounded(monkeypatch):
    device = default_device()
    caches = [layout._layouts, layout._views, makers._results, device.schedules.results]
    for cache in caches:
        monkeypatch.setattr(cache, "capacity", 64)
        cache.clear()
    monkeypatch.setattr(runner, "MAX_PLANS", 8)
    device.plans.clear()
    hosts = small("int32", 700), small("int32", 700, seed=1)
    assert_same(forward_substitution(xp, *uploaded(*hosts)), forward_substitution(np, *hosts))
    assert max(map(len, caches)) <= 64 and len(device.plans) <= 8
    templates = [len(family._templates) for family in device.schedules.families.values()]
    assert 0 < max(templates) <= families.MOST_TEMPLATES


def test_a_loop_over_new_shapes_takes_few_of_its_tapes_apart():
    cache, hosts = default_device().schedules, (small("int32", 2000), small("int32", 2000, seed=1))
    cache.clear()
    overflows = cache.structures.overflows
    assert_same(forward_substitution(xp, *uploaded(*hosts)), forward_substitution(np, *hosts))
    assert 0 < len(cache.structures) <= 12 and cache.structures.overflows == overflows


def test_a_large_cache_frees_an_old_entry_for_each_new_one():
    cache, alive = Cache(LEAST_LARGE), weakref.WeakSet()
    for key in range(3 * LEAST_LARGE + 5):
        alive.add(cache.remember(key, Cell()))
        assert len(alive) == min(key + 1, LEAST_LARGE)
    assert len(cache) == 5
    cache.clear()
    assert not alive


def test_plans_go_with_their_operations_unless_they_are_in_use(monkeypatch):
    device, (x, total) = default_device(), uploaded(small("int32", 700), np.int32(5))
    monkeypatch.setattr(device, "plans", {})
    monkeypatch.setattr(makers._results, "capacity", 16)
    for _ in range(3):
        int(total + 1)
    (steady,) = device.plans.values()
    for n in range(300, 400):
        int(x[:n].sum())
        int(total + 1)
    assert len(device.plans) <= 20 and steady in device.plans.values()


def test_a_sum_has_the_same_bits_whether_its_schedule_is_made_or_filled_in():
    (x,) = uploaded(np.random.default_rng(0).standard_normal(40_000, np.float32))
    lengths = range(3, 40_000, 397)
    filled_in = [float(xp.sum(x[:n] * x[-n:])) for n in lengths]
    for n, total in zip(lengths, filled_in, strict=True):
        x.device.schedules.clear()
        x.device.plans.clear()
        assert float(xp.sum(x[:n] * x[-n:])) == total


# Masks.


def masked_update(m, x, y):
    mask = x > y
    x[mask] = m.where(x[mask] > 2, x[mask] * y[mask], -m.abs(y[mask])) + 1
    return x


def mask_written_twice(m, x, y):
    x[x > 0] = x[x > 0] ** 2
    return x


def masked_increment(m, x, y):
    x[y > 0] += 3
    return x


def masked_rows(m, x, y):
    mask = y[:, 0] > 0
    x[mask] -= y[mask].clip(-2, 2) * y[0]
    return x


def masked_column(m, x, y):
    mask = y[:, 0] > 0
    x[mask, 3] = y[mask, 5].astype(m.float32) * 2
    return x


@pytest.mark.parametrize(
    "program", [masked_update, mask_written_twice, masked_increment, masked_rows, masked_column]
)
def test_a_write_under_a_mask_is_one_pass_with_no_read_back(program, counting):
    counts = run_both(counting, program, A, B)
    assert counts.read_backs == 0
    assert len(counts.launches) == 1 or not has_work_groups()


@pytest.mark.parametrize("axis", [None, 0])
@pytest.mark.parametrize("name", ["sum", "mean", "var", "std", "any", "all", "max", "min"])
@pytest.mark.parametrize("rows", [False, True])
def test_a_reduction_under_a_mask_compacts_nothing(name, axis, rows, counting):
    data, mask = A.astype("float32"), B[:, 0] > 0 if rows else B > 0
    data[~mask] = np.nan
    x, chosen = uploaded(data, mask)
    with counting() as seen:
        got = getattr(x[chosen], name)(axis=axis, keepdims=rows)
    assert seen.read_backs == (name in ("max", "min"))  # to raise if nothing is chosen
    assert set(seen.launches) <= {"reduce", "elementwise"}
    assert_same(got, getattr(data[mask], name)(axis=axis, keepdims=rows), ulps=16)


def test_an_empty_selection_has_numpys_results_and_errors():
    (x,) = uploaded(A.astype("float32"))
    assert float(x[x > 99].sum()) == 0 and float(x[x > 99].prod()) == 1
    assert np.isnan(float(x[x > 99].mean())) and np.isnan(float(x[x > 99].std()))
    with pytest.raises(ValueError, match=r"max: there is no element to choose in shape \(0,\)"):
        x[x > 99].max()


def test_selections_of_other_lengths_raise_with_their_true_shapes():
    (x,), counts = uploaded(A), ((A > 0).sum(), (A > 5).sum())
    with pytest.raises(ValueError, match=r"shapes \({},\) and \({},\)".format(*counts)):
        x[x > 0] + x[x > 5]
    with pytest.raises(ValueError, match="cannot broadcast"):
        x[x > 0] = x[x > 5]
    with pytest.raises(TypeError, match="cannot cast"):
        x[x > 0] += 0.5
    assert_same(x, A)


def test_a_negative_power_raises_only_if_it_is_chosen():
    (x,) = uploaded(A)
    assert_same(2 ** x[x > 0], 2 ** A[A > 0])
    with pytest.raises(ValueError, match="no negative powers"):
        2 ** x[x < 0]


def test_a_selection_is_a_copy_of_that_moment():
    x, mask = uploaded(A, B > 0)
    chosen = same = x[mask]
    x[...], mask[...] = 0, False
    chosen += 1
    view = chosen[::2]
    view *= 2
    want = A[B > 0] + 1
    want[::2] *= 2
    assert_same(same, want)
    assert not x.any()


def test_one_mask_is_compacted_once_and_few_selections_wait(counting):
    x, mask = uploaded(A, B > 0)
    with counting() as seen:
        kept = [(x + k)[mask] for k in range(20)]
        assert sum(each._value.is_waiting for each in kept) == selection.MOST_WAITING
    assert seen.read_backs == 1
    assert_same(xp.stack(kept), np.stack([A[B > 0] + k for k in range(20)]))


def test_selections_keep_neither_large_arrays_nor_every_list_of_places():
    xp.synchronize()
    before, kept = xp.memory().in_use, []
    with xp.flags.override(MEMORY_LIMIT=before + (4 << 20)):
        for _ in range(8):
            head = xp.asarray(np.ones(1 << 18, np.float32))[:10]
            kept.append(head[head > 0])
    assert [float(each.sum()) for each in kept] == [10] * 8
    del head, kept
    masks = uploaded(*[np.ones(1 << 16, bool)] * 8)
    assert [mask[mask].size for mask in masks] == [1 << 16] * 8
    xp.synchronize()
    assert xp.memory().in_use - before < 14 << 16  # the masks, and 4 bytes a place for one


# Ranges of indices.

IN_RANGE = {
    "remainder": lambda m, i: (i * 7 + 3) % 200,
    "clip": lambda m, i: m.clip(i * 50, 0, 199),
    "bits": lambda m, i: i & 127,
    "arange": lambda m, i: m.arange(100)[::-1] * 2 + 1,
    "negative": lambda m, i: m.where(i > 0, m.arange(i.size) // 20, -200),
    "narrow": lambda m, i: i.astype(m.int8),
    "of floats": lambda m, i: m.minimum(m.maximum((i * 2.5).astype(m.int32), 0), 199),
}


@pytest.mark.parametrize("index", IN_RANGE.values(), ids=IN_RANGE)
def test_an_index_whose_range_is_known_needs_no_read_back(index, counting):
    keys = small("int32", 20_000, low=-9)[:2000].repeat(10)  # too large for a host copy
    table = small("int32", 200)
    counts = run_both(counting, lambda m, x, i: x[index(m, i[:2000])], table, keys)
    assert counts.read_backs == 0


@pytest.mark.parametrize(
    "index",
    [
        lambda: xp.arange(101) * 2,
        lambda: -1 - xp.arange(201),
        lambda: xp.arange(300) % 201,
        lambda: (xp.arange(3, dtype=xp.uint8) - 1).astype(xp.int32),
        lambda: xp.abs(xp.arange(2, dtype=xp.int32) + -(2**31)) // 2**20,
    ],
)
def test_an_index_just_out_of_range_raises(index):
    with pytest.raises(IndexError, match="out of bounds"):
        xp.zeros(200)[index()]


def test_the_parts_of_an_index_array_share_one_check(counting):
    def program(m, x, columns):
        return m.stack([x[columns[k : 2 * k]].max() for k in range(1, 30)])

    assert run_both(counting, program, small("int32", 10), small("int32", 20_000)).read_backs == 2


# Fusion.

ONE_KERNEL = {
    "slice": lambda m, x, y: (x * y)[1:, ::2] + 1,
    "slice of slices": lambda m, x, y: (x[1:, 1:] - y[:-1, :-1])[::-1, 3:] * 2,
    "difference": lambda m, x, y: m.diff(x * y, axis=0),
    "roll": lambda m, x, y: m.roll(x * y, 3, axis=1) + x,
    "two rolls": lambda m, x, y: m.roll(x, (1, -2), axis=(0, 1)) - y,
    "pad": lambda m, x, y: m.pad(x + y, 2, constant_values=7) * 2,
    "pad by edges": lambda m, x, y: m.pad(x * 2, 2, mode="edge") + 1,
    "concat": lambda m, x, y: m.concat([x * 2, y, x - y], axis=1) + 1,
    "stack": lambda m, x, y: m.stack([x * 2, -y], axis=-1) + 1,
    "gather": lambda m, x, y: (x * 2)[y[0] % 40] + 1,
}


@pytest.mark.parametrize("program", ONE_KERNEL.values(), ids=ONE_KERNEL)
def test_a_pending_value_is_computed_where_it_is_read(program, counting):
    counts = run_both(counting, program, A, B)
    assert (counts.launches, counts.read_backs) == (["elementwise"], 0)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32"])
@pytest.mark.parametrize("columns", [64, 61])
def test_a_narrow_product_computes_its_factor(dtype, columns, counting):
    hosts = small(dtype, (300, columns)), small(dtype, columns, 1), small(dtype, (columns, 16), 2)
    counts = run_both(counting, lambda m, x, mean, w: (x - mean) @ w, *hosts)
    assert counts.launches == ["matmul"] or not has_work_groups()


@pytest.mark.parametrize("dtype", ["int8", "int32", "float64"])
@pytest.mark.parametrize("axis", [0, 1])
def test_a_reduction_writes_its_totals_in_place(dtype, axis, counting):
    def program(m, out, x):
        out[::-1, 3] += m.max(x, axis=axis) * 2
        return out

    counts = run_both(counting, program, small(dtype, (120, 9)), small(dtype, (120, 120), seed=1))
    assert counts.launches == ["reduce"] or not has_work_groups()


def test_a_reduction_of_the_array_that_it_writes_has_no_race():
    def program(m, x):
        x[0] = m.sum(x[::-1], axis=1, dtype=x.dtype)
        x[5, 5] = m.sum(x[5] * x[:, 5], dtype=x.dtype)
        return x

    host = small("int32", (900, 900))
    assert_same(program(xp, *uploaded(host)), program(np, host))


def test_a_write_from_a_pending_slice_of_its_own_array_has_no_race():
    def program(m, x):
        x[1:] = (x * 2)[:-1]
        x[:, ::-1] = m.roll(x + 1, 1, axis=0)
        return x

    host = small("int32", (300, 400))
    assert_same(program(xp, *uploaded(host)), program(np, host))


# Shared launches.


def shares_launches():
    return has_work_groups() and not default_device().config.es


def test_a_grids_edges_are_written_in_one_launch(counting):
    def program(m, p):
        p[:, -1] = p[:, -2]
        p[0] = p[1]
        p[:, 0] = p[:, 1] * 2
        p[-1] = 0
        return p

    counts = run_both(counting, program, small("int32", (700, 1500)))
    assert counts.launches == ["sequence"] or not shares_launches()


@pytest.mark.parametrize("dtype", ["int8", "float32", "float64", "complex64"])
def test_tiny_dependent_ops_share_launches(dtype, counting):
    def program(m, x):
        for i in range(1, 33):
            x[i] = x[i - 1, ::-1] - x[0, : i % 2 + 9].sum(dtype=x.dtype)
        return x

    counts = run_both(counting, program, small(dtype, (33, 21), high=3))
    assert len(counts.launches) <= 4 or not shares_launches()
    for seed in range(3):  # a script, which a profile does without
        host = small(dtype, (33, 21), seed, high=3)
        assert_same(program(xp, *uploaded(host)), program(np, host))


@pytest.mark.parametrize("dtype", ["complex128"])
def test_many_reductions_in_a_sequence_share_their_scratch(dtype, counting):
    def program(m, z):
        for _ in range(10):
            value = z[11:]
            for k in range(4):  # few enough for one plan to have each kernel ten times
                z[k] = value.sum()
                value = -value
        return z

    counts = run_both(counting, program, small(dtype, 300))
    assert set(counts.launches) == {"sequence"} or not shares_launches()


# Scalars.


@pytest.mark.parametrize("dtype", ALL)
@pytest.mark.parametrize("own", ["uint8", "int64", "uint64", "float32"])
def test_a_numpy_scalar_is_a_parameter_that_promotes_as_an_array(dtype, own):
    (x,), scalar = uploaded(small(own, 9)), np.dtype(dtype).type(3)
    before = x.device.tape.length
    product = scalar * x
    assert x.device.tape.length - before <= 2  # an input and the op
    assert_same(product, np.asarray(xp.asarray(scalar) * x))
    assert_same(x == scalar, small(own, 9) == scalar)


# Elements of small arrays.


def running_maximum(m, x, y):
    for i in range(40):
        x[3] = max(x[3], y[i] + 1)
    return x


@pytest.mark.parametrize("size", [40, 2000])
def test_an_element_that_is_written_back_to_its_place_takes_no_launch(size, counting):
    x, y = small("int32", size), np.zeros(size, np.int32)
    y[20] = 1000
    counts = run_both(counting, lambda m, x, y: running_maximum(m, x + 0, y), x, y)
    assert counts.read_backs == 40 and len(counts.launches) <= (44 if has_work_groups() else 84)


@pytest.mark.parametrize("size", [40, 2000])
def test_an_element_is_written_back_if_its_array_has_changed(size):
    def program(m, x):
        x = x + 0
        kept = x[3]
        assert kept + 1 > kept
        x[3] = -1
        x[4] = x[3]
        x[3] = kept
        return x

    host = small("int32", size)
    assert_same(program(xp, xp.asarray(host)), program(np, host))


# Elements of large arrays.


@pytest.mark.parametrize("step", [1, 301, -7])
def test_a_loop_that_steps_evenly_reads_ahead(step, counting):
    host = small("int32", 90_000, high=1000)
    (x,), places = uploaded(host), range(90_000)[::step][:299]
    with counting() as seen:
        assert [int(x[k]) for k in places] == host[places].tolist()
    assert seen.read_backs <= 5
    x[places[-1]] = -1
    assert int(x[places[-1]]) == -1


def test_a_scattered_element_takes_no_launch(counting):
    host = small("float32", (300, 300), high=1000)
    (x,), places = uploaded(host), [(5, 9), (299, 299), (0, 0), (0, 0), (17, 3), (5, 9)]
    with counting() as seen:
        assert [float(x[place]) for place in places] == [host[place] for place in places]
    assert not seen.launches


def test_plans_over_rows_of_changing_lengths_share_few_sequences(monkeypatch):
    def program(m, x):
        for i in range(1, len(x)):
            for j in range(i):
                x[i, j] = (x[i, j] - x[i, :j] @ x[j, :j]) % 7
        return x

    device, host = default_device(), small("int32", (30, 30))
    monkeypatch.setattr(device, "sequences", sharing.Sequences(device.config))
    monkeypatch.setattr(device, "plans", {})
    assert_same(program(xp, xp.asarray(host)), program(np, host.copy()))
    assert len(device.sequences._sources) <= 3
