// Solves lower triangular systems in place. An invocation takes a band of a few unknowns. A work
// group takes several right-hand sides, its lanes, which may belong to different matrices.
layout(local_size_x = $GROUP) in;

const int BAND = $BAND;

shared $T solved[2 * BAND * $LANES]; // steps take the two halves in turn

void main() {
    int bands = ($size + BAND - 1) / BAND;
    int band = int(gl_LocalInvocationID.x) / $lanes;
    int lane = int(gl_LocalInvocationID.x) - band * $lanes;
    int system = $group * $lanes + lane;
    if (band >= bands || system >= $systems) band = -1;
    int matrix = min(system, $systems - 1) / $columns;
    int column = min(system, $systems - 1) - matrix * $columns;

    // Rows past the end repeat the last, and are not stored.
    int rows[BAND];
    $T values[BAND];
    Divisor_$T divisors[BAND];
    for (const int k = 0; k < BAND; k++) {
        rows[k] = clamp(band * BAND + k, 0, $size - 1);
        values[k] = $sides(matrix, rows[k], column);
        divisors[k] = divisor_$T($unit == 0 ? $lower(matrix, rows[k], rows[k]) : one_$T());
    }

    for (int done = 0; done < bands; done++) {
        int first = done * BAND, start = done % 2 * BAND * $LANES + lane;
        if (band == done) {
            for (const int k = 0; k < BAND; k++) {
                for (const int j = 0; j < k; j++) {
                    $T coefficient = $lower(matrix, rows[k], first + j);
                    values[k] = minus_product_$T(values[k], coefficient, values[j]);
                }
                values[k] = over_divisor_$T(values[k], divisors[k]);
                if (done < bands - 1) solved[start + k * $LANES] = values[k];
            }
        }
        barrier();
        if (band > done) {
            for (const int j = 0; j < BAND; j++) {
                $T known = solved[start + j * $LANES];
                for (const int k = 0; k < BAND; k++) {
                    $T coefficient = $lower(matrix, rows[k], first + j);
                    values[k] = minus_product_$T(values[k], coefficient, known);
                }
            }
        }
    }
    for (const int k = 0; k < BAND; k++) {
        if (band >= 0 && band * BAND + k < $size) $store_sides(matrix, rows[k], column, values[k]);
    }
}
