"""A compiled function does what the plain one does, on every call."""

import collections
import contextlib
import dataclasses
import functools
import itertools
import math
import queue
import re
import threading
import types
from pathlib import Path

import numpy as np
import pytest
from isolation import output_of
from support import assert_same, small

import glarray as xp
from glarray._graph import layout

each = pytest.mark.parametrize
pytestmark = pytest.mark.filterwarnings("error::glarray._errors.TraceWarning")

Pair = collections.namedtuple("Pair", "low high")
SCALE = 2


def counted(function):
    """It compiled, and a function that tells how often its Python has run."""
    runs = itertools.count()

    def run(*arguments, **keywords):
        next(runs)
        return function(*arguments, **keywords)

    return xp.compile(run), lambda: int(repr(runs)[6:-1])


def arrays(m, seed):
    return [m.asarray(small("float32", (6, 6), seed + k, high=5)) for k in range(2)]


BODIES = """
a[1:-1] += t * (b[2:] - a[:-2]); r = a.T, a[0, 0], b
for k in range(6): a[k] = a[k - 1] + b[:, k]; b[k, k] = t
a[a > t] = t; b[b > 1] *= t; r = a[b > 2].sum(), m.where(a > 1, t, b), m.maximum(a, -t)
c = a.copy(); a *= 2; r = {"old": c, "both": [c[0], Pair(c.T, t / 2 + 1)]}
r = m.fft.fft(a).real.copy(), m.sort(b, 0), m.cumsum(a), a @ b, m.einsum("ij,kj", a, b)
r = a[b.astype("int32"), 0], m.take(a, b[0].astype("int8") - 3); a[b[1].astype("int32"), 1] = t
z = a + 1j * b; z.real[0] = t; r = z.imag, m.full(2, t, "float32"), a.astype("int32") * m.float32(1)
r = m.linalg.solve(a + 40 * m.eye(6, dtype="float32"), b), a[a >= 0].max(), a[:0] + 1
r = a * m.asarray([1, 2, 3, 4, 5, 6], "float32"); a[0, 0], a[1, 1] = a[1, 1], a[0, 0]
k = b[:, 0].argmax(); row, column = a[k], a[::-1, k - 6]; row += t; a *= 2; r = row + column
k = b[0].argmin(); row = a[k].copy(); a[k] = a[0]; a[0] = row; a[:, k].ravel()[:] = 9; b[k] *= t
v = a[0, b[0].argmax(), ...]; v += 10; r = v * 1
c = a.reshape(2, 3, 6); k = b[1].argmax(); c[k % 2, :, k][1:] += t; r = c[None, 1, k % 3] * 1
i = b[0].astype("int8") % 5; r = m.bincount(i, minlength=5) * 1.0, m.bincount(i, minlength=2) * 1.0
r = m.nanargmin(a, 0) * 1.0, m.histogram2d(*a[:2], 2, [(0, 5)] * 2)[0], m.bincount(a[0]>1, b[0], 2)
for k in range(400): a[k % 6] = (a[(k + 1) % 6] + b[k % 5] * 2) % 7
"""
CALLS = {
    "new data": lambda a, b, k: (a, b),
    "aliased": lambda a, b, k: (a, (a, b, a.T)[k % 3]),
}


def body_of(text, m):
    names = {"m": m, "Pair": Pair}
    exec(f"def body(a, b, t):\n    r = None\n    {text}\n    return r", names)
    return names["body"]


def assert_alike(got, want):
    if isinstance(want, dict):
        assert_alike(list(got.items()), list(want.items()))
    elif isinstance(want, list | tuple):
        assert type(got) is type(want)
        for pair in zip(got, want, strict=True):
            assert_alike(*pair)
    elif isinstance(want, np.ndarray | np.generic):
        assert_same(got, want, ulps=16, atol=1e-5)
    else:
        assert type(got) is type(want) and got == want


@each("text", BODIES.strip().splitlines())
@each("call", CALLS)
def test_results_and_writes_are_numpys(text, call):
    compiled, plain = xp.compile(body_of(text, xp)), body_of(text, np)
    for k in range(4):
        ours, theirs = arrays(xp, 2 * k), arrays(np, 2 * k)
        got, want = (
            f(*CALLS[call](*x, k), 1.0 + k) for f, x in ((compiled, ours), (plain, theirs))
        )
        assert_alike([got, ours], [want, theirs])


