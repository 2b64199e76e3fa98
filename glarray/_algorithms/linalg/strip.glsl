// What lu_strips.glsl and qr_strips.glsl share. A block of columns is cut into strips, each of which
// fits the registers of a work group. In dispatch number `turn`, each group applies strip turn - 1,
// which is factored, to its own. The group of strip `turn` then goes on to factor it.
// After each column of that the registers turn left, so that none is indexed by a variable.
// Follows group.glsl.
const int ROWS = $ROWS; // of one invocation

int matrix, turn, strip;
$T held[ROWS * WIDTH];
int places[ROWS]; // of its rows in the factored matrix, or -1 where there is no row

int row_of(int i) { return SELF + i * $GROUP; }

// Whether this work group has anything to do.
bool locate() {
    strip = $group % $strips;
    matrix = $group / $strips % $batch;
    turn = $group / $strips / $batch;
    return turn == 0 ? strip == 0 : strip >= turn;
}

// Rows past the end repeat the last.
$T entry_at(int i, int column) { return $block(matrix, min(row_of(i), $height - 1), column); }

void load_strip() {
    for (const int n = 0; n < ROWS * WIDTH; n++) {
        held[n] = entry_at(n / WIDTH, min(strip * WIDTH + n % WIDTH, $columns - 1));
    }
}

// Stores the strip's columns from `left` on, which are the first in the registers.
void store_strip(int left, int first_place) {
    int end = min((strip + 1) * WIDTH, $columns);
    for (const int n = 0; n < ROWS * WIDTH; n++) {
        if (places[n / WIDTH] >= first_place && left + n % WIDTH < end) {
            $store_block(matrix, row_of(n / WIDTH), left + n % WIDTH, held[n]);
        }
    }
}
