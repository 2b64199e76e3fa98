// What one round does to an index. The fields are its own and its partner's weight in R, the same
// in L, its new diagonal entry, and 1 to say that it turns at all.
$T element(int matrix, int index, int field) {
    int partner = partner_of(index, $round, ($size - 1) | 1);
    int p = min(index, partner);
    int q = max(index, partner);
    $T a = $state(matrix, 0, p, p);
    $T b = $state(matrix, 0, p, q);
    $T c = $state(matrix, 0, q, p);
    $T d = $state(matrix, 0, q, q);
    if (q >= $size || !needs_rotation(a, b, c, d, $sweep)) return zero_$T();
    Rotation rotation = rotation_of(a, b, c, d);
    if (field == 5) return one_$T();
    if (field == 4) return cast_${R}_$T(index == p ? rotation.first : rotation.second);
    Turn turn = rotation.left;
    if (field < 2) turn = rotation.right;
    if (index == p) return (field & 1) == 0 ? turn.pp : turn.qp;
    return (field & 1) == 0 ? turn.qq : turn.pq;
}