def test_a_view_may_lie_anywhere():
    def program(m, decorate):
        @decorate
        def step(row, column):
            row[1:] += column[:-1]
            return row[::2]

        a, b = arrays(m, 0)
        for k in range(12):
            step(a[k % 6], b[:, k % 5])[0] = k
        return a, b

    assert_alike(program(xp, xp.compile), program(np, lambda f: f))


def test_a_float_traces_again_only_if_its_value_is_needed():
    f, runs = counted(lambda x, a, b: x * (a / 2 - 1) + math.floor(b))
    x = xp.ones(3, xp.float32)
    assert [f(x, a, 1.5).tolist()[0] for a in (4.0, 6.0, 0.0)] == [2, 3, 0]
    before = runs()
    assert f(x, 8.0, 1.5).dtype == xp.float32 and runs() == before
    assert f(x, 4.0, 2.5).tolist()[0] == 3 and runs() == before + 1


def test_equal_floats_of_a_trace_are_not_taken_for_one():
    f = xp.compile(lambda x, a, b: (x * a, x * b))
    for a, b in ((2.0, 2.0), (2.0, 3.0)):
        assert [float(y) for y in f(xp.ones(()), a, b)] == [a, b]


def test_a_float_that_fails_raises_as_in_the_plain_call():
    f = xp.compile(lambda x, a: x * (1 / a))
    f(xp.ones(2), 2.0)
    with pytest.raises(ZeroDivisionError):
        f(xp.ones(2), 0.0)


def test_arrays_that_it_closes_over_are_read_and_written():
    total, box = xp.zeros(3), itertools.repeat(xp.ones(3))  # no guard looks inside an iterator
    view = total[1:]

    @xp.compile
    def add(x):
        total[...] += x * next(box)
        return x.sum()

    assert [float(add(x)) for x in (xp.ones(3), xp.ones(3), total)] == [3, 3, 12]
    next(box)[...] = 2
    add(xp.ones(3))
    assert view.tolist() == [6, 6]


def test_a_changed_global_closure_attribute_or_item_traces_again(monkeypatch):
    shift, host = xp.zeros(1), np.zeros(1, np.float32)
    options, weights = types.SimpleNamespace(gain=1), [1]

    def helper(x):
        return x * SCALE * options.gain * weights[0]

    f = xp.compile(lambda x: helper(x) + shift + host)
    x = xp.ones(1)
    seen = [f(x).item()]
    monkeypatch.setitem(globals(), "SCALE", 3)
    seen.append(f(x).item())
    options.gain = 2
    seen.append(f(x).item())
    weights[0] = 10
    seen.append(f(x).item())
    shift = xp.ones(1)
    seen.append(f(x).item())
    host += 5
    assert [*seen, f(x).item()] == [2, 3, 6, 60, 61, 66]


class Body:
    def __init__(self):
        self.place, self.speed, self.time = xp.zeros(2), xp.ones(2), 0.0

    @xp.compile
    def drift(self, dt):
        self.place += self.speed * dt

    @xp.compile
    def step(self, dt):
        self.drift(dt)
        self.speed *= 2

    @xp.compile
    def tick(self, dt):
        self.time += dt
        self.place = self.place + 1


def test_methods_nest_and_each_instance_has_its_own_arrays():
    first, second = Body(), Body()
    for body, dt in ((first, 1.0), (second, 5.0), (first, 2.0)):
        body.step(dt)
    assert (first.place.tolist(), second.place.tolist()) == ([5, 5], [5, 5])
    assert (first.speed.tolist(), second.speed.tolist()) == ([4, 4], [2, 2])


def test_a_function_that_changes_python_state_runs_as_it_is_and_says_so():
    body, history = Body(), []
    body.tick(0.5)  # the first call may be the only one that does
    with pytest.warns(xp.TraceWarning, match="tick runs as it is, because it changes"):
        body.tick(0.5)
    body.tick(0.5)
    assert (body.time, body.place.tolist()) == (1.5, [3, 3])
    with pytest.warns(xp.TraceWarning, match="a list"):
        xp.compile(lambda items: items.append(xp.ones(1)))(history)
    assert history[0].tolist() == [1]


@each(
    "function",
    [
        lambda z: z.real,
        lambda z: xp.random.seed(0) or z,
    ],
)
def test_what_cannot_be_replayed_keeps_its_meaning(function):
    z = xp.ones(2, xp.complex64)
    with pytest.warns(xp.TraceWarning, match="runs as it is"):
        xp.compile(function)(z)[0] = 5
    assert z.tolist() == [5, 1]


