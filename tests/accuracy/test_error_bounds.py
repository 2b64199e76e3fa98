"""Every floating-point function keeps its error bound against mpmath, and exact cases are exact."""

import subprocess
import sys
from pathlib import Path

import measure
import numpy as np
import points
import pytest
import reference
from device import compute, flushes

REAL = ["float32", "float64"]
COMPLEX = ["complex64", "complex128"]
CASES = [(name, dtype) for dtype in reference.DTYPES for name in reference.names(dtype)]


@pytest.mark.parametrize("name, dtype", CASES)
def test_error_is_within_the_bound(name, dtype):
    arguments = points.sample(name, dtype, 200, reference.arity(name))
    results = compute(name, *arguments)
    errors = reference.errors(name, arguments, results, flushes(dtype))
    worst = errors.argmax()
    assert errors[worst] <= reference.bound(name, dtype), (
        f"{name}{tuple(x[worst] for x in arguments)} = {results[worst]}"
    )


@pytest.mark.parametrize("dtype", reference.DTYPES)
def test_the_measure_sees_a_wrong_result(dtype):
    x = np.array([4, 4, 4], dtype)
    results = np.array([2, 2 + 6 * np.finfo(dtype).eps, np.nan], dtype)
    errors = reference.errors("sqrt", (x,), results, flushes=True)
    np.testing.assert_allclose(errors, [0, 3, np.inf], atol=1e-9)


@pytest.mark.parametrize("dtype", REAL)
@pytest.mark.parametrize(
    "name",
    [
        *("divide", "remainder", "floor_divide", "nextafter"),
        *("sqrt", "reciprocal", "floor", "ceil", "trunc", "round"),
    ],
)
def test_exact_functions_have_the_bits_of_numpy(name, dtype):
    assert_bits_of_numpy(name, dtype)


def assert_bits_of_numpy(name, dtype):
    function, info = getattr(np, name), np.finfo(dtype)
    arguments = points.sample(name, dtype, 40_000, getattr(function, "nin", 1))
    with np.errstate(all="ignore"):
        wanted = function(*arguments)
    subnormal = [(x != 0) & (abs(x) < info.smallest_normal) for x in (*arguments, wanted)]
    kept = ~(np.any(subnormal, axis=0) & (flushes(dtype) and name != "nextafter"))
    np.testing.assert_array_equal(compute(name, *arguments)[kept], wanted[kept])


@pytest.mark.parametrize("dtype", REAL)
@pytest.mark.parametrize("seeds", ["jittered", "own"])
def test_rounding_does_not_trust_a_rough_driver(dtype, seeds):
    script = Path(__file__).with_name("rough_driver.py")
    subprocess.run([sys.executable, script, dtype, seeds], check=True)


@pytest.mark.parametrize("dtype", REAL)
def test_round_beside_ties_and_large_integers(dtype):
    whole = 2.0 ** np.finfo(dtype).nmant
    x = np.array([0.5, 1.5, 2.5, whole - 0.5, whole, whole + 1, 2 * whole - 1], dtype)
    x = np.concatenate([x, np.nextafter(x, 0), np.nextafter(x, np.inf), -x])
    np.testing.assert_array_equal(compute("round", x), np.round(x))


@pytest.mark.parametrize("dtype", REAL)
def test_representable_powers_are_exact(dtype):
    limit = 2 ** (np.finfo(dtype).nmant + 1)
    rows = [(x, n, x**n) for x in range(-40, 41) for n in range(54) if abs(x**n) <= limit]
    rows += [(2, n, 2.0**n) for n in range(-120, 120)] + [(n * n, 0.5, n) for n in range(99)]
    bases, exponents, powers = np.array(rows, dtype).T
    np.testing.assert_array_equal(compute("pow", bases, exponents), powers)


@pytest.mark.parametrize("dtype", REAL + COMPLEX)
def test_logarithms_of_powers_of_the_base_are_whole(dtype):
    exponents = np.arange(-30, 31)
    tens = np.array([float(f"1e{n}") for n in exponents], dtype)
    np.testing.assert_array_equal(compute("log10", tens), exponents)
    np.testing.assert_array_equal(compute("log2", (2.0**exponents).astype(dtype)), exponents)


@pytest.mark.parametrize("dtype", REAL)
@pytest.mark.parametrize("scale", [1.0, 2.0**100, 2.0**-100])
def test_pythagorean_triples_are_exact(dtype, scale):
    x, y, length = scale * np.array([(3, 4, 5), (-5, 12, 13), (21, -20, 29), (0, 7, 7)], dtype).T
    np.testing.assert_array_equal(compute("hypot", x, y), length)


def test_published_table_is_current_and_within_the_bounds():
    assert measure.PAGE.read_text(encoding="utf-8") == measure.render()
    for report in measure.reports():
        for dtype, row in report["errors"].items():
            assert sorted(row) == reference.names(dtype)
        assert measure.is_within_bounds(report)
