// One round of rotations. The planes are the matrix, its right vectors and its left vectors.
$T element(int matrix, int plane, int row, int column) {
    int last = ($size - 1) | 1;
    int other_column = min(partner_of(column, $round, last), $size - 1);
    int field = plane == 2 ? 2 : 0;
    $T near = $turns(matrix, column, field);
    $T far = $turns(matrix, column, field + 1);
    $T own = turned(
        $state(matrix, plane, row, column), $state(matrix, plane, row, other_column), near, far);
    if (plane > 0) return own;

    if ((row == column || row == other_column) && $turns(matrix, column, 5) != zero_$T()) {
        return row == column ? $turns(matrix, row, 4) : zero_$T();
    }
    int other_row = min(partner_of(row, $round, last), $size - 1);
    $T other = turned(
        $state(matrix, 0, other_row, column), $state(matrix, 0, other_row, other_column), near, far);
    return turned(own, other, conj_$T($turns(matrix, row, 2)), conj_$T($turns(matrix, row, 3)));
}
