"""A program gives under ``glarray.numpy`` what it gives under NumPy, wherever its arrays are."""

import copy
import ctypes
import importlib
import io
import pickle
import threading
import warnings

import numpy
import pandas as pd
import pytest
import scipy.ndimage
import scipy.sparse
from matplotlib.path import Path
from PIL import Image

import glarray as xp
import glarray.numpy

each = pytest.mark.parametrize

# `x` is large and was computed on the device, `h` is large and on the host, and `s` is small.
SETUP = """
x = np.arange(120.0).reshape(10, 12) % 7; h = np.random.default_rng(1).integers(0, 9, (10, 12))
s = np.array([3.0, 1, 4, 1, 5, 9, 2, 6, 5, 3])
"""
VALUES = """
i = x.astype(int) - 3; r = [(s[i], s[None, i], s.reshape(5, 2)[i, i % 2], s.astype("U3")[i]) for _ in s]
r = x + h, 2 - x, x @ x.T, -x, x > s[:, None], x // 2, x**0.5, divmod(x, 4), s[:, None] - s, s @ s
r = x.sum(), x.max(0), x[3, 4], x.item(5), x.tolist(), len(x), x.shape, x.dtype, x.strides, x.T.strides
r = repr(x), str(x[1]), repr(s), repr(np.arange(5000.0)), f"{x.mean():.3f}", 3.0 in x, list(x)
r = np.sqrt(h.astype("int8")), np.reciprocal(h + 1), np.clip(h.astype("int8"), h, 99), h / 2
r = np.diff(x.astype("f4"), prepend=0), np.full(99, np.inf) // 2, -1.0 // np.full(99, np.inf)
r = np.zeros(99, ">f4"), np.ones(99, "f2"), x.astype(object), x.astype("U3"), s == np.full(10, "a")
r = np.unique(x, return_counts=True), np.unique_counts(h), np.nonzero(x), np.histogram(x, 3)
r = np.linalg.eig(x @ x.T)[0].dtype, np.linalg.svd(x), np.linalg.solve(x @ x.T + np.eye(10), s)
r = np.mgrid[:9, :9], np.r_[x[0], s], np.outer(s, s), np.tile(s, 9), s.repeat(9), s[h], s.take(h)
r = x[x > 3], x[h[0], 1], x[[1, 2]], x[x > 3].sum(), x[..., None].shape, x[2, 3, ...].ndim
r = np.add.reduce(x), np.subtract.accumulate(x), np.maximum.outer(s, s), np.modf(x / 3)
r = np.ma.masked_less(x, 3).sum(), np.polynomial.polynomial.polyval(x, [1, 2]), np.float32(x)
r = np.vectorize(max)(x, 2), np.apply_along_axis(np.sum, 0, x), np.fromfunction(np.add, (9, 9))
r = np.asarray(x) is x, np.asarray(s) is s, np.array(x) is x, x[1:].base is x, s[1:].base is s, s.base
r = [isinstance(a, np.ndarray) for a in (x, h, s, x[0])], np.isscalar(x.sum()), np.shape(x), np.ndim(h)
r = np.shares_memory(x, x.T), np.shares_memory(x, x.copy()), isinstance(np.add, np.ufunc), np.add.nin
r = pickle.loads(pickle.dumps([x, s, np.sin(x)])), copy.deepcopy(x), pickle.loads(pickle.dumps(np.sin))(s)
def __array__(self, dtype=None, copy=None): return np.asarray(x)\\nr = np.sum(type("A", (), {"__array__": __array__})()), np.isnat(np.datetime64("NaT"))
r = s[:2] * np.matrix([[0, 1], [1, 0]]), np.add(s, np.matrix(s)), (-s) ** np.ma.array(s / 2), repr(np.ma.array(s))
r = np.ma.log(x).sum(), copy.deepcopy(np.add.reduce)(x), x.conj() is x, np.reciprocal(h + 1, out=x)
f = io.BytesIO(); np.save(f, x); f.seek(0); r = np.load(f) + 1
np.random.seed(3); r = np.random.rand(99) + 1, np.random.RandomState(2).normal(x), np.random.choice(x[0], 70)
"""
WRITES = """
y = (x * 40 - 120).astype("i1"); r = np.ptp(y, 0, out=h[0]), np.ptp(y, 0, out=np.zeros(12, int))
r = np.mean(x, axis=1, out=s) is s, np.dot(x.T, s, np.empty(12)), x.sum(1, None, s[::-1]), x.max(out=np.empty(()))
np.add.at(s, (x % 3).astype(int), x); np.matmul(x @ x.T, s, out=s); r = np.argmax(x, 0, out=np.zeros(12, int))
r = np.random.default_rng(0).permuted(s, out=s) is s, np.random.default_rng(0).random(out=s[:3])
w = np.ones(12); a = x * w; w[3] = -0.0; b = w * x; w[3] = 0.0; r = a, b, np.signbit(x * w), w / x
w = np.ones(12); a = np.where(x > 1, w, w); a += 1; b = x * w; b *= w; r = a, b, x + w, w
f = x.astype("f4"); r = np.float64(2) * f, np.float32(2) * f, np.float64(0.1) < f, np.int8(2) - h
np.asarray(x); a = np.sum(x[0], axis=()); a += 1; b = np.abs(x[1]); b += 1; r = a, b, x[2].max()
a = np.transpose(x, axes=(1, 0)); a[0] = 5; b = np.array(x, copy=True); b[1] = 6; r = a, b
v = x[2:, ::2]; v += 1; x[0] = v[0, 0]; x[x > 5] = -1; r = v
v = x.T; print(x[0, 0], file=io.StringIO()); np.asarray(v)[0] = 9; x *= 2; v[1, 1] = 0; r = v
v = h[::-1]; h += h; v[0] = 1; r = v @ v.T; h[0, 0] = 7
for k in range(1500): x[k % 10, k % 12] += x[(k + 1) % 10, 3] % 2; x[k % 9, :2] -= 1
for k in range(40): x[1:] += x[:-1] % 2; x[0, k % 12] = x[9, 0]; s[k % 10] = x[3, 3]
z = x * 1j; z.real[1:] = 2; p = z.imag; z += 1j; p[0] = 3; z.real = z.imag; r = z, p
b = x.view("u1"); b[0] = 0; w = h.view("i4"); w += 1; r = b, w, h.ravel().view("u1")[3:99].view("u2")
np.add(x, 1, out=x, where=h > 3); np.sum(x, 1, None, s); np.negative(h, h); np.add.at(x, [0, 0], 1)
x.sort(0); h.fill(2); np.put(x, [1], 8); np.copyto(h, 5, where=x > 2); np.fill_diagonal(x, s); s += x[:, 0]
x[0] = np.nan; np.nan_to_num(x, copy=False); x.flat[3] = 9; x.flat = x.T; np.bitwise_xor.at(h, [0, 0], 1)
x.shape = (6, -1); s.resize(12, refcheck=False); h = h.copy(); h.resize(130, refcheck=False)
a, b = np.split(x, 2); a += b; q, w = np.linalg.qr(x.T); c, d = np.nonzero(x); c[0] = 5; r = c, d + 1
np.random.default_rng(0).shuffle(x); np.random.seed(1); np.random.shuffle(h); r = x + h
w = np.lib.stride_tricks.as_strided(x, (5,), (16,)); x += 1; w[1] = 40; r = w, x * 2
x[0] = np.nan\nwith np.errstate(all="raise"): np.nan_to_num(x, copy=False)\nr = x.sum()
p = x.ctypes.data; x.sum(); ctypes.memset(p, 0, 80); r = x.sum(); h.view(bool)[0, 0] = False
x.flags.writeable = False; r = x + 1; x.setflags(write=True); x += 1
"""
LIBRARIES = """
p = Path(x.reshape(-1, 2)); x += 1; p.vertices[0] = 9; r = p.vertices.copy(), x * 2
scipy.ndimage.uniform_filter(h * 1.0, 3, output=x); r = x + 1, scipy.sparse.csr_array(x) @ x.T
k = numpy.asarray(x[1:]); x *= 2; k[0] = 1; r = x + 0, k.copy(); del k; x += 1
numpy.random.default_rng(0).shuffle(numpy.asarray(x)); numpy.copyto(h, 3); r = numpy.concatenate([x, h])
f = pd.DataFrame({"a": x.ravel(), "b": h.ravel()}); r = f[x.ravel() > 3].groupby("b").sum().to_numpy()
f = pd.DataFrame(x); f["n"] = x[:, 0]; r = np.sqrt(f).to_numpy(), np.mean(f[0]), (x[:, 1] + f[0]).index[-1]
v = x.ravel(); e = pd.Series(v); r = e.rolling(3).max().to_numpy(), pd.unique(v), pd.cut(v, 3).codes
v = x.ravel(); e = pd.Series(v, h.ravel()); r = e.loc[v > 2].sum(), e.iloc[h[0]].sum(), e.isin(v).all()
r = numpy.asarray(Image.fromarray(h.astype("u1") + 1))
"""
ERRORS = """
x[10]
x[0, 0] = "a"
x + np.ones(99)
x.reshape(7)
h += 0.5
h ** -h
x[h + 99]
np.linalg.inv(np.ones((9, 9)))
np.broadcast_to(x, (2, 10, 12))[0] = 1
x.flags.writeable = False; x += 1
bool(x)
with np.errstate(divide="raise"): 1 / x
"""


