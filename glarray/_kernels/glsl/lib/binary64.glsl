// IEEE 754 binary64 on pairs of words, low word first, rounded to nearest even. It needs only GLSL
// ES 3.00. A NaN's sign and payload are not kept.
//
// Drivers inline every call, so code size decides how long a kernel takes to compile. Nothing here
// loops, since llvmpipe counts a kernel's iterations. The longer functions have one branch each,
// since Intel's compiler takes short blocks three times as fast as one long block.

const uint SOFT_SIGN = 0x80000000u;
const uint SOFT_INFINITY = 0x7ff00000u;
const uint SOFT_QUIET = 0x00080000u;

// `a` if the condition holds, and otherwise `b`. Mesa would turn ?: into a branch.
uvec2 soft_choose(bool condition, uvec2 a, uvec2 b) {
#if HAS_INTEGER_MIX
    return mix(b, a, bvec2(condition));
#else
    return b ^ (a ^ b) & 0u - uint(condition);
#endif
}

// For counts from 0 to 63. The double shifts avoid shifting a word by 32.
uvec2 soft_left(uvec2 a, int count) {
    a = soft_choose(count >= 32, uvec2(0u, a.x), a);
    return uvec2(a.x << (count & 31), a.y << (count & 31) | a.x >> 1 >> (~count & 31));
}

// The last bit is sticky: it is set if any that were shifted out were.
uvec2 soft_right(uvec2 a, int count) {
    uint lost = a.x * uint(count >> 5);
    a = soft_choose(count >= 32, uvec2(a.y, 0u), a);
    uvec2 moved = a << 1 << (~count & 31);
    return a >> (count & 31) | uvec2(moved.y | min(lost | moved.x, 1u), 0u);
}

int soft_length(uvec2 a) {
    uvec2 top = soft_choose(a.y == 0u, uvec2(a.x, 0u), uvec2(a.y, 32u));
    return bit_length(top.x) + int(top.y);
}

uvec2 soft_negated_if(bool condition, uvec2 a) {
    return add_u64(a ^ 0u - uint(condition), uvec2(condition, 0u));
}

uvec2 soft_abs(uvec2 a) { return uvec2(a.x, a.y & ~SOFT_SIGN); }
uvec2 soft_negate(uvec2 a) { return uvec2(a.x, a.y ^ SOFT_SIGN); }

// A word that compares with 0 and SOFT_INFINITY as |a| does with zero and infinity.
uint soft_magnitude(uvec2 a) { return a.y & ~SOFT_SIGN | min(a.x, 1u); }

// |a| is soft_significand(a) * 2^(soft_exponent(a) - 1075).
int soft_exponent(uvec2 a) { return max(int((a.y & ~SOFT_SIGN) >> 20), 1); }
uvec2 soft_significand(uvec2 a) {
    return uvec2(a.x, (a.y & ~SOFT_SIGN) - (uint(soft_exponent(a) - 1) << 20));
}

// The same with 53 bits, for a subnormal too. Mesa folds the product of two constants to 32 bits,
// so this is never one.
uvec2 soft_normalized(uvec2 a, out int exponent) {
    uvec2 significand = soft_significand(a);
    int shift = 53 - soft_length(significand);
    exponent = soft_exponent(a) - shift;
    return soft_left(significand, shift) ^ opaque_zero;
}

// Rounds bits * 2^(exponent - 1085). There are 63 bits, or fewer at the least exponent, 1. The
// leading bit adds one to the exponent's field, and so does a carry out of the rounding.
uvec2 soft_rounded(uint sign_bit, int exponent, uvec2 bits) {
    bits = add_u64(bits, uvec2(0x1ffu + (bits.x >> 10 & 1u), 0u));
    uint high = (uint(min(exponent, 2047) - 1) << 20) + (bits.y >> 10);
    uint low = (bits.x >> 10 | bits.y << 22) & 0u - uint(high < SOFT_INFINITY);
    return uvec2(low, min(high, SOFT_INFINITY) | sign_bit);
}

