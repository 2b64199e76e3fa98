// Finds, for each root, the largest 64-bit key at which `is_below` holds. A dispatch settles four
// more bits, by trying all 16 values at once. A float32 needs only the high word.
// The text that follows defines the two functions.
layout(local_size_x = $GROUP) in;

const int WAYS = 16;
const int AHEAD = $ITEMS; // terms whose loads are in flight at once

shared bool outcomes[$GROUP];

bool is_below(int matrix, int root, uvec2 key);
void finish(int matrix, int root, uvec2 key);

$R float_of(uvec2 bits) {
#if $ROUNDS == 16
    return packDouble2x32(bits);
#else
    return uintBitsToFloat(bits.y);
#endif
}

uvec2 bits_of($R value) {
#if $ROUNDS == 16
    return unpackDouble2x32(value);
#else
    return uvec2(0u, floatBitsToUint(value));
#endif
}

void main() {
    int self = int(gl_LocalInvocationID.x), way = self % WAYS;
    int done = $group / $groups;
    int number = $group % $groups * ($GROUP / WAYS) + self / WAYS;
    bool exists = number < $batch * $roots;
    int matrix = exists ? number / $roots : 0, root = exists ? number % $roots : 0;
    uvec2 key = done == 0 ? uvec2(0u) : $keys(matrix, root);
    int shift = 60 - 4 * done;
    outcomes[self] = is_below(matrix, root, key | shifted_left(uvec2(uint(way), 0u), shift));
    barrier();
    if (way > 0 || !exists) return;

    while (way + 1 < WAYS && outcomes[self + way + 1]) way++;
    key |= shifted_left(uvec2(uint(way), 0u), shift);
    $store_keys(matrix, root, key);
    if (done == $ROUNDS - 1) finish(matrix, root, key);
}
