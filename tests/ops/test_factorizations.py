"""Cholesky, QR, linear systems and determinants.

An error may be 10 times NumPy's or n * eps, whichever is larger. Each test takes one stack with
every kind of matrix, and judges each matrix on its own, in extended precision.
"""

import dataclasses
import re

import numpy as np
import pytest
from support import FLOATING, agree, assert_same, sample, small

import glarray as xp
from glarray._runtime.device import default_device
from glarray.linalg import LinAlgError

# Up to 8 rows many matrices share a work group. Over 64 there are several panels and tiles.
SIZES = [
    *((dtype, 4) for dtype in FLOATING),
    ("float32", 1),
    ("float32", 7),
    ("float32", 67),
    ("complex128", 67),
]


def wide(x):
    x = np.asarray(x)
    return x.astype(np.clongdouble if x.dtype.kind == "c" else np.longdouble)


def adjoint(x):
    return x.conj().mT


def size(x, axis=(-2, -1)):
    return np.sqrt((abs(wide(x)) ** 2).sum(axis, keepdims=True))


def ratio(error, scale):
    """The largest for each matrix. Where the scale is zero, so must the error be."""
    return (error / np.maximum(scale, np.finfo(np.longdouble).tiny)).max((-2, -1))


def assert_accurate(measure, ours, numpys, n):
    assert (ours.shape, ours.dtype) == (numpys.shape, numpys.dtype)
    bound = np.maximum(10 * measure(numpys), n * np.finfo(numpys.dtype).eps)
    assert (measure(ours) <= bound).all(), f"errors of {measure(ours) / bound} times the bound"


def grades(dtype, n, share=1.0):
    """Scales in a random order, whose squares span more than the dtype can hold."""
    decades = 0.6 * share * np.log10(np.finfo(dtype).max)
    return np.random.default_rng(n).permutation(np.logspace(-decades, decades, n))


def conditioned(dtype, rows, columns, least):
    """Singular values from 1 down to ``least``."""
    u, s, vh = np.linalg.svd(sample(dtype, (rows, columns), 1), full_matrices=False)
    return u * np.geomspace(1, least, len(s)) @ vh


def regular(dtype, rows, columns):
    """Random, ill-conditioned, with graded rows, with graded columns, huge and tiny."""
    a, huge = sample(dtype, (rows, columns)), float(np.finfo(dtype).max) ** 0.6
    kinds = [a, conditioned(dtype, rows, columns, 100 * np.finfo(dtype).eps)]
    kinds += [grades(dtype, rows, 0.5)[:, None] * a, a * grades(dtype, columns), a * huge, a / huge]
    return np.stack(kinds).astype(dtype)


