// What lu_strip.glsl and qr_strip.glsl share. A work group takes a strip of the columns beside a
// panel. It gathers a row of weights for each of the panel's columns, solves a unit triangular
// system for them, and subtracts the panel's factors times the weights from the strip.
layout(local_size_x = $GROUP) in;

const int STRIP = $STRIP;
const int ROWS = 2; // that an invocation takes at a time

shared $T weights[$WIDEST * STRIP];

$T factor_at(int matrix, int row, int column);
$T coefficient(int matrix, int row, int column);

// Has a barrier before its first read of the weights, and after its last write.
void substitute(int matrix, bool backward) {
    for (int done = 0; done < $width; done++) {
        barrier();
        int j = backward ? $width - 1 - done : done;
        int first = backward ? 0 : (j + 1) * STRIP;
        int end = (backward ? j : $width) * STRIP;
        for (int at = first + int(gl_LocalInvocationID.x); at < end; at += $GROUP) {
            $T solved = weights[j * STRIP + at % STRIP];
            weights[at] = minus_product_$T(weights[at], coefficient(matrix, at / STRIP, j), solved);
        }
    }
}

void subtract_products(int matrix, int first_row, int left) {
    for (int top = first_row + int(gl_LocalInvocationID.x); top < $height; top += ROWS * $GROUP) {
        $T held[ROWS * STRIP];
        for (const int n = 0; n < ROWS * STRIP; n++) {
            held[n] = $rest(matrix, min(top + n % ROWS * $GROUP, $height - 1), left + n / ROWS);
        }
        for (int j = 0; j < $width; j++) {
            $T factors[ROWS];
            for (const int i = 0; i < ROWS; i++) {
                factors[i] = factor_at(matrix, min(top + i * $GROUP, $height - 1), j);
            }
            for (const int k = 0; k < STRIP; k++) {
                $T weight = weights[j * STRIP + k];
                for (const int i = 0; i < ROWS; i++) {
                    held[k * ROWS + i] = minus_product_$T(held[k * ROWS + i], factors[i], weight);
                }
            }
        }
        for (const int n = 0; n < ROWS * STRIP; n++) {
            int row = top + n % ROWS * $GROUP;
            int column = left + n / ROWS;
            if (row < $height && column < $columns) $store_rest(matrix, row, column, held[n]);
        }
    }
}
