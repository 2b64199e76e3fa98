// Multiplies columns by a panel's reflections, I - V C^-1 D V^H, or by the adjoint of that. The
// matrix `coupling` has D on its diagonal and C above it. Follows strip.glsl.
const int COLUMNS = STRIP / 4;

shared $T partial_sums[COLUMNS * $GROUP];

$T factor_at(int matrix, int row, int column) { return $vectors(matrix, row, column); }

$T coefficient(int matrix, int row, int column) {
    $T value = $coupling(matrix, min(row, column), max(row, column));
    return $adjoint != 0 ? conj_$T(value) : value;
}

// The weights become V^H times the strip. An invocation sums a tile of 4 x COLUMNS of them over a
// slice of the rows.
void project(int matrix, int left) {
    int self = int(gl_LocalInvocationID.x);
    int quads = ($width + 3) / 4;
    int slices = 1 << findMSB($GROUP / (4 * quads));
    int tile = self / slices;
    int first_column = left + tile % 4 * COLUMNS;

    $T sums[4 * COLUMNS];
    for (const int n = 0; n < 4 * COLUMNS; n++) sums[n] = zero_$T();
    for (int row = self & (slices - 1); tile < 4 * quads && row < $height; row += slices) {
        $T factors[4];
        $T entries[COLUMNS];
        for (const int i = 0; i < 4; i++) factors[i] = $vectors(matrix, row, tile / 4 * 4 + i);
        for (const int k = 0; k < COLUMNS; k++) entries[k] = $rest(matrix, row, first_column + k);
        for (const int n = 0; n < 4 * COLUMNS; n++) {
            sums[n] = plus_inner_$T(sums[n], factors[n / COLUMNS], entries[n % COLUMNS]);
        }
    }

    for (const int i = 0; i < 4; i++) {
        for (const int k = 0; k < COLUMNS; k++) {
            partial_sums[k * $GROUP + self] = sums[i * COLUMNS + k];
        }
        barrier();
        for (int at = self; at < quads * STRIP; at += $GROUP) {
            int first = at % COLUMNS * $GROUP + at / COLUMNS * slices;
            $T total = zero_$T();
            // Neighbours start at different slices, which lie in different banks.
            for (int k = at; k < at + slices; k++) {
                total += partial_sums[first + (k & (slices - 1))];
            }
            weights[(at / STRIP * 4 + i) * STRIP + at % STRIP] = total;
        }
        barrier();
    }
}

void scale_by_taus(int matrix) {
    for (int at = int(gl_LocalInvocationID.x); at < $width * STRIP; at += $GROUP) {
        weights[at] = multiply_$T(weights[at], coefficient(matrix, at / STRIP, at / STRIP));
    }
}

void main() {
    int matrix = int($group) / $strips;
    int left = (int($group) - matrix * $strips) * STRIP;
    project(matrix, left);
    if ($adjoint == 0) scale_by_taus(matrix);
    substitute(matrix, $adjoint == 0);
    if ($adjoint != 0) scale_by_taus(matrix);
    memoryBarrierBuffer();
    barrier();
    subtract_products(matrix, 0, left);
}
