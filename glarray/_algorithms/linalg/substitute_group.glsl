// Solves lower triangular systems in place. A work group takes a few matrices, one for each team, and
// a few of their right-hand sides, one for each lane. An invocation takes a band of BAND unknowns.
// Each step finishes one band. Its columns pass through shared memory, a row from each invocation.
layout(local_size_x = $GROUP) in;

const int BAND = $BAND;
const int PITCH = $GROUP / BAND + 1;

shared $T slab[BAND * BAND * PITCH]; // by column, row within a band, and band of any team
shared $T solved[BAND * $LANES];

void main() {
    int self = int(gl_LocalInvocationID.x), bands = ($size + BAND - 1) / BAND;
    int first_matrix = $group / $strips * $teams;

    int fetched = self / BAND; // a band of some team
    int fetched_matrix = min(first_matrix + fetched / bands, $batch - 1);
    int fetched_row = min(fetched % bands * BAND + self % BAND, $size - 1);

    int own = self / $lanes, team = own / bands, band = own - team * bands;
    int lane = self - own * $lanes;
    int matrix = first_matrix + team, column = $group % $strips * $lanes + lane;
    if (team >= $teams || matrix >= $batch || column >= $columns) band = -1;
    int system = team * $lanes + lane;

    // Rows past the end repeat the last, and are not stored.
    $T values[BAND];
    $T next[BAND];
    Divisor_$T divisors[BAND];
    for (const int k = 0; k < BAND; k++) {
        int row = min(band * BAND + k, $size - 1);
        values[k] = $sides(matrix, row, column);
        divisors[k] = divisor_$T($unit == 0 ? $lower(matrix, row, row, 0) : one_$T());
        next[k] = $lower(fetched_matrix, fetched_row, k, 0);
    }

    for (int done = 0; done < bands; done++) {
        for (const int j = 0; j < BAND; j++) {
            slab[(j * BAND + self % BAND) * PITCH + fetched] = next[j];
            next[j] = $lower(fetched_matrix, fetched_row, min((done + 1) * BAND + j, fetched_row), 0);
        }
        barrier();
        if (band == done) {
            for (const int k = 0; k < BAND; k++) {
                for (const int j = 0; j < k; j++) {
                    $T coefficient = slab[(j * BAND + k) * PITCH + own];
                    values[k] = minus_product_$T(values[k], coefficient, values[j]);
                }
                values[k] = over_divisor_$T(values[k], divisors[k]);
            }
            if (done < bands - 1) {
                for (const int k = 0; k < BAND; k++) solved[k * $LANES + system] = values[k];
            }
        }
        barrier();
        if (band > done) {
            for (const int j = 0; j < BAND; j++) {
                $T known = solved[j * $LANES + system];
                for (const int k = 0; k < BAND; k++) {
                    $T coefficient = slab[(j * BAND + k) * PITCH + own];
                    values[k] = minus_product_$T(values[k], coefficient, known);
                }
            }
        }
        barrier();
    }
    for (const int k = 0; k < BAND; k++) {
        int row = band * BAND + k;
        if (band >= 0 && row < $size) $store_sides(matrix, row, column, values[k]);
    }
}
