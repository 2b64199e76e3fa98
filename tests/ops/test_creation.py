import array

import numpy as np
import pytest
from support import ALL, NUMERIC, agree, assert_same, default, sample, special

import glarray as xp

each = pytest.mark.parametrize


@each("dtype", ALL)
def test_host_data_comes_back_bit_for_bit(dtype):
    for size in (0, 5, 70_001):
        host = sample("uint8", size * np.dtype(dtype).itemsize)
        host = host < 128 if dtype == "bool" else host.view(dtype)
        assert np.asarray(xp.asarray(host)).tobytes() == host.tobytes()


@each(
    "source",
    [
        True,
        3,
        2.5,
        1j,
        [],
        [[]],
        [1, 2.5],
        [(1, 2), [3, True]],
        range(4),
        [2**63],
        array.array("h", [1]),
    ],
    ids=repr,
)
def test_asarray_of_python_data(source):
    assert_same(xp.asarray(source), np.asarray(source))


def test_asarray_of_unusual_numpy_arrays():
    host = sample("int32", (4, 6))
    for source in (host.T, host[::-1, ::2], host.astype(">i4"), np.broadcast_to(host[0], (3, 6))):
        assert_same(xp.asarray(source), source.astype(np.int32))
    assert_same(xp.asarray(np.float16([1.5])), np.float32([1.5]))
    assert_same(xp.asarray(np.uint8([0, 2]).view(bool)).astype(xp.int8), np.int8([0, 1]))


def test_asarray_of_nested_arrays():
    def program(xp, x):
        return [
            xp.asarray([x, x + 1]),
            xp.asarray([[x[0], x[2]], (x[1], x[1])]),
            xp.asarray([x[0], 2]),
        ]

    agree(program, sample("float32", 3))


def test_asarray_copies_host_data_and_shares_its_own():
    host = np.zeros(3, np.int8)
    x = xp.asarray(host)
    host[0] = 1
    assert xp.asarray(x) is x and xp.asarray(x, dtype=xp.int8, copy=False) is x
    xp.asarray(x, copy=True)[1] = 1
    assert x.tolist() == [0, 0, 0]
    for call in (lambda: xp.asarray(host, copy=False), lambda: xp.asarray(x, "int16", copy=False)):
        with pytest.raises(ValueError, match="copy"):
            call()


@each("dtype", ALL)
def test_filled_arrays(dtype):
    value = special(dtype)[-1].item()

    def program(xp, x):
        return [
            xp.zeros((2, 3), dtype=dtype),
            xp.ones([6], dtype=dtype),
            xp.full(6, value, dtype=dtype),
            xp.zeros_like(x),
            xp.ones_like(x, shape=6),
            xp.full_like(x, value),
            xp.eye(2, 3, k=1, dtype=dtype),
            xp.tril(x),
            xp.triu(x, k=1),
        ]

    agree(program, sample(dtype, (2, 3)))
    for x in (xp.empty((2, 3), dtype=dtype), xp.empty_like(xp.zeros((2, 3), dtype=dtype))):
        assert (np.asarray(x).shape, x.dtype) == ((2, 3), dtype)


def test_fill_values_choose_the_dtype_and_may_be_arrays():
    def program(xp, row):
        values = [True, 7, 0.5, 1j, np.int8(3), row, row[0]]
        return [xp.zeros(()), *(xp.full((2, 3), value) for value in values)]

    agree(program, sample("int16", 3))


@each("dtype", NUMERIC)
def test_arange_in_every_dtype(dtype):
    agree(lambda xp: [xp.arange(100, 3, -7, dtype=dtype), xp.arange(0, dtype=dtype)])


@each("arguments", [(5,), (5, 2), (-3, 9, 4), (7, 8), (0.5, 3), (1, -1, -0.25), (np.int32(3),)])
def test_arange(arguments):
    assert_same(xp.arange(*arguments), np.arange(*[np.asarray(a).item() for a in arguments]))


def test_arange_reaches_the_ends_of_a_dtype():
    want = np.array([2**64 - 1, 2**63 - 1], np.uint64)
    assert_same(xp.arange(2**64 - 1, 0, -(2**63), dtype=xp.uint64), want)
    assert_same(xp.arange(-128, 128, 255, dtype=xp.int8), np.int8([-128, 127]))


def test_linspace():
    def program(xp, start):
        return [
            xp.linspace(0, 1),
            xp.linspace(2, 7, 1),
            xp.linspace(2, 7, 0),
            xp.linspace(1, 9, 8, endpoint=False),
            xp.linspace(1, 2 + 1j, 5),
            xp.linspace(-4, 4, 17, dtype="int32"),
            xp.linspace(start, 9, 4),
        ]

    agree(program, np.float32([1, 2]), ulps=2)
    ends = xp.linspace(0.1, 0.7, 7, dtype=xp.float32)[::6]
    assert_same(ends, np.float32([0.1, 0.7]))


@each("k", [-(10**12), -2, 0, 1, 10**12])
def test_diagonals_may_lie_anywhere(k):
    near = max(min(k, 9), -9)
    host = sample("int32", (2, 4, 3))
    assert_same(xp.eye(4, k=k), np.eye(4, k=near))
    assert_same(xp.tril(xp.asarray(host), k=k), np.tril(host, near))
    assert_same(xp.triu(xp.asarray(host[0, 0]), k=k), np.triu(host[0, 0], near))


