"""The compositions and NumPy's keywords against NumPy, over dtypes, views, empty and 0-d arrays."""

import inspect
import io
import re
import warnings

import numpy as np
import pytest
from support import assert_same, small

import glarray as xp

each = pytest.mark.parametrize

# `x` has shape (3, 4), `v` is a vector of 5, and `n` is `x` with NaN in it, if it can hold that.
CALLS = """
m.digitize(v.real, [m.nan] * 3); m.digitize(v.real, [1, 2, m.nan]); m.isin(x, v, False, True)
m.unique(m.concatenate([n, n[::-1] + [1, 0, 0, 0], n]), axis=0); m.eye(2, 3, order="f")
x.flat.__setitem__(slice(1, 9), v), x; m.zeros(2, order="c")
m.matvec(x, x); m.vecmat(x * 1j, x.T); m.matvec(v, v)
m.r_[1:4, 0, v]; m.r_[v, 2.5]; m.r_["0,2", v, v]; m.r_["1,2,0", v, v]; m.c_[v, v]; m.c_[x, x]
m.r_[0:1:3j, v]; m.ogrid[0:2, 0:1:3j]; x[m.ix_([2, 0], [True, False, True, True])]; m.ix_([], [1])
m.indices((2, 3), x.dtype); m.indices((2, 3), sparse=True); m.diag_indices(2, 3)
m.diag_indices_from(x[:, :3]); m.diag_indices_from(x); m.mask_indices(3, m.triu, 1)
m.tril_indices(3, -1, 4); m.triu_indices(3, 1); m.tril_indices_from(x, 1); m.triu_indices_from(x)
m.unravel_index([0, 7, 11], (3, 4)); m.unravel_index(7, (3, 4), "F"); m.unravel_index([12], (3, 4))
m.ravel_multi_index(([1, 2], [3, 0]), (3, 4), order="F"); m.ravel_multi_index(([3], [0]), (3, 4))
m.ravel_multi_index(([-1, 5], [9, -2]), (3, 4), ("wrap", "clip")); [*m.ndenumerate(x)][:2]
m.logspace(0, 2, 5, False, 3); m.logspace([0, 1], 2, 3, axis=1); m.logspace(0, 1, 3, base=[2, 3])
m.geomspace(1, 1000, 4); m.geomspace(-8, -1, 3, False); m.geomspace(1j, 9j, 3); m.geomspace(0, 1)
m.tri(3, 4, -1, x.dtype); m.vander(v, 3); m.vander(v, increasing=True); m.diagflat(x[:2, :2], 1)
m.block([[x, x], [x[:1], x[:1]]]); m.block([v, 1]); m.block([[v], v]); m.block(x); m.block([])
m.fromfunction(lambda i, j: i * 2 + j, (2, 3)); m.fromiter(range(9), x.dtype, 4)
m.frombuffer(b"abcd", "uint16"); m.asarray_chkfinite(n); m.asfortranarray(x).flags.f_contiguous
m.bartlett(5); m.blackman(6); m.hamming(1); m.hanning(0); m.hanning(7); m.kaiser(6, 14)
m.i0(v.real * 9); m.sinc(v.real / 4); m.delete(x, 1, 1); m.delete(x, -1); m.delete(x, [0, 2, 0], 0)
m.delete(v, slice(1, None, 2)); m.delete(v, v == 2); m.delete(v, []); m.delete(v, 5)
m.insert(v, 1, 7); m.insert(x, 1, [7, 8, 9], 1); m.insert(x, [1], [[7], [8], [9]], 1)
m.insert(v, [3, 1, -1, 1], [6, 7, 8, 9]); m.insert(x, slice(0, 2), 0, 0); m.insert(v, 6, 1)
m.insert(v, -2, [1, 2]); m.insert(v, [], []); m.resize(x, (2, 7)); m.resize(v, 3)
m.trim_zeros(m.pad(v, 2)); m.trim_zeros(m.pad(v, 2), "b"); m.trim_zeros(m.pad(x, 1), axis=1)
m.rot90(x); m.rot90(x, 2); m.rot90(x[None], -1, (2, 0)); m.rot90(x, 4); m.rot90(v)
m.rollaxis(x[None], 2); m.rollaxis(x[None], 0, 3); m.rollaxis(x[None], 0, -1); m.vsplit(x, 3)
m.hsplit(x, [1]); m.hsplit(v, 5); m.dsplit(x[None], 2); m.vsplit(v, 1); m.copyto(x, x[0]), x
m.copyto(x, 1, where=x == 2), x; m.copyto(x, 1.5), x; m.put(x, [0, -1, 5], [7, 8]), x
m.put(x, [13, -20], 1, "wrap"), x; m.put(x, 99, 1, "clip"), x; m.put(x, 12, 1)
m.putmask(x, x != 2, v), x; m.place(x, x != 2, v), x; m.place(x, x == x, [])
m.fill_diagonal(x, [7, 8]), x; m.fill_diagonal(y := m.tile(v, (8, 1))[:, :3], 9, True), y
m.fill_diagonal(y := m.zeros((2, 2, 2)), 1), y; m.select([x == 1, x != 2], [x, 7], 9)
m.select([], []); m.choose([0, 2, 1, 0], x); m.choose([[3], [-1]], [v, 1], mode="wrap")
m.choose([3], [v, v]); m.compress([0, 1, 1], x, 0); m.compress(v, x); m.extract(x == 2, x)
m.piecewise(x, [x == 1, x == 2], [lambda t: t * t, 7, 1]); m.piecewise(v, v == 2, [1])
m.digitize(x.real, [1, 2, 4]); m.digitize(x.real, [4, 2, 2], True); m.digitize(1, [1, 3, 2])
m.lexsort(x); m.lexsort((x, x[::-1]), 0); m.sort_complex(v); m.union1d(x, v); m.intersect1d(x, v)
m.intersect1d(x, v, return_indices=True); m.setdiff1d(x, v); m.setxor1d(x, v); m.gradient(x)
m.gradient(x, 0.5, axis=1, edge_order=2); m.gradient(x, [0, 1, 3], 2)
m.gradient(v, [0, 1, 3, 3.5, 6], edge_order=2); m.gradient(v[:1]); m.gradient(x, 1, 2, 3)
m.trapezoid(x); m.trapezoid(x, [0, 1, 3], axis=0); m.trapezoid(x, x); m.trapezoid(v, dx=0.25)
m.unwrap(v.real * 2.5); m.unwrap(x.real, axis=0, period=4); m.unwrap(v.real * 2.0, 7); m.ediff1d(x)
m.ediff1d(v, 1, [2, 3]); m.polyadd(v, [1, 2]); m.polysub([1, 2], v); m.polymul(v, v)
m.polydiv(v + 1, [2, 1]); m.polydiv([1], [1, 2]); m.polyder(v, 2); m.polyint(v, 2, [1, 2])
m.poly(v); m.poly([1j, -1j]); m.poly(m.diag([1.0, 2])); m.sort(m.roots([0, 1, -3, 2, 0]))
m.sort(m.roots([1, 0, 4]).imag); m.roots([3]); m.polyfit([0, 1, 2, 4, 5], v * 1.0, 2)
m.polyfit([0, 1, 3], [[1, 2], [2, 0], [7, 1]], 1, w=[1, 2, 3], cov=True)
m.polyfit([0, 1, 3], [1, 2, 7], 1, full=True)[1]; m.polyfit([0, 1], [1], 1); m.poly1d([0, 2, 1])(x)
((p := m.poly1d([1, -2])) ** 2 * 3 - p(p) + 1).deriv().integ().c; str(m.poly1d([1, 2], True))
m.nanargmax(n, 1); m.nanargmin(n, keepdims=True); m.nanargmax([m.nan])
m.nanmedian(n.real); m.nanmedian(n.real, 0, keepdims=True); m.nanquantile(n.real, [0, 0.3, 1], 1)
m.nanpercentile(n.real, 40, (0, 1), keepdims=True); m.nanquantile(n.real, 2)
m.nanquantile(n.real, 0.5, 1, method="inverted_cdf", weights=x.real + 1)
m.histogram_bin_edges(v.real, 3); m.histogram2d(v.real, v.real[::-1], (2, 3), [(0, 4), (1, 3)])
m.histogram2d(v.real, v.real, [0, 1, 5], density=True, weights=m.arange(1.0, 6))
m.histogramdd(x.real.T.astype(float), 2); m.apply_along_axis(m.sum, 0, x)
m.apply_along_axis(m.diag, 0, x); m.apply_over_axes(m.sum, x, [0, -1])
m.vectorize(lambda a, b: a if a != b else 2 * a, otypes=[complex])(x, 2); m.packbits(x, 1)
m.packbits(x, bitorder="little"); m.unpackbits(x, 0, -3); m.unpackbits(v, count=43); m.iscomplex(x)
m.isreal(x * 1j); m.real_if_close(x + 1e-20j); m.array_equiv(m.tile(v, (2, 1)), v)
m.array_equiv(x, v); m.isfortran(m.ones((2, 3)).T); m.isscalar(x.sum()); m.isscalar(x)
m.promote_types(x.dtype, "int8").name; m.linalg.cond(x + m.eye(3, 4))
m.linalg.cond(m.ones((2, 2)), 1); m.linalg.cond(x[:, :3] + 20 * m.eye(3), "fro")
m.linalg.multi_dot([x[0], x.T, x, x.T, x[:, 0]])
m.linalg.tensorinv((m.eye(4) + 1).reshape(4, 2, 2), 1); m.linalg.multi_dot([x, x.T])
m.linalg.tensorsolve((m.tri(4) + 1).reshape(2, 2, 4), x[:2, :2] * 1.5); m.fmod(x - 3, 2)
m.fmod(7, x); m.gcd(x * 6, 9); m.lcm(x - 2, x[0]); m.gcd(832040, [-514229, 0, 10])
m.heaviside(x.astype("int8") - 2, 0.1); m.heaviside(x > 2, 0.1)
m.heaviside(x - 2.0, 0.5); m.float_power(x, 2); m.logaddexp2(x * 1.0, 2)
m.ldexp(x * 1.0, [1, 0, -9, 9]); m.cbrt(x * -9.0); m.spacing(x + 1.5); m.bitwise_count(x * 37 - 9)
m.divmod(x, 3); m.modf(x * -1.25); m.frexp(x * 3.0); m.fix(x * -0.75)
m.lib.stride_tricks.sliding_window_view(x, (2, 2), (1, 1))
m.lib.stride_tricks.as_strided(y := v.copy()[2:], (3, 3), (-y.strides[0], y.strides[0]))
x.sort(0), x; x.cumprod(1); x.diagonal(1); x.trace(); x.take([1, 9], 1, mode="clip"); x.repeat(2, 0)
x.swapaxes(0, 1); x.nonzero(); m.sort(v.real).searchsorted(2); x.conjugate(); x.tobytes("F")
x.compress([1, 0, 1], 0); x.put(3, 1), x; x.flat[5]; x.flat[::5]; list(v.flat); x.flags["WRITEABLE"]
x.flat.__setitem__(slice(0, None, 5), 1), x; setattr(x, "real", 1), x; setattr(x, "imag", x.real), x
x.ravel("F"); x.flatten("F"); x.reshape(2, -1, order="F"); x.copy("F").flags.f_contiguous
m.zeros((2, 3), order="F").flags.f_contiguous; m.array(x, order="F"); m.ones_like(x, order="F")
x.sum(0, initial=1, where=x != 2); m.prod(x, 1, where=[True, False, True, True]); x.sum(where=x)
x.real.max(1, initial=1, where=x != 3); x.real.min(initial=1); x.max(where=x == x)
x.any(0, where=x == 2); x.all(where=x != 0); x.mean(1, where=[True, False, True, True])
x.mean(dtype="int32"); x.var(1, keepdims=True, where=[True, False, True, True])
m.average(x, 1, [1, 2, 3, 4], True); m.average(x, 0, returned=True); m.take(v, [7, -8], mode="wrap")
m.concatenate([x, x], dtype="int8"); m.stack([v, v], dtype="complex64")
m.vstack([v.real], dtype="int8", casting="unsafe"); m.linspace(0, [1, 2], 3, retstep=True, axis=1)
m.linspace(0, 1, 1, True, True); m.meshgrid(v, x[0], sparse=True); m.unique(x, True, True, True, 0)
m.unique(m.tile(x, 2), axis=1); m.pad(x.real, (1, 2), "maximum")
m.pad(x.real, 1, "minimum", stat_length=((1, 2), (2, 9))); m.pad(x, 1, "mean", stat_length=2)
m.pad(x.real, (0, 2), "median"); m.pad(x, 1, "empty").shape
m.pad(x, (2, 4), "linear_ramp", end_values=(1, 0)); m.linalg.matrix_rank(x * 1.5, 2.5)
m.linalg.pinv(x * 1.5, 0.3); m.linalg.svd(x[:, :3] * 1.5, compute_uv=False, hermitian=True)
m.emath.sqrt(x - 2.0); m.emath.log(x + 1.5); m.emath.log2(-1.5 - x); m.emath.log10(x - 0.5)
m.emath.logn(2, x - 0.5); m.emath.power(x - 1.5, -2); m.emath.arccos(x * 0.125)
m.emath.arcsin(x + 1j); m.emath.arctanh(x * 0.125); m.array2string(v, separator=","); m.array_str(x)
m.array_repr(x, 20); m.dtype(m.common_type(x, v)); m.min_scalar_type(m.asarray(-300)).name
m.mintypecode([x, "f"]); m.einsum_path("ij,kj,k", x, x, x[:, 0])
m.require(x, "complex64", ["F", "W"]).flags.f_contiguous; m.require(x, None, "CF")
(b := m.broadcast(x, x[0])).shape, b.size, b.nd, list(b)[5]; isinstance(x.flat, m.flatiter)
m.shares_memory(v[::2], v[1::2]); m.shares_memory(x[1], x.T[2]); m.shares_memory(x.real, x.imag)
m.may_share_memory(v[:2], v[2:]); m.shares_memory(y := v.copy(), y.view("uint8")[5:6])
x.copy().view("uint8"); x.copy().view("int16")[:, 1:3].view("uint32"); x.view("int8"); x.view()
x.real.view(f"u{x.real.itemsize}"); x.byteswap().tobytes(); x.getfield("uint16", 2); x.item(5)
x.setfield(64, "uint8", 1), x; (y := v.copy()).resize(2, 4, refcheck=False), y; x.item(1, -1)
x.setflags(write=False), x.fill(1); x.flags["C"]; x.astype("int8", casting="safe"); x.flat[None]
x.astype("complex64", "F").flags.f_contiguous; x.copy("F").ravel("A"); x.copy("F").flatten("K")
x.copy("F").reshape(-1, order="A"); m.reshape(x, -1, order="K"); x.ravel("Q")
m.clip(x, 1, 2, out=x.copy(), where=x != 0); m.clip(x.real, a_min=1, a_max=None, dtype="complex64")
(p := +m.poly1d(v + 1)).__setitem__(6, 2), p.c
m.gradient([1, 2, m.nan, 4, 5], [0, 1, 2, 3, 4]); m.gradient([1, 2, m.inf, 4, 5], [0, 1, 3, 4, 6])
(y := x[0].copy()) is None, m.apply_along_axis(lambda line: m.add(line, 1, out=y), 1, x)
m.power(x, x - 2, out=x.copy(), where=x > 2); m.logical_or.at(y := v == 2, [0, 0], [0, 7]), y
m.add(v, 1, out=v.copy(), where=[1, 0, 1, 0, 0])
m.broadcast_to(x[:, None], (3, 2, 4)).ravel("K"); m.broadcast_to(x.T, (2, 4, 3)).ravel("K")
m.zeros_like(x.copy("F"), order="A").flags.f_contiguous; m.add(x, 1, order="F").flags.f_contiguous
m.add(x, 0.5, out=v[:4].copy(), casting="no"); m.less(x, 2, dtype=bool); m.add(x, 1, subok=False)
m.multiply(x, 1.5, out=m.zeros((3, 4), "int8"), casting="unsafe"); m.add(x, x.real, casting="no")
m.multiply(x.real, 1.5, dtype="int32", casting="unsafe"); m.divmod(x, 2, x.copy(), x.copy())
m.nansum(n, 1, initial=2, where=x != 2); m.nanprod(n, where=x != 0); m.nanmean(n, 0, where=x != 9)
m.nanmax(n, 1, initial=1, where=x != 3); m.nanmin(n, 0); m.nanstd(n, 1, where=x != 9, correction=1)
m.var(x, 1, mean=x.mean(1, keepdims=True)); m.cov(x, fweights=[1, 2, 0, 3], aweights=[1, 2, 3, 0.5])
m.cov(x, aweights=[1, 2, 3, 4], ddof=0); m.cov(x, fweights=[1, 1, 1, 0.5]); m.ptp(x, 0); x.argmin(1)
m.corrcoef(x.real, dtype="float32"); n < x[::-1]; n >= x[0]; m.maximum(n, x[0]); m.fmin(n, x[0])
n.max(1); x.min(); n.argmax(0); m.clip(x, x[0], 3); m.minimum.accumulate(x, 1); x[x != 2].max()
m.nan_to_num(n, nan=x[0].real); m.cross(x[:, :2], x[:, 2:].T, 0, 1, 0); m.linalg.matrix_rank(v)
m.matmul(x[..., None], x[:, :2, None], axes=[(1, 0), (0, 1), (2, 0)]); m.vecdot(x, x, keepdims=True)
m.einsum("ij->i", x.real, dtype="int8", casting="unsafe"); m.pad(x, {-1: (1, 2)}, "edge")
m.pad(v, (11, 2), "reflect", reflect_type="odd"); m.pad(x, (1, 9), "symmetric", reflect_type="odd")
m.pad(x, 1, lambda line, pair, axis, named: line.put(0, axis + named["k"]), k=3)
m.clip(a=x, a_min=1, a_max=2); m.eye(N=2, M=3); m.tile(v, reps=2); m.zeros(2, like=None)
m.ones_like(x, None, "K", True, (2,)); m.array(object=v, subok=True); m.sum(x, a=x); m.sum(x, b=1)
m.subtract.reduce(x, 1); m.subtract.reduce(x, (0, 1)); m.divide.accumulate(x + 1); m.less.reduce(x)
m.fmax.reduce(n, None); m.hypot.reduce(x * 1.0, 1, keepdims=True); m.bitwise_and.reduce(x[:0])
m.logical_xor.reduce(x, 1); m.gcd.accumulate(v * 6); m.logaddexp.accumulate(x * 1.0, 1)
m.subtract.reduce(x, 1, initial=9, where=x != 2); m.fmin.reduce(x, initial=3, where=x != 0)
m.bitwise_xor.reduce(x, where=x != 1); m.fmax.reduce(x[:0]); m.add.reduce(x, initial=2, where=x > 1)
m.logical_or.reduce(x, initial=True); m.add.reduceat(x, [0, 3, 1, 1], 1); m.add.reduceat(v, [5])
m.maximum.reduceat(m.tile(v, 5), [0, 7, 8, 2]); m.subtract.reduceat(v, [1, 4, 0]); m.sin.reduce(v)
m.negative.at(v, [0, 1, 0, 0]), v; m.subtract.at(x, ([0, 0], [1, 1]), 2), x; m.add.at(v, [0])
m.power.at(x, [2, 0, 2], [[2], [1], [3]]), x; m.divmod.outer(v, v + 1); m.sin.outer(v, v)
[(f.nin, f.nout, f.identity, f.signature) for f in (m.sin, m.add, m.modf, m.matmul, m.maximum)]
"""
CASES = [call.strip() for line in CALLS.splitlines() for call in line.split(";") if call.strip()]
# With arguments that are empty or have no axes.
EDGES = """
m.delete(e, []); m.insert(e, 0, 1); m.resize(e, 3); m.trim_zeros(e); m.union1d(e, s)
m.setxor1d(e, e); m.intersect1d(e, e); m.ediff1d(s); m.trapezoid(e); m.unwrap(e); m.vander(e, 2)
m.diagflat(s); m.i0(s); m.sinc(s); m.select([s > 0], [s]); m.choose(0, [s]); m.extract(s, s)
m.digitize(s, e); m.block([s, e]); m.lexsort([e]); m.packbits(e.astype(bool)); m.nanmedian(s)
m.nanquantile(s, 0.5); m.nanargmax(e); m.r_[s, e]; m.polyder(s[None]); m.poly(e); m.roots(e)
m.cbrt(e); m.fmod(s, e); m.frexp(s); m.isreal(s); m.put(e, [], []), e; m.putmask(s, True, 1), s
m.piecewise(s, [s > 0], [m.negative, 1]); e.max(initial=1); m.unique(m.zeros((2, 0)), axis=0)
s.sum(0); s.max(-1); s.flat[0]; e.tobytes(); m.indices(()); s.squeeze(0); s.argsort(); s.argmax(0)
e.view("uint8"); s.view("int64"); s.view("int8"); m.add.reduceat(e, []); m.hypot.accumulate(e)
"""
EDGE_CASES = [
    call.strip() for line in EDGES.splitlines() for call in line.split(";") if call.strip()
]


