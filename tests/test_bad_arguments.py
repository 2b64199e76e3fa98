"""A bad argument raises NumPy's exception type at the call, and names the function and the value.

Each row of the table spoils one kind of parameter, in every public function that has it.
"""

import inspect
from typing import Any, NamedTuple

import pytest
from calls import ARRAYS, DTYPES, SEQUENCES, array_functions, call, valid_arguments
from interop import application

import glarray as xp
import glarray.dask
from glarray import interop

each = pytest.mark.parametrize
FUNCTIONS = array_functions()
OF_VECTORS = {"bincount", "convolve", "correlate", "interp", "searchsorted", "outer"}
OF_IMAGES = {"avg_pool2d", "conv2d", "max_pool2d", "resize"}
AXES = "axis axes axis1 axis2 dim source destination"
SIZES = "shape n_rows n_cols num repetitions repeats minlength pad_width indices_or_sections"
INTEGERS = "n k offset shift decimals ndmin kernel_size stride dilation groups"
NUMBERS = """start stop step fill_value min max correction ddof rtol atol rcond q d nan posinf
    neginf left right period prepend append constant_values weights alpha beta eps negative_slope
    min_val max_val threshold scale_factor indices sorter weight running_mean running_var out y"""
CHOICES = "mode side norm indexing method approximate UPLO"


class Fault(NamedTuple):
    parameters: set[str]
    value: Any
    error: type[Exception]
    shown: str


FAULTS = [
    Fault(ARRAYS | set(NUMBERS.split()), object(), TypeError, "object"),
    Fault(SEQUENCES, (object(), object()), TypeError, "object"),
    Fault(ARRAYS, ((1, 2), (3,)), ValueError, "(2,)"),
    Fault(set(AXES.split()), 17, IndexError, "17"),
    Fault(set(f"{AXES} {SIZES} {INTEGERS}".split()), 1.5, TypeError, "1.5"),
    Fault(set(SIZES.split()), -17, ValueError, "-17"),
    Fault({"shapes"}, (1.5,), TypeError, "1.5"),
    Fault(DTYPES, "float31", TypeError, "float31"),
    Fault({"device"}, "abacus", ValueError, "abacus"),
    Fault(set(CHOICES.split()), "bogus", ValueError, "bogus"),
]
# For methods, and for the functions that `array_functions` leaves out.
METHODS = """all any argmax argmin argsort astype clip cumsum dot fill max mean min prod round
    squeeze std sum to_device var __array_namespace__ __dlpack__ choice exponential integers normal
    permutation random shuffle spawn standard_normal uniform""".split()  # noqa: SIM905
OBJECTS = """other value low high loc scale seed state expression body header inputs uniforms data
    buffer texture devices max_version dl_device"""
SPECIAL_FAULTS = [
    Fault(set(OBJECTS.split()), object(), TypeError, "object"),
    Fault({"size", "loops", "n_children", "memory_limit"}, 1.5, TypeError, "1.5"),
    Fault({"size", "loops", "n_children", "memory_limit"}, -17, ValueError, "-17"),
    Fault({"scale", "seed", "version", "buffer", "texture"}, -17, ValueError, "-17"),
    Fault({"name", "index", "format", "channels", "api_version", "stream"}, "?", ValueError, "?"),
    Fault({"value"}, 1j, TypeError, "1j"),
    Fault({"data"}, b"a" * 17, ValueError, "17"),
]

# Where a function has a rule of its own for a parameter.
OWN_ERRORS = {
    ("finfo", "type"): ValueError,
    ("iinfo", "type"): ValueError,
    ("from_dlpack", "x"): AttributeError,  # the standard's choice, and NumPy's
    ("put_along_axis", "arr"): TypeError,  # host data cannot be written
    ("read_async", "x"): TypeError,
    ("shuffle", "x"): TypeError,
    ("matmul", "axes"): (ValueError, TypeError),  # three pairs
    ("tensordot", "axes"): (ValueError, TypeError),  # a count, not an axis
}
# What makes a call reach the parameter that is spoilt.
COMPANIONS = {
    ("cumulative_prod", "dtype"): {"axis": 0},
    ("cumulative_sum", "dtype"): {"axis": 0},
    ("percentile", "weights"): {"method": "inverted_cdf"},
    ("quantile", "weights"): {"method": "inverted_cdf"},
    ("resize", "scale_factor"): {"size": None},
}


