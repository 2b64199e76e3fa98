"""The table of elementwise operations.

Row ``add`` on float32 is the GLSL function ``add_f32``. A row gives that function's body as an
expression in ``a``, ``b`` and ``c`` for each kind of dtype, where ``$T`` is the dtype's short
name and ``$R`` that of its real part. Where it gives none, the function is in ``glsl/``.
"""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

from glarray import _dtypes as dtypes
from glarray._dtypes import ALL, BOOLEAN, FLOATING, INTEGER, NUMERIC, REAL, REAL_FLOATING, DType
from glarray._kernels.types import is_pair, representation

ORDERED = REAL | BOOLEAN
BITS = INTEGER | BOOLEAN


@dataclass(frozen=True, eq=False)
class Op:
    """An elementwise operation. Its operands are promoted to one of ``dtypes``."""

    name: str
    arity: int
    dtypes: frozenset[DType]
    _: KW_ONLY
    result: Literal["same", "bool", "real"] = "same"
    size: int = 1  # instructions on real floats, roughly
    iterates: frozenset[DType] = frozenset()  # where it may loop once for each bit
    any: str = ""
    boolean: str = ""
    signed: str = ""  # up to 32 bits, as are the next two
    unsigned: str = ""
    integer: str = ""
    pair: str = ""  # 64-bit integers
    real: str = ""
    complex: str = ""

    def result_dtype(self, dtype: DType) -> DType:
        """The dtype of the result on operands of ``dtype``."""
        if self.result == "bool":
            return dtypes.bool
        return dtypes.real_part(dtype) if self.result == "real" else dtype

    def body(self, dtype: DType) -> str:
        """The GLSL expression for ``dtype``, if the row has one."""
        column = representation(dtype).arithmetic
        own: str = getattr(self, column)
        return own or (self.integer if column in ("signed", "unsigned") else "") or self.any

    def cost(self, dtype: DType) -> int:
        """Its code size on ``dtype``."""
        row = representation(dtype)
        for_parts = 3 if row.arithmetic == "complex" else 1
        for_words = 2 if row.words > 1 else 1
        return self.size * for_parts * for_words

    def loops(self, dtype: DType) -> int:
        """The most loop iterations that one call runs."""
        return 65 if dtype in self.iterates else 0


def _arithmetic(name: str, arity: int, glsl: str, **others: str) -> Op:
    domain = ALL if "boolean" in others else NUMERIC
    return Op(name, arity, domain, integer=glsl, real=glsl, **others)  # type: ignore[arg-type]


def _comparison(name: str, operator: str, pair: str) -> Op:
    plain, boolean = f"a {operator} b", f"int(a) {operator} int(b)"
    # NVIDIA's compiler turns !(a < b) into a >= b, which is wrong for NaN, unless it cannot see it.
    real = f"({plain}) != (opaque_zero != 0u)"
    # As in NumPy, the imaginary parts settle a tie, and a NaN in either part compares false.
    strict = f"{name.removesuffix('_equal')}_$R(a.x, b.x) && !isnan_$R(a.y) && !isnan_$R(b.y)"
    complex = f"({strict}) || (a.x == b.x && {name}_$R(a.y, b.y))"
    return Op(
        name,
        2,
        ALL,
        result="bool",
        any=plain,
        boolean=boolean,
        pair=pair,
        real=real,
        complex=complex,
    )


def _extreme(name: str, function: str, boolean: str, pair: str) -> Op:
    # NVIDIA's compiler merges two of these into one instruction, in which int(true) is then -1.
    integer = f"{function}(a, b) ^ $T(opaque_zero)"
    wins = "greater_equal" if name == "maximum" else "less_equal"
    complex = f"isnan_$T(a) || {wins}_$T(a, b) ? a : b"
    return Op(name, 2, ALL, boolean=boolean, integer=integer, pair=pair, complex=complex)


def _rounding(name: str, domain: frozenset[DType] = ORDERED, complex: str = "") -> Op:
    return Op(name, 1, domain, size=2, boolean="a", integer="a", pair="a", complex=complex)


def _test(name: str, otherwise: str, complex: str) -> Op:
    return Op(name, 1, ALL, result="bool", any=otherwise, complex=complex)


_PAIRS = frozenset(filter(is_pair, ALL))
_TRANSCENDENTAL = "exp expm1 log log1p log2 log10 sinh cosh tanh asin acos atan asinh acosh atanh"

