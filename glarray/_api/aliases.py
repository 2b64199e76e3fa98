"""NumPy's names for what the standard calls something else."""

from __future__ import annotations

from glarray import _dtypes as dtypes
from glarray._api import elementwise, joining
from glarray._api.array import Array
from glarray._api.creation import asarray
from glarray._api.statistics import reductions

__all__ = [
    "absolute",
    "amax",
    "amin",
    "arccos",
    "arccosh",
    "arcsin",
    "arcsinh",
    "arctan",
    "arctan2",
    "arctanh",
    "around",
    "asanyarray",
    "bitwise_not",
    "bool_",
    "concatenate",
    "conjugate",
    "degrees",
    "invert",
    "left_shift",
    "mod",
    "ndarray",
    "power",
    "radians",
    "right_shift",
    "row_stack",
    "true_divide",
]

absolute = elementwise.abs
amax = reductions.max
amin = reductions.min
arccos = elementwise.acos
arccosh = elementwise.acosh
arcsin = elementwise.asin
arcsinh = elementwise.asinh
arctan = elementwise.atan
arctan2 = elementwise.atan2
arctanh = elementwise.atanh
around = elementwise.round
asanyarray = asarray
bitwise_not = elementwise.bitwise_invert
bool_ = dtypes.bool
concatenate = joining.concat
conjugate = elementwise.conj
degrees = elementwise.rad2deg
invert = elementwise.bitwise_invert
left_shift = elementwise.bitwise_left_shift
mod = elementwise.remainder
ndarray = Array
power = elementwise.pow
radians = elementwise.deg2rad
right_shift = elementwise.bitwise_right_shift
row_stack = joining.vstack
true_divide = elementwise.divide