// The same for 63 or 64 bits and any exponent.
uvec2 soft_packed(uint sign_bit, int exponent, uvec2 bits) {
    int shift = max(int(bits.y >> 31), 1 - exponent);
    // A shift by 63 leaves at most the sticky bit.
    return soft_rounded(sign_bit, exponent + shift, soft_right(bits, min(shift, 63)));
}

// The same for up to 63 bits, not all zero, and an exponent of at least 1.
uvec2 soft_from_bits(uint sign_bit, int exponent, uvec2 bits) {
    int shift = min(63 - soft_length(bits), exponent - 1);
    return soft_rounded(sign_bit, exponent - shift, soft_left(bits, shift));
}

// The operand of the larger magnitude, and then the other.
uvec4 soft_by_size(uvec2 a, uvec2 b) {
    bool swap = (a.y & ~SOFT_SIGN) < (b.y & ~SOFT_SIGN) + uint(a.x < b.x);
    return uvec4(soft_choose(swap, b, a), soft_choose(swap, a, b));
}

uvec2 soft_add(uvec2 a, uvec2 b) {
    uvec4 both = soft_by_size(a, b);
    int exponent = soft_exponent(both.xy), gap = min(exponent - soft_exponent(both.zw), 63);
    uvec2 large = soft_left(soft_significand(both.xy), 9);
    uvec2 small = soft_right(soft_left(soft_significand(both.zw), 9), gap);
    uvec2 total = add_u64(large, soft_negated_if(int(a.y ^ b.y) < 0, small));
    uvec2 result = soft_from_bits(both.y & SOFT_SIGN, exponent + 1, total);
    // What cancels gives +0, or NaN if it was infinite.
    bool cancels = (total.x | total.y) == 0u;
    result = soft_choose(cancels, uvec2(0u, a.y & b.y & SOFT_SIGN), result);
    return soft_choose(exponent == 2047, both.xy | uvec2(0u, SOFT_QUIET * uint(cancels)), result);
}

// The same bits in half the time, for more code. It leaves to soft_add the extreme exponents, the
// terms that are 2^32 times apart, and sums that lose their high word.
uvec2 soft_quick_sum(uvec2 a, uvec2 b) {
    bool swap = a.y << 1 < b.y << 1;
    uvec2 large = soft_choose(swap, b, a), small = soft_choose(swap, a, b);
    uint exponent = large.y << 1 >> 21, gap = exponent - (small.y << 1 >> 21);
    uvec2 first = soft_left(uvec2(large.x, large.y & 0xfffffu | 0x100000u), 9);
    uvec2 second = soft_left(uvec2(small.x, small.y & 0xfffffu | 0x100000u), 9);
    uvec2 moved = second << 1 << (~gap & 31u);
    second = second >> (gap & 31u) | uvec2(moved.y | min(moved.x, 1u), 0u);
    uint opposed = uint(int(a.y ^ b.y) >> 31);
    uvec2 total = add_u64(first ^ opposed, second) ^ opposed;  // x - y is ~(~x + y)
    int shift = 31 - bit_length(total.y) & 31;
    uvec2 bits = uvec2(total.x << shift, total.y << shift | total.x >> 1 >> 31 - shift);
    bits = add_u64(bits, uvec2(0x1ffu + (bits.x >> 10 & 1u), 0u));
    uint high = (large.y & 0xfff00000u) - (uint(shift) << 20) + (bits.y >> 10);
    uvec2 result = uvec2(bits.x >> 10 | bits.y << 22, high);
    if (gap >= 32u || exponent - 64u >= 1982u || int(total.y) <= 0) result = soft_add(a, b);
    return result;
}

uvec2 soft_subtract(uvec2 a, uvec2 b) { return soft_add(a, soft_negate(b)); }

