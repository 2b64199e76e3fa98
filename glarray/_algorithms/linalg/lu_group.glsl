// Eliminates whole panels in registers, with partial pivoting. A team takes one panel, and each
// member holds a few rows. Rows never move: an exchange only swaps their places. After each step
// they turn left by one column, so that registers are never indexed by a variable.
layout(local_size_x = $GROUP) in;

const int ROWS = $ROWS;
const int WIDTH = $WIDTH;
const uint LAST_PLACE = ${TALLEST}u - 1u;

shared uint best_bids[$TEAMS * WIDTH];
shared $T pivot_rows[$TEAMS * 2 * WIDTH]; // each is followed by zeros, which meet finished columns

// Orders rows by the leading bits of their size, which is within 0.4% of the best pivot, and then
// by their place. NaN is the greatest, and zero is below everything else.
uint bid_of($T value, int place) {
    uint size = magnitude_word_$R(pivot_size_$T(value)) << 1;
    return max(size | LAST_PLACE, size == 0u ? 0u : 2u * LAST_PLACE + 1u) - uint(place);
}

int place_of(uint bid) { return int(~bid & LAST_PLACE); }

void main() {
    int self = int(gl_LocalInvocationID.x);
    int team = self / $members;
    int member = self - team * $members;
    int matrix = int($group) * $teams + team;
    bool busy = team < $teams && matrix < $batch;
    if (!busy) team = matrix = 0;
    int steps = min($width, $height);

    $T held[ROWS * WIDTH];
    int places[ROWS]; // -1 where there is no row
    for (const int i = 0; i < ROWS; i++) {
        int row = member + i * $members;
        places[i] = busy && row < $height ? row : -1;
        for (const int k = 0; k < WIDTH; k++) {
            held[i * WIDTH + k] = $panel(matrix, min(row, $height - 1), min(k, $width - 1));
        }
    }
    for (int at = self; at < $teams * WIDTH; at += $GROUP) {
        best_bids[at] = 0u;
        pivot_rows[at + (at / WIDTH + 1) * WIDTH] = zero_$T();
    }
    memoryBarrierBuffer();
    barrier();

    for (int j = 0; j < steps; j++) {
        uint bid = 0u;
        for (const int i = 0; i < ROWS; i++) {
            if (places[i] >= j) bid = max(bid, bid_of(held[i * WIDTH], places[i]));
        }
#if SUBGROUP_SIZE
        if ($teams == 1) {
            bid = subgroupMax(bid);
            if (!subgroupElect()) bid = 0u;
        }
#endif
        if (bid != 0u) atomicMax(best_bids[team * WIDTH + j], bid);
        barrier();

        int chosen = place_of(best_bids[team * WIDTH + j]);
        int start = 2 * WIDTH * team;
        for (const int i = 0; i < ROWS; i++) {
            if (places[i] == chosen) {
                for (const int k = 0; k < WIDTH; k++) {
                    pivot_rows[start + ((j + k) & (WIDTH - 1))] = held[i * WIDTH + k];
                }
            }
            places[i] = places[i] == chosen ? j : places[i] == j ? chosen : places[i];
        }
        barrier();

        $T factors[ROWS];
        for (const int i = 0; i < ROWS; i++) {
            factors[i] = held[i * WIDTH];
            if (places[i] > j) factors[i] = multiplier_$T(factors[i], pivot_rows[start + j]);
        }
        for (const int k = 1; k < WIDTH; k++) {
            $T above = pivot_rows[start + j + k];
            for (const int i = 0; i < ROWS; i++) {
                $T value = held[i * WIDTH + k];
                $T updated = minus_product_$T(value, factors[i], above);
                held[i * WIDTH + k - 1] = places[i] > j ? updated : value;
            }
        }
        for (const int i = 0; i < ROWS; i++) held[i * WIDTH + WIDTH - 1] = factors[i];
    }

    for (const int n = 0; n < ROWS * WIDTH; n++) {
        int row = places[n / WIDTH];
        int column = (steps + n) & (WIDTH - 1);
        if (row >= 0 && column < $width) $store_panel(matrix, row, column, held[n]);
    }
    for (int j = member; busy && j < steps; j += $members) {
        $store_pivots(matrix, j, place_of(best_bids[team * WIDTH + j]) - j);
    }
}
