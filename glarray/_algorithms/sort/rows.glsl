// Sorts whole rows in shared memory, as many as fit, by merging. A key stays with its invocation,
// which finds the key's next place by counting the smaller keys of the run that it merges with.
#pragma optionNV(unroll all)

layout(local_size_x = $THREADS) in;

shared $K tile[$THREADS * $ITEMS];

void main() {
    int thread = int(gl_LocalInvocationIndex);
    int first_row = $group * $group_rows;
    int count = min($group_rows, $rows - first_row) * $length;

    $K keys[$ITEMS];
    int row_starts[$ITEMS];
    int places[$ITEMS];
    for (int item = 0; item < $ITEMS; item++) {
        int slot = min(item * $THREADS + thread, count - 1);
        int row = slot / $length;
        row_starts[item] = row * $length;
        places[item] = slot - row_starts[item];
        keys[item] = directed_key_$T($x(first_row + row, places[item]), $descending != 0);
    }

    for (int width = 1; width < $length; width *= 2) {
        for (int item = 0; item < $ITEMS; item++) {
            int slot = row_starts[item] + places[item];
            if (item * $THREADS + thread < count) tile[slot] = keys[item];
        }
        barrier();
        // The items search side by side, so that their reads overlap.
        int passed[$ITEMS];
        int lasts[$ITEMS];
        $K greatest[$ITEMS];
        for (int item = 0; item < $ITEMS; item++) {
            int other = (places[item] & -width) ^ width;
            // Equal keys of the left run go first, which makes the sort stable.
            bool after_equals = other < places[item];
            bool is_least = !after_equals && keys[item] == zero_$K();
            greatest[item] = after_equals ? keys[item] : subtract_$K(keys[item], one_$K());
            passed[item] = row_starts[item] + other - 1;
            lasts[item] = is_least ? -1 : passed[item] + min(width, $length - other);
            places[item] = (places[item] & ~width) - passed[item];
        }
        // Strides that are powers of two would send every invocation to the same memory bank.
        for (int choices = width + 1 + (width * 633 >> 10); choices > 1; choices -= choices >> 1) {
            for (int item = 0; item < $ITEMS; item++) {
                int probe = passed[item] + (choices >> 1);
                if (probe <= lasts[item] && !less_$K(greatest[item], tile[probe])) {
                    passed[item] = probe;
                }
            }
        }
        for (int item = 0; item < $ITEMS; item++) places[item] += passed[item];
        barrier();
    }

    for (int item = 0; item < $ITEMS; item++) {
        int slot = item * $THREADS + thread;
        if (slot < count) tile[row_starts[item] + places[item]] = $K(slot - row_starts[item]);
    }
    barrier();
    for (int item = 0; item < $ITEMS; item++) {
        int slot = item * $THREADS + thread;
        if (slot < count) {
            int row = first_row + slot / $length;
            int place = slot - row_starts[item];
            int source = cast_${K}_i32(tile[slot]);
            if ($keep_values != 0) $store_values(row, place, $x(row, source));
            if ($keep_order != 0) $store_order(row, place, cast_i32_$I(source));
        }
    }
}
