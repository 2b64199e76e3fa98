// Random numbers. Each is a function of one block of 128 bits, so no draw loops or depends on
// another. The blocks are Philox-4x32-10's (Salmon, Moraes, Dror and Shaw).

uvec4 philox_round(uvec4 words, uvec2 key, uint number) {
    key += number * uvec2(0x9E3779B9u, 0xBB67AE85u);
    uvec2 first = wide_product(0xD2511F53u, words.x);
    uvec2 second = wide_product(0xCD9E8D57u, words.z);
    return uvec4(second.y ^ words.y ^ key.x, second.x, first.y ^ words.w ^ key.y, first.x);
}

// Not a loop, whose iterations would count against llvmpipe's budget.
uvec4 philox(uvec4 words, uvec2 key) {
    words = philox_round(philox_round(words, key, 0u), key, 1u);
    words = philox_round(philox_round(words, key, 2u), key, 3u);
    words = philox_round(philox_round(words, key, 4u), key, 5u);
    words = philox_round(philox_round(words, key, 6u), key, 7u);
    return philox_round(philox_round(words, key, 8u), key, 9u);
}

// The leading bits of a 64-bit integer as a fraction in [0, 1), with no rounding.
float leading_fraction_f32(uvec2 bits) { return float(int(bits.y >> 8)) * power_of_two_f32(-24); }
double leading_fraction_f64(uvec2 bits) {
    return unsigned_pair_to_f64(shifted_right(bits, 11)) * power_of_two_f64(-53);
}

$real draw_uniform_$F(uvec4 block) { return leading_fraction_$F(block.zw); }

// In (0, 1], and as fine near 0 as 64 bits allow.
$real fine_fraction_$F(uvec2 bits) {
    return unsigned_pair_to_$F(bits | uvec2(1u, 0u)) * power_of_two_$F(-64);
}

$real signed_fraction_$F(uvec2 bits) {
    $real fraction = fine_fraction_$F(bits);
    return (bits.x & 1u) == 0u ? fraction : -fraction;
}

$real draw_signed_$F(uvec4 block) { return signed_fraction_$F(block.zw); }

// An exponential draw that is never 0, and is fine at both ends.
$real draw_positive_$F(uvec4 block) {
    $real tail = 0.5 * fine_fraction_$F(block.zw);
    return (block.x & 1u) == 0u ? -log_$F(tail) : -log1p_$F(-tail);
}

// All 64 bits count, so the tail reaches 44 in either width.
$real draw_exponential_$F(uvec4 block) { return abs_$F(log_$F(fine_fraction_$F(block.zw))); }

// Box and Muller.
$real draw_normal_$F(uvec4 block) {
    $real radius = sqrt_$F(2.0 * draw_exponential_$F(block));
    return times_$F(radius, sincospi_$F(2.0 * leading_fraction_$F(block.xy)).x);
}

// Word `word` times the 64-bit `factor`, plus `carry`, without its lowest word.
uvec2 carried_product(uint word, uvec2 factor, uvec2 carry) {
    uvec2 low = add_u64(wide_product(word, factor.x), uvec2(carry.x, 0u));
    return add_u64(add_u64(wide_product(word, factor.y), uvec2(low.y, 0u)), uvec2(carry.y, 0u));
}

// floor(block * (most + 1) / 2^128). The chances of any two results differ by under 2^-64 of them.
uvec2 draw_integer(uvec4 block, uvec2 most) {
    uvec2 count = add_u64(most, uvec2(1u, 0u));
    uvec2 result = carried_product(block.y, count, carried_product(block.x, count, uvec2(0u)));
    result = carried_product(block.w, count, carried_product(block.z, count, result));
    return count == uvec2(0u) ? block.zw : result;
}
