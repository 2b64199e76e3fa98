"""What runs on the device, what NumPy runs, and what is moved."""

from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest
from isolation import output_of, run_code

import glarray as xp
import glarray.numpy as np
from glarray._offload import uploads
from glarray._offload.report import reporting

each = pytest.mark.parametrize
BIG = 20_000  # elements: more than stay on the host beside the device's copy


def counts(text):
    """Whether there were launches, and the uploads, read-backs and fallbacks."""
    names = {"np": np, "numpy": numpy, "x": np.arange(float(BIG)), "s": np.ones(10)}
    uploads.forget()
    xp.synchronize()
    with xp.profile() as profile:
        exec(text, names)
        xp.synchronize()
    return bool(profile.kernels), profile.uploads, profile.read_backs, profile.fallbacks


@each(
    "text, expected",
    [
        ("y = np.sin(s) * s[::-1] + s.sum()", (False, 0, 0, 0)),
        ("y = np.exp(x[1:] - x[:-1]); y[y > 1] *= 2; y[0] = 3", (True, 0, 0, 0)),
        ("y = np.linspace(0, 1, 99) + np.ones((99, 99))", (True, 0, 0, 0)),
        ("y = s[:, None] - s", (True, 2, 0, 0)),
        ("y = (x * 2).sum()", (True, 0, 1, 0)),
        ("y = np.random.rand(x.size); z = y + x; xp = z * y", (True, 1, 0, 0)),
        ("np.array_repr(x); y = x + 1", (True, 0, 1, 1)),
        ("np.trim_zeros(x); y = x + 1", (True, 1, 1, 1)),
        ("for _ in range(3): x += 1; a, b = x[:2]", (True, 0, 6, 0)),
        ("np.sqrt(x, dtype='f2'); y = x + 1", (True, 0, 1, 1)),
        ("k = numpy.asarray(x); del k; y = x + 1; z = x + 2", (True, 1, 1, 0)),
        ("k = numpy.asarray(x); y = x + 1; z = x + 2", (True, 2, 1, 0)),
        ("s[:] = x[:10]; y = x + 1", (True, 0, 1, 0)),
        ("np.shape(x), np.iscomplexobj(x), x.T, x.reshape(2, -1), len(x)", (False, 0, 0, 0)),
        ("y = np.ndarray(x.shape, dtype=x.dtype); y[:] = x; y += 1", (True, 0, 0, 0)),
        ("y = x.reshape(-1, 10)\nfor _ in range(9): y = s * y + np.maximum(y, s)", (True, 1, 0, 0)),
        ("y = x.reshape(-1, 10)\nfor _ in range(9): y *= s; s += 1", (True, 9, 0, 0)),
        ("np.mean(x.reshape(-1, 10), axis=0, out=s)", (True, 0, 1, 0)),
        ("np.add.at(s, (x % 10).astype(int), x); y = x + 1", (True, 1, 3, 0)),
        ("np.linalg.eigh(x[:4].reshape(2, 2)); y = x + 1", (True, 0, 1, 0)),
        ("for k in range(3): y = numpy.float64(k) <= x", (True, 0, 0, 0)),
    ],
)
def test_where_work_runs(text, expected):
    assert counts(text) == expected


def test_a_loop_over_elements_moves_to_the_host_and_a_large_op_moves_back():
    _, sent, read_backs, _ = counts("for k in range(5000): x[k] += 1\ny = x * 2")
    assert sent == 1 and read_backs < 50


def test_look_ups_run_on_the_device_and_cost_a_loop_over_elements_nothing():
    look_up = "y = s[x.astype(int) % 10] + s.reshape(5, 2)[x.astype(int) % 5, 0]"
    table = np.ones(10)
    assert sum(table[k % 10] for k in range(5000)) == 5000
    assert type(table).__getitem__ is numpy.ndarray.__getitem__
    assert [counts(look_up)[2] for _ in range(2)] == [1, 0]


def test_windows_that_beat_numpy_make_up_for_the_small_writes_between_them():
    text = "for k in range(400): x[k : k + 1] = (x[k : k + 10] * s).sum(keepdims=True)"
    assert counts(text) == (True, 1, 0, 0)


def test_a_loop_that_uploads_and_reads_back_each_time_soon_moves_to_the_host():
    assert counts("for k in range(400): s[0] = x[k : k + 10] @ s % 1 + k + 2") == (True, 19, 20, 0)


