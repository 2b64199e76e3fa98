// Finds the elements of some ranks in each row, a digit of their keys at a time from the highest.
// Each digit takes two dispatches. In the first, a work group takes a span of a row, and counts the
// digits of the keys that start as a target's does. In the second, one for each row finds the digit
// at which the counts pass each target's rank.
layout(local_size_x = $GROUP) in;

const int TARGETS = $TARGETS;
const int AHEAD = $ITEMS; // loads in flight at once
const uvec2 SIGN = uvec2(0u, 0x80000000u);

const int STRETCH = 32; // digits

shared int tallies[$COUNTERS];
shared int stretch_totals[$COUNTERS / STRETCH];

// The digits that are known of each target's key. A key of one word is the high one.
uvec2 prefixes[TARGETS];

// NaN is last. The zeros differ, so that a key gives its element back.
uvec2 key_of($T value) {
#if $KEY_WORDS == 1
    uvec2 bits = uvec2(0u, bitcast_${T}_$K(value));
#else
    uvec2 bits = bitcast_${T}_$K(value);
#endif
    uvec2 flipped = uvec2(uint($FLOATING * (int(bits.y) >> 31))) | SIGN * uint($SIGNED);
    return bits ^ flipped | uvec2(0u - uint(isnan_$T(value)));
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
    for (int at = thread; at < TARGETS << bits; at += $GROUP) tallies[at] = 0;
    barrier();
    uvec2 mask = ~shifted_right(uvec2(0xFFFFFFFFu), known);
    int end = span * $span_length + min($span_length, $length - span * $span_length);
    // Equal digits in a row are added at once, or the highest would all queue for one counter.
    int counter = 0, run = 0;
    for (int first = span * $span_length + thread; first < end; first += AHEAD * $GROUP) {
        $T values[AHEAD];
        for (const int k = 0; k < AHEAD; k++) values[k] = $x(row, first + k * $GROUP);
        for (const int k = 0; k < AHEAD; k++) {
            uvec2 key = key_of(values[k]);
            int target = first_target(key & mask);
            if (target >= 0 && first + k * $GROUP < end) {
                int own = (target << bits) + int(shifted_left(key, known).y >> 32 - bits);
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
    for (int at = thread; at < TARGETS << bits; at += $GROUP) {
        if (tallies[at] > 0) $add_counts(row, TARGETS + at, tallies[at]);
    }
}

int rank_of(int target) {
    ivec4 ranks = target < 4 ? ivec4($rank0, $rank1, $rank2, $rank3) : ivec4($rank4, $rank5, $rank6, $rank7);
    return ranks[target & 3];
}

// The first counts of a row are how many of its elements lie below each target's prefix.
void choose(int thread, int row, int known, int bits) {
    int target = min(thread, TARGETS - 1), below = $counts(row, target);
    uvec2 prefix = known == 0 ? uvec2(0u) : $prefixes(row, target);
    for (int at = thread; at < TARGETS << bits; at += $GROUP) tallies[at] = $counts(row, TARGETS + at);
    memoryBarrierBuffer();
    barrier();
    for (int at = thread; at < TARGETS << bits; at += $GROUP) $store_counts(row, TARGETS + at, 0);
    for (int stretch = thread; stretch * STRETCH < TARGETS << bits; stretch += $GROUP) {
        int total = 0; // neighbours start at different digits, which lie in different banks
        for (int k = thread; k < thread + STRETCH; k++) total += tallies[stretch * STRETCH + k % STRETCH];
        stretch_totals[stretch] = total;
    }
    barrier();
    if (thread >= TARGETS) return;

    int start = first_target(prefix) << bits, last = start + (1 << bits) - 1, at = start;
    int rank = rank_of(target);
    for (; at + STRETCH <= last && below + stretch_totals[at / STRETCH] <= rank; at += STRETCH) {
        below += stretch_totals[at / STRETCH];
    }
    for (; at < last && below + tallies[at] <= rank; at++) below += tallies[at];
    prefix |= shifted_right(uvec2(0u, uint(at - start) << 32 - bits), known);
    $store_prefixes(row, target, prefix);
    $store_counts(row, target, below);
    $store_found(row, target, value_of(prefix));
}

void main() {
    int thread = int(gl_LocalInvocationID.x);
    int counting = $rows * $spans, number = $group % (counting + $rows);
    int known = $group / (counting + $rows) * $digit_bits;
    int row = number < counting ? number / $spans : number - counting;
    for (const int t = 0; t < TARGETS; t++) prefixes[t] = known == 0 ? uvec2(0u) : $prefixes(row, t);
    if (number < counting) {
        count(thread, row, number - row * $spans, known, $digit_bits);
    } else {
        choose(thread, row, known, $digit_bits);
    }
}
