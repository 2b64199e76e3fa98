// Sums of products with the taps, for windows that start `shift` after each result's index. A work
// group takes a tile of results and a chunk of taps at a time, and an invocation ITEMS neighbours.
// Places outside x are left out, and not zeros: one times an infinite tap would be NaN.
layout(local_size_x = $GROUP) in;

const int ITEMS = $ITEMS;
const int CHUNK = $GROUP;
const int TILE = ITEMS * CHUNK;

// A gap after each invocation's elements spreads their reads over the banks.
shared $T samples[(CHUNK + CHUNK / ITEMS) * (ITEMS + 1)];
shared $T negated_taps[CHUNK];

int spaced(int slot) { return slot + int(uint(slot) / uint(ITEMS)); }

void main() {
    int self = int(gl_LocalInvocationID.x), own = self * (ITEMS + 1);
    $T totals[ITEMS];
    for (const int i = 0; i < ITEMS; i++) totals[i] = zero_$T();

    for (int first_tap = 0; first_tap < $taps_length; first_tap += CHUNK) {
        int origin = $group * TILE + $shift + first_tap, taps = min(CHUNK, $taps_length - first_tap);
        if (origin >= $length || origin + TILE + taps <= 0) continue;
        for (const int i = 0; i < ITEMS + 1; i++) {
            samples[spaced(i * CHUNK + self)] = $x(origin + i * CHUNK + self);
        }
        negated_taps[self] = -$taps(first_tap + self);
        barrier();

        $T sums[ITEMS];
        $T window[2 * ITEMS];
        for (const int i = 0; i < ITEMS; i++) {
            sums[i] = zero_$T();
            window[i] = samples[own + i];
        }
        int tap = 0;
        int unguarded = origin >= 0 && origin + TILE + taps - 1 <= $length ? taps : 0;
        for (int ahead = own + ITEMS + 1; tap + ITEMS <= unguarded; tap += ITEMS) {
            for (const int i = 0; i < ITEMS; i++) window[ITEMS + i] = samples[ahead + i];
            for (const int k = 0; k < ITEMS; k++) {
                $T factor = negated_taps[tap + k];
                for (const int i = 0; i < ITEMS; i++) {
                    sums[i] = minus_product_$T(sums[i], factor, window[i + k]);
                }
            }
            for (const int i = 0; i < ITEMS; i++) window[i] = window[ITEMS + i];
            ahead += ITEMS + 1;
        }
        for (; tap < taps; tap++) {
            for (const int i = 0; i < ITEMS; i++) {
                int slot = self * ITEMS + i + tap;
                $T more = minus_product_$T(sums[i], negated_taps[tap], samples[spaced(slot)]);
                if (uint(origin + slot) < uint($length)) sums[i] = more;
            }
        }
        for (const int i = 0; i < ITEMS; i++) totals[i] = add_$T(totals[i], sums[i]);
        barrier();
    }

    // Through shared memory, so that neighbouring invocations store neighbouring results.
    for (const int i = 0; i < ITEMS; i++) samples[own + i] = totals[i];
    barrier();
    for (const int i = 0; i < ITEMS; i++) {
        int slot = i * CHUNK + self;
        if ($group * TILE + slot < $count) $store_result($group * TILE + slot, samples[spaced(slot)]);
    }
}