def test_linked_arguments_see_each_others_writes():
    @xp.compile
    def f(z, part):
        z += 1
        return part * 1

    z = xp.zeros(2, xp.complex64)
    assert [f(z, z.real).tolist() for _ in range(2)] == [[1, 1], [2, 2]]


def test_a_numpy_argument_is_a_constant_whose_contents_are_watched():
    f, host = xp.compile(lambda x, h: (x + h, h * 2)), np.ones(1, np.int32)
    for total in (1, 2):
        ours, theirs = f(xp.zeros(1, xp.int32), host)
        assert (ours.item(), type(theirs), theirs.item()) == (total, np.ndarray, 2 * total)
        host += 1
    host, bump = np.zeros(2, np.int32), xp.compile(lambda x: x.fill(x[0] + 3))
    bump(host)
    with pytest.warns(xp.TraceWarning, match="it changes"):
        bump(host)
    assert host.tolist() == [6, 6]


@dataclasses.dataclass
class Scaled:
    factor: float = dataclasses.field(compare=False)

    def __matmul__(self, x):
        return self.factor * x

    def __hash__(self):
        return 0


def test_operators_are_followed_and_equal_objects_are_not_confused():
    f, x, first = xp.compile(lambda a, x: a @ x), xp.ones(()), Scaled(2)
    seen = [float(f(first, x)), float(f(Scaled(3), x))]
    first.factor = 5
    assert [*seen, float(f(first, x))] == [2, 3, 5]


def test_values_that_follow_from_constants_can_be_read():
    mask = np.array([True, False, True])
    f = xp.compile(lambda x: x[mask][::-1] * int(xp.arange(3).sum()))
    assert [f(xp.arange(3) + k).tolist() for k in (0, 1)] == [[6, 0], [9, 3]]


def test_a_cache_that_it_fills_keeps_its_values():
    table = functools.cache(lambda: xp.arange(3) * 10)
    f = xp.compile(lambda x, a: table() * x * math.floor(a))
    assert [f(xp.ones(3), 2.0).tolist() for _ in range(2)] == [[0, 20, 40]] * 2
    assert table().tolist() == [0, 10, 20]


def test_a_caught_read_back_is_still_an_error():
    @xp.compile
    def f(x):
        with contextlib.suppress(Exception):
            return x / float(x.max())
        return x

    with pytest.raises(xp.TraceError):
        f(xp.ones(2))


def test_new_objects_and_spawned_generators_are_new_each_time():
    rng = xp.random.default_rng(0)
    f, g = xp.compile(lambda: rng.spawn(1)[0].random(1)), xp.compile(lambda: Scaled(1))
    with pytest.warns(xp.TraceWarning):
        assert f().item() != f().item() and g() is not g()


def test_an_array_that_escapes_is_an_error():
    hidden = queue.SimpleQueue()  # no guard looks inside
    with pytest.raises(xp.TraceError, match="keeps an array"):
        xp.compile(lambda x: hidden.put(x + 1))(xp.ones(2))
    with pytest.raises(xp.TraceError, match="has no values"):
        hidden.get().tolist()


def test_random_draws_advance_as_in_plain_calls():
    def draws(decorate):
        rng = xp.random.default_rng(3)
        xp.random.seed(4)
        f = decorate(lambda: rng.random(3) + rng.normal(size=3) + xp.random.rand(3))
        found = [f(), f(), rng.random(3), f()]
        xp.random.seed(5)
        return [x.tolist() for x in (*found, f())]

    np.testing.assert_allclose(draws(xp.compile), draws(lambda f: f), atol=1e-6)


def test_checks_raise_at_the_call_after_the_earlier_writes():
    @xp.compile
    def f(x, index, matrix):
        x += 1
        x[index] = 0
        return xp.linalg.inv(matrix)

    x, unit = xp.zeros(3), xp.eye(2)
    f(x, xp.asarray([0]), unit)
    with pytest.raises(IndexError, match="index 7"):
        f(x, xp.asarray([7]), unit)
    assert x.tolist() == [1, 2, 2]
    with pytest.raises(xp.linalg.LinAlgError):
        f(x, xp.asarray([0]), unit * 0)


@each(
    "function, bad",
    [
        (lambda x: xp.bincount(x.astype("int32"), minlength=2), [0, -1.0]),
        (xp.nanargmax, [math.nan] * 2),
        (lambda p: xp.random.choice(2, p=p), [0.5, 0.75]),
    ],
)
def test_checks_of_values_wait_for_the_call(function, bad):
    f = xp.compile(function)
    assert f(xp.asarray([0, 1.0])).max() == 1
    with pytest.raises(ValueError) as plain:
        function(xp.asarray(bad))
    with pytest.raises(ValueError, match=re.escape(str(plain.value))):
        f(xp.asarray(bad))


