// A block after one more column of its Cholesky factor is made. The upper triangle becomes zero.
$T element(int matrix, int row, int column) {
    if (column > row) return zero_$T();
    $T value = $block(matrix, row, column);
    if (column < $step) return value;
    $R root = cholesky_root_$R(real_$T($block(matrix, $step, $step)));
    if (row == $step) return cast_${R}_$T(root);
    $T left = over_real_$T($block(matrix, row, $step), root);
    if (column == $step) return left;
    $T right = over_real_$T($block(matrix, column, $step), root);
    return minus_product_$T(value, left, conj_$T(right));
}
