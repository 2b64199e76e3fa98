// Euclid's algorithm, on unsigned numbers. It takes under 1.5 steps for each bit.
$T element($T first, $T second) {
    for (int step = 0; step < $STEPS && second != zero_$T(); step++) {
        $T rest = remainder_$T(first, second);
        first = second;
        second = rest;
    }
    return first;
}
