import inspect

import numpy as np
import pytest
from support import REAL_FLOATING, assert_same, sample, small

import glarray as xp

pytestmark = pytest.mark.native_doubles

F = xp.float32
LERP = xp.elementwise("a + (b - a) * t", ["a", "b", "t"], name="lerp")
PRODUCT = xp.kernel(
    """
    float sum = 0.0;
    for (int k = 0; k < depth; k++) sum += a(i, k) * b(k, j);
    return scale * sum;
    """,
    {"a": (F, ("rows", "depth")), "b": (F, ("depth", "columns"))},
    uniforms={"scale": F},
    shape=("rows", "columns"),
    index=("i", "j"),
    dtype=F,
    loops="depth",
    name="product",
)


def vector_kernel(body, **options):
    defaults = {"inputs": {"x": (F, "n")}, "shape": "n", "index": "i", "dtype": F}
    return xp.kernel(body, **{**defaults, **options})


def ones(*shape):
    return xp.asarray(np.ones(shape, "float32"))


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", *REAL_FLOATING])
def test_elementwise_broadcasts_promotes_and_wraps(dtype):
    a, b = small(dtype, (3, 1), 0, 0, 100), small("uint8", 5, 1).astype(bool)
    assert_same(LERP(xp.asarray(a), b, t=3), a + (b - a) * 3)


def test_elementwise_fuses_with_its_neighbours_and_itself():
    x = small("float32", 50)
    on_device = xp.asarray(x)
    with xp.profile() as report:
        got = LERP(LERP(on_device * 2, 1, 0.5), on_device[::-1], np.float32(0.25)) + 1
        xp.evaluate(got)
    (launched,) = report.kernels
    assert "lerp" in launched.ops
    assert_same(got, (x + 0.5) * 0.75 + x[::-1] * 0.25 + 1)


def test_a_new_scalar_or_size_compiles_nothing():
    xp.evaluate(PRODUCT(ones(3, 4), ones(4, 5), 1.0), LERP(ones(8), 0.0, 0.5))
    with xp.profile() as report:
        xp.evaluate(PRODUCT(ones(7, 6), ones(6, 9), 2.5), LERP(ones(12), 3.0, 0.1))
    assert report.kernels and not report.compiles


@pytest.mark.parametrize("dtype", REAL_FLOATING)
def test_the_maths_library_is_in_reach(dtype):
    x = sample(dtype, 40)
    assert_same(xp.elementwise("exp_T(x) * T(2)", ["x"])(xp.asarray(x)), 2 * np.exp(x), ulps=3)


def test_declared_dtypes():
    choose = xp.elementwise(
        "keep ? z.y : float(n)", {"keep": bool, "z": "complex64", "n": "int16"}, dtype=F
    )
    keep, z = sample("bool", 9), sample("complex64", 9)
    assert_same(choose(xp.asarray(keep), z, -7), np.where(keep, z.imag, -7))
    swap = xp.elementwise("z.yx", {"z": xp.complex64})
    assert_same(swap(z), z.imag + 1j * z.real)
    assert_same(xp.elementwise("x > 0.0", ["x"], dtype=xp.bool)(z.real), z.real > 0)


def test_fused_kernels_keep_their_helpers_and_comments_to_themselves():
    def scaled(factor):
        header = f"""
            const float factor = {factor};  /* costs $5, "naïvely"
            #define add_f32 */
            float helper(float x) {{
            return max(x * factor, 0.0); // }} \\
            }}"""
        return xp.elementwise("helper(params) // ends here", ["params"], header=header)

    x = small("float32", 7, low=-5)
    assert_same(scaled(2.0)(xp.asarray(x)) + scaled(3.0)(xp.asarray(x)), 5 * np.maximum(x, 0))


def test_a_header_function_stays_out_of_a_kernel_that_it_fuses_with():
    x = xp.asarray([0.25, 0.75], dtype=xp.float32)
    header = "highp float smoothstep(float a, float b, float t) { return 7.0; }"
    own = xp.elementwise("x", ["x"], header=header)
    builtin = xp.elementwise("smoothstep(0.0, 1.0, x)", ["x"])
    assert (own(x) + builtin(x)).tolist() == [0.25 + 0.15625, 0.75 + 0.84375]


def test_a_kernel_with_two_constants_in_one_declaration_can_be_called_twice():
    line = xp.kernel(
        "return A * v(i) + B;",
        inputs={"v": (xp.float32, "n")},
        shape="n",
        index="i",
        dtype=xp.float32,
        header="const float A = 2.0, B = 3.0;",
    )
    x = xp.asarray([1, 2], dtype=xp.float32)
    assert (line(x) + line(x[::-1])).tolist() == [12, 12]