def sample_for(name):
    shape = (3,) if name in OF_VECTORS else (1, 3, 3, 3) if name in OF_IMAGES else (3, 3)
    integers = name.startswith("bitwise") or name in ("bincount", "gcd", "iinfo", "lcm", "ldexp")
    return xp.ones(shape, dtype=xp.int32 if integers else xp.float32)


def outcome(function, arguments):
    try:
        call(function, arguments)
    except Exception as error:  # noqa: BLE001
        return error
    return None


def names(error, function, value):
    return f"{function}:" in str(error) and value in str(error)


def check_each_fault(function, valid, faults):
    name, parameters = function.__name__, inspect.signature(function).parameters
    cases = [(key, fault) for fault in faults for key in parameters if key in fault.parameters]
    assert cases
    wrong = []
    for key, fault in cases:
        error = outcome(function, valid | COMPANIONS.get((name, key), {}) | {key: fault.value})
        if (name, key) in OWN_ERRORS:
            fault = fault._replace(error=OWN_ERRORS[name, key], shown="")
        if not (isinstance(error, fault.error) and names(error, name, fault.shown)):
            wrong.append(f"{key}={fault.value!r}: {error!r}")
    assert not wrong, "\n".join(wrong)


@each("path", FUNCTIONS)
def test_each_bad_argument(path):
    function = FUNCTIONS[path]
    check_each_fault(function, valid_arguments(function, sample_for(function.__name__)), FAULTS)


def check_whole_call(function, valid):
    """Like ``check_each_fault``, for a call that must work as it is given."""
    call(function, valid)
    own = {key for fault in SPECIAL_FAULTS for key in fault.parameters}
    usual = [fault._replace(parameters=fault.parameters - own) for fault in FAULTS]
    check_each_fault(function, valid, usual + SPECIAL_FAULTS)


@each("name", METHODS)
def test_each_bad_argument_of_a_method(name):
    owner = xp.ones((3, 3), xp.float32) if hasattr(xp.Array, name) else xp.random.default_rng(0)
    valid = {
        "astype": {"dtype": "int8"},
        "choice": {"a": [1, 2]},
        "dot": {"other": [1, 2, 3]},
        "fill": {"value": 1},
        "integers": {"low": 0, "high": 3},
        "permutation": {"x": [1, 2]},
        "shuffle": {"x": xp.ones(3)},
        "spawn": {"n_children": 1},
        "to_device": {"device": None},
    }
    check_whole_call(getattr(owner, name), valid.get(name, {}))


