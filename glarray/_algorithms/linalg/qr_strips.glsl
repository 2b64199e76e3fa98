// Makes a block of columns triangular by Householder reflections, and leaves their vectors below
// its diagonal. Follows strip.glsl and group_sums.glsl.
shared $T top_row[WIDTH];
shared $T weights[WIDTH];
shared $T new_diagonal;

// The sums of conj(x) times each column, over all rows.
void project($T x[ROWS]) {
    for (const int k = 0; k < WIDTH; k++) {
        sums[k] = zero_$T();
        for (const int i = 0; i < ROWS; i++) {
            sums[k] = plus_inner_$T(sums[k], x[i], held[i * WIDTH + k]);
        }
    }
    add_sums();
}

// An entry of the vector of reflection j, given what it is below the diagonal.
$T in_vector($T below, int place, int j) {
    return place > j ? below : place == j ? one_$T() : zero_$T();
}

void apply_last_strip() {
    int first = (turn - 1) * WIDTH, end = min(first + WIDTH, $steps);
    $T next[ROWS]; // read a step ahead, so that the wait for memory overlaps the arithmetic
    for (const int i = 0; i < ROWS; i++) next[i] = entry_at(i, first);
    for (int j = first; j < end; j++) {
        $T tau = $taus(matrix, j);
        $T vector[ROWS];
        for (const int i = 0; i < ROWS; i++) {
            vector[i] = in_vector(next[i], places[i], j);
            next[i] = entry_at(i, min(j + 1, end - 1));
        }
        project(vector);
        if (SELF < WIDTH) weights[SELF] = plus_inner_$T(zero_$T(), tau, total_of(SELF));
        barrier();
        for (const int k = 0; k < WIDTH; k++) {
            $T weight = weights[k];
            for (const int i = 0; i < ROWS; i++) {
                held[i * WIDTH + k] = minus_product_$T(held[i * WIDTH + k], vector[i], weight);
            }
        }
    }
}

// One round of inner products gives the column's norm and the update of those to its right.
void reflect_column(int j) {
    $T vector[ROWS];
    for (const int i = 0; i < ROWS; i++) {
        vector[i] = places[i] > j ? held[i * WIDTH] : zero_$T();
        if (places[i] == j) {
            for (const int k = 0; k < WIDTH; k++) top_row[k] = held[i * WIDTH + k];
        }
    }
    project(vector);
    if (SELF < WIDTH) {
        $T tau, scale;
        $T diagonal = householder_$T(top_row[0], real_$T(total_of(0)), tau, scale);
        $T projection = plus_inner_$T(top_row[SELF], scale, total_of(SELF));
        weights[SELF] = SELF == 0 ? scale : plus_inner_$T(zero_$T(), tau, projection);
        if (SELF == 0) {
            new_diagonal = diagonal;
            $store_taus(matrix, j, tau);
        }
    }
    barrier();

    for (const int i = 0; i < ROWS; i++) {
        vector[i] = in_vector(multiply_$T(vector[i], weights[0]), places[i], j);
        $T finished = places[i] > j ? vector[i] : places[i] == j ? new_diagonal : held[i * WIDTH];
        if (places[i] >= 0) $store_block(matrix, row_of(i), j, finished);
    }
    for (const int k = 1; k < WIDTH; k++) {
        $T weight = weights[k];
        for (const int i = 0; i < ROWS; i++) {
            held[i * WIDTH + k - 1] = minus_product_$T(held[i * WIDTH + k], vector[i], weight);
        }
    }
}

void main() {
    if (!locate()) return;
    load_strip();
    for (const int i = 0; i < ROWS; i++) places[i] = row_of(i) < $height ? row_of(i) : -1;
    for (const int n = 0; n < ROWS * WIDTH; n++) {
        if (places[n / WIDTH] < 0) held[n] = zero_$T();
    }
    if (turn > 0) apply_last_strip();
    int left = strip * WIDTH;
    for (int end = strip == turn ? min(left + WIDTH, $steps) : 0; left < end; left++) {
        reflect_column(left);
    }
    store_strip(left, max(turn - 1, 0) * WIDTH);
}
