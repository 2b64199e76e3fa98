// An entry of an eigenvector of a diagonal matrix plus one of rank 1, scaled so that it is at most z.
// Follows poles.glsl.
$R element(int matrix, int root, int pole, $R z, $R offset) {
    return z * divide_$R(abs(offset), past_root(matrix, pole, root, offset));
}
