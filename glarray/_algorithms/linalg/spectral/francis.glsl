// Francis's double-shift QR iteration on a Hessenberg matrix, as a machine that takes one step at
// a time. The matrix has been scaled so that its largest entry is near 1.

// The iteration works on rows `low` to `high`, and is over when `high` is below 2. A step zeroes
// the entry left of the diagonal in row `low`. Unless `at` is -1, it also reflects the three rows
// and columns from `at` by I - tau v v^H, where v is (1, second, third).
struct Step { int low; int high; int at; int tries; $T tau; $T second; $T third; $T head; };

int stored_integer(int matrix, int field) { return int(real_$T($progress(matrix, field))); }

Step stored_step(int matrix) {
    return Step(
        stored_integer(matrix, 0), stored_integer(matrix, 1), stored_integer(matrix, 2),
        stored_integer(matrix, 3), $progress(matrix, 4), $progress(matrix, 5), $progress(matrix, 6),
        $progress(matrix, 7));
}

$T field_of(Step move, int field) {
    int whole = field == 0 ? move.low : field == 1 ? move.high : field == 2 ? move.at : move.tries;
    $T number = field == 4 ? move.tau : field == 5 ? move.second : field == 6 ? move.third : move.head;
    return field < 4 ? cast_i32_$T(whole) : number;
}

$R normalizer($R size) { return power_of_two_$R(-common_exponent_$R(size, size)); }

$R largest_of($T a, $T b, $T c) {
    return max(largest_part_$T(a), max(largest_part_$T(b), largest_part_$T(c)));
}

// Whether the matrix splits above `row`. After many tries the norm's accuracy has to do.
bool splits(int matrix, int row, int tries) {
    $R near = pivot_size_$T($state(matrix, row, row))
        + pivot_size_$T($state(matrix, row - 1, row - 1));
    $R least = tries < 30 ? power_of_two_$R(DIGITS_$W - EXPONENT_BIAS_$W) : EPSILON_$W;
    return pivot_size_$T($state(matrix, row, row - 1)) <= max(0.25 * EPSILON_$W * near, least);
}

// The first column of (H - s I)(H - t I), where s and t are the eigenvalues of the last 2 x 2
// block. Every tenth try takes LAPACK's exceptional shifts, which break cycles.
void start_bulge(int matrix, Step move, out $T x, out $T y, out $T z) {
    int low = move.low;
    int high = move.high;
    $T a = $state(matrix, high - 1, high - 1);
    $T b = $state(matrix, high - 1, high);
    $T c = $state(matrix, high, high - 1);
    $T d = $state(matrix, high, high);
    if (move.tries % 10 == 0) {
        int row = move.tries % 20 == 0 ? low + 2 : high;
        c = cast_${R}_$T(
            pivot_size_$T($state(matrix, row, row - 1))
            + pivot_size_$T($state(matrix, row - 1, row - 2)));
        b = -0.4375 * c;
        a = 0.75 * c + $state(matrix, row, row);
        d = a;
    }
    $T corner = $state(matrix, low, low);
    $T past_a = subtract_$T(corner, a);
    $T past_d = subtract_$T(corner, d);
    $T next_past_d = subtract_$T($state(matrix, low + 1, low + 1), d);
    $T right = $state(matrix, low, low + 1);
    $T under = $state(matrix, low + 1, low);
    $R scale = normalizer(max(largest_of(past_a, past_d, under), largest_part_$T(c)));
    under *= scale;
    x = minus_product_$T(multiply_$T(past_a * scale, past_d), c * scale, b);
    x = minus_product_$T(x, -under, right);
    y = multiply_$T(under, add_$T(past_a, next_past_d));
    z = multiply_$T(under, $state(matrix, low + 2, low + 1));
}

// The step after `move`. It adds its loop's iterations, at most the matrix's size, to `spent`.
Step next_step(int matrix, Step move, inout int spent) {
    $T x, y, z;
    if (move.at >= 0 && move.at < move.high - 1) {
        move.at++;
        x = $state(matrix, move.at, move.at - 1);
        y = $state(matrix, move.at + 1, move.at - 1);
        z = move.at + 2 <= move.high ? $state(matrix, move.at + 2, move.at - 1) : zero_$T();
    } else {
        move.at = -1;
        if (move.high < 2) return move;
        move.low = move.high;
        while (move.low > 0 && !splits(matrix, move.low, move.tries)) move.low--;
        spent += move.high - move.low + 1;
        if (move.high - move.low < 2) {
            move.high = move.low - 1;
            move.tries = 0;
            return move;
        }
        move.at = move.low;
        move.tries++;
        start_bulge(matrix, move, x, y, z);
    }
    $R scale = normalizer(largest_of(x, y, z));
    y *= scale;
    z *= scale;
    $R tail = real_$T(plus_inner_$T(plus_inner_$T(zero_$T(), y, y), z, z));
    $T factor;
    move.head = over_real_$T(householder_$T(x * scale, tail, move.tau, factor), scale);
    move.second = multiply_$T(y, factor);
    move.third = multiply_$T(z, factor);
    return move;
}

// Reflects three entries of a row. For those of a column, conjugate the step.
void reflect_three(Step move, inout $T x, inout $T y, inout $T z) {
    $T along = minus_product_$T(minus_product_$T(x, -y, move.second), -z, move.third);
    along = multiply_$T(along, move.tau);
    x = subtract_$T(x, along);
    y = minus_product_$T(y, along, conj_$T(move.second));
    z = minus_product_$T(z, along, conj_$T(move.third));
}

Step conjugated(Step move) {
    move.tau = conj_$T(move.tau);
    move.second = conj_$T(move.second);
    move.third = conj_$T(move.third);
    return move;
}
