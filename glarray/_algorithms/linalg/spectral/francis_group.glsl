// A work group takes steps on one matrix until it has run $budget loop iterations. Every
// invocation works out each step, so all of them take the same branches.
layout(local_size_x = $GROUP) in;

void meet() {
    memoryBarrierBuffer();
    barrier();
}

void main() {
    int self = int(gl_LocalInvocationID.x);
    int matrix = int($group);
    Step move = stored_step(matrix);
    int spent = 0;
    while (spent < $budget && move.high >= 2) {
        move = next_step(matrix, move, spent);
        spent += 6 + ($size + $rows) / $GROUP;
        int at = move.at;
        bool three = at + 2 <= move.high;
        meet();

        if (self == 0 && at > move.low) {
            $store_state(matrix, at, at - 1, move.head);
            $store_state(matrix, at + 1, at - 1, zero_$T());
            if (three) $store_state(matrix, at + 2, at - 1, zero_$T());
        } else if (self == 0 && move.low > 0) {
            $store_state(matrix, move.low, move.low - 1, zero_$T());
        }
        for (int column = at + self; at >= 0 && column < $size; column += $GROUP) {
            $T x = $state(matrix, at, column);
            $T y = $state(matrix, at + 1, column);
            $T z = three ? $state(matrix, at + 2, column) : zero_$T();
            reflect_three(conjugated(move), x, y, z);
            $store_state(matrix, at, column, x);
            $store_state(matrix, at + 1, column, y);
            if (three) $store_state(matrix, at + 2, column, z);
        }
        meet();

        // Between these rows of the matrix and its Schur vectors there are only zeros.
        int upper = min(at + 3, move.high) + 1;
        for (int k = self; at >= 0 && k < upper + $rows - $size; k += $GROUP) {
            int row = k < upper ? k : k - upper + $size;
            $T x = $state(matrix, row, at);
            $T y = $state(matrix, row, at + 1);
            $T z = three ? $state(matrix, row, at + 2) : zero_$T();
            reflect_three(move, x, y, z);
            $store_state(matrix, row, at, x);
            $store_state(matrix, row, at + 1, y);
            if (three) $store_state(matrix, row, at + 2, z);
        }
        meet();
    }
    if (spent > 0 && self < 8) $store_progress(matrix, self, field_of(move, self));
}
