// Adds terms into bins as integers of WORDS words, whose sum is the same in any order. If there are
// few bins, a work group first sums its terms in shared memory, where each bin may have copies.
//
// Floats take four words and two dispatches. The first finds each bin's largest exponent. The second
// scales each term so that the leading bit of the bin's largest would be bit 95, which leaves room
// for 2^31 terms and a sign.
layout(local_size_x = $GROUP) in;

const int WORDS = $WORDS;
const int SLOTS = $SLOTS; // 0 if the bins do not fit shared memory
const int AHEAD = $ITEMS; // loads in flight at once

shared uint own_sums[WORDS * SLOTS + 1];
#if $PRECISION
shared uint own_exponents[SLOTS + 1];
#endif

// Adds `magnitude` to a slot or else a bin, or subtracts it. A carry is one more addition.
void accumulate(bool to_slot, int at, uvec4 magnitude, bool negative) {
    uint carry = 0u;
    for (const int k = 0; k < WORDS; k++) {
        uint word = magnitude[k] + carry, step = negative ? 0u - word : word;
        carry = uint(word < carry);
        if (word != 0u) {
            uint old = to_slot ? atomicAdd(own_sums[k * SLOTS + at], step) : $add_sums(at, k, step);
            carry = uint(negative ? old < word : old + word < word);
        }
    }
}

void add(int bin, uvec4 magnitude, bool negative) {
    int slot = bin * $copies + (int(gl_LocalInvocationID.x) & $copies - 1);
    accumulate(SLOTS > 0, SLOTS > 0 ? slot : bin, magnitude, negative);
}

#if $PRECISION
// The 32 bits of a 64-bit number from bit `first` on, which may be any integer.
uint bits_from(uvec2 number, int first) {
    if (first <= -32 || first >= 64) return 0u;
    if (first <= 0) return number.x << -first;
    return first < 32 ? number.x >> first | number.y << 32 - first : number.y >> first - 32;
}

void take(int bin, $T term, bool adds) {
#if $PRECISION == 52
    uvec2 bits = to_words_$T(term);
    uint top = bits.y, exponent = top >> 20 & ${NOT_FINITE}u;
    uvec2 mantissa = uvec2(bits.x, top & 0xFFFFFu), leading = uvec2(0u, 0x100000u);
#else
    uint top = floatBitsToUint(term), exponent = top >> 23 & ${NOT_FINITE}u;
    uvec2 mantissa = uvec2(top & 0x7FFFFFu, 0u), leading = uvec2(0x800000u, 0u);
#endif
    bool negative = top >> 31 != 0u;
    uint own = max(exponent, 1u), largest = SLOTS > 0 ? own_exponents[bin] : $exponents(bin);
    if (!adds) {
        if (largest < own && SLOTS > 0) atomicMax(own_exponents[bin], own);
        if (largest < own && SLOTS == 0) $max_exponents(bin, own);
    } else if (largest < ${NOT_FINITE}u) {
        if (exponent != 0u) mantissa |= leading;
        int shift = 95 - $PRECISION - int(largest - own);
        uvec4 magnitude;
        for (const int k = 0; k < 4; k++) magnitude[k] = bits_from(mantissa, 32 * k - shift);
        add(bin, magnitude, negative);
    } else if (exponent == ${NOT_FINITE}u) {
        // Such a bin only notes, in its first two words, whether it has +inf and -inf. NaN is both.
        bool is_nan = mantissa != uvec2(0u);
        if (is_nan || !negative) $max_sums(bin, 0, 1u);
        if (is_nan || negative) $max_sums(bin, 1, 1u);
    }
}
#else
void take(int bin, $T term, bool adds) { add(bin, uvec4(cast_${T}_u64(term), 0u, 0u), false); }
#endif

// The sum of a bin's copies.
uvec4 own_total(int bin) {
    uvec4 total = uvec4(0u);
    for (int slot = bin * $copies; slot < (bin + 1) * $copies; slot++) {
        uint carry = 0u;
        for (const int k = 0; k < WORDS; k++) {
            uint word = own_sums[k * SLOTS + slot] + carry;
            total[k] += word;
            carry = uint(word < carry || total[k] < word);
        }
    }
    return total;
}

void main() {
    int self = int(gl_LocalInvocationID.x), slots = SLOTS > 0 ? $length * $copies : 0;
    bool adds = $PRECISION == 0 || $group >= $groups;
    for (int slot = self; slot < slots; slot += $GROUP) {
        for (const int k = 0; k < WORDS; k++) own_sums[k * SLOTS + slot] = 0u;
#if $PRECISION
        if (slot < $length) own_exponents[slot] = adds ? $exponents(slot) : 0u;
#endif
    }
    barrier();

    int start = $group % $groups * $span, end = start + min($span, $count - start);
    for (int first = start + self; first < end; first += AHEAD * $GROUP) {
        int bins[AHEAD];
        $T terms[AHEAD];
        for (const int k = 0; k < AHEAD; k++) {
            bins[k] = $bins(first + k * $GROUP);
            terms[k] = $terms(first + k * $GROUP);
        }
        for (const int k = 0; k < AHEAD; k++) {
            if (first + k * $GROUP < end) take(bins[k], terms[k], adds);
        }
    }
    barrier();

    for (int bin = self; bin < min(slots, $length); bin += $GROUP) {
        if (adds) accumulate(false, bin, own_total(bin), false);
#if $PRECISION
        else if (own_exponents[bin] > $exponents(bin)) $max_exponents(bin, own_exponents[bin]);
#endif
    }
}
