// The float for a bin that bin_sums.glsl has filled: four words in two's complement, least first.
$T element(int bin, uint exponent) {
    if (exponent == ${NOT_FINITE}u) {
        bool positive = $sums(bin, 0) != 0u, negative = $sums(bin, 1) != 0u;
        return positive && negative ? nan_$T() : positive ? infinity_$T() : -infinity_$T();
    }
    bool is_negative = $sums(bin, 3) >= 0x80000000u, carry = is_negative;
    $T magnitude = zero_$T();
    for (const int k = 0; k < 4; k++) {
        uint word = (is_negative ? ~$sums(bin, k) : $sums(bin, k)) + uint(carry);
        carry = carry && word == 0u;
        magnitude = add_$T(multiply_$T(magnitude, power_of_two_$T(-32)), cast_u32_$T(word));
    }
    return ldexp_$T(is_negative ? -magnitude : magnitude, int(exponent) - $BIAS + 1);
}
