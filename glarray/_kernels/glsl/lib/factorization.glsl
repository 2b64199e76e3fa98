// What the matrix factorizations need of their entries, under one name for real and complex ones.

// total - a * b
$real minus_product_$F($real total, $real a, $real b) { return multiply_add_$F(-a, b, total); }
$complex minus_product_$C($complex total, $complex a, $complex b) {
    return $complex(
        multiply_add_$F(a.y, b.y, multiply_add_$F(-a.x, b.x, total.x)),
        multiply_add_$F(-a.y, b.x, multiply_add_$F(-a.x, b.y, total.y)));
}

// total + conj(a) * b
$real plus_inner_$F($real total, $real a, $real b) { return multiply_add_$F(a, b, total); }
$complex plus_inner_$C($complex total, $complex a, $complex b) {
    return minus_product_$C(total, $complex(-a.x, a.y), b);
}

$real over_real_$F($real a, $real divisor) { return divide_$F(a, divisor); }
$complex over_real_$C($complex a, $real divisor) {
    return $complex(divide_$F(a.x, divisor), divide_$F(a.y, divisor));
}

// The size by which a pivot is chosen. For complex entries it is LAPACK's, which takes no root.
$real pivot_size_$F($real a) { return abs_$F(a); }
$real pivot_size_$C($complex a) { return abs_$F(a.x) + abs_$F(a.y); }

// Orders rows by the leading bits of their size, which is within 2% of the best pivot, and then by
// their place, which is below the power of two `places`. NaN is the greatest, and zero is below all.
uint pivot_bid_$F($real a, int place, int places) {
    uint size = magnitude_word_$F(a) << 1, last = uint(places - 1);
    return max(size | last, size == 0u ? 0u : 2u * last + 1u) - uint(place);
}
uint pivot_bid_$C($complex a, int place, int places) {
    return pivot_bid_$F(pivot_size_$C(a), place, places);
}
int bidding_place(uint bid, int places) { return int(~bid) & (places - 1); }

// A number to divide by many times, or with little delay: `scale` brings it near 1, as `scaled`.
struct Divisor_$F {
    $real scaled, inverse, scale;
};
struct Divisor_$C {
    $complex scaled, inverse;
    $real scale;
};

$real scale_toward_one_$F($real size) {
    return power_of_two_$F(clamp(-exponent_$F(size), 2 - EXPONENT_BIAS_$W, EXPONENT_BIAS_$W - 2));
}

Divisor_$F divisor_$F($real a) {
    $real scale = scale_toward_one_$F(a), scaled = times_$F(a, scale);
    if (isinf_$F(a)) return Divisor_$F($real(0.0), $real(0.0), scale);
    return Divisor_$F(scaled, a == 0.0 ? infinity_$F() : rough_reciprocal_$F(scaled), scale);
}
Divisor_$C divisor_$C($complex a) {
    $real size = largest_part_$C(a), scale = scale_toward_one_$F(size);
    if (isinf_$F(size)) return Divisor_$C($complex(0.0), $complex(0.0), scale);
    $complex scaled = $complex(times_$F(a.x, scale), times_$F(a.y, scale));
    $real inverse = size == 0.0 ? nan_$F() : rough_reciprocal_$F(dot(scaled, scaled));
    return Divisor_$C(scaled, conj_$C(scaled) * inverse, scale);
}

// A product with the inverse, corrected by its residual, for a quotient that cannot overflow.
// A number over itself is exactly 1, so that a repeated row cancels.
$real at_most_divisor_$F($real a, Divisor_$F by) {
    $real scaled = times_$F(a, by.scale), first = times_$F(scaled, by.inverse);
    $real better = multiply_add_$F(minus_product_$F(scaled, first, by.scaled), by.inverse, first);
#if FUSED_FMA_$W
    return better;
#else
    return scaled == by.scaled && first != 0.0 ? $real(1.0) : better;
#endif
}
$complex at_most_divisor_$C($complex a, Divisor_$C by) {
    $complex scaled = $complex(times_$F(a.x, by.scale), times_$F(a.y, by.scale));
    $complex first = minus_product_$C($complex(0.0), -scaled, by.inverse);
    $complex better = minus_product_$C(first, -minus_product_$C(scaled, first, by.scaled), by.inverse);
    bool itself = scaled == by.scaled && scaled != $complex(0.0);
    return itself ? $complex(1.0, 0.0) : better;
}

