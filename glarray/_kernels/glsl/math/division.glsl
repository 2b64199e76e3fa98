// Division, square roots and remainders. A driver's own `/` and sqrt() may be a few ulp off, so
// unless they are known to be IEEE they only seed an iteration on exact residuals. A moderate
// number is one whose products, quotients and their residuals stay normal.

// Every division is inlined, and NVIDIA's compiler is slow over branches, even those of && and ||.
bool is_moderate_$F($real x) {
    return all(bvec2(abs(x) > MODERATE_MIN_$W, abs(x) < MODERATE_MAX_$W));
}

// The first two take a number that is normal, as its reciprocal is. For doubles GLSL promises only
// float32 accuracy, and NVIDIA's division takes six times as long as this, so a float seeds a step
// of third order. The bits go between the two widths as integers.
float rough_reciprocal_f32(float x) {
    precise float inverse = 1.0 / x;
    return exact_f32(inverse);
}

double rough_reciprocal_f64(double x) {
#if EXACT_DIVIDE_F64
    precise double inverse = 1.0LF / x;
    return exact_f64(inverse);
#else
    uvec2 bits = unpackDouble2x32(x);
    float significand = uintBitsToFloat((bits.y << 3 | bits.x >> 29) & 0x7fffffu | 0x3f800000u);
    double seed = scaled_seed_f64(1.0 / significand, bits.y & 0xfff00000u);
    double error = multiply_add_f64(-x, seed, 1.0LF);
    return multiply_add_f64(seed, multiply_add_f64(error, error, error), seed);
#endif
}

// The leading bits of a positive float, over the power of two that has this high word.
double scaled_seed_f64(float seed, uint divisor) {
    return from_high_word_f64((floatBitsToUint(seed) >> 3) + 0x77f00000u - divisor);
}

float rough_rsqrt_f32(float x) { return exact_f32(inversesqrt(x)); }

double rough_rsqrt_f64(double x) {
#if EXACT_SQRT_F64
    return refine_rsqrt_f64(x, inversesqrt(x));
#else
    uvec2 bits = unpackDouble2x32(x);
    uint up_to_four = ((bits.y << 3 | bits.x >> 29) & 0xffffffu ^ 0x800000u) + 0x3f800000u;
    uint root = (bits.y + 0x3ff00000u) >> 1 & 0x7ff00000u;
    double seed = scaled_seed_f64(inversesqrt(uintBitsToFloat(up_to_four)), root);
    double error = multiply_add_f64(-times_f64(x, seed), seed, 1.0LF);
    return multiply_add_f64(times_f64(seed, error), multiply_add_f64(error, 0.375LF, 0.5LF), seed);
#endif
}

$real refine_rsqrt_$F($real x, $real estimate) {
    $real error = multiply_add_$F(-times_$F(x, estimate), estimate, $real(1.0));
    return multiply_add_$F(times_$F(estimate, $real(0.5)), error, estimate);
}

// x / y, correctly rounded, for moderate operands. The second step overshoots, so that it reaches
// the neighbouring float whenever that could be the nearer one.
$real moderate_divide_$F($real x, $real y) {
    $real inverse = rough_reciprocal_$F(y);
    $real first = times_$F(x, inverse);
    first = multiply_add_$F(residual_$F(x, first, y), inverse, first);
    $real rest = residual_$F(x, first, y);
    $real second = multiply_add_$F(rest, times_$F(inverse, $real(1.25)), first);
    return abs(residual_$F(x, second, y)) < abs(rest) ? second : first;
}

// |x / y|, correctly rounded, for regular operands.
$real regular_divide_$F($real x, $real y) {
    int above, below;
    $real numerator = significand_$F(x, above);
    $real denominator = significand_$F(y, below);
    $real ratio = moderate_divide_$F(numerator, denominator);
    int limit = EXPONENT_BIAS_$W + DIGITS_$W + 2;
    int exponent = clamp(above - below, -limit, limit);
    // A subnormal result rounds a second time: the residual breaks a tie made by the first.
    int tie_exponent = 1 - EXPONENT_BIAS_$W - DIGITS_$W - exponent;
    int place = max(tie_exponent, -DIGITS_$W);
    $real rest = residual_$F(numerator, ratio, denominator);
    $real nudged = ratio + sign(rest) * power_of_two_$F(place);
    bool is_half = fract(ratio * power_of_two_$F(-1 - place)) == 0.5;
    return scale_$F(all(bvec2(place == tie_exponent, is_half)) ? nudged : ratio, exponent);
}

