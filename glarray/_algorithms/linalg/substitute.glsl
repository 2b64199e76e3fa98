// One element of the solution of a small lower triangular system, with all those above it.
$T element(int matrix, int row, int column) {
    $T latest[$BLOCK]; // the last is the newest unknown
    for (const int k = 0; k < $BLOCK; k++) latest[k] = zero_$T();
    for (int i = 0; i <= row; i++) {
        $T value = $sides(matrix, i, column);
        for (const int k = 1; k < $BLOCK; k++) {
            int j = i - $BLOCK + k;
            if (j >= 0) value = minus_product_$T(value, $lower(matrix, i, j), latest[k]);
            latest[k - 1] = latest[k];
        }
        latest[$BLOCK - 1] = $unit == 0 ? divide_$T(value, $lower(matrix, i, i)) : value;
    }
    return latest[$BLOCK - 1];
}
