// One stable pass of a radix sort over one tile. `ends` counts each digit up to the end of each
// span of tiles, and `counts` from the start of a span to the end of each tile. The tile is put in
// order in shared memory first, so that it is written in runs.

const int TILE = THREADS * $ITEMS;
const int MASKS = TEAMS * 256;

// First each team's digit counters and two sets of lane masks, then the tile itself.
shared uint scratch[max(MASKS + 2 * THREADS, TILE * $KEY_WORDS)];
shared int destinations[256];  // for each digit, from a slot of the ordered tile to the row

// How many elements with this digit the team has seen before this one. All must call it.
int rank_in_team(int thread, int item, int digit) {
    int counter = (thread >> 5) * 256 + digit;
    uint lane = 1u << (thread & 31);
    uint peers = 0xFFFFFFFFu;
    uint seen = 0u;
#if SUBGROUP_SIZE == 32
    if (gl_NumSubgroups == 8u) {
        for (int bit = 0; bit < 8; bit++) {
            bool is_set = (digit & (1 << bit)) != 0;
            uint votes = subgroupBallot(is_set).x;
            peers &= is_set ? votes : ~votes;
        }
        if ((peers & (lane - 1u)) == 0u) seen = atomicAdd(scratch[counter], uint(bitCount(peers)));
        seen = subgroupShuffle(seen, uint(findLSB(peers)));
    } else
#endif
    {
        // Lanes share a digit if they share both its halves. The two sets of masks take turns,
        // so one is cleared while the other fills.
        int masks = MASKS + (item & 1) * THREADS + (thread & ~31);
        atomicOr(scratch[masks + (digit & 15)], lane);
        atomicOr(scratch[masks + 16 + (digit >> 4)], lane);
        barrier();
        peers = scratch[masks + (digit & 15)] & scratch[masks + 16 + (digit >> 4)];
        seen = scratch[counter];
        barrier();
        scratch[masks + (thread & 31)] = 0u;
        if ((peers & (lane - 1u)) == 0u) scratch[counter] = seen + uint(bitCount(peers));
    }
    return int(seen) + bitCount(peers & (lane - 1u));
}

void stage(int slot, $T value) {
    $K bits = bitcast_${T}_$K(value);
#if $KEY_WORDS == 1
    scratch[slot] = bits;
#else
    scratch[slot] = bits.x;
    scratch[slot + TILE] = bits.y;
#endif
}

$T staged(int slot) {
#if $KEY_WORDS == 1
    return bitcast_${K}_$T(scratch[slot]);
#else
    return bitcast_${K}_$T(uvec2(scratch[slot], scratch[slot + TILE]));
#endif
}

void main() {
    int thread = thread_number();
    int row = $group / $tiles;
    int tile = $group % $tiles;
    int count = min($length - tile * TILE, TILE);
    // A team owns a stretch of the tile, and takes it 32 elements at a time.
    int first = tile * TILE + (thread & ~31) * $ITEMS + (thread & 31);

    $T elements[$ITEMS];
    for (const int item = 0; item < $ITEMS; item++) {
        elements[item] = $x(row, min(first + item * 32, $length - 1));
    }
    int span = tile / $span_tiles;
    int in_row = thread < $radix ? $ends(row, $spans - 1, thread) : 0;
    int in_earlier_tiles = (span > 0 ? $ends(row, span - 1, thread) : 0)
        + (tile > span * $span_tiles ? $counts(row, $spans + tile - 1, thread) : 0);
    for (int part = 0; part < TEAMS + 2; part++) scratch[part * THREADS + thread] = 0u;
    barrier();

    int slots[$ITEMS];
    for (const int item = 0; item < $ITEMS; item++) {
        // Padding takes the last digit, so it stays at the end of the tile.
        int digit = first + item * 32 < $length ? digit_of(elements[item]) : $radix - 1;
        slots[item] = rank_in_team(thread, item, digit) * 256 + digit;
    }
    barrier();

    // Here each invocation looks after the digit with its number.
    int before_team[TEAMS];
    int in_tile = 0;
    for (int team = 0; team < TEAMS; team++) {
        before_team[team] = in_tile;
        in_tile += int(scratch[team * 256 + thread]);
    }
    int start = sum_before(thread, in_tile);
    destinations[thread] = sum_before(thread, in_row) + in_earlier_tiles - start;
    for (int team = 0; team < TEAMS; team++) {
        scratch[team * 256 + thread] = uint(start + before_team[team]);
    }
    barrier();

    for (const int item = 0; item < $ITEMS; item++) {
        slots[item] = (slots[item] >> 8) + int(scratch[(thread >> 5) * 256 + (slots[item] & 255)]);
    }
    barrier();
    for (const int item = 0; item < $ITEMS; item++) stage(slots[item], elements[item]);
    barrier();

#if $ORDERED
    int sources[$ITEMS];
    for (const int item = 0; item < $ITEMS; item++) {
        int place = min(first + item * 32, $length - 1);
        sources[item] = $is_first != 0 ? place : $earlier_order(row, place);
    }
#endif
    int places[$ITEMS];
    for (const int item = 0; item < $ITEMS; item++) {
        int slot = item * THREADS + thread;
        $T value = staged(slot);
        places[item] = destinations[digit_of(value)] + slot;
        if (slot < count && $keep_values != 0) $store_values(row, places[item], value);
    }
#if $ORDERED
    barrier();
    for (const int item = 0; item < $ITEMS; item++) scratch[slots[item]] = uint(sources[item]);
    barrier();
    for (const int item = 0; item < $ITEMS; item++) {
        int slot = item * THREADS + thread;
        if (slot < count) $store_order(row, places[item], int(scratch[slot]));
    }
#endif
}