def inputs(m, dtype):
    """Views that are not contiguous."""
    x = m.asarray(small(dtype, (4, 6), seed=1, high=5))[:, ::2].T
    v = m.asarray(small(dtype, 5, seed=2, high=5))[::-1]
    n = x.copy()
    if dtype[0] in "fc":
        n[0, 1] = n[2, 1:3] = np.nan
    return {"m": m, "x": x, "v": v, "n": n, "e": v[:0].copy(), "s": m.asarray(2.5).astype(dtype)}


def outcome(text, m, dtype):
    try:
        with warnings.catch_warnings(action="ignore"):
            return eval(text, inputs(m, dtype))
    except (IndexError, TypeError, ValueError) as error:
        return error


def assert_alike(got, want):
    if isinstance(want, Exception):
        kinds = [kind for kind in (IndexError, TypeError, ValueError) if isinstance(want, kind)]
        assert isinstance(got, tuple(kinds)), (got, want)
    elif isinstance(got, Exception):
        raise got
    elif isinstance(want, list | tuple):
        assert isinstance(got, list | tuple)
        for ours, theirs in zip(got, want, strict=True):
            assert_alike(ours, theirs)
    elif isinstance(got, xp.Array):
        is_wide = (
            np.asarray(want).dtype in ("float64", "complex128")
            and got.dtype == np.asarray(want).dtype
        )
        assert_same(got, want, ulps=64, atol=1e-12 if is_wide else 1e-5)
    else:
        assert got == want and not isinstance(want, np.ndarray)


