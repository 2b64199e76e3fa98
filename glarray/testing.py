"""NumPy's assertions, on arrays that are read back first."""

from collections.abc import Callable as _Callable
from typing import Any as _Any

import numpy.testing as _numpys
from numpy.testing import assert_, assert_raises, assert_raises_regex

from glarray._composed.host import on_host as _on_host


def _reading_back(name: str) -> _Callable[..., _Any]:
    def assertion(*arguments: _Any, **keywords: _Any) -> _Any:
        __tracebackhide__ = True  # pytest shows the caller's line
        return getattr(_numpys, name)(*_on_host(arguments), **_on_host(keywords))

    assertion.__name__ = assertion.__qualname__ = name
    assertion.__doc__ = f"``numpy.testing.{name}``, on arrays that are read back first."
    return assertion


assert_allclose = _reading_back("assert_allclose")
assert_almost_equal = _reading_back("assert_almost_equal")
assert_approx_equal = _reading_back("assert_approx_equal")
assert_array_almost_equal = _reading_back("assert_array_almost_equal")
assert_array_almost_equal_nulp = _reading_back("assert_array_almost_equal_nulp")
assert_array_equal = _reading_back("assert_array_equal")
assert_array_less = _reading_back("assert_array_less")
assert_array_max_ulp = _reading_back("assert_array_max_ulp")
assert_equal = _reading_back("assert_equal")

__all__ = [
    "assert_",
    "assert_allclose",
    "assert_almost_equal",
    "assert_approx_equal",
    "assert_array_almost_equal",
    "assert_array_almost_equal_nulp",
    "assert_array_equal",
    "assert_array_less",
    "assert_array_max_ulp",
    "assert_equal",
    "assert_raises",
    "assert_raises_regex",
]
