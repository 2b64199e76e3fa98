"""The fragment pipeline and its fallbacks through the public names, each on a device of its own."""

import functools

import numpy as np
import pytest
from gl_support import open_driver, output_of
from support import ALL, assert_same, sample, small

import glarray as xp
from glarray import _dtypes
from glarray._gl import probes
from glarray._gl.tuning import TUNINGS
from glarray._kernels.primitive import Primitive
from glarray._kernels.splitter import MAX_LOOPS
from glarray._recording import primitives, transfer

NO_DOUBLES = frozenset({"GL_ARB_gpu_shader_fp64"})


@pytest.fixture(autouse=True)
def small_products_in_blocks(monkeypatch):
    least = TUNINGS["software"].packed_matmul_least_work
    for family, tuning in TUNINGS.items():
        monkeypatch.setitem(TUNINGS, family, tuning._replace(packed_matmul_least_work=least))


@functools.cache
def fragment_device(**flags):
    return xp.Device(open_driver(PIPELINE="fragment", **flags))


def kernels_of(x):
    with xp.profile() as report:
        xp.evaluate(x)
    return report.kernels


@pytest.mark.parametrize("dtype", ["uint8", "uint32", "uint64"])
def test_every_lane_of_a_texel_may_run_the_longest_loop(dtype):
    source = """$T element(int index) {
        uint state = uint(index);
        for (int k = 0; k < $steps; k++) state = state * 1664525u + uint(k);
        return cast_u32_$T(state);
    }"""
    kind = _dtypes.BY_NAME[dtype]
    result = primitives.compute(
        Primitive("long loop", source),
        (101,),
        kind,
        values={"steps": MAX_LOOPS},
        constants={"T": kind},
        loops=MAX_LOOPS,
        device=fragment_device(),
    )
    state = np.arange(101, dtype=np.uint32)
    for k in range(MAX_LOOPS):
        state = state * np.uint32(1664525) + np.uint32(k)
    np.testing.assert_array_equal(transfer.to_host(result), state.astype(dtype))


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "uint32", "complex64"])
@pytest.mark.parametrize(
    "left, right",
    [((64, 48), (48, 64)), ((2, 1, 33, 31), (3, 31, 35)), ((5, 5001), (5001, 7))],
    ids=["even", "odd stacks", "in parts"],
)
def test_matmul_in_blocks(dtype, left, right):
    a, b = small(dtype, left), small(dtype, right, seed=1)
    x, y = (xp.asarray(each, device=fragment_device()) for each in (a, b))
    for tuned in (True, False):
        with xp.flags.override(TUNED=tuned):
            product = x @ y
            assert any(kernel.name == "matmul" for kernel in kernels_of(product)) == tuned
            assert_same(product, a @ b)


def test_packing_fuses_with_the_work_around_a_product():
    a = small("float32", (64, 64))
    x = xp.asarray(a, device=fragment_device())
    result = xp.abs((x + 1) @ x.T - 900) @ x + 2
    assert len(kernels_of(result)) == 7  # two packings for each product, and one unpacking
    assert_same(result, np.abs((a + 1) @ a.T - 900) @ a + 2)


def test_the_padding_of_blocks_makes_no_nan():
    a, b = small("float32", (65, 63), low=1), small("float32", (63, 67), low=1)
    a[-1, -1] = b[-1, -1] = np.inf
    x, y = (xp.asarray(each, device=fragment_device()) for each in (a, b))
    assert_same(x @ y, np.sum(a[:, :, None] * b, axis=1))


def test_a_product_whose_blocks_would_not_fit_is_done_without_them():
    a, b = small("float32", (129, 127)), small("float32", (127, 127))
    x, y = (xp.asarray(each, device=fragment_device(MAX_TEXTURE_SIZE=64)) for each in (a, b))
    assert_same(x @ y, a @ b)


@pytest.mark.parametrize("dtype", ALL)
def test_tiny_inputs_travel_as_uniforms(dtype):
    tiny, wide = sample(dtype, (2, 2)), sample("bool", (5, 2, 2))
    for most, samplers in ((4, 1), (3, 2)):
        device = fragment_device(MAX_UNIFORM_ELEMENTS=most)
        x, mask = (xp.asarray(each, device=device) for each in (tiny, wide))
        chosen = xp.where(mask, x, x.T)
        (kernel,) = kernels_of(chosen)
        assert kernel.source.count("sampler2D input") == samplers
        assert_same(chosen, np.where(wide, tiny, tiny.T))


def test_a_tiny_input_can_be_sliced_gathered_and_written():
    x = xp.asarray([1, 2, 3, 4], device=fragment_device())
    before = x[1:] * x[xp.asarray([3, 3, 0], device=x.device)]
    x[::2] += 10
    assert np.asarray(before).tolist() == [8, 12, 4]
    assert np.asarray(x).tolist() == [11, 2, 13, 4]


