"""``out``, ``where``, ``dtype`` and ``order`` mean the same in every spelling of a call."""

import contextlib
import inspect
import pickle

import numpy as np
import pytest
from support import agree, assert_same, small

import glarray as xp
from glarray._api.numpy_signatures import RENAMED, SIGNATURES, signature_of

each = pytest.mark.parametrize
HOST = small("float32", (3, 4), low=1)
NAMESPACES = {
    "numpy": (np, xp),
    "numpy.fft": (np.fft, xp.fft),
    "numpy.linalg": (np.linalg, xp.linalg),
}

WITH_OUT = """
    m.sum(x,0,out=o) m.sum(x,0,None,o,True) m.prod(x,1,out=o) m.mean(x,out=o) m.var(x,0,None,o,1)
    m.std(x,1,out=o) m.max(x,0,o) m.min(x,out=o,keepdims=True) m.all(x,0,o) m.any(x,1,out=o)
    m.argmax(x,0,o) m.argmin(x,1,out=o) m.cumsum(x,0,out=o) m.cumprod(x,1,out=o) m.ptp(x,0,o)
    m.cumulative_sum(x,axis=0,out=o) m.nansum(x,0,out=o) m.nanmax(x,0,o) m.nanmean(x,1,out=o)
    m.nanvar(x,0,out=o) m.nancumsum(x,out=o) m.median(x,0,o) m.quantile(x,0.5,1,o) m.trace(x,out=o)
    m.clip(x,2,3,o) m.round(x,0,o) m.take(x,[1,0],0,o) m.concatenate([x,x],1,o) m.stack([x,x],out=o)
    m.dot(x,x.T,o) m.matmul(x,x.T,o) m.vecdot(x,x,out=o) m.outer(x,x,o) m.einsum('ij->j',x,out=o)
    m.fft.fft(x,out=o) m.isposinf(x,o) m.fabs(x,o) m.fmax(x,2,o) m.add(x,x,out=(o,))
    m.add.reduce(x,0,out=o) m.maximum.accumulate(x,1,out=o) m.divide.outer(x[0],x[1],out=o)
    x.sum(0,out=o) x.prod(1,None,o) x.mean(out=o) x.var(0,out=o,ddof=1) x.std(1,out=o) x.max(0,o)
    x.min(1,o,True) x.all(0,o) x.any(out=o) x.argmax(0,o) x.argmin(1,o) x.cumsum(0,out=o)
    x.clip(2,3,o) x.round(0,o) x.dot(x.T,o)
"""


def run(text, m, x, o=None):
    return eval(text, {"m": m, "x": x, "o": o})


@each("text", WITH_OUT.split())
@each("module", [np, xp], ids=["numpy", "glarray"])
@each("holder", [np, xp], ids=["host", "device"])
def test_out_holds_numpys_result(text, module, holder):
    expected = np.asarray(run(text, np, HOST))
    out = holder.zeros(expected.shape, expected.dtype.name)
    assert run(text, module, xp.asarray(HOST), out) is out
    assert_same(xp.asarray(out), expected, ulps=8)


@each(
    "text",
    [
        "m.add(x, x[0], out=o, where=x > 3)",
        "m.sqrt(x, o, where=[True, False, True, False])",
        "m.negative(x[0], out=o)",
        "m.power(x, 2, out=o, where=False)",
        "m.multiply(x.astype('int8'), 100, dtype='int32')",
        "m.exp2(x.astype('int8'), dtype='float32', casting='same_kind', order='C')",
        "m.matmul(x.astype('int8') * 10, x.T.astype('int8'), dtype='int32')",
        "m.hypot.outer(x[0], x[1])",
        "m.zeros(3, 'int8', 'C')",
        "m.eye(2, dtype='int8', order='C')",
        "m.ones_like(x, order='K')",
        "m.reshape(x.T, -1, order='C')",
        "m.ravel(x.T, 'C')",
        "m.copy(x.T, order='C')",
        "m.array(x.T, order='C')",
        "x.T.reshape(2, 6, order='C') + x.T.flatten('C')[0] + x.copy('C').ravel('C')[1]",
    ],
)
def test_the_other_keywords_give_numpys_result(text):
    agree(lambda m, x: run(text, m, x, x * 0 - 1), HOST, ulps=4)


def test_asking_for_c_order_copies_only_a_view_that_lacks_it():
    def program(m, x):
        m.asarray(x.T, order="C")[0] = 0
        m.asarray(x[1], order="C")[0] = 0
        return x

    agree(program, HOST)
    with pytest.raises(ValueError, match="C order takes a copy"):
        xp.asarray(xp.asarray(HOST).T, order="C", copy=False)


@each(
    "text", ["m.median(x, 0, o)", "m.quantile(x, 0.5, 0, o)", "m.sqrt(x[0], o)", "x.mean(0, out=o)"]
)
@each("module", [np, xp], ids=["numpy", "glarray"])
def test_floats_are_not_truncated_into_out(text, module):
    out = xp.zeros(4, xp.int32)
    with pytest.raises(TypeError, match="float32 result in an out of int32"):
        run(text, module, xp.asarray(HOST), out)
    assert out.tolist() == [0] * 4


