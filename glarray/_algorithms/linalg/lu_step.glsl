// A panel after one more column is eliminated. The pivot is `depth` rows below the diagonal.
$T element(int matrix, int row, int column, int depth) {
    int chosen = $step + depth;
    int source = row == $step ? chosen : row == chosen ? $step : row;
    $T value = $panel(matrix, source, column);
    if (row <= $step || column < $step) return value;
    $T factor = multiplier_$T($panel(matrix, source, $step), $panel(matrix, chosen, $step));
    if (column == $step) return factor;
    return minus_product_$T(value, factor, $panel(matrix, chosen, column));
}
