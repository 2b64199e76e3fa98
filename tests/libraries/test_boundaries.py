"""Where arrays meet Python, NumPy, pandas and Matplotlib, the answer is NumPy's or an error."""

import array
import enum
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import glarray as xp


def same(got, want, dtype=None, rtol=0.0):
    got, want = np.asarray(got), np.asarray(want)
    assert got.shape == want.shape
    assert dtype is None or got.dtype == dtype
    if rtol:
        np.testing.assert_allclose(got, want, rtol=rtol, atol=rtol)
    else:
        np.testing.assert_array_equal(got, want)


def same_or_refused(compute, want):
    """The promise: NumPy's answer, or a clear exception."""
    try:
        got = compute()
    except (TypeError, ValueError):
        return
    same(got, want)


def both(program, rtol=0.0):
    for got, want in zip(program(xp), program(np), strict=True):
        same(got, want, np.asarray(want).dtype, rtol)


def test_finfo_of_float64_widens_float32():
    p = xp.asarray([0.0, 0.5, 0.5], dtype=xp.float32)
    entropy = -xp.sum(p * xp.log(p + xp.finfo(float).tiny))
    same(entropy, np.log(2), rtol=1e-6)


def test_equality_with_a_sequence():
    labels = xp.asarray([1, 0, 2, 2])
    same_or_refused(lambda: xp.mean(labels == array.array("i", [1, 0, 2, 0])), 0.75)


def test_equality_with_an_exact_number():
    x = xp.asarray([0.5, 1.0])
    same_or_refused(lambda: x[x != Fraction(1, 2)], [1.0])


def test_equality_with_an_unrelated_object():
    same_or_refused(lambda: xp.asarray([[1, 2, 3]]) == "missing", [[False] * 3])


def test_bytes_of_wide_integers():
    x = xp.asarray([3, 4], dtype=xp.uint16)
    same_or_refused(lambda: list(bytes(x)), list(np.array([3, 4], np.uint16).tobytes()))


def test_big_endian_cast():
    x = xp.asarray([1, 258])
    same_or_refused(lambda: list(np.asarray(x.astype(">u2")).tobytes()), [0, 1, 1, 2])


def test_text_of_an_element_keeps_its_digits():
    mean = xp.mean(xp.asarray([0.1234567890123]))
    assert float(str(mean)) == 0.1234567890123


def test_int_subclass_is_not_weak():
    gain = enum.IntEnum("Gain", {"HIGH": 100})
    same(xp.asarray([200], dtype=xp.uint8) + gain.HIGH, [300], np.int64)


def test_clip_into_a_wider_out():
    def clipped():
        out, low = xp.zeros(2, dtype=xp.int32), xp.full(2, 300, dtype=xp.int32)
        np.clip(xp.asarray([200, 100], dtype=xp.uint8), low, low + 100, out=out)
        return out

    same_or_refused(clipped, [300, 300])


def test_pandas_skips_missing_values():
    same_or_refused(lambda: xp.mean(pd.Series([1.0, None, 3.0])), 2.0)


def test_write_to_a_host_array():
    def cleaned():
        host = np.array([np.nan, 1.0])
        xp.nan_to_num(host, copy=False)
        return host

    same_or_refused(cleaned, [0.0, 1.0])


def test_einsum_over_an_empty_axis_is_zero():
    same(xp.einsum("i,j->", xp.asarray([xp.inf]), xp.zeros(0)), 0.0)


def test_the_angle_of_booleans():
    both(lambda m: [m.angle(m.asarray([True, False]))])


KEYWORDS = {
    "svd_compute_uv": lambda m: m.linalg.svd(m.eye(2) * 3, compute_uv=False),
    "pinv_rcond": lambda m: m.linalg.pinv(m.diag(m.asarray([1, 1e-3])), rcond=0.01),
    "matrix_rank_tol": lambda m: m.linalg.matrix_rank(m.diag(m.asarray([100, 0.1])), tol=0.01),
    "unique_axis": lambda m: m.unique(m.asarray([[1, 2], [0, 5], [1, 2]]), axis=0),
    "meshgrid_sparse": lambda m: m.meshgrid(m.arange(2), m.arange(3), sparse=True)[1],
    "linspace_retstep": lambda m: m.linspace(0, 1, 5, retstep=True)[1],
    "concatenate_dtype": lambda m: m.concatenate([m.arange(2), m.arange(1)], dtype=m.float32),
    "matmul_out": lambda m: m.matmul(m.eye(2), m.eye(2), out=m.zeros((2, 2))),
    "pad_mode": lambda m: m.pad(m.asarray([1.0, 3.0]), 1, mode="mean"),
    "mean_integer_dtype": lambda m: m.mean(m.asarray([1, 2, 6]), dtype=m.int64),
    "arange_step_none": lambda m: m.arange(0, 3, None),
    "norm_ord_0d": lambda m: m.linalg.norm(m.asarray([1.0, 2.0]), m.asarray(1.0)),
    "method_swapaxes": lambda m: m.ones((1, 2)).swapaxes(0, 1),
    "method_tobytes": lambda m: list(m.arange(2).tobytes()),
    "finfo_resolution": lambda m: m.finfo(m.float64).resolution,
    "name_digitize": lambda m: m.digitize(m.asarray([0.5, 2.5]), m.arange(3)),
}


