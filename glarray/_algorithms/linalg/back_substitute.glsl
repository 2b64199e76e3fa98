// One step towards all eigenvectors of a triangular matrix. In a column right of $step, the rows
// under $step are solved and the others hold what remains to be solved. A column is scaled down
// whenever an entry would exceed 1 by much, so that defective matrices do not overflow.
$T element(int matrix, int row, int column) {
    $T entry = $vectors(matrix, row, column);
    if (column < $step) return entry;
    $T solved = one_$T();
    if (column > $step) {
        $T value = $values(matrix, column);
        $T gap = subtract_$T(value, $values(matrix, $step));
        $R least = max(
            EPSILON_$W * largest_part_$T(value), power_of_two_$R(DIGITS_$W - EXPONENT_BIAS_$W));
        if (largest_part_$T(gap) < least) gap = $T(least, 0.0);
        $T rest = $vectors(matrix, $step, column);
        $R size = max(largest_part_$T(rest), largest_part_$T(gap));
        $R scale = power_of_two_$R(exponent_$R(largest_part_$T(gap)) - exponent_$R(size));
        solved = divide_$T(rest * scale, gap);
        entry *= scale;
    }
    if (row == $step) return solved;
    return row > $step ? entry : minus_product_$T(entry, -solved, $triangle(matrix, row, $step));
}
