// Makes whole panels triangular by Householder reflections, in registers. A team takes one panel,
// and each member holds a slice of one column: every `slices`-th row. The first members also lead
// a column each. One round of inner products gives a column's norm, the update of the columns to
// its right, and its coupling tau_i v_i^H v_j with those to its left. A vector is scaled only when
// it is stored, as a row of `vectors`.
layout(local_size_x = $GROUP) in;

const int ROWS = $ROWS;

shared $T current[ROWS * $SLICES]; // the tail of the column being reflected
shared $T sums[$GROUP];
shared $T diagonal_row[$ACROSS];
shared $T weights[$ACROSS];

void main() {
    int self = int(gl_LocalInvocationID.x);
    int members = $width * $slices;
    int team = self / members;
    int member = self - team * members;
    int column = member / $slices;
    int slice = member - column * $slices;
    int matrix = int($group) * $teams + team;
    bool busy = team < $teams && matrix < $batch;
    int start = team * $slices + slice;
    int across = team * $width;
    int steps = min($width, $height);

    $T held[ROWS];
    for (const int k = 0; k < ROWS; k++) {
        int row = slice + k * $slices;
        held[k] = busy && row < $height ? $panel(matrix, row, column) : zero_$T();
    }
    memoryBarrierBuffer();

    $T led_tau = zero_$T();
    $T led_scale = zero_$T();
    for (int j = 0; j < steps; j++) {
        int level = j / $slices;
        int lane = j - level * $slices;
        if (busy && column == j) {
            int above = slice > lane ? level : level + 1;
            for (const int k = 0; k < ROWS; k++) {
                current[start + k * $SLICES] = k < above ? zero_$T() : held[k];
            }
        }
        if (busy && slice == lane) {
            $T value = held[0];
            if (level > 0) {
                for (const int k = 1; k < ROWS; k++) value = k == level ? held[k] : value;
            }
            diagonal_row[across + column] = value;
        }
        barrier();

        $T sum = zero_$T();
        if (busy) {
            for (const int k = 0; k < ROWS; k++) {
                sum = plus_inner_$T(sum, current[start + k * $SLICES], held[k]);
            }
        }
        sums[self] = sum;
        barrier();
        for (int stride = 1; stride < $slices; stride *= 8) {
            if (busy && (slice & (8 * stride - 1)) == 0) {
                for (int k = 1; k < 8; k++) {
                    if (slice + k * stride < $slices) sum += sums[self + k * stride];
                }
                sums[self] = sum;
            }
            barrier();
        }

        if (busy && member < $width) {
            $T tau, scale;
            $R tail = real_$T(sums[(across + j) * $slices]);
            $T diagonal = householder_$T(diagonal_row[across + j], tail, tau, scale);
            $T entry = diagonal_row[across + member];
            $T projection = plus_inner_$T(entry, scale, sums[(across + member) * $slices]);
            $T weight = multiply_$T(conj_$T(tau), projection);
            if (member == j) {
                led_tau = tau;
                led_scale = scale;
            }
            weights[across + member] = member > j ? multiply_$T(scale, weight) : led_scale;
            $store_panel(matrix, j, member, member == j ? diagonal : entry - weight);
            if (member <= j) {
                $T inner = conj_$T(multiply_$T(led_scale, projection));
                $store_coupling(matrix, member, j, member == j ? tau : multiply_$T(led_tau, inner));
            }
        }
        barrier();

        if (busy && column > j) {
            $T weight = weights[across + column];
            for (const int k = 0; k < ROWS; k++) {
                held[k] = minus_product_$T(held[k], current[start + k * $SLICES], weight);
            }
        }
        barrier();
    }

    if (busy && column < steps) {
        $T scale = weights[across + column];
        for (const int k = 0; k < ROWS; k++) {
            int row = slice + k * $slices;
            $T unit = row == column ? one_$T() : zero_$T();
            $T value = row > column ? multiply_$T(held[k], scale) : unit;
            if (row < $height) $store_vectors(matrix, column, row, value);
        }
    }
}
