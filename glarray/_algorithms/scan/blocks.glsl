// One level of a blocked scan. An element combines its block up to itself, after the carry of
// the earlier blocks. With totals_only, element k is instead the total of block k.

$A element(int outer, int index, int inner) {
    bool totals_only = $totals_only != 0;
    int block = totals_only ? index : index / $BLOCK;
    int first = block * $BLOCK;
    int last = totals_only ? first + $BLOCK - 1 : index;
    $A total = cast_${T}_$A($x(outer, first, inner));
    for (int place = first + 1; place <= last; place++) {
        total = ${OP}_$A(total, cast_${T}_$A($x(outer, place, inner)));
    }
    if (block > 0 && !totals_only) total = ${OP}_$A($carries(outer, block - 1, inner), total);
    return total;
}
