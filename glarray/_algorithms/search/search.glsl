// How many elements of a sorted array come before `value`; on the right side, equal ones do.

bool is_passed(int place, $T value) {
    $T probe = $sorted(place);
    return $right != 0 ? !${LESS}_$T(value, probe) : ${LESS}_$T(probe, value);
}

int element($T value) {
    int low = 0;
    int high = $length;
#if $GUESSES
    // Where the elements are evenly spaced, two or three probes around a guess are enough.
    // A miss forgets them, since searches that all start alike find their first probes in the cache.
    $T first = $sorted(0);
    float whole = cast_${T}_f32(subtract_$T($sorted(high - 1), first));
    float share = cast_${T}_f32(subtract_$T(value, first)) / whole;
    int guess = clamp(int(clamp(share, 0.0, 1.0) * float(high - 1)), 0, high - 1);
    for (int probes = 0; probes < 3 && low < high; probes++) {
        bool passed = is_passed(guess, value);
        low = passed ? guess + 1 : low;
        high = passed ? high : guess;
        guess = passed ? low : high - 1;
    }
    if (low < high) {
        low = 0;
        high = $length;
    }
#endif
    while (low < high) {
        int middle = low + ((high - low) >> 1);
        bool passed = is_passed(middle, value);
        low = passed ? middle + 1 : low;
        high = passed ? high : middle;
    }
    return low;
}
