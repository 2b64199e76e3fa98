// The factors of the weight at a pole for which the computed roots are exact (Loewner's formula).
// All but the last are under 1. Follows poles.glsl.
$R element(int matrix, int pole, int root, $R offset) {
    $R above = abs(past_root(matrix, pole, root, offset));
    if (root == $roots - 1) return above;
    return quotient_$R(above, abs(between(matrix, root < pole ? root : root + 1, pole)));
}
