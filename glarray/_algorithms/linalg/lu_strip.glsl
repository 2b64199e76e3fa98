// Repeats the row exchanges and eliminations of the first `width` columns on the others. Follows
// strip.glsl.
shared int chosen[$WIDEST];
shared int sources[2 * $WIDEST]; // what the exchanges bring to the top rows, then the chosen ones

$T factor_at(int matrix, int row, int column) { return $rest(matrix, row, column); }
$T coefficient(int matrix, int row, int column) { return $rest(matrix, row, column); }

void main() {
    int self = int(gl_LocalInvocationID.x);
    int matrix = int($group) / $strips;
    int left = $width + (int($group) - matrix * $strips) * STRIP;
    int column = left + self % STRIP;

    if (self < $width) chosen[self] = self + $pivots(matrix, self);
    barrier();
    if (self < 2 * $width) {
        int row = self < $width ? self : chosen[self - $width];
        for (int j = $width - 1; j >= 0; j--) {
            row = row == j ? chosen[j] : row == chosen[j] ? j : row;
        }
        sources[self] = row;
    }
    barrier();
    for (int at = self; at < $width * STRIP; at += $GROUP) {
        weights[at] = $rest(matrix, sources[at / STRIP], column);
    }
    memoryBarrierBuffer();
    barrier();

    // A lower row only ever receives a top one, and those are not yet overwritten.
    for (int j = self / STRIP; j < $width; j += $GROUP / STRIP) {
        if (chosen[j] >= $width && column < $columns) {
            $store_rest(matrix, chosen[j], column, $rest(matrix, sources[$width + j], column));
        }
    }
    memoryBarrierBuffer();

    substitute(matrix, false);
    for (int at = self; at < $width * STRIP; at += $GROUP) {
        if (column < $columns) $store_rest(matrix, at / STRIP, column, weights[at]);
    }
    subtract_products(matrix, $width, left);
}
