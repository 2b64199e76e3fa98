// Gaussian elimination of a block of columns, with partial pivoting. Follows strip.glsl.
// Rows never move: an exchange only swaps their places. The rows of `state` are these:
const int ORDER = 0;  // the row that has each place
const int DEPTHS = 1; // of each pivot below the diagonal
const int PLACES = 2; // of each row; dispatches take this and the next in turn

shared $T lower[WIDTH * WIDTH]; // the last strip's factors, in its pivots' rows
shared $T upper[WIDTH * WIDTH]; // this strip in those rows
shared $T pivot_row[WIDTH];
shared Divisor_$T prepared_pivot;
shared int pivot_source;
shared uint best_bids[WIDTH];

void apply_last_strip() {
    int first = (turn - 1) * WIDTH;
    for (int at = SELF; at < WIDTH * WIDTH; at += $GROUP) {
        int row = $state(matrix, ORDER, min(first + at / WIDTH, $steps - 1));
        lower[at] = $block(matrix, row, first + at % WIDTH);
    }
    $T factors[ROWS];
    for (const int i = 0; i < ROWS; i++) {
        factors[i] = entry_at(i, first);
        int level = places[i] - first;
        if (level >= 0 && level < WIDTH) {
            for (const int k = 0; k < WIDTH; k++) upper[level * WIDTH + k] = held[i * WIDTH + k];
        }
    }
    barrier();

    if (SELF < WIDTH) {
        $T column[WIDTH];
        for (const int j = 0; j < WIDTH; j++) {
            column[j] = upper[j * WIDTH + SELF];
            for (const int k = 0; k < j; k++) {
                column[j] = minus_product_$T(column[j], lower[j * WIDTH + k], column[k]);
            }
        }
        for (const int j = 1; j < WIDTH; j++) upper[j * WIDTH + SELF] = column[j];
    }
    barrier();

    for (int j = 0; j < WIDTH + int(opaque_zero); j++) {
        $T next[ROWS]; // read a step ahead, so that the wait for memory overlaps the arithmetic
        for (const int i = 0; i < ROWS; i++) next[i] = entry_at(i, first + min(j + 1, WIDTH - 1));
        for (const int k = 0; k < WIDTH; k++) {
            $T above = upper[j * WIDTH + k];
            for (const int i = 0; i < ROWS; i++) {
                held[i * WIDTH + k] = minus_product_$T(held[i * WIDTH + k], factors[i], above);
            }
        }
        for (const int i = 0; i < ROWS; i++) factors[i] = next[i];
    }
    for (int at = SELF; at < WIDTH * WIDTH; at += $GROUP) {
        int place = first + at / WIDTH, column = strip * WIDTH + at % WIDTH;
        if (place < $steps && column < $columns) {
            $store_block(matrix, $state(matrix, ORDER, place), column, upper[at]);
        }
    }
}

// Finishes column j, and the row of its pivot. Finished rows go on changing, but are not read again.
void eliminate(int j) {
    uint bid = 0u;
    for (const int i = 0; i < ROWS; i++) {
        uint own = pivot_bid_$T(held[i * WIDTH], places[i], ROWS * $GROUP);
        bid = max(bid, places[i] >= j ? own : 0u);
    }
#if SUBGROUP_SIZE
    bid = subgroupMax(bid);
    if (!subgroupElect()) bid = 0u;
#endif
    if (bid != 0u) atomicMax(best_bids[j % WIDTH], bid);
    barrier();

    int chosen = bidding_place(best_bids[j % WIDTH], ROWS * $GROUP);
    bool is_chosen = false;
    for (const int i = 0; i < ROWS; i++) {
        if (places[i] == chosen) {
            is_chosen = true;
            pivot_source = row_of(i);
            for (const int k = 0; k < WIDTH; k++) pivot_row[k] = held[i * WIDTH + k];
        }
        places[i] = places[i] == chosen ? j : places[i] == j ? chosen : places[i];
    }
    // Under a zero pivot there is nothing to cancel.
    if (is_chosen) prepared_pivot = divisor_$T(pivot_row[0] == zero_$T() ? one_$T() : pivot_row[0]);
    barrier();

    if (j + SELF < min((strip + 1) * WIDTH, $columns)) {
        $store_block(matrix, pivot_source, j + SELF, pivot_row[SELF]);
    }
    if (SELF == $GROUP - 1) {
        $store_state(matrix, ORDER, j, pivot_source);
        $store_state(matrix, DEPTHS, j, chosen - j);
    }
    Divisor_$T pivot = prepared_pivot;
    $T factors[ROWS];
    for (const int i = 0; i < ROWS; i++) {
        factors[i] = at_most_divisor_$T(held[i * WIDTH], pivot);
        if (places[i] > j) $store_block(matrix, row_of(i), j, factors[i]);
    }
    for (const int k = 1; k < WIDTH; k++) {
        $T above = pivot_row[k];
        for (const int i = 0; i < ROWS; i++) {
            held[i * WIDTH + k - 1] = minus_product_$T(held[i * WIDTH + k], factors[i], above);
        }
    }
}

void main() {
    if (!locate()) return;
    int start = turn * WIDTH;
    load_strip();
    for (const int i = 0; i < ROWS; i++) {
        int place = turn == 0 ? row_of(i) : $state(matrix, PLACES + turn % 2, row_of(i));
        places[i] = row_of(i) < $height ? place : -1;
    }
    if (SELF < WIDTH) best_bids[SELF] = 0u;
    if (turn > 0) apply_last_strip();
    if (strip > turn || start >= $steps) {
        store_strip(strip * WIDTH, start);
        return;
    }

    barrier();
    int end = min(start + WIDTH, $steps);
    for (int j = start; j < end; j++) eliminate(j);
    for (const int i = 0; i < ROWS; i++) {
        if (places[i] >= 0) $store_state(matrix, PLACES + 1 - turn % 2, row_of(i), places[i]);
        if (places[i] >= end && end == $steps) $store_state(matrix, ORDER, places[i], row_of(i));
    }
}
