// Reduces Hermitian matrices to tridiagonal form, with a dispatch for each column. Dispatch k applies
// the reflection before it, as A - v w^H - w v^H, and in the same pass multiplies what is left by
// the next one's vector. Each work group takes a few rows, and makes that vector for itself.
// Follows group_sums.glsl. The rows of `state` are these:
const int DIAGONAL = 0;
const int OFF_DIAGONAL = 1;
const int TAUS = 2;
const int PRODUCTS = 3; // A v; dispatches take this and the next in turn
const int PARTS = 5;    // of v^H A v, one for each work group; likewise

const int ROWS = WIDTH - 1; // the last sum is the new column's norm

shared $T vs[ROWS + 2];
shared $T products[ROWS + 2];
shared $T head; // of the new column
shared $T own_parts[ROWS];

int matrix, k;
$T last_tau;
$R correction;

// Row 0 of `vectors` is zero. If the vectors are not kept, there is only one more.
$T v_at(int j) { return $vectors(matrix, k & $kept, j); }

$T w_of($T v, $T product) { return minus_product_$T(-correction * v, -last_tau, product); }

$T updated($T entry, $T v_row, $T w_row, $T v_column, $T w_column) {
    entry = minus_product_$T(entry, v_row, conj_$T(w_column));
    return minus_product_$T(entry, w_row, conj_$T(v_column));
}

void main() {
    int part = $group % $parts;
    matrix = $group / $parts % $batch;
    k = $group / $parts / $batch;
    int top = k + 1 + part * ROWS, last = $size - 1;
    if (top > last && part > 0) return;

    // The first invocations look after a row each: the group's own, then row k and the next.
    int next = min(k + 1, last), own = SELF < ROWS ? min(top + SELF, last) : SELF == ROWS ? k : next;
    $T in_column = zero_$T(), beside = zero_$T();
    if (SELF < ROWS + 2) {
        vs[SELF] = v_at(own);
        products[SELF] = $state(matrix, PRODUCTS + k % 2, own);
        in_column = $a(matrix, k, own);
        beside = $a(matrix, own, next);
    }
    for (const int n = 0; n < WIDTH; n++) sums[n] = zero_$T();
    for (int at = SELF; at * ROWS < $size - k; at += $GROUP) sums[0] += $state(matrix, PARTS + k % 2, at);
    last_tau = k > 0 ? $state(matrix, TAUS, k - 1) : zero_$T();
    add_sums();
    correction = 0.5 * real_$T(plus_inner_$T(zero_$T(), last_tau, last_tau)) * real_$T(total_of(0));

    $T v_rows[ROWS + 1];
    $T w_rows[ROWS + 1];
    for (const int i = 0; i < ROWS + 1; i++) {
        v_rows[i] = vs[i];
        w_rows[i] = w_of(vs[i], products[i]);
    }
    $T v_k = v_rows[ROWS], w_k = w_rows[ROWS];
    if (SELF < ROWS + 2) {
        $T v = vs[SELF], w = w_of(v, products[SELF]);
        in_column = conj_$T(updated(in_column, v_k, w_k, v, w));
        beside = updated(beside, v, w, vs[ROWS + 1], w_of(vs[ROWS + 1], products[ROWS + 1]));
        if (SELF == ROWS + 1) head = in_column;
        if (SELF == ROWS && part == 0) $store_state(matrix, DIAGONAL, k, in_column);
    }

    for (const int n = 0; n < WIDTH; n++) sums[n] = zero_$T();
    for (int j = (k + 2 & -32) + SELF; j <= last; j += $GROUP) {
        if (j < k + 2) continue;
        $T entries[ROWS];
        for (const int i = 0; i < ROWS; i++) entries[i] = $a(matrix, min(top + i, last), j);
        $T v = v_at(j), w = w_of(v, $state(matrix, PRODUCTS + k % 2, j));
        $T x = conj_$T(updated($a(matrix, k, j), v_k, w_k, v, w));
        sums[ROWS] = plus_inner_$T(sums[ROWS], x, x);
        for (const int i = 0; i < ROWS; i++) {
            $T entry = updated(entries[i], v_rows[i], w_rows[i], v, w);
            sums[i] = minus_product_$T(sums[i], -entry, x);
            if (top + i <= last) $store_a(matrix, top + i, j, entry);
        }
    }
    add_sums();

    if (SELF < ROWS) {
        $T tau, scale;
        $T off_diagonal = householder_$T(head, real_$T(total_of(ROWS)), tau, scale);
        $T v = own == next ? one_$T() : multiply_$T(in_column, scale);
        $T product = minus_product_$T(beside, -scale, total_of(SELF));
        bool exists = top + SELF <= last;
        own_parts[SELF] = exists ? plus_inner_$T(zero_$T(), v, product) : zero_$T();
        if (exists) {
            $store_a(matrix, own, next, beside);
            $store_vectors(matrix, k + 1 & $kept, own, v);
            $store_state(matrix, PRODUCTS + 1 - k % 2, own, product);
        }
        if (part == 0 && SELF == 0 && exists) {
            $store_state(matrix, OFF_DIAGONAL, k, off_diagonal);
            $store_state(matrix, TAUS, k, tau);
        }
    }
    barrier();
    if (SELF == 0) {
        $T total = own_parts[0];
        for (const int i = 1; i < ROWS; i++) total += own_parts[i];
        $store_state(matrix, PARTS + 1 - k % 2, part, total);
    }
}
