"""A compiled function traces again when it must, and seldom otherwise."""

import array
import collections
import copy
import dataclasses
import functools
import gc
import signal
import types
import warnings

import numpy as np
import pandas as pd
import pytest
from support import assert_same

import glarray as xp
import glarray.numpy

each = pytest.mark.parametrize
pytestmark = pytest.mark.filterwarnings("error::glarray._errors.TraceWarning")


@dataclasses.dataclass(slots=True)
class Slotted:
    gain: float = 1.0


class Base:
    gain = 1


def user_function(text, **names):
    return eval(f"lambda {text}", globals() | {"copy": copy} | names)


# How to make a holder, how the function reads it, and how it is changed.
HOLDERS = """
np.array([1.0, "a"], object) | h[0] | h[0] = 2.0
np.array([Slotted()], object) | h[0].gain | h[0].gain = 2.0
np.ones(1, [("a", "f4")])[0] | h["a"] | h["a"] = 2
np.ma.array([2.0, -1.0]) | h.sum() | h[1] = np.ma.masked
np.poly1d([1.0]) | h(0) | h[0] = 2
pd.Series({"a": 1.0}) | h["a"] | h["a"] = 2.0
pd.Series({"a": 1.0, "b": 2.0}) | h["a"] | h.index = ["b", "a"]
pd.DataFrame({"a": [1.0], "b": ["text"]}) | h.a[0] | h.loc[0, "a"] = 2.0
pd.DataFrame({"a": [2**60 + 1], "b": [0.5]}) | h.a[0] % 4 | h.loc[0, "a"] += 1
type("T", (Base,), {}) | h.gain | h.gain = 2
Base() | h.gain | h.__dict__ = {"gain": 2}
collections.ChainMap({}, {"a": 1}) | h["a"] | h["a"] = 2
types.MappingProxyType(d) | h["a"] | d["a"] = 2
d.get | h("a") | d["a"] = 2
functools.singledispatch(lambda _: d["a"]) | h(0) | d["a"] = 2
d.values() | sum(h) | d["a"] = 2
array.array("f", [1]) | h[0] | h[0] = 2
bytearray([1]) | h[0] | h[0] = 2
types.SimpleNamespace(a=1) | sum(vars(h).values()) | h.b = 1
types.SimpleNamespace(a=1) | max(h.__dict__.values()) | h.a = 2
types.SimpleNamespace() | getattr(h, "a", 1) | h.a = 2
Slotted() | dataclasses.astuple(h)[0] | h.gain = 2
np.vectorize(lambda: d["a"]) | h() | d["a"] = 2
type("T", (), {"f": functools.partialmethod(lambda _, k: d[k], "a")})() | h.f() | d["a"] = 2
"""


@each("line", HOLDERS.strip().splitlines())
def test_a_change_inside_a_holder_is_seen(line):
    make, read, change = line.split(" | ")
    modules = (array, collections, functools, types)
    names = globals() | {"d": {"a": 1}, "pd": pd} | {m.__name__: m for m in modules}
    names["h"] = eval(make, names)
    f, x = xp.compile(eval(f"lambda x: x * float({read})", names)), xp.ones(())
    before = [float(f(x)), float(f(x))]
    exec(change, names)
    assert [*before, float(f(x))] == [1, 1, 2] and f._traces == 2


# How to make a holder, a change to it, and what counts the changes.
CHANGES = """
array.array("f") | h.append(1) | len(h)
bytearray() | h.append(1) | len(h)
np.zeros(1, [("a", "i4")])[0] | h["a"] += 1 | h["a"]
collections.Counter(a=0) | h["a"] += 1 | h["a"] * len(h)
pd.Series([0.0]) | h.iloc[0] += 1 | h[0]
pd.DataFrame({"a": [0]}) | h.loc[len(h)] = 1 | len(h) - 1
np.poly1d([1.0, 0.0]) | h[0] += 1 | h[0]
functools.cache(xp.zeros) | h(1)[0] += 1 | h(1)[0]
"""


@each("line", CHANGES.strip().splitlines())
def test_a_trace_leaves_no_change_behind(line):
    make, change, count = line.split(" | ")
    names = globals() | {"h": eval(make)}
    exec(f"def f(): {change}", names)
    f = xp.compile(names["f"])
    for calls in (1, 2, 3):
        with warnings.catch_warnings(action="ignore", category=xp.TraceWarning):
            f()
        assert eval(count, names) == calls


def test_a_signal_handlers_exception_ends_the_call():
    def handler(*_):
        raise ValueError("stop")

    pending = iter([signal.SIGINT])
    f = xp.compile(lambda: [signal.raise_signal(number) for number in pending])
    previous = signal.signal(signal.SIGINT, handler)
    try:
        with pytest.raises(ValueError, match="stop"):
            f()
    finally:
        signal.signal(signal.SIGINT, previous)


