// The roots of 1 + sum(weight / (pole - x)). Follows multisection.glsl and poles.glsl.
// Keys go from a pole to the middle, as positive offsets, and on to the next pole as negative ones.
$R offset_of(int matrix, int root, uvec2 key) {
    bool negative = key.y >= 0x80000000u;
    uvec2 size = negative ? ~key : key;
    $R reach = root < $roots - 1 ? 0.5 * between(matrix, root + 1, root) : $R(4.0);
    size.y = max(size.y, NORMAL_WORD_$W);
    $R offset = less_u64(size, bits_of(reach)) ? float_of(size) : reach;
    return negative ? -offset : offset;
}

bool is_below(int matrix, int root, uvec2 key) {
    $R offset = offset_of(matrix, root, key), total = $R(1.0);
    if (origin_of(root, offset) == $roots) return false;
    for (int first = 0; first < $roots; first += AHEAD) {
        $R distances[AHEAD];
        $R weights[AHEAD];
        for (const int k = 0; k < AHEAD; k++) {
            distances[k] = past_root(matrix, first + k, root, offset);
            weights[k] = $weights(matrix, first + k);
        }
        for (const int k = 0; k < AHEAD; k++) {
            $R term = weights[k] * rough_reciprocal_$R(distances[k]);
            total += first + k < $roots ? term : $R(0.0);
        }
    }
    return total < 0.0;
}

void finish(int matrix, int root, uvec2 key) {
    $store_found(matrix, root, offset_of(matrix, root, key));
}