@pytest.mark.parametrize(
    "header, expression",
    [
        ("highp float f(float a) { return a * N; }", "f(x)"),
        ("float\nf\n(float a) { return a * N; }", "f(x)"),
        ("float g() { return N; } float f(float a) { return a * g(); }", "f(x)"),
        (
            "float f(float); float g(float a) { return f(a); }\nfloat f(float b) { return b*N; }",
            "g(x)",
        ),
        ("float f(int a) { return N; } float f(float a) { return a * f(0); }", "f(x)"),
        ("float[2] f() { return float[2](0.0, N); }", "x * f()[1]"),
        ("const float[2] A = float[2](0.0, N), B = float[2](1.0, 1.0);", "x * A[1] * B[0]"),
        ("const highp float A = 1.0, B[1] = float[1](N),\nC = A >= 1.0 ? A : 0.0;", "x * B[0] * C"),
        (
            "struct S { float f, g[1]; }; float f(S s) { return s . f * s.g[0]; }",
            "f(S(x, float[1](N)))",
        ),
        (
            "const int M = 1; struct S { float a[M]; }; struct U { S s; };",
            "x * U(S(float[M](N))).s.a[0]",
        ),
        ("const float y = N;", "vec2(0.0, x).y * y"),
        ("float element(float a) { return a * N; }", "element(x)"),
        ("const float params = N, zero_f32 = 0.0;", "x * params + zero_f32"),
        ("float add_f32(float a, float b) { return a * b; }", "add_f32(x, N)"),
        (
            "float min(float a) { return a * N; } float clamp(float a) { return a; }",
            "clamp(min(x))",
        ),
    ],
)
def test_each_name_that_a_header_declares_is_its_own(header, expression):
    def kernel(factor):
        return xp.kernel(
            f"float x = v(i) + shift; return {expression};".replace("N", factor),
            inputs={"v": (xp.float32, "n")},
            uniforms={"shift": xp.float32},
            shape="n",
            index="i",
            dtype=xp.float32,
            header=header.replace("N", factor),
        )

    double, triple = kernel("2.0"), kernel("3.0")
    x = xp.asarray([1, 2], dtype=xp.float32)
    xp.evaluate(x)
    xp.synchronize()
    with xp.profile() as profile:
        total = double(x, 0) + double(x[::-1], 1) + triple(x, 0)
        assert total.tolist() == [2 + 6 + 3, 4 + 4 + 6]
    assert len(profile.kernels) == 1


def test_kernel_reads_views_in_logical_coordinates():
    a, b = small("float32", (9, 14)), small("float32", (6, 7), 1)
    got = PRODUCT(xp.asarray(a)[::-2, 1::2], scale=0.5, b=xp.asarray(b).T)
    assert_same(got, 0.5 * a[::-2, 1::2] @ b.T)
    assert str(inspect.signature(PRODUCT)) == "(a, b, scale)"
    assert PRODUCT(ones(0, 3), ones(3, 2), 1).shape == (0, 2)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint32", "float64", "complex64"])
def test_reads_outside_an_input_give_its_edge(dtype):
    shifted = xp.kernel(
        "return x(i - by, j + by);",
        {"x": (dtype, ("h", 5))},
        uniforms={"by": xp.int32},
        shape=("h", 5),
        index=["i", "j"],
        dtype=dtype,
    )
    x = sample(dtype, (4, 5))
    assert_same(shifted(x, 2), np.pad(x, 2, "edge")[:4, 4:])


def test_a_uniform_can_be_a_size_and_a_missed_return_gives_zero():
    squares = xp.kernel(
        "if (i != 3) return i * i;", {}, uniforms={"n": "int32"}, shape="n", index="i", dtype="int8"
    )
    want = np.arange(20) ** 2 * (np.arange(20) != 3)
    assert_same(squares(20), want.astype("int8"))
    with pytest.raises(ValueError, match="n cannot be negative"):
        squares(-1)


def test_a_result_and_an_input_may_have_no_axis():
    double = xp.kernel("return 2.0 * x();", {"x": (F, ())}, shape=(), index=(), dtype=F)
    assert_same(double(ones()), np.float32(2))


def test_the_longest_loop_runs_to_its_end():
    assert_same(PRODUCT(ones(1, 15_999), ones(15_999, 9), 1), np.full((1, 9), 15_999, "float32"))
    with pytest.raises(ValueError, match="limit is 16,000"):
        PRODUCT(ones(1, 16_000), ones(16_000, 1), 1)


@pytest.mark.parametrize("dtype", ["float64"])
def test_an_array_of_doubles_takes_only_literal_subscripts(dtype):
    def second(subscript):
        header = (
            f"T second(T x, int k) {{ T a = x, both[2] = T[2](-x, x); return both[{subscript}]; }}"
        )
        return xp.elementwise("second(x, 1)", ["x"], header=header)

    x = sample(dtype, 5)
    assert_same(second("1")(x), x)
    assert_same(second("k")(x.astype("float32")), x.astype("float32"))
    with pytest.raises(ValueError, match="array of doubles"):
        second("k")(x)


def blamed_lines(function):
    with pytest.raises(xp.CompileError) as caught:
        function(ones(3))
    assert "r0_" not in str(caught.value)
    return [line[1:].lstrip() for line in str(caught.value).splitlines() if line.startswith(">")]


