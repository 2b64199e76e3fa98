"""Modules with every name of NumPy's: ``glarray.numpy``, and one for each submodule."""

from __future__ import annotations

import functools
import importlib
import importlib.abc
import importlib.machinery
import importlib.util
import inspect
import sys
from types import ModuleType
from typing import Any

import numpy as np

from glarray._offload import functions, methods, operators, random  # noqa: F401 - two bind methods
from glarray._offload.constructor import ndarray_for

PREFIX = "glarray."
_INDEX_TRICKS = ("c_", "mgrid", "ogrid", "r_")
_REPLACED = {
    "errstate": functions.errstate,
    "seterr": functions.seterr,
    "random.Generator": random.Generator,
    "random.RandomState": random.RandomState,
    "random.default_rng": random.default_rng,
}
# They take no arrays, or look at their caller, or keep their argument for later.
_UNTOUCHED = """
    frompyfunc get_printoptions geterr info issubdtype printoptions set_printoptions
    testing.assert_no_warnings testing.assert_raises testing.assert_raises_regex
    testing.assert_warns testing.measure testing.rundocs
"""
_known: dict[int, Any] = {}  # by the id of NumPy's object, so that its aliases stay one object


def is_mirrored(name: str) -> bool:
    """Whether a module is a public one of NumPy's."""
    parts = name.split(".")
    return parts[0] == "numpy" and not any(part[:1] == "_" or part == "tests" for part in parts)


def _counterpart(module: str, name: str, theirs: Any) -> Any:
    path = f"{module}.{name}".removeprefix("numpy.")
    if isinstance(theirs, ModuleType):
        is_public = is_mirrored(theirs.__name__)
        return importlib.import_module(PREFIX + theirs.__name__) if is_public else theirs
    if path in _REPLACED:
        return _REPLACED[path]
    if path in _INDEX_TRICKS:
        return functions.IndexTrick(path, theirs)
    is_function = inspect.isroutine(theirs) or isinstance(theirs, np.ufunc | type(np.sum))
    if not is_function or name[0] == "_" or path in _UNTOUCHED.split():
        return theirs
    if id(theirs) not in _known:
        home = path if vars(np).get(name) is not theirs else name
        _known[id(theirs)] = random.module_function(theirs) or functions.function_for(
            home, theirs, PREFIX + module, name
        )
    return _known[id(theirs)]


def _look_up(ours: ModuleType, theirs: ModuleType, name: str) -> Any:
    if name == "ndarray" and theirs is np:
        return ndarray_for(sys._getframe(1))
    if name == "__all__" and not hasattr(theirs, name):
        return [key for key in vars(theirs) if key[0] != "_"]
    value = _counterpart(theirs.__name__, name, getattr(theirs, name))
    setattr(ours, name, value)
    return value


class _Finder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(self, name: str, *_: Any, **__: Any) -> importlib.machinery.ModuleSpec | None:
        original = name.removeprefix(PREFIX)
        if original == name or original == "numpy" or not is_mirrored(original):
            return None
        if original not in sys.modules and importlib.util.find_spec(original) is None:
            return None
        return importlib.machinery.ModuleSpec(name, self, is_package=True)

    def exec_module(self, module: ModuleType) -> None:
        _fill(module)


def _fill(ours: ModuleType) -> None:
    theirs = importlib.import_module(ours.__name__.removeprefix(PREFIX))
    vars(ours).update(
        __getattr__=functools.partial(_look_up, ours, theirs),
        __dir__=lambda: dir(theirs),
        __doc__=ours.__doc__ or theirs.__doc__,
    )


def install(module: ModuleType) -> None:
    """Make ``module``, which is ``glarray.numpy``, and the names below it stand for NumPy's."""
    sys.meta_path.append(_Finder())
    _fill(module)
