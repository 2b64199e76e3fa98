"""A 0-d result is a scalar, whose name ``+=`` rebinds, exactly where NumPy's is."""

import copy
import pickle

import numpy as np
import pytest

import glarray as xp


def test_an_unpickled_total_still_rebinds_under_augmented_assignment():
    total = first = pickle.loads(pickle.dumps(xp.sum(xp.ones(2))))
    total += 1
    assert float(first) == 2


def test_a_0d_result_of_where_is_updated_in_place():
    x = alias = xp.where(xp.asarray(True), xp.asarray(1.0), 2.0)
    alias += 1
    assert float(x) == 2


def is_updated_in_place(result):
    assert result.shape == ()
    alias = result
    alias *= alias
    return alias is result


OF_ONE_VALUE = """
    m.where(x>0,x,2) m.where(True,x,x) m.isin(x,[1]) m.tensordot(x,x,0) m.flip(x) m.pad(x,1)
    m.reshape(x,()) m.squeeze(x) m.transpose(x) m.permute_dims(x,()) m.roll(x,1) m.real(x)
    m.unique_inverse(x)[1] m.unique_all(x)[2] m.median(x,keepdims=True) m.quantile(x,0.5) m.copy(x)
    m.asarray(x) m.zeros_like(x) m.dot(x,x) m.clip(x,0,1) m.sum(x) m.negative(x) x.conj() x.T x[()]
    x[...] x.reshape(()) x.squeeze() x.copy() x.astype(x.dtype) copy.deepcopy(x)
    pickle.loads(pickle.dumps(x))
"""
OF_A_VECTOR = """
    m.tensordot(x,x,1) m.linalg.tensordot(x,x,axes=1) m.dot(x,x) m.inner(x,x) m.vecdot(x,x) x@x
    m.take(x,0) m.median(x) x[0] x[0,...] m.squeeze(x[:1]) m.reshape(x[:1],())
"""
OPERANDS = {"scalar": lambda x: x[0], "0-d array": lambda x: x[0, ...], "vector": lambda x: x}


@pytest.mark.parametrize(
    "expression, operand",
    [
        *((text, kind) for text in OF_ONE_VALUE.split() for kind in ("scalar", "0-d array")),
        *((text, "vector") for text in OF_A_VECTOR.split()),
    ],
)
def test_a_result_is_a_scalar_where_numpys_is(expression, operand):
    def result(m):
        x = OPERANDS[operand](m.asarray([2, 3], dtype=m.float32))
        return eval(expression, {"m": m, "x": x, "copy": copy, "pickle": pickle})

    assert is_updated_in_place(result(xp)) == isinstance(result(np), np.ndarray)
