// Jacobi sweeps in shared memory. A team takes the square where two blocks of indices meet, which
// for a small matrix is all of it, and each member turns one 2 x 2 piece in every step. The
// products of the rotations, less the identity, go to `turns`. Past the matrix's edge are zeros.
const int WIDTH = $WIDTH;
const int HALF = WIDTH / 2;
const int TEAMS = $TEAMS;
const int PITCH = WIDTH + 1;
const int AREA = TEAMS * WIDTH * PITCH;

layout(local_size_x = $GROUP) in;

shared $T square[AREA];
shared $T products[2 * AREA];
shared Rotation rotations[TEAMS * HALF];
shared bool turning[TEAMS * HALF];
shared int last_busy_sweep;

// Turns two columns of one row of a product. `start` is the row's place.
void accumulate(int start, int row, ivec2 columns, Turn turn) {
    $T p = products[start + columns.x];
    $T q = products[start + columns.y];
    $T whole_p = row == columns.x ? p + one_$T() : p;
    $T whole_q = row == columns.y ? q + one_$T() : q;
    products[start + columns.x] =
        add_$T(p, minus_product_$T(multiply_$T(whole_q, turn.qp), -whole_p, turn.pp));
    products[start + columns.y] =
        add_$T(q, minus_product_$T(multiply_$T(whole_p, turn.pq), -whole_q, turn.qq));
}

void turn_piece(int base, ivec2 rows, ivec2 columns, Turn left, Turn right) {
    ivec2 starts = base + rows * PITCH;
    $T a = square[starts.x + columns.x];
    $T b = square[starts.x + columns.y];
    $T c = square[starts.y + columns.x];
    $T d = square[starts.y + columns.y];
    $T e = turned(a, b, right.pp, right.qp);
    $T f = turned(b, a, right.qq, right.pq);
    $T g = turned(c, d, right.pp, right.qp);
    $T h = turned(d, c, right.qq, right.pq);
    square[starts.x + columns.x] = turned(e, g, conj_$T(left.pp), conj_$T(left.qp));
    square[starts.x + columns.y] = turned(f, h, conj_$T(left.pp), conj_$T(left.qp));
    square[starts.y + columns.x] = turned(g, e, conj_$T(left.qq), conj_$T(left.pq));
    square[starts.y + columns.y] = turned(h, f, conj_$T(left.qq), conj_$T(left.pq));
}

// The indices of a game. Those within one block meet only on the first day of a sweep.
ivec2 pair_of(int game, int step, int day) {
    return day == 0 ? players_of(game, step, WIDTH - 1) : ivec2(game, HALF + (game + step) % HALF);
}

void turn_pivots(int group, int day, int sweeps) {
    int self = int(gl_LocalInvocationID.x);
    int team = self / (HALF * HALF);
    int down = self / HALF % HALF;
    int across = self % HALF;
    int job = group * TEAMS + team;
    int matrix = job / $games;
    int game = job - matrix * $games;
    ivec2 origins = HALF * players_of(game, day, 2 * $games - 1);
    int base = team * WIDTH * PITCH;

    for (int k = 0; k < 4; k++) {
        int row = (k < 2 ? origins.x : origins.y) + down;
        int column = (k % 2 == 0 ? origins.x : origins.y) + across;
        int place = base + (k / 2 * HALF + down) * PITCH + k % 2 * HALF + across;
        bool inside = matrix < $batch && max(row, column) < $size;
        square[place] = inside ? $state(matrix, 0, row, column) : zero_$T();
        products[place] = zero_$T();
        products[AREA + place] = zero_$T();
    }
    if (self == 0) last_busy_sweep = -1;
    barrier();

    for (int sweep = $sweep; sweep < $sweep + sweeps; sweep++) {
        for (int step = 0; step < (day == 0 ? WIDTH - 1 : HALF); step++) {
            ivec2 rows = pair_of(down, step, day);
            ivec2 columns = pair_of(across, step, day);
            ivec2 starts = base + columns * PITCH;
            if (down == 0) {
                $T a = square[starts.x + columns.x];
                $T b = square[starts.x + columns.y];
                $T c = square[starts.y + columns.x];
                $T d = square[starts.y + columns.y];
                Turn none = Turn(zero_$T(), zero_$T(), zero_$T(), zero_$T());
                Rotation rotation = Rotation(none, none, $R(0.0), $R(0.0));
                bool needed = needs_rotation(a, b, c, d, sweep);
                if (needed) {
                    rotation = rotation_of(a, b, c, d);
                    square[starts.x + columns.x] = cast_${R}_$T(rotation.first);
                    square[starts.x + columns.y] = zero_$T();
                    square[starts.y + columns.x] = zero_$T();
                    square[starts.y + columns.y] = cast_${R}_$T(rotation.second);
                    last_busy_sweep = sweep;
                }
                rotations[team * HALF + across] = rotation;
                turning[team * HALF + across] = needed;
            }
            barrier();

            int own = team * HALF + across;
            if (turning[own] || turning[team * HALF + down]) {
                Turn right = rotations[own].right;
                if (down != across) {
                    turn_piece(base, rows, columns, rotations[team * HALF + down].left, right);
                }
                accumulate(base + down * PITCH, down, columns, right);
                accumulate(base + (HALF + down) * PITCH, HALF + down, columns, right);
#if !$HERMITIAN
                Turn left = rotations[own].left;
                accumulate(AREA + base + down * PITCH, down, columns, left);
                accumulate(AREA + base + (HALF + down) * PITCH, HALF + down, columns, left);
#endif
            }
            barrier();
        }
        bool settled = last_busy_sweep < sweep;
        barrier();
        if (settled) break;
    }

    if (matrix >= $batch) return;
    for (int k = 0; k < 4; k++) {
        int row = (k < 2 ? origins.x : origins.y) + down;
        int column = (k % 2 == 0 ? origins.x : origins.y) + across;
        ivec2 local = ivec2(k / 2 * HALF + down, k % 2 * HALF + across);
        int place = base + local.x * PITCH + local.y;
        if (max(row, column) < $size) $store_state(matrix, 0, row, column, square[place]);
        $store_turns(job, 0, local.x, local.y, products[place]);
#if !$HERMITIAN
        $store_turns(job, 1, local.x, local.y, products[AREA + place]);
#endif
    }
}
