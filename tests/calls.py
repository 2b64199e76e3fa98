"""A valid call of every public function, made from the names of its parameters."""

import functools
import inspect
from types import ModuleType

import glarray as xp
import glarray.dask

ARRAYS = {
    *("x", "x1", "x2", "a", "b", "a1", "a2", "m", "v", "z", "ar", "arr", "ary", "array", "obj"),
    *("condition", "input", "xp", "fp", "p", "values"),
}
SEQUENCES = {"arrays", "tup", "operands", "arrays_and_dtypes"}
DTYPES = {"dtype", "to", "type", "from_"}
_ONES = "n n_rows start stop shift repeats repetitions fill_value q pad_width kernel_size"
_ZEROS = "kth axis axis1 axis2 dim source destination"
# These take GLSL, pickles or any object, and no array of a given dtype.
_APART = {
    "may_share_memory",
    "shares_memory",
    *("ndim", "shape", "size"),
    "compile",
    "elementwise",
    "kernel",
    "restore_array",
}


def namespaces():
    """Each public module by name, the main one first."""
    modules = [
        xp,
        *(getattr(xp, name) for name in xp.__all__),
        xp.lib.stride_tricks,
        xp.testing,
        glarray.dask,
    ]
    return {
        module.__name__: module
        for module in modules
        if isinstance(module, ModuleType) and module.__name__.startswith("glarray")
    }


def is_function(value):
    return isinstance(value, xp.ufunc) or (
        inspect.ismethod(value) or (callable(value) and inspect.isfunction(inspect.unwrap(value)))
    )


@functools.cache
def array_functions():
    """The public functions that take ordinary arguments, by full name. Aliases are left out."""
    return {
        f"{path}.{name}": value
        for path, module in namespaces().items()
        for name in module.__all__
        if is_function(value := getattr(module, name))
        and value.__name__ == name
        and name not in _APART
        and value.__module__.startswith("glarray")
        and not value.__module__.startswith("glarray._composed")  # tests/ops/test_composed.py
        and module not in (xp.interop, xp.random, xp.lib.stride_tricks, xp.testing, glarray.dask)
        and inspect.signature(value).parameters
    }


def valid_arguments(function, x):
    """The required arguments by name, with ``x`` for each array."""
    known = {
        **dict.fromkeys(ARRAYS, x),
        **dict.fromkeys(SEQUENCES, (x, x)),
        **dict.fromkeys(DTYPES, x.dtype),
        **dict.fromkeys(_ONES.split(), 1),
        **dict.fromkeys(_ZEROS.split(), 0),
        **dict.fromkeys(["shape", "normalized_shape"], x.shape),
        **dict.fromkeys(["running_mean", "running_var"], xp.ones(x.shape[1:2], dtype=x.dtype)),
        "weight": xp.ones((1, *x.shape[-3:]), dtype=x.dtype),
        "indices": xp.zeros(x.shape, dtype=xp.int32),
        "indices_or_sections": 1,
        "axes": tuple(range(x.ndim)),
        "shapes": (x.shape,),
        "operands": ("...", x),
        "kind": "bool",
    }
    parameters = inspect.signature(function).parameters.values()
    arguments = {
        p.name: known[p.name]
        for p in parameters
        if p.default is p.empty and p.kind is not p.VAR_KEYWORD
    }
    optional = {"where": {"x1": x, "x2": x}, "resize": {"size": 2}}
    return arguments | optional.get(function.__name__, {})


def call(function, arguments):
    """Call ``function`` with these arguments, by position as far as is required."""
    leading, named = [], dict(arguments)
    for p in inspect.signature(function).parameters.values():
        if p.kind is p.VAR_POSITIONAL:
            leading += named.pop(p.name)
        elif p.kind is p.POSITIONAL_ONLY or (
            p.kind is p.POSITIONAL_OR_KEYWORD and p.default is p.empty
        ):
            leading.append(named.pop(p.name, p.default))
    return function(*leading, **named)