// a + b - total, where `total` is a + b rounded. The difference is small, so the low 64 bits of
// each term give it.
uvec2 soft_sum_error(uvec2 a, uvec2 b, uvec2 total) {
    uvec4 both = soft_by_size(a, b);
    int unit = soft_exponent(both.zw);
    int gap = soft_exponent(both.xy) - unit, dropped = soft_exponent(total) - unit;
    uvec2 result = soft_choose(gap > 55, both.zw, uvec2(0u));
    if (gap <= 55 && dropped >= 0) {
        uvec2 error = soft_negated_if(int(a.y ^ b.y) < 0, soft_significand(both.zw));
        error = add_u64(error, soft_left(soft_significand(both.xy), gap));
        error = subtract_u64(error, soft_left(soft_significand(total), dropped));
        uvec2 size = soft_negated_if(int(error.y) < 0, error);
        result = soft_from_bits((both.y ^ error.y) & SOFT_SIGN, unit + 10, size);
        result = soft_choose((size.x | size.y) == 0u, size, result);
    }
    return result | uvec2(0u, (SOFT_INFINITY | SOFT_QUIET) * uint(dropped + unit == 2047));
}

// The product of factors with these magnitudes, if either is zero, infinite or NaN.
uvec2 soft_special_product(uint sign_bit, uint first, uint second) {
    uint most = max(first, second);
    bool nan = most > SOFT_INFINITY - uint(min(first, second) == 0u);
    uint high = SOFT_INFINITY * uint(most >= SOFT_INFINITY) | SOFT_QUIET * uint(nan);
    return uvec2(0u, sign_bit | high);
}

// Whether both magnitudes are finite and not zero.
bool soft_are_regular(uint first, uint second) {
    return max(first - 1u, second - 1u) < SOFT_INFINITY - 1u;
}

// |a * b| is the result * 2^(exponent - 1085): 63 or 64 bits, the last of them sticky.
uvec2 soft_product(uvec2 a, uvec2 b, out int exponent) {
    // The product of two subnormals is zero, so only the smaller factor needs normalizing.
    uvec4 both = soft_by_size(a, b);
    uvec2 left = soft_significand(both.xy), right = soft_normalized(both.zw, exponent);
    exponent += soft_exponent(both.xy) - 1023;
    uvec2 low = wide_product(left.x, right.x);
    uvec2 middle = add_u64(wide_product(left.x, right.y), wide_product(left.y, right.x));
    middle = add_u64(middle, uvec2(low.y, 0u));
    uvec2 high = add_u64(wide_product(left.y, right.y), uvec2(middle.y, 0u));
    return soft_left(high, 22) | uvec2(middle.x >> 10 | min(middle.x << 22 | low.x, 1u), 0u);
}

uvec2 soft_multiply(uvec2 a, uvec2 b) {
    uint sign_bit = (a.y ^ b.y) & SOFT_SIGN;
    uvec2 result = soft_special_product(sign_bit, soft_magnitude(a), soft_magnitude(b));
    if (soft_are_regular(soft_magnitude(a), soft_magnitude(b))) {
        int exponent;
        uvec2 bits = soft_product(a, b, exponent);
        result = soft_packed(sign_bit, exponent, bits);
    }
    return result;
}

// a * b + c with the product cut to 61 bits: between one rounding and two, as GLSL allows.
uvec2 soft_fma(uvec2 a, uvec2 b, uvec2 c) {
    uint product_sign = (a.y ^ b.y) & SOFT_SIGN;
    bool opposed = (product_sign ^ c.y) >= SOFT_SIGN;
    int first, second = soft_exponent(c);
    uvec2 result = soft_special_product(product_sign, soft_magnitude(a), soft_magnitude(b));
    bool finite = (result.y & SOFT_INFINITY) == 0u;
    result.y |= SOFT_QUIET * uint(soft_magnitude(c) + uint(opposed) > SOFT_INFINITY);
    result = soft_choose(finite, c, result);
    if (finite && second != 2047) {
        uvec2 product = soft_right(soft_product(a, b, first), 2);
        first = (first + 1) * int((product.x | product.y) != 0u);
        uvec2 term = soft_left(soft_significand(c), 9);
        bool leads = first > second;
        uvec2 small = soft_right(soft_choose(leads, term, product), min(abs(first - second), 63));
        uvec2 total = add_u64(soft_choose(leads, product, term), soft_negated_if(opposed, small));
        uint sign_bit = (c.y ^ total.y) & SOFT_SIGN ^ uint(leads && opposed) << 31;
        total = soft_negated_if(int(total.y) < 0, total);
        result = soft_from_bits(sign_bit, max(first, second) + 1, total);
        result = soft_choose((total.x | total.y) == 0u, uvec2(0u, product_sign & c.y), result);
    }
    return result;
}

