"""Sizes and layouts that reach each tuned kernel. Values are whole, so results are exact."""

import numpy as np
import pytest
from support import agree, assert_same, small

import glarray as xp
from glarray._algorithms import sliding
from glarray._algorithms.matmul import route, tiles
from glarray._gl.tuning import TUNINGS
from glarray._graph import makers
from glarray._graph.cache import Cache
from glarray._kernels import transposition
from glarray._runtime.device import default_device
from glarray._runtime.schedules import ScheduleCache


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "float32", "int64", "complex128"])
@pytest.mark.parametrize("shape", [(4099,), (64, 36), (35, 67)])
def test_elementwise(dtype, shape, form):
    def program(m, x, y):
        return [x + y, x[1:] * y[:-1], x.T + y[0, ...][..., None], x[..., ::-2] == y[..., ::2]]

    agree(program, small(dtype, shape), small(dtype, shape, seed=1))


@pytest.mark.parametrize("dtype", ["uint8", "float32", "complex128"])
@pytest.mark.parametrize("shape", [(1, 300, 1, 260), (3, 70, 5, 67)])
@pytest.mark.parametrize("banded", [False, True])
def test_transposed_operands_are_walked_in_tiles(dtype, shape, banded, monkeypatch):
    device = xp.asarray(0).device
    tuning = device.config.tuning._replace(gather_reach_bytes=int(banded))
    monkeypatch.setitem(TUNINGS, device.config.family, tuning)
    monkeypatch.setattr(transposition, "_BAND", 64)
    monkeypatch.setattr(device, "schedules", ScheduleCache(device.config))
    monkeypatch.setattr(device, "plans", {})

    def program(m, x, y):
        turned = m.permute_dims(x, (0, 3, 2, 1))
        m.permute_dims(y, (0, 3, 2, 1))[:, 1:] = turned[:, 1:] + 1
        return [m.reshape(turned, (-1,)), turned[:, ::-1] * y[0, :, 0, 0], y]

    with xp.profile() as profile:
        agree(program, small(dtype, shape), small(dtype, shape, seed=1))
    assert any("int turn" in kernel.source for kernel in profile.kernels)


@pytest.mark.parametrize("dtype", ["float32", "int8", "float64"])
@pytest.mark.parametrize(
    "shape, axis",
    [
        ((300_001,), 0),
        ((3, 70_004), 1),
        ((700, 1000), 1),
        ((3000, 23), 1),
        ((9000, 5), 1),
        ((5000, 36), 0),
        ((33, 2051), 0),
        ((70_000, 3), 0),
        ((20, 300, 12), 1),
        ((20, 30, 41), (0, 2)),
    ],
)
def test_reductions(dtype, shape, axis, form):
    def program(m, x):
        first = axis if isinstance(axis, int) else None
        peak = m.max(x, axis=axis, keepdims=True)
        return [m.sum(x, axis=axis, dtype=dtype), x - peak, m.argmin(x, axis=first)]

    data = small(dtype, shape, low=1)
    data.reshape(-1)[[-1, -2]] = 0, 11
    agree(program, data)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "int8", "int64", "complex64"])
@pytest.mark.parametrize(
    "left, right",
    [
        ((68, 52), (52, 72)),
        ((67, 33), (33, 45)),
        ((3, 2, 40, 24), (2, 24, 36)),
        ((700, 20), (20, 3)),
        ((12, 9001), (9001, 10)),
    ],
    ids=["aligned", "ragged", "batched", "skinny", "split"],
)
def test_matmul(dtype, left, right, form):
    a, b = small(dtype, left, high=4), small(dtype, right, seed=1, high=4)
    agree(lambda m, a, b, at, bt: [a @ b, at.mT @ bt.mT + 1], a, b, a.mT.copy(), b.mT.copy())


def tune_as_a_gpu(monkeypatch, **changes):
    """Give the default device a GPU's tuning, and forget what was chosen under its own."""
    device = default_device()
    monkeypatch.setitem(TUNINGS, device.config.family, TUNINGS["nvidia"]._replace(**changes))
    monkeypatch.setattr(makers, "_makers", Cache(1000))
    monkeypatch.setattr(makers, "_results", Cache(1000))
    monkeypatch.setattr(makers, "_known_result", makers._results.get)
    monkeypatch.setattr(device, "schedules", ScheduleCache(device.config))
    monkeypatch.setattr(device, "plans", {})
    monkeypatch.setattr(device, "recordings", Cache(100))


@pytest.mark.parametrize("tile", tiles.TILES, ids=lambda tile: f"{tile.rows}x{tile.columns}")
@pytest.mark.parametrize("terms", [9, 16, 37])
def test_each_matmul_tile(tile, terms, monkeypatch):
    monkeypatch.setattr(tiles, "TILES", [tile])
    tune_as_a_gpu(monkeypatch)
    a, b = small("float32", (140, terms)), small("float32", (terms, 132), seed=1)
    with xp.profile() as profile:
        assert_same(xp.asarray(a) @ xp.asarray(b), a @ b)
    assert [kernel.name for kernel in profile.kernels] == ["matmul"]


