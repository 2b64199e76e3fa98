// One pass of a merge sort: joins sorted runs of `width` in pairs. Each element finds itself by
// a binary search along its diagonal of the merge path. No two keys are equal.

u64 element(int row, int index) {
    int left = index & ~($width - 1 + $width);
    int right = left + min($width, $length - left);
    int right_count = min($width, $length - right);
    int rank = index - left;
    // How many of the `rank` elements before this one come from the left run.
    int low = max(rank - right_count, 0);
    int high = min(rank, right - left);
    while (low < high) {
        int middle = low + ((high - low) >> 1);
        if (less_u64($keys(row, left + middle), $keys(row, right + rank - middle - 1))) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    u64 from_left = left + low < right ? $keys(row, left + low) : u64(0xFFFFFFFFu);
    u64 from_right = rank - low < right_count ? $keys(row, right + rank - low) : u64(0xFFFFFFFFu);
    return less_u64(from_left, from_right) ? from_left : from_right;
}
