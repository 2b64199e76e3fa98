// The poles of a secular equation ascend, and may be equal as they are stored. So pole i stands for
// that plus i times `spacing`, which is far less than a rounding of the largest.
$R between(int matrix, int pole, int origin) {
    $R stored = subtract_$R($poles(matrix, pole), $poles(matrix, origin));
    return add_$R(stored, $R(pole - origin) * $spacing);
}

// A root is kept as its offset from the nearer pole, so that its distances from all poles have all
// their digits. Root j lies between poles j and j + 1.
int origin_of(int root, $R offset) { return root + int(offset < 0.0); }

$R past_root(int matrix, int pole, int root, $R offset) {
    return subtract_$R(between(matrix, pole, origin_of(root, offset)), offset);
}
