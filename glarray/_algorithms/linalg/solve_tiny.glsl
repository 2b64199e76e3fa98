// Solves tiny systems in registers. An invocation takes one right-hand side, and repeats the
// elimination of its matrix, which costs less than sharing it would.
layout(local_size_x = $GROUP) in;

const int SIZE = $SIZE;
const int PITCH = SIZE + 1;

void main() {
    int system = int($group) * $GROUP + int(gl_LocalInvocationID.x);
    if (system >= $systems) return;
    int matrix = system / $columns;
    int column = system - matrix * $columns;

    $T held[SIZE * PITCH];
    for (const int i = 0; i < SIZE; i++) {
        for (const int k = 0; k < SIZE; k++) held[i * PITCH + k] = $a(matrix, i, k);
        held[i * PITCH + SIZE] = $sides(matrix, i, column);
    }
    bool singular = false;
    for (const int j = 0; j < SIZE; j++) {
        for (const int i = j + 1; i < SIZE; i++) {
            $R size = pivot_size_$T(held[i * PITCH + j]);
            bool better = isnan_$R(size) || size > pivot_size_$T(held[j * PITCH + j]);
            for (const int k = j; k < PITCH; k++) {
                $T upper = held[j * PITCH + k];
                held[j * PITCH + k] = better ? held[i * PITCH + k] : upper;
                held[i * PITCH + k] = better ? upper : held[i * PITCH + k];
            }
        }
        singular = singular || held[j * PITCH + j] == zero_$T();
        for (const int i = j + 1; i < SIZE; i++) {
            $T factor = multiplier_$T(held[i * PITCH + j], held[j * PITCH + j]);
            for (const int k = j + 1; k < PITCH; k++) {
                $T above = held[j * PITCH + k];
                held[i * PITCH + k] = minus_product_$T(held[i * PITCH + k], factor, above);
            }
        }
    }
    if (singular) $store_singular(true);

    for (const int done = 1; done < PITCH; done++) {
        $T pivot = held[(SIZE - done) * (PITCH + 1)];
        $T solved = divide_$T(held[(SIZE - done) * PITCH + SIZE], pivot);
        $store_solution(matrix, SIZE - done, column, solved);
        for (const int row = 0; row < (SIZE - done) * PITCH; row += PITCH) {
            held[row + SIZE] = minus_product_$T(held[row + SIZE], held[row + SIZE - done], solved);
        }
    }
}
