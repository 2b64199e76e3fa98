"""Views in another dtype see every write to their array, and the other way round."""

import gc

import numpy as np
import pytest
from support import agree, small

import glarray as xp

each = pytest.mark.parametrize
DTYPES = ["complex64", "complex128"]
PROGRAMS = """
m.real(z)[:] = 0
z.imag[1:, ::2] += 5; z.real *= 2
r = z.T[1].real; z += 1; r[0] = 7; z[0] = r[1]; seen = r
a, b = z.real, z.real; z = z.imag; a[0] = 9; seen = b
v = z.view(z.real.dtype); v[:, 1] = 3; z.imag[0] = 8; seen = v
r = z.view(z.real.dtype).view(z.dtype).imag; r[...] = 4; z[1] = 2j; seen = r
b = z.view("uint8"); z[0, 0] = 0; b[1, : z.itemsize] = b[2, : z.itemsize]; seen = b
w = z.real.copy().ravel(); c = w[1:5].view(z.dtype); c *= 1j; w[2] = 6; seen = m.append(w, c)
w = z.real.astype("uint8").ravel(); q = w[1:9].view("i4"); q += 1; w[3] = 0; seen = m.append(w, q)
r = z.real; m.add.at(r, [0, 0], 1); r[r > 5] = 0; m.negative(r, out=z.imag); r.sort(0); seen = r
c = z.copy(); r = z.real; c += 1; r += 2; seen = c
r = z.real.ravel(); c = m.ascontiguousarray(z.imag); r[0] = c[0] = 9; z += 1; seen = m.append(r, c)
s = z[0, 0].real; z[0, 0] = 9; seen = s
y = z[0, 0, ...]; y.real[...] = 5; y.imag = 6
"""


@each("dtype", DTYPES)
@each("text", PROGRAMS.strip().splitlines())
def test_writes_go_both_ways(text, dtype):
    def program(m, z):
        names = {"m": m, "z": z, "seen": z}
        exec(text, names)
        return names["z"], names["seen"]

    agree(program, small(dtype, (3, 4)))


def test_a_part_does_not_keep_the_complex_values():
    gc.collect()
    before = xp.memory().in_use
    part = (xp.arange(1 << 16, dtype=xp.float32) * 1j).imag
    xp.evaluate(part)
    assert xp.memory().in_use - before < 2 * part.nbytes


def test_a_view_as_booleans_is_read_only():
    with pytest.raises(ValueError, match="read-only"):
        xp.full(2, 200, xp.uint8).view(bool)[0] = False


def test_the_parts_of_a_broadcast_are_read_only():
    with pytest.raises(ValueError, match="read-only"):
        xp.broadcast_to(xp.ones(1, xp.complex64), 3).real[0] = 1


def test_host_memory_is_shared_only_once_the_parts_are_gone():
    z = xp.ones(2, xp.complex64)
    part = z.real
    with pytest.raises(BufferError, match="real part"):
        np.from_dlpack(z, copy=False)
    del part
    export = np.from_dlpack(z, copy=False)
    export[0] = 3
    assert z.real.tolist() == [3, 1]
    with pytest.raises(ValueError, match="read-only"):
        z.real[0] = 1