@each("switch", [gc.enable, gc.disable])
def test_the_collector_is_left_as_it_was(switch):
    try:
        switch()
        xp.compile(lambda x: x + 1)(xp.ones(1))
        with pytest.raises(xp.TraceError):
            xp.compile(float)(xp.ones(()))
        assert gc.isenabled() == (switch is gc.enable)
    finally:
        gc.enable()


def test_writes_before_any_exception_are_made():
    @xp.compile
    def f(x, t):
        x += 1
        assert t > 0

    x = xp.zeros(())
    f(x, 1.0)
    with pytest.raises(AssertionError):
        f(x, -1.0)
    assert float(x) == 2


FLOAT_USES = """
m.clip(x, -t, t)
x.astype("float32").clip(max=t)
x * m.exp(1j * t) + (1 - 2j) * t + m.sin(t)
x.astype("float32") * (1j * t)
x * t if t > 0 else x
x * max(t, 0.05) * (t != 0) * bool(t)
x * copy.copy(t) * copy.deepcopy([t])[0]
"""
AMONG_DOUBLES = """
(x.fill(t), x)[1]
m.full(3, t)
m.array([[1, t], [0, 2 * t]])
m.array([t, 1], "float32") * x[:2].astype("float32")
x[:2].astype("float32") * [t, 1]
m.stack([t, -t])
m.append(x, t)
m.diff(x, prepend=t)
m.linspace(0, t, 5)
m.searchsorted(x, t)
(m.copyto(x, t, where=x > 0), x)[1]
"""


@each("text", (FLOAT_USES + AMONG_DOUBLES.lstrip()).strip().splitlines())
def test_a_float_keeps_its_trace(text):
    f, plain = (
        xp.compile(user_function(f"x, t: {text}", m=xp)),
        user_function(f"x, t: {text}", m=xp),
    )
    for t in (0.1, 0.3, 0.7):
        x = [-1, -0.25, 0.25, 0.5, 2]
        assert_same(f(xp.asarray(x), t), np.asarray(plain(xp.asarray(x), t)), ulps=4)
    is_narrow = xp.texture_config().default_float is xp.float32
    assert f._traces == (3 if is_narrow and text in AMONG_DOUBLES else 1)


@each(
    "text",
    [
        "m.append(x.astype('float32'), t)",
        "m.quantile(x, t)",
        "m.full_like(x.astype('int32'), 10 * t)",
        "m.array([10 * t], 'int32')",
        "x * (t - 0.2) ** 0.5",
        "x.astype('float32') * ((0.2 - t) ** 0.5 * np.float32(2))",
        "m.clip(x.astype('int64'), x.astype('float32') - 9, t)",
        "m.heaviside(x > 0, t)",
        "m.add(np.ones(3, 'float32'), t)",
        "m.dot(x.astype('float64'), t) + m.asarray([t, 0.1, t], 'float64')",
        "x * m.isscalar(t) * isinstance(t, float)",
    ],
)
@pytest.mark.filterwarnings("ignore:.*emulates")
def test_other_uses_of_a_float_keep_their_meaning(text):
    plain = user_function(f"x, t: {text}", m=xp)
    f, x = xp.compile(plain), xp.asarray([-1, 0.25, 2])
    for t in (0.1, 0.3, 0.1, 0.7):
        assert_same(f(x, t), np.asarray(plain(x, t)))


@each("text", ["m.full(2, t, dtype='uint8')", "x.fill(t * 1j)", "m.asarray([t * 1j], 'float32')"])
def test_a_float_that_does_not_fit_is_refused(text):
    with pytest.raises((OverflowError, TypeError)):
        xp.compile(user_function(f"x, t: {text}", m=xp))(xp.zeros(2), -1.5)


def test_a_branch_on_a_float_has_a_trace_for_each_way():
    f, x = xp.compile(lambda x, t: x * (1 / t) if t else x - 5), xp.ones(())
    assert [float(f(x, t)) for t in (2.0, 0.0, 4.0, 0.0, 0.5)] == [0.5, -4, 0.25, -4, 2]
    assert f._traces == 2


def test_a_caught_failure_of_a_float_holds_for_that_value_alone():
    @xp.compile
    def f(x, a):
        try:
            return x * (1 / a)
        except ZeroDivisionError:
            return x * 0

    assert [float(f(xp.ones(()), a)) for a in (0.0, 2.0, 0.0)] == [0, 0.5, 0]


def test_equal_keys_of_other_types_are_told_apart():
    f, x = xp.compile(lambda x, d: x * next(iter(d))), xp.ones(1, xp.int32)
    assert [f(x, {key: 0}).dtype.kind for key in (1, 1.0)] == ["i", "f"]


