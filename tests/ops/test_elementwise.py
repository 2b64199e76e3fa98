import operator

import numpy as np
import pytest
from support import (
    ALL,
    COMPLEX,
    FLOATING,
    INTEGER,
    NUMERIC,
    REAL,
    REAL_FLOATING,
    agree,
    assert_same,
    default,
    sample,
    small,
    special,
)

import glarray as xp

each = pytest.mark.parametrize
ORDERED = ["bool", *REAL]
BITS = ["bool", *INTEGER]

EXACT_UNARY = [
    ("conj real imag isnan isinf isfinite logical_not", ALL),
    ("negative positive round", NUMERIC),
    ("abs ceil floor trunc", ORDERED),
    ("sign square", REAL),
    ("bitwise_invert", BITS),
    ("signbit sqrt reciprocal", REAL_FLOATING),
]
EXACT_BINARY = [
    ("add equal not_equal logical_and logical_or logical_xor", ALL),
    ("subtract", NUMERIC),
    ("multiply less less_equal greater greater_equal", ORDERED),
    ("maximum minimum", BITS),
    ("remainder", REAL),
    ("floor_divide", INTEGER),
    ("bitwise_and bitwise_or bitwise_xor", BITS),
    ("bitwise_left_shift bitwise_right_shift", INTEGER),
    ("divide copysign", REAL_FLOATING),
]
ROUNDED = (
    "exp expm1 log log1p log2 log10 sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh"
)


def names_for(rows, dtype):
    return [name for names, dtypes in rows if dtype in dtypes for name in names.split()]


def values(dtype):
    return np.concatenate([special(dtype), sample(dtype, 9), small(dtype, 5)])


def applied(names):
    return lambda xp, *operands: {name: getattr(xp, name)(*operands) for name in names}


@each("dtype", ALL)
def test_exact_unary_functions(dtype):
    names = [name for name in names_for(EXACT_UNARY, dtype) if (name, dtype) != ("conj", "bool")]
    agree(applied(names), values(dtype))


@each("dtype", ALL)
def test_exact_binary_functions_on_every_pair(dtype):
    agree(applied(names_for(EXACT_BINARY, dtype)), values(dtype)[:, None], values(dtype))


@each("dtype", REAL_FLOATING)
def test_rounded_real_functions(dtype):
    x = values(dtype)
    agree(applied(ROUNDED.split()), x, ulps=6)
    agree(applied(["atan2", "hypot", "pow", "maximum", "minimum"]), x[:, None], x, ulps=6)
    agree(applied(["logaddexp"]), x[:, None], x, ulps=6, atol=np.finfo(dtype).eps)
    agree(applied(["nextafter"]), x[x != 0][:, None], x)


