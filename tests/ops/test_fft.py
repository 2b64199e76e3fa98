"""Fourier transforms against NumPy in a wider type, in the portable form and the tuned one."""

import dataclasses
import math

import numpy as np
import pytest
from support import COMPLEX, REAL_FLOATING, agree, assert_same, sample

import glarray as xp
from glarray._algorithms.fft import factors, tuned
from glarray._gl.tuning import TUNINGS
from glarray._recording.primitives import is_tuned
from glarray._runtime.device import default_device

ONE_AXIS = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
MANY_AXES = ["fftn", "ifftn", "rfftn", "irfftn"]
REAL_INPUT = {"rfft", "ihfft", "rfftn"}


def signal(name, dtype, shape):
    return sample(np.finfo(dtype).dtype if name in REAL_INPUT else dtype, shape)


def check(name, data, given=None, **options):
    """Assert that the error is within 10 times NumPy's, or else under 3 eps."""
    got = np.asarray(getattr(xp.fft, name)(xp.asarray(data) if given is None else given, **options))
    theirs = getattr(np.fft, name)(data, **options)
    wide = data.astype(np.result_type(data, np.longdouble))
    exact = getattr(np.fft, name)(wide, **options)
    label = f"{name} of {data.dtype} {data.shape} with {options}"
    assert (got.shape, got.dtype) == (theirs.shape, theirs.dtype), label
    floor = 3 * np.finfo(got.dtype).eps * np.linalg.norm(exact.ravel())
    error, numpy_error = (np.linalg.norm((y - exact).ravel()) for y in (got, theirs))
    assert error <= max(10 * numpy_error, floor), label
    return got


@pytest.fixture
def unplanned():
    """Keeps transforms that were planned under other settings out of a test, and its own in."""
    default_device().tables.clear()
    yield
    default_device().tables.clear()


@pytest.fixture
def limits(monkeypatch, unplanned):
    """Lowers the limits that transforms are planned for."""
    device = default_device()

    def lower(**values):
        lowered = {key: min(value, getattr(device.config, key)) for key, value in values.items()}
        monkeypatch.setattr(device, "config", dataclasses.replace(device.config, **lowered))

    return lower


@pytest.fixture
def tiles(monkeypatch, unplanned):
    """Gives small problems to the tuned form, and lists the passes that it runs."""
    used, plan = [], tuned._plan

    def recording(x, job):
        passes = plan(x, job)
        used.extend(passes)
        return passes

    config = xp.texture_config()
    monkeypatch.setitem(TUNINGS, config.family, config.tuning._replace(fft_least_size=0))
    monkeypatch.setattr(tuned, "_plan", recording)
    return used


@pytest.mark.parametrize("dtype", COMPLEX)
@pytest.mark.parametrize("name", ONE_AXIS)
def test_lengths(name, dtype):
    for n in [*range(1, 19), 31, 37, 62, 64, 74, 105, 127, 256, 961, 1009, 2018, 2310]:
        check(name, signal(name, dtype, (2, n)), n=n)


@pytest.mark.parametrize("dtype", COMPLEX)
@pytest.mark.parametrize("name, n", [("fft", 70001), ("ifft", 3**10), ("rfft", 1 << 17)])
def test_long_transforms(name, n, dtype):
    check(name, signal(name, dtype, n))  # 70001 is prime, and its square passes 2**32


@pytest.mark.parametrize("name", ONE_AXIS)
def test_padding_trimming_axes_and_norms(name):
    data = signal(name, "complex64", (5, 12, 7))
    for axis, norm in [(0, "ortho"), (-2, "forward"), (2, "backward")]:
        for n in (None, 3, 4, 11, 26, 41, 82):
            check(name, data, n=n, axis=axis, norm=norm)


@pytest.mark.parametrize("name", MANY_AXES)
def test_many_axes(name):
    data = signal(name, "complex64", (5, 12, 7))
    check(name, data)
    check(name, data, axes=(2, 0), norm="ortho")
    check(name, data, s=(9, 4), axes=(-1, 1), norm="forward")
    check(name, data, s=(3, 15, 5), axes=(0, 1, 2))
    check(name, data, s=(-1, -1), axes=(0, 1))
    check(name, data, s=(6, 9), axes=(1, 1))
    function, x = getattr(xp.fft, name), xp.asarray(data)
    assert_same(function(x, s=(4, 6)), np.asarray(function(x, s=(4, 6), axes=(1, 2))))


@pytest.mark.parametrize("name", ["fft", "rfft", "irfft"])
def test_views(name):
    data = signal(name, "complex64", (6, 10, 8))
    x = xp.asarray(data)
    check(name, data[::-1, 1::2, ::-1], x[::-1, 1::2, ::-1], axis=1)
    check(name, data.mT, x.mT)
    check(name, np.broadcast_to(data[0, 0], (3, 8)), xp.broadcast_to(x[0, 0], (3, 8)), axis=0)


