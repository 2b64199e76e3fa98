"""Special functions of real arrays. They fuse like any other elementwise function."""

from glarray._api.conventions.arguments import as_floating
from glarray._api.ufuncs import unary_ufunc
from glarray._recording.tensor import Tensor, apply

__all__ = ["erf", "erfc", "expit", "gammaln"]


@unary_ufunc
def erf(x: Tensor) -> Tensor:
    """The error function."""
    return apply("erf", as_floating(x))


@unary_ufunc
def erfc(x: Tensor) -> Tensor:
    """``1 - erf(x)``, with all its digits however small it is."""
    return apply("erfc", as_floating(x))


@unary_ufunc
def expit(x: Tensor) -> Tensor:
    """The logistic function, ``1 / (1 + exp(-x))``."""
    return apply("expit", as_floating(x))


@unary_ufunc
def gammaln(x: Tensor) -> Tensor:
    """The logarithm of the gamma function's absolute value."""
    return apply("gammaln", as_floating(x))
