// Circular functions and their inverses. An angle is reduced to quadrant * pi/2 + r, with r a pair
// of size about pi/4 at most: by three terms of pi/2 below REDUCTION_LIMIT, and above it by
// multiplying the significand with the bits of 2/pi that matter at its exponent (Payne and Hanek).

// x * y + carry: returns the low word and leaves the high word in `carry`.
uint multiply_with_carry(uint x, uint y, inout uint carry) {
    uint high, low;
#if HAS_GPU_SHADER5
    umulExtended(x, y, high, low);
#else
    uint first = (x >> 16) * (y & 0xffffu) + (((x & 0xffffu) * (y & 0xffffu)) >> 16);
    uint second = (x & 0xffffu) * (y >> 16) + (first & 0xffffu);
    high = (x >> 16) * (y >> 16) + (first >> 16) + (second >> 16);
    low = x * y;
#endif
    low += carry;
    carry = high + uint(low < carry);
    return low;
}

// The 128 bits that start `position` modulo 128 bits into two blocks.
uvec4 bit_window(uvec4 first, uvec4 second, int position) {
    bool two_words = (position & 64) != 0;
    bool one_word = (position & 32) != 0;
    uvec4 head = two_words ? uvec4(first.zw, second.xy) : first;
    uvec2 tail = two_words ? second.zw : second.xy;
    uvec4 words = one_word ? uvec4(head.yzw, tail.x) : head;
    uvec4 following = uvec4(words.yzw, one_word ? tail.y : tail.x);
    return (words << (position & 31)) | ((following >> 1) >> (31 - (position & 31)));
}

// |x| * 2/pi less its nearest integer, as a pair, for a large x. The product's top two bits are
// that integer modulo 4.
vec2 quadrant_fraction_f32(float x, out int quadrant) {
    uint word = magnitude_word_f32(x);
    uint significand = (word & 0x7fffffu) | 0x800000u;
    int position = int(word >> 23) - 120;
    uvec4 second = two_over_pi_block(1);
    uvec4 bits = bit_window(position < 128 ? two_over_pi_block(0) : second, second, position);
    uint carry = 0u;
    uint low = multiply_with_carry(significand, bits.z, carry);
    uint middle = multiply_with_carry(significand, bits.y, carry);
    uint high = significand * bits.x + carry;
    quadrant = int((high + 0x20000000u) >> 30);
    vec2 fraction = two_sum_f32(
        float(int(high << 2) >> 10) * power_of_two_f32(-22),
        float(((high & 0xffu) << 16) | (middle >> 16)) * power_of_two_f32(-46));
    float last = float(((middle & 0xffffu) << 8) | (low >> 24)) * power_of_two_f32(-70);
    return ordered_two_sum_f32(fraction.x, fraction.y + last);
}

dvec2 quadrant_fraction_f64(double x, out int quadrant) {
    uvec2 words = unpackDouble2x32(x);
    uint upper = (words.y & 0xfffffu) | 0x100000u;
    int position = int((words.y >> 20) & 0x7ffu) - 1045;
    uvec4 shared_block = two_over_pi_block((position >> 7) + 1);
    uvec4 head = bit_window(two_over_pi_block(position >> 7), shared_block, position);
    uvec4 tail = bit_window(shared_block, two_over_pi_block((position >> 7) + 2), position);

    // The top four words of each partial product; what lies below them is under 2^-125.
    uvec4 first, second;
    uint carry = 0u;
    multiply_with_carry(words.x, tail.x, carry);
    first.w = multiply_with_carry(words.x, head.w, carry);
    first.z = multiply_with_carry(words.x, head.z, carry);
    first.y = multiply_with_carry(words.x, head.y, carry);
    first.x = words.x * head.x + carry;
    carry = 0u;
    multiply_with_carry(upper, tail.y, carry);
    second.w = multiply_with_carry(upper, tail.x, carry);
    second.z = multiply_with_carry(upper, head.w, carry);
    second.y = multiply_with_carry(upper, head.z, carry);
    second.x = upper * head.y + carry;

    // Doubles add the columns without carries.
    uint high = first.x + second.x;
    double top = double(first.y) + double(second.y);
    dvec2 lower = dvec2(first.zw) + dvec2(second.zw);
    uint overflow = uint(top >= 4294967296.0LF);
    high += overflow;
    top -= 4294967296.0LF * double(overflow);
    quadrant = int((high + 0x20000000u) >> 30);
    dvec2 fraction = two_sum_f64(
        scale_f64(double(int(high << 2) >> 2), -30), scale_f64(top, -62));
    return pair_add_f64(fraction, dvec2(scale_f64(lower.x, -94), scale_f64(lower.y, -126)));
}

// r for a finite x >= 0.
$complex reduce_angle_$F($real x, out int quadrant) {
    if (x > REDUCTION_LIMIT_$W) {
        return pair_multiply_$F(quadrant_fraction_$F(x, quadrant), HALF_PI_$W);
    }
    $real shifted = multiply_add_$F(x, TWO_OVER_PI_$W, ROUNDER_$W);
    quadrant = rounded_integer_$F(shifted);
    $real count = minus_$F(shifted, ROUNDER_$W);
    $complex second = two_product_$F(count, -HALF_PI_$W.y);
    $complex r = two_sum_$F(residual_$F(x, count, HALF_PI_$W.x), second.x);
    $real low = multiply_add_$F(count, -HALF_PI_THIRD_TERM_$W, plus_$F(r.y, second.y));
    return ordered_two_sum_$F(r.x, low);
}

