// One level of a scan that starts again at each new key. The keys are sorted. With totals_only,
// element k is instead the total of the run with which block k ends.

$T element(int index) {
    bool totals_only = $totals_only != 0;
    int block = totals_only ? index : index / $BLOCK;
    int first = block * $BLOCK;
    int last = totals_only ? first + $BLOCK - 1 : index;
    $K key = $keys(last);
    $T total = $x(last);
    for (int place = last - 1; place >= first && $keys(place) == key; place--) {
        total = ${OP}_$T($x(place), total);
    }
    bool carried = block > 0 && !totals_only && $keys(first - 1) == key;
    return carried ? ${OP}_$T($carries(block - 1), total) : total;
}
