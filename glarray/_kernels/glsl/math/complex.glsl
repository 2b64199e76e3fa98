// Complex arithmetic, roots, exponentials and logarithms. Intermediate values are scaled, so that
// nothing overflows or underflows before the result does. Special cases are the standard's.

$complex times_i_$C($complex z) { return $complex(negative_$F(z.y), z.x); }
$complex over_i_$C($complex z) { return $complex(z.y, negative_$F(z.x)); }

bool has_nan_$C($complex z) { return isnan_$F(z.x) || isnan_$F(z.y); }
bool has_infinity_$C($complex z) { return isinf_$F(z.x) || isinf_$F(z.y); }
bool is_origin_$C($complex z) { return is_zero_$F(z.x) && is_zero_$F(z.y); }

$complex times_real_$C($complex z, $real factor) {
    return $complex(times_$F(z.x, factor), times_$F(z.y, factor));
}

// Not fused, so that it commutes and z * conj(z) is real.
$complex multiply_$C($complex z, $complex w) {
    return $complex(
        minus_$F(times_$F(z.x, w.x), times_$F(z.y, w.y)),
        plus_$F(times_$F(z.x, w.y), times_$F(z.y, w.x)));
}

$complex square_$C($complex z) { return multiply_$C(z, z); }
$real abs_$C($complex z) { return hypot_$F(z.x, z.y); }

// An even exponent that moves z clear of overflow and underflow: 0 for all but extreme values.
int headroom_$C($complex z) {
    int exponent = common_exponent_$F(z.x, z.y);
    if (exponent > EXPONENT_BIAS_$W - 3) return -2;
    return exponent < 2 * DIGITS_$W - EXPONENT_BIAS_$W ? 2 * DIGITS_$W : 0;
}

// Smith's method, on scaled operands.
$complex divide_$C($complex z, $complex w) {
    int above = headroom_$C(z);
    int below = headroom_$C(w);
    bool steep = abs(w.y) > abs(w.x);
    z = times_real_$C(steep ? over_i_$C(z) : z, power_of_two_$F(above));
    w = times_real_$C(steep ? over_i_$C(w) : w, power_of_two_$F(below));
    bool by_zero = is_origin_$C(w);
    $real ratio = divide_$F(w.y, w.x);
    $real denominator = by_zero ? abs_$F(w.x) : multiply_add_$F(w.y, ratio, w.x);
    if (!by_zero) {
        z = $complex(multiply_add_$F(z.y, ratio, z.x), minus_$F(z.y, times_$F(z.x, ratio)));
    }
    z = $complex(divide_$F(z.x, denominator), divide_$F(z.y, denominator));
    return times_real_$C(z, power_of_two_$F(below - above));
}

$complex reciprocal_$C($complex z) {
    return divide_$C($complex(1.0, from_high_word_$F(opaque_zero)), z);
}

$complex sign_$C($complex z) {
    if (has_nan_$C(z) || (isinf_$F(z.x) && isinf_$F(z.y))) return $complex(nan_$F());
    if (is_origin_$C(z)) return $complex(0.0);
    $complex sides = has_infinity_$C(z)
        ? $complex(isinf_$F(z.x), isinf_$F(z.y))
        : ldexp_parts_$C(z, -common_exponent_$F(z.x, z.y));
    $real modulus = root_$F(sum_of_squares_$F(sides.x, sides.y));
    return $complex(
        copysign_$F(quotient_$F(sides.x, modulus), z.x),
        copysign_$F(quotient_$F(sides.y, modulus), z.y));
}

// The sizes of the two parts of sqrt(z), for a finite z.
$complex sqrt_sizes_$C($complex z) {
    int exponent = common_exponent_$F(z.x, z.y) >> 1;
    $complex sides = times_real_$C(abs(z), power_of_two_$F(-2 * exponent));
    $real modulus = root_$F(sum_of_squares_$F(sides.x, sides.y));
    $real larger = times_$F(root_$F(0.5 * (modulus + sides.x)), power_of_two_$F(exponent));
    $real smaller = divide_$F(abs_$F(z.y), larger + larger);
    if (is_origin_$C(sides)) return $complex(0.0);
    return signbit_$F(z.x) ? $complex(smaller, larger) : $complex(larger, smaller);
}

$complex sqrt_$C($complex z) {
    $complex sizes = has_nan_$C(z) ? $complex(nan_$F()) : sqrt_sizes_$C(z);
    if (isinf_$F(z.x)) {
        sizes = $complex(infinity_$F(), isnan_$F(z.y) ? nan_$F() : $real(0.0));
        sizes = signbit_$F(z.x) ? sizes.yx : sizes;
    }
    if (isinf_$F(z.y)) sizes = $complex(infinity_$F());
    return $complex(sizes.x, copysign_$F(sizes.y, z.y));
}

$complex ldexp_parts_$C($complex z, int n) { return $complex(ldexp_$F(z.x, n), ldexp_$F(z.y, n)); }

// The p with exp(x + tail) = (1 + p) * 2^k, wherever a product with a sine can be finite.
$real wide_expm1_$F($real x, $real tail, out int k) {
    tail = abs(x) < EXP_WIDE_LIMIT_$W ? tail : $real(0.0);
    return reduced_expm1_$F(clamp(x, -EXP_WIDE_LIMIT_$W, EXP_WIDE_LIMIT_$W), tail, k);
}

