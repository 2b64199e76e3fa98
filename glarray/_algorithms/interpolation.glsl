// The line through (x0, y0) and (x1, y1), at x.
$T element($T x, $T x0, $T x1, $T y0, $T y1) {
    $T slope = divide_$T(subtract_$T(y1, y0), subtract_$T(x1, x0));
    $T y = add_$T(multiply_$T(slope, subtract_$T(x, x0)), y0);
    // An infinite knot or height spoils one end's formula, or both.
    if (isnan_$T(y)) y = add_$T(multiply_$T(slope, subtract_$T(x, x1)), y1);
    if (equal_$T(x, x0) || (isnan_$T(y) && equal_$T(y0, y1))) y = y0;
    return isnan_$T(x) ? x : y;
}
