// One sweep over the blocks of large matrices. Each day has two dispatches of work groups: one
// turns the pivot squares, and the next applies their `turns` to everything else.

// A work group takes one tile of a plane (the matrix, its right vectors or its left vectors), and
// an invocation four of its entries. The shared arrays are those of the pivots.
void turn_tile(int group, int day) {
    int down = int(gl_LocalInvocationID.x) / HALF;
    int across = int(gl_LocalInvocationID.x) % HALF;
    int band = group / $games;
    int column_game = group - band * $games;
    int sheet = band / $games;
    int row_game = band - sheet * $games;
    int matrix = sheet / $planes;
    int plane = sheet - matrix * $planes;
    bool both_sides = plane == 0;
    bool pivot = both_sides && row_game == column_game;
    ivec2 rows = HALF * players_of(row_game, day, 2 * $games - 1) + down;
    ivec2 columns = HALF * players_of(column_game, day, 2 * $games - 1) + across;
    ivec2 starts = ivec2(down, HALF + down) * PITCH;

    $T held[4];
    for (const int k = 0; k < 4; k++) {
        int row = k < 2 ? rows.x : rows.y;
        int column = k % 2 == 0 ? columns.x : columns.y;
        ivec2 local = ivec2(k / 2 * HALF + down, k % 2 * HALF + across);
        int place = local.x * PITCH + local.y;
        held[k] = max(row, column) < $size ? $state(matrix, plane, row, column) : zero_$T();
        square[place] = held[k];
        products[place] = $turns(matrix * $games + column_game, plane / 2, local.x, local.y);
        if (both_sides) {
            products[AREA + place] = $turns(matrix * $games + row_game, 1 - $HERMITIAN, local.x, local.y);
        }
    }
    barrier();

    $T sums[4] = $T[4](zero_$T(), zero_$T(), zero_$T(), zero_$T());
    for (int k = 0; k < WIDTH; k++) {
        $T upper = -square[starts.x + k];
        $T lower = -square[starts.y + k];
        $T first = products[k * PITCH + across];
        $T second = products[k * PITCH + HALF + across];
        sums[0] = minus_product_$T(sums[0], upper, first);
        sums[1] = minus_product_$T(sums[1], upper, second);
        sums[2] = minus_product_$T(sums[2], lower, first);
        sums[3] = minus_product_$T(sums[3], lower, second);
    }
    barrier();
    for (const int k = 0; k < 4; k++) {
        held[k] = add_$T(held[k], sums[k]);
        sums[k] = zero_$T();
        square[(k < 2 ? starts.x : starts.y) + k % 2 * HALF + across] = held[k];
    }
    barrier();
    if (pivot) return;

    if (both_sides) {
        for (int k = 0; k < WIDTH; k++) {
            $T upper = products[AREA + k * PITCH + down];
            $T lower = products[AREA + k * PITCH + HALF + down];
            $T first = square[k * PITCH + across];
            $T second = square[k * PITCH + HALF + across];
            sums[0] = plus_inner_$T(sums[0], upper, first);
            sums[1] = plus_inner_$T(sums[1], upper, second);
            sums[2] = plus_inner_$T(sums[2], lower, first);
            sums[3] = plus_inner_$T(sums[3], lower, second);
        }
    }
    for (const int k = 0; k < 4; k++) {
        int row = k < 2 ? rows.x : rows.y;
        int column = k % 2 == 0 ? columns.x : columns.y;
        if (max(row, column) < $size) {
            $store_state(matrix, plane, row, column, add_$T(held[k], sums[k]));
        }
    }
}

void main() {
    if ($is_over(0)) return;
    int pivots = $batch * $games;
    int daily = pivots + pivots * $planes * $games;
    int day = int($group) / daily;
    int group = int($group) - day * daily;
    if (group < pivots) {
        turn_pivots(group, day, 1);
    } else {
        turn_tile(group - pivots, day);
    }
}
