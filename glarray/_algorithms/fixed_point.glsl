// Adds floats into bins as 128-bit integers, whose sum is the same in any order.
// The first dispatch finds each bin's largest exponent. The second scales each term so that the
// leading bit of the bin's largest would be bit 95, which leaves room for 2^31 terms and a sign.

layout(local_size_x = $GROUP) in;

// Adds `magnitude` to a bin's four words, or subtracts it. A carry is one more addition.
void accumulate(int bin, uvec4 magnitude, bool negative) {
    uint carry = 0u;
    for (const int k = 0; k < 4; k++) {
        uint word = magnitude[k] + carry;
        carry = uint(word < carry);
        if (word != 0u) {
            uint old = $add_sums(bin, k, negative ? 0u - word : word);
            carry = uint(negative ? old < word : old + word < word);
        }
    }
}

// The 32 bits of a 64-bit number from bit `first` on, which may be any integer.
uint bits_from(uvec2 number, int first) {
    if (first <= -32 || first >= 64) return 0u;
    if (first <= 0) return number.x << -first;
    return first < 32 ? number.x >> first | number.y << 32 - first : number.y >> first - 32;
}

void main() {
    bool adds = $group >= $groups;
    int index = ($group - (adds ? $groups : 0)) * $GROUP + int(gl_LocalInvocationID.x);
    if (index >= $count) return;
    int bin = $bins(index);
#if $PRECISION == 52
    uvec2 bits = unpackDouble2x32($terms(index));
    uint top = bits.y, exponent = top >> 20 & ${NOT_FINITE}u;
    uvec2 mantissa = uvec2(bits.x, top & 0xFFFFFu), leading = uvec2(0u, 0x100000u);
#else
    uint top = floatBitsToUint($terms(index)), exponent = top >> 23 & ${NOT_FINITE}u;
    uvec2 mantissa = uvec2(top & 0x7FFFFFu, 0u), leading = uvec2(0x800000u, 0u);
#endif
    bool negative = top >> 31 != 0u;
    uint own = max(exponent, 1u), largest = $exponents(bin);
    if (!adds) {
        if (largest < own) $max_exponents(bin, own);
    } else if (largest < ${NOT_FINITE}u) {
        if (exponent != 0u) mantissa |= leading;
        int shift = 95 - $PRECISION - int(largest - own);
        uvec4 magnitude;
        for (const int k = 0; k < 4; k++) magnitude[k] = bits_from(mantissa, 32 * k - shift);
        accumulate(bin, magnitude, negative);
    } else if (exponent == ${NOT_FINITE}u) {
        // Such a bin only notes, in its first two words, whether it has +inf and -inf. NaN is both.
        bool is_nan = mantissa != uvec2(0u);
        if (is_nan || !negative) $max_sums(bin, 0, 1u);
        if (is_nan || negative) $max_sums(bin, 1, 1u);
    }
}