// a * b - product, where `product` is a * b rounded and finite, in the same way as for a sum.
uvec2 soft_product_error(uvec2 a, uvec2 b, uvec2 product) {
    uvec2 result = uvec2(0u);
    if ((product.y & SOFT_INFINITY) != 0u) {
        uvec4 both = soft_by_size(a, b);
        int unit;
        uvec2 error = multiply_u64(soft_significand(both.xy), soft_normalized(both.zw, unit));
        unit += soft_exponent(both.xy) - 1075;
        error.y -= product.x << (soft_exponent(product) - unit & 31);
        uvec2 size = soft_negated_if(int(error.y) < 0, error);
        int shift = 63 - soft_length(size);
        uint sign_bit = (product.y ^ error.y) & SOFT_SIGN;
        result = soft_packed(sign_bit, unit + 10 - shift, soft_left(size, shift));
        result = soft_choose(shift == 63, size, result);
    }
    return result;
}

// Division and the square root find 18 or 19 bits a step, as a signed digit. A float estimates
// the digit to well within 1, and the exact remainder corrects it in the next step.

// The nearest integer to factor * (rest >> shift), for a signed `rest` that then fits a word.
uvec2 soft_digit(uvec2 rest, int shift, float factor) {
    int digit = int(floor(float(int(rest.y << 32 - shift | rest.x >> shift)) * factor + 0.5));
    return uvec2(digit, digit >> 31);
}

// The estimate, shifted into place and truncated, with a sticky bit. It was off by less than 1.
uvec2 soft_settled(uvec2 estimate, uvec2 rest, int shift) {
    uvec2 bits = soft_left(subtract_u64(estimate, uvec2(rest.y >> 31, 0u)), shift);
    return bits | uvec2(min(rest.x | rest.y, 1u), 0u);
}

void soft_divide_step(inout uvec2 quotient, inout uvec2 rest, uvec2 by, float inverse, int bits) {
    uvec2 digit = soft_digit(rest, 23, inverse * float(1 << bits));
    quotient = add_u64(soft_left(quotient, bits), digit);
    rest = subtract_u64(soft_left(rest, bits), multiply_u64(digit, by));
}

uvec2 soft_divide(uvec2 a, uvec2 b) {
    uint sign_bit = (a.y ^ b.y) & SOFT_SIGN;
    // Zero and infinity are each other's reciprocals, and a NaN stays above both.
    uint reciprocal = SOFT_INFINITY - soft_magnitude(b);
    uvec2 result = soft_special_product(sign_bit, soft_magnitude(a), reciprocal);
    if (soft_are_regular(soft_magnitude(a), soft_magnitude(b))) {
        int first, second;
        uvec2 rest = soft_normalized(a, first), by = soft_normalized(b, second);
        uvec2 quotient = uvec2(0u);
        float inverse = 1.0 / float(int(by.y << 9 | by.x >> 23));
        soft_divide_step(quotient, rest, by, inverse, 18);
        soft_divide_step(quotient, rest, by, inverse, 19);
        soft_divide_step(quotient, rest, by, inverse, 19);
        result = soft_packed(sign_bit, first - second + 1022, soft_settled(quotient, rest, 7));
    }
    return result;
}