@each("text", ["m.sum(x, 0, out=o)", "m.add.reduce(x, 0, out=o)", "x.max(0, o)"])
def test_the_result_of_a_reduction_does_not_broadcast_to_out(text):
    for m in (np, xp):
        with pytest.raises(ValueError):
            run(text, m, m.asarray(HOST), m.zeros((3, 4), "float32"))


@each("module", [np, xp], ids=["numpy", "glarray"])
def test_what_is_missing_is_refused_in_every_spelling(module):
    with pytest.raises(TypeError, match=r"np\.asarray"):
        module.sort(xp.asarray(HOST), order="field")


def test_where_without_out_leaves_zeros():
    x = xp.asarray(HOST)
    assert_same(xp.add(x, x, where=x > 3), np.where(HOST > 3, 2 * HOST, 0))


def test_every_ufunc_of_numpys_is_an_object_here():
    for name, theirs in vars(np).items():
        if isinstance(theirs, np.ufunc) and name != "isnat":
            ours = getattr(xp, name)
            assert isinstance(ours, xp.ufunc), name
            assert (ours.nin, ours.nout, ours.identity) == (
                theirs.nin,
                theirs.nout,
                theirs.identity,
            )


def test_a_wider_out_widens_the_accumulator_of_a_method():
    whole, out = xp.full(3, 10**9, xp.int32), xp.zeros((), xp.float32)
    assert_same(whole.prod(out=out), np.float32(1e27), ulps=2)


@each("function", [xp.exp, xp.divide, xp.fabs, xp.fmax, xp.special.erf, xp.sum, xp.Array.fill])
def test_a_function_pickles_by_name(function):
    assert pickle.loads(pickle.dumps(function)) is function


def dispatched():
    """Each of NumPy's functions that reaches one of ours, where NumPy tells its signature."""
    for path, (theirs, ours) in NAMESPACES.items():
        for name in ours.__all__:
            function = getattr(theirs, name, None)
            if getattr(function, "__name__", "") != name or isinstance(function, np.ufunc | type):
                continue
            try:
                parameters = dict(inspect.signature(function).parameters)
            except ValueError:  # before NumPy 2.4, its functions written in C have none
                continue
            if parameters.pop("like", None) or hasattr(function, "_implementation"):
                own = inspect.signature(getattr(ours, name)).parameters
                yield pytest.param(SIGNATURES[path].get(name), parameters, own, id=f"{path}.{name}")


def positional(parameters):
    return [
        k for k, p in parameters.items() if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)
    ]


@each("row, theirs, ours", list(dispatched()))
def test_numpys_arguments_reach_the_right_parameters(row, theirs, ours):
    order = positional(theirs)
    if row is None:
        passes_on = any(p.kind is p.VAR_POSITIONAL and k == "options" for k, p in ours.items())
        assert positional(ours) == (order[:1] if passes_on else order)
        return
    names = [*(row.leading or ()), *row.named]
    for name, given in zip(names[: len(order)], order, strict=True):
        assert name == given or theirs[given].kind is inspect.Parameter.POSITIONAL_ONLY
    for name in row.named:
        assert (RENAMED.get(name, name) in ours) != (name in row.lacking), name


def shared_functions():
    pairs = [
        *NAMESPACES.values(),
        (np.emath, xp.emath),
        (np.random, xp.random),
        (np.lib.stride_tricks, xp.lib.stride_tricks),
        (np.ndarray, xp.Array),
        (np.random.Generator, xp.random.Generator),
        (np.random.RandomState, xp.random.RandomState),
    ]
    for theirs, ours in pairs:
        for name in dir(theirs):
            function, own = getattr(theirs, name), getattr(ours, name, None)
            if name[0] != "_" and inspect.isroutine(function) and own not in (None, function):
                with contextlib.suppress(ValueError):  # NumPy does not tell its signature
                    label = f"{theirs.__name__}.{name}"
                    yield pytest.param(name, inspect.signature(function), own, id=label)


@each("name, theirs, ours", list(shared_functions()))
def test_every_call_by_numpys_signature_fits(name, theirs, ours):
    """With all that it takes by position given so, and with as few as it allows."""
    parameters = [p for p in theirs.parameters.values() if p.kind is not p.VAR_KEYWORD]
    is_translated = hasattr(ours, "__wrapped__") and not inspect.ismethod(ours)
    for last in (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD):
        row = signature_of(getattr(ours, "__qualname__", name))
        values = {p.name: row.lacking.get(p.name, p.name) for p in parameters}
        arguments = tuple(values[p.name] for p in parameters if p.kind <= last)
        keywords = {
            p.name: values[p.name]
            for p in parameters
            if p.kind > last and p.kind is not p.VAR_POSITIONAL
        }
        if is_translated:
            arguments, keywords = row.translate(name, arguments, keywords)
        bound = inspect.signature(ours).bind(*arguments, **keywords).arguments
        for key, value in bound.items():  # none lands on a parameter that means something else
            assert (
                key not in theirs.parameters
                or value == key
                or not isinstance(value, str)
                or RENAMED.get(value) == key
            ), key
