"""Special functions of real arrays. They fuse like any other elementwise function."""

from glarray._api.arguments import as_floating, tensor_of
from glarray._api.array import Array, wrap
from glarray._recording.tensor import apply


def erf(x: Array, /) -> Array:
    """The error function."""
    return wrap(apply("erf", as_floating(tensor_of("erf", x))))


def erfc(x: Array, /) -> Array:
    """``1 - erf(x)``, with all its digits however small it is."""
    return wrap(apply("erfc", as_floating(tensor_of("erfc", x))))


def expit(x: Array, /) -> Array:
    """The logistic function, ``1 / (1 + exp(-x))``."""
    return wrap(apply("expit", as_floating(tensor_of("expit", x))))


def gammaln(x: Array, /) -> Array:
    """The logarithm of the gamma function's absolute value."""
    return wrap(apply("gammaln", as_floating(tensor_of("gammaln", x))))
