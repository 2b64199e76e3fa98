// Packs a value and its index into 64 bits, so that the greatest pack is the first NaN or else
// the first extreme. The high word orders the values; the low word is the inverted index.

uint order_bool(bool value) { return uint(value); }
uint order_unsigned(uint value) { return value; }
uint order_signed(int value) { return uint(value) ^ 0x80000000u; }

// Stays clear of 0 and ~0, which are left for NaN. Both zeros have one rank.
uint order_real(float value) {
    uint bits = floatBitsToUint(value);
    return bits > 0x80000000u ? 0u - bits : bits | 0x80000000u;
}

uint toward_maximum(uint order) { return order; }
uint toward_minimum(uint order) { return ~order; }

u64 element(int index, $T value) {
    uint order = isnan_$T(value) ? 0xFFFFFFFFu : toward_$ORDER(order_$KIND(value));
    return u64(~uint(index), order);
}
