import pickle

import numpy as np
import pytest
from support import agree, assert_same, small

import glarray as xp

each = pytest.mark.parametrize
HOST = small("float32", (3, 4), low=1)


def through_numpy(program, *inputs, ulps=0):
    agree(lambda _, *arrays: program(*arrays), *inputs, ulps=ulps)


def test_ufuncs_stay_on_the_gpu():
    def program(x):
        return [np.sin(x), np.absolute(x), np.power(2, x), HOST - x, x @ HOST.T, HOST.T @ x]

    through_numpy(program, HOST, ulps=4)
    through_numpy(lambda n: [np.add(n, 100, dtype="int32"), np.invert(n)], small("int8", 3) + 90)


def test_functions_take_numpys_arguments():
    def program(x):
        return [
            np.concatenate([x, HOST], 1),
            np.sum(x, 0, None, None, True),
            np.std(a=x, axis=1, ddof=1),
            np.clip(x, a_min=2, a_max=None),
            np.reshape(x, (4, 3), order="C"),
            np.where(x > 2, x, 0),
            np.argsort(x, 0, kind="stable"),
            np.repeat(x, 2, 1),
            np.tile(A=x, reps=2),
            np.take(x, [1], 1),
            np.zeros_like(x, np.int8),
            np.ones_like(x, order="C"),
            np.pad(x, 1, constant_values=2),
            np.einsum("ij->j", x),
            np.dot(x, x.T),
            np.linalg.norm(x, axis=0),
            np.fft.fftshift(x, 0),
            np.ones(2, np.int8, like=x),
            np.asarray(HOST, like=x),
        ]

    through_numpy(program, HOST, ulps=4)
    x = xp.asarray(HOST)
    assert (np.shape(x), np.result_type(x, 1.0), np.allclose(x, HOST)) == ((3, 4), np.float32, True)


def test_out_is_written_and_returned():
    def program(x):
        results = [x * 0 for _ in range(4)]
        assert np.add(x[0], 1, out=results[0]) is results[0]
        np.divide(1, x, out=results[1], where=x > 3)
        np.max(x, axis=0, out=results[2][1])
        np.matmul(x, x.T, out=results[3][:, 1:])
        return results

    through_numpy(program, HOST)
    agree(lambda xp, x: [xp.multiply(x, 2, out=x), xp.sqrt(x[0], x[1]), x], HOST)


def test_a_numpy_array_may_be_the_target():
    target = HOST.copy()
    target += xp.asarray(HOST)
    assert type(target) is np.ndarray
    np.testing.assert_array_equal(target, 2 * HOST)


def test_an_out_that_does_not_fit_is_refused():
    x = xp.asarray(HOST)
    with pytest.raises(TypeError, match="int32"):
        np.add(x, 1, out=x.astype("int32"))
    for call in (lambda: np.add(x, 1, out=x[0]), lambda: np.sum(x, out=x[0])):
        with pytest.raises(ValueError, match=r"\(4,\)"):
            call()
    assert_same(x, HOST)


@each("module", [np, xp], ids=["numpy", "glarray"])
def test_ufunc_methods(module):
    def program(namespace, x):
        m = module if namespace is xp else np
        results = [m.add.reduce(x), m.minimum.reduce(x, axis=1, keepdims=True)]
        results += [m.maximum.accumulate(x, axis=1), m.logical_and.accumulate(x > 2)]
        results += [m.multiply.accumulate(x), m.subtract.outer(x, x[0])]
        m.add.at(x, ([0, 0, 2], [1, 1, 3]), x[1, :3])
        m.maximum.at(x[1], [0, 0], [20, 10])
        return [*results, x]

    agree(program, HOST)


def test_a_ufunc_pickles_by_name():
    assert pickle.loads(pickle.dumps(xp.add)) is xp.add


@each(
    "call",
    [
        np.isnat,
        np.emath.sqrt,
        np.frompyfunc(abs, 1, 1),
        lambda x: np.sort(x, order="field"),
    ],
)
def test_what_is_missing_raises_and_names_the_way_out(call):
    with pytest.raises(TypeError, match=r"np\.asarray"):
        call(xp.asarray(HOST))


def test_another_librarys_array_gets_its_turn():
    class Foreign:
        def __array_ufunc__(self, *arguments, **keywords):
            return "mine"

        __array_function__ = __array_ufunc__

    x = xp.ones(2)
    assert np.add(x, Foreign()) == np.concatenate([x, Foreign()]) == "mine"


def test_broadcasting_against_objects_leaves_each_where_it_is():
    ours, theirs = np.broadcast_arrays(xp.asarray(HOST), None)
    assert_same(ours, HOST)
    assert theirs.tolist() == [[None] * 4] * 3


def test_a_mask_is_never_dropped():
    with pytest.raises(ValueError, match="mask"):
        xp.ones(2) + np.ma.masked_array([1, 2], [True, False])


def test_a_wider_out_widens_the_accumulator():
    whole, out = xp.asarray([10**9] * 3, dtype=xp.int32), xp.zeros(3, dtype=xp.float32)
    assert_same(np.cumprod(whole, out=out), np.float32([1e9, 1e18, 1e27]), ulps=2)
    assert_same(np.multiply.reduce(whole, out=out[0, ...]), np.float32(1e27), ulps=2)
    assert np.sum(whole.astype(xp.uint64), out=np.zeros((), np.int64)) == 3 * 10**9


@each("dtype", ["float64"])
@pytest.mark.native_doubles
def test_floats_are_added_in_the_precision_of_out(dtype):
    assert np.sum(xp.asarray([1e8, 1, -1e8], dtype=xp.float32), out=np.zeros((), dtype)) == 1
    large = xp.full(2, 2.0**127, dtype=xp.float32)
    assert float(np.mean(large, out=xp.zeros((), dtype))) == 2.0**127


@each("dtype", ["float32", "float64"])
@each("function", [np.var, np.std, np.nanvar, np.nanstd])
def test_a_real_dtype_leaves_a_variance_its_imaginary_parts(function, dtype):
    z = xp.asarray([1 + 1j, 1 - 1j], dtype=xp.complex64)
    assert_same(function(z, dtype=dtype), np.ones((), dtype))
    assert function(z, out=np.zeros((), dtype)) == 1


def test_an_integer_scalar_repeats_a_list_and_an_array_multiplies_it():
    two = xp.max(xp.asarray([1, 2]))
    assert ([0, 1] * two, two * (0, 1)) == ([0, 1, 0, 1], (0, 1, 0, 1))
    assert ([0, 1] * xp.asarray(2)).tolist() == [0, 2]


def test_a_masked_array_in_a_list_is_refused():
    with pytest.raises(ValueError, match="lose its mask"):
        xp.asarray([[np.ma.array([1, 2], mask=[0, 1])]])
    assert xp.asarray([np.ma.array([True, False])]).tolist() == [[True, False]]