@each(
    "function, valid",
    [
        (xp.elementwise, {"expression": "a", "inputs": ["a"]}),
        (
            xp.kernel,
            {"body": "return 1;", "inputs": {}, "shape": 1, "index": "i", "dtype": "int32"},
        ),
        (xp.restore_array, {"version": 1, "dtype": "int8", "shape": (2,), "data": b"ab"}),
        (xp.random.default_rng, {}),
        (xp.random.restore_rng, {"state": xp.random.default_rng(0).state}),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_each_bad_argument_of_a_function_of_no_array(function, valid):
    check_whole_call(function, valid)


def test_each_bad_argument_of_an_exchange():
    with application.context(), application.connect("share"):
        x = xp.ones((3, 3), xp.float32)
        check_whole_call(interop.to_buffer, {"x": x})
        check_whole_call(interop.to_texture, {"x": x})
        check_whole_call(interop.from_buffer, {"buffer": interop.to_buffer(x), "dtype": "int8"})
        check_whole_call(interop.from_texture, {"texture": interop.to_texture(x)})


def test_each_bad_argument_of_a_cluster():
    check_each_fault(glarray.dask.cluster, {}, SPECIAL_FAULTS)


def takes_two_arrays_that_must_fit(function):
    unrelated = {"isin", "kron", "outer", "convolve", "correlate", "searchsorted", "array_equal"}
    parameters = inspect.signature(function).parameters.keys()
    has_two = parameters >= {"x1", "x2"} or parameters >= {"a", "b"}
    return has_two and function.__name__ not in unrelated


@each("path", [path for path, f in FUNCTIONS.items() if takes_two_arrays_that_must_fit(f)])
def test_shapes_that_do_not_fit(path):
    function = FUNCTIONS[path]
    x = sample_for(function.__name__)
    valid = valid_arguments(function, x)
    error = outcome(function, valid | {"x2" if "x2" in valid else "b": xp.ones((17, 17), x.dtype)})
    assert isinstance(error, ValueError) and names(error, function.__name__, "17"), repr(error)


@each(
    "source, error, shown",
    [
        ("arange(0, 5, 0)", ZeroDivisionError, "zero"),
        ("arange(xp.inf)", ValueError, "inf"),
        ("arange(300, dtype='int8')", OverflowError, "299"),
        ("array([300], 'int8')", OverflowError, "300"),
        ("array_split(x, 0)", ValueError, "0 parts"),
        ("asarray(['text'])", TypeError, "text"),
        ("average(x, weights=x[0])", TypeError, "(3,)"),
        ("average(x, weights=x * 0)", ZeroDivisionError, "zero"),
        ("bitwise_and(x, x)", TypeError, "float32"),
        ("broadcast_to(x, (4, 3))", ValueError, "(4, 3)"),
        ("clip(x, 1j)", TypeError, "1j"),
        ("clip(x, 1j)", TypeError, "1j"),
        ("clip(x, 0, x.T)", ValueError, "(3, 2)"),
        ("concat([])", ValueError, "one array"),
        ("concat([x, x.T])", ValueError, "(3, 2)"),
        ("convolve(x, x)", ValueError, "(2, 3)"),
        ("diag(x[None])", ValueError, "(1, 2, 3)"),
        ("diff(x, n=-1)", ValueError, "-1"),
        ("einsum('ij,jk', x, x)", ValueError, "'j'"),
        ("einsum('ii', x)", ValueError, "'i'"),
        ("einsum('i', x)", ValueError, "'i'"),
        ("einsum('i?', x)", ValueError, "'i?'"),
        ("einsum('ij->k', x)", ValueError, "'k'"),
        ("einsum('ij->ii', x)", ValueError, "'ii'"),
        ("einsum('...j->j', x)", ValueError, "'j'"),
        ("einsum('ij,jk', x)", ValueError, "2 arrays"),
        ("finfo('int8')", ValueError, "int8"),
        ("full(2, 300, 'int8')", OverflowError, "300"),
        ("full(2, x)", ValueError, "(2, 3)"),
        ("iinfo(x)", ValueError, "float32"),
        ("isdtype(x.dtype, 'bogus')", ValueError, "bogus"),
        ("matmul(x, 2)", ValueError, "()"),
        ("matrix_transpose(x[0])", ValueError, "(3,)"),
        ("max(x[:0])", ValueError, "(0, 3)"),
        ("may_share_memory(17, None)", TypeError, "17"),
        ("moveaxis(x, (0, 1), 0)", ValueError, "(0, 1)"),
        ("ones((1 << 30,) * 2)", MemoryError, "1073741824"),
        ("pad(x[:0], 1, 'edge')", ValueError, "(0, 3)"),
        ("permute_dims(x, (0,))", ValueError, "(0,)"),
        ("reshape(x, (-1, -1))", ValueError, "(-1, -1)"),
        ("reshape(x, 7)", ValueError, "7"),
        ("reshape(x.T, 6, copy=False)", ValueError, "copy"),
        ("roll(x, (1, 2, 3), (0, 1))", ValueError, "(1, 2, 3)"),
        ("split(x, 2, axis=1)", ValueError, "size 3"),
        ("squeeze(x, 0)", ValueError, "(2, 3)"),
        ("stack([x, x.T])", ValueError, "(3, 2)"),
        ("sum(x, (0, -2))", ValueError, "(0, -2)"),
        ("take(x, [6])", IndexError, "6"),
        ("take(x, x)", TypeError, "float32"),
        ("var(x, correction=1, ddof=1)", ValueError, "both"),
        ("where(x, 1)", ValueError, "both"),
    ],
)
def test_rules_of_single_functions(source, error, shown):
    with pytest.raises(error) as caught:
        eval(f"xp.{source}", {"xp": xp, "x": xp.ones((2, 3), xp.float32)})
    assert names(caught.value, source.partition("(")[0], shown), caught.value


@each("bound, error", [(xp.nan, ValueError), (xp.inf, OverflowError)])
def test_a_bound_of_random_integers_is_finite(bound, error):
    with pytest.raises(error, match=f"integers: .*{bound}"):
        xp.random.default_rng(0).integers(bound)