@pytest.mark.parametrize("pack", [True, False])
def test_half_floats_round_as_numpy_does(pack):
    device = fragment_device(FORCE_F16=True, PACK=pack)
    config = xp.texture_config(device)
    assert (config.float_precision, config.float_epsilon) == (16, np.finfo(np.float16).eps)
    halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float32)
    ties = (halves + np.append(halves[1:], np.float32(65536))) / 2
    near = [np.nextafter(ties, np.float32(limit)) for limit in (0, np.inf)]
    values = np.concatenate([halves, ties, *near, np.float32([1e30, np.inf, np.nan])])
    values = np.concatenate([values, -values])
    computed = xp.real(xp.asarray(values.astype(np.complex64), device=device))
    with np.errstate(over="ignore"):
        want = values.astype(np.float16).astype(np.float32)
    assert_same(computed, want)
    written = xp.zeros(3 * values.size, dtype=xp.float32, device=device)
    written[::3] = computed
    assert_same(written[::3], want)


@pytest.mark.parametrize("size", [1, 100, 100_000])
def test_half_floats_are_checked_and_rounded_by_asarray(size):
    device = fragment_device(FORCE_F16=True)
    for value in (70000, 1e-9):
        with pytest.raises(ValueError, match=f"FORCE_F16.*{value:g}"):
            xp.asarray(np.full(size, value, np.float32), device=device)
    x = xp.asarray(np.full(size, 0.1, np.float32), device=device)
    assert float(x[-1]) == float(xp.max(x)) == float(np.float16(0.1))
    assert_same(
        xp.asarray(np.full(size, 70001, np.int32), device=device) + 1,
        np.full(size, 70002, np.int32),
    )


def test_an_array_must_fit_the_largest_texture():
    device, most = fragment_device(MAX_TEXTURE_SIZE=2048), 2048 * 2048 * 4
    data = small("float32", 2_000_000)
    x = xp.asarray(data, device=device)
    assert_same(x[::-1] * 2, data[::-1] * 2)
    with pytest.raises(MemoryError, match="MAX_TEXTURE_SIZE=2048"):
        xp.asarray(np.zeros(most + 1, np.uint8), device=device)
    with pytest.raises(MemoryError, match="MAX_TEXTURE_SIZE=2048"):
        xp.evaluate(x[:, None] + x[:9])
    assert float(xp.max(x)) == data.max()


def test_without_the_drivers_doubles_only_asking_for_them_widens():
    device, info = fragment_device(DISABLE_EXTENSIONS=NO_DOUBLES), xp.__array_namespace_info__()
    assert set(info.dtypes(device=device)) == set(ALL)
    assert set(info.default_dtypes(device=device).values()) == {xp.float32, xp.complex64, xp.int32}
    x = xp.asarray([1.5], device=device)
    assert x.dtype == (x * xp.asarray([2**40], dtype=xp.int64, device=device)).dtype == xp.float32
    assert (x * np.float64(0.1)).dtype == xp.float32
    wide = xp.asarray(np.array([1e300]), device=device)
    assert_same(wide * x * np.float64(0.1), np.array([1e300 * 1.5 * 0.1]))
    assert_same(xp.sum(x, dtype=xp.float64), np.float64(1.5))


def test_doubles_that_are_floats_underneath_are_not_used(monkeypatch):
    narrowed = probes._DOUBLES.replace("unpackDouble2x32(sum)", "unpackDouble2x32(float(sum))")
    assert open_driver().config.float64 == "native"
    monkeypatch.setattr(probes, "_DOUBLES", narrowed)
    assert open_driver().config.float64 == "emulated"


def test_default_float_lets_numpy_doubles_in():
    code = "import numpy, glarray; print(glarray.asarray(numpy.zeros(3)).dtype)"
    flags = {"GLARRAY_DISABLE_EXTENSIONS": ",".join(NO_DOUBLES), "GLARRAY_DEFAULT_FLOAT": "float32"}
    assert output_of(code, **flags).endswith("float32")


def test_a_named_dtype_holds_where_numpys_doubles_are_converted():
    code = """
        import numpy as np
        import glarray as xp
        x, narrow = xp.asarray([0.1], "f8"), xp.ones(2)
        named = [xp.fromiter([0.1], "f8"), xp.frombuffer(x.tobytes(), "f8")]
        named += [xp.loadtxt(["0.1"], "f8"), xp.vectorize(lambda v: v)(x), 0 * x + np.full(1, 0.1)]
        print([each.item() for each in named], xp.add(np.ones(1), [0.1]).dtype, end=" ")
        with xp.profile() as report:
            xp.sum(narrow, out=np.zeros(()))
        print(any("f64" in kernel.source for kernel in report.kernels))
    """
    flags = {"GLARRAY_DISABLE_EXTENSIONS": ",".join(NO_DOUBLES), "GLARRAY_DEFAULT_FLOAT": "float32"}
    quiet = "ignore:asarray"
    assert output_of(code, PYTHONWARNINGS=quiet, **flags) == f"{[0.1] * 5} float32 False"


