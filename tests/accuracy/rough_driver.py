"""Checks the library on a driver whose division and square root are 2 ulp off, as a GPU's may be.

A software driver's are exact, so there this code would otherwise never run. It patches the
library, and so needs a process of its own.
"""

import dataclasses
import sys

import basic_operations
from device import flushes
from test_error_bounds import assert_bits_of_numpy

from glarray._kernels import library, prelude

ROUGH = """
$real jitter_$F($real x) {
    int ulps = int((floatBitsToUint(float(x)) * 2654435761u) >> 16) % 5 - 2;
    return times_$F(x, 1.0 + $real(ulps) * 0.5 * EPSILON_$W);
}
$real rough_reciprocal_$F($real x) { return jitter_$F(1.0 / x); }
$real rough_rsqrt_$F($real x) { return jitter_$F(inversesqrt(x)); }
"""

if __name__ == "__main__":
    macros = prelude._macros
    prelude._macros = lambda config, doubles: macros(
        dataclasses.replace(config, ieee_divide_sqrt=False), doubles
    )
    if sys.argv[2] == "jittered":  # or else the library refines its own seeds
        library.definitions().update(library.parse(ROUGH))
    for name in ("divide", "reciprocal", "sqrt", "remainder"):
        assert_bits_of_numpy(name, sys.argv[1])
    if sys.argv[1] == "float64" and not flushes("float64"):  # zeros, infinities and subnormal ties
        basic_operations.OPERATIONS = {"divide": basic_operations.OPERATIONS["divide"]}
        assert not list(basic_operations.differences(1_000_000, seed=0))