def test_ndarray_is_numpys_class_wherever_it_is_not_called():
    class Own(np.ndarray):
        pass

    # Outside the asserts, which pytest takes apart.
    named = [
        np.ndarray,
        Own.__base__,
        (np.ndarray, print)[0],
        numpy.ones(1).view(np.ndarray).__class__,
    ]
    plain = [np.ndarray(3), np.ndarray((BIG, 2), order="F"), np.ndarray(BIG, "u1", b"\7" * BIG)]
    own, large = np.ndarray.__new__(Own, BIG), np.ndarray(BIG)
    assert {*named, *map(type, plain)} == {numpy.ndarray} and plain[2][-1] == 7
    assert type(own) is Own and type(large) is type(np.empty(BIG))


def test_small_steps_between_large_ones_stay_on_the_device():
    assert counts("for k in range(400): x += 1; x[:3] = x[3:6] * 2")[1:] == (0, 0, 0)


def test_draws_on_the_device_repeat_under_a_seed():
    with xp.flags.override(DEVICE_RANDOM=True):
        assert counts("y = np.random.rand(x.size) + np.random.default_rng().normal(0, 1, x.size)")[
            1:
        ] == (0, 0, 0)
        first, second = (np.random.default_rng(1).integers(0, 9, 99) for _ in range(2))
        small = np.random.default_rng(1).random(3)
    assert (first == second).all() and first.dtype == numpy.int64
    assert (first != numpy.random.default_rng(1).integers(0, 9, 99)).any()
    assert (small == numpy.random.default_rng(1).random(3)).all()


def test_the_report_names_lines_causes_and_a_remedy():
    with reporting() as report:
        x = np.ones(BIG) * 2
        np.array_repr(x)
    text = str(report)
    assert "x = np.ones(BIG) * 2\n    GPU: ones, multiply" in text
    assert "NumPy: array_repr, as the device lacks this function" in text and "160 kB" in text
    assert "To gain most:\n  test_placement.py" in text


WORK = """
    import glarray as xp, glarray.numpy as np
    with xp.profile() as p:
        x = np.arange(1e5) / 3; y = np.arange(10**5, dtype="i4") * 2**14; z = x.astype("f4") * 2
        print(x.dtype, float(x[1]), y.sum().dtype, int(y.sum()), (y / 2).dtype, z.dtype, z[3])
    print(bool(p.kernels))
"""
EXACT = "float64 0.3333333333333333 int64 81919180800000 float64 float32 2.0"


@each("variables", [{}, {"GLARRAY_DEVICE": "no such GPU"}], ids=["software", "none"])
def test_with_no_gpu_numpy_computes_after_one_notice(variables):
    if not variables and not xp.texture_config().software:
        variables = {"GLARRAY_DEVICE": "no such GPU"}
    done = run_code(WORK, **variables)
    assert done.stdout.split("\n")[:2] == [EXACT, "False"]
    assert done.stderr.count("so NumPy computes everything") == 1


def test_without_doubles_float64_stays_with_numpy_unless_float32_is_asked_for():
    narrow = {"GLARRAY_DISABLE_EXTENSIONS": "GL_ARB_gpu_shader_fp64", "GLARRAY_OFFLOAD_SIZE": "64"}
    assert output_of(WORK, **narrow) == f"{EXACT}\nTrue"
    words = output_of(WORK, **narrow, GLARRAY_OFFLOAD_FLOAT32="1").split()
    assert words[0] == words[4] == "float32" and words[2:4] == EXACT.split()[2:4]


NEED_DOUBLES = """
    import numpy, glarray.numpy
    def results(np):
        k, f = np.arange(100) + 1_700_000_000, np.arange(100, dtype="f4") / 10
        return repr([
            np.mgrid[0:1:10j, 0:1:10j].dtype, (k > 1_700_000_050.5).sum(), np.searchsorted(f, 0.7),
            np.isclose(k.astype("i4"), k.astype("i4") + 1, rtol=0).sum(), np.isin(f, [0.7]).sum(),
            (f > np.float64(0.1)).sum(), np.dot(f > 5, [2**30] * 100), ((f > 5) << 40).max(),
            np.linspace(0, 2**30 + 1, 100, dtype="i8")[-2],
        ])
    print(results(glarray.numpy) == results(numpy))
"""


def test_without_doubles_what_numpy_computes_in_them_stays_with_it():
    narrow = {"GLARRAY_DISABLE_EXTENSIONS": "GL_ARB_gpu_shader_fp64", "GLARRAY_OFFLOAD_SIZE": "64"}
    assert output_of(NEED_DOUBLES, **narrow) == "True"


def test_one_threads_errstate_leaves_anothers_alone():
    with np.errstate(divide="raise"), ThreadPoolExecutor() as pool:
        pool.submit(np.errstate(divide="ignore")(lambda: None)).result()
        with pytest.raises(FloatingPointError):
            np.ones(100) / 0


def test_importing_glarray_leaves_this_layer_out():
    assert output_of("import sys, glarray; print('glarray._offload' in sys.modules)") == "False"
