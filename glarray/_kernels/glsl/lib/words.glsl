// Words in storage and in uniforms, and index arithmetic.

// Indexing a vector with a run-time value is slow on NVIDIA, so select instead.
uvec2 half_of(uvec4 words, int which) { return (which & 1) == 0 ? words.xy : words.zw; }

uint word_of(uvec4 words, int which) {
    uvec2 pair = half_of(words, which >> 1);
    return (which & 1) == 0 ? pair.x : pair.y;
}

dvec2 from_words_c128(uvec4 words) {
    return dvec2(packDouble2x32(words.xy), packDouble2x32(words.zw));
}

uvec2 to_words_f64(double value) { return unpackDouble2x32(value); }

uvec4 to_words_c128(dvec2 value) {
    return uvec4(unpackDouble2x32(value.x), unpackDouble2x32(value.y));
}

bool is_nonzero_f32(float value) { return (floatBitsToUint(value) << 1) != 0u; }

bool is_nonzero_f64(double value) {
    uvec2 words = unpackDouble2x32(value);
    return (words.x | (words.y << 1)) != 0u;
}

// Divides a non-negative index by multiplying with the divisor's scaled reciprocal
// (Granlund and Montgomery). The sum cannot overflow because the index is below 2^31.
int divide_index(int index, int multiplier, int shift) {
    return int((wide_product(uint(index), uint(multiplier)).y + uint(index)) >> shift);
}

// A driver may truncate what it stores in a half-float texture, and may clamp it to 65504. So
// round to nearest even first, and let what is too large become infinite, as in NumPy's float16.
float nearest_half(uint bits) {
    uint sign_bit = bits & 0x80000000u, magnitude = bits ^ sign_bit;
    if (magnitude > 0x7F800000u) return uintBitsToFloat(0x7FC00000u);
    if (magnitude >= 0x477FF000u) return uintBitsToFloat(sign_bit | 0x7F800000u);
    if (magnitude <= 0x33800000u) {
        return uintBitsToFloat(sign_bit | (magnitude > 0x33000000u ? 0x33800000u : 0u));
    }
    int dropped = 13 + max(113 - int(magnitude >> 23), 0);
    uint odd = ((magnitude | 0x800000u) >> dropped) & 1u;
    magnitude += (1u << (dropped - 1)) - 1u + odd;
    return uintBitsToFloat(sign_bit | (magnitude >> dropped << dropped));
}

vec4 nearest_halves(uvec4 bits) {
    return vec4(
        nearest_half(bits.x), nearest_half(bits.y), nearest_half(bits.z), nearest_half(bits.w)
    );
}