def test_swapped_buffers_have_a_trace_each():
    grid = types.SimpleNamespace(old=xp.zeros(2), new=xp.zeros(2))
    sweep = xp.compile(lambda: xp.add(grid.old, 1, out=grid.new))
    for _ in range(11):
        sweep()
        grid.old, grid.new = grid.new, grid.old
    assert (grid.old.tolist(), grid.new.tolist(), sweep._traces) == ([11, 11], [10, 10], 2)


def test_rows_of_an_array_that_it_only_reads_share_a_trace():
    points = xp.arange(24).reshape(12, 2)
    f = xp.compile(lambda row: abs(points - row).sum())
    host = np.asarray(points)
    assert [int(f(row)) for row in points] == [abs(host - row).sum() for row in host]
    assert f._traces == 2  # the second is for a view that moves


def test_an_argument_is_known_for_the_array_that_it_reaches():
    own, other = xp.ones(1), xp.ones(1)
    f = xp.compile(lambda x: x * (3 if x is own else 2))
    assert [f(x).item() for x in (other, own, other, own)] == [2, 3, 2, 3]


class Lazy:
    scratch = None

    @functools.cached_property
    def weights(self):
        return xp.arange(2) + 1

    def step(self, x):
        if self.scratch is None:
            self.scratch = xp.zeros_like(x)
        self.scratch += x * self.weights
        return self.scratch * 1


def test_state_that_is_made_on_first_use_is_traced_from_the_second():
    f, x, both = xp.compile(Lazy.step), xp.ones(2, xp.int32), (Lazy(), Lazy())
    assert [f(one, x).tolist()[1] for _ in range(4) for one in both] == [2, 2, 4, 4, 6, 6, 8, 8]
    assert [len(alike) for alike in f._recordings.values()] == [1, 1] and f._traces == 2


def test_a_cached_work_array_is_written_on_each_call():
    work = functools.cache(xp.zeros)

    @xp.compile
    def f(x):
        work(1)[...] += x
        return work(1) * 1

    assert [f(xp.ones(1)).item() for _ in range(3)] == [1, 2, 3] and f._traces == 1


def test_a_table_of_integers_can_be_read_and_is_watched():
    shifts = xp.asarray([0, 1, -1]) * 1
    f, x = xp.compile(lambda x: sum(xp.roll(x, k) for k in shifts[1:])), xp.arange(4)
    assert [f(x).tolist(), f(x).tolist(), f._traces] == [[4, 2, 4, 2], [4, 2, 4, 2], 1]
    mask = x % 3 == 0
    assert xp.compile(lambda x: x[mask] * 2)(x).tolist() == [0, 6]
    shifts[2] = 0
    assert f(x).tolist() == [3, 1, 3, 5]


def test_a_table_that_it_writes_to_cannot_be_read():
    count = xp.zeros(1, xp.int32)

    @xp.compile
    def f(x):
        moved = xp.roll(x, count[0])
        count[0] += 1
        return moved

    with pytest.raises(xp.TraceError, match=r"moved = xp\.roll"):
        f(xp.arange(3))
    assert count.tolist() == [0]


def test_a_computed_row_is_checked_and_leaves_its_array_usable():
    table = xp.arange(6).reshape(3, 2)
    f = xp.compile(lambda k: table[k + 1] * 1)
    assert [f(xp.asarray(k)).tolist() for k in (0, -2)] == [[2, 3], [4, 5]]
    with pytest.raises(IndexError, match="index 3"):
        f(xp.asarray(2))
    with pytest.raises(xp.TraceError) as caught:
        xp.compile(lambda k: (row := table[k + 1], float(row[0])))(xp.asarray(0))
    table += 1
    assert caught.value and table[0].tolist() == [1, 2]


def test_a_returned_row_at_a_computed_index_is_still_a_view():
    table = xp.zeros((2, 2))
    with pytest.warns(xp.TraceWarning, match="return a copy"):
        xp.compile(lambda k: table[k + 1])(xp.asarray(0))[0] = 7
    assert table.tolist() == [[0, 0], [7, 0]]


def test_arrays_of_glarray_numpy_run_as_they_are(monkeypatch):
    monkeypatch.setattr(xp.flags, "OFFLOAD_SIZE", 4)
    x, f = glarray.numpy.ones(8, "float32"), xp.compile(lambda x: x.__imul__(2))
    with pytest.warns(xp.TraceWarning, match=r"glarray\.numpy"):
        f(f(x))
    assert x.tolist() == [4] * 8 and not f._recordings


def test_repeated_arithmetic_on_a_float_is_kept_once_but_zeros_keep_their_signs():
    def f(x, t):
        for _ in range(50):
            x = x + t * t
        return x, x * (t * 0.0), x * (t * -0.0)

    compiled = xp.compile(f)
    for t in (2.0, 3.0):
        total, plus, minus = compiled(xp.ones(2), t)
        assert float(total[0]) == 1 + 50 * t * t
        assert (bool(xp.signbit(plus[0])), bool(xp.signbit(minus[0]))) == (False, True)
    assert compiled._traces == 1
