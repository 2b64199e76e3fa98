// The row that a panel's exchanges bring to `row`, found by undoing them.
int element(int matrix, int row) {
    for (int j = $steps - 1; j >= 0; j--) {
        int chosen = j + $pivots(matrix, j);
        row = row == j ? chosen : row == chosen ? j : row;
    }
    return row;
}
