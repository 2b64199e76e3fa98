// 32-bit integers. GLSL leaves / and % undefined for negative operands, so these divide
// magnitudes. As in NumPy, dividing by zero gives zero.

uint magnitude_i32(int a) { return a < 0 ? 0u - uint(a) : uint(a); }

uint floor_divide_u32(uint a, uint b) { return b == 0u ? 0u : a / max(b, 1u); }

uint remainder_u32(uint a, uint b) { return a % max(b, 1u); }

int floor_divide_i32(int a, int b) {
    uint quotient = floor_divide_u32(magnitude_i32(a), magnitude_i32(b));
    bool inexact = b != 0 && quotient * magnitude_i32(b) != magnitude_i32(a);
    return int((a < 0) == (b < 0) ? quotient : 0u - quotient - uint(inexact));
}

int remainder_i32(int a, int b) { return b == 0 ? 0 : a - floor_divide_i32(a, b) * b; }

uint pow_u32(uint base, uint exponent) {
    uint result = 1u;
    for (; exponent != 0u; exponent >>= 1) {
        if ((exponent & 1u) != 0u) result *= base;
        base *= base;
    }
    return result;
}

int pow_i32(int base, int exponent) { return int(pow_u32(uint(base), uint(exponent))); }

// All 64 bits of a product, low word first.
uvec2 wide_product(uint a, uint b) {
#if HAS_GPU_SHADER5
    uint high, low;
    umulExtended(a, b, high, low);
    return uvec2(low, high);
#else
    uint first = (a >> 16) * (b & 0xFFFFu) + (((a & 0xFFFFu) * (b & 0xFFFFu)) >> 16);
    uint second = (a & 0xFFFFu) * (b >> 16) + (first & 0xFFFFu);
    return uvec2(a * b, (a >> 16) * (b >> 16) + (first >> 16) + (second >> 16));
#endif
}

// The position of the highest set bit, plus one.
int bit_length(uint word) {
#if HAS_GPU_SHADER5
    return findMSB(word) + 1;
#else
    // With the second bit cleared, the conversion cannot round up to the next power of two.
    return max((floatBitsToInt(float(word & ~(word >> 1))) >> 23) - 126, 0);
#endif
}