def compare(text, dtypes):
    for dtype in dtypes if re.search(r"\b[xvnes]\b", text) else dtypes[:1]:
        try:
            assert_alike(outcome(text, xp, dtype), outcome(text, np, dtype))
        except Exception as error:
            error.add_note(f"in {dtype}")
            raise


@each("text", CASES)
def test_numpys_result(text):
    compare(text, ["float64", "float32", "int32", "complex128"])


@each("text", [text for text in CASES if re.search("bits|gcd|lcm|fmod|bitwise|ramp", text)])
def test_narrow_and_unsigned_integers(text):
    compare(text, ["uint8", "int16", "uint64"])


@each("text", EDGE_CASES)
def test_empty_and_0d(text):
    compare(text, ["float64"])


METHODS = """inverted_cdf averaged_inverted_cdf closest_observation interpolated_inverted_cdf hazen
    weibull linear median_unbiased normal_unbiased lower higher midpoint nearest"""


@each("method", METHODS.split())
def test_each_method_of_nanquantile(method):
    host = np.where(np.tri(9, 8, -1), np.nan, small("float32", (9, 8), high=99))
    levels = np.arange(9, dtype=np.float32) / 8
    with pytest.warns(RuntimeWarning):
        want = np.nanquantile(host, levels, 1, method=method).astype(np.float32)
    assert_same(xp.nanquantile(xp.asarray(host), levels, 1, method=method), want, ulps=16)


