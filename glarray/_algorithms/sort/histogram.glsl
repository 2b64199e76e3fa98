// Counts digits. A work group takes a span of tiles, and stores its running counts after each.
// The spans' totals come first in `counts`, so that summing them touches few pages.

layout(local_size_x = 256) in;

const int THREADS = 256;
const int COPIES = 4;  // of each counter, so that a common digit is less of a queue

shared int tallies[THREADS * COPIES];

void main() {
    int thread = int(gl_LocalInvocationIndex);
    int row = $group / $spans;
    int span = $group % $spans;
    int last_tile = min((span + 1) * $span_tiles, $tiles) - 1;
    for (int copy = 0; copy < COPIES; copy++) tallies[copy * THREADS + thread] = 0;

    for (int tile = span * $span_tiles; tile <= last_tile; tile++) {
        int first = tile * THREADS * $ITEMS + thread;
        $T values[$ITEMS];
        for (const int item = 0; item < $ITEMS; item++) {
            values[item] = $x(row, min(first + item * THREADS, $length - 1));
        }
        barrier();
        for (const int item = 0; item < $ITEMS; item++) {
            int counter = digit_of(values[item]) * COPIES + (thread & (COPIES - 1));
            if (first + item * THREADS < $length) atomicAdd(tallies[counter], 1);
        }
        barrier();
        int count = 0;
        for (int copy = 0; copy < COPIES; copy++) count += tallies[thread * COPIES + copy];
        if (thread < $radix) $store_counts(row, tile == last_tile ? span : $spans + tile, thread, count);
    }
}