@pytest.mark.parametrize("name, n", [("fft", 12), ("rfft", 74), ("irfft", 9)])
@pytest.mark.usefixtures("tiles")
def test_a_repeated_call_follows_its_argument(name, n):
    data = signal(name, "complex64", (4, 3, 80))
    x, function = xp.asarray(data), getattr(xp.fft, name)
    views = [(data[k, ::-1], x[k, ::-1]) for k in (2, 0, 3)] + [(2 * data[1], 2 * x[1])] * 2
    pending = [function(view, n=n) for _, view in views]
    for (host, view), result in zip(views, pending, strict=True):
        assert_same(result, check(name, host, view, n=n))


def test_a_table_may_be_dropped_in_the_middle_of_a_call(monkeypatch, unplanned):
    monkeypatch.setattr(default_device().tables, "capacity", 2)
    data = sample("complex64", (5, 7))
    check("fft", data)
    for _ in range(2):
        check("fftn", data)


def test_many_pending_transforms():
    data = sample("complex64", 40)
    x = xp.asarray(data)
    for _ in range(50):  # more than one tape holds
        x = xp.fft.ifft(xp.fft.fft(x, n=400), n=400)[:40]
    assert_same(x, data, atol=1e-4)


TUNED_CASES = [
    # function, dtype, shape, options, shared bytes, passes
    ("fft", "complex64", (5, 1024), {}, 16384, 1),
    ("ifft", "complex64", (3, 2048), {"norm": "ortho"}, 16384, 1),
    ("ifft", "complex128", (2, 130, 9), {"axis": 1, "n": 140}, 16384, 1),
    ("fft", "complex64", (300, 6), {}, 16384, 1),
    ("fft", "complex64", (3, 34, 2), {"axis": 1}, 16384, 1),
    ("ifft", "complex64", (2, 4000), {"n": 4096}, 16384, 2),
    ("fft", "complex128", (5000, 3), {"axis": 0}, 2048, 3),
    ("fft", "complex64", (3, 37), {}, 16384, 3),
    ("rfft", "complex64", (5, 1919), {"n": 1960}, 16384, 1),
    ("rfft", "complex64", (4, 45), {}, 16384, 1),
    ("ihfft", "complex128", (30, 11), {"axis": 0}, 16384, 1),
    ("ihfft", "complex64", (2, 1024), {}, 2048, 2),
    ("irfft", "complex64", (5, 100), {"n": 240}, 16384, 1),
    ("irfft", "complex64", (2, 513), {}, 2048, 2),
    ("hfft", "complex64", (14, 5), {"axis": 0, "n": 33}, 16384, 1),
]


@pytest.mark.parametrize("name, dtype, shape, options, shared_bytes, passes", TUNED_CASES)
def test_tuned_form(name, dtype, shape, options, shared_bytes, passes, limits, tiles):
    limits(shared_bytes=shared_bytes)
    data = signal(name, dtype, shape)
    got = check(name, data, **options)
    device = default_device()
    assert len(tiles) == (passes if is_tuned(device) and not device.emulates(got.dtype) else 0)
    with xp.flags.override(TUNED=False):
        portable = check(name, data, **options)
    assert np.abs(got - portable).max() <= 10 * np.finfo(dtype).eps * np.abs(portable).max()


@pytest.mark.usefixtures("tiles")
def test_tuned_form_on_a_transposed_view():
    data = sample("complex64", (60, 21))
    check("fft", data.T[::-1], xp.asarray(data).T[::-1])


@pytest.mark.parametrize("shared_bytes", [2048, 16384, 32768, 49152])
@pytest.mark.parametrize("dtype", [xp.complex64, xp.complex128], ids=str)
def test_tiles_keep_within_the_limits(shared_bytes, dtype):
    limits = tuned._limits_of(xp.empty(0).device, dtype)._replace(
        shared_bytes=shared_bytes, invocations=128
    )
    lengths = [n for n in range(2, 7000, 3) if factors.is_smooth(n)] + [1 << 24, 10**7, 31**4]
    for length in lengths:
        for inner, strided in [(1, False), (4, True)]:
            problem = tuned._Problem(length, "plain", "plain", dtype, inner, strided, limits)
            passes = tuned._passes(problem)
            assert math.prod(tile.factor for tile in passes) == length
            for tile in passes:
                assert tile.pitch >= tile.factor + tile.spaced * tile.factor // tile.radices[0]
                assert tile.lines * tile.pitch * dtype.itemsize <= shared_bytes
                assert 0 < tile.threads <= 128


@pytest.mark.parametrize("name", ["fft", "rfft", "irfft"])
def test_a_batch_larger_than_a_binding_is_cut(name, limits):
    limits(max_binding_bytes=16384)
    check(name, signal(name, "complex64", (90, 64)))
    check(name, signal(name, "complex64", (2, 74, 70)), axis=1, n=74)
    with pytest.raises(MemoryError, match=f"{name}: a transform of length 8,192"):
        getattr(xp.fft, name)(xp.asarray(signal(name, "complex64", 4)), n=8192)


