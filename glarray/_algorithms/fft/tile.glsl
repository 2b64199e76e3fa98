// One Stockham pass whose radix, FACTOR, is itself transformed in shared memory. A line is the
// FACTOR entries of one such transform, and a work group takes LINES neighbouring lines.
// The generated `main` runs the stages.

layout(local_size_x = $THREADS) in;

const int FACTOR = $FACTOR;
const int LINES = $LINES;
const int PITCH = $PITCH;
const bool ONLY_PASS = $ONLY_PASS;
const bool FIRST_PASS = $FIRST_PASS;
const bool LAST_AXIS = $LAST_AXIS;

shared $C tile[LINES * PITCH];

struct Line {
    int outer;
    int inner;
    int column;     // its first entry in the input
    int frequency;  // its place in the transforms that earlier passes made
    bool exists;    // the last work group repeats the last line, and stores it once
};

Line locate(int member) {
    int number = int($group) * LINES + member;
    uint place = uint(min(number, $line_count - 1));
    uint row = LAST_AXIS ? place : place / uint($inner_count);
    uint outer = ONLY_PASS ? row : row / uint($columns);
    uint column = ONLY_PASS ? 0u : row - outer * uint($columns);
    return Line(
        int(outer),
        LAST_AXIS ? 0 : int(place - row * uint($inner_count)),
        int(column),
        FIRST_PASS ? 0 : int(column % uint($done)),
        number < $line_count);
}

$C take(Line line, int position) {
    int index = ONLY_PASS ? position : line.column + position * $columns;
    return read_$READ(line.outer, index, line.inner);
}

$C pass_root(Line line, int position) {
    return unit_root_$C(position * line.frequency, $done * FACTOR);
}

void put(Line line, int position, $C value) {
    int first = (line.column - line.frequency) * FACTOR + line.frequency;
    int index = first + (FIRST_PASS ? position : position * $done);
    write_entry(line.outer, index, line.inner, value * $scale);
}

// Entries `index` and FACTOR - `index` of the spectrum of samples that were read in pairs.
void put_unfolded(int member, int index) {
    Line line = locate(member);
    if (!line.exists) return;
    $C low = 0.5 * tile[member * PITCH + index];
    $C high = 0.5 * tile[member * PITCH + (index == 0 ? 0 : FACTOR - index)];
    $C root = half_turn(index);
    put(line, index, untangled_$C(low, high, -root));
    if (2 * index == FACTOR) return;
    put(line, FACTOR - index, untangled_$C(high, low, $C(root.x, -root.y)));
}
