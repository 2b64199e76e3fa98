// Element `index`, from the bytes. A word holds LANES elements, or an element WORDS words.
$T element(int index) {
    int first = index * $WORDS / $LANES;
    uvec4 words = uvec4($x(first), $x(first + 1), $x(first + 2), $x(first + 3));
    words.x >>= index % $LANES * 32 / $LANES;
    return $VALUE;
}
