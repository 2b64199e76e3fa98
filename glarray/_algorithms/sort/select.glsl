// Finds the elements of some ranks in each row, a digit of their keys at a time from the highest.
// Each digit takes two dispatches. In the first, a work group takes a span of a row, and counts the
// digits of the keys that start as a target's does. In the second, one for each row finds the digit
// at which the counts pass each target's rank.
const int TARGETS = $TARGETS;
const int AHEAD = $ITEMS; // loads in flight at once
const uvec2 SIGN = uvec2(0u, 0x80000000u);

shared int tallies[$COUNTERS];

// The digits that are known of each target's key. A key of one word is the high one.
uvec2 prefixes[TARGETS];

// NaN is last. The zeros differ, so that a key gives its element back.
uvec2 key_of($T value) {
#if $KEY_WORDS == 1
    uvec2 bits = uvec2(0u, bitcast_${T}_$K(value));
#else
    uvec2 bits = bitcast_${T}_$K(value);
#endif
    if (isnan_$T(value)) return uvec2(0xFFFFFFFFu);
    return $FLOATING != 0 && bits.y >= SIGN.y ? ~bits : $SIGNED != 0 ? bits ^ SIGN : bits;
}

$T value_of(uvec2 key) {
    uvec2 bits = $FLOATING != 0 && key.y < SIGN.y ? ~key : $SIGNED != 0 ? key ^ SIGN : key;
#if $KEY_WORDS == 1
    return bitcast_${K}_$T(bits.y);
#else
    return bitcast_${K}_$T(bits);
#endif
}

// Targets with one prefix share the counters of the first. It is -1 if none has this prefix.
int first_target(uvec2 prefix) {
    int found = -1;
    for (const int t = 0; t < TARGETS; t++) {
        if (prefix == prefixes[TARGETS - 1 - t]) found = TARGETS - 1 - t;
    }
    return found;
}

void count(int thread, int row, int span, int known, int bits) {
    for (int at = thread; at < TARGETS << bits; at += THREADS) tallies[at] = 0;
    barrier();
    uvec2 mask = ~shifted_right(uvec2(0xFFFFFFFFu), known);
    int end = span * $span_length + min($span_length, $length - span * $span_length);
    // Equal digits in a row are added at once, or the highest would all queue for one counter.
    int counter = 0, run = 0;
    for (int first = span * $span_length + thread; first < end; first += AHEAD * THREADS) {
        uvec2 keys[AHEAD];
        for (const int k = 0; k < AHEAD; k++) keys[k] = key_of($x(row, first + k * THREADS));
        for (const int k = 0; k < AHEAD; k++) {
            int target = first_target(keys[k] & mask);
            if (target >= 0 && first + k * THREADS < end) {
                int own = (target << bits) + int(shifted_left(keys[k], known).y >> 32 - bits);
                if (own != counter) {
                    atomicAdd(tallies[counter], run);
                    run = 0;
                }
                counter = own;
                run++;
            }
        }
    }
    if (run > 0) atomicAdd(tallies[counter], run);
    barrier();
    for (int at = thread; at < TARGETS << bits; at += THREADS) {
        if (tallies[at] > 0) $add_counts(row, TARGETS + at, tallies[at]);
    }
}

// The first counts of a row are how many of its elements lie below each target's prefix.
void choose(int thread, int row, int known, int bits) {
    for (int at = thread; at < TARGETS << bits; at += THREADS) {
        tallies[at] = $counts(row, TARGETS + at);
        $store_counts(row, TARGETS + at, 0);
    }
    int ranks[8] = int[8]($rank0, $rank1, $rank2, $rank3, $rank4, $rank5, $rank6, $rank7);
    int each = ((1 << bits) + THREADS - 1) / THREADS;
    int first = min(thread * each, 1 << bits), end = min(first + each, 1 << bits);
    for (int target = 0; target < TARGETS + int(opaque_zero); target++) {
        uvec2 prefix = known == 0 ? uvec2(0u) : $prefixes(row, target);
        int start = first_target(prefix) << bits, below = $counts(row, target), own = 0;
        memoryBarrierBuffer();
        barrier();
        for (int digit = first; digit < end; digit++) own += tallies[start + digit];
        below += sum_before(thread, own);
        for (int digit = first; digit < end; digit++) {
            int after = below + tallies[start + digit];
            if (below <= ranks[target] && ranks[target] < after) {
                uvec2 longer = prefix | shifted_left(uvec2(uint(digit), 0u), 64 - known - bits);
                $store_prefixes(row, target, longer);
                $store_counts(row, target, below);
                $store_found(row, target, value_of(longer));
            }
            below = after;
        }
    }
}

void main() {
    int thread = thread_number();
    int counting = $rows * $spans, number = $group % (counting + $rows);
    int known = $group / (counting + $rows) * $digit_bits;
    int bits = min($digit_bits, 32 * $KEY_WORDS - known);
    int row = number < counting ? number / $spans : number - counting;
    for (const int t = 0; t < TARGETS; t++) prefixes[t] = known == 0 ? uvec2(0u) : $prefixes(row, t);
    if (number < counting) {
        count(thread, row, number - row * $spans, known, bits);
    } else {
        choose(thread, row, known, bits);
    }
}