@pytest.mark.parametrize("n", [8, 9, 37, 74])
def test_real_spectra_have_real_ends(n):
    spectrum = np.asarray(xp.fft.rfft(xp.asarray(sample("float32", n))))
    assert spectrum[0].imag == 0
    assert n % 2 or spectrum[-1].imag == 0


@pytest.mark.parametrize("name", ["fft", "rfft", "irfft"])
def test_nan_stays_in_its_line(name):
    data = signal(name, "complex64", (3, 10))
    data[1, 2] = np.nan
    got = np.asarray(getattr(xp.fft, name)(xp.asarray(data)))
    assert np.isnan(got[1]).all()
    assert np.isfinite(got[::2]).all()


@pytest.mark.parametrize("scale", [1e-25, 1e30])
@pytest.mark.parametrize("n", [60, 61])
def test_badly_scaled_input(n, scale):
    check("fft", sample("complex64", n) * np.float32(scale))


def test_other_dtypes_are_converted():
    check("fft", sample("float32", (2, 12)))
    check("irfft", sample("float32", (2, 12)))
    default = xp.asarray(0j).dtype
    got = xp.fft.rfft(xp.asarray([3, 1, 1, 1], dtype=xp.uint8))
    assert_same(got, np.array([6, 2, 2], default), ulps=1)


def test_empty_input():
    empty = xp.zeros((0, 4), dtype=xp.float32)
    assert_same(xp.fft.rfft(empty), np.zeros((0, 3), "complex64"))
    assert_same(xp.fft.fft(empty, n=2, axis=0), np.zeros((2, 4), "complex64"))


def test_a_result_never_shares_its_input():
    x = xp.ones((1,), dtype=xp.complex64)
    for result in (xp.fft.fft(x), xp.fft.fftn(x, axes=()), xp.fft.fftshift(x, axes=())):
        result[0] = 5
    assert complex(x[0]) == 1


@pytest.mark.parametrize("dtype", REAL_FLOATING)
@pytest.mark.parametrize("name", ["fftfreq", "rfftfreq"])
def test_frequencies(name, dtype):
    for n, d in [(1, 1.0), (8, 0.1), (9, 3), (10, -2.5)]:
        got = getattr(xp.fft, name)(n, d=d, dtype=getattr(xp, dtype))
        assert_same(got, getattr(np.fft, name)(n, d).astype(dtype), ulps=2)
    assert getattr(xp.fft, name)(4).dtype == xp.asarray(0.0).dtype


@pytest.mark.parametrize("name", ["fftshift", "ifftshift"])
def test_shifts(name):
    data = sample("float32", (5, 4, 3))
    for axes in (None, 0, (-1, 1)):
        got = getattr(xp.fft, name)(xp.asarray(data), axes=axes)
        assert_same(got, getattr(np.fft, name)(data, axes))


@pytest.mark.parametrize(
    "name, options, error, message",
    [
        ("fft", {"n": 0}, ValueError, "at least 1 point"),
        ("fft", {"n": 2.0}, TypeError, "n must be an integer"),
        ("fft", {"n": 1 << 60}, MemoryError, "shorter length"),
        ("ifft", {"axis": 2}, IndexError, "out of bounds"),
        ("ifft", {"norm": "unit"}, ValueError, "norm must be"),
        ("rfft", {}, TypeError, "not defined for complex64"),
        ("irfft", {}, ValueError, "at least 1 point"),
        ("fftn", {"s": (2,), "axes": (0, 1)}, ValueError, "same length"),
        ("fftn", {"s": (2, 2, 2)}, IndexError, "out of bounds"),
        ("irfftn", {"axes": ()}, ValueError, "needs an axis"),
        ("fftshift", {"axes": 2}, IndexError, "out of bounds"),
    ],
)
def test_bad_arguments(name, options, error, message):
    with pytest.raises(error, match=f"{name}: .*{message}"):
        getattr(xp.fft, name)(xp.zeros((3, 1), dtype=xp.complex64), **options)


@pytest.mark.parametrize(
    "n, options, error",
    [
        (0, {}, ValueError),
        (4.0, {}, TypeError),
        (4, {"d": 0}, ValueError),
        (4, {"d": "1"}, TypeError),
        (4, {"dtype": "int32"}, TypeError),
    ],
)
def test_bad_frequency_arguments(n, options, error):
    with pytest.raises(error, match="fftfreq: "):
        xp.fft.fftfreq(n, **options)


@pytest.mark.parametrize("name", ["fft2", "ifft2", "rfft2", "irfft2"])
def test_two_axes_and_options_by_position(name):
    def program(m, x):
        function = getattr(m.fft, name)
        return [function(x), function(x, (4, 4), (0, 2), "ortho"), m.fft.fft(x, 4, 0)]

    agree(program, sample("float32", (2, 4, 4)), ulps=8, atol=1e-5)
