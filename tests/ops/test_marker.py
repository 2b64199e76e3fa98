"""The outermost public call names errors and labels kernels."""

import contextlib
import inspect
import operator
import threading

import numpy as np
import pytest
from calls import array_functions

import glarray as xp
from glarray._api import marker

each = pytest.mark.parametrize
# These record nothing that could fail or launch.
UNMARKED = """broadcast_shapes finfo iinfo isdtype memory reset_peak_memory result_type
    texture_config"""


def test_every_function_that_records_work_is_marked():
    def is_marked(function):
        if isinstance(function, xp.ufunc):
            function = getattr(function, "__wrapped__", type(function).__call__)
        code = function.__code__
        return marker.is_outermost.__name__ in code.co_names

    unmarked = {f.__name__ for f in array_functions().values() if not is_marked(f)}
    assert unmarked == set(UNMARKED.split())


def test_a_marked_function_keeps_its_signature_and_docstring():
    assert list(inspect.signature(xp.sort).parameters)[:2] == ["x", "axis"]
    assert xp.sort.__doc__.startswith("A sorted copy")


@each(
    "name, call",
    [
        ("median", xp.median),
        ("median", np.median),
        ("cumsum", lambda x: x.cumsum()),
        ("add.accumulate", xp.add.accumulate),
        (None, xp.exp),
        (None, lambda x: 2 * x[1:] ** 2),
        ("matmul", lambda x: x @ x),
    ],
)
def test_only_the_outermost_composite_labels_its_work(name, call, monkeypatch):
    x, labels = xp.asarray(np.linspace(0, 1, 100, dtype=np.float32)), []

    def labelled(label):
        labels.append(label)
        return contextlib.nullcontext()

    monkeypatch.setattr(marker, "labelled", labelled)
    call(x)
    assert not labels
    with xp.profile():
        call(x)
    assert labels == ([name] if name else [])


def test_the_kernels_of_a_composite_have_its_label():
    x = xp.asarray(np.linspace(0, 1, 100, dtype=np.float32))
    xp.synchronize()
    with xp.profile() as profile:
        xp.evaluate(xp.median(xp.exp(x)))
    assert {kernel.label for kernel in profile.kernels} - {""} == {"median"}


@each(
    "name, call",
    [
        ("exp", np.exp),
        ("hypot", lambda x: xp.hypot(x, 1)),
        ("negative", operator.neg),
        ("subtract", lambda x: 1 - x),
        ("pow", lambda x: x**2),
        ("where", lambda x: xp.where(True, x, 0)),
        ("nanvar", xp.nanvar),
        ("add.accumulate", xp.add.accumulate),
        ("flatten", xp.Array.flatten),
    ],
)
@each("watched", [False, True])
def test_a_memory_error_has_the_name_of_the_outermost_call(name, call, watched):
    huge = xp.broadcast_to(xp.ones(1, xp.float32), (10**15,))
    with xp.flags.override(CHECK_NUMERICS=watched), pytest.raises(MemoryError, match=f"^{name}: "):
        call(huge)
    assert marker.is_outermost()


def test_a_call_on_one_thread_does_not_hide_a_call_on_another():
    x, errors = xp.asarray([-1.0], dtype=xp.float32), []

    def take_a_root():
        with pytest.raises(FloatingPointError) as caught:
            xp.sqrt(x)
        errors.append(str(caught.value))

    class SlowInput:
        def __array__(self, dtype=None, copy=None):
            thread = threading.Thread(target=take_a_root)
            thread.start()
            thread.join()
            return np.ones(2, np.float32)

    with xp.flags.override(CHECK_NUMERICS=True):
        xp.sum(SlowInput())
    assert errors and all(message.startswith("sqrt: ") for message in errors)
