// Functions of a float's bits. Compilers fold away NaN tests and signed zeros that are written as
// arithmetic, and some hardware flushes float32 subnormals in it; neither happens to bits.

// The word that holds the sign and the exponent.
uint high_word_f32(float x) { return floatBitsToUint(x); }
uint high_word_f64(double x) { return unpackDouble2x32(x).y; }

float from_high_word_f32(uint word) { return uintBitsToFloat(word); }
double from_high_word_f64(uint word) { return packDouble2x32(uvec2(0u, word)); }

float with_high_word_f32(float x, uint word) { return uintBitsToFloat(word); }
double with_high_word_f64(double x, uint word) {
    return packDouble2x32(uvec2(unpackDouble2x32(x).x, word));
}

// A word that compares with those of zero and infinity as |x| does.
uint magnitude_word_f32(float x) { return floatBitsToUint(x) & 0x7fffffffu; }
uint magnitude_word_f64(double x) {
    uvec2 words = unpackDouble2x32(x);
    return (words.y & 0x7fffffffu) | min(words.x, 1u);
}

// The integer n, given ROUNDER + n.
int rounded_integer_f32(float shifted) { return floatBitsToInt(shifted) - 0x4b400000; }
int rounded_integer_f64(double shifted) { return int(unpackDouble2x32(shifted).x); }

const uint UNIT_WORD_$W = uint(EXPONENT_BIAS_$W) << EXPONENT_SHIFT_$W;
const uint NORMAL_WORD_$W = 1u << EXPONENT_SHIFT_$W;
const uint INFINITY_WORD_$W = uint(2 * EXPONENT_BIAS_$W + 1) << EXPONENT_SHIFT_$W;

$real infinity_$F() { return from_high_word_$F(INFINITY_WORD_$W ^ opaque_zero); }
$real nan_$F() {
    return from_high_word_$F((INFINITY_WORD_$W | (NORMAL_WORD_$W >> 1)) ^ opaque_zero);
}

bool isnan_$F($real x) { return magnitude_word_$F(x) > INFINITY_WORD_$W; }
bool isinf_$F($real x) { return magnitude_word_$F(x) == INFINITY_WORD_$W; }
bool isfinite_$F($real x) { return (high_word_$F(x) & 0x7fffffffu) < INFINITY_WORD_$W; }
bool is_zero_$F($real x) { return magnitude_word_$F(x) == 0u; }
bool signbit_$F($real x) { return high_word_$F(x) >= 0x80000000u; }

// Finite and not zero.
bool is_regular_$F($real x) { return magnitude_word_$F(x) - 1u < INFINITY_WORD_$W - 1u; }

// Positive, finite, and neither zero nor subnormal.
bool is_positive_normal_$F($real x) {
    return high_word_$F(x) - NORMAL_WORD_$W < INFINITY_WORD_$W - NORMAL_WORD_$W;
}

$real abs_$F($real x) { return with_high_word_$F(x, high_word_$F(x) & 0x7fffffffu); }
$real negative_$F($real x) { return with_high_word_$F(x, high_word_$F(x) ^ 0x80000000u); }

// On a CPU with AVX-512, llvmpipe miscompiles a choice of bits by a constant mask and its
// complement, so one of the two is hidden.
$real copysign_$F($real x, $real y) {
    uint sign_bit = high_word_$F(y) & (0x80000000u ^ opaque_zero);
    return with_high_word_$F(x, (high_word_$F(x) & 0x7fffffffu) | sign_bit);
}

// x, negated if y's sign bit is set.
$real flip_sign_$F($real x, $real y) {
    return with_high_word_$F(x, high_word_$F(x) ^ (high_word_$F(y) & 0x80000000u));
}

$real sign_$F($real x) {
    return isnan_$F(x) ? x : is_zero_$F(x) ? $real(0.0) : copysign_$F($real(1.0), x);
}

// GLSL's max() and min() may drop a NaN.
$real maximum_$F($real x, $real y) { return isnan_$F(x) || x > y ? x : y; }
$real minimum_$F($real x, $real y) { return isnan_$F(x) || x < y ? x : y; }

