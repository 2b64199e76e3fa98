// Solves lower triangular systems in place, with one invocation for each unknown. A work group
// takes several right-hand sides, which may belong to different matrices.
layout(local_size_x = $GROUP) in;

shared $T solved[$GROUP];

void main() {
    int lanes = $GROUP / $size;
    int row = int(gl_LocalInvocationID.x) / lanes;
    int lane = int(gl_LocalInvocationID.x) - row * lanes;
    int system = int($group) * lanes + lane;
    bool busy = row < $size && system < $systems;
    int matrix = busy ? system / $columns : 0;
    int column = busy ? system - matrix * $columns : 0;
    if (!busy) row = 0;

    $T value = $sides(matrix, row, column);
    $T coefficient = $lower(matrix, row, 0);
    for (int j = 0; j < $size; j++) {
        // Read a step ahead, so that the wait for memory overlaps the barrier.
        $T next = $lower(matrix, row, min(j + 1, row));
        if (busy && row == j) {
            if ($unit == 0) value = divide_$T(value, coefficient);
            solved[j * lanes + lane] = value;
        }
        barrier();
        if (row > j) value = minus_product_$T(value, coefficient, solved[j * lanes + lane]);
        coefficient = next;
    }
    if (busy) $store_sides(matrix, row, column, value);
}
