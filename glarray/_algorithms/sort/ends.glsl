// Counts each digit up to the end of each span, in one launch. A work group takes a few digits,
// and cuts the spans into a stretch for each invocation.

layout(local_size_x = 256) in;

const int STRETCHES = 256 / $DIGITS;
const int AHEAD = 8;  // loads in flight at once

shared int stretch_totals[256];

int in_span(int row, int span, int digit) {
    return span < $spans ? $counts(row, span, digit) : 0;
}

void main() {
    int thread = int(gl_LocalInvocationIndex);
    int row = $group / $row_groups;
    int digit = $group % $row_groups * $DIGITS + thread % $DIGITS;
    int stretch = ($spans + STRETCHES * AHEAD - 1) / (STRETCHES * AHEAD) * AHEAD;
    int first = thread / $DIGITS * stretch;
    int stop = min(first + stretch, $spans);

    int total = 0;
    for (int span = first; span < stop; span += AHEAD) {
        for (int item = 0; item < AHEAD; item++) total += in_span(row, span + item, digit);
    }
    stretch_totals[thread] = total;
    barrier();
    total = 0;
    for (int other = thread - $DIGITS; other >= 0; other -= $DIGITS) total += stretch_totals[other];

    for (int span = first; span < stop; span += AHEAD) {
        int found[AHEAD];
        for (int item = 0; item < AHEAD; item++) found[item] = in_span(row, span + item, digit);
        for (int item = 0; item < AHEAD; item++) {
            total += found[item];
            if (span + item < stop) $store_ends(row, span + item, digit, total);
        }
    }
}
