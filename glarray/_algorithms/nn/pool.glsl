// A pixel of the window, or in the padding the value that changes nothing.
$T tap(ivec4 at, int i, int j) {
    int y = at.z * $row_stride - $top + i * $row_dilation;
    int x = at.w * $column_stride - $left + j * $column_dilation;
    $T pixel = $image(at.x, at.y, y, x);
    return uint(y) < uint($height) && uint(x) < uint($width) ? pixel : $identity;
}

$T element(int item, int channel, int row, int column) {
    ivec4 at = ivec4(item, channel, row, column);
    $T total = $identity;
    $FOR_EACH_TAP total = ${OP}_$T(total, tap(at, $i, $j));
    return total;
}
