import copy
import gc
import operator
import pickle
from pathlib import Path

import numpy as np
import pytest
from support import ALL, assert_same, sample, special

import glarray as xp

each = pytest.mark.parametrize


@each("dtype", ALL)
def test_round_trips(dtype):
    host = special(dtype)[::-1]
    x = xp.asarray(special(dtype))[::-1]
    for clone in (
        xp.from_dlpack(np.from_dlpack(x)),
        xp.from_dlpack(x, copy=True),
        pickle.loads(pickle.dumps(x)),
        copy.copy(x),
        copy.deepcopy(x),
        xp.asarray(x.tolist(), dtype=dtype),
    ):
        assert_same(clone, host)
        clone[...] = 1
    assert_same(x, host)
    assert pickle.loads(pickle.dumps(x.dtype)) is copy.deepcopy(x.dtype) is x.dtype


def test_a_stored_pickle_of_format_1_loads():
    stored = Path(__file__).parent / "data" / "format_1.pickle"
    matrix, scalar, dtype = pickle.loads(stored.read_bytes())
    assert_same(matrix, np.int16([[1, 4], [-2, 5], [3, -300]]))
    assert_same(scalar, np.complex64(1.5 - 2j))
    assert dtype is xp.uint8


def test_a_pickle_of_a_later_format_is_refused():
    with pytest.raises(ValueError, match="upgrade"):
        xp.restore_array(2, "int8", (1,), b"\0")


def test_numpy_gets_a_copy():
    x = xp.zeros(3, dtype=xp.int8)
    np.asarray(x)[0] = 1
    np.from_dlpack(x)[1] = 1
    assert np.asarray(x, np.float32).tolist() == [0, 0, 0]
    with pytest.raises(ValueError, match="copy"):
        np.asarray(x, copy=False)


def test_an_export_without_a_copy_stays_shared_while_it_lives():
    x = xp.arange(6, dtype=xp.int32)
    shared = np.from_dlpack(x[1::2], copy=False)
    before = x + 0
    shared[0] = 10
    x[3] = 30
    assert shared.tolist() == [10, 30, 5]
    assert (x + 0).tolist() == [0, 10, 2, 30, 4, 5]
    shared[2] = 50
    del shared
    gc.collect()
    x += 1
    assert x.tolist() == [1, 11, 3, 31, 5, 51]
    assert before.tolist() == [0, 1, 2, 3, 4, 5]


def test_dlpack_refuses_what_it_cannot_do():
    x = xp.zeros(2)
    assert x.__dlpack_device__() == (1, 0) and xp.from_dlpack(x, copy=False) is x
    with pytest.raises(BufferError, match="CPU"):
        x.__dlpack__(dl_device=(2, 0))
    with pytest.raises(BufferError, match="copy"):
        xp.from_dlpack(np.zeros(2), copy=False)


@each("dtype", ALL)
def test_elements_become_python_scalars(dtype):
    host = sample(dtype, 3)
    x, want = xp.asarray(host)[1], host[1].item()
    assert type(x.item()) is type(want) and x.item() == want
    assert (bool(x), complex(x), f"{x:>30}") == (bool(want), complex(want), f"{want:>30}")
    if not isinstance(want, complex):
        assert (int(x), float(x), round(x)) == (int(want), float(want), round(want))
    if type(want) is int:
        assert operator.index(x) == want
    assert want in xp.asarray(host)


def test_only_one_element_becomes_a_scalar():
    x = xp.ones(2)
    for convert in (int, float, complex, operator.index, "{:.2f}".format):
        with pytest.raises(TypeError):
            convert(x)
    for convert in (bool, xp.Array.item):
        with pytest.raises(ValueError, match=r"\(2,\)"):
            convert(x)
    for convert in (len, iter, operator.index):
        with pytest.raises(TypeError):
            convert(x[0])


@each("shape", [(), (0,), (2, 3), (2000,), (7, 8, 30)])
def test_str_is_numpys(shape):
    host = sample("int16", shape)
    assert str(xp.asarray(host)) == f"{xp.asarray(host)}" == str(host)


def test_repr():
    assert repr(xp.eye(2, dtype=xp.int8)) == "Array([[1, 0],\n       [0, 1]], dtype=int8)"
    assert repr(xp.asarray(1.5, dtype=xp.float32)) == "Array(1.5, dtype=float32)"
    assert repr(xp.zeros((0, 2), dtype=xp.bool)) == "Array([], shape=(0, 2), dtype=bool)"
    assert repr(xp.ones(5000, dtype=xp.uint8)) == (
        "Array([1, 1, 1, ..., 1, 1, 1], shape=(5000,), dtype=uint8)"
    )