_ROWS = [
    _arithmetic("add", 2, "a + b", complex="a + b", boolean="a || b"),
    _arithmetic("subtract", 2, "a - b", complex="a - b"),
    _arithmetic("multiply", 2, "a * b", boolean="a && b"),
    _arithmetic("square", 1, "a * a", pair="multiply_$T(a, a)"),
    Op("positive", 1, NUMERIC, any="a", size=0),
    Op(
        "negative",
        1,
        NUMERIC,
        signed="0 - a",
        unsigned="0u - a",
        pair="subtract_$T(uvec2(0u), a)",
        complex="$T(negative_$R(a.x), negative_$R(a.y))",
    ),
    Op("abs", 1, ALL, result="real", size=2, any="a", signed="a < 0 ? 0 - a : a"),
    Op("sign", 1, NUMERIC, size=3, signed="sign(a)", unsigned="min(a, 1u)"),
    Op("divide", 2, FLOATING, size=6),
    Op("reciprocal", 1, FLOATING, size=6),
    Op("floor_divide", 2, REAL, size=30, iterates=_PAIRS | REAL_FLOATING),
    Op("remainder", 2, REAL, size=30, iterates=_PAIRS | REAL_FLOATING),
    Op("pow", 2, NUMERIC, size=60, iterates=INTEGER),
    Op("sqrt", 1, FLOATING, size=6),
    *(Op(name, 1, FLOATING, size=15) for name in _TRANSCENDENTAL.split()),
    *(Op(name, 1, FLOATING, size=40) for name in ("sin", "cos", "tan")),
    Op("atan2", 2, REAL_FLOATING, size=25),
    Op("hypot", 2, REAL_FLOATING, size=12),
    Op("logaddexp", 2, REAL_FLOATING, size=40),
    Op("copysign", 2, REAL_FLOATING),
    Op("nextafter", 2, REAL_FLOATING, size=4),
    Op("signbit", 1, REAL_FLOATING, result="bool"),
    _rounding("floor"),
    _rounding("ceil"),
    _rounding("trunc"),
    _rounding("round", ALL, complex="$T(round_$R(a.x), round_$R(a.y))"),
    _extreme("maximum", "max", boolean="a || b", pair="less_$T(a, b) ? b : a"),
    _extreme("minimum", "min", boolean="a && b", pair="less_$T(b, a) ? b : a"),
    Op("real", 1, ALL, result="real", size=0, any="a", complex="a.x"),
    Op("imag", 1, ALL, result="real", size=0, any="zero_$T()", complex="a.y"),
    Op("conj", 1, ALL, any="a", complex="$T(a.x, negative_$R(a.y))"),
    _test("isnan", "false", "isnan_$R(a.x) || isnan_$R(a.y)"),
    _test("isinf", "false", "isinf_$R(a.x) || isinf_$R(a.y)"),
    _test("isfinite", "true", "isfinite_$R(a.x) && isfinite_$R(a.y)"),
    Op("equal", 2, ALL, result="bool", any="a == b", complex="a.x == b.x && a.y == b.y"),
    Op("not_equal", 2, ALL, result="bool", any="a != b", complex="a.x != b.x || a.y != b.y"),
    _comparison("less", "<", ""),
    _comparison("less_equal", "<=", "!less_$T(b, a)"),
    _comparison("greater", ">", "less_$T(b, a)"),
    _comparison("greater_equal", ">=", "!less_$T(a, b)"),
    Op("logical_and", 2, BOOLEAN, any="a && b"),
    Op("logical_or", 2, BOOLEAN, any="a || b"),
    Op("logical_xor", 2, BOOLEAN, any="a != b"),
    Op("logical_not", 1, BOOLEAN, any="!a"),
    Op("bitwise_and", 2, BITS, any="a & b", boolean="a && b"),
    Op("bitwise_or", 2, BITS, any="a | b", boolean="a || b"),
    Op("bitwise_xor", 2, BITS, any="a ^ b", boolean="a != b"),
    Op("bitwise_invert", 1, BITS, any="~a", boolean="!a"),
    # GLSL leaves a shift by the width or more undefined; NumPy shifts every bit out.
    Op("bitwise_left_shift", 2, INTEGER, size=2, integer="uint(b) < 32u ? a << b : $T(0)"),
    Op(
        "bitwise_right_shift",
        2,
        INTEGER,
        size=2,
        signed="a >> min(uint(b), 31u)",
        unsigned="b < 32u ? a >> b : 0u",
    ),
    # The operands are (if true, if false, condition); only the first two are promoted.
    Op("where", 3, ALL, any="c ? a : b"),
    # The rest are not in the standard.
    Op("erf", 1, REAL_FLOATING, size=40),
    Op("erfc", 1, REAL_FLOATING, size=40),
    Op("expit", 1, REAL_FLOATING, size=20),
    Op("gammaln", 1, REAL_FLOATING, size=100),
    Op("rsqrt", 1, REAL_FLOATING, size=4),
    # What to take the root of for a half-integer power, which maps -0 and -inf as +0 and +inf.
    Op("radicand", 1, REAL_FLOATING, size=2, real="a == $T(0) || isinf_$T(a) ? abs_$T(a) : a"),
]

OPS = {row.name: row for row in _ROWS}


@dataclass(frozen=True)
class Conversion:
    """A change of dtype, by value."""

    name: Literal["cast"]

    def cost(self, dtype: DType) -> int:
        """Its code size."""
        return 1

    def loops(self, dtype: DType) -> int:
        """It has no loop."""
        return 0


CAST = Conversion("cast")
