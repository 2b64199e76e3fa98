// Eliminates small matrices in registers, with partial pivoting. A team takes one matrix, and each
// member holds a row. Rows never move: an exchange only swaps their places. After each step they
// turn left by one column, so that registers are never indexed by a variable.
layout(local_size_x = $GROUP) in;

const int WIDTH = $WIDTH;

shared uint best_bids[$TEAMS * WIDTH];
shared $T pivot_rows[$TEAMS * 2 * WIDTH]; // each is followed by zeros, which meet finished columns

void main() {
    int self = int(gl_LocalInvocationID.x);
    int team = self / $height;
    int member = self - team * $height;
    int matrix = int($group) * $teams + team;
    bool busy = team < $teams && matrix < $batch;
    if (!busy) team = matrix = 0;

    $T held[WIDTH];
    int place = busy ? member : -1;
    for (const int k = 0; k < WIDTH; k++) held[k] = $panel(matrix, member, min(k, $width - 1));
    for (int at = self; at < $teams * WIDTH; at += $GROUP) {
        best_bids[at] = 0u;
        pivot_rows[at + (at / WIDTH + 1) * WIDTH] = zero_$T();
    }
    memoryBarrierBuffer();
    barrier();

    for (int j = 0; j < $height; j++) {
        if (place >= j) atomicMax(best_bids[team * WIDTH + j], pivot_bid_$T(held[0], place, WIDTH));
        barrier();

        int chosen = bidding_place(best_bids[team * WIDTH + j], WIDTH);
        int start = 2 * WIDTH * team;
        if (place == chosen) {
            for (const int k = 0; k < WIDTH; k++) pivot_rows[start + ((j + k) & (WIDTH - 1))] = held[k];
        }
        place = place == chosen ? j : place == j ? chosen : place;
        barrier();

        $T factor = held[0];
        if (place > j) factor = multiplier_$T(factor, pivot_rows[start + j]);
        for (const int k = 1; k < WIDTH; k++) {
            $T updated = minus_product_$T(held[k], factor, pivot_rows[start + j + k]);
            held[k - 1] = place > j ? updated : held[k];
        }
        held[WIDTH - 1] = factor;
    }

    if (!busy) return;
    for (const int k = 0; k < WIDTH; k++) {
        int column = ($height + k) & (WIDTH - 1);
        if (column < $width) $store_panel(matrix, place, column, held[k]);
    }
    $store_pivots(matrix, member, bidding_place(best_bids[team * WIDTH + member], WIDTH) - member);
}