// (cos, sin) of quadrant * pi/2 + r.
$complex reduced_cis_$F($complex r, int quadrant) {
    $real square = r.x * r.x;
    $real series = multiply_add_$F(cos_polynomial_$F(square), square, $real(-0.5));
    $real cosine = plus_$F($real(1.0), multiply_add_$F(square, series, -r.x * r.y));
    $real excess = multiply_add_$F(r.x * square, sin_polynomial_$F(square), r.y * cosine);
    $real sine = plus_$F(r.x, excess);
    $complex turned = (quadrant & 1) == 0 ? $complex(cosine, sine) : $complex(-sine, cosine);
    return (quadrant & 2) == 0 ? turned : -turned;
}

// (cos x, sin x).
$complex cis_$F($real x) {
    int quadrant;
    $complex r = reduce_angle_$F(abs(x), quadrant);
    $complex result = reduced_cis_$F(r, quadrant);
    result.y = abs(x) < MODERATE_MIN_$W ? x : flip_sign_$F(result.y, x);
    return isfinite_$F(x) ? result : $complex(nan_$F());
}

// (cos(pi x), sin(pi x)), exact at multiples of one half.
$complex sincospi_$F($real x) {
    $real quarters = 2.0 * minus_$F(x, 2.0 * round_$F(0.5 * x));
    $real quadrant = round_$F(quarters);
    $complex r = pair_times_real_$F(HALF_PI_$W, minus_$F(quarters, quadrant));
    return reduced_cis_$F(r, int(quadrant));
}

$real cos_$F($real x) { return cis_$F(x).x; }
$real sin_$F($real x) { return cis_$F(x).y; }

$real tan_$F($real x) {
    $complex point = cis_$F(x);
    return abs(x) < MODERATE_MIN_$W ? point.y : quotient_$F(point.y, point.x);
}

// turns * pi/2 + angle, for 0, 1 or 2 turns.
$real add_quadrants_$F($real turns, $real angle) {
    return multiply_add_$F(turns, HALF_PI_$W.x, multiply_add_$F(turns, HALF_PI_$W.y, angle));
}

// asin(size) up to one half, and above that acos(size) / 2.
$real folded_asin_$F($real size) {
    bool folded = size > 0.5;
    $real square = folded ? multiply_add_$F(size, $real(-0.5), $real(0.5)) : size * size;
    $real s = folded ? sqrt_$F(square) : size;
    return multiply_add_$F(s * square, asin_polynomial_$F(square), s);
}

$real asin_$F($real x) {
    $real size = abs_$F(x);
    $real angle = folded_asin_$F(size);
    return copysign_$F(size > 0.5 ? add_quadrants_$F($real(1.0), -2.0 * angle) : angle, x);
}

$real acos_$F($real x) {
    $real size = abs_$F(x);
    $real angle = copysign_$F(folded_asin_$F(size), x);
    $real turns = size > 0.5 ? (x < 0.0 ? $real(2.0) : $real(0.0)) : $real(1.0);
    return add_quadrants_$F(turns, size > 0.5 ? angle + angle : -angle);
}

$real atan2_$F($real y, $real x) {
    $real rise = abs_$F(y);
    $real run = abs_$F(x);
    bool steep = rise > run || magnitude_word_$F(y) > magnitude_word_$F(x);
    $real ratio = divide_$F(steep ? run : rise, steep ? rise : run);
    $real square = ratio * ratio;
    $real angle = multiply_add_$F(ratio * square, atan_polynomial_$F(square), ratio);
    if (ratio == 1.0 || (isinf_$F(x) && isinf_$F(y))) angle = 0.5 * HALF_PI_$W.x;
    if (is_zero_$F(y)) angle = $real(0.0);
    $real turns = steep ? $real(1.0) : signbit_$F(x) ? $real(2.0) : $real(0.0);
    angle = add_quadrants_$F(turns, steep == signbit_$F(x) ? angle : -angle);
    return isnan_$F(x) || isnan_$F(y) ? nan_$F() : copysign_$F(angle, y);
}

$real atan_$F($real x) { return atan2_$F(x, $real(1.0)); }

// atan2(y, x) as a pair, for finite operands that are not both zero. The ratio is measured from
// the nearest multiple of one quarter.
$complex pair_atan2_$F($real y, $real x) {
    $complex sides = abs(ldexp_parts_$C($complex(x, y), -common_exponent_$F(x, y)));
    bool steep = sides.y > sides.x;
    sides = steep ? sides.yx : sides;
    $real anchor = 0.25 * round_$F(4.0 * sides.y * rough_reciprocal_$F(sides.x));
    $complex s = pair_divide_$F(
        pair_add_$F($complex(sides.y, 0.0), two_product_$F(-anchor, sides.x)),
        pair_add_$F($complex(sides.x, 0.0), two_product_$F(anchor, sides.y)));
    $complex angle = anchor == 0.0 ? $complex(0.0)
        : anchor == 0.25 ? ATAN_ONE_QUARTER_$W
        : anchor == 0.5 ? ATAN_ONE_HALF_$W
        : anchor == 0.75 ? ATAN_THREE_QUARTERS_$W
        : 0.5 * HALF_PI_$W;
    angle = pair_add_$F(angle, pair_odd_series_$F(s, -pair_multiply_$F(s, s)));
    $real turns = steep ? $real(1.0) : signbit_$F(x) ? $real(2.0) : $real(0.0);
    angle = pair_add_$F(turns * HALF_PI_$W, steep == signbit_$F(x) ? angle : -angle);
    return signbit_$F(y) ? -angle : angle;
}
