// Scans an axis that is not the last. Each invocation walks one block of one column, so
// neighbouring invocations touch neighbouring memory. With totals_only it stores just the total.

layout(local_size_x = $THREADS) in;

const int AHEAD = 8;  // loads in flight at once

void main() {
    int walker = $group * $THREADS + int(gl_LocalInvocationIndex);
    int inner = walker % $inners;
    int block = walker / $inners % $blocks;
    int outer = walker / $inners / $blocks;
    if (outer >= $outers) return;

    bool totals_only = $totals_only != 0;
    bool carried = block > 0 && !totals_only;
    $A carry = $carries(outer, carried ? block - 1 : 0, inner);
    $A total = carry;
    int first = block * $block_length;
    int stop = min(first + $block_length, $length);
    for (int start = first; start < stop; start += AHEAD) {
        $T values[AHEAD];
        for (const int item = 0; item < AHEAD; item++) {
            values[item] = $x(outer, min(start + item, stop - 1), inner);
        }
        for (const int item = 0; item < AHEAD; item++) {
            int place = start + item;
            if (place < stop) {
                $A value = cast_${T}_$A(values[item]);
                total = place == first ? value : ${OP}_$A(total, value);
                if (!totals_only) {
                    $A running = carried ? ${OP}_$A(carry, total) : total;
                    $store_result(outer, place + $lead, inner, running);
                }
            }
        }
    }
    if (totals_only) $store_result(outer, block, inner, total);
}