// exp(z), given p and k for its real part and (cos, sin) of its imaginary part.
$complex assemble_exp_$C($complex z, $real p, int k, $complex direction) {
    $complex result = ldexp_parts_$C(times_real_$C(direction, plus_$F(p, $real(1.0))), k);
    if (isinf_$F(z.x) && !isfinite_$F(z.y)) {
        result = signbit_$F(z.x) ? $complex(0.0) : $complex(z.x, nan_$F());
    }
    return isnan_$F(z.x) ? $complex(z.x, is_zero_$F(z.y) ? z.y : z.x) : result;
}

$complex exp_$C($complex z) {
    int k;
    $real p = wide_expm1_$F(z.x, $real(0.0), k);
    return assemble_exp_$C(z, p, k, cis_$F(z.y));
}

$complex expm1_$C($complex z) {
    int k;
    $real p = wide_expm1_$F(z.x, $real(0.0), k);
    $complex direction = cis_$F(z.y);
    $complex result = assemble_exp_$C(z, p, k, direction);
    // Near the zeros, 1 - cos y is found as sin^2 y / (1 + cos y).
    $real versine = quotient_$F(direction.y * direction.y, 1.0 + abs(direction.x));
    bool cancels = k == 0 && direction.x > 0.0 && !isnan_$F(result.x);
    result.x = cancels ? multiply_add_$F(p, direction.x, -versine) : minus_$F(result.x, $real(1.0));
    return is_origin_$C(z) ? $complex(0.0, z.y) : result;
}

// log(hypot(x, y)) as a pair, for a pair x. Exact squares keep it right near the unit circle.
$complex pair_log_modulus_$F($complex x, $real y) {
    int exponent = common_exponent_$F(x.x, y);
    x = $complex(ldexp_$F(x.x, -exponent), times_$F(x.y, power_of_two_$F(-exponent)));
    y = ldexp_$F(y, -exponent);
    $complex square = pair_add_$F(pair_multiply_$F(x, x), two_product_$F(y, y));
    $real correction = square.y * rough_reciprocal_$F(square.x);
    return 0.5 * pair_add_$F(pair_log_$F(square.x, 2 * exponent), $complex(correction, 0.0));
}

// A logarithm's real part, replaced where z is zero or not finite.
$real finish_log_modulus_$C($complex z, $real result) {
    if (has_infinity_$C(z)) return infinity_$F();
    return has_nan_$C(z) ? nan_$F() : is_origin_$C(z) ? negative_$F(infinity_$F()) : result;
}

$complex log_$C($complex z) {
    $real modulus = pair_log_modulus_$F($complex(z.x, 0.0), z.y).x;
    return $complex(finish_log_modulus_$C(z, modulus), atan2_$F(z.y, z.x));
}

$complex log1p_$C($complex z) {
    $complex total = two_sum_$F($real(1.0), z.x);
    $real modulus = pair_log_modulus_$F(total, z.y).x;
    return $complex(finish_log_modulus_$C($complex(total.x, z.y), modulus), atan2_$F(z.y, total.x));
}

// log(z) times a pair.
$complex scaled_log_$C($complex z, $complex factor) {
    $real modulus = pair_multiply_$F(pair_log_modulus_$F($complex(z.x, 0.0), z.y), factor).x;
    return $complex(finish_log_modulus_$C(z, modulus), times_$F(atan2_$F(z.y, z.x), factor.x));
}

$complex log2_$C($complex z) { return scaled_log_$C(z, LOG2_E_$W); }
$complex log10_$C($complex z) { return scaled_log_$C(z, LOG10_E_$W); }

// x * first + y * second, for two pairs.
$complex pair_combination_$F($real x, $complex first, $real y, $complex second) {
    return pair_add_$F(pair_times_real_$F(first, x), pair_times_real_$F(second, y));
}

// exp(w log z), with the exponent in pairs: its absolute error is the result's relative error.
$complex pow_$C($complex z, $complex w) {
    $complex bounded = has_infinity_$C(z)
        ? $complex(copysign_$F($real(isinf_$F(z.x)), z.x), copysign_$F($real(isinf_$F(z.y)), z.y))
        : z;
    $complex modulus = pair_log_modulus_$F($complex(bounded.x, 0.0), bounded.y);
    $complex angle = pair_atan2_$F(bounded.y, bounded.x);
    $complex growth = pair_combination_$F(w.x, modulus, -w.y, angle);
    $complex phase = pair_combination_$F(w.x, angle, w.y, modulus);
    if (has_infinity_$C(z) || has_nan_$C(z) || !isfinite_$F(growth.x) || !isfinite_$F(phase.x)) {
        $real argument = has_nan_$C(z) ? nan_$F() : angle.x;
        $complex plain = multiply_$C(w, $complex(finish_log_modulus_$C(z, modulus.x), argument));
        growth = $complex(plain.x, 0.0);
        phase = $complex(plain.y, 0.0);
    }
    int k;
    $real p = wide_expm1_$F(growth.x, growth.y, k);
    // Turn by the phase's low term, to second order. Once that is large the phase has no digits.
    $real turn = abs(phase.y) < sqrt(float(EPSILON_$W)) * 16.0 ? phase.y : $real(0.0);
    $complex direction = multiply_$C(cis_$F(phase.x), $complex(1.0 - 0.5 * turn * turn, turn));
    $complex result = assemble_exp_$C($complex(growth.x, phase.x), p, k, direction);
    if (is_origin_$C(z)) result = w.x > 0.0 && !has_nan_$C(w) ? $complex(0.0) : $complex(nan_$F());
    return is_origin_$C(w) ? $complex(1.0, 0.0) : result;
}