def deficient(dtype, rows, columns):
    """Of half the rank, all ones, with a column of zeros, and zero."""
    rank = -(-min(rows, columns) // 2)
    product = sample(dtype, (rows, rank), 2) @ sample(dtype, (rank, columns), 3)
    hollow = sample(dtype, (rows, columns), 4)
    hollow[:, columns // 2] = 0
    return np.stack([product, np.ones_like(hollow), hollow, np.zeros_like(hollow)])


def definite(dtype, n):
    """Well-conditioned, ill-conditioned and graded."""
    a, weak = (
        sample(dtype, (n, 2 * n)),
        conditioned(dtype, n, n, (100 * np.finfo(dtype).eps) ** 0.5),
    )
    graded = grades(dtype, n, 0.6)[:, None] * a
    return np.stack([x @ adjoint(x) for x in (a, weak, graded)]).astype(dtype)


def backward_error(a, b):
    """For each column on its own, and whatever the scale of the unknowns."""
    a, b = wide(a), wide(b)
    return lambda x: ratio(size(a @ wide(x) - b, -2), size(abs(a) @ abs(wide(x)) + abs(b), -2))


@pytest.mark.parametrize(("dtype", "n"), SIZES)
def test_cholesky_is_accurate(dtype, n):
    a = definite(dtype, n)
    a = np.tril(a, -1) + adjoint(np.tril(a, -1)) + a.real * np.eye(n, dtype=dtype)
    roots = np.sqrt(wide(np.linalg.diagonal(a).real))[:, None]
    factor = np.asarray(xp.linalg.cholesky(xp.asarray(a)))

    def residual(x):
        return ratio(abs(wide(x) @ adjoint(wide(x)) - a), roots * roots.mT)

    assert_accurate(residual, factor, np.linalg.cholesky(a), n)
    assert not np.triu(factor, 1).any()
    assert (np.linalg.diagonal(factor) == abs(np.linalg.diagonal(factor))).all()


@pytest.mark.parametrize("n", [4, 67])
@pytest.mark.parametrize("upper", [False, True])
def test_cholesky_reads_one_triangle(n, upper):
    a = definite("complex64" if n == 4 else "float32", n)[0]
    ignored = np.tri(n, k=-1, dtype=bool)
    a[ignored if upper else ignored.T] = np.nan
    agree(lambda xp, a: xp.linalg.cholesky(a, upper=upper), a, atol=1e-4)


@pytest.mark.parametrize("n", [4, 67])
@pytest.mark.parametrize(("place", "value"), [(0, 0), (0, -1), (-1, 0), (-1, -np.inf)])
def test_cholesky_refuses_an_indefinite_matrix(n, place, value):
    a = definite("float32", n)
    a[1, place, place] = value
    with pytest.raises(LinAlgError, match=r"cholesky: .* not positive definite"):
        xp.linalg.cholesky(xp.asarray(a))


def check_qr(a, mode):
    q, r = map(np.asarray, xp.linalg.qr(xp.asarray(a), mode=mode))
    wanted_q, wanted_r = np.linalg.qr(a, mode=mode)
    n, ones = max(a.shape[-2:]), np.eye(q.shape[-1])

    def residual(triangle):
        product = wide(q if triangle is r else wanted_q) @ wide(triangle)
        return ratio(size(product - a, -2), size(a, -2))

    assert_accurate(lambda q: ratio(abs(adjoint(wide(q)) @ wide(q) - ones), 1), q, wanted_q, n)
    assert_accurate(residual, r, wanted_r, n)
    assert not np.tril(r, -1).any()
    assert not np.linalg.diagonal(r).imag.any()


def any_rank(dtype, rows, columns):
    return np.concat([regular(dtype, rows, columns), deficient(dtype, rows, columns)])


@pytest.mark.parametrize(("dtype", "n"), SIZES)
def test_qr_is_accurate(dtype, n):
    check_qr(any_rank(dtype, n, n), "reduced")


@pytest.mark.parametrize("dtype", ["float64"])
@pytest.mark.parametrize("n", [2, 4])
@pytest.mark.native_doubles
def test_qr_of_every_small_matrix_is_accurate(dtype, n):
    check_qr(sample(dtype, (2000, n, n)).astype("float32"), "reduced")


@pytest.mark.parametrize("shape", [(7, 3), (3, 7), (5, 1), (1, 5), (90, 20), (66, 90)])
@pytest.mark.parametrize("mode", ["reduced", "complete"])
def test_qr_of_oblong_matrices(shape, mode):
    check_qr(any_rank("float32", *shape), mode)


def test_qr_of_very_tall_matrices():
    check_qr(any_rank("float32", 20_001, 4)[[0, 2, 7]], "reduced")


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_qr_has_the_signs_of_numpy(dtype):
    def program(xp, a):
        return [*xp.linalg.qr(a), xp.linalg.qr(a, mode="r"), *xp.linalg.qr(xp.triu(a))]

    agree(program, sample(dtype, (2, 3, 4, 4)), atol=1e-5)


@pytest.mark.parametrize(("dtype", "n"), SIZES)
def test_solve_and_inv_are_accurate(dtype, n):
    a, b = regular(dtype, n, n), sample(dtype, (6, n, 3), 5)
    x = np.asarray(xp.linalg.solve(xp.asarray(a), xp.asarray(b)))
    assert_accurate(backward_error(a, b), x, np.linalg.solve(a, b), n)
    inverse = np.asarray(xp.linalg.inv(xp.asarray(a)))
    assert_accurate(backward_error(a, np.eye(n)), inverse, np.linalg.inv(a), n)


@pytest.mark.parametrize(("dtype", "n"), SIZES)
def test_determinants_are_accurate(dtype, n):
    a = np.delete(regular(dtype, n, n), 1, axis=0)
    # The others are the first with its rows or columns scaled, which NumPy handles less exactly.
    sign, logarithm = np.linalg.slogdet(a[0])
    scales = abs(np.linalg.diagonal(wide(a)) / np.diagonal(a[0]))
    wanted = (logarithm + np.log(scales).sum(-1)).astype(logarithm.dtype)
    got = xp.linalg.slogdet(xp.asarray(a))
    tolerance = n * np.finfo(dtype).eps * float(np.linalg.cond(a[0]))
    assert_same(got.sign, np.full(len(a), sign), atol=tolerance if a.dtype.kind == "c" else 0)
    assert_same(got.logabsdet, wanted, ulps=2, atol=tolerance)


def test_det_overflows_only_if_its_result_does():
    powers = np.array([[100, 100, -100, -99], [-100, -100, 100, 99], [100] * 4, [-100] * 4])
    a = (np.exp2(powers)[:, None] * np.eye(4)[[1, 0, 2, 3]]).astype("float32")
    assert_same(xp.linalg.det(xp.asarray(a)), np.array([-2, -0.5, -np.inf, -0.0], "float32"))


def test_slogdet_keeps_its_digits_near_one():
    a = np.stack([np.diag(np.array([1, 1, value, 1], "float32")) for value in (0.9999, 1.0001)])
    agree(lambda xp, a: xp.linalg.slogdet(a), a, ulps=4)


@pytest.mark.parametrize("n", [4, 67])
def test_exchanges_rows(n):
    rng = np.random.default_rng(0)
    a = np.stack([rng.permutation(np.eye(n, dtype="float32")) for _ in range(6)])
    assert np.array_equal(xp.linalg.inv(xp.asarray(a)), a.mT)
    agree(lambda xp, a: xp.linalg.det(a), a)


@pytest.mark.parametrize(("dtype", "n"), [("float32", 4), ("complex64", 4), ("float32", 67)])
def test_singular_matrices(dtype, n):
    singular = deficient(dtype, n, n)[1:]
    agree(lambda xp, a: [xp.linalg.det(a), *xp.linalg.slogdet(a)], singular)
    for matrix in singular:
        a = xp.asarray(np.stack([sample(dtype, (n, n)), matrix]))
        with pytest.raises(LinAlgError, match=r"inv: .* singular"):
            xp.linalg.inv(a)
    with pytest.raises(np.linalg.LinAlgError, match=r"solve: .* singular"):
        xp.linalg.solve(a, a)
    with pytest.raises(LinAlgError, match=r"matrix_power: .* singular"):
        xp.linalg.matrix_power(a, -2)


@pytest.mark.parametrize("n", [4, 67])
@pytest.mark.parametrize("name", ["cholesky", "inv", "det", "qr"])
def test_nan_stays_in_its_own_matrix(name, n):
    a = np.stack([definite("float32", n)[0]] * 3)
    a[1, 2, 1] = np.nan
    result = getattr(xp.linalg, name)(xp.asarray(a / n))
    for part in map(np.asarray, result if name == "qr" else [result]):
        assert np.isnan(part[1]).any()
        assert np.isfinite(part[0]).all()
        assert np.array_equal(part[0], part[2])


def test_the_smallest_work_groups(monkeypatch):
    """With these, an invocation holds several rows, and the tallest panels are portable."""
    device = default_device()
    least = {"max_invocations": 128, "shared_bytes": 16384}
    lowered = {key: min(value, getattr(device.config, key)) for key, value in least.items()}
    monkeypatch.setattr(device, "config", dataclasses.replace(device.config, **lowered))
    test_cholesky_is_accurate("float32", 133)
    test_solve_and_inv_are_accurate("float32", 133)
    check_qr(sample("float32", (300, 35)), "complete")


@pytest.mark.parametrize("dtype", ["float64", "complex64"])
@pytest.mark.native_doubles
def test_several_blocks_of_tall_strips(dtype):
    """An invocation holds several rows, and products bring the later blocks up to date."""
    n = 530 if xp.texture_config().pipeline == "compute" else 70
    a, b = sample(dtype, (n, n)), sample(dtype, (n, 70), 1)
    x, (q, r) = (
        np.asarray(xp.linalg.solve(xp.asarray(a), xp.asarray(b))),
        xp.linalg.qr(xp.asarray(a)),
    )
    q, r, bound = np.asarray(q), np.asarray(r), n * np.finfo(dtype).eps
    assert (abs(a @ x - b) <= bound * (abs(a) @ abs(x))).all()
    assert abs(q @ r - a).max() < bound and abs(adjoint(q) @ q - np.eye(n)).max() < bound
    assert abs(complex(xp.linalg.slogdet(xp.asarray(a)).sign) - np.linalg.slogdet(a).sign) < 0.01


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_a_repeated_row_cancels_exactly_within_a_block(dtype):
    a = sample(dtype, (30, 30))
    a[20] = a[3]
    with pytest.raises(LinAlgError, match="singular"):
        xp.linalg.inv(xp.asarray(a))


def test_substitution_keeps_infinities():
    a = np.diag(np.float32([np.inf, 1e-30, 3e38, 2]))
    b = np.float32([1, 1e-35, 3e38, np.inf])
    solve = xp.linalg.solve_triangular
    assert_same(solve(xp.asarray(a), xp.asarray(b), lower=True, check_finite=False), b / np.diag(a))


def test_a_large_stack():
    a = sample("float32", (100_000, 4, 4))
    inverse = np.asarray(xp.linalg.inv(xp.asarray(a)))
    assert_accurate(backward_error(a, np.eye(4)), inverse, np.linalg.inv(a), 4)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((), (4,)),
        ((4,), (4,)),
        ((), (2, 3, 4, 2)),
        ((2, 1), (3, 4, 2)),
        ((3,), (4, 4)),
        ((0,), (4,)),
    ],
)
def test_solve_broadcasts(left, right):
    a = sample("float32", (*left, 4, 4)) + 5 * np.eye(4, dtype="float32")
    agree(lambda xp, a, b: xp.linalg.solve(a, b), a, sample("float32", right, 1), atol=1e-5)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.native_doubles