@each("name", ["cbrt", "frexp", "modf", "spacing", "i0", "sinc"])
@each("dtype", ["float32", "float64"])
def test_floats_of_every_size(name, dtype):
    far = 80 if name in ("i0", "sinc") else float(np.finfo(dtype).max) / 2
    sizes = np.geomspace(1e-25, far, 200)
    host = np.r_[sizes, -sizes, 0, np.nan, [np.inf] * (far > 80)].astype(dtype)
    with np.errstate(all="ignore"):
        want = np.i0(host.astype(float)).astype(dtype) if name == "i0" else getattr(np, name)(host)
    assert_alike(getattr(xp, name)(xp.asarray(host)), want)


def test_every_composition_is_tested():
    source = inspect.getsource(inspect.getmodule(compare))
    for module in (xp, xp.linalg):
        for name in module.__all__:
            if getattr(getattr(module, name), "__module__", "").startswith("glarray._composed"):
                assert re.search(rf"\.{name}\b", source), name


@each(
    "text, error",
    [
        ("rot90(x, axes=(0, 5))", IndexError),
        ("union1d(x, object())", TypeError),
        ("vsplit(x, 2)", ValueError),
        ("pad(x, 1, 'maximum', stat_length=0)", ValueError),
        ("put([1], 0, 1)", TypeError),
        ("polyfit(x, x, 1)", TypeError),
    ],
)
def test_an_error_names_the_function_that_was_called(text, error):
    with pytest.raises(error, match=f"^{text.partition('(')[0]}: "):
        eval(f"m.{text}", inputs(xp, "float32"))


