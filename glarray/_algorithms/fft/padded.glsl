// Reads the input x, which is zero from `valid` on. Every kernel transforms forward: swapping the
// real and imaginary parts before and after gives the inverse.

$C padded(int outer, int index, int inner) {
    // With no branch around them, an invocation's reads are all under way at once.
    $C value = cast_${T}_$C($x(outer, min(index, $valid - 1), inner));
    return index < $valid ? value : $C(0.0);
}

$C read_plain(int outer, int index, int inner) {
    $C value = padded(outer, index, inner);
    return $inverse_input != 0 ? value.yx : value;
}