@each("indexing", ["xy", "ij"])
def test_meshgrid_gives_writable_arrays(indexing):
    def program(xp, *vectors):
        grids = xp.meshgrid(*vectors, indexing=indexing)
        grids[0][0, 0, 0] = 1
        return [*grids, *vectors, *xp.meshgrid(vectors[0], indexing=indexing)]

    agree(program, sample("int32", 2), sample("float32", 3), sample("int32", 4))


def test_dtypes_have_numpys_spellings():
    for spelling in (xp.float32, np.float32, np.dtype("float32"), "float32", "f4"):
        assert xp.zeros(1, dtype=spelling).dtype is xp.float32
    for kind in (bool, int, float, complex):
        assert xp.zeros(1, dtype=kind).dtype == default(np.dtype(kind).name)


def test_dtypes_compare_and_hash_as_numpys():
    for name in ALL:
        ours, theirs = getattr(xp, name), np.dtype(name)
        for other in [*ALL, *map(np.dtype, ALL), np.float32, np.int64, float, int, bool, complex]:
            assert (ours == other) == (other == ours) == (theirs == other) != (ours != other)
        assert {theirs: name}[ours] == name and np.dtype(ours) == theirs
        for attribute in ("name", "kind", "char", "itemsize", "type", "hasobject", "fields"):
            assert getattr(ours, attribute) == getattr(theirs, attribute)
        assert ours not in (None, "nonsense", object, 3)


def test_calling_a_dtype_converts():
    assert type(xp.float32(1.5)) is np.float32
    assert_same(xp.int8(xp.asarray([1.5])), np.int8([1]))


def test_limits_kinds_and_casting_rules():
    kinds = ["bool", "signed integer", "unsigned integer", "integral", "real floating"]
    for name in ALL:
        dtype = getattr(xp, name)
        for kind in [*kinds, "complex floating", "numeric", ("bool", "integral")]:
            assert xp.isdtype(dtype, kind) == np.isdtype(np.dtype(name), kind)
        assert [xp.can_cast(dtype, to) for to in ALL] == [np.can_cast(name, to) for to in ALL]
        if name != "bool":
            info = "iinfo" if "int" in name else "finfo"
            for field, value in vars(getattr(xp, info)(dtype)).items():
                assert value == getattr(getattr(np, info)(name), field)


def test_inspection():
    info, x = xp.__array_namespace_info__(), xp.zeros(1)
    assert x.__array_namespace__() is x.__array_namespace__(api_version="2023.12") is xp
    assert x.device is info.default_device() and x.to_device(x.device) is x
    assert info.default_dtypes()["real floating"] is x.dtype
    assert list(info.dtypes(kind="real floating")) == ["float32", "float64"]
    assert xp.zeros((1,) * info.capabilities()["max dimensions"]).size == 1


def test_arange_with_a_step_beyond_its_length_has_the_start():
    agree(lambda m: [m.arange(0, 1, m.inf), m.arange(0, -1, -m.inf), m.arange(0, -1, m.inf)])


@pytest.mark.parametrize(
    "key",
    [
        np.s_[:4],
        np.s_[1:9:3, -2:1],
        np.s_[0:1:5j, 2:4],
        np.s_[0:1:0.25,],
        np.s_[:2, :0, :3],
        np.s_[0:1:3j],
        np.s_[np.int32(1) : np.int32(3), :2],
        np.s_[0 : 1 : np.complex64(3j), :1],
    ],
    ids=str,
)
def test_mgrid(key):
    want = np.mgrid[key]
    assert_same(xp.mgrid[key], want.astype(default(want.dtype.name)))


def test_mgrid_has_a_zero_where_numpy_has():
    assert float(xp.mgrid[-1:1:0.1, :1][0, 10, 0]) == 0
    with pytest.raises(ValueError, match="mgrid: a step of 1 does not lead from 3 to 0"):
        xp.mgrid[3:0, :2]


def test_mgrid_takes_only_slices_with_a_stop():
    for key in (3, np.s_[1:], np.s_[:2, 1]):
        with pytest.raises(TypeError, match="mgrid: each index must be a slice with a stop"):
            xp.mgrid[key]


def test_ndarray_makes_an_array_to_write_into():
    x = xp.ndarray((2, 3), dtype=xp.int16)
    x[...] = 4
    assert_same(x, np.full((2, 3), 4, np.int16))
    assert xp.ndarray(3).dtype == xp.empty(3).dtype
    with pytest.raises(TypeError, match="ndarray: glarray does not have the argument buffer"):
        xp.ndarray(1, buffer=bytes(8))


def test_setting_the_shape_changes_only_that_view():
    x = xp.arange(6, dtype=xp.int32)
    view = x[:]
    view.shape = 2, -1
    view[1, 0] = 9
    assert (x.shape, view.shape, int(x[3])) == ((6,), (2, 3), 9)
    with pytest.raises(ValueError, match="cannot turn shape"):
        view.shape = 5
    with pytest.raises(AttributeError, match="without a copy"):
        view.T.shape = 6
