// A panel after one more reflection, with the reflections' vectors below its diagonal. Under its
// `height` rows lies their coupling: tau on the diagonal, and tau_i v_i^H v_j above it.
$T element(int matrix, int row, int column) {
    int earlier = row - $height;
    bool coupling = earlier >= 0;
    if (coupling ? column != $step || earlier > $step : row < $step || column < $step) {
        return $panel(matrix, row, column);
    }
    $T tau, scale;
    $R tail = real_$T($products(matrix, $step));
    $T diagonal = householder_$T($panel(matrix, $step, $step), tail, tau, scale);
    int other = coupling ? earlier : column;
    $T projection = plus_inner_$T($panel(matrix, $step, other), scale, $products(matrix, other));
    if (coupling) {
        if (earlier == $step) return tau;
        return multiply_$T($panel(matrix, row, earlier), conj_$T(projection));
    }
    $T vector = row == $step ? one_$T() : multiply_$T($panel(matrix, row, $step), scale);
    if (column == $step) return row == $step ? diagonal : vector;
    $T weight = multiply_$T(conj_$T(tau), projection);
    return minus_product_$T($panel(matrix, row, column), vector, weight);
}