def test_integers_and_mixed_dtypes_are_promoted(dtype):
    def program(xp, a, b):
        solutions = [xp.linalg.solve(a, b), xp.linalg.solve(b, a), xp.linalg.solve(a, a)]
        return [*solutions, xp.linalg.det(a), xp.linalg.matrix_power(a, -1)]

    agree(program, small("int8", (4, 4)), sample(dtype, (4, 4)), atol=1e-10)


def test_views_are_read_and_left_unchanged():
    def program(xp, whole):
        a = whole[::-2, 1:, 1:].mT
        results = [
            xp.linalg.cholesky(a),
            xp.linalg.solve(a, a[0]),
            xp.linalg.det(a),
            *xp.linalg.qr(a),
        ]
        return [*results, whole]

    agree(program, np.stack([definite("float32", 5)[0] / 10] * 3), atol=1e-5)


@pytest.mark.parametrize("shape", [(0, 0), (2, 0, 0), (0, 3, 3)])
def test_empty_input(shape):
    def program(xp, a):
        linalg = xp.linalg
        results = [linalg.cholesky(a), linalg.inv(a), linalg.solve(a, a), linalg.det(a)]
        return [*results, *linalg.slogdet(a), *linalg.qr(a), linalg.matrix_power(a, -3)]

    agree(program, np.zeros(shape, "float32"))


