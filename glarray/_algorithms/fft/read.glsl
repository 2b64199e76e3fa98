// The ways to read entry `index` of the complex transform behind a real one.
// `half_turn(k)` is exp(-pi i k / length).

// Real samples, two to an entry.
$C read_pairs(int outer, int index, int inner) {
    return $C(padded(outer, 2 * index, inner).x, padded(outer, 2 * index + 1, inner).x);
}

// Half of a Hermitian sequence of odd length.
$C read_mirrored(int outer, int index, int inner) {
    bool mirrored = index > $length - index;
    $C value = padded(outer, mirrored ? $length - index : index, inner);
    if (mirrored != ($inverse_input != 0)) value.y = -value.y;
    return index == 0 ? $C(value.x, 0.0) : value;
}

// Half of a Hermitian sequence of twice the length. The transform then holds pairs of reals.
$C read_folded(int outer, int index, int inner) {
    $C low = padded(outer, index, inner);
    $C high = padded(outer, $length - index, inner);
    if ($inverse_input != 0) {
        low.y = -low.y;
        high.y = -high.y;
    }
    if (index == 0) {
        low.y = $R(0.0);
        high.y = $R(0.0);
    }
    return untangled_$C(low, high, half_turn(index));
}
