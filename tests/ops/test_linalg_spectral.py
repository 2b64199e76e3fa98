"""Eigenvalues and singular values. Errors are within 10 times NumPy's or n * eps."""

import numpy as np
import pytest
from support import agree, assert_same, sample

import glarray as xp


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def norms(a):
    return np.linalg.norm(a, 2, axis=(-2, -1))


def wide(x):
    return np.asarray(x).astype(np.complex128)


def hard_matrices(dtype, rows, columns):
    """A stack with one matrix of each awkward kind."""
    size, limits = min(rows, columns), np.finfo(dtype)
    base = np.result_type(dtype, np.float64)
    plain = sample(base, (rows, columns))
    left = np.linalg.qr(sample(base, (rows, size), 1))[0]
    right = adjoint(np.linalg.qr(sample(base, (columns, size), 1))[0])
    down, across = np.logspace(0, -8, rows)[:, None], np.logspace(0, -8, columns)
    steps = np.arange(size)
    matrices = [
        plain,
        plain * (float(limits.max) / (8 * max(rows, columns))),
        plain * (float(limits.tiny) / float(limits.eps)),
        plain * down * across,
        plain * down / across,
        np.tril(plain),
        left * (steps < size // 2) @ right,  # rank-deficient
        left * (1 + steps % 2) @ right,  # two repeated values
        left * np.logspace(0, -12, size) @ right,
        left @ (np.eye(size) + np.eye(size, k=1)) @ right,  # defective
        np.eye(rows, columns, 1),  # nilpotent
        np.roll(np.eye(rows, columns), 1, 0),  # stalls QR's usual shifts
        np.ones((rows, columns)),
        np.zeros((rows, columns)),
    ]
    return np.stack(matrices).astype(dtype)


def assert_accurate(errors, a, got, want):
    """``errors(a, *result)`` gives named errors, each with one entry for each matrix."""
    least = max(a.shape[-2:]) * np.finfo(a.dtype).eps
    ours, theirs = (errors(wide(a), *map(wide, result)) for result in (got, want))
    for name, error in ours.items():
        bound = np.maximum(10 * theirs[name], least)
        assert np.all(error <= bound), f"{name}: {error / bound} of the bound"


def sizes_of(a):
    """The norm of each matrix, to divide by."""
    return np.where(norms(a) == 0, 1, norms(a))[:, None, None]


def departure(columns):
    return norms(adjoint(columns) @ columns - np.eye(columns.shape[-1]))


def eigh_errors(a, values, vectors):
    residual = (a @ vectors - vectors * values[:, None]) / sizes_of(a)
    return {"residual": norms(residual), "orthogonality": departure(vectors)}


def svd_errors(a, u, values, vh):
    size = values.shape[-1]
    residual = (u[..., :size] * values[:, None] @ vh[:, :size] - a) / sizes_of(a)
    return {"residual": norms(residual), "u": departure(u), "v": departure(adjoint(vh))}


def eig_errors(a, values, vectors):
    residual = a / sizes_of(a) @ vectors - vectors * (values[:, None] / sizes_of(a))
    return {
        "residual": norms(residual) / norms(vectors),
        "length": abs(np.linalg.norm(vectors, axis=1) - 1).max(axis=1),
    }


def assert_like(got, want):
    for ours, theirs in zip(got, want, strict=True):
        assert (np.asarray(ours).dtype, ours.shape) == (theirs.dtype, theirs.shape)


def assert_values(got, want):
    """Sorted values agree, beside the largest of their matrix."""
    assert_like([got], [want])
    bound = 2 * max(want.shape[-1], 10) * np.finfo(want.dtype).eps * abs(want).max(axis=-1)
    assert np.all(abs(np.asarray(got) - want).max(axis=-1) <= bound)


# 35 is more than a work group holds, and leaves a block partly empty.
SIZES = [("float32", 4), ("complex64", 4), ("float64", 4), ("float32", 35), ("complex128", 19)]


@pytest.mark.parametrize(("dtype", "size"), SIZES)
def test_eigh(dtype, size):
    a = hard_matrices(dtype, size, size)
    a = a / 2 + adjoint(a) / 2
    got, want = xp.linalg.eigh(xp.asarray(a)), np.linalg.eigh(a)
    assert_like(got, want)
    assert_accurate(eigh_errors, a, got, want)
    assert_values(got.eigenvalues, want.eigenvalues)


@pytest.mark.parametrize(("dtype", "size"), SIZES)
def test_svd(dtype, size):
    a = hard_matrices(dtype, size, size)
    got, want = xp.linalg.svd(xp.asarray(a)), np.linalg.svd(a)
    assert_like(got, want)
    assert_accurate(svd_errors, a, got, want)
    assert_values(got.S, want.S)


@pytest.mark.parametrize(
    ("dtype", "shape", "full"),
    [("float32", (9, 4), False), ("float32", (9, 4), True), ("complex64", (4, 9), True)],
)
def test_svd_of_oblong_matrices(dtype, shape, full):
    a = hard_matrices(dtype, *shape)
    got, want = xp.linalg.svd(xp.asarray(a), full_matrices=full), np.linalg.svd(a, full)
    assert_like(got, want)
    assert_accurate(svd_errors, a, got, want)
    assert_values(xp.linalg.svdvals(xp.asarray(a)), want.S)


@pytest.mark.parametrize("dtype", ["complex64"])
def test_svd_of_tall_matrices(dtype):
    """Each goes alone: only the well-conditioned ones can be factored through their Gram matrix."""
    for a in hard_matrices(dtype, 2100, 4)[:, None]:
        got = xp.linalg.svd(xp.asarray(a), full_matrices=False)
        want = np.linalg.svd(a, full_matrices=False)
        assert_accurate(svd_errors, a, got, want)
        assert_values(got.S, want.S)


@pytest.mark.parametrize(("dtype", "size"), [("float64", 4), ("complex128", 13), ("float32", 24)])
def test_eig(dtype, size):
    a = hard_matrices(dtype, size, size)
    got, want = xp.linalg.eig(xp.asarray(a)), np.linalg.eig(a)
    assert_like(got, [part.astype(np.result_type(dtype, np.complex64)) for part in want])
    assert_accurate(eig_errors, a, got, want)
    values, vectors = map(np.asarray, got)
    # A residual does not show that no eigenvalue is missing. These are well-conditioned.
    for k in (0, 4, 11):
        distances = abs(values[k][:, None] - want.eigenvalues[k])
        assert distances.min(axis=0).max() < 20 * size * np.finfo(dtype).eps
    np.testing.assert_array_equal(np.sort(values[5]), np.sort(np.diagonal(a[5])))
    if a.dtype.kind == "f":
        np.testing.assert_array_equal(np.sort(values), np.sort(values.conj()))
        assert np.sum(values[0].imag == 0) == np.sum(want.eigenvalues[0].imag == 0)
        assert not vectors.swapaxes(1, 2)[values.imag == 0].imag.any()


@pytest.mark.parametrize("dtype", ["float64"])
def test_eig_of_sparse_matrices_whose_entries_span_many_magnitudes(dtype):
    rng, shape = np.random.default_rng(0), (400, 5, 5)
    a = rng.standard_normal(shape) * 10 ** rng.uniform(-8, 8, shape) * (rng.random(shape) < 0.5)
    assert_accurate(eig_errors, a, xp.linalg.eig(xp.asarray(a)), np.linalg.eig(a))


@pytest.mark.parametrize("dtype", ["float64"])
def test_eigvals_finds_the_roots_of_a_polynomial(dtype):
    roots = np.array([1e-6, 1e-2, 1e2, 1e6], dtype)
    companion = np.eye(4, k=-1, dtype=dtype)
    companion[0] = -np.poly(roots)[1:]
    got = np.sort(np.asarray(xp.linalg.eigvals(xp.asarray(companion))))
    np.testing.assert_allclose(got, roots, rtol=1e-12)


def test_a_large_stack():
    a = sample("float32", (3, 1001, 4, 4))
    a += adjoint(a)
    got, want = xp.linalg.eigh(xp.asarray(a)), np.linalg.eigh(a)
    assert_like(got, want)
    flat = [[np.asarray(x).reshape(-1, *x.shape[2:]) for x in result] for result in (got, want)]
    assert_accurate(eigh_errors, a.reshape(-1, 4, 4), *flat)


@pytest.mark.parametrize("triangle", ["L", "U"])
def test_eigvalsh_reads_one_triangle(triangle):
    a = sample("complex64", (14, 4, 4))
    a[(..., 0, 3) if triangle == "L" else (..., 3, 0)] = np.nan
    assert_values(xp.linalg.eigvalsh(xp.asarray(a), triangle), np.linalg.eigvalsh(a, triangle))


def test_small_values_beside_large_ones_keep_their_digits():
    a = np.diag(np.float32([1e12, 2, 2, 7]))
    a[1, 2] = a[2, 1] = 1
    assert_same(xp.linalg.eigvalsh(xp.asarray(a)), np.float32([1, 3, 7, 1e12]), ulps=2)


def test_pinv_and_matrix_rank():
    a = sample("complex64", (3, 4, 9))
    a[1, 3] = a[1, 0]
    a[2] = 0
    x = xp.asarray(a)
    assert_same(xp.linalg.pinv(x), np.linalg.pinv(a, rtol=None), atol=2e-6)
    assert np.asarray(xp.linalg.matrix_rank(x)).tolist() == [4, 3, 0]
    rtol = np.float32([0.7, 0.9, 0])
    assert_same(xp.linalg.pinv(x, rtol=xp.asarray(rtol)), np.linalg.pinv(a, rtol=rtol), atol=2e-6)
    ranks = np.asarray(xp.linalg.matrix_rank(x, rtol=0.7))
    np.testing.assert_array_equal(ranks, np.linalg.matrix_rank(a, rtol=0.7))


@pytest.mark.parametrize(
    ("shape", "targets", "repeat"),
    [((9, 4), (9,), False), ((9, 4), (9, 2), True), ((4, 9), (4, 2), False)],
)
def test_lstsq(shape, targets, repeat):
    a, b = sample("float32", shape), sample("float32", targets, 1)
    if repeat:
        a[:, 3] = a[:, 0]
    got, want = xp.linalg.lstsq(xp.asarray(a), xp.asarray(b)), np.linalg.lstsq(a, b, 1e-6)
    assert int(got[2]) == want[2]
    for k in (0, 1, 3):
        assert_same(got[k], want[k], ulps=20, atol=2e-6)


@pytest.mark.parametrize("shape", [(0, 3, 3), (2, 0, 0), (3, 0), (0, 3), (1, 1)])
def test_degenerate_shapes(shape):
    a = np.full(shape, -2, np.float32)
    x = xp.asarray(a)
    got, want = xp.linalg.svd(x), np.linalg.svd(a)
    assert_like(got, want)
    assert_same(abs(got.U), abs(want.U))
    assert_same(xp.linalg.pinv(x), np.linalg.pinv(a))
    assert np.all(np.asarray(xp.linalg.matrix_rank(x)) == min(a.size, 1))
    if shape[-1] == shape[-2]:
        for name, dtype in (("eigh", np.float32), ("eig", np.complex64)):
            for ours, theirs in zip(*(getattr(m.linalg, name)(a) for m in (xp, np)), strict=True):
                assert_same(ours, theirs.astype(dtype))


@pytest.mark.parametrize(
    "name", ["eig", "eigvals", "eigh", "eigvalsh", "svd", "svdvals", "pinv", "matrix_rank"]
)
def test_bad_input_raises(name):
    function = getattr(xp.linalg, name)
    a = sample("float32", (14, 4, 4))
    a[3, 2, 1] = np.nan
    with pytest.raises(xp.linalg.LinAlgError, match=f"{name}: .*NaN"):
        function(xp.asarray(a))
    if name == "matrix_rank":  # which, as in NumPy, takes a vector
        return
    with pytest.raises(xp.linalg.LinAlgError, match=rf"{name}: .*\(2, 3\)|\(3,\)"):
        function(xp.ones((2, 3) if "eig" in name else (3,), dtype=xp.float32))


def test_bad_arguments_raise():
    x = xp.ones((2, 3, 3), dtype=xp.float32)
    with pytest.raises(ValueError, match="eigh: UPLO"):
        xp.linalg.eigh(x, "both")
    with pytest.raises(ValueError, match="pinv"):
        xp.linalg.pinv(x, rtol=x[0, 0])
    with pytest.raises(xp.linalg.LinAlgError, match="lstsq"):
        xp.linalg.lstsq(x[0], x[:, 0, 0])


@pytest.mark.parametrize("rows", [4, 9])
def test_an_infinity_spoils_only_its_own_matrix(rows):
    a = sample("float32", (14, rows, 4))
    a[3, 2, 1] = np.inf
    values = np.asarray(xp.linalg.svdvals(xp.asarray(a)))
    assert np.isnan(values[3]).all()
    assert_values(np.delete(values, 3, 0), np.linalg.svdvals(np.delete(a, 3, 0)))
    with pytest.raises(xp.linalg.LinAlgError, match="infinite"):
        xp.linalg.matrix_rank(xp.asarray(a))


def test_lstsq_keeps_a_small_singular_value_of_many_rows():
    x = np.linspace(0, 1, 2000, dtype="float32")
    a, b = np.stack([np.ones_like(x), x + 100], 1), 2 * x + 1
    solution, _, rank, _ = xp.linalg.lstsq(xp.asarray(a), xp.asarray(b))
    assert int(rank) == 2 and solution.dtype == xp.float32
    np.testing.assert_allclose(np.asarray(solution), [-199, 2], rtol=2**-23 / 2.9e-5)  # condition


@pytest.mark.parametrize("rcond", [-1, 0, 0.6, 1, 2])
def test_lstsq_takes_epsilon_for_a_cutoff_out_of_range(rcond):
    a, b = np.diag(np.float32([2, 1, 1e-30])), np.ones(3, "float32")
    agree(lambda m, a, b: m.linalg.lstsq(a, b, rcond)[0], a, b, ulps=2)