@each("dtype", REAL_FLOATING)
def test_floor_division_with_an_infinity_is_the_standards_plain_quotient(dtype):
    x, y = values(dtype)[:, None], values(dtype)
    with np.errstate(all="ignore"):
        want = np.where(np.isinf(x) | np.isinf(y), x / y, x // y)
    assert_same(xp.asarray(x) // xp.asarray(y), want)


@each("dtype", COMPLEX)
def test_rounded_complex_functions(dtype):
    x, y = sample(dtype, 20), sample(dtype, 20, seed=1)
    agree(applied([*ROUNDED.split(), "abs", "sign", "sqrt", "square", "reciprocal"]), x, ulps=20)
    agree(applied(["multiply", "divide", "pow"]), x, y, ulps=20)


@each("dtype", INTEGER)
def test_integer_powers_wrap(dtype):
    exponents = small(dtype, 14, high=70)
    agree(lambda xp, x, n: [xp.pow(x, n), x**2, x**3, 2**n], values(dtype)[:, None], exponents)


def test_integers_have_no_negative_powers():
    x = xp.asarray([2, 3])
    for call in (lambda: x**-1, lambda: x ** (1 - x), lambda: 2 ** (-x)):
        with pytest.raises(ValueError, match="negative powers"):
            call()


@each("exponent", [1, 2, 3, 4, -1, -2, 0.5, 1.5, 2.5, -0.5, -1.5, 0, 7])
def test_small_exponents_keep_the_special_cases_of_pow(exponent):
    x = values("float32")
    with np.errstate(all="ignore"):
        want = np.pow(x, np.full_like(x, exponent))
    got = xp.asarray(x) ** exponent
    assert_same(got, want, ulps=4)
    np.testing.assert_array_equal(
        np.signbit(np.asarray(got))[want == 0], np.signbit(want)[want == 0]
    )


def test_functions_of_floats_convert_integers():
    for dtype, result in [("bool", "float32"), ("int8", "float32"), ("int32", default("float64"))]:
        x = small(dtype, 9)
        assert_same(xp.sqrt(xp.asarray(x)), np.sqrt(x.astype(result)))
    agree(lambda xp, x: x / 4, small("uint8", 9))


ARITHMETIC = "add sub mul floordiv mod and_ or_ xor lshift rshift pow"


@each("name", [*ARITHMETIC.split(), "truediv", "lt", "le", "gt", "ge", "eq", "ne"])
def test_binary_operators_take_scalars_on_either_side(name):
    function = getattr(operator, name)
    x, y = (small("int32", 9, seed, low=1) for seed in (0, 1))
    agree(lambda xp, x, y: [function(x, y), function(x, 5), function(5, x)], x, y)


def test_unary_operators_and_divmod():
    agree(lambda xp, x: [-x, +x, abs(x), ~x, *divmod(x, 7), *divmod(7, x)], sample("int16", 9))


@each("name", [*ARITHMETIC.split(), "truediv", "matmul"])
def test_in_place_operators_write_through_views(name):
    function = getattr(operator, f"i{name.rstrip('_')}")
    dtype = "float32" if name == "truediv" else "int32"

    def program(xp, x, y):
        view = x[1:]
        assert function(view, y) is view
        return x

    agree(program, small(dtype, (4, 3), low=1), small(dtype, (3, 3), seed=1, low=1))


def test_in_place_operators_keep_the_dtype_and_the_shape():
    x = xp.asarray([100, 100], dtype=xp.int8)
    x += xp.asarray([1, 100], dtype=xp.int32)
    with pytest.raises(TypeError, match="cannot cast"):
        x += 0.5
    with pytest.raises(ValueError, match=r"\(3, 2\)"):
        x += xp.ones((3, 2), dtype=xp.int8)
    assert_same(x, np.array([101, -56], np.int8))


@each(
    "make",
    [
        lambda xp, x: x[0],
        lambda xp, x: x.sum(),
        lambda xp, x: x @ x,
        lambda xp, x: (x[0] * 2).astype("int16").copy(),
        lambda xp, x: x[0, ...],
        lambda xp, x: x[:1].reshape(()),
        lambda xp, x: xp.squeeze(x[:1]).T,
        lambda xp, x: xp.zeros((), "int8").astype("int16").copy(),
        lambda xp, x: xp.asarray(3),
        lambda xp, x: xp.asarray(x[0]),
        lambda xp, x: xp.real(x),
        lambda xp, x: xp.array(x[0]),
    ],
)
def test_in_place_operators_on_0_d_rebind_where_numpy_has_a_scalar(make):
    def program(xp, x):
        first = second = make(xp, x)
        second += 1
        return [first, second, x]

    agree(program, small("int32", 3))


def test_a_view_of_a_scalar_does_not_write_back():
    def program(xp, x):
        total = x.sum()
        for view in (xp.atleast_1d(total), total.reshape(1), total[None], xp.asarray(total)):
            view += 1
        return total

    agree(program, small("int32", 3))


def test_a_scalar_result_grows_and_promotes_under_an_in_place_operator():
    def program(xp, x):
        total = x.max()
        total += x / 2
        x[0] += 1.5
        return [total, x]

    agree(program, small("int32", 3))


def test_promotion_is_numpys():
    for first in ALL:
        x = xp.ones(1, dtype=first)
        for other in [*ALL, True, 1, 1.0, 1j]:
            is_dtype = isinstance(other, str)
            want = np.result_type(first, other).name
            has_doubles = {first, other} & {"float64", "complex128"}
            if (
                not has_doubles
                and want not in (first, other)
                and (want not in INTEGER or not is_dtype)
            ):
                want = default(want)
            assert (x * (xp.ones(1, dtype=other) if is_dtype else other)).dtype == want
            assert xp.result_type(x, other) == want


@each("first, second", [("int8", "uint8"), ("int32", "uint32"), ("int64", "uint64")])
def test_signed_and_unsigned_values_compare_exactly(first, second):
    agree(applied(["less", "equal", "greater_equal"]), special(first)[:, None], special(second))


def test_a_scalar_beyond_the_dtype_compares_but_does_not_add():
    x = special("uint8")
    agree(lambda xp, x: [x < 300, x == -1, operator.lt(-5, x), x >= 2**70], x)
    with pytest.raises(OverflowError, match="300"):
        xp.asarray(x) + 300


def test_numpy_operands_work_on_either_side():
    host = small("int16", 4)
    x = xp.asarray(host)
    for other in (host, np.float32(2), np.int8(3), np.True_, np.array(2, np.int32)):
        assert_same(x + other, host + other)
        assert_same(other - x, other - host)
        assert_same(other < x, other < host)
    assert_same(x * [1, 2, 3, 4], host * [1, 2, 3, 4])


def test_a_foreign_operand_gets_its_turn():
    class Foreign:
        def __radd__(self, other):
            return "mine"

    x = xp.ones(2)
    assert x + Foreign() == "mine"
    with pytest.raises(TypeError):
        x + "text"


@each("dtype", ALL)
def test_casts_to_every_dtype(dtype):
    host = sample(dtype, 21) if dtype in INTEGER else np.abs(sample("float32", 21) * 30)
    host = np.append(host, [0, 1]).astype(dtype)
    targets = ["bool", *COMPLEX] if dtype in COMPLEX else ALL
    agree(lambda xp, x: {target: xp.astype(x, target) for target in targets}, host)


def test_casting_away_imaginary_parts_warns():
    with pytest.warns(np.exceptions.ComplexWarning):
        result = xp.astype(xp.asarray([1 + 2j], dtype=xp.complex64), xp.float32)
    assert_same(result, np.float32([1]))


def test_astype_copies_unless_told_not_to():
    x = xp.zeros(2, dtype=xp.int8)
    assert x.astype(xp.int8, copy=False) is x
    x.astype(xp.int8)[0] = 1
    assert x.tolist() == [0, 0]


@each("dtype", ALL)
def test_where(dtype):
    x = values(dtype)
    agree(lambda xp, c, x: xp.where(c, x, x[::-1]), sample("bool", (3, 1)), x)


def test_where_takes_scalars_and_any_condition():
    x = special("float32")
    agree(lambda xp, x: [xp.where(x > 0, x, 2), xp.where(x, 1, 2), xp.where(True, x, 0.5)], x)


@each("dtype", REAL)
def test_clip(dtype):
    def program(xp, x, high):
        return [xp.clip(x, 2, high), x.clip(max=5), xp.clip(x, min=1), x.clip(7, 3), xp.clip(x)]

    agree(program, values(dtype), small(dtype, (2, 1), low=3))


def test_clip_ignores_a_bound_beyond_the_dtype_and_promotes_to_a_float_one():
    agree(lambda xp, x: [xp.clip(x, -5, 300), xp.clip(x, 0.5, 7.5)], special("uint8"))


def test_clip_saturates_a_wider_bound():
    x, bounds = xp.asarray([1, 200], dtype=xp.uint8), xp.asarray([300, -1], dtype=xp.int32)
    assert (xp.clip(x, bounds).tolist(), xp.clip(x, None, bounds).tolist()) == ([255, 200], [1, 0])


def test_none_equals_no_element():
    agree(lambda xp, x: [operator.eq(x, None), x[operator.ne(x, None)]], small("int32", 3))


def test_rounding_to_decimal_places():
    floats, integers = sample("float32", 30) * 300, small("int32", 30, low=-999, high=999)
    agree(lambda xp, x, n: [x.round(2), x.round(-1), n.round(-2), n.round(1)], floats, integers)


@each("dtype", FLOATING)
def test_parts_and_conjugates_as_attributes(dtype):
    agree(lambda xp, x: [x.real, x.imag, x.conj()], values(dtype))


def test_a_bound_of_clip_beyond_the_dtype_counts_as_its_limit():
    x = xp.ones(1, dtype=xp.int8)
    results = xp.clip(x, 200, 300), xp.clip(x, None, -300), xp.clip(x.astype(xp.uint8), None, -1)
    assert [result.item() for result in results] == [127, -128, 0]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("decimals", [1, -1, 400, -400])
def test_round_takes_each_part_by_itself(decimals):
    z = np.array([complex(np.inf, 12.34), complex(12.34, np.nan), 16.25 - 7.5j], "complex64")
    agree(lambda m, z: [m.round(z, decimals), m.round(z.real, decimals)], z)


@pytest.mark.parametrize("dtype", ["int8", "int32", "int64", "uint64"])
@pytest.mark.parametrize("decimals", [-1, -3, -19, -400])
def test_round_of_integers_is_exact(dtype, decimals):
    limits = np.iinfo(dtype)
    values = [15, 25, 26, limits.max // 3, limits.min // 3, *([-15, -25] if limits.min else [])]
    got = xp.round(xp.asarray(values, dtype=dtype), decimals)
    assert got.dtype == dtype and got.tolist() == [round(value, decimals) for value in values]


def test_small_whole_powers_of_complex_numbers_multiply():
    z = np.array([-2 + 0j, 2 + 2j], "complex64")
    agree(lambda _, z: [z**1.0, z**2.0, z**-1], z)


@pytest.mark.parametrize("name", ["erf", "erfc", "expit", "gammaln"])
def test_special_functions_of_narrow_integers_have_the_default_precision(name):
    function, x = getattr(xp.special, name), xp.asarray([3, 7], dtype=xp.int8)
    assert_same(function(x), np.asarray(function(x.astype(float))))


@pytest.mark.parametrize("dtype", ["int16", "int32", "uint32"])
def test_nested_extremes_of_converted_comparisons(dtype):
    def program(m, a, b):
        equal, greater = m.astype(a == b, a.dtype), m.astype(a > b, a.dtype)
        eye = m.eye(3, dtype=a.dtype)
        return [
            m.maximum(m.maximum(b, equal), a),
            m.minimum(m.minimum(a, greater), equal),
            m.max(eye - m.max(eye, axis=0, keepdims=True), axis=0),
        ]

    agree(program, small(dtype, 200, high=3), small(dtype, 200, seed=1, high=3))
