// A neighbour that has no share is left out, because zero times an infinity is NaN.
$T blend($T first, $T second, $T share) {
    if (share == zero_$T()) return first;
    return add_$T(multiply_$T(first, subtract_$T(one_$T(), share)), multiply_$T(second, share));
}

// Blends the pixel at (top, left) with its neighbours, which have the shares `down` and `across`.
$T element(int item, int plane, int top, int left, $T down, $T across) {
    int bottom = min(top + 1, $height - 1), right = min(left + 1, $width - 1);
    $T upper = blend($image(item, plane, top, left), $image(item, plane, top, right), across);
    $T lower = blend($image(item, plane, bottom, left), $image(item, plane, bottom, right), across);
    return blend(upper, lower, down);
}
