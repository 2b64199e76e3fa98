// Word `index` of an array's bytes. A word holds LANES elements, or an element WORDS words.
uint element(int index) {
    uint word = 0u;
    for (int lane = 0; lane < $LANES; lane++) {
        $T value = $x(index * $LANES / $WORDS + lane);
        word |= word_of($SPREAD, index) << (lane * 32 / $LANES);
    }
    return word;
}