uvec2 soft_sqrt(uvec2 a) {
    int exponent;
    uvec2 square = soft_normalized(a, exponent);
    square = soft_left(square, ~exponent & 1);  // m * 2^52 with m in [1, 4), at an even power
    float m = float(int(square.y << 9 | square.x >> 23) | 1) / 536870912.0;
    float inverse = inversesqrt(m);
    uint leading = uint(m * inverse * 262144.0 + 0.5);
    uvec2 rest = subtract_u64(square, soft_left(wide_product(leading, leading), 16));
    uvec2 root = add_u64(soft_left(uvec2(leading, 0u), 18), soft_digit(rest, 8, inverse / 512.0));
    rest = subtract_u64(soft_left(square, 20), multiply_u64(root, root));
    root = add_u64(soft_left(root, 18), soft_digit(rest, 10, inverse / 512.0));
    rest = subtract_u64(soft_left(square, 56), multiply_u64(root, root));
    uvec2 result = soft_rounded(0u, exponent + 1023 >> 1, soft_settled(root, rest, 8));
    result = soft_choose(a.y >= SOFT_SIGN, uvec2(0u, SOFT_INFINITY | SOFT_QUIET), result);
    uint magnitude = soft_magnitude(a);
    return soft_choose(magnitude == 0u || a.y - SOFT_INFINITY < 0x100000u, a, result);
}

// Comparisons.

bool soft_less(uvec2 a, uvec2 b) {
    // Neither NaN nor two zeros; and two negative numbers are in the opposite order to their bits.
    bool comparable = max(soft_magnitude(a), soft_magnitude(b)) - 1u < SOFT_INFINITY;
    uint flip = uint(int(a.y & b.y) >> 31);
    a ^= flip;
    b ^= flip;
    return comparable && (int(a.y) < int(b.y) || a.y == b.y && a.x < b.x);
}

bool soft_equal(uvec2 a, uvec2 b) {
    uint most = max(soft_magnitude(a), soft_magnitude(b));
    return most == 0u || a == b && most <= SOFT_INFINITY;
}

bool soft_less_equal(uvec2 a, uvec2 b) {
    bool greater = soft_less(b, a);
    return max(soft_magnitude(a), soft_magnitude(b)) <= SOFT_INFINITY && !greater;
}

bool soft_not_equal(uvec2 a, uvec2 b) { return !soft_equal(a, b); }
bool soft_greater(uvec2 a, uvec2 b) { return soft_less(b, a); }
bool soft_greater_equal(uvec2 a, uvec2 b) { return soft_less_equal(b, a); }

// Conversions.

// magnitude * 2^power, which is exact.
uvec2 soft_from_parts(uint sign_bit, uint magnitude, int power) {
    int size = bit_length(magnitude);
    uvec2 bits = soft_left(uvec2(magnitude, 0u), 53 - size);
    uint field = uint(size + power + 1021) * min(magnitude, 1u);
    return uvec2(bits.x, bits.y + (field << 20) | sign_bit);
}

uvec2 soft_from_float(float value) {
    uint bits = floatBitsToUint(value), size = bits & ~SOFT_SIGN, field = max(size >> 23, 1u);
    uvec2 result = soft_from_parts(bits & SOFT_SIGN, size - (field - 1u << 23), int(field) - 150);
    return result | uvec2(0u, SOFT_INFINITY * uint(field == 255u));
}

float soft_to_float(uvec2 a) {
    int exponent = soft_exponent(a) - 896;
    int shift = max(1 - exponent, 0);
    uint bits = soft_right(soft_significand(a), min(22 + shift, 63)).x;  // 7 to round away
    bits = bits + 0x3fu + (bits >> 7 & 1u) >> 7;
    bits = min((uint(min(exponent + shift, 255) - 1) << 23) + bits, 0x7f800000u);
    uint quiet = 0x400000u * uint(soft_magnitude(a) > SOFT_INFINITY);
    return uintBitsToFloat(a.y & SOFT_SIGN | bits | quiet);
}

