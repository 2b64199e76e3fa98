// A tiled Cholesky factorization, in a dispatch of work groups for each column of tiles. A group
// takes a tile of what is left of `work`, and subtracts the products of the last dispatch's column
// of `factor`. If its tile is in the next column, it goes on to finish it. For that it needs the
// factor of the tile on the diagonal, which it makes for itself rather than wait for another
// dispatch.
layout(local_size_x = $GROUP) in;

const int SIDE = $SIDE; // an invocation holds 4 x 4 entries of a tile, which lie this far apart
const int TILE = 4 * SIDE;
const int DEPTH = $DEPTH;
const int PITCH = 2 * TILE + 1;

// Each of these has the rows of the diagonal tile, and then those of the group's own.
shared $T slab[DEPTH * PITCH];
shared $T columns[2 * 2 * TILE]; // the one being finished; steps take the two halves in turn

$T choose(int k, $T a, $T b, $T c, $T d) { return k < 2 ? (k == 0 ? a : b) : (k == 2 ? c : d); }

void main() {
    int self = int(gl_LocalInvocationID.x);
    int down = self / SIDE;
    int across = self % SIDE;
    int number = int($group);
    int done = 0; // columns
    int tiles_down = ($size + TILE - 1) / TILE;
    int tiles = tiles_down; // the first dispatch has nothing to subtract
    while (number >= $batch * tiles) {
        number -= $batch * tiles;
        done += TILE;
        tiles_down--;
        tiles = tiles_down * tiles_down;
    }
    int matrix = number / tiles;
    number -= matrix * tiles;
    int top = done + number % tiles_down * TILE;
    int left = done + number / tiles_down * TILE;
    if (left > top) return;
    bool finishes = left == done;

    $T own[16];
    $T diagonal[16];
    for (const int n = 0; n < 16; n++) own[n] = diagonal[n] = zero_$T();
    for (int first = max(done - TILE, 0); first < done; first += DEPTH) {
        for (const int n = 0; n < 2 * TILE * DEPTH / $GROUP; n++) {
            int place = (self + n * $GROUP) / DEPTH;
            int row = place < TILE ? left + place : top + place - TILE;
            slab[self % DEPTH * PITCH + place] = $factor(matrix, row, first + self % DEPTH);
        }
        barrier();
        for (int at = 0; at < DEPTH * PITCH; at += PITCH) {
            $T right[4];
            for (const int k = 0; k < 4; k++) right[k] = conj_$T(slab[at + across + k * SIDE]);
            for (const int n = 0; n < 16; n += 4) {
                $T entry = slab[at + TILE + down + n / 4 * SIDE];
                for (const int k = 0; k < 4; k++) {
                    own[n + k] = minus_product_$T(own[n + k], entry, right[k]);
                }
            }
            if (!finishes) continue;
            for (const int n = 0; n < 16; n += 4) {
                $T entry = slab[at + down + n / 4 * SIDE];
                for (const int k = 0; k < 4; k++) {
                    diagonal[n + k] = minus_product_$T(diagonal[n + k], entry, right[k]);
                }
            }
        }
        barrier();
    }
    for (const int n = 0; n < 16; n++) {
        own[n] += $work(matrix, top + down + n / 4 * SIDE, left + across + n % 4 * SIDE);
    }
    if (!finishes) {
        for (const int n = 0; n < 16; n++) {
            int row = top + down + n / 4 * SIDE;
            int column = left + across + n % 4 * SIDE;
            if (row < $size && column <= row) $store_work(matrix, row, column, own[n]);
        }
        return;
    }

    for (const int n = 0; n < 16; n++) {
        diagonal[n] += $work(matrix, left + down + n / 4 * SIDE, left + across + n % 4 * SIDE);
    }
    for (int j = 0; j < min(TILE, $size - left); j++) {
        int start = j % 2 * 2 * TILE;
        if (across == j % SIDE) {
            int k = j / SIDE;
            for (const int n = 0; n < 16; n += 4) {
                int at = start + down + n / 4 * SIDE;
                columns[at] =
                    choose(k, diagonal[n], diagonal[n + 1], diagonal[n + 2], diagonal[n + 3]);
                columns[at + TILE] = choose(k, own[n], own[n + 1], own[n + 2], own[n + 3]);
            }
        }
        barrier();
        $R scale = rsqrt_$R(real_$T(columns[start + j]));
        $T right[4];
        for (const int k = 0; k < 4; k++) {
            right[k] = conj_$T(columns[start + across + k * SIDE] * scale);
        }
        // Entries above the diagonal change too, but are not read again.
        for (const int n = 0; n < 16; n += 4) {
            int row = down + n / 4 * SIDE;
            $T in_diagonal = columns[start + row] * scale;
            $T finished = columns[start + TILE + row] * scale;
            for (const int k = 0; k < 4; k++) {
                int column = across + k * SIDE;
                diagonal[n + k] = minus_product_$T(diagonal[n + k], in_diagonal, right[k]);
                $T kept = column == j && top + row != left + j ? finished : own[n + k];
                own[n + k] = column > j ? minus_product_$T(kept, finished, right[k]) : kept;
            }
        }
    }
    if (top == left && down == across) {
        for (const int n = 0; n < 16; n += 5) {
            own[n] = cast_${R}_$T(cholesky_root_$R(real_$T(own[n])));
        }
    }
    for (const int n = 0; n < 16; n++) {
        int row = top + down + n / 4 * SIDE;
        int column = left + across + n % 4 * SIDE;
        if (row < $size && column <= row) $store_factor(matrix, row, column, own[n]);
    }
}
