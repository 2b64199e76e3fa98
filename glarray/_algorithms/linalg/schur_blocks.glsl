// Solves the 2 x 2 blocks on the diagonal of a quasi-triangular matrix, which is stored as complex
// and is real if $REAL. Fields 0 to 2 of a row are those left of, on and right of the diagonal in
// the unitary matrix that makes it triangular. Field 3 is the eigenvalue.
$T rescaled($T z, $R size) { return z * power_of_two_$R(-common_exponent_$R(size, size)); }

$T element(int matrix, int row, int field) {
    bool opens = row + 1 < $size && $blocks(matrix, row + 1, row) != zero_$T();
    bool closes = row > 0 && $blocks(matrix, row, row - 1) != zero_$T();
    if (!opens && !closes) {
        return field == 3 ? $blocks(matrix, row, row) : field == 1 ? one_$T() : zero_$T();
    }
    int top = opens ? row : row - 1;
    $T a = $blocks(matrix, top, top);
    $T b = $blocks(matrix, top, top + 1);
    $T c = $blocks(matrix, top + 1, top);
    $T d = $blocks(matrix, top + 1, top + 1);
    $T gap = 0.5 * subtract_$T(a, d);
    $R size = max(largest_part_$T(gap), max(largest_part_$T(b), largest_part_$T(c)));
    gap = rescaled(gap, size);
    c = rescaled(c, size);
    $T root = sqrt_$T(minus_product_$T(multiply_$T(gap, gap), -rescaled(b, size), c));
    bool conjugates = $REAL == 1 && root.y != 0.0;
    if (conjugates ? root.y < 0.0 : dot(root, gap) < 0.0) root = -root;
    $T z = add_$T(gap, root); // (z, c) is the first eigenvector

    if (field == 3 && conjugates) {
        $R height = ldexp_$R(root.y, common_exponent_$R(size, size));
        return $T(0.5 * (a.x + d.x), opens ? height : -height);
    }
    if (field == 3) {
        $T shift = z == zero_$T() ? z : multiply_$T(b, divide_$T(c, z));
        $T value = opens ? add_$T(a, shift) : subtract_$T(d, shift);
        return $REAL == 1 ? $T(value.x, 0.0) : value;
    }
    size = max(largest_part_$T(z), largest_part_$T(c));
    z = size == 0.0 ? one_$T() : rescaled(z, size);
    c = rescaled(c, size);
    $T entry = field == 1 ? z : (field == 2) == opens ? c : zero_$T();
    if (field == (opens ? 2 : 1)) entry = opens ? -conj_$T(entry) : conj_$T(entry);
    return over_real_$T(entry, sqrt_$R(dot(z, z) + dot(c, c)));
}
