"""Seeded sample arrays, and comparison with NumPy. Dtypes are given by name."""

import numpy as np

import glarray as xp

SIGNED = ["int8", "int16", "int32", "int64"]
UNSIGNED = ["uint8", "uint16", "uint32", "uint64"]
INTEGER = SIGNED + UNSIGNED
REAL_FLOATING = ["float32", "float64"]
COMPLEX = ["complex64", "complex128"]
FLOATING = REAL_FLOATING + COMPLEX
REAL = INTEGER + REAL_FLOATING
NUMERIC = INTEGER + FLOATING
ALL = ["bool", *NUMERIC]

_NARROWER = {"int64": "int32", "uint64": "uint32", "float64": "float32", "complex128": "complex64"}


def default(dtype):
    """What the device has in the place of one of NumPy's default dtypes."""
    narrow = xp.__array_namespace_info__().default_dtypes()["real floating"] is xp.float32
    return _NARROWER.get(dtype, dtype) if narrow else dtype


def sample(dtype, shape, seed=0):
    """A NumPy array: integers over their whole range, floats from a normal distribution."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return np.asarray(rng.integers(limits.min, limits.max, shape, dtype, endpoint=True))
    values = rng.standard_normal(shape)
    if dtype.kind == "c":
        values = values + 1j * rng.standard_normal(shape)
    return np.asarray(values, dtype)


def small(dtype, shape, seed=0, low=0, high=10):
    """A NumPy array of whole numbers in [low, high), whose float sums are exact in any order."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    values = rng.integers(low, high, shape)
    if dtype.kind == "c":
        values = values + 1j * rng.integers(low, high, shape)
    return np.asarray(values % 2 if dtype.kind == "b" else values).astype(dtype)


def special(dtype):
    """A NumPy vector of the dtype's edge values. It has no subnormal number."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        negative = [low, low + 1, -7, -2, -1] if low else []
        return np.array([*negative, 0, 1, 2, 7, high // 2 + 1, high - 1, high], dtype)
    reals = [0.0, -0.0, 0.5, -0.5, 1.0, -1.0, 2.5, -3.0, np.inf, -np.inf, np.nan]
    if dtype.kind == "f":
        return np.array(reals, dtype)
    return np.array([complex(a, b) for a in reals for b in reals], dtype)


def assert_same(got, want, ulps=0, atol=0.0, label=""):
    """Assert equal shape, dtype and values. With no tolerance, zeros must agree in sign too.

    Where the default dtypes have 32 bits, they may stand for NumPy's of 64.
    """
    assert isinstance(got, xp.Array), f"{label}: got a {type(got).__name__}"
    got, want = np.asarray(got), np.asarray(want)
    if got.dtype != want.dtype and got.dtype == default(want.dtype.name):
        want = want.astype(got.dtype)
    assert (got.shape, got.dtype) == (want.shape, want.dtype), (
        f"{label}: got {got.dtype} {got.shape}, wanted {want.dtype} {want.shape}"
    )
    if want.dtype.kind not in "fc":
        np.testing.assert_array_equal(got, want, err_msg=label)
    elif ulps or atol:
        rtol = ulps * float(np.finfo(want.dtype).eps)
        np.testing.assert_allclose(got, want, rtol=rtol, atol=atol, err_msg=label)
    else:
        for ours, theirs in ((got.real, want.real), (got.imag, want.imag)):
            np.testing.assert_array_equal(ours, theirs, err_msg=label)
            zero = theirs == 0
            signs = np.signbit(ours) & zero, np.signbit(theirs) & zero
            np.testing.assert_array_equal(*signs, err_msg=f"{label}: the sign of a zero")


def agree(program, *inputs, ulps=0, atol=0.0):
    """Assert that ``program(namespace, *arrays)`` gives the same under glarray as under NumPy.

    It returns an array, or a list, tuple or dict of them. All are evaluated together, so that
    they share kernels.
    """
    got = program(xp, *map(xp.asarray, inputs))
    with np.errstate(all="ignore"):
        want = program(np, *map(np.array, inputs))
    if not isinstance(got, dict):
        many = isinstance(got, list | tuple)
        got, want = (dict(enumerate(r if many else [r])) for r in (got, want))
    assert got and got.keys() == want.keys()
    xp.evaluate(*got.values())
    for key in got:
        assert_same(got[key], want[key], ulps, atol, f"result {key}")
