// The ways to get entry `index` of a real transform from z, the complex transform behind it.

// The spectrum of samples that were read in pairs.
$C finish_unfolded(int outer, int index, int inner) {
    $C low = $z(outer, index == $length ? 0 : index, inner);
    $C high = $z(outer, index == 0 ? 0 : $length - index, inner);
    $C value = untangled_$C(0.5 * low, 0.5 * high, -unit_root_$C(index, 2 * $length));
    return $inverse_output != 0 ? $C(value.x, -value.y) : value;
}

// The first half of a spectrum whose entry 0 is real but for rounding.
$C finish_half(int outer, int index, int inner) {
    $C value = $z(outer, index, inner);
    return index == 0 ? $C(value.x, 0.0) : value;
}

$R finish_pairs(int outer, int index, int inner) {
    $C pair = $z(outer, index >> 1, inner);
    return (index & 1) == 0 ? pair.x : pair.y;
}

$R finish_real(int outer, int index, int inner) { return $z(outer, index, inner).x; }

$OUT element(int outer, int index, int inner) { return finish_$WRITE(outer, index, inner); }