@pytest.mark.parametrize("dtype", ["float32", "uint8"])
def test_a_gather_over_a_long_range_takes_passes(dtype, monkeypatch):
    data = small(dtype, (50, 61), high=250)
    tune_as_a_gpu(monkeypatch, gather_reach_bytes=data.nbytes // 3 + 1)
    rows, columns = small("int32", (40, 1), low=-50, high=50), small("int64", (40, 30), high=61)
    with xp.profile() as profile:
        agree(lambda m, x, i, j: x[::-1][i, j], data, rows, columns)
    assert sum("gather" in kernel.ops for kernel in profile.kernels) == 3


def test_padding_never_reaches_a_product():
    a = np.ones((40, 33), np.float32)
    a[0, -1] = np.inf
    agree(lambda m, a: a @ m.ones((33, 40), dtype=m.float32), a)


def test_a_float32_sum_stays_accurate(form):
    data = np.random.default_rng(0).random(3_000_000, np.float32)
    exact = data.sum(dtype=np.float64)
    assert abs(float(xp.sum(xp.asarray(data))) - exact) < 4 * np.finfo(np.float32).eps * exact


@pytest.mark.parametrize("length", [1, 2, 9])
def test_a_sum_of_negative_zeros_is_positive_at_any_length(length):
    agree(lambda m, x: [m.sum(x), x @ m.ones_like(x)], np.full(length, -0.0, np.float32))


def test_every_member_of_a_large_team_gets_the_total():
    agree(lambda m, x: x - m.sum(x, dtype="int32"), small("int32", 4160))


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "int32"])
@pytest.mark.parametrize("shape", [(64, 700), (2, 150, 260)])
def test_a_gram_matrix_is_mirrored_from_one_triangle(dtype, shape):
    data = small(dtype, shape, high=4)
    agree(
        lambda m, x, y: [x @ x.mT + 1, y.mT @ y, x[..., 1:] @ x[..., :-1].mT], data, data.mT.copy()
    )


@pytest.mark.parametrize(
    "tile", tiles.COMPLEX_TILES, ids=lambda tile: f"{tile.rows}x{tile.columns}"
)
def test_a_complex_product_is_one_kernel(tile, monkeypatch):
    monkeypatch.setattr(tiles, "COMPLEX_TILES", [tile])
    tune_as_a_gpu(monkeypatch)
    a, b = small("complex64", (140, 37)), small("complex64", (37, 75), seed=1)
    with xp.profile() as profile:
        assert_same(xp.asarray(a) @ xp.asarray(b) * 2, a @ b * 2)
    assert [kernel.name for kernel in profile.kernels] == ["matmul"]


def test_partial_sums_take_bounded_memory(monkeypatch):
    monkeypatch.setattr(route, "_MOST_PARTIAL_BYTES", 4 * 40 * 36 * 4)
    tune_as_a_gpu(monkeypatch)
    a, b = small("float32", (40, 4096), high=3), small("float32", (4096, 36), seed=1, high=3)
    with xp.profile() as profile:
        assert_same(xp.asarray(a) @ xp.asarray(b), a @ b)
    assert sum(kernel.name == "matmul" for kernel in profile.kernels) == 4


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64"])
@pytest.mark.parametrize(("size", "taps"), [(5000, 1), (5000, 101), (3001, 300), (700, 700)])
def test_convolution_in_tiles(dtype, size, taps):
    def program(m, x, v):
        return [m.convolve(x * 2, v, mode) + 1 for mode in ("full", "same", "valid")]

    agree(program, small(dtype, size), small(dtype, taps, seed=1))


def test_convolution_takes_long_taps_in_parts_and_pads_nothing(monkeypatch):
    monkeypatch.setattr(sliding, "_MOST_TAPS", 256)
    x, taps = small("float32", 3000, low=1), small("float32", 603, seed=1, low=1)
    agree(lambda m, x, v: m.correlate(x[::-1], v, "full"), x, taps)
    x[2000], taps[0] = np.inf, np.inf
    agree(lambda m, x, v: m.convolve(x, v), x, taps)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_elementwise_work_joins_the_ends_of_a_transform(dtype, monkeypatch):
    def program(m, x, window):
        spectrum = m.fft.rfft((x - 1) * window)
        return [abs(spectrum), spectrum, m.fft.ifft(x * window, axis=0).real + x]

    tune_as_a_gpu(monkeypatch, fft_least_size=1)
    x, window = small(dtype, (48, 128)), small(dtype, 128, seed=1)
    agree(program, x, window, atol=2e4 * np.finfo(dtype).eps)
    with xp.profile() as profile:
        agree(program, x, window, atol=2e4 * np.finfo(dtype).eps)
    assert [kernel.name for kernel in profile.kernels] == ["fft_tile"] * 2


@pytest.mark.parametrize("size", [1, 4097, 300_001])
@pytest.mark.parametrize("share", [0, 0.01, 1])
def test_compaction_over_spans_of_tiles(size, share, monkeypatch):
    tune_as_a_gpu(monkeypatch, radix_spans=7)
    agree(lambda m, mask: m.flatnonzero(mask), np.random.default_rng(0).random(size) < share)


def test_long_loops_stay_out_of_a_transform(monkeypatch):
    tune_as_a_gpu(monkeypatch, fft_least_size=1)
    total = xp.kernel(
        "float s = 0.0; for (int k = 0; k < depth; k++) s += a(k); return s;",
        inputs={"a": (xp.float32, ("depth",))},
        shape=(4, 256),
        index=("i", "j"),
        dtype=xp.float32,
        loops="depth",
    )
    spectrum = xp.fft.fft(total(xp.asarray(np.ones(9000, "float32"))))
    assert np.asarray(spectrum)[:, 0].tolist() == [9000 * 256] * 4


def test_a_sparse_mask_needs_little_memory_for_its_places():
    host = np.zeros(3_000_000, bool)
    host[::150_001] = True
    mask = xp.asarray(host)
    xp.empty_cache()
    with xp.flags.override(MEMORY_LIMIT=xp.memory().in_use + 2 * host.nbytes):
        assert_same(xp.flatnonzero(mask), np.flatnonzero(host))
