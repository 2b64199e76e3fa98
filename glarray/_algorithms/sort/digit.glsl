// A radix sort's digit: some bits of the key's distance from the least possible key. Values move
// unchanged, so signed zeros and the payloads of NaNs survive.

int digit_of($T value) {
    $K above = subtract_$K(directed_key_$T(value, $descending != 0), $least);
#if $KEY_WORDS == 1
    return int(above >> $shift) & ($radix - 1);
#else
    return int(shifted_right(above, $shift).x) & ($radix - 1);
#endif
}