// Truncates, modulo 2^32, a number below 2^51.
uint soft_to_uint(uvec2 a) {
    uvec2 doubled = soft_right(soft_significand(a), clamp(1074 - soft_exponent(a), 0, 63));
    return soft_negated_if(a.y >= SOFT_SIGN, uvec2(doubled.x >> 1 | doubled.y << 31, 0u)).x;
}

int soft_to_int(uvec2 a) { return int(soft_to_uint(a)); }
bool soft_to_bool(uvec2 a) { return soft_magnitude(a) != 0u; }

// The rest of GLSL's built-in functions that the library uses on doubles.

// The whole number next to `a` on the side of zero, or away from it.
uvec2 soft_whole(uvec2 a, bool away) {
    int places = 1075 - soft_exponent(a);
    uvec2 kept = soft_left(uvec2(0xffffffffu), clamp(places, 0, 63));
    uvec2 whole = add_u64(a, soft_choose(away, ~kept, uvec2(0u))) & kept;
    uint one = 0x3ff00000u * uint(soft_magnitude(a) != 0u && away);
    return soft_choose(places > 52, uvec2(0u, a.y & SOFT_SIGN | one), whole);
}

uvec2 soft_trunc(uvec2 a) { return soft_whole(a, false); }
uvec2 soft_floor(uvec2 a) { return soft_whole(a, a.y >= SOFT_SIGN); }
uvec2 soft_ceil(uvec2 a) { return soft_whole(a, a.y < SOFT_SIGN); }
uvec2 soft_fract(uvec2 a) { return soft_subtract(a, soft_floor(a)); }
uvec2 soft_sign(uvec2 a) {
    return uvec2(0u, a.y & SOFT_SIGN | 0x3ff00000u * uint(soft_to_bool(a)));
}
uvec2 soft_min(uvec2 a, uvec2 b) { return soft_choose(soft_less(b, a), b, a); }
uvec2 soft_max(uvec2 a, uvec2 b) { return soft_choose(soft_less(a, b), b, a); }
uvec2 soft_clamp(uvec2 a, uvec2 low, uvec2 high) { return soft_min(soft_max(a, low), high); }
uvec2 soft_inversesqrt(uvec2 a) { return soft_divide(uvec2(0u, 0x3ff00000u), soft_sqrt(a)); }

uvec2 soft_ldexp(uvec2 a, int power) {
    int exponent;
    uvec2 bits = soft_left(soft_normalized(a, exponent), 10);
    uvec2 result = soft_packed(a.y & SOFT_SIGN, exponent + power, bits);
    return soft_choose(soft_magnitude(a) - 1u < SOFT_INFINITY - 1u, result, a);
}

// For a finite number that is not zero.
uvec2 soft_frexp(uvec2 a, out int power) {
    uvec2 bits = soft_normalized(a, power);
    power -= 1022;
    return uvec2(bits.x, bits.y + 0x3fd00000u | a.y & SOFT_SIGN);
}

// A dvec2 is four words.

uvec2 soft_dot(uvec4 a, uvec4 b) { return soft_fma(a.zw, b.zw, soft_multiply(a.xy, b.xy)); }
uvec2 soft_lane(uvec4 a, int lane) { return soft_choose(lane == 0, a.xy, a.zw); }
uvec4 soft_with_lane(uvec4 a, int lane, uvec2 value) {
    return uvec4(soft_choose(lane == 0, value, a.xy), soft_choose(lane == 0, a.zw, value));
}

bool soft_equal_both(uvec4 a, uvec4 b) {
    return all(bvec2(soft_equal(a.xy, b.xy), soft_equal(a.zw, b.zw)));
}
bool soft_not_equal_both(uvec4 a, uvec4 b) { return !soft_equal_both(a, b); }
vec2 soft_to_vec2(uvec4 a) { return vec2(soft_to_float(a.xy), soft_to_float(a.zw)); }
