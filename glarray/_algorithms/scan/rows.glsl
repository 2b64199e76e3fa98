// Scans the last axis through shared memory. A work group takes one block of a long row, or
// several short rows, each padded to 2^row_bits slots. Padding follows the data, so its value
// never matters. With totals_only it stores just the block's total.

layout(local_size_x = $THREADS) in;

const int TILE = $THREADS * $ITEMS;

// One spare slot for each invocation keeps their runs in different banks.
shared $A tile[TILE + $THREADS];
shared $A run_totals[$THREADS];

int padded(int slot) { return slot + slot / $ITEMS; }

void main() {
    int thread = int(gl_LocalInvocationIndex);
    int block = $group % $blocks;
    int first_row = $group / $blocks * (TILE >> $row_bits);
    int row_mask = (1 << $row_bits) - 1;
    bool totals_only = $totals_only != 0;
    bool carried = block > 0 && !totals_only;
    $A before = $carries(first_row, carried ? block - 1 : 0, 0);

    $A values[$ITEMS];
    for (const int item = 0; item < $ITEMS; item++) {
        int slot = item * $THREADS + thread;
        int row = min(first_row + (slot >> $row_bits), $outers - 1);
        values[item] = cast_${T}_$A($x(row, min(block * TILE + (slot & row_mask), $length - 1), 0));
    }
    for (const int item = 0; item < $ITEMS; item++) {
        tile[padded(item * $THREADS + thread)] = values[item];
    }
    barrier();

    int run = thread * ($ITEMS + 1);
    values[0] = tile[run];
    for (const int item = 1; item < $ITEMS; item++) {
        values[item] = ${OP}_$A(values[item - 1], tile[run + item]);
    }

    int runs = (row_mask + 1) / $ITEMS;
    int run_in_row = thread & (runs - 1);
    $A total = values[$ITEMS - 1];
    run_totals[thread] = total;
    barrier();
    for (int reach = 1; reach < runs; reach *= 2) {
        if (run_in_row >= reach) total = ${OP}_$A(run_totals[thread - reach], total);
        barrier();
        run_totals[thread] = total;
        barrier();
    }

    if (totals_only) {
        if (thread == $THREADS - 1) $store_result(first_row, block, 0, total);
    } else {
        if (run_in_row > 0) {
            before = carried ? ${OP}_$A(before, run_totals[thread - 1]) : run_totals[thread - 1];
        }
        bool follows = carried || run_in_row > 0;
        for (const int item = 0; item < $ITEMS; item++) {
            tile[run + item] = follows ? ${OP}_$A(before, values[item]) : values[item];
        }
        barrier();
        for (const int item = 0; item < $ITEMS; item++) {
            int slot = item * $THREADS + thread;
            int row = first_row + (slot >> $row_bits);
            int place = block * TILE + (slot & row_mask);
            if (row < $outers && place < $length) {
                $store_result(row, place + $lead, 0, tile[padded(slot)]);
            }
        }
    }
}