def test_a_strided_view_stays_inside_its_array():
    with pytest.raises(ValueError, match="reaches outside"):
        xp.lib.stride_tricks.as_strided(xp.ones(4, xp.int8), (3,), (2,))


@each("module", [np, xp])
def test_files_go_both_ways(module, tmp_path):
    host = small("float32", (3, 2))
    x, path = xp.asarray(host), tmp_path / "x"
    module.save(path, x)
    assert_same(xp.load(tmp_path / "x.npy"), host)
    for write in (module.savez, module.savez_compressed):
        write(path, x, total=x.sum())
        with xp.load(tmp_path / "x.npz") as archive:
            assert sorted(archive) == ["arr_0", "total"]
            assert_same(archive["total"], host.sum())
    module.savetxt(path, x, delimiter=",", header="a,b")
    assert_same(xp.loadtxt(path, xp.float32, delimiter=","), host)
    x.T.tofile(path)
    assert_same(xp.fromfile(path, xp.float32), host.T.ravel())


def test_text_with_gaps_and_text_that_is_no_number():
    table = xp.genfromtxt(io.StringIO("1,\r\n3,4\r\n"), xp.float32, delimiter=",")
    assert_same(table, np.float32([[1, np.nan], [3, 4]]))
    assert_same(xp.fromstring("1 2", xp.int8, sep=" "), np.int8([1, 2]))
    with pytest.raises(TypeError, match=r"only numbers .* use numpy\.loadtxt"):
        xp.loadtxt(io.StringIO("a b"), str)


def test_the_assertions_take_arrays():
    x = xp.arange(3)
    xp.testing.assert_equal({"x": [x]}, {"x": [np.arange(3)]})
    with pytest.raises(AssertionError, match="Not equal to tolerance"):
        xp.testing.assert_allclose(x, x + 1)