// The same for any quotient.
$real over_divisor_$F($real a, Divisor_$F by) {
    $real first = times_$F(times_$F(a, by.scale), by.inverse), better = at_most_divisor_$F(a, by);
    return isfinite_$F(first) ? better : first;
}
$complex over_divisor_$C($complex a, Divisor_$C by) { return at_most_divisor_$C(a, by); }

// What multiplies the pivot's row to cancel `a`. Under a zero pivot there is nothing to cancel.
$real multiplier_$F($real a, $real pivot) { return pivot == 0.0 ? a : divide_$F(a, pivot); }
$complex multiplier_$C($complex a, $complex pivot) {
    // A repeated row must cancel exactly, but a complex z / z may round.
    if (pivot == $complex(0.0)) return a;
    return a == pivot ? $complex(1.0, 0.0) : divide_$C(a, pivot);
}

// The diagonal of a Cholesky factor. Zero marks a matrix that is not positive definite.
$real cholesky_root_$F($real a) { return a <= 0.0 && !isnan_$F(a) ? $real(0.0) : sqrt_$F(a); }

$real largest_part_$F($real a) { return abs_$F(a); }
$real largest_part_$C($complex a) { return maximum_$F(abs_$F(a.x), abs_$F(a.y)); }

$real shift_exponent_$F($real a, int n) { return ldexp_$F(a, n); }
$complex shift_exponent_$C($complex a, int n) { return ldexp_parts_$C(a, n); }

// Below this, a sum of up to 2^30 squares may have lost digits to underflow.
$real least_safe_squares_$F() { return power_of_two_$F(DIGITS_$W + 31 - EXPONENT_BIAS_$W); }

// a / divisor, for a finite quotient and a divisor whose reciprocal is normal too.
$real over_normal_$F($real a, $real divisor) {
    $real inverse = rough_reciprocal_$F(divisor), first = times_$F(a, inverse);
    return multiply_add_$F(minus_product_$F(a, first, divisor), inverse, first);
}
$complex over_normal_$C($complex a, $real divisor) {
    return $complex(over_normal_$F(a.x, divisor), over_normal_$F(a.y, divisor));
}

// The reflection H = I - tau v v^H with H^H x = (diagonal, 0, ...), as LAPACK chooses it. The
// vector x is `head` and then a tail whose squares sum to `tail`; v is 1 and then that tail times
// `scale`. A negligible x is left as it is.
$real householder_$F($real head, $real tail, out $real tau, out $real scale) {
    $real squares = multiply_add_$F(head, head, tail);
    bool skip = !isnan_$F(tail) && (tail == 0.0 || squares < least_safe_squares_$F());
    $real diagonal = copysign_$F(root_$F(squares), negative_$F(head));
    tau = skip ? $real(0.0) : over_normal_$F(diagonal - head, diagonal);
    scale = skip ? $real(0.0) : rough_reciprocal_$F(head - diagonal);
    return skip ? head : diagonal;
}

$complex householder_$C($complex head, $real tail, out $complex tau, out $complex scale) {
    $real rest = multiply_add_$F(head.y, head.y, tail);
    $real squares = multiply_add_$F(head.x, head.x, rest);
    bool skip = !isnan_$F(rest) && (rest == 0.0 || squares < least_safe_squares_$F());
    $real diagonal = copysign_$F(root_$F(squares), negative_$F(head.x));
    $complex gap = $complex(head.x - diagonal, head.y);
    tau = skip ? $complex(0.0) : over_normal_$C(gap, -diagonal);
    scale = skip ? $complex(0.0) : over_normal_$C($complex(gap.x, -gap.y), dot(gap, gap));
    return $complex(skip ? head.x : diagonal, 0.0);
}
