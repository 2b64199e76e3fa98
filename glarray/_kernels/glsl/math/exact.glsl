// Arithmetic that the compiler may not rearrange, and pairs built on it. A pair is a $complex that
// stands for the sum x + y, with y below x's last digit: about twice the working precision.
// The algorithms are Knuth's two-sum and Dekker's product. Emulated doubles have a shorter way to
// each, in `sum_error` and `product_error`.

// Hides a value from the compiler's algebra on dialects that lack `precise`.
$real exact_$F($real x) {
#if HAS_GPU_SHADER5 || EMULATED_$W
    return x;
#else
    return with_high_word_$F(x, high_word_$F(x) ^ opaque_zero);
#endif
}

$real plus_$F($real x, $real y) {
#if HAS_GPU_SHADER5
    precise $real result = x + y;
    return result;
#else
    return exact_$F(x + y);
#endif
}

// The ops `add` and `subtract`. Only in these does a quicker emulation repay its size.
double add_f64(double x, double y) {
#if EMULATED_F64
    return quick_sum(x, y);
#else
    precise double result = x + y;
    return result;
#endif
}

double subtract_f64(double x, double y) {
#if EMULATED_F64
    return quick_sum(x, -y);
#else
    precise double result = x - y;
    return result;
#endif
}

$real minus_$F($real x, $real y) {
#if HAS_GPU_SHADER5
    precise $real result = x - y;
    return result;
#else
    return exact_$F(x - y);
#endif
}

$real times_$F($real x, $real y) {
#if HAS_GPU_SHADER5
    precise $real result = x * y;
    return result;
#else
    return exact_$F(x * y);
#endif
}

// x * y + z, with one rounding or two.
$real multiply_add_$F($real x, $real y, $real z) {
#if FUSED_FMA_$W || EMULATED_$W
    precise $real result = fma(x, y, z);
    return result;
#elif HAS_GPU_SHADER5
    precise $real result = x * y + z;
    return result;
#else
    return exact_$F(x * y + z);
#endif
}

$complex two_sum_$F($real x, $real y) {
    $real total = plus_$F(x, y);
#if EMULATED_$W
    return $complex(total, sum_error(x, y, total));
#else
    $real part = minus_$F(total, x);
    return $complex(total, plus_$F(minus_$F(x, minus_$F(total, part)), minus_$F(y, part)));
#endif
}

// Needs |x| >= |y|, or x = 0.
$complex ordered_two_sum_$F($real x, $real y) {
    $real total = plus_$F(x, y);
#if EMULATED_$W
    return $complex(total, sum_error(x, y, total));
#else
    return $complex(total, minus_$F(y, minus_$F(total, x)));
#endif
}

// Two terms of half the digits each, so that their products are exact.
$complex halves_$F($real x) {
    $real spread = times_$F(x, SPLITTER_$W);
    $real high = minus_$F(spread, minus_$F(spread, x));
    return $complex(high, minus_$F(x, high));
}

// Exact unless a factor is near overflow or the low term underflows.
$complex two_product_$F($real x, $real y) {
    $real product = times_$F(x, y);
#if FUSED_FMA_$W
    return $complex(product, multiply_add_$F(x, y, -product));
#elif EMULATED_$W
    return $complex(product, product_error(x, y, product));
#else
    $complex left = halves_$F(x);
    $complex right = halves_$F(y);
    $real error = multiply_add_$F(left.x, right.x, -product);
    error = multiply_add_$F(left.x, right.y, error);
    error = multiply_add_$F(left.y, right.x, error);
    return $complex(product, multiply_add_$F(left.y, right.y, error));
#endif
}

// target - x * y with one rounding, where the product is close to the target.
$real residual_$F($real target, $real x, $real y) {
#if FUSED_FMA_$W
    return multiply_add_$F(-x, y, target);
#else
    $complex product = two_product_$F(x, y);
    return minus_$F(minus_$F(target, product.x), product.y);
#endif
}

$complex pair_add_$F($complex x, $complex y) {
    $complex total = two_sum_$F(x.x, y.x);
    return ordered_two_sum_$F(total.x, total.y + (x.y + y.y));
}

$complex pair_multiply_$F($complex x, $complex y) {
    $complex product = two_product_$F(x.x, y.x);
    $real low = multiply_add_$F(x.x, y.y, multiply_add_$F(x.y, y.x, product.y));
    return ordered_two_sum_$F(product.x, low);
}

$complex pair_times_real_$F($complex x, $real y) {
    $complex product = two_product_$F(x.x, y);
    return ordered_two_sum_$F(product.x, multiply_add_$F(x.y, y, product.y));
}

$complex pair_divide_$F($complex x, $complex y) {
    $real inverse = rough_reciprocal_$F(y.x);
    $real high = times_$F(x.x, inverse);
    $real rest = multiply_add_$F(-high, y.y, plus_$F(residual_$F(x.x, high, y.x), x.y));
    return ordered_two_sum_$F(high, times_$F(rest, inverse));
}
