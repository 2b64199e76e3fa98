// The terms of the inner products, below the diagonal, of one column of a panel with every column.
$T element(int matrix, int row, int column) {
    if (row <= $step) return zero_$T();
    return multiply_$T(conj_$T($panel(matrix, row, $step)), $panel(matrix, row, column));
}
