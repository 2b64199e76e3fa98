// A work group computes one tile of a matrix product, DEPTH terms of its sums at a time. While it
// multiplies the terms in one half of shared memory, it loads the next into registers and puts them
// in the other half, so one barrier for each step is enough.
//
// Every subscript of a local array is a literal once the `const` loops are written out, so the
// arrays stay in registers.
const int ROWS = $ROWS;
const int COLUMNS = $COLUMNS;
const int DEPTH = $DEPTH;
const int OWN_ROWS = $OWN_ROWS; // of one invocation
const int OWN_COLUMNS = $OWN_COLUMNS;
const int LANES = $LANES; // the elements of a vector: 16 bytes of them, or one complex number
const int OWN_VECTORS = OWN_COLUMNS / LANES; // of each of its rows
const int LAST = $BACKWARD * (OWN_VECTORS - 1);
const int DOWN = ROWS / OWN_ROWS; // invocations
const int ACROSS = COLUMNS / OWN_COLUMNS;
const int INVOCATIONS = DOWN * ACROSS;

layout(local_size_x = $INVOCATIONS) in;

#if $COMPLEX
#define LANE(vector, lane) vector
#else
#define LANE(vector, lane) vector[lane]
#endif

// Holes: tiled_operand.glsl, for each operand.
$left
$right

// Hole: void locate(int group, out int tile_column, out int tile_row, out int batch, out int split)
$locate

// Hole: void epilogue(int matrix, int row, int column, vector sums), which also stores.
$epilogue

// An invocation's vectors interleave with those of the others, which spreads their reads over the
// banks of shared memory.
$V sums[OWN_ROWS * OWN_VECTORS];

// A `precise` epilogue would keep a plain product and sum from fusing, at half the speed.
$V plus_product($V total, $T left, $V right) {
#if $COMPLEX && $FMA
    return fma(left.yy, $V(-right.y, right.x), fma(left.xx, right, total));
#elif $COMPLEX
    return total + left.x * right + left.y * $V(-right.y, right.x);
#elif $FMA
    return fma($V(left), right, total);
#else
    return total + left * right;
#endif
}

void add_term(int side, int k, int down, int across) {
    $V lefts[OWN_ROWS / LANES];
    $V rights[OWN_VECTORS];
    for (const int i = 0; i < OWN_ROWS / LANES; i++) lefts[i] = left_vector(side, k, down + i * DOWN);
    for (const int j = 0; j < OWN_VECTORS; j++) rights[j] = right_vector(side, k, across + j * ACROSS);
    // Odd rows may go backward, so that each product shares a factor with the one before.
    for (const int i = 0; i < OWN_ROWS; i++) {
        for (const int j = 0; j < OWN_VECTORS; j++) {
            if ($TRIANGLE == 0 || (j ^ i % 2 * LAST) * ACROSS < (i / LANES + 1) * DOWN) {
                sums[i * OWN_VECTORS + (j ^ i % 2 * LAST)] = plus_product(
                    sums[i * OWN_VECTORS + (j ^ i % 2 * LAST)],
                    LANE(lefts[i / LANES], i % LANES),
                    rights[j ^ i % 2 * LAST]);
            }
        }
    }
}

void add_shared_terms(int side, int down, int across) {
#if $UNROLL_TERMS
    for (const int k = 0; k < DEPTH; k++) add_term(side, k, down, across);
#else
    for (int k = 0; k < DEPTH + int(opaque_zero); k++) add_term(side, k, down, across);
#endif
}

// Adds the terms in one half of shared memory, and fills the other with those from `first` on.
void take_step(inout int side, int first, int down, int across) {
    left_prefetch(first);
    right_prefetch(first);
    add_shared_terms(side, down, across);
    side = 1 - side;
    left_share(side);
    right_share(side);
    barrier();
}

int row_of(int i, int down) { return (down + i / LANES * DOWN) * LANES + i % LANES; }

void finish(int matrix, int top, int left_edge, int down, int across) {
    int column = left_edge + across * LANES;
#if $UNROLL_EPILOGUE
    for (const int i = 0; i < OWN_ROWS; i++) {
        for (const int j = 0; j < OWN_VECTORS; j++) {
            int row = top + row_of(i, down);
            epilogue(matrix, row, column + j * ACROSS * LANES, sums[i * OWN_VECTORS + j]);
        }
    }
#else
    // The sums move up a row at a time, so that no subscript depends on the loop's counter.
    for (int done = 0; done < OWN_ROWS + int(opaque_zero); done++) {
        for (const int j = 0; j < OWN_VECTORS; j++) {
            epilogue(matrix, top + row_of(done, down), column + j * ACROSS * LANES, sums[j]);
        }
        for (const int n = OWN_VECTORS; n < OWN_ROWS * OWN_VECTORS; n++) {
            sums[n - OWN_VECTORS] = sums[n];
        }
    }
#endif
}

void main() {
    int local = int(gl_LocalInvocationID.x);
    int tile_column, tile_row, batch, split;
    locate($group, tile_column, tile_row, batch, split);
    int top = tile_row * ROWS, left_edge = tile_column * COLUMNS;
    if ($LOWER != 0 && left_edge >= top + ROWS) return;
    int begin = split * $split_length, end = min(begin + $split_length, $terms);

    // A subgroup of 32 covers a patch of invocations, 8 x 4 if it can, which makes the fewest distinct
    // reads. Its neighbours go in pairs, whose reads of one vector shared memory serves as one.
    const int WIDE = max(min(ACROSS, 8), 32 / DOWN);
    int across = local / 2 % WIDE + local / 32 % (ACROSS / WIDE) * WIDE;
    int down = local % 2 + local % 32 / (2 * WIDE) * 2 + local / (32 * ACROSS / WIDE) * (32 / WIDE);

    left_aim(local, batch, top);
    right_aim(local, batch, left_edge);
    for (const int n = 0; n < OWN_ROWS * OWN_VECTORS; n++) sums[n] = $V(0);

    // The terms that are left over go first, so that the loop needs no guard.
    int side = 0, odd = (end - begin - 1) % DEPTH + 1;
    left_prefetch_some(begin, odd);
    left_share(side);
    right_prefetch_some(begin, odd);
    right_share(side);
    barrier();
    // The last step has nothing to load, and a branch for that costs a third of the speed. So it is
    // either peeled off the loop, or loads terms that nothing reads.
#if $PEELED
    for (int first = begin + odd; first < end; first += DEPTH) {
        take_step(side, first, down, across);
    }
    add_shared_terms(side, down, across);
#else
    for (int first = begin + odd; first < end + DEPTH; first += DEPTH) {
        take_step(side, min(first, end - DEPTH), down, across);
    }
#endif
    finish(split * $matrices + batch, top, left_edge, down, across);
}
