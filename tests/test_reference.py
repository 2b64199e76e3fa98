import ast
import doctest
import re

import make_reference as tool
import numpy as np
import pytest

import glarray as xp
from glarray._composed.absent import ARRAY_REASONS, REASONS

TAKE_HOST_DATA = (
    "block",
    "concat",
    "hstack",
    "genfromtxt",
    "loadtxt",
    "linalg.multi_dot",
    "select",
)
HINT = "if the change is meant, run python tests/make_reference.py"


def test_the_public_names_and_signatures_are_the_pinned_ones():
    pinned = tool.PINNED.read_text(encoding="utf-8")
    assert tool.public_names().splitlines() == pinned.splitlines(), HINT


def test_the_reference_is_current():
    written = tool.REFERENCE.read_text(encoding="utf-8")
    assert tool.reference().splitlines() == written.splitlines(), HINT


def test_every_public_function_and_class_has_a_docstring():
    for module in tool.namespaces().values():
        for name in module.__all__:
            assert tool.summary(getattr(module, name)), name


def test_no_name_is_public_by_accident():
    for module in tool.namespaces().values():
        visible = {name for name in vars(module) if not name.startswith("_")}
        assert visible <= {
            *module.__all__,
            "dask",
            "numpy",
            "testing",
        }  # which are imported on demand


def test_each_name_of_numpys_is_here_or_has_a_reason():
    assert {name for name in np.__all__ if not hasattr(xp, name)} <= {*REASONS}
    for title, (_, absent) in tool.coverage().items():
        known = {"numpy": REASONS, "ndarray": ARRAY_REASONS, "Generator": ["bit_generator"]}
        assert set(absent) <= set(known.get(title, ())), title


def numeric_functions():
    """Those that NumPy has too, and the special functions."""
    for path in ("", "linalg.", "fft.", "emath.", "special."):
        ours, theirs = (getattr(m, path[:-1], m) for m in (xp, np))
        for name in ours.__all__:
            value = getattr(ours, name)
            is_shared = name[0] != "_" and (hasattr(theirs, name) or path == "special.")
            is_ours = tool.is_function(value) and not tool.is_numpys(value)
            if is_shared and is_ours and value.__name__ == name:
                yield pytest.param(path, value, id=path + name)


@pytest.mark.parametrize("path, function", list(numeric_functions()))
def test_help_has_an_example_and_names_any_read_back(path, function, monkeypatch, tmp_path):
    counts = []

    def computed(x):
        """With no copy on the host, which would spare a read-back."""
        return xp.where(True, x, x) if isinstance(x, xp.Array) else x

    def counted(*arguments, **keywords):
        is_writer = "None" in str(getattr(function, "__annotations__", {}).get("return"))
        if not is_writer and path + function.__name__ not in TAKE_HOST_DATA:
            arguments = [
                computed(xp.asarray(x) if type(x) is list else x) for x in arguments[:1]
            ] + [*arguments[1:]]
        with xp.profile() as profile:
            function(*arguments, **keywords)
        counts.append(profile.read_backs)

    monkeypatch.chdir(tmp_path)
    names = {"xp": xp, **vars(xp)}
    test = doctest.DocTestParser().get_doctest(function.__doc__, names, function.__name__, None, 0)
    assert test.examples and not doctest.DocTestRunner().run(test, clear_globs=False).failed
    for example in test.examples:
        for call in ast.walk(ast.parse(example.source)):
            if isinstance(call, ast.Call) and ast.unparse(call.func).endswith(function.__name__):
                call.func = ast.Name("counted")
                eval(ast.unparse(call), test.globs | {"counted": counted})
    assert not any(counts) or re.search(
        r"(?i)wait|reads?\b.*back|read-back", function.__doc__, re.DOTALL
    )