def run(text, np):
    names = {**globals(), "np": np, "r": None}
    with warnings.catch_warnings(action="ignore"):
        exec(SETUP + text.replace(r"\n", "\n"), names)
    return [names[key] for key in "rxhs"]


def assert_alike(got, want):
    if isinstance(want, list | tuple):
        assert type(got) is type(want)
        for pair in zip(got, want, strict=True):
            assert_alike(*pair)
    elif isinstance(want, numpy.ndarray | numpy.generic):
        assert isinstance(got, type(want))
        assert (got.shape, got.dtype) == (want.shape, want.dtype)
        if want.dtype.kind in "fc":
            numpy.testing.assert_allclose(numpy.array(got), want, rtol=1e-6, atol=1e-12)
        else:
            numpy.testing.assert_array_equal(numpy.array(got), want)
    else:
        assert type(got) is type(want) and got == want


@each("text", (VALUES + WRITES + LIBRARIES).replace("\n\n", "\n").strip().splitlines())
@each("size", [1, 64, 10**6])
def test_numpys_results(text, size):
    with xp.flags.override(OFFLOAD_SIZE=size):
        for _ in range(2):  # a repeated call takes a shorter way
            assert_alike(run(text, glarray.numpy), run(text, numpy))


@each("text", ERRORS.strip().splitlines())
def test_numpys_errors(text):
    with pytest.raises(Exception) as theirs:
        run(text, numpy)
    with pytest.raises(theirs.type) as ours:
        run(text, glarray.numpy)
    assert str(ours.value) == str(theirs.value)


@each("path", ["", ".fft", ".lib", ".linalg", ".ma", ".polynomial", ".random"])
def test_every_public_name_resolves(path):
    theirs, ours = (importlib.import_module(name + path) for name in ("numpy", "glarray.numpy"))
    assert ours.__all__ == theirs.__all__
    with warnings.catch_warnings(action="ignore"):
        assert all(hasattr(ours, name) for name in theirs.__all__)
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module(f"glarray.numpy{path}.nothing")


def test_threads_write_their_own_rows_while_the_array_moves():
    x = glarray.numpy.zeros((4, 100))

    def count(row):
        for k in range(60):
            x[row] += 1
            x[row, 0] += 1
            if k % 7 == row:
                numpy.asarray(x)[row, 1] += 1

    threads = [threading.Thread(target=count, args=(row,)) for row in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert x[:, :3].tolist() == [[120, 69, 60]] * 4
