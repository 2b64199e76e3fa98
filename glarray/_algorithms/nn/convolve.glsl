// Padding is multiplied too, so an infinite weight gives NaN there, as in the matrix product.
$T tap(ivec4 at, int first_channel, int channel, int i, int j) {
    int y = at.z * $row_stride - $top + i * $row_dilation;
    int x = at.w * $column_stride - $left + j * $column_dilation;
    bool inside = uint(y) < uint($height) && uint(x) < uint($width);
    $T pixel = $image(at.x, first_channel + channel, y, x);
    return (inside ? pixel : zero_$T()) * $weight(at.y, channel, i, j);
}

$T element(int item, int output_channel, int row, int column) {
    ivec4 at = ivec4(item, output_channel, row, column);
    int channels = $channels, first_channel = output_channel / $filters * channels;
    $T sum = zero_$T();
    $FOR_EACH_CHANNEL {
        $FOR_EACH_TAP sum += tap(at, first_channel, channel, $i, $j);
    }
    return sum;
}
