// Adds WIDTH sums over a work group of at least 32 invocations, in one fixed order. Each exchange
// halves the sums that an invocation has, so all of them take about as many exchanges as there are.
// Follows group.glsl.
$T sums[WIDTH];

shared $T exchanged[$GROUP];
shared $T folded[32];

// The value of the invocation whose number differs in the bit `distance`.
$T exchange($T value, int distance) {
#if SUBGROUP_SIZE == 32
    return subgroupShuffleXor(value, uint(distance));
#else
    exchanged[SELF] = value;
    barrier();
    value = exchanged[SELF ^ distance];
    barrier();
    return value;
#endif
}

// All invocations must call it. `total_of` then gives the results, until the next call.
void add_sums() {
    for (const int level = 1; level < $LEVELS + 1; level++) {
        for (const int k = 0; k < WIDTH >> level; k++) {
            bool upper = (SELF & WIDTH >> level) != 0;
            $T low = sums[k];
            $T high = sums[k + (WIDTH >> level)];
            sums[k] = (upper ? high : low) + exchange(upper ? low : high, WIDTH >> level);
        }
    }
    exchanged[SELF] = sums[0];
    barrier();
    if (SELF < 32) {
        $T total = exchanged[SELF];
        for (const int at = 32; at < $GROUP; at += 32) total += exchanged[SELF + at];
        folded[SELF] = total;
    }
    barrier();
}

$T total_of(int number) {
    $T total = folded[number];
    for (const int at = WIDTH; at < 32; at += WIDTH) total += folded[number + at];
    return total;
}
