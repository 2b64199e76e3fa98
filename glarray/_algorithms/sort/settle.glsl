// Finishes a sort that went only by the keys' bits from `shift` up. Each element finds its place
// among its neighbours with the same high bits. A run of more than REACH is left as it is, and
// `unsettled` says whether any of those is out of order.
layout(local_size_x = 256) in;

const int THREADS = 256;
const int TILE = THREADS * $ITEMS;
const int REACH = $REACH;

shared uvec2 keys[TILE + 2 * REACH]; // as distances from the least

void main() {
    int thread = int(gl_LocalInvocationIndex);
    int row = $group / $tiles;
    int origin = $group % $tiles * TILE - REACH;
    for (const int item = 0; item < $ITEMS + 1; item++) {
        int slot = item * THREADS + thread;
        if (slot < TILE + 2 * REACH) {
            $T value = $x(row, clamp(origin + slot, 0, $length - 1));
            keys[slot] = subtract_u64(directed_key_$T(value, $descending != 0), $least);
        }
    }
    barrier();

    uvec2 high_bits = shifted_left(uvec2(0xFFFFFFFFu), $shift);
    int end = min(REACH + TILE, $length - origin);
    for (int slot = REACH + thread; slot < end; slot += THREADS) {
        uvec2 key = keys[slot];
        int index = origin + slot, place = index, before = 0, after = 0;
        for (int most = min(REACH, index); before < most; before++) {
            uvec2 other = keys[slot - 1 - before];
            if (((other ^ key) & high_bits) != uvec2(0u)) break;
            place -= int(less_u64(key, other));
        }
        for (int most = min(REACH - before, $length - 1 - index); after < most; after++) {
            uvec2 other = keys[slot + 1 + after];
            if (((other ^ key) & high_bits) != uvec2(0u)) break;
            place += int(less_u64(other, key));
        }
        if (before + after == REACH) {
            place = index;
            if (less_u64(key, keys[slot - 1])) $store_unsettled(1);
        }
        if ($keep_values != 0) $store_values(row, place, $x(row, index));
        if ($keep_order != 0) $store_order(row, place, $earlier_order(row, index));
    }
}
