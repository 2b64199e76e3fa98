// Lists the places where a mask is true, and reads the mask once. A work group takes a span of
// tiles. In the first dispatch it packs them into words and counts them. In the second it adds up
// the spans before it, and unpacks. `words` starts with the counts of the spans.

shared int found[THREADS * $ITEMS];
shared int found_count;

void pack(int thread, int span, int first_word, int end_word) {
    int own = 0;
    for (int word = first_word + thread; word < end_word; word += THREADS) {
        int chosen = 0;
        for (const int item = 0; item < $ITEMS; item++) {
            chosen |= int($mask(word * $ITEMS + item)) << item;
        }
        chosen &= (1 << clamp($length - word * $ITEMS, 0, $ITEMS)) - 1;
        $store_words($spans + word, chosen);
        own += bitCount(chosen);
    }
    own += sum_before(thread, own);
    if (thread == THREADS - 1) $store_words(span, own);
}

// The sum over the work group, given the sum before this invocation and its own part.
int share_total(int thread, int through_own) {
    if (thread == THREADS - 1) found_count = through_own;
    barrier();
    return found_count;
}

void unpack(int thread, int span, int first_word, int end_word) {
    int own = 0;
    for (int earlier = thread; earlier < span; earlier += THREADS) own += $words(earlier);
    int start = share_total(thread, own + sum_before(thread, own));
    for (int tile = first_word; tile < end_word; tile += THREADS) {
        int word = tile + thread, chosen = $words($spans + word);
        barrier();
        int slot = sum_before(thread, bitCount(chosen));
        for (; chosen != 0; chosen &= chosen - 1) found[slot++] = word * $ITEMS + findLSB(chosen);
        int count = share_total(thread, slot);
        for (slot = thread; slot < count; slot += THREADS) $store_places(start + slot, found[slot]);
        start += count;
    }
    if (span == $spans - 1 && thread == 0) $store_total(start);
}

void main() {
    int span = $group % $spans;
    int first_word = span * $span_tiles * THREADS;
    int end_word = min((span + 1) * $span_tiles, $tiles) * THREADS;
    if ($group < $packing) {
        pack(thread_number(), span, first_word, end_word);
    } else {
        unpack(thread_number(), span, first_word, end_word);
    }
}