def test_a_compile_error_shows_the_line_as_it_was_written():
    pending = ones(3) + 1
    body = """
        float a = x(i); /* two
        lines */
        float b = a * typo;  // here
        return b;
    """
    assert "3 | float b = a * typo;  // here" in blamed_lines(vector_kernel(body))
    assert "1 | return x(i, 0);" in blamed_lines(vector_kernel("return x(i, 0);"))
    assert "2 | return x(i)" in blamed_lines(vector_kernel("int a;\nreturn x(i)"))
    header = "float f(float x) {\n  return x +;\n}"
    assert "2 |   return x +;" in blamed_lines(xp.elementwise("f(x)", ["x"], header=header))
    assert "2 |  T(y)" in blamed_lines(xp.elementwise("x *\n T(y)", ["x"]))
    assert_same(pending, np.full(3, 2, "float32"))


@pytest.mark.parametrize(
    "name",
    ["", "2x", "a b", "x; float y", "é", "float", "vec3", "gl_x", "a__b", "f32", "T", "lambda", 3],
)
def test_bad_names_are_refused(name):
    with pytest.raises(ValueError, match=r"elementwise: .*name"):
        xp.elementwise("1.0", [name])
    with pytest.raises(ValueError, match=r"kernel: .*name"):
        vector_kernel("return 1.0;", index=name)


@pytest.mark.parametrize(
    "body, message",
    [
        ("#define max min\nreturn 1.0;", "contain '#', in line 1"),
        ("return $x;", r"contain '\$'"),
        ("int a;\nreturn gl_FragCoord.x;", "'gl_FragCoord', in line 2"),
        ("discard; return 1.0;", "'discard'"),
        ("return 1.0; /* open", r"contain '/\*'"),
        ("return 1.0; } float f() {", "'}' has no partner"),
        ("return (1.0;", "never closed"),
        ("x(i); // return", "must return"),
        ("while (true) {} return 1.0;", "loops="),
    ],
)
def test_text_that_could_leave_its_function_is_refused(body, message):
    with pytest.raises(ValueError, match=message):
        vector_kernel(body)


@pytest.mark.parametrize(
    "variable",
    [
        "float total;",
        "float total = max(0.0, 1.0);",
        "float totals[2] = float[](0.0, 0.0);",
        "struct Pair { float a; } pair;",
        "float one() { return 1.0; } float total;",
        "precision lowp float;",
    ],
)
def test_a_header_may_hold_no_state(variable):
    header = f"const float k = 2.0;\n{variable}"
    with pytest.raises(ValueError, match=r"kernel: a header may declare only .* line 2"):
        vector_kernel("return k;", header=header)
    with pytest.raises(ValueError, match="elementwise: a header may declare only"):
        xp.elementwise("x", ["x"], header=header)


def test_a_header_holds_functions_structs_and_constants():
    header = """
        struct Line { float slope; float offset; };
        const float KNOWN[2] = float[](2.0, 3.0);
        float at(Line line, float x);
        float at(Line line, float x) { float y = line.slope * x; return y + line.offset; }
    """
    kernel = vector_kernel("return at(Line(KNOWN[0], KNOWN[1]), x(i));", header=header)
    assert_same(kernel(ones(5)), np.full(5, 5, "float32"))


@pytest.mark.parametrize(
    "error, message, call",
    [
        (
            ValueError,
            r"b must have shape \(depth=3, columns\)",
            lambda: PRODUCT(ones(2, 3), ones(4, 2), 1),
        ),
        (ValueError, "a must have shape", lambda: PRODUCT(ones(2), ones(2, 2), 1)),
        (TypeError, "b must be float32", lambda: PRODUCT(ones(1, 1), ones(1, 1) > 0, 1)),
        (TypeError, "scale must be a Python scalar", lambda: PRODUCT(*[ones(1, 1)] * 3)),
        (TypeError, r"product\(a, b, scale\): missing", lambda: PRODUCT(ones(1, 1))),
        (ValueError, "lerp", lambda: LERP(ones(2), ones(3), 1)),
        (TypeError, "GLSL has no int64", lambda: LERP(np.int64([1]), 1, 1)),
        (TypeError, "complex", lambda: LERP(ones(2), 1j, 1)),
        (OverflowError, "lerp: t", lambda: LERP(np.int8([1]), 1, 300)),
        (TypeError, "fits int32", lambda: xp.elementwise("n", {"n": "int32"})(1.5)),
        (TypeError, "must be int32", lambda: xp.elementwise("n", {"n": "int32"})(ones(1))),
        (TypeError, "inputs", lambda: xp.elementwise("x", "x")),
        (ValueError, "name", lambda: xp.elementwise("x", ["x"], name="*/")),
        (ValueError, "used twice", lambda: vector_kernel("return 1.0;", index="n")),
        (ValueError, "'m' is neither", lambda: vector_kernel("return 1.0;", shape="m")),
        (ValueError, "each axis", lambda: vector_kernel("return 1.0;", shape=(2, 2))),
        (TypeError, "dtype, shape", lambda: vector_kernel("return 1.0;", inputs={"x": F})),
        (
            ValueError,
            "binds at most",
            lambda: xp.elementwise("x0", [f"x{k}" for k in range(300)])(*[ones(1)] * 300),
        ),
    ],
)
def test_mistakes_raise_at_the_call(error, message, call):
    with pytest.raises(error, match=message):
        call()
