// The reflection I - tau v v^H that clears a column under row $head: v in plane 0, and tau v in
// plane 1. `tail` is the sum of the squares that it clears.
$T element(int matrix, int plane, int row, $R tail) {
    $T tau, scale;
    householder_$T($column(matrix, $head), tail, tau, scale);
    if (row < $head) return zero_$T();
    $T entry = row == $head ? one_$T() : multiply_$T($column(matrix, row), scale);
    return plane == 0 ? entry : multiply_$T(entry, tau);
}
