// How many elements of a sorted array come before `value`; on the right side, equal ones do.

int element($T value) {
    int low = 0;
    int high = $length;
    while (low < high) {
        int middle = low + ((high - low) >> 1);
        $T probe = $sorted(middle);
        bool passed = $right != 0 ? !${LESS}_$T(value, probe) : ${LESS}_$T(probe, value);
        low = passed ? middle + 1 : low;
        high = passed ? high : middle;
    }
    return low;
}
