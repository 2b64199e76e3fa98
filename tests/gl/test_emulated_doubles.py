"""Doubles in 32-bit integers give NumPy's results, on whichever pipeline the tests run."""

import runpy
import warnings
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from gl_support import open_driver
from isolation import output_of
from support import assert_same

import glarray as xp
from glarray._api.conventions.scalars import wrap
from glarray._command_line.families import FAMILIES, fault_of
from glarray._gl import registry
from glarray._kernels.primitive import Primitive
from glarray._recording.primitives import compute
from glarray._runtime import pacing, runner

BASIC = runpy.run_path(Path(__file__).parents[1] / "accuracy/basic_operations.py")


@pytest.fixture(scope="module")
def driver():
    return open_driver(EMULATE_FLOAT64=True, DEFAULT_FLOAT="float64")


@pytest.fixture(autouse=True)
def emulating(driver, monkeypatch):
    monkeypatch.setattr(registry._registry, "default", driver)


def test_basic_operations_are_numpys_bit_for_bit():
    assert list(BASIC["differences"](200_000, seed=1)) == []


def evaluated(expression, *operands):
    """GLSL on doubles a, b and c, which reaches functions that are no op."""
    listed = ", ".join(f"double {name}" for name in "abc"[: len(operands)])
    primitive = Primitive("trial", source=f"double element({listed}) {{ return {expression}; }}\n")
    tensors = [xp.asarray(x)._tensor for x in operands]
    return np.asarray(
        wrap(compute(primitive, operands[0].shape, xp.float64, operands=tensors, axes=()))
    )


def finite_operands():
    with np.errstate(all="ignore"):
        a, b = BASIC["operands"](np.random.default_rng(2), 20_000)
        kept = np.isfinite(a * b) & np.isfinite(a + b)
    return a[kept], b[kept]


def test_the_errors_of_sums_and_products_are_exact_bit_for_bit():
    a, b = finite_operands()
    pairs = [(Fraction(x), Fraction(y)) for x, y in zip(a, b, strict=True)]
    for name, exact in [("sum", [x + y for x, y in pairs]), ("product", [x * y for x, y in pairs])]:
        wanted = [float(value - Fraction(float(value))) for value in exact]
        np.testing.assert_array_equal(evaluated(f"two_{name}_f64(a, b).y", a, b), wanted)


def test_fma_is_between_one_rounding_and_two():
    a, b = finite_operands()
    c = np.where(np.arange(a.size) % 2, -(a * b), np.roll(a, 1)) / 2 ** (np.arange(a.size) % 3)
    got = evaluated("fma(a, b, c)", a, b, c)
    for x, y, z, result in zip(a, b, c, got, strict=True):
        if max(abs(x * y), abs(z)) < 1e307:
            error = abs(Fraction(result) - Fraction(x) * Fraction(y) - Fraction(z))
            assert (
                error <= Fraction(np.spacing(abs(result))) * 33 / 64 + abs(Fraction(x * y)) / 2**59
            )
    special = np.array([0.0, -0.0, 1.5, -1.5, np.inf, -np.inf, np.nan])
    a, b, c = (x.ravel() for x in np.meshgrid(special, special, special))
    with np.errstate(invalid="ignore"):
        assert_same(xp.asarray(evaluated("fma(a, b, c)", a, b, c)), a * b + c)


@pytest.mark.parametrize("name", [name for name in FAMILIES if name != "custom"])
def test_family(name):
    assert fault_of(name, xp.float64) is None


def test_a_kernel_that_only_moves_doubles_is_translated_too():
    with xp.profile() as report:
        assert_same(xp.full(5000, 0.1), np.full(5000, 0.1))
    assert report.kernels and not any("Double2x32" in kernel.source for kernel in report.kernels)


def test_complex_numbers_and_range():
    z = np.array([1e300 + 2e299j, 3e-310 - 1e-312j, -2.5 + 0.1j])
    assert_same(xp.sqrt(xp.asarray(z)), np.sqrt(z), ulps=4)
    assert_same(xp.asarray(z) / (3 - 1j), z / (3 - 1j), ulps=4, atol=1e-323)


def test_a_long_chain_is_cut_into_kernels_that_compile_quickly():
    def kernels(x):
        for _ in range(8):
            x = xp.exp(-x)
        return int(xp.explain(x).split()[0])

    assert [kernels(xp.asarray(np.ones(9, dtype))) for dtype in ("f4", "f8")] == [1, 4]


def test_emulation_counts_in_the_length_of_a_launch(driver, monkeypatch):
    monkeypatch.setattr(driver, "speed", lambda *, doubles: 1e11)

    def longest(dtype):
        y = xp.asarray(np.ones(1 << 22, dtype)) * 3
        (action,) = runner.plan_for(y.device, [y._tensor.cell.node]).actions
        return max(piece.units for piece in action.slices) / action.launch.units

    assert longest("f4") == 1 and longest("f8") * 2**22 * 200 / 1e11 < pacing.LONGEST_SECONDS


@pytest.mark.parametrize(
    "text, dtype",
    [("float(double(a) * 3.0)", "f4"), ("a * 0.1lf", "f4"), ("exp_f64(a)", "f4"), ("a + a", "f8")],
)
def test_a_custom_kernel_with_doubles_is_refused(text, dtype):
    with pytest.raises(TypeError, match="has no double precision"):
        xp.elementwise(text, ["a"])(xp.ones(3, dtype=dtype))


def test_a_custom_kernel_on_floats_fuses_with_doubles():
    header = "struct P { float v[2]; };\nconst mat2 M = mat2(0, 1, 1, 0);"
    text = "(M * vec2(P(float[2](a, 2.0)).v[1], a)).x  /* a double helping */"
    swap = xp.elementwise(text, ["a"], header=header)
    with xp.profile() as report:
        got = swap(xp.asarray(np.array([0.5, 3.0])).astype(xp.float32)).astype(xp.float64) / 3
        assert_same(got, np.array([0.5, 3.0]) / 3)
    assert len(report.kernels) == 1


def test_float32_stays_the_default_and_doubles_warn_once():
    code = """
        import warnings
        import numpy as np
        import glarray as xp
        x = xp.linspace(0, 1, 3)
        with warnings.catch_warnings(record=True, action="always") as caught:
            narrow = xp.mean(xp.arange(5) / 2 + xp.linalg.norm(x))
            print(narrow.dtype, len(caught), end=" ")
            y = xp.asarray(np.array([1e300])) / 3 + xp.zeros(1, dtype=xp.float64)
            print(y.item() == 1e300 / 3, len(caught), xp.texture_config().float64)
    """
    flags = {"GLARRAY_EMULATE_FLOAT64": "1", "GLARRAY_DEFAULT_FLOAT": ""}
    assert output_of(code, **flags) == "float32 0 True 1 emulated"


def test_with_float64_as_the_default_there_is_no_warning():
    with warnings.catch_warnings(action="error"):
        assert float(xp.asarray(0.1) + 0.2) == 0.1 + 0.2
