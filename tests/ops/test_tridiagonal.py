"""Eigenvalues and singular values of matrices that are large enough to be reduced first."""

import numpy as np
import pytest
from support import assert_same, sample
from test_linalg_spectral import (
    adjoint,
    assert_accurate,
    assert_like,
    assert_values,
    eigh_errors,
    hard_matrices,
    svd_errors,
)

import glarray as xp
from glarray._gl.tuning import TUNINGS

pytestmark = pytest.mark.skipif(
    xp.texture_config().pipeline != "compute", reason="the reduction has only a tuned form"
)


@pytest.fixture(autouse=True)
def at_the_least_size(monkeypatch):
    config = xp.texture_config()
    monkeypatch.setitem(TUNINGS, config.family, config.tuning._replace(tridiagonal_row_bytes=0))


def clustered(size):
    """Matrices whose eigenvalues are equal or nearly so."""
    beside = np.eye(size, k=1) + np.eye(size, k=-1)
    wilkinson = np.diag(abs(np.arange(size) % 21 - 10.0))
    glue = np.where(np.arange(size) % 21 == 20, 1e-7, 1) * np.eye(size, k=-1)
    nearly_one = np.eye(size) + 1e-9 * np.cos(np.outer(np.arange(size), np.arange(size)))
    return np.stack([wilkinson + glue + glue.T, 2 * np.eye(size) - beside, nearly_one])


@pytest.mark.parametrize(("dtype", "size"), [("float32", 131), ("complex128", 97)])
def test_eigh(dtype, size):
    a = np.concatenate([hard_matrices(dtype, size, size), clustered(size).astype(dtype)])
    a = a / 2 + adjoint(a) / 2
    with xp.profile() as profile:
        got, want = xp.linalg.eigh(xp.asarray(a)), np.linalg.eigh(a)
        assert_accurate(eigh_errors, a, got, want)
    assert "tridiagonalize" in {kernel.name for kernel in profile.kernels}
    assert_like(got, want)
    assert_values(got.eigenvalues, want.eigenvalues)
    assert_same(xp.linalg.eigvalsh(xp.asarray(a)), np.asarray(got.eigenvalues))


def test_more_reflections_than_one_block():
    a = sample("float32", (1, 270, 270))
    a += adjoint(a)
    assert_accurate(eigh_errors, a, xp.linalg.eigh(xp.asarray(a)), np.linalg.eigh(a))


@pytest.mark.parametrize(("dtype", "shape"), [("float32", (102, 98)), ("complex128", (97, 97))])
def test_svd(dtype, shape):
    a = hard_matrices(dtype, *shape)
    with xp.profile() as profile:
        got, want = xp.linalg.svd(xp.asarray(a)), np.linalg.svd(a)
        assert_accurate(svd_errors, a, got, want)
    assert "tridiagonalize" in {kernel.name for kernel in profile.kernels}
    assert_like(got, want)
    assert_values(got.S, want.S)
    assert_values(xp.linalg.svd(xp.asarray(a), compute_uv=False), want.S)
    assert (np.asarray(got.S) >= 0).all()


@pytest.mark.parametrize("name", ["eigvalsh", "svdvals"])
def test_values_alone_take_no_vectors(name):
    a = xp.asarray(sample("float32", (100, 100)))
    with xp.profile() as profile:
        xp.evaluate(getattr(xp.linalg, name)(a))
    names = {kernel.name for kernel in profile.kernels}
    assert names - {"elementwise", "reduce"} == {"tridiagonalize", "sturm"}


def test_a_diagonal_matrix_is_exact():
    entries = np.random.default_rng(0).permutation(np.geomspace(1e-20, 1e9, 100)).astype("float32")
    entries[:3] = 0, -1, -1
    values, vectors = xp.linalg.eigh(xp.asarray(np.diag(entries)))
    assert_same(values, np.sort(entries))
    assert_same(abs(vectors), np.eye(100, dtype="float32")[:, np.argsort(entries, stable=True)])


def test_nan_raises_and_an_infinity_spoils_only_its_own_matrix():
    a = np.stack([sample("float32", (100, 100))] * 2)
    a[1, 5, 2] = np.inf
    values, vectors = map(np.asarray, xp.linalg.eigh(xp.asarray(a)))
    assert np.isnan(values[1]).all() and np.isnan(vectors[1]).all()
    assert_values(values[:1], np.linalg.eigvalsh(a[:1]))
    a[1, 5, 2] = np.nan
    for name in ("eigh", "svdvals"):
        with pytest.raises(xp.linalg.LinAlgError, match=f"{name}: .*NaN"):
            getattr(xp.linalg, name)(xp.asarray(a))