$real extreme_divide_$F($real x, $real y) {
    uint above = magnitude_word_$F(x), below = magnitude_word_$F(y);
    bool regular = max(above - 1u, below - 1u) < INFINITY_WORD_$W - 1u;
    bool undefined = any(bvec2(max(above, below) > INFINITY_WORD_$W, above == below));
    bool not_finite = any(bvec3(undefined, above == INFINITY_WORD_$W, below == 0u));
    uint word = INFINITY_WORD_$W * uint(not_finite) | (NORMAL_WORD_$W >> 1) * uint(undefined);
    $real special = from_high_word_$F(word), ratio = regular_divide_$F(x, y);
    uint sign_bit = (high_word_$F(x) ^ high_word_$F(y)) & 0x80000000u;
    $real result = regular ? ratio : special;
    return with_high_word_$F(result, high_word_$F(result) | sign_bit);
}

$real divide_$F($real x, $real y) {
#if EXACT_DIVIDE_$W
    precise $real result = x / y;
    return exact_$F(result);
#else
    $real ratio;
    if (all(bvec2(is_moderate_$F(x), is_moderate_$F(y)))) ratio = moderate_divide_$F(x, y);
    else ratio = extreme_divide_$F(x, y);
    return ratio;
#endif
}

$real reciprocal_$F($real x) { return divide_$F($real(1.0), x); }

// x / y within a hair of half an ulp, with no branch, for a finite x and a moderate y.
$real quotient_$F($real x, $real y) {
#if FUSED_FMA_$W && !EXACT_DIVIDE_$W
    $real inverse = rough_reciprocal_$F(y);
    // Refined for the sake of a tiny x, whose residual may be flushed.
    inverse = multiply_add_$F(inverse, residual_$F($real(1.0), y, inverse), inverse);
    $real first = times_$F(x, inverse);
    return multiply_add_$F(residual_$F(x, first, y), inverse, first);
#else
    return divide_$F(x, y);
#endif
}

// sqrt(x) within a hair of half an ulp, for an x between the squares of moderate numbers.
$real root_$F($real x) {
#if EXACT_SQRT_$W
    precise $real result = sqrt(x);
    return exact_$F(result);
#else
    $real inverse = rough_rsqrt_$F(x);
    $real first = times_$F(x, inverse);
    return multiply_add_$F(residual_$F(x, first, first), times_$F(inverse, $real(0.5)), first);
#endif
}

// sqrt(x), correctly rounded, for a moderate x. Tuckerman's test chooses between two neighbours:
// the root is above their midpoint exactly when x is above their product.
$real moderate_sqrt_$F($real x) {
    $real first = root_$F(x);
    $real overshoot = times_$F(rough_rsqrt_$F(x), $real(0.625));
    $real second = multiply_add_$F(residual_$F(x, first, first), overshoot, first);
    return residual_$F(x, first, second) > 0.0 ? max(first, second) : min(first, second);
}

// The m in [1, 4) with |x| = m * 4^exponent, for a regular x.
$real even_significand_$F($real x, out int exponent) {
    int binary;
    $real significand = significand_$F(x, binary);
    exponent = binary >> 1;
    return (binary & 1) == 1 ? significand + significand : significand;
}

$real sqrt_$F($real x) {
#if EXACT_SQRT_$W
    return root_$F(x);
#else
    if (x > MODERATE_MIN_$W && x < MODERATE_MAX_$W) return moderate_sqrt_$F(x);
    if (signbit_$F(x) && !is_zero_$F(x)) return nan_$F();
    if (!is_regular_$F(x)) return x;
    int exponent;
    $real root = moderate_sqrt_$F(even_significand_$F(x, exponent));
    return times_$F(root, power_of_two_$F(exponent));
#endif
}

// 1 / sqrt(x), within 2 ulp.
$real rsqrt_$F($real x) {
#if EXACT_SQRT_$W && EXACT_DIVIDE_$W
    return reciprocal_$F(root_$F(x));
#else
    if (is_positive_normal_$F(x)) return refine_rsqrt_$F(x, rough_rsqrt_$F(x));
    if (is_zero_$F(x)) return copysign_$F(infinity_$F(), x);
    if (signbit_$F(x) || isnan_$F(x)) return nan_$F();
    if (isinf_$F(x)) return $real(0.0);
    int exponent;
    $real reduced = even_significand_$F(x, exponent);
    return times_$F(refine_rsqrt_$F(reduced, rough_rsqrt_$F(reduced)), power_of_two_$F(-exponent));
#endif
}

