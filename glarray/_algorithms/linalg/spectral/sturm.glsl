// The eigenvalues of a tridiagonal matrix whose entries are under 1. Follows multisection.glsl.
// As many of them are below x as T - x I has negative pivots. Keys are in the order of their floats.
$R value_of(uvec2 key) {
    bool negative = key.y < 0x80000000u;
    uvec2 size = negative ? ~key : key;
    size.y = min(size.y & 0x7FFFFFFFu, high_word_$R($R(4.0)));
    if (size.y < NORMAL_WORD_$W) return $R(0.0);
    return negative ? -float_of(size) : float_of(size);
}

bool is_below(int matrix, int root, uvec2 key) {
    $R x = value_of(key), least = power_of_two_$R(4 - EXPONENT_BIAS_$W), quotient = $R(0.0);
    int count = 0;
    for (int first = 0; first < $size; first += AHEAD) {
        $R shifted[AHEAD];
        $R beside[AHEAD];
        for (const int k = 0; k < AHEAD; k++) {
            shifted[k] = subtract_$R($diagonal(matrix, first + k), x);
            beside[k] = $off_diagonal(matrix, first + k);
        }
        for (const int k = 0; k < AHEAD; k++) {
            $R pivot = subtract_$R(shifted[k], quotient);
            count += int(pivot < 0.0 && first + k < $size);
            pivot = abs(pivot) >= least ? pivot : pivot < 0.0 ? -least : least;
            quotient = beside[k] * beside[k] * rough_reciprocal_$R(pivot);
        }
    }
    return count <= $first + root;
}

void finish(int matrix, int root, uvec2 key) { $store_found(matrix, root, value_of(key)); }