@pytest.mark.parametrize("name", KEYWORDS)
def test_keywords_and_methods(name):
    both(lambda m: [KEYWORDS[name](m)], rtol=1e-12)


def test_results_as_keys():
    assert {xp.sum(xp.arange(4)): "six"}[6] == "six"


def test_surface_plot():
    x, y = xp.meshgrid(xp.arange(11.0), xp.arange(11.0))
    surface = Figure().add_subplot(projection="3d").plot_surface(x, y, x * y, cmap="gray")
    assert len(surface.get_array()) == 100


def test_saved_file(tmp_path):
    np.save(tmp_path / "x.npy", xp.arange(3) * 2)
    same(xp.load(tmp_path / "x.npy"), [0, 2, 4])


def test_sum_of_a_0d_array_along_an_axis():
    same(xp.sum(xp.asarray(2.0), axis=0), 2.0)


def test_assigning_a_part():
    z = xp.asarray([1 + 2j, 3 + 4j])
    z.imag = 0
    same(z, [1 + 0j, 3 + 0j])


def test_a_lost_index_warns():
    with pytest.warns(UserWarning, match="exp: the result has no index"):
        xp.exp(pd.Series([1.0, 2.0], index=["a", "b"]))
    same(xp.isnan(pd.Series([1.0, None])), [False, True])


def test_only_results_have_a_hash():
    assert len({xp.sum(xp.ones(2)), 2.0, xp.max(xp.arange(3))}) == 1
    for x in (xp.asarray(1), xp.ones(1)):
        with pytest.raises(TypeError, match="unhashable"):
            hash(x)


def test_numpy_reads_a_view_by_its_strides():
    def program(m):
        x = m.arange(30).reshape(5, 6)[::2, 1:].T
        return [np.lib.stride_tricks.as_strided(x, (4, 2), x.strides)]

    both(program)


def test_the_surface_of_a_view_has_numpys_colours():
    def colours(m):
        x, y = m.meshgrid(m.arange(9.0), m.arange(9.0))
        axes = Figure().add_subplot(projection="3d")
        return [axes.plot_surface(x, y, (x * x - y).T, cmap="gray").get_array()]

    both(colours, rtol=1e-6)


def test_a_2d_histogram_plot():
    def counts(m):
        x = m.arange(20.0)
        return Figure().add_subplot().hist2d(x, x % 7, bins=3)[:3]

    both(counts, rtol=1e-6)


def test_a_name_that_cannot_exist_says_why():
    with pytest.raises(AttributeError, match=r"'datetime64': .* in NumPy"):
        _ = xp.datetime64
    assert not hasattr(xp, "ma") and not hasattr(xp, "no_such_name")


def test_write_to_the_real_part():
    def cleared():
        z = xp.asarray([1 + 2j, 3 + 4j])
        xp.real(z)[:] = 0
        return z

    same(cleared(), [2j, 4j])


def test_integer_quantile_at_the_ends_is_exact():
    ends = xp.quantile(xp.asarray([2**60 + 1, 2**60 + 3]), [0, 1], method="weibull")
    assert np.asarray(ends).tolist() == [2**60 + 1, 2**60 + 3]


def test_tiny_singular_value_of_a_diagonal():
    values = xp.linalg.svdvals(xp.asarray([[1e25, 0], [0, 1e-25]], dtype=xp.float32))
    same(values[1] * 1e25, 1.0, rtol=1e-5)


@pytest.mark.parametrize(
    "program",
    [
        lambda m: [m.angle(m.asarray([True, False]))],
        lambda m: [m.asarray([True, False]) ** 2],
        lambda m: [m.linalg.lstsq(m.eye(2), m.ones(2))[2]],
        lambda m: [m.bincount(m.zeros(0, dtype=int), weights=m.zeros(0))],
        lambda m: [m.einsum("ij->ji", m.ones((1, 2), dtype=m.int8), dtype=m.int16)],
        lambda m: [m.fft.fftn(m.ones((2, 2)), axes=())],
    ],
    ids=[
        "angle_of_bool",
        "bool_squared",
        "lstsq_rank",
        "empty_bincount",
        "einsum_view",
        "fftn_no_axes",
    ],
)
def test_dtype(program):
    both(program)
