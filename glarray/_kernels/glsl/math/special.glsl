// The error function, the logistic function and the logarithm of the gamma function.

// erf(x) for |x| <= 1.
$real small_erf_$F($real x) {
    $real excess = erf_polynomial_$F(x * x);
    // For a tiny x, the product with the excess alone could be flushed.
    return abs(x) < MODERATE_MIN_$W ? times_$F(x, 1.0 + excess) : multiply_add_$F(x, excess, x);
}

// erfc(x) for x >= 1/2. Shepherd and Laframboise: (1 + 2x) exp(x^2) erfc(x) stays near 1, and is
// smooth in (x - 3) / (x + 3).
$real large_erfc_$F($real x) {
    x = min(x, ERFC_LIMIT_$W);
    $real place = quotient_$F(minus_$F(x, $real(3.0)), plus_$F(x, $real(3.0)));
    $complex ratio = pair_divide_$F(
        ordered_two_sum_$F($real(1.0), erfc_polynomial_$F(place)),
        ordered_two_sum_$F(x + x, $real(1.0)));
    $complex square = two_product_$F(x, -x);
    int k;
    $real p = reduced_expm1_$F(square.x, square.y, k);
    return scale_$F(plus_$F(ratio.x, multiply_add_$F(ratio.x, p, ratio.y)), k);
}

$real erf_$F($real x) {
    $real size = abs_$F(x);
    $real result = size < 1.0 ? small_erf_$F(size) : minus_$F($real(1.0), large_erfc_$F(size));
    return isnan_$F(x) ? x : copysign_$F(result, x);
}

$real erfc_$F($real x) {
    $real tail = large_erfc_$F(abs(x));
    $real result = x < 0.0 ? minus_$F($real(2.0), tail) : tail;
    return isnan_$F(x) ? x : abs(x) < 0.5 ? minus_$F($real(1.0), small_erf_$F(x)) : result;
}

$real expit_$F($real x) {
    $real decay = exp_with_tail_$F(-abs(x), $real(0.0));
    $real result = quotient_$F(x < 0.0 ? decay : $real(1.0), plus_$F(decay, $real(1.0)));
    return isnan_$F(x) ? x : result;
}

// log(gamma(x)) for a finite x > 0. From 8 on it is Stirling's series. Below, the recurrence leads
// to 2 + t with |t| <= 1/2, which keeps the relative error small at the zeros 1 and 2.
$real positive_gammaln_$F($real x) {
    bool large = x >= 8.0;
    $real whole = round_$F(x);
    $real t = minus_$F(x, whole);
    $real product = whole > 2.0 ? plus_$F(t, $real(2.0)) : $real(1.0);
    product *= whole > 3.0 ? plus_$F(t, $real(3.0)) : $real(1.0);
    product *= whole > 4.0 ? plus_$F(t, $real(4.0)) : $real(1.0);
    product *= whole > 5.0 ? plus_$F(t, $real(5.0)) : $real(1.0);
    product *= whole > 6.0 ? plus_$F(t, $real(6.0)) : $real(1.0);
    product *= whole > 7.0 ? plus_$F(t, $real(7.0)) : $real(1.0);
    if (whole == 0.0) product = multiply_add_$F(x, x, x);
    if (large || whole == 1.0 || x < MODERATE_MIN_$W) product = x;
    $complex logarithm = pair_log_$F(product, 0);
    if (large) {
        $real inverse = rough_reciprocal_$F(min(x, MODERATE_MAX_$W));
        $real series = stirling_polynomial_$F(inverse * inverse);
        $real factor = minus_$F(x, $real(0.5));
        $real rest = multiply_add_$F(inverse, series, STIRLING_OFFSET_$W);
        rest = multiply_add_$F(factor, logarithm.y, rest);
        return multiply_add_$F(factor, minus_$F(logarithm.x, $real(1.0)), rest);
    }
    $complex slope = ordered_two_sum_$F(
        DIGAMMA_TWO_$W.x, multiply_add_$F(t, gammaln_polynomial_$F(t), DIGAMMA_TWO_$W.y));
    $complex series = pair_times_real_$F(slope, t);
    return pair_add_$F(series, whole < 2.0 ? -logarithm : logarithm).x;
}

// A negative x is reflected: |gamma(x) gamma(-x)| = pi / |x sin(pi x)|.
$real gammaln_$F($real x) {
    $real size = abs_$F(x);
    $real result = positive_gammaln_$F(size);
    if (signbit_$F(x) && size > MODERATE_MIN_$W) {
        $real product = times_$F(abs(times_$F(size, sincospi_$F(size).y)), 0.5 * TWO_OVER_PI_$W);
        result = floor(size) == size ? infinity_$F() : minus_$F(-log_$F(product), result);
    }
    if (x == 1.0 || x == 2.0) result = $real(0.0);
    return is_zero_$F(x) ? infinity_$F() : isfinite_$F(x) ? result : x;
}