@each("shape", [(3, 4, 4), (36, 36)])
def test_iterations_that_converge_agree_with_the_plain_call(shape, capsys):
    def spectra(a):
        return [*xp.linalg.eigh(a), *xp.linalg.svd(a), xp.linalg.eigvalsh(a)]

    compiled = xp.compile(lambda a: print("ran") or spectra(a))
    for seed in range(2):
        a = xp.asarray(np.random.default_rng(seed).standard_normal(shape, np.float32))
        for got, wanted in zip(compiled(a), spectra(a), strict=True):
            np.testing.assert_allclose(got, wanted, atol=1e-5)
        assert bool(capsys.readouterr().out) == (seed == 0)
    with pytest.raises(xp.linalg.LinAlgError, match="NaN"):
        compiled(a * np.nan)


def test_a_constant_may_be_read_after_any_length_of_work():
    @xp.compile
    def f(x):
        count = xp.zeros(2, dtype=xp.int32)
        for _ in range(1500):
            count += 1
        return x * int(count[0])

    assert f(xp.asarray([2.0])).tolist() == [3000]


def test_a_trace_outlives_the_cache_of_layouts(capsys):
    f = xp.compile(lambda x: print("traced") or x + 1)
    f(xp.ones(7))
    capsys.readouterr()
    layout._layouts.clear()
    assert f(xp.asarray(np.ones(7), float)).tolist() == [2] * 7 and not capsys.readouterr().out


@each("use", [bool, float, print, np.asarray, lambda x: xp.ones(3)[: x.astype("int32")], xp.unique])
def test_a_read_back_names_the_users_line(use):
    x = xp.asarray([1.0, 2.0])

    @xp.compile
    def f(x):
        x += 1
        return use(x[0])

    with pytest.raises(xp.TraceError, match=r"(?s)test_meaning.py, line \d+.*use.*Use where"):
        f(x)
    assert (x * 2).tolist() == [2, 4]


def test_tracing_again_and_again_warns_once_with_the_cause_and_keeps_few():
    f = xp.compile(lambda x, n: x + n)
    with pytest.warns(xp.TraceWarning, match="type int") as caught:
        assert [int(f(xp.zeros((), xp.int32), n)) for n in range(50)] == list(range(50))
    assert len(caught) == 1 and len(f._recordings) <= 32


def test_threads_trace_and_replay_beside_plain_work():
    shared = xp.zeros(2, xp.int32)

    @xp.compile
    def f(x):
        shared[0] += 1
        x += 1

    def work(size):
        x = xp.zeros(size, xp.int32)
        for _ in range(20):
            f(x)
            x *= 1
        totals.append(int(x.sum()))

    totals = []
    threads = [threading.Thread(target=work, args=(size,)) for size in (1, 2, 3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (sorted(totals), int(shared[0])) == ([20, 40, 60], 60)


def launches(work):
    xp.synchronize()
    with xp.profile() as profile:
        xp.evaluate(work())
    return profile.kernels


def test_calls_stay_lazy_and_drop_dead_and_repeated_work():
    x = xp.asarray(small("float32", (40, 40)))
    f = xp.compile(lambda x: xp.exp(x) + 1)
    assert len(launches(lambda: f(f(x * 2)) - 3)) == 1

    def wasteful(x):
        xp.sort(x)
        return (x @ x) * 2, x @ x

    twice, once = launches(lambda: xp.add(*xp.compile(wasteful)(x))), launches(lambda: (x @ x) * 3)
    assert len(twice) <= len(once) + 1 and {"wasteful"} >= {k.label for k in twice} - {""}
    assert sum("matmul" in k.name for k in twice) == sum("matmul" in k.name for k in once)


def test_explain_runs_nothing():
    body = Body()
    text = xp.explain(body.step, 0.5)
    assert "multiply, add" in text and "void main()" in text
    assert body.place.tolist() == [0, 0]


def test_the_example_gives_one_answer_both_ways():
    path = Path(__file__).parents[2] / "docs/examples/waves.py"
    code = (
        f"import runpy, sys; sys.argv[1:] = ['16']; runpy.run_path({str(path)!r}, None, '__main__')"
    )
    plain, compiled = re.findall(r"wave ([\d.]+)", output_of(code))
    assert float(plain) == pytest.approx(float(compiled), rel=1e-3)