def test_empty_sides():
    def program(xp, a, b):
        return [xp.linalg.solve(a, b), *xp.linalg.qr(b, mode="complete"), *xp.linalg.qr(b.mT)]

    agree(program, np.eye(4, dtype="float32"), np.zeros((4, 0), "float32"))


@pytest.mark.parametrize(("dtype", "n"), [("complex64", 4), ("float32", 133)])
@pytest.mark.parametrize(("trans", "lower"), [(0, False), ("N", True), (1, True), ("C", False)])
@pytest.mark.parametrize("unit", [False, True])
def test_solve_triangular_is_accurate(dtype, n, trans, lower, unit):
    full, b = sample(dtype, (2, n, n)) / n, sample(dtype, (2, n, 3), 1)
    full += np.eye(n, dtype=dtype) * 0.5
    a = np.tril(full) if lower else np.triu(full)
    if unit:
        a[:, range(n), range(n)] = 1
    a = {1: a.mT, "C": adjoint(a)}.get(trans, a)
    x = xp.linalg.solve_triangular(xp.asarray(full), xp.asarray(b), trans, lower, unit)
    assert_accurate(backward_error(a, b), np.asarray(x), np.linalg.solve(a, b), n)


def test_solve_triangular_checks_its_values():
    a, b = xp.asarray(np.array([[1, 2], [np.nan, 0]], "float32")), xp.ones(2, dtype=xp.float32)
    with pytest.raises(ValueError, match="infinities or NaN"):
        xp.linalg.solve_triangular(a, b)
    with pytest.raises(LinAlgError, match="singular"):
        xp.linalg.solve_triangular(a, b, check_finite=False)
    x = xp.linalg.solve_triangular(a, b, unit_diagonal=True, check_finite=False)
    assert_same(x, np.array([-1, 1], "float32"))


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float32", "complex64"])
def test_matrix_power(dtype):
    a = small(dtype, (2, 3, 3), high=3)
    agree(lambda xp, a: [xp.linalg.matrix_power(a, n) for n in (0, 1, 2, 5, 6)], a, ulps=1)


