// Whether an entry still needs a rotation. The test is laxer than the one that starts a rotation.
bool element(int matrix, int row, int column, $T entry) {
    $T first = $a(matrix, row, row);
    $T second = $a(matrix, column, column);
    return row != column && is_significant(entry, first, second, $sweep, $R(2.0));
}
