"""``Array`` declares, for editors, exactly the methods that are bound to it."""

import ast
import inspect
import pkgutil

import glarray as xp
from glarray._api import array
from glarray._composed.absent import ARRAY_REASONS

(CLASS,) = [n for n in ast.parse(inspect.getsource(array)).body if isinstance(n, ast.ClassDef)]
(DECLARATIONS,) = [node.body for node in CLASS.body if isinstance(node, ast.If)]


def names(statements):
    defined = {node.name for node in statements if isinstance(node, ast.FunctionDef)}
    assignments = [node for node in statements if isinstance(node, ast.Assign)]
    return defined | {target.id for node in assignments for target in node.targets}


def test_the_declared_methods_are_the_bound_ones():
    members = {k for k, v in vars(xp.Array).items() if inspect.isfunction(v) or type(v) is property}
    assert members - names(CLASS.body) - ARRAY_REASONS.keys() == names(DECLARATIONS)


def test_each_declaration_names_the_function_that_is_bound():
    imports = [
        n for n in ast.walk(ast.parse(inspect.getsource(array))) if type(n) is ast.ImportFrom
    ]
    paths = {
        alias.asname or alias.name: f"{node.module}.{alias.name}"
        for node in imports
        for alias in node.names
    }
    borrowed = [n for n in DECLARATIONS if isinstance(getattr(n, "value", None), ast.Attribute)]
    assert borrowed
    for node in borrowed:
        function = pkgutil.resolve_name(f"{paths[node.value.value.id]}:{node.value.attr}")
        assert vars(xp.Array)[node.targets[0].id] is function


def test_the_class_has_its_public_name():
    assert repr(type(xp.ones(1) + 1)) == "<class 'glarray.Array'>"