// An exponent that brings max(|x|, |y|) between 2^-DIGITS and 4, and whose powers are normal.
int common_exponent_$F($real x, $real y) {
    uint word = max(high_word_$F(x) & 0x7fffffffu, high_word_$F(y) & 0x7fffffffu);
    int exponent = int(word >> EXPONENT_SHIFT_$W) - EXPONENT_BIAS_$W;
    return clamp(exponent, 1 - EXPONENT_BIAS_$W, EXPONENT_BIAS_$W - 1);
}

// Not fused, which keeps it symmetric.
$real sum_of_squares_$F($real x, $real y) { return plus_$F(times_$F(x, x), times_$F(y, y)); }

$real hypot_$F($real x, $real y) {
    $real square = sum_of_squares_$F(x, y);
    if (is_moderate_$F(square)) return root_$F(square);
    int exponent = common_exponent_$F(x, y);
    $real shrink = power_of_two_$F(-exponent);
    square = sum_of_squares_$F(times_$F(x, shrink), times_$F(y, shrink));
    $real root = is_zero_$F(square) ? square : root_$F(square);
    $real result = times_$F(root, power_of_two_$F(exponent));
    return isinf_$F(x) || isinf_$F(y) ? infinity_$F() : result;
}

// C's fmod, exactly, for regular operands: long division that takes DIGITS - 5 bits a step. The
// loop runs once for ordinary quotients, and at most 15 times in float32 and 44 in float64.
// The result is scaled by 2^lift, so that a caller can keep it from being flushed.
$real truncated_remainder_$F($real x, $real y, int lift) {
    int above, below;
    $real rest = significand_$F(x, above);
    $real divisor = significand_$F(y, below);
    $real inverse = rough_reciprocal_$F(divisor);
    int gap = is_regular_$F(x) && is_regular_$F(y) ? above - below : -1;
    // Not do-while: after one, llvmpipe may use a value from a later turn of a neighbouring lane.
    for (; gap >= 0; gap -= DIGITS_$W - 5) {
        rest = times_$F(rest, power_of_two_$F(min(gap, DIGITS_$W - 5)));
        rest = residual_$F(rest, round_$F(rest * inverse), divisor);
    }
    rest = rest < 0.0 ? plus_$F(rest, divisor) : rest;
    rest = above < below ? times_$F(x, power_of_two_$F(lift)) : ldexp_$F(rest, below + lift);
    return copysign_$F(rest, x);
}

$real remainder_$F($real x, $real y) {
    int lift = abs(y) < MODERATE_MIN_$W ? DIGITS_$W : 0;
    $real rest = truncated_remainder_$F(x, y, lift);
    rest = is_zero_$F(x) || isinf_$F(y) ? x : rest;
    bool wraps = !is_zero_$F(rest) && signbit_$F(rest) != signbit_$F(y);
    rest = wraps ? multiply_add_$F(y, power_of_two_$F(lift), rest) : rest;
    rest = copysign_$F(times_$F(rest, power_of_two_$F(-lift)), y);
    return !isfinite_$F(x) || isnan_$F(y) || is_zero_$F(y) ? nan_$F() : rest;
}

// Python's quotient, which agrees with the remainder: 1 // 0.1 is 9. With a zero or an infinity
// the standard asks for the plain quotient.
$real floor_divide_$F($real x, $real y) {
    bool regular = is_regular_$F(x) && is_regular_$F(y);
    if (max(abs(x), abs(y)) < MODERATE_MIN_$W) {
        x = times_$F(x, LARGE_$W);
        y = times_$F(y, LARGE_$W);
    }
    $real rest = truncated_remainder_$F(x, y, 0);
    $real ratio = divide_$F(regular ? minus_$F(x, rest) : x, y);
    bool wraps = !is_zero_$F(rest) && signbit_$F(rest) != signbit_$F(y);
    $real lowered = wraps ? minus_$F(ratio, $real(1.0)) : ratio;
    $real whole = floor(lowered);
    whole = minus_$F(lowered, whole) > 0.5 ? whole + 1.0 : whole;
    return regular && isfinite_$F(ratio) ? copysign_$F(whole, flip_sign_$F(x, y)) : ratio;
}