def test_a_first_power_is_a_copy():
    a = xp.ones((2, 2), dtype=xp.float32)
    xp.linalg.matrix_power(a, 1)[0, 0] = 5
    assert_same(a, np.ones((2, 2), "float32"))


@pytest.mark.parametrize(
    ("name", "shapes", "keywords", "error"),
    [
        *((name, [(2, 3)], {}, LinAlgError) for name in ("cholesky", "inv", "det", "slogdet")),
        ("qr", [(3,)], {}, LinAlgError),
        ("qr", [(3, 3)], {"mode": "raw"}, ValueError),
        ("solve", [(2, 3), (2,)], {}, LinAlgError),
        ("solve", [(3, 3), (2,)], {}, ValueError),
        ("solve", [(3, 3), ()], {}, ValueError),
        ("solve", [(2, 3, 3), (2, 3)], {}, ValueError),
        ("solve", [(2, 3, 3), (4, 3, 1)], {}, ValueError),
        ("solve_triangular", [(3, 3), (3,)], {"trans": "H"}, ValueError),
        ("matrix_power", [(3, 3), ()], {}, TypeError),
    ],
)
def test_bad_arguments(name, shapes, keywords, error):
    with pytest.raises(error, match=f"^{name}: "):
        getattr(xp.linalg, name)(*map(xp.ones, shapes), **keywords)


@pytest.mark.parametrize("dtype", ["complex128"])
@pytest.mark.parametrize("n", [4, 67])
def test_local_arrays_of_doubles_have_literal_subscripts(dtype, n):
    """NVIDIA's compiler rounds any others to float32."""
    a = xp.asarray(definite(dtype, n))
    with xp.profile() as profile:
        xp.evaluate(xp.linalg.cholesky(a), xp.linalg.inv(a), *xp.linalg.qr(a))
    subscripts = [
        subscript
        for source in {kernel.source for kernel in profile.kernels}
        for name in re.findall(r"^ +(?:f64|c128) (\w+)\[", source, re.MULTILINE)
        for subscript in re.findall(rf"\b{name}\[([^\]]*)\]", source)
    ]
    assert subscripts
    assert all(subscript.isdecimal() for subscript in subscripts)