$real floor_$F($real x) { return copysign_$F(floor(x), x); }
$real ceil_$F($real x) { return copysign_$F(ceil(x), x); }
$real trunc_$F($real x) { return copysign_$F(trunc(x), x); }

// Mesa 22's roundEven() makes odd doubles above 2^52 even.
$real round_$F($real x) {
    $real whole = 0.5 * LARGE_$W;
    return abs(x) < whole ? copysign_$F(minus_$F(plus_$F(abs(x), whole), whole), x) : x;
}

float nextafter_f32(float x, float y) {
    uint source = magnitude_word_f32(x);
    uint target = magnitude_word_f32(y);
    bool outward = signbit_f32(x) == signbit_f32(y) && source < target;
    uint bits = floatBitsToUint(x) + (outward ? 1u : 0xffffffffu);
    if (source == 0u) bits = (floatBitsToUint(y) & 0x80000000u) | min(target, 1u);
    if (floatBitsToUint(x) == floatBitsToUint(y)) bits = floatBitsToUint(y);
    return isnan_f32(x) || isnan_f32(y) ? nan_f32() : uintBitsToFloat(bits);
}

double nextafter_f64(double x, double y) {
    uvec2 source = unpackDouble2x32(x);
    uvec2 target = unpackDouble2x32(y);
    bool smaller = source.y < target.y || (source.y == target.y && source.x < target.x);
    uvec2 bits = signbit_f64(x) == signbit_f64(y) && smaller
        ? source + uvec2(1u, source.x == 0xffffffffu)
        : source - uvec2(1u, source.x == 0u);
    if (is_zero_f64(x)) bits = uvec2(!is_zero_f64(y), target.y & 0x80000000u);
    if (source == target) bits = target;
    return isnan_f64(x) || isnan_f64(y) ? nan_f64() : packDouble2x32(bits);
}

// 2^n, which must be a normal number.
$real power_of_two_$F(int n) {
    return from_high_word_$F(uint(n + EXPONENT_BIAS_$W) << EXPONENT_SHIFT_$W);
}

// x * 2^n for x near 1 and |n| up to twice the largest exponent. Only the second product rounds.
$real scale_$F($real x, int n) {
#if EMULATED_$W
    return ldexp(x, n);
#else
    int first = n >> 1;
    return times_$F(times_$F(x, power_of_two_$F(first)), power_of_two_$F(n - first));
#endif
}

// The m in [1, 2) with |x| = m * 2^exponent, for a regular x.
$real significand_$F($real x, out int exponent) {
#if EMULATED_$W
    $real fraction = frexp(abs(x), exponent);
    exponent--;
    return with_high_word_$F(fraction, high_word_$F(fraction) + NORMAL_WORD_$W);
#else
    uint word = high_word_$F(x) & 0x7fffffffu;
    bool subnormal = word < NORMAL_WORD_$W;
    $real lifted = with_high_word_$F(x, word | UNIT_WORD_$W) - 1.0;
    $real normal = subnormal ? lifted : with_high_word_$F(x, word);
    word = high_word_$F(normal);
    exponent = int(word >> EXPONENT_SHIFT_$W)
        - (subnormal ? 2 * EXPONENT_BIAS_$W - 1 : EXPONENT_BIAS_$W);
    return with_high_word_$F(normal, (word & (NORMAL_WORD_$W - 1u)) | UNIT_WORD_$W);
#endif
}

// floor(log2(|x|)), subnormals included; 0 for zero, infinity and NaN.
int exponent_$F($real x) {
    int exponent;
    significand_$F(x, exponent);
    return is_regular_$F(x) ? exponent : 0;
}

// x * 2^n with one rounding, for any x and |n| < 2^30.
$real ldexp_$F($real x, int n) {
#if EMULATED_$W
    return ldexp(x, n);
#else
    int exponent;
    $real significand = significand_$F(x, exponent);
    int limit = EXPONENT_BIAS_$W + DIGITS_$W + 2;
    $real scaled = scale_$F(significand, clamp(exponent + n, -limit, limit));
    return is_regular_$F(x) ? copysign_$F(scaled, x) : x;
#endif
}
