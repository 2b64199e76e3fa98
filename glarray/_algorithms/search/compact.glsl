// Lists the places where a mask is true. `ends` is the running count at the end of each tile.
// With totals_only it stores just the tile's own count.

shared int found[THREADS * $ITEMS];
shared int found_count;

void main() {
    int thread = thread_number();
    int first = ($group * THREADS + thread) * $ITEMS;
    uint chosen = 0u;
    for (int item = 0; item < $ITEMS; item++) {
        bool is_set = $mask(min(first + item, $length - 1));
        chosen |= uint(is_set && first + item < $length) << item;
    }
    int slot = sum_before(thread, bitCount(chosen));

    if ($totals_only != 0) {
        if (thread == THREADS - 1) $store_result($group, slot + bitCount(chosen));
    } else {
        for (; chosen != 0u; chosen &= chosen - 1u) found[slot++] = first + findLSB(chosen);
        if (thread == THREADS - 1) found_count = slot;
        barrier();
        int start = $ends($group) - found_count;
        for (slot = thread; slot < found_count; slot += THREADS) {
            $store_result(start + slot, found[slot]);
        }
    }
}
