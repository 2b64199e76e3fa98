// One entry of one Stockham pass, which joins `radix` transforms of `done` entries each.

$C element(int outer, int index, int inner) {
    uint period = uint($done * $radix);
    uint block = uint(index) / period;
    uint frequency = uint(index) - block * period;
    int source = int(block * uint($done) + frequency % uint($done));
    int advance = int(frequency) * $blocks;
    $C total = read_plain(outer, source, inner);
    int angle = 0;
    for (int term = 1; term < $radix; term++) {
        source += $blocks * $done;
        angle += advance;
        if (angle >= $length) angle -= $length;
        $C value = read_plain(outer, source, inner);
        // Multiplying by 1 + 0i would turn an infinite sum into NaN.
        total += angle == 0 ? value : turned_$C(value, $roots(angle));
    }
    return ($inverse_output != 0 ? total.yx : total) * $scale;
}