def test_arrays_move_between_devices_and_never_mix():
    other, data = fragment_device(), sample("int32", (300, 70))
    here = xp.asarray(data) + 1
    there = here.T.to_device(other) * 2
    assert there.device == other != here.device
    assert xp.zeros_like(there).device == xp.asarray(here, device=other).device == other
    assert_same(there.to_device(here.device).T - here, data + 1)
    for mix in (lambda: here + there.T, lambda: here @ there, lambda: xp.concat([here, there.T])):
        with pytest.raises(ValueError, match="device"):
            mix()


def test_devices_lists_what_device_accepts():
    code = """
        import glarray as xp
        from glarray._gl.contexts import egl
        real = egl.openers
        egl.openers = lambda api: real(api)[:1] * 2
        first, second = xp.__array_namespace_info__().devices()
        x = xp.arange(5, device=first) * 2
        y = x.to_device(second) + xp.arange(5)
        print(x.device == first, y.device == second, int(xp.sum(y)))
    """
    assert output_of(code, GLARRAY_DEVICE="1") == "True True 30"


def test_the_default_float_leaves_the_default_integer_alone():
    code = """
        import glarray as xp
        mask = xp.asarray([True])
        print(xp.asarray(1).dtype, (mask + 1).dtype, xp.where(mask, 2**40, 0).item())
    """
    assert output_of(code, GLARRAY_DEFAULT_FLOAT="float32") == f"int64 int64 {2**40}"


def test_the_default_float_takes_no_digits_from_doubles():
    code = """
        import numpy as np
        import glarray as xp

        def program(m, x, places):
            return [
                x * [0.1], m.add([0.1], x), m.append(x, 0.1), m.interp(0.1, x, x),
                m.polyval([0.1, 0.2], x), m.convolve(x, [0.1]), m.where(x > 1, x, [0.1]),
                m.clip(x, [0.1], None), m.diff(x, prepend=[0.1]), m.asarray([x[0], 0.1]),
                m.bincount(places, x), m.histogram(x * 1e-60, 2, density=True)[0],
                m.asarray([[x[0]], [0.1]]), m.append(x[:1].astype("f4"), [[x[0], 0.1]]),
                m.where(x > 1, np.ones(3), [0.1]), m.ediff1d(x, to_end=0.1),
                m.trapezoid(x, [0.1, 0.3, 0.4]), m.polymul(x, [0.1, 0.2]), m.polyint(x, k=0.1),
                m.pad(x, 1, "linear_ramp", end_values=0.1), m.histogramdd([x], 2, weights=x)[0],
                m.logspace(0.1, 0.9, 3, dtype="f8"), m.geomspace(0.1, 0.9, 3, dtype="f8"),
                m.linspace(0.1, 0.9, 4, dtype="f8", retstep=True)[1],
            ]

        x, places = np.array([0.01, 0.7, 1.3]), np.array([0, 1, 1])
        ours = program(xp, xp.asarray(x), xp.asarray(places))
        for got, want in zip(ours, program(np, x, places)):
            assert got.dtype == xp.float64
            np.testing.assert_allclose(np.asarray(got), want, rtol=1e-15)
    """
    output_of(code, GLARRAY_DEFAULT_FLOAT="float32")


def test_the_default_float_rounds_no_integer_that_is_only_compared():
    code = """
        import numpy as np
        import glarray as xp

        def program(m, n, edges):
            return [
                n > 16777216.5, n == edges[:1], m.isin(n, edges), m.searchsorted(n, 16777216.5),
                m.searchsorted(n, edges, side="right"), m.histogram(n, edges[:2] - [2, 0])[0],
            ]

        n, edges = np.arange(2**24, 2**24 + 3), np.float32([2**24, 2**24, 2**24 + 2])
        ours = program(xp, xp.asarray(n), xp.asarray(edges))
        for got, want in zip(ours, program(np, n, edges)):
            np.testing.assert_array_equal(np.asarray(got), want)
    """
    output_of(code, GLARRAY_DEFAULT_FLOAT="float32")


def test_lstsq_without_doubles_keeps_a_column_of_years():
    device = fragment_device(DISABLE_EXTENSIONS=NO_DOUBLES)
    years = np.arange(2000, 2021, dtype="float32")
    a, b = np.stack([np.ones_like(years), years], 1), 2 * years - 3000
    solution, _, rank, _ = xp.linalg.lstsq(xp.asarray(a, device=device), b)
    assert int(rank) == 2
    np.testing.assert_allclose(np.asarray(solution), [-3000, 2], rtol=1e-3)
    repeated = np.stack([years, 4 * years], 1)
    solution, _, rank, _ = xp.linalg.lstsq(xp.asarray(repeated, device=device), 17 * years)
    assert int(rank) == 1
    np.testing.assert_allclose(np.asarray(solution), [1, 4], rtol=1e-5)
