// An entry after the reflection from the left.
$T half_done(int matrix, Step move, int row, int column) {
    int place = row - move.at;
    if (place < 0 || place > 2 || row > move.high) return $state(matrix, row, column);
    if (column < move.at) {
        return place == 0 && column == row - 1 && row > move.low ? move.head : zero_$T();
    }
    $T x = $state(matrix, move.at, column);
    $T y = $state(matrix, move.at + 1, column);
    $T z = move.at + 2 <= move.high ? $state(matrix, move.at + 2, column) : zero_$T();
    reflect_three(conjugated(move), x, y, z);
    return place == 0 ? x : place == 1 ? y : z;
}

// An entry after the step. Any rows under the matrix hold its Schur vectors.
$T element(int matrix, int row, int column) {
    Step move = stored_step(matrix);
    if (row == move.low && column == row - 1) return zero_$T();
    if (move.at < 0) return $state(matrix, row, column);
    int place = column - move.at;
    if (place < 0 || place > 2 || column > move.high) return half_done(matrix, move, row, column);
    $T x = half_done(matrix, move, row, move.at);
    $T y = half_done(matrix, move, row, move.at + 1);
    $T z = move.at + 2 <= move.high ? half_done(matrix, move, row, move.at + 2) : zero_$T();
    reflect_three(move, x, y, z);
    return place == 0 ? x : place == 1 ? y : z;
}
