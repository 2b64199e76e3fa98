"""The kernels that other kinds of device get, run on this one under their configurations."""

import contextlib
import dataclasses

import numpy as np
import pytest
from gl_support import open_driver
from support import assert_same

import glarray as xp
from glarray._command_line.families import fault_of
from glarray._gl import driver, probes, registry
from glarray._gl.programs import ProgramCache
from glarray._gl.tuning import TUNINGS
from glarray._kernels.prelude import has_doubles

# These are all the families that use doubles inside float32 work where doubles are native.
WIDENING = ("creation", "scatter", "reductions", "scans", "qr", "eig", "random")


@contextlib.contextmanager
def default_device(change, **flags):
    """Make the default a device whose driver gives ``change`` of its real capabilities."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(driver, "probe", lambda *given: change(probes.probe(*given)))
        opened = open_driver(**flags)
        patch.setattr(registry._registry, "default", opened)
        yield opened


@pytest.fixture(scope="module")
def emulating():
    with default_device(
        lambda device: dataclasses.replace(device, emulates_float64=True)
    ) as opened:
        return opened


@pytest.fixture
def emulated(emulating, monkeypatch):
    monkeypatch.setattr(registry._registry, "default", emulating)
    return xp.asarray(0).device


@pytest.mark.parametrize("name", WIDENING)
def test_float32_work_has_no_emulated_double(name, emulated):
    with xp.profile() as report:
        assert fault_of(name, xp.float32) is None
    assert report.kernels and not any(has_doubles(kernel.source) for kernel in report.kernels)


def test_python_floats_and_integers_bring_no_emulated_double(emulated):
    with xp.profile() as report:
        n, x = xp.arange(1, 9), xp.linspace(0, 1, 8)
        results = [n / 2, n > x, xp.mean(n), xp.sqrt(n), xp.searchsorted(n, 2.5), xp.median(n)]
        results += [xp.histogram(n, 3)[0], xp.linalg.lstsq(x[:, None], x)[0], xp.fft.fft(n)]
        xp.evaluate(*results)
    assert {result.dtype for result in results} == {xp.float32, xp.complex64, xp.bool, xp.int64}
    assert not any(has_doubles(kernel.source) for kernel in report.kernels)


def test_emulated_doubles_keep_their_digits_and_warn_once(emulated):
    emulated.warned, data = False, np.array([0.1, 0.7])
    with pytest.warns(RuntimeWarning, match="glarray emulates float64") as caught:
        x = xp.asarray(data)
    assert_same(x * [0.1, 0.2], data * [0.1, 0.2])
    assert_same(xp.linspace(0.1, 0.7, 4, dtype=xp.float64), np.linspace(0.1, 0.7, 4), ulps=1)
    with xp.profile() as report:
        assert_same(xp.arange(3, dtype=xp.float64) / 3, np.arange(3) / 3)
    assert x.dtype == xp.float64 and has_doubles(report.kernels[0].source)
    assert len(caught) == 1 and caught[0].filename == __file__


@pytest.mark.parametrize("extra, wanted", [(200, "native"), (13_000, "emulated")])
def test_a_driver_that_compiles_two_operations_into_hundreds_emulates(extra, wanted, monkeypatch):
    def code_bytes(_, program):
        return 3800 + extra * has_doubles(program.source.fragment)

    monkeypatch.setattr(ProgramCache, "code_bytes", code_bytes)
    assert open_driver().config.float64 == wanted


@pytest.mark.parametrize("name", ["matmul", "lu", "qr"])
def test_the_smallest_tiles(name, monkeypatch):
    with default_device(lambda device: device, PIPELINE="compute") as opened:
        smallest = TUNINGS["other"]._replace(matmul_invocations=256)  # which favours large tiles
        monkeypatch.setitem(TUNINGS, opened.config.family, smallest)
        assert fault_of(name, xp.float32) is None


@pytest.mark.parametrize("shape", [(9, 4000), (64, 700), (65, 301), (2048, 9), (5, 300, 31)])
def test_a_gpu_sums_small_columns_in_one_launch(shape, monkeypatch):
    with default_device(lambda device: device, PIPELINE="compute") as opened:
        monkeypatch.setitem(TUNINGS, opened.config.family, TUNINGS["other"])
        host = np.random.default_rng(0).integers(-9, 9, shape).astype(np.float32)
        x = xp.asarray(host)
        xp.synchronize()
        with xp.profile() as profile:
            np.testing.assert_array_equal(np.asarray(x.sum(axis=-2)), host.sum(axis=-2))
        assert [kernel.name for kernel in profile.kernels] == ["reduce"]


@pytest.mark.parametrize("name", ["fusion", "scatter", "sorts", "searches", "scans", "images"])
def test_four_storage_blocks_and_no_buffer_textures_are_enough(name):
    def least(device):
        limits = dataclasses.replace(device.compute, blocks=4)
        return dataclasses.replace(device, compute=limits)

    with default_device(least, PIPELINE="compute", TEXEL_READS=False) as opened:
        assert (opened.config.max_blocks, opened.config.texel_reads) == (4, False)
        assert fault_of(name, xp.float32) is None
