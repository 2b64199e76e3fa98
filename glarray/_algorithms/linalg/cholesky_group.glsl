// Factors whole blocks in registers. A team of side x side invocations takes one block, and each
// member holds a 4 x 4 tile of it. Only the column being finished passes through shared memory.
layout(local_size_x = $GROUP) in;

shared $T columns[8 * $GROUP]; // for each team, the column as it was and then divided by the root

void main() {
    int side = ($size + 3) / 4;
    int members = side * side;
    int team = int(gl_LocalInvocationID.x) / members;
    int member = int(gl_LocalInvocationID.x) - team * members;
    int matrix = int($group) * $teams + team;
    bool busy = team < $teams && matrix < $batch;
    int first_row = 4 * (member / side);
    int first_column = 4 * (member % side);
    bool holds = busy && first_column <= first_row;
    int raw = 8 * side * team;
    int finished = raw + 4 * side;

    $T tile[16];
    for (const int k = 0; k < 16; k++) {
        int row = min(first_row + k / 4, $size - 1);
        int column = min(first_column + k % 4, row);
        tile[k] = $block(min(matrix, $batch - 1), row, column);
    }

    for (int j = 0; j < $size; j++) {
        int within = j - first_column;
        if (holds && within >= 0 && within < 4) {
            for (const int k = 0; k < 16; k += 4) {
                $T low = within == 0 ? tile[k] : tile[k + 1];
                $T high = within == 2 ? tile[k + 2] : tile[k + 3];
                columns[raw + first_row + k / 4] = within < 2 ? low : high;
            }
        }
        barrier();
        for (int row = member; busy && row < $size; row += members) {
            $T value = zero_$T();
            if (row >= j) {
                $R root = cholesky_root_$R(real_$T(columns[raw + j]));
                value = row == j ? cast_${R}_$T(root) : over_real_$T(columns[raw + row], root);
            }
            columns[finished + row] = value;
            $store_factor(matrix, row, j, value);
        }
        barrier();
        // Entries that are finished or lie outside the triangle change too, but are not read again.
        if (holds && within < 3) {
            $T left[4];
            $T right[4];
            for (const int k = 0; k < 4; k++) {
                left[k] = columns[finished + first_row + k];
                right[k] = conj_$T(columns[finished + first_column + k]);
            }
            for (const int k = 0; k < 16; k++) {
                tile[k] = minus_product_$T(tile[k], left[k / 4], right[k % 4]);
            }
        }
    }
}
